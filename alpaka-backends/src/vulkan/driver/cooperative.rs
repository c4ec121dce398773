//! The cooperative matrices that a device offers.

use alpaka_ir::kernel::CooperativeShapes;
use ash::vk::{self, ComponentTypeKHR as Component};
use std::ffi::{CStr, c_void};

/// `ash` is older than this extension.
pub const BF16_EXTENSION: &CStr = c"VK_KHR_shader_bfloat16";

/// Its number, in the form that its enumerants have.
const OF_BF16_EXTENSION: i32 = 1_000_141_000;

/// `VkPhysicalDeviceShaderBfloat16FeaturesKHR`.
#[repr(C)]
pub struct Bf16Features {
    s_type: vk::StructureType,
    p_next: *mut c_void,
    pub has_type: vk::Bool32,
    has_dot_product: vk::Bool32,
    pub has_cooperative_matrix: vk::Bool32,
}

impl Default for Bf16Features {
    fn default() -> Self {
        Self {
            s_type: vk::StructureType::from_raw(OF_BF16_EXTENSION),
            p_next: std::ptr::null_mut(),
            has_type: vk::FALSE,
            has_dot_product: vk::FALSE,
            has_cooperative_matrix: vk::FALSE,
        }
    }
}

// SAFETY: it has the layout of that struct, which may be in such a chain.
unsafe impl vk::ExtendsPhysicalDeviceFeatures2 for Bf16Features {}

/// For each factor, the largest product of a subgroup that sums in the type that the IR wants.
pub fn shapes(offered: &[vk::CooperativeMatrixPropertiesKHR<'_>]) -> CooperativeShapes {
    let largest = |factor: Component, sum: Component| {
        let fitting = offered.iter().filter(|product| {
            [
                product.a_type,
                product.b_type,
                product.c_type,
                product.result_type,
            ] == [factor, factor, sum, sum]
                && product.scope == vk::ScopeKHR::SUBGROUP
                && product.saturating_accumulation == vk::FALSE
        });
        (fitting.map(|product| [product.m_size, product.n_size, product.k_size]))
            .filter(|shape| {
                shape
                    .iter()
                    .all(|extent| extent.is_power_of_two() && (8..=64).contains(extent))
            })
            .max_by_key(|shape| shape.iter().product::<u32>())
            .map(|shape| shape.map(|extent| extent as u8))
    };
    CooperativeShapes {
        f16: largest(Component::FLOAT16, Component::FLOAT32),
        bf16: largest(Component::from_raw(OF_BF16_EXTENSION), Component::FLOAT32),
        i8: largest(Component::SINT8, Component::SINT32),
    }
}

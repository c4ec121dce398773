//! What a physical device offers, and whether that is enough.

use super::cooperative::{self, BF16_EXTENSION, Bf16Features};
use super::quirks::{self, Quirks};
use crate::spirv::shader::{Features, FloatControls};
use alpaka_ir::kernel::{CooperativeShapes, MatrixUnit};
use alpaka_ir::{ApiKind, DeviceKind, PciBusId, Properties};
use ash::{amd, ext, khr, nv, vk};
use std::ffi::{CStr, CString};
use std::sync::Arc;

pub const VERSION: u32 = vk::API_VERSION_1_3;

/// CUDA's, for which the algorithms are tuned.
const USUAL_WARP_SIZE: u32 = 32;

/// The lanes of a `LaneMask`.
const WIDEST_WARP: u32 = 64;

/// For a GPU that does not tell. Too many cost little, and too few leave it idle.
const GUESSED_COMPUTE_UNITS: usize = 64;

pub struct Offer {
    pub instance: Arc<ash::Instance>,
    pub physical: vk::PhysicalDevice,
    /// Its place among the devices.
    pub rank: u8,
    pub properties: Properties,
    pub features: Features,
    pub quirks: Quirks,
    pub limits: vk::PhysicalDeviceLimits,
    pub largest_buffer: usize,
    /// Whether a pipeline can choose the size of its subgroups. If not, that is the warp's anyway.
    pub chooses_subgroups: bool,
    pub families: Vec<vk::QueueFamilyProperties>,
    pub memory: vk::PhysicalDeviceMemoryProperties,
    extensions: Extensions,
}

/// The features that the back end may enable.
#[derive(Default)]
pub struct Switches {
    core: vk::PhysicalDeviceFeatures,
    v11: vk::PhysicalDeviceVulkan11Features<'static>,
    v12: vk::PhysicalDeviceVulkan12Features<'static>,
    v13: vk::PhysicalDeviceVulkan13Features<'static>,
    float_atomics: vk::PhysicalDeviceShaderAtomicFloatFeaturesEXT<'static>,
    reconvergence: vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR<'static>,
    matrices: vk::PhysicalDeviceCooperativeMatrixFeaturesKHR<'static>,
    bf16: Bf16Features,
}

impl Switches {
    /// Those without which there is no back end.
    fn required(&mut self) -> [(&'static str, &mut vk::Bool32); 12] {
        let Self {
            core,
            v11,
            v12,
            v13,
            ..
        } = self;
        [
            ("shaderInt64", &mut core.shader_int64),
            ("shaderInt16", &mut core.shader_int16),
            (
                "storageBuffer16BitAccess",
                &mut v11.storage_buffer16_bit_access,
            ),
            ("shaderInt8", &mut v12.shader_int8),
            (
                "storageBuffer8BitAccess",
                &mut v12.storage_buffer8_bit_access,
            ),
            ("bufferDeviceAddress", &mut v12.buffer_device_address),
            ("timelineSemaphore", &mut v12.timeline_semaphore),
            ("vulkanMemoryModel", &mut v12.vulkan_memory_model),
            (
                "vulkanMemoryModelDeviceScope",
                &mut v12.vulkan_memory_model_device_scope,
            ),
            ("synchronization2", &mut v13.synchronization2),
            ("subgroupSizeControl", &mut v13.subgroup_size_control),
            ("computeFullSubgroups", &mut v13.compute_full_subgroups),
        ]
    }

    /// Links those that a device with these extensions knows.
    pub fn chain(&mut self, extensions: &[&CStr]) -> vk::PhysicalDeviceFeatures2<'_> {
        let mut chain = (vk::PhysicalDeviceFeatures2::default().features(self.core))
            .push_next(&mut self.v11)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        if extensions.contains(&ext::shader_atomic_float::NAME) {
            chain = chain.push_next(&mut self.float_atomics);
        }
        if extensions.contains(&khr::shader_maximal_reconvergence::NAME) {
            chain = chain.push_next(&mut self.reconvergence);
        }
        if extensions.contains(&khr::cooperative_matrix::NAME) {
            chain = chain.push_next(&mut self.matrices);
        }
        if extensions.contains(&BF16_EXTENSION) {
            chain = chain.push_next(&mut self.bf16);
        }
        chain
    }

    /// Those of `shapes` whose types it has.
    fn matrix_unit(&self, shapes: CooperativeShapes) -> MatrixUnit {
        let has_bf16 = self.bf16.has_type != 0 && self.bf16.has_cooperative_matrix != 0;
        let shapes = CooperativeShapes {
            f16: shapes.f16.filter(|_| self.v12.shader_float16 != 0),
            bf16: shapes.bf16.filter(|_| has_bf16),
            ..shapes
        };
        match shapes == CooperativeShapes::default() {
            true => MatrixUnit::None,
            false => MatrixUnit::Cooperative(shapes),
        }
    }
}

struct Extensions(Vec<CString>);

impl Extensions {
    fn has(&self, name: &CStr) -> bool {
        self.0.iter().any(|own| **own == *name)
    }

    /// Those that the back end enables.
    fn wanted(&self) -> Vec<&'static CStr> {
        let wanted = [
            ext::shader_atomic_float::NAME,
            khr::shader_maximal_reconvergence::NAME,
            khr::cooperative_matrix::NAME,
            BF16_EXTENSION,
            // Where there is this one, it must be enabled.
            khr::portability_subset::NAME,
        ];
        wanted.into_iter().filter(|name| self.has(name)).collect()
    }
}

/// The properties beyond Vulkan 1.0. Those of an extension that the device lacks stay zero.
#[derive(Default)]
struct Details {
    v11: vk::PhysicalDeviceVulkan11Properties<'static>,
    v12: vk::PhysicalDeviceVulkan12Properties<'static>,
    v13: vk::PhysicalDeviceVulkan13Properties<'static>,
    pci: vk::PhysicalDevicePCIBusInfoPropertiesEXT<'static>,
    nvidia: vk::PhysicalDeviceShaderSMBuiltinsPropertiesNV<'static>,
    amd: vk::PhysicalDeviceShaderCorePropertiesAMD<'static>,
}

impl Details {
    fn chain(&mut self, extensions: &Extensions) -> vk::PhysicalDeviceProperties2<'_> {
        let mut chain = vk::PhysicalDeviceProperties2::default()
            .push_next(&mut self.v11)
            .push_next(&mut self.v12)
            .push_next(&mut self.v13);
        if extensions.has(ext::pci_bus_info::NAME) {
            chain = chain.push_next(&mut self.pci);
        }
        if extensions.has(nv::shader_sm_builtins::NAME) {
            chain = chain.push_next(&mut self.nvidia);
        }
        if extensions.has(amd::shader_core_properties::NAME) {
            chain = chain.push_next(&mut self.amd);
        }
        chain
    }

    fn compute_units(&self) -> Option<usize> {
        let amd = &self.amd;
        let of_amd = amd.shader_engine_count
            * amd.shader_arrays_per_engine_count
            * amd.compute_units_per_shader_array;
        Some(self.nvidia.shader_sm_count.max(of_amd) as usize).filter(|&units| units > 0)
    }

    fn chooses_subgroups(&self) -> bool {
        (self.v13.required_subgroup_size_stages).contains(vk::ShaderStageFlags::COMPUTE)
            && self.v13.min_subgroup_size < self.v13.max_subgroup_size
    }

    fn warp_size(&self) -> usize {
        use vk::SubgroupFeatureFlags as Operations;
        let needed = Operations::BASIC | Operations::BALLOT | Operations::SHUFFLE;
        let lanes = match self.chooses_subgroups() {
            true => USUAL_WARP_SIZE
                .min(self.v13.max_subgroup_size)
                .max(self.v13.min_subgroup_size),
            false => self.v11.subgroup_size,
        };
        let is_usable =
            self.v11.subgroup_supported_operations.contains(needed) && lanes <= WIDEST_WARP;
        if is_usable { lanes as usize } else { 1 }
    }

    /// Those of `f32` and `f64`.
    fn float_controls(&self) -> [FloatControls; 2] {
        let v12 = &self.v12;
        let usable = |offered: [vk::Bool32; 2],
                      independence: vk::ShaderFloatControlsIndependence| {
            let is_tied = independence == vk::ShaderFloatControlsIndependence::NONE;
            offered.map(|own| own != 0 && !(is_tied && offered.contains(&0)))
        };
        let subnormals = usable(
            [
                v12.shader_denorm_preserve_float32,
                v12.shader_denorm_preserve_float64,
            ],
            v12.denorm_behavior_independence,
        );
        let rounding = usable(
            [
                v12.shader_rounding_mode_rte_float32,
                v12.shader_rounding_mode_rte_float64,
            ],
            v12.rounding_mode_independence,
        );
        [0, 1].map(|width| FloatControls {
            keeps_subnormals: subnormals[width],
            rounds_to_even: rounding[width],
        })
    }
}

fn text(name: Result<&CStr, std::ffi::FromBytesUntilNulError>) -> String {
    name.unwrap_or_default().to_string_lossy().into()
}

impl Offer {
    /// The error says why the device cannot be used.
    ///
    /// # Safety
    ///
    /// The device is the instance's, which is of [`VERSION`].
    pub unsafe fn of(
        entry: &ash::Entry,
        instance: &Arc<ash::Instance>,
        physical: vk::PhysicalDevice,
    ) -> Result<Self, String> {
        // SAFETY: the caller's promise.
        let core = unsafe { instance.get_physical_device_properties(physical) };
        let name = text(core.device_name_as_c_str());
        let refuse = |reason: String| format!("{name} {reason}");
        let version = format!(
            "{}.{}",
            vk::api_version_major(core.api_version),
            vk::api_version_minor(core.api_version)
        );
        if core.api_version < VERSION {
            return Err(refuse(format!(
                "has Vulkan {version}, not 1.3; update its driver"
            )));
        }
        // SAFETY: as above.
        let extensions = unsafe { instance.enumerate_device_extension_properties(physical) }
            .map_err(|code| refuse(format!("does not list its extensions (VK_{code:?})")))?;
        let names = extensions
            .iter()
            .flat_map(|own| own.extension_name_as_c_str());
        let extensions = Extensions(names.map(CString::from).collect());
        let (mut details, mut offered) = (Details::default(), Switches::default());
        // SAFETY: as above, and the chains have only what the device knows.
        let (families, memory) = unsafe {
            instance.get_physical_device_properties2(physical, &mut details.chain(&extensions));
            let mut chain = offered.chain(&extensions.wanted());
            instance.get_physical_device_features2(physical, &mut chain);
            offered.core = chain.features;
            (
                instance.get_physical_device_queue_family_properties(physical),
                instance.get_physical_device_memory_properties(physical),
            )
        };
        if let Some(reason) = quirks::refusal(details.v12.driver_id, core.driver_version) {
            return Err(refuse(reason));
        }
        let mut keeps_specials = details.v12.shader_signed_zero_inf_nan_preserve_float32;
        let needs = offered.required().into_iter();
        let needs = needs.chain([("shaderSignedZeroInfNanPreserveFloat32", &mut keeps_specials)]);
        let lacking = Vec::from_iter(
            needs
                .filter(|(_, is_there)| **is_there == 0)
                .map(|(name, _)| name),
        );
        if !lacking.is_empty() {
            return Err(refuse(format!("lacks {}", lacking.join(", "))));
        }

        let (rank, kind) = match core.device_type {
            vk::PhysicalDeviceType::DISCRETE_GPU => (0, DeviceKind::Gpu),
            vk::PhysicalDeviceType::INTEGRATED_GPU | vk::PhysicalDeviceType::VIRTUAL_GPU => {
                (1, DeviceKind::Gpu)
            }
            // One in software takes the code of a GPU, which it runs in the lanes of vectors.
            vk::PhysicalDeviceType::CPU => (3, DeviceKind::Custom),
            _ => (2, DeviceKind::Accelerator),
        };
        let mut properties = Properties::new(name.clone(), ApiKind::Vulkan, kind);
        let [driver, release] = [
            details.v12.driver_name_as_c_str(),
            details.v12.driver_info_as_c_str(),
        ]
        .map(text);
        properties.runtime = format!("{driver} {release}, Vulkan {version}");
        properties.pci_bus_id = extensions.has(ext::pci_bus_info::NAME).then_some(PciBusId {
            domain: details.pci.pci_domain,
            bus: details.pci.pci_bus as u8,
            device: details.pci.pci_device as u8,
            function: details.pci.pci_function as u8,
        });
        properties.shares_host_memory = [
            vk::PhysicalDeviceType::INTEGRATED_GPU,
            vk::PhysicalDeviceType::CPU,
        ]
        .contains(&core.device_type);
        properties.total_memory =
            main_heap(&memory, &properties).map(|heap| memory.memory_heaps[heap].size);
        describe_kernels(&mut properties, &core.limits, &details, &offered);
        let quirks = Quirks::of(details.v12.driver_id, properties.warp_size);
        let offers_matrices = offered.matrices.cooperative_matrix != 0 && properties.warp_size > 1;
        if offers_matrices && !quirks.crashes_on_matrices {
            let functions = khr::cooperative_matrix::Instance::new(entry, instance);
            // SAFETY: as above, and the device has the extension.
            let products =
                unsafe { functions.get_physical_device_cooperative_matrix_properties(physical) };
            let unit = offered.matrix_unit(cooperative::shapes(&products.unwrap_or_default()));
            properties.matrix_unit = unit
                .allowed()
                .map_err(|error| refuse(format!("cannot be used: {error}")))?;
        }
        let [f32, f64] = details.float_controls();
        let features = Features {
            warp_size: properties.warp_size,
            push_bytes: core.limits.max_push_constants_size as usize,
            adds_f32: offered.float_atomics.shader_buffer_float32_atomic_add != 0,
            adds_f64: offered.float_atomics.shader_buffer_float64_atomic_add != 0,
            orders_zeros: quirks.orders_zeros,
            divides_slowly: quirks.divides_slowly,
            misrounds: quirks.misrounds,
            reconverges: offered.reconvergence.shader_maximal_reconvergence != 0,
            f32,
            f64,
        };
        Ok(Self {
            instance: instance.clone(),
            physical,
            rank,
            properties,
            features,
            quirks,
            limits: core.limits,
            largest_buffer: (details.v11.max_memory_allocation_size)
                .min(details.v13.max_buffer_size) as usize,
            chooses_subgroups: details.chooses_subgroups(),
            families,
            memory,
            extensions,
        })
    }

    /// The same with no extension, for a `VkDevice` that may have enabled none.
    pub fn without_extensions(mut self) -> Self {
        (
            self.features.adds_f32,
            self.features.adds_f64,
            self.features.reconverges,
        ) = (false, false, false);
        self.properties.matrix_unit = MatrixUnit::None;
        self
    }

    /// The extensions and the features of a new `VkDevice`.
    pub fn to_enable(&self) -> (Vec<&'static CStr>, Switches) {
        let mut switches = Switches::default();
        for (_, switch) in switches.required() {
            *switch = vk::TRUE;
        }
        switches.core.shader_float64 = self.properties.has_f64.into();
        switches.v12.shader_buffer_int64_atomics = self.properties.has_atomics_64.into();
        switches.v12.shader_shared_int64_atomics = self.properties.has_atomics_64.into();
        switches.float_atomics.shader_buffer_float32_atomic_add = self.features.adds_f32.into();
        switches.float_atomics.shader_buffer_float64_atomic_add = self.features.adds_f64.into();
        switches.reconvergence.shader_maximal_reconvergence = self.features.reconverges.into();
        if let MatrixUnit::Cooperative(shapes) = self.properties.matrix_unit {
            switches.matrices.cooperative_matrix = vk::TRUE;
            switches.v12.shader_float16 = shapes.f16.is_some().into();
            switches.bf16.has_type = shapes.bf16.is_some().into();
            switches.bf16.has_cooperative_matrix = switches.bf16.has_type;
        }
        (self.extensions.wanted(), switches)
    }

    /// The bytes that this process can still have of the device's memory, where the driver tells.
    pub fn free_memory(&self) -> Option<u64> {
        let heap = main_heap(&self.memory, &self.properties)
            .filter(|_| self.extensions.has(ext::memory_budget::NAME))?;
        let mut budget = vk::PhysicalDeviceMemoryBudgetPropertiesEXT::default();
        let mut chain = vk::PhysicalDeviceMemoryProperties2::default().push_next(&mut budget);
        // SAFETY: the device is the instance's, and knows the chain.
        unsafe {
            (self.instance).get_physical_device_memory_properties2(self.physical, &mut chain)
        };
        Some(budget.heap_budget[heap].saturating_sub(budget.heap_usage[heap]))
    }
}

/// The largest heap that may hold the device's buffers.
fn main_heap(
    memory: &vk::PhysicalDeviceMemoryProperties,
    properties: &Properties,
) -> Option<usize> {
    let heaps = memory.memory_heaps_as_slice().iter().enumerate();
    let usable = heaps.filter(|(_, heap)| {
        properties.shares_host_memory || heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL)
    });
    usable
        .max_by_key(|(_, heap)| heap.size)
        .map(|(index, _)| index)
}

fn describe_kernels(
    properties: &mut Properties,
    limits: &vk::PhysicalDeviceLimits,
    details: &Details,
    offered: &Switches,
) {
    properties.compute_units = details
        .compute_units()
        .unwrap_or_else(|| match properties.kind {
            DeviceKind::Custom => std::thread::available_parallelism().map_or(1, usize::from),
            _ => GUESSED_COMPUTE_UNITS,
        });
    properties.warp_size = details.warp_size();
    let mut threads = limits
        .max_compute_work_group_invocations
        .min(limits.max_compute_work_group_size[0]) as usize;
    if details.chooses_subgroups() && properties.warp_size > 1 {
        threads = threads
            .min(details.v13.max_compute_workgroup_subgroups as usize * properties.warp_size);
    }
    properties.max_threads_per_block = threads;
    [properties.max_block_extents, properties.max_grid_extents] = [
        limits
            .max_compute_work_group_size
            .map(|most| most.min(threads as u32)),
        limits.max_compute_work_group_count,
    ]
    .map(|[x, y, z]| [z, y, x].map(|most| most.min(i32::MAX as u32) as usize));
    properties.shared_memory_per_block = limits.max_compute_shared_memory_size as usize;
    properties.has_f64 = offered.core.shader_float64 != 0
        && details.v12.shader_signed_zero_inf_nan_preserve_float64 != 0;
    properties.has_atomics_64 = offered.v12.shader_buffer_int64_atomics != 0
        && offered.v12.shader_shared_int64_atomics != 0;
    let [f32, f64] = details.float_controls();
    properties.keeps_subnormals =
        f32.keeps_subnormals && (f64.keeps_subnormals || !properties.has_f64);
    properties.has_exact_floats = properties.keeps_subnormals;
}

//! A kernel's code, without a device or a driver: to read, or to make in a build script.
//!
//! It is the code that a large [`FrameSpec::over`](crate::FrameSpec::over) launch runs if its arguments
//! rule out no check; `ALPAKA_DUMP` gives the leaner code of an actual launch. The order of its
//! parameters is in `docs/architecture.md`, and may change between releases. See also [`Kernel::ir`].
//!
//! ```
//! use alpaka::prelude::*;
//!
//! #[kernel]
//! fn double<T: Scalar>(acc: &impl Acc<1>, mut data: ViewMut<T>) {
//!     for i in acc.elements(data.len()) {
//!         data[i] += data[i];
//!     }
//! }
//!
//! let ptx = alpaka::emit::ptx(double::kernel::<f32>())?;
//! assert!(ptx.contains("ld.global.v4.f32"));
//! # Ok::<(), alpaka::Error>(())
//! ```

use crate::{ApiKind, Error, Kernel, Result};
use alpaka_backends::cuda::ptx;
use alpaka_backends::opencl::c;
use alpaka_backends::spirv::{self, shader};
use alpaka_frontend::stage::Target;

/// The kernel as PTX, for any GPU that the back end takes, and so without tensor cores. [`ptx_for`] has those.
pub fn ptx<const D: usize>(kernel: Kernel<D>) -> Result<String> {
    ptx_for(kernel, ptx::MIN_COMPUTE_CAPABILITY)
}

/// The same for a GPU of one compute capability, such as `(9, 0)`. Its [tiles](crate::Tile) use that GPU's tensor cores.
pub fn ptx_for<const D: usize>(kernel: Kernel<D>, capability: (i32, i32)) -> Result<String> {
    if capability < ptx::MIN_COMPUTE_CAPABILITY {
        return Err(Error::Invalid(format!(
            "there is no PTX for compute capability {capability:?}; the oldest is {:?}",
            ptx::MIN_COMPUTE_CAPABILITY
        )));
    }
    let mut target = Target::gpu(ApiKind::Cuda);
    target.matrix_unit = ptx::matrix_unit_for(capability);
    target.shared_memory_per_block = match capability {
        (9 | 10, _) => 227 << 10,
        (8, 0) => 163 << 10,
        (8.., _) => 99 << 10,
        _ => target.shared_memory_per_block,
    };
    let program = kernel.__program(target, ptx::legalisations_for(capability))?;
    Ok(ptx::emit(&program)?.text)
}

/// The kernel as OpenCL C.
pub fn opencl_c<const D: usize>(kernel: Kernel<D>) -> Result<String> {
    let dialect = c::Dialect::Standard;
    c::emit(
        &kernel.__program(Target::gpu(ApiKind::OpenCl), dialect.legalisations())?,
        dialect,
    )
}

/// The kernel as the words of a SPIR-V module for OpenCL.
pub fn spirv<const D: usize>(kernel: Kernel<D>) -> Result<Vec<u32>> {
    let extensions = spirv::kernel::Extensions::NONE;
    spirv::kernel::emit(
        &kernel.__program(Target::gpu(ApiKind::OpenCl), extensions.legalisations())?,
        extensions,
    )
}

/// The kernel as the words of a compute shader for Vulkan 1.3, on a device with no optional feature.
pub fn vulkan_spirv<const D: usize>(kernel: Kernel<D>) -> Result<Vec<u32>> {
    let features = shader::Features::NONE;
    let program = kernel.__program(Target::gpu(ApiKind::Vulkan), features.legalisations())?;
    Ok(shader::emit(&program, features)?.words)
}

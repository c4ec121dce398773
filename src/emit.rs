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

use crate::{ApiKind, Kernel, Result};
use alpaka_backends::cuda::ptx;
use alpaka_backends::opencl::c;
use alpaka_backends::spirv::{self, shader};

/// The kernel as PTX.
pub fn ptx<const D: usize>(kernel: Kernel<D>) -> Result<String> {
    ptx::emit(&kernel.__program(ApiKind::Cuda, ptx::LEGALISATIONS)?)
}

/// The kernel as OpenCL C.
pub fn opencl_c<const D: usize>(kernel: Kernel<D>) -> Result<String> {
    let dialect = c::Dialect::Standard;
    c::emit(
        &kernel.__program(ApiKind::OpenCl, dialect.legalisations())?,
        dialect,
    )
}

/// The kernel as the words of a SPIR-V module for OpenCL.
pub fn spirv<const D: usize>(kernel: Kernel<D>) -> Result<Vec<u32>> {
    let extensions = spirv::kernel::Extensions::NONE;
    spirv::kernel::emit(
        &kernel.__program(ApiKind::OpenCl, extensions.legalisations())?,
        extensions,
    )
}

/// The kernel as the words of a compute shader for Vulkan 1.3, on a device with no optional feature.
pub fn vulkan_spirv<const D: usize>(kernel: Kernel<D>) -> Result<Vec<u32>> {
    let features = shader::Features::NONE;
    let program = kernel.__program(ApiKind::Vulkan, features.legalisations())?;
    Ok(shader::emit(&program, features)?.words)
}

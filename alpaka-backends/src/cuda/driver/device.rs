//! Finding the GPUs, and what they are.

use super::api::{self, Status};
use super::context::Context;
use super::memory::Allocation;
use super::module::Kernel;
use super::stream::Queue;
use crate::cuda::ptx::{self, MIN_COMPUTE_CAPABILITY};
use crate::lazy::Lazy;
use alpaka_core::backend::{Code, Compiler, Driver, Engine, Limits, Memory, Module, Stream};
use alpaka_core::ir::Program;
use alpaka_core::{ApiKind, DeviceKind, Error, Properties, Result};
use cust::CudaApiVersion;
use cust::device::{Device, DeviceAttribute};
use cust::error::{CudaError, CudaResult};
use cust::sys::CUdevice_attribute;
use std::sync::Arc;

/// What PTX 7.0 allows.
const PARAM_BYTES: usize = 4096;

pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    initialise()?;
    let query_failed =
        |error: CudaError| unavailable(format!("listing the GPUs failed: {error:?}"));
    let mut usable: Vec<Arc<dyn Driver>> = Vec::new();
    let mut too_old = Vec::new();
    for device in Device::devices().map_err(query_failed)? {
        let gpu = device.and_then(Gpu::new).map_err(query_failed)?;
        if gpu.capability >= MIN_COMPUTE_CAPABILITY {
            usable.push(Arc::new(gpu));
        } else {
            let (major, minor) = gpu.capability;
            too_old.push(format!("; {} has {major}.{minor}", gpu.properties.name));
        }
    }
    if usable.is_empty() {
        let ((major, minor), seen) = (MIN_COMPUTE_CAPABILITY, too_old.concat());
        return Err(unavailable(format!(
            "no GPU has compute capability {major}.{minor} or later{seen}"
        )));
    }
    Ok(usable)
}

fn initialise() -> Result<()> {
    let status = api::cuInit(0);
    let advice = match status {
        Status::SUCCESS => return Ok(()),
        Status::STUB_LIBRARY => {
            "the libcuda that was loaded is the toolkit's stub; install NVIDIA's driver, or take \
             the stub off LD_LIBRARY_PATH"
        }
        Status::NO_DEVICE => "it sees no GPU; check `nvidia-smi` and CUDA_VISIBLE_DEVICES",
        _ => "check that `nvidia-smi` works",
    };
    Err(unavailable(format!(
        "the driver did not start ({status}): {advice}"
    )))
}

fn unavailable(reason: String) -> Error {
    Error::unavailable(ApiKind::Cuda, reason)
}

/// The most shared memory that a kernel can be allowed. `cust` has no name for this attribute.
fn opt_in_shared_memory(device: Device) -> Option<i32> {
    let attribute = CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN;
    let mut bytes = 0;
    // SAFETY: the driver listed the device, and `bytes` is writable.
    let status = unsafe { api::cuDeviceGetAttribute(&mut bytes, attribute, device.as_raw()) };
    (status == Status::SUCCESS && bytes > 0).then_some(bytes)
}

struct Gpu {
    device: Device,
    capability: (i32, i32),
    properties: Properties,
    limits: Limits,
    context: Lazy<Context>,
}

impl Gpu {
    fn new(device: Device) -> CudaResult<Self> {
        use DeviceAttribute::*;
        let get = |attribute: DeviceAttribute| device.get_attribute(attribute);
        let capability = (get(ComputeCapabilityMajor)?, get(ComputeCapabilityMinor)?);
        let version = CudaApiVersion::get()?;

        let mut properties = Properties::new(device.name()?, ApiKind::Cuda, DeviceKind::Gpu);
        properties.runtime = format!(
            "CUDA {}.{}, sm_{}{}",
            version.major(),
            version.minor(),
            capability.0,
            capability.1
        );
        properties.compute_units = get(MultiprocessorCount)? as usize;
        properties.total_memory = Some(device.total_memory()? as u64);
        properties.shared_memory_per_block =
            opt_in_shared_memory(device).unwrap_or(get(MaxSharedMemoryPerBlock)?) as usize;
        properties.warp_size = get(WarpSize)? as usize;
        properties.max_threads_per_block = get(MaxThreadsPerBlock)? as usize;
        let grid = [get(MaxGridDimX)?, get(MaxGridDimY)?, get(MaxGridDimZ)?];
        Ok(Self {
            device,
            capability,
            properties,
            limits: Limits {
                grid: grid.map(i32::cast_unsigned),
                param_bytes: PARAM_BYTES,
                early_exit: true,
                one_barrier: false,
            },
            context: Lazy::new(),
        })
    }

    fn context(&self) -> Result<Arc<Context>> {
        self.context.get(|| Context::retain(self.device.as_raw()))
    }
}

impl Driver for Gpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(Allocation::new(self.context()?, bytes.max(1))?))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Queue::new(self.context()?)?))
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Compiled(self)
    }
}

impl Compiler for Gpu {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn compile(&self, program: &Program, emitted: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>> {
        let text = ptx::emit(program)?;
        emitted(Code {
            extension: "ptx",
            bytes: text.clone().into_bytes(),
        });
        let shared_limit = self.properties.shared_memory_per_block;
        Ok(Box::new(Kernel::load(
            self.context()?,
            program,
            &text,
            shared_limit,
        )?))
    }
}

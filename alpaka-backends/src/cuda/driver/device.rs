//! Finding the GPUs, and what they are.

use super::api::{self, Status};
use super::context::Context;
use super::foreign::Library;
use super::graph::Graphs;
use super::memory::{Allocation, Pin};
use super::module::{Kernel, Loaded};
use super::query::{self, DeviceId};
use super::stream::Queue;
use super::types::CUdevice_attribute;
use crate::cuda::ptx::{self, MIN_COMPUTE_CAPABILITY};
use crate::lazy::Lazy;
use crate::messages::{foreign_object, wrong_api};
use alpaka_ir::backend::{
    Code, Compiler, Driver, Engine, ForeignLibrary, Limits, Memory, Module, Step, Stream,
};
use alpaka_ir::handles::{ForeignCode, NativeDevice, NativeMemory, NativeQueue};
use alpaka_ir::kernel::MatrixUnit;
use alpaka_ir::{ApiKind, DeviceKind, Error, MemoryKind, Program, Properties, Result};
use std::any::Any;
use std::sync::Arc;

/// The first that compiles PTX 7.0.
const MIN_DRIVER_VERSION: (i32, i32) = (11, 0);

/// The first that compiles PTX 8.0, which has Hopper's own instructions.
const HOPPER_DRIVER_VERSION: (i32, i32) = (12, 0);

/// What PTX 7.0 allows.
const PARAM_BYTES: usize = 4096;

pub fn devices() -> Result<Vec<Arc<dyn Driver>>> {
    initialise()?;
    let query_failed = |error: Error| unavailable(format!("listing the GPUs failed ({error})"));
    let version = query::driver_version().map_err(query_failed)?;
    check_version(version)?;

    // One broken GPU must not hide the others.
    let mut usable: Vec<Arc<dyn Driver>> = Vec::new();
    let mut passed_over = String::new();
    for ordinal in 0..query::device_count().map_err(query_failed)? {
        match DeviceId::at(ordinal).and_then(|device| Gpu::new(device, version)) {
            Ok(gpu) if gpu.capability >= MIN_COMPUTE_CAPABILITY => usable.push(Arc::new(gpu)),
            Ok(gpu) => {
                let (major, minor) = gpu.capability;
                passed_over += &format!("; {} has {major}.{minor}", gpu.properties.name);
            }
            Err(error) => passed_over += &format!("; GPU {ordinal} does not answer ({error})"),
        }
    }
    if usable.is_empty() {
        let (major, minor) = MIN_COMPUTE_CAPABILITY;
        return Err(unavailable(format!(
            "no GPU has compute capability {major}.{minor} or later{passed_over}"
        )));
    }
    Ok(usable)
}

fn initialise() -> Result<()> {
    api::load().map_err(|failure| {
        let (major, minor) = MIN_DRIVER_VERSION;
        unavailable(format!(
            "{failure}; an NVIDIA GPU needs the driver of CUDA {major}.{minor} or later"
        ))
    })?;
    // SAFETY: there are no flags, and any thread may call it at any time.
    let status = unsafe { api::cuInit(0) };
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

fn check_version(version @ (major, minor): (i32, i32)) -> Result<()> {
    if version >= MIN_DRIVER_VERSION {
        return Ok(());
    }
    let (least_major, least_minor) = MIN_DRIVER_VERSION;
    Err(unavailable(format!(
        "the driver is that of CUDA {major}.{minor}; install that of {least_major}.{least_minor} or later"
    )))
}

fn unavailable(reason: String) -> Error {
    Error::unavailable(ApiKind::Cuda, reason)
}

struct Gpu {
    device: DeviceId,
    capability: (i32, i32),
    properties: Properties,
    limits: Limits,
    /// Without it, the host crashes if it touches managed memory while any kernel runs.
    has_concurrent_managed_access: bool,
    context: Lazy<Context>,
}

impl Gpu {
    fn new(device: DeviceId, (major, minor): (i32, i32)) -> Result<Self> {
        use CUdevice_attribute::*;
        let get = |attribute: CUdevice_attribute| device.attribute(attribute);
        let offered =
            |attribute: CUdevice_attribute| get(attribute).ok().filter(|&value| value > 0);
        let capability = (get(ComputeCapabilityMajor)?, get(ComputeCapabilityMinor)?);

        let mut properties = Properties::new(device.name()?, ApiKind::Cuda, DeviceKind::Gpu);
        properties.runtime = format!("CUDA {major}.{minor}, sm_{}{}", capability.0, capability.1);
        properties.pci_bus_id = Some(alpaka_ir::PciBusId {
            domain: get(PciDomainId)? as u32,
            bus: get(PciBusId)? as u8,
            device: get(PciDeviceId)? as u8,
            function: 0,
        });
        properties.compute_units = get(MultiprocessorCount)? as usize;
        properties.total_memory = Some(device.total_memory()? as u64);
        properties.shared_memory_per_block =
            offered(MaxSharedMemoryPerBlockOptin).unwrap_or(get(MaxSharedMemoryPerBlock)?) as usize;
        // Since Volta, a thread that is resident runs sooner or later.
        properties.has_forward_progress = true;
        properties.has_grid_barrier =
            offered(CooperativeLaunch).is_some() && api::cuLaunchCooperativeKernel().is_some();
        properties.matrix_unit = match ptx::matrix_unit_for(capability) {
            MatrixUnit::Groups if (major, minor) < HOPPER_DRIVER_VERSION => MatrixUnit::Warps,
            unit => unit,
        }
        .allowed()?;
        properties.warp_size = get(WarpSize)? as usize;
        properties.max_threads_per_block = get(MaxThreadsPerBlock)? as usize;
        properties.shares_host_memory = get(Integrated)? != 0;
        let block = [get(MaxBlockDimX)?, get(MaxBlockDimY)?, get(MaxBlockDimZ)?];
        let grid = [get(MaxGridDimX)?, get(MaxGridDimY)?, get(MaxGridDimZ)?];
        [properties.max_block_extents, properties.max_grid_extents] =
            [block, grid].map(|[x, y, z]| [z, y, x].map(|most| most as usize));
        Ok(Self {
            has_concurrent_managed_access: get(ConcurrentManagedAccess)? != 0
                && api::cuMemAllocManaged().is_some(),
            device,
            capability,
            properties,
            limits: Limits {
                grid: grid.map(i32::cast_unsigned),
                param_bytes: PARAM_BYTES,
                pointer_bytes: size_of::<u64>(),
                early_exit: true,
                one_barrier: false,
                idle_thread: false,
                gangs: false,
                shallow_branches: false,
                narrow_registers: true,
                newton_steps: true,
                reads_words: true,
                legalisations: ptx::legalisations_for(capability),
            },
            context: Lazy::new(),
        })
    }

    fn context(&self) -> Result<Arc<Context>> {
        self.context.get(|| Context::retain(self.device.raw()))
    }

    fn load_ptx(&self, ptx: &str) -> Result<Arc<Loaded>> {
        Loaded::new(
            self.context()?,
            ptx,
            self.properties.shared_memory_per_block,
        )
    }
}

impl Driver for Gpu {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_memory(&self) -> Option<u64> {
        let (mut free, mut total) = (0, 0);
        self.context().ok()?.enter().ok()?;
        // SAFETY: both are writable.
        (unsafe { api::cuMemGetInfo_v2(&mut free, &mut total) } == Status::SUCCESS)
            .then_some(free as u64)
    }

    fn trim(&self) {
        if let Some(context) = self.context.peek() {
            // This fails only with a context that is lost, which the next work reports.
            _ = context.stack_mut().and_then(|mut stack| stack.shrink());
        }
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Box<dyn Memory>> {
        let kind = if kind == MemoryKind::Unified && !self.has_concurrent_managed_access {
            MemoryKind::Mapped
        } else {
            kind
        };
        Ok(Box::new(Allocation::new(
            self.context()?,
            kind,
            bytes.max(1),
        )?))
    }

    unsafe fn pin(&self, start: *mut u8, bytes: usize) -> Result<Box<dyn Any>> {
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe {
            Pin::new(self.context()?, start, bytes)
        }?))
    }

    fn reaches(&self, memory: &dyn Memory) -> bool {
        Allocation::address_of(memory, 0).is_ok()
    }

    fn stream(&self, timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Queue::new(self.context()?, timed)?))
    }

    fn native(&self) -> Result<NativeDevice> {
        Ok(NativeDevice::Cuda {
            device: self.device.raw(),
            context: self.context()?.raw(),
        })
    }

    unsafe fn adopt_stream(&self, queue: NativeQueue, timed: bool) -> Result<Box<dyn Stream>> {
        let NativeQueue::Cuda { stream } = queue else {
            return Err(wrong_api(ApiKind::Cuda, queue));
        };
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe {
            Queue::adopt(self.context()?, stream, timed)
        }?))
    }

    unsafe fn adopt_memory(
        &self,
        memory: NativeMemory,
        _bytes: usize,
    ) -> Result<(Box<dyn Memory>, usize)> {
        let NativeMemory::Cuda { pointer } = memory else {
            return Err(wrong_api(ApiKind::Cuda, memory));
        };
        Ok((Box::new(Allocation::adopt(self.context()?, pointer)), 0))
    }

    fn load(&self, code: ForeignCode<'_>) -> Result<Box<dyn ForeignLibrary>> {
        let ForeignCode::Ptx(ptx) = code else {
            return Err(Error::Invalid(
                "cannot load foreign code: CUDA takes PTX".into(),
            ));
        };
        Ok(Box::new(Library(self.load_ptx(ptx)?)))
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
        let ptx::Ptx { text, maps } = ptx::emit(program)?;
        emitted(Code {
            extension: "ptx",
            bytes: text.clone().into_bytes(),
        });
        Ok(Box::new(Kernel::new(
            &self.load_ptx(&text)?,
            program,
            maps,
        )?))
    }

    unsafe fn replay(
        &self,
        stream: &mut dyn Stream,
        graph: &mut Option<Box<dyn Any + Send>>,
        steps: &[Step<'_>],
    ) -> Result<()> {
        let graphs = graph
            .get_or_insert_with(|| Box::new(Graphs::default()))
            .downcast_mut::<Graphs>();
        // SAFETY: the caller's promise.
        unsafe {
            graphs
                .ok_or_else(foreign_object)?
                .replay(self.context()?, Queue::of(stream)?, steps)
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_old_driver_is_told_which_one_is_needed() {
        let message = super::check_version((10, 2)).unwrap_err().to_string();
        assert!(
            message.contains("CUDA 10.2; install that of 11.0"),
            "{message}"
        );
        assert!(super::check_version((11, 0)).is_ok());
    }
}

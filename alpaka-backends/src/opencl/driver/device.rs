//! What a device is, and the ways into the rest of the back end.

use super::context::Context;
use super::discovery::DeviceId;
use super::ffi::{self, cl_bitfield, cl_context, cl_uint, cl_ulong};
use super::foreign::Library;
use super::memory::{Buffer, Pinned};
use super::module::{Extras, Kernel};
use super::orders::Orders;
use super::quirks::{Quirk, Quirks};
use super::route::Route;
use super::stream::Queue;
use super::{amd, intel, pairs, pocl, tables};
use crate::cpu::HostMemory;
use crate::lazy::Lazy;
use crate::messages::wrong_api;
use alpaka_ir::backend::{
    ALIGNMENT, Code, Compiler, Driver, Engine, ForeignLibrary, Limits, Memory, Module, Stream,
};
use alpaka_ir::handles::{ForeignCode, NativeDevice, NativeMemory, NativeQueue};
use alpaka_ir::{
    ApiKind, DeviceKind, Error, MemoryKind, Platform, Program, Properties, Result, Space,
};
use std::ffi::CString;
use std::sync::{Arc, Mutex, PoisonError};

/// OpenCL states no limit. These are CUDA's, which keep a runtime's 32-bit counters safe.
const GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];

const EXACT_FLOATS: cl_bitfield = ffi::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
    | ffi::CL_FP_DENORM
    | ffi::CL_FP_INF_NAN
    | ffi::CL_FP_ROUND_TO_NEAREST;

pub struct Device {
    id: DeviceId,
    properties: Properties,
    param_bytes: usize,
    largest_buffer: u64,
    constant_room: tables::Room,
    amd: amd::Limits,
    quirks: Quirks,
    orders: Orders,
    route: Route,
    build_options: String,
    has_fine_grained_memory: bool,
    context: Lazy<Context>,
    /// Puts new buffers on the device, without waiting for the user's work.
    placing_queue: Lazy<Mutex<Queue>>,
}

impl Device {
    pub fn new(id: DeviceId, platform: &Platform, route: Route, orders: Orders) -> Result<Self> {
        let single: cl_bitfield = id.value(ffi::CL_DEVICE_SINGLE_FP_CONFIG)?;
        let mut options = route.build_options().to_owned();
        // Asking a device that cannot do it fails the build.
        if single & ffi::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0 {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        let param_bytes: usize = id.value(ffi::CL_DEVICE_MAX_PARAMETER_SIZE)?;
        let quirks = Quirks::of(id)?;
        Ok(Self {
            id,
            quirks,
            properties: properties(id, platform, route, quirks)?,
            param_bytes: match route {
                Route::SpirV(_) => param_bytes.min(pairs::MOST_SPIRV_BYTES),
                Route::C(_) => param_bytes,
            },
            constant_room: tables::Room::of(id)?,
            amd: amd::Limits::of(id)?,
            orders,
            largest_buffer: id.value(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            route,
            build_options: options,
            // Before OpenCL 2.0 this query fails.
            has_fine_grained_memory: ffi::clSVMAlloc().is_some()
                && ffi::clSVMFree().is_some()
                && id
                    .value::<cl_bitfield>(ffi::CL_DEVICE_SVM_CAPABILITIES)
                    .is_ok_and(|bits| bits & ffi::CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0),
            context: Lazy::new(),
            placing_queue: Lazy::new(),
        })
    }

    /// # Safety
    ///
    /// `raw` is a context that has the device, which has none yet.
    pub unsafe fn adopt_context(&self, raw: cl_context) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context
            .get(|| unsafe { Context::adopt(self.id, raw) })
            .map(drop)
    }

    fn context(&self) -> Result<Arc<Context>> {
        self.context.get(|| Context::new(self.id))
    }

    /// The program within the limits on tables and arguments, or why the device cannot run it.
    fn fit(&self, context: &Context, program: &Program) -> Result<(Program, Extras)> {
        let (mut function, device) = (program.function().clone(), &self.properties.name);
        self.orders.check(&function, device)?;
        let (bytes, most) = (function.bytes_in(Space::Local), self.amd.local_bytes);
        if bytes > most {
            let reason = format!(
                "its arrays take {bytes} bytes in each thread, and the limit on {device} is {most}; use a buffer"
            );
            return Err(Error::unsupported(&function.name, reason));
        }
        if self.quirks.has(Quirk::CrashesOnVectorCalls) {
            intel::fence_loops_with_calls(&mut function.body);
        }
        let tables =
            (!self.constant_room.holds(&function)).then(|| tables::move_to_buffer(&mut function));
        let has_pairs = pairs::are_needed(&function);
        if has_pairs {
            function = pairs::pair_params(function);
        }
        let has_dynamic_region = function.regions.iter().any(|region| region.is_dynamic);
        let region_bytes = usize::from(has_dynamic_region) * size_of::<u64>();
        self.limits()
            .check_params(&function, region_bytes, device)?;
        let program = Program::new(function, program.block().to_vec())
            .map_err(|invalid| Error::Internal(invalid.to_string()))?;
        let extras = Extras {
            tables: tables
                .map(|bytes| Buffer::holding(context, &bytes))
                .transpose()?,
            has_pairs,
            has_struct: matches!(self.route, Route::C(_)),
            has_dynamic_region,
        };
        Ok((program, extras))
    }
}

fn properties(
    id: DeviceId,
    platform: &Platform,
    route: Route,
    quirks: Quirks,
) -> Result<Properties> {
    let type_bits: cl_bitfield = id.value(ffi::CL_DEVICE_TYPE)?;
    let kinds = [
        (ffi::CL_DEVICE_TYPE_GPU, DeviceKind::Gpu),
        (ffi::CL_DEVICE_TYPE_ACCELERATOR, DeviceKind::Accelerator),
        (ffi::CL_DEVICE_TYPE_CPU, DeviceKind::Cpu),
    ];
    let kind = kinds.into_iter().find(|(bit, _)| type_bits & bit != 0);
    let kind = kind.map_or(DeviceKind::Custom, |(_, kind)| kind);
    let group: usize = id.value(ffi::CL_DEVICE_MAX_WORK_GROUP_SIZE)?;
    let axes: Vec<usize> = id.list(ffi::CL_DEVICE_MAX_WORK_ITEM_SIZES)?;
    let double = id.value::<cl_bitfield>(ffi::CL_DEVICE_DOUBLE_FP_CONFIG);

    let mut properties = Properties::new(id.text(ffi::CL_DEVICE_NAME)?, ApiKind::OpenCl, kind);
    properties.runtime = format!(
        "{} {}, through {route}",
        platform.name,
        id.text(ffi::CL_DRIVER_VERSION)?
    );
    properties.platform = Some(platform.clone());
    properties.shares_host_memory = kind == DeviceKind::Cpu
        || id
            .value::<cl_uint>(ffi::CL_DEVICE_HOST_UNIFIED_MEMORY)
            .is_ok_and(|is_unified| is_unified != 0);
    properties.max_block_extents = [2, 1, 0].map(|axis| axes.get(axis).copied().unwrap_or(1));
    properties.max_grid_extents = [2, 1, 0].map(|axis| GRID[axis] as usize);
    properties.compute_units = id.value::<cl_uint>(ffi::CL_DEVICE_MAX_COMPUTE_UNITS)? as usize;
    properties.total_memory = Some(id.value(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?);
    properties.shared_memory_per_block =
        id.value::<cl_ulong>(ffi::CL_DEVICE_LOCAL_MEM_SIZE)? as usize;
    if quirks.has(Quirk::ReservesSharedMemory) {
        properties.shared_memory_per_block -= ALIGNMENT;
    }
    properties.max_threads_per_block = axes.first().map_or(group, |&x| x.min(group));
    properties.has_f64 = double.is_ok_and(|config| config != 0);
    let single: cl_bitfield = id.value(ffi::CL_DEVICE_SINGLE_FP_CONFIG)?;
    properties.has_exact_floats = single & EXACT_FLOATS == EXACT_FLOATS;
    properties.keeps_subnormals = single & ffi::CL_FP_DENORM != 0;
    properties.warp_size = route.warp_size();
    properties.has_atomics_64 = id.has_extension("cl_khr_int64_base_atomics")
        && id.has_extension("cl_khr_int64_extended_atomics");
    properties.pci_bus_id = super::pci::bus_id(id);
    Ok(properties)
}

impl Driver for Device {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn free_memory(&self) -> Option<u64> {
        None
    }

    fn largest_allocation(&self) -> usize {
        self.largest_buffer as usize
    }

    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<Box<dyn Memory>> {
        if bytes as u64 > self.largest_buffer {
            let reason = format!("one buffer holds at most {} bytes", self.largest_buffer);
            return Err(Error::driver(ApiKind::OpenCl, "clCreateBuffer", reason));
        }
        let (context, bytes) = (self.context()?, bytes.max(1));
        let queue = self
            .placing_queue
            .get(|| Queue::new(context.clone(), false).map(Mutex::new))?;
        Ok(match kind {
            MemoryKind::Pinned if self.properties.shares_host_memory => {
                Box::new(HostMemory::new(bytes)?)
            }
            MemoryKind::Pinned => Box::new(Pinned::new(&context, queue, bytes)?),
            MemoryKind::Mapped | MemoryKind::Unified if self.has_fine_grained_memory => {
                Box::new(Buffer::shared(context, bytes)?)
            }
            _ => {
                let buffer = Buffer::new(&context, 0, bytes)?;
                queue
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .place(&buffer)?;
                Box::new(buffer)
            }
        })
    }

    fn stream(&self, timed: bool) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Queue::new(self.context()?, timed)?))
    }

    fn native(&self) -> Result<NativeDevice> {
        Ok(NativeDevice::OpenCl {
            platform: self.id.platform(),
            device: self.id.raw(),
            context: self.context()?.raw(),
        })
    }

    unsafe fn adopt_stream(&self, native: NativeQueue, timed: bool) -> Result<Box<dyn Stream>> {
        let NativeQueue::OpenCl { queue } = native else {
            return Err(wrong_api(ApiKind::OpenCl, native));
        };
        // SAFETY: the caller's promise.
        Ok(Box::new(unsafe {
            Queue::adopt(self.context()?, queue, timed)
        }?))
    }

    unsafe fn adopt_memory(
        &self,
        memory: NativeMemory,
        bytes: usize,
    ) -> Result<(Box<dyn Memory>, usize)> {
        let NativeMemory::OpenCl { buffer, offset } = memory else {
            return Err(wrong_api(ApiKind::OpenCl, memory));
        };
        // SAFETY: the caller's promise.
        let buffer =
            unsafe { Buffer::adopt(&*self.context()?, buffer, offset.saturating_add(bytes)) }?;
        Ok((Box::new(buffer), offset))
    }

    fn load(&self, code: ForeignCode<'_>) -> Result<Box<dyn ForeignLibrary>> {
        Ok(Box::new(Library::build(&*self.context()?, code)?))
    }

    fn must_finish_before_exit(&self) -> bool {
        true
    }

    fn engine(&self) -> Engine<'_> {
        Engine::Compiled(self)
    }
}

impl Compiler for Device {
    fn limits(&self) -> Limits {
        Limits {
            grid: GRID,
            param_bytes: self.param_bytes,
            // A buffer and an offset.
            pointer_bytes: 2 * size_of::<u64>(),
            early_exit: self.route.has_inline_ptx(),
            one_barrier: self.quirks.has(Quirk::MiscompilesBarriers),
            idle_thread: self.quirks.has(Quirk::MiscompilesSingleThreads),
            gangs: self.properties.kind == DeviceKind::Cpu
                && self.quirks.has(Quirk::VectorisesOnlyInnermostLoops),
            shallow_branches: self.quirks.has(Quirk::CrashesOnDeepBranches),
            narrow_registers: self.properties.kind == DeviceKind::Gpu,
            newton_steps: self.route.has_inline_ptx(),
            reads_words: self.route.has_inline_ptx(),
            legalisations: self.route.legalisations(),
        }
    }

    fn most_blocks(&self, threads: usize) -> [u32; 3] {
        let [x, y, z] = GRID;
        [
            (self.amd.threads_along_axis / threads).min(x as usize) as u32,
            y,
            z,
        ]
    }

    fn compile(&self, program: &Program, emitted: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>> {
        let context = self.context()?;
        let (program, extras) = self.fit(&context, program)?;
        let (program, limit) = (
            &program,
            pocl::block_limit(self.quirks, &self.properties, program.function()),
        );
        let loaded = self.route.load(&context, program, emitted)?;
        let lines =
            if program.function().sites.is_empty() || self.quirks.has(Quirk::HasNoDebugOption) {
                ""
            } else if self.quirks.has(Quirk::RefusesDebugOption) {
                "-nv-line-info"
            } else {
                "-g"
            };
        let registers = self.route.register_option(program);
        let options = CString::new(format!("{}{registers} {lines}", self.build_options).trim())
            .map_err(|_| Error::Internal("a NUL in the build options".into()))?;
        Ok(Box::new(Kernel::build(
            &context, program, loaded, &options, extras, limit,
        )?))
    }
}

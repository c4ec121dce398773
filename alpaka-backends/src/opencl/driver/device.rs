//! What a device is, and the ways into the rest of the back end.

use super::context::Context;
use super::discovery::DeviceId;
use super::memory::Buffer;
use super::module::Kernel;
use super::nvidia;
use super::route::Route;
use super::stream::Queue;
use crate::lazy::Lazy;
use alpaka_core::backend::{Code, Compiler, Driver, Engine, Limits, Memory, Module, Stream};
use alpaka_core::ir::Program;
use alpaka_core::{ApiKind, DeviceKind, Error, Properties, Result};
use ocl::ffi::{self, cl_bitfield, cl_uint, cl_ulong};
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
    route: Route,
    build_options: CString,
    context: Lazy<Context>,
    /// Puts new buffers on the device, without waiting for the user's work.
    placing_queue: Lazy<Mutex<Queue>>,
}

impl Device {
    pub fn new(id: DeviceId, platform_name: &str, route: Route) -> Result<Self> {
        let single: cl_bitfield = id.value(ffi::CL_DEVICE_SINGLE_FP_CONFIG)?;
        let mut options = route.build_options().to_owned();
        // Asking a device that cannot do it fails the build.
        if single & ffi::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0 {
            options += " -cl-fp32-correctly-rounded-divide-sqrt";
        }
        Ok(Self {
            id,
            properties: properties(id, platform_name, route)?,
            param_bytes: id.value(ffi::CL_DEVICE_MAX_PARAMETER_SIZE)?,
            largest_buffer: id.value(ffi::CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            route,
            build_options: CString::new(options.trim())
                .map_err(|_| Error::Internal("a NUL in the build options".into()))?,
            context: Lazy::new(),
            placing_queue: Lazy::new(),
        })
    }

    fn context(&self) -> Result<Arc<Context>> {
        self.context.get(|| Context::new(self.id))
    }
}

fn properties(id: DeviceId, platform_name: &str, route: Route) -> Result<Properties> {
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
        "{platform_name} {}, through {route}",
        id.text(ffi::CL_DRIVER_VERSION)?
    );
    properties.compute_units = id.value::<cl_uint>(ffi::CL_DEVICE_MAX_COMPUTE_UNITS)? as usize;
    properties.total_memory = Some(id.value(ffi::CL_DEVICE_GLOBAL_MEM_SIZE)?);
    properties.shared_memory_per_block = id.value::<cl_ulong>(ffi::CL_DEVICE_LOCAL_MEM_SIZE)?
        as usize
        - nvidia::reserved_shared_bytes(id)?;
    properties.max_threads_per_block = axes.first().map_or(group, |&x| x.min(group));
    properties.has_f64 = double.is_ok_and(|config| config != 0);
    let single: cl_bitfield = id.value(ffi::CL_DEVICE_SINGLE_FP_CONFIG)?;
    properties.has_exact_floats = single & EXACT_FLOATS == EXACT_FLOATS;
    let extensions = id.text(ffi::CL_DEVICE_EXTENSIONS)?;
    let has = |wanted: &str| extensions.split_whitespace().any(|name| name == wanted);
    properties.has_atomics_64 =
        has("cl_khr_int64_base_atomics") && has("cl_khr_int64_extended_atomics");
    Ok(properties)
}

impl Driver for Device {
    fn properties(&self) -> &Properties {
        &self.properties
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        if bytes as u64 > self.largest_buffer {
            let reason = format!("one buffer holds at most {} bytes", self.largest_buffer);
            return Err(Error::driver(ApiKind::OpenCl, "clCreateBuffer", reason));
        }
        let context = self.context()?;
        let buffer = Buffer::new(&context, bytes.max(1))?;
        let queue = self
            .placing_queue
            .get(|| Queue::new(&context).map(Mutex::new))?;
        queue
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .place(&buffer)?;
        Ok(Box::new(buffer))
    }

    fn stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Queue::new(&*self.context()?)?))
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
            early_exit: false,
            one_barrier: self
                .properties
                .runtime
                .contains("Portable Computing Language"),
        }
    }

    fn compile(&self, program: &Program, emitted: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>> {
        let context = self.context()?;
        let loaded = self.route.load(&context, program, emitted)?;
        Ok(Box::new(Kernel::build(
            &context,
            program,
            loaded,
            &self.build_options,
        )?))
    }
}

//! Loading PTX, and launching our own kernels.

use super::api::{self, Status};
use super::context::Context;
use super::memory::Allocation;
use super::stream::Queue;
use super::tensor_map::MapArguments;
use super::types::{
    CUDA_KERNEL_NODE_PARAMS, CUfunction, CUfunction_attribute, CUjit_option, CUmodule,
};
use crate::cuda::ptx::arena::Arena;
use crate::cuda::ptx::maps::MapParam;
use crate::symbol;
use alpaka_ir::backend::{Argument, Module, PerParam, Stream};
use alpaka_ir::{ApiKind, Error, Program, Result};
use std::any::Any;
use std::ffi::{CStr, CString, c_void};
use std::ptr;
use std::sync::Arc;

const LOG_BYTES: usize = 8192;

/// A module that the driver has compiled.
pub struct Loaded {
    raw: CUmodule,
    context: Arc<Context>,
    /// The shared memory that a block can have.
    shared_limit: usize,
}

// SAFETY: the handle belongs to no thread.
unsafe impl Send for Loaded {}
// SAFETY: as above.
unsafe impl Sync for Loaded {}

impl Loaded {
    pub fn new(context: Arc<Context>, ptx: &str, shared_limit: usize) -> Result<Arc<Self>> {
        // Tools often end the file with one.
        let image = CString::new(ptx.trim_end_matches('\0'))
            .map_err(|error| Error::Invalid(format!("this is no PTX: {error}")))?;
        let mut log = [0_u8; LOG_BYTES];
        let mut options = [
            CUjit_option::ErrorLogBuffer,
            CUjit_option::ErrorLogBufferSizeBytes,
            CUjit_option::GenerateLineInfo,
        ];
        let has_lines = ptx.contains("\t.loc");
        let mut values = [
            log.as_mut_ptr().cast(),
            ptr::without_provenance_mut(LOG_BYTES),
            ptr::without_provenance_mut(has_lines.into()),
        ];
        let mut raw = ptr::null_mut();
        context.enter()?;
        // SAFETY: the image is a C string, each option has its value, and the log is as long as stated.
        let status = unsafe {
            api::cuModuleLoadDataEx(
                &mut raw,
                image.as_ptr().cast(),
                options.len() as u32,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        if status == Status::SUCCESS {
            return Ok(Arc::new(Self {
                raw,
                context,
                shared_limit,
            }));
        }
        let reason = format!("{status}\n{}", crate::messages::text_of(&log));
        Err(Error::driver(
            ApiKind::Cuda,
            "cuModuleLoadDataEx",
            reason.trim_end(),
        ))
    }

    /// With `has_dynamic`, it is allowed all the dynamic shared memory that there is room for: once and
    /// in full, as launches of different sizes may race. Each one takes only what it asks for.
    pub fn function(self: &Arc<Self>, name: &CStr, has_dynamic: bool) -> Result<Function> {
        use CUfunction_attribute::{LocalSizeBytes, MaxDynamicSharedSizeBytes, SharedSizeBytes};
        let (mut raw, mut fixed, mut local) = (ptr::null_mut(), 0, 0);
        self.context.enter()?;
        // SAFETY: the module is loaded, the name is a C string, and the results are writable.
        unsafe {
            api::cuModuleGetFunction(&mut raw, self.raw, name.as_ptr())
                .check("cuModuleGetFunction")?;
            api::cuFuncGetAttribute(&mut local, LocalSizeBytes, raw).check("cuFuncGetAttribute")?;
            if has_dynamic {
                api::cuFuncGetAttribute(&mut fixed, SharedSizeBytes, raw)
                    .check("cuFuncGetAttribute")?;
                api::cuFuncSetAttribute(
                    raw,
                    MaxDynamicSharedSizeBytes,
                    self.shared_limit as i32 - fixed,
                )
                .check("cuFuncSetAttribute")?;
            }
        }
        self.context.stack_mut()?.expect(local as usize)?;
        Ok(Function {
            raw,
            module: self.clone(),
        })
    }
}

impl Drop for Loaded {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: the module is ours, and outlives its launches.
            unsafe { api::cuModuleUnload(self.raw) }.ignore();
        }
    }
}

pub struct Function {
    pub raw: CUfunction,
    module: Arc<Loaded>,
}

// SAFETY: the handle belongs to no thread, and a launch does not change it.
unsafe impl Send for Function {}
// SAFETY: as above.
unsafe impl Sync for Function {}

/// A launch as the driver takes it, with `values` pointing at the arguments.
pub fn describe(
    function: CUfunction,
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: usize,
    values: &mut [*mut c_void],
) -> CUDA_KERNEL_NODE_PARAMS {
    CUDA_KERNEL_NODE_PARAMS {
        func: function,
        gridDimX: grid[0],
        gridDimY: grid[1],
        gridDimZ: grid[2],
        blockDimX: block[0],
        blockDimY: block[1],
        blockDimZ: block[2],
        sharedMemBytes: shared_bytes as u32,
        kernelParams: values.as_mut_ptr(),
        extra: ptr::null_mut(),
    }
}

pub struct Kernel {
    function: Function,
    threads: u32,
    arena: Option<Arena>,
    maps: Vec<MapParam>,
}

/// One launch of a [`Kernel`], which must outlive it.
#[derive(PartialEq)]
pub struct Call {
    function: CUfunction,
    grid: [u32; 3],
    threads: u32,
    shared_bytes: usize,
    /// CUDA's hosts are little-endian, so a 32-bit argument starts where its word does.
    pub words: PerParam<u64>,
    maps: Vec<MapArguments>,
}

impl Call {
    pub fn with<R>(&self, pass: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> R) -> R {
        let mut values: PerParam<_> = self
            .words
            .iter()
            .map(|word| ptr::from_ref(word).cast_mut().cast())
            .collect();
        for map in &self.maps {
            values.push(ptr::from_ref(&map.encoded).cast_mut().cast());
            values.push(ptr::from_ref(&map.is_valid).cast_mut().cast());
        }
        pass(&describe(
            self.function,
            self.grid,
            [self.threads, 1, 1],
            self.shared_bytes,
            &mut values,
        ))
    }
}

impl Kernel {
    pub fn new(module: &Arc<Loaded>, program: &Program, maps: Vec<MapParam>) -> Result<Self> {
        let name = CString::new(symbol::entry_point(&program.function().name))
            .map_err(|_| Error::Internal("a NUL in a kernel's symbol".into()))?;
        let arena = Arena::of(program.function());
        Ok(Self {
            function: module.function(&name, arena.is_some())?,
            threads: program.threads(),
            arena,
            maps,
        })
    }

    /// What a launch asks the driver for.
    fn shared_bytes(&self, dynamic_shared: usize) -> usize {
        self.arena.as_ref().map_or(0, |arena| {
            (arena.fixed_bytes).saturating_add(if arena.is_dynamic { dynamic_shared } else { 0 })
        })
    }

    pub fn of(module: &dyn Module) -> Result<&Self> {
        (module as &dyn Any)
            .downcast_ref()
            .ok_or_else(crate::messages::foreign_object)
    }

    pub fn call(
        &self,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<Call> {
        let mut words = PerParam::new();
        for argument in arguments {
            words.push(match *argument {
                Argument::Scalar(value) => value.bits(),
                Argument::Memory(memory, offset) => Allocation::address_of(memory, offset)?,
            });
        }
        if !self.maps.is_empty() {
            self.function.module.context.enter()?;
        }
        Ok(Call {
            function: self.function.raw,
            grid,
            threads: self.threads,
            shared_bytes: self.shared_bytes(dynamic_shared),
            maps: (self.maps.iter().map(|map| MapArguments::new(map, &words))).collect(),
            words,
        })
    }
}

impl Module for Kernel {
    fn resident_blocks(&self, dynamic_shared: usize) -> Result<usize> {
        let (mut blocks, bytes) = (0, self.shared_bytes(dynamic_shared));
        self.function.module.context.enter()?;
        // SAFETY: the function is loaded, and the result is writable.
        unsafe {
            let (function, threads) = (self.function.raw, self.threads as i32);
            api::cuOccupancyMaxActiveBlocksPerMultiprocessor(&mut blocks, function, threads, bytes)
        }
        .check("cuOccupancyMaxActiveBlocksPerMultiprocessor")?;
        Ok(blocks as usize)
    }

    unsafe fn launch_together(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let queue = Queue::of(stream)?;
        // SAFETY: as for `launch`.
        self.call(grid, dynamic_shared, arguments)?
            .with(|call| unsafe { queue.launch_cooperatively(call) })
    }

    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let queue = Queue::of(stream)?;
        // SAFETY: the function is loaded, and the caller vouches for the rest.
        self.call(grid, dynamic_shared, arguments)?
            .with(|call| unsafe { queue.launch(call) })
    }
}

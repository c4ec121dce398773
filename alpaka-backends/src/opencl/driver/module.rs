//! Building programs, and passing arguments.

use super::api::{Handle, check, query_list, query_value};
use super::context::Context;
use super::ffi::{self, cl_uint};
use super::grid_sizes::GridSizes;
use super::memory::Buffer;
use super::pairs;
use super::quirks::Quirk;
use super::status::status_name;
use super::stream::Queue;
use crate::messages::text_of;
use crate::symbol;
use alpaka_ir::backend::{Argument, BlockLimit, Module, Stream};
use alpaka_ir::{ApiKind, Error, Program, Result};
use std::ffi::{CStr, CString};
use std::ptr;
use std::sync::{Mutex, PoisonError};

pub struct Kernel {
    /// Arguments are state of the kernel object, so setting them and queueing take one lock.
    object: Mutex<KernelObject>,
    grid_sizes: Option<Mutex<GridSizes>>,
    threads: usize,
    exceeded_limit: Option<BlockLimit>,
    extras: Extras,
}

struct KernelObject {
    /// It keeps its program alive.
    handle: Handle,
    /// The bytes of the struct of numbers. It is kept so that a launch allocates nothing.
    numbers: Vec<u8>,
}

/// How a kernel's arguments differ from those of the program that it was made from.
pub struct Extras {
    /// Its constant tables, if they are not in its code.
    pub tables: Option<Buffer>,
    pub has_pairs: bool,
    /// Whether all its numbers are one argument, as in [OpenCL C](crate::opencl::c::emit).
    pub has_struct: bool,
    pub has_dynamic_region: bool,
}

enum Passed<'a> {
    Buffer(&'a Buffer),
    /// Its bits, and its size.
    Number(u64, usize),
}

impl Extras {
    /// Visits what the kernel takes for the program's arguments, in the order of its parameters.
    fn for_each_value(
        &self,
        arguments: &[Argument<'_>],
        mut visit: impl FnMut(Passed<'_>) -> Result<()>,
    ) -> Result<()> {
        let word = |bits: u64| Passed::Number(bits, size_of::<u64>());
        let tables = (self.tables.as_ref()).map(|tables| Argument::Memory(tables, 0));
        let mut narrow = Vec::new();
        for argument in arguments.iter().copied().chain(tables) {
            match argument {
                Argument::Scalar(scalar) if self.has_pairs && scalar.ty().size() == 4 => {
                    narrow.push(scalar.bits())
                }
                Argument::Scalar(scalar) => {
                    visit(Passed::Number(scalar.bits(), scalar.ty().size()))?
                }
                Argument::Memory(memory, offset) => {
                    visit(Passed::Buffer(Buffer::of(memory)?))?;
                    visit(word(offset as u64))?;
                }
            }
        }
        pairs::pair_arguments(&narrow).try_for_each(|pair| visit(word(pair)))
    }
}

impl Kernel {
    /// `known_limit` is one that the runtime does not report.
    pub fn build(
        context: &Context,
        program: &Program,
        loaded: Handle,
        options: &CStr,
        extras: Extras,
        known_limit: Option<BlockLimit>,
    ) -> Result<Self> {
        let (name, threads) = (&program.function().name, program.threads() as usize);
        let symbol = CString::new(symbol::entry_point(name))
            .map_err(|_| Error::Internal("a NUL in a kernel's symbol".into()))?;
        let built = build_program(context, loaded, options)?;
        let handle = create_kernel(&built, &symbol)?;

        let (device, what) = (context.device.raw(), ffi::CL_KERNEL_WORK_GROUP_SIZE);
        let most: usize = query_value("clGetKernelWorkGroupInfo", |room, value, size| {
            // SAFETY: the kernel is the device's, and `query_value` gives the room that it states.
            unsafe { ffi::clGetKernelWorkGroupInfo(handle.raw(), device, what, room, value, size) }
        })?;
        let reported = (!context.quirks.has(Quirk::UnderstatesBlockSize)).then(|| BlockLimit {
            threads: most,
            reason: "its compiler allows no more (CL_KERNEL_WORK_GROUP_SIZE)".into(),
        });
        let limit = (reported.into_iter().chain(known_limit)).min_by_key(|limit| limit.threads);
        Ok(Self {
            object: Mutex::new(KernelObject {
                handle,
                numbers: Vec::new(),
            }),
            grid_sizes: (context.quirks.has(Quirk::ConfusesGridSizes)).then(Mutex::default),
            threads,
            exceeded_limit: limit.filter(|limit| threads > limit.threads),
            extras,
        })
    }
}

pub fn create_kernel(program: &Handle, name: &CStr) -> Result<Handle> {
    // SAFETY: the program is alive, the name is a C string, and the result is a kernel.
    unsafe {
        Handle::create("clCreateKernel", ffi::clReleaseKernel, |status| {
            ffi::clCreateKernel(program.raw(), name.as_ptr(), status)
        })
    }
}

pub fn build_program(context: &Context, program: Handle, options: &CStr) -> Result<Handle> {
    let (raw, device) = (program.raw(), context.device.raw());
    // SAFETY: the list is the context's one device, and the options are a C string.
    let status =
        unsafe { ffi::clBuildProgram(raw, 1, &device, options.as_ptr(), None, ptr::null_mut()) };
    if status == ffi::CL_SUCCESS {
        return Ok(program);
    }
    let log = query_list("clGetProgramBuildInfo", |room, value, size| {
        // SAFETY: the program is alive, and `query_list` gives the room that it states.
        unsafe {
            ffi::clGetProgramBuildInfo(raw, device, ffi::CL_PROGRAM_BUILD_LOG, room, value, size)
        }
    });
    let reason = format!(
        "{}\n{}",
        status_name(status),
        text_of(&log.unwrap_or_default())
    );
    Err(Error::driver(
        ApiKind::OpenCl,
        "clBuildProgram",
        reason.trim_end(),
    ))
}

/// # Safety
///
/// No other thread uses the kernel, and the bytes are a value of the parameter's type.
pub unsafe fn set_bytes(kernel: &Handle, index: cl_uint, bytes: &[u8]) -> Result<()> {
    // SAFETY: the runtime copies so many bytes, and the caller's promise.
    check("clSetKernelArg", unsafe {
        ffi::clSetKernelArg(kernel.raw(), index, bytes.len(), bytes.as_ptr().cast())
    })
}

/// # Safety
///
/// No other thread uses the kernel.
pub unsafe fn set_shared(kernel: &Handle, index: cl_uint, bytes: usize) -> Result<()> {
    // OpenCL refuses a size of zero.
    // SAFETY: local memory takes no value, and the caller's promise.
    check("clSetKernelArg", unsafe {
        ffi::clSetKernelArg(kernel.raw(), index, bytes.max(1), ptr::null())
    })
}

impl Module for Kernel {
    fn exceeded_limit(&self) -> Option<BlockLimit> {
        self.exceeded_limit.clone()
    }

    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        let KernelObject {
            handle: kernel,
            numbers,
        } = &mut *self.object.lock().unwrap_or_else(PoisonError::into_inner);
        let mut next = 0;
        let mut set = |bytes: &[u8]| {
            next += 1;
            // SAFETY: we hold the lock, and the caller vouches for the arguments.
            unsafe { set_bytes(kernel, next - 1, bytes) }
        };
        numbers.clear();
        self.extras.for_each_value(arguments, |value| match value {
            Passed::Buffer(buffer) => set(&buffer.raw().expose_provenance().to_ne_bytes()),
            Passed::Number(bits, size) if self.extras.has_struct => {
                numbers.resize(numbers.len().next_multiple_of(size), 0);
                numbers.extend_from_slice(&bits.to_le_bytes()[..size]);
                Ok(())
            }
            Passed::Number(bits, size) => set(&bits.to_le_bytes()[..size]),
        })?;
        if !numbers.is_empty() {
            numbers.resize(numbers.len().next_multiple_of(size_of::<u64>()), 0);
            set(numbers)?;
        }
        if self.extras.has_dynamic_region {
            // SAFETY: we hold the lock.
            unsafe { set_shared(kernel, next, dynamic_shared) }?;
        }
        let (queue, block) = (Queue::of(stream)?, [self.threads as u32, 1, 1]);
        // SAFETY: we hold the lock, and the caller vouches for what the kernel does.
        let launch = |queue: &mut Queue| unsafe { queue.launch(kernel.raw(), grid, block) };
        let Some(sizes) = &self.grid_sizes else {
            return launch(queue);
        };
        let widest = (grid[0] as usize * self.threads).max(grid[1].max(grid[2]) as usize);
        (sizes.lock().unwrap_or_else(PoisonError::into_inner)).in_turn(queue, widest, launch)
    }
}

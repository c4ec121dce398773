//! Kernels, alone and with their arguments.

use super::plan::{self, Plan};
use super::{Arguments, MOST_DIMENSIONS};
use crate::ir::Program;
use crate::lang::ParamList;
use crate::native::{self, Entry, KernelBody};
use crate::passes::{self, Prepared};
use crate::stage::{self, Stage, Tree};
use crate::twin::{Call, Callee};
use crate::{Error, Result};
use std::any::TypeId;
use std::fmt;

/// One instantiation of a `#[kernel]` function, with no arguments and no device.
///
/// For a kernel `axpy<T>`, `axpy::kernel::<f32>()` gives it.
#[derive(Clone, Copy)]
pub struct Kernel<const D: usize> {
    pub(super) code: Code,
}

/// A kernel of any rank.
#[derive(Clone, Copy)]
pub(super) struct Code {
    pub id: TypeId,
    pub name: &'static str,
    pub site: crate::twin::ast::Site,
    pub rank: usize,
    pub frame: fn() -> Option<Vec<usize>>,
    pub entry: Entry,
    callee: fn() -> Callee,
    declare: fn(&mut Stage, &mut Vec<Tree>),
}

impl<const D: usize> Kernel<D> {
    #[doc(hidden)]
    pub fn __of<K: KernelBody<D>>() -> Self {
        const {
            assert!(
                D > 0 && D <= MOST_DIMENSIONS,
                "a kernel has from 1 to 16 dimensions"
            )
        };
        fn never<T>() -> T {
            unreachable!("only the type of the call is wanted")
        }
        let callee = || Call::callee_of(|| K::run(never(), never()));
        Self {
            code: Code {
                id: TypeId::of::<K>(),
                name: K::NAME,
                site: K::SITE,
                rank: D,
                frame: || K::FRAME.map(Vec::from),
                entry: native::entry::<K, D>,
                callee,
                declare: K::Params::__declare,
            },
        }
    }

    /// The name of its function.
    pub fn name(&self) -> &'static str {
        self.code.name
    }

    /// Its IR as text, optimised and not yet lowered for a device. The format is for people, and may change.
    ///
    /// The first lines tell whether the CPU may vectorise it, and whether a GPU gets wide accesses.
    pub fn ir(&self) -> Result<String> {
        Ok(self.code.prepare()?.to_string())
    }

    /// Its program for the blocks that a large `FrameSpec::over` gets on a GPU.
    #[doc(hidden)]
    pub fn __program(&self, early_exit: bool) -> Result<Program> {
        let prepared = self.code.prepare()?;
        let (frames, frame) = super::FrameSpec::over([1 << (32 / D); D])
            .resolve(&self.code, |extents| {
                plan::gpu_frame(extents, prepared.pack, plan::BLOCK_THREADS)
            })?;
        let plan = Plan::new(
            &self.code,
            frames,
            frame,
            prepared.pack,
            plan::BLOCK_THREADS,
            [u32::MAX; 3],
        );
        Ok(on_deep_stack(|| passes::lower(&prepared, &plan.shape, early_exit))?.program)
    }
}

impl<const D: usize> fmt::Debug for Kernel<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code.name)
    }
}

impl Code {
    /// Stages and optimises it.
    pub fn prepare(&self) -> Result<Prepared> {
        on_deep_stack(|| {
            let staged = stage::stage(
                self.name,
                self.rank,
                (self.frame)().as_deref(),
                (self.callee)(),
                self.declare,
            );
            passes::prepare(staged.map_err(|reason| Error::unsupported(self.name, reason))?)
        })
    }
}

/// The compiler recurses as deep as the user's code nests, and the caller's stack may be small.
pub(super) fn on_deep_stack<T: Send>(compile: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const STACK_BYTES: usize = 256 << 20;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new()
            .name("alpaka compiler".into())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, compile);
        let thread = thread.map_err(|error| {
            Error::Invalid(format!(
                "cannot start a thread to compile a kernel: {error}"
            ))
        })?;
        thread
            .join()
            .unwrap_or_else(|_| Err(Error::Internal("the compiler panicked".into())))
    })
}

/// A kernel with its arguments, for [`Queue::enqueue`](super::Queue::enqueue).
///
/// Calling a `#[kernel]` function, without its `acc`, makes one.
#[must_use = "a launch does nothing until it is enqueued"]
pub struct Launch<'a, const D: usize> {
    kernel: Kernel<D>,
    pub(super) arguments: Arguments<'a>,
}

impl<'a, const D: usize> Launch<'a, D> {
    /// # Safety
    ///
    /// The arguments were pushed for the kernel's parameters, in order.
    #[doc(hidden)]
    pub unsafe fn __new(kernel: Kernel<D>, arguments: Arguments<'a>) -> Self {
        Self { kernel, arguments }
    }

    /// The kernel.
    pub fn kernel(&self) -> Kernel<D> {
        self.kernel
    }
}

impl<const D: usize> fmt::Debug for Launch<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(..)", self.kernel.name())
    }
}

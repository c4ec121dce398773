//! Kernels, alone and with their arguments.

use super::dump::run_passes;
use super::plan::Plan;
use super::staging::Typical;
use super::{Arguments, MOST_DIMENSIONS, Spec};
use crate::backend::{Legalisations, Limits};
use crate::ir::Program;
use crate::lang::ParamList;
use crate::native::{self, Entry, KernelBody};
use crate::passes::{self, Prepared};
use crate::stage::{
    self, BlockExtent, BlockShape, Floats, Source, Stage, Staged, StridedBuffers, Target, Tree,
};
use crate::twin::{Call, Callee, never};
use crate::{ApiKind, Error, Options, Result};
use std::any::TypeId;
use std::fmt;
use std::sync::Arc;

/// One instantiation of a `#[kernel]` function, with no arguments and no device.
///
/// For a kernel `axpy<T>`, `axpy::kernel::<f32>()` gives it.
#[derive(Clone, Copy)]
pub struct Kernel<const D: usize> {
    pub(super) code: Code,
}

/// All that staging needs to know of a kernel and its arguments.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct KernelId {
    body: TypeId,
    strided: StridedBuffers,
}

/// A kernel of any rank.
#[derive(Clone, Copy)]
pub struct Code {
    pub id: KernelId,
    pub name: &'static str,
    pub site: crate::twin::ast::Site,
    pub rank: usize,
    pub frame: fn() -> Option<Vec<usize>>,
    pub entry: Entry,
    resident_threads: Option<u32>,
    floats: Floats,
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

        let callee = || Call::callee_of(|| K::run(never(), never()));
        Self {
            code: Code {
                id: KernelId {
                    body: TypeId::of::<K>(),
                    strided: StridedBuffers::default(),
                },
                name: K::NAME,
                site: K::SITE,
                rank: D,
                frame: || K::FRAME.map(Vec::from),
                entry: native::entry::<K, D>,
                resident_threads: K::RESIDENT_THREADS,
                floats: K::FLOATS,
                callee,
                declare: K::Params::__declare,
            },
        }
    }

    /// The name of its function.
    pub fn name(&self) -> &'static str {
        self.code.name
    }

    /// Its IR as text, optimised for a large launch on CUDA, and not yet lowered. The format is for people, and may change.
    ///
    /// The first line tells whether it gets wide accesses.
    pub fn ir(&self) -> Result<String> {
        Ok(self.typical(Target::gpu(ApiKind::Cuda))?.0.to_string())
    }

    /// Its program for the blocks that a large `FrameSpec::over` gets on such a GPU, whatever its arguments.
    #[doc(hidden)]
    pub fn __program(&self, target: Target, legalisations: Legalisations) -> Result<Program> {
        let (api, (prepared, shape)) = (target.api, self.typical(target)?);
        let limits = Limits {
            grid: [u32::MAX; 3],
            param_bytes: usize::MAX,
            pointer_bytes: 0,
            early_exit: api == ApiKind::Cuda,
            one_barrier: false,
            idle_thread: false,
            gangs: false,
            shallow_branches: false,
            narrow_registers: true,
            newton_steps: api == ApiKind::Cuda,
            reads_words: api == ApiKind::Cuda,
            legalisations,
        };
        on_deep_stack(|| {
            run_passes(self.name(), "lower", |runner| {
                let shaped = passes::shape(&prepared, &shape, limits, runner)?;
                Ok(passes::lower(&shaped, shaped.ranges.certain(), limits, runner)?.program)
            })
        })
    }

    fn typical(&self, target: Target) -> Result<(Arc<Prepared>, BlockShape)> {
        let target = Target {
            line_info: Options::current()?.line_info,
            ..target
        };
        let typical = Typical::new(&self.code, target, usize::MAX);
        let shape = Plan::typical_shape(&self.code, typical.hints, usize::MAX)?;
        let prepared = match typical.template.prepared_for(&self.code, &shape.threads) {
            Some(prepared) => prepared,
            None => self.code.stage_and_prepare(target, &shape)?.into(),
        };
        Ok((prepared, shape))
    }
}

impl<const D: usize> fmt::Debug for Kernel<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.code.name)
    }
}

impl Code {
    /// Stages it.
    pub fn stage(&self, target: Target, shape: &BlockShape, extent: BlockExtent) -> Result<Staged> {
        let source = Source {
            name: self.name,
            has_fixed_frame: (self.frame)().is_some(),
            resident_threads: self.resident_threads,
            floats: self.floats,
            callee: self.callee,
            declare: self.declare,
            strided: self.id.strided,
        };
        on_deep_stack(|| {
            stage::stage(source, target, shape, extent)
                .map_err(|reason| Error::unsupported(self.name, reason))
        })
    }

    /// Stages and optimises it for one shape of block.
    pub fn stage_and_prepare(&self, target: Target, shape: &BlockShape) -> Result<Prepared> {
        let staged = self.stage(target, shape, BlockExtent::Constant)?;
        self.prepare(staged, target, &shape.threads)
    }

    /// Optimises what it was staged to, for blocks with the extent `threads`.
    pub fn prepare(&self, staged: Staged, target: Target, threads: &[usize]) -> Result<Prepared> {
        on_deep_stack(|| {
            let prepared = run_passes(self.name, "prepare", |runner| {
                passes::prepare(staged, threads, runner)
            })?;
            // Only now is a branch on `has_key` gone.
            if prepared.has_grid_barriers && !target.has_grid_barrier {
                return Err(Error::unsupported(
                    self.name,
                    "this device cannot promise a barrier for the whole grid, as CUDA and the CPU's vector code can; end the kernel there and launch another, or ask `acc.has_key(Key::GridBarrier)`",
                ));
            }
            Ok(prepared)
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
    pub unsafe fn __new(mut kernel: Kernel<D>, arguments: Arguments<'a>) -> Self {
        kernel.code.id.strided = arguments.values.strided;
        Self { kernel, arguments }
    }

    /// Gives each block so many bytes for [`Acc::dynamic_shared`](crate::lang::Acc::dynamic_shared).
    pub fn with_dynamic_shared(mut self, bytes: usize) -> Self {
        self.arguments.values.dynamic_shared = bytes;
        self
    }

    /// The kernel, in the form for these arguments: one with a stride in its last dimension needs other code.
    pub fn kernel(&self) -> Kernel<D> {
        self.kernel
    }

    /// How the CPU would run it with this spec. The text is for people, and may change. `docs/cpu.md` explains it.
    pub fn cpu_report(&self, spec: impl Spec<D>) -> Result<String> {
        super::vector::report(
            &self.kernel.code,
            spec.__tiling().borrowed(),
            &self.arguments.values,
        )
    }
}

impl<const D: usize> fmt::Debug for Launch<'_, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}(..)", self.kernel.name())
    }
}

//! How a device runs kernels.

use super::{Legalisations, Memory, Stream};
use crate::{Const, Error, Function, Program, Result};
use std::any::Any;
use std::ops::Range;
use std::time::Duration;

/// How a device runs kernels.
#[derive(Clone, Copy)]
pub enum Engine<'a> {
    /// On its own streams, as code that its compiler makes.
    Compiled(&'a dyn Compiler),
    /// On host threads, in memory that has a host address.
    Native(&'a dyn Workers),
}

/// The host threads that run native kernels.
pub trait Workers: Send + Sync {
    /// What they are.
    fn executor(&self) -> crate::Executor;

    /// How many run at once.
    fn count(&self) -> usize;

    /// The instruction set for which their code is made.
    fn isa(&self) -> crate::isa::Isa;

    /// The size of their last cache. Work on more than that stores past it.
    fn cache_bytes(&self) -> usize;

    /// Calls `task` with ranges that cover `0..blocks` once, and waits for all the calls. `work` is a
    /// guess at how long one thread would take.
    fn run(&self, blocks: usize, work: Duration, task: &(dyn Fn(Range<usize>) + Sync));
}

/// What lowering and launch planning must know of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most blocks along x, y and z.
    pub grid: [u32; 3],
    /// The most bytes of kernel parameters.
    pub param_bytes: usize,
    /// How many of those a pointer takes.
    pub pointer_bytes: usize,
    /// Whether a barrier lets a block go on without those of its threads that have ended.
    pub early_exit: bool,
    /// Whether its compiler can be trusted only with a single barrier, at the end of a loop.
    pub one_barrier: bool,
    /// Whether its compiler cannot be trusted with a block of one thread.
    pub idle_thread: bool,
    /// Whether its compiler vectorises only innermost loops, so that one thread should do the work of several in such loops.
    pub gangs: bool,
    /// Whether its compiler cannot be trusted with many jumps to one place.
    pub shallow_branches: bool,
    /// Whether 64-bit integers cost it more than 32-bit ones.
    pub narrow_registers: bool,
    /// Whether it divides and takes roots of `f32` by one Newton step from its approximations.
    pub newton_steps: bool,
    /// Whether a load may take the whole aligned word around a byte that it is allowed to read.
    pub reads_words: bool,
    /// The rewrites that its emitter relies on.
    pub legalisations: Legalisations,
}

impl Limits {
    /// Refuses a function whose parameters, and `more` bytes of the back end's, are too many for `device`.
    pub fn check_params(&self, function: &Function, more: usize, device: &str) -> Result<()> {
        let own = function.params.iter().fold(0usize, |used, param| {
            let size = (param.ty.space()).map_or(param.ty.size(), |_| self.pointer_bytes);
            used.next_multiple_of(param.ty.size()) + size
        });
        let (bytes, most) = (own + more, self.param_bytes);
        if bytes <= most {
            return Ok(());
        }
        let reason = format!(
            "its arguments take {bytes} bytes, and {device} takes {most}; pass large ones in a buffer"
        );
        Err(Error::unsupported(&function.name, reason))
    }
}

/// The largest block in which a device runs one program.
#[derive(Clone, Debug)]
pub struct BlockLimit {
    /// Its threads.
    pub threads: usize,
    /// What sets the limit, as a clause for a message.
    pub reason: String,
}

/// A program in a device's own format.
pub struct Code {
    /// The extension of a file that holds it, without the dot.
    pub extension: &'static str,
    /// The code.
    pub bytes: Vec<u8>,
}

/// Turns the IR into something that a device runs.
pub trait Compiler: Sync {
    /// The device's limits.
    fn limits(&self) -> Limits;

    /// The most blocks of so many threads along x, y and z.
    fn most_blocks(&self, _threads: usize) -> [u32; 3] {
        self.limits().grid
    }

    /// The most threads in a block, and blocks along an axis, that a frame spec should get, if that is
    /// less than the device takes.
    fn frame_limits(&self) -> (usize, u32) {
        (usize::MAX, u32::MAX)
    }

    /// Compiles a program that fits the device's [`Properties`] and [`Limits`], and has had the
    /// legalisations that those ask for. Hands any code that it emits to `emitted` before the driver
    /// sees it, so that a rejected program can be dumped.
    fn compile(&self, program: &Program, emitted: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>>;

    /// Queues the launches in order. `graph` is the back end's own, to keep what makes the next replay
    /// faster. It comes back only with the same modules, in the same order, and does not outlive them.
    ///
    /// # Safety
    ///
    /// As for [`Module::launch`], for each step.
    unsafe fn replay(
        &self,
        stream: &mut dyn Stream,
        _graph: &mut Option<Box<dyn Any + Send>>,
        steps: &[Step<'_>],
    ) -> Result<()> {
        steps.iter().try_for_each(|step| {
            // SAFETY: the caller's promise.
            unsafe {
                step.module
                    .launch(stream, step.grid, step.dynamic_shared, &step.arguments)
            }
        })
    }
}

/// One launch of a replay.
#[allow(
    missing_docs,
    reason = "named after the parameters of `Module::launch`"
)]
pub struct Step<'a> {
    pub module: &'a dyn Module,
    pub grid: [u32; 3],
    pub dynamic_shared: usize,
    pub arguments: PerParam<Argument<'a>>,
}

/// Something for each of a program's parameters. Those of most programs take no allocation.
pub type PerParam<T> = smallvec::SmallVec<[T; 32]>;

/// The value of one of a program's parameters.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A number.
    Scalar(Const),
    /// An allocation, and a number of bytes into it.
    Memory(&'a dyn Memory, usize),
}

/// A compiled program. Several streams may launch it at once.
pub trait Module: Any + Send + Sync {
    /// The limit that the program's blocks turned out to pass, if any. It must then not be launched.
    fn exceeded_limit(&self) -> Option<BlockLimit> {
        None
    }

    /// How many of its blocks one compute unit holds at once, with so much dynamic shared memory each.
    fn resident_blocks(&self, _dynamic_shared: usize) -> Result<usize> {
        Ok(1)
    }

    /// As [`launch`](Self::launch), and all the blocks run at once.
    ///
    /// # Safety
    ///
    /// As for `launch`. The device [has a barrier for the grid](crate::Properties::has_grid_barrier), and holds so
    /// many [blocks](Self::resident_blocks).
    unsafe fn launch_together(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch(stream, grid, dynamic_shared, arguments) }
    }

    /// Queues a launch of `grid` blocks along x, y and z: at least one each, within the limits.
    ///
    /// `dynamic_shared` is the size of the program's dynamic region, if it has one. With the other
    /// shared regions, padded, it fits the device's `shared_memory_per_block`.
    ///
    /// # Safety
    ///
    /// The stream and the memory are of the module's device, the arguments match the program's
    /// parameters and keep its accesses in range, and the rules of [`Stream`] hold.
    unsafe fn launch(
        &self,
        stream: &mut dyn Stream,
        grid: [u32; 3],
        dynamic_shared: usize,
        arguments: &[Argument<'_>],
    ) -> Result<()>;
}

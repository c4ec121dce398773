//! What a back end implements.
//!
//! The host model above these traits holds every rule that is the same for all back ends: it
//! validates arguments, keeps memory and modules alive until their work is done, orders streams,
//! caches modules, and reads faults back. Any method, and any `Drop`, may run on any thread.

use crate::ir::{Const, Program};
use crate::{Properties, Result};
use std::any::Any;
use std::ops::Range;

/// One device of a back end.
pub trait Driver: Send + Sync {
    /// The facts about it.
    fn properties(&self) -> &Properties;

    /// At least one byte of unspecified contents, aligned to [`ALIGNMENT`]. Fails now, not at the
    /// first use, where the driver allows that.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Memory>>;

    /// A new stream.
    fn stream(&self) -> Result<Box<dyn Stream>>;

    /// How it runs kernels.
    fn engine(&self) -> Engine<'_>;
}

/// The alignment of every allocation, and so the most that an element type may ask for.
pub const ALIGNMENT: usize = 128;

/// How a device runs kernels.
#[derive(Clone, Copy)]
pub enum Engine<'a> {
    /// From the IR.
    Compiled(&'a dyn Compiler),
    /// As the Rust that rustc compiled. Its streams must finish each call's work before returning.
    Native(&'a dyn Workers),
}

/// An allocation, freed on drop. Its back end downcasts it.
pub trait Memory: Any + Send + Sync {
    /// Where the host can reach it. Needed only of a device with a native engine.
    fn host_address(&self) -> Option<*mut u8> {
        None
    }
}

/// The host threads that run native kernels.
pub trait Workers: Send + Sync {
    /// What they are.
    fn executor(&self) -> crate::Executor;

    /// How many run at once.
    fn count(&self) -> usize;

    /// The instruction set that they run.
    fn isa(&self) -> crate::native::Isa;

    /// Calls `task` with ranges that cover `0..blocks` once, and waits for all the calls.
    fn run(&self, blocks: usize, task: &(dyn Fn(Range<usize>) + Sync));
}

/// Runs work in the order given. Calls on one stream never overlap.
///
/// # Safety
///
/// For each unsafe method: `memory` is of the stream's device, holds at least `bytes` bytes (never
/// zero), outlives the work, and is not in conflicting use on another stream. Host bytes may be
/// uninitialised padding, which is why they come as raw pointers.
#[allow(clippy::missing_safety_doc, reason = "stated once, above")]
pub trait Stream: Any + Send {
    /// Queues the zeroing of the first `bytes` bytes.
    unsafe fn zero(&mut self, memory: &dyn Memory, bytes: usize) -> Result<()>;

    /// Copies from the host to the start of `memory`. `from` is no longer read once this returns.
    unsafe fn upload(&mut self, memory: &dyn Memory, from: *const u8, bytes: usize) -> Result<()>;

    /// Copies from the start of `memory` to the host, after the earlier work, and waits for that.
    unsafe fn download(&mut self, memory: &dyn Memory, to: *mut u8, bytes: usize) -> Result<()>;

    /// Waits for all the work, and returns the first error that the driver met in it.
    fn finish(&mut self) -> Result<()>;
}

/// What lowering and launch planning must know of a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most blocks along x, y and z.
    pub grid: [u32; 3],
    /// The most bytes of kernel parameters.
    pub param_bytes: usize,
    /// Whether a barrier lets a block go on without those of its threads that have ended.
    pub early_exit: bool,
    /// Whether its compiler can be trusted only with a single barrier, at the end of a loop.
    pub one_barrier: bool,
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

    /// Compiles a program that fits the device's [`Properties`] and [`Limits`]. Hands any code that
    /// it emits to `emitted` before the driver sees it, so that a rejected program can be dumped.
    fn compile(&self, program: &Program, emitted: &mut dyn FnMut(Code)) -> Result<Box<dyn Module>>;
}

/// The value of one of a program's parameters.
#[derive(Clone, Copy)]
pub enum Argument<'a> {
    /// A number.
    Scalar(Const),
    /// The start of an allocation.
    Memory(&'a dyn Memory),
}

/// A compiled program. Several streams may launch it at once.
pub trait Module: Send + Sync {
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

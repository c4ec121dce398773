//! The way of a launch, from [`Queue::enqueue`] to the driver.
//!
//! 1. [`resolve`] takes the kernel and the spec. It decides the route: [`compiled`] for a device with a
//!    compiler, [`vector`] for the CPU, and [`portable`] for a CPU that gets no machine code. The route
//!    picks the blocks, and has the kernel staged for them. A queue remembers the result.
//! 2. [`bind`] takes the arguments, and checks them. The first two routes now pick or compile the build
//!    that suits them.
//! 3. The queue's [scheduler](super::schedule) waits for the launch's turn, and calls [`Bound::run`].
//!
//! On a GPU, a launch that [repeats](repeat) a recent one skips all three. One with [`reducers`] is followed by
//! launches of the library's own.

mod bind;
mod compiled;
mod portable;
mod reducers;
mod repeat;
mod resolve;
mod vector;

pub(super) use bind::{Author, Bound};
pub(super) use reducers::{Reducers, Reducing, Scratch};
pub(super) use resolve::{RecentLaunches, Resolved, SpecKey};

use super::args::Values;
use super::kernel::Code;
use super::schedule::{Use, Work};
use super::spec::Tiling;
use super::{Kernel, Launch, Queue, Spec};
use crate::Result;

impl<A> Queue<A> {
    /// Launches a kernel. Its first launch on a device, for each shape of block, compiles it.
    ///
    /// That code leaves out the checks that the launch's extents and integers cannot fail. A launch that
    /// needs one of them compiles again, which happens at most twice.
    pub fn enqueue<const D: usize>(&self, spec: impl Spec<D>, launch: Launch<'_, D>) -> Result<()> {
        self.as_any().launch(
            spec.__tiling().borrowed(),
            launch.kernel().code,
            launch.arguments.values,
            Author::User,
        )
    }

    /// Compiles a kernel now, for all of this device's queues, and returns what a launch would refuse
    /// in it. A launch with the same spec then compiles nothing, unless it needs a check that one over
    /// large buffers of equal extents would not.
    ///
    /// With [`FrameSpec::over`](super::FrameSpec::over), all extents share that code if they are at
    /// least 256 in each dimension.
    pub fn compile<const D: usize>(&self, spec: impl Spec<D>, kernel: Kernel<D>) -> Result<()> {
        match self
            .as_any()
            .resolve(spec.__tiling().borrowed(), &kernel.code)?
        {
            Some(Resolved::Compiled(launch)) => launch.build_ahead(&self.device().core),
            Some(Resolved::Vector(launch)) => launch.build_ahead(),
            Some(Resolved::Portable(_)) | None => Ok(()),
        }
    }

    /// Launches one of the library's own kernels. A buffer's access mode does not apply to it, and it is
    /// known to overwrite every element of a buffer that it only writes.
    pub(super) fn launch_own<const D: usize>(
        &self,
        spec: impl Spec<D>,
        launch: Launch<'_, D>,
    ) -> Result<()> {
        self.as_any().launch(
            spec.__tiling().borrowed(),
            launch.kernel().code,
            launch.arguments.values,
            Author::Library,
        )
    }
}

impl Queue {
    fn launch(
        &self,
        tiling: Tiling<&[usize]>,
        code: Code,
        values: Values,
        author: Author,
    ) -> Result<()> {
        let _span = tracing::debug_span!("launch", kernel = code.name, device = self.device().id())
            .entered();
        if !values.reducers.is_empty() {
            return self.launch_with_reducers(tiling, code, values);
        }
        if self.repeat(tiling, &code, &values)? {
            values.recycle();
            return Ok(());
        }
        let Some(resolved) = self.resolve(tiling, &code)? else {
            return Ok(());
        };
        let bound = resolved.bind(&self.device().core, values, author)?;
        let uses = bound.uses();
        if self.join_run(&bound, &uses, &|| SpecKey::new(tiling, &code))? {
            return Ok(());
        }
        self.submit_launch(bound, uses)
    }

    fn launch_with_reducers(
        &self,
        tiling: Tiling<&[usize]>,
        code: Code,
        values: Values,
    ) -> Result<()> {
        let (resolved, mut scratch) = (self.resolve(tiling, &code)?, Scratch::new());
        let Reducing { first, merges } =
            self.bind_with_reducers(&code, resolved, values, &mut scratch)?;
        let merges = merges.into_iter().map(|(_, merge)| merge);
        // A launch that borrows a slice reports its fault at once. The merges must still run, to spoil the results.
        (first.into_iter().chain(merges))
            .map(|bound| {
                let uses = bound.uses();
                self.submit_launch(bound, uses)
            })
            .fold(Ok(()), Result::and)
    }

    fn submit_launch(&self, bound: Bound, uses: Vec<Use>) -> Result<()> {
        self.submit(Work::on(bound.runs_on(), uses), move |turn| {
            // SAFETY: the work has the launch's uses.
            let outcome = unsafe { bound.run(turn) };
            bound.values.recycle();
            outcome
        })
    }
}

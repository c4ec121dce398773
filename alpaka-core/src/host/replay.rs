//! Sequences of launches that are recorded once and replayed.

use super::kernel::Code;
use super::launch::{Bound, Reducing, Resolved, Scratch, SpecKey};
use super::schedule::{Claim, Port, Turn, Use, Work};
use super::spec::{Tiling, refusal};
use super::{Any, Device, Launch, Queue, Spec, lock};
use crate::Result;
use crate::backend::Workers;
use crate::fork::{self, ParentOwned};
use std::any::Any as Erased;
use std::fmt;
use std::sync::{Arc, Mutex};

/// What [`Queue::replay`] keeps from one call to the next: on CUDA a graph, and on Vulkan command buffers.
#[derive(Default)]
pub struct Recording {
    /// The device and the workers that the launches were resolved for.
    owner: Option<(Device, Option<Arc<dyn Workers>>)>,
    launches: Vec<Recorded>,
    graph: Arc<Graph>,
}

/// The back end's own, for one list of modules. Those live as long as their device.
type Graph = ParentOwned<Mutex<Option<Box<dyn Erased + Send>>>>;

struct Recorded {
    key: SpecKey,
    resolved: Resolved,
    /// The tag of its build, on the compiled route.
    tag: Option<u32>,
}

impl Recording {
    /// One that holds nothing yet.
    pub fn new() -> Self {
        Self::default()
    }
}

impl fmt::Debug for Recording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(
                self.launches
                    .iter()
                    .map(|launch| launch.resolved.kernel().code.name),
            )
            .finish()
    }
}

/// The launches of one [`Queue::replay`].
pub struct Sequence<'a, A = Any> {
    queue: &'a Queue<A>,
    recording: &'a mut Recording,
    launches: Vec<Bound>,
    claims: Claims,
    scratch: Scratch,
}

/// Stands in for the launches' borrows until they are queued.
struct Claims {
    claim: Claim,
    uses: Vec<Use>,
    /// No borrow guards a global, and the lock that does is taken when the replay is queued.
    globals: Vec<Use>,
}

impl Claims {
    /// A loop over so few buffers is seen to repeat itself without taking their locks.
    const RECENT: usize = 8;

    #[inline]
    fn add(&mut self, used: Use) -> Result<()> {
        let mut recent = self.uses.iter().rev().take(Self::RECENT);
        if recent.any(|known| known.is_same(&used)) {
            return Ok(());
        }
        if used.storage.is_global() {
            let covers = |known: &Use| {
                Arc::ptr_eq(&known.storage, &used.storage) && known.touch.covers(used.touch)
            };
            if !self.globals.iter().any(covers) {
                self.globals.push(used);
            }
        } else if used.claim(self.claim)? {
            self.uses.push(used);
        }
        Ok(())
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        if !fork::is_child() {
            self.uses.iter().for_each(|used| used.release(self.claim));
        }
    }
}

impl<A> Queue<A> {
    /// Queues the launches that `describe` names as one piece of work: a graph on CUDA, a command buffer on Vulkan, a loop elsewhere.
    ///
    /// The first call records them. A later one may give other buffers and scalars, and then takes the
    /// host far less time than as many calls of [`enqueue`](Self::enqueue). Other kernels, or launches that
    /// need other code, are recorded anew. If `describe` fails, nothing is queued.
    ///
    /// `docs/queues.md` has a time loop that swaps two buffers.
    pub fn replay(
        &self,
        recording: &mut Recording,
        describe: impl FnOnce(&mut Sequence<'_, A>) -> Result<()>,
    ) -> Result<()> {
        let _span = tracing::debug_span!("replay", device = self.device().id()).entered();
        let address = |workers: &Option<Arc<dyn Workers>>| {
            workers.as_ref().map(|workers| Arc::as_ptr(workers).addr())
        };
        if recording.owner.as_ref().is_none_or(|(device, workers)| {
            device != self.device() || address(workers) != address(&self.workers)
        }) {
            *recording = Recording {
                owner: Some((self.device().to_any(), self.workers.clone())),
                ..Recording::default()
            };
        }
        let claims = Claims {
            claim: Claim::new(),
            uses: Vec::new(),
            globals: Vec::new(),
        };
        let mut sequence = Sequence {
            queue: self,
            launches: Vec::with_capacity(recording.launches.len()),
            recording,
            claims,
            scratch: Scratch::new(),
        };
        fork::check()?;
        describe(&mut sequence)?;
        let Sequence {
            recording,
            launches,
            claims,
            scratch: _kept_until_queued,
            ..
        } = sequence;
        if launches.len() < recording.launches.len() {
            recording.launches.truncate(launches.len());
            recording.graph = Arc::default();
        }
        let Some(first) = launches.first() else {
            return Ok(());
        };
        let graph = recording.graph.clone();
        let work = Work {
            claim: Some(claims.claim),
            keeps: Some(graph.clone()),
            ..Work::on(
                first.runs_on(),
                [&claims.uses[..], &claims.globals].concat(),
            )
        };
        // SAFETY: the work has the uses of all the launches.
        self.submit(work, move |turn| unsafe { run(turn, &launches, &graph) })
    }
}

impl<A> Sequence<'_, A> {
    /// Adds a launch, as [`Queue::enqueue`] would. It takes buffers, and no slices.
    ///
    /// Until the replay is queued, its buffers refuse any other use that would race with it.
    pub fn enqueue<const D: usize>(
        &mut self,
        spec: impl Spec<D>,
        launch: Launch<'_, D>,
    ) -> Result<()> {
        fork::check()?;
        let spec = spec.__tiling();
        let (tiling, code, position) = (spec.borrowed(), launch.kernel().code, self.launches.len());
        let recorded = self.recording.launches.get(position);
        let resolved = match recorded.filter(|recorded| recorded.key.matches(tiling, &code)) {
            Some(recorded) => Some(recorded.resolved.clone()),
            None => self.queue.as_any().resolve(tiling, &code)?,
        };
        let (queue, values) = (self.queue.as_any(), launch.arguments.values);
        let Reducing { first, merges } =
            queue.bind_with_reducers(&code, resolved, values, &mut self.scratch)?;
        if let Some(first) = first {
            self.add(&code, tiling, first)?;
        }
        (merges.into_iter())
            .try_for_each(|(spec, merge)| self.add(&code, spec.__tiling().borrowed(), merge))
    }

    /// `code` is the user's kernel, which `bound` is or serves.
    fn add(&mut self, code: &Code, tiling: Tiling<&[usize]>, bound: Bound) -> Result<()> {
        self.recording.record(self.launches.len(), tiling, &bound);
        let mut operands = bound.values.buffers.iter();
        if operands.any(|(_, operand)| operand.used.storage.is_borrowed()) {
            return Err(refusal(
                code,
                "a replay cannot borrow a slice; use a buffer, or `Device::with_pinned`".into(),
            ));
        }
        for used in bound.uses() {
            self.claims.add(used)?;
        }
        self.launches.push(bound);
        Ok(())
    }
}

impl<A> fmt::Debug for Sequence<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a sequence of {} launches", self.launches.len())
    }
}

impl Recording {
    fn record(&mut self, position: usize, tiling: Tiling<&[usize]>, launch: &Bound) {
        let tag = launch.built().map(|built| built.build.tag);
        let recorded = || Recorded {
            key: SpecKey::new(tiling, &launch.kernel().code),
            resolved: launch.resolved(),
            tag,
        };
        match self.launches.get_mut(position) {
            // The same build, perhaps with another spec: the graph can be updated in place.
            Some(old) if old.tag == tag => {
                if !std::ptr::eq(old.resolved.kernel(), launch.kernel()) {
                    *old = recorded();
                }
            }
            _ => {
                self.launches.truncate(position);
                self.launches.push(recorded());
                self.graph = Arc::default();
            }
        }
    }
}

/// # Safety
///
/// As for [`Bound::run`], for each launch.
unsafe fn run(turn: &Turn<'_>, launches: &[Bound], graph: &Graph) -> Result<()> {
    let built = launches
        .iter()
        .filter_map(|launch| Some((launch.built()?, &launch.values)));
    // The launches are of one device, so all of them take the same route. A graph's blocks need not run at once.
    if launches.first().and_then(Bound::built).is_none()
        || (built.clone()).any(|(launch, _)| launch.build.has_grid_barriers)
    {
        // A fault does not stop the later launches, because it cannot on a GPU.
        // SAFETY: the caller's promise.
        return launches
            .iter()
            .map(|launch| unsafe { launch.run(turn) })
            .fold(Ok(()), Result::and);
    }
    let (driver, compiler) = (&*turn.device().driver, turn.device().compiler()?);
    let Port {
        stream, reports, ..
    } = &mut *turn.port();
    for (launch, _) in built.clone() {
        reports.expect(driver, &mut **stream, &launch.build)?;
    }
    reports.begin_replay(&mut **stream, turn.ticket)?;
    let steps: Vec<_> = built
        .map(|(launch, values)| launch.step(values, reports, None))
        .collect();
    // SAFETY: the caller's promise, and a recording makes a new graph whenever its modules change.
    unsafe { compiler.replay(&mut **stream, &mut lock(graph), &steps) }
}

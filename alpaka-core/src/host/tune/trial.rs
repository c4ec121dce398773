//! A launch that writes to stand-ins.

use crate::host::clock::time_batch;
use crate::host::launch::{self, Bound};
use crate::host::memory::{Operand, StandIn};
use crate::host::schedule::{Touch, Use, Work};
use crate::host::{FrameSpec, Launch, Queue, Spec};
use crate::stage::Implicit;
use crate::{Error, Result};
use std::any::TypeId;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::marker::PhantomData;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

#[derive(PartialEq, Eq, Hash)]
enum Output {
    /// By the position of its address among the arguments.
    Buffer(usize),
    Global(TypeId),
}

/// The stand-ins that all the trials of one launch share.
#[derive(Default)]
pub struct Scratch(HashMap<Output, Rc<StandIn>>);

impl Scratch {
    fn get(&mut self, output: Output, make: impl FnOnce() -> Result<StandIn>) -> Result<&StandIn> {
        Ok(match self.0.entry(output) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(make()?.into()),
        })
    }

    /// Those that a launch reads.
    fn read_by(&self, bound: &Bound) -> Vec<Rc<StandIn>> {
        let is_read = |stand_in: &&Rc<StandIn>| {
            let own = stand_in.operand(Touch::Read).used.storage;
            (bound.uses().iter()).any(|used| used.touch.reads() && Arc::ptr_eq(&used.storage, &own))
        };
        self.0.values().filter(is_read).cloned().collect()
    }
}

pub struct Trial<'a> {
    bound: Arc<Bound>,
    inputs: Vec<Rc<StandIn>>,
    _partials: launch::Scratch,
    borrow: PhantomData<&'a ()>,
}

impl<'a> Trial<'a> {
    /// Compiles the kernel for these arguments, and a spec that has frames.
    pub fn new<const D: usize>(
        queue: &Queue,
        spec: FrameSpec<D>,
        launch: &'a Launch<'_, D>,
        scratch: &mut Scratch,
    ) -> Result<Self> {
        // Resolved anew, because other launches must not get the stand-ins for its variables.
        let unusable = || Error::Internal("a candidate has no frames, or is shared".into());
        let mut resolved = (queue
            .as_any()
            .resolve_anew(spec.__tiling().borrowed(), &launch.kernel().code)?)
        .ok_or_else(unusable)?;
        let kernel = resolved.kernel_mut().ok_or_else(unusable)?;
        let prepared = kernel.prepared.clone();
        let staged = &prepared.staged;
        for (global, implicit) in kernel.globals.iter_mut().zip(&staged.implicit) {
            if let (Some(storage), &Implicit::Global(key, bytes @ 1..)) = (global, implicit) {
                let whole = Operand {
                    used: Use::whole(storage, Touch::Read),
                    offset: 0,
                    element_bytes: 1,
                };
                // SAFETY: the variable has so many bytes, and lives as long as its device.
                let make = || unsafe { StandIn::new(queue, &whole, &[bytes], &[]) };
                let stand_in = scratch.get(Output::Global(key), make)?;
                *storage = stand_in.operand(Touch::Read).used.storage;
            }
        }

        // Bound first, so that the user's own buffers meet the checks of a launch.
        let values = launch.arguments.values.clone();
        // Each candidate has partial results of its own. Nothing merges them, so the user's results stay as they are.
        let own = Vec::from_iter(values.reducers.iter().map(|reducers| reducers.buffer));
        let (code, mut partials) = (launch.kernel().code, Vec::new());
        let bound = queue.bind_with_reducers(&code, Some(resolved), values, &mut partials)?;
        let mut bound = bound.first.ok_or_else(unusable)?;
        let buffers = bound.values.buffers.iter_mut().zip(&staged.buffers);
        for (_, ((position, operand), param)) in
            (buffers.enumerate()).filter(|(buffer, _)| !own.contains(buffer))
        {
            let words = &bound.values.words[*position + 1..][..param.rank + param.strides()];
            let shape: Vec<_> = words.iter().map(|&word| word as usize).collect();
            let (extents, pitches) = shape.split_at(param.rank);
            if operand.used.touch.writes() && operand.element_bytes > 0 && !extents.contains(&0) {
                // SAFETY: a view's extents and pitches follow its address, and the trial has the borrow.
                let make = || unsafe { StandIn::new(queue, operand, extents, pitches) };
                let stand_in = scratch.get(Output::Buffer(*position), make)?;
                *operand = stand_in.operand(operand.used.touch);
            }
        }
        Ok(Self {
            inputs: scratch.read_by(&bound),
            bound: bound.into(),
            _partials: partials,
            borrow: PhantomData,
        })
    }

    pub fn changes_its_input(&self) -> bool {
        (self.bound.uses().iter()).any(|used| used.touch == Touch::Update)
    }

    /// The time of so many launches, of which the first sees the user's values.
    pub fn batch(&self, queue: &Queue, launches: u32) -> Result<Duration> {
        let refreshed = (self.inputs.iter()).try_for_each(|input| input.refresh(queue));
        // Waited for in any case, so that no error is left for the next candidate.
        refreshed.and(queue.wait())?;
        time_batch(queue, launches, || {
            let bound = self.bound.clone();
            let work = Work::on(bound.runs_on(), bound.uses());
            // SAFETY: the work has the launch's uses.
            queue.submit(work, move |turn| unsafe { bound.run(turn) })
        })
    }
}

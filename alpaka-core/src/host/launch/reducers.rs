//! The host's part of a reducer: scratch memory for the partial results, and a launch that merges them.

use super::{Author, Bound, Resolved};
use crate::Result;
use crate::host::args::Values;
use crate::host::kernel::Code;
use crate::host::memory::Operand;
use crate::host::schedule::Touch;
use crate::host::spec::refusal;
use crate::host::{Arg, Arguments, Buffer, BufferMut, BufferOptions, BufferRef};
use crate::host::{FrameSpec, Queue, Spec};
use crate::lang::reduce::{Reducer, Reduction};
use crate::lang::{Acc, Block, Element, Threads, View, ViewMut};
use alpaka_macros::kernel;
use std::any::Any;

/// Buffers that must not return to the pool before the work that uses them is queued.
pub type Scratch = Vec<Box<dyn Any + Send + Sync>>;

/// One parameter's reducers, among a launch's arguments.
#[derive(Clone)]
pub struct Reducers {
    /// Which of the launch's buffers stands for their partial results.
    pub buffer: usize,
    /// How many there are, and how many elements the user has given for their results.
    counts: [usize; 2],
    allocate: fn(&Queue, usize, bool, &mut Scratch) -> Result<Operand>,
    /// The launch of [`merge_partials`]. Its first buffer stands for the partial results too.
    merge: (Code, Values),
}

/// Each block merges the partial results of one reducer.
#[kernel(frame = [MERGING_THREADS])]
fn merge_partials<R: Reduction>(
    acc: &impl Acc<1>,
    partials: View<R::Partial>,
    mut results: ViewMut<R::Output>,
) {
    for frame in acc.frames() {
        let ([k], count) = (frame.index(), results.len());
        let ([thread], [threads]) = (
            acc.get_idx_within(Block, Threads),
            acc.get_extents_of(Block, Threads),
        );
        let mut own = R::partial(R::start());
        for slot in (thread..partials.len() / count).step_by(threads) {
            own = R::merge(own, partials[slot * count + k]);
        }
        let all = acc.block_reduce(own, |a, b| R::merge(a, b));
        if thread == 0 {
            results[k] = R::output(all);
        }
    }
}

/// The frame of [`merge_partials`], which gets it a GPU's usual block. As it is fixed, OpenCL on a CPU takes one thread.
const MERGING_THREADS: usize = 256;

fn allocate<R: Reduction>(
    queue: &Queue,
    len: usize,
    is_initialised: bool,
    scratch: &mut Scratch,
) -> Result<Operand> {
    let mut partials = queue.allocate::<R::Partial, 1>(len, BufferOptions::default())?;
    if is_initialised {
        queue.fill(&mut partials, R::partial(R::start()))?;
    }
    let operand = BufferMut::from(&mut partials).operand(Touch::Update);
    scratch.push(Box::new(partials));
    Ok(operand)
}

fn push<'a, R: Reduction>(
    arguments: &mut Arguments<'a>,
    count: usize,
    results: BufferMut<'a, R::Output>,
) {
    let counts = [count, results.len()];
    let merge = merge_partials::<R>(BufferRef::<R::Partial>::from(&[][..]), results);
    let reducers = Reducers {
        buffer: arguments.values.buffers.len(),
        counts,
        allocate: allocate::<R>,
        merge: (merge.kernel().code, merge.arguments.values),
    };
    arguments.values.reducers.push(reducers);
    Arg::<ViewMut<R::Partial>>::__push(BufferMut::<R::Partial>::from(&mut [][..]), arguments);
}

macro_rules! results {
    ($($from:ty, [$($generics:tt)*];)*) => {$(
        results!(@one Reducer<R>, 1, $from, $($generics)*);
        results!(@one [Reducer<R>; COUNT], COUNT, $from, const COUNT: usize, $($generics)*);
    )*};
    (@one $param:ty, $count:expr, $from:ty, $($generics:tt)*) => {
        #[diagnostic::do_not_recommend]
        // SAFETY: reducers read one view, which has their partial results by the time of the launch.
        unsafe impl<'a, 'b: 'a, T: Element, R: Reduction<Output = T>, $($generics)*> Arg<'a, $param> for $from {
            fn __push(self, arguments: &mut Arguments<'a>) {
                push::<R>(arguments, $count, self.into());
            }
        }
    };
}

results! {
    BufferMut<'b, T>, [];
    &'b mut Buffer<T, 1, A>, [A];
    &'b mut BufferMut<'_, T>, [];
    &'b mut [T], [];
    &'b mut Vec<T>, [];
    &'b mut [T; N], [const N: usize];
}

impl Values {
    fn replace_buffer(&mut self, buffer: usize, mut operand: Operand) {
        let placeholder = &mut self.buffers[buffer].1;
        operand.used.touch = placeholder.used.touch;
        *placeholder = operand;
    }

    /// That of a view of one dimension, whose buffer must have so many elements.
    fn set_len(&mut self, buffer: usize, len: usize) {
        self.words[self.buffers[buffer].0 + 1] = len as u64;
    }
}

/// A launch that is bound, with those that must follow it.
pub struct Reducing {
    /// It is `None` if there are no frames. The reducers then get the result of no terms.
    pub first: Option<Bound>,
    pub merges: Vec<(FrameSpec<1>, Bound)>,
}

impl Queue {
    /// Binds a user's launch, which may have reducers. Nothing of it is queued, so a refusal leaves nothing half done.
    pub(in crate::host) fn bind_with_reducers(
        &self,
        code: &Code,
        resolved: Option<Resolved>,
        mut values: Values,
        scratch: &mut Scratch,
    ) -> Result<Reducing> {
        let (device, mut all) = (&self.device().core, std::mem::take(&mut values.reducers));
        let slots = resolved.as_ref().map_or(0, Resolved::reducer_slots);
        let is_portable = matches!(resolved, Some(Resolved::Portable(_)));
        for reducers in &mut all {
            let ([count, given], merge) = (reducers.counts, &mut reducers.merge.1);
            if count != given {
                let reason = format!(
                    "a reducer takes one element of a buffer, so this parameter takes {count}, and has got {given}; pass a part, such as `view_mut(..{count})`"
                );
                return Err(refusal(code, reason));
            }
            (merge.buffers[1].1.check(device, false))
                .map_err(|reason| refusal(code, format!("on {}, {reason}", device.id())))?;
            let len = slots.saturating_mul(count);
            let partials = (reducers.allocate)(self, len, is_portable, scratch)?;
            values.replace_buffer(reducers.buffer, partials.clone());
            values.set_len(reducers.buffer, len);
            merge.replace_buffer(0, partials);
        }
        let first = resolved.map(|resolved| resolved.bind(device, values, Author::User));
        let (first, mut merges) = (first.transpose()?, Vec::new());
        for reducers in all {
            // Binding may have taken fewer blocks.
            let filled = first.as_ref().map(|it| it.resolved().reducer_slots());
            let ([count, _], (code, mut values)) = (reducers.counts, reducers.merge);
            values.set_len(0, filled.unwrap_or(0).min(slots) * count);
            let spec = FrameSpec::new(count, MERGING_THREADS);
            if let Some(merge) = self.resolve(spec.__tiling().borrowed(), &code)? {
                merges.push((spec, merge.bind(device, values, Author::Library)?));
            }
        }
        Ok(Reducing { first, merges })
    }
}

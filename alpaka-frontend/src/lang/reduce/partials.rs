//! How threads leave their partial results. Row `s` of the scratch memory has one for each of `N` reducers, from slot `s`.

use super::Reduction;
use crate::ApiKind;
use crate::ir::Space;
use crate::lang::measure::linear;
use crate::lang::window::Window;
use crate::lang::{Acc, Block, Blocks, Constant, Element, Grid, Measure, Threads, ViewMut, Words};
use crate::native::Thread;
use crate::stage::{Stage, Tree};
use crate::twin::{Call, never};
use alpaka_macros::device;
use std::sync::{Mutex, PoisonError};

/// Past this many reducers, an array's are merged in a loop. Their states then stay in local memory.
const MOST_UNROLLED: usize = 16;

/// Adds the scratch memory to the kernel's parameters, and gives the trees of `N` reducers.
pub fn declare<R: Reduction, const N: usize>(stage: &mut Stage) -> Vec<Tree> {
    let partials = stage.view_param(Space::Global, R::Partial::__layout(), 1);
    stage.reducers(partials, R::start().tree(), N, || {
        Call::callee_of(|| {
            leave::__device_call::<R, N>(never::<&Thread<'_, 1>>(), never(), never())
        })
    })
}

/// Runs after the kernel's body, with the threads and blocks counted linearly.
#[device]
fn leave<R: Reduction, const N: usize>(
    acc: &impl Acc<1>,
    states: &[R::State; N],
    mut partials: ViewMut<R::Partial>,
) {
    let ((thread, threads), block) = (
        linear(Block.__measure(Threads, acc)),
        linear(Grid.__measure(Blocks, acc)).0,
    );
    let mut leave_one = |k: usize| {
        let own = R::partial(states[k]);
        // A barrier would limit the CPU's choice of lanes, and it has so few threads that each can have a slot.
        if acc.get_api() == ApiKind::Cpu && acc.launched_with_frame_spec() {
            partials[(block * threads + thread) * N + k] = own;
        } else {
            let all = acc.block_reduce(own, |a, b| R::merge(a, b));
            if thread == 0 {
                partials[block * N + k] = all;
            }
        }
    };
    if const { N <= MOST_UNROLLED } {
        #[unroll]
        for k in 0..N {
            leave_one(k);
        }
    } else {
        for k in 0..N {
            leave_one(k);
        }
    }
}

/// The one partial result that all the threads of the portable executor merge theirs into. The host has initialised it.
pub struct Slot<R: Reduction>(*mut R::Partial);

impl<R: Reduction> Slot<R> {
    /// # Safety
    ///
    /// The next words are a view of `N` partial results, which outlives the slots and is reached only through such.
    pub unsafe fn read<const N: usize>(words: &mut Words<'_>) -> [Self; N] {
        let partials = Window::<R::Partial, 1>::read(words);
        std::array::from_fn(|k| Self(partials.element(k)))
    }

    pub fn merge(&self, own: R::Partial) {
        static SLOTS: Mutex<()> = Mutex::new(());
        let _only = SLOTS.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the promise of `read`, and the lock.
        unsafe { *self.0 = R::merge(*self.0, own) };
    }
}

//! The general loop: any group of workers over a range with a start and a step.

use super::loops::{Through, Transform, named_loop, through};
use super::measure::linear;
use super::{Acc, Elements, Memory};
use crate::ir::{Value, Workers};
use crate::native::Strips;
use crate::stage::iterate::{Adaptor, adapt};
use crate::stage::{Tree, mismatch};
use alpaka_macros::{Data, device};

// The layouts; 1 is strided. Public signatures have the numbers, since rustdoc cannot show a private constant.
const DEFAULT: u8 = 0;
const CONTIGUOUS: u8 = 2;

/// The indices of an [`idx_map`](Acc::idx_map), and how they are dealt out.
///
/// By default the threads of the grid get them as from [`elements`](Acc::elements), and any other
/// workers get them [`strided`](Self::strided).
///
/// `LAYOUT` and `LINEAR` record the choice. Leave them to inference, or be generic over them: their
/// numbers are no part of the API.
#[derive(Clone, Copy, Debug, Data)]
pub struct IdxRange<const E: usize, const LAYOUT: u8 = 0, const LINEAR: bool = false> {
    start: [usize; E],
    end: [usize; E],
    step: [usize; E],
}

#[device]
impl<const E: usize> IdxRange<E> {
    /// All the indices below `end`.
    pub fn new(end: [usize; E]) -> Self {
        Self {
            start: [0; E],
            end,
            step: [1; E],
        }
    }
}

#[device]
impl<const E: usize, const LAYOUT: u8, const LINEAR: bool> IdxRange<E, LAYOUT, LINEAR> {
    /// Starts at `start`, and not at zero.
    pub fn starting_at(self, start: [usize; E]) -> Self {
        Self { start, ..self }
    }

    /// Takes every `step`th index from the start.
    pub fn step_by(self, step: [usize; E]) -> Self {
        Self { step, ..self }
    }

    /// Gives neighbouring indices to neighbouring workers.
    pub fn strided(self) -> IdxRange<E, 1, LINEAR> {
        self.dealt()
    }

    /// Gives each worker one block of neighbours.
    pub fn contiguous(self) -> IdxRange<E, 2, LINEAR> {
        self.dealt()
    }

    /// Counts the workers and the indices linearly, so that their shapes need not suit each other.
    pub fn linear(self) -> IdxRange<E, LAYOUT, true> {
        self.dealt()
    }

    fn dealt<const NEW_LAYOUT: u8, const NEW_LINEAR: bool>(
        self,
    ) -> IdxRange<E, NEW_LAYOUT, NEW_LINEAR> {
        IdxRange {
            start: self.start,
            end: self.end,
            step: self.step,
        }
    }

    fn counts(self) -> [usize; E] {
        std::array::from_fn(|d| {
            self.end[d]
                .saturating_sub(self.start[d])
                .div_ceil(self.step[d].max(1))
        })
    }

    /// Whether no position can wrap on the way through it.
    pub(super) fn is_countable(self) -> bool {
        self.step.iter().all(|&step| step > 0)
            && self
                .counts()
                .iter()
                .fold(1usize, |total, &count| total.saturating_mul(count.max(1)))
                < 1 << 62
    }
}

named_loop! {
    /// The indices that fall to one worker. See [`Acc::idx_map`].
    IdxMap<E>(Through<Elements<[usize; E], E>, Walk<E>>) -> [usize; E]
}

/// One worker's positions in a range, and the way from a position to its index.
#[derive(Clone, Copy, Data)]
pub(super) struct Walk<const E: usize> {
    first: [usize; E],
    end: [usize; E],
    stride: [usize; E],
    /// Whether the three above give way to the mapping of `elements`.
    like_elements: bool,
    /// Whether the last position counts all the indices, and the others are zero.
    is_linear: bool,
    counts: [usize; E],
    start: [usize; E],
    step: [usize; E],
}

#[device]
pub(super) fn plan<
    I: Copy + Memory<usize> + AsRef<[usize]>,
    const E: usize,
    const LAYOUT: u8,
    const LINEAR: bool,
>(
    (index, extents): (I, I),
    is_grid_threads: bool,
    range: IdxRange<E, LAYOUT, LINEAR>,
) -> Walk<E> {
    let (counts, is_linear) = (range.counts(), LINEAR || index.len() != E);
    let shares = std::array::from_fn::<_, E, _>(|d| {
        let ((worker, workers), count) = match (is_linear, d + 1 == E) {
            (false, _) => ((index[d], extents[d]), counts[d]),
            (true, false) => ((0, 1), 1),
            (true, true) => (linear((index, extents)), counts.iter().product()),
        };
        if LAYOUT != CONTIGUOUS {
            return (worker, count, workers);
        }
        let each = count.div_ceil(workers);
        (worker * each, count.min((worker + 1) * each), 1)
    });
    Walk {
        first: std::array::from_fn(|d| shares[d].0),
        end: std::array::from_fn(|d| shares[d].1),
        stride: std::array::from_fn(|d| shares[d].2),
        like_elements: is_grid_threads && LAYOUT == DEFAULT && !is_linear,
        is_linear,
        counts,
        start: range.start,
        step: range.step,
    }
}

#[device]
#[twin(|_, args, _| {
    let part = |name| args[1].field(name).cloned();
    let positions = match part("like_elements")?.scalar()?.known() {
        Some(0) => adapt(Adaptor::Nest, &[part("first")?, part("end")?, part("stride")?])?,
        Some(_) => adapt(Adaptor::ParallelFor(Workers::GridThreads), &[Tree::array(&[Value::index(0); E]), part("end")?])?,
        None => return mismatch(),
    };
    through::<[usize; E], Walk<E>>(positions, args[1].clone())
})]
pub(super) fn walk<const D: usize, const E: usize>(acc: &impl Acc<D>, walk: Walk<E>) -> IdxMap<E> {
    // With a stride of one, the whole share is one run.
    let unless_dense = |other: [usize; E]| {
        std::array::from_fn(|d| {
            if walk.stride[d] == 1 {
                walk.end[d]
            } else {
                other[d]
            }
        })
    };
    let share = |len| {
        if walk.like_elements {
            acc.__thread().share(len)
        } else {
            Strips::new(
                walk.first,
                unless_dense([1; E]),
                unless_dense(walk.stride),
                len,
            )
        }
    };
    IdxMap(Through {
        inner: Elements::new(walk.end, share),
        state: walk,
    })
}

#[device(builtin)]
impl<const E: usize> Transform<[usize; E]> for Walk<E> {
    type Output = [usize; E];

    fn __apply(self, mut position: [usize; E]) -> [usize; E] {
        if self.is_linear {
            #[unroll]
            for d in (1..E).rev() {
                (position[d - 1], position[d]) =
                    (position[d] / self.counts[d], position[d] % self.counts[d]);
            }
        }
        std::array::from_fn(|d| {
            position[d]
                .wrapping_mul(self.step[d])
                .wrapping_add(self.start[d])
        })
    }
}

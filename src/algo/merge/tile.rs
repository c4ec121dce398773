//! How a block merges in shared memory. Each thread makes a run of `RUN` neighbouring outputs.

use super::super::fitting;
use super::super::operands::Source;
use super::pairs::{PairsMut, PairsRef, has_values};
use super::path::{Piece, split};
use crate::DeviceKind;
use crate::prelude::*;

/// The size of a key or of a value, whichever is larger.
pub const fn widest<K, V>() -> usize {
    if size_of::<K>() > size_of::<V>() {
        size_of::<K>()
    } else {
        size_of::<V>()
    }
}

/// The runs of a tile, which is a power of two. They are the elements of a frame.
pub const fn runs<K, V>() -> usize {
    if size_of::<K>() > size_of::<V>() {
        fitting::<K>(8 << 10, 2, 256)
    } else {
        fitting::<V>(8 << 10, 2, 256)
    }
}

/// The threads that should be resident, to hide the latency of a merge's dependent loads. A longer run needs more registers.
pub const fn resident_threads<K, V>() -> u32 {
    if widest::<K, V>() <= 4 { 1280 } else { 512 }
}

/// Calls a function whose first three parameters are the types of keys and values, and `RUN`.
///
/// `RUN` is odd, so that the threads' runs start in different banks, and as long as 32 KiB of shared memory allow.
macro_rules! with_run {
    ($function:ident::<$key:ty, $value:ty, RUN $(, $rest:tt)*>($($argument:expr),*)) => {
        if const { $crate::algo::merge::tile::widest::<$key, $value>() <= 4 } {
            $function::<$key, $value, 17 $(, $rest)*>($($argument),*)
        } else if const { $crate::algo::merge::tile::widest::<$key, $value>() <= 8 } {
            $function::<$key, $value, 11 $(, $rest)*>($($argument),*)
        } else if const { $crate::algo::merge::tile::widest::<$key, $value>() <= 16 } {
            $function::<$key, $value, 5 $(, $rest)*>($($argument),*)
        } else {
            $function::<$key, $value, 3 $(, $rest)*>($($argument),*)
        }
    };
}
pub(in crate::algo) use with_run;

/// Whether one thread takes a whole tile, with no shared memory. A CPU's lanes would have to gather each key.
#[device]
pub fn works_alone(acc: &impl Acc<1>) -> bool {
    acc.get_device_kind() == DeviceKind::Cpu
}

/// Two sorted neighbours in a tile: `start..middle` and `middle..end`.
#[derive(Clone, Copy, Data)]
pub struct Halves {
    pub start: u32,
    pub middle: u32,
    pub end: u32,
}

#[device]
impl Halves {
    /// Gives `emit` the step, the key and its index for the run from `first` on, once the halves are merged.
    /// What lies before and after them stays in its place, and is not compared.
    pub fn merge_run<K: Element, const RUN: usize>(
        self,
        keys: &ViewMut<K>,
        first: u32,
        is_less: &impl Fn(K, K) -> bool,
        mut emit: impl FnMut(usize, K, u32),
    ) {
        let Self { start, middle, end } = self;
        // A half that has ended reads one key more. The bound also spares each load its check.
        let last = keys.len() as u32 - 1;
        let key = |at: u32| keys[at.min(last)];
        let done = first.max(start).min(end) - start;
        let of_a = split((middle - start, end - middle), done, |in_b, in_a| {
            is_less(key(middle + in_b), key(start + in_a))
        });
        let mut a = first.min(start) + of_a;
        let mut b = middle + first - a;
        let (mut a_key, mut b_key) = (key(a), key(b));
        #[unroll]
        for step in 0..RUN {
            let takes_b = a >= middle || (a >= start && b < end && is_less(b_key, a_key));
            let taken = if takes_b { b } else { a };
            emit(step, if takes_b { b_key } else { a_key }, taken);
            let next = taken.wrapping_add(1);
            let next_key = key(next);
            if takes_b {
                (b, b_key) = (next, next_key);
            } else {
                (a, a_key) = (next, next_key);
            }
        }
    }
}

/// An element, and zero past the end.
#[device]
pub fn or_zero<T: Element>(from: &impl Source<1, Item = T>, len: usize, at: usize) -> T {
    if at < len {
        from.get([at])
    } else {
        T::zeroed()
    }
}

/// An element of `a` followed by `b`, and zero past their end.
#[device]
fn of_either<T: Element>(a: View<T>, b: View<T>, at: usize) -> T {
    // One load from a chosen view needs no branch, and 32 bits halve the choosing.
    let in_b = (at as u32).wrapping_sub(a.len() as u32);
    let (from, index) = if at < a.len() {
        (a, at as u32)
    } else {
        (b, in_b)
    };
    or_zero(&from, from.len(), index as usize)
}

/// Merges a piece that is not empty, and at most a tile. All the threads of a block must call it.
#[device]
pub fn merge_piece<K: Element, V: Element, const RUN: usize>(
    acc: &impl Acc<1>,
    piece: Piece,
    (a, b): (&PairsRef<K, V>, &PairsRef<K, V>),
    to: &mut PairsMut<K, V>,
    is_less: &impl Fn(K, K) -> bool,
) {
    if works_alone(acc) {
        if acc.get_idx_within(Block, Threads) == [0] {
            piece.merge_alone((a, b), to, is_less);
        }
        return;
    }
    let runs = const { runs::<K, V>() };
    let (full, each_run) = (runs * RUN, IdxRange::new([runs]));
    let mut keys = acc.shared_view::<K, 1>(full);
    // For each output, its index in `keys`.
    let mut origins = acc.shared_view::<u16, 1>(full);
    // These bounds change nothing, but they prove that indices fit 32 bits.
    let (len, a_len) = (piece.len.max(1).min(full), piece.a_len.min(full));
    let (a_end, b_end) = (piece.a + a_len, piece.b + (len - a_len).min(full));

    let (a_keys, b_keys) = (a.keys.slice(piece.a..a_end), b.keys.slice(piece.b..b_end));
    // The threads take turns so that a warp starts at a multiple of its size in global memory.
    let turned = |run: usize, start: usize| run.wrapping_sub(start) & (runs - 1);
    for [run] in acc.idx_map((Block, Threads), each_run) {
        let run = turned(run, piece.a);
        // All loads come before the first store, so that they overlap.
        let loaded: [K; RUN] =
            std::array::from_fn(|step| of_either(a_keys, b_keys, step * runs + run));
        #[unroll]
        for step in 0..RUN {
            keys[step * runs + run] = loaded[step];
        }
    }
    acc.sync_block_threads();

    let halves = Halves {
        start: 0,
        middle: a_len as u32,
        end: len as u32,
    };
    for [run] in acc.idx_map((Block, Threads), each_run) {
        let first = run * RUN;
        if first < len {
            halves.merge_run::<K, RUN>(&keys, first as u32, is_less, |step, _, origin| {
                origins[first + step] = origin as u16;
            });
        }
    }
    acc.sync_block_threads();

    let origin = |at: usize| usize::from(origins[at]).min(full - 1);
    for [run] in acc.idx_map((Block, Threads), each_run) {
        let run = turned(run, piece.to);
        let to_keys = to.keys.slice(piece.to..piece.to + len);
        store::<K, RUN>(to_keys, (run, runs), |at| keys[origin(at)]);
        if has_values::<V>() {
            let (a, b) = (
                a.values.slice(piece.a..a_end),
                b.values.slice(piece.b..b_end),
            );
            let to_values = to.values.slice(piece.to..piece.to + len);
            store::<V, RUN>(to_values, (run, runs), |at| of_either(a, b, origin(at)));
        }
    }
    acc.sync_block_threads();
}

/// Sets each `runs`-th element of `to` from `run` on, with the loads before the stores.
#[device]
fn store<T: Element, const RUN: usize>(
    mut to: ViewMut<T>,
    (run, runs): (usize, usize),
    element: impl Fn(usize) -> T,
) {
    let last = to.len() - 1;
    let loaded: [T; RUN] = std::array::from_fn(|step| element((step * runs + run).min(last)));
    #[unroll]
    for step in 0..RUN {
        let at = step * runs + run;
        if at < to.len() {
            to[at] = loaded[step];
        }
    }
}

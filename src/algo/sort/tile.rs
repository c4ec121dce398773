//! What the kernels of a sort share: digits, tiles, and how threads go through them.

use super::super::fitting;
use crate::prelude::*;
use std::ops::Range;

pub const BITS: u32 = 8;
pub const DIGITS: usize = 1 << BITS;

/// The loads that a thread has under way at once.
const BATCH: usize = 8;

/// The most warps that sort a tile. Each has a counter for every digit in shared memory.
const MOST_WARPS: usize = 16;

/// The most threads that a frame spec puts in a block.
const MOST_THREADS: usize = 256;

/// The elements of a tile, where shared memory has room.
pub const fn longest_tile<T>() -> usize {
    fitting::<T>(32 << 10, 32, 8192)
}

/// The most shared memory for a tile with its values, so that two blocks fit a GPU's compute unit.
const MOST_WITH_VALUES: usize = 100 << 10;

/// How a block sorts a tile.
#[derive(Clone, Copy, Data)]
pub struct Fit {
    pub tile_len: usize,
    pub most_warps: usize,
    /// Whether the values are sorted in shared memory beside their keys. Otherwise each is fetched by its index,
    /// which costs a small one a whole sector of the cache.
    pub holds_values: bool,
}

/// For a device with so many bytes of shared memory, and such warps.
#[device]
pub fn fitted<T: Element, V: Element>(shared_bytes: usize, warp_size: usize) -> Fit {
    let warps = (MOST_THREADS / warp_size).min(MOST_WARPS);
    let for_a_digit = (warps + 1) * std::mem::size_of::<u32>() + 2 * std::mem::size_of::<usize>();
    // With room for a driver's padding.
    let bytes = |len: usize, beside: usize| {
        len * (std::mem::size_of::<T>() + beside) + DIGITS * for_a_digit + 1024
    };
    let (longest, value) = (const { longest_tile::<T>() }, std::mem::size_of::<V>());
    let holds = |len: usize| value > 0 && bytes(len, value) <= shared_bytes.min(MOST_WITH_VALUES);
    let origin = value.min(1) * std::mem::size_of::<u16>();
    let (tile_len, most_warps, holds_values) = if holds(longest) {
        (longest, warps, true)
    } else if holds(longest / 2) {
        (longest / 2, warps, true)
    } else if bytes(longest, origin) <= shared_bytes {
        (longest, warps, false)
    } else if bytes(longest / 2, origin) <= shared_bytes {
        (longest / 2, warps, false)
    } else {
        (longest / 4, warps.min(MOST_WARPS / 2), false)
    };
    Fit {
        tile_len,
        most_warps,
        holds_values,
    }
}

/// One pass over the input, which sorts it by one digit.
#[derive(Clone, Copy, Data)]
pub struct Pass {
    /// From zero, for the lowest digit.
    pub number: u32,
    /// The elements of a frame.
    pub segment_len: usize,
}

#[device]
impl Pass {
    pub fn digit<K: Scalar>(self, key: K) -> usize {
        key.__digit(self.number.wrapping_mul(BITS)) as usize
    }
}

/// `view.slice(first..).slice(batch)[at]`, for a batch that is inside the view.
///
/// The bound changes nothing, but lets a launch prove the check. On Vulkan and OpenCL one that stays guards all later accesses.
#[device]
pub fn of_batch<T: Element>(view: View<T>, first: usize, batch: Range<usize>, at: usize) -> T {
    let last_start = view.len().saturating_sub(batch.end - batch.start);
    view[(first + batch.start).min(last_start) + at]
}

/// Shares `len` places among `lanes` threads, of which this is `lane`, in steps that they take together.
/// `visit` gets each place with what `load` gives for it, or with nothing if it is past the end.
///
/// `load` gets a range of places and an index within that, so that many loads share their start.
#[device]
pub fn in_steps<T: Data>(
    len: usize,
    (lane, lanes): (usize, usize),
    load: impl Fn(Range<usize>, usize) -> T,
    mut visit: impl FnMut(usize, Option<T>),
) {
    let whole = len - len % (BATCH * lanes);
    for done in (0..whole).step_by(BATCH * lanes) {
        let end = done + BATCH * lanes;
        let elements: [T; BATCH] = std::array::from_fn(|step| load(done..end, step * lanes + lane));
        #[unroll]
        for step in 0..BATCH {
            visit(done + step * lanes + lane, Some(elements[step]));
        }
    }
    // Only the last tile has a rest. A `for` would be batched too, and slow to compile.
    let mut done = whole;
    while done < len {
        let at = done + lane;
        visit(at, (at < len).then(|| load(at..at + 1, 0)));
        done += lanes;
    }
}

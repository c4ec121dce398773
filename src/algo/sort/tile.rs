//! What the kernels of a sort share: digits, tiles, and how threads go through them.

use super::super::fitting;
use crate::prelude::*;

pub const BITS: u32 = 8;
pub const DIGITS: usize = 1 << BITS;

/// The loads that a thread has under way at once.
const BATCH: usize = 8;

/// The most warps that sort a tile. Each has a counter for every digit in shared memory.
const MOST_WARPS: usize = 16;

/// The elements of a tile, where shared memory has room.
pub const fn longest_tile<T>() -> usize {
    fitting::<T>(32 << 10, 32, 8192)
}

/// The elements of a tile, and the most warps that sort it, for a device with so many bytes of shared memory.
#[device]
pub fn fitted<T: Element, V: Element>(shared_bytes: usize) -> (usize, usize) {
    let for_a_digit =
        (MOST_WARPS + 1) * std::mem::size_of::<u32>() + 2 * std::mem::size_of::<usize>();
    let origin = if std::mem::size_of::<V>() > 0 {
        std::mem::size_of::<u16>()
    } else {
        0
    };
    // With room for a driver's padding.
    let fits = |len: usize| {
        len * (std::mem::size_of::<T>() + origin) + DIGITS * for_a_digit + 1024 <= shared_bytes
    };
    let longest = const { longest_tile::<T>() };
    if fits(longest) {
        (longest, MOST_WARPS)
    } else if fits(longest / 2) {
        (longest / 2, MOST_WARPS)
    } else {
        (longest / 4, MOST_WARPS / 2)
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

/// Shares `part` among `lanes` threads, of which this is `lane`, in steps that they take together.
/// `visit` gets each place, with no element if that is past the end.
#[device]
pub fn in_steps<T: Element>(
    part: View<T>,
    (lane, lanes): (usize, usize),
    mut visit: impl FnMut(usize, Option<T>),
) {
    let whole = part.len() - part.len() % (BATCH * lanes);
    for done in (0..whole).step_by(BATCH * lanes) {
        let batch = part.slice(done..done + BATCH * lanes);
        let elements: [T; BATCH] = std::array::from_fn(|step| batch[step * lanes + lane]);
        #[unroll]
        for step in 0..BATCH {
            visit(done + step * lanes + lane, Some(elements[step]));
        }
    }
    // Only the last tile has a rest. A `for` would be batched too, and slow to compile.
    let mut done = whole;
    while done < part.len() {
        let at = done + lane;
        visit(at, (at < part.len()).then(|| part[at]));
        done += lanes;
    }
}

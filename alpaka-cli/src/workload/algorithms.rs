//! Reduce, scan and sort, from `alpaka::algo`.

use super::input::{self, Array};
use super::words::Job;
use super::{Sizes, check};
use alpaka::prelude::*;
use alpaka::{Result, algo};
use rayon::prelude::*;

const SIZES: Sizes = Sizes {
    full: 1 << 28,
    full_on_cpu: 1 << 25,
    quick: 1 << 15,
    simulated: 1 << 11,
};

pub struct Reduce;
pub struct Scan;
pub struct Sort;

impl Job for Reduce {
    const SIZES: Sizes = SIZES;

    fn output_len(_: usize) -> usize {
        1
    }

    fn work(len: f64) -> f64 {
        4.0 * len
    }

    fn launch(queue: &Queue, words: &Buffer<u32>, sum: &mut Buffer<u32>) -> Result<()> {
        algo::sum_into(queue, words, sum)
    }

    fn first_mismatch(words: &Array<u32>, sum: &[u32]) -> Option<String> {
        let terms = (0..words.len).into_par_iter().map(|i| words.at(i));
        let expected = terms.reduce(|| 0, u32::wrapping_add);
        check::equal(sum[0], expected).map(|_| format!("the sum is {}, not {expected}", sum[0]))
    }
}

impl Job for Scan {
    const SIZES: Sizes = SIZES;

    fn work(len: f64) -> f64 {
        8.0 * len
    }

    fn launch(queue: &Queue, words: &Buffer<u32>, sums: &mut Buffer<u32>) -> Result<()> {
        algo::inclusive_sum(queue, words, sums)
    }

    /// By induction, so that all cores can help.
    fn first_mismatch(words: &Array<u32>, sums: &[u32]) -> Option<String> {
        check::each("sum", sums, |i, found| {
            let before = i.checked_sub(1).map_or(0, |previous| sums[previous]);
            check::equal(found, before.wrapping_add(words.at(i)))
        })
    }
}

impl Job for Sort {
    const UNIT: &str = "Gkeys/s";
    const SIZES: Sizes = SIZES;
    const SCRATCH_ARRAYS: u128 = 1;

    fn work(len: f64) -> f64 {
        len
    }

    /// Each launch must meet unsorted keys, so it sorts a copy.
    fn launch(queue: &Queue, keys: &Buffer<u32>, sorted: &mut Buffer<u32>) -> Result<()> {
        queue.copy(keys, &mut *sorted)?;
        algo::sort(queue, sorted)
    }

    fn first_mismatch(keys: &Array<u32>, sorted: &[u32]) -> Option<String> {
        let out_of_order = check::each("key", sorted, |i, found| {
            let before = sorted[i.saturating_sub(1)];
            (found < before).then(|| format!("at least {before}"))
        });
        // A sum of hashes does not depend on the order, and takes far less time than a sort.
        let hash = |key: u32| input::bits(1, key as usize);
        let changes = (sorted.par_iter().enumerate())
            .map(|(i, &key)| hash(key).wrapping_sub(hash(keys.at(i))));
        let has_other_keys = changes.reduce(|| 0, u64::wrapping_add) != 0;
        out_of_order.or(has_other_keys.then(|| "the keys are not those of the input".into()))
    }
}

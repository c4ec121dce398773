//! Sum, scan and sort of `u32`.

use crate::{Bench, Case, Outcome};
use alpaka::algo;
use rayon::prelude::*;
use std::hint::black_box;

pub fn run(bench: &Bench) -> Outcome {
    let (len, mut random) = (bench.len(28, 25), fastrand::Rng::with_seed(1));
    let data = Vec::from_iter((0..len).map(|_| random.u32(..)));
    let sums = Vec::from_iter(data.iter().scan(0u32, |sum, &term| {
        *sum = sum.wrapping_add(term);
        Some(*sum)
    }));
    let (inputs, outputs) = (&bench.queue.upload(&data)?, &mut bench.queue.zeros(len)?);
    bench.compare(Case {
        name: "reduce",
        len,
        inputs,
        outputs: &mut bench.queue.zeros(1)?,
        reset: None,
        ours: &|queue, from, to| algo::sum_into(queue, from, to),
        cuda: "reduce",
        host: Some(&|_, from, to| {
            let from = black_box(from.host_slice()?);
            to.host_slice_mut()?[0] = if cfg!(debug_assertions) {
                from.iter().fold(0, |sum, &term| sum.wrapping_add(term))
            } else {
                from.par_iter().sum()
            };
            Ok(())
        }),
        is_right: &|queue, to| Ok(queue.download(to)? == sums[len - 1..]),
    })?;
    bench.compare(Case {
        name: "scan",
        len,
        inputs,
        outputs,
        reset: None,
        ours: &|queue, from, to| algo::inclusive_sum(queue, from, to),
        cuda: "scan",
        host: Some(&|_, from, to| {
            let (from, to) = black_box((from.host_slice()?, to.host_slice_mut()?));
            let mut sum = 0u32;
            for (to, &from) in to.iter_mut().zip(from) {
                sum = sum.wrapping_add(from);
                *to = sum;
            }
            Ok(())
        }),
        is_right: &|queue, to| Ok(queue.download(to)? == sums),
    })?;
    bench.compare(Case {
        name: "sort",
        len,
        inputs,
        outputs,
        reset: Some(&|queue, from, to| queue.copy(from, to)),
        ours: &|queue, _, keys| algo::sort(queue, keys),
        cuda: "sort",
        host: Some(&|_, _, keys| keys.host_slice_mut().map(|keys| keys.par_sort_unstable())),
        is_right: &|queue, keys| {
            let mut sorted = data.clone();
            sorted.par_sort();
            Ok(queue.download(keys)? == sorted)
        },
    })
}

//! Reductions and scans of segments of `f32`, and compactions of `u32`.

use crate::{Bench, Case, Outcome};
use alpaka::prelude::*;
use alpaka::{Result, algo};

pub fn run(bench: &Bench) -> Outcome {
    let len = bench.len(26, 24);
    for (len, mean) in [
        (len, 4),
        (len, 64),
        (len, 4096),
        (len, len),
        (len / 10, 64),
        (len / 10, len),
    ] {
        let segments = Segments::new(len, mean);
        by_offsets(bench, &segments)?;
        by_keys(bench, &segments)?;
    }
    by_predicate(bench, len)?;
    by_predicate(bench, len / 10)
}

struct Segments {
    shape: String,
    /// Small whole numbers of both signs, whose sums are exact in any order.
    values: Vec<f32>,
    offsets: Vec<i32>,
    /// The segment of each value.
    keys: Vec<u32>,
    totals: Vec<f32>,
    running_sums: Vec<f32>,
}

impl Segments {
    /// Their lengths are uniform around `mean`. If that reaches `len`, there is one.
    fn new(len: usize, mean: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(2);
        let mut all = Self {
            shape: if mean < len {
                format!("segments of {mean}")
            } else {
                "one segment".into()
            },
            values: Vec::from_iter((0..len).map(|_| f32::from(random.i8(-9..=9)))),
            offsets: vec![0],
            keys: Vec::with_capacity(len),
            totals: Vec::new(),
            running_sums: Vec::with_capacity(len),
        };
        while all.keys.len() < len {
            let own = if mean < len {
                random.usize(1..2 * mean)
            } else {
                len
            };
            let (start, mut sum) = (all.keys.len(), 0.0);
            let end = len.min(start + own);
            all.running_sums
                .extend(all.values[start..end].iter().map(|value| {
                    sum += value;
                    sum
                }));
            all.keys.resize(end, all.totals.len() as u32);
            all.totals.push(sum);
            all.offsets.push(end as i32);
        }
        all
    }
}

fn by_offsets(bench: &Bench, all: &Segments) -> Outcome {
    let (queue, len) = (&bench.queue, all.values.len());
    let inputs = &(
        queue.upload(&all.values)?,
        queue.upload(&all.offsets)?,
        queue.upload(&all.keys)?,
    );
    bench.compare(Case {
        name: &format!("segmented sum, {}", all.shape),
        len,
        inputs,
        outputs: &mut queue.zeros(all.totals.len())?,
        reset: None,
        ours: &|queue, (from, offsets, _), to| algo::segmented_sum(queue, from, offsets, to),
        cuda: "segmented_sum",
        host: Some(&|_, (from, offsets, _), to| {
            let (from, offsets) = (from.host_slice()?, offsets.host_slice()?);
            for (to, pair) in to.host_slice_mut()?.iter_mut().zip(offsets.windows(2)) {
                *to = from[pair[0] as usize..pair[1] as usize].iter().sum();
            }
            Ok(())
        }),
        is_right: &|queue, to| Ok(queue.download(to)? == all.totals),
    })?;
    let outputs = &mut queue.zeros(len)?;
    bench.compare(Case {
        name: &format!("segmented inclusive sum, {}", all.shape),
        len,
        inputs,
        outputs,
        reset: None,
        ours: &|queue, (from, offsets, _), to| {
            algo::segmented_inclusive_sum(queue, from, offsets, to)
        },
        cuda: "segmented_inclusive_sum",
        host: None,
        is_right: &|queue, to| Ok(queue.download(to)? == all.running_sums),
    })?;
    bench.compare(Case {
        name: &format!("segmented exclusive sum, {}", all.shape),
        len,
        inputs,
        outputs,
        reset: None,
        ours: &|queue, (from, offsets, _), to| {
            algo::segmented_exclusive_sum(queue, from, offsets, to)
        },
        cuda: "segmented_exclusive_sum",
        host: None,
        is_right: &|queue, to| {
            let expected = all
                .running_sums
                .iter()
                .zip(&all.values)
                .map(|(sum, value)| sum - value);
            Ok(queue.download(to)?.into_iter().eq(expected))
        },
    })?;
    let count = all.totals.len();
    bench.compare(Case {
        name: &format!("reduce by key, {}", all.shape),
        len,
        inputs,
        outputs: &mut (queue.zeros(count)?, queue.zeros(count)?, queue.zeros(1)?),
        reset: None,
        ours: &|queue, (values, _, keys), (to_keys, to, count)| {
            let add = device_closure!(|a: f32, b: f32| a + b);
            algo::reduce_by_key_into(queue, keys, values, to_keys, to, add, count)
        },
        cuda: "reduce_by_key",
        host: None,
        is_right: &|queue, (keys, totals, count)| {
            Ok(counts_up(queue, keys, count)? && queue.download(totals)? == all.totals)
        },
    })
}

/// Whether all of `keys` is in use, and has each segment's number.
fn counts_up(queue: &Queue, keys: &Buffer<u32>, count: &Buffer<usize>) -> Result<bool> {
    let are_numbers = queue.download(keys)?.into_iter().eq(0..keys.len() as u32);
    Ok(are_numbers && queue.download(count)? == [keys.len()])
}

fn by_keys(bench: &Bench, all: &Segments) -> Outcome {
    let (queue, len, count) = (&bench.queue, all.keys.len(), all.totals.len());
    let inputs = &queue.upload(&all.keys)?;
    bench.compare(Case {
        name: &format!("run lengths, {}", all.shape),
        len,
        inputs,
        outputs: &mut (
            queue.zeros(count)?,
            queue.zeros::<u32, 1>(count)?,
            queue.zeros(1)?,
        ),
        reset: None,
        ours: &|queue, from, (to, lengths, count)| {
            algo::run_lengths_into(queue, from, to, lengths, count)
        },
        cuda: "run_lengths",
        host: None,
        is_right: &|queue, (keys, lengths, count)| {
            let expected = all.offsets.windows(2).map(|pair| pair[1].abs_diff(pair[0]));
            Ok(counts_up(queue, keys, count)? && queue.download(lengths)?.into_iter().eq(expected))
        },
    })?;
    bench.compare(Case {
        name: &format!("unique, {}", all.shape),
        len,
        inputs,
        outputs: &mut (queue.zeros(count)?, queue.zeros(1)?),
        reset: None,
        ours: &|queue, from, (to, count)| algo::unique_into(queue, from, to, count),
        cuda: "unique",
        host: None,
        is_right: &|queue, (keys, count)| counts_up(queue, keys, count),
    })
}

fn by_predicate(bench: &Bench, len: usize) -> Outcome {
    let (queue, mut random) = (&bench.queue, fastrand::Rng::with_seed(3));
    let data = Vec::from_iter((0..len).map(|_| random.u32(..)));
    let (odd, even): (Vec<u32>, Vec<u32>) = data.iter().partition(|&value| value % 2 == 1);
    let (inputs, outputs) = (
        &queue.upload(&data)?,
        &mut (queue.zeros(len)?, queue.zeros(1)?),
    );
    let is_odd = device_closure!(|value: u32| value % 2 == 1);
    let starts_with_odd = |queue: &Queue, (to, count): &(Buffer<u32>, Buffer<usize>)| {
        Ok(queue.download(count)? == [odd.len()] && queue.download(to.view(..odd.len())?)? == odd)
    };
    bench.compare(Case {
        name: "select, half",
        len,
        inputs,
        outputs,
        reset: None,
        ours: &|queue, from, (to, count)| algo::select_into(queue, from, to, is_odd, count),
        cuda: "select_odd",
        host: Some(&|_, from, (to, count)| {
            let (to, mut kept) = (to.host_slice_mut()?, 0);
            for &value in from.host_slice()? {
                to[kept] = value;
                kept += value as usize % 2;
            }
            count.host_slice_mut().map(|count| count[0] = kept)
        }),
        is_right: &starts_with_odd,
    })?;
    bench.compare(Case {
        name: "partition, half",
        len,
        inputs,
        outputs,
        reset: None,
        ours: &|queue, from, (to, count)| algo::partition_into(queue, from, to, is_odd, count),
        cuda: "partition_odd",
        host: None,
        is_right: &|queue, outputs| {
            let rest = queue.download(outputs.0.view(odd.len()..)?)?;
            let is_in_order = rest == even || rest.iter().rev().eq(&even);
            Ok(starts_with_odd(queue, outputs)? && is_in_order)
        },
    })
}

//! Gather, scatter, search, merge and the sorts that are built on it, for `u32`. All run at a tenth of the size too.

use crate::{Bench, Case, Outcome};
use alpaka::algo;
use alpaka::prelude::*;
use rayon::prelude::*;
use std::cell::LazyCell;

pub fn run(bench: &Bench) -> Outcome {
    let full = bench.len(26, 24);
    for (len, size) in [(full, "full"), (full / 10, "tenth")] {
        let mut random = fastrand::Rng::with_seed(1);
        let keys = Vec::from_iter((0..len).map(|_| random.u32(..)));
        let mut order = Vec::from_iter(0..len as u32);
        order.par_sort_by_key(|&at| keys[at as usize]);
        let input = Input {
            bench,
            size,
            sorted: picked(&keys, &order),
            keys,
            order,
        };
        input.permutations()?;
        input.search()?;
        input.merges()?;
        input.sorts()?;
        for (shape, lengths) in [
            ("segments of 0 to 128", 0..=128),
            ("segments of 64", 64..=64),
            ("segments of 0 to 8192", 0..=8192),
            ("one segment", len..=len),
        ] {
            let ends = std::iter::successors(Some(0), |&end| {
                (end < len).then(|| len.min(end + random.usize(lengths.clone())))
            });
            input.segments(shape, &Vec::from_iter(ends.map(|end| end as u32)))?;
        }
    }
    Ok(())
}

fn picked(from: &[u32], indices: &[u32]) -> Vec<u32> {
    indices.par_iter().map(|&at| from[at as usize]).collect()
}

fn parts<'a>(mut data: &'a mut [u32], offsets: &[u32]) -> Vec<&'a mut [u32]> {
    let lengths = offsets.windows(2).map(|ends| (ends[1] - ends[0]) as usize);
    lengths.flat_map(|len| data.split_off_mut(..len)).collect()
}

/// Random keys, and the permutation that sorts them.
struct Input<'a> {
    bench: &'a Bench,
    size: &'a str,
    keys: Vec<u32>,
    order: Vec<u32>,
    sorted: Vec<u32>,
}

impl Input<'_> {
    fn name(&self, case: &str) -> String {
        format!("{}/{case}", self.size)
    }

    fn permutations(&self) -> Outcome {
        let (queue, len) = (&self.bench.queue, self.keys.len());
        self.bench.compare(Case {
            name: &self.name("gather"),
            len,
            inputs: &(queue.upload(&self.keys)?, queue.upload(&self.order)?),
            outputs: &mut queue.zeros(len)?,
            reset: None,
            ours: &|queue, (from, indices), to| algo::gather(queue, from, indices, to),
            cuda: "gather",
            host: Some(&|_, (from, indices), to| {
                let from = from.host_slice()?;
                let pairs = to
                    .host_slice_mut()?
                    .par_iter_mut()
                    .zip(indices.host_slice()?);
                pairs.for_each(|(to, &at)| *to = from[at as usize]);
                Ok(())
            }),
            is_right: &|queue, to| Ok(queue.download(to)? == self.sorted),
        })?;
        self.bench.compare(Case {
            name: &self.name("scatter"),
            len,
            inputs: &(queue.upload(&self.sorted)?, queue.upload(&self.order)?),
            outputs: &mut queue.zeros(len)?,
            reset: None,
            ours: &|queue, (from, indices), to| algo::scatter(queue, from, indices, to),
            cuda: "scatter",
            host: Some(&|_, (from, indices), to| {
                let to = to.host_slice_mut()?;
                for (&key, &at) in from.host_slice()?.iter().zip(indices.host_slice()?) {
                    to[at as usize] = key;
                }
                Ok(())
            }),
            is_right: &|queue, to| Ok(queue.download(to)? == self.keys),
        })
    }

    fn search(&self) -> Outcome {
        let (queue, len) = (&self.bench.queue, self.keys.len());
        let sorted = &self.sorted;
        let is_bound = |(&place, &key): (&u32, &u32)| {
            let (before, after) = sorted.split_at(place as usize);
            before.last() < Some(&key) && after.first() == Some(&key)
        };
        self.bench.compare(Case {
            name: &self.name("lower_bound"),
            len,
            inputs: &(queue.upload(&self.sorted)?, queue.upload(&self.keys)?),
            outputs: &mut queue.zeros::<u32, 1>(len)?,
            reset: None,
            ours: &|queue, (sorted, keys), places| algo::lower_bound(queue, sorted, keys, places),
            cuda: "lower_bound",
            host: Some(&|_, (sorted, keys), places| {
                let sorted = sorted.host_slice()?;
                let pairs = places
                    .host_slice_mut()?
                    .par_iter_mut()
                    .zip(keys.host_slice()?);
                pairs.for_each(|(place, key)| *place = sorted.partition_point(|x| x < key) as u32);
                Ok(())
            }),
            is_right: &|queue, to| Ok(queue.download(to)?.par_iter().zip(&self.keys).all(is_bound)),
        })
    }

    fn merges(&self) -> Outcome {
        let (queue, len) = (&self.bench.queue, self.keys.len());
        // The two halves of the keys, each sorted, with their first positions for values.
        let (a, b): (Vec<u32>, Vec<u32>) =
            self.order.par_iter().partition(|&&at| at < len as u32 / 2);
        let [a_keys, b_keys] = [&a, &b].map(|half| queue.upload(&picked(&self.keys, half)));
        let keys = (a_keys?, b_keys?);
        self.bench.compare(Case {
            name: &self.name("merge"),
            len,
            inputs: &keys,
            outputs: &mut queue.zeros(len)?,
            reset: None,
            ours: &|queue, (a, b), to| algo::merge(queue, a, b, to),
            cuda: "merge",
            host: Some(&|_, (a, b), to| {
                let (a, b, mut in_a) = (a.host_slice()?, b.host_slice()?, 0);
                for (at, to) in to.host_slice_mut()?.iter_mut().enumerate() {
                    let in_b = at - in_a;
                    let takes_a = in_b == b.len() || (in_a < a.len() && a[in_a] <= b[in_b]);
                    *to = if takes_a { a[in_a] } else { b[in_b] };
                    in_a += usize::from(takes_a);
                }
                Ok(())
            }),
            is_right: &|queue, to| Ok(queue.download(to)? == self.sorted),
        })?;
        self.bench.compare(Case {
            name: &self.name("merge_pairs"),
            len,
            inputs: &(keys.0, keys.1, queue.upload(&a)?, queue.upload(&b)?),
            outputs: &mut (queue.zeros(len)?, queue.zeros(len)?),
            reset: None,
            ours: &|queue, (a, b, of_a, of_b), (keys, values)| {
                algo::merge_pairs(queue, (a, of_a), (b, of_b), (keys, values))
            },
            cuda: "merge_pairs",
            host: None,
            is_right: &|queue, (keys, values)| {
                Ok(queue.download(keys)? == self.sorted && queue.download(values)? == self.order)
            },
        })
    }

    fn sorts(&self) -> Outcome {
        let (queue, len) = (&self.bench.queue, self.keys.len());
        let (inputs, outputs) = (&queue.upload(&self.keys)?, &mut queue.zeros(len)?);
        let is_less = device_closure!(|a: u32, b: u32| a < b);
        self.bench.compare(Case {
            name: &self.name("sort_by"),
            len,
            inputs,
            outputs,
            reset: Some(&|queue, from, to| queue.copy(from, to)),
            ours: &|queue, _, keys| algo::sort_by(queue, keys, is_less),
            cuda: "sort_by",
            host: Some(&|_, _, keys| keys.host_slice_mut().map(|keys| keys.par_sort())),
            is_right: &|queue, keys| Ok(queue.download(keys)? == self.sorted),
        })?;
        self.bench.compare(Case {
            name: &self.name("argsort"),
            len,
            inputs,
            outputs,
            reset: None,
            ours: &|queue, keys, indices| algo::argsort(queue, keys, indices),
            cuda: "argsort",
            host: Some(&|_, keys, indices| {
                let (keys, indices) = (keys.host_slice()?, indices.host_slice_mut()?);
                (0..).zip(&mut *indices).for_each(|(at, index)| *index = at);
                indices.par_sort_by_key(|&at| keys[at as usize]);
                Ok(())
            }),
            is_right: &|queue, indices| Ok(queue.download(indices)? == self.order),
        })
    }

    fn segments(&self, shape: &str, offsets: &[u32]) -> Outcome {
        let (queue, len) = (&self.bench.queue, self.keys.len());
        let places = Vec::from_iter(0..len as u32);
        let order = LazyCell::new(|| {
            let (mut order, keys) = (places.clone(), &self.keys);
            let sort = |part: &mut [u32]| part.par_sort_by_key(|&at| keys[at as usize]);
            parts(&mut order, offsets).into_par_iter().for_each(sort);
            order
        });
        let inputs = &(
            queue.upload(offsets)?,
            queue.upload(&self.keys)?,
            queue.upload(&places)?,
        );
        self.bench.compare(Case {
            name: &self.name(&format!("segmented_sort, {shape}")),
            len,
            inputs,
            outputs: &mut queue.zeros(len)?,
            reset: Some(&|queue, (_, from, _), to| queue.copy(from, to)),
            ours: &|queue, (offsets, ..), keys| algo::segmented_sort(queue, keys, offsets),
            cuda: "segmented_sort",
            host: Some(&|_, _, keys| {
                let parts = parts(keys.host_slice_mut()?, offsets);
                parts.into_par_iter().for_each(|part| part.par_sort());
                Ok(())
            }),
            is_right: &|queue, keys| Ok(queue.download(keys)? == picked(&self.keys, &order)),
        })?;
        self.bench.compare(Case {
            name: &self.name(&format!("segmented_sort_pairs, {shape}")),
            len,
            inputs,
            outputs: &mut (queue.zeros(len)?, queue.zeros(len)?),
            reset: Some(&|queue, from, to| {
                queue.copy(&from.1, &mut to.0)?;
                queue.copy(&from.2, &mut to.1)
            }),
            ours: &|queue, (offsets, ..), (keys, values)| {
                algo::segmented_sort_pairs(queue, keys, values, offsets)
            },
            cuda: "segmented_sort_pairs",
            host: None,
            is_right: &|queue, (_, values)| Ok(queue.download(values)? == *order),
        })
    }
}

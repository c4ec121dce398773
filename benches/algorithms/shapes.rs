//! Transposing copies beside a plain copy, and sums and scans along an axis.
//!
//! CUB has nothing for columns. So there the peer takes the same bytes as rows of the same length.

use crate::{Bench, Case, Outcome};
use alpaka::algo;
use alpaka::prelude::*;
use rayon::prelude::*;
use std::cell::Cell;

pub fn run(bench: &Bench) -> Outcome {
    let (len, mut random) = (bench.len(26, 24), fastrand::Rng::with_seed(1));
    let (data, side) = (
        Vec::from_iter((0..len).map(|_| random.u32(..))),
        len.isqrt(),
    );
    for (name, extents) in [
        ("square", [side, side]),
        ("odd", [side - 3, side + 1]),
        ("thin", [len / 4, 4]),
        ("wide", [4, len / 4]),
    ] {
        transpose(
            bench,
            &format!("transpose u32, {name}"),
            &data[..extents[0] * extents[1]],
            extents,
        )?;
    }
    let longs = Vec::from_iter(data.iter().map(|&number| u64::from(number)));
    transpose(bench, "transpose u64, square", &longs, [side, side])?;
    for axis in [1, 0] {
        for line in [8, 256, side, len / 8] {
            along_axis(bench, &data, axis, line)?;
        }
    }
    Ok(())
}

fn transposed<T: Scalar>(data: &[T], [rows, columns]: [usize; 2]) -> Vec<T> {
    let element = |at: usize| data[at % rows * columns + at / rows];
    (0..data.len()).into_par_iter().map(element).collect()
}

fn transpose<T: Scalar>(bench: &Bench, name: &str, data: &[T], extents: [usize; 2]) -> Outcome {
    if !bench.wants(name) {
        return Ok(());
    }
    let was_ours = Cell::new(false);
    bench.compare(Case {
        name,
        len: data.len(),
        inputs: &bench.queue.upload_shaped(data, extents)?,
        outputs: &mut bench.queue.zeros([extents[1], extents[0]])?,
        reset: None,
        ours: &|queue, from, to| {
            was_ours.set(true);
            queue.copy(from.transposed(), to)
        },
        cuda: &format!("copy_{}", size_of::<T>()),
        host: Some(&|queue, from, to| queue.copy(from.reshaped(to.extents())?, to)),
        is_right: &|queue, to| {
            let found = queue.download(to)?;
            Ok(if was_ours.take() {
                found == transposed(data, extents)
            } else {
                found == data
            })
        },
    })
}

/// Lines of so many elements. They are rows if `axis` is 1, and else columns.
fn along_axis(bench: &Bench, data: &[u32], axis: usize, line: usize) -> Outcome {
    let (len, queue, was_ours) = (data.len(), &bench.queue, Cell::new(false));
    let [sum, scan] =
        ["sum", "scan"].map(|name| format!("{name} of {} of {line}", ["columns", "rows"][axis]));
    if !bench.wants(&sum) && !bench.wants(&scan) {
        return Ok(());
    }
    let (lines, mut extents) = (len / line, [len / line; 2]);
    extents[axis] = line;
    // What the side that ran last has to give, row by row, and whether its lines were columns.
    let running = || {
        let is_transposed = was_ours.take() && axis == 0;
        let mut rows = if is_transposed {
            transposed(data, extents)
        } else {
            data.to_vec()
        };
        rows.par_chunks_mut(line).for_each(scan_row);
        (rows, is_transposed)
    };
    // The second buffer tells the peer the number of lines.
    let inputs = &(
        queue.upload_shaped(data, extents)?,
        queue.zeros::<u8, 1>(lines)?,
    );
    bench.compare(Case {
        name: &sum,
        len,
        inputs,
        outputs: &mut queue.zeros(lines)?,
        reset: None,
        ours: &|queue, (from, _), to| {
            was_ours.set(true);
            algo::sum_axis(queue, from, axis, to)
        },
        cuda: "sum_rows",
        host: Some(&|_, (from, _), to| {
            let rows = from
                .host_slice()?
                .par_chunks(line)
                .zip(to.host_slice_mut()?);
            rows.for_each(|(row, sum)| {
                *sum = row.iter().fold(0, |sum, &term| sum.wrapping_add(term))
            });
            Ok(())
        }),
        is_right: &|queue, to| {
            Ok(running()
                .0
                .chunks(line)
                .map(|row| row[line - 1])
                .eq(queue.download(to)?))
        },
    })?;
    bench.compare(Case {
        name: &scan,
        len,
        inputs,
        outputs: &mut queue.zeros(extents)?,
        reset: None,
        ours: &|queue, (from, _), to| {
            was_ours.set(true);
            algo::inclusive_sum_axis(queue, from, axis, to)
        },
        cuda: "scan_rows",
        host: Some(&|_, (from, _), to| {
            let rows = from
                .host_slice()?
                .par_chunks(line)
                .zip(to.host_slice_mut()?.par_chunks_mut(line));
            rows.for_each(|(from, to)| {
                to.copy_from_slice(from);
                scan_row(to);
            });
            Ok(())
        }),
        is_right: &|queue, to| {
            let (rows, is_transposed) = running();
            Ok(queue.download(to)?
                == if is_transposed {
                    transposed(&rows, [lines, line])
                } else {
                    rows
                })
        },
    })
}

fn scan_row(row: &mut [u32]) {
    let mut sum = 0u32;
    for term in row {
        sum = sum.wrapping_add(*term);
        *term = sum;
    }
}

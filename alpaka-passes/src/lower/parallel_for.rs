//! Lowers each `ParallelFor` to the counted loops that one thread runs.
//!
//! In the simplest case, that is a grid-stride loop. In outline:
//!
//! ```text
//! parallel for i in 0..n    =>    for i in (block * threads + thread)..n by (blocks * threads)
//! ```
//!
//! An element loop has four other forms: [`in_packs`], [`in_rows`] and [`in_pairs`] give a GPU thread several
//! elements, and [`in_runs`] gives whole frames to a block on a CPU.
//!
//! The pass also replaces the staged kernel's [`Geometry`] parameters by values computed from the thread's position.

use super::columns::Columns;
use super::pairs::Pairs;
use super::wide_accesses::{Pack, Packs};
use crate::edit::reopen;
use crate::inspect::{contains, size};
use alpaka_ir::kernel::{BlockShape, Geometry, Staged};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, Executor, For, Function, High, Op, ParallelFor, Stmt, Type,
    Value, Workers,
};
use std::ops::Range;

/// The limit for `#[unroll]` on a parallel loop. Its trip count depends on the size of the block, which the
/// user may not have chosen, and a small block must not make the code huge.
const MOST_UNROLLED_TRIPS: u64 = 64;

/// Lowers `function`, which was taken from `staged`. A GPU thread takes a `pack` at once.
pub fn lower(function: Function, staged: &Staged, pack: Pack, shape: &BlockShape) -> Function {
    let (mut ir, body) = reopen(function);
    let launch: Vec<_> = (0..3 * staged.rank)
        .map(|_| ir.function.reg(Type::U64))
        .collect();
    let symbols: Vec<_> = ir
        .function
        .params
        .splice(..Geometry::PARTS * staged.rank, launch)
        .collect();
    let geometry = super::geometry::of(shape, &mut ir);
    for (symbol, value) in symbols.into_iter().zip(geometry.values()) {
        ir.push(Stmt::Let(symbol, Op::Cast(value)));
    }
    let pack = pack.within(shape.frame.as_deref().unwrap_or_default());
    let is_on_host = shape.executor != Executor::Device;
    let takes_frames = shape.by_frames && (is_on_host || shape.thread_count() == 1);
    let mut two_each = shape.threads.clone();
    two_each[0] *= 2;
    let has_pairs = shape.by_frames && !takes_frames && shape.frame == Some(two_each);
    let pairs = has_pairs.then(|| Pairs::of(staged)).flatten();
    ir.rewrite(body, &mut |ir, stmt| match stmt {
        Stmt::High(High::ParallelFor(parallel_for)) if let Some(pairs) = &pairs => {
            in_pairs(ir, pairs, &geometry, &parallel_for)
        }
        Stmt::High(High::ParallelFor(parallel_for))
            if takes_frames && parallel_for.workers == Workers::GridThreads =>
        {
            in_runs(ir, &geometry, &parallel_for, 0)
        }
        Stmt::High(High::ParallelFor(parallel_for))
            if pack != Pack::SINGLE && parallel_for.workers == Workers::GridThreads =>
        {
            match staged.rank {
                1 => in_packs(ir, staged, pack.rows, &geometry, &parallel_for),
                _ => {
                    let columns = Columns::of(staged, &parallel_for).filter(|_| pack.columns > 1);
                    in_rows(ir, pack.rows, columns, &geometry, &parallel_for)
                }
            }
        }
        Stmt::High(High::ParallelFor(mut parallel_for)) => {
            if is_on_host {
                parallel_for.unroll = is_short(ir, &geometry, &parallel_for);
            }
            nest(
                ir,
                &geometry,
                &parallel_for,
                0..parallel_for.index.len(),
                &|ir| ir.extend(parallel_for.body.iter().cloned()),
            )
        }
        Stmt::Note(_) if !staged.is_for_checker => {}
        other => ir.push(other),
    });
    ir.finish()
}

/// Whether a CPU gains from unrolling the loop, which makes each lane's index a constant. Its block has so
/// few threads that most loops have many trips, and those are better kept short, for its caches.
fn is_short(ir: &mut Builder, geometry: &Geometry, parallel_for: &ParallelFor) -> bool {
    const MOST_TRIPS: u64 = 8;
    const MOST_STATEMENTS: u64 = 640;
    let trips = (0..parallel_for.index.len()).try_fold(1u64, |trips, dimension| {
        let count = ir.count(parallel_for.start[dimension], parallel_for.end[dimension]);
        let step = stride(ir, geometry, parallel_for.workers, dimension).1;
        trips.checked_mul(count.known()?.div_ceil(step.known()?))
    });
    let body = &parallel_for.body;
    trips.is_some_and(|trips| trips <= MOST_TRIPS && trips * size(body) as u64 <= MOST_STATEMENTS)
        && !contains(body, Stmt::is_loop)
}

/// This worker's first index along `dimension`, relative to the loop's start, and the step to its next index.
fn stride(
    ir: &mut Builder,
    geometry: &Geometry,
    workers: Workers,
    dimension: usize,
) -> (Value, Value) {
    let (thread, threads) = (geometry.thread[dimension], geometry.threads[dimension]);
    let (block, blocks) = (geometry.block[dimension], geometry.blocks[dimension]);
    match workers {
        Workers::BlockThreads => (thread, threads),
        Workers::GridBlocks => (block, blocks),
        Workers::GridThreads => {
            let before = ir.mul(block, threads);
            (ir.add(before, thread), ir.mul(blocks, threads))
        }
    }
}

/// A hint for later passes: whether to unroll a loop, or to keep it small because it rarely runs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Usual,
    Unrolled,
    Rare,
}

/// Adds a counted loop over `U64`s.
fn counted(
    ir: &mut Builder,
    [start, end, step]: [Value; 3],
    pace: Pace,
    body: impl FnOnce(&mut Builder, Value),
) {
    let index = ir.function.reg(Type::U64);
    let body = ir.nested(|ir| body(ir, index.into()));
    ir.push(Stmt::High(High::For(For {
        index,
        start,
        end,
        step,
        unroll: pace == Pace::Unrolled,
        stays_rolled: pace == Pace::Rare,
        body,
    })));
}

/// Defines the loop's index along `dimension` as its start plus `distance`.
fn define_index(ir: &mut Builder, parallel_for: &ParallelFor, dimension: usize, distance: Value) {
    let index = parallel_for.index[dimension];
    let distance = ir.cast(distance, index.ty);
    let value = ir.add(parallel_for.start[dimension], distance);
    ir.push(Stmt::Let(index, Op::Cast(value)));
}

/// Emits one strided loop for each of `dimensions`, nested around what `body` emits.
fn nest(
    ir: &mut Builder,
    geometry: &Geometry,
    parallel_for: &ParallelFor,
    mut dimensions: Range<usize>,
    body: &dyn Fn(&mut Builder),
) {
    let Some(dimension) = dimensions.next() else {
        return body(ir);
    };
    let (first, step) = stride(ir, geometry, parallel_for.workers, dimension);
    let count = ir.count(parallel_for.start[dimension], parallel_for.end[dimension]);
    let visit = |ir: &mut Builder, distance: Value| {
        define_index(ir, parallel_for, dimension, distance);
        nest(ir, geometry, parallel_for, dimensions.clone(), body);
    };
    match (count.known(), step.known()) {
        // Give all threads the same constant trip count, with a guard inside, so that the loop can be unrolled.
        (Some(total), Some(each)) => counted(
            ir,
            [0, total.div_ceil(each), 1].map(|bits| Value::of(Type::U64, bits)),
            if parallel_for.unroll && total.div_ceil(each) <= MOST_UNROLLED_TRIPS {
                Pace::Unrolled
            } else {
                Pace::Usual
            },
            |ir, trip| {
                let done = ir.mul(trip, step);
                let distance = ir.add(done, first);
                let inside = ir.compare(CompareOp::Lt, distance, count);
                ir.when(inside, |ir| visit(ir, distance));
            },
        ),
        _ => counted(ir, [first, count, step], Pace::Usual, visit),
    }
}

/// Emits the loops, from `dimension` on, for a block on a CPU. In each dimension an outer loop strides over
/// the frames, and in an inner loop the block's threads run through one frame side by side.
fn in_runs(ir: &mut Builder, geometry: &Geometry, parallel_for: &ParallelFor, dimension: usize) {
    let Some(&frame) = geometry
        .frame
        .get(dimension)
        .filter(|_| dimension < parallel_for.index.len())
    else {
        return ir.extend(parallel_for.body.iter().cloned());
    };
    let (first, step) = stride(ir, geometry, Workers::GridBlocks, dimension);
    let (first, step) = (ir.mul(first, frame), ir.mul(step, frame));
    let count = ir.count(parallel_for.start[dimension], parallel_for.end[dimension]);
    counted(ir, [first, count, step], Pace::Usual, |ir, base| {
        let next = ir.add(base, frame);
        let end = ir.binary(BinaryOp::Min, next, count);
        let (own, threads) = stride(ir, geometry, Workers::BlockThreads, dimension);
        let start = ir.add(base, own);
        counted(ir, [start, end, threads], Pace::Usual, |ir, distance| {
            define_index(ir, parallel_for, dimension, distance);
            in_runs(ir, geometry, parallel_for, dimension + 1);
        });
    });
}

/// Adds loops in which each thread takes `rows` neighbours along the first dimension, and a group of `columns`.
fn in_rows(
    ir: &mut Builder,
    rows: usize,
    columns: Option<Columns<'_>>,
    geometry: &Geometry,
    parallel_for: &ParallelFor,
) {
    let [zero, one, height] = [0, 1, rows].map(Value::index);
    // Round the first column down to a multiple of 32, so that a warp's accesses do not straddle two cache
    // lines. `is_early` below skips the columns that this adds.
    const LINE: u64 = 32;
    let (mut parallel_for, last) = (parallel_for.clone(), parallel_for.index.len() - 1);
    let (column, first_column) = (parallel_for.index[last], parallel_for.start[last]);
    parallel_for.start[last] = ir.and(first_column, Value::of(column.ty, !(LINE - 1)));
    let parallel_for = &parallel_for;
    let (first, step) = stride(ir, geometry, parallel_for.workers, 0);
    let (first, step) = (ir.mul(first, height), ir.mul(step, height));
    let count = ir.count(parallel_for.start[0], parallel_for.end[0]);
    let visit = |ir: &mut Builder, distance: Value| {
        define_index(ir, parallel_for, 0, distance);
        ir.extend(parallel_for.body.iter().cloned());
    };
    counted(ir, [first, count, step], Pace::Usual, |ir, base| {
        let next = ir.add(base, height);
        let has_all_rows = ir.compare(CompareOp::Le, next, count);
        let one_column = |ir: &mut Builder| {
            let whole = ir.nested(|ir| {
                counted(ir, [zero, height, one], Pace::Unrolled, |ir, row| {
                    let distance = ir.add(base, row);
                    visit(ir, distance)
                })
            });
            let rest = ir.nested(|ir| counted(ir, [base, count, one], Pace::Rare, visit));
            let is_early = ir.verbatim(
                Type::Bool,
                Op::Compare(CompareOp::Lt, column.into(), first_column),
            );
            ir.push(Stmt::If(
                is_early,
                Vec::new(),
                vec![Stmt::If(has_all_rows, whole, rest)],
            ));
        };
        let Some(columns) = &columns else {
            return nest(ir, geometry, parallel_for, 1..last + 1, &one_column);
        };
        nest(ir, geometry, parallel_for, 1..last, &|ir| {
            let (fits, lanes) = (columns.fit(ir), Value::index(columns.lanes()));
            let (thread, threads) = stride(ir, geometry, Workers::BlockThreads, last);
            let (block, blocks) = stride(ir, geometry, Workers::GridBlocks, last);
            let (tile, width) = (
                ir.mul(threads, lanes),
                ir.count(parallel_for.start[last], parallel_for.end[last]),
            );
            let tiles = [ir.mul(block, tile), width, ir.mul(blocks, tile)];
            counted(ir, tiles, Pace::Usual, |ir, left| {
                let wide = ir.nested(|ir| {
                    let before = ir.mul(thread, lanes);
                    let distance = ir.add(left, before);
                    let first = ir.add(parallel_for.start[last], distance);
                    let rows = Vec::from_iter((0..rows).map(|row| {
                        let distance = ir.add(base, Value::index(row));
                        let distance = ir.cast(distance, parallel_for.index[0].ty);
                        ir.add(parallel_for.start[0], distance)
                    }));
                    columns.emit(ir, &rows, first);
                });
                // Neighbouring threads take neighbouring columns here, so that their narrow accesses coalesce.
                let narrow = ir.nested(|ir| {
                    let (own, right) = (ir.add(left, thread), ir.add(left, tile));
                    let end = ir.binary(BinaryOp::Min, right, width);
                    counted(ir, [own, end, threads], Pace::Rare, |ir, distance| {
                        define_index(ir, parallel_for, last, distance);
                        one_column(ir);
                    });
                });
                let is_wide = ir.and(fits, has_all_rows);
                ir.push(Stmt::If(is_wide, wide, narrow));
            });
        });
    });
}

/// Emits loops in which each thread takes two elements, a block's extent apart along the first dimension.
fn in_pairs(ir: &mut Builder, pairs: &Pairs<'_>, geometry: &Geometry, parallel_for: &ParallelFor) {
    let (thread, threads) = stride(ir, geometry, Workers::BlockThreads, 0);
    let (block, blocks) = stride(ir, geometry, Workers::GridBlocks, 0);
    let frame = ir.add(threads, threads);
    let (before, step) = (ir.mul(block, frame), ir.mul(blocks, frame));
    let count = ir.count(parallel_for.start[0], parallel_for.end[0]);
    let bounds = [ir.add(before, thread), count, step];
    counted(ir, bounds, Pace::Usual, |ir, distance| {
        define_index(ir, parallel_for, 0, distance);
        let further = ir.add(distance, threads);
        let is_inside = ir.compare(CompareOp::Lt, further, count);
        let further = ir.select(is_inside, further, distance);
        let further = ir.cast(further, parallel_for.index[0].ty);
        let second = ir.add(parallel_for.start[0], further);
        let others = 1..parallel_for.index.len();
        nest(ir, geometry, parallel_for, others, &|ir| {
            pairs.emit(ir, second)
        });
    });
}

/// Emits a loop in which each thread takes `lanes` neighbouring elements, with wide accesses where it can.
fn in_packs(
    ir: &mut Builder,
    staged: &Staged,
    lanes: usize,
    geometry: &Geometry,
    parallel_for: &ParallelFor,
) {
    let pack = Value::index(lanes);
    let (first, step) = stride(ir, geometry, parallel_for.workers, 0);
    let (first, step, end) = (ir.mul(first, pack), ir.mul(step, pack), parallel_for.end[0]);
    let packs = Packs::of(staged, parallel_for);
    counted(ir, [first, end, step], Pace::Usual, |ir, base| {
        let next = ir.add(base, pack);
        let one_by_one = ir.nested(|ir| {
            let end = ir.binary(BinaryOp::Min, next, end);
            counted(ir, [base, end, Value::index(1)], Pace::Rare, |ir, index| {
                ir.push(Stmt::Let(parallel_for.index[0], Op::Cast(index)));
                ir.extend(parallel_for.body.iter().cloned());
            });
        });
        let Some(packs) = packs else {
            return ir.extend(one_by_one);
        };
        let fits = packs.fit(ir, next);
        let wide = ir.nested(|ir| packs.emit(ir, base, lanes));
        ir.push(Stmt::If(fits, wide, one_by_one));
    });
}

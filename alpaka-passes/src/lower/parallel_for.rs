//! Lowers shared loops to counted ones, and defines the geometry.

use super::wide_accesses::Packs;
use crate::edit::{reopen, rewrite};
use alpaka_ir::kernel::{BlockShape, Geometry, Staged};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, For, Function, High, Op, ParallelFor, Stmt, Type, Value, Workers,
};

/// The user does not choose how many trips a thread gets, so a small block must not make the code huge.
const MOST_UNROLLED_TRIPS: u64 = 64;

/// `function` is that of `staged`, and a GPU thread takes `pack` neighbours at once.
pub fn lower(function: Function, staged: &Staged, pack: usize, shape: &BlockShape) -> Function {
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
    let is_single_thread = shape.by_frames && shape.thread_count() == 1;
    rewrite(&mut ir, body, &mut |ir, stmt| match stmt {
        Stmt::High(High::ParallelFor(parallel))
            if is_single_thread && parallel.workers == Workers::GridThreads =>
        {
            in_runs(ir, &geometry, &parallel, 0)
        }
        Stmt::High(High::ParallelFor(parallel))
            if pack > 1 && parallel.workers == Workers::GridThreads =>
        {
            match staged.rank {
                1 => in_packs(ir, staged, pack, &geometry, &parallel),
                _ => in_rows(ir, pack, &geometry, &parallel),
            }
        }
        Stmt::High(High::ParallelFor(parallel)) => nest(ir, &geometry, &parallel, 0, &|ir| {
            ir.extend(parallel.body.iter().cloned())
        }),
        Stmt::Note(_) if !staged.is_for_checker => {}
        other => ir.push(other),
    });
    ir.finish()
}

/// This worker's first distance from the start, and the step to its next.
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

/// What is known of a loop's speed.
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
        is_rare: pace == Pace::Rare,
        body,
    })));
}

/// Defines a loop's index along `dimension`.
fn define_index(ir: &mut Builder, parallel: &ParallelFor, dimension: usize, distance: Value) {
    let index = parallel.index[dimension];
    let distance = ir.cast(distance, index.ty);
    let value = ir.add(parallel.start[dimension], distance);
    ir.push(Stmt::Let(index, Op::Cast(value)));
}

/// Adds the loops of `dimension` and of those after it, around what `body` adds.
fn nest(
    ir: &mut Builder,
    geometry: &Geometry,
    parallel: &ParallelFor,
    dimension: usize,
    body: &dyn Fn(&mut Builder),
) {
    if dimension == parallel.index.len() {
        return body(ir);
    }
    let (first, step) = stride(ir, geometry, parallel.workers, dimension);
    let count = ir.count(parallel.start[dimension], parallel.end[dimension]);
    let visit = |ir: &mut Builder, distance: Value| {
        define_index(ir, parallel, dimension, distance);
        nest(ir, geometry, parallel, dimension + 1, body);
    };
    match (count.known(), step.known()) {
        // The same number of trips for all threads, so that the loop can be unrolled.
        (Some(total), Some(each)) => counted(
            ir,
            [0, total.div_ceil(each), 1].map(|bits| Value::of(Type::U64, bits)),
            if parallel.unroll && total.div_ceil(each) <= MOST_UNROLLED_TRIPS {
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

/// Adds the loops, from `dimension` on, in which a block's only thread takes whole frames.
fn in_runs(ir: &mut Builder, geometry: &Geometry, parallel: &ParallelFor, dimension: usize) {
    let Some(&frame) = geometry
        .frame
        .get(dimension)
        .filter(|_| dimension < parallel.index.len())
    else {
        return ir.extend(parallel.body.iter().cloned());
    };
    let (first, step) = stride(ir, geometry, Workers::GridBlocks, dimension);
    let (first, step) = (ir.mul(first, frame), ir.mul(step, frame));
    let count = ir.count(parallel.start[dimension], parallel.end[dimension]);
    counted(ir, [first, count, step], Pace::Usual, |ir, base| {
        let next = ir.add(base, frame);
        let end = ir.binary(BinaryOp::Min, next, count);
        counted(
            ir,
            [base, end, Value::index(1)],
            Pace::Usual,
            |ir, distance| {
                define_index(ir, parallel, dimension, distance);
                in_runs(ir, geometry, parallel, dimension + 1);
            },
        );
    });
}

/// Adds loops in which each thread takes `rows` neighbours along the first dimension.
fn in_rows(ir: &mut Builder, rows: usize, geometry: &Geometry, parallel: &ParallelFor) {
    let [zero, one, rows] = [0, 1, rows].map(Value::index);
    // Rows start early, so that a warp's accesses do not straddle two lines of the cache.
    const LINE: u64 = 32;
    let (mut parallel, last) = (parallel.clone(), parallel.index.len() - 1);
    let (column, first_column) = (parallel.index[last], parallel.start[last]);
    parallel.start[last] = ir.and(first_column, Value::of(column.ty, !(LINE - 1)));
    let parallel = &parallel;
    let (first, step) = stride(ir, geometry, parallel.workers, 0);
    let (first, step) = (ir.mul(first, rows), ir.mul(step, rows));
    let count = ir.count(parallel.start[0], parallel.end[0]);
    let visit = |ir: &mut Builder, distance: Value| {
        define_index(ir, parallel, 0, distance);
        ir.extend(parallel.body.iter().cloned());
    };
    counted(ir, [first, count, step], Pace::Usual, |ir, base| {
        nest(ir, geometry, parallel, 1, &|ir| {
            let whole = ir.nested(|ir| {
                counted(ir, [zero, rows, one], Pace::Unrolled, |ir, row| {
                    let distance = ir.add(base, row);
                    visit(ir, distance)
                })
            });
            let rest = ir.nested(|ir| counted(ir, [base, count, one], Pace::Rare, visit));
            let next = ir.add(base, rows);
            let fits = ir.compare(CompareOp::Le, next, count);
            let is_early = ir.compare(CompareOp::Lt, column.into(), first_column);
            ir.push(Stmt::If(
                is_early,
                Vec::new(),
                vec![Stmt::If(fits, whole, rest)],
            ));
        })
    });
}

/// Adds a loop in which each thread takes `pack` neighbours, with wide accesses where it can.
fn in_packs(
    ir: &mut Builder,
    staged: &Staged,
    lanes: usize,
    geometry: &Geometry,
    parallel: &ParallelFor,
) {
    let pack = Value::index(lanes);
    let (first, step) = stride(ir, geometry, parallel.workers, 0);
    let (first, step, end) = (ir.mul(first, pack), ir.mul(step, pack), parallel.end[0]);
    let packs = Packs::of(staged, parallel);
    counted(ir, [first, end, step], Pace::Usual, |ir, base| {
        let next = ir.add(base, pack);
        let one_by_one = ir.nested(|ir| {
            let end = ir.binary(BinaryOp::Min, next, end);
            counted(ir, [base, end, Value::index(1)], Pace::Rare, |ir, index| {
                ir.push(Stmt::Let(parallel.index[0], Op::Cast(index)));
                ir.extend(parallel.body.iter().cloned());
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

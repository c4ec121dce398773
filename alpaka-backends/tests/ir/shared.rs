//! Shared regions that are large, or that the launch gives a size.

use crate::builder::{Builder, index};
use crate::case::Case;
use alpaka_ir::{BinaryOp, Op, Space, Stmt, Type, Value};

const THREADS: usize = 8;

pub fn dynamic_regions() -> Vec<Case> {
    let mut cases = vec![filled(0, 64), filled(128, 4096)];
    cases.extend([1, 16, 128].map(unused));
    cases
}

/// An empty dynamic region, declared before a static one.
fn unused(align: usize) -> Case {
    let mut k = Builder::new("empty_region", THREADS as u32, [1; 3]);
    k.dynamic_region(align);
    let cell = k.shared_cell(Value::index(5));
    let value = k.op(Type::U64, Op::Load(cell));
    k.expect("the static region", value, |_| index(5));
    k.finish()
}

/// Fills a static and a dynamic region, then has each thread add up what another wrote. A size of
/// zero leaves that region out.
pub fn filled(static_bytes: usize, dynamic_bytes: usize) -> Case {
    let mut k = Builder::new(
        &format!("shared_{static_bytes}_{dynamic_bytes}"),
        THREADS as u32,
        [2, 1, 1],
    );
    let mut regions = Vec::new();
    if dynamic_bytes > 0 {
        regions.push((k.dynamic_region(8), dynamic_bytes, 3));
    }
    if static_bytes > 0 {
        regions.push((
            k.memory(Space::Shared, vec![0; static_bytes]),
            static_bytes,
            5,
        ));
    }
    for &(region, bytes, factor) in &regions {
        k.count_to(Value::index(bytes / 8 / THREADS), |k, row, _| {
            let at = k.mul_add(row, THREADS, k.thread);
            let value = k.with(BinaryOp::Mul, at, factor);
            k.store(region, at, value);
        });
    }
    k.push(Stmt::Barrier);
    let mirrored = k.binary(BinaryOp::Sub, Value::index(THREADS - 1), k.thread);
    for (region, bytes, factor) in regions {
        let (rows, sum) = (bytes / 8 / THREADS, k.var(Value::index(0)));
        k.count_to(Value::index(rows), |k, row, _| {
            let at = k.mul_add(row, THREADS, mirrored);
            let value = k.load(Type::U64, region, at);
            k.add_to(sum, value);
        });
        let sum = k.get(sum);
        k.expect(format!("{bytes} bytes"), sum, |id| {
            let column = THREADS - 1 - id % THREADS;
            index((0..rows).map(|row| (row * THREADS + column) * factor).sum())
        });
    }
    Case {
        dynamic_shared: dynamic_bytes,
        ..k.finish()
    }
}

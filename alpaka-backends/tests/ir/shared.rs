//! Shared regions that are large, that hold several types, or that the launch gives a size.

use crate::builder::{Builder, index};
use crate::case::Case;
use alpaka_ir::Type::{I32, U8, U16, U64};
use alpaka_ir::{AtomicOp, BinaryOp, Const, Op, Order, Space, Stmt, Type, Value};

const THREADS: usize = 8;

/// The types of a record's fields, and where they start.
const FIELDS: [(Type, usize); 5] = [(U64, 0), (I32, 8), (U16, 12), (U8, 14), (U8, 15)];

pub fn dynamic_regions() -> Vec<Case> {
    let mut cases = vec![filled(0, 64), filled(128, 4096)];
    cases.extend([1, 16, 128].map(unused));
    cases
}

/// Each thread has a record with a field of each size. Those of the types `counted` are updated atomically, by all threads.
pub fn mixed_sizes() -> Vec<Case> {
    let first = |id: usize, start: usize| (id * 16 + start) as u64;
    let case = |counted: &[Type]| {
        let mut k = Builder::new("mixed_sizes", THREADS as u32, [1; 3]);
        let (records, own) = (k.memory(Space::Shared, vec![0; THREADS * 16]), k.id);
        let field = |k: &mut Builder, id: Value, start: usize| {
            let record = k.offset(records, id, Value::index(16));
            k.offset(record, Value::index(start), Value::index(1))
        };
        for (ty, start) in FIELDS {
            let number = k.mul_add(k.id, 16, Value::index(start));
            let (pointer, number) = (field(&mut k, own, start), k.cast(number, ty));
            k.push(Stmt::Store(pointer, number));
        }
        k.push(Stmt::Barrier);
        for (ty, start) in FIELDS.into_iter().filter(|(ty, _)| counted.contains(ty)) {
            let pointer = field(&mut k, Value::index(0), start);
            let decrement = AtomicOp::Update(BinaryOp::Add, Value::of(ty, -3i64 as u64));
            k.atomic(ty, decrement, pointer, Order::Relaxed);
        }
        k.push(Stmt::Barrier);
        let other = k.with(BinaryOp::Xor, k.id, 1);
        for (ty, start) in FIELDS {
            let pointer = field(&mut k, other, start);
            let value = k.op(ty, Op::Load(pointer));
            k.expect(
                format!("{ty} at {start}, beside atomics of {counted:?}"),
                value,
                |id| {
                    let taken = if id == 1 && counted.contains(&ty) {
                        3 * THREADS
                    } else {
                        0
                    };
                    Const::new(ty, first(id ^ 1, start).wrapping_sub(taken as u64))
                },
            );
        }
        k.finish()
    };
    let shared = [&[][..], &[I32], &[I32, U64]].map(case);
    shared.into_iter().chain([own_records()]).collect()
}

/// The same records in a thread's own memory, where a narrow field shares a word with its neighbours.
fn own_records() -> Case {
    const RECORDS: usize = 3;
    let mut k = Builder::new("own_records", THREADS as u32, [1; 3]);
    let records = k.memory(Space::Local, vec![0; RECORDS * 16]);
    let bits = |id: usize, turn: usize, start: usize| !((id * 64 + turn * 16 + start) as u64);
    let field = |k: &mut Builder, turn: usize, start: usize| {
        let place = k.with(BinaryOp::Add, k.id, turn);
        let place = k.with(BinaryOp::Rem, place, RECORDS);
        let record = k.offset(records, place, Value::index(16));
        k.offset(record, Value::index(start), Value::index(1))
    };
    let all = || (0..RECORDS).flat_map(|turn| FIELDS.map(|(ty, start)| (turn, ty, start)));
    for (turn, ty, start) in all() {
        let number = k.mul_add(k.id, 64, Value::index(turn * 16 + start));
        let number = k.with(BinaryOp::Xor, number, usize::MAX);
        let (pointer, number) = (field(&mut k, turn, start), k.cast(number, ty));
        k.push(Stmt::Store(pointer, number));
    }
    for (turn, ty, start) in all() {
        let pointer = field(&mut k, turn, start);
        let value = k.op(ty, Op::Load(pointer));
        k.expect(format!("{ty} at {start} of record {turn}"), value, |id| {
            Const::new(ty, bits(id, turn, start))
        });
    }
    k.finish()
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

//! Atomics and fences.

use crate::builder::{Builder, bytes_of, index};
use crate::case::Case;
use crate::memory::element;
use alpaka_ir::Order::{self, *};
use alpaka_ir::{
    AtomicOp, BinaryOp, CompareOp, Const, Op, Position, Scope, Space, Stmt, Type, Value, eval,
};

const INTEGERS: [Type; 4] = [Type::I64, Type::U64, Type::I32, Type::U32];
const ORDERS: [Order; 5] = [Relaxed, Acquire, Release, AcqRel, SeqCst];
const SCOPES: [Scope; 3] = [Scope::Block, Scope::Device, Scope::System];

/// Each thread swaps the cell of the ticket that it drew, so a ticket drawn twice shows.
pub fn tickets() -> Vec<Case> {
    let mut k = Builder::new("tickets", 64, [5, 1, 1]);
    let total = k.total();
    for ty in INTEGERS {
        let (start, replacement) = (Const::new(ty, -100_i64 as u64), element(ty, 7));
        let end = Const::new(ty, start.bits().wrapping_add(total as u64));
        let all = |value: Const| bytes_of(vec![value; total]);
        for order in ORDERS {
            let counter = k.changed_buffer(bytes_of([start]), bytes_of([end]));
            let cells = k.changed_buffer(all(element(ty, 3)), all(replacement));
            let count = k.atomic(
                ty,
                AtomicOp::Update(BinaryOp::Add, Value::of(ty, 1)),
                counter,
                order,
            );
            let ticket = k.binary(BinaryOp::Sub, count, start.into());
            let ticket = k.cast(ticket, Type::U64);
            let cell = k.offset(cells, ticket, Value::index(ty.size()));
            let old = k.atomic(ty, AtomicOp::Swap(replacement.into()), cell, order);
            k.expect(format!("{ty} {order:?}"), old, |_| element(ty, 3));
        }
    }
    vec![k.finish()]
}

/// What each operation returns and leaves, on a cell of the thread's own.
pub fn each_operation() -> Vec<Case> {
    let spaces = [Space::Global, Space::Shared].into_iter();
    spaces
        .flat_map(|space| INTEGERS.map(|ty| operations_on(space, ty)))
        .collect()
}

fn operations_on(space: Space, ty: Type) -> Case {
    use BinaryOp::*;
    const THREADS: usize = 16;
    let mut k = Builder::new(&format!("atomic_{space:?}_{ty}"), THREADS as u32, [1; 3]);
    let first = |id: usize| element(ty, id);
    let firsts = k.memory(Space::ReadOnly, bytes_of((0..THREADS).map(first)));
    let start = k.load(ty, firsts, k.id);
    let cells = k.memory(space, vec![0; THREADS * ty.size()]);
    let cell = k.offset(cells, k.id, Value::index(ty.size()));

    let (operand, matching) = (element(ty, 100), first(3));
    let ops = [Add, Min, Max, And, Or, Xor].map(|op| AtomicOp::Update(op, operand.into()));
    let others = [
        AtomicOp::Swap(operand.into()),
        AtomicOp::CompareExchange(matching.into(), operand.into()),
    ];
    let changes = ops
        .into_iter()
        .chain(others)
        .zip(ORDERS.into_iter().cycle());
    let loads = [Relaxed, Acquire, SeqCst].into_iter().zip(SCOPES).cycle();
    for ((op, order), (load_order, scope)) in changes.zip(loads) {
        let atomic = |op, order| Op::Atomic {
            op,
            pointer: cell,
            order,
            scope,
        };
        k.push(Stmt::Store(cell, start));
        let old = k.op(ty, atomic(op, order));
        k.expect(format!("before {op:?}"), old, first);
        if order != Relaxed {
            k.push(Stmt::Fence(order, scope));
        }
        let new = k.op(ty, atomic(AtomicOp::Load, load_order));
        k.expect(format!("after {op:?}"), new, |id| match op {
            AtomicOp::Update(op, _) => eval::binary(op, first(id), operand),
            AtomicOp::CompareExchange(..) if first(id) != matching => first(id),
            _ => operand,
        });
    }
    k.finish()
}

/// Whole numbers, so that the order of a float sum does not matter.
pub fn contended_sums() -> Vec<Case> {
    const THREADS: usize = 96;
    let case = |ty: Type| {
        let mut k = Builder::new(&format!("sum_{ty}"), THREADS as u32, [6, 1, 1]);
        let number = |value: usize| eval::cast(index(value), ty);
        let term = k.cast(k.id, ty);
        let add = AtomicOp::Update(BinaryOp::Add, term);
        let total = k.changed_buffer(
            bytes_of([number(0)]),
            bytes_of([number((0..k.total()).sum())]),
        );
        k.atomic(ty, add, total, Relaxed);

        let subtotal = k.shared_cell(number(0).into());
        k.atomic(ty, add, subtotal, AcqRel);
        k.push(Stmt::Barrier);
        let sum = k.op(ty, Op::Load(subtotal));
        k.expect("the block's sum", sum, |id| {
            number((id - id % THREADS..).take(THREADS).sum())
        });

        // As a float all ones are a NaN, which equals nothing, not even what a retry expects.
        let before = |id: usize| {
            if id == 0 {
                Const::new(ty, u64::MAX)
            } else {
                number(id + 1)
            }
        };
        let cells = k.memory(Space::Global, bytes_of((0..k.total()).map(before)));
        let own = k.offset(cells, k.id, Value::index(ty.size()));
        let old = k.atomic(ty, add, own, SeqCst);
        k.expect("before the sum", old, before);
        k.finish()
    };
    [Type::F32, Type::F64, Type::U32, Type::I64]
        .map(case)
        .into()
}

/// Blocks publish plain stores through fences, and the one that comes last adds them up.
pub fn last_block_sums() -> Vec<Case> {
    const BLOCKS: usize = 200;
    let mut k = Builder::new("last_block", 1, [BLOCKS as u32, 1, 1]);
    let parts = k.memory(Space::Global, vec![0; BLOCKS * 8]);
    let arrivals = k.memory(Space::Global, vec![0; 4]);
    let total = k.changed_buffer(vec![0; 8], bytes_of([index((0..BLOCKS).sum())]));
    let block = k.position(Position::Block(0));
    k.store(parts, block, block);
    k.push(Stmt::Fence(Release, Scope::Device));
    let arrive = AtomicOp::Update(BinaryOp::Add, Value::of(Type::U32, 1));
    let earlier = k.atomic(Type::U32, arrive, arrivals, Relaxed);
    let is_last = k.compare(
        CompareOp::Eq,
        earlier,
        Value::of(Type::U32, BLOCKS as u64 - 1),
    );
    let add_up = |k: &mut Builder| {
        k.push(Stmt::Fence(Acquire, Scope::Device));
        let sum = k.var(Value::index(0));
        k.count_to(Value::index(BLOCKS), |k, at, _| {
            let part = k.load(Type::U64, parts, at);
            k.add_to(sum, part);
        });
        let sum = k.get(sum);
        k.push(Stmt::Store(total, sum));
    };
    k.branch(is_last, add_up, |_| {});
    vec![k.finish()]
}

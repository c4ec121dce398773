//! Positions, control flow, barriers and kernel names.

use crate::builder::{Builder, NUMBERS, index};
use crate::case::Case;
use alpaka_ir::{
    BinaryOp, CompareOp, Const, Op, Position, Space, Stmt, Type, UnaryOp, Value, eval,
};

pub fn positions() -> Vec<Case> {
    let mut k = Builder::new("positions", 5, [4, 3, 2]);
    k.expect("thread", k.thread, |id| index(id % 5));
    for (axis, run, blocks) in [(0, 5, 4), (1, 20, 3), (2, 60, 2)] {
        let block = k.position(Position::Block(axis));
        k.expect(format!("block {axis}"), block, |id| {
            index(id / run % blocks)
        });
    }
    vec![k.finish()]
}

pub fn branches_and_loops() -> Vec<Case> {
    let mut k = Builder::new("control", 48, [2, 1, 1]);
    branches(&mut k);
    nested_loops(&mut k);
    variables(&mut k);

    k.block(|k, end| {
        k.expect("before an early return", k.id, index);
        let returns = k.is_multiple(k.id, 3);
        k.leave_if(returns, end);
        let unwritten = Const::new(Type::U64, u64::from_le_bytes([crate::case::UNWRITTEN; 8]));
        k.expect("after an early return", k.id, |id| {
            if id % 3 == 0 { unwritten } else { index(id) }
        });
    });
    vec![k.finish()]
}

fn branches(k: &mut Builder) {
    let (even, third) = (k.is_multiple(k.id, 2), k.is_multiple(k.id, 3));
    let sum = k.var(Value::index(0));
    let add = |amount: usize| move |k: &mut Builder| k.add_to(sum, Value::index(amount));
    k.branch(even, |k| k.branch(third, add(1), add(2)), add(4));
    k.branch(third, add(8), |_| {});
    k.branch(third, |_| {}, add(16));
    k.branch(even, |_| {}, |_| {});
    k.branch(Value::bool(false), add(32), add(64));
    k.block(|k, outer| {
        k.block(|k, inner| {
            let leave_outer = |k: &mut Builder| {
                add(128)(k);
                k.push(Stmt::Leave(outer));
            };
            k.branch(even, leave_outer, |k| k.push(Stmt::Leave(inner)));
            // Both arms left, so this cannot run.
            k.branch(third, add(256), |_| {});
        });
        add(512)(k);
    });
    let sum = k.get(sum);
    k.expect("branches", sum, |id| {
        let [even, third] = [2, 3].map(|of| id % of == 0);
        let nested = match (even, third) {
            (true, true) => 1,
            (true, false) => 2,
            (false, _) => 4,
        };
        index(nested + if third { 8 } else { 16 } + 64 + if even { 128 } else { 512 })
    });
}

fn nested_loops(k: &mut Builder) {
    let sum = k.var(Value::index(0));
    k.count_to(k.thread, |k, i, break_outer| {
        k.block(|k, continue_outer| {
            k.count_to(i, |k, j, _| {
                let product = k.binary(BinaryOp::Mul, i, j);
                let too_large = k.compare(CompareOp::Lt, Value::index(150), product);
                k.leave_if(too_large, break_outer);
                let far_enough = k.compare(CompareOp::Eq, j, Value::index(6));
                k.leave_if(far_enough, continue_outer);
                k.add_to(sum, product);
            });
            k.add_to(sum, Value::index(1000));
        });
    });
    let sum = k.get(sum);
    k.expect("loops", sum, |id| {
        let mut sum = 0;
        'outer: for i in 0..id % 48 {
            for j in 0..i {
                if i * j > 150 {
                    break 'outer;
                } else if j == 6 {
                    continue 'outer;
                }
                sum += i * j;
            }
            sum += 1000;
        }
        index(sum)
    });
}

/// A register that read a variable keeps its value when the variable changes.
fn variables(k: &mut Builder) {
    let flag = k.var(Value::bool(true));
    let pairs = NUMBERS.map(|ty| [1, 2].map(|first| k.var(eval::cast(index(first), ty).into())));
    k.count_to(k.thread, |k, _, _| {
        for [a, b] in pairs {
            let (old_a, old_b) = (k.get(a), k.get(b));
            k.push(Stmt::Set(a, old_b));
            k.push(Stmt::Set(b, old_a));
        }
        let old = k.get(flag);
        let new = k.op(Type::Bool, Op::Unary(UnaryOp::Not, old));
        k.push(Stmt::Set(flag, new));
    });
    for [_, b] in pairs {
        let value = k.get(b);
        k.expect(format!("swapped {}", b.ty), value, |id| {
            eval::cast(index(2 - id % 2), b.ty)
        });
    }
    let flag = k.get(flag);
    k.expect("toggled", flag, |id| Const::new(Type::Bool, !id as u64));
}

/// An `else if` chain that nests deeper than a C compiler lets brackets go.
pub fn long_chains() -> Vec<Case> {
    const ARMS: usize = 270;
    let mut k = Builder::new("chain", 100, [3, 1, 1]);
    let taken = k.var(Value::index(0));
    let mut chain = Vec::new();
    for arm in 0..ARMS {
        let matches = k.compare(CompareOp::Eq, k.id, Value::index(arm));
        chain = vec![Stmt::If(
            matches,
            vec![Stmt::Set(taken, Value::index(arm * arm))],
            chain,
        )];
    }
    k.function.body.extend(chain);
    let taken = k.get(taken);
    k.expect("the arm", taken, |id| {
        index(if id < ARMS { id * id } else { 0 })
    });
    vec![k.finish()]
}

pub fn barriers() -> Vec<Case> {
    vec![rotation(Space::Shared, 100), rotation(Space::Global, 100)]
}

/// Each block passes its values round a ring, once more than the block before it.
pub fn rotation(space: Space, threads: usize) -> Case {
    const BLOCKS: usize = 3;
    let mut k = Builder::new("rotation", threads as u32, [BLOCKS as u32, 1, 1]);
    let block = k.position(Position::Block(0));
    let ring = if space == Space::Shared {
        k.memory(space, vec![0; threads * 8])
    } else {
        let rings = k.memory(space, vec![0; BLOCKS * threads * 8]);
        k.offset(rings, block, Value::index(threads * 8))
    };
    let own = k.memory(Space::Local, vec![0; 8]);
    k.push(Stmt::Store(own, k.id));
    let held = k.var(k.id);
    let next = k.with(BinaryOp::Add, k.thread, 1);
    let next = k.with(BinaryOp::Rem, next, threads);
    let rounds = k.with(BinaryOp::Add, block, 1);
    k.count_to(rounds, |k, _, _| {
        let value = k.get(held);
        k.store(ring, k.thread, value);
        k.push(Stmt::Barrier);
        let value = k.load(Type::U64, ring, next);
        k.push(Stmt::Set(held, value));
        k.push(Stmt::Barrier);
    });
    let held = k.get(held);
    k.expect("rotated", held, |id| {
        let block = id / threads;
        index(block * threads + (id + block + 1) % threads)
    });
    let own = k.op(Type::U64, Op::Load(own));
    k.expect("local memory across barriers", own, index);
    k.finish()
}

/// A sum by halving. In one case threads end as they run out of work, whole warps and parts of one.
pub fn early_exits() -> Vec<Case> {
    const THREADS: usize = 128;
    let case = |exits: bool| {
        let mut k = Builder::new("halving", THREADS as u32, [2, 1, 1]);
        let sums = k.memory(Space::Shared, vec![0; THREADS * 8]);
        k.store(sums, k.thread, k.thread);
        k.block(|k, end| {
            k.count_to(Value::index(THREADS.ilog2() as usize), |k, round, _| {
                k.push(Stmt::Barrier);
                let round = k.cast(round, Type::U32);
                let half = k.binary(BinaryOp::Shr, Value::index(THREADS / 2), round);
                let works = k.compare(CompareOp::Lt, k.thread, half);
                let add = |k: &mut Builder| {
                    let other = k.binary(BinaryOp::Add, k.thread, half);
                    let [a, b] = [k.thread, other].map(|at| k.load(Type::U64, sums, at));
                    let sum = k.binary(BinaryOp::Add, a, b);
                    k.store(sums, k.thread, sum);
                };
                k.branch(works, add, |k| {
                    k.function.body.extend(exits.then_some(Stmt::Leave(end)))
                });
            });
            let sum = k.load(Type::U64, sums, k.thread);
            k.expect("sum", sum, |id| {
                (id % THREADS == 0).then(|| index((0..THREADS).sum()))
            });
        });
        Case {
            needs_early_exit: exits,
            ..k.finish()
        }
    };
    vec![case(false), case(true)]
}

pub fn names() -> Vec<Case> {
    let long = "long".repeat(200);
    let case = |name: &str| {
        let mut k = Builder::new(name, 1, [1; 3]);
        k.expect("ran", Value::index(7), |_| index(7));
        k.finish()
    };
    ["größe_核", "r#loop", "_", "WARP_SZ", "main", "sqrt", &long]
        .map(case)
        .into()
}

//! Exchanges within a warp, and threads of a block that wait for each other.

use crate::builder::{Builder, index};
use crate::case::Case;
use alpaka_ir::{
    AtomicOp, BinaryOp, CompareOp, Const, Op, Order, Space, Stmt, Type, Value, WarpOp,
};

/// Two whole warps and a part of one.
const THREADS: usize = 72;

pub fn word(bits: u32) -> Value {
    Value::of(Type::U32, bits.into())
}

/// The lanes that the warp of `thread` has, in a block of `threads`.
pub fn existing(thread: usize, threads: usize) -> u32 {
    u32::MAX >> (32 - (threads - thread / 32 * 32).min(32))
}

fn finish(k: Builder) -> Case {
    Case {
        needs_warps: true,
        ..k.finish()
    }
}

/// A program, and the mask of the lanes that exist.
fn with_mask(name: &str) -> (Builder, Value) {
    let mut k = Builder::new(name, THREADS as u32, [1; 3]);
    let is_whole = k.compare(CompareOp::Lt, k.id, Value::index(THREADS / 32 * 32));
    let last = word(existing(THREADS - 1, THREADS));
    let mask = k.op(Type::U32, Op::Select(is_whole, word(u32::MAX), last));
    (k, mask)
}

pub fn exchanges() -> Vec<Case> {
    vec![ballots(), shuffles(false), shuffles(true), warp_barrier()]
}

fn ballots() -> Case {
    let (mut k, mask) = with_mask("ballots");
    let votes = |id: usize, among: u32| {
        let lanes = (0..32).filter(|lane| (id / 32 * 32 + lane).is_multiple_of(3));
        let votes: u32 = lanes.map(|lane| 1 << lane).sum();
        Const::new(Type::U32, (votes & among & existing(id, THREADS)).into())
    };
    let (vote, even) = (k.is_multiple(k.id, 3), k.is_multiple(k.id, 2));
    let all = k.op(Type::U32, Op::Warp(WarpOp::Ballot(mask, vote)));
    k.expect("all lanes", all, |id| votes(id, u32::MAX));

    let own = k.op(
        Type::U32,
        Op::Select(even, word(0x5555_5555), word(0xAAAA_AAAA)),
    );
    let own = k.binary(BinaryOp::And, own, mask);
    let half = k.op(Type::U32, Op::Warp(WarpOp::Ballot(own, vote)));
    k.expect("two masks at once", half, |id| {
        votes(id, 0x5555_5555 << (id % 2))
    });

    // Which lanes are active is the hardware's choice, but the thread's own is among them.
    let active = k.op(Type::U32, Op::Warp(WarpOp::Active));
    let lane = k.cast(k.id, Type::U32);
    let shifted = k.binary(BinaryOp::Shr, active, lane);
    let is_active = k.binary(BinaryOp::And, shifted, word(1));
    k.expect("active", is_active, |_| Const::new(Type::U32, 1));

    k.block(|k, end| {
        k.leave_if(even, end);
        let rest = k.op(Type::U32, Op::Warp(WarpOp::Ballot(mask, vote)));
        k.expect("after lanes ended", rest, |id| {
            (id % 2 == 1).then(|| votes(id, 0xAAAA_AAAA))
        });
    });
    finish(k)
}

fn shuffles(across_a_branch: bool) -> Case {
    let (mut k, mask) = with_mask("shuffles");
    let id = k.cast(k.id, Type::U32);
    let lane = k.binary(BinaryOp::And, id, word(31));
    let partner = k.binary(BinaryOp::Xor, lane, word(5));
    let shuffle = |k: &mut Builder, source: Value| {
        k.op(Type::U32, Op::Warp(WarpOp::Shuffle(mask, id, source)))
    };
    let broadcast = shuffle(&mut k, word(3));
    k.expect("broadcast", broadcast, |id| {
        Const::new(Type::U32, (id / 32 * 32 + 3) as u64)
    });

    let (even, got) = (k.is_multiple(k.id, 2), k.var(word(0)));
    let arm = |k: &mut Builder| {
        let value = shuffle(k, partner);
        k.push(Stmt::Set(got, value));
    };
    if across_a_branch {
        k.branch(even, arm, arm);
    } else {
        arm(&mut k);
    }
    let got = k.get(got);
    k.expect("the partner", got, |id| {
        Const::new(Type::U32, id as u64 ^ 5)
    });
    Case {
        needs_free_lanes: across_a_branch,
        ..finish(k)
    }
}

fn warp_barrier() -> Case {
    let (mut k, mask) = with_mask("warp_barrier");
    let cells = k.memory(Space::Shared, vec![0; THREADS * 8]);
    k.store(cells, k.id, k.id);
    k.push(Stmt::WarpBarrier(mask));
    let partner = k.with(BinaryOp::Xor, k.id, 7);
    let seen = k.load(Type::U64, cells, partner);
    k.expect("the partner's store", seen, |id| index(id ^ 7));
    finish(k)
}

/// Threads take turns from the last to the first, so each must let later ones run.
pub fn spinning() -> Vec<Case> {
    let case = |by_exchange: bool| {
        let mut k = Builder::new("turns", THREADS as u32, [2, 1, 1]);
        let turn = k.shared_cell(Value::index(THREADS - 1));
        let served = k.shared_cell(Value::index(0));
        let look = if by_exchange {
            AtomicOp::CompareExchange(k.thread, Value::index(THREADS))
        } else {
            AtomicOp::Load
        };
        k.until(|k| {
            let seen = k.atomic(Type::U64, look, turn, Order::Acquire);
            k.compare(CompareOp::Eq, seen, k.thread)
        });
        let before = k.op(Type::U64, Op::Load(served));
        let after = k.with(BinaryOp::Add, before, 1);
        k.push(Stmt::Store(served, after));
        let next = k.with(BinaryOp::Sub, k.thread, 1);
        k.atomic(Type::U64, AtomicOp::Swap(next), turn, Order::Release);
        k.expect("served before", before, |id| {
            index(THREADS - 1 - id % THREADS)
        });
        Case {
            needs_free_lanes: true,
            ..finish(k)
        }
    };
    vec![case(false), case(true)]
}

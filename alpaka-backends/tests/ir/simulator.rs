//! What the simulator must catch.

use crate::builder::{Builder, index};
use crate::case::{Buffer, check_all, compiler};
use crate::warps::{self, word};
use alpaka_ir::backend::{Argument, Driver};
use alpaka_ir::{
    AtomicOp, CompareOp, Const, MemoryKind, Op, Order, Space, Stmt, Type, Value, WarpOp,
};
use std::sync::Arc;

fn simulator() -> Arc<dyn Driver> {
    alpaka_backends::sim::devices().unwrap().remove(0)
}

#[track_caller]
fn assert_refused(expected: &str, build: impl FnOnce(&mut Builder)) {
    let mut k = Builder::new("wrong", 4, [2, 1, 1]);
    build(&mut k);
    let message = k.finish().run(&*simulator()).unwrap_err().to_string();
    assert!(
        message.contains("`wrong`") && message.contains(expected),
        "{message}"
    );
}

#[test]
fn refuses_accesses_out_of_range() {
    for space in [
        Space::Global,
        Space::ReadOnly,
        Space::Shared,
        Space::Local,
        Space::Table,
    ] {
        for at in [3, usize::MAX, 1 << 38, 1 << 46] {
            assert_refused("out of range", |k| {
                let [array, _neighbour] = [(); 2].map(|()| k.memory(space, vec![0; 15]));
                k.load(Type::U32, array, Value::index(at));
            });
        }
    }
    assert_refused(
        "block [1, 0, 0]: thread 2: a write of 8 bytes at byte 48",
        |k| {
            let array = k.memory(Space::Global, vec![0; 48]);
            k.store(array, k.id, k.id);
        },
    );
    assert_refused("an atomic access of 8 bytes", |k| {
        let pointer = k.memory(Space::Global, vec![0; 4]);
        k.atomic(Type::U64, AtomicOp::Swap(k.id), pointer, Order::Relaxed);
    });
    assert_refused("(0 bytes) is out of range", |k| {
        let empty = k.dynamic_region(1);
        k.op(Type::U8, Op::Load(empty));
    });
}

#[test]
fn refuses_misaligned_accesses() {
    assert_refused("misaligned", |k| {
        let array = k.memory(Space::Global, vec![0; 64]);
        let pointer = k.offset(array, Value::index(1), Value::index(8));
        k.push(Stmt::StorePack(pointer, vec![k.id, k.id]));
    });
    assert_refused("misaligned", |k| {
        let region = k.function.region(Space::Shared, 64, 4);
        let array = k.op(Type::Ptr(Space::Shared), Op::Address(region));
        k.store(array, k.thread, k.id);
    });
}

#[test]
fn refuses_forged_pointers() {
    let read_only = "read-only";
    for (space, expected) in [
        (Space::ReadOnly, read_only),
        (Space::Table, read_only),
        (Space::Shared, "another space"),
    ] {
        assert_refused(expected, |k| {
            let [target, cell] = [space, Space::Local].map(|space| k.memory(space, vec![0; 8]));
            k.push(Stmt::Store(cell, target));
            let forged = k.op(Type::Ptr(Space::Global), Op::Load(cell));
            k.push(Stmt::Store(forged, k.id));
        });
    }
    assert_refused("out of range", |k| {
        let unset = k.function.var(Type::Ptr(Space::Global));
        let pointer = k.get(unset);
        k.op(Type::U8, Op::Load(pointer));
    });
}

#[test]
fn refuses_divergent_barriers() {
    let barrier = |k: &mut Builder| k.push(Stmt::Barrier);
    assert_refused("thread 0 waits at barrier 1, but thread 1 has ended", |k| {
        let even = k.is_multiple(k.id, 2);
        k.branch(even, barrier, |_| {});
    });
    assert_refused("thread 1 waits at barrier 2", |k| {
        let even = k.is_multiple(k.id, 2);
        k.branch(even, barrier, barrier);
    });
    assert_refused("thread 0 has ended", |k| {
        k.count_to(k.thread, |k, _, _| barrier(k))
    });
}

#[test]
fn refuses_wrong_masks() {
    assert_refused("own lane 3", |k| k.push(Stmt::WarpBarrier(word(0b0111))));
    assert_refused("beyond the 4", |k| {
        k.push(Stmt::WarpBarrier(word(0b1_1111)))
    });
    assert_refused("reads lane 40", |k| {
        k.op(
            Type::U32,
            Op::Warp(WarpOp::Shuffle(word(0b1111), word(0), word(40))),
        );
    });
}

#[test]
fn reports_deadlocks() {
    let meet = |k: &mut Builder| k.push(Stmt::WarpBarrier(word(0b1111)));
    for (expected, other) in [
        ("thread 1 waits at barrier 1", Stmt::Barrier),
        (
            "thread 1 waits at a warp barrier with the mask 0x0000000b",
            Stmt::WarpBarrier(word(0b1011)),
        ),
    ] {
        assert_refused(expected, |k| {
            let even = k.is_multiple(k.id, 2);
            k.branch(even, meet, |k| k.push(other));
        });
    }
    assert_refused("thread 0: not all lanes reach a warp barrier", |k| {
        let even = k.is_multiple(k.id, 2);
        let ballot = Op::Warp(WarpOp::Ballot(word(0b1111), even));
        k.branch(even, meet, |k| _ = k.op(Type::U32, ballot));
    });
    assert_refused("thread 0: this loop never ends", |k| {
        let flag = k.memory(Space::Global, vec![0; 4]);
        k.until(|k| {
            let seen = k.atomic(Type::U32, AtomicOp::Load, flag, Order::Acquire);
            k.compare(CompareOp::Ne, seen, word(0))
        });
    });
}

#[test]
fn lets_a_thread_spin_that_will_give_up() {
    let mut k = Builder::new("patient", 2, [1; 3]);
    let flag = k.memory(Space::Global, vec![0; 4]);
    k.count_to(Value::index(1000), |k, _, _| {
        _ = k.atomic(Type::U32, AtomicOp::Load, flag, Order::Relaxed)
    });
    k.expect("ran", k.id, index);
    check_all(&*simulator(), &[k.finish()]);
}

#[test]
fn active_lanes_part_in_a_branch_and_join_after_it() {
    let mut k = Builder::new("active", 40, [1; 3]);
    let active = |k: &mut Builder, what: &str, lanes: u32| {
        let mask = k.op(Type::U32, Op::Warp(WarpOp::Active));
        k.expect(what, mask, |id| {
            (lanes >> (id % 32) & 1 != 0)
                .then(|| Const::new(Type::U32, (lanes & warps::existing(id, 40)).into()))
        });
    };
    let even = k.is_multiple(k.id, 2);
    k.branch(
        even,
        |k| active(k, "even", 0x5555_5555),
        |k| active(k, "odd", 0xAAAA_AAAA),
    );
    k.branch(even, |k| active(k, "alone", 0x5555_5555), |_| {});
    active(&mut k, "joined", u32::MAX);
    check_all(&*simulator(), &[k.finish()]);
}

#[test]
fn refuses_more_local_memory_than_a_gpu_has() {
    assert_refused("local memory", |k| {
        k.function.region(Space::Local, 1 << 40, 8);
    });
}

#[test]
fn poisons_whatever_is_unspecified() {
    let mut k = Builder::new("fresh", 4, [2, 1, 1]);
    let expect_poison = |k: &mut Builder, what: &str, value: Value| {
        let is_zero = k.compare(CompareOp::Eq, value, Value::index(0));
        k.expect(what, is_zero, |_| Const::new(Type::Bool, 0));
    };
    // Each thread leaves zeros behind, which the next thread or block must not see.
    for (space, at) in [(Space::Shared, k.thread), (Space::Local, Value::index(0))] {
        let array = k.memory(space, vec![0; 32]);
        let value = k.load(Type::U64, array, at);
        expect_poison(&mut k, &format!("{space:?}"), value);
        k.store(array, at, Value::index(0));
    }
    let var = k.function.var(Type::U64);
    let value = k.get(var);
    expect_poison(&mut k, "variable", value);
    k.push(Stmt::Set(var, Value::index(0)));
    let device = simulator();
    check_all(&*device, &[k.finish()]);

    let memory = device.allocate(MemoryKind::Device, 16).unwrap();
    let bytes = Buffer { memory, len: 16 }
        .read(&mut *device.stream(false).unwrap())
        .unwrap();
    assert!(!bytes.contains(&0));
}

#[test]
fn takes_one_buffer_as_two_arguments() {
    let mut k = Builder::new("aliased", 1, [1; 3]);
    let (to, from) = (
        k.function.params[0].into(),
        k.memory(Space::ReadOnly, Vec::new()),
    );
    let value = k.load(Type::U8, from, index(0).into());
    k.store(to, index(1).into(), value);

    let device = simulator();
    let module = compiler(&*device)
        .compile(&k.finish().program, &mut |_| {})
        .unwrap();
    let stream = &mut *device.stream(false).unwrap();
    let buffer = Buffer::new(&*device, stream, &[5, 0]).unwrap();
    // SAFETY: the kernel reads one of the two bytes and writes the other.
    unsafe {
        module.launch(
            stream,
            [1; 3],
            0,
            &[Argument::Memory(&*buffer.memory, 0); 2],
        )
    }
    .unwrap();
    assert_eq!(buffer.read(stream).unwrap(), [5, 5]);
}

#[test]
fn counts_memory_until_it_is_freed() {
    let device = simulator();
    let total = device.properties().total_memory.unwrap() as usize;
    let refusal = || {
        device
            .allocate(MemoryKind::Device, total + 1)
            .err()
            .unwrap()
            .to_string()
    };
    let memory = device.allocate(MemoryKind::Device, 1000).unwrap();
    assert!(refusal().contains(&format!("{} of {total}", total - 1000)));
    drop(memory);
    assert!(refusal().contains(&format!("{total} of {total}")));
}

//! Parameters, every space at every type, packs and pointers.

use crate::builder::{Builder, NUMBERS, bytes_of, index};
use crate::case::Case;
use alpaka_ir::backend::ALIGNMENT;
use alpaka_ir::{BinaryOp, Const, Op, Space, Stmt, Type, Value};

const THREADS: usize = 40;
const SPACES: [Space; 5] = [
    Space::Global,
    Space::ReadOnly,
    Space::Shared,
    Space::Local,
    Space::Table,
];

fn one_block(name: &str) -> Builder {
    Builder::new(name, THREADS as u32, [1; 3])
}

/// The element `at` of an array whose values all differ, in high and low bits.
pub fn element(ty: Type, at: usize) -> Const {
    Const::new(ty, (at as u64 + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
}

fn elements(ty: Type, len: usize) -> Vec<u8> {
    bytes_of((0..len).map(|at| element(ty, at)))
}

/// `THREADS` elements in `space`, which the kernel itself stores there if it can.
fn array_in(k: &mut Builder, space: Space, ty: Type) -> Value {
    if matches!(space, Space::ReadOnly | Space::Table) {
        return k.memory(space, elements(ty, THREADS));
    }
    let from = k.memory(Space::ReadOnly, elements(ty, THREADS));
    let array = k.memory(space, vec![0; THREADS * ty.size()]);
    let copy = |k: &mut Builder, at: Value| {
        let value = k.load(ty, from, at);
        k.store(array, at, value);
    };
    if space == Space::Local {
        // Backwards, so that a store that is too wide spoils an element that was already there.
        k.count_to(Value::index(THREADS), |k, step, _| {
            let at = k.binary(BinaryOp::Sub, Value::index(THREADS - 1), step);
            copy(k, at);
        });
    } else {
        copy(k, k.thread);
        k.push(Stmt::Barrier);
    }
    array
}

pub fn parameters() -> Vec<Case> {
    use Type::*;
    let mut k = one_block("parameters");
    for (at, ty) in [I32, F64, U32, F32, U32, I64, U64, I32]
        .into_iter()
        .enumerate()
    {
        let param = k.scalar(element(ty, at));
        k.expect(format!("parameter {at}"), param, |_| element(ty, at));
    }
    vec![k.finish()]
}

pub fn spaces() -> Vec<Case> {
    let case = |space: Space| {
        let mut k = one_block(&format!("space_{space:?}"));
        let mirrored = k.binary(BinaryOp::Sub, Value::index(THREADS - 1), k.thread);
        // A region of odd size, which must not upset the alignment of the next.
        let odd = k.memory(space, vec![1, 2, 3]);
        if matches!(space, Space::ReadOnly | Space::Table) {
            let last = k.load(Type::U8, odd, Value::index(2));
            k.expect("the last of three bytes", last, |_| Const::new(Type::U8, 3));
        }
        for ty in NUMBERS {
            let array = array_in(&mut k, space, ty);
            let value = k.load(ty, array, mirrored);
            k.expect(ty.to_string(), value, |id| element(ty, THREADS - 1 - id));
            if space == Space::Local {
                continue;
            }
            let byte = k.load(Type::U8, array, k.thread);
            let bytes = elements(ty, THREADS);
            k.expect(format!("{ty} as bytes"), byte, |id| {
                Const::new(Type::U8, bytes[id].into())
            });
        }
        k.finish()
    };
    SPACES.map(case).into()
}

pub fn packs() -> Vec<Case> {
    let mut k = one_block("packs");
    for ty in NUMBERS.into_iter().filter(|ty| ty.size() >= 4) {
        for lanes in [2, 4].into_iter().filter(|lanes| lanes * ty.size() <= 16) {
            for space in [Space::Global, Space::ReadOnly] {
                pack(&mut k, space, ty, lanes);
            }
        }
    }
    vec![k.finish()]
}

/// Loads a pack, and stores it one lane further on with a constant in front.
fn pack(k: &mut Builder, space: Space, ty: Type, lanes: usize) {
    let (len, constant) = (THREADS * lanes, element(ty, 999));
    let shifted = (0..len).map(|at| {
        if at % lanes == 0 {
            constant
        } else {
            element(ty, at - 1)
        }
    });
    let arrays = [
        k.memory(space, elements(ty, len)),
        k.changed_buffer(vec![0; len * ty.size()], bytes_of(shifted)),
    ];
    let [from, to] = arrays.map(|array| k.offset(array, k.id, Value::index(lanes * ty.size())));
    let regs: Vec<_> = (0..lanes).map(|_| k.function.reg(ty)).collect();
    k.push(Stmt::LoadPack(regs.clone(), from));
    let last = regs[lanes - 1].into();
    k.expect(format!("{lanes} of {ty}"), last, |id| {
        element(ty, (id + 1) * lanes - 1)
    });
    let values = [constant.into()]
        .into_iter()
        .chain(regs.into_iter().map(Value::Reg));
    k.push(Stmt::StorePack(to, values.take(lanes).collect()));
}

pub fn offsets() -> Vec<Case> {
    let mut k = one_block("offsets");
    let ty = Type::U32;
    let [four, minus_four] = [4, -4_i64].map(|stride| Value::of(Type::U64, stride as u64));
    let widened = |k: &mut Builder, value: Value, narrow: Type| {
        let narrow = k.cast(value, narrow);
        k.cast(narrow, Type::U64)
    };
    let negated = k.binary(BinaryOp::Sub, Value::index(0), k.thread);
    let [negative_i8, negative_i32] =
        [Type::I8, Type::I32].map(|narrow| widened(&mut k, negated, narrow));
    let passed_four = k.scalar(index(4));
    let passed_minus_four = k.scalar(Const::new(Type::I32, -4_i64 as u64));
    let passed_minus_four = k.cast(passed_minus_four, Type::U64);
    let narrow_four = widened(&mut k, passed_four, Type::U32);
    let far = k.with(BinaryOp::Add, k.thread, 1 << 31);
    let far = widened(&mut k, far, Type::U32);

    for space in SPACES {
        let array = array_in(&mut k, space, ty);
        let last = k.offset(array, Value::index(THREADS - 1), four);
        let astray = k.offset(array, Value::index(1 << 31), minus_four);
        let forwards = [
            (array, k.thread, passed_four),
            (array, four, k.thread),
            (array, k.thread, narrow_four),
            (array, negative_i32, passed_minus_four),
            (astray, far, four),
        ];
        let backwards = [
            (last, negated, four),
            (last, negative_i8, four),
            (last, negative_i32, four),
            (last, negative_i32, narrow_four),
            (last, k.thread, minus_four),
        ];
        for (reverses, forms) in [(false, forwards), (true, backwards)] {
            for (base, index, stride) in forms {
                let pointer = k.offset(base, index, stride);
                let value = k.op(ty, Op::Load(pointer));
                let expected = |id| element(ty, if reverses { THREADS - 1 - id } else { id });
                k.expect(
                    format!("{space:?}: {base} + {index} * {stride}"),
                    value,
                    expected,
                );
            }
        }
        if matches!(space, Space::Global | Space::ReadOnly) {
            let pointer = k.offset(array, k.thread, four);
            let address = k.op(Type::U64, Op::Bitcast(pointer));
            let low_bits = k.with(BinaryOp::Rem, address, ALIGNMENT);
            k.expect("alignment", low_bits, |id| index(id * 4 % ALIGNMENT));
        }
    }
    vec![k.finish()]
}

pub fn pointers_as_values() -> Vec<Case> {
    let mut k = one_block("pointers");
    let (ty, four) = (Type::U32, Value::index(4));
    let even = k.is_multiple(k.id, 2);
    let parity = k.with(BinaryOp::Rem, k.id, 2);
    for space in SPACES {
        let first = array_in(&mut k, space, ty);
        let other = array_in(&mut k, space, ty);
        let second = k.offset(other, Value::index(1), four);

        let selected = k.op(first.ty(), Op::Select(even, first, second));
        let value = k.op(ty, Op::Load(selected));
        k.expect(format!("{space:?} selected"), value, |id| {
            element(ty, id % 2)
        });

        let cursor = k.var(first);
        k.count_to(k.thread, |k, _, _| {
            let old = k.get(cursor);
            let new = k.offset(old, Value::index(1), four);
            k.push(Stmt::Set(cursor, new));
        });
        let advanced = k.get(cursor);
        let value = k.op(ty, Op::Load(advanced));
        k.expect(format!("{space:?} in a variable"), value, |id| {
            element(ty, id)
        });

        let pointers = k.memory(Space::Local, vec![0; 16]);
        k.store(pointers, Value::index(1), second);
        k.store(pointers, Value::index(0), first);
        let reloaded = k.load(first.ty(), pointers, parity);
        let value = k.op(ty, Op::Load(reloaded));
        k.expect(format!("{space:?} in local memory"), value, |id| {
            element(ty, id % 2)
        });
    }
    vec![k.finish()]
}

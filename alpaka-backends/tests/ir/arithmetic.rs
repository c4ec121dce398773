//! Every pure operation at every type that it allows, on edge values, against `ir::eval`.

use crate::builder::{Builder, NUMBERS, bytes_of};
use crate::case::Case;
use alpaka_ir::{
    BinaryOp, CompareOp, Const, HalfConversion, Op, Space, Type, UnaryOp, Value, eval,
};

const THREADS: u32 = 32;

fn all_types() -> impl Iterator<Item = Type> {
    NUMBERS.into_iter().chain([Type::Bool])
}

fn float(ty: Type, value: f64) -> Const {
    Const::float(ty, value)
}

/// The values that compilers treat specially as constants.
fn special_values(ty: Type) -> Vec<Const> {
    if ty.is_float() {
        let values = [0.0, -0.0, 1.0, -1.0, 3.0, 1e30, f64::INFINITY, f64::NAN];
        return values.map(|value| float(ty, value)).into();
    }
    let top = 1 << (ty.bits() - 1);
    let values: &[i128] = if ty == Type::Bool {
        &[0, 1]
    } else {
        &[0, 1, -1, 7, 8, -9, top]
    };
    values
        .iter()
        .map(|&value| Const::new(ty, value as u64))
        .collect()
}

fn edge_values(ty: Type) -> Vec<Const> {
    let mut values = special_values(ty);
    if ty.is_float() {
        let plain = [
            0.1,
            0.5,
            -0.5,
            1.5,
            2.5,
            -2.5,
            -7.3,
            4_300_000_000.5,
            1e-30,
            f64::NEG_INFINITY,
        ];
        values.extend(plain.map(|value| float(ty, value)));
        let [one, infinity, sign] = [1.0, f64::INFINITY, -0.0].map(|value| float(ty, value).bits());
        let least_normal = 1 << infinity.trailing_zeros();
        let signalling_nan = infinity + 1;
        let patterns = [
            1,
            sign | 1,
            least_normal - 1,
            least_normal,
            one - 1,
            one + 1,
            infinity - 1,
            signalling_nan,
            !0,
        ];
        values.extend(patterns.map(|bits| Const::new(ty, bits)));
    } else if ty.is_int() {
        let top = 1 << (ty.bits() - 1);
        let patterns = [
            2,
            3,
            100,
            !1,
            !6,
            top - 1,
            top + 1,
            1 << (ty.bits() / 2),
            0x9E37_79B9_7F4A_7C15,
        ];
        values.extend(patterns.map(|bits| Const::new(ty, bits)));
    }
    values
}

/// Adds both sides of each integer type's limits, and integers that round twice if converted
/// through another float type.
fn cast_values(ty: Type) -> Vec<Const> {
    let mut values = edge_values(ty);
    if ty.is_float() {
        for power in [7, 8, 15, 16, 23, 31, 32, 52, 63, 64, 128, -127, -150] {
            for limit in [1.0, -1.0].map(|sign| float(ty, sign * 2_f64.powi(power)).bits()) {
                values
                    .extend([-1, 0, 1].map(|ulps| Const::new(ty, limit.wrapping_add_signed(ulps))));
            }
        }
    } else if ty.is_int() {
        let patterns = [
            0x80,
            0x8000,
            1 << 31,
            (1 << 24) + 1,
            (1 << 24) + 3,
            (1 << 53) + 1,
        ];
        let halfway = [(1 << 62) + (1 << 38) + 1, (1 << 63) + (1 << 39) + 1];
        values.extend(
            patterns
                .into_iter()
                .chain(halfway)
                .map(|bits| Const::new(ty, bits)),
        );
    }
    values
}

fn shift_amounts() -> Vec<Const> {
    let amounts = [
        0,
        7,
        8,
        33,
        64,
        u64::MAX,
        1,
        15,
        16,
        31,
        32,
        63,
        65,
        255,
        256,
        1 << 31,
    ];
    amounts.map(|amount| Const::new(Type::U32, amount)).into()
}

/// A value, with what it holds in each thread.
struct Known {
    value: Value,
    by_thread: Vec<Const>,
}

impl Known {
    /// Loaded from a buffer: each of `values` for `run` threads in turn.
    fn loaded(k: &mut Builder, values: &[Const], run: usize) -> Self {
        let by_thread: Vec<_> = (0..k.total())
            .map(|id| values[id / run % values.len()])
            .collect();
        let buffer = k.memory(Space::ReadOnly, bytes_of(by_thread.iter().copied()));
        let value = if values[0].ty() == Type::Bool {
            let byte = k.load(Type::U8, buffer, k.id);
            k.compare(CompareOp::Ne, byte, Value::of(Type::U8, 0))
        } else {
            k.load(values[0].ty(), buffer, k.id)
        };
        Self { value, by_thread }
    }

    fn constant(value: Const) -> Self {
        Self {
            value: value.into(),
            by_thread: vec![value],
        }
    }

    fn at(&self, id: usize) -> Const {
        self.by_thread[id % self.by_thread.len()]
    }
}

fn launch_of(name: String, threads: usize) -> Builder {
    Builder::new(&name, THREADS, [(threads as u32).div_ceil(THREADS), 1, 1])
}

fn expect_op<C: Into<Option<Const>>>(
    k: &mut Builder,
    ty: Type,
    op: Op,
    expected: impl Fn(usize) -> C,
) {
    let result = k.op(ty, op);
    k.expect(format!("{ty} = {op}"), result, expected);
}

fn unary(k: &mut Builder, a: &Known) {
    use UnaryOp::*;
    let ty = a.value.ty();
    let ops: &[UnaryOp] = match ty {
        // The results of `Approximate` are open, so `tests/math` holds them to bounds instead.
        Type::F32 | Type::F64 => &[Neg, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven],
        Type::U32 | Type::U64 => &[Neg, Not, CountOnes, LeadingZeros],
        Type::Bool => &[Not],
        _ => &[Neg, Not],
    };
    for &op in ops {
        expect_op(k, ty, Op::Unary(op, a.value), |id| {
            eval::unary(op, a.at(id))
        });
        if op != Sqrt {
            k.may_flush(|id| vec![a.at(id)]);
        }
    }
    if ty == Type::U32 {
        convert_halves(k, a);
    }
}

/// Which NaN comes out is open, so all count as one.
fn convert_halves(k: &mut Builder, a: &Known) {
    let word = |bits: u32| Value::of(Type::U32, bits.into());
    for conversion in HalfConversion::ALL {
        let [operand_mask, magnitude_mask, infinity] = match conversion {
            HalfConversion::FromF16 => [0xFFFF, u32::MAX >> 1, 0xFF << 23],
            HalfConversion::ToF16 => [u32::MAX, 0x7FFF, 0x7C00],
            HalfConversion::ToBf16 => [u32::MAX, 0x7FFF, 0x7F80],
        };
        let operand = k.op(
            Type::U32,
            Op::Binary(BinaryOp::And, a.value, word(operand_mask)),
        );
        let result = k.op(Type::U32, Op::Unary(UnaryOp::Half(conversion), operand));
        let magnitude = k.op(
            Type::U32,
            Op::Binary(BinaryOp::And, result, word(magnitude_mask)),
        );
        let is_nan = k.op(
            Type::Bool,
            Op::Compare(CompareOp::Lt, word(infinity), magnitude),
        );
        expect_op(
            k,
            Type::U32,
            Op::Select(is_nan, word(u32::MAX), result),
            |id| {
                let bits = conversion.apply(a.at(id).bits() as u32 & operand_mask);
                Const::new(
                    Type::U32,
                    if bits & magnitude_mask > infinity {
                        u32::MAX
                    } else {
                        bits
                    }
                    .into(),
                )
            },
        );
    }
}

fn binary(k: &mut Builder, a: &Known, b: &Known) {
    use BinaryOp::*;
    let ty = a.value.ty();
    let ops: &[BinaryOp] = match ty {
        Type::F32 | Type::F64 => &[Add, Sub, Mul, Div, Min, Max],
        Type::Bool => &[And, Or, Xor],
        _ if ty.size() < 4 => &[Add, Sub, Mul, Div, Rem, Min, Max, And, Or, Xor],
        _ => &[Add, Sub, Mul, Div, Rem, Min, Max, And, Or, Xor, MulHigh],
    };
    for &op in ops {
        expect_op(k, ty, Op::Binary(op, a.value, b.value), |id| {
            let (a, b) = (a.at(id), b.at(id));
            let divides = ty.is_int() && matches!(op, Div | Rem);
            let unspecified =
                divides && (b.int() == 0 || (a.int(), b.int()) == (eval::int_range(ty).0, -1));
            (!unspecified).then(|| eval::binary(op, a, b))
        });
        if op != Div {
            k.may_flush(|id| vec![a.at(id), b.at(id)]);
        }
    }
    for op in [CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le] {
        let expected = |id| eval::compare(op, a.at(id), b.at(id));
        expect_op(k, Type::Bool, Op::Compare(op, a.value, b.value), expected);
        k.may_flush(|id| vec![a.at(id), b.at(id)]);
    }
}

fn shifts(k: &mut Builder, a: &Known, amount: &Known) {
    if a.value.ty().is_int() {
        for op in [BinaryOp::Shl, BinaryOp::Shr] {
            let expected = |id| eval::binary(op, a.at(id), amount.at(id));
            expect_op(
                k,
                a.value.ty(),
                Op::Binary(op, a.value, amount.value),
                expected,
            );
        }
    }
}

fn select(k: &mut Builder, condition: &Known, a: &Known, b: &Known) {
    let expected = |id| {
        if condition.at(id).bits() == 1 {
            a.at(id)
        } else {
            b.at(id)
        }
    };
    expect_op(
        k,
        a.value.ty(),
        Op::Select(condition.value, a.value, b.value),
        expected,
    );
}

/// Also checks that a product and a sum are not fused.
fn mul_add(k: &mut Builder, a: &Known, b: &Known, c: &Known) {
    let ty = a.value.ty();
    if ty.is_float() {
        let fused = |id| eval::mul_add(a.at(id), b.at(id), c.at(id));
        expect_op(k, ty, Op::MulAdd(a.value, b.value, c.value), fused);
        k.may_flush(|id| vec![a.at(id), b.at(id), c.at(id)]);
        let product = k.binary(BinaryOp::Mul, a.value, b.value);
        expect_op(k, ty, Op::Binary(BinaryOp::Add, product, c.value), |id| {
            eval::binary(
                BinaryOp::Add,
                eval::binary(BinaryOp::Mul, a.at(id), b.at(id)),
                c.at(id),
            )
        });
        k.may_flush(|id| {
            vec![
                a.at(id),
                b.at(id),
                c.at(id),
                eval::binary(BinaryOp::Mul, a.at(id), b.at(id)),
            ]
        });
    }
}

fn convert(k: &mut Builder, a: &Known) {
    let from = a.value.ty();
    for to in NUMBERS {
        if from != Type::Bool || to.is_int() {
            expect_op(k, to, Op::Cast(a.value), |id| eval::cast(a.at(id), to));
            k.may_flush(|id| vec![a.at(id)]);
        }
        if from != Type::Bool && from.size() == to.size() {
            expect_op(k, to, Op::Bitcast(a.value), |id| {
                Const::new(to, a.at(id).bits())
            });
        }
    }
}

/// NVIDIA's assembler merges the two operations, and for 16 bits has given the comparison's opposite.
fn compared_extremes(k: &mut Builder, a: &Known, b: &Known) {
    let ty = a.value.ty();
    for op in [BinaryOp::Min, BinaryOp::Max]
        .into_iter()
        .filter(|_| ty.is_int())
    {
        let extreme = k.op(ty, Op::Binary(op, a.value, b.value));
        expect_op(
            k,
            Type::Bool,
            Op::Compare(CompareOp::Eq, extreme, b.value),
            |id| {
                eval::compare(
                    CompareOp::Eq,
                    eval::binary(op, a.at(id), b.at(id)),
                    b.at(id),
                )
            },
        );
    }
}

/// NVIDIA's OpenCL compiler narrows such a maximum to 16 bits again.
fn compared_extremes_of_widened(k: &mut Builder, a: &Known) {
    if !a.value.ty().is_int() {
        return;
    }
    let (wide, least) = (k.op(Type::U64, Op::Cast(a.value)), Value::index(15));
    let most = k.op(Type::U64, Op::Binary(BinaryOp::Max, wide, least));
    let is_least = Op::Compare(CompareOp::Eq, most, least);
    expect_op(k, Type::Bool, is_least, |id| {
        let is_small = eval::cast(a.at(id), Type::U64).bits() <= 15;
        Const::new(Type::Bool, is_small.into())
    });
}

pub fn operations() -> Vec<Case> {
    let case = |ty: Type| {
        let (values, amounts) = (edge_values(ty), shift_amounts());
        let n = values.len();
        let mut k = launch_of(format!("operations_{ty}"), n * n * n);
        let [a, b, c] = [1, n, n * n].map(|run| Known::loaded(&mut k, &values, run));
        let amount = Known::loaded(&mut k, &amounts, n);
        let condition = Known::loaded(&mut k, &edge_values(Type::Bool), n * n);
        unary(&mut k, &a);
        binary(&mut k, &a, &b);
        compared_extremes_of_widened(&mut k, &a);
        shifts(&mut k, &a, &amount);
        select(&mut k, &condition, &a, &b);
        // Operands of its own, as a product that has a second use is not worth fusing.
        let [x, y] = [1, n].map(|run| Known::loaded(&mut k, &values, run));
        mul_add(&mut k, &x, &y, &c);
        k.finish()
    };
    all_types().map(case).collect()
}

pub fn constant_operands() -> Vec<Case> {
    let case = |ty: Type| {
        let values = edge_values(ty);
        let mut k = launch_of(format!("constants_{ty}"), values.len());
        let loaded = Known::loaded(&mut k, &values, 1);
        let amount = Known::loaded(&mut k, &shift_amounts(), 1);
        let condition = Known::loaded(&mut k, &edge_values(Type::Bool), 1);
        let constants: Vec<_> = special_values(ty)
            .into_iter()
            .map(Known::constant)
            .collect();
        for (position, constant) in constants.iter().enumerate() {
            let next = &constants[(position + 1) % constants.len()];
            unary(&mut k, constant);
            binary(&mut k, &loaded, constant);
            binary(&mut k, constant, &loaded);
            binary(&mut k, constant, next);
            shifts(&mut k, constant, &amount);
            shifts(&mut k, &loaded, &Known::constant(shift_amounts()[position]));
            select(&mut k, &condition, constant, next);
            let known_condition = Known::constant(Const::new(Type::Bool, position as u64));
            select(&mut k, &known_condition, constant, &loaded);
            mul_add(&mut k, constant, &loaded, next);
            compared_extremes(&mut k, &loaded, constant);
            convert(&mut k, constant);
        }
        k.finish()
    };
    all_types().map(case).collect()
}

/// A reciprocal that is slightly off shows next to the divisor's largest multiples.
pub fn constant_divisors() -> Vec<Case> {
    let case = |ty: Type| {
        let (min, max) = eval::int_range(ty);
        let of = |number: i128| Const::new(ty, number as u64);
        let mut divisors = edge_values(ty);
        divisors.extend([5, 6, 10, 14, 19, 641, 1000, 1_000_000_007, -3, -8, max / 3].map(of));
        divisors.retain(|divisor| !matches!(divisor.int(), 0 | -1));

        let mut dividends = edge_values(ty);
        for divisor in divisors.iter().map(|divisor| divisor.int()) {
            for multiple in [divisor, min - min % divisor, max - max % divisor] {
                dividends.extend([multiple - 1, multiple, multiple + 1].map(of));
            }
        }
        let mut k = launch_of(format!("divisors_{ty}"), dividends.len());
        let a = Known::loaded(&mut k, &dividends, 1);
        for divisor in divisors {
            for op in [BinaryOp::Div, BinaryOp::Rem] {
                let expected = |id| eval::binary(op, a.at(id), divisor);
                expect_op(
                    &mut k,
                    ty,
                    Op::Binary(op, a.value, divisor.into()),
                    expected,
                );
            }
        }
        k.finish()
    };
    all_types().filter(|ty| ty.is_int()).map(case).collect()
}

/// Operands of any size, and subnormal ones. Some have few ones or few zeros, so that results are exact or nearly halfway.
pub fn quotients_and_roots() -> Vec<Case> {
    const PAIRS: usize = 1 << 14;
    let case = |ty: Type| {
        let (mut random, fraction) = (fastrand::Rng::with_seed(3), (1 << ty.fraction_bits()) - 1);
        let mut operand = |_| {
            let (bits, tail) = (random.u64(..), fraction >> random.u32(..ty.fraction_bits()));
            let bits = [bits, bits, bits & !tail, bits | tail][random.usize(..4)];
            let near_one = bits & fraction | float(ty, 2f64.powi(random.i32(-3..30))).bits();
            let subnormal = (bits & fraction) >> random.u32(..ty.fraction_bits());
            Const::new(ty, [bits, near_one, subnormal][random.usize(..3)])
        };
        let mut k = launch_of(format!("quotients_{ty}"), PAIRS);
        let [a, b] = [(); 2]
            .map(|()| Known::loaded(&mut k, &Vec::from_iter((0..PAIRS).map(&mut operand)), 1));
        for a in [&a, &Known::constant(float(ty, 1.0))] {
            let quotient = |id| eval::binary(BinaryOp::Div, a.at(id), b.at(id));
            expect_op(
                &mut k,
                ty,
                Op::Binary(BinaryOp::Div, a.value, b.value),
                quotient,
            );
        }
        let root = |id| eval::unary(UnaryOp::Sqrt, a.at(id));
        expect_op(&mut k, ty, Op::Unary(UnaryOp::Sqrt, a.value), root);
        k.finish()
    };
    [Type::F32, Type::F64].map(case).into()
}

pub fn casts() -> Vec<Case> {
    let most = all_types().map(|ty| cast_values(ty).len()).max().unwrap();
    let mut k = launch_of("casts".into(), most);
    for ty in all_types() {
        let a = Known::loaded(&mut k, &cast_values(ty), 1);
        convert(&mut k, &a);
    }
    vec![k.finish()]
}

//! The comparisons of floats that the builder folds, against the values that random expressions really take.

use alpaka_ir::BinaryOp::{Add, Div, Max, Min, Mul, Shr, Sub};
use alpaka_ir::Type::{self, F32, F64, I8, I32, U8, U32, U64};
use alpaka_ir::UnaryOp::{Abs, Ceil, Floor, Neg, RoundEven, Sqrt, Trunc};
use alpaka_ir::{Builder, CompareOp, Const, Function, Op, Value, eval};
use fastrand::Rng;

const SAMPLES: usize = 64;
const EDGES: [f64; 12] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    0.1,
    255.0,
    -128.0,
    1e-45,
    3e38,
    1e308,
    f64::INFINITY,
    f64::NAN,
];

/// A value of the IR, and what it is in each run.
type Sampled = (Value, [Const; SAMPLES]);

fn float(ty: Type, number: f64) -> Const {
    eval::cast(Const::new(F64, number.to_bits()), ty)
}

fn known(number: Const) -> Sampled {
    (number.into(), [number; SAMPLES])
}

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

fn binary(ir: &mut Builder, op: alpaka_ir::BinaryOp, (a, x): Sampled, (b, y): Sampled) -> Sampled {
    (
        ir.binary(op, a, b),
        std::array::from_fn(|run| eval::binary(op, x[run], y[run])),
    )
}

fn cast(ir: &mut Builder, (a, x): Sampled, ty: Type) -> Sampled {
    (ir.cast(a, ty), x.map(|x| eval::cast(x, ty)))
}

fn from_integer(ir: &mut Builder, rng: &mut Rng, ty: Type) -> Sampled {
    let source = pick(rng, &[U8, I8, U32, I32, U64]);
    let bits = |_| {
        let any = rng.u64(..);
        Const::new(source, pick(rng, &[0, u64::MAX, 127, 128, 1 << 31, any]))
    };
    let mut integer: Sampled = (ir.function.reg(source).into(), std::array::from_fn(bits));
    for _ in 0..rng.u8(..4) {
        let own = integer.0.ty();
        integer = match rng.u8(..3) {
            0 => binary(ir, Shr, integer, known(Const::new(U32, rng.u64(..8)))),
            1 => binary(
                ir,
                Add,
                integer,
                known(Const::new(own, pick(rng, &[1, 128, 200]))),
            ),
            _ => cast(ir, integer, pick(rng, &[U8, I8, U32, I32, U64])),
        };
    }
    cast(ir, integer, ty)
}

fn derived(ir: &mut Builder, rng: &mut Rng, values: &[Sampled]) -> Sampled {
    let [a, b, c] = [(); 3].map(|()| pick(rng, values));
    let ty = a.0.ty();
    match rng.u8(..8) {
        0 => known(float(ty, pick(rng, &EDGES))),
        1 => from_integer(ir, rng, ty),
        2 => {
            let op = pick(rng, &[Abs, Neg, Sqrt, Floor, Ceil, Trunc, RoundEven]);
            (ir.unary(op, a.0), a.1.map(|x| eval::unary(op, x)))
        }
        3 => (
            ir.op(ty, Op::MulAdd(a.0, b.0, c.0)),
            std::array::from_fn(|run| eval::mul_add(a.1[run], b.1[run], c.1[run])),
        ),
        4 => {
            let other = cast(ir, a, if ty == F32 { F64 } else { F32 });
            cast(ir, other, ty)
        }
        _ => binary(ir, pick(rng, &[Add, Sub, Mul, Div, Min, Max]), a, b),
    }
}

#[test]
fn a_folded_comparison_holds_for_every_value() {
    let mut folded = 0;
    for seed in 0..1500 {
        let (mut rng, mut ir) = (Rng::with_seed(seed), Builder::new(Function::default()));
        let ty = pick(&mut rng, &[F32, F64]);
        let any = (
            ir.function.reg(ty).into(),
            std::array::from_fn(|run| float(ty, EDGES[run % EDGES.len()])),
        );
        let mut values = vec![any, from_integer(&mut ir, &mut rng, ty)];
        for _ in 0..12 {
            let (value, samples) = derived(&mut ir, &mut rng, &values);
            values.push((value, samples));
            for other in [pick(&mut rng, &values), known(pick(&mut rng, &samples))] {
                let op = pick(
                    &mut rng,
                    &[CompareOp::Eq, CompareOp::Ne, CompareOp::Lt, CompareOp::Le],
                );
                let mut pair = [(value, samples), other];
                rng.shuffle(&mut pair);
                let [(a, x), (b, y)] = pair;
                if let Value::Const(truth) = ir.compare(op, a, b) {
                    folded += usize::from(value.known().is_none());
                    for (x, y) in x.into_iter().zip(y) {
                        assert_eq!(
                            eval::compare(op, x, y),
                            truth,
                            "seed {seed}: {x:?} {op:?} {y:?}"
                        );
                    }
                }
            }
        }
    }
    assert!(folded > 1000, "only {folded} comparisons were folded");
}

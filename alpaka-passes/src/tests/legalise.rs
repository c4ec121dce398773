//! The legalisations that a target asks for. No clean-up follows them, here as in the pipeline.

use super::interpret::stores;
use super::parse::parse;
use crate::legalise;
use alpaka_ir::backend::{Inverse, Legalisations, RoundingGuard};
use alpaka_ir::{Const, Program, Type, eval};

const NONE: Legalisations = Legalisations::NONE;

/// Also checks that a target which asks for nothing gets `before` as it is.
#[track_caller]
fn check(wanted: Legalisations, params: &str, before: &str, after: &str) {
    let function = parse(&format!("kernel ({params}) {{\n{before}\n}}"));
    let program = Program::new(function, vec![1]).unwrap();
    assert_eq!(
        legalise(&program, NONE).unwrap().function(),
        program.function()
    );
    let got = legalise(&program, wanted).unwrap().function().to_string();
    let body = got.lines().skip(1).map(str::trim);
    assert!(
        body.eq(after.lines().map(str::trim).chain(["}"])),
        "the pass gave:\n{got}"
    );
}

#[test]
fn shifts_are_masked_to_the_width_of_what_is_shifted() {
    check(
        Legalisations {
            mask_shifts: true,
            ..NONE
        },
        "%0: u64, %1: u32",
        "%2: u64 = shl %0, %1
         %3: u8 = shr 200u8, 11u32",
        "%4: u32 = and %1, 63u32
         %2: u64 = shl %0, %4
         %3: u8 = shr 200u8, 3u32",
    );
}

#[test]
fn only_comparisons_of_bools_become_logic() {
    check(
        Legalisations {
            expand_bool_comparisons: true,
            ..NONE
        },
        "%0: u32",
        "%1: bool = lt %0, 5u32
         %2: bool = ne %1, true
         %3: bool = le %1, %2",
        "%1: bool = lt %0, 5u32
         %2: bool = xor %1, true
         %4: bool = not %1
         %3: bool = or %4, %2",
    );
}

#[test]
fn only_divisors_that_can_trap_are_guarded() {
    check(
        Legalisations {
            guard_divisors: true,
            ..NONE
        },
        "%0: i32, %1: i32, %2: f32",
        "%3: i32 = rem %0, %1
         %4: i32 = div %0, 7i32
         %5: f32 = div %2, %2",
        "%6: bool = eq %1, 0i32
         %7: bool = eq %0, -2147483648i32
         %8: bool = eq %1, -1i32
         %9: bool = and %7, %8
         %10: bool = or %6, %9
         %11: i32 = select %10, 1i32, %1
         %3: i32 = rem %0, %11
         %4: i32 = div %0, 7i32
         %5: f32 = div %2, %2",
    );
}

#[test]
fn min_and_max_of_floats_mind_nans_and_zeros() {
    check(
        Legalisations {
            expand_min_max: true,
            ..NONE
        },
        "%0: u32, %1: f32, %2: f32",
        "%3: u32 = max %0, 4u32
         %4: f32 = min %1, %2",
        "%5: bool = lt 4u32, %0
         %3: u32 = select %5, %0, 4u32
         %6: bool = lt %1, %2
         %7: u32 = bitcast %1
         %8: bool = eq %7, 2147483648u32
         %9: bool = eq %1, %2
         %10: bool = and %8, %9
         %11: bool = or %6, %10
         %12: bool = ne %2, %2
         %13: bool = or %11, %12
         %4: f32 = select %13, %1, %2",
    );
}

#[test]
fn a_cast_to_an_integer_sees_only_floats_in_range() {
    check(
        Legalisations {
            saturate_casts: true,
            ..NONE
        },
        "%0: f32",
        "%1: i8 = cast %0
         %2: f64 = cast %0",
        "%3: bool = lt -128.0f32, %0
         %4: bool = lt %0, 128.0f32
         %5: bool = and %3, %4
         %6: f32 = select %5, %0, 0.0f32
         %7: i8 = cast %6
         %8: bool = le %0, -128.0f32
         %9: i8 = select %8, -128i8, %7
         %10: bool = le 128.0f32, %0
         %1: i8 = select %10, 127i8, %9
         %2: f64 = cast %0",
    );
}

#[test]
fn guarded_floats_bypass_a_rounding() {
    let check = |guard, after| {
        let wanted = Legalisations {
            guard_rounding: Some(guard),
            ..NONE
        };
        check(wanted, "%0: f32", "%1: f32 = floor %0", after);
    };
    check(
        RoundingGuard::Nan,
        "%2: bool = ne %0, %0
         %3: f32 = floor %0
         %1: f32 = select %2, %0, %3",
    );
    check(
        RoundingGuard::NanAndLarge,
        "%2: f32 = abs %0
         %3: bool = lt %2, 8388608.0f32
         $4 = %0
         if %3 {
           %5: f32 = floor %0
           $4 = %5
         }
         %1: f32 = $4",
    );
}

#[test]
fn sums_round_the_types_that_are_asked_for_as_the_operations_do() {
    let wanted = |expand_rounding| Legalisations {
        expand_rounding,
        ..NONE
    };
    let near = |x: f64| [x - 1.0, x - 0.5, x, x + 1.0];
    let sizes = [0.0, 0.25, 0.5, 1.5, 2.5, 1e300].into_iter();
    let sizes = sizes.chain(near(2f64.powi(23))).chain(near(2f64.powi(52)));
    for x in sizes.flat_map(|size| [size, -size]) {
        for (ty, own, other) in [
            ("f32", &[Type::F32], &[Type::F64]),
            ("f64", &[Type::F64], &[Type::F32]),
        ] {
            for rounding in ["floor", "ceil", "trunc", "roundeven"] {
                let function = parse(&format!(
                    "kernel (%0: *global) {{
                       %1: {ty} = cast {x}f64
                       %2: {ty} = {rounding} %1
                       store %0, %2
                     }}"
                ));
                let program = Program::new(function, vec![1]).unwrap();
                let [expanded, kept] =
                    [own, other].map(|types| legalise(&program, wanted(types)).unwrap());
                assert_eq!(kept.function(), program.function());
                assert!(!expanded.function().to_string().contains(rounding));
                assert_eq!(
                    stores(expanded.function(), 1),
                    stores(program.function(), 1),
                    "{rounding} of {x}{ty}"
                );
            }
        }
    }
}

#[test]
fn a_widened_multiply_add_rounds_once() {
    let wanted = Legalisations {
        widen_mul_add: true,
        ..NONE
    };
    // The product is a tie of `f32`, which an addend that `f64` loses must break.
    let (near_one, tiny) = (1.0 + 0.5f32.powi(12), 0.5f32.powi(80));
    let edges = [0.0, 1.0, near_one, tiny, 1e-45, f32::MAX, f32::INFINITY];
    let edges = Vec::from_iter(edges.into_iter().flat_map(|x| [x, -x]));
    let mut random = fastrand::Rng::with_seed(1);
    let mut cases = Vec::from_iter((0..2000).map(|_| {
        let [a, b] = [(); 2].map(|()| f32::from_bits(random.u32(..) & !0xFFF));
        [
            a,
            b,
            a * b * (random.f32() - 0.5) * 0.5f32.powi(random.i32(-2..60)),
        ]
    }));
    for (&a, &b) in edges.iter().flat_map(|a| std::iter::repeat(a).zip(&edges)) {
        cases.extend(edges.iter().map(|&c| [a, b, c]));
    }
    for operands in cases {
        let [a, b, c] = operands.map(f32::to_bits);
        let function = parse(&format!(
            "kernel (%0: *global) {{
               %1: f32 = bitcast {a}u32
               %2: f32 = bitcast {b}u32
               %3: f32 = bitcast {c}u32
               %4: f32 = mul_add %1, %2, %3
               store %0, %4
             }}"
        ));
        let program = Program::new(function, vec![1]).unwrap();
        let widened = legalise(&program, wanted).unwrap();
        assert!(!widened.function().to_string().contains("mul_add"));
        let bits = stores(widened.function(), 1).into_values().next().unwrap();
        let [a, b, c] = [a, b, c].map(|bits| Const::new(Type::F32, bits.into()));
        let exact = eval::mul_add(a, b, c).bits();
        let [found, expected] = [bits, exact]
            .map(|bits| Some(bits).filter(|&bits| !f32::from_bits(bits as u32).is_nan()));
        assert_eq!(found, expected, "{operands:?}");
    }
}

/// Each thread divides two floats of any size and sign, which it makes from its number.
#[test]
fn quotients_that_start_from_roots_are_rounded_correctly() {
    let function = parse(
        "kernel (%0: *global) {
          %1: u32 = thread
          %2: u32 = mul %1, 2654435761u32
          %3: u32 = mul %1, 2246822519u32
          %4: f32 = bitcast %2
          %5: f32 = bitcast %3
          %6: f32 = div %4, %5
          %7: bool = eq %6, %6
          %8: u32 = bitcast %6
          %9: u32 = select %7, %8, 1u32
          %10: u64 = cast %1
          %11: *global = %0 + %10 * 4u64
          store %11, %9
        }",
    );
    let wanted = Legalisations {
        refine_quotients: Some(Inverse::SquaredRsqrt),
        ..NONE
    };
    let program = Program::new(function, vec![1024]).unwrap();
    let refined = legalise(&program, wanted).unwrap();
    assert!(refined.function().to_string().contains("rsqrt"));
    assert!(stores(refined.function(), 1024) == stores(program.function(), 1024));
}

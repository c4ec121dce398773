//! The rarer numbers of core, and the rarer methods of the usual ones.

use crate::harness::pairs;
use std::num::{NonZeroU32, Wrapping};

const EDGES: [u64; 9] = [
    0,
    1,
    2,
    63,
    0xFFFF_FFFF,
    1 << 32,
    i64::MAX as u64,
    1 << 63,
    u64::MAX,
];

#[test]
fn wide_integers_carry_between_their_halves() {
    same_as_rust!(pairs(&EDGES), |(a, b): (u64, u64)| {
        let (x, y) = (u128::from(a) << 64 | u128::from(b), u128::from(b) * 3 + 1);
        let halves = |wide: u128| [(wide >> 64) as u64, wide as u64];
        let signed = (x as i128 / y as i128) ^ (x as i128 >> (b % 128));
        let wides = [
            x.wrapping_mul(y),
            x.wrapping_sub(y),
            x / y,
            x % y,
            x << (a % 128),
            signed as u128,
            x.min(y),
        ];
        (
            wides.map(halves),
            x.leading_zeros(),
            x as f64,
            (x as i128) < 5,
            x.checked_add(y).is_some(),
        )
    });
}

#[test]
fn conversions_check_their_range() {
    same_as_rust!(EDGES, |a: u64| {
        let narrow: Result<i32, _> = a.try_into();
        (
            narrow.unwrap_or(-1),
            u8::try_from(a as i64).is_ok(),
            usize::try_from(a as i32).is_ok(),
        )
    });
}

#[test]
fn rare_methods_of_integers_are_those_of_std() {
    same_as_rust!(pairs(&EDGES), |(a, b): (u64, u64)| {
        let (x, y) = (a as i64, b as i64);
        (
            [
                a.isqrt(),
                a.midpoint(b),
                a.unbounded_shl(b as u32),
                a.checked_next_power_of_two().unwrap_or(3),
                a.to_be(),
            ],
            [
                x.midpoint(y),
                x.saturating_add_unsigned(b),
                x.wrapping_sub_unsigned(b),
            ],
            [
                a.checked_ilog10().unwrap_or(99),
                a.checked_ilog(b).unwrap_or(99),
            ],
        )
    });
}

#[test]
fn rare_methods_of_floats_are_those_of_std() {
    let values = [
        0.0,
        -0.0,
        1.5,
        -3.0,
        f32::MAX,
        f32::MIN_POSITIVE,
        f32::INFINITY,
    ];
    same_as_rust!(pairs(&values), |(a, b): (f32, f32)| {
        [
            a.next_up(),
            a.next_down(),
            a.midpoint(b),
            a.to_radians(),
            a.to_degrees(),
            f32::from_be_bytes(b.to_be_bytes()),
        ]
    });
}

#[test]
fn characters_have_their_ascii_methods() {
    same_as_rust!(
        [0, 48, 57, 65, 102, 122, 0xE9, 0xD800, 0x11_0000],
        |code: u32| {
            let c = char::from_u32(code).unwrap_or('?');
            (
                c.to_ascii_uppercase() as u32,
                c.to_digit(16).unwrap_or(99),
                matches!(c, 'a'..='f' | '?'),
                c.is_ascii_digit(),
            )
        }
    );
}

#[test]
fn wrappers_keep_their_promises() {
    same_as_rust!([0, 7, u32::MAX], |n: u32| {
        let mut state = Wrapping(n) * Wrapping(2_654_435_761) + Wrapping(1);
        state ^= state >> 15;
        (
            state.0,
            NonZeroU32::new(n).map_or(0, |divisor| 100 / divisor + divisor.get() % 2),
        )
    });
}

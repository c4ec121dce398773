//! Integers: every operator and method at every width, on the edges of its range.

use crate::harness::pairs;

#[test]
fn division_rounds_towards_zero() {
    gives!(|(a, b): (i32, i32)| (a / b, a % b);
        (-7, 2) => (-3, -1), (7, -2) => (-3, 1), (-1, 512) => (0, -1), (16777217, 1) => (16777217, 0), (i32::MAX, 1 << 30) => (1, 1073741823));
    gives!(|(a, b): (u32, u32)| a / b; (u32::MAX, 2) => 2147483647);
}

#[test]
fn bad_divisions_fault_in_every_profile() {
    faults!((1, 0), |(a, b): (i32, i32)| a / b, "divide by zero");
    faults!((1, 0), |(a, b): (u8, u8)| a % b, "divisor of zero");
    faults!(
        (i32::MIN, -1),
        |(a, b): (i32, i32)| a / b,
        "divide with overflow"
    );
    faults!(
        (i64::MIN, -1),
        |(a, b): (i64, i64)| a % b,
        "remainder with overflow"
    );
    faults!(
        (i8::MIN, -1),
        |(a, b): (i8, i8)| a.rem_euclid(b),
        "-128 by -1"
    );
    faults!((3, 0), |(a, b): (usize, usize)| a.div_ceil(b), "3 by 0");
    faults!(
        (3, 0),
        |(a, b): (u16, u16)| a.wrapping_div(b),
        "divide by zero"
    );
    faults!(0, |a: u32| a.ilog2(), "must be positive");
}

#[test]
fn shifts_follow_sign_and_width() {
    gives!(|(a, n): (i8, u8)| (a >> n, a as i16 >> n, a as i32 >> n, a as i64 >> n); (-100, 2) => (-25, -25, -25, -25));
    gives!(|(a, n): (u8, i64)| a >> n; (156, 2) => 39);
    gives!(|(a, n): (u32, u32)| (a.wrapping_shl(n), (a as u8).wrapping_shl(n - 24)); (3, 33) => (6, 6));
    gives!(|(a, n): (u64, u8)| a << n; (1, 40) => 1099511627776);
}

#[test]
fn a_widened_value_keeps_its_own_sign_in_a_shift() {
    same_as_rust!([1 << 31, u32::MAX, 5], |x: u32| {
        let (unsigned, signed) = (x as i64, x as i32 as u64);
        (
            unsigned << 3,
            signed << 3,
            unsigned * 8 >= 100,
            signed.wrapping_mul(8) >> 60,
            unsigned >> 1,
            signed >> 33,
        )
    });
}

#[test]
fn narrow_values_keep_their_width() {
    gives!(|(a, b, c): (u16, u8, i8)| (a - b as u16, c as u32, b as i32, b.wrapping_add(100) / 2, (a - 200).wrapping_mul(300) as u32, !(b / 40) as u32);
        (500, 200, -3) => (300, 4294967293, 200, 22, 24464, 250));
}

#[test]
fn overflow_and_carry_are_reported() {
    gives!(|(a, b): (u32, i8)| (a.overflowing_sub(7), b.overflowing_add(100), b.saturating_add(100)); (5, 100) => ((4294967294, true), (-56, true), 127));
    gives!(|x: i32| x.wrapping_add(1) > x; i32::MAX => false);
    gives!(|(a, b): ([u32; 3], [u32; 3])| {
        let (mut difference, mut borrow) = ([0; 3], false);
        for limb in 0..3 {
            let (partial, first) = a[limb].overflowing_sub(b[limb]);
            let (whole, second) = partial.overflowing_sub(borrow as u32);
            (difference[limb], borrow) = (whole, first | second);
        }
        (difference, borrow)
    }; ([0, 0, 1], [1, 0, 0]) => ([u32::MAX, u32::MAX, 0], false));
}

#[test]
#[cfg(debug_assertions)]
fn overflow_faults_in_a_debug_build() {
    faults!(i32::MAX, |a: i32| a + 1, "add with overflow");
    faults!(0, |a: u8| a - 1, "subtract with overflow");
    faults!(1 << 32, |a: u64| a * a, "multiply with overflow");
    faults!(i16::MIN, |a: i16| -a, "negate with overflow");
    faults!(i16::MIN, |a: i16| a.abs(), "negate with overflow");
    faults!(33, |n: u32| 3u32 << n, "shift left with overflow");
    faults!(-1, |n: i8| 3u64 >> n, "shift right with overflow");
    faults!(16, |a: u8| a.pow(2), "multiply with overflow");
}

#[test]
#[cfg(not(debug_assertions))]
fn overflow_wraps_in_a_release_build() {
    gives!(|a: i32| (a + 1, a * 2, -(a + 1), (a + 1).abs(), (a as u8).pow(2)); i32::MAX => (i32::MIN, -2, i32::MIN, i32::MIN, 1));
    gives!(|n: u32| (3u32 << n, 6u8 >> n, 0 - n); 33 => (6, 3, u32::MAX - 32));
}

#[test]
#[allow(clippy::unnecessary_cast, reason = "that is what is tested")]
fn literals_take_their_type_from_later_use() {
    gives!(|one: u64| { let k = 5_000_000_000; one + k }; 1 => 5000000001);
    gives!(|a: u8| { let k = 200; a.wrapping_add(k) }; 100 => 44);
    gives!(|a: u8| (3_000_000_000 as u64 + a as u64, -2147483648 + a as i32, !0 as u64, b'a' + a, 'b' as u32); 0 => (3000000000, i32::MIN, u64::MAX, 97, 98));
}

macro_rules! edges {
    ($int:ident) => {
        [
            0,
            1,
            2,
            3,
            7,
            10,
            100,
            $int::MAX / 3,
            $int::MAX / 2 + 1,
            $int::MAX - 1,
            $int::MAX,
            $int::MIN,
            $int::MIN + 1,
            !0,
            !1,
            !6,
            !99,
        ]
    };
}

macro_rules! widths {
    ($($test:ident: $int:ident $extra:ident;)*) => {$(
        #[test]
        fn $test() {
            let all = pairs::<$int>(&edges!($int));
            same_as_rust!(all, |(a, b): ($int, $int)| (
                [a & b, a | b, a ^ b, !a, a.min(b), a.max(b), a.clamp(b.min(9), 9), a.wrapping_neg(), a.swap_bytes(), a.reverse_bits()],
                [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.saturating_add(b), a.saturating_sub(b), a.saturating_mul(b)],
                [a.overflowing_add(b), a.overflowing_sub(b), a.overflowing_mul(b), a.overflowing_neg()],
                [a == b, a != b, a < b, a <= b, a > b, a >= b, a.cmp(&b) == std::cmp::Ordering::Less],
                [a.count_ones(), a.count_zeros(), a.leading_zeros(), a.leading_ones(), a.trailing_zeros(), a.trailing_ones(), a.max(1).ilog2()],
                [a.checked_add(b), a.checked_sub(b), a.checked_mul(b), a.checked_div(b), a.checked_rem(b), a.checked_div_euclid(b), a.checked_rem_euclid(b), a.checked_neg()]
                    .into_iter().fold(0u64, |hash, value| hash.rotate_left(9) ^ value.map_or(77, |value| value as u64)),
                a.abs_diff(b),
                (a as i8, a as u8, a as i16, a as u16, a as i32, a as u32, (a as i64, a as u64), (a as f32, a as f64)),
            ));
            same_as_rust!(all, |(a, b): ($int, $int)| {
                let (amount, exponent, divisor) = (b as u32, b as u32 % 70, if b == 0 { 5 } else { b });
                (
                    [a.wrapping_shl(amount), a.wrapping_shr(amount), a.rotate_left(amount), a.rotate_right(amount), a << (b & 7), a >> (b & 7)],
                    [a.overflowing_shl(amount), a.overflowing_shr(amount), a.overflowing_pow(exponent), a.overflowing_div(divisor), a.overflowing_rem(divisor)],
                    [a.wrapping_pow(exponent), a.saturating_pow(exponent), (a % 3).pow(exponent % 7), a.wrapping_div(divisor), a.wrapping_rem(divisor), a.saturating_div(divisor)],
                    [a.checked_shl(amount).unwrap_or(3), a.checked_shr(amount).unwrap_or(3), a.checked_pow(exponent).unwrap_or(3)],
                    [(a / 2) / divisor, (a / 2) % divisor, (a / 2).div_euclid(divisor), (a / 2).rem_euclid(divisor), a / 7, a % 10],
                )
            });
            $extra!($int, all);
        }
    )*};
}

macro_rules! signed {
    ($int:ident, $all:ident) => {
        same_as_rust!($all, |(a, b): ($int, $int)| (
            [
                a.signum(),
                a.wrapping_abs(),
                a.saturating_abs(),
                a.saturating_neg(),
                (a / 2).abs(),
                -(a / 2),
                a.checked_abs().unwrap_or(b)
            ],
            (
                a.is_positive(),
                a.is_negative(),
                a.unsigned_abs(),
                a.cast_unsigned(),
                a.overflowing_abs()
            ),
        ))
    };
}

macro_rules! unsigned {
    ($int:ident, $all:ident) => {
        same_as_rust!($all, |(a, b): ($int, $int)| (
            [
                a.div_ceil(b.max(1)),
                (a / 2).next_power_of_two(),
                (a / 2).next_multiple_of(b / 2 + 1)
            ],
            [
                a.wrapping_add_signed(b.cast_signed()),
                a.saturating_add_signed(b.cast_signed()),
                a.checked_add_signed(b.cast_signed()).unwrap_or(3)
            ],
            (a.is_power_of_two(), a.is_multiple_of(b)),
        ))
    };
}

widths! {
    all_of_i8: i8 signed;
    all_of_i16: i16 signed;
    all_of_i32: i32 signed;
    all_of_i64: i64 signed;
    all_of_isize: isize signed;
    all_of_u8: u8 unsigned;
    all_of_u16: u16 unsigned;
    all_of_u32: u32 unsigned;
    all_of_u64: u64 unsigned;
    all_of_usize: usize unsigned;
}

#[test]
fn bools_and_compound_assignment() {
    same_as_rust!(pairs(&[false, true]), |(a, b): (bool, bool)| [
        a & b,
        a | b,
        a ^ b,
        !a,
        a == b,
        a <= b,
        a && b,
        a || b,
        u8::from(a) == b as u8
    ]);
    same_as_rust!([(40u32, 3u32), (9, 9)], |(a, b): (u32, u32)| {
        let (mut x, by_reference) = (a, &b);
        x += by_reference;
        x -= 1;
        x *= b;
        x /= 2;
        x %= 1000;
        x <<= 3u8;
        x >>= 1i64;
        x |= 5;
        x &= !2;
        x ^= by_reference + a;
        x
    });
}

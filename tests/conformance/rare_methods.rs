//! The methods of std that few kernels call, each against std's own.

#![allow(
    clippy::unnecessary_lazy_evaluations,
    clippy::unnecessary_result_map_or_else,
    clippy::type_complexity,
    reason = "each method is to be called"
)]

use crate::harness::pairs;
use std::num::Wrapping;
use std::ops::{ControlFlow, RangeInclusive};
use std::time::Duration;

const SIGNED: [i16; 7] = [i16::MIN, -300, -1, 0, 7, 1000, i16::MAX];
const UNSIGNED: [u32; 6] = [0, 1, 9, 1000, 1 << 31, u32::MAX];
const WORDS: &[&str] = &["", "größer", "a€𝄞", "öl"];

#[test]
fn of_signed_integers() {
    same_as_rust!(pairs(&SIGNED), |(a, b): (i16, i16)| (
        [
            a.checked_add_unsigned(b as u16),
            a.checked_sub_unsigned(b as u16),
            a.checked_isqrt()
        ]
        .map(|result| result.unwrap_or(77)),
        [
            a.overflowing_add_unsigned(b as u16),
            a.overflowing_sub_unsigned(b as u16),
            a.overflowing_div_euclid(b | 1),
            a.overflowing_rem_euclid(b | 1)
        ],
        [
            a.saturating_sub_unsigned(b as u16),
            a.wrapping_add_unsigned(b as u16),
            a.wrapping_div_euclid(b | 1),
            a.wrapping_rem_euclid(b | 1)
        ],
        [
            a.unbounded_shr(b as u32),
            (a / 2).strict_add(b / 2),
            (a / 2).strict_sub(b / 2),
            (a / 256).strict_mul(b / 256),
            (-Wrapping(a)).0
        ],
        [
            i16::from_be(a),
            i16::from_le(a.to_le()),
            i16::from_le_bytes(a.to_be_bytes()),
            i16::from_ne_bytes(b.to_ne_bytes())
        ],
    ));
}

#[test]
fn of_unsigned_integers() {
    same_as_rust!(pairs(&UNSIGNED), |(a, b): (u32, u32)| (
        [
            a.carrying_add(b, true),
            a.borrowing_sub(b, true),
            a.overflowing_add_signed(b as i32),
            a.overflowing_sub_signed(b as i32)
        ],
        [a.carrying_mul(b, a), a.carrying_mul_add(b, a, b)],
        [
            a.saturating_sub_signed(b as i32),
            a.wrapping_sub_signed(b as i32),
            a.max(1).ilog(b.max(2)),
            a.max(1).ilog10()
        ],
        [
            a.checked_ilog2().unwrap_or(77),
            a.checked_next_multiple_of(b).unwrap_or(77),
            a.checked_sub_signed(b as i32).unwrap_or(77)
        ],
        a.checked_signed_diff(b).unwrap_or(77),
    ));
}

#[test]
fn of_wide_integers() {
    same_as_rust!(
        pairs(&[i128::MIN, -(5 << 70), -1, 0, 3, 1 << 64, i128::MAX]),
        |(a, b): (i128, i128)| (
            [
                a.checked_div(b).unwrap_or(77),
                a.checked_rem(b).unwrap_or(77),
                a.checked_neg().unwrap_or(77),
                a.checked_pow(b as u32 % 100).unwrap_or(77)
            ],
            [
                (a / 2).div_euclid(b | 1),
                a.signum(),
                a.wrapping_shl(b as u32),
                a.wrapping_shr(b as u32),
                a.swap_bytes(),
                a.reverse_bits()
            ],
            [
                (a as u128).isqrt(),
                (a as u128).div_ceil(b as u128 | 2),
                u128::from_le_bytes(a.to_le_bytes()),
                (a as u128).checked_div(b as u128).unwrap_or(77)
            ],
            (
                (a as u128).is_power_of_two(),
                a.is_negative(),
                a.is_positive(),
                a.max(1).ilog2()
            ),
        )
    );
}

#[test]
fn of_options_results_and_orderings() {
    same_as_rust!(pairs(&[0u8, 3, 200]), |(a, b): (u8, u8)| {
        let (mut first, mut second) = (a.checked_sub(b), a.checked_add(b));
        let mut result = first.ok_or_else(|| b / 2);
        let before = [
            first.xor(second).unwrap_or(9),
            first.or_else(|| b.checked_mul(2)).unwrap_or(9),
            first.map_or_else(|| a / 3, |x| x / 2),
        ];
        if let Some(value) = second.as_mut() {
            *value /= 2;
        }
        *first.get_or_insert(4) /= 2;
        *second.get_or_insert_with(|| a / 5) /= 3;
        if let Err(error) = result.as_mut() {
            *error += 1;
        }
        let mut seen = 0;
        let recovered = result
            .inspect_err(|&error| seen = error)
            .or_else(|error| if error > 50 { Err(error) } else { Ok(1) });
        let order = (a / 100).cmp(&(b / 100)).then_with(|| b.cmp(&a));
        (
            before,
            [
                first.unwrap(),
                second.unwrap(),
                seen,
                recovered.map_or_else(|error| error / 2, |value| value),
            ],
            [result.is_ok_and(|x| x > 0), result.is_err_and(|x| x > 50)],
            [
                order.is_eq(),
                order.is_ne(),
                order.is_lt(),
                order.is_le(),
                order.is_gt(),
                order.is_ge(),
            ],
        )
    });
}

/// NVIDIA's Vulkan driver makes one instruction of such a test and difference, and gets it wrong.
#[test]
#[allow(clippy::implicit_saturating_sub)]
fn of_the_rest_of_a_length() {
    same_as_rust!(pairs(&[0u64, 2, 6, 7, 1 << 40]), |(a, b): (u64, u64)| {
        [
            if b < 6 { 6 - b } else { 0 },
            if a > b { a - b } else { 0 },
            6u64.saturating_sub(a.min(6)),
            a.max(b) - b,
        ]
    });
}

#[test]
fn of_slices() {
    let inputs = [
        ([5, 1, 4, 9, 2, 8], 0),
        ([1, 2, 3, 5, 8, 13], 2),
        ([7, 6, 5, 4, 3, 0], 6),
        ([0, 1, 2, 3, 4, 9], 7),
    ];
    same_as_rust!(inputs, |(items, n): ([i32; 6], usize)| {
        let (part, mut sorted) = (&items[..n.min(6)], items);
        sorted.sort_unstable_by_key(|item| *item);
        let found = |result: Result<usize, usize>| (result.is_ok(), result.unwrap_or_else(|at| at));
        (
            [
                part.first_chunk::<2>().map_or(-1, |pair| pair[1]),
                part.last_chunk::<3>().map_or(-1, |three| three[0]),
                part.split_first()
                    .map_or(-1, |(first, rest)| first + rest.len() as i32),
            ],
            items
                .split_at_checked(n)
                .map_or(99, |(_, right)| right.len()),
            [
                found(sorted.binary_search(&(n as i32))),
                found(sorted.binary_search_by_key(&8, |item| item * 2)),
            ],
            [
                part.is_sorted_by(|a, b| a > b),
                part.is_sorted_by_key(|item| -item),
                part.iter().is_sorted_by(|a, b| a < b),
                part.iter().is_sorted_by_key(|item| *item / 4),
            ],
        )
    });
    same_as_rust!(inputs, |(items, n): ([i32; 6], usize)| {
        let (mut ends, mut halves, mut grid, mut counter) = (items, items, [items, items], 0);
        if let Some(first) = ends[..n.min(6)].first_mut() {
            *first += 10;
        }
        if let Some(last) = ends[..n.min(6)].last_mut() {
            *last += 100;
        }
        if let Some((last, rest)) = ends.as_mut_slice().split_last_mut() {
            *last -= rest[0];
        }
        if let Some((left, right)) = halves.split_at_mut_checked(n) {
            let len = left.len().min(right.len());
            left[..len].swap_with_slice(&mut right[..len]);
        }
        grid.as_flattened_mut()[4..8].clone_from_slice(&items[..4]);
        grid[1].as_chunks_mut::<4>().1.fill_with(|| {
            counter += 1;
            counter
        });
        for item in grid[0].each_mut() {
            *item *= 2;
        }
        let (mut by, mut by_key) = (items, items);
        let middle = [
            *by.select_nth_unstable_by(n % 6, |a, b| b.cmp(a)).1,
            *by_key.select_nth_unstable_by_key(n % 6, |item| *item).1,
        ];
        (ends, halves, grid, middle)
    });
}

#[test]
fn of_iterators() {
    same_as_rust!([0, 2, 9], |n: usize| {
        let items = [3, 1, 4, 1, 5, 9];
        let (mut all, range) = (items.iter().copied(), n..=7);
        let from_back = [
            all.nth_back(n),
            all.next_back(),
            (0..8).step_by(3).nth_back(n),
            (0..9).filter(|x| x % 2 == 1).nth_back(n),
        ];
        let hints = [
            all.size_hint(),
            items.iter().filter(|x| **x > 2).size_hint(),
            (0..n).chain(0..2).skip(1).size_hint(),
        ];
        (
            from_back.map(|item| item.unwrap_or(-1)),
            hints.map(|(least, most)| (least, most.unwrap_or(99))),
            *range.start(),
            *range.end(),
        )
    });
}

#[test]
fn of_characters() {
    same_as_rust!(Vec::from_iter(0..=255), |byte: u8| {
        let (character, mut lower, mut upper) = (char::from(byte), byte, char::from(byte));
        lower.make_ascii_lowercase();
        upper.make_ascii_uppercase();
        (
            [
                byte.is_ascii_alphanumeric(),
                byte.is_ascii_control(),
                byte.is_ascii_graphic(),
                byte.is_ascii_hexdigit(),
                byte.is_ascii_punctuation(),
            ],
            [
                character.is_ascii_uppercase(),
                character.is_ascii_whitespace(),
                character.is_digit(12),
                byte.eq_ignore_ascii_case(&b'K'),
            ],
            [
                lower as u32,
                upper as u32,
                character.to_ascii_lowercase() as u32,
                char::from_digit(byte.into(), 16).map_or(0, u32::from),
            ],
            (
                character.len_utf8(),
                "ACGT".bytes().position(|base| base == byte).unwrap_or(4),
            ),
        )
    });
}

#[test]
fn of_generic_floats() {
    #[alpaka::device]
    fn limits<T: num_traits::Float>(x: T) -> [T; 6] {
        [
            T::epsilon(),
            T::min_positive_value(),
            T::nan(),
            T::neg_infinity(),
            T::neg_zero(),
            x.log(x),
        ]
    }
    gives!(|x: f32| limits(x); 8.0 => [f32::EPSILON, f32::MIN_POSITIVE, f32::NAN, f32::NEG_INFINITY, -0.0, 1.0]);
}

#[test]
fn of_texts() {
    same_as_rust!(pairs(&[0, 1, 2, 3]), |(a, b): (usize, usize)| {
        let (word, letter) = (self::WORDS[a], ['r', 'ö', '€', '𝄞'][b]);
        (
            [
                word.chars()
                    .fold(0, |hash: u32, c| hash.wrapping_mul(31) ^ c as u32),
                word.chars().nth_back(b).map_or(0, u32::from),
            ],
            [
                word.starts_with(letter),
                word.ends_with(letter),
                word.contains(self::WORDS[b]),
                word.ends_with("er"),
                word.starts_with(self::WORDS[b]),
            ],
            [
                word.find(letter).unwrap_or(99),
                word.find("ß").unwrap_or(99),
            ],
        )
    });
    same_as_rust!(
        [*b"  Ab c\n", *b"       ", *b"aB\xFFc   "],
        |line: [u8; 7]| {
            let (mut lower, mut upper) = (line, line);
            lower.make_ascii_lowercase();
            upper[1..].make_ascii_uppercase();
            (
                lower,
                upper,
                line.is_ascii(),
                line.trim_ascii().eq_ignore_ascii_case(b"aB C"),
                line.trim_ascii_end().len(),
            )
        }
    );
}

#[test]
fn of_arrays_in_slices() {
    same_as_rust!([0, 1, 2, 5], |n: usize| {
        let mut items = [3, 1, 4, 1, 5];
        if let Some([a, b]) = items[..n].first_chunk_mut() {
            *a += *b;
        }
        if let Some([_, b]) = items[..n].last_chunk_mut() {
            *b *= 10;
        }
        let part = &items[..n];
        [
            part.array_windows()
                .rev()
                .fold(0, |all, &[a, b]| all * 3 + a - b),
            part.split_first_chunk()
                .map_or(-1, |([a, b], rest)| a + b + rest.len() as i32),
            part.split_last_chunk()
                .map_or(-1, |(rest, [a, b])| a - b + rest.len() as i32),
            part.as_array().map_or(-1, |[a, b]| a * b),
        ]
    });
}

#[test]
fn sums_stop_at_the_first_failure() {
    same_as_rust!([0, 2, 9], |n: u32| {
        let mut seen = 0;
        let sum: Result<u32, u32> = (1..5)
            .inspect(|_| seen += 1)
            .map(|k| if k == n { Err(k * 7) } else { Ok(k) })
            .sum();
        let product: Option<u32> = (1..5u32).map(|k| n.checked_sub(k)).product();
        (
            sum.is_ok(),
            sum.unwrap_or_else(|error| error),
            seen,
            product.unwrap_or(0),
        )
    });
}

const LINES: [(&str, Option<&[u8]>, RangeInclusive<u32>); 4] = [
    ("", None, 0..=0),
    (" a\u{2003}b,,ü ", Some(&[]), 2..=5),
    ("key=a,b", Some(&[7, 9]), 3..=3),
    ("\t", None, 1..=9),
];

#[test]
fn of_texts_in_a_table() {
    same_as_rust!([0, 1, 2, 3], |row: usize| {
        let (line, extra, range) = &self::LINES[row];
        let hash = |all: usize, word: &str| all * 11 + word.len() + 1;
        (
            [
                line.split(',').fold(0, hash),
                line.split_whitespace().fold(0, hash),
                line.split_ascii_whitespace().fold(0, hash),
                line.trim().len(),
            ],
            [
                line.strip_prefix("key").map_or(99, |rest| rest.len()),
                line.strip_suffix(' ').map_or(99, |rest| rest.len()),
            ],
            line.split_once('=')
                .map_or(99, |(key, value)| hash(key.len(), value)),
            line.char_indices().fold(0, |all, (at, _)| all * 3 + at),
            (
                extra.map_or(99, |bytes| bytes.iter().sum()),
                range.contains(&3),
            ),
        )
    });
}

#[test]
fn of_durations() {
    same_as_rust!(
        pairs(&[(0, 0), (1, 999_999_999), (7, 2_500_000_001), (1 << 40, 3)]),
        |(a, b): ((u64, u32), (u64, u32))| {
            let (first, second) = (
                Duration::new(a.0, a.1),
                Duration::from_micros(b.0) + Duration::from_nanos(b.1.into()),
            );
            let mut scaled = first * 1001;
            scaled /= 7;
            let all = [
                scaled,
                first.abs_diff(second),
                first.saturating_sub(second),
                first.max(second),
                [first, second].iter().sum(),
                first + second - first,
            ];
            (
                all.map(|duration| duration.as_nanos()),
                (
                    first.as_micros(),
                    first.subsec_millis(),
                    first.as_secs_f32(),
                    second.as_secs_f64(),
                ),
                [
                    first < second,
                    first.is_zero(),
                    first.checked_mul(b.1).is_some(),
                    first.checked_div(b.1).is_some(),
                ],
            )
        }
    );
}

#[test]
fn of_control_flow() {
    same_as_rust!(pairs(&[0, 2, 3, 4]), |(a, b): (usize, usize)| {
        let mut items = [3, 1, 4, 1];
        if let Ok([x, y]) = items.get_disjoint_mut([a, b]) {
            *x += 2 * *y;
            *y -= 5;
        }
        let found = items.iter().try_for_each(|&item| {
            if item > 4 {
                ControlFlow::Break(item)
            } else {
                ControlFlow::Continue(())
            }
        });
        let (Ok(position) | Err(position)) = [1, 3, 4].binary_search(&a);
        (
            items,
            found.is_continue(),
            found.break_value().unwrap_or(-1),
            position,
        )
    });
}

//! Structs, enums, tuples, arrays and tables: as locals, as arguments and as elements.

use crate::harness::{on_each_queue, pairs};
use alpaka::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Padded {
    a: u8,
    b: f64,
    c: u16,
}

/// Without a `repr`, rustc reorders the fields.
#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Reordered<T, const N: usize> {
    a: u8,
    b: [T; N],
    c: (bool, u16),
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C, align(16))]
struct Aligned(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Element)]
#[repr(i16)]
enum Level {
    Below = -300,
    #[default]
    Even = 0,
    Above = 9,
}

#[test]
fn arguments_arrive_whatever_their_padding() {
    #[derive(Clone, Copy, Data)]
    enum Scale {
        Plain,
        Doubled,
    }
    #[derive(Clone, Copy, Data)]
    struct Settings {
        bonus: Option<i8>,
        scale: Scale,
    }
    #[kernel]
    fn add(
        _acc: &impl Acc<1>,
        first: u8,
        padded: Padded,
        aligned: Aligned,
        last: u32,
        settings: Settings,
        mut sum: ViewMut<f64>,
    ) {
        let total = first as f64
            + padded.a as f64
            + padded.b
            + padded.c as f64
            + aligned.0 as f64
            + last as f64
            + settings.bonus.unwrap_or(0) as f64;
        sum[0] = if let Scale::Doubled = settings.scale {
            total * 2.0
        } else {
            total
        };
    }
    on_each_queue(|queue| {
        let mut sum = queue.zeros(1)?;
        for (bonus, scale, expected) in [
            (None, Scale::Plain, 54303.5),
            (Some(-3), Scale::Doubled, 108601.0),
        ] {
            queue.enqueue(
                FrameSpec::new(1, 1),
                add(
                    1,
                    Padded {
                        a: 2,
                        b: 0.5,
                        c: 300,
                    },
                    Aligned(4000),
                    50000,
                    Settings { bonus, scale },
                    &mut sum,
                ),
            )?;
            assert_eq!(queue.download(&sum)?, [expected]);
        }
        Ok(())
    });
}

#[test]
fn elements_have_the_hosts_layout() {
    let inputs = [1, 2, 3].map(|n| {
        (
            Reordered {
                a: n,
                b: [n as f64, -0.5],
                c: (n == 2, 60000),
            },
            Padded {
                a: 9,
                b: 1e100,
                c: n.into(),
            },
            Aligned(n.into()),
        )
    });
    same_as_rust!(inputs, |(r, p, x): (Reordered<f64, 2>, Padded, Aligned)| {
        let Reordered {
            a,
            b: [first, second],
            c: (flag, _),
        } = r;
        (
            Aligned(x.0 + a as u32),
            Padded {
                b: first * second,
                ..p
            },
            Reordered {
                c: (!flag, p.c),
                b: [p.a; 3],
                a: p.a,
            },
        )
    });
}

#[test]
fn enums_compare_cast_and_match() {
    same_as_rust!(
        pairs(&[Level::Below, Level::Even, Level::Above]),
        |(a, b): (Level, Level)| {
            let flipped = match a {
                Level::Below => Level::Above,
                Level::Above => Level::Below,
                same => same,
            };
            (
                flipped,
                a as i64,
                a as u8,
                [
                    a == b,
                    a != b,
                    a < b,
                    a <= b,
                    a > b,
                    a >= b,
                    a == Level::default(),
                ],
            )
        }
    );
}

#[test]
fn tuples_and_arrays_compare() {
    same_as_rust!(
        pairs(&[(1, 0.5), (1, f32::NAN), (1, 2.0), (2, 0.0)]),
        |(a, b): ((u8, f32), (u8, f32))| [a == b, a != b, a < b, a >= b, [a, a] == [a, b]]
    );
}

#[test]
fn arrays_take_run_time_indices() {
    same_as_rust!(pairs(&[0, 1, 2, 5, 299]), |(i, j): (usize, usize)| {
        let mut grid = [[Reordered {
            a: u8::default(),
            b: [0i16; 2],
            c: Default::default(),
        }; 3]; 2];
        grid[i % 2][j % 3].b[i % 2] = 7;
        grid[j % 2][i % 3].c.0 = true;
        let before = grid;
        grid[0] = grid[1];

        let mut long = [1u16; 300];
        long[i] += 40;
        let mut copy = long;
        copy[j] += 500;
        copy.swap(0, i);
        let mut short = [3, 4];
        short.fill(copy[0]);
        (
            before,
            grid,
            [long[i], long[j], copy[0], copy[j], copy.len() as u16],
            short,
        )
    });
    faults!(
        3,
        |i: usize| [1, 2, 3][i],
        "index 3 is out of bounds for length 3"
    );
    faults!(
        0,
        |i: usize| [0u8; 0][i],
        "index 0 is out of bounds for length 0"
    );
}

#[test]
fn constant_tables_are_read_at_run_time() {
    const SQUARES: [u32; 256] = {
        let (mut table, mut i) = ([0; 256], 0);
        while i < 256 {
            table[i] = (i * i) as u32;
            i += 1;
        }
        table
    };
    const RECORDS: &[Padded] = &[
        Padded {
            a: 1,
            b: -2.5,
            c: 3,
        },
        Padded {
            a: 4,
            b: 5.5,
            c: 60000,
        },
    ];
    static FLAGS: [(bool, Level); 2] = [(true, Level::Below), (false, Level::Above)];
    #[device]
    fn last(values: &[u32]) -> u32 {
        values[values.len() - 1]
    }
    #[device]
    fn look_up(i: usize) -> (u32, Padded, (bool, Level), u32, usize) {
        (
            SQUARES[i],
            RECORDS[i % RECORDS.len()],
            FLAGS[i % 2],
            last(&SQUARES) + last(&[0, i as u32]),
            const { 3 * 4 } + std::mem::size_of::<Padded>(),
        )
    }
    crate::harness::check(
        &[200, 3],
        &[
            (40000, RECORDS[0], FLAGS[0], 65225, 36),
            (9, RECORDS[1], FLAGS[1], 65028, 36),
        ],
        device_closure!(|i: usize| look_up(i)),
    );
}

#[test]
fn fresh_shared_memory_holds_valid_values() {
    #[kernel]
    fn peek(acc: &impl Acc<1>, mut out: ViewMut<(bool, Level)>) {
        let unwritten = acc.shared::<[(bool, Level); 4]>();
        for i in acc.elements(4) {
            out[i] = unwritten[i];
        }
    }
    crate::harness::on_each_real_queue(|queue| {
        let mut out = queue.zeros(4)?;
        queue.enqueue(FrameSpec::over(4), peek(&mut out))?;
        for (flag, level) in queue.download(&out)? {
            assert!(
                std::hint::black_box(flag as u8) < 2
                    && [-300, 0, 9].contains(&std::hint::black_box(level as i16))
            );
        }
        Ok(())
    });
}

#[test]
fn a_copy_of_a_long_array_is_its_own() {
    same_as_rust!([1], |x: u32| {
        let (whole, nested) = (&[x; 65], &(0, [x; 100]));
        let (mut first, mut second) = (*whole, nested.1);
        (first[0], second[0]) = (9, 8);
        [whole[0], nested.1[0], first[0], second[0]]
    });
}

#[test]
fn a_borrow_of_a_table_lasts() {
    const PAIRS: [(u8, u8); 2] = [(1, 2), (3, 4)];
    #[device]
    fn entry(i: usize) -> &'static (u8, u8) {
        let all = PAIRS.iter();
        &PAIRS[all.map(|pair| pair.0 as usize).sum::<usize>() - 3 - i]
    }
    gives!(|i: usize| [i, 1 - i].map(|i| entry(i).1); 0 => [4, 2]);
}

#[test]
fn two_bindings_of_a_long_array_are_two_arrays() {
    same_as_rust!([0, 64], |k: usize| {
        let mut first @ mut second = [7u32; 65];
        first[k] = 1;
        second[0] += 1;
        (first[0], second[k])
    });
}

#[test]
fn a_write_to_a_constant_array_is_refused() {
    refused!(
        |k: usize| std::mem::replace(&mut [1u32, 2][k], 3),
        "put the array in a `let mut`"
    );
}

#[test]
fn each_repeat_of_a_long_array_is_a_copy() {
    #[derive(Clone, Copy, Data)]
    struct Histogram {
        bins: [u32; 65],
    }
    same_as_rust!([3], |at: usize| {
        let [Histogram { bins: mut a }, Histogram { bins: b }] = [Histogram { bins: [0; 65] }; 2];
        let [(mut c, _), (d, _)] = [([0u32; 65], at); 2];
        let [Some(mut e), Some(f)] = [Some([0u32; 65]); 2] else {
            return [0; 6];
        };
        (a[at], c[at], e[at]) = (1, 2, 3);
        [a[at], b[at], c[at], d[at], e[at], f[at]]
    });
}

#[test]
fn a_message_shows_fields_in_the_order_of_their_declaration() {
    #[derive(Clone, Copy, Debug, Element)]
    struct Body {
        pos: f32,
        mass: f32,
        id: u32,
    }
    const SHOWN: &str = "Body { pos: 1.5, mass: 2.0, id: 7 }";
    #[device]
    fn body(id: u32) -> Body {
        Body {
            id,
            mass: 2.0,
            pos: 1.5,
        }
    }
    faults!(7, |id: u32| assert!(id < 7, "{:?}", body(id)), SHOWN);
    faults!(
        7,
        |id: u32| assert!(id < 7, "{:?}", [body(id); 2][id as usize % 2]),
        SHOWN
    );
    faults!(
        7,
        |id: u32| assert!(id < 7, "{:?}", Body { id, ..body(0) }),
        SHOWN
    );
}

#[test]
fn code_does_not_grow_with_a_table_that_is_chosen_or_copied() {
    static ONES: [u32; 5000] = [1; 5000];
    static TWOS: [u32; 5000] = [2; 5000];
    #[kernel]
    fn look_up(acc: &impl Acc<1>, mut out: ViewMut<u32>) {
        for i in acc.elements(out.len()) {
            let (chosen, mut copied) = (if i == 0 { &ONES } else { &TWOS }, TWOS);
            copied[i] += 10;
            out[i] = chosen[i + 4000] + copied[i] + copied[i + 1];
        }
    }
    assert!(look_up::kernel().ir().unwrap().lines().count() < 200);
    on_each_queue(|queue| {
        let mut out = queue.zeros(2)?;
        queue.enqueue(FrameSpec::over(2), look_up(&mut out))?;
        assert_eq!(queue.download(&out)?, [15, 16]);
        Ok(())
    });
}

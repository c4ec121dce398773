//! Enums with fields, `Result` and `?`, and the derived comparisons.

use crate::harness::{check, mapped, on_each_queue, pairs};
use alpaka::device_closure;
use alpaka::prelude::*;

#[derive(Clone, Copy, Debug, Element, PartialEq, PartialOrd)]
enum Shape {
    Point,
    Circle(f32),
    Box { sides: [u8; 3], depth: f64 },
}

#[derive(Clone, Copy, Debug, Element, PartialEq, Eq, PartialOrd, Ord)]
enum Either<A, B> {
    Left(A),
    Right(B),
}

const SHAPES: [Shape; 6] = [
    Shape::Point,
    Shape::Circle(2.0),
    Shape::Circle(f32::NAN),
    Shape::Circle(-1.0),
    Shape::Box {
        sides: [1, 2, 3],
        depth: 0.5,
    },
    Shape::Box {
        sides: [1, 3, 0],
        depth: 0.25,
    },
];

#[test]
fn a_buffer_holds_every_variant() {
    same_as_rust!(SHAPES, |shape: Shape| match shape {
        Shape::Point => Shape::Box {
            sides: [9; 3],
            depth: -1.0
        },
        Shape::Circle(_) => Shape::Point,
        Shape::Box {
            sides: [a, .., b],
            depth,
        } => Shape::Circle((a + b) as f32 + depth as f32),
    });
    same_as_rust!([Either::Left(7), Either::Right(-3)], |value: Either<
        u8,
        i64,
    >| match value {
        Either::Left(a) => Either::<i64, u8>::Right(a),
        Either::Right(b) => Either::Left(b),
    });
}

#[test]
fn zeros_are_the_first_variant() {
    on_each_queue(|queue| {
        assert_eq!(
            queue.download(&queue.zeros::<Shape, 1>(3)?)?,
            [Shape::Point; 3]
        );
        Ok(())
    });
}

#[test]
fn a_variant_is_changed_in_place() {
    #[kernel]
    fn grow(acc: &impl Acc<1>, mut shapes: ViewMut<Shape>) {
        for i in acc.elements(shapes.len()) {
            match &mut shapes[i] {
                Shape::Circle(radius) => *radius = 5.0,
                Shape::Box { sides, .. } => sides[1] += 1,
                point => *point = Shape::Circle(1.0),
            }
        }
    }
    on_each_queue(|queue| {
        let mut shapes = queue.upload(&[SHAPES[0], SHAPES[1], SHAPES[4]])?;
        queue.enqueue(FrameSpec::over(3), grow(&mut shapes))?;
        let grown = [
            Shape::Circle(1.0),
            Shape::Circle(5.0),
            Shape::Box {
                sides: [1, 3, 3],
                depth: 0.5,
            },
        ];
        assert_eq!(queue.download(&shapes)?, grown);
        Ok(())
    });
}

#[test]
fn an_argument_keeps_its_variant() {
    for shape in [SHAPES[0], SHAPES[1], SHAPES[5]] {
        check(&[0u8], &[shape], device_closure!(|_: u8| shape));
    }
}

#[test]
fn derived_comparisons_go_by_variant_and_then_by_field() {
    same_as_rust!(pairs(&SHAPES), |(a, b): (Shape, Shape)| [
        a == b,
        a != b,
        a < b,
        a <= b,
        a > b,
        a >= b
    ]);
    let sides = [
        Either::Left(2),
        Either::Left(9),
        Either::Right(-4),
        Either::Right(0),
    ];
    same_as_rust!(pairs(&sides), |(a, b): (
        Either<u8, i32>,
        Either<u8, i32>
    )| (a.cmp(&b) as i8, a.max(b), a.min(b)));
}

#[test]
fn a_variable_learns_its_payload_in_a_later_round() {
    same_as_rust!([0, 1, 2, 9], |n: u32| {
        let (mut previous, mut outcome, mut total) = (None, Ok::<u32, [u32; 2]>(0), 0);
        for k in 0..n {
            if let Some((a, b)) = previous {
                total += a * b;
            }
            total += match outcome {
                Ok(value) => value,
                Err([low, high]) => low + high,
            };
            previous = Some((k, k + 2));
            outcome = if k % 2 == 0 { Err([k, 100]) } else { Ok(k) };
        }
        total
    });
}

piece!(a_question_mark_converts_its_error: [
    #[derive(Clone, Copy, Data)]
    enum Fault { TooLarge, Negative(f32) }
] {
    impl From<f32> for Fault {
        fn from(value: f32) -> Self { Self::Negative(value) }
    }
    fn root(x: f32) -> Result<f32, f32> {
        if x < 0.0 { Err(x) } else { Ok(x.sqrt()) }
    }
    fn scaled(x: f32, n: u32) -> Result<f32, Fault> {
        Ok(root(x)? * f32::from(u8::try_from(n).map_err(|_| Fault::TooLarge)?))
    }
    pub fn f(x: f32, n: u32) -> f32 {
        scaled(x, n).unwrap_or_else(|fault| if let Fault::Negative(value) = fault { value } else { 1e6 })
    }
});

#[test]
fn a_variant_under_the_name_of_another_is_refused() {
    #[derive(Clone, Copy, Data)]
    enum Turn {
        Port(u32),
        Starboard(u32),
    }
    refused!(
        |x: u32| {
            use Turn::Port as Starboard;
            matches!([Turn::Port(x), Turn::Starboard(x)], [Starboard(_), _])
        },
        "not be the variant's own name"
    );
}

#[test]
fn unwrapping_an_error_faults() {
    faults!(300, |n: u32| u8::try_from(n).unwrap(), "unwrap");
    faults!(
        0,
        |n: u32| n.checked_sub(1).expect("a count above zero"),
        "a count above zero"
    );
    on_each_queue(|queue| {
        assert_eq!(
            mapped(
                queue,
                &[3],
                device_closure!(|n: u32| u8::try_from(n).unwrap())
            )?,
            [3]
        );
        Ok(())
    });
}

mod relay {
    #[derive(Clone, Copy, alpaka::Data)]
    pub enum Reading {
        Low(u32),
        High(u32),
    }

    pub use Reading::{High as Low, Low as High};
}

#[test]
fn a_variant_that_a_module_may_have_renamed_is_refused() {
    refused!(
        |x: u32| match relay::Reading::Low(x) {
            relay::Low(x) => x + 1,
            relay::High(x) => x + 2,
        },
        "`Low` may not be the variant's own name"
    );
}

#[test]
fn the_fields_of_an_absent_variant_may_be_computed_with() {
    same_as_rust!([(1.5, 0), (-7.0, 1), (0.25, 5)], |(x, n): (f32, usize)| {
        let mut slots = [None, None, Some(-2.0)];
        slots[n % 2] = Some(x);
        let larger = |a: f32, b: f32| if b.abs() > a.abs() { b } else { a };
        let in_array = (0..3)
            .map(|k| slots[(k + n) % 3].map_or(1.0, |value| larger(value, 3.0)))
            .sum::<f32>();
        (
            in_array,
            (0..17u8).map(|k| x - f32::from(k)).reduce(larger).unwrap(),
        )
    });
}

#[test]
fn an_inner_variant_from_a_later_statement_is_matched_in_the_next_trip() {
    same_as_rust!([0, 1, 2, 3], |len: usize| {
        let (items, mut best, mut sum) = ([1u32, 20, 300], None::<Option<&u32>>, 0);
        for (i, item) in items[..len].iter().enumerate() {
            if i == 0 {
                best = Some(None);
            }
            if let Some(Some(&earlier)) = best {
                sum += earlier;
            }
            best = Some(Some(item));
        }
        sum
    });
}

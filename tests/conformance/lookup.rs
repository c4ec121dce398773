//! A call finds the method that Rust finds. `tests/compiler/mistakes` has the calls that cannot.

#![allow(
    clippy::clone_on_copy,
    clippy::into_iter_on_ref,
    clippy::non_canonical_clone_impl
)]

use alpaka::prelude::*;

#[test]
fn into_iter_on_a_reference_gives_references() {
    same_as_rust!([50], |start: u32| {
        let mut rows = [[0; 2]; 2];
        for (k, row) in (&mut rows).into_iter().enumerate() {
            row[0] = start + k as u32;
        }
        let slice: &mut [[u32; 2]] = &mut rows;
        slice.into_iter().for_each(|row| row[1] = row[0] * 2);
        let sum: u32 = (&&rows).into_iter().map(|&[a, b]| a + b).sum();
        (
            rows,
            sum,
            (1..4).into_iter().rev().into_iter().product::<u32>(),
        )
    });
}

#[derive(Clone, Copy, Debug, Element)]
struct Derived {
    number: u32,
    long: [u8; 70],
}

/// Its clones count their generation.
#[derive(Copy, Debug, Element)]
struct OnHost(u32);

impl Clone for OnHost {
    fn clone(&self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

#[derive(Copy, Debug, Element)]
struct OnDevice(u32);

#[device]
impl Clone for OnDevice {
    fn clone(&self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

#[test]
fn a_derived_clone_is_a_copy() {
    same_as_rust!([7], |number: u32| {
        let mut value = Derived {
            number,
            long: [3; 70],
        };
        let cloned = (value, Some(number)).clone();
        value.long[69] = 4;
        (value, cloned.0, cloned.1.unwrap())
    });
}

#[test]
fn a_types_own_clone_runs() {
    gives!(|number: u32| OnDevice(number).clone().clone().0; 7 => 9);
    gives!(|number: u32| OnHost(7).clone().0 + number; 1 => 9);
}

#[test]
fn a_clone_that_cannot_run_is_refused() {
    refused!(
        |number: u32| OnHost(number).clone().0,
        "put `#[device]` on its `impl`"
    );
    refused!(
        |number: u32| (OnDevice(number), 1u8).clone().0.0,
        "not on a type parameter or a container"
    );
}

#[test]
fn a_message_shows_a_value_without_cloning_it() {
    faults!(
        7,
        |number: u32| assert!(number < 5, "{:?}", OnHost(number)),
        "OnHost(7)"
    );
}

#[device]
trait Shape: Copy {
    fn area(self) -> u32;

    fn corners(self) -> u32 {
        0
    }

    fn scaled<T: Scalar>(self, factor: T) -> T {
        factor
    }
}

#[device]
trait Plot {
    fn area(self) -> u32;
}

#[derive(Clone, Copy, Data)]
struct Square(u32);

#[device]
impl Square {
    fn corners(self) -> u32 {
        4
    }

    fn scaled<T: Scalar>(self, factor: T) -> T {
        factor * factor
    }
}

#[device]
impl Shape for Square {
    fn area(self) -> u32 {
        self.0 * self.0
    }
}

#[device]
impl Plot for Square {
    fn area(self) -> u32 {
        1000
    }
}

#[device]
trait Root: Sized {
    fn isqrt(self) -> Self;
}

#[device]
impl Root for u32 {
    fn isqrt(self) -> Self {
        self + 1
    }
}

#[device]
fn through_bounds(shape: impl Shape, number: impl Root + Copy) -> u32 {
    let _ = number.isqrt();
    shape.area() + shape.corners() + shape.scaled(5)
}

#[test]
fn methods_may_share_a_name_where_lookup_agrees_with_rust() {
    same_as_rust!([3], |side: u32| {
        let square = Square(side);
        [
            square.corners() + square.scaled(side),
            through_bounds(square, side),
            Plot::area(square),
            <u32 as Root>::isqrt(side),
        ]
    });
}

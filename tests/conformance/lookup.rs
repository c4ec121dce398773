//! A call finds the method that Rust finds. `tests/compiler/mistakes` has the calls that cannot.

#![allow(
    suspicious_double_ref_op,
    clippy::clone_on_copy,
    clippy::into_iter_on_ref,
    clippy::needless_borrow,
    clippy::non_canonical_clone_impl,
    clippy::useless_conversion,
    reason = "these are what is tested"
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
}

/// Its clone differs from a copy on one value in 2^32.
#[derive(Copy, Debug, Element)]
struct Rare(u32);

impl Clone for Rare {
    fn clone(&self) -> Self {
        Self(if self.0 == 0x1234_5678 { 0 } else { self.0 })
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(u8)]
#[derive(Element)]
enum DerivedApart {
    Only,
}

#[test]
fn a_derived_clone_is_known_for_generic_types_and_from_another_attribute() {
    same_as_rust!([7], |number: u32| {
        let mut all = [Sum(Sum(0)); 3];
        all.fill(Sum(Sum(number)).clone());
        (all, DerivedApart::Only.clone())
    });
}

#[test]
fn a_clone_that_cannot_run_is_refused() {
    refused!(
        |number: u32| OnHost(number).clone().0,
        "put `#[device]` on its `impl`"
    );
    refused!(
        |number: u32| Rare(number).clone().0,
        "not known to be a copy"
    );
    refused!(
        |number: u32| Sum(Rare(number)).clone().0.0,
        "not known to be a copy"
    );
    refused!(
        |number: u32| (OnDevice(number), 1u8).clone().0.0,
        "not on a type parameter or a container"
    );
    refused!(
        |number: u32| {
            let mut all = [OnHost(0); 2];
            all.fill(OnHost(number));
            all[0].0
        },
        "not known to be a copy"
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

#[test]
fn a_clone_of_a_reference_is_the_reference() {
    gives!(|number: u32| (&&OnDevice(number)).clone().0; 7 => 7);
}

#[derive(Clone, Copy, Debug, Default, Element, PartialEq, Eq, PartialOrd, Ord)]
struct Sum<T>(T);

#[device]
impl<T: Scalar> std::ops::Add<T> for Sum<T> {
    type Output = Self;

    fn add(self, more: T) -> Self {
        Self(self.0 + more)
    }
}

#[device]
impl<T: Scalar> std::ops::Sub<T> for Sum<T> {
    type Output = Self;

    fn sub(self, less: T) -> Self {
        Self(self.0 - less)
    }
}

#[device]
impl<T: Scalar> Sum<T> {
    fn add(&mut self, more: T) {
        self.0 += more * more;
    }
}

#[allow(
    dead_code,
    reason = "kernels must not find the traits' methods instead"
)]
impl Sum<u32> {
    const fn sub(self, _: u32) -> Self {
        self
    }

    const fn default() -> Self {
        Self(9)
    }

    const fn zeroed() -> Self {
        Self(9)
    }
}

/// `Ord` has a method of this name too.
#[device]
trait Bounded {
    fn max(&self) -> u32;
}

#[device]
impl<T: Int> Bounded for Sum<T>
where
    Self: Copy,
{
    fn max(&self) -> u32 {
        100
    }
}

#[test]
fn an_operators_method_is_found_only_where_its_trait_is_in_scope() {
    same_as_rust!([3], |number: u32| {
        let mut sum = Sum(number);
        sum.add(5);
        (sum, Bounded::max(&sum))
    });
    {
        use std::ops::{Add, Not};
        same_as_rust!([3], |number: u32| (Sum(number).add(5), number.add(1).not()));
    }
}

#[test]
fn a_host_method_that_hides_one_of_stds_traits_is_refused_only_by_name() {
    use std::ops::Sub;
    same_as_rust!([3], |number: u32| (
        Sum(number) - 1,
        Sub::sub(Sum(number), 2)
    ));
    refused!(|number: u32| Sum(number).sub(1), "the type's own `sub`");
    refused!(|_: u32| Sum::<u32>::default(), "the type's own `default`");
    refused!(|_: u32| Sum::<u32>::zeroed(), "the type's own `zeroed`");
}

#[derive(Clone, Copy, Data)]
struct Metres(u32);

#[device]
impl PartialEq for Metres {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[device]
impl PartialOrd for Metres {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

#[device]
impl From<Metres> for u32 {
    fn from(metres: Metres) -> Self {
        metres.0
    }
}

#[derive(Clone, Copy, Data, PartialEq, PartialOrd)]
enum Side {
    Left,
    Right,
}

#[allow(
    dead_code,
    reason = "kernels must not find the traits' methods instead"
)]
const _: () = {
    impl Metres {
        fn ne(&self, _: &Self) -> bool {
            false
        }

        fn le(&self, _: &Self) -> bool {
            false
        }

        fn into(self) -> u32 {
            self.0 * 1000
        }
    }

    impl Side {
        fn gt(&self, _: &Self) -> bool {
            false
        }
    }
};

#[test]
fn a_host_method_that_hides_one_that_std_provides_is_refused_only_by_name() {
    same_as_rust!([2, 3, 4], |number: u32| {
        let (a, b) = (Metres(number), Metres(3));
        let by_operator = [a != b, a <= b, (1, a) != (1, b), Side::Right > Side::Left];
        let by_name = [
            a.eq(&b),
            a.lt(&b),
            PartialEq::ne(&a, &b),
            Side::Left.lt(&Side::Right),
        ];
        (by_operator, by_name, u32::from(a))
    });
    refused!(
        |number: u32| Metres(number).ne(&Metres(1)),
        "the type's own `ne`"
    );
    refused!(
        |number: u32| Metres::le(&Metres(number), &Metres(1)),
        "the type's own `le`"
    );
    refused!(
        |number: u32| {
            let plain: u32 = Metres(number).into();
            plain
        },
        "the type's own `into`"
    );
    refused!(|_: u32| Side::Right.gt(&Side::Left), "the type's own `gt`");
}

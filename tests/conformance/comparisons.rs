//! Containers call the same comparisons of their parts as in Rust, even where those disagree.

#![allow(
    clippy::op_ref,
    clippy::partialeq_ne_impl,
    reason = "these are what is tested"
)]

use crate::harness::pairs;
use alpaka::prelude::*;
use std::cmp::Ordering;

/// Each comparison looks at other bits.
#[derive(Clone, Copy, Debug, Element)]
struct Bits(u8);

#[derive(Clone, Copy, Debug, Element)]
#[repr(u8)]
enum Variant {
    A,
    B,
    C,
}

macro_rules! at_odds {
    ($(#[$device:meta])? $ty:ty, |$value:ident| $bits:expr) => {
        $(#[$device])?
        impl $ty {
            fn bits(self) -> u8 {
                let $value = self;
                $bits
            }
        }

        $(#[$device])?
        impl PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.bits() & 1 == other.bits() & 1
            }

            fn ne(&self, other: &Self) -> bool {
                self.bits() & 2 != other.bits() & 2
            }
        }

        $(#[$device])?
        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                (self.bits() != 2).then(|| (self.bits() & 1).cmp(&(other.bits() & 1)))
            }

            fn lt(&self, other: &Self) -> bool {
                self.bits() & 2 < other.bits() & 2
            }

            fn le(&self, other: &Self) -> bool {
                self.bits() > other.bits()
            }

            fn gt(&self, other: &Self) -> bool {
                self.bits() == other.bits()
            }

            fn ge(&self, other: &Self) -> bool {
                self.bits() + other.bits() == 3
            }
        }
    };
}
at_odds!(
    #[device]
    Bits,
    |value| value.0
);
at_odds!(Variant, |value| value as u8);

macro_rules! compares_as_in_rust {
    ($ty:ty, $values:expr) => {
        same_as_rust!(pairs(&$values), |(a, b): ($ty, $ty)| {
            let order = a.partial_cmp(&b).map_or(2, |order| order as i8);
            let plain = [a == b, a != b, a < b, a <= b, a > b, a >= b];
            let borrowed = [&a == &b, &a != &b, &a < &b, &a <= &b, &a > &b, &a >= &b];
            let (x, y) = ((a, 1), (b, 0));
            let first = [x == y, x != y, x < y, x <= y, x > y, x >= y];
            let (x, y) = ((1, 2, a), (1, 2, b));
            let last = [x == y, x != y, x < y, x <= y, x > y, x >= y];
            let others = [
                [a] == [b],
                [a] != [b],
                Some(a) == Some(b),
                Some(a) != Some(b),
            ];
            (order, [plain, borrowed, first, last], others)
        })
    };
}

#[test]
fn a_structs_overridden_comparisons_run() {
    compares_as_in_rust!(Bits, [0, 1, 2, 3].map(Bits));
}

#[test]
fn an_enums_overridden_comparisons_run() {
    compares_as_in_rust!(Variant, [Variant::A, Variant::B, Variant::C]);
}

#[derive(Clone, Copy, Debug, Element, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u8)]
enum Level {
    Low,
    High,
}

#[derive(Clone, Copy, Data, Eq)]
struct Reversed(u32);

#[device]
impl PartialEq for Reversed {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[device]
#[allow(
    clippy::non_canonical_partial_ord_impl,
    reason = "it is what is tested"
)]
impl PartialOrd for Reversed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.0.partial_cmp(&other.0)
    }
}

impl Ord for Reversed {
    fn cmp(&self, other: &Self) -> Ordering {
        other.0.cmp(&self.0)
    }
}

#[test]
fn the_least_item_needs_an_ord_that_is_known() {
    same_as_rust!([0, 5], |number: u32| {
        let items = [(Level::High, 0), (Level::Low, 3), (Level::Low, number)];
        items.into_iter().min().unwrap()
    });
    refused!(
        |number: u32| (0..number).min_by_key(|&item| Reversed(item)).unwrap_or(0),
        "Rust would call the `Ord`"
    );
}

//! The types and the device functions that random kernels use.

#![allow(dead_code, reason = "a small batch does not use all of it")]

use alpaka::prelude::*;

pub type Input = [u64; 4];

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Element)]
#[repr(u8)]
pub enum Mode {
    Off,
    Low = 5,
    High = 200,
}

#[derive(Clone, Copy, Debug, Element)]
pub struct Cell {
    pub small: i16,
    pub real: f32,
    pub bytes: [u8; 3],
    pub mode: Mode,
}

/// Its fields are not in alphabetical order.
#[derive(Clone, Copy, Debug, Data)]
pub struct Record<V, K> {
    pub value: V,
    pub key: K,
}

#[derive(Clone, Copy, Data)]
pub enum Choice<A, B> {
    Neither,
    One(A),
    Both { first: A, second: B },
}

/// None of its operators commutes, so each shows the order of its operands.
#[derive(Clone, Copy, Debug, Data)]
pub struct Count(pub u32);

#[derive(Copy, Data)]
pub struct Ticket(pub u32);

#[device]
#[allow(
    clippy::non_canonical_clone_impl,
    reason = "a clone must differ from a copy"
)]
impl Clone for Ticket {
    fn clone(&self) -> Self {
        Self(self.0.wrapping_add(1))
    }
}

#[derive(Views)]
pub struct Holder<'a, T: ?Sized> {
    pub tag: u8,
    pub at: &'a T,
}

#[derive(Views)]
pub struct HolderMut<'a, T: ?Sized> {
    pub tag: u8,
    pub at: &'a mut T,
}

pub const CELL: Cell = Cell {
    small: -300,
    real: 1.25,
    bytes: [1, 128, 255],
    mode: Mode::Low,
};
pub const TABLE: [[i32; 3]; 2] = [[3, -1, i32::MAX], [i32::MIN, 0, 77]];

#[device]
impl Mode {
    pub fn next(self) -> Self {
        match self {
            Self::Off => Self::Low,
            Self::Low => Self::High,
            Self::High => Self::Off,
        }
    }
}

#[device]
impl Cell {
    pub fn weight(&self) -> i32 {
        self.bytes
            .iter()
            .fold(i32::from(self.small), |sum, &byte| sum + i32::from(byte))
    }

    pub fn nudge(&mut self, by: f32) {
        self.real += by;
        self.bytes[self.small as usize % 3] ^= self.mode as u8;
    }
}

#[device]
impl std::ops::Add for Cell {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            small: self.small.wrapping_add(other.small),
            real: self.real + other.real,
            ..other
        }
    }
}

#[device]
impl Count {
    pub fn get(&self) -> u32 {
        self.0
    }

    pub fn doubled(mut self) -> Self {
        self.0 <<= 1;
        self
    }

    pub fn exchange(&mut self, new: u32) -> u32 {
        std::mem::replace(&mut self.0, new)
    }

    pub fn number(&mut self) -> &mut u32 {
        &mut self.0
    }
}

#[device]
impl std::ops::Add for Count {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_mul(3).wrapping_add(other.0))
    }
}

#[device]
impl std::ops::Shl<u32> for Count {
    type Output = Self;

    fn shl(self, by: u32) -> Self {
        Self(self.0.rotate_left(by))
    }
}

#[device]
impl std::ops::Neg for Count {
    type Output = Self;

    fn neg(self) -> Self {
        Self(!self.0)
    }
}

#[device]
impl std::ops::AddAssign<u32> for Count {
    fn add_assign(&mut self, more: u32) {
        *self = *self + Self(more);
    }
}

#[device]
impl std::ops::MulAssign for Count {
    fn mul_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_mul(other.0 | 1).wrapping_sub(1);
    }
}

#[device]
pub fn advance(tick: &mut usize) -> usize {
    *tick += 1;
    *tick
}

#[device]
pub fn pass<T: ?Sized>(reference: &T) -> &T {
    reference
}

#[device]
pub fn pass_mut<T: ?Sized>(reference: &mut T) -> &mut T {
    reference
}

/// Its result is coerced.
#[device]
pub fn peel<'a, T: ?Sized>(reference: &&'a T) -> &'a T {
    reference
}

#[device]
pub fn twice<T>(value: T, mut function: impl FnMut(T) -> T) -> T {
    let once = function(value);
    function(once)
}

#[device]
pub fn first_if<T>(condition: bool, first: T, second: T) -> T {
    if condition {
        return first;
    }
    second
}

#[device]
pub fn set_unless<T>(keep: bool, place: &mut T, value: T) {
    if !keep {
        *place = value;
    }
}

#[device]
pub fn apply<T>(value: T, function: impl Fn(T) -> T) -> T {
    function(value)
}

//! The types and the device functions that random kernels use.

#![allow(dead_code, reason = "a small batch does not use all of it")]

use alpaka::prelude::*;

pub type Input = [u64; 4];

#[derive(Clone, Copy, PartialEq, PartialOrd, Element)]
#[repr(u8)]
pub enum Mode {
    Off,
    Low = 5,
    High = 200,
}

#[derive(Clone, Copy, Element)]
pub struct Cell {
    pub small: i16,
    pub real: f32,
    pub bytes: [u8; 3],
    pub mode: Mode,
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

#[device]
pub fn mix(hash: &mut u64, word: u64) {
    *hash = (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
}

#[device]
pub fn mix_float(hash: &mut u64, float: f64) {
    mix(hash, if float.is_nan() { 1 } else { float.to_bits() });
}

#[device]
pub trait Mix {
    fn mix_into(&self, hash: &mut u64);
}

#[device]
impl Mix for Cell {
    fn mix_into(&self, hash: &mut u64) {
        let [a, b, c] = self.bytes;
        mix(
            hash,
            (self.small as u64) << 32
                | (a as u64) << 24
                | (b as u64) << 16
                | (c as u64) << 8
                | self.mode as u64,
        );
        mix_float(hash, self.real.into());
    }
}

#[device]
impl Mix for [[i32; 3]; 2] {
    fn mix_into(&self, hash: &mut u64) {
        for row in self {
            row.iter().for_each(|&item| mix(hash, item as u64));
        }
    }
}

#[device]
impl Mix for (u32, f64) {
    fn mix_into(&self, hash: &mut u64) {
        mix(hash, self.0.into());
        mix_float(hash, self.1);
    }
}

#[device]
impl Mix for Option<i64> {
    fn mix_into(&self, hash: &mut u64) {
        mix(hash, self.map_or(9, |value| !value as u64));
    }
}

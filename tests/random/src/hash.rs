//! Folds values into a hash, in kernels and on the host.

use crate::support::{Cell, Count, Mode, Record};
use alpaka::prelude::*;

#[device]
pub fn mix(hash: &mut u64, word: u64) {
    *hash = (hash.rotate_left(23) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
}

#[device]
fn mix_float(hash: &mut u64, float: f64) {
    mix(hash, if float.is_nan() { 1 } else { float.to_bits() });
}

#[device]
pub trait Mix {
    fn mix_into(&self, hash: &mut u64);
}

macro_rules! mix_as {
    ($mix:ident, $word:ty: $($ty:ty),*) => {$(
        #[device]
        impl Mix for $ty {
            fn mix_into(&self, hash: &mut u64) {
                $mix(hash, *self as $word);
            }
        }
    )*};
}

mix_as!(mix, u64: i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, bool, Mode);
mix_as!(mix_float, f64: f32, f64);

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
impl Mix for Count {
    fn mix_into(&self, hash: &mut u64) {
        self.0.mix_into(hash);
    }
}

#[device]
impl<T: Mix> Mix for [T] {
    fn mix_into(&self, hash: &mut u64) {
        for item in self {
            item.mix_into(hash);
        }
    }
}

#[device]
impl<T: Mix, const N: usize> Mix for [T; N] {
    fn mix_into(&self, hash: &mut u64) {
        for item in self {
            item.mix_into(hash);
        }
    }
}

#[device]
impl<A: Mix, B: Mix> Mix for (A, B) {
    fn mix_into(&self, hash: &mut u64) {
        self.0.mix_into(hash);
        self.1.mix_into(hash);
    }
}

#[device]
impl<V: Mix, K: Mix> Mix for Record<V, K> {
    fn mix_into(&self, hash: &mut u64) {
        self.value.mix_into(hash);
        self.key.mix_into(hash);
    }
}

#[device]
impl<T: Mix> Mix for Option<T> {
    fn mix_into(&self, hash: &mut u64) {
        match self {
            Some(payload) => payload.mix_into(hash),
            None => mix(hash, 9),
        }
    }
}

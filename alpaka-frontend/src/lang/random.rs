//! Random numbers that are the same on every device, and on the host.

use super::math::{logarithm, multiply_high, select, trigonometric};
use super::{Float, Int, Scalar};
use alpaka_macros::{Data, Element, device};
use rand_core::{Infallible, SeedableRng, TryRng};

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011): a generator that computes any part of its
/// output from a counter.
///
/// A seed has 2^64 independent streams of 2^64 words. Give each element its own stream, and the draws
/// depend neither on the launch nor on the device. Making one costs nothing, and four words cost about
/// 60 integer operations.
#[derive(Clone, Copy, Debug, Element)]
pub struct Philox {
    seed: u64,
    stream: u64,
    /// The words that have been drawn.
    position: u64,
    /// The block that `position` is in, unless it is at the start of one.
    block: [u32; 4],
}

/// Equal generators make the same draws from here on.
#[device]
impl PartialEq for Philox {
    fn eq(&self, other: &Self) -> bool {
        (self.seed, self.stream, self.position) == (other.seed, other.stream, other.position)
    }
}

impl Eq for Philox {}

/// Which ends of the unit interval a uniform draw may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Data)]
pub enum Interval {
    /// From 0, and below 1.
    ClosedOpen,
    /// Above 0, and up to 1.
    OpenClosed,
    /// Neither.
    Open,
    /// Both, each half as likely as a value between them.
    Closed,
}

#[device]
impl Interval {
    /// The value for a word of random bits. The values are evenly spaced, by half of `T::EPSILON`, or by
    /// all of it for `Open`. The high bits decide.
    pub fn sample<T: Float>(self, bits: T::Bits) -> T {
        let (spare, step) = (
            const { <T::Bits as Int>::BITS - T::__PRECISION },
            T::EPSILON * 0.5.cast(),
        );
        let one = <T::Bits as Scalar>::ONE;
        let steps = match self {
            Self::ClosedOpen => bits.wrapping_shr(spare),
            Self::OpenClosed => bits.wrapping_shr(spare).wrapping_add(one),
            Self::Open => bits.wrapping_shr(spare) | one,
            Self::Closed => bits
                .wrapping_shr(spare - 1)
                .wrapping_add(one)
                .wrapping_shr(1),
        };
        steps.cast_signed().cast::<T>() * step
    }
}

#[device]
impl Philox {
    /// The start of a stream.
    pub fn new(seed: u64, stream: u64) -> Self {
        Self {
            seed,
            stream,
            position: 0,
            block: [0; 4],
        }
    }

    /// The standard function: four words from a counter and a key.
    ///
    /// A generator's key is its seed, and its counter is the number of the block and then its stream,
    /// each with its low half first.
    pub fn block(counter: [u32; 4], key: [u32; 2]) -> [u32; 4] {
        const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
        const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];
        let (mut words, mut key) = (counter, key);
        #[unroll]
        for _ in 0..10 {
            let [a, b, c, d] = words;
            words = [
                multiply_high(c, MULTIPLIERS[1]) ^ b ^ key[0],
                c.wrapping_mul(MULTIPLIERS[1]),
                multiply_high(a, MULTIPLIERS[0]) ^ d ^ key[1],
                a.wrapping_mul(MULTIPLIERS[0]),
            ];
            key = [
                key[0].wrapping_add(KEY_STEPS[0]),
                key[1].wrapping_add(KEY_STEPS[1]),
            ];
        }
        words
    }

    /// Passes over so many words, in constant time. A `u32` or a uniform `f32` is one word, and a `u64`
    /// or a uniform `f64` is two. A normal draw, or a pair, takes as many as two uniform ones.
    pub fn skip(&mut self, words: u64) {
        self.position = self.position.wrapping_add(words);
        if self.position & 3 != 0 {
            self.refill();
        }
    }

    /// The number of words that have been drawn or skipped.
    pub fn position(&self) -> u64 {
        self.position
    }

    /// The next word.
    pub fn next_u32(&mut self) -> u32 {
        if self.position & 3 == 0 {
            self.refill();
        }
        // An index would move the block from registers to memory.
        let ([a, b, c, d], is_even) = (self.block, self.position & 1 == 0);
        let word = select(
            self.position & 2 == 0,
            select(is_even, a, b),
            select(is_even, c, d),
        );
        self.position = self.position.wrapping_add(1);
        word
    }

    /// The next two words, the low one first.
    pub fn next_u64(&mut self) -> u64 {
        u64::from(self.next_u32()) | (u64::from(self.next_u32()) << 32)
    }

    /// A uniform draw from 0, and below 1.
    pub fn uniform<T: Float>(&mut self) -> T {
        self.uniform_in(Interval::ClosedOpen)
    }

    /// A uniform draw between 0 and 1, with or without those.
    pub fn uniform_in<T: Float>(&mut self, interval: Interval) -> T {
        interval.sample::<T>(self.next_bits::<T>())
    }

    /// A draw from the normal distribution with mean 0 and variance 1. It is the first of a pair.
    pub fn normal<T: Float>(&mut self) -> T {
        self.normal_pair::<T>().0
    }

    /// Two independent normal draws, by Box and Muller's method. They reach 6.7 for `f32`, and 9.4 for `f64`.
    pub fn normal_pair<T: Float>(&mut self) -> (T, T) {
        T::__normal_pair(self)
    }

    pub(super) fn next_bits<T: Float>(&mut self) -> T::Bits {
        if const { size_of::<T>() <= 4 } {
            self.next_u32().cast()
        } else {
            self.next_u64().cast()
        }
    }

    fn refill(&mut self) {
        let ([first, second], [third, fourth]) = (halves(self.position >> 2), halves(self.stream));
        self.block = Self::block([first, second, third, fourth], halves(self.seed));
    }
}

#[device]
fn halves(whole: u64) -> [u32; 2] {
    [whole as u32, (whole >> 32) as u32]
}

/// It goes round the methods, so that `fast_math` does not change the draws.
#[device]
pub(super) fn box_muller<T: super::math::Real>(for_radius: T::Bits, for_angle: T::Bits) -> (T, T) {
    // All the bits count near zero, which is where the tails come from.
    let uniform = for_radius
        .cast::<T>()
        .mul_add(T::WORD_UNIT, T::WORD_UNIT * T::HALF);
    let radius = (logarithm::ln(uniform) * -T::TWO).sqrt();
    // The low bits are the quadrant, and the high ones the angle within it.
    let angle = (Interval::Open.sample::<T>(for_angle) - T::HALF) * T::HALF_PI.0;
    let (sine, cosine) = trigonometric::on_circle::<T>(for_angle, angle);
    (radius * cosine, radius * sine)
}

impl TryRng for Philox {
    type Error = Infallible;

    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next_u32())
    }

    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        Ok(self.next_u64())
    }

    /// Each word gives four bytes, the low one first. What is left of the last is dropped.
    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

/// The bytes are the seed and then the stream, each with its low byte first.
impl SeedableRng for Philox {
    type Seed = [u8; 16];

    fn from_seed(bytes: [u8; 16]) -> Self {
        let [seed, stream] = rand_core::utils::read_words(&bytes);
        Self::new(seed, stream)
    }

    /// The same as `Philox::new(seed, 0)`: a key needs no scrambling.
    fn seed_from_u64(seed: u64) -> Self {
        Self::new(seed, 0)
    }
}

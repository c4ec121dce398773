//! The floats of 16 bits. The IR holds one as its bits, and computes in `F32`.

/// A conversion between the bits of two floats, each in a `U32`. The 16 bits of a half float are its low ones,
/// and the others are zero. A NaN gives some NaN, and anything else is rounded to nearest even.
///
/// A `bf16` is the upper half of an `F32`, so a shift widens it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HalfConversion {
    /// From IEEE 754's binary16 to `F32`.
    FromF16,
    /// From `F32` to binary16.
    ToF16,
    /// From `F32` to bfloat16.
    ToBf16,
}

impl HalfConversion {
    /// Each of them.
    pub const ALL: [Self; 3] = [Self::FromF16, Self::ToF16, Self::ToBf16];

    /// The result for an operand.
    #[inline(always)]
    pub fn apply(self, bits: u32) -> u32 {
        let is_nan = f32::from_bits(bits).is_nan();
        match self {
            Self::FromF16 => widen(bits & 0x7FFF) | (bits & 0x8000) << 16,
            Self::ToF16 if is_nan => 0x7E00 | (bits >> 16) & 0x8000,
            Self::ToF16 => narrow(f32::from_bits(bits).abs()) | (bits >> 16) & 0x8000,
            Self::ToBf16 if is_nan => bits >> 16 | 0x40,
            Self::ToBf16 => (bits + 0x7FFF + (bits >> 16 & 1)) >> 16,
        }
    }
}

#[inline]
fn widen(magnitude: u32) -> u32 {
    match magnitude {
        ..0x400 => (magnitude as f32 / (1 << 24) as f32).to_bits(),
        0x400..0x7C00 => (magnitude << 13) + (112 << 23),
        _ => magnitude << 13 | 0xFF << 23,
    }
}

#[inline]
fn narrow(magnitude: f32) -> u32 {
    const LEAST_NORMAL: u32 = 113 << 23;
    let magnitude = magnitude.min(65536.0);
    let exponent = (magnitude.to_bits() & 0xFF << 23).max(LEAST_NORMAL);
    // A sum with 2^13 times as much rounds away just the bits that do not fit.
    let larger = exponent + (13 << 23);
    let significand = (magnitude + f32::from_bits(larger)).to_bits() - larger;
    significand + ((exponent - LEAST_NORMAL) >> 13)
}

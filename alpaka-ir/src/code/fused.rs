//! The host's fused multiply-add, on which the bits of the math library depend.

/// A float with a multiply-add that rounds once on every system.
///
/// Unless the build assumes the instruction, std's `mul_add` calls the C library. On Windows that rounds
/// twice: MinGW's on every CPU, and Microsoft's on those without the instruction.
pub trait Fused {
    /// `self * factor + addend`.
    fn fused(self, factor: Self, addend: Self) -> Self;
}

macro_rules! fused {
    ($($float:ident)*) => {$(
        impl Fused for $float {
            #[inline(always)]
            fn fused(self, factor: Self, addend: Self) -> Self {
                cfg_select! {
                    all(windows, not(target_feature = "fma")) => {
                        libm::Libm::<$float>::fma(self, factor, addend)
                    }
                    _ => { self.mul_add(factor, addend) }
                }
            }
        }
    )*};
}

fused!(f32 f64);

#[cfg(test)]
mod tests {
    use super::Fused;
    use std::hint::black_box;

    #[test]
    fn an_addend_far_below_the_last_bit_breaks_a_tie() {
        // 1.5 * (1 + ε) is halfway between 1.5 + ε and 1.5 + 2ε, and the tie would go to the second.
        let single = black_box(1.5f32).fused(1.0 + f32::EPSILON, -1e-30);
        assert_eq!(single, 1.5 + f32::EPSILON);
        let double = black_box(1.5f64).fused(1.0 + f64::EPSILON, -1e-300);
        assert_eq!(double, 1.5 + f64::EPSILON);
    }
}

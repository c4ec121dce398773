//! Tells whether plain Rust has met a subnormal float, so that a device which flushes those may differ.

/// The flags of x86 for a subnormal operand and for a result that underflows, and its modes that flush both.
#[cfg(target_arch = "x86_64")]
mod mxcsr {
    pub const MET_SUBNORMAL: u32 = 1 << 1 | 1 << 4;
    pub const FLAGS: u32 = 0x3F;
    /// With this, even a subnormal result that is exact raises its flag.
    pub const FLUSH_RESULTS: u32 = 1 << 15;

    pub fn replace(new: impl FnOnce(u32) -> u32) -> u32 {
        let mut old = 0u32;
        // SAFETY: the modes change only results with subnormals, and the caller discards those.
        unsafe {
            std::arch::asm!("stmxcsr [{}]", in(reg) &mut old, options(nostack));
            std::arch::asm!("ldmxcsr [{}]", in(reg) &new(old), options(nostack));
        }
        old
    }
}

/// `run` must not unwind. Where the CPU cannot tell, this says yes.
pub fn are_met_by(run: &dyn Fn()) -> bool {
    cfg_select! {
        target_arch = "x86_64" => {
            let usual = mxcsr::replace(|old| old & !mxcsr::FLAGS | mxcsr::FLUSH_RESULTS);
            std::hint::black_box(run)();
            mxcsr::replace(|_| usual) & mxcsr::MET_SUBNORMAL != 0
        }
        _ => {
            _ = run;
            true
        }
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn operands_and_exact_results_are_noticed() {
    use std::hint::black_box;
    let meets = |a: f32, b: f32| are_met_by(&|| _ = black_box(black_box(a) * black_box(b)));
    assert!(meets(1e-40, 1e30) && meets(f32::MIN_POSITIVE, 0.5) && !meets(f32::MIN_POSITIVE, 3.0));
}

//! Stores that pass the cache by, and so need not fetch the lines that they overwrite.

use super::Isa;
use std::marker::PhantomData;

const LINE: usize = 64;

/// Makes such stores on this thread. Nothing may use their bytes until it has been dropped.
pub struct Streamer(Isa, PhantomData<*const ()>);

impl Streamer {
    /// One that makes the widest stores of `isa`.
    pub fn new(isa: Isa) -> Self {
        Self(isa, PhantomData)
    }

    /// Copies bytes, which may be uninitialised.
    ///
    /// # Safety
    ///
    /// As for [`std::ptr::copy_nonoverlapping`], and see the type.
    pub unsafe fn copy(&self, from: *const u8, to: *mut u8, bytes: usize) {
        // Part of a line would go to memory alone, which is slower than fetching the rest.
        let head = (to.addr().wrapping_neg() % LINE).min(bytes);
        let tail = bytes - (bytes - head) % LINE;
        // SAFETY: the three ranges make up the caller's.
        unsafe {
            to.copy_from_nonoverlapping(from, head);
            if tail > head {
                copy_lines(self.0, from.add(head), to.add(head), tail - head);
            }
            to.add(tail)
                .copy_from_nonoverlapping(from.add(tail), bytes - tail);
        }
    }
}

/// In assembly, since a vector of Rust's may not hold padding.
///
/// # Safety
///
/// As for [`Streamer::copy`], and `to` has one or more whole lines.
#[cfg(target_arch = "x86_64")]
unsafe fn copy_lines(isa: Isa, from: *const u8, to: *mut u8, bytes: usize) {
    use alpaka_ir::isa::Level;
    // Wide registers that stay in use slow the SSE code that follows.
    use std::arch::x86_64::_mm256_zeroupper;
    macro_rules! copy {
        ($feature:literal, $class:ident, $load:literal, $store:literal, $offsets:literal $(, $last:expr)?) => {{
            #[target_feature(enable = $feature)]
            unsafe fn copy(from: *const u8, to: *mut u8, bytes: usize) {
                // SAFETY: the caller's promise.
                unsafe {
                    std::arch::asm!(
                        "2:",
                        concat!(".irp offset, ", $offsets),
                        concat!($load, " {vector}, [{from} + {at} + \\offset]"),
                        concat!($store, " [{to} + {at} + \\offset], {vector}"),
                        ".endr",
                        "add {at}, 64",
                        "cmp {at}, {bytes}",
                        "jb 2b",
                        from = in(reg) from,
                        to = in(reg) to,
                        bytes = in(reg) bytes,
                        at = inout(reg) 0usize => _,
                        vector = out($class) _,
                        options(nostack),
                    );
                    $($last)?
                }
            }
            // SAFETY: the caller's promise, and an `Isa` names only what the processor has.
            unsafe { copy(from, to, bytes) }
        }};
    }
    match isa.level() {
        Level::Baseline | Level::Neon => {
            copy!("sse2", xmm_reg, "movdqu", "movntdq", "0, 16, 32, 48")
        }
        Level::Avx2 => copy!(
            "avx",
            ymm_reg,
            "vmovdqu",
            "vmovntdq",
            "0, 32",
            _mm256_zeroupper()
        ),
        Level::Avx512 => copy!(
            "avx512f",
            zmm_reg,
            "vmovdqu64",
            "vmovntdq",
            "0",
            _mm256_zeroupper()
        ),
    }
}

#[cfg(not(target_arch = "x86_64"))]
unsafe fn copy_lines(_: Isa, from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promise.
    unsafe { to.copy_from_nonoverlapping(from, bytes) }
}

impl Drop for Streamer {
    fn drop(&mut self) {
        // No release of Rust's orders these stores.
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has it.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_changes_just_its_bytes_at_any_alignment() {
        let source = Vec::from_iter((0..400).map(|i| (i % 251 + 1) as u8));
        let cases = (0..70).flat_map(|start| [0, 1, 63, 64, 65, 200].map(|len| (start, len)));
        let sets = Vec::from_iter(Isa::all());
        for (&isa, (start, len)) in cases.flat_map(|case| sets.iter().map(move |isa| (isa, case))) {
            let (mut got, mut expected) = ([0; 300], [0; 300]);
            expected[start..][..len].copy_from_slice(&source[3..][..len]);
            // SAFETY: both ranges are inside their arrays, and the streamer ends with the statement.
            unsafe {
                Streamer::new(isa).copy(source[3..].as_ptr(), got.as_mut_ptr().add(start), len)
            };
            assert_eq!(got, expected, "{len} from {start}");
        }
    }
}

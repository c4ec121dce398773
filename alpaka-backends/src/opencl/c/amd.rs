//! What differs between AMD's GPUs.

use alpaka_ir::backend::FloatSums;

/// One of AMD's GPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Amd {
    pub(super) lanes: usize,
    pub(super) sums: FloatSums,
}

impl Amd {
    /// `lanes` are those of a wavefront, 32 or 64. `name` is LLVM's, as in `gfx90a:sramecc+:xnack-`.
    pub fn new(lanes: usize, name: &str) -> Self {
        let is = |families: &[&str]| families.iter().any(|family| name.starts_with(family));
        // gfx90a and gfx11 have such instructions too, but they do nothing in the host's memory. The runtime may put any
        // buffer there, when the GPU's memory is full.
        let is_cdna3_or_4 = is(&["gfx94", "gfx95"]);
        let sums = FloatSums {
            global_f32: is_cdna3_or_4 || is(&["gfx12"]),
            global_f64: is_cdna3_or_4,
            shared_f32: is(&["gfx9", "gfx10", "gfx11", "gfx12"]),
            shared_f64: is_cdna3_or_4 || is(&["gfx90a"]),
        };
        Self { lanes, sums }
    }

    pub(super) fn prelude(self) -> String {
        let mut text = format!("\n#define LANES {}\n", self.lanes);
        for (has_it, name) in [
            (self.sums.global_f32, "GLOBAL_F32"),
            (self.sums.global_f64, "GLOBAL_F64"),
            (self.sums.shared_f32, "SHARED_F32"),
            (self.sums.shared_f64, "SHARED_F64"),
        ] {
            text += &format!("#define ADDS_{name} {}\n", u8::from(has_it));
        }
        text + include_str!("amd.cl")
    }
}

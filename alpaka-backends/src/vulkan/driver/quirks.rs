//! What is known of single drivers. No other file tells one by its name.

use alpaka_ir::{Function, Space, Stmt, Type};
use ash::vk;

/// The oldest that has passed the tests.
const FIRST_SOUND_LAVAPIPE: u32 = 26;

/// The most that it has been seen to compile.
const MOST_NVIDIA_LOCAL_BYTES: usize = 14 << 10;

/// Why a driver must not be used, if it is known to give wrong results.
pub fn refusal(driver: vk::DriverId, version: u32) -> Option<String> {
    let major = vk::api_version_major(version);
    (driver == vk::DriverId::MESA_LLVMPIPE && major < FIRST_SOUND_LAVAPIPE).then(|| {
        format!(
            "is lavapipe {major}, and one before {FIRST_SOUND_LAVAPIPE} may silently end a loop after 65,535 trips"
        )
    })
}

/// How a driver departs from what Vulkan says, or goes beyond it.
#[derive(Clone, Copy)]
pub struct Quirks {
    /// Its minimum and maximum of floats order the two zeros, which Vulkan leaves open.
    pub orders_zeros: bool,
    /// With `RoundingModeRTE`, even a reciprocal of `f32` is a whole division. Without, sums and products would flush subnormals. Seen in NVIDIA's 580.
    pub divides_slowly: bool,
    /// The floats that it rounds to wrong integers, such as 1.5 to 1. Seen in lavapipe 26.2, in vectors of more than 256 bits.
    pub misrounds: &'static [Type],
    /// It may run a load that no lane has reached, if all lanes would have one address. Seen in lavapipe 26.2.
    pub speculates_loads: bool,
    /// Its optimiser gets several patterns of integer arithmetic wrong, which `disguise.rs` lists. Seen in NVIDIA's 580.
    pub miscompiles_integers: bool,
    /// It fails to compile a thread's arrays of 16,000 bytes. Seen in NVIDIA's 580.
    refuses_large_arrays: bool,
    /// It takes a warp's barrier for the block's. A fence does as well, since its lanes run in step. Seen in lavapipe 26.2.
    pub confuses_barriers: bool,
    /// It silently runs all branches past a depth of 80, and may nest all that follows a jump. Seen in lavapipe 26.2.
    pub loses_deep_branches: bool,
    /// It overruns its stack as it compiles the joining of two words into 64 bits. Seen in lavapipe 26.1 and 26.2, with subgroups of 16.
    pub crashes_on_joined_words: bool,
    /// It crashes as it compiles a product of cooperative matrices. Seen in lavapipe 26.2, with subgroups of 16.
    pub crashes_on_matrices: bool,
    /// It may reset the device if a whole submission takes seconds, as Linux's amdgpu does. All but NVIDIA's are taken to.
    pub times_submissions: bool,
}

impl Quirks {
    pub fn of(driver: vk::DriverId, warp_size: usize) -> Self {
        let is_nvidias = driver == vk::DriverId::NVIDIA_PROPRIETARY;
        let is_lavapipe = driver == vk::DriverId::MESA_LLVMPIPE;
        Self {
            orders_zeros: is_nvidias,
            divides_slowly: is_nvidias,
            misrounds: match (is_lavapipe, warp_size) {
                (false, _) => &[],
                (true, ..=8) => &[Type::F64],
                (true, _) => &[Type::F32, Type::F64],
            },
            miscompiles_integers: is_nvidias,
            refuses_large_arrays: is_nvidias,
            confuses_barriers: is_lavapipe,
            speculates_loads: is_lavapipe,
            loses_deep_branches: is_lavapipe,
            crashes_on_joined_words: is_lavapipe && warp_size > 8,
            crashes_on_matrices: is_lavapipe && warp_size > 8,
            times_submissions: !is_nvidias,
        }
    }

    /// Why the driver cannot be given a function, if that is so.
    pub fn objection(self, function: &Function) -> Option<String> {
        let bytes = function.bytes_in(Space::Local);
        if self.refuses_large_arrays && bytes > MOST_NVIDIA_LOCAL_BYTES {
            return Some(format!(
                "its arrays take {bytes} bytes in each thread, and NVIDIA's Vulkan takes {MOST_NVIDIA_LOCAL_BYTES}; use a buffer"
            ));
        }
        // The first leaves room for the branches of the driver's own lowering.
        let (most, who) = match self.loses_deep_branches {
            true => (76, "lavapipe"),
            false => (1023, "SPIR-V"),
        };
        let depth = nesting(&function.body, self.loses_deep_branches);
        (depth > most)
            .then(|| format!("its branches nest {depth} deep, and {who} takes {most}; use a table"))
    }
}

fn nesting(body: &[Stmt], jumps_nest: bool) -> usize {
    let (mut deepest, mut jumps) = (0, 0);
    for stmt in body {
        // A loop is one construct with its block.
        let own = usize::from(!stmt.is_loop());
        for body in stmt.bodies() {
            deepest = deepest.max(jumps + own + nesting(body, jumps_nest));
        }
        let jumps_out = matches!(stmt, Stmt::If(..))
            && stmt
                .bodies()
                .any(|arm| matches!(arm.last(), Some(Stmt::Leave(_))));
        jumps += usize::from(jumps_nest && jumps_out);
    }
    deepest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_old_lavapipe_is_refused() {
        let refusal = |driver, major| refusal(driver, vk::make_api_version(0, major, 3, 6));
        assert!(
            refusal(vk::DriverId::MESA_LLVMPIPE, 22).is_some_and(|why| why.contains("lavapipe 22"))
        );
        assert_eq!(refusal(vk::DriverId::MESA_LLVMPIPE, 26), None);
        assert_eq!(refusal(vk::DriverId::MESA_RADV, 22), None);
    }
}

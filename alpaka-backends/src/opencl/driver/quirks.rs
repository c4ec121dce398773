//! Which runtimes have which bugs. No other file tells a runtime by its name.
//!
//! A workaround applies to every version of its runtime, also an unknown or a new one, until the tests
//! have passed on that version without it. Then the version goes into the bug's `absent_in`.
//!
//! Some workarounds are in all emitted code, as `alpaka::emit` does not know which runtime will get it:
//!
//! | Runtime | Bug | Workaround |
//! | --- | --- | --- |
//! | Intel's compiler 1.0.12504 | `OpLogicalNot` ends the process | the SPIR-V writer has no such instruction |
//! | those with LLVM 15's translator | `OpCompositeConstruct` ends it | the SPIR-V writer inserts part by part |
//! | Intel's for CPUs | a saturating conversion makes a NaN 2^31 | `Legalisations::saturate_casts` |
//! | PoCL 3.1 and 7.1 | the rounding of some constants is undefined | `Legalisations::guard_rounding` |
//! | llvmpipe of Mesa 25.0 | a `?:` of narrow integers ends the process | OpenCL C has `select` for those |
//! | NVIDIA's | a negated `short` is not wrapped, and a test of a 16-bit maximum is wrong | `keep_wide` in `prelude.cl`, for that compiler alone |
//! | NVIDIA's | a loop that tests a rising number for overflow runs only once | the same, and `keep_long` |

use super::discovery::DeviceId;
use super::ffi::{self, cl_uint};
use alpaka_ir::Result;

const NVIDIA_VENDOR_ID: cl_uint = 0x10DE;

/// A way in which a runtime departs from the standard, or from what it reports.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quirk {
    /// After a barrier that a block may skip, a branch can send all threads the first thread's way.
    /// Seen in PoCL 3.1 and 7.1. The former also crashes on nested loops with barriers.
    MiscompilesBarriers,
    /// In a block of one thread, the code after a loop may run twice. Seen in PoCL 7.1.
    MiscompilesSingleThreads,
    /// Given as SPIR-V, a kernel with barriers may silently do nothing. Seen in PoCL 5.0.
    MiscompilesSpirV,
    /// A sub-group's operation in a branch that only some sub-groups take gives wrong results. Seen in PoCL 7.1.
    MiscompilesSubGroups,
    /// On a CPU it leaves the threads of a kernel scalar, if that has a loop.
    VectorisesOnlyInnermostLoops,
    /// On a CPU, the arrays of all a block's threads are on one stack, and too many end the process.
    SharesOneStack,
    /// It ends the process if launches of one kernel with a small and with a large grid run at once. Seen in PoCL 5.0.
    ConfusesGridSizes,
    /// A launch with a local parameter fails if it asks for all of `CL_DEVICE_LOCAL_MEM_SIZE`: the
    /// runtime keeps a little for itself, which the parameter's alignment then pads.
    ReservesSharedMemory,
    /// `CL_KERNEL_WORK_GROUP_SIZE` says 256 even of a kernel that requires larger blocks, and runs them.
    UnderstatesBlockSize,
    /// It reports fences only for a block, but takes PTX's fence for the device.
    HidesDeviceFence,
    /// It silently drops all but the low 32 bits of a box's origin along a row, of its numbers of rows and
    /// planes, and of the offset and the size of a fill with a pattern of one byte.
    TruncatesTo32Bits,
    /// Its compiler refuses `-g`, and takes `-nv-line-info` instead.
    RefusesDebugOption,
    /// An event and a flush take half as long again as a launch, which needs neither: it starts at once, and
    /// if it fails, all later commands do.
    HasSlowEvents,
    /// Its compiler ends the process when it vectorises a loop that calls a function such as `fabs`. Seen in Intel's 2026.2 for CPUs.
    CrashesOnVectorCalls,
    /// Its compiler ends the process on some copies of one private array to another. Seen in rusticl 25.0.
    CrashesOnArrayCopies,
    /// It nests all that follows a jump in a branch, and llvmpipe ends the process past a depth of 80. Seen in rusticl 25.0.
    CrashesOnDeepBranches,
    /// Its compiler refuses `-g`, and has nothing in its place.
    HasNoDebugOption,
}

#[derive(Clone, Copy)]
enum Runtime {
    Pocl,
    Nvidia,
    IntelCpu,
    Rusticl,
}

/// The major and minor number of a `CL_DRIVER_VERSION`.
type Version = (u32, u32);

struct Bug {
    quirk: Quirk,
    runtime: Runtime,
    /// The versions that have been shown not to have it.
    absent_in: &'static [Version],
    /// The version from which on it is taken to be gone, where the workaround would cost a whole route.
    gone_from: Option<Version>,
}

const fn bug(runtime: Runtime, quirk: Quirk, absent_in: &'static [Version]) -> Bug {
    Bug {
        quirk,
        runtime,
        absent_in,
        gone_from: None,
    }
}

/// NVIDIA's were seen in its driver 580.
const BUGS: &[Bug] = &[
    bug(Runtime::Pocl, Quirk::MiscompilesBarriers, &[]),
    bug(Runtime::Pocl, Quirk::MiscompilesSingleThreads, &[]),
    Bug {
        gone_from: Some((7, 0)),
        ..bug(Runtime::Pocl, Quirk::MiscompilesSpirV, &[])
    },
    bug(Runtime::Pocl, Quirk::MiscompilesSubGroups, &[]),
    bug(Runtime::Pocl, Quirk::VectorisesOnlyInnermostLoops, &[]),
    bug(Runtime::Pocl, Quirk::SharesOneStack, &[]),
    bug(Runtime::Pocl, Quirk::ConfusesGridSizes, &[(7, 1)]),
    bug(Runtime::Nvidia, Quirk::ReservesSharedMemory, &[]),
    bug(Runtime::Nvidia, Quirk::UnderstatesBlockSize, &[]),
    bug(Runtime::Nvidia, Quirk::HidesDeviceFence, &[]),
    bug(Runtime::Nvidia, Quirk::TruncatesTo32Bits, &[]),
    bug(Runtime::Nvidia, Quirk::RefusesDebugOption, &[]),
    bug(Runtime::Nvidia, Quirk::HasSlowEvents, &[]),
    bug(Runtime::IntelCpu, Quirk::CrashesOnVectorCalls, &[]),
    bug(Runtime::Rusticl, Quirk::CrashesOnArrayCopies, &[]),
    bug(Runtime::Rusticl, Quirk::CrashesOnDeepBranches, &[]),
    bug(Runtime::Rusticl, Quirk::HasNoDebugOption, &[]),
];

/// The quirks of one device's runtime, a bit each.
#[derive(Clone, Copy)]
pub struct Quirks(u32);

impl Quirks {
    pub fn of(device: DeviceId) -> Result<Self> {
        Ok(Self::among(
            BUGS,
            &device.platform_name(),
            device.value(ffi::CL_DEVICE_VENDOR_ID)?,
            &device.text(ffi::CL_DRIVER_VERSION)?,
        ))
    }

    fn among(bugs: &[Bug], platform: &str, vendor_id: cl_uint, driver_version: &str) -> Self {
        let version = parse_version(driver_version);
        let applies = |bug: &&Bug| {
            let is_its_runtime = match bug.runtime {
                Runtime::Pocl => platform.contains("Portable Computing Language"),
                Runtime::Nvidia => vendor_id == NVIDIA_VENDOR_ID,
                // The name of its runtime for GPUs goes on with `Graphics`.
                Runtime::IntelCpu => platform == "Intel(R) OpenCL",
                Runtime::Rusticl => platform == "rusticl",
            };
            let is_free = |version| {
                bug.absent_in.contains(&version)
                    || bug.gone_from.is_some_and(|from| version >= from)
            };
            is_its_runtime && !version.is_some_and(is_free)
        };
        Self((bugs.iter().filter(applies)).fold(0, |bits, bug| bits | 1 << bug.quirk as u32))
    }

    pub fn has(self, quirk: Quirk) -> bool {
        self.0 & 1 << quirk as u32 != 0
    }
}

/// From texts such as `3.1+debian` and `580.95.05`.
fn parse_version(text: &str) -> Option<Version> {
    let (major, rest) = text.split_once('.')?;
    let minor = rest.split(|letter: char| !letter.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    const POCL: &str = "Portable Computing Language";

    #[test]
    fn a_runtime_gets_only_its_own_quirks() {
        for (platform, vendor_id, expected) in [
            (POCL, 0x1022, [true, false]),
            ("NVIDIA CUDA", NVIDIA_VENDOR_ID, [false, true]),
            ("Intel(R) OpenCL", 0x8086, [false, false]),
        ] {
            let quirks = Quirks::among(BUGS, platform, vendor_id, "7.1");
            let asked = [Quirk::MiscompilesBarriers, Quirk::TruncatesTo32Bits];
            assert_eq!(asked.map(|quirk| quirks.has(quirk)), expected, "{platform}");
        }
    }

    #[test]
    fn an_old_pocl_is_given_no_spirv() {
        let has = |version| Quirks::among(BUGS, POCL, 0, version).has(Quirk::MiscompilesSpirV);
        assert_eq!(
            ["5.0", "", "7.1", "8.0"].map(has),
            [true, true, false, false]
        );
    }

    #[test]
    fn only_a_version_without_the_bug_loses_the_workaround() {
        let bugs = [bug(Runtime::Pocl, Quirk::SharesOneStack, &[(3, 1)])];
        let applies = |version| Quirks::among(&bugs, POCL, 0, version).has(Quirk::SharesOneStack);
        assert!(!applies("3.1") && !applies("3.1+debian") && !applies("3.1.2"));
        for version in ["3.0", "3.10", "8.0", "3", "next", ""] {
            assert!(applies(version), "{version}");
        }
    }
}

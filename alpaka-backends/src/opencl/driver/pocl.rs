//! The limit on a block that follows from [`Quirk::SharesOneStack`], which PoCL does not report.

use super::quirks::{Quirk, Quirks};
use alpaka_ir::backend::BlockLimit;
use alpaka_ir::{DeviceKind, Function, Properties, Space};

/// PoCL pads each thread's copy of an array to at most this.
const ARRAY_ALIGNMENT: usize = 64;

/// On a CPU, one worker runs a whole block, with the arrays of all its threads on that worker's stack.
/// Too many end the process.
pub fn block_limit(
    quirks: Quirks,
    properties: &Properties,
    function: &Function,
) -> Option<BlockLimit> {
    if !quirks.has(Quirk::SharesOneStack) || properties.kind != DeviceKind::Cpu {
        return None;
    }
    let arrays = function
        .regions
        .iter()
        .filter(|region| region.space == Space::Local);
    let bytes: usize = arrays
        .map(|array| {
            array
                .size
                .next_multiple_of(array.align.max(ARRAY_ALIGNMENT))
        })
        .sum();
    // The rest is for the threads' other variables, and for PoCL itself.
    let room = worker_stack_bytes() / 8 * 7;
    Some(BlockLimit {
        threads: room.checked_div(bytes)?,
        reason: format!(
            "each has {bytes} bytes of arrays, and they share {room} bytes of one stack, which \
             `ulimit -s` sets"
        ),
    })
}

/// PoCL's workers have the C library's default.
fn worker_stack_bytes() -> usize {
    // That of macOS, which is the least of the usual ones.
    const UNKNOWN: usize = 512 << 10;
    cfg_select! {
        target_os = "linux" => {
            let (mut attributes, mut bytes) = (std::mem::MaybeUninit::uninit(), UNKNOWN);
            // SAFETY: the attributes are used only once they are initialised, and `bytes` is writable.
            unsafe {
                if libc::pthread_attr_init(attributes.as_mut_ptr()) == 0 {
                    libc::pthread_attr_getstacksize(attributes.as_ptr(), &mut bytes);
                    libc::pthread_attr_destroy(attributes.as_mut_ptr());
                }
            }
            bytes
        }
        _ => { UNKNOWN }
    }
}

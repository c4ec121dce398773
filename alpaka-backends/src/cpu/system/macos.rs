//! macOS, by `sysctl`.

use std::ffi::CStr;
use std::ptr;

pub fn processor_name() -> Option<String> {
    let name = value::<256>(c"machdep.cpu.brand_string")?;
    Some(
        CStr::from_bytes_until_nul(&name)
            .ok()?
            .to_string_lossy()
            .into(),
    )
}

pub fn total_memory() -> Option<u64> {
    number(c"hw.memsize")
}

/// The kernel gives a percentage, which counts the pages that it can reclaim.
pub fn free_memory() -> Option<u64> {
    Some(total_memory()? / 100 * number(c"kern.memorystatus_level")?)
}

/// Apple silicon reports no third level, and a second for each cluster of cores. Those of its fast cores count.
pub fn cache_bytes() -> Option<usize> {
    let of_clusters = || {
        let clusters =
            number(c"hw.perflevel0.physicalcpu")?.div_ceil(number(c"hw.perflevel0.cpusperl2")?);
        Some(clusters * number(c"hw.perflevel0.l2cachesize")?)
    };
    let bytes = number(c"hw.l3cachesize")
        .or_else(of_clusters)
        .or_else(|| number(c"hw.l2cachesize"))?;
    Some(bytes as usize)
}

/// One of 32 or of 64 bits, unless it is zero.
fn number(name: &CStr) -> Option<u64> {
    Some(u64::from_le_bytes(value(name)?)).filter(|&number| number > 0)
}

/// The value's bytes, and then zeros.
fn value<const N: usize>(name: &CStr) -> Option<[u8; N]> {
    let (mut bytes, mut room) = ([0_u8; N], N);
    // SAFETY: the name is a C string, the bytes have the room that is stated, and nothing is set.
    let status = unsafe {
        libc::sysctlbyname(
            name.as_ptr(),
            bytes.as_mut_ptr().cast(),
            &mut room,
            ptr::null_mut(),
            0,
        )
    };
    (status == 0).then_some(bytes)
}

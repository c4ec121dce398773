//! Windows, through `windows-sys`.

use std::ptr;
use windows_sys::Win32::Foundation::ERROR_SUCCESS;
use windows_sys::Win32::System::Registry::{HKEY_LOCAL_MACHINE, RRF_RT_REG_SZ, RegGetValueW};
use windows_sys::Win32::System::SystemInformation::{
    GetLogicalProcessorInformation, GlobalMemoryStatusEx, MEMORYSTATUSEX, RelationCache,
    SYSTEM_LOGICAL_PROCESSOR_INFORMATION,
};
use windows_sys::w;

pub fn processor_name() -> Option<String> {
    let key = w!("HARDWARE\\DESCRIPTION\\System\\CentralProcessor\\0");
    let mut name = [0_u16; 256];
    let mut bytes = size_of_val(&name) as u32;
    // SAFETY: both texts end with a zero, and the name has the room that is stated.
    let status = unsafe {
        RegGetValueW(
            HKEY_LOCAL_MACHINE,
            key,
            w!("ProcessorNameString"),
            RRF_RT_REG_SZ,
            ptr::null_mut(),
            name.as_mut_ptr().cast(),
            &mut bytes,
        )
    };
    let name = name.split(|&unit| unit == 0).next()?;
    (status == ERROR_SUCCESS).then(|| String::from_utf16_lossy(name))
}

pub fn total_memory() -> Option<u64> {
    Some(memory()?.ullTotalPhys)
}

pub fn free_memory() -> Option<u64> {
    Some(memory()?.ullAvailPhys)
}

/// Those of this thread's group of up to 64 CPUs.
pub fn cache_bytes() -> Option<usize> {
    let entries = topology()?;
    let caches = entries
        .iter()
        .filter(|entry| entry.Relationship == RelationCache)
        // SAFETY: the relationship says which field is set.
        .map(|entry| unsafe { entry.Anonymous.Cache });
    let last_level = caches.clone().map(|cache| cache.Level).max()?;
    let last = caches.filter(|cache| cache.Level == last_level);
    Some(last.map(|cache| cache.Size as usize).sum())
}

fn memory() -> Option<MEMORYSTATUSEX> {
    let mut status = MEMORYSTATUSEX {
        dwLength: size_of::<MEMORYSTATUSEX>() as u32,
        // SAFETY: all its fields are integers.
        ..unsafe { std::mem::zeroed() }
    };
    // SAFETY: it is writable, and states its size.
    (unsafe { GlobalMemoryStatusEx(&mut status) } != 0).then_some(status)
}

fn topology() -> Option<Vec<SYSTEM_LOGICAL_PROCESSOR_INFORMATION>> {
    const ENTRY_BYTES: usize = size_of::<SYSTEM_LOGICAL_PROCESSOR_INFORMATION>();
    let mut bytes = 0;
    // SAFETY: with no room it only gives the size. An entry holds only integers, and the list has the room that is stated.
    unsafe {
        GetLogicalProcessorInformation(ptr::null_mut(), &mut bytes);
        let mut entries = vec![std::mem::zeroed(); (bytes as usize).div_ceil(ENTRY_BYTES)];
        let is_filled = GetLogicalProcessorInformation(entries.as_mut_ptr(), &mut bytes) != 0;
        entries.truncate(bytes as usize / ENTRY_BYTES);
        is_filled.then_some(entries)
    }
}

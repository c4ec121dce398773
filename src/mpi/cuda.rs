//! Whether the MPI in this process takes CUDA's device pointers. One that does not would crash on them.

#![allow(unsafe_code, reason = "it looks up symbols that only some MPIs have")]

use std::ffi::{CStr, c_int, c_void};

/// What an initialised MPI shows of itself.
#[derive(Clone, Copy)]
struct Signs {
    /// `MPIX_Query_cuda_support`. In Open MPI 4 it tells only how the library was built.
    is_claimed: bool,
    /// Open MPI's setting `opal_cuda_support`, which conda-forge's build turns off.
    is_switched_on: Option<bool>,
    /// Whether Open MPI leaves its messages to UCX, which has its own module for CUDA or else none.
    uses_ucx: bool,
    has_ucx_for_cuda: bool,
}

impl Signs {
    fn find() -> Self {
        // SAFETY: where these exist, they have these types. The setting does not change after `MPI_Init`.
        let (is_claimed, is_switched_on) = unsafe {
            let ask = |query| std::mem::transmute::<*mut c_void, extern "C" fn() -> c_int>(query)();
            (
                symbol(c"MPIX_Query_cuda_support").is_some_and(|query| ask(query) == 1),
                symbol(c"opal_cuda_support").map(|setting| setting.cast::<bool>().read()),
            )
        };
        Self {
            is_claimed,
            is_switched_on,
            // Open MPI unloads the components that it has not chosen.
            uses_ucx: is_loaded(c"mca_pml_ucx.so"),
            has_ucx_for_cuda: is_loaded(c"libuct_cuda.so.0"),
        }
    }

    fn show_support(self) -> bool {
        self.is_claimed
            && self.is_switched_on != Some(false)
            && (!self.uses_ucx || self.has_ucx_for_cuda)
    }
}

/// MPI must have been initialised.
pub fn is_supported() -> bool {
    Signs::find().show_support()
}

fn symbol(name: &CStr) -> Option<*mut c_void> {
    // SAFETY: the name ends with a zero.
    Some(unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) })
        .filter(|address| !address.is_null())
}

fn is_loaded(library: &CStr) -> bool {
    // SAFETY: this loads nothing, and gives back the reference that it takes.
    unsafe {
        let handle = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        !handle.is_null() && libc::dlclose(handle) == 0
    }
}

#[cfg(test)]
mod tests {
    use super::Signs;

    #[test]
    fn the_claim_of_the_build_is_not_enough() {
        let mpich = Signs {
            is_claimed: true,
            is_switched_on: None,
            uses_ucx: false,
            has_ucx_for_cuda: false,
        };
        let open_mpi = Signs {
            is_switched_on: Some(true),
            ..mpich
        };
        let with_ucx = Signs {
            uses_ucx: true,
            ..open_mpi
        };
        for (signs, is_supported) in [
            (mpich, true),
            (
                Signs {
                    is_claimed: false,
                    ..mpich
                },
                false,
            ),
            (open_mpi, true),
            (
                Signs {
                    is_switched_on: Some(false),
                    ..open_mpi
                },
                false,
            ),
            (with_ucx, false),
            (
                Signs {
                    has_ucx_for_cuda: true,
                    ..with_ucx
                },
                true,
            ),
        ] {
            assert_eq!(signs.show_support(), is_supported);
        }
    }
}

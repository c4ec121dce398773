//! Hand-built IR programs, run on every back end that is compiled in.
//!
//! Those on CUDA, OpenCL and Vulkan need a device, and so are ignored unless they are asked for, as in
//! `cargo test --test ir -- --ignored opencl::`. A missing device then fails them.
//!
//! The OpenCL tests take the route that the runtime allows. For OpenCL C, run them again with
//! `OCL_ICD_VENDORS=$ALPAKA_OPENCL_C_VENDORS`, which `scripts/setup.sh` provides.

mod arithmetic;
mod atomics;
mod builder;
mod case;
mod control;
mod emitters;
mod host;
mod memory;
mod shared;
mod simulator;
mod unavailable;
mod vector_code;
mod warps;

use case::Case;

macro_rules! suites {
    ($($module:ident::$suite:ident),* $(,)?) => {
        fn all_cases() -> Vec<Case> {
            [$($module::$suite(),)* memory::packs()].into_iter().flatten().collect()
        }

        macro_rules! suite_tests {
            ($attribute:meta) => {$(
                #[test]
                #[$attribute]
                fn $suite() {
                    let cases = crate::$module::$suite();
                    check_all(&cases);
                }
            )*};
        }
    };
}

suites![
    arithmetic::operations,
    arithmetic::constant_operands,
    arithmetic::constant_divisors,
    arithmetic::quotients_and_roots,
    arithmetic::casts,
    control::positions,
    control::branches_and_loops,
    control::long_chains,
    control::barriers,
    control::early_exits,
    control::names,
    memory::parameters,
    memory::spaces,
    memory::offsets,
    memory::pointers_as_values,
    atomics::tickets,
    atomics::each_operation,
    atomics::contended_sums,
    atomics::last_block_sums,
    shared::dynamic_regions,
    shared::mixed_sizes,
    warps::exchanges,
    warps::spinning,
];

macro_rules! host_tests {
    ($attribute:meta; $($test:ident),*) => {$(
        #[test]
        #[$attribute]
        fn $test() {
            on_each_device(crate::host::$test);
        }
    )*};
}

macro_rules! back_end {
    ($name:ident, $attribute:meta $(, $own:ident)*) => {
        mod $name {
            fn on_each_device(test: impl Fn(&dyn alpaka_ir::backend::Driver)) {
                let devices = alpaka_backends::$name::devices().unwrap();
                assert!(!devices.is_empty());
                devices.iter().for_each(|device| test(&**device));
            }

            fn check_all(cases: &[crate::Case]) {
                on_each_device(|device| crate::case::check_all(device, cases));
            }

            /// The CPU's kernels have no wide accesses.
            #[test]
            #[$attribute]
            fn packs() {
                check_all(&crate::memory::packs());
            }

            suite_tests!($attribute);
            host_tests!($attribute; fills_touch_only_their_range, survives_a_refused_allocation);
            host_tests!($attribute; fills_shared_memory $(, $own)*);
            host_tests!(
                $attribute;
                streams_share_a_module,
                mixes_small_and_large_grids,
                runs_the_largest_block
            );
        }
    };
}

mod cpu {
    use crate::vector_code::check_all;

    suite_tests!(cfg(true));
}

back_end!(sim, cfg(true));
#[cfg(feature = "cuda")]
back_end!(cuda, ignore = "needs an NVIDIA GPU");
#[cfg(feature = "opencl")]
back_end!(opencl, ignore = "needs an OpenCL device");
#[cfg(feature = "vulkan")]
back_end!(
    vulkan,
    ignore = "needs a Vulkan device",
    work_starts_by_itself
);

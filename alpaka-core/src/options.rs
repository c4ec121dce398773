//! The settings of the whole process.

use crate::{Error, Result};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// Settings for every device in the process. Each starts from its environment variable, or else off.
///
/// ```
/// # use alpaka_core as alpaka;
/// let mut options = alpaka::Options::current()?;
/// options.poison = true;
/// options.apply();
/// # Ok::<(), alpaka::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// `ALPAKA_POISON`: [`Queue::allocate`](crate::host::Queue::allocate) sets every bit of each number,
    /// so a float that was never written is NaN, and an integer is -1 or its maximum.
    pub poison: bool,
    /// `ALPAKA_LINE_INFO`: kernels are compiled with their source lines, for profilers and sanitizers.
    pub line_info: bool,
    /// `ALPAKA_NO_CPU_FALLBACK`: the default list of devices leaves out the CPU, under any back end.
    /// It is an error if nothing is left.
    pub no_cpu_fallback: bool,
    /// `ALPAKA_VALIDATE_PASSES`: a kernel's IR is validated after each pass of the compiler.
    pub validate_passes: bool,
    /// `ALPAKA_DUMP_PASSES`: the folder of `ALPAKA_DUMP` also gets the time of each pass, and the IR after it.
    pub dump_passes: bool,
}

/// A bit for each option, and `IS_SET`. Each launch reads it, and a forked child could find a lock held.
static CURRENT: AtomicU8 = AtomicU8::new(0);

const IS_SET: u8 = 1 << 7;

impl Options {
    /// The options in force. A variable with a bad value is an error, until others are applied.
    pub fn current() -> Result<Self> {
        if CURRENT.load(Relaxed) == 0 {
            // Another thread may have applied its own meanwhile.
            _ = CURRENT.compare_exchange(0, Self::from_environment()?.bits(), Relaxed, Relaxed);
        }
        let bits = CURRENT.load(Relaxed);
        let [
            poison,
            line_info,
            no_cpu_fallback,
            validate_passes,
            dump_passes,
        ] = [0, 1, 2, 3, 4].map(|bit| bits >> bit & 1 == 1);
        Ok(Self {
            poison,
            line_info,
            no_cpu_fallback,
            validate_passes,
            dump_passes,
        })
    }

    /// Puts these options in force, for what is allocated, launched and listed from now on.
    pub fn apply(self) {
        CURRENT.store(self.bits(), Relaxed);
    }

    fn bits(self) -> u8 {
        let Self {
            poison,
            line_info,
            no_cpu_fallback,
            validate_passes,
            dump_passes,
        } = self;
        let options = [
            poison,
            line_info,
            no_cpu_fallback,
            validate_passes,
            dump_passes,
        ]
        .into_iter()
        .enumerate();
        options.fold(IS_SET, |bits, (bit, is_on)| bits | u8::from(is_on) << bit)
    }

    fn from_environment() -> Result<Self> {
        Ok(Self {
            poison: switch("ALPAKA_POISON")?,
            line_info: switch("ALPAKA_LINE_INFO")?,
            no_cpu_fallback: switch("ALPAKA_NO_CPU_FALLBACK")?,
            validate_passes: switch("ALPAKA_VALIDATE_PASSES")?,
            dump_passes: switch("ALPAKA_DUMP_PASSES")?,
        })
    }
}

fn switch(variable: &str) -> Result<bool> {
    let value = std::env::var_os(variable).unwrap_or_default();
    match value.to_string_lossy().trim().to_lowercase().as_str() {
        "" | "0" | "false" | "no" | "off" => Ok(false),
        "1" | "true" | "yes" | "on" => Ok(true),
        _ => Err(Error::Invalid(format!(
            "{variable} is {value:?}; set it to 1 or 0"
        ))),
    }
}

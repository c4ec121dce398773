//! The instruction sets that each kernel is compiled for.

use crate::{Error, Result};

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

/// An instruction set, from the narrowest to the widest.
#[allow(missing_docs, reason = "named after the sets")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Baseline,
    Avx2,
    Avx512,
}

const LEVELS: [(&str, Level); 3] = [
    ("baseline", Level::Baseline),
    ("avx2", Level::Avx2),
    ("avx512", Level::Avx512),
];

impl Isa {
    /// The widest that the processor has, up to the one that `ALPAKA_CPU_ISA` names.
    pub fn choose() -> Result<Self> {
        let Some(name) = std::env::var_os("ALPAKA_CPU_ISA").filter(|name| !name.is_empty()) else {
            return Ok(Self(widest()));
        };
        match LEVELS
            .iter()
            .find(|level| name.eq_ignore_ascii_case(level.0))
        {
            Some(&(_, level)) => Ok(Self(level.min(widest()))),
            None => Err(Error::Invalid(format!(
                "ALPAKA_CPU_ISA is {name:?}; set it to baseline, avx2 or avx512"
            ))),
        }
    }

    /// `level`, if the processor has it.
    pub fn of(level: Level) -> Option<Self> {
        (level <= widest()).then_some(Self(level))
    }

    /// Which it is.
    #[inline]
    pub fn level(self) -> Level {
        self.0
    }

    /// Its name in `ALPAKA_CPU_ISA`.
    pub fn name(self) -> &'static str {
        LEVELS[self.0 as usize].0
    }
}

/// These must be all the features that the entry points of the CPU's kernels enable.
fn widest() -> Level {
    #[cfg(target_arch = "x86_64")]
    {
        macro_rules! has {
            ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
        }
        if has!("avx2" "fma" "bmi1" "bmi2" "lzcnt" "popcnt") {
            return if has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl") {
                Level::Avx512
            } else {
                Level::Avx2
            };
        }
    }
    Level::Baseline
}

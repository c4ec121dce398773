//! The instruction sets for which the CPU's machine code is made.

use crate::{Error, Result};

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Isa(Level);

/// An instruction set. Each needs more of a CPU than those before it that are for the same architecture.
#[allow(missing_docs, reason = "named after the sets")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// No code is made. The portable executor runs each kernel's Rust form.
    Baseline,
    Neon,
    Avx2,
    Avx512,
}

const LEVELS: [(&str, Level); 4] = [
    ("baseline", Level::Baseline),
    ("neon", Level::Neon),
    ("avx2", Level::Avx2),
    ("avx512", Level::Avx512),
];

impl Level {
    /// Its name in `ALPAKA_CPU_ISA`.
    pub fn name(self) -> &'static str {
        LEVELS[self as usize].0
    }

    /// The size of its vectors.
    pub fn vector_bytes(self) -> usize {
        match self {
            Self::Avx512 => 64,
            Self::Avx2 => 32,
            Self::Neon | Self::Baseline => 16,
        }
    }

    /// Whether this CPU has all that code for it may use.
    fn is_present(self) -> bool {
        match self {
            Self::Baseline => true,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 | Self::Avx512 => {
                macro_rules! has {
                    ($($feature:tt)*) => { $(std::arch::is_x86_feature_detected!($feature))&&* };
                }
                has!("avx2" "f16c" "fma" "bmi1" "bmi2" "lzcnt" "popcnt")
                    && (self == Self::Avx2
                        || has!("avx512f" "avx512bw" "avx512cd" "avx512dq" "avx512vl"))
            }
            #[cfg(all(target_arch = "aarch64", target_endian = "little", unix))]
            Self::Neon => std::arch::is_aarch64_feature_detected!("lse"),
            _ => false,
        }
    }
}

impl Isa {
    /// That of every CPU.
    pub const BASELINE: Self = Self(Level::Baseline);

    /// The widest that the CPU has, up to the one that `ALPAKA_CPU_ISA` names.
    pub fn choose() -> Result<Self> {
        let limit = match std::env::var_os("ALPAKA_CPU_ISA").filter(|name| !name.is_empty()) {
            None => Level::Avx512,
            Some(name) => {
                let named = LEVELS
                    .iter()
                    .find(|level| name.eq_ignore_ascii_case(level.0));
                let unknown = || {
                    format!("ALPAKA_CPU_ISA is {name:?}; set it to baseline, neon, avx2 or avx512")
                };
                named.ok_or_else(|| Error::Invalid(unknown()))?.1
            }
        };
        let allowed = Self::all().filter(|isa| isa.0 <= limit);
        Ok(allowed.last().unwrap_or(Self::BASELINE))
    }

    /// Those that the CPU has, from the narrowest.
    pub fn all() -> impl Iterator<Item = Self> {
        LEVELS.into_iter().filter_map(|(_, level)| Self::of(level))
    }

    /// `level`, if the CPU has it.
    pub fn of(level: Level) -> Option<Self> {
        level.is_present().then_some(Self(level))
    }

    /// Which it is.
    #[inline]
    pub fn level(self) -> Level {
        self.0
    }

    /// Its name in `ALPAKA_CPU_ISA`.
    pub fn name(self) -> &'static str {
        self.0.name()
    }
}

//! The device's allocations.

use alpaka_ir::backend::Memory;
use alpaka_ir::{ApiKind, Error, Result};
use std::any::Any;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub const TOTAL_MEMORY: u64 = 4 << 30;

/// Each byte of whatever is unspecified. It reads as `true` and as a huge number of any type, so it
/// does not vanish in a sum as a tiny float would.
pub const POISON: u8 = 0x7B;

/// `len` copies of `value`, or an error where `vec!` would abort.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items
        .try_reserve_exact(len)
        .map_err(|error| Error::driver(ApiKind::Sim, "allocate", error.to_string()))?;
    items.resize(len, value);
    Ok(items)
}

/// Counts the bytes in use.
#[derive(Default)]
pub struct Budget(AtomicU64);

impl Budget {
    pub fn free(&self) -> u64 {
        TOTAL_MEMORY - self.0.load(Relaxed)
    }
}

/// A share of the [`Budget`], given back on drop.
struct Reservation {
    budget: Arc<Budget>,
    bytes: u64,
}

impl Reservation {
    fn new(budget: &Arc<Budget>, bytes: u64) -> Result<Self> {
        let add = |used: u64| used.checked_add(bytes).filter(|&sum| sum <= TOTAL_MEMORY);
        match budget.0.fetch_update(Relaxed, Relaxed, add) {
            Ok(_) => Ok(Self {
                budget: budget.clone(),
                bytes,
            }),
            Err(used) => {
                let free = TOTAL_MEMORY - used;
                let reason = format!("out of memory: {free} of {TOTAL_MEMORY} bytes are free");
                Err(Error::driver(ApiKind::Sim, "allocate", reason))
            }
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.budget.0.fetch_sub(self.bytes, Relaxed);
    }
}

/// The contents of a buffer or a region.
pub struct Bytes {
    pub values: Vec<u8>,
    /// For each, whether nothing has written it. Empty if that holds for none.
    pub unwritten: Vec<bool>,
}

impl Bytes {
    pub fn new(len: usize) -> Result<Self> {
        Ok(Self {
            values: filled(POISON, len)?,
            unwritten: Vec::new(),
        })
    }

    pub fn discard(&mut self) -> Result<()> {
        self.unwritten = filled(true, self.values.len())?;
        Ok(())
    }

    pub fn count_as_written(&mut self, range: Range<usize>) {
        if !self.unwritten.is_empty() {
            self.unwritten[range].fill(false);
        }
    }
}

pub struct Allocation {
    bytes: Mutex<Bytes>,
    _reservation: Reservation,
}

impl Memory for Allocation {
    fn discard(&self) -> Result<()> {
        self.lock().discard()
    }
}

impl Allocation {
    pub fn new(budget: &Arc<Budget>, bytes: usize) -> Result<Self> {
        Ok(Self {
            _reservation: Reservation::new(budget, bytes as u64)?,
            bytes: Mutex::new(Bytes::new(bytes)?),
        })
    }

    pub fn of(memory: &dyn Memory) -> Result<&Self> {
        (memory as &dyn Any)
            .downcast_ref()
            .ok_or_else(crate::messages::foreign_object)
    }

    pub fn lock(&self) -> MutexGuard<'_, Bytes> {
        // Any bytes are valid, so a panic breaks no invariant.
        self.bytes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

//! Device-global variables. The host reaches them through kernels, so that it races with no launch.

use super::device::DeviceCore;
use super::kernel::Code;
use super::schedule::Storage;
use super::{FrameSpec, Queue, lock};
use crate::lang::{Acc, DeviceGlobal, View, ViewMut};
use crate::passes::Prepared;
use crate::stage::Implicit;
use crate::{Error, Result};
use alpaka_macros::kernel;
use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::sync::Arc;

/// A staged kernel, with the memory of the device-global variables that it uses.
#[derive(Clone)]
pub struct LinkedKernel {
    pub code: Code,
    pub prepared: Arc<Prepared>,
    /// One for each implicit parameter. It is `None` for the one that is no variable.
    pub globals: Vec<Option<Arc<Storage>>>,
}

impl LinkedKernel {
    pub fn new(device: &Arc<DeviceCore>, code: &Code, prepared: &Arc<Prepared>) -> Result<Self> {
        let globals = (prepared.staged.implicit.iter()).map(|implicit| match *implicit {
            Implicit::Global(key, bytes) => memory_of(device, key, bytes).map(Some),
            Implicit::DynamicBytes => Ok(None),
        });
        Ok(Self {
            code: *code,
            prepared: prepared.clone(),
            globals: globals.collect::<Result<_>>()?,
        })
    }

    /// Uses the same memory as `other` for the variables that both have. That differs from the device's
    /// own in a tuner's trial, which works on copies.
    pub fn take_globals_of(&mut self, other: &Self) {
        let theirs = &other.prepared.staged.implicit;
        for (global, own) in self.globals.iter_mut().zip(&self.prepared.staged.implicit) {
            if let Some(position) = theirs.iter().position(|implicit| implicit == own) {
                global.clone_from(&other.globals[position]);
            }
        }
    }
}

/// A variable's memory on this device, which the first use makes.
fn memory_of(device: &Arc<DeviceCore>, key: TypeId, bytes: usize) -> Result<Arc<Storage>> {
    match lock(&device.globals).entry(key) {
        Entry::Occupied(known) => Ok(known.get().clone()),
        Entry::Vacant(new) => Ok(new.insert(Storage::global(device, bytes)?.into()).clone()),
    }
}

#[kernel]
fn write_global<G: DeviceGlobal>(acc: &impl Acc<1>, name: G, from: View<G::Element>) {
    for i in acc.elements(G::LEN) {
        acc.global(name)[i] = from[i];
    }
}

#[kernel]
fn read_global<G: DeviceGlobal>(acc: &impl Acc<1>, name: G, mut to: ViewMut<G::Element>) {
    for i in acc.elements(G::LEN) {
        to[i] = acc.global(name)[i];
    }
}

impl<A> Queue<A> {
    /// Sets a variable from `device_global!` on this device, in the queue's order. That mends a spoiled one.
    pub fn write_global<G: DeviceGlobal>(&self, name: G, values: &[G::Element]) -> Result<()> {
        if values.len() != G::LEN {
            return Err(Error::Invalid(format!(
                "cannot write {} elements to `{}`, which has {}",
                values.len(),
                std::any::type_name::<G>(),
                G::LEN
            )));
        }
        self.launch_own(
            FrameSpec::over(G::LEN),
            write_global::<G>(name, &self.upload(values)?),
        )
    }

    /// Waits for the work so far, and gives the elements of a variable from `device_global!`.
    pub fn read_global<G: DeviceGlobal>(&self, name: G) -> Result<Vec<G::Element>> {
        let mut copy = self.zeros(G::LEN)?;
        self.enqueue(FrameSpec::over(G::LEN), read_global::<G>(name, &mut copy))?;
        self.download(&copy)
    }
}

/// A variable whose size overflows does not compile.
///
/// ```compile_fail,E0080
/// # extern crate alpaka_core as alpaka;
/// # use alpaka::{host::Queue, lang::DeviceGlobal};
/// #[derive(Clone, Copy, alpaka_macros::Data)]
/// struct Huge;
///
/// impl DeviceGlobal for Huge {
///     type Element = u64;
///     const LEN: usize = (1 << 61) + 1;
/// }
///
/// # fn main() {
/// let read: fn(&Queue) = |queue| drop(queue.read_global(Huge));
/// # std::hint::black_box(read);
/// # }
/// ```
#[cfg(doctest)]
struct HugeGlobal;

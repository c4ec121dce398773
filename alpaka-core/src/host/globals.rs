//! Device-global variables. The host reaches them through kernels, so that it races with no launch.

use super::buffer::Allocation;
use super::{Buffer, FrameSpec, Queue, lock};
use crate::lang::{Acc, DeviceGlobal, View, ViewMut};
use crate::{Error, Result};
use alpaka_macros::kernel;
use std::any::TypeId;
use std::collections::hash_map::Entry;
use std::sync::Arc;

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
    /// Sets a variable from `device_global!` on this device, in the queue's order.
    pub fn write_global<G: DeviceGlobal>(&self, name: G, values: &[G::Element]) -> Result<()> {
        if values.len() != G::LEN {
            return Err(Error::Invalid(format!(
                "cannot write {} elements to `{}`, which has {}",
                values.len(),
                std::any::type_name::<G>(),
                G::LEN
            )));
        }
        self.enqueue(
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

    /// The variable's memory on this device, which the first use makes.
    pub(super) fn global(&self, key: TypeId, bytes: usize) -> Result<Arc<Allocation>> {
        match lock(&self.device().core.globals).entry(key) {
            Entry::Occupied(known) => Ok(known.get().clone()),
            Entry::Vacant(new) => {
                let zeros: Buffer<u8, 1, A> = self.zeros(bytes)?;
                Ok(new.insert(zeros.into_allocation().into()).clone())
            }
        }
    }
}

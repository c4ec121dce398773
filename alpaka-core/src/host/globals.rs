//! Device-global variables. The host reaches them through kernels, so that it races with no launch.

use super::{FrameSpec, Queue};
use crate::lang::{Acc, DeviceGlobal, View, ViewMut};
use crate::{Error, Result};
use alpaka_macros::kernel;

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

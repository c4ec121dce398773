//! What a workload states, and how a [`Workload`], a [`Case`] and a [`Problem`] follow from that.

use super::input::on_host;
use super::{Case, Footprint, Input, Problem, Sizes, Workload};
use alpaka::Result;
use alpaka::prelude::*;
use bytemuck::{Pod, Zeroable};
use std::io::{self, Read};

/// A computation at one size, from some arrays to one of `D` dimensions.
pub trait Definition<const D: usize = 1>: Sized + Sync + 'static {
    type Output: Output;
    const UNIT: &str;
    const SIZES: Sizes;
    const NEEDS_F64: bool = false;
    const OUTPUT_MEMORY: MemoryKind = MemoryKind::Device;

    /// It allocates no array, and no size overflows it: sizes are refused by their footprint.
    fn new(size: usize) -> Self;

    /// The extents that the size stands for.
    fn extents(&self) -> [usize; D];

    fn output_extents(&self) -> [usize; D] {
        self.extents()
    }

    fn inputs(&self) -> Vec<Box<dyn Input>>;

    /// What one launch does. By default the bytes of all its arrays, each moved once.
    fn work(&self) -> f64 {
        array_bytes(self).sum::<u128>() as f64
    }

    /// The memory that it needs besides its arrays.
    fn scratch(&self) -> Footprint {
        Footprint { device: 0, host: 0 }
    }

    /// Puts the inputs on the device.
    fn upload(&self, queue: &Queue) -> Result<impl Step<Self::Output, D>>;

    fn first_mismatch(&self, output: &[Self::Output]) -> Option<String>;
}

/// An element of an output. A struct has no fixed layout, so a baseline writes its `Plain` form.
pub trait Output: Element {
    type Plain: Pod + Send;

    fn from_plain(plain: Self::Plain) -> Self;

    fn into_plain(self) -> Self::Plain;
}

impl<T: Element + Pod> Output for T {
    type Plain = T;

    fn from_plain(plain: T) -> T {
        plain
    }

    fn into_plain(self) -> T {
        self
    }
}

/// Enqueues the work once. It owns the inputs' buffers, and is given the output's.
pub trait Step<T, const D: usize = 1>:
    Fn(&Queue, &mut Buffer<T, D>) -> Result<()> + 'static
{
}

impl<T, const D: usize, F: Fn(&Queue, &mut Buffer<T, D>) -> Result<()> + 'static> Step<T, D> for F {}

macro_rules! inputs {
    ($($array:expr),*) => {
        vec![$($array.erased()),*]
    };
}
pub(super) use inputs;

pub const fn workload<W: Definition<D>, const D: usize>(name: &'static str) -> Workload {
    Workload {
        name,
        unit: W::UNIT,
        needs_f64: W::NEEDS_F64,
        sizes: W::SIZES,
        work: |size| W::new(size).work(),
        footprint: |size| footprint(&W::new(size)),
        prepare: |queue, size| prepare(W::new(size), queue),
        problem: Some(|size| Box::new(AsBytes::<W, D>(W::new(size)))),
    }
}

/// What an output holds before the first launch: all ones, which in a float is a NaN.
fn poison<T: Output>() -> T {
    let mut plain: T::Plain = Zeroable::zeroed();
    bytemuck::bytes_of_mut(&mut plain).fill(u8::MAX);
    T::from_plain(plain)
}

fn output_bytes<W: Definition<D>, const D: usize>(definition: &W) -> u128 {
    let extents = definition.output_extents().map(|extent| extent as u128);
    extents.iter().product::<u128>() * size_of::<W::Output>() as u128
}

fn array_bytes<const D: usize>(definition: &impl Definition<D>) -> impl Iterator<Item = u128> {
    let inputs = definition.inputs().into_iter().map(|input| input.bytes());
    inputs.chain([output_bytes(definition)])
}

fn footprint<const D: usize>(definition: &impl Definition<D>) -> Footprint {
    let scratch = definition.scratch();
    Footprint {
        device: scratch.device + array_bytes(definition).sum::<u128>(),
        // The arrays pass through the host one at a time.
        host: scratch.host + array_bytes(definition).max().unwrap_or(0),
    }
}

fn output_len<const D: usize>(definition: &impl Definition<D>) -> usize {
    definition.output_extents().iter().product()
}

fn prepare<W: Definition<D>, const D: usize>(
    definition: W,
    queue: &Queue,
) -> Result<Box<dyn Case>> {
    let step = Box::new(definition.upload(queue)?);
    let options = BufferOptions::new(W::OUTPUT_MEMORY);
    let mut output = queue.allocate(definition.output_extents(), options)?;
    queue.fill(&mut output, poison())?;
    Ok(Box::new(OnDevice {
        definition,
        step,
        output,
    }))
}

struct OnDevice<W: Definition<D>, const D: usize> {
    definition: W,
    step: Box<dyn Step<W::Output, D>>,
    output: Buffer<W::Output, D>,
}

impl<W: Definition<D>, const D: usize> OnDevice<W, D> {
    /// `Queue::download` would leave the page faults of a gigabyte to one thread.
    fn download(&self, queue: &Queue) -> Result<Vec<W::Output>> {
        let blank = poison();
        let mut values = on_host(output_len(&self.definition), |_| blank)?;
        queue.copy(&self.output, &mut values[..])?;
        Ok(values)
    }
}

impl<W: Definition<D>, const D: usize> Case for OnDevice<W, D> {
    fn launch(&mut self, queue: &Queue) -> Result<()> {
        (self.step)(queue, &mut self.output)
    }

    fn first_mismatch(&self, queue: &Queue) -> Result<Option<String>> {
        Ok(self.definition.first_mismatch(&self.download(queue)?))
    }

    fn output(&self, queue: &Queue) -> Result<Option<Vec<u8>>> {
        let plain = Vec::from_iter(self.download(queue)?.into_iter().map(Output::into_plain));
        Ok(Some(bytemuck::cast_slice(&plain).to_vec()))
    }
}

struct AsBytes<W, const D: usize>(W);

impl<W: Definition<D>, const D: usize> Problem for AsBytes<W, D> {
    fn extents(&self) -> Vec<usize> {
        self.0.extents().into()
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        self.0.inputs()
    }

    fn output_bytes(&self) -> u128 {
        output_bytes(&self.0)
    }

    fn first_mismatch(&self, output: &mut dyn Read) -> io::Result<Option<String>> {
        let mut plain =
            on_host(output_len(&self.0), |_| Zeroable::zeroed()).map_err(io::Error::other)?;
        output.read_exact(bytemuck::cast_slice_mut(&mut plain))?;
        let values = Vec::from_iter(plain.into_iter().map(W::Output::from_plain));
        Ok(self.0.first_mismatch(&values))
    }
}

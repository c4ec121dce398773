//! One step of the heat equation on a grid whose rim is left alone, in two and three dimensions.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const RATE: f32 = 0.1;

#[kernel(contract)]
fn five_points(acc: &impl Acc<2>, rate: f32, old: View<f32, 2>, mut new: ViewMut<f32, 2>) {
    let [rows, columns] = new.extents();
    for [y, x] in acc.elements([1, 1]..[rows - 1, columns - 1]) {
        let around = old[[y - 1, x]] + old[[y + 1, x]] + old[[y, x - 1]] + old[[y, x + 1]];
        new[[y, x]] = old[[y, x]] + rate * (around - 4.0 * old[[y, x]]);
    }
}

#[kernel(contract)]
fn seven_points(acc: &impl Acc<3>, rate: f32, old: View<f32, 3>, mut new: ViewMut<f32, 3>) {
    let [planes, rows, columns] = new.extents();
    for [z, y, x] in acc.elements([1, 1, 1]..[planes - 1, rows - 1, columns - 1]) {
        let around = old[[z - 1, y, x]]
            + old[[z + 1, y, x]]
            + old[[z, y - 1, x]]
            + old[[z, y + 1, x]]
            + old[[z, y, x - 1]]
            + old[[z, y, x + 1]];
        new[[z, y, x]] = old[[z, y, x]] + rate * (around - 6.0 * old[[z, y, x]]);
    }
}

/// What differs with the number of dimensions.
pub trait Kernel<const D: usize> {
    const SIZES: Sizes;

    fn launch<'a>(old: &'a Buffer<f32, D>, new: &'a mut Buffer<f32, D>) -> alpaka::Launch<'a, D>;
}

impl Kernel<2> for Stencil<2> {
    const SIZES: Sizes = Sizes {
        full: 1 << 26,
        full_on_cpu: 1 << 26,
        quick: 1 << 16,
        simulated: 1 << 12,
    };

    fn launch<'a>(old: &'a Buffer<f32, 2>, new: &'a mut Buffer<f32, 2>) -> alpaka::Launch<'a, 2> {
        five_points(RATE, old, new)
    }
}

impl Kernel<3> for Stencil<3> {
    const SIZES: Sizes = Sizes {
        full: 1 << 27,
        full_on_cpu: 384 * 384 * 384,
        quick: 1 << 15,
        simulated: 1 << 12,
    };

    fn launch<'a>(old: &'a Buffer<f32, 3>, new: &'a mut Buffer<f32, 3>) -> alpaka::Launch<'a, 3> {
        seven_points(RATE, old, new)
    }
}

pub struct Stencil<const D: usize> {
    extents: [usize; D],
    old: Array<f32>,
}

impl<const D: usize> Stencil<D> {
    /// The new value of a point, unless it is on the rim.
    fn expected(&self, index: usize) -> Option<f64> {
        let old = |index| f64::from(self.old.at(index));
        let (here, mut stride, mut flow) = (old(index), 1, 0.0);
        for &extent in self.extents.iter().rev() {
            if !(1..extent - 1).contains(&(index / stride % extent)) {
                return None;
            }
            flow += old(index - stride) + old(index + stride) - 2.0 * here;
            stride *= extent;
        }
        Some(here + f64::from(RATE) * flow)
    }
}

impl<const D: usize> Definition<D> for Stencil<D>
where
    Self: Kernel<D>,
{
    type Output = f32;
    const UNIT: &str = "GB/s";
    const SIZES: Sizes = <Self as Kernel<D>>::SIZES;

    fn new(points: usize) -> Self {
        let extents = input::grid(points, 3);
        Self {
            extents,
            old: input::from_1_to_2(1, extents.iter().product()),
        }
    }

    fn extents(&self) -> [usize; D] {
        self.extents
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.old]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, D>> {
        let old = self.old.upload_shaped(queue, self.extents)?;
        let inside = FrameSpec::over(self.extents.map(|extent| extent - 2));
        Ok(move |queue: &Queue, new: &mut Buffer<f32, D>| {
            queue.enqueue(inside, Self::launch(&old, new))
        })
    }

    fn first_mismatch(&self, new: &[f32]) -> Option<String> {
        check::each("point", new, |i, found| match self.expected(i) {
            Some(expected) => check::near(found, expected, check::epsilons(8.0)),
            None => (!found.is_nan()).then(|| "left alone".into()),
        })
    }
}

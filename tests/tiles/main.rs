//! Tiles and `algo::matmul` against plain Rust, on every device.

#[path = "../conformance/devices.rs"]
mod devices;
#[path = "../compiler/validators.rs"]
mod validators;

mod elements;
mod library;
mod mistakes;
mod products;
mod program;

use alpaka::prelude::*;
use alpaka::{ApiKind, Factor, Result};
use devices::on_each_queue;
use half::{bf16, f16};

/// A matrix on the host, row by row.
#[derive(Clone)]
struct Matrix<T> {
    extents: [usize; 2],
    elements: Vec<T>,
}

impl<T: Scalar> Matrix<T> {
    fn from_fn(extents: [usize; 2], element: impl FnMut([usize; 2]) -> T) -> Self {
        let elements = alpaka::indices(extents).map(element).collect();
        Self { extents, elements }
    }

    /// Floats have both signs and many sizes, so that any other order of a sum changes its bits.
    fn random(seed: u64, extents: [usize; 2]) -> Self {
        let mut random = fastrand::Rng::with_seed(seed);
        let is_float = 0.5.cast::<T>() != T::ZERO;
        Self::from_fn(extents, |_| match is_float {
            true => ((random.f64() - 0.5) * 2f64.powi(random.i32(-3..4))).cast(),
            false => random.i8(..).cast(),
        })
    }

    /// Zero outside it.
    fn at(&self, [row, column]: [usize; 2]) -> T {
        let is_inside = row < self.extents[0] && column < self.extents[1];
        if is_inside {
            self.elements[row * self.extents[1] + column]
        } else {
            T::ZERO
        }
    }

    fn transposed(&self) -> Self {
        let [rows, columns] = self.extents;
        Self::from_fn([columns, rows], |[row, column]| self.at([column, row]))
    }

    fn upload(&self, queue: &Queue) -> Result<Buffer<T, 2>> {
        queue.upload_shaped(&self.elements, self.extents)
    }

    #[track_caller]
    fn assert_is(&self, found: &[T]) {
        assert_eq!(found.len(), self.elements.len());
        for (index, (found, expected)) in
            alpaka::indices(self.extents).zip(found.iter().zip(&self.elements))
        {
            assert_eq!(found, expected, "at {index:?} of {:?}", self.extents);
        }
    }
}

/// A factor, with the order of sums that the manual states.
trait Stated: Factor {
    /// Whether tensor cores may sum it in their own way.
    const IS_HALF: bool = size_of::<Self>() == 2;

    fn add_to(self, other: Self, sum: Self::Sum) -> Self::Sum;
}

/// The kernels' `mul_add`, for the host. std's rounds twice on some builds for Windows.
#[device]
fn fused<T: Float>(a: T, b: T, sum: T) -> T {
    a.mul_add(b, sum)
}

macro_rules! stated {
    ($($ty:ty)*) => {$(
        impl Stated for $ty {
            fn add_to(self, other: Self, sum: Self::Sum) -> Self::Sum {
                fused(self.cast(), other.cast(), sum)
            }
        }
    )*};
}
stated!(f16 bf16 f32 f64);

impl Stated for i8 {
    fn add_to(self, other: Self, sum: i32) -> i32 {
        sum.wrapping_add(i32::from(self) * i32::from(other))
    }
}

/// Checks that `found` is `start + a b`: to the bit, or for half floats on tensor cores within the manual's bound.
#[track_caller]
fn assert_product<F: Stated>(
    queue: &Queue,
    [a, b]: [&Matrix<F>; 2],
    start: F::Sum,
    found: &[F::Sum],
) {
    let (extents, terms) = ([a.extents[0], b.extents[1]], a.extents[1]);
    assert_eq!(found.len(), extents[0] * extents[1]);
    let may_differ = F::IS_HALF && queue.device().properties().has_tensor_cores();
    // A sample of a large product, in steps that reach every row and column.
    let step = 2 * (found.len() * terms / 500_000) + 1;
    for ([row, column], &found) in alpaka::indices(extents).zip(found).step_by(step) {
        let pairs = (0..terms).map(|k| (a.at([row, k]), b.at([k, column])));
        if may_differ {
            let products = pairs
                .map(|(a, b)| a.cast::<f64>() * b.cast::<f64>())
                .chain([start.cast()]);
            let (exact, size) = products.fold((0.0, 0.0), |(sum, size), term| {
                (sum + term, size + term.abs())
            });
            let bound = (terms + 1) as f64 * f64::from(f32::EPSILON) * size;
            let error = (found.cast::<f64>() - exact).abs();
            assert!(
                error <= bound,
                "{found} for {exact} at {:?} of {extents:?}",
                [row, column]
            );
        } else {
            let expected = pairs.fold(start, |sum, (a, b)| a.add_to(b, sum));
            assert_eq!(found, expected, "at {:?} of {extents:?}", [row, column]);
        }
    }
}

/// For a test that would take the checker minutes in a debug build.
fn on_each_fast_queue(test: impl Fn(&Queue) -> Result<()>) {
    on_each_queue(|queue| {
        if cfg!(debug_assertions) && queue.device().properties().api == ApiKind::Sim {
            println!("skipped: it is too large for the checker in this build");
            return Ok(());
        }
        test(queue)
    });
}

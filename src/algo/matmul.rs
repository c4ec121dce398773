//! Matrix products, in tiles.

use crate::prelude::*;
use crate::{BufferMut, BufferRef, DeviceKind, Error, Factor, Properties, Result};

/// A frame is `M` rows and `N` columns of one product, which it sums `K` terms at a time.
#[kernel(frame = [1, M, N])]
fn multiply<F: Factor, O: Scalar, const M: usize, const N: usize, const K: usize>(
    acc: &impl Acc<3>,
    a: View<F, 3>,
    b: View<F, 3>,
    mut c: ViewMut<O, 3>,
) {
    for frame in acc.frames() {
        let [matrix, row, column] = frame.origin();
        let (a, b) = (a.row(matrix), b.row(matrix));
        let mut sum = acc.tile::<F::Sum, M, N>(F::Sum::ZERO);
        for k in (0..a.extents()[1]).step_by(K) {
            let left = acc.load_tile::<F, M, K>(a, [row, k]);
            let right = acc.load_tile::<F, K, N>(b, [k, column]);
            sum.add_product(&left, &right);
        }
        // The zeros past the last term would do this to a -0.0 only for some `K`.
        let product = sum.map(|sum| (sum + F::Sum::ZERO).cast::<O>());
        product.store(&mut c.row(matrix), [row, column]);
    }
}

/// The rows and columns of a tile, and how much slower it is for each product than a larger one.
type Shape = ([usize; 2], f64);

const SMALL: Shape = ([64, 64], 1.7);
const SQUARE: Shape = ([128, 128], 1.15);
const WIDE: Shape = ([128, 256], 1.0);
const FOR_CACHES: Shape = ([256, 256], 1.0);

/// The shape with which the last compute unit ends first.
fn fastest<F: Factor>(device: &Properties, [matrices, rows, columns]: [usize; 3]) -> [usize; 2] {
    let shapes: &[Shape] = match device.kind {
        DeviceKind::Cpu if device.api == crate::ApiKind::Cpu => &[FOR_CACHES, SQUARE, SMALL],
        // A GPU's registers have no room for a wide tile of `f64`.
        DeviceKind::Gpu if size_of::<F::Sum>() < size_of::<f64>() => &[WIDE, SQUARE, SMALL],
        DeviceKind::Gpu => &[SQUARE, SMALL],
        _ => &[SMALL],
    };
    let time = |&&([height, width], slowdown): &&Shape| {
        let tiles = matrices * rows.div_ceil(height) * columns.div_ceil(width);
        tiles.div_ceil(device.compute_units.max(1)) as f64 * (height * width) as f64 * slowdown
    };
    let fastest = shapes.iter().min_by(|a, b| time(a).total_cmp(&time(b)));
    fastest.unwrap_or(&SMALL).0
}

/// The extents of matrices, with one in the place of no batch.
fn batched<const D: usize>(extents: [usize; D]) -> [usize; 3] {
    const {
        assert!(
            D == 2 || D == 3,
            "`matmul` takes matrices, or batches of them in three dimensions"
        )
    };
    [
        if D == 3 { extents[0] } else { 1 },
        extents[D - 2],
        extents[D - 1],
    ]
}

/// Sets `c` to the matrix product of `a` and `b`. With three dimensions, the first counts separate products.
///
/// The operands may be any views: `a.transposed()` for a transposed one, or `b.broadcast(..)` for one matrix that serves a
/// whole batch. Each element is summed from zero in [`Factor::Sum`], as [`Tile::add_product`] says, and then cast to `O`.
///
/// ```
/// use alpaka::{algo, prelude::*};
///
/// let queue = alpaka::default_device()?.queue()?;
/// let a = queue.upload_shaped(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0], [2, 3])?;
/// let mut c = queue.zeros::<f32, 2>([2, 2])?;
/// algo::matmul(&queue, &a, a.transposed(), &mut c)?;
/// assert_eq!(queue.download(&c)?, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), alpaka::Error>(())
/// ```
pub fn matmul<'a, 'b, 'c, F: Factor, O: Scalar, const D: usize, A>(
    queue: &Queue<A>,
    a: impl Into<BufferRef<'a, F, D>>,
    b: impl Into<BufferRef<'b, F, D>>,
    c: impl Into<BufferMut<'c, O, D>>,
) -> Result<()> {
    let (a, b, c) = (a.into(), b.into(), c.into());
    let given = [a.extents(), b.extents(), c.extents()];
    let [left, right, extents @ [matrices, rows, columns]] = given.map(batched);
    if [left, right] != [[matrices, rows, left[2]], [matrices, left[2], columns]] {
        let [a, b, c] = given;
        return Err(Error::Invalid(format!(
            "`matmul` takes extents [m, k] and [k, n] to [m, n], each after the same number of matrices if any, and got {a:?} and {b:?} to {c:?}"
        )));
    }
    let (a, b, c) = (
        a.reshaped(left)?,
        b.reshaped(right)?,
        c.reshaped_mut(extents)?,
    );
    let launch = match fastest::<F>(queue.device().properties(), extents) {
        [256, 256] => multiply::<F, O, 256, 256, 128>(a, b, c),
        [128, 256] => multiply::<F, O, 128, 256, 64>(a, b, c),
        [128, 128] => multiply::<F, O, 128, 128, 64>(a, b, c),
        _ => multiply::<F, O, 64, 64, 64>(a, b, c),
    };
    queue.enqueue(FrameSpec::over(extents), launch)
}

//! Tiles: matrices that the threads of a block hold together.
//!
//! The portable executor gives a frame one thread, so the Rust form of a tile is all its elements.

use super::sealed::Sealed;
use super::{Acc, Scalar, View, ViewMut};
use crate::ir::{self, Fused};
use crate::stage::tiles::Kind;
use alpaka_macros::device;

/// A matrix of `M` rows and `N` columns that the threads of a block hold together. [`TileOps`] makes one.
///
/// Each method is one step of the whole block: all its threads must call it, with the same arguments.
/// The compiler chooses the block, and where each element is kept. `docs/tiles.md` has the rules.
pub struct Tile<T, const M: usize, const N: usize> {
    /// Row by row.
    elements: Box<[T]>,
}

opaque_debug!([T, const M: usize, const N: usize] Tile<T, M, N>);

/// A number of which tiles can be multiplied: `f32`, `f64`, `i8`, and with the feature `half` also `f16` and `bf16`.
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "tiles of `{Self}` cannot be multiplied",
    note = "a product takes `f32`, `f64`, `i8`, `f16` or `bf16`; convert the tiles with `cast`, or give a type parameter `T` the bound `alpaka::Factor<Sum = T>`"
)]
pub trait Factor: Scalar {
    /// The type in which the products are summed: `f32` for the half floats, and `i32` for `i8`.
    type Sum: Scalar;

    #[doc(hidden)]
    const __FACTOR: ir::Factor;

    /// `sum + self * other`.
    #[doc(hidden)]
    fn __add_to(self, other: Self, sum: Self::Sum) -> Self::Sum;
}

macro_rules! factors {
    ($($(#[$only:meta])* $ty:ty: $factor:ident, $sum:ty, $add:expr;)*) => {$(
        $(#[$only])*
        impl Factor for $ty {
            type Sum = $sum;
            const __FACTOR: ir::Factor = ir::Factor::$factor;

            #[inline]
            fn __add_to(self, other: Self, sum: $sum) -> $sum {
                $add(<$sum>::from(self), <$sum>::from(other), sum)
            }
        }
    )*};
}

factors! {
    #[cfg(feature = "half")]
    half::f16: F16, f32, f32::fused;
    #[cfg(feature = "half")]
    half::bf16: Bf16, f32, f32::fused;
    f32: F32, f32, f32::fused;
    f64: F64, f64, f64::fused;
    i8: I8, i32, |a: i32, b: i32, sum: i32| sum.wrapping_add(a * b);
}

/// What a tile is loaded from: a [`View`] of two dimensions, or a reference to that or to a [`ViewMut`].
///
/// It is sealed: no other crate can implement it.
#[diagnostic::on_unimplemented(
    message = "a tile of `{T}` cannot be loaded from `{Self}`",
    note = "pass a `View` of two dimensions, or `&` and such a `ViewMut`; `row` and `reshaped` make one from another rank"
)]
pub trait TileSource<T: Scalar>: Sealed {
    /// The elements, to be read only.
    #[doc(hidden)]
    fn __elements(&self) -> ViewMut<T, 2>;
}

macro_rules! sources {
    ($($source:ty),*) => {$(
        impl<T> Sealed for $source {}

        impl<T: Scalar> TileSource<T> for $source {
            #[inline]
            fn __elements(&self) -> ViewMut<T, 2> {
                ViewMut { window: self.window }
            }
        }
    )*};
}

sources!(View<T, 2>, &View<T, 2>, &ViewMut<T, 2>, &mut ViewMut<T, 2>);

/// The index in `view` of a tile's element, if the view has it.
fn place<T>(view: &ViewMut<T, 2>, origin: [usize; 2], index: [usize; 2]) -> Option<[usize; 2]> {
    let place = [0, 1].map(|d| origin[d].wrapping_add(index[d]));
    (0..2)
        .all(|d| place[d] < view.window.extents[d])
        .then_some(place)
}

/// Makes [`Tile`]s. A kernel that does must be launched with a frame spec.
#[device]
pub trait TileOps<const D: usize>: Acc<D> {
    /// A tile with `value` in each element.
    fn tile<T: Scalar, const M: usize, const N: usize>(&self, value: T) -> Tile<T, M, N> {
        self.tile_from_fn(|_| value)
    }

    /// A tile with `element([row, column])` in each element.
    #[twin(|stage, args, site| stage.map_tiles(Tile::<T, M, N>::KIND, &[], &args[1], true, site))]
    fn tile_from_fn<T: Scalar, const M: usize, const N: usize>(
        &self,
        element: impl Fn([usize; 2]) -> T,
    ) -> Tile<T, M, N> {
        Tile::new(element)
    }

    /// The elements of `view` from `origin` on. Those outside it are zero.
    ///
    /// The indices wrap, so an origin from `wrapping_sub` lies before the view. If the view can be written,
    /// there is a barrier before the load and one after it.
    #[twin(|stage, args, site| stage.load_tile(Tile::<T, M, N>::KIND, &args[1], &args[2], site))]
    fn load_tile<T: Scalar, const M: usize, const N: usize>(
        &self,
        view: impl TileSource<T>,
        origin: [usize; 2],
    ) -> Tile<T, M, N> {
        let view = view.__elements();
        Tile::new(|index| {
            place(&view, origin, index).map_or(T::ZERO, |at| view.spot::<false>(at).__load())
        })
    }
}

#[device]
impl<A: Acc<D>, const D: usize> TileOps<D> for A {}

impl<T: Scalar, const M: usize, const N: usize> Tile<T, M, N> {
    const KIND: Kind = {
        assert!(M > 0 && N > 0, "a tile needs a row and a column");
        assert!(
            M.saturating_mul(N) <= ir::Tile::MOST_ELEMENTS,
            "a tile has at most 262,144 elements"
        );
        Kind {
            ty: T::__TYPE,
            shape: [M, N],
            build: T::__build,
        }
    };

    fn new(element: impl Fn([usize; 2]) -> T) -> Self {
        let [rows, columns] = Self::KIND.shape;
        Self {
            elements: (0..rows * columns)
                .map(|at| element([at / N, at % N]))
                .collect(),
        }
    }

    /// An extent of 1 serves all indices.
    fn at(&self, [row, column]: [usize; 2]) -> T {
        self.elements[row % M * N + column % N]
    }
}

/// Folds the upper half onto the lower, until one is left.
fn reduced<T: Copy>(items: impl Iterator<Item = T>, combine: &impl Fn(T, T) -> T) -> T {
    let mut items = Vec::from_iter(items);
    while items.len() > 1 {
        let upper = items.split_off(items.len().next_power_of_two() / 2);
        for (lower, upper) in items.iter_mut().zip(upper) {
            *lower = combine(*lower, upper);
        }
    }
    items[0]
}

const fn check_broadcast(from: [usize; 2], to: [usize; 2]) {
    assert!(
        (from[0] == to[0] || from[0] == 1) && (from[1] == to[1] || from[1] == 1),
        "each extent of a tile that is broadcast or zipped must be that of the result, or 1"
    );
}

#[device]
impl<T: Scalar, const M: usize, const N: usize> Tile<T, M, N> {
    /// Writes it into `view` from `origin` on, but for the elements outside the view. The indices wrap.
    ///
    /// There is a barrier before the store and one after it.
    #[twin(|stage, args, site| stage.store_tile(&args[0], &args[1], &args[2], site))]
    pub fn store(&self, view: &mut ViewMut<T, 2>, origin: [usize; 2]) {
        for (at, &element) in self.elements.iter().enumerate() {
            if let Some(at) = place(view, origin, [at / N, at % N]) {
                view.spot::<true>(at).__store(element);
            }
        }
    }

    /// Adds the matrix product of `left` and `right`.
    ///
    /// For each `k` in order, an element becomes `left[i][k].mul_add(right[k][j], element)`, in `T`. Integers wrap.
    /// Only the products of `f16` and `bf16` may differ from that, on tensor cores.
    #[twin(|stage, args, site| stage.add_product(F::__FACTOR, args, site))]
    pub fn add_product<F: Factor<Sum = T>, const K: usize>(
        &mut self,
        left: &Tile<F, M, K>,
        right: &Tile<F, K, N>,
    ) {
        for (sums, lefts) in self.elements.chunks_mut(N).zip(left.elements.chunks(K)) {
            for (left, rights) in lefts.iter().zip(right.elements.chunks(N)) {
                for (sum, &right) in sums.iter_mut().zip(rights) {
                    *sum = left.__add_to(right, *sum);
                }
            }
        }
    }

    /// `function` of each element. It may read memory, but have no other effect.
    #[twin(|stage, args, site| stage.map_tiles(Tile::<U, M, N>::KIND, &[(&args[0], Self::KIND)], &args[1], false, site))]
    pub fn map<U: Scalar>(&self, function: impl Fn(T) -> U) -> Tile<U, M, N> {
        Tile::new(|index| function(self.at(index)))
    }

    /// `function` of each element's `[row, column]` in the tile, and of the element.
    #[twin(|stage, args, site| stage.map_tiles(Tile::<U, M, N>::KIND, &[(&args[0], Self::KIND)], &args[1], true, site))]
    pub fn map_indexed<U: Scalar>(&self, function: impl Fn([usize; 2], T) -> U) -> Tile<U, M, N> {
        Tile::new(|index| function(index, self.at(index)))
    }

    /// `function` of each element and of the one that `other` has in its place.
    ///
    /// `other` may also have a single row or a single column, which is then broadcast.
    #[twin(|stage, args, site| {
        let tiles = [(&args[0], Self::KIND), (&args[1], Tile::<U, R, C>::KIND)];
        stage.map_tiles(Tile::<V, M, N>::KIND, &tiles, &args[2], false, site)
    })]
    pub fn zip<U: Scalar, V: Scalar, const R: usize, const C: usize>(
        &self,
        other: &Tile<U, R, C>,
        function: impl Fn(T, U) -> V,
    ) -> Tile<V, M, N> {
        const { check_broadcast([R, C], [M, N]) };
        Tile::new(|index| function(self.at(index), other.at(index)))
    }

    /// `as`, in each element.
    pub fn cast<U: Scalar>(&self) -> Tile<U, M, N> {
        self.map(|element| element.cast())
    }

    /// It, with a single row or column repeated to fill `R` rows and `C` columns.
    #[twin(|stage, args, site| stage.broadcast_tile(&args[0], [R, C], site))]
    pub fn broadcast<const R: usize, const C: usize>(&self) -> Tile<T, R, C> {
        const { check_broadcast([M, N], [R, C]) };
        Tile::new(|index| self.at(index))
    }

    /// It, with rows and columns exchanged.
    #[twin(|stage, args, site| stage.transpose_tile(&args[0], site))]
    pub fn transposed(&self) -> Tile<T, N, M> {
        Tile::new(|[row, column]| self.at([column, row]))
    }

    /// The elements of each row, combined in the order of [`Simd::reduce`](super::Simd::reduce).
    #[twin(|stage, args, site| stage.reduce_tile((&args[0], Self::KIND), [M, 1], &args[1], site))]
    pub fn reduce_rows(&self, combine: impl Fn(T, T) -> T) -> Tile<T, M, 1> {
        Tile::new(|[row, _]| reduced((0..N).map(|column| self.at([row, column])), &combine))
    }

    /// The same for each column.
    #[twin(|stage, args, site| stage.reduce_tile((&args[0], Self::KIND), [1, N], &args[1], site))]
    pub fn reduce_columns(&self, combine: impl Fn(T, T) -> T) -> Tile<T, 1, N> {
        Tile::new(|[_, column]| reduced((0..M).map(|row| self.at([row, column])), &combine))
    }
}

#[device]
impl<T: Scalar, const M: usize, const N: usize> Clone for Tile<T, M, N> {
    fn clone(&self) -> Self {
        self.broadcast()
    }
}

//! [`Simd`] values in views, and the loop over them.

use super::free::from_fn;
use super::loops::{Through, Transform, named_loop, through};
use super::{Acc, Elements, Mask, Scalar, Simd, View, ViewMut};
use crate::ir::{Value, Workers};
use crate::native::Spot;
use crate::stage::Tree;
use crate::stage::iterate::{Adaptor, adapt};
use alpaka_macros::{Data, device};

/// Up to `N` neighbouring indices, from [`Acc::packs`].
#[derive(Clone, Copy, Debug, Data)]
pub struct Pack<const N: usize> {
    start: usize,
    len: usize,
}

#[device]
impl<const N: usize> Pack<N> {
    /// Its first index.
    pub fn start(self) -> usize {
        self.start
    }

    /// The lanes that have an index: all of them, except in the last pack. A reduction needs this.
    pub fn mask(self) -> Mask<N> {
        Mask(from_fn(|lane| lane < self.len))
    }
}

named_loop! {
    /// The packs that fall to one thread. See [`Acc::packs`].
    Packs<N>(Through<Elements<usize, 1>, Packing<N>>) -> Pack<N>
}

/// The length that a loop in packs covers.
#[derive(Clone, Copy, Data)]
pub(super) struct Packing<const N: usize> {
    len: usize,
    count: usize,
}

#[device]
impl<const N: usize> Packing<N> {
    pub(super) fn new(len: usize) -> Self {
        // The bound tells the passes that no pack's start wraps. No length that ends can reach it.
        Self {
            len,
            count: len.div_ceil(N).min(const { usize::MAX / N }),
        }
    }
}

#[device(builtin)]
impl<const N: usize> Transform<usize> for Packing<N> {
    type Output = Pack<N>;

    fn __apply(self, number: usize) -> Pack<N> {
        let start = number.wrapping_mul(N);
        Pack {
            start,
            len: self.len.wrapping_sub(start).min(N),
        }
    }
}

#[device]
#[twin(|_, args, _| {
    let numbers = adapt(Adaptor::ParallelFor(Workers::GridThreads), &[Value::index(0).into(), args[1].field("count")?.clone()])?;
    through::<usize, Packing<N>>(numbers, args[1].clone())
})]
pub(super) fn packs<const D: usize, const N: usize>(
    acc: &impl Acc<D>,
    packing: Packing<N>,
) -> Packs<N> {
    Packs(Through {
        inner: Elements::new(packing.count, |len| acc.__thread().share(len)),
        state: packing,
    })
}

macro_rules! loads {
    ($($view:ident)*) => {$(
        #[device]
        impl<T: Scalar> $view<T> {
            /// The `N` elements from `start`, checked. A GPU moves up to 128 bits at once if they are aligned.
            #[track_caller]
            #[twin(|stage, args, site| {
                stage.log_view_access(&args[0], false)?;
                Ok(Tree::structure([("0", stage.load_lanes(&args[0], &args[1], N, site)?)]))
            })]
            pub fn load<const N: usize>(&self, start: usize) -> Simd<T, N> {
                let lanes = self.window.slice(start..start.wrapping_add(N));
                // SAFETY: the lanes are in range, and the flag is the view's.
                Simd(from_fn(|lane| unsafe { Spot::<T, false>::new(lanes.element_unchecked([lane]), self.is_racy()) }.__load()))
            }

            /// The elements of a pack. Lanes past its end repeat the first, so that they cause no fault.
            #[track_caller]
            pub fn load_pack<const N: usize>(&self, pack: Pack<N>) -> Simd<T, N> {
                assert!(pack.start + pack.len <= self.len(), "range {}..{} is out of bounds for length {}", pack.start, pack.start + pack.len, self.len());
                if pack.len == N {
                    return self.load(pack.start);
                }
                Simd::from_fn(|lane| if lane < pack.len { self[pack.start.wrapping_add(lane)] } else { self[pack.start] })
            }
        }
    )*};
}

loads!(View ViewMut);

#[device]
impl<T: Scalar> ViewMut<T> {
    /// Writes the `N` elements from `start`, checked.
    #[track_caller]
    #[twin(|stage, args, site| {
        stage.log_view_access(&args[0], true)?;
        stage.store_lanes(&args[0], &args[1], args[2].field("0")?, N, site)
    })]
    pub fn store<const N: usize>(&mut self, start: usize, values: Simd<T, N>) {
        let lanes = self.window.slice(start..start.wrapping_add(N));
        for lane in 0..N {
            // SAFETY: the lanes are in range, and the flag is the view's.
            unsafe { Spot::<T, true>::new(lanes.element_unchecked([lane]), true) }
                .__store(values.0[lane]);
        }
    }

    /// Writes the elements of a pack, and none past its end.
    #[track_caller]
    pub fn store_pack<const N: usize>(&mut self, pack: Pack<N>, values: Simd<T, N>) {
        assert!(
            pack.start + pack.len <= self.len(),
            "range {}..{} is out of bounds for length {}",
            pack.start,
            pack.start + pack.len,
            self.len()
        );
        if pack.len == N {
            return self.store(pack.start, values);
        }
        #[unroll]
        for lane in 0..N {
            if lane < pack.len {
                self[pack.start.wrapping_add(lane)] = values.0[lane];
            }
        }
    }
}

//! The elements of a view in another shape, with no copy.

use super::window::Window;
use super::{Element, View, ViewMut, is_plain};
use crate::stage::{Tree, refuse};
use alpaka_macros::device;
use std::any::type_name;

/// The number of elements, or `usize::MAX` if there are more.
#[device]
fn volume<const D: usize>(extents: [usize; D]) -> usize {
    let mut volume = 1usize;
    #[unroll]
    for extent in extents {
        volume = volume.saturating_mul(extent);
    }
    volume
}

/// The bytes from each element to the next, the last index fastest, and whether that is the same for all.
#[device]
fn spacing<const D: usize>(extents: [usize; D], strides: [usize; D]) -> (usize, bool) {
    let (mut spacing, mut count, mut is_even) = (strides[D - 1], 1usize, true);
    #[unroll]
    for d in (0..D).rev() {
        // The stride of a dimension of one element means nothing.
        if count == 1 && extents[d] > 1 {
            spacing = strides[d];
        }
        is_even &= extents[d] == 1 || strides[d] == spacing.wrapping_mul(count);
        count = count.wrapping_mul(extents[d]);
    }
    (spacing, is_even || count == 0)
}

/// Refuses a kernel that casts from or to `T`, unless its bytes are all numbers. Only staging checks that.
#[device]
#[twin(|_, _, _| match is_plain::<T>() {
    true => Ok(Tree::unit()),
    false => refuse(format!("a view cannot be cast from or to `{}`, which must be all numbers, with no padding", type_name::<T>())),
})]
fn require_plain<T: Element>() {
    assert!(is_plain::<T>(), "staging refuses such a cast");
}

macro_rules! shapes {
    ($($view:ident $this:ty;)*) => {$(
        #[device]
        impl<T: Element, const D: usize> $view<T, D> {
            /// In bytes.
            #[twin(|stage, args, _| stage.view_strides(&args[0]))]
            fn byte_strides(&self) -> [usize; D] {
                self.window.strides
            }

            /// The caller has checked that all the result's elements are within those of this view, and valid.
            #[twin(|stage, args, _| stage.view_rearranged(args, U::__layout()))]
            fn rearranged<U: Element, const E: usize>(&self, offset: usize, extents: [usize; E], strides: [usize; E]) -> $view<U, E> {
                $view { window: Window { data: self.window.data.wrapping_byte_add(offset).cast(), extents, strides } }
            }

            /// The same elements with other extents, the last index fastest. It is checked that there are as
            /// many, and that they are evenly spaced: those of a transposed matrix are not.
            #[track_caller]
            pub fn reshaped<const E: usize>(self: $this, extents: [usize; E]) -> $view<T, E> {
                let (len, wanted) = (self.len(), volume(extents));
                assert!(len == wanted, "cannot reshape a view of {len} elements to extents that hold {wanted}");
                let (spacing, is_even) = spacing(self.extents(), self.byte_strides());
                assert!(is_even, "cannot reshape a view whose elements are not evenly spaced; copy them first");
                let mut strides = [spacing; E];
                #[unroll]
                for d in (1..E).rev() {
                    strides[d - 1] = strides[d].wrapping_mul(extents[d]);
                }
                self.rearranged::<T, E>(0, extents, strides)
            }

            /// The same elements with the dimensions in reverse order.
            pub fn transposed(self: $this) -> Self {
                let (extents, strides) = (self.extents(), self.byte_strides());
                self.rearranged::<T, D>(0, std::array::from_fn(|d| extents[D - 1 - d]), std::array::from_fn(|d| strides[D - 1 - d]))
            }

            /// The same elements, with dimension `axes[d]` as dimension `d`. It is checked that `axes` names each once.
            #[track_caller]
            pub fn permuted(self: $this, axes: [usize; D]) -> Self {
                #[unroll]
                for d in 0..D {
                    assert!(axes.contains(&d), "the axes of a permutation must name each dimension once, and lack {d}");
                }
                let (extents, strides) = (self.extents(), self.byte_strides());
                self.rearranged::<T, D>(0, axes.map(|axis| extents[axis]), axes.map(|axis| strides[axis]))
            }

            /// Every `steps[d]`th element in each dimension `d`, from the first. A step of zero is a fault.
            #[track_caller]
            pub fn stepped(self: $this, steps: [usize; D]) -> Self {
                let (mut extents, mut strides) = (self.extents(), self.byte_strides());
                #[unroll]
                for d in 0..D {
                    assert!(steps[d] > 0, "the step in dimension {d} is zero, and must be at least 1");
                    (extents[d], strides[d]) = (extents[d].div_ceil(steps[d]), strides[d].wrapping_mul(steps[d]));
                }
                self.rearranged::<T, D>(0, extents, strides)
            }

            /// The same bytes as elements of `U`, whose alignment must be no greater. Both types must be all
            /// numbers, with no padding. If their sizes differ, so does the last extent: it is checked that
            /// each row has no gaps, and holds whole elements.
            #[track_caller]
            pub fn cast<U: Element>(self: $this) -> $view<U, D> {
                const {
                    assert!(align_of::<U>() <= align_of::<T>(), "a kernel cannot cast a view to a type with a greater alignment; cast the buffer on the host");
                    assert!(size_of::<T>() > 0 && size_of::<U>() > 0, "a view cannot be cast from or to a type of no size");
                };
                require_plain::<T>();
                require_plain::<U>();
                let (mut extents, mut strides) = (self.extents(), self.byte_strides());
                let (old, new) = (const { size_of::<T>() }, const { size_of::<U>() });
                if old != new {
                    let bytes = extents[D - 1].saturating_mul(old);
                    assert!(strides[D - 1] == old || extents[D - 1] <= 1, "cannot cast a view to another size of element, since its rows have gaps");
                    assert!(bytes % new == 0, "cannot cast rows of {bytes} bytes to elements of {new} bytes");
                    (extents[D - 1], strides[D - 1]) = (bytes / new, new);
                }
                self.rearranged::<U, D>(0, extents, strides)
            }
        }

        shapes!(@columns $view $this; 2 1, 3 2, 4 3, 5 4, 6 5);
    )*};
    (@columns $view:ident $this:ty; $($rank:literal $less:literal),*) => {$(
        #[device]
        impl<T: Element> $view<T, $rank> {
            /// The part at `index` in the last dimension, checked. It has one dimension less.
            #[track_caller]
            pub fn column(self: $this, index: usize) -> $view<T, $less> {
                let ([extents @ .., len], [strides @ .., stride]) = (self.extents(), self.byte_strides());
                assert!(index < len, "index {index} is out of bounds for length {len}");
                self.rearranged::<T, $less>(index.wrapping_mul(stride), extents, strides)
            }
        }
    )*};
}

shapes! {
    View &Self;
    ViewMut &mut Self;
}

#[device]
impl<T: Element, const D: usize> View<T, D> {
    /// It, repeated to fill `extents`. Its dimensions become the last ones, and it is checked that each has
    /// the extent that is asked for, or 1.
    #[track_caller]
    pub fn broadcast<const E: usize>(&self, extents: [usize; E]) -> View<T, E> {
        const {
            assert!(
                E >= D,
                "a broadcast cannot have fewer dimensions than its view"
            )
        };
        assert!(
            volume(extents) < usize::MAX,
            "a broadcast has too many elements to count"
        );
        let (own, own_strides, mut strides) = (self.extents(), self.byte_strides(), [0; E]);
        #[unroll]
        for d in 0..D {
            let (extent, wanted) = (own[d], extents[E - D + d]);
            assert!(
                extent == wanted || extent == 1,
                "cannot broadcast an extent of {extent} to {wanted}; it must be the same, or 1"
            );
            strides[E - D + d] = if extent == wanted { own_strides[d] } else { 0 };
        }
        self.rearranged::<T, E>(0, extents, strides)
    }
}

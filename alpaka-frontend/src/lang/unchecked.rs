//! Access to a view without the check of the index.

use super::{Element, View, ViewIndex, ViewMut};
use crate::native::Spot;
use crate::stage::{Flow, Place, Stage, Tree};
use crate::twin::ast::Site;
use alpaka_macros::device;

/// The element of the view `args[0]` at `args[1]`. The checker is there to test the user's promise.
fn element(stage: &mut Stage, args: &[Tree], site: Site) -> Flow<Place> {
    let (view, check) = (
        stage.value(&args[0])?,
        stage.target.is_checker().then_some(site),
    );
    stage
        .view_element(&view, &args[1], check)
        .map(Place::Memory)
}

macro_rules! reads {
    ($($view:ident)*) => {$(
        #[device]
        impl<T: Element, const D: usize> $view<T, D> {
            /// `self[index]`, without the check. Sim still checks it.
            ///
            /// # Safety
            ///
            /// The index is in range.
            #[twin(|stage, args, site| element(stage, args, site).and_then(|element| stage.read(&element)))]
            pub unsafe fn get_unchecked(&self, index: impl ViewIndex<D>) -> T {
                // SAFETY: the caller's promise, and the flag is the view's.
                unsafe { Spot::<T, false>::new(self.window.element_unchecked(index.__widen()), self.is_racy()) }.__load()
            }
        }
    )*};
}

reads!(View ViewMut);

#[device]
impl<T: Element, const D: usize> ViewMut<T, D> {
    /// `self[index] = value`, without the check. Sim still checks it.
    ///
    /// # Safety
    ///
    /// The index is in range.
    #[twin(|stage, args, site| {
        let element = element(stage, args, site)?;
        stage.assign(&element, &args[2]).map(|()| Tree::unit())
    })]
    pub unsafe fn set_unchecked(&mut self, index: impl ViewIndex<D>, value: T) {
        // SAFETY: the caller's promise, and the flag is the view's.
        unsafe { Spot::<T, true>::new(self.window.element_unchecked(index.__widen()), true) }
            .__store(value);
    }
}

//! Declarations of memory. Both forms of a kernel know each by a type that the macro makes for its place.

use super::window::Window;
use super::{Data, Element, PerElement, Shared, ViewMut};
use crate::backend::ALIGNMENT;
use crate::native::Thread;
use crate::stage::{Flow, Sharing, Stage, Tree};
use crate::twin::{Call, Callee, Receiver, Twin};
use std::any::TypeId;
use std::marker::PhantomData;

/// A variable with one copy on each device, which starts as zeros. `device_global!` declares one.
///
/// A kernel that uses one does not compile if its size overflows.
pub trait DeviceGlobal: Data {
    /// The type of its elements.
    type Element: Element;
    /// The number of its elements.
    const LEN: usize;
}

/// Refuses a variable that no allocation can hold.
pub(super) const fn check_global<G: DeviceGlobal>() {
    assert!(
        align_of::<G::Element>() <= ALIGNMENT,
        "an element cannot be aligned to more than 128 bytes"
    );
    assert!(
        size_of::<G::Element>().saturating_mul(G::LEN) <= isize::MAX as usize,
        "the size of a device-global variable does not fit in an address"
    );
}

/// A declaration that still lacks its place in the source.
pub struct Declaration<'a, K, const D: usize>(pub(super) &'a Thread<'a, D>, pub(super) K);

/// One kind of declaration, with its arguments.
pub trait Declares<const D: usize>: 'static {
    type Element: Element;
    type Handle;

    /// Whether the memory that staging asked for is enough. It is, unless a constant changed since.
    #[inline]
    fn fits(&self, _bytes: usize) -> bool {
        true
    }

    /// The native handle to `memory`, which is what `stage` asked for.
    fn handle(self, thread: &Thread<'_, D>, memory: *mut u8) -> Self::Handle;
    fn stage(stage: &mut Stage, key: TypeId, args: &[Tree]) -> Flow<Tree>;
}

impl<K: Declares<D>, const D: usize> Declaration<'_, K, D> {
    /// The memory of the declaration that the type `S` stands for.
    #[inline]
    pub fn declared_at<S: 'static>(self) -> Call<K::Handle, impl Twin + use<K, S, D>> {
        const {
            assert!(
                align_of::<K::Element>() <= ALIGNMENT,
                "an element cannot be aligned to more than 128 bytes"
            )
        };
        let (memory, bytes) = self.0.memory(TypeId::of::<(S, K)>());
        assert!(
            self.1.fits(bytes),
            "the extents of a shared view changed after the kernel was compiled"
        );
        declared::<K, S, D>(self.1.handle(self.0, memory))
    }
}

#[inline]
fn declared<K: Declares<D>, S: 'static, const D: usize>(
    handle: K::Handle,
) -> Call<K::Handle, impl Twin> {
    Call::with(handle, || {
        Callee::Intrinsic(Receiver::Shared, |stage, args, _| {
            K::stage(stage, TypeId::of::<(S, K)>(), args)
        })
    })
}

pub struct OfShared<T>(PhantomData<T>);

impl<T> Default for OfShared<T> {
    #[inline]
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T: Element, const D: usize> Declares<D> for OfShared<T> {
    type Element = T;
    type Handle = Shared<T>;

    #[inline]
    fn handle(self, _thread: &Thread<'_, D>, memory: *mut u8) -> Shared<T> {
        Shared {
            pointer: memory.cast(),
        }
    }

    fn stage(stage: &mut Stage, key: TypeId, _args: &[Tree]) -> Flow<Tree> {
        let handle = stage.declare_shared(key, T::__layout());
        stage.declared_handle(&handle, key, Sharing::Block)
    }
}

pub struct OfSharedView<T, const E: usize>(pub(super) [usize; E], pub(super) OfShared<T>);

impl<T: Element, const E: usize, const D: usize> Declares<D> for OfSharedView<T, E> {
    type Element = T;
    type Handle = ViewMut<T, E>;

    #[inline]
    fn handle(self, _thread: &Thread<'_, D>, memory: *mut u8) -> ViewMut<T, E> {
        ViewMut {
            window: Window::dense(memory, self.0),
        }
    }

    #[inline]
    fn fits(&self, bytes: usize) -> bool {
        self.0
            .iter()
            .try_fold(size_of::<T>(), |needed, &extent| needed.checked_mul(extent))
            .is_some_and(|needed| needed <= bytes)
    }

    fn stage(stage: &mut Stage, key: TypeId, args: &[Tree]) -> Flow<Tree> {
        let view = stage.declare_shared_view(key, T::__layout(), &args[1]);
        stage.declared_handle(&view, key, Sharing::Block)
    }
}

pub struct OfPerElement<T>(pub(super) T);

impl<T: Element, const D: usize> Declares<D> for OfPerElement<T> {
    type Element = T;
    type Handle = PerElement<T, D>;

    #[inline]
    fn handle(self, thread: &Thread<'_, D>, memory: *mut u8) -> PerElement<T, D> {
        PerElement::new(
            thread,
            ViewMut {
                window: Window::dense(memory, thread.frame),
            },
            self.0,
        )
    }

    fn stage(stage: &mut Stage, key: TypeId, args: &[Tree]) -> Flow<Tree> {
        let values = stage.declare_per_element(key, T::__layout(), &args[1])?;
        let values = stage.declared_handle(&values, key, Sharing::Thread)?;
        stage.log_view_access(values.field("0")?, true)?;
        Ok(values)
    }
}

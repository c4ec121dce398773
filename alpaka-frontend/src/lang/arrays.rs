//! The methods of arrays, beyond those of [slices](super::slices).

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::slices::item;
use crate::ir::Value;
use crate::stage::Tree;
use alpaka_macros::device;

#[device(extension = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn map<U>(self, mut map: impl FnMut(T) -> U) -> [U; N]
    where
        T: Copy,
    {
        std::array::from_fn(|index| map(self[index]))
    }

    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    fn each_ref(&self) -> [&T; N] {
        std::array::from_fn(|index| item(self, index))
    }

    #[twin(|stage, args, _| {
        let items = (0..N).map(|index| stage.slice_item(&[args[0].clone(), Value::index(index).into()]));
        items.collect::<Result<_, _>>().map(Tree::Array)
    })]
    fn each_mut(&mut self) -> [&mut T; N] {
        self.each_mut()
    }
}

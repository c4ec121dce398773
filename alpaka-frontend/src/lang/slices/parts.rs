//! The items and the parts of a slice. A device checks nothing here, since the callers have.

use crate::ir::{BinaryOp, Value};
use crate::lang::SliceRange;
use crate::lang::free::stage_exchange;
use crate::lang::view::bounds_in;
use crate::stage::{Flow, Layout, Stage, Tree};
use crate::twin::ast::Site;
use alpaka_macros::device;

#[device]
#[twin(|stage, args, _| stage.slice_item(args))]
pub fn item<T>(items: &[T], index: usize) -> &T {
    &items[index]
}

#[device]
#[twin(|stage, args, _| stage.slice_item(args))]
pub fn item_mut<T>(items: &mut [T], index: usize) -> &mut T {
    &mut items[index]
}

#[device]
#[twin(|stage, args, _| stage.slice_part(args))]
pub fn part<T>(items: &[T], start: usize, len: usize) -> &[T] {
    &items[start..][..len]
}

#[device]
#[twin(|stage, args, _| {
    let (len, middle) = (stage.len(&args[0])?.scalar()?, args[1].scalar()?);
    let halves = [[Value::index(0), middle], [middle, stage.ir.sub(len, middle)]];
    let [front, back] = halves.map(|[start, len]| stage.slice_part(&[args[0].clone(), start.into(), len.into()]));
    Ok(Tree::tuple([front?, back?]))
})]
pub fn halves_mut<T>(items: &mut [T], middle: usize) -> (&mut [T], &mut [T]) {
    items.split_at_mut(middle)
}

#[device]
#[twin(|stage, args, _| {
    let [a, b] = [1, 2].map(|index| stage.slice_item(&[args[0].clone(), args[index].clone()]));
    stage_exchange(stage, &[a?, b?])
})]
pub fn exchange<T>(items: &mut [T], a: usize, b: usize) {
    items.swap(a, b);
}

// These give a reference if `holds`. A device works out its address in any case, and so needs no branch.

fn stage_item_if(stage: &mut Stage, args: &[Tree], _site: Site) -> Flow<Tree> {
    Ok(Tree::option(
        args[0].scalar()?,
        stage.slice_item(&args[1..])?,
    ))
}

fn stage_part_if(stage: &mut Stage, args: &[Tree], _site: Site) -> Flow<Tree> {
    Ok(Tree::option(
        args[0].scalar()?,
        stage.slice_part(&args[1..])?,
    ))
}

#[device]
#[twin(stage_item_if)]
fn item_if<T>(holds: bool, items: &[T], index: usize) -> Option<&T> {
    holds.then(|| &items[index])
}

#[device]
#[twin(stage_item_if)]
fn item_mut_if<T>(holds: bool, items: &mut [T], index: usize) -> Option<&mut T> {
    holds.then(|| &mut items[index])
}

#[device]
#[twin(stage_part_if)]
fn part_if<T>(holds: bool, items: &[T], start: usize, len: usize) -> Option<&[T]> {
    holds.then(|| &items[start..][..len])
}

#[device]
#[twin(stage_part_if)]
fn part_mut_if<T>(holds: bool, items: &mut [T], start: usize, len: usize) -> Option<&mut [T]> {
    holds.then(|| &mut items[start..][..len])
}

/// What `get` takes: a `usize` or a range of them.
#[device(builtin)]
#[diagnostic::on_unimplemented(
    message = "a slice takes a `usize` or a range of them, and this is `{Self}`"
)]
pub trait SliceIndex<T> {
    type Output: ?Sized;

    fn select(self, items: &[T]) -> Option<&Self::Output>;
    fn select_mut(self, items: &mut [T]) -> Option<&mut Self::Output>;
}

#[device(builtin)]
impl<T> SliceIndex<T> for usize {
    type Output = T;

    fn select(self, items: &[T]) -> Option<&T> {
        item_if(self < items.len(), items, self)
    }

    fn select_mut(self, items: &mut [T]) -> Option<&mut T> {
        item_mut_if(self < items.len(), items, self)
    }
}

#[device(builtin)]
impl<T, R: SliceRange> SliceIndex<T> for R {
    type Output = [T];

    fn select(self, items: &[T]) -> Option<&[T]> {
        let (start, end) = bounds_in(self, items.len());
        part_if(
            (start <= end) & (end <= items.len()),
            items,
            start,
            end.wrapping_sub(start),
        )
    }

    fn select_mut(self, items: &mut [T]) -> Option<&mut [T]> {
        let (start, end) = bounds_in(self, items.len());
        part_mut_if(
            (start <= end) & (end <= items.len()),
            items,
            start,
            end.wrapping_sub(start),
        )
    }
}

/// The arrays of `N` items that fit into the slice `args[0]`.
fn stage_arrays<const N: usize>(stage: &mut Stage, args: &[Tree], _site: Site) -> Flow<Tree> {
    stage.reshape(&args[0], |stage, item, len| {
        let array = Layout::Array(item.clone().into(), N);
        Ok((
            Layout::Array(array.into(), 0),
            Some(stage.ir.binary(BinaryOp::Div, len, Value::index(N))),
        ))
    })
}

#[device]
#[twin(stage_arrays::<N>)]
pub fn arrays<T, const N: usize>(items: &[T]) -> &[[T; N]] {
    items.as_chunks().0
}

#[device]
#[twin(stage_arrays::<N>)]
pub fn arrays_mut<T, const N: usize>(items: &mut [T]) -> &mut [[T; N]] {
    items.as_chunks_mut().0
}

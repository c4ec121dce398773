//! Slices as slices or arrays of their items, and the other way round.

use super::parts::{arrays, arrays_mut, halves_mut, item, part};
use crate::ir::{CompareOp, Value};
use crate::lang::iter::Map;
use crate::native::raise_text;
use crate::stage::cursor::Cursor;
use crate::stage::{Flow, Layout, Stage, Tree, mismatch};
use crate::twin::ast::Site;
use alpaka_macros::device;
use std::panic::Location;
use std::slice;

const ZERO_SIZE: &str = "the size of a chunk or a window must not be zero";

fn stage_chunks(stage: &mut Stage, cursor: Cursor, args: &[Tree], site: Site) -> Flow<Tree> {
    let nonzero = (stage.ir).compare(CompareOp::Ne, args[1].scalar()?, Value::index(0));
    stage.require_that(nonzero, ZERO_SIZE.into(), site)?;
    stage.cursor(cursor, args)
}

macro_rules! chunk_methods {
    ($($name:ident($this:ty) -> $iterator:ident as $cursor:ident;)*) => {
        #[device(extension = ChunkMethods)]
        impl<T> [T] {
            $(
                #[track_caller]
                #[twin(|stage, args, site| stage_chunks(stage, Cursor::$cursor, args, site))]
                fn $name(self: $this, size: usize) -> slice::$iterator<'_, T> {
                    if size == 0 {
                        raise_text(ZERO_SIZE, Location::caller())
                    }
                    self.$name(size)
                }
            )*

            fn first_chunk<const N: usize>(&self) -> Option<&[T; N]> {
                self.get(..N)?.try_into().ok()
            }

            fn last_chunk<const N: usize>(&self) -> Option<&[T; N]> {
                self.get(self.len().wrapping_sub(N)..)?.try_into().ok()
            }

            fn first_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
                self.get_mut(..N)?.try_into().ok()
            }

            fn last_chunk_mut<const N: usize>(&mut self) -> Option<&mut [T; N]> {
                let start = self.len().wrapping_sub(N);
                self.get_mut(start..)?.try_into().ok()
            }

            fn split_first_chunk<const N: usize>(&self) -> Option<(&[T; N], &[T])> {
                Some((self.first_chunk()?, part(self, N, self.len() - N)))
            }

            fn split_last_chunk<const N: usize>(&self) -> Option<(&[T], &[T; N])> {
                let last = self.last_chunk()?;
                Some((part(self, 0, self.len() - N), last))
            }

            fn as_array<const N: usize>(&self) -> Option<&[T; N]> {
                self.try_into().ok()
            }

            #[track_caller]
            fn array_windows<'a, const N: usize>(&'a self) -> Map<slice::Windows<'a, T>, impl FnMut(&'a [T]) -> &'a [T; N] + Clone> where T: 'a {
                self.windows(N).map(|window: &'a [T]| item(arrays::<T, N>(window), 0))
            }

            fn as_chunks<const N: usize>(&self) -> (&[[T; N]], &[T]) {
                let excess = self.len() % N;
                (arrays(self), part(self, self.len() - excess, excess))
            }

            fn as_chunks_mut<const N: usize>(&mut self) -> (&mut [[T; N]], &mut [T]) {
                let (whole, excess) = halves_mut(self, self.len() - self.len() % N);
                (arrays_mut(whole), excess)
            }
        }
    };
}

chunk_methods! {
    windows(&Self) -> Windows as Windows;
    chunks(&Self) -> Chunks as Chunks;
    chunks_mut(&mut Self) -> ChunksMut as Chunks;
    chunks_exact(&Self) -> ChunksExact as ChunksExact;
    chunks_exact_mut(&mut Self) -> ChunksExactMut as ChunksExact;
    rchunks(&Self) -> RChunks as RChunks;
    rchunks_mut(&mut Self) -> RChunksMut as RChunks;
    rchunks_exact(&Self) -> RChunksExact as RChunksExact;
    rchunks_exact_mut(&mut Self) -> RChunksExactMut as RChunksExact;
}

fn stage_flattened(stage: &mut Stage, args: &[Tree], _site: Site) -> Flow<Tree> {
    stage.reshape(&args[0], |stage, array, len| match array {
        Layout::Array(_, each) => Ok((array.clone(), Some(stage.ir.mul(len, Value::index(*each))))),
        _ => mismatch(),
    })
}

#[device(extension = NestedSliceMethods)]
impl<T, const N: usize> [[T; N]] {
    #[twin(stage_flattened)]
    fn as_flattened(&self) -> &[T] {
        self.as_flattened()
    }

    #[twin(stage_flattened)]
    fn as_flattened_mut(&mut self) -> &mut [T] {
        self.as_flattened_mut()
    }
}

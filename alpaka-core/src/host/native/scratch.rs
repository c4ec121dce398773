//! Sends a large launch's results past the cache.
//!
//! LLVM cannot be asked for such stores in stable Rust. So for each frame an output's view is moved onto a
//! small buffer, which stays in the cache, and is copied out from there.

use super::{Line, lines};
use crate::host::spec::Tiles;
use crate::host::{coordinates, volume};
use crate::native::Streamer;
use crate::passes::cpu::Output;
use std::ops::Range;

/// A shorter row has too few whole lines.
const LEAST_ROW_BYTES: usize = 512;

/// A larger frame would leave the L2 cache.
const MOST_FRAME_BYTES: usize = 256 << 10;

/// The outputs to treat so, in a launch whose arguments are `words`.
pub fn worthwhile<'a>(outputs: &'a [Output], tiles: &Tiles, words: &[u64]) -> Vec<&'a Output> {
    let rank = tiles.frame.len();
    let suits = |output: &&Output| {
        let extents = &words[output.position + 1..][..rank];
        // Past its frames, a block would take a second piece.
        let is_one_piece = |(d, indices): (usize, &Range<usize>)| {
            indices.end as u64 <= extents[d] && indices.len() <= tiles.frames[d] * tiles.frame[d]
        };
        let bytes = |elements: Option<usize>| {
            elements.and_then(|elements| elements.checked_mul(output.element_bytes))
        };
        output.indices.iter().enumerate().all(is_one_piece)
            && bytes(volume(&tiles.frame)).is_some_and(|bytes| bytes <= MOST_FRAME_BYTES)
            && bytes(tiles.frame.last().copied()) >= Some(LEAST_ROW_BYTES)
    };
    outputs
        .iter()
        .filter(|_| Streamer::IS_AVAILABLE)
        .filter(suits)
        .collect()
}

/// One worker's stand-in for an output.
pub struct Scratch<'a> {
    output: &'a Output,
    tiles: &'a Tiles,
    memory: Vec<Line>,
    /// The bytes between neighbours in each dimension: here, and in the view.
    strides: Vec<[usize; 2]>,
    /// The view's address.
    home: usize,
    /// The first index of the running frame's part, and its extents.
    corner: Vec<usize>,
    extents: Vec<usize>,
}

impl<'a> Scratch<'a> {
    /// `words` has the view as the launch was given it.
    pub fn new(output: &'a Output, tiles: &'a Tiles, words: &[u64]) -> Self {
        let (rank, size) = (tiles.frame.len(), output.element_bytes);
        let pitches = words[output.position + 1 + rank..][..rank - 1]
            .iter()
            .map(|&pitch| pitch as usize);
        let dense = |d: usize| size * tiles.frame[d..].iter().product::<usize>();
        Self {
            output,
            tiles,
            memory: lines(dense(0)),
            strides: pitches
                .chain([size])
                .enumerate()
                .map(|(d, pitch)| [dense(d + 1), pitch])
                .collect(),
            home: words[output.position] as usize,
            corner: vec![0; rank],
            extents: vec![0; rank],
        }
    }

    /// Changes the view in `words`, so that this block's elements fall into the scratch memory.
    pub fn stand_in(&mut self, block: usize, words: &mut [u64], streamer: &Streamer) {
        let (Tiles { frames, frame, .. }, rank) = (self.tiles, self.corner.len());
        self.corner.copy_from_slice(frames);
        coordinates(block, &mut self.corner[..]);
        let mut address = self.memory.as_mut_ptr().expose_provenance();
        for (d, indices) in self.output.indices.iter().enumerate() {
            let skipped = (self.corner[d] * frame[d]).min(indices.len());
            (self.corner[d], self.extents[d]) = (
                indices.start + skipped,
                frame[d].min(indices.len() - skipped),
            );
            address = address.wrapping_sub(self.corner[d].wrapping_mul(self.strides[d][0]));
        }
        let view = &mut words[self.output.position..];
        view[0] = address as u64;
        for d in 0..rank - 1 {
            view[1 + rank + d] = self.strides[d][0] as u64;
        }
        self.rows()
            .for_each(|(_, to, bytes)| streamer.expect(to, bytes));
    }

    /// For each row of the block's part, its offset here, its address in the view, and its size.
    fn rows(&self) -> impl Iterator<Item = (usize, *mut u8, usize)> {
        let (last, size) = (self.corner.len() - 1, self.output.element_bytes);
        let count = self.extents[..last].iter().product::<usize>() * self.extents[last].min(1);
        (0..count).map(move |mut row| {
            let (mut from, mut to) = (0, self.home + self.corner[last] * size);
            for d in (0..last).rev() {
                let step = row % self.extents[d];
                row /= self.extents[d];
                from += step * self.strides[d][0];
                to += (self.corner[d] + step) * self.strides[d][1];
            }
            (
                from,
                std::ptr::with_exposed_provenance_mut(to),
                self.extents[last] * size,
            )
        })
    }

    /// Copies the block's results to the view.
    ///
    /// # Safety
    ///
    /// The block has run to its end, in a launch that may write the view, and that `output` is true of.
    pub unsafe fn flush(&self, streamer: &Streamer) {
        for (from, to, bytes) in self.rows() {
            // SAFETY: the row is in the frame and in the view, and nothing else in the launch uses it.
            unsafe { streamer.copy(self.memory.as_ptr().cast::<u8>().add(from), to, bytes) };
        }
    }
}

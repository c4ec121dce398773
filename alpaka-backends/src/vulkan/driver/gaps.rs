//! The free ranges of a heap's blocks.

use std::collections::{BTreeMap, BTreeSet};

/// A block, and an offset in it.
pub type Place = (u64, usize);

/// Each operation takes logarithmic time. Neighbouring ranges are always merged.
#[derive(Default)]
pub struct Gaps {
    by_place: BTreeMap<Place, usize>,
    by_size: BTreeSet<(usize, Place)>,
}

impl Gaps {
    /// The start of the smallest range that holds so many bytes.
    pub fn take(&mut self, bytes: usize) -> Option<Place> {
        let &(size, place) = self.by_size.range((bytes, (0, 0))..).next()?;
        self.remove(place);
        if size > bytes {
            self.insert((place.0, place.1 + bytes), size - bytes);
        }
        Some(place)
    }

    /// Returns the range that these bytes are now a part of.
    pub fn give(&mut self, (block, mut start): Place, mut bytes: usize) -> (Place, usize) {
        bytes += self.remove((block, start + bytes));
        let before = self.by_place.range((block, 0)..(block, start)).next_back();
        if let Some((&place, &size)) = before.filter(|(place, size)| place.1 + **size == start) {
            self.remove(place);
            (start, bytes) = (place.1, bytes + size);
        }
        self.insert((block, start), bytes);
        ((block, start), bytes)
    }

    /// Forgets the range that starts here, and returns its size. That is zero if there is none.
    pub fn remove(&mut self, place: Place) -> usize {
        let size = self.by_place.remove(&place).unwrap_or(0);
        self.by_size.remove(&(size, place));
        size
    }

    /// A range of just this size.
    pub fn find(&self, bytes: usize) -> Option<Place> {
        let &(size, place) = self.by_size.range((bytes, (0, 0))..).next()?;
        (size == bytes).then_some(place)
    }

    fn insert(&mut self, place: Place, bytes: usize) {
        self.by_place.insert(place, bytes);
        self.by_size.insert((bytes, place));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_never_overlap_and_merge_back_into_their_blocks() {
        const BLOCK: usize = 500;
        let (mut gaps, mut random) = (Gaps::default(), fastrand::Rng::with_seed(7));
        let (mut taken, mut is_used) = (Vec::new(), [[false; BLOCK]; 2]);
        gaps.give((0, 0), BLOCK);
        gaps.give((1, 0), BLOCK);
        for _ in 0..5000 {
            let bytes = random.usize(1..60);
            let has_room = (is_used.iter())
                .any(|block| block.windows(bytes).any(|range| !range.contains(&true)));
            let found = gaps.take(bytes);
            assert_eq!(found.is_some(), has_room);
            if let Some(place @ (block, start)) = found {
                let range = &mut is_used[block as usize][start..start + bytes];
                assert!(!range.contains(&true));
                range.fill(true);
                taken.push((place, bytes));
            }
            if found.is_none() || random.u8(..3) == 0 {
                let (place @ (block, start), bytes) =
                    taken.swap_remove(random.usize(..taken.len()));
                is_used[block as usize][start..start + bytes].fill(false);
                gaps.give(place, bytes);
            }
        }
        for (place, bytes) in taken {
            gaps.give(place, bytes);
        }
        assert_eq!(
            [(); 3].map(|()| gaps.take(BLOCK)),
            [Some((0, 0)), Some((1, 0)), None]
        );
    }
}

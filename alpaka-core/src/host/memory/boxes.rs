//! Cuts a copy of any rank into the boxes that streams take.

use crate::backend::{Base, Side};

/// A dimension of a copy: its extent, and its stride in bytes on each side.
pub type Dimension = (usize, [usize; 2]);

/// CUDA's limit.
const LARGEST_PITCH: usize = i32::MAX as usize;

/// In rows. NVIDIA's driver drops the higher bits of that number, and copies to the wrong place.
const TALLEST_PLANE: usize = u32::MAX as usize;

/// Boxes of one shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Boxes {
    /// Bytes, rows and planes.
    pub extent: [usize; 3],
    /// Of each side.
    pitches: [[usize; 2]; 2],
    /// The dimensions that are left, the fastest first.
    outer: Vec<Dimension>,
}

impl Boxes {
    /// As few as will do for elements of `size` bytes, in dimensions that are not empty.
    pub fn new(size: usize, mut dimensions: impl Iterator<Item = Dimension>) -> Self {
        Self::of_any(size, &mut dimensions)
    }

    fn of_any(size: usize, dimensions: &mut dyn Iterator<Item = Dimension>) -> Self {
        let (bytes, outer) = merged(size, dimensions);
        let mut boxes = Self {
            extent: [bytes, 1, 1],
            pitches: [[bytes; 2]; 2],
            outer,
        };
        let Some(&(rows, row)) = boxes.outer.first().filter(|rows| {
            rows.1
                .iter()
                .all(|pitch| (bytes..=LARGEST_PITCH).contains(pitch))
        }) else {
            return boxes;
        };
        boxes.outer.remove(0);
        let has_planes = boxes.outer.first().is_some_and(|(_, plane)| {
            (0..2).all(|side| {
                plane[side] % row[side] == 0
                    && (rows..=TALLEST_PLANE).contains(&(plane[side] / row[side]))
            })
        });
        let (planes, plane) = if has_planes {
            boxes.outer.remove(0)
        } else {
            (1, row.map(|pitch| pitch * rows))
        };
        Self {
            extent: [bytes, rows, planes],
            pitches: [0, 1].map(|side| [row[side], plane[side]]),
            ..boxes
        }
    }

    /// The source and the target of each, given where those of the whole copy start.
    pub fn sides<'a>(&self, starts: [(Base<'a>, usize); 2]) -> impl Iterator<Item = [Side<'a>; 2]> {
        let count: usize = self.outer.iter().map(|dimension| dimension.0).product();
        (0..count).map(move |number| {
            let offsets = offsets(&self.outer, number);
            [0, 1].map(|side| {
                let (base, start) = starts[side];
                Side {
                    base,
                    offset: start + offsets[side],
                    pitches: self.pitches[side],
                }
            })
        })
    }
}

/// The bytes that follow each other on both sides, and the fewest dimensions that repeat them, the target's fastest first.
pub fn merged(
    size: usize,
    dimensions: &mut dyn Iterator<Item = Dimension>,
) -> (usize, Vec<Dimension>) {
    let mut merged = vec![(size, [1; 2])];
    merged.extend(dimensions.filter(|&(extent, _)| extent > 1));
    merged[1..].sort_by_key(|&(_, [_, stride])| stride);
    merged.dedup_by(|(extent, strides), (inner, steps)| {
        let continues = *strides == steps.map(|step| step * *inner);
        *inner *= if continues { *extent } else { 1 };
        continues
    });
    (merged.remove(0).0, merged)
}

/// On each side, the offset of the point with this number, where the first dimension is the fastest.
pub fn offsets(dimensions: &[Dimension], mut number: usize) -> [usize; 2] {
    let mut offsets = [0; 2];
    for &(extent, strides) in dimensions {
        offsets = [0, 1].map(|side| offsets[side] + number % extent * strides[side]);
        number /= extent;
    }
    offsets
}

/// Visits pieces of a box that have at most `most` bytes each.
pub fn pieces<'a, E>(
    sides: [Side<'a>; 2],
    extent: [usize; 3],
    most: usize,
    visit: &mut impl FnMut([Side<'a>; 2], [usize; 3]) -> Result<(), E>,
) -> Result<(), E> {
    let slowest = extent.iter().rposition(|&extent| extent > 1);
    let Some(axis) = slowest.filter(|_| extent.iter().product::<usize>() > most) else {
        return visit(sides, extent);
    };
    let (mut first, mut second) = (extent, extent);
    first[axis] /= 2;
    second[axis] -= first[axis];
    let moved = sides.map(|side| Side {
        offset: side.offset + first[axis] * [1, side.pitches[0], side.pitches[1]][axis],
        ..side
    });
    pieces(sides, first, most, visit)?;
    pieces(moved, second, most, visit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dimensions_without_gaps_merge() {
        let boxes = |dimensions: &[Dimension]| {
            let boxes = Boxes::new(4, dimensions.iter().copied());
            (boxes.extent, boxes.outer.len())
        };
        assert_eq!(boxes(&[(3, [20, 20]), (5, [4, 4])]), ([60, 1, 1], 0));
        assert_eq!(
            boxes(&[(2, [384, 60]), (3, [128, 20]), (5, [4, 4])]),
            ([20, 6, 1], 0)
        );
        assert_eq!(
            boxes(&[(2, [512, 12]), (3, [128, 4]), (1, [4, 4])]),
            ([4, 3, 2], 0)
        );
        assert_eq!(
            boxes(&[(2, [500, 12]), (3, [128, 4]), (1, [4, 4])]),
            ([4, 3, 1], 1)
        );
        assert_eq!(
            boxes(&[(2, [8 << 32, 12]), (3, [8, 4]), (1, [4, 4])]),
            ([4, 3, 1], 1)
        );
        assert_eq!(boxes(&[(2, [1 << 31, 8]), (2, [4, 4])]), ([8, 1, 1], 1));
    }
}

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
    /// As few as will do for elements of `size` bytes, in dimensions that are not empty, the last fastest.
    pub fn new(size: usize, mut dimensions: impl DoubleEndedIterator<Item = Dimension>) -> Self {
        Self::of_any(size, &mut dimensions)
    }

    fn of_any(size: usize, dimensions: &mut dyn DoubleEndedIterator<Item = Dimension>) -> Self {
        let mut merged = vec![(size, [1; 2])];
        for (extent, strides) in dimensions.rev().filter(|&(extent, _)| extent > 1) {
            match merged.last_mut() {
                Some((inner, steps)) if strides == steps.map(|step| step * *inner) => {
                    *inner *= extent
                }
                _ => merged.push((extent, strides)),
            }
        }
        let (bytes, _) = merged.remove(0);
        let mut boxes = Self {
            extent: [bytes, 1, 1],
            pitches: [[bytes; 2]; 2],
            outer: merged,
        };
        let Some(&(rows, row)) = boxes
            .outer
            .first()
            .filter(|rows| rows.1.iter().all(|&pitch| pitch <= LARGEST_PITCH))
        else {
            return boxes;
        };
        boxes.outer.remove(0);
        let has_planes = boxes.outer.first().is_some_and(|(_, plane)| {
            (0..2).all(|side| {
                plane[side] % row[side] == 0 && plane[side] / row[side] <= TALLEST_PLANE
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
            [0, 1].map(|side| {
                let (base, start) = starts[side];
                let step = |(offset, rest): (usize, usize), &(extent, strides): &Dimension| {
                    (offset + rest % extent * strides[side], rest / extent)
                };
                Side {
                    base,
                    offset: self.outer.iter().fold((start, number), step).0,
                    pitches: self.pitches[side],
                }
            })
        })
    }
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

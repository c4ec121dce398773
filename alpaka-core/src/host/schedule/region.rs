//! Boxes of a buffer's bytes.

/// A box within a buffer, as the offsets of its first and its last byte.
///
/// The buffer's strides, less the last, turn an offset into coordinates. So a box takes two numbers
/// in any dimension, and a row of a matrix compares with a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Region {
    first: usize,
    last: usize,
}

impl Region {
    pub const EMPTY: Self = Self { first: 1, last: 0 };

    /// The bytes of a box, whose last stride is the size of an element.
    #[inline]
    pub fn of(offset: usize, extents: &[usize], strides: &[usize]) -> Self {
        Self::spanning(offset, extents, strides, strides[strides.len() - 1])
    }

    /// The first and the last byte of any view, with elements of this size.
    #[inline]
    fn spanning(offset: usize, extents: &[usize], strides: &[usize], size: usize) -> Self {
        if size == 0 || extents.contains(&0) {
            return Self::EMPTY;
        }
        let span: usize = extents
            .iter()
            .zip(strides)
            .map(|(extent, stride)| (extent - 1) * stride)
            .sum();
        Self {
            first: offset,
            last: offset + span + size - 1,
        }
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    /// The first and the last coordinate in each dimension, with its stride.
    fn sides(self, strides: &[usize]) -> impl Iterator<Item = (usize, usize, usize)> {
        strides.iter().chain(&[1]).scan(self, |rest, &stride| {
            let side = (rest.first / stride, rest.last / stride, stride);
            (rest.first, rest.last) = (rest.first % stride, rest.last % stride);
            Some(side)
        })
    }

    /// The first and the last coordinate in one dimension.
    pub fn edges(self, dimension: usize, strides: &[usize]) -> [usize; 2] {
        let stride = strides.get(dimension).copied().unwrap_or(1);
        let outer = dimension.checked_sub(1).map(|outer| strides[outer]);
        [self.first, self.last].map(|at| outer.map_or(at, |outer| at % outer) / stride)
    }

    /// The smallest box around both.
    pub fn hull(self, other: Self, strides: &[usize]) -> Self {
        if self.is_empty() || other.is_empty() {
            return if self.is_empty() { other } else { self };
        }
        let sides = self.sides(strides).zip(other.sides(strides));
        sides.fold(Self { first: 0, last: 0 }, |hull, (a, b)| Self {
            first: hull.first + a.0.min(b.0) * a.2,
            last: hull.last + a.1.max(b.1) * a.2,
        })
    }

    #[inline]
    pub fn overlaps(self, other: Self, strides: &[usize]) -> bool {
        !self.is_empty()
            && !other.is_empty()
            && self.first <= other.last
            && other.first <= self.last
            && (self == other
                || self.in_each_dimension(other, strides, |a, b| a[0] <= b[1] && b[0] <= a[1]))
    }

    /// An empty region is in no other: what is noted for one stays until it has ended.
    #[inline]
    pub fn contains(self, other: Self, strides: &[usize]) -> bool {
        !self.is_empty()
            && !other.is_empty()
            && self.first <= other.first
            && other.last <= self.last
            && (self == other
                || self.in_each_dimension(other, strides, |a, b| a[0] <= b[0] && b[1] <= a[1]))
    }

    /// Whether the edges of the two pass a test. It divides, so the callers first compare the offsets.
    #[inline(never)]
    fn in_each_dimension(
        self,
        other: Self,
        strides: &[usize],
        holds: impl Fn([usize; 2], [usize; 2]) -> bool,
    ) -> bool {
        let mut sides = self.sides(strides).zip(other.sides(strides));
        sides.all(|(a, b)| holds([a.0, a.1], [b.0, b.1]))
    }

    /// Boxes that cover what it has and `hole` has not.
    pub fn without(self, hole: Self, strides: &[usize]) -> Vec<Self> {
        if !self.overlaps(hole, strides) {
            return vec![self];
        }
        let (mut pieces, mut rest) = (Vec::new(), self);
        for ((first, last, stride), (from, to, _)) in self.sides(strides).zip(hole.sides(strides)) {
            if first < from {
                pieces.push(Self {
                    last: rest.last - (last - from + 1) * stride,
                    ..rest
                });
                rest.first += (from - first) * stride;
            }
            if to < last {
                pieces.push(Self {
                    first: rest.first + (to + 1 - first.max(from)) * stride,
                    ..rest
                });
                rest.last -= (last - to) * stride;
            }
        }
        pieces
    }
}

/// The bytes of a view.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Footprint {
    /// Its first and its last byte.
    pub bounds: Region,
    /// Whether it has all the bytes between those. A part of a flattened view does, and may be no box:
    /// it can start in the middle of one row and end in the middle of another.
    is_run: bool,
    /// Whether the view has all the bytes of that box or run. One with steps does not, so a write to it mends nothing.
    pub is_exact: bool,
}

impl Footprint {
    /// That of a view with elements of `size` bytes, in a buffer whose strides, less the last, are `outer`.
    ///
    /// It is the box around the view, unless a row of the view runs on into the buffer's next row.
    #[inline]
    pub fn of(
        offset: usize,
        extents: &[usize],
        strides: &[usize],
        size: usize,
        outer: &[usize],
    ) -> Self {
        let bounds = Region::spanning(offset, extents, strides, size);
        if bounds.is_empty() {
            return bounds.into();
        }
        let bytes = extents.iter().product::<usize>() * size;
        if bytes == bounds.last + 1 - bounds.first {
            return Self {
                bounds,
                is_run: true,
                is_exact: true,
            };
        }
        let is_boxed = outer.iter().all(|&row| {
            let steps =
                (extents.iter().zip(strides)).map(|(extent, stride)| (extent - 1) * (stride % row));
            offset % row + steps.sum::<usize>() + size <= row
        });
        let boxed = || {
            bounds
                .sides(outer)
                .map(|(first, last, _)| last + 1 - first)
                .product()
        };
        Self {
            bounds,
            is_run: !is_boxed,
            is_exact: is_boxed && bytes == boxed(),
        }
    }

    /// The boxes that it is made of, in a buffer with these strides.
    #[inline]
    pub fn boxes(self, strides: &[usize]) -> impl Iterator<Item = Region> {
        let Region { mut first, last } = self.bounds;
        std::iter::from_fn(move || {
            let mut len = (last + 1).checked_sub(first).filter(|&len| len > 0)?;
            // The most whole planes that start here, or else rows up to a plane's end, and so on.
            for &stride in strides.iter().filter(|_| self.is_run) {
                if first.is_multiple_of(stride) && len >= stride {
                    len -= len % stride;
                    break;
                }
                len = len.min(stride - first % stride);
            }
            first += len;
            Some(Region {
                first: first - len,
                last: first - 1,
            })
        })
    }
}

impl From<Region> for Footprint {
    fn from(bounds: Region) -> Self {
        Self {
            bounds,
            is_run: false,
            is_exact: true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Footprint, Region};
    use std::collections::BTreeSet;

    const STRIDES: [usize; 3] = [32, 8, 2];

    fn bytes(region: Region) -> BTreeSet<usize> {
        let sides: Vec<_> = region.sides(&STRIDES[..2]).collect();
        let inside = |&at: &usize| {
            [at / 32, at % 32 / 8, at % 8]
                .iter()
                .zip(&sides)
                .all(|(at, side)| (side.0..=side.1).contains(at))
        };
        (0..64).filter(inside).collect()
    }

    #[test]
    fn a_run_is_cut_into_boxes_with_just_its_bytes() {
        for (first, end) in (0..=64).flat_map(|first| (first..=64).map(move |end| (first, end))) {
            let run = Footprint::of(first, &[end - first], &[1], 1, &STRIDES[..2]);
            let boxes = Vec::from_iter(run.boxes(&STRIDES[..2]));
            assert!(boxes.len() <= 5, "{boxes:?}");
            assert!(boxes.into_iter().flat_map(bytes).eq(first..end));
        }
    }

    #[test]
    fn a_footprint_covers_any_view_and_is_exact_only_with_no_other_byte() {
        let dimensions =
            || (1..5).flat_map(|extent| (1..20).map(move |stride| (extent, 2 * stride)));
        for ((rows, down), (columns, across)) in
            dimensions().flat_map(|a| dimensions().map(move |b| (a, b)))
        {
            for offset in [0, 2, 6, 10] {
                let starts = (0..rows)
                    .flat_map(|y| (0..columns).map(move |x| offset + y * down + x * across));
                let own: BTreeSet<_> = starts.flat_map(|start| start..start + 2).collect();
                if own.len() == rows * columns * 2 && own.last() < Some(&64) {
                    let footprint =
                        Footprint::of(offset, &[rows, columns], &[down, across], 2, &STRIDES[..2]);
                    let covered: BTreeSet<_> =
                        footprint.boxes(&STRIDES[..2]).flat_map(bytes).collect();
                    assert!(covered.is_superset(&own));
                    assert_eq!(footprint.is_exact, covered == own);
                }
            }
        }
    }

    #[test]
    fn boxes_compare_and_subtract_as_their_bytes_do() {
        let ranges = |len: usize| {
            (0..len).flat_map(move |start| (1..=len - start).map(move |extent| (start, extent)))
        };
        let mut boxes = Vec::new();
        for (z, y, x) in
            ranges(2).flat_map(|z| ranges(3).flat_map(move |y| ranges(3).map(move |x| (z, y, x))))
        {
            let region = Region::of(z.0 * 32 + y.0 * 8 + x.0 * 2, &[z.1, y.1, x.1], &STRIDES);
            assert_eq!(bytes(region).len(), z.1 * y.1 * x.1 * 2);
            boxes.push((region, bytes(region)));
        }
        for ((a, in_a), (b, in_b)) in boxes.iter().flat_map(|a| boxes.iter().map(move |b| (a, b))) {
            assert_eq!(a.overlaps(*b, &STRIDES[..2]), !in_a.is_disjoint(in_b));
            assert_eq!(a.contains(*b, &STRIDES[..2]), in_a.is_superset(in_b));
            let rest = a.without(*b, &STRIDES[..2]).into_iter().flat_map(bytes);
            assert_eq!(rest.collect::<BTreeSet<_>>(), in_a - in_b);
        }
    }
}

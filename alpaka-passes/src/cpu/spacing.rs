//! Proves from one launch's numbers that a view's writes stay apart, as with `y * width + x`.
//!
//! Each address is written as a sum of digits times strides. If every stride is larger than all that the
//! smaller ones can add, an address has only one such spelling. So it tells its digits, and if some of
//! those settle the block, only that block reaches it.

use super::ownership::{Key, Owners};
use crate::analysis::ranges::{Interval, Trace};
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Op, Value};

/// How far a subscript is followed into the operations that gave it.
const DEEPEST: usize = 10;

/// A number that a sum multiplies.
#[derive(Clone, Copy)]
struct Digit {
    value: Value,
    key: Option<Key>,
    stride: i128,
    range: Interval,
}

/// A value, exactly: nothing in it wraps.
#[derive(Default)]
struct Sum {
    constant: i128,
    digits: Vec<Digit>,
}

impl Sum {
    /// No product of two such numbers overflows. One that is larger proves nothing anyway.
    const SMALL: Interval = Interval::new(-(1 << 60), 1 << 60);

    fn range(&self) -> Option<Interval> {
        let mut total = Interval::exactly(self.constant)
            .is_within(Self::SMALL)
            .then(|| Interval::exactly(self.constant))?;
        for &Digit { stride, range, .. } in &self.digits {
            if !range.hull(Interval::exactly(stride)).is_within(Self::SMALL) {
                return None;
            }
            let ends = [range.least, range.most].map(|end| Interval::exactly(end * stride));
            total = Some(total.plus(ends[0].hull(ends[1])))
                .filter(|total| total.is_within(Self::SMALL))?;
        }
        Some(total)
    }

    /// Adds `factor` times `other`.
    fn plus(mut self, factor: i128, other: Self) -> Option<Self> {
        self.constant = self
            .constant
            .checked_add(other.constant.checked_mul(factor)?)?;
        for mut digit in other.digits {
            digit.stride = digit.stride.checked_mul(factor)?;
            match self.digits.iter_mut().find(|own| own.value == digit.value) {
                Some(own) => own.stride = own.stride.checked_add(digit.stride)?,
                None => self.digits.push(digit),
            }
        }
        self.range().map(|_| self)
    }
}

struct Reader<'a, 'b> {
    definitions: &'a Definitions,
    owners: &'a Owners,
    trace: &'a mut Trace<'b>,
}

impl Reader<'_, '_> {
    fn sum(&mut self, value: Value, depth: usize) -> Sum {
        let (key, range) = (self.owners.unshifted(value), self.trace.interval(value));
        let fits = |sum: &Sum| {
            sum.range()
                .is_some_and(|range| range.is_within(Interval::all(value.ty())))
        };
        let parts = (key.is_none() && depth > 0).then(|| self.parts(value, depth - 1));
        match (parts.flatten().filter(fits), range.single()) {
            (Some(sum), _) => sum,
            (None, Some(constant)) if key.is_none() => Sum {
                constant,
                digits: Vec::new(),
            },
            _ => Sum {
                constant: 0,
                digits: vec![Digit {
                    value,
                    key,
                    stride: 1,
                    range,
                }],
            },
        }
    }

    fn parts(&mut self, value: Value, depth: usize) -> Option<Sum> {
        match self.definitions.get(value)? {
            Op::Cast(a) if a.ty().is_int() => Some(self.sum(a, depth)),
            Op::Binary(BinaryOp::Add, a, b) => self.sum(a, depth).plus(1, self.sum(b, depth)),
            Op::Binary(BinaryOp::Sub, a, b) => self.sum(a, depth).plus(-1, self.sum(b, depth)),
            Op::Binary(BinaryOp::Mul, a, b) => {
                let [a, b] = [a, b].map(|factor| self.sum(factor, depth));
                let (sum, factor) = if a.digits.is_empty() { (b, a) } else { (a, b) };
                Sum::default().plus(factor.digits.is_empty().then_some(factor.constant)?, sum)
            }
            _ => None,
        }
    }

    /// The bytes from a view's start to the element that a pointer is in, and the size of that.
    fn address(&mut self, pointer: Value, view_rank: usize) -> Option<(Sum, i128)> {
        let (mut address, mut dimensions) = (Sum::default(), 0);
        for step in self.definitions.steps(pointer) {
            let stride = self.trace.interval(step.stride).single()?;
            address = address.plus(stride, self.sum(step.index, DEEPEST))?;
            dimensions += usize::from(step.confined);
            if dimensions == view_rank {
                return Some((address, stride));
            }
        }
        None
    }
}

/// The addresses of one view's accesses.
pub struct Spacing {
    rank: usize,
    element_bytes: i128,
    /// Nothing once one is unknown.
    addresses: Option<Vec<Sum>>,
}

impl Spacing {
    pub fn new(rank: usize) -> Self {
        Self {
            rank,
            element_bytes: 0,
            addresses: Some(Vec::new()),
        }
    }

    pub fn add(
        &mut self,
        pointer: Value,
        definitions: &Definitions,
        owners: &Owners,
        trace: &mut Trace<'_>,
    ) {
        self.addresses = self.addresses.take().and_then(|mut addresses| {
            let (address, bytes) = Reader {
                definitions,
                owners,
                trace,
            }
            .address(pointer, self.rank)?;
            self.element_bytes = self.element_bytes.max(bytes);
            addresses.push(address);
            Some(addresses)
        });
    }

    pub fn keeps_apart(&self, owners: &Owners) -> bool {
        self.addresses
            .as_ref()
            .and_then(|addresses| places(addresses, owners))
            .is_some_and(|mut places| {
                places.retain(|&(_, span)| span > 0);
                places.sort_unstable();
                let reach = |reach: i128, (stride, span): (i128, i128)| {
                    (stride >= reach).then(|| reach.checked_add(stride.checked_mul(span)?))?
                };
                places
                    .into_iter()
                    .try_fold(self.element_bytes.max(1), reach)
                    .is_some()
            })
    }
}

/// The strides that spell all the addresses, each with the most by which its digits differ. Nothing
/// unless all have the same digits that settle the block.
fn places(addresses: &[Sum], owners: &Owners) -> Option<Vec<(i128, i128)>> {
    let keyed = |address: &Sum| {
        Vec::from_iter(
            address
                .digits
                .iter()
                .copied()
                .filter(|digit| digit.key.is_some()),
        )
    };
    let Some(mut settling) = addresses.first().map(keyed) else {
        return Some(Vec::new());
    };
    let (mut free, mut starts) = (Vec::<(i128, i128)>::new(), Vec::new());
    for address in addresses {
        let own = keyed(address);
        for digit in &mut settling {
            let mut same = own.iter().filter(|other| other.key == digit.key);
            let other = same
                .next()
                .filter(|other| other.stride == digit.stride && same.next().is_none())?;
            digit.range = digit.range.hull(other.range);
        }
        if own.len() != settling.len() {
            return None;
        }
        let (mut start, mut spans) = (address.constant, Vec::new());
        for &Digit { stride, range, .. } in address
            .digits
            .iter()
            .filter(|digit| digit.key.is_none() && digit.stride != 0)
        {
            start += (stride * range.least).min(stride * range.most);
            *span_of(&mut spans, stride.abs()) += range.most - range.least;
        }
        for (stride, span) in spans {
            let widest = span_of(&mut free, stride);
            *widest = span.max(*widest);
        }
        starts.push(start);
    }
    // What is left differs by constants, which make one more digit.
    let (first, last) = (*starts.iter().min()?, *starts.iter().max()?);
    let unit = starts
        .iter()
        .fold(0, |unit, start| common_divisor(unit, start - first));
    if unit > 0 {
        *span_of(&mut free, unit) += (last - first) / unit;
    }
    free.extend(
        settling
            .iter()
            .map(|digit| (digit.stride.abs(), digit.range.most - digit.range.least)),
    );
    owners
        .settle(settling.iter().filter_map(|digit| digit.key))
        .then_some(free)
}

fn span_of(places: &mut Vec<(i128, i128)>, stride: i128) -> &mut i128 {
    let position = places
        .iter()
        .position(|place| place.0 == stride)
        .unwrap_or(places.len());
    places.resize(places.len().max(position + 1), (stride, 0));
    &mut places[position].1
}

fn common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { common_divisor(b, a % b) }
}

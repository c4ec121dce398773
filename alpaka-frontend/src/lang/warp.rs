//! Operations among the lanes of a warp. With warps of one thread they cost nothing.

use super::measure::{Threads, Warp};
use super::{Acc, Data, Measure};
use crate::ir::{BinaryOp, CompareOp, Op, Stmt, Type, Value, WarpOp};
use crate::stage::{Flow, Stage, Tree, refuse};
use alpaka_macros::device;
use std::fmt;
use std::ops::{BitAnd, BitOr, Not};

/// A set of lanes of a warp, for up to 64.
#[derive(Clone, Copy, Debug, Eq, alpaka_macros::Data)]
pub struct LaneMask(u64);

#[device]
impl LaneMask {
    /// The lanes below `count`.
    pub fn first(count: usize) -> Self {
        Self(if count < 64 {
            !(u64::MAX << count)
        } else {
            u64::MAX
        })
    }

    /// Whether it holds `lane`.
    pub fn contains(self, lane: usize) -> bool {
        (lane < 64) & (self.0.wrapping_shr(lane as u32) & 1 == 1)
    }

    /// The number of its lanes.
    pub fn count(self) -> usize {
        self.0.count_ones() as usize
    }

    /// A bit for each lane, with lane 0 as the lowest.
    pub fn bits(self) -> u64 {
        self.0
    }

    /// Its lowest lane.
    pub fn lowest(self) -> Option<usize> {
        (self.0 != 0).then_some(self.0.trailing_zeros() as usize)
    }
}

#[device]
impl PartialEq for LaneMask {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

#[device]
impl BitAnd for LaneMask {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

#[device]
impl BitOr for LaneMask {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

#[device]
impl Not for LaneMask {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}

/// The lanes of this thread's warp that take part in an operation. Each of them must call it.
///
/// A lane that is outside the mask, or past the end of a partial warp, does not exist: it casts no
/// vote, and a shuffle from it gives the caller its own value.
#[derive(Clone, Copy, alpaka_macros::Data)]
pub struct Lanes {
    mask: LaneMask,
    lane: usize,
    size: usize,
    width: usize,
}

#[device]
impl Lanes {
    /// Only the lanes of `mask`, for code that the others do not run. The caller's own always takes part.
    pub fn masked(self, mask: LaneMask) -> Self {
        Self {
            mask: self.mask & (mask | LaneMask(1 << self.lane)),
            ..self
        }
    }

    /// Shuffles within groups of `width` lanes, a power of two, each numbered from zero. A group is at
    /// most a warp.
    #[track_caller]
    pub fn with_width(self, width: usize) -> Self {
        assert!(
            width.is_power_of_two(),
            "the width of a shuffle must be a power of two, and is {width}"
        );
        Self {
            width: width.min(self.width),
            ..self
        }
    }

    /// The lanes that take part.
    pub fn mask(self) -> LaneMask {
        self.mask
    }

    /// The lanes for which `predicate` holds.
    pub fn ballot(self, predicate: bool) -> LaneMask {
        LaneMask(vote(self.mask.0, predicate))
    }

    /// Whether `predicate` holds for some lane.
    pub fn any(self, predicate: bool) -> bool {
        self.ballot(predicate).0 != 0
    }

    /// Whether `predicate` holds for every lane.
    pub fn all(self, predicate: bool) -> bool {
        !self.any(!predicate)
    }

    /// The lanes whose `value` has the same lowest `bits` bits as this one's.
    pub fn matching(self, value: u32, bits: u32) -> LaneMask {
        // In halves, so that a narrow warp computes nothing in 64 bits.
        let (mut low, mut high) = (self.mask.0 as u32, (self.mask.0 >> 32) as u32);
        if self.size > 1 {
            #[unroll]
            for bit in 0..bits.min(u32::BITS) {
                let is_set = value & 1u32.wrapping_shl(bit) != 0;
                let set = vote(self.mask.0, is_set);
                let alike = |set: u32| if is_set { set } else { !set };
                low &= alike(set as u32);
                high &= alike((set >> 32) as u32);
            }
        }
        let high = if self.size > 32 { high } else { 0 };
        LaneMask(u64::from(high) << 32 | u64::from(low))
    }

    /// The `value` of the lane `source`.
    pub fn shuffle<T: Data>(self, value: T, source: usize) -> T {
        let in_group = source & (self.width - 1);
        let lane = self.lane & !(self.width - 1) | in_group;
        // For a whole warp the first test is constant, and nothing is left of the second.
        let is_there = self.mask == LaneMask::first(self.size) || self.mask.contains(lane);
        let lane = if is_there & (in_group == source) {
            lane as u32
        } else {
            self.lane as u32
        };
        exchange(self.mask.0, value, lane)
    }

    /// The `value` of the lane `distance` below this one.
    pub fn shuffle_up<T: Data>(self, value: T, distance: usize) -> T {
        self.shuffle(
            value,
            self.position()
                .checked_sub(distance)
                .unwrap_or(self.position()),
        )
    }

    /// The `value` of the lane `distance` above this one.
    pub fn shuffle_down<T: Data>(self, value: T, distance: usize) -> T {
        self.shuffle(value, self.position().saturating_add(distance))
    }

    /// The `value` of the lane whose number differs from this one's in the bits of `bits`.
    pub fn shuffle_xor<T: Data>(self, value: T, bits: usize) -> T {
        self.shuffle(value, self.position() ^ bits)
    }

    /// `value` combined with those of the lanes before it in its group, in their order.
    ///
    /// `combine` must be associative. The tree is that of [`BlockOps`](super::BlockOps).
    pub fn inclusive_scan<T: Data>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        #[unroll]
        for level in 0..self.size.ilog2() {
            let half = 1usize << level;
            let left = self.lane & !(2 * half - 1);
            let source = self.last_in(left, left + half);
            let before = exchange(self.mask.0, value, source.unwrap_or(self.lane) as u32);
            if self.position() & half != 0 && source.is_some() {
                value = combine(before, value);
            }
        }
        value
    }

    /// `start` combined with the values of the lanes before this one in its group.
    pub fn exclusive_scan<T: Data>(self, value: T, start: T, combine: impl Fn(T, T) -> T) -> T {
        let scanned = self.inclusive_scan(value, &combine);
        let source = self.last_in(self.lane - self.position(), self.lane);
        let before = exchange(self.mask.0, scanned, source.unwrap_or(self.lane) as u32);
        if source.is_some() {
            combine(start, before)
        } else {
            start
        }
    }

    /// The values of its group's lanes combined in their order, for each of them.
    pub fn reduce<T: Data>(self, value: T, combine: impl Fn(T, T) -> T) -> T {
        let first = self.lane - self.position();
        let last = self.last_in(first, first + self.width).unwrap_or(self.lane);
        exchange(
            self.mask.0,
            self.inclusive_scan(value, combine),
            last as u32,
        )
    }

    /// The last lane of `start..end` that takes part.
    fn last_in(self, start: usize, end: usize) -> Option<usize> {
        if self.mask == LaneMask::first(self.size) {
            return (start < end).then_some(end.wrapping_sub(1));
        }
        let lanes = self.mask & LaneMask::first(end) & !LaneMask::first(start);
        (lanes.0 != 0).then_some(63u32.wrapping_sub(lanes.0.leading_zeros()) as usize)
    }

    /// Waits for the lanes, and makes their writes visible to each other.
    #[twin(|stage, args, _| {
        if stage.target.warp_size > 1 {
            let mask = lane_set(stage, args[0].field("mask")?.field("0")?)?;
            stage.note_place();
            stage.ir.push(Stmt::WarpBarrier(mask));
        }
        Ok(Tree::unit())
    })]
    pub fn sync(self) {}

    /// The first `count` lanes as a warp of their own, for a thread that is one of them.
    pub(super) fn leading(self, count: usize) -> Self {
        let size = count.next_power_of_two();
        Self {
            mask: LaneMask::first(count),
            lane: self.lane & (size - 1),
            size,
            width: size,
        }
    }

    fn position(self) -> usize {
        self.lane & (self.width - 1)
    }
}

/// The type that the IR has for a set of this device's lanes.
fn lane_set_type(stage: &Stage) -> Type {
    if stage.target.warp_size > 32 {
        Type::U64
    } else {
        Type::U32
    }
}

fn lane_set(stage: &mut Stage, mask: &Tree) -> Flow<Value> {
    Ok(stage.ir.cast(mask.scalar()?, lane_set_type(stage)))
}

/// The lanes that `op` gives on a device with real warps, as a `u64`. On any other, the one lane if `alone` holds.
fn lanes_from(stage: &mut Stage, op: WarpOp, alone: Value) -> Flow<Tree> {
    let lanes = if stage.target.warp_size > 1 {
        stage.note_place();
        stage.ir.op(lane_set_type(stage), Op::Warp(op))
    } else {
        alone
    };
    Ok(stage.ir.cast(lanes, Type::U64).into())
}

#[device]
#[twin(|stage, args, _| {
    let (mask, predicate) = (lane_set(stage, &args[0])?, args[1].scalar()?);
    lanes_from(stage, WarpOp::Ballot(mask, predicate), predicate)
})]
fn vote(_mask: u64, predicate: bool) -> u64 {
    predicate.into()
}

#[device]
#[twin(|stage, args, _| {
    let mask = lane_set(stage, &args[0])?;
    shuffled(stage, mask, &args[1], args[2].scalar()?)
})]
fn exchange<T: Data>(_mask: u64, value: T, _lane: u32) -> T {
    value
}

/// Moves plain data 32 bits at a time.
fn shuffled(stage: &mut Stage, mask: Value, value: &Tree, lane: Value) -> Flow<Tree> {
    let mut part = |part: &Tree| shuffled(stage, mask, part, lane);
    let scalar = match value {
        Tree::Scalar(scalar) => *scalar,
        Tree::Record(kind, fields) => {
            let fields = fields
                .iter()
                .map(|(name, field)| Ok((name.clone(), part(field)?)));
            return Ok(Tree::Record(*kind, fields.collect::<Flow<_>>()?));
        }
        Tree::Array(items) => return Ok(Tree::Array(items.iter().map(part).collect::<Flow<_>>()?)),
        _ => {
            return refuse("a shuffle moves an array of more than 64 items; use shared memory");
        }
    };
    if stage.target.warp_size == 1 {
        return Ok(value.clone());
    }
    let (ty, bits, mut moved) = (scalar.ty(), stage.ir.word(scalar), Value::index(0));
    for shift in (0..ty.bits())
        .step_by(32)
        .map(|shift| Value::of(Type::U32, shift.into()))
    {
        let half = stage.ir.binary(BinaryOp::Shr, bits, shift);
        let half = stage.ir.cast(half, Type::U32);
        stage.note_place();
        let half = stage
            .ir
            .op(Type::U32, Op::Warp(WarpOp::Shuffle(mask, half, lane)));
        let half = stage.ir.word(half);
        let half = stage.ir.binary(BinaryOp::Shl, half, shift);
        moved = stage.ir.or(moved, half);
    }
    let moved = stage.ir.cast(moved, ty.unsigned());
    Ok(match ty {
        Type::Bool => stage
            .ir
            .compare(CompareOp::Ne, moved, Value::of(Type::U8, 0)),
        _ => stage.ir.op(ty, Op::Bitcast(moved)),
    }
    .into())
}

#[device]
#[twin(|stage, _, _| lanes_from(stage, WarpOp::Active, Value::bool(true)))]
fn active() -> u64 {
    1
}

/// The operations of an [`Acc`] on its whole warp. For some lanes only, or for narrower groups, start
/// from [`warp`](Self::warp).
#[device]
pub trait WarpOps<const D: usize>: Acc<D> {
    /// All the lanes of this thread's warp.
    fn warp(&self) -> Lanes {
        let (size, ([lane], [present])) = (self.get_warp_size(), Warp.__workers(Threads, self));
        Lanes {
            mask: LaneMask::first(present),
            lane,
            size,
            width: size,
        }
    }

    /// The lanes that happen to run this code together with this one. For a mask that is sure, take a
    /// [`ballot`](Self::ballot) of the condition before the branch.
    fn active_mask(&self) -> LaneMask {
        LaneMask(active())
    }

    /// See [`Lanes::all`].
    fn all(&self, predicate: bool) -> bool {
        self.warp().all(predicate)
    }

    /// See [`Lanes::any`].
    fn any(&self, predicate: bool) -> bool {
        self.warp().any(predicate)
    }

    /// See [`Lanes::ballot`].
    fn ballot(&self, predicate: bool) -> LaneMask {
        self.warp().ballot(predicate)
    }

    /// See [`Lanes::shuffle`].
    fn shuffle<T: Data>(&self, value: T, source: usize) -> T {
        self.warp().shuffle(value, source)
    }

    /// See [`Lanes::shuffle_up`].
    fn shuffle_up<T: Data>(&self, value: T, distance: usize) -> T {
        self.warp().shuffle_up(value, distance)
    }

    /// See [`Lanes::shuffle_down`].
    fn shuffle_down<T: Data>(&self, value: T, distance: usize) -> T {
        self.warp().shuffle_down(value, distance)
    }

    /// See [`Lanes::shuffle_xor`].
    fn shuffle_xor<T: Data>(&self, value: T, bits: usize) -> T {
        self.warp().shuffle_xor(value, bits)
    }

    /// See [`Lanes::sync`].
    fn sync_warp(&self) {
        self.warp().sync();
    }
}

#[device]
impl<A: Acc<D>, const D: usize> WarpOps<D> for A {}

impl fmt::Debug for Lanes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lanes")
            .field("mask", &self.mask)
            .field("lane", &self.lane)
            .field("width", &self.width)
            .finish_non_exhaustive()
    }
}

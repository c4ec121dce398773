//! Operations among the lanes of a warp. With warps of one thread they cost nothing.

use super::measure::{Threads, Warp};
use super::{Acc, Measure, Scalar};
use crate::ir::{Op, Stmt, Type, Value, WarpOp};
use crate::stage::{Flow, Stage, Tree};
use alpaka_macros::{Data, device};
use std::ops::{BitAnd, BitOr, Not};

/// A set of lanes of a warp, for up to 64.
#[derive(Clone, Copy, Debug, Eq, Data)]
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
#[derive(Clone, Copy, Data)]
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
        LaneMask(vote(self.mask.0 as u32, predicate).into())
    }

    /// Whether `predicate` holds for some lane.
    pub fn any(self, predicate: bool) -> bool {
        self.ballot(predicate).0 != 0
    }

    /// Whether `predicate` holds for every lane.
    pub fn all(self, predicate: bool) -> bool {
        !self.any(!predicate)
    }

    /// The `value` of the lane `source`.
    pub fn shuffle<T: Scalar>(self, value: T, source: usize) -> T {
        let in_group = source & (self.width - 1);
        let lane = self.lane & !(self.width - 1) | in_group;
        // For a whole warp the first test is constant, and nothing is left of the second.
        let is_there = self.mask == LaneMask::first(self.size) || self.mask.contains(lane);
        let lane = if is_there & (in_group == source) {
            lane as u32
        } else {
            self.lane as u32
        };
        let (mask, bits) = (self.mask.0 as u32, to_word(value));
        let high = if std::mem::size_of::<T>() > 4 {
            exchange(mask, (bits >> 32) as u32, lane)
        } else {
            0
        };
        from_word(u64::from(high) << 32 | u64::from(exchange(mask, bits as u32, lane)))
    }

    /// The `value` of the lane `distance` below this one.
    pub fn shuffle_up<T: Scalar>(self, value: T, distance: usize) -> T {
        self.shuffle(
            value,
            self.position()
                .checked_sub(distance)
                .unwrap_or(self.position()),
        )
    }

    /// The `value` of the lane `distance` above this one.
    pub fn shuffle_down<T: Scalar>(self, value: T, distance: usize) -> T {
        self.shuffle(value, self.position().saturating_add(distance))
    }

    /// The `value` of the lane whose number differs from this one's in the bits of `bits`.
    pub fn shuffle_xor<T: Scalar>(self, value: T, bits: usize) -> T {
        self.shuffle(value, self.position() ^ bits)
    }

    /// Waits for the lanes, and makes their writes visible to each other.
    #[twin(|stage, args, _| {
        if stage.target.warp_size > 1 {
            let mask = stage.ir.cast(args[0].field("mask")?.field("0")?.scalar()?, Type::U32);
            stage.note_place();
            stage.ir.push(Stmt::WarpBarrier(mask));
        }
        Ok(Tree::unit())
    })]
    pub fn sync(self) {}

    fn position(self) -> usize {
        self.lane & (self.width - 1)
    }
}

/// `op` on a device with real warps, and `alone` on any other.
fn in_warp(stage: &mut Stage, op: WarpOp, alone: Value) -> Flow<Tree> {
    Ok(if stage.target.warp_size > 1 {
        stage.note_place();
        stage.ir.op(Type::U32, Op::Warp(op))
    } else {
        stage.ir.cast(alone, Type::U32)
    }
    .into())
}

#[device]
#[twin(|stage, args, _| in_warp(stage, WarpOp::Ballot(args[0].scalar()?, args[1].scalar()?), args[1].scalar()?))]
fn vote(_mask: u32, predicate: bool) -> u32 {
    predicate.into()
}

#[device]
#[twin(|stage, args, _| in_warp(stage, WarpOp::Shuffle(args[0].scalar()?, args[1].scalar()?, args[2].scalar()?), args[1].scalar()?))]
fn exchange(_mask: u32, value: u32, _lane: u32) -> u32 {
    value
}

#[device]
#[twin(|stage, _, _| in_warp(stage, WarpOp::Active, Value::bool(true)))]
fn active() -> u32 {
    1
}

#[device]
#[twin(|stage, args, _| Ok(stage.ir.word(args[0].scalar()?).into()))]
fn to_word<T: Scalar>(value: T) -> u64 {
    value.to_const().bits()
}

#[device]
#[twin(|stage, args, _| {
    let bits = stage.ir.cast(args[0].scalar()?, T::TYPE.unsigned());
    Ok(stage.ir.op(T::TYPE, Op::Bitcast(bits)).into())
})]
fn from_word<T: Scalar>(word: u64) -> T {
    T::from_word(word)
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
        LaneMask(active().into())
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
    fn shuffle<T: Scalar>(&self, value: T, source: usize) -> T {
        self.warp().shuffle(value, source)
    }

    /// See [`Lanes::shuffle_up`].
    fn shuffle_up<T: Scalar>(&self, value: T, distance: usize) -> T {
        self.warp().shuffle_up(value, distance)
    }

    /// See [`Lanes::shuffle_down`].
    fn shuffle_down<T: Scalar>(&self, value: T, distance: usize) -> T {
        self.warp().shuffle_down(value, distance)
    }

    /// See [`Lanes::shuffle_xor`].
    fn shuffle_xor<T: Scalar>(&self, value: T, bits: usize) -> T {
        self.warp().shuffle_xor(value, bits)
    }

    /// See [`Lanes::sync`].
    fn sync_warp(&self) {
        self.warp().sync();
    }
}

#[device]
impl<A: Acc<D>, const D: usize> WarpOps<D> for A {}

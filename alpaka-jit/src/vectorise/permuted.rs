//! Loads and stores whose lanes are near each other at known distances, such as one field of neighbouring
//! structs. A few whole vectors cover their elements, and permutations take those to and from the lanes.

use super::Vectoriser;
use super::memory::Access;
use crate::machine::{Address, Inst, Kind, Reg};
use crate::simd::{Held, Val};
use alpaka_ir::BinaryOp::Add;
use alpaka_ir::{CompareOp, Type, Value};

/// The most vectors for one piece with which this beats a gather.
const MOST_LOADED: usize = 4;

/// The same for a scatter.
const MOST_STORED: usize = 8;

/// The most bytes from the first lane to another, so that the distance fits a displacement.
const FARTHEST: u64 = 1 << 24;

/// Vectors that hold the elements of all lanes. Places count elements from that of the first lane.
pub struct Cover {
    /// For each lane.
    places: Vec<i64>,
    /// For each piece, where its vectors start.
    starts: Vec<Vec<i64>>,
    /// Whether they stay between the first and the last element, so that they can be loaded whole.
    is_inside: bool,
}

impl Vectoriser<'_> {
    /// For an access whose pointer has a pattern.
    pub fn patterned(&mut self, access: Access<'_>) -> Option<(Address, Cover)> {
        let cover = self.cover(self.patterns.get(access.pointer)?.distances(), access)?;
        let first = self.slot(access.pointer)?.first?;
        let first = (self.simd.code).with(Add, Type::U64, first, access.skipped as u64);
        Some((self.simd.code.address(first), cover))
    }

    /// A truth value that implies `a < b` in all lanes, if `a` has a pattern and they share `b`.
    pub fn pattern_below(&mut self, a: Value, b: Value) -> Option<Reg> {
        let (pattern, first) = (self.patterns.get(a)?, self.slot(a)?.first?);
        let ends = [pattern.distances().min()?, pattern.distances().max()?];
        if a.ty() != Type::U64 || !self.form(b).is_uniform() {
            return None;
        }
        let (bound, code) = (self.scalar(b), &mut self.simd.code);
        let [least, most] = ends.map(|end| code.with(Add, Type::U64, first, end.cast_unsigned()));
        let never_wraps = code.compare(CompareOp::Le, Type::U64, least, most);
        let is_below = code.compare(CompareOp::Lt, Type::U64, most, bound);
        Some(code.both(never_wraps, is_below))
    }

    /// For lanes that are so many bytes above the first, if few vectors will do.
    pub fn cover(&self, distances: impl Iterator<Item = i64>, access: Access<'_>) -> Option<Cover> {
        let (size, held) = (access.ty.size() as i64, Held::of(access.ty));
        if access.mask.is_some() || size < 4 || !self.simd.can_permute(held) {
            return None;
        }
        let place = |bytes: i64| {
            (bytes % size == 0 && bytes.unsigned_abs() <= FARTHEST).then(|| bytes / size)
        };
        let places: Vec<i64> = distances.map(place).collect::<Option<_>>()?;
        let each = self.simd.piece_lanes(held);
        let (lowest, last_start) = (
            *places.iter().min()?,
            places.iter().max()? + 1 - each as i64,
        );
        let most = access.stored.map_or(MOST_LOADED, |_| MOST_STORED);
        let starts = places.chunks(each).map(|piece| {
            let (mut sorted, mut starts) = (piece.to_vec(), Vec::<i64>::new());
            sorted.sort_unstable();
            for place in sorted {
                if starts
                    .last()
                    .is_none_or(|start| place >= start + each as i64)
                {
                    starts.push(place.min(last_start).max(lowest));
                }
            }
            (starts.len() <= most && starts.len() < each).then_some(starts)
        });
        Some(Cover {
            starts: starts.collect::<Option<_>>()?,
            is_inside: lowest <= last_start,
            places,
        })
    }

    pub fn permuted(&mut self, address: Address, cover: &Cover, access: Access<'_>) -> Option<Val> {
        let (ty, held) = (access.ty, Held::of(access.ty));
        let (each, register) = (
            self.simd.piece_lanes(held),
            self.simd.piece_register(ty, held),
        );
        let stored = access.stored.map(|stored| self.simd.spread(stored));
        let mut regs = Vec::new();
        for (piece, (places, starts)) in cover.places.chunks(each).zip(&cover.starts).enumerate() {
            let mut loaded = None;
            for &start in starts {
                let at = address.plus(start * ty.size() as i64);
                // As in a scatter, the last lane wins.
                let lane_at = |nth: usize| {
                    places
                        .iter()
                        .rposition(|&place| place == start + nth as i64)
                };
                let is_whole = (0..each).all(|nth| lane_at(nth).is_some());
                let used = self.simd.constant_mask(held, |nth| lane_at(nth).is_some());
                if let Some(stored) = &stored {
                    let moved = self.simd.permute(stored.regs[piece], held, lane_at);
                    let store = Inst::at(Kind::Store, ty, each as u8, at)
                        .masked((!is_whole).then_some(used));
                    self.simd.code.push(store.storing(moved));
                    continue;
                }
                let load = Inst::at(Kind::Load, ty, each as u8, at)
                    .masked((!cover.is_inside).then_some(used));
                let vector = self.emit_load(load, register, access);
                let source = |lane: usize| {
                    usize::try_from(places[lane] - start)
                        .ok()
                        .filter(|&nth| nth < each)
                };
                let moved = self.simd.permute(vector, held, source);
                let taken = self.simd.constant_mask(held, |lane| source(lane).is_some());
                let merge = |earlier| {
                    self.simd
                        .piece(Kind::Select, ty, held, &[taken, moved, earlier])
                };
                loaded = Some(loaded.map_or(moved, merge));
            }
            regs.extend(loaded);
        }
        stored.is_none().then_some(Val { ty, held, regs })
    }
}

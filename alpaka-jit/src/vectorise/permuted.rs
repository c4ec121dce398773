//! Loads and stores whose lanes are near each other at known distances, such as the fields of neighbouring
//! structs. A few whole vectors cover their elements, and permutations take those to and from the lanes.

use super::Vectoriser;
use super::memory::Access;
use crate::analysis::{Grouper, Member};
use crate::machine::{Inst, Kind, Reg};
use crate::simd::{Held, Route, Val, plain};
use alpaka_ir::BinaryOp::Add;
use alpaka_ir::{CompareOp, Op, Stmt, Type, Value};
use std::collections::HashMap;

/// The most vectors for one piece with which this beats a gather.
const MOST_LOADED: usize = 4;

/// The same for a scatter.
const MOST_STORED: usize = 8;

/// The most bytes from the first lane to another, so that the distance fits a displacement.
const FARTHEST: u64 = 1 << 24;

/// Vectors that hold the elements of all lanes. Places count elements from that of the first lane.
pub struct Cover {
    /// For each lane, of one access after another.
    places: Vec<i64>,
    /// Where the vectors start, in rising order.
    starts: Vec<i64>,
    /// Whether they stay between the first and the last element, so that they can be loaded whole.
    is_inside: bool,
}

/// What is left to do at a statement of a group.
pub enum Turn {
    Nothing,
    /// It is the last store, and makes them all.
    Store(Vec<Value>, Cover),
}

impl Vectoriser<'_> {
    /// For an access whose pointer has a pattern: its first lane, and its cover.
    pub fn patterned(&mut self, access: Access<'_>) -> Option<(Reg, Cover)> {
        let cover = self.cover(self.patterns.get(access.pointer)?.distances(), access)?;
        let first = self.slot(access.pointer)?.first?;
        Some((first, cover))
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
        let most = access.stored.map_or(MOST_LOADED, |_| MOST_STORED);
        (access.mask.is_none()).then(|| self.cover_within(distances, access.ty, most))?
    }

    fn cover_within(
        &self,
        distances: impl Iterator<Item = i64>,
        ty: Type,
        most: usize,
    ) -> Option<Cover> {
        let (size, held) = (ty.size() as i64, Held::of(ty));
        if size < 4 || !self.simd.can_permute(held) {
            return None;
        }
        let place = |bytes: i64| {
            (bytes % size == 0 && bytes.unsigned_abs() <= FARTHEST).then(|| bytes / size)
        };
        let places: Vec<i64> = distances.map(place).collect::<Option<_>>()?;
        let (each, mut sorted, mut starts) = (
            self.simd.piece_lanes(held),
            places.clone(),
            Vec::<i64>::new(),
        );
        sorted.sort_unstable();
        let (lowest, last_start) = (*sorted.first()?, sorted.last()? + 1 - each as i64);
        for place in sorted {
            if starts
                .last()
                .is_none_or(|start| place >= start + each as i64)
            {
                starts.push(place.min(last_start).max(lowest));
            }
        }
        (starts.len() <= places.len() / each * most.min(each - 1)).then_some(Cover {
            starts,
            is_inside: lowest <= last_start,
            places,
        })
    }

    /// An access by itself, whose first lane is at `first`.
    pub fn permuted(&mut self, first: Reg, cover: &Cover, access: Access<'_>) -> Option<Val> {
        let (ty, held) = (access.ty, Held::of(access.ty));
        let Some(stored) = access.stored else {
            let regs = self.load_covered(first, cover, access);
            return Some(Val { ty, held, regs });
        };
        let pieces = self.simd.spread(stored).regs;
        self.store_covered(first, cover, &pieces, access);
        None
    }

    /// Deals with the group that starts with the first of `stmts`, if there is one. Gives a turn for each member,
    /// by its distance from that.
    pub fn start_group(&mut self, stmts: &[Stmt]) -> Vec<(usize, Turn)> {
        let Some((members, ty, mut cover)) = self.covered_group(stmts) else {
            return Vec::new();
        };
        let mut turns = Vec::from_iter(
            members
                .iter()
                .map(|member| (member.position, Turn::Nothing)),
        );
        let (mut loaded, mut stored) = (Vec::new(), Vec::new());
        for member in &members {
            match stmts[member.position] {
                Stmt::Store(_, value) => stored.push(value),
                ref load => loaded.extend_from_slice(load.defines()),
            }
        }
        if !stored.is_empty() {
            // From here on, places count from the last store's pointer.
            let origin = cover.places[cover.places.len() - self.lanes()];
            (cover.places.iter_mut().chain(&mut cover.starts)).for_each(|place| *place -= origin);
            turns[members.len() - 1].1 = Turn::Store(stored, cover);
            return turns;
        }
        let (pointer, held) = (members[0].pointer, Held::of(ty));
        let first = self.first_lane(pointer);
        let pieces = self.load_covered(first, &cover, Access::plain(ty, pointer));
        for (&reg, regs) in loaded.iter().zip(pieces.chunks(self.simd.pieces(held))) {
            let (ty, regs) = (plain(reg.ty), regs.into());
            self.bind(reg, Val { ty, held, regs });
        }
        turns
    }

    fn covered_group(&self, stmts: &[Stmt]) -> Option<(Vec<Member>, Type, Cover)> {
        let (ty, most) = match stmts[0] {
            _ if self.mask.is_some() || self.simd.code.is_rare() => return None,
            Stmt::Let(reg, Op::Load(_)) => (reg.ty, MOST_LOADED),
            Stmt::Store(_, value) => (value.ty(), MOST_STORED),
            _ => return None,
        };
        let grouper = Grouper {
            definitions: self.definitions,
            divergence: self.divergence,
            patterns: self.patterns,
            lanes: self.lanes(),
        };
        let members = grouper.group(stmts)?;
        let distances = members
            .iter()
            .flat_map(|member| member.distances.iter().copied());
        let cover = self.cover_within(distances, ty, most)?;
        Some((members, plain(ty), cover))
    }

    /// Takes the turn of a group's statement.
    pub fn take_turn(&mut self, stmt: &Stmt, turn: Turn) {
        let (Turn::Store(values, cover), &Stmt::Store(pointer, last)) = (turn, stmt) else {
            return;
        };
        let mut pieces = Vec::new();
        for value in values {
            let val = self.val(value);
            pieces.extend(self.simd.spread(&val).regs);
        }
        let (first, ty) = (self.first_lane(pointer), plain(last.ty()));
        self.store_covered(first, &cover, &pieces, Access::plain(ty, pointer));
    }

    /// Gives the pieces of one access after another.
    fn load_covered(&mut self, first: Reg, cover: &Cover, access: Access<'_>) -> Vec<Reg> {
        let (ty, held, address) = (
            access.ty,
            Held::of(access.ty),
            self.simd.code.address(first),
        );
        let (each, register) = (
            self.simd.piece_lanes(held),
            self.simd.piece_register(ty, held),
        );
        self.prefetch(first, cover.starts.len() * each * ty.size(), access.pointer);
        let vectors = cover.starts.iter().map(|&start| {
            let is_used = |nth: usize| cover.places.contains(&(start + nth as i64));
            let used = (!cover.is_inside).then(|| self.simd.constant_mask(held, is_used));
            let load = Inst::at(
                Kind::Load,
                ty,
                each as u8,
                address.plus(start * ty.size() as i64),
            );
            self.emit_load(load.masked(used), register, access)
        });
        let vectors = Vec::from_iter(vectors);
        let source = |&place: &i64| {
            let vector = cover
                .starts
                .partition_point(|&start| start + each as i64 <= place);
            Some((vector, (place - cover.starts[vector]) as usize))
        };
        let routes = cover
            .places
            .chunks(each)
            .map(|piece| piece.iter().map(source).collect());
        self.simd.route(held, &vectors, &Vec::from_iter(routes))
    }

    fn store_covered(&mut self, first: Reg, cover: &Cover, pieces: &[Reg], access: Access<'_>) {
        let (ty, held) = (access.ty, Held::of(access.ty));
        let (each, size) = (self.simd.piece_lanes(held), ty.size() as i64);
        // As in a scatter, the last lane wins.
        let lanes = cover.places.iter().enumerate();
        let lanes: HashMap<_, _> = lanes
            .map(|(nth, &place)| (place, (nth / each, nth % each)))
            .collect();
        let route = |&start: &i64| {
            (start..start + each as i64)
                .map(|place| lanes.get(&place).copied())
                .collect()
        };
        let routes: Vec<Route> = cover.starts.iter().map(route).collect();
        let vectors = self.simd.route(held, pieces, &routes);
        let (lowest, last) = (cover.starts[0], cover.starts[vectors.len() - 1]);
        if lanes.len() == vectors.len() * each && last - lowest == (lanes.len() - each) as i64 {
            let start = (self.simd.code).with(Add, Type::U64, first, (lowest * size) as u64);
            return self.store_vectors(start, &vectors, access);
        }
        let address = self.simd.code.address(first);
        for ((start, route), vector) in cover.starts.iter().zip(&routes).zip(vectors) {
            let used = (route.contains(&None))
                .then(|| self.simd.constant_mask(held, |nth| route[nth].is_some()));
            let store = Inst::at(Kind::Store, ty, each as u8, address.plus(start * size));
            self.emit_store(store.masked(used), vector, access);
        }
    }
}

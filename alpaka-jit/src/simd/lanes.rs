//! The way of last resort: an operation runs for one lane after another, in general registers.

use super::{Held, Simd, Val, promoted};
use crate::machine::{Address, Class, Inst, Kind, Reg};
use alpaka_ir::{BinaryOp, CompareOp, Type};

/// What runs for one lane. It gets the lane's number and its operands, with floats as their bits, and
/// each `I32` extended to its whole register.
pub type ForLane<'a> = dyn Fn(&mut Simd, Reg, &[Val]) -> Option<Val> + 'a;

/// The values that the scratch memory holds: the operands of one operation, and its result.
const SLOTS: usize = 4;

impl Simd {
    /// The size of the scratch memory for gangs of so many lanes.
    pub fn scratch_bytes(lanes: usize) -> usize {
        SLOTS * lanes.max(8) * size_of::<u64>()
    }

    fn slot(&self, nth: usize) -> usize {
        self.scratch + nth * Self::scratch_bytes(self.lanes) / SLOTS
    }

    /// The instructions of `kind` for each piece of consecutive `ty`s at `address`.
    pub fn consecutive(
        &self,
        kind: fn(crate::machine::Mode) -> Kind,
        ty: Type,
        address: Address,
    ) -> Vec<Inst> {
        let (held, lanes) = (Held::of(ty), self.piece_lanes(Held::of(ty)));
        let piece = |nth| {
            Inst::at(
                kind,
                ty,
                lanes as u8,
                address.plus((nth * lanes * ty.size()) as i64),
            )
        };
        (0..self.pieces(held)).map(piece).collect()
    }

    /// Loads consecutive `ty`s from memory that the gang owns. The loads stay where they are.
    pub fn load_own(&mut self, ty: Type, address: Address) -> Val {
        let held = Held::of(ty);
        let (class, bytes) = self.piece_register(ty, held);
        let loads = self.consecutive(Kind::Load, ty, address).into_iter();
        let regs = loads
            .map(|load| self.code.ordered(load, class, bytes))
            .collect();
        Val { ty, held, regs }
    }

    /// Stores the lanes of `a` as [`Self::load_own`] reads them.
    pub fn store_own(&mut self, ty: Type, address: Address, a: &Val) {
        let stores = self.consecutive(Kind::Store, ty, address);
        for (store, &piece) in stores.into_iter().zip(&a.regs) {
            self.code.push(store.storing(piece));
        }
    }

    /// Stores a number's lanes, each in 32 or 64 bits, so many bytes into the frame.
    pub fn set_aside(&mut self, a: &Val, offset: usize) {
        self.store_own(a.held.lane(), Address::in_frame(offset), a);
    }

    fn lane_at(&mut self, slot: usize, ty: Type, lane: Reg) -> Address {
        let mut address = Address::in_frame(self.slot(slot));
        match self.code.known(lane) {
            Some(lane) => address.plus(lane as i64 * ty.size() as i64),
            None => {
                (address.index, address.mode.scale) = (Some(lane), ty.size() as u8);
                address
            }
        }
    }

    /// One lane of a number that was [set aside](Self::set_aside) in a slot.
    fn lane_of(&mut self, a: &Val, slot: usize, lane: Reg) -> Val {
        match a.ty {
            Type::I32 if a.is_general() => {
                return Val::general(a.ty, self.code.extend(a.ty, a.regs[0]));
            }
            _ if a.is_general() => return a.clone(),
            _ => {}
        }
        let ty = if a.ty.is_float() {
            a.ty.unsigned()
        } else {
            a.ty
        };
        let load = Inst::at(
            Kind::Load,
            promoted(ty),
            0,
            self.lane_at(slot, promoted(ty), lane),
        );
        Val::general(ty, self.code.ordered(load, Class::General, 8))
    }

    /// Runs `body` for each lane of `mask`, or for all, from the lowest. It gives a `result`, if that is a type.
    pub fn each_lane(
        &mut self,
        mask: Option<&Val>,
        operands: &[&Val],
        result: Option<Type>,
        body: &ForLane<'_>,
    ) -> Option<Val> {
        let in_lanes = operands.iter().enumerate().filter(|(_, a)| !a.is_general());
        for (slot, operand) in in_lanes {
            self.set_aside(operand, self.slot(slot));
        }
        let run = |simd: &mut Self, lane: Reg| {
            let slots = operands.iter().enumerate();
            let values = Vec::from_iter(slots.map(|(slot, a)| simd.lane_of(a, slot, lane)));
            if let (Some(value), Some(ty)) = (body(simd, lane, &values), result) {
                let ty = Held::of(ty).lane();
                let store = Inst::at(Kind::Store, ty, 0, simd.lane_at(SLOTS - 1, ty, lane));
                simd.code.push(store.storing(value.regs[0]));
            }
        };
        match mask {
            // Rare code is better short than fast.
            None if !self.code.is_rare() => (0..self.lanes).for_each(|lane| {
                let lane = self.code.number(Type::U64, lane as u64);
                run(self, lane);
            }),
            _ => {
                let all = self.constant(Type::Bool, 1);
                let bits = self.bits(mask.unwrap_or(&all));
                self.each_bit(bits, run);
            }
        }
        let (ty, results) = (result?, Address::in_frame(self.slot(SLOTS - 1)));
        Some(self.load_own(Held::of(ty).lane(), results).retyped(ty))
    }

    fn each_bit(&mut self, bits: Reg, run: impl FnOnce(&mut Self, Reg)) {
        let (ty, zero) = (Type::U64, self.code.truth(false));
        let (pending, done) = (self.code.variable(Class::General, 8), self.code.label());
        let is_empty = self.code.compare(CompareOp::Eq, ty, bits, zero);
        self.code.write(pending, bits);
        self.code.branch(is_empty, true, done);
        self.code.open();
        let head = self.code.open_loop();
        let bits = self.code.read(pending);
        let lane = self.code.scalar(Kind::TrailingZeros, ty, &[bits]);
        let below = self.code.with(BinaryOp::Sub, ty, bits, 1);
        let rest = self.code.binary(BinaryOp::And, ty, bits, below);
        self.code.write(pending, rest);
        run(self, lane);
        let rest = self.code.read(pending);
        let is_empty = self.code.compare(CompareOp::Eq, ty, rest, zero);
        self.code.branch(is_empty, false, head);
        self.code.close_loop();
        self.code.close();
        self.code.mark(Kind::Label(done));
    }

    /// A number's lane that the `U64` `lane` names, with a float as its bits.
    pub fn extract(&mut self, a: &Val, lane: Reg) -> Val {
        if !a.is_general() {
            self.set_aside(a, self.slot(0));
        }
        self.lane_of(a, 0, lane)
    }

    /// For each lane, the lane of the `U32` `a` that `sources` names.
    pub fn shuffle(&mut self, a: &Val, sources: &Val) -> Val {
        let (held, each) = (Held::Lanes32, self.piece_lanes(Held::Lanes32));
        let sources = self.with(BinaryOp::And, sources, self.lanes as u64 - 1);
        if a.is_general() || sources.is_general() {
            let lane = self.cast(&sources, Type::U64);
            return self.extract(a, lane.regs[0]);
        }
        if !self.can_permute(held) {
            let pick = |simd: &mut Self, _, source: &[Val]| {
                let lane = simd.cast(&source[1], Type::U64);
                Some(simd.lane_of(a, 0, lane.regs[0]))
            };
            let picked = self.each_lane(None, &[a, &sources], Some(a.ty), &pick);
            return picked.unwrap_or(sources);
        }
        let from_piece = |simd: &mut Self, piece: usize| {
            let permute =
                |&indices| simd.piece(Kind::Permute, a.ty, held, &[a.regs[piece], indices]);
            let regs = sources.regs.iter().map(permute).collect();
            Val { regs, ..*a }
        };
        let first = from_piece(self, 0);
        (1..a.regs.len()).fold(first, |earlier, piece| {
            let (start, later) = (
                self.constant(a.ty, (piece * each) as u64),
                from_piece(self, piece),
            );
            let is_earlier = self.compare(CompareOp::Lt, &sources, &start);
            self.select(&is_earlier, &earlier, &later)
        })
    }
}

//! An atomic `f32` sum in a buffer that keeps subnormals, which `atom.global.add.f32` flushes to zero.
//!
//! Only an addend below [`FloatSums::LEAST_EXACT_ADDEND`] in size goes another way than through that instruction.

use super::operand::{Class, Operand};
use super::writer::{Writer, put};
use alpaka_ir::backend::FloatSums;
use alpaka_ir::{Const, Type, Value, eval};

const MINUS_ZERO: Const = Const::new(Type::F32, 1 << 31);

/// Whether the hardware's own sum is known to be right.
pub fn is_exact(addend: Value) -> bool {
    matches!(addend, Value::Const(known) if eval::float(known).abs() >= eval::float(FloatSums::LEAST_EXACT_ADDEND))
}

impl Writer<'_> {
    /// `how` has the order, the scope and the space of an `atom` instruction.
    pub fn add_f32(&mut self, old: Operand, how: &str, at: Operand, addend: Value) {
        let addend = self.in_register(addend);
        let [size, sum] = [(); 2].map(|()| self.temporary(Class::F32));
        let [is_small, is_done] = [(); 2].map(|()| self.temporary(Class::Pred));
        let (retry, end) = (self.jump_target(), self.jump_target());
        let (least, minus_zero) = (
            Operand::Immediate(FloatSums::LEAST_EXACT_ADDEND),
            MINUS_ZERO.bits(),
        );
        put!(self, "abs.f32 {size}, {addend}");
        put!(self, "setp.lt.f32 {is_small}, {size}, {least}");
        put!(
            self,
            "@!{is_small} atom.{how}.add.f32 {old}, [{at}], {addend}"
        );
        put!(self, "@!{is_small} bra {end}");

        // Adding to -0.0 gives the addend. A zero changes no other number, and so need not wait for the answer.
        put!(
            self,
            "atom.{how}.cas.b32 {old}, [{at}], {minus_zero}, {addend}"
        );
        put!(self, "setp.eq.f32 {is_done}, {addend}, 0f00000000");
        put!(self, "@{is_done} bra {end}");
        put!(self, "setp.eq.b32 {is_done}, {old}, {minus_zero}");
        put!(self, "@{is_done} bra {end}");

        // Mostly the addend is too small to change what the last exchange found.
        self.place(&retry);
        put!(self, "add.rn.f32 {sum}, {old}, {addend}");
        put!(self, "setp.eq.b32 {is_done}, {sum}, {old}");
        put!(self, "@{is_done} bra {end}");
        let has_failed = self.exchange_for_warp(old, how, at, addend);
        put!(self, "@{has_failed} bra {retry}");
        self.place(&end);
    }

    /// One compare-exchange for all the lanes that are here with the same address, since each success makes
    /// every other attempt fail. Gives whether it failed. `old` comes as a guess, and becomes the lane's result
    /// or the next guess.
    fn exchange_for_warp(
        &mut self,
        old: Operand,
        how: &str,
        at: Operand,
        addend: Operand,
    ) -> Operand {
        let [peers, rest, me, leader, lane, bit] = [(); 6].map(|()| self.temporary(Class::B32));
        let [guess, sum, term, found] = [(); 4].map(|()| self.temporary(Class::F32));
        let (holds, next_lane) = (self.temporary(Class::Pred), self.jump_target());
        put!(self, "mov.u32 {me}, %laneid");
        put!(self, "activemask.b32 {rest}");
        put!(self, "match.any.sync.b64 {peers}, {at}, {rest}");
        put!(self, "bfind.u32 {leader}, {peers}");
        put!(
            self,
            "shfl.sync.idx.b32 {guess}, {old}, {leader}, 31, {peers}"
        );

        // The addends go in one by one, as they would in separate updates.
        put!(self, "mov.f32 {sum}, {guess}");
        put!(self, "mov.b32 {rest}, {peers}");
        self.place(&next_lane);
        put!(self, "bfind.u32 {lane}, {rest}");
        put!(self, "setp.eq.u32 {holds}, {lane}, {me}");
        put!(self, "@{holds} mov.f32 {old}, {sum}");
        put!(
            self,
            "shfl.sync.idx.b32 {term}, {addend}, {lane}, 31, {peers}"
        );
        put!(self, "add.rn.f32 {sum}, {sum}, {term}");
        put!(self, "shl.b32 {bit}, 1, {lane}");
        put!(self, "xor.b32 {rest}, {rest}, {bit}");
        put!(self, "setp.ne.u32 {holds}, {rest}, 0");
        put!(self, "@{holds} bra {next_lane}");

        // The barriers extend the leader's ordering to its peers.
        put!(self, "setp.eq.u32 {holds}, {leader}, {me}");
        put!(self, "mov.f32 {found}, {guess}");
        put!(self, "bar.warp.sync {peers}");
        put!(
            self,
            "@{holds} atom.{how}.cas.b32 {found}, [{at}], {guess}, {sum}"
        );
        put!(self, "bar.warp.sync {peers}");
        put!(
            self,
            "shfl.sync.idx.b32 {found}, {found}, {leader}, 31, {peers}"
        );
        put!(self, "setp.ne.b32 {holds}, {found}, {guess}");
        put!(self, "@{holds} mov.f32 {old}, {found}");
        holds
    }
}

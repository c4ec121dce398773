//! Reductions along rows or columns.
//!
//! Their order takes the bits of the index away one by one, from the highest. A bit of the slot pairs two elements
//! of one thread. A bit of the thread's number pairs two threads, which exchange their elements and then hold the same.

use super::elements::{call, is_total};
use super::emit::{advance, at_least_a_word, is_below, is_zero, repeat, word};
use super::layout::{Bit, bits_for};
use super::scratch::Scratch;
use super::team::{Held, Team};
use alpaka_ir::{BinaryOp, Builder, Lambda, Op, Stmt, Type, Value, WarpOp};

/// One of the thread's rows or columns.
struct Line {
    slot: Value,
    /// Whether the function may run on it.
    is_real: Value,
    /// What is left of its elements, by their slots.
    elements: Vec<Value>,
}

impl Held<'_> {
    pub fn reduce(
        &self,
        ir: &mut Builder,
        from: &Held<'_>,
        combine: &Lambda,
        scratch: Scratch<'_>,
    ) {
        if self.tile.shape == from.tile.shape {
            return self.copy(ir, from);
        }
        let along = usize::from(self.tile.shape[0] == from.tile.shape[0]);
        let (axis, across) = (&from.grid.axes[along], &from.grid.axes[1 - along]);
        let slots_of = |line: Value, slot: usize| {
            let mut slots = [line; 2];
            slots[along] = word(slot);
            slots
        };
        let together = if from.is_unrolled() {
            across.slots()
        } else {
            1
        };
        repeat(ir, across.slots() / together, false, &mut |ir, first| {
            let mut lines = Vec::from_iter((0..together).map(|nth| {
                let slot = ir.add(first, word(nth));
                let index = from.grid.index(ir, 1 - along, slot);
                Line {
                    slot,
                    is_real: match is_total(combine) {
                        true => Value::bool(true),
                        false => across.is_below(ir, index, across.len),
                    },
                    elements: (0..axis.slots())
                        .map(|nth| from.get(ir, slots_of(slot, nth)))
                        .collect(),
                }
            }));
            for position in (0..bits_for(axis.len)).rev() {
                from.fold(ir, (along, position), &mut lines, combine, scratch);
            }
            for line in lines {
                self.set(ir, slots_of(line.slot, 0), line.elements[0]);
            }
        });
    }

    /// Combines the elements whose indices along a dimension differ in the bit at `position`, which is the highest that is left.
    fn fold(
        &self,
        ir: &mut Builder,
        (along, position): (usize, u32),
        lines: &mut [Line],
        combine: &Lambda,
        scratch: Scratch<'_>,
    ) {
        let axis = &self.grid.axes[along];
        let lower_slots = 1
            << (0..position)
                .filter(|&lower| axis.bit(lower) == Bit::Slot)
                .count();
        // After the first step, all that is left is inside the tile.
        let is_first = position + 1 == bits_for(axis.len);
        let has_upper = Vec::from_iter((0..lower_slots).map(|slot| {
            let index = self.grid.index(ir, along, word(slot));
            let whole = index.whole(ir);
            let upper = ir.or(whole, word(1 << position));
            let is_full = !is_first || axis.len.is_power_of_two();
            match is_full {
                true => Value::bool(true),
                false => is_below(ir, upper, word(axis.len)),
            }
        }));
        if let Bit::Thread(bit) = axis.bit(position) {
            let own = Vec::from_iter(lines.iter().flat_map(|line| line.elements.clone()));
            let theirs = self.team.exchange(ir, &own, bit, scratch);
            let side = ir.and(self.team.thread, word(1 << bit));
            let is_lower = is_zero(ir, side);
            for (line, theirs) in lines.iter_mut().zip(theirs.chunks(lower_slots)) {
                let halves = [(&line.elements[..], theirs), (theirs, &line.elements[..])];
                let pairs = halves.into_iter().flat_map(|(a, b)| a.iter().zip(b));
                line.elements = pairs.map(|(&a, &b)| ir.select(is_lower, a, b)).collect();
            }
        }
        for line in lines {
            let upper = line.elements.split_off(lower_slots);
            for ((lower, upper), &has_upper) in line.elements.iter_mut().zip(upper).zip(&has_upper)
            {
                let runs = ir.and(line.is_real, has_upper);
                let pair = [*lower, upper];
                *lower = ir.guarded(runs, pair[0], |ir| call(ir, combine, &pair, self.tile.ty));
            }
        }
    }
}

impl Team {
    /// What the thread whose number differs in `bit` has for each of `values`.
    fn exchange(
        &self,
        ir: &mut Builder,
        values: &[Value],
        bit: u32,
        mut scratch: Scratch<'_>,
    ) -> Vec<Value> {
        let partner = ir.binary(BinaryOp::Xor, self.thread, word(1 << bit));
        if 1 << bit < self.target.warp_size {
            return values
                .iter()
                .map(|&value| self.shuffle(ir, value, partner))
                .collect();
        }
        let own_type = values[0].ty();
        let ty = at_least_a_word(own_type);
        let row = self.threads * ty.size();
        let together = (scratch.room() / row).clamp(1, values.len());
        let start = scratch.take(ir, together * row);
        let [own, theirs] =
            [self.thread, partner].map(|thread| advance(ir, start, thread, ty.size()));
        let mut results = Vec::new();
        for values in values.chunks(together) {
            ir.push(Stmt::Barrier);
            for (nth, &value) in values.iter().enumerate() {
                let (pointer, value) = (advance(ir, own, word(nth), row), ir.cast(value, ty));
                ir.push(Stmt::Store(pointer, value));
            }
            ir.push(Stmt::Barrier);
            for nth in 0..values.len() {
                let pointer = advance(ir, theirs, word(nth), row);
                let value = ir.op(ty, Op::Load(pointer));
                results.push(ir.cast(value, own_type));
            }
        }
        results
    }

    /// The `value` of another thread of the warp.
    fn shuffle(&self, ir: &mut Builder, value: Value, thread: Value) -> Value {
        let (lanes, ty) = (self.target.warp_size.min(self.threads), value.ty());
        let lane_set = if self.target.warp_size > 32 {
            Type::U64
        } else {
            Type::U32
        };
        let mask = Value::of(lane_set, u64::MAX >> (64 - lanes));
        let lane = ir.and(thread, word(lanes - 1));
        let bits = ir.op(ty.unsigned(), Op::Bitcast(value));
        let shifts = (0..ty.bits() as usize).step_by(32).map(word);
        let bits = shifts.fold(Value::of(bits.ty(), 0), |lower, shift| {
            let part = ir.binary(BinaryOp::Shr, bits, shift);
            let part = ir.cast(part, Type::U32);
            let part = ir.op(Type::U32, Op::Warp(WarpOp::Shuffle(mask, part, lane)));
            let part = ir.cast(part, bits.ty());
            let part = ir.binary(BinaryOp::Shl, part, shift);
            ir.or(lower, part)
        });
        ir.op(ty, Op::Bitcast(bits))
    }
}

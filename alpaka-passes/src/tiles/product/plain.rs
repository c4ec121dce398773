//! A product in plain arithmetic. A thread keeps a *block* of its sums in registers while it goes through the terms.
//!
//! On a GPU the block is all of them. On a CPU the threads are the lanes of a vector, and all have the same rows. So a
//! number of the left operand is a broadcast, and a row of the block is a few vectors.

use super::super::ahead::Ahead;
use super::super::emit::{PACK_BYTES, Run, quotient, repeat, run_within, word};
use super::super::panel::Panel;
use super::{Multiplier, Operand, for_side};
use alpaka_ir::kernel::MatrixUnit;
use alpaka_ir::{Builder, Op, Stmt, Value, Var};
use std::collections::HashMap;

/// The products in one trip through the terms on a GPU. With more, the loop would not fit the instruction cache.
const PRODUCTS_PER_TRIP: usize = 1024;

/// Emits `body` for blocks of `len` that cover `0..total`. It gets a block's start and its length.
fn in_blocks(
    ir: &mut Builder,
    total: usize,
    len: usize,
    body: &mut dyn FnMut(&mut Builder, Value, usize),
) {
    repeat(ir, total / len, false, &mut |ir, block| {
        let start = ir.mul(block, word(len));
        body(ir, start, len)
    });
    if !total.is_multiple_of(len) {
        body(ir, word(total / len * len), total % len);
    }
}

/// Reads what a block needs of one operand, each number once and with its neighbours.
struct Reader<'a> {
    multiplier: &'a Multiplier<'a>,
    side: usize,
    panel: Panel,
    /// The first number.
    start: Value,
    /// How many are read at once.
    run: usize,
    /// By their slot in the block and their term.
    known: HashMap<[usize; 2], Value>,
}

impl Reader<'_> {
    fn get(&mut self, ir: &mut Builder, slot: usize, term: usize) -> Value {
        let wanted = for_side(self.side, slot, term);
        if !self.known.contains_key(&wanted) {
            let (mut place, panel) = (wanted, self.panel);
            place[panel.along] -= place[panel.along] % self.run;
            let mut distance = place.map(word);
            let axis = &self.multiplier.sum.grid.axes[self.side];
            distance[self.side] = axis.step(ir, distance[self.side]);
            let pointer = panel.advance(ir, self.start, distance);
            for number in Run::load(ir, pointer, (panel.ty, self.run), panel.has_packs).words {
                self.known.insert(place, number);
                place[panel.along] += 1;
            }
        }
        self.known[&wanted]
    }
}

impl Multiplier<'_> {
    /// The slots of a block in each dimension.
    fn block(&self) -> [usize; 2] {
        let (team, axes) = (self.sum.team, &self.sum.grid.axes);
        let size = self.product.sum.ty.size();
        let wanted = match team.target.unit {
            MatrixUnit::Vectors { bytes, registers } => {
                // Beside the sums there is a row of the right operand, two broadcasts, and the assembler's own three.
                let vectors = (team.threads * size).div_ceil(bytes);
                let registers = registers / vectors;
                let columns = (registers / 8)
                    .max(1)
                    .min(axes[1].slots().next_power_of_two());
                [
                    (registers.saturating_sub(5 + columns) / columns).clamp(1, 12),
                    columns,
                ]
            }
            // The runtime's compiler makes two vectors of each row.
            _ if team.is_cpu() => [4, 64 / size],
            _ if self.sum.is_unrolled() => return [axes[0].slots(), axes[1].slots()],
            _ if team.is_gpu() => [8, 8],
            _ => [4, 4],
        };
        [0, 1].map(|d| wanted[d].next_multiple_of(axes[d].low_slots()))
    }

    pub(super) fn plain_panel(&self, side: usize, shape: [usize; 2], along: usize) -> Panel {
        let (team, ty) = (self.sum.team, self.product.sum.ty);
        let axis = &self.sum.grid.axes[1];
        match (team.is_cpu(), side) {
            // What one block reads is in one piece, which stays in the first cache.
            (true, 1) => Panel::in_blocks(ty, shape, 1, self.block()[1] * axis.span()),
            (true, _) => Panel::with_gaps(ty, shape, along, 64),
            (false, _) => Panel::with_gaps(ty, shape, along, PACK_BYTES),
        }
    }

    pub(super) fn multiply_plainly(
        &self,
        ir: &mut Builder,
        operands: &[Operand<'_>; 2],
        terms: usize,
        ahead: &[Ahead],
    ) {
        let (axes, block) = (&self.sum.grid.axes, self.block());
        let [down, across] = [0, 1].map(|d| axes[d].slots().div_ceil(block[d]));
        in_blocks(ir, axes[1].slots(), block[1], &mut |ir, column, columns| {
            in_blocks(ir, axes[0].slots(), block[0], &mut |ir, row, rows| {
                let (within, earlier) =
                    (quotient(ir, row, block[0]), quotient(ir, column, block[1]));
                let earlier = ir.mul(earlier, word(down));
                let nth = ir.add(earlier, within);
                for operand in ahead {
                    operand.ask(ir, nth, down * across);
                }
                self.multiply_block(ir, operands, terms, [row, column], [rows, columns])
            })
        });
    }

    /// For the block of this shape from these slots on.
    fn multiply_block(
        &self,
        ir: &mut Builder,
        operands: &[Operand<'_>; 2],
        terms: usize,
        corner: [Value; 2],
        shape: [usize; 2],
    ) {
        let (team, ty) = (self.sum.team, self.product.sum.ty);
        let places = (0..shape[0]).flat_map(|row| (0..shape[1]).map(move |column| [row, column]));
        let sums: Vec<([usize; 2], Var)> =
            places.map(|place| (place, ir.function.var(ty))).collect();
        let slots =
            |ir: &mut Builder, place: [usize; 2]| [0, 1].map(|d| ir.add(corner[d], word(place[d])));
        for &(place, var) in &sums {
            let slots = slots(ir, place);
            let sum = self.sum.get(ir, slots);
            ir.push(Stmt::Set(var, sum));
        }
        let starts = [0, 1].map(|side| {
            let (panel, start, first) = operands[side].in_panel();
            let index = self.sum.grid.index(ir, side, corner[side]);
            let start = panel.advance(ir, start, for_side(side, index.own, word(0)));
            panel.advance(ir, start, for_side(side, index.step, first))
        });
        let most = match team.target.unit {
            // With more, a sum would take a second register between its terms.
            MatrixUnit::Vectors { .. } => 1,
            // The GPUs that have such copies also have larger caches.
            _ if team.has_copies() => (2 * PRODUCTS_PER_TRIP / sums.len()).clamp(4, 32),
            _ if team.is_gpu() => (PRODUCTS_PER_TRIP / sums.len()).clamp(4, 32),
            _ if team.is_cpu() => 4,
            _ => 1,
        };
        let each = (1 << terms.trailing_zeros()).min(1 << most.ilog2());
        repeat(ir, terms / each, false, &mut |ir, trip| {
            let first = ir.mul(trip, word(each));
            let [mut left, mut right] = [0, 1].map(|side| {
                let panel = operands[side].in_panel().0;
                let neighbours = if panel.along == side {
                    self.sum.grid.axes[side].run()
                } else {
                    each
                };
                Reader {
                    multiplier: self,
                    side,
                    panel,
                    start: panel.advance(ir, starts[side], for_side(side, word(0), first)),
                    run: run_within(ty, neighbours, team.longest_run()),
                    known: HashMap::new(),
                }
            });
            let mut values = Vec::from_iter(sums.iter().map(|&(_, var)| ir.get(var)));
            for term in 0..each {
                for (&([row, column], _), sum) in sums.iter().zip(&mut values) {
                    let (b, a) = (right.get(ir, column, term), left.get(ir, row, term));
                    *sum = if ty.is_float() {
                        ir.op(ty, Op::MulAdd(a, b, *sum))
                    } else {
                        let product = ir.mul(a, b);
                        ir.add(*sum, product)
                    };
                }
            }
            ir.extend(
                sums.iter()
                    .zip(values)
                    .map(|(&(_, var), sum)| Stmt::Set(var, sum)),
            );
        });
        for (place, var) in sums {
            let (slots, sum) = (slots(ir, place), ir.get(var));
            self.sum.set(ir, slots, sum);
        }
    }
}

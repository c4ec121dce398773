//! A product on CUDA's tensor cores, by warps.
//!
//! In the layout for those, a warp holds squares of 16 by 16 sums. A lane has two rows of one, eight apart,
//! and two pairs of columns, also eight apart. Each half of a square is the sums of one instruction.

use super::super::emit::{PACK_BYTES, Run, matrix_with, quotient, remainder, word};
use super::super::layout::{Index, Spot};
use super::super::plan::LANE_BITS;
use super::super::team::Held;
use super::{Multiplier, Operand, for_side};
use alpaka_ir::{Builder, Factor, MatrixOp, Op, Type, Value, WarpMatrixOp};

/// A lane's slots in a square, in each dimension.
const SQUARE_SLOTS: [usize; 2] = [2, 4];

/// The slots of a lane's four sums in one instruction.
pub(super) fn quarter(row: usize, column: usize) -> [[Value; 2]; 4] {
    [[0, 0], [0, 1], [1, 0], [1, 1]].map(|[down, across]| [word(row + down), word(column + across)])
}

/// A lane's part of a square of a left operand that threads hold: in these row slots, from this term on.
pub(super) fn held_square(
    ir: &mut Builder,
    left: &Held<'_>,
    row: usize,
    term: usize,
) -> Vec<Value> {
    let [rows, terms] = left.tile.shape;
    let grid = left
        .team
        .grid(&left.team.layout, [rows, terms.next_multiple_of(16)]);
    let pairs = [0, 2].into_iter().flat_map(|later| {
        let [a, b, c, d] = quarter(row, term / 16 * SQUARE_SLOTS[1] + later);
        [[a, b], [c, d]]
    });
    let words = pairs.map(|pair| {
        let elements = pair.map(|slots| {
            let index = [0, 1].map(|d| grid.index(ir, d, slots[d]));
            let is_inside = Value::bool(true);
            left.get_or_zero(
                ir,
                &grid,
                Spot {
                    index,
                    slots,
                    is_inside,
                },
            )
        });
        Run::of(ir, &elements).words[0]
    });
    words.collect()
}

impl Multiplier<'_> {
    /// Where the rows or columns in a slot start, for all the threads that differ only in their lowest `bits`.
    pub(super) fn start_for(&self, ir: &mut Builder, side: usize, slot: usize, bits: u32) -> Index {
        let axis = &self.sum.grid.axes[side];
        let first = ir.and(self.sum.team.thread, word(usize::MAX << bits));
        Index {
            own: axis.own(ir, first),
            step: axis.step(ir, word(slot)),
        }
    }

    /// A lane's part of an operand, for the square from this slot on and for one instruction's terms.
    ///
    /// The first and the third value are for the square's first eight rows or columns. `f64` has only two values.
    fn square(
        &self,
        ir: &mut Builder,
        operand: &Operand<'_>,
        side: usize,
        slot: usize,
        term: usize,
    ) -> Vec<Value> {
        if let Operand::Held(left, first) = operand {
            return held_square(ir, left, slot, first + term);
        }
        let (panel, start, first) = operand.in_panel();
        let lane = remainder(ir, self.sum.team.thread, 1 << LANE_BITS);
        let mut own = self.start_for(ir, side, slot, LANE_BITS);
        let mut terms = Index::shared(ir.add(first, word(term)));
        if self.product.factor == Factor::F64 {
            let line = quotient(ir, lane, 4);
            (own.own, terms.own) = (ir.add(own.own, line), remainder(ir, lane, 4));
            let halves = [0, 8].map(|later| {
                let index = for_side(side, own.plus(ir, later), terms);
                let pointer = panel.address(ir, start, index);
                ir.op(Type::F64, Op::Load(pointer))
            });
            return halves.into();
        }
        // Each lane names one of the eight lines of one of four matrices.
        let (line, matrix) = (remainder(ir, lane, 8), quotient(ir, lane, 8));
        let (own_half, term_half) = (remainder(ir, matrix, 2), quotient(ir, matrix, 2));
        let later = ir.mul(own_half, word(8));
        own.own = ir.add(own.own, later);
        terms.own = ir.mul(term_half, word(PACK_BYTES / panel.ty.size()));
        let is_transposed = panel.along == side;
        let lines = if is_transposed { &mut terms } else { &mut own };
        lines.own = ir.add(lines.own, line);
        let pointer = panel.address(ir, start, for_side(side, own, terms));
        let op = MatrixOp::Warp(WarpMatrixOp::Load { is_transposed });
        matrix_with(ir, op, &[pointer], (Type::U32, 4))
    }

    pub(super) fn multiply_by_warps(
        &self,
        ir: &mut Builder,
        operands: &[Operand<'_>; 2],
        terms: usize,
    ) {
        let op = MatrixOp::Warp(WarpMatrixOp::Product(self.product.factor));
        for term in (0..terms).step_by(self.granule()) {
            let [lefts, rights] = [0, 1].map(|side| {
                let slots = (0..self.sum.grid.axes[side].slots()).step_by(SQUARE_SLOTS[side]);
                Vec::from_iter(
                    slots.map(|slot| (slot, self.square(ir, &operands[side], side, slot, term))),
                )
            });
            for (row, left) in &lefts {
                for ((column, right), half) in
                    rights.iter().flat_map(|right| [(right, 0), (right, 1)])
                {
                    let slots = quarter(*row, column + 2 * half);
                    let mut values = Vec::from(slots.map(|slots| self.sum.get(ir, slots)));
                    values.extend(left.iter().chain(right[half..].iter().step_by(2)));
                    let sums = matrix_with(ir, op, &values, (self.product.sum.ty, 4));
                    for (slots, sum) in slots.into_iter().zip(sums) {
                        self.sum.set(ir, slots, sum);
                    }
                }
            }
        }
    }
}

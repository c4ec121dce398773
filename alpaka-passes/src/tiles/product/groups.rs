//! A product on Hopper's tensor cores, by groups of four warps. Its sums have the layout of the warps' products.

use super::super::emit::{matrix, matrix_with, word};
use super::super::layout::Index;
use super::super::plan::GROUP_THREADS;
use super::warps::{held_square, quarter};
use super::{Multiplier, Operand, for_side};
use alpaka_ir::{Builder, GroupMatrixOp, GroupSums, MatrixOp, Swizzled, Type, Value};

/// A thread's column slots in the widest instruction, which has 256 columns.
const WIDEST: usize = 64;

fn group(ir: &mut Builder, op: GroupMatrixOp, operands: &[Value]) {
    matrix(ir, MatrixOp::Group(op), operands);
}

impl Multiplier<'_> {
    /// The first row slot, the first column slot and the column slots of each instruction's sums.
    fn parts(&self) -> impl Iterator<Item = [usize; 3]> {
        let [rows, columns] = [0, 1].map(|d| self.sum.grid.axes[d].slots());
        (0..rows).step_by(2).flat_map(move |row| {
            let starts = (0..columns).step_by(WIDEST);
            starts.map(move |column| [row, column, WIDEST.min(columns - column)])
        })
    }

    /// The slots of those sums, in the order of the registers.
    fn slots_of([row, column, len]: [usize; 3]) -> impl Iterator<Item = [Value; 2]> {
        (column..column + len)
            .step_by(2)
            .flat_map(move |column| quarter(row, column))
    }

    pub(super) fn new_group_sums(&self, ir: &mut Builder) -> Vec<GroupSums> {
        let sums = self.parts().map(|[_, _, columns]| GroupSums {
            id: ir.function.matrix_id(),
            factor: self.product.factor,
            len: 2 * columns,
        });
        sums.collect()
    }

    pub(super) fn enter_groups(&self, ir: &mut Builder, sums: &[GroupSums]) {
        for (part, &sums) in self.parts().zip(sums) {
            let values = Vec::from_iter(Self::slots_of(part).map(|slots| self.sum.get(ir, slots)));
            group(ir, GroupMatrixOp::Set(sums), &values);
        }
    }

    pub(super) fn leave_groups(&self, ir: &mut Builder, sums: &[GroupSums]) {
        group(ir, GroupMatrixOp::Await(0), &[]);
        for (part, &sums) in self.parts().zip(sums) {
            let op = MatrixOp::Group(GroupMatrixOp::Get(sums));
            let values = matrix_with(ir, op, &[], (Type::F32, sums.len));
            for (slots, value) in Self::slots_of(part).zip(values) {
                self.sum.set(ir, slots, value);
            }
        }
    }

    /// What an instruction takes for one operand, from a slot and a term on.
    fn group_operand(
        &self,
        ir: &mut Builder,
        operand: &Operand<'_>,
        (side, slot): (usize, usize),
        term: usize,
    ) -> (Option<Swizzled>, Vec<Value>) {
        if let Operand::Held(left, first) = operand {
            return (None, held_square(ir, left, slot, first + term));
        }
        let (panel, start, first) = operand.in_panel();
        let own = self.start_for(ir, side, slot, GROUP_THREADS.ilog2());
        let terms = Index::shared(ir.add(first, word(term)));
        let form = match panel.along == side {
            true => Swizzled::AcrossTerms(panel.block_bytes()),
            false => Swizzled::AlongTerms,
        };
        (
            Some(form),
            vec![panel.address(ir, start, for_side(side, own, terms))],
        )
    }

    pub(super) fn multiply_by_groups(
        &self,
        ir: &mut Builder,
        sums: &[GroupSums],
        operands: &[Operand<'_>; 2],
        terms: usize,
        may_lag: bool,
    ) {
        let mut products = Vec::new();
        for term in (0..terms).step_by(self.granule()) {
            for (part, &sums) in self.parts().zip(sums) {
                let [(left, first), (right, second)] = [0, 1]
                    .map(|side| self.group_operand(ir, &operands[side], (side, part[side]), term));
                let right = right.expect("a right operand is in a panel");
                products.push((
                    GroupMatrixOp::Product { sums, left, right },
                    [first, second].concat(),
                ));
            }
        }
        group(ir, GroupMatrixOp::Fence, &[]);
        for (op, operands) in products {
            group(ir, op, &operands);
        }
        group(ir, GroupMatrixOp::Commit, &[]);
        group(ir, GroupMatrixOp::Await(may_lag.into()), &[]);
    }
}

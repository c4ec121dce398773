//! A product in Vulkan's cooperative matrices.
//!
//! Nothing is known of which lane holds which of their elements. So the sum passes through shared memory on its way in and out.

use super::super::emit::{PACK_BYTES, matrix, quotient, remainder, word};
use super::super::layout::share_bits;
use super::super::panel::Panel;
use super::super::plan::MOST_SUM_REGISTERS;
use super::super::scratch::Scratch;
use super::super::team::{Held, Piece, Team};
use super::{Operand, Product, for_side};
use alpaka_ir::kernel::MatrixUnit;
use alpaka_ir::{Builder, CooperativeOp, Factor, Fragment, Lines, MatrixOp, Role, Stmt, Value};

/// The fragments of a sum. The warps take neighbouring ones, and each has one in every *cell* that those make up.
#[derive(Clone)]
pub struct Fragments {
    /// The rows, the columns and the terms of one product.
    pub shape: [usize; 3],
    factor: Factor,
    /// The warps in each dimension.
    warps: [usize; 2],
    cells: [usize; 2],
    /// A warp's own, by the rows of the cells.
    sums: Vec<Vec<Fragment>>,
}

fn cooperative(ir: &mut Builder, op: CooperativeOp, operands: &[Value]) {
    matrix(ir, MatrixOp::Cooperative(op), operands);
}

fn lines(panel: Panel) -> Lines {
    Lines {
        pitch: panel.pitch / size_of::<u32>(),
        are_columns: panel.along == 0,
    }
}

fn new_fragment(ir: &mut Builder, role: Role, factor: Factor, shape: [usize; 2]) -> Fragment {
    let id = ir.function.matrix_id();
    Fragment {
        id,
        role,
        factor,
        shape,
    }
}

impl Fragments {
    /// `None` if the device has none for this product, or they would not fit its registers.
    pub fn new(ir: &mut Builder, team: &Team, product: Product) -> Option<Self> {
        let MatrixUnit::Cooperative(shapes) = team.target.unit else {
            return None;
        };
        let (shape, factor) = (shapes.of(product.factor)?, product.factor);
        let bits = (team.threads / team.target.warp_size).checked_ilog2()?;
        let warps = share_bits(bits, product.sum.shape).map(|bits| 1 << bits);
        let cells = [0, 1].map(|d| product.sum.shape[d].div_ceil(warps[d] * shape[d]));
        if cells[0] * cells[1] * shape[0] * shape[1] > MOST_SUM_REGISTERS * team.target.warp_size {
            return None;
        }
        let mut new_sum = || new_fragment(ir, Role::Sum, factor, [shape[0], shape[1]]);
        let sums = (0..cells[0]).map(|_| (0..cells[1]).map(|_| new_sum()).collect());
        Some(Self {
            shape,
            factor,
            warps,
            cells,
            sums: sums.collect(),
        })
    }

    fn cell(&self) -> [usize; 2] {
        [0, 1].map(|d| self.warps[d] * self.shape[d])
    }

    /// The rows and columns of all of them.
    pub fn padded(&self) -> [usize; 2] {
        [0, 1].map(|d| self.cells[d] * self.cell()[d])
    }

    /// Where the warp's fragment is in a cell.
    fn own(&self, ir: &mut Builder, team: &Team) -> [Value; 2] {
        let warp = quotient(ir, team.thread, team.target.warp_size);
        let place = [
            quotient(ir, warp, self.warps[1]),
            remainder(ir, warp, self.warps[1]),
        ];
        [0, 1].map(|d| ir.mul(place[d], word(self.shape[d])))
    }

    pub fn enter(&self, ir: &mut Builder, sum: &Held<'_>, scratch: Scratch<'_>) {
        self.in_pieces(ir, sum, scratch, &|ir, piece, panel, fragments| {
            sum.write_piece(ir, sum.tile.shape, piece, panel);
            ir.push(Stmt::Barrier);
            for &(fragment, pointer) in fragments {
                cooperative(
                    ir,
                    CooperativeOp::Load(fragment, lines(panel.0)),
                    &[pointer],
                );
            }
        });
    }

    pub fn leave(&self, ir: &mut Builder, sum: &Held<'_>, scratch: Scratch<'_>) {
        self.in_pieces(ir, sum, scratch, &|ir, piece, panel, fragments| {
            for &(fragment, pointer) in fragments {
                cooperative(
                    ir,
                    CooperativeOp::Store(fragment, lines(panel.0)),
                    &[pointer],
                );
            }
            ir.push(Stmt::Barrier);
            sum.read_piece(ir, piece, panel);
        });
    }

    /// Cuts each row of cells into pieces that fit. `pass` gets each with its panel, and the warp's fragments with their places there.
    fn in_pieces(
        &self,
        ir: &mut Builder,
        sum: &Held<'_>,
        mut scratch: Scratch<'_>,
        pass: &Pass<'_>,
    ) {
        let cell = self.cell();
        let panel =
            |cells: usize| Panel::with_gaps(sum.tile.ty, [cell[0], cells * cell[1]], 1, PACK_BYTES);
        let fitting = (1..=self.cells[1]).rfind(|&cells| panel(cells).bytes() <= scratch.room());
        let together = fitting.unwrap_or(1);
        let panel = panel(together);
        let (start, own) = (scratch.take(ir, panel.bytes()), self.own(ir, sum.team));
        let first = panel.advance(ir, start, own);
        for (row, sums) in self.sums.iter().enumerate() {
            for (column, sums) in sums.chunks(together).enumerate() {
                let fragments = Vec::from_iter(sums.iter().enumerate().map(|(nth, &fragment)| {
                    (
                        fragment,
                        panel.advance(ir, first, [word(0), word(nth * cell[1])]),
                    )
                }));
                let piece = Piece::at(ir, [word(row), word(column)], panel.shape);
                ir.push(Stmt::Barrier);
                pass(ir, piece, (panel, start), &fragments);
            }
        }
    }

    pub fn multiply(
        &self,
        ir: &mut Builder,
        team: &Team,
        operands: &[Operand<'_>; 2],
        terms: usize,
    ) {
        let own = self.own(ir, team);
        for term in (0..terms).step_by(self.shape[2]) {
            let [lefts, rights] = [(0, Role::Left), (1, Role::Right)].map(|(side, role)| {
                let (panel, start, first) = operands[side].in_panel();
                let start = panel.advance(ir, start, for_side(side, own[side], first));
                Vec::from_iter((0..self.cells[side]).map(|cell| {
                    let distance = for_side(side, cell * self.cell()[side], term).map(word);
                    let pointer = panel.advance(ir, start, distance);
                    let shape = for_side(side, self.shape[side], self.shape[2]);
                    let fragment = new_fragment(ir, role, self.factor, shape);
                    cooperative(ir, CooperativeOp::Load(fragment, lines(panel)), &[pointer]);
                    fragment
                }))
            });
            for (sums, &left) in self.sums.iter().zip(&lefts) {
                for (&sum, &right) in sums.iter().zip(&rights) {
                    cooperative(ir, CooperativeOp::Product([sum, left, right]), &[]);
                }
            }
        }
    }
}

/// See [`Fragments::in_pieces`].
type Pass<'a> = dyn Fn(&mut Builder, Piece, (Panel, Value), &[(Fragment, Value)]) + 'a;

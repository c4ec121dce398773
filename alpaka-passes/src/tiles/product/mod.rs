//! Multiplies operands that are at hand, in one of four ways.

mod cooperative;
mod groups;
mod plain;
mod warps;

use super::ahead::Ahead;
use super::emit::PACK_BYTES;
use super::layout::Bit;
use super::panel::Panel;
use super::plan::{GROUP_ROWS, GROUP_THREADS, LANE_BITS, MOST_SUM_REGISTERS};
use super::scratch::Scratch;
use super::team::{Held, Team};
use alpaka_ir::kernel::{MatrixUnit, TileTarget};
use alpaka_ir::{Builder, Factor, GroupSums, Tile, TileOp, Value};

/// See [`TileOp::Product`]. The left operand is *side* 0, and the right side 1. So a side's own dimension, which is
/// also one of the sum's, has the side's number, and the other is that of the *terms*.
#[derive(Clone, Copy)]
pub struct Product {
    pub sum: Tile,
    pub operands: [Tile; 2],
    pub factor: Factor,
}

impl Product {
    pub fn of(op: &TileOp) -> Option<Self> {
        let &TileOp::Product {
            sum,
            operands,
            factor,
        } = op
        else {
            return None;
        };
        Some(Self {
            sum,
            operands,
            factor,
        })
    }

    pub fn terms(self) -> usize {
        self.operands[0].shape[1]
    }
}

/// A pair of numbers for a side's own dimension and for the terms, in the order of that operand's dimensions.
pub fn for_side<T>(side: usize, own: T, terms: T) -> [T; 2] {
    if side == 0 {
        [own, terms]
    } else {
        [terms, own]
    }
}

/// Where the terms of a chunk are.
#[derive(Clone)]
pub enum Operand<'a> {
    /// In the panel at `start`, from the term `first` on.
    Panel {
        panel: Panel,
        start: Value,
        first: Value,
    },
    /// In the threads, from a constant term on. Only for a left operand, if the method [takes that](Multiplier::takes_held).
    Held(Held<'a>, usize),
}

#[derive(Clone)]
pub enum Method {
    Plain,
    Warps,
    Groups(Vec<GroupSums>),
    Cooperative(cooperative::Fragments),
}

impl Method {
    /// Whether CUDA's tensor cores can take the product, given their layout. A small sum would have to be the same in several lanes.
    pub fn may_use_warps(target: TileTarget, threads: usize, product: &Product) -> bool {
        let has_instruction = match product.factor {
            Factor::F16 | Factor::Bf16 | Factor::I8 => {
                matches!(target.unit, MatrixUnit::Warps | MatrixUnit::Groups)
            }
            // A term of zeros would change a sum of -0.0.
            Factor::F64 => target.unit == MatrixUnit::Groups && product.terms().is_multiple_of(4),
            Factor::F32 => false,
        };
        let registers = product.sum.elements() * product.sum.ty.size() / 4 / threads;
        has_instruction
            && threads >= 1 << LANE_BITS
            && registers <= MOST_SUM_REGISTERS
            && product.sum.shape.iter().all(|&extent| extent > 8)
    }
}

/// One product, with its method.
#[derive(Clone)]
pub struct Multiplier<'a> {
    pub product: Product,
    pub method: Method,
    sum: Held<'a>,
}

impl<'a> Multiplier<'a> {
    pub fn new(ir: &mut Builder, team: &'a Team, product: Product) -> Self {
        let mut this = Self {
            product,
            method: Method::Plain,
            sum: team.held(product.sum),
        };
        if Method::may_use_warps(team.target, team.threads, &product) && this.sum.is_unrolled() {
            let suits_groups = team.target.unit == MatrixUnit::Groups
                && matches!(product.factor, Factor::F16 | Factor::Bf16)
                && team.threads >= GROUP_THREADS
                && product.sum.shape[0] > GROUP_ROWS / 2
                && this.sum.grid.slots() <= MOST_SUM_REGISTERS
                && this.has_whole_rows();
            this.method = match suits_groups {
                true => Method::Groups(this.new_group_sums(ir)),
                false => Method::Warps,
            };
        } else if let Some(fragments) = cooperative::Fragments::new(ir, team, product) {
            this.method = Method::Cooperative(fragments);
        }
        this
    }

    /// Whether each warp has rows of its own, with all their columns.
    fn has_whole_rows(&self) -> bool {
        let columns = &self.sum.team.layout.0[1];
        !columns
            .iter()
            .any(|bit| matches!(bit, Bit::Thread(LANE_BITS..)))
    }

    /// Whether it takes a left operand from the threads that hold it.
    pub fn takes_held(&self) -> bool {
        matches!(self.method, Method::Warps | Method::Groups(_))
            && matches!(self.product.factor, Factor::F16 | Factor::Bf16)
            && self.has_whole_rows()
            && self.sum.team.held(self.product.operands[0]).is_unrolled()
    }

    /// The number of terms of which a chunk has a multiple. The product is filled up with zeros.
    pub fn granule(&self) -> usize {
        match &self.method {
            Method::Plain => 1,
            Method::Warps | Method::Groups(_) => 32 / self.product.factor.ty().size(),
            Method::Cooperative(fragments) => fragments.shape[2],
        }
    }

    /// The panel for so many terms of an operand, whose source has its lines along a dimension.
    pub fn panel(&self, side: usize, terms: usize, along: usize) -> Panel {
        let (team, factor) = (self.sum.team, self.product.factor);
        let shape = for_side(side, self.sum.grid.axes[side].padded(), terms);
        let panel = match &self.method {
            Method::Plain => self.plain_panel(side, shape, along),
            // Half a warp reads four numbers of each of four lines.
            Method::Warps if factor == Factor::F64 => {
                Panel::with_gaps(factor.ty(), shape, along, 2 * PACK_BYTES)
            }
            // Only matrices of 16-bit numbers can be read transposed.
            Method::Warps if factor == Factor::I8 => Panel::swizzled(factor.ty(), shape, 1 - side),
            Method::Warps | Method::Groups(_) => Panel::swizzled(factor.ty(), shape, along),
            Method::Cooperative(fragments) => {
                let shape = for_side(side, fragments.padded()[side], terms);
                Panel::with_gaps(factor.ty(), shape, along, PACK_BYTES)
            }
        };
        Panel {
            factor: Some(factor),
            has_packs: team.has_copies(),
            ..panel
        }
    }

    /// Gives the sum to the matrix unit, if that keeps it in its own way.
    pub fn enter(&self, ir: &mut Builder, scratch: Scratch<'_>) {
        match &self.method {
            Method::Plain | Method::Warps => {}
            Method::Groups(sums) => self.enter_groups(ir, sums),
            Method::Cooperative(fragments) => fragments.enter(ir, &self.sum, scratch),
        }
    }

    /// Takes it back, once its products have ended.
    pub fn leave(&self, ir: &mut Builder, scratch: Scratch<'_>) {
        match &self.method {
            Method::Plain | Method::Warps => {}
            Method::Groups(sums) => self.leave_groups(ir, sums),
            Method::Cooperative(fragments) => fragments.leave(ir, &self.sum, scratch),
        }
    }

    /// Adds so many terms. If `may_lag`, that may go on until the end of the next call.
    pub fn multiply(
        &self,
        ir: &mut Builder,
        operands: &[Operand<'_>; 2],
        terms: usize,
        may_lag: bool,
        ahead: &[Ahead],
    ) {
        match &self.method {
            Method::Plain => self.multiply_plainly(ir, operands, terms, ahead),
            Method::Warps => self.multiply_by_warps(ir, operands, terms),
            Method::Groups(sums) => self.multiply_by_groups(ir, sums, operands, terms, may_lag),
            Method::Cooperative(fragments) => {
                fragments.multiply(ir, self.sum.team, operands, terms)
            }
        }
    }
}

impl Operand<'_> {
    /// The panel, its start and its first term, for a method that takes no other operand on this side.
    fn in_panel(&self) -> (Panel, Value, Value) {
        match *self {
            Self::Panel {
                panel,
                start,
                first,
            } => (panel, start, first),
            Self::Held(..) => unreachable!("only a method that takes it gets a held operand"),
        }
    }
}

//! Tiles: matrices of constant shape that the threads of a block hold together.
//!
//! A tile is a variable of the block. It needs no declaration, and which thread holds which element is left to lowering.

use super::{Reg, Site, Stmt, Type, Value};

/// Names a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    /// Unique among the function's tiles.
    pub id: u32,
    /// That of its elements: a number. A half float is its bits.
    pub ty: Type,
    /// Its rows and its columns, at least one of each.
    pub shape: [usize; 2],
}

impl Tile {
    /// The most elements in a tile.
    pub const MOST_ELEMENTS: usize = 1 << 18;

    /// The number of its elements.
    pub fn elements(self) -> usize {
        self.shape[0] * self.shape[1]
    }
}

/// The numbers that a product multiplies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "named after Rust's types")]
pub enum Factor {
    F16,
    Bf16,
    F32,
    F64,
    I8,
}

impl Factor {
    /// The type of such a number in the IR.
    pub const fn ty(self) -> Type {
        match self {
            Self::F16 | Self::Bf16 => Type::U16,
            Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::I8 => Type::I8,
        }
    }

    /// The type in which their products are summed.
    pub const fn sum(self) -> Type {
        match self {
            Self::F16 | Self::Bf16 | Self::F32 => Type::F32,
            Self::F64 => Type::F64,
            Self::I8 => Type::I32,
        }
    }
}

/// The part of a view that a tile covers. Its element `[i, j]` is the view's at `origin + [i, j]`, wrapping,
/// and is absent if that is outside the view.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Patch {
    /// A pointer to the view's first element.
    pub data: Value,
    /// The view's. These and the next are `U64`s.
    pub extents: [Value; 2],
    /// In bytes.
    pub strides: [Value; 2],
    /// The index of the tile's first element.
    pub origin: [Value; 2],
}

impl Patch {
    /// The same elements with rows and columns exchanged.
    pub fn transposed(mut self) -> Self {
        for pair in [&mut self.extents, &mut self.strides, &mut self.origin] {
            pair.reverse();
        }
        self
    }

    /// The values that make it up.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let pairs = [&mut self.extents, &mut self.strides, &mut self.origin];
        [&mut self.data]
            .into_iter()
            .chain(pairs.into_iter().flatten())
    }
}

/// A function of elements. It may read memory and have checks, but has no other effect, and may run more than once for each.
#[derive(Clone, Debug, PartialEq)]
pub struct Lambda {
    /// Defined in `body`.
    pub params: Vec<Reg>,
    /// It leaves only blocks of its own, and ends in a [`Yield`](super::High::Yield).
    pub body: Vec<Stmt>,
}

/// One step of a whole block. All its threads reach it, with the same operands.
#[derive(Clone, Debug, PartialEq)]
pub struct TileStmt {
    /// What is done.
    pub op: TileOp,
    /// Where it is in the source.
    pub site: Site,
}

/// What a [`TileStmt`] does. None orders memory: staging puts barriers around those that use writable memory.
#[derive(Clone, Debug, PartialEq)]
pub enum TileOp {
    /// Reads a tile. Absent elements are zero.
    Load(Tile, Patch),
    /// Writes the elements of a tile that are not absent.
    Store(Patch, Tile),
    /// Sets `.0` to `.1`, which has its shape and type.
    Copy(Tile, Tile),
    /// Sets `.0` to `.1` with rows and columns exchanged.
    Transpose(Tile, Tile),
    /// Sets each element of `.0` to a function of its row and its column, as `U64`s, and of the elements that the tiles `.1`
    /// have there. Each extent of those is that of `.0`, or is 1 and then serves all indices.
    Map(Tile, Vec<Tile>, Lambda),
    /// Sets `.0` to `.1`, combined along the dimension in which `.0` has fewer elements: one.
    ///
    /// For each power of two `h` below that extent, from the greatest, element `i < h` becomes the function
    /// of itself and of element `i + h`, if there is one.
    Reduce(Tile, Tile, Lambda),
    /// Adds the matrix product of `left` and `right` to `sum`.
    ///
    /// Each term is one `MulAdd` in the type of the sum, in the order of the shared index. Integers wrap.
    /// Only for half floats may a [matrix unit](crate::kernel::MatrixUnit) order and round the sums in its own way.
    Product {
        /// Of the type [`Factor::sum`].
        sum: Tile,
        /// The left and the right, of the type [`Factor::ty`].
        operands: [Tile; 2],
        /// What their elements are.
        factor: Factor,
    },
}

impl TileOp {
    /// The tile that it sets whole, whatever that held.
    pub fn result(&self) -> Option<Tile> {
        match *self {
            Self::Load(to, _)
            | Self::Copy(to, _)
            | Self::Transpose(to, _)
            | Self::Map(to, ..)
            | Self::Reduce(to, ..) => Some(to),
            Self::Store(..) | Self::Product { .. } => None,
        }
    }

    /// The tiles that it reads.
    pub fn inputs(&self) -> Vec<Tile> {
        match *self {
            Self::Load(..) => Vec::new(),
            Self::Store(_, from)
            | Self::Copy(_, from)
            | Self::Transpose(_, from)
            | Self::Reduce(_, from, _) => vec![from],
            Self::Map(_, ref from, _) => from.clone(),
            Self::Product {
                sum,
                operands: [left, right],
                ..
            } => vec![sum, left, right],
        }
    }

    /// The memory that it reads or writes.
    pub fn patch_mut(&mut self) -> Option<&mut Patch> {
        match self {
            Self::Load(_, patch) | Self::Store(patch, _) => Some(patch),
            Self::Copy(..)
            | Self::Transpose(..)
            | Self::Map(..)
            | Self::Reduce(..)
            | Self::Product { .. } => None,
        }
    }

    /// Its function.
    pub fn lambda(&self) -> Option<&Lambda> {
        match self {
            Self::Map(.., lambda) | Self::Reduce(.., lambda) => Some(lambda),
            Self::Load(..)
            | Self::Store(..)
            | Self::Copy(..)
            | Self::Transpose(..)
            | Self::Product { .. } => None,
        }
    }

    /// Its function.
    pub fn lambda_mut(&mut self) -> Option<&mut Lambda> {
        match self {
            Self::Map(.., lambda) | Self::Reduce(.., lambda) => Some(lambda),
            Self::Load(..)
            | Self::Store(..)
            | Self::Copy(..)
            | Self::Transpose(..)
            | Self::Product { .. } => None,
        }
    }

    pub(super) fn is_well_typed(&self) -> bool {
        let takes =
            |lambda: &Lambda, types: &[Type]| lambda.params.iter().map(|param| &param.ty).eq(types);
        match self {
            Self::Load(_, patch) | Self::Store(patch, _) => {
                let numbers = [patch.extents, patch.strides, patch.origin].concat();
                patch.data.ty().space().is_some()
                    && numbers.iter().all(|number| number.ty() == Type::U64)
            }
            Self::Copy(to, from) => (to.ty, to.shape) == (from.ty, from.shape),
            Self::Transpose(to, from) => {
                (to.ty, to.shape) == (from.ty, [from.shape[1], from.shape[0]])
            }
            Self::Map(to, from, lambda) => {
                let types = [Type::U64; 2]
                    .into_iter()
                    .chain(from.iter().map(|from| from.ty));
                let fits = |from: &Tile| (0..2).all(|d| [1, to.shape[d]].contains(&from.shape[d]));
                takes(lambda, &Vec::from_iter(types)) && from.iter().all(fits)
            }
            Self::Reduce(to, from, lambda) => {
                let [rows, columns] = from.shape;
                to.ty == from.ty
                    && takes(lambda, &[from.ty; 2])
                    && [[rows, 1], [1, columns]].contains(&to.shape)
            }
            Self::Product {
                sum,
                operands: [left, right],
                factor,
            } => {
                [sum.ty, left.ty, right.ty] == [factor.sum(), factor.ty(), factor.ty()]
                    && sum.shape == [left.shape[0], right.shape[1]]
                    && left.shape[1] == right.shape[0]
            }
        }
    }
}

//! Tiles. Each is a record without fields, whose kind names a tile of the IR.
//!
//! An operation sets a new tile, which then never changes. Only a variable's tile does, so each variable has one
//! of its own, and to read or assign it is a copy. The passes drop the copies that are not needed.

use super::memory::kind;
use super::tree::mismatch;
use super::view::ViewParts;
use super::{Flow, Layout, Place, Stage, Tree, refuse};
use crate::ir::{
    Factor, High, Lambda, Op, Patch, Space, Stmt, Tile, TileOp, TileStmt, Type, Value,
};
use crate::twin::ast::Site;

/// What the type of a tile says.
#[derive(Clone, Copy)]
pub struct Kind {
    /// That of its elements in the IR.
    pub ty: Type,
    /// Its rows and its columns.
    pub shape: [usize; 2],
    /// Makes the tree of an element.
    pub build: fn(&mut dyn FnMut(Type) -> Value) -> Tree,
}

fn tree(tile: Tile) -> Tree {
    Tree::record(super::Kind::Tile(tile), [])
}

/// Whether a tile is among the parts of `tree`.
pub(super) fn holds_tile(tree: &Tree) -> bool {
    tree.any(&|part| matches!(part, Tree::Record(super::Kind::Tile(_), _)))
}

/// Whether it shows how often, or in which thread, it runs.
fn has_effect(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Store(pointer, _) | Stmt::StorePack(pointer, _) => {
            pointer.ty() != Type::Ptr(Space::Local)
        }
        Stmt::Let(_, op) => op.has_effect(),
        _ => matches!(
            stmt,
            Stmt::Barrier
                | Stmt::WarpBarrier(_)
                | Stmt::Fence(..)
                | Stmt::High(High::Print(..) | High::Tile(_) | High::ParallelFor(_))
        ),
    }
}

fn reads_writable(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Op::Load(pointer)) | Stmt::LoadPack(_, pointer)
        if matches!(pointer.ty(), Type::Ptr(Space::Global | Space::Shared)))
}

impl Stage {
    fn new_tile(&mut self, ty: Type, shape: [usize; 2]) -> Tile {
        self.tiles += 1;
        Tile {
            id: self.tiles - 1,
            ty,
            shape,
        }
    }

    /// The tile behind any references.
    fn tile(&mut self, tree: &Tree) -> Flow<Tile> {
        match kind(&self.referent(Place::Value(tree.clone()))?) {
            Some(super::Kind::Tile(tile)) => Ok(tile),
            _ => mismatch(),
        }
    }

    /// Adds an operation, and gives the tile that it sets, if any. Each thread may do any part of it,
    /// so it has barriers around it if it uses memory that they can write.
    fn tile_op(&mut self, mut op: TileOp, site: Site) -> Flow<Tree> {
        if !self.by_frames {
            return refuse(
                "it has tiles, for which the compiler chooses the threads; launch it with a frame spec",
            );
        }
        if self.element_loops > 0 {
            return refuse(
                "a tile is used inside an `elements` loop, but all the threads of a block work on it together; use it in the loop over frames",
            );
        }
        self.calls.check_barrier()?;
        self.depends_on_threads = true;
        let in_lambda = op.lambda().into_iter().flat_map(|lambda| &lambda.body);
        let is_ordered = in_lambda.into_iter().any(|stmt| stmt.any(&reads_writable))
            || (op.patch_mut()).is_some_and(|patch| patch.data.ty() != Type::Ptr(Space::ReadOnly));
        let (result, site) = (op.result(), self.site.unwrap_or(site));
        if is_ordered {
            self.barrier(site)?;
        }
        self.ir
            .push(Stmt::High(High::Tile(TileStmt { op, site }.into())));
        if is_ordered {
            self.barrier(site)?;
        }
        Ok(result.map_or_else(Tree::unit, tree))
    }

    /// The layout for a new variable, in which each tile is a new one. Those behind references stay.
    pub(super) fn with_own_tiles(&mut self, layout: Layout) -> Layout {
        match &layout {
            Layout::Record(record) if self.tiles > 0 => {
                let kind = match record.kind {
                    super::Kind::Tile(tile) => {
                        super::Kind::Tile(self.new_tile(tile.ty, tile.shape))
                    }
                    other => other,
                };
                let parts = (record.fields.iter())
                    .map(|(name, _, part)| (name.clone(), self.with_own_tiles(part.clone())));
                Layout::packed(kind, parts.collect())
            }
            _ => layout,
        }
    }

    /// Assigns the tile of a variable.
    pub(super) fn copy_tile(&mut self, to: Tile, from: Tile) -> Flow<()> {
        if to != from {
            self.tile_op(TileOp::Copy(to, from), std::panic::Location::caller())?;
        }
        Ok(())
    }

    /// Reads the tile of a variable.
    pub(super) fn read_tile(&mut self, from: Tile) -> Flow<Tree> {
        let to = self.new_tile(from.ty, from.shape);
        self.copy_tile(to, from).map(|()| tree(to))
    }

    fn patch(&mut self, view: &Tree, origin: &Tree, writes: bool) -> Flow<Patch> {
        self.log_view_access(view, writes)?;
        let (view, origin) = (
            ViewParts::of(&self.value(view)?)?,
            self.value(origin)?.leaves(),
        );
        if view.data.space() == Space::Shared {
            self.touch_shared();
        }
        Ok(Patch {
            data: view.data.address,
            extents: [view.extents[0], view.extents[1]],
            strides: [view.stride(0), view.stride(1)],
            origin: [origin[0], origin[1]],
        })
    }

    /// `acc.load_tile(view, origin)`.
    pub fn load_tile(&mut self, kind: Kind, view: &Tree, origin: &Tree, site: Site) -> Flow<Tree> {
        let to = self.new_tile(kind.ty, kind.shape);
        let patch = self.patch(view, origin, false)?;
        self.tile_op(TileOp::Load(to, patch), site)
    }

    /// `tile.store(view, origin)`.
    pub fn store_tile(
        &mut self,
        tile: &Tree,
        view: &Tree,
        origin: &Tree,
        site: Site,
    ) -> Flow<Tree> {
        let op = TileOp::Store(self.patch(view, origin, true)?, self.tile(tile)?);
        self.tile_op(op, site)
    }

    /// `args[0].add_product(args[1], args[2])`.
    pub fn add_product(&mut self, factor: Factor, args: &[Tree], site: Site) -> Flow<Tree> {
        let op = TileOp::Product {
            sum: self.tile(&args[0])?,
            operands: [self.tile(&args[1])?, self.tile(&args[2])?],
            factor,
        };
        self.tile_op(op, site)
    }

    /// `tile.transposed()`.
    pub fn transpose_tile(&mut self, tile: &Tree, site: Site) -> Flow<Tree> {
        let from = self.tile(tile)?;
        let to = self.new_tile(from.ty, [from.shape[1], from.shape[0]]);
        self.tile_op(TileOp::Transpose(to, from), site)
    }

    /// `tile.broadcast()`.
    pub fn broadcast_tile(&mut self, tile: &Tree, shape: [usize; 2], site: Site) -> Flow<Tree> {
        let from = self.tile(tile)?;
        let to = self.new_tile(from.ty, shape);
        let params = [Type::U64, Type::U64, from.ty].map(|ty| self.ir.function.reg(ty));
        let lambda = Lambda {
            params: params.into(),
            body: vec![Stmt::High(High::Yield(params[2].into()))],
        };
        self.tile_op(TileOp::Map(to, vec![from], lambda), site)
    }

    /// A tile of `function`'s results. That takes the index if it `is_indexed`, and then an element of each of `tiles`.
    pub fn map_tiles(
        &mut self,
        result: Kind,
        tiles: &[(&Tree, Kind)],
        function: &Tree,
        is_indexed: bool,
        site: Site,
    ) -> Flow<Tree> {
        let index = [Type::U64; 2].map(|ty| self.ir.function.reg(ty));
        let first = is_indexed.then(|| Tree::array(&index.map(Value::Reg)));
        let kinds = Vec::from_iter(tiles.iter().map(|&(_, kind)| kind));
        let mut lambda = self.lambda(function, first, &kinds)?;
        lambda.params.splice(0..0, index);
        let from = tiles.iter().map(|(tile, _)| self.tile(tile));
        let from = from.collect::<Flow<_>>()?;
        let to = self.new_tile(result.ty, result.shape);
        self.tile_op(TileOp::Map(to, from, lambda), site)
    }

    /// `tile`, reduced to `shape`.
    pub fn reduce_tile(
        &mut self,
        (tile, kind): (&Tree, Kind),
        shape: [usize; 2],
        combine: &Tree,
        site: Site,
    ) -> Flow<Tree> {
        let lambda = self.lambda(combine, None, &[kind; 2])?;
        let (to, from) = (self.new_tile(kind.ty, shape), self.tile(tile)?);
        self.tile_op(TileOp::Reduce(to, from, lambda), site)
    }

    /// Stages a call of `function` with any `first` argument, and an element of each kind.
    fn lambda(&mut self, function: &Tree, first: Option<Tree>, kinds: &[Kind]) -> Flow<Lambda> {
        let params = Vec::from_iter(kinds.iter().map(|kind| self.ir.function.reg(kind.ty)));
        let elements =
            (kinds.iter().zip(&params)).map(|(kind, &param)| (kind.build)(&mut |_| param.into()));
        let (args, site) = (Vec::from_iter(first.into_iter().chain(elements)), self.site);
        let body = self.loop_body(|stage| {
            let result = stage.invoke(Place::Value(function.clone()), args.clone())?;
            stage.ir.push(Stmt::High(High::Yield(result.leaves()[0])));
            Ok(Tree::unit())
        })?;
        self.site = site;
        if body.iter().any(|stmt| stmt.any(&has_effect)) {
            return refuse(
                "the closure of a tile's method may run more than once for an element, and in any thread, so it may only compute and read; it cannot write, print, use atomics, warps or tiles, or wait",
            );
        }
        Ok(Lambda { params, body })
    }
}

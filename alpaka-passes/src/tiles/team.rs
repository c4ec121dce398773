//! The threads of a block, and where they keep the tiles.

use super::emit::{Run, advance, all, run_within, when, word};
use super::layout::{Grid, Layout, Spot, Walk};
use super::panel::Panel;
use alpaka_ir::kernel::{MatrixUnit, TileTarget};
use alpaka_ir::{Builder, DeviceKind, Op, RegionId, Site, Stmt, Tile, Value};
use std::collections::HashMap;

pub struct Team {
    pub target: TileTarget,
    pub is_for_checker: bool,
    /// A power of two.
    pub threads: usize,
    /// This one's number.
    pub thread: Value,
    pub layout: Layout,
    /// An array in each thread, for each tile that is held. Where all its subscripts are constant, it becomes registers.
    pub regions: HashMap<Tile, RegionId>,
}

impl Team {
    pub fn is_cpu(&self) -> bool {
        self.target.kind == DeviceKind::Cpu
    }

    pub fn is_gpu(&self) -> bool {
        matches!(self.target.kind, DeviceKind::Gpu | DeviceKind::Accelerator)
    }

    /// Whether it has CUDA's copies, and wide accesses to shared memory.
    pub fn has_copies(&self) -> bool {
        matches!(self.target.unit, MatrixUnit::Warps | MatrixUnit::Groups)
    }

    /// The longest run that is worth moving at once. A CPU's lanes take neighbours, and a checker must see each element.
    pub fn longest_run(&self) -> usize {
        if self.is_cpu() || self.is_for_checker {
            1
        } else {
            usize::MAX
        }
    }

    /// Whether a thread goes through so many elements without a loop.
    pub fn unrolls(&self, elements: usize) -> bool {
        elements
            <= match self.target.kind {
                _ if self.is_gpu() => 256,
                DeviceKind::Cpu => 4,
                _ => 32,
            }
    }

    /// What a checker is told of an access at `site`.
    pub fn noted(&self, site: Site) -> Option<Site> {
        self.is_for_checker.then_some(site)
    }

    pub fn grid(&self, layout: &Layout, shape: [usize; 2]) -> Grid {
        Grid::new(layout, shape, self.thread, self.threads)
    }

    pub fn held(&self, tile: Tile) -> Held<'_> {
        Held {
            team: self,
            tile,
            grid: self.grid(&self.layout, tile.shape),
        }
    }
}

/// A thread's part of a tile.
#[derive(Clone)]
pub struct Held<'a> {
    pub team: &'a Team,
    pub tile: Tile,
    pub grid: Grid,
}

/// A box of a tile that passes through a panel.
#[derive(Clone, Copy)]
pub struct Piece {
    /// A multiple of its shape.
    pub start: [Value; 2],
    pub shape: [usize; 2],
}

impl Piece {
    /// The one at this place among pieces of a shape.
    pub fn at(ir: &mut Builder, place: [Value; 2], shape: [usize; 2]) -> Self {
        let start = [0, 1].map(|d| ir.mul(place[d], word(shape[d])));
        Self { start, shape }
    }

    /// The spot as counted from its start. It is inside only if it is in the piece.
    fn relative(self, ir: &mut Builder, grid: &Grid, mut spot: Spot) -> Spot {
        let inside = [0, 1].map(|d| {
            let (start, len) = ((self.start[d], self.shape[d]), self.shape[d]);
            let (index, is_inside) = grid.axes[d].within(ir, spot.index[d], start, len);
            spot.index[d] = index;
            is_inside
        });
        spot.is_inside = all(ir, inside.into_iter().chain([spot.is_inside]));
        spot
    }
}

impl Held<'_> {
    pub fn is_unrolled(&self) -> bool {
        self.team.unrolls(self.grid.slots())
    }

    /// Through its elements one by one.
    pub fn walk(&self) -> Walk {
        Walk {
            along: 1,
            run: 1,
            is_unrolled: self.is_unrolled(),
        }
    }

    /// Through `grid` in runs, each of which is wholly inside or outside a piece of so many columns.
    pub fn walk_in_runs(&self, grid: &Grid, columns: usize) -> Walk {
        let most = grid.axes[1].run().min(self.team.longest_run());
        Walk {
            run: run_within(self.tile.ty, grid.axes[1].len | columns, most),
            ..self.walk()
        }
    }

    /// An extent of 1 serves all slots.
    fn address(&self, ir: &mut Builder, slots: [Value; 2]) -> Value {
        let size = self.tile.ty.size();
        let strides = [self.grid.axes[1].slots() * size, size];
        let first = ir.address(self.team.regions[&self.tile]);
        let dimensions = (0..2).filter(|&d| self.tile.shape[d] > 1);
        dimensions.fold(first, |pointer, d| {
            advance(ir, pointer, slots[d], strides[d])
        })
    }

    pub fn get(&self, ir: &mut Builder, slots: [Value; 2]) -> Value {
        let pointer = self.address(ir, slots);
        ir.op(self.tile.ty, Op::Load(pointer))
    }

    pub fn set(&self, ir: &mut Builder, slots: [Value; 2], value: Value) {
        let pointer = self.address(ir, slots);
        ir.push(Stmt::Store(pointer, value));
    }

    /// The element at a spot of `grid`, which may be larger than the tile. Beyond the tile it is zero.
    pub fn get_or_zero(&self, ir: &mut Builder, grid: &Grid, spot: Spot) -> Value {
        let larger = (0..2).filter(|&d| grid.axes[d].len > self.tile.shape[d]);
        let inside = larger.map(|d| grid.axes[d].is_below(ir, spot.index[d], self.tile.shape[d]));
        let inside = Vec::from_iter(inside);
        let is_inside = all(ir, inside);
        ir.guarded(is_inside, Value::of(self.tile.ty, 0), |ir| {
            self.get(ir, spot.slots)
        })
    }

    /// Writes a piece into a panel, of the tile as filled up to `shape` with zeros.
    pub fn write_piece(
        &self,
        ir: &mut Builder,
        shape: [usize; 2],
        piece: Piece,
        (panel, start): (Panel, Value),
    ) {
        let grid = self.team.grid(&self.team.layout, shape);
        let walk = self.walk_in_runs(&grid, piece.shape[1]);
        let is_first = grid.is_first_holder(ir);
        when(ir, is_first, |ir| {
            grid.each(ir, walk, &mut |ir, spot| {
                let relative = piece.relative(ir, &grid, spot);
                when(ir, relative.is_inside, |ir| {
                    let elements = Vec::from_iter((0..walk.run).map(|nth| {
                        let spot = spot.plus(ir, 1, nth);
                        self.get_or_zero(ir, &grid, spot)
                    }));
                    let run = Run::of(ir, &elements);
                    panel.put(ir, start, relative.index, 1, &run);
                })
            })
        });
    }

    /// Sets the elements of a piece from a panel.
    pub fn read_piece(&self, ir: &mut Builder, piece: Piece, (panel, start): (Panel, Value)) {
        let walk = self.walk_in_runs(&self.grid, piece.shape[1]);
        self.grid.each(ir, walk, &mut |ir, spot| {
            let relative = piece.relative(ir, &self.grid, spot);
            when(ir, relative.is_inside, |ir| {
                for nth in 0..walk.run {
                    let [spot, relative] = [spot, relative].map(|spot| spot.plus(ir, 1, nth));
                    let pointer = panel.address(ir, start, relative.index);
                    let element = ir.op(panel.ty, Op::Load(pointer));
                    let element = ir.cast(element, self.tile.ty);
                    self.set(ir, spot.slots, element);
                }
            })
        });
    }
}

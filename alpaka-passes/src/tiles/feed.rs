//! Copies an operand from a buffer into a panel, a *chunk* of its terms at a time.

use super::ahead::Ahead;
use super::emit::{
    PACK_BYTES, Run, advance, all, either, is_below, is_zero, matrix, matrix_with, repeat,
    run_within, when, word,
};
use super::layout::{Grid, Index, Layout, Walk};
use super::panel::Panel;
use super::survey::Source;
use super::team::Team;
use super::window::{Window, likely_lines};
use crate::inspect::Definitions;
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, CopyOp, MatrixOp, Op, Reg, Stmt, TensorMap, Tile, Type, Value,
    Var,
};

/// The most lines that one bulk copy takes.
const MOST_BULK_LINES: usize = 256;

#[derive(Clone)]
pub struct Feed<'a> {
    team: &'a Team,
    pub source: Source,
    tile: Tile,
    pub panel: Panel,
    /// The dimension of the terms.
    terms: usize,
    /// The box that is copied, as the threads share it.
    grid: Grid,
    walk: Walk,
    /// Its buffer as the bulk copy engine takes it, if that is to be used.
    bulk: Option<Bulk>,
}

#[derive(Clone)]
struct Bulk {
    map: TensorMap,
    operands: Vec<Value>,
    /// Those of its view in the buffer's further dimensions.
    indices: Vec<Value>,
}

/// Gives the address of a run, and how many of its bytes are there.
type RunSource<'a> = dyn Fn(&mut Builder, [Index; 2]) -> (Value, Value) + 'a;

/// One chunk, in one trip.
pub struct Chunk {
    window: Window,
    indices: Vec<Value>,
}

impl<'a> Feed<'a> {
    pub fn new(team: &'a Team, source: Source, tile: Tile, panel: Panel, terms: usize) -> Self {
        // A CPU's lanes must write neighbours.
        let along = if team.is_cpu() {
            panel.along
        } else {
            likely_lines(&source.patch, tile.ty)
        };
        let run = run_within(tile.ty, panel.shape[along], team.longest_run());
        let mut shape = tile.shape;
        shape[along] = shape[along].next_multiple_of(run);
        shape[terms] = panel.shape[terms];
        let layout = match team.is_cpu() {
            true => Layout::for_moving(
                team.threads,
                shape.map(usize::next_power_of_two),
                along,
                run,
            ),
            false => Layout::for_moving(team.threads, shape, along, run),
        };
        let grid = team.grid(&layout, shape);
        let is_unrolled = team.unrolls(grid.slots());
        Self {
            team,
            source,
            tile,
            panel,
            terms,
            grid,
            walk: Walk {
                along,
                run,
                is_unrolled,
            },
            bulk: None,
        }
    }

    /// Lets it use the bulk copy engine, if its view is two dimensions of a parameter.
    pub fn try_bulk(&mut self, params: &[Reg], definitions: &Definitions) {
        let (patch, along) = (self.source.patch, self.walk.along);
        let (mut data, mut strides, mut indices) =
            (patch.data, vec![patch.strides[1 - along]], Vec::new());
        while let Some(Op::Offset {
            base,
            index,
            stride,
            ..
        }) = definitions.get(data)
        {
            data = base;
            strides.push(stride);
            indices.push(index);
        }
        let operands = [
            &[data, patch.extents[along], patch.extents[1 - along]][..],
            &strides,
        ]
        .concat();
        let is_param = |value: &Value| matches!(value, Value::Reg(reg) if params.contains(reg));
        let map = TensorMap {
            rank: 2 + indices.len(),
            element_bytes: self.tile.ty.size(),
            lines: self.panel.lines(),
        };
        let fits = map.rank <= 5 && map.lines <= MOST_BULK_LINES && operands.iter().all(is_param);
        self.bulk = (fits && self.is_verbatim() && self.panel.is_swizzled && !self.is_padded())
            .then_some(Bulk {
                map,
                operands,
                indices,
            });
    }

    pub fn is_bulk(&self) -> bool {
        self.bulk.is_some()
    }

    /// Whether the panel takes the bytes as they are.
    fn is_verbatim(&self) -> bool {
        (self.panel.ty, self.panel.along) == (self.tile.ty, self.walk.along)
    }

    /// Whether the last chunk has terms that the tile lacks.
    fn is_padded(&self) -> bool {
        !self.tile.shape[self.terms].is_multiple_of(self.panel.shape[self.terms])
    }

    /// The chunk with this number. `at_trip` gives what a value is in its trip.
    pub fn chunk(
        &self,
        ir: &mut Builder,
        number: Value,
        at_trip: &dyn Fn(&mut Builder, Value) -> Value,
    ) -> Chunk {
        let mut patch = self.source.patch;
        patch
            .values_mut()
            .for_each(|value| *value = at_trip(ir, *value));
        let first = ir.mul(number, word(self.panel.shape[self.terms]));
        let wide = ir.cast(first, Type::U64);
        patch.origin[self.terms] = ir.add(patch.origin[self.terms], wide);
        let left = ir.sub(word(self.tile.shape[self.terms]), first);
        let indices = self.bulk.iter().flat_map(|bulk| &bulk.indices);
        Chunk {
            indices: indices.map(|&index| at_trip(ir, index)).collect(),
            window: Window {
                patch,
                ty: self.tile.ty,
                cut: self.is_padded().then_some((self.terms, left)),
                site: self.team.noted(self.source.site),
            },
        }
    }

    /// Copies a chunk to the panel at `start`.
    pub fn copy(&self, ir: &mut Builder, chunk: &Chunk, start: Value) {
        let is_first = self.grid.is_first_holder(ir);
        when(ir, is_first, |ir| {
            chunk
                .window
                .read(ir, &self.grid, self.walk, &|ir, spot, run| {
                    self.panel.put(ir, start, spot.index, self.walk.along, &run)
                })
        });
    }

    /// Where a chunk is in its buffer, if it `exists`.
    pub fn ahead(&self, ir: &mut Builder, chunk: &Chunk, exists: Value) -> Ahead {
        let (patch, shape) = (chunk.window.patch, self.grid.shape());
        let along = likely_lines(&patch, self.tile.ty);
        Ahead {
            exists,
            corner: (0..2).fold(patch.data, |pointer, d| {
                ir.offset(pointer, patch.origin[d], patch.strides[d])
            }),
            stride: patch.strides[1 - along],
            lines: shape[1 - along],
            line_bytes: shape[along] * self.tile.ty.size(),
        }
    }

    /// The registers that hold a thread's part of a chunk.
    pub fn registers(&self) -> usize {
        (self.grid.slots() * self.tile.ty.size()).div_ceil(4)
    }

    /// Variables for those: the words of each run.
    pub fn new_variables(&self, ir: &mut Builder) -> Vec<Vec<Var>> {
        let (ty, count) = Run::form(self.tile.ty, self.walk.run);
        let runs = 0..self.grid.slots() / self.walk.run;
        runs.map(|_| (0..count).map(|_| ir.function.var(ty)).collect())
            .collect()
    }

    /// The number of the run in these slots, which are constant.
    fn run_at(&self, slots: [Value; 2]) -> usize {
        let (slots, along) = (
            slots.map(|slot| slot.known().unwrap_or(0) as usize),
            self.walk.along,
        );
        (slots[1 - along] * self.grid.axes[along].slots() + slots[along]) / self.walk.run
    }

    pub fn is_plain(&self, ir: &mut Builder, chunk: &Chunk) -> Value {
        chunk.window.is_plain(ir, self.grid.shape(), self.walk)
    }

    /// The first half of the copy of a chunk that [is plain](Self::is_plain). Its loads are under way until the second.
    pub fn fetch(&self, ir: &mut Builder, chunk: &Chunk, variables: &[Vec<Var>]) {
        let (window, walk) = (&chunk.window, self.unrolled(true));
        window.read_plainly(ir, &self.grid, walk, &|ir, spot, run| {
            let words = variables[self.run_at(spot.slots)].iter().zip(run.words);
            ir.extend(words.map(|(&var, value)| Stmt::Set(var, value)));
        });
    }

    /// The second half.
    pub fn deliver(&self, ir: &mut Builder, variables: &[Vec<Var>], start: Value) {
        let is_first = self.grid.is_first_holder(ir);
        self.grid.each(ir, self.unrolled(true), &mut |ir, spot| {
            let is_written = ir.and(is_first, spot.is_inside);
            when(ir, is_written, |ir| {
                let words = variables[self.run_at(spot.slots)].iter();
                let run = Run {
                    ty: self.tile.ty,
                    words: words.map(|&var| ir.get(var)).collect(),
                };
                self.panel.put(ir, start, spot.index, self.walk.along, &run);
            })
        });
    }

    /// The same feed, whose copies are loops.
    pub fn rolled(&self) -> Self {
        Self {
            walk: self.unrolled(false),
            ..self.clone()
        }
    }

    fn unrolled(&self, is_unrolled: bool) -> Walk {
        Walk {
            is_unrolled,
            ..self.walk
        }
    }

    /// Starts a copy that goes on by itself, where the chunk allows that, and else makes it now.
    /// If it [is bulk](Self::is_bulk), the first thread arrives at the signal, and the variable is set if the threads copy after all.
    pub fn start(
        &self,
        ir: &mut Builder,
        chunk: &Chunk,
        start: Value,
        signal: Option<(Value, Var)>,
    ) {
        if !self.is_verbatim() {
            return self.copy(ir, chunk, start);
        }
        let window = &chunk.window;
        let unusually = |ir: &mut Builder| self.start_unusual(ir, window, start);
        if let Some((bulk, (signal, threads_copy))) = self.bulk.as_ref().zip(signal) {
            let is_bulk = self.start_bulk(ir, bulk, chunk, start, signal);
            let instead = |ir: &mut Builder| {
                ir.push(Stmt::Set(threads_copy, Value::bool(true)));
                unusually(ir)
            };
            return either(ir, is_bulk, |_| {}, instead);
        }
        let (walk, bytes) = (self.walk, self.walk.run * self.tile.ty.size());
        let is_plain = window.is_plain(ir, self.grid.shape(), walk);
        let is_plain = ir.and(is_plain, Value::bool(bytes >= 4));
        let plainly = |ir: &mut Builder| {
            self.start_runs(ir, &self.grid, walk, start, &|ir, index| {
                (window.plain_address(ir, index, walk.along), word(bytes))
            })
        };
        either(ir, is_plain, plainly, unusually);
    }

    fn start_runs(
        &self,
        ir: &mut Builder,
        grid: &Grid,
        walk: Walk,
        start: Value,
        read: &RunSource<'_>,
    ) {
        let op = MatrixOp::Copy(CopyOp::Start(walk.run * self.tile.ty.size()));
        let is_first = grid.is_first_holder(ir);
        grid.each(ir, walk, &mut |ir, spot| {
            let is_copied = ir.and(is_first, spot.is_inside);
            when(ir, is_copied, |ir| {
                let (to, (from, bytes)) = (
                    self.panel.address(ir, start, spot.index),
                    read(ir, spot.index),
                );
                matrix(ir, op, &[to, from, bytes]);
            })
        });
    }

    /// For a chunk that reaches past an edge, or is not aligned.
    fn start_unusual(&self, ir: &mut Builder, window: &Window, start: Value) {
        let (size, along) = (self.tile.ty.size(), self.walk.along);
        let with_edges = |ir: &mut Builder, grid: &Grid, run: usize| {
            let walk = Walk {
                along,
                run,
                is_unrolled: false,
            };
            self.start_runs(ir, grid, walk, start, &|ir, index| {
                let (has, address) = (window.has(ir, index), window.address(ir, index));
                let place = window.place(ir, index)[along];
                let left = ir.sub(window.patch.extents[along], place);
                let len = ir.binary(BinaryOp::Min, left, Value::index(run));
                let mut len = if run == 1 {
                    word(1)
                } else {
                    ir.cast(len, Type::U32)
                };
                if let Some((_, end)) = window.cut.filter(|cut| cut.0 == along) {
                    let first = index[along].whole(ir);
                    let before_cut = ir.sub(end, first);
                    len = ir.binary(BinaryOp::Min, len, before_cut);
                }
                let bytes = ir.mul(len, word(size));
                (
                    ir.select(has, address, window.patch.data),
                    ir.select(has, bytes, word(0)),
                )
            })
        };
        if size >= 4 {
            let layout = Layout::for_moving(self.team.threads, self.grid.shape(), along, 1);
            return with_edges(ir, &self.team.grid(&layout, self.grid.shape()), 1);
        }
        let is_aligned = window.is_aligned(ir, self.walk);
        let is_aligned = ir.and(is_aligned, Value::bool(self.walk.run * size >= 4));
        let singly = |ir: &mut Builder| {
            let is_first = self.grid.is_first_holder(ir);
            when(ir, is_first, |ir| {
                window.read_singly(ir, &self.grid, self.walk, &|ir, spot, run| {
                    self.panel.put(ir, start, spot.index, along, &run)
                })
            })
        };
        either(
            ir,
            is_aligned,
            |ir| with_edges(ir, &self.grid, self.walk.run),
            singly,
        );
    }

    /// Gives whether the engine has taken the chunk.
    fn start_bulk(
        &self,
        ir: &mut Builder,
        bulk: &Bulk,
        chunk: &Chunk,
        start: Value,
        signal: Value,
    ) -> Value {
        let (along, origin) = (self.walk.along, chunk.window.patch.origin);
        let coordinates = [&[origin[along], origin[1 - along]][..], &chunk.indices].concat();
        // With room for the extent of a panel.
        let bits = coordinates
            .iter()
            .fold(Value::index(0), |bits, &more| ir.or(bits, more));
        let are_small = is_below(ir, bits, Value::index(1 << 30));
        let size = self.tile.ty.size();
        let follows = ir.compare(
            CompareOp::Eq,
            chunk.window.patch.strides[along],
            Value::index(size),
        );
        let odd = ir.and(origin[along], Value::index(PACK_BYTES / size - 1));
        let is_even = is_zero(ir, odd);
        let op = MatrixOp::Copy(CopyOp::CanMap(bulk.map));
        let can_map = matrix_with(ir, op, &bulk.operands, (Type::Bool, 1))[0];
        let is_bulk = all(ir, [can_map, follows, are_small, is_even]);
        let is_first = is_zero(ir, self.team.thread);
        when(ir, is_first, |ir| {
            let bytes = ir.select(is_bulk, word(self.panel.bytes()), word(0));
            matrix(ir, MatrixOp::Copy(CopyOp::Arrive), &[signal, bytes]);
            when(ir, is_bulk, |ir| {
                repeat(ir, self.panel.blocks(), true, &mut |ir, block| {
                    let mut corner =
                        Vec::from_iter(coordinates.iter().map(|&wide| ir.cast(wide, Type::U32)));
                    let before = ir.mul(block, word(self.panel.width));
                    corner[0] = ir.add(corner[0], before);
                    let to = advance(ir, start, block, self.panel.block_bytes());
                    let operands = [&bulk.operands[..], &[to, signal], &corner].concat();
                    matrix(ir, MatrixOp::Copy(CopyOp::Bulk(bulk.map)), &operands);
                })
            })
        });
        is_bulk
    }
}

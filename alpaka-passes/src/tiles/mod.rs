//! Lowers the operations on tiles to what each thread of the block does.
//!
//! | File | Decides |
//! | --- | --- |
//! | `survey.rs` | which tiles the threads hold, and which a product reads from their buffers itself |
//! | `plan.rs`, `layout.rs`, `team.rs` | the block, and which thread holds which element |
//! | `elements.rs`, `reduce.rs`, `window.rs` | all operations but the product |
//! | `supply.rs`, `panel.rs`, `scratch.rs` | how a product's operands are cut to fit shared memory, and lie there |
//! | `stream.rs`, `trips.rs`, `feed.rs`, `ahead.rs` | when and how they are copied |
//! | `product/` | the arithmetic |

mod ahead;
mod elements;
mod emit;
mod feed;
mod layout;
mod panel;
mod plan;
mod product;
mod reduce;
mod scratch;
mod stream;
mod supply;
mod survey;
mod team;
mod trips;
mod window;

pub use plan::threads;

use crate::edit::reopen;
use crate::inspect::Definitions;
use alpaka_ir::kernel::{MatrixUnit, Staged, TileTarget};
use alpaka_ir::{
    Builder, For, Function, High, Op, Position, SWIZZLE_BYTES, Space, Stmt, TileOp, TileStmt, Type,
};
use product::{Method, Multiplier, Product};
use scratch::Scratch;
use std::cell::Cell;
use std::collections::HashMap;
use stream::Stream;
use supply::{Demand, Supply, Timing};
use survey::{Survey, operations};
use team::Team;
use trips::{Dependence, Trips};

/// Shared memory that is left for the flags of faults, for signals, and for a driver's padding.
const RESERVED_BYTES: usize = 2048;

/// The most that a block's only thread keeps in its own memory. Further tiles are in the block's.
const MOST_LOCAL_BYTES: usize = 192 << 10;

/// With at most so many registers for sums in each thread, a GPU's compute unit should hold [`RESIDENT_THREADS`].
const FEW_SUM_REGISTERS: usize = 64;
const RESIDENT_THREADS: usize = 512;

/// The most operands that get a map for the bulk copy engine, and the most other parameters then. All must fit 4 KiB.
const MOST_MAPS: usize = 8;
const MOST_PARAMS_BESIDE_MAPS: usize = 256;

/// Lowers `function`, which was taken from `staged`, for blocks of `threads`: a power of two.
pub fn lower(function: Function, staged: &Staged, target: TileTarget, threads: usize) -> Function {
    let (mut ir, mut body) = reopen(function);
    survey::drop_copies(&mut body);
    let survey = Survey::of(&body, staged.is_for_checker);
    let thread = ir.op(Type::U32, Op::Position(Position::Thread));
    let mut team = Team {
        target,
        is_for_checker: staged.is_for_checker,
        threads,
        thread: emit::remainder(&mut ir, thread, threads),
        layout: plan::layout(&body, &survey, target, threads),
        regions: HashMap::new(),
    };
    place_tiles(&mut ir.function, &mut team, &survey, staged.is_portable);
    let blocks = ask_for_registers(&mut ir.function, &team, &body);
    let align = match target.unit {
        MatrixUnit::Groups => 8 * SWIZZLE_BYTES,
        _ => SWIZZLE_BYTES,
    };
    let mut room = target.shared_bytes / blocks;
    // A launch may want as much again.
    if ir.function.regions.iter().any(|region| region.is_dynamic) {
        room /= 2;
    }
    let taken = ir.function.bytes_in(Space::Shared) + RESERVED_BYTES;
    let (region, used) = (ir.function.region(Space::Shared, 0, align), Cell::new(1));
    let scratch = Scratch {
        region,
        start: 0,
        // It would rather share a compute unit with fewer blocks than go without.
        end: room
            .saturating_sub(taken)
            .max(target.shared_bytes.saturating_sub(taken) / 4),
        align,
        used: &used,
    };
    let lowering = Lowering {
        team: &team,
        survey: &survey,
        definitions: Definitions::of(&body),
        maps_left: Cell::new(MOST_MAPS),
    };
    lowering.body(&mut ir, &body, scratch, &[]);
    let region = &mut ir.function.regions[region.0];
    (region.size, region.is_read_unwritten) = (used.get(), true);
    ir.function.here = None;
    ir.finish()
}

/// Gives each tile that is held its region.
fn place_tiles(function: &mut Function, team: &mut Team, survey: &Survey, is_portable: bool) {
    let mut local_bytes = 0;
    for &(tile, home) in &survey.held {
        let region = team.regions.get(&home).copied().unwrap_or_else(|| {
            let bytes = team.held(tile).grid.slots() * tile.ty.size();
            let is_shared =
                is_portable || (team.threads == 1 && local_bytes + bytes > MOST_LOCAL_BYTES);
            local_bytes += if is_shared { 0 } else { bytes };
            let space = if is_shared {
                Space::Shared
            } else {
                Space::Local
            };
            let region = function.region(space, bytes, tile.ty.size());
            // That is the padding. SPIR-V would clear such an array, which takes LLVM minutes to compile.
            function.regions[region.0].is_read_unwritten = team.is_for_checker;
            region
        });
        team.regions.insert(tile, region);
    }
}

/// Says how many threads should share a compute unit, unless the user has. Gives the blocks that then share its shared memory.
fn ask_for_registers(function: &mut Function, team: &Team, body: &[Stmt]) -> usize {
    let mut sums = Vec::from_iter(plan::products(body).iter().map(|product| product.sum));
    sums.sort_by_key(|sum| sum.id);
    sums.dedup();
    let registers = sums
        .iter()
        .map(|&sum| team.held(sum).grid.slots() * sum.ty.size() / 4);
    let wanted = match registers.sum() {
        0 => return 1,
        1..=FEW_SUM_REGISTERS => RESIDENT_THREADS,
        _ => RESIDENT_THREADS / 2,
    };
    let resident = *function.resident_threads.get_or_insert(wanted as u32) as usize;
    // Only CUDA lets one block have all of it.
    if team.has_copies() {
        (resident / team.threads).max(1)
    } else {
        1
    }
}

struct Lowering<'a> {
    team: &'a Team,
    survey: &'a Survey,
    definitions: Definitions,
    maps_left: Cell<usize>,
}

fn product_of(stmt: &Stmt) -> Option<Product> {
    match stmt {
        Stmt::High(High::Tile(tile)) => Product::of(&tile.op),
        _ => None,
    }
}

impl<'a> Lowering<'a> {
    /// `streams` has those that were opened before the loop whose body this is, by the positions of their products.
    fn body(
        &self,
        ir: &mut Builder,
        body: &[Stmt],
        scratch: Scratch<'_>,
        streams: &[(usize, Stream<'_>)],
    ) {
        for (position, stmt) in body.iter().enumerate() {
            if let Some((_, stream)) = streams.iter().find(|stream| stream.0 == position) {
                stream.run(ir, scratch);
                continue;
            }
            match stmt {
                Stmt::High(High::Tile(tile)) => self.operation(ir, tile, scratch),
                Stmt::High(High::For(counted))
                    if counted.body.iter().any(|stmt| product_of(stmt).is_some())
                        && let Some(trips) = Trips::of(counted) =>
                {
                    self.counted(ir, &trips, scratch)
                }
                _ if operations(std::slice::from_ref(stmt)).is_empty() => ir.push(stmt.clone()),
                _ => {
                    let mut stmt = stmt.clone();
                    for body in stmt.bodies_mut() {
                        *body = ir.nested(|ir| self.body(ir, body, scratch, &[]));
                    }
                    ir.push(stmt);
                }
            }
        }
    }

    fn operation(
        &self,
        ir: &mut Builder,
        &TileStmt { ref op, site }: &TileStmt,
        scratch: Scratch<'_>,
    ) {
        let held = |tile| self.team.held(tile);
        ir.function.here = (!ir.function.sites.is_empty()).then_some(site);
        match *op {
            TileOp::Load(to, _) | TileOp::Transpose(to, _)
                if !self.team.regions.contains_key(&to) => {}
            TileOp::Transpose(to, _) if let Some(source) = self.survey.sources.get(&to) => {
                held(to).load(ir, source.patch, source.site)
            }
            TileOp::Load(to, patch) => held(to).load(ir, patch, site),
            TileOp::Store(patch, from) => held(from).store(ir, patch, site),
            TileOp::Copy(to, from) => held(to).copy(ir, &held(from)),
            TileOp::Transpose(to, from) => held(to).transpose(ir, &held(from), scratch),
            TileOp::Map(to, ref from, ref lambda) => {
                held(to).map(ir, &Vec::from_iter(from.iter().copied().map(held)), lambda)
            }
            TileOp::Reduce(to, from, ref lambda) => {
                held(to).reduce(ir, &held(from), lambda, scratch)
            }
            TileOp::Product { .. } => {
                let (Some(product), mut rest) = (Product::of(op), scratch) else {
                    return;
                };
                let stream = self.stream(ir, product, None, &mut rest, scratch.room());
                stream.open(ir);
                stream.run(ir, rest);
                stream.close(ir);
            }
        }
    }

    /// A loop with products in its own body. Those whose operands are known some trips ahead get their streams before it.
    fn counted(&self, ir: &mut Builder, trips: &Trips<'_>, scratch: Scratch<'_>) {
        let counted = trips.counted;
        let is_foreseen = |product: &Product| {
            let mut sources = product
                .operands
                .iter()
                .filter_map(|tile| self.survey.sources.get(tile));
            sources.all(|source| trips.dependence(&source.patch) != Dependence::Unknown)
        };
        let products = counted.body.iter().enumerate();
        let products = products
            .filter_map(|(position, stmt)| Some((position, product_of(stmt).filter(is_foreseen)?)));
        let products = Vec::from_iter(products);
        let is_alone = trips.operations.iter().all(|stmt| {
            matches!(stmt.op, TileOp::Load(..) | TileOp::Product { .. })
                || stmt
                    .op
                    .result()
                    .is_some_and(|tile| self.survey.sources.contains_key(&tile))
        });
        // The loop's other operations need some too, and the sums of cooperative matrices more.
        let left_free = match (is_alone && trips.products() == 1, self.team.target.unit) {
            (true, _) => 0,
            _ if trips.products() > products.len() => scratch.room() / 2,
            (_, MatrixUnit::Cooperative(_)) => scratch.room() / 3,
            _ => (scratch.room() / 4).min(2 * RESERVED_BYTES),
        };
        let (mut rest, mut streams) = (scratch, Vec::new());
        for (nth, &(position, product)) in products.iter().enumerate() {
            let budget = rest.room().saturating_sub(left_free) / (products.len() - nth);
            let stream = self.stream(ir, product, Some(trips), &mut rest, budget);
            stream.open(ir);
            streams.push((position, stream));
        }
        let body = ir.nested(|ir| self.body(ir, &counted.body, rest, &streams));
        ir.push(Stmt::High(High::For(For {
            body,
            stays_rolled: true,
            ..*counted
        })));
        streams.iter().for_each(|(_, stream)| stream.close(ir));
    }

    fn stream<'b>(
        &self,
        ir: &mut Builder,
        product: Product,
        trips: Option<&'b Trips<'b>>,
        scratch: &mut Scratch<'b>,
        budget: usize,
    ) -> Stream<'b>
    where
        'a: 'b,
    {
        let multiplier = Multiplier::new(ir, self.team, product);
        let demand = Demand {
            team: self.team,
            survey: self.survey,
            multiplier: &multiplier,
            trips,
            scratch: *scratch,
            budget,
        };
        let mut supplies = demand.choose();
        let may_be_bulk = matches!(multiplier.method, Method::Groups(_))
            && supplies.timing == Timing::Async
            && trips.is_none_or(|trips| !trips.has_checks)
            && ir.function.params.len() <= MOST_PARAMS_BESIDE_MAPS;
        for supply in &mut supplies.sides {
            if let (Supply::Fetched(feed), true, 1..) = (supply, may_be_bulk, self.maps_left.get())
            {
                feed.try_bulk(&ir.function.params, &self.definitions);
                self.maps_left
                    .update(|left| left - usize::from(feed.is_bulk()));
            }
        }
        Stream::new(ir, (self.team, multiplier), supplies, trips, scratch)
    }
}

//! Takes a product through its chunks, and those of all the trips of its loop, with the copies ahead of the arithmetic.
//!
//! Each chunk is one *step*. With [`Timing::Async`], a step is:
//!
//! ```text
//! wait for the thread's own copies of this chunk
//! barrier                       all have those, and are done with the chunk before
//! start the copies of a later chunk, into the panels that are now free
//! multiply this chunk
//! ```
//!
//! With `mma.sync`, half the warps start their copies after they have multiplied, so that the tensor cores never idle.
//! With [`Timing::Registers`], a step loads the next chunk before it multiplies, and writes that to the panels after.
//!
//! A group's product may *lag*: it then runs on into the next step, so its panels are free one step later.
//!
//! A block ends at a barrier if one of its threads has failed a check. So each step has one before it uses the whole warp.
//! Neither a bulk copy nor a lagging product may outlast its block, and a loop with checks gets none.

use super::ahead::Ahead;
use super::emit::{advance, all, either, is_zero, matrix, quotient, remainder, repeat, when, word};
use super::feed::{Chunk, Feed};
use super::plan::GROUP_THREADS;
use super::product::{Method, Multiplier, Operand, for_side};
use super::scratch::Scratch;
use super::supply::{Supplies, Supply, Timing};
use super::team::{Piece, Team};
use super::trips::Trips;
use alpaka_ir::kernel::MatrixUnit;
use alpaka_ir::{BinaryOp, Builder, CompareOp, CopyOp, MatrixOp, Stmt, Type, Value, Var};

const SIGNAL_BYTES: usize = 8;

/// The index of a trip, if there is a loop, and a number of steps from its start.
type Position = (Option<Value>, Value);

/// A chunk on its way through registers.
struct Fetched {
    /// Whether it was plain, and so is there.
    is_there: Value,
    /// For each side that is fetched, the words of each run.
    words: Vec<Vec<Vec<Var>>>,
}

pub struct Stream<'a> {
    team: &'a Team,
    multiplier: Multiplier<'a>,
    supplies: Supplies<'a>,
    trips: Option<&'a Trips<'a>>,
    /// Whether the matrix unit keeps the sum from the first trip to the last.
    keeps_sum: bool,
    lags: bool,
    /// For each side, its first panel and the bytes to the next.
    rings: [(Value, usize); 2],
    /// One for each stage, if there are bulk copies.
    signals: Option<Value>,
    /// That of this step.
    stage: Var,
    /// The parity of the signals' phases, which changes with each round of the ring.
    parity: Var,
    /// Whether the threads write any panel, and not only the bulk copy engine.
    threads_copy: Var,
    /// What was free before it took its panels.
    outer: Scratch<'a>,
}

fn copy(ir: &mut Builder, op: CopyOp, operands: &[Value]) {
    matrix(ir, MatrixOp::Copy(op), operands);
}

impl<'a> Stream<'a> {
    pub fn new(
        ir: &mut Builder,
        (team, multiplier): (&'a Team, Multiplier<'a>),
        supplies: Supplies<'a>,
        trips: Option<&'a Trips<'a>>,
        scratch: &mut Scratch<'a>,
    ) -> Self {
        let outer = *scratch;
        let rings = supplies.sides.each_ref().map(|supply| {
            let each = supply
                .panel()
                .map_or(0, |panel| scratch.rounded(panel.bytes()));
            (
                scratch.take(ir, each * supply.panels(supplies.stages)),
                each,
            )
        });
        let is_alone = trips.is_none_or(|trips| trips.products() == 1);
        let is_only_use = trips.is_none_or(|trips| trips.mentions(multiplier.product.sum) == 1);
        let is_cooperative = matches!(multiplier.method, Method::Cooperative(_));
        let mut stream = Self {
            // A cooperative sum passes through the memory of the panels, so nothing else of the loop's may be there.
            keeps_sum: is_only_use && (is_alone || !is_cooperative),
            lags: matches!(multiplier.method, Method::Groups(_))
                && is_alone
                && is_only_use
                && trips.is_none_or(|trips| !trips.has_checks)
                && supplies.stages > 2
                && (supplies.sides.iter())
                    .all(|supply| matches!(supply, Supply::Fetched(_) | Supply::Resident(_))),
            team,
            multiplier,
            supplies,
            trips,
            rings,
            signals: None,
            stage: ir.function.var(Type::U32),
            parity: ir.function.var(Type::U32),
            threads_copy: ir.function.var(Type::Bool),
            outer,
        };
        if stream.bulk_feeds() > 0 {
            stream.signals = Some(scratch.take(ir, stream.supplies.stages * SIGNAL_BYTES));
        }
        stream
    }

    /// The sides that are fetched.
    fn feeds(&self) -> impl Iterator<Item = (usize, &Feed<'a>)> {
        let sides = self.supplies.sides.iter().enumerate();
        sides.filter_map(|(side, supply)| match supply {
            Supply::Fetched(feed) => Some((side, feed)),
            _ => None,
        })
    }

    fn bulk_feeds(&self) -> usize {
        self.feeds().filter(|(_, feed)| feed.is_bulk()).count()
    }

    /// How many steps the copies are ahead.
    fn lead(&self) -> usize {
        match self.supplies.timing {
            Timing::Direct => 0,
            Timing::Registers => 1,
            Timing::Async => (self.supplies.stages - 1 - usize::from(self.lags)).max(1),
        }
    }

    fn panel_at(&self, ir: &mut Builder, side: usize, stage: Value) -> Value {
        let (first, each) = self.rings[side];
        match self.supplies.sides[side] {
            Supply::Fetched(_) => advance(ir, first, stage, each),
            _ => first,
        }
    }

    fn signal_at(&self, ir: &mut Builder, stage: Value) -> Option<Value> {
        self.signals
            .map(|first| advance(ir, first, stage, SIGNAL_BYTES))
    }

    /// Lets the first thread do `op` to each signal.
    fn to_each_signal(&self, ir: &mut Builder, op: CopyOp) {
        let is_first = is_zero(ir, self.team.thread);
        when(ir, is_first, |ir| {
            for stage in 0..self.supplies.stages {
                let signal = self.signal_at(ir, word(stage));
                copy(ir, op, signal.as_slice());
            }
        });
    }

    /// Whether there is a chunk so many `steps` from the start of the trip with `index`, and what makes a feed's part of it.
    fn locate(
        &self,
        ir: &mut Builder,
        (index, steps): Position,
    ) -> (Value, impl Fn(&mut Builder, &Feed<'_>) -> Chunk + use<'a>) {
        let chunks = self.supplies.chunks;
        let (later, number) = (quotient(ir, steps, chunks), remainder(ir, steps, chunks));
        let number = if chunks == 1 { word(0) } else { number };
        let trip =
            (self.trips.zip(index)).map(|(trips, index)| (trips, trips.later(ir, index, later)));
        let exists = trip.map_or_else(|| is_zero(ir, later), |(_, (_, exists))| exists);
        let chunk_of = move |ir: &mut Builder, feed: &Feed<'_>| {
            feed.chunk(ir, number, &|ir, value| match trip {
                Some((trips, (index, _))) => trips.value_at(ir, value, index),
                None => value,
            })
        };
        (exists, chunk_of)
    }

    /// Runs `work` if there is such a chunk.
    fn with_chunk(
        &self,
        ir: &mut Builder,
        position: Position,
        work: impl FnOnce(&mut Builder, &dyn Fn(&mut Builder, &Feed<'_>) -> Chunk),
    ) {
        let (exists, chunk_of) = self.locate(ir, position);
        when(ir, exists, |ir| work(ir, &chunk_of));
    }

    /// What the CPU's vector code should ask for while it multiplies the chunk at a position.
    fn ahead(&self, ir: &mut Builder, (index, steps): Position) -> Vec<Ahead> {
        if !matches!(self.team.target.unit, MatrixUnit::Vectors { .. }) {
            return Vec::new();
        }
        let next = ir.add(steps, word(1));
        let (exists, chunk_of) = self.locate(ir, (index, next));
        let each = self.feeds().map(|(_, feed)| {
            let chunk = chunk_of(ir, feed);
            feed.ahead(ir, &chunk, exists)
        });
        each.collect()
    }

    /// Starts the copies of a chunk, whose step has this stage.
    fn start_copies(&self, ir: &mut Builder, position: Position, stage: Value) {
        self.with_chunk(ir, position, |ir, chunk_of| {
            for (side, feed) in self.feeds() {
                let (chunk, start) = (chunk_of(ir, feed), self.panel_at(ir, side, stage));
                match self.supplies.timing {
                    Timing::Direct => feed.copy(ir, &chunk, start),
                    // Only the first chunk comes here, and those that are not plain.
                    Timing::Registers => feed.rolled().copy(ir, &chunk, start),
                    Timing::Async => {
                        let signal = self.signal_at(ir, stage);
                        feed.start(ir, &chunk, start, signal.zip(Some(self.threads_copy)))
                    }
                }
            }
        });
        if self.supplies.timing == Timing::Async {
            copy(ir, CopyOp::Commit, &[]);
        }
    }

    /// Starts to load a chunk into registers if it is plain on both sides.
    ///
    /// With a further branch after the loads, or old values in the registers, compilers would wait for the loads to move their results.
    fn fetch(&self, ir: &mut Builder, position: Position) -> Fetched {
        let words = Vec::from_iter(self.feeds().map(|(_, feed)| feed.new_variables(ir)));
        let is_fetched = ir.function.var(Type::Bool);
        let variables = words.iter().flatten().flatten().chain([&is_fetched]);
        ir.extend(variables.map(|&var| Stmt::Set(var, Value::of(var.ty, 0))));
        self.with_chunk(ir, position, |ir, chunk_of| {
            let chunks = Vec::from_iter(self.feeds().map(|(_, feed)| (feed, chunk_of(ir, feed))));
            let each = Vec::from_iter(chunks.iter().map(|(feed, chunk)| feed.is_plain(ir, chunk)));
            let are_plain = all(ir, each);
            ir.push(Stmt::Set(is_fetched, are_plain));
            when(ir, are_plain, |ir| {
                for ((feed, chunk), words) in chunks.iter().zip(&words) {
                    feed.fetch(ir, chunk, words);
                }
            })
        });
        let is_there = ir.get(is_fetched);
        Fetched { is_there, words }
    }

    /// Writes what was fetched into the panels of this stage.
    fn deliver(&self, ir: &mut Builder, fetched: &Fetched, stage: Value) {
        for ((side, feed), words) in self.feeds().zip(&fetched.words) {
            let start = self.panel_at(ir, side, stage);
            feed.deliver(ir, words, start);
        }
    }

    /// Makes a thread's accesses so far seen by the engines, after the next barrier.
    fn fence(&self, ir: &mut Builder) {
        if matches!(self.multiplier.method, Method::Groups(_)) {
            copy(ir, CopyOp::ProxyFence, &[]);
        }
    }

    /// What comes before the loop.
    pub fn open(&self, ir: &mut Builder) {
        if self.keeps_sum {
            self.multiplier.enter(ir, self.outer);
        }
        ir.extend([self.stage, self.parity].map(|var| Stmt::Set(var, word(0))));
        ir.push(Stmt::Barrier);
        if self.signals.is_some() {
            self.to_each_signal(ir, CopyOp::OpenSignal(self.bulk_feeds()));
            self.fence(ir);
            ir.push(Stmt::Barrier);
        }
        let threads_copy = self.supplies.sides.iter().any(|supply| match supply {
            Supply::Fetched(feed) => !feed.is_bulk(),
            Supply::Staged(..) => true,
            Supply::Resident(_) | Supply::Held(_) => false,
        });
        ir.push(Stmt::Set(self.threads_copy, Value::bool(threads_copy)));
        let start = self.trips.map(|trips| trips.counted.start);
        repeat(ir, self.lead(), false, &mut |ir, step| {
            self.start_copies(ir, (start, step), step)
        });
        for (side, supply) in self.supplies.sides.iter().enumerate() {
            if let Supply::Resident(feed) = supply {
                self.with_chunk(ir, (start, word(0)), |ir, chunk_of| {
                    let chunk = chunk_of(ir, feed);
                    feed.copy(ir, &chunk, self.rings[side].0);
                });
                self.fence(ir);
            }
        }
    }

    /// The product itself. `scratch` is what the streams of its loop have left.
    pub fn run(&self, ir: &mut Builder, scratch: Scratch<'_>) {
        if !self.keeps_sum {
            self.multiplier.enter(ir, scratch);
        }
        let is_unrolled = matches!(self.supplies.sides[0], Supply::Held(_));
        repeat(ir, self.supplies.chunks, is_unrolled, &mut |ir, chunk| {
            self.step(ir, chunk)
        });
        if !self.keeps_sum {
            self.multiplier.leave(ir, scratch);
        }
    }

    /// What comes after the loop.
    pub fn close(&self, ir: &mut Builder) {
        if self.keeps_sum {
            self.multiplier.leave(ir, self.outer);
        }
        if self.signals.is_some() {
            ir.push(Stmt::Barrier);
            self.to_each_signal(ir, CopyOp::CloseSignal);
        }
    }

    /// The stage that comes so many after `stage`.
    fn stage_after(&self, ir: &mut Builder, stage: Value, steps: usize) -> Value {
        let stages = self.supplies.stages;
        let sum = ir.add(stage, word(steps % stages));
        let (wrapped, is_within) = (
            ir.sub(sum, word(stages)),
            ir.compare(CompareOp::Lt, sum, word(stages)),
        );
        ir.select(is_within, sum, wrapped)
    }

    /// Whether the thread starts its copies after the arithmetic. Half the warps do, so that the tensor cores work meanwhile.
    fn copies_late(&self, ir: &mut Builder) -> Value {
        let half = self.team.threads / 2;
        match self.multiplier.method {
            Method::Warps if self.lead() > 1 && half >= GROUP_THREADS => {
                ir.compare(CompareOp::Le, word(half), self.team.thread)
            }
            _ => Value::bool(false),
        }
    }

    fn step(&self, ir: &mut Builder, chunk: Value) {
        let Supplies {
            ref sides,
            timing,
            depth,
            stages,
            ..
        } = self.supplies;
        let stage = if stages == 1 {
            word(0)
        } else {
            ir.get(self.stage)
        };
        let position = (
            self.trips.map(|trips| trips.counted.index.into()),
            ir.add(chunk, word(self.lead())),
        );
        let is_staged = sides
            .iter()
            .any(|supply| matches!(supply, Supply::Staged(..)));
        if is_staged || (timing == Timing::Direct && self.feeds().next().is_some()) {
            ir.push(Stmt::Barrier);
        }
        for (side, supply) in sides.iter().enumerate() {
            if let Supply::Staged(held, panel) = supply {
                let (start, terms) = (self.panel_at(ir, side, stage), depth * self.supplies.chunks);
                let own = held.tile.shape[side]
                    .next_multiple_of(4)
                    .min(panel.shape[side]);
                let piece = Piece::at(ir, for_side(side, word(0), chunk), panel.shape);
                held.write_piece(ir, for_side(side, own, terms), piece, (*panel, start));
            }
        }
        match timing {
            Timing::Direct => self.start_copies(ir, position, stage),
            Timing::Registers => {}
            Timing::Async => copy(ir, CopyOp::Await(self.lead() - 1), &[]),
        }
        let threads_copy = ir.get(self.threads_copy);
        when(ir, threads_copy, |ir| self.fence(ir));
        ir.push(Stmt::Barrier);
        let (later, is_late) = (
            self.stage_after(ir, stage, self.lead()),
            self.copies_late(ir),
        );
        let start_later = |ir: &mut Builder| self.start_copies(ir, position, later);
        let fetched = (timing == Timing::Registers).then(|| self.fetch(ir, position));
        if timing == Timing::Async {
            either(ir, is_late, |_| {}, start_later);
        }
        let parity = ir.get(self.parity);
        if let Some(signal) = self.signal_at(ir, stage) {
            copy(ir, CopyOp::AwaitSignal, &[signal, parity]);
        }
        let first = ir.mul(chunk, word(depth));
        let operands = [0, 1].map(|side| {
            let start = self.panel_at(ir, side, stage);
            match &sides[side] {
                Supply::Fetched(Feed { panel, .. }) | Supply::Staged(_, panel) => Operand::Panel {
                    panel: *panel,
                    start,
                    first: word(0),
                },
                Supply::Resident(feed) => Operand::Panel {
                    panel: feed.panel,
                    start,
                    first,
                },
                Supply::Held(held) => {
                    Operand::Held(held.clone(), first.known().unwrap_or(0) as usize)
                }
            }
        });
        let ahead = self.ahead(ir, position);
        self.multiplier
            .multiply(ir, &operands, depth, self.lags, &ahead);
        when(ir, is_late, start_later);
        if let Some(fetched) = fetched {
            ir.extend((stages == 1).then_some(Stmt::Barrier));
            either(
                ir,
                fetched.is_there,
                |ir| self.deliver(ir, &fetched, later),
                start_later,
            );
        }
        let next = self.stage_after(ir, stage, 1);
        let wraps = is_zero(ir, next);
        let wraps = ir.cast(wraps, Type::U32);
        let parity = ir.binary(BinaryOp::Xor, parity, wraps);
        ir.extend([Stmt::Set(self.stage, next), Stmt::Set(self.parity, parity)]);
    }
}

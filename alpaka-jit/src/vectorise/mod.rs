//! From what one thread does to what a gang of threads does, with one thread in each lane.
//!
//! A value that all lanes share is computed once, and so is the first lane of one that rises evenly.
//! Only the others are computed in vectors. Where threads part, both ways run in turn under *masks*.

#![forbid(unsafe_code)]

mod atomics;
mod control;
mod lines;
mod loops;
mod memory;
mod pairs;
mod permuted;
mod prefetches;
mod reports;
mod rows;
mod scattered;
mod values;
mod warps;

pub use reports::{Exit, Report};

use crate::analysis::{Definitions, Divergence, Liveness, Patterns, Survey};
use crate::machine::{Address, Class, Code, Inst, Kind, Reg};
use crate::simd::{Simd, Val, Variable};
use crate::{Cost, CostKind, Request, frame};
use alpaka_ir::{BinaryOp, CompareOp, High, Site, Space, Stmt, Type, Var, size};
use std::collections::HashMap;

/// The most statements that are emitted a second time, for gangs whose lanes are all on.
const MOST_COPIED: usize = 12_000;

pub struct Vectorised {
    pub code: Code,
    pub exits: Vec<Exit>,
    pub costs: Vec<Cost>,
    /// The bytes of the frame that the code uses, before its spill slots.
    pub frame_bytes: usize,
    pub sizes: Sizes,
}

/// The memory that the kernel declares.
#[derive(Clone, Copy, Default)]
pub struct Sizes {
    /// Without the dynamic region, which comes last.
    pub shared: usize,
    /// For one thread.
    pub local: usize,
}

struct Vectoriser<'a> {
    simd: Simd,
    request: &'a Request<'a>,
    survey: &'a Survey,
    definitions: &'a Definitions,
    liveness: &'a Liveness,
    divergence: &'a Divergence,
    patterns: &'a Patterns,
    /// By the ids of registers.
    slots: Vec<values::Slot>,
    variables: HashMap<Var, Variable>,
    /// The start of each region: its address, or for a local one its offset in a thread's memory.
    regions: Vec<Reg>,
    /// The first lane's thread, and the block along each axis.
    position: [Reg; 4],
    local: Reg,
    stream_bits: Reg,

    /// The lanes that are on, unless that is all of them. Code that has an effect runs only while some are.
    mask: Option<Val>,
    scopes: Vec<control::Scope<'a>>,
    loops: Vec<loops::OpenLoop<'a>>,
    /// As for a loop, for the whole kernel.
    is_busy: bool,
    /// The lanes that a warp operation named, but that were off.
    absent: Reg,
    /// How many more statements may be emitted twice.
    copies_left: usize,
    /// How many more rows may get a copy in local memory.
    rows_left: usize,
    sizes: Sizes,

    exits: Vec<Exit>,
    /// Where a message's values start in the frame, and where the longest ends.
    message: [usize; 2],
    costs: Vec<Cost>,
    /// The latest place in the source that was passed.
    site: Option<Site>,
}

impl AsMut<Simd> for Vectoriser<'_> {
    fn as_mut(&mut self) -> &mut Simd {
        &mut self.simd
    }
}

pub fn vectorise(request: &Request<'_>, survey: &Survey) -> Vectorised {
    let function = request.function;
    let (definitions, liveness) = (Definitions::of(function), Liveness::of(function));
    let sizes = [request.threads, request.lanes];
    let divergence = Divergence::of(function, &definitions, &liveness, sizes);
    let patterns = Patterns::of(function, &divergence, request.lanes);
    let scratch = (frame::PARAMS + 8 * function.params.len()).next_multiple_of(frame::LINE);
    let mut simd = Simd::new(request.level, request.lanes, scratch);
    let (regions, sizes) = place_regions(request, &mut simd);
    let [y, z, local, stream_bits] = [
        frame::BLOCK_Y,
        frame::BLOCK_Z,
        frame::LOCAL,
        frame::STREAM_BITS,
    ]
    .map(|offset| simd.code.frame_word(offset));
    let mut vectoriser = Vectoriser {
        request,
        survey,
        definitions: &definitions,
        liveness: &liveness,
        divergence: &divergence,
        patterns: &patterns,
        slots: vec![values::Slot::default(); function.ids as usize],
        variables: HashMap::new(),
        regions,
        position: [y, y, y, z],
        local,
        stream_bits,
        mask: None,
        scopes: Vec::new(),
        loops: Vec::new(),
        is_busy: prefetches::is_busy(&function.body),
        absent: simd.code.variable(Class::General, 8),
        copies_left: MOST_COPIED,
        rows_left: rows::MOST_ROWS,
        sizes,
        exits: vec![Exit::Done],
        message: [scratch + Simd::scratch_bytes(request.lanes); 2],
        costs: Vec::new(),
        site: None,
        simd,
    };
    vectoriser.kernel();
    Vectorised {
        code: vectoriser.simd.code.finish(),
        exits: vectoriser.exits,
        costs: vectoriser.costs,
        frame_bytes: vectoriser.message[1],
        sizes: vectoriser.sizes,
    }
}

fn place_regions(request: &Request<'_>, simd: &mut Simd) -> (Vec<Reg>, Sizes) {
    let (regions, code) = (&request.function.regions, &mut simd.code);
    let [pool, shared] = [frame::POOL, frame::SHARED].map(|offset| code.frame_word(offset));
    let (mut starts, mut sizes) = (vec![pool; regions.len()], Sizes::default());
    let mut order = Vec::from_iter(regions.iter().zip(&mut starts));
    order.sort_by_key(|(region, _)| region.is_dynamic);
    for (region, start) in order {
        let take = |used: &mut usize, align: usize| {
            let offset = used.next_multiple_of(align.max(region.align));
            *used = offset + if region.is_dynamic { 0 } else { region.size };
            offset as u64
        };
        *start = match region.space {
            Space::Local => code.number(Type::U64, take(&mut sizes.local, 1)),
            Space::Table => {
                let offset = code.table(&region.bytes, region.align.max(4));
                code.with(BinaryOp::Add, Type::U64, pool, offset.into())
            }
            _ => {
                let offset = take(&mut sizes.shared, frame::LINE);
                code.with(BinaryOp::Add, Type::U64, shared, offset)
            }
        };
    }
    (starts, sizes)
}

impl<'a> Vectoriser<'a> {
    fn lanes(&self) -> usize {
        self.request.lanes
    }

    fn has_several_gangs(&self) -> bool {
        self.request.threads > self.lanes()
    }

    /// Notes what the usual path pays for here.
    fn cost(&mut self, kind: CostKind) {
        let cost = Cost {
            kind,
            site: self.site,
        };
        if !self.simd.code.is_rare() {
            self.costs.push(cost);
        }
    }

    /// Takes leave to emit `body` twice.
    fn may_copy(&mut self, body: &[Stmt]) -> bool {
        let left = self.copies_left.checked_sub(size(body));
        let left = left.filter(|_| !self.simd.code.is_rare());
        left.map(|left| self.copies_left = left).is_some()
    }

    fn kernel(&mut self) {
        for (position, &param) in self.request.function.params.iter().enumerate() {
            let word = self.simd.code.frame_word(frame::PARAMS + 8 * position);
            let bits = Val::general(param.ty.unsigned(), word);
            let value = self.simd.bitcast(&bits, param.ty);
            self.bind(param, value);
        }
        let blocks = [frame::FIRST_BLOCK, frame::END_BLOCK, frame::BLOCK];
        self.sweep(blocks, |this, block| {
            this.position[1] = block;
            if this.has_several_gangs() {
                this.sweep(
                    [frame::FIRST_GANG, frame::END_GANG, frame::GANG],
                    Self::gang,
                );
            } else {
                let only = this.simd.code.number(Type::U64, 0);
                this.gang(only);
            }
        });
        self.simd.code.mark(Kind::Exit(0));
    }

    /// Runs `body` for each number of a range that is not empty. The frame has its ends, and gets the number.
    fn sweep(&mut self, [first, end, current]: [usize; 3], body: impl FnOnce(&mut Self, Reg)) {
        let (code, ty) = (&mut self.simd.code, Type::U64);
        let [first, end] = [first, end].map(|offset| code.frame_word(offset));
        let counter = code.variable(Class::General, 8);
        code.write(counter, first);
        let head = code.open_loop();
        let number = code.read(counter);
        code.push(Inst::at(Kind::Store, ty, 0, Address::in_frame(current)).storing(number));
        body(self, number);
        let code = &mut self.simd.code;
        let next = code.with(BinaryOp::Add, ty, number, 1);
        code.write(counter, next);
        let next = code.read(counter);
        let goes_on = code.compare(CompareOp::Lt, ty, next, end);
        code.branch(goes_on, true, head);
        code.close_loop();
    }

    fn gang(&mut self, number: Reg) {
        let (request, code) = (self.request, &mut self.simd.code);
        self.position[0] = code.with(BinaryOp::Mul, Type::U32, number, request.lanes as u64);
        let nobody = code.number(Type::U64, 0);
        code.write(self.absent, nobody);
        // Loads stay inside the loops over blocks and gangs, whose writes nothing tracks.
        code.note_exit();
        let body = &request.function.body;
        if request.threads.is_multiple_of(request.lanes) {
            return self.body(body);
        }
        let thread = self.simd.ramp(Type::U32, self.position[0], 1);
        let threads = self.simd.constant(Type::U32, request.threads as u64);
        let exists = self.simd.compare(CompareOp::Lt, &thread, &threads);
        self.under_mask(&exists, &[], |this, _| this.body(body));
    }

    fn body(&mut self, body: &'a [Stmt]) {
        let mut turns = HashMap::new();
        for (position, stmt) in body.iter().enumerate() {
            self.site = self.request.function.site_of(stmt).or(self.site);
            if !turns.contains_key(&position) {
                let group = self.start_group(&body[position..]).into_iter();
                turns.extend(group.map(|(later, turn)| (position + later, turn)));
            }
            if let Some(turn) = turns.remove(&position) {
                self.take_turn(stmt, turn);
                continue;
            }
            match *stmt {
                Stmt::Let(reg, op) => self.define(reg, op),
                Stmt::Set(var, value) => self.assign(var, value),
                Stmt::Store(pointer, value) => self.store(pointer, value),
                Stmt::If(condition, ref then, ref otherwise) => {
                    let rest = &body[position + 1..];
                    if self.branch(stmt, condition, [then, otherwise], rest) {
                        return;
                    }
                }
                Stmt::Block(label, ref body) => self.block(stmt, label, body),
                Stmt::Loop(ref body) => self.repeat(stmt, body),
                Stmt::Leave(label) => self.leave(label),
                Stmt::Barrier if self.has_several_gangs() => self.suspend(Exit::Barrier),
                Stmt::WarpBarrier(mask) => self.meet(mask),
                Stmt::Fence(order, alpaka_ir::Scope::Device | alpaka_ir::Scope::System) => {
                    self.simd.code.mark(Kind::Fence(order));
                }
                // One host thread runs a whole block, and the code keeps the order of its accesses.
                Stmt::Barrier | Stmt::Fence(..) | Stmt::Note(_) | Stmt::High(High::Rare) => {}
                Stmt::High(High::For(ref counted)) => self.counted(stmt, counted),
                Stmt::High(High::Check(ref check)) => self.check(check),
                Stmt::High(High::Print(message, ref values)) => self.print(message, values),
                Stmt::High(High::Prefetch(pointer)) => self.ask_for_line(pointer),
                Stmt::High(High::GridBarrier) => self.suspend(Exit::GridBarrier),
                Stmt::High(_) => unreachable!("parallel loops and tiles are lowered first"),
                Stmt::LoadPack(..) | Stmt::StorePack(..) | Stmt::Matrix(_) => {
                    unreachable!("the CPU gets no wide accesses, and has no matrix unit")
                }
            }
        }
    }
}

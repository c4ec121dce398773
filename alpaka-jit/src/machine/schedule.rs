//! Interleaves independent chains of vector instructions.
//!
//! A core looks only a few dozen waiting instructions ahead, which is less than two polynomials. So this
//! plays a core that looks further, and puts the instructions in the order in which that would start them.

use super::intervals::intervals;
use super::{Class, Code, Inst, Kind, Origin, Reg};
use alpaka_ir::{BinaryOp, UnaryOp};
use std::collections::{HashMap, VecDeque};
use std::ops::Range;

/// How many waiting instructions it looks at.
const WINDOW: usize = 160;

/// The vector instructions that start in one cycle. Time is counted in their turns.
const WIDTH: usize = 2;

/// The share of the registers that interleaving may fill. The rest are for constants.
const PERCENT: usize = 60;

/// The cycles until its result can be used, roughly, on any recent core.
fn latency(inst: &Inst) -> usize {
    match inst.kind {
        Kind::Move => 0,
        _ if inst.lanes == 0 => 0,
        Kind::Binary(BinaryOp::Div) | Kind::Unary(UnaryOp::Sqrt) | Kind::Collect(..) => 18,
        Kind::Binary(BinaryOp::Mul) if inst.ty.is_int() => 10,
        // The core starts loads early by itself, as nothing holds them up.
        Kind::Select | Kind::Load(_) | Kind::LoadSplat(_) => 1,
        Kind::Compare(_) | Kind::Convert(_) | Kind::Permute | Kind::Splat | Kind::MulWide => 4,
        _ if inst.ty.is_float() => 4,
        _ => 1,
    }
}

fn reads_memory(inst: &Inst) -> bool {
    matches!(
        inst.kind,
        Kind::Load(_) | Kind::LoadSplat(_) | Kind::Collect(..)
    )
}

/// For a machine with so many vector `registers`. No variable may have taken the place of its copies yet.
pub fn schedule(code: &mut Code, registers: usize) {
    let lives = Vec::from_iter(
        intervals(code)
            .iter()
            .map(|interval| interval.map(|own| [own.start / 2, own.end / 2])),
    );
    // A variable's copy mostly shares its register.
    let takes_register = |reg: usize, start: usize| {
        let (info, first) = (code.regs[reg], code.insts[start]);
        let is_own = match info.origin {
            Origin::Computed => !matches!(first.kind, Kind::Move | Kind::Park),
            origin => origin == Origin::Variable,
        };
        info.class == Class::Vector && is_own
    };
    let lives = Vec::from_iter(
        lives
            .iter()
            .enumerate()
            .map(|(reg, life)| life.filter(|&[start, _]| takes_register(reg, start))),
    );
    let mut changes = vec![0isize; code.insts.len()];
    for &[start, end] in lives.iter().flatten() {
        changes[start] += 1;
        changes[end] -= 1;
    }
    let (mut start, mut live, mut rare) = (0, 0, 0);
    for (position, inst) in code.insts.clone().iter().enumerate() {
        if inst.is_straight() {
            continue;
        }
        if rare == 0 {
            let room = (registers * PERCENT / 100).cast_signed() - live;
            let order = Run::new(code, start..position, &lives).order(room);
            code.insts[start..position].copy_from_slice(&order);
        }
        rare += i32::from(inst.kind == Kind::RareStart) - i32::from(inst.kind == Kind::RareEnd);
        live += changes[start..=position].iter().sum::<isize>();
        start = position + 1;
    }
}

#[derive(Default)]
struct Node {
    /// The instructions that must come later, each with the time by which.
    followers: Vec<(usize, usize)>,
    /// How many that must come earlier have not started.
    awaited: usize,
    ready_at: usize,
    /// Its operands whose registers become free within the run, as places in [`Run::readers`].
    operands: Vec<usize>,
    takes_register: bool,
}

/// Instructions that always run one after another.
struct Run<'a> {
    insts: &'a [Inst],
    nodes: Vec<Node>,
    /// For each value that ends here, how many of its readers have not started.
    readers: Vec<usize>,
}

/// The latest write to a register or to memory, and the reads since.
#[derive(Default)]
struct Accesses {
    write: Option<usize>,
    reads: Vec<usize>,
}

impl<'a> Run<'a> {
    fn new(code: &'a Code, range: Range<usize>, lives: &[Option<[usize; 2]>]) -> Self {
        let (insts, end) = (&code.insts[range.clone()], range.end);
        let mut nodes = Vec::from_iter(insts.iter().map(|_| Node::default()));
        // `None` stands for memory.
        let mut accesses = HashMap::<Option<Reg>, Accesses>::new();
        let (mut places, mut readers) = (HashMap::new(), Vec::new());
        let life = |reg: Reg| {
            lives[reg.index()].filter(|_| code.regs[reg.index()].origin == Origin::Computed)
        };
        for (own, inst) in insts.iter().enumerate() {
            let mut earlier = Vec::new();
            for read in inst
                .operands()
                .map(Some)
                .chain(reads_memory(inst).then_some(None))
            {
                let accesses = accesses.entry(read).or_default();
                earlier.extend(
                    accesses
                        .write
                        .map(|write| (write, read.map_or(0, |_| latency(&insts[write])))),
                );
                accesses.reads.push(own);
            }
            let written = accesses.entry(inst.result).or_default();
            let overtaken = written.reads.drain(..).chain(written.write.replace(own));
            earlier.extend(
                overtaken
                    .filter(|&other| other != own)
                    .map(|other| (other, 0)),
            );
            for (other, cycles) in earlier {
                nodes[other].followers.push((own, cycles * WIDTH));
                nodes[own].awaited += 1;
            }
            nodes[own].takes_register = inst.result.and_then(life).is_some();
            for reg in inst
                .operands()
                .filter(|&reg| life(reg).is_some_and(|[_, last]| last < end))
            {
                let place = *places.entry(reg).or_insert(readers.len());
                readers.resize(readers.len().max(place + 1), 0);
                if !nodes[own].operands.contains(&place) {
                    nodes[own].operands.push(place);
                    readers[place] += 1;
                }
            }
        }
        Self {
            insts,
            nodes,
            readers,
        }
    }

    /// How many more registers are taken after it.
    fn growth(&self, node: &Node) -> isize {
        let freed = node
            .operands
            .iter()
            .filter(|&&place| self.readers[place] == 1);
        isize::from(node.takes_register) - freed.count().cast_signed()
    }

    /// The new order. Nothing jumps the queue that would take more than `room` further registers.
    fn order(mut self, mut room: isize) -> Vec<Inst> {
        let (mut waiting, mut now) = (VecDeque::from_iter(0..self.insts.len()), 0);
        let mut order = Vec::with_capacity(self.insts.len());
        while !waiting.is_empty() {
            let mut best = (usize::MAX, 0);
            for (place, &own) in waiting.iter().enumerate().take(WINDOW) {
                let node = &self.nodes[own];
                if node.awaited == 0
                    && node.ready_at < best.0
                    && (place == 0 || self.growth(node) <= room.max(0))
                {
                    best = (node.ready_at, place);
                    if node.ready_at <= now {
                        break;
                    }
                }
            }
            let Some(own) = waiting.remove(best.1) else {
                break;
            };
            let (inst, node) = (self.insts[own], std::mem::take(&mut self.nodes[own]));
            (room, now) = (room - self.growth(&node), now.max(node.ready_at));
            node.operands
                .iter()
                .for_each(|&place| self.readers[place] -= 1);
            for (follower, delay) in node.followers {
                let follower = &mut self.nodes[follower];
                (follower.awaited, follower.ready_at) =
                    (follower.awaited - 1, follower.ready_at.max(now + delay));
            }
            now += usize::from(inst.lanes > 0);
            order.push(inst);
        }
        order
    }
}

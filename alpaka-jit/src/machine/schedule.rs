//! Interleaves independent chains of vector instructions.
//!
//! A core looks only a few dozen waiting instructions ahead, which is less than two polynomials. So this
//! plays a core that looks further, and puts the instructions in the order in which that would start them.
//!
//! Code that would overflow the registers, such as an unrolled loop that fills an array for the next, is first
//! put in the order of demand: each value is computed just before it is first needed.

use super::intervals::intervals;
use super::{Class, Code, Inst, Kind, Origin, Reg};
use alpaka_ir::{BinaryOp, Space, UnaryOp};
use std::cmp::Reverse;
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
        Kind::Compare(_)
        | Kind::Convert(_)
        | Kind::Permute
        | Kind::PermuteTwo
        | Kind::Splat
        | Kind::MulWide => 4,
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
            let mut run = Run::new(code, start..position, &lives);
            run.follow_demand((registers.cast_signed() - live).max(registers.cast_signed() / 2));
            let order = run.order(room);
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
    /// Those that must come earlier.
    leaders: Vec<usize>,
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
    /// An order in which they can run.
    queue: Vec<usize>,
    /// For each value that ends here, how many of its readers have not started.
    readers: Vec<usize>,
    places: HashMap<Reg, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Resource {
    Reg(Reg),
    Memory(Space),
}

/// The memory that an access may touch and that can change.
fn memories(inst: &Inst) -> impl Iterator<Item = Resource> {
    let spaces = [Space::Global, Space::Shared, Space::Local].into_iter();
    spaces
        .filter(|&space| inst.space.is_none_or(|own| own == space))
        .map(Resource::Memory)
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
        let mut accesses = HashMap::<Resource, Accesses>::new();
        let (mut places, mut readers) = (HashMap::new(), Vec::new());
        let life = |reg: Reg| {
            lives[reg.index()].filter(|_| code.regs[reg.index()].origin == Origin::Computed)
        };
        for (own, inst) in insts.iter().enumerate() {
            let mut earlier = Vec::new();
            let loaded = memories(inst).filter(|_| reads_memory(inst));
            for read in inst.operands().map(Resource::Reg).chain(loaded) {
                let accesses = accesses.entry(read).or_default();
                let wait = |write: usize| match read {
                    Resource::Reg(_) => latency(&insts[write]),
                    Resource::Memory(_) => 0,
                };
                earlier.extend(accesses.write.map(|write| (write, wait(write))));
                accesses.reads.push(own);
            }
            let stored = memories(inst).filter(|_| inst.result.is_none());
            for written in inst.result.map(Resource::Reg).into_iter().chain(stored) {
                let written = accesses.entry(written).or_default();
                let overtaken = written.reads.drain(..).chain(written.write.replace(own));
                earlier.extend(
                    overtaken
                        .filter(|&other| other != own)
                        .map(|other| (other, 0)),
                );
            }
            for (other, cycles) in earlier {
                nodes[other].followers.push((own, cycles * WIDTH));
                nodes[own].leaders.push(other);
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
            queue: (0..nodes.len()).collect(),
            nodes,
            readers,
            places,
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

    /// How many values go to memory in this order, if there is `room` for so many, and that which lives longest goes.
    fn spills(&self, queue: &[usize], room: isize) -> usize {
        let mut ends = vec![queue.len(); self.readers.len()];
        for (time, &own) in queue.iter().enumerate() {
            self.nodes[own]
                .operands
                .iter()
                .for_each(|&place| ends[place] = time);
        }
        let (mut live, mut spills) = (Vec::new(), 0);
        for (time, &own) in queue.iter().enumerate() {
            live.retain(|&end| end > time);
            if self.nodes[own].takes_register {
                let place = self.insts[own].result.and_then(|reg| self.places.get(&reg));
                let end = place.map_or(queue.len(), |&place| ends[place]);
                live.insert(live.partition_point(|&other| other < end), end);
            }
            if live.len().cast_signed() > room {
                spills += usize::from(live.pop().is_some());
            }
        }
        spills
    }

    /// Takes the order of demand, if less than half as many values then go to memory.
    fn follow_demand(&mut self, room: isize) {
        let given = self.spills(&self.queue, room);
        if given == 0 {
            return;
        }
        let demanded = self.order_of_demand();
        if 2 * self.spills(&demanded, room) < given {
            self.queue = demanded;
        }
    }

    /// Each instruction that nothing here uses comes in turn, after what it needs: the longest chain first.
    fn order_of_demand(&self) -> Vec<usize> {
        let mut depths = Vec::<usize>::with_capacity(self.nodes.len());
        for node in &self.nodes {
            depths.push(1 + (node.leaders.iter().map(|&leader| depths[leader]).max()).unwrap_or(0));
        }
        let is_end =
            |&own: &usize| self.insts[own].result.is_none() || self.nodes[own].followers.is_empty();
        let mut pending = Vec::from_iter(
            (0..self.nodes.len())
                .rev()
                .filter(is_end)
                .map(|own| (own, false)),
        );
        let (mut is_seen, mut order) = (vec![false; self.nodes.len()], Vec::new());
        while let Some((own, has_leaders)) = pending.pop() {
            if has_leaders {
                order.push(own);
            } else if !std::mem::replace(&mut is_seen[own], true) {
                let mut leaders = self.nodes[own].leaders.clone();
                leaders.sort_by_key(|&leader| (depths[leader], Reverse(leader)));
                pending.push((own, true));
                pending.extend(leaders.into_iter().map(|leader| (leader, false)));
            }
        }
        order
    }

    /// The new order. Nothing jumps the queue that would take more than `room` further registers.
    fn order(mut self, mut room: isize) -> Vec<Inst> {
        let (mut waiting, mut now) = (VecDeque::from(std::mem::take(&mut self.queue)), 0);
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

//! Register allocation, in two steps.
//!
//! First the virtual registers are admitted, the busiest first, for as long as no point has more live ones
//! than the hardware has registers. Then one sweep hands out the registers, which always works for intervals.
//! A register that was not admitted lives in the frame, and instructions reach it there or through scratch registers.

use super::intervals::{Interval, intervals};
use super::{Assembler, Class, Code, Kind, Location, Origin, RegInfo};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const CLASSES: [Class; 3] = [Class::General, Class::Vector, Class::Mask];

pub struct Allocation {
    /// For each virtual register. Those that do not occur have any.
    pub locations: Vec<Location>,
    /// For each `Yield` in turn, the hardware registers that hold values across it.
    pub live_at_yields: Vec<Vec<(Class, u8)>>,
    /// The end of the spill slots in the frame.
    pub end: usize,
}

/// The number of admitted intervals at each point, as a segment tree.
struct Pressure {
    /// For each node: what was added to all of its range, and the most at any point of that.
    nodes: Vec<[u8; 2]>,
    len: usize,
}

impl Pressure {
    fn new(points: usize) -> Self {
        let len = points.next_power_of_two();
        Self {
            nodes: vec![[0; 2]; 2 * len],
            len,
        }
    }

    /// The most within `interval`, for the node that covers `len` points from `first`.
    fn most(&self, interval: &Interval, node: usize, first: usize, len: usize) -> u8 {
        let ([added, most], half) = (self.nodes[node], len / 2);
        if interval.end < first || first + len <= interval.start {
            0
        } else if interval.start <= first && first + len <= interval.end + 1 {
            most
        } else {
            let left = self.most(interval, 2 * node, first, half);
            added + left.max(self.most(interval, 2 * node + 1, first + half, half))
        }
    }

    fn add(&mut self, interval: &Interval, node: usize, first: usize, len: usize) {
        if interval.end < first || first + len <= interval.start {
            return;
        }
        if interval.start <= first && first + len <= interval.end + 1 {
            self.nodes[node] = self.nodes[node].map(|count| count + 1);
            return;
        }
        self.add(interval, 2 * node, first, len / 2);
        self.add(interval, 2 * node + 1, first + len / 2, len / 2);
        let below = self.nodes[2 * node][1].max(self.nodes[2 * node + 1][1]);
        self.nodes[node][1] = self.nodes[node][0] + below;
    }

    /// Adds the interval, unless that takes some point past `limit`.
    fn admit(&mut self, interval: &Interval, limit: usize) -> bool {
        let fits = usize::from(self.most(interval, 1, 0, self.len)) < limit;
        if fits {
            self.add(interval, 1, 0, self.len);
        }
        fits
    }
}

/// Which of the registers get a hardware register.
fn admit(code: &Code, live: &[(usize, Interval)], target: &impl Assembler) -> Vec<bool> {
    let is_immediate = |info: RegInfo| matches!(info.origin, Origin::Fixed(Location::Number(bits)) if target.is_immediate(bits));
    let is_parked = |reg: usize, interval: Interval| {
        code.regs[reg].origin == Origin::Computed
            && code.insts[interval.start / 2].kind == Kind::Park
    };
    let mut order: Vec<_> = (live.iter())
        .filter(|&&(reg, interval)| !is_immediate(code.regs[reg]) && !is_parked(reg, interval))
        .map(|(reg, interval)| {
            // A fixed value is never stored, and no other instruction waits for its load.
            let is_fixed = matches!(code.regs[*reg].origin, Origin::Fixed(_));
            let gain = interval.weight / if is_fixed { 2.0 } else { 1.0 };
            let density = gain / (interval.end - interval.start + 1) as f32;
            // Floats that are not negative sort as their bits do.
            let rank = (interval.heat.to_bits(), density.to_bits());
            (Reverse(rank), *reg, interval)
        })
        .collect();
    order.sort_unstable_by_key(|&(rank, reg, _)| (rank, reg));
    let mut pressures = CLASSES.map(|_| Pressure::new(2 * code.insts.len()));
    let mut is_admitted = vec![false; code.regs.len()];
    for (_, reg, interval) in order {
        let class = code.regs[reg].class;
        is_admitted[reg] = pressures[class as usize].admit(interval, target.registers(class).len());
    }
    is_admitted
}

/// Gives each register a place. The spill slots start at the offset `first_slot` of the frame.
pub fn allocate(code: &Code, target: &impl Assembler, first_slot: usize) -> Allocation {
    let intervals = intervals(code).into_iter().enumerate();
    let mut live = Vec::from_iter(intervals.filter_map(|(reg, interval)| Some((reg, interval?))));
    let is_admitted = admit(code, &live, target);
    live.sort_by_key(|(_, interval)| interval.start);

    let mut sweep = Sweep {
        code,
        free: CLASSES.map(|class| target.registers(class).to_vec()),
        free_slots: Vec::new(),
        active: BinaryHeap::new(),
        found: Allocation {
            locations: vec![Location::Number(0); code.regs.len()],
            live_at_yields: Vec::new(),
            end: first_slot,
        },
    };
    let mut live = live.into_iter().peekable();
    for (position, inst) in code.insts.iter().enumerate() {
        while let Some((reg, interval)) = live.next_if(|next| next.1.start <= 2 * position + 1) {
            sweep.expire(interval.start);
            sweep.start(reg, interval, is_admitted[reg]);
        }
        if let Kind::Yield(_) = inst.kind {
            sweep.expire(2 * position);
            let held = CLASSES.iter().flat_map(|&class| {
                let free = &sweep.free[class as usize];
                let held = target.registers(class).iter();
                held.filter(|number| !free.contains(number))
                    .map(move |&number| (class, number))
            });
            sweep.found.live_at_yields.push(held.collect());
        }
    }
    sweep.found
}

struct Sweep<'a> {
    code: &'a Code,
    free: [Vec<u8>; 3],
    /// By the logarithm of their size.
    free_slots: Vec<Vec<u32>>,
    /// The registers that hold a place, by the end of their interval.
    active: BinaryHeap<Reverse<(usize, usize)>>,
    found: Allocation,
}

impl Sweep<'_> {
    fn slots(&mut self, bytes: u8) -> &mut Vec<u32> {
        let size = bytes.ilog2() as usize;
        (self.free_slots).resize(self.free_slots.len().max(size + 1), Vec::new());
        &mut self.free_slots[size]
    }

    /// Frees the places of the intervals that end before `point`.
    fn expire(&mut self, point: usize) {
        while let Some(&Reverse((end, reg))) = self.active.peek()
            && end < point
        {
            self.active.pop();
            let RegInfo { class, bytes, .. } = self.code.regs[reg];
            match self.found.locations[reg] {
                Location::Register(number) => self.free[class as usize].push(number),
                Location::Frame(offset) => self.slots(bytes).push(offset),
                Location::Pool(_) | Location::Number(_) => {}
            }
        }
    }

    fn start(&mut self, reg: usize, interval: Interval, is_admitted: bool) {
        let RegInfo {
            class,
            bytes,
            origin,
        } = self.code.regs[reg];
        self.found.locations[reg] = match origin {
            _ if is_admitted => Location::Register(self.take_register(class, interval)),
            Origin::Fixed(home) => return self.found.locations[reg] = home,
            _ => Location::Frame(self.slots(bytes).pop().unwrap_or_else(|| {
                let offset = self.found.end.next_multiple_of(bytes.into());
                self.found.end = offset + usize::from(bytes);
                offset as u32
            })),
        };
        self.active.push(Reverse((interval.end, reg)));
    }

    /// Prefers the register of an operand that dies, which spares a move where an instruction overwrites one.
    fn take_register(&mut self, class: Class, interval: Interval) -> u8 {
        let free = &mut self.free[class as usize];
        let [a, b, c, merged] = self.code.insts[interval.start / 2].args;
        let operands = [merged, a, b, c].into_iter().flatten();
        let mut alike = operands.filter(|reg| self.code.regs[reg.index()].class == class);
        let dying = alike.find_map(|reg| {
            let location = self.found.locations[reg.index()];
            (free.iter()).position(|&number| location == Location::Register(number))
        });
        free.swap_remove(dying.unwrap_or(free.len() - 1))
    }
}

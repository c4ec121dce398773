//! Live intervals: for each register, one range of instructions that covers all of its life.

use super::{Code, Kind, Origin, Reg};

/// How many times more often the code in a loop is taken to run than the code around it.
const TRIPS: f32 = 8.0;

/// The same for rare code.
const RARITY: f32 = 1.0 / 16.0;

#[derive(Clone, Copy)]
pub struct Interval {
    /// Instruction `n` reads at the point `2 * n`, and writes at `2 * n + 1`.
    pub start: usize,
    /// Inclusive.
    pub end: usize,
    /// How often its busiest use runs.
    pub heat: f32,
    /// How often all its uses run.
    pub weight: f32,
}

struct Loop {
    start: usize,
    end: usize,
    outer: Option<usize>,
}

/// The interval of each register that occurs.
pub fn intervals(code: &Code) -> Vec<Option<Interval>> {
    let mut intervals: Vec<Option<Interval>> = vec![None; code.regs.len()];
    let (mut loops, mut innermost, mut open) = (Vec::<Loop>::new(), Vec::new(), None);
    let mut heats = vec![1.0f32];
    for (position, inst) in code.insts.iter().enumerate() {
        let heat = heats[heats.len() - 1];
        match inst.kind {
            Kind::LoopStart => {
                loops.push(Loop {
                    start: 2 * position,
                    end: 0,
                    outer: open,
                });
                open = Some(loops.len() - 1);
                heats.push((heat * TRIPS).min(1e30));
            }
            Kind::LoopEnd => {
                if let Some(ended) = open {
                    (loops[ended].end, open) = (2 * position, loops[ended].outer);
                }
                heats.pop();
            }
            Kind::RareStart => heats.push(heat * RARITY),
            Kind::RareEnd => _ = heats.pop(),
            _ => {}
        }
        innermost.push(open);
        let mut note = |reg: Reg, point: usize| {
            let is_fixed = matches!(code.regs[reg.index()].origin, Origin::Fixed(_));
            let interval = intervals[reg.index()].get_or_insert(Interval {
                start: if is_fixed { 0 } else { point },
                end: point,
                heat,
                weight: 0.0,
            });
            (interval.end, interval.heat) = (point, interval.heat.max(heat));
            interval.weight += heat;
        };
        inst.operands().for_each(|reg| note(reg, 2 * position));
        inst.result.inspect(|&reg| note(reg, 2 * position + 1));
    }

    // A register that occurs both inside a loop and outside it lives through all of its trips.
    let around = |point: usize| {
        std::iter::successors(innermost[point / 2], |&inner| loops[inner].outer)
            .map(|index| &loops[index])
    };
    for interval in intervals.iter_mut().flatten() {
        let Interval { start, end, .. } = *interval;
        let entered = around(end).take_while(|around| around.start >= start);
        interval.end = entered.last().map_or(end, |outermost| outermost.end);
        let left = around(start).take_while(|around| around.end < end);
        interval.start = left.last().map_or(start, |outermost| outermost.start);
    }
    intervals
}

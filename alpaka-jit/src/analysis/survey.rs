//! The properties of a kernel that decide how many lanes its gangs get.

use super::{Definitions, Key};
use crate::simd::Held;
use crate::{WARP_SIZE, gang_of};
use alpaka_ir::isa::Level;
use alpaka_ir::{AtomicOp, CompareOp, For, Function, High, Op, Space, Stmt, Type, Value, walk};
use std::collections::HashSet;

/// The most bytes of local arrays in one gang for which it still gets all the lanes that it wants.
const MOST_LOCAL_BYTES: usize = 256 << 10;

/// What a kernel does, as far as that bears on the size of its gangs.
pub struct Survey {
    uses_warps: bool,
    pub(crate) has_barriers: bool,
    /// The loops that may go on until another thread has done something.
    waits: HashSet<Key>,
    /// The lanes that most of its arithmetic has.
    pub(crate) usual: Held,
    /// Whether most of it is on 16-bit integers, which x86 holds two to a lane.
    is_paired: bool,
    local_bytes: usize,
    /// Whether most of its loads are in loops that [walk a list](walks_list).
    walks_lists: bool,
}

impl Survey {
    /// Of a function at any stage.
    pub fn of(function: &Function) -> Self {
        let definitions = Definitions::of(function);
        let (mut uses_warps, mut has_barriers, mut waits) = (false, false, HashSet::new());
        let (mut wide, mut narrow, mut paired, mut loads_in_lists) = (0, 0, 0, 0);
        walk(&function.body, &mut |stmt| match stmt {
            Stmt::Let(_, Op::Warp(_)) | Stmt::WarpBarrier(_) => uses_warps = true,
            Stmt::Barrier => has_barriers = true,
            Stmt::Loop(body) if listens(body, &definitions) => _ = waits.insert(Key::of(stmt)),
            Stmt::High(High::For(counted)) if walks_list(counted, &definitions) => {
                loads_in_lists += count(&counted.body, is_load);
            }
            Stmt::Let(reg, Op::Binary(..)) if reg.ty.size() == 2 => paired += 1,
            // Most `U64`s are indices, which become addresses and never fill lanes.
            Stmt::Let(reg, op) if reg.ty.is_float() || matches!(op, Op::Load(_)) => {
                *if reg.ty.size() == 8 {
                    &mut wide
                } else {
                    &mut narrow
                } += 1;
            }
            _ => {}
        });
        Self {
            uses_warps,
            has_barriers,
            waits,
            usual: Held::of(if wide > narrow { Type::U64 } else { Type::U32 }),
            is_paired: paired > wide + narrow,
            walks_lists: 2 * loads_in_lists > count(&function.body, is_load)
                && !uses_warps
                && !has_barriers,
            local_bytes: function.bytes_in(Space::Local),
        }
    }

    pub(crate) fn may_wait(&self) -> bool {
        !self.waits.is_empty()
    }

    pub(crate) fn waits_in(&self, stmt: &Stmt) -> bool {
        self.waits.contains(&Key::of(stmt))
    }

    /// The most lanes that its gangs can have.
    pub fn most_lanes(&self) -> usize {
        // Lanes run in step, so one that waits for another of its gang would wait for ever.
        match (self.may_wait(), self.uses_warps) {
            (true, _) => 1,
            (_, true) => WARP_SIZE,
            _ => crate::MOST_LANES,
        }
    }

    /// The lanes with which it is likely to run fastest: two vectors, so that one hides the other's latency.
    pub fn best_lanes(&self, level: Level) -> usize {
        if self.walks_lists {
            return 1;
        }
        let is_paired = self.is_paired && level != Level::Neon;
        let bytes = if is_paired {
            2
        } else {
            self.usual.lane().size()
        };
        let two_vectors = 2 * level.vector_bytes() / bytes;
        let room = MOST_LOCAL_BYTES / self.local_bytes.max(1);
        gang_of(two_vectors.min(room).min(self.most_lanes()))
    }

    /// The lanes of the gangs that run a block of these extents, or why it cannot run.
    pub fn lanes_for(&self, block: &[usize], level: Level) -> Result<usize, &'static str> {
        let threads = block.iter().product::<usize>();
        let whole = match threads {
            1 => return Ok(1),
            _ => threads.next_power_of_two().max(crate::FEWEST_LANES),
        };
        if self.uses_warps && self.may_wait() {
            return Err(
                "it has warp operations, and a loop in which a thread may wait for another; the CPU runs the threads of a warp in step, so launch it with a frame spec",
            );
        }
        if self.uses_warps {
            return Ok(whole.min(WARP_SIZE));
        }
        // A gang that lies within one row has consecutive indices.
        let row = block.iter().rfind(|&&extent| extent > 1).unwrap_or(&1);
        let within_row =
            Some(1 << row.trailing_zeros()).filter(|&lanes| lanes >= 8 && *row < threads);
        Ok(self.best_lanes(level).min(within_row.unwrap_or(whole)))
    }
}

fn is_load(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, Op::Load(_)))
}

fn count(body: &[Stmt], is_counted: fn(&Stmt) -> bool) -> usize {
    let mut count = 0;
    walk(body, &mut |stmt| count += usize::from(is_counted(stmt)));
    count
}

/// Whether the loop goes through a range that was loaded, such as a sparse row, and computes little. In lanes
/// each of its loads would be a gather, and short lists would wait for long ones.
fn walks_list(counted: &For, definitions: &Definitions) -> bool {
    let is_loaded = |mut bound: Value| {
        while let Some(Op::Cast(inner)) = definitions.get(bound) {
            bound = inner;
        }
        matches!(definitions.get(bound), Some(Op::Load(_)))
    };
    let is_float =
        |stmt: &Stmt| matches!(stmt, Stmt::Let(reg, op) if reg.ty.is_float() && op.is_pure());
    let is_light = || count(&counted.body, is_float) <= count(&counted.body, is_load);
    is_loaded(counted.start) && is_loaded(counted.end) && is_light()
}

/// Whether a loop with this body may learn something from other threads, apart from that it must retry.
fn listens(body: &[Stmt], definitions: &Definitions) -> bool {
    let mut heard = Vec::new();
    walk(body, &mut |stmt| match stmt {
        Stmt::Let(reg, Op::Atomic { .. }) if definitions.is_used(*reg) => heard.push(stmt),
        _ => {}
    });
    match heard[..] {
        [] => false,
        [only] => !is_retry(body, only, definitions),
        _ => true,
    }
}

/// Whether the loop ends as soon as `exchange` succeeds, and else expects next what that has seen. Then it
/// goes on only while other threads succeed, and so never waits.
fn is_retry(body: &[Stmt], exchange: &Stmt, definitions: &Definitions) -> bool {
    let bits_of = |mut value: Value| loop {
        match definitions.get(value) {
            Some(Op::Bitcast(inner)) => value = inner,
            Some(Op::Cast(inner)) if inner.ty() == Type::U32 && value.ty() == Type::U64 => {
                value = inner
            }
            _ => return value,
        }
    };
    let Stmt::Let(
        seen,
        Op::Atomic {
            op: AtomicOp::CompareExchange(expected, _),
            ..
        },
    ) = *exchange
    else {
        return false;
    };
    let (seen, expected) = (Value::Reg(seen), bits_of(expected));
    let Some(Op::Get(guess)) = definitions.get(expected) else {
        return false;
    };
    let is_success = |condition| matches!(definitions.get(condition), Some(Op::Compare(CompareOp::Eq, a, b)) if [a, b].map(bits_of) == [seen, expected]);
    let (mut ends, mut retries) = (false, false);
    for stmt in body.iter().skip_while(|&stmt| stmt != exchange) {
        match stmt {
            Stmt::If(condition, then, _) if is_success(*condition) => {
                ends |= matches!(then.last(), Some(Stmt::Leave(_)));
            }
            Stmt::Set(var, value) if *var == guess => retries = bits_of(*value) == seen,
            Stmt::Let(..) | Stmt::Set(..) => {}
            _ => return false,
        }
    }
    ends && retries
}

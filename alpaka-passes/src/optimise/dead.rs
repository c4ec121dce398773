//! Dead code elimination.

use crate::inspect::accessed;
use alpaka_ir::{Function, High, Label, Note, Op, RegionId, Stmt, Value, walk};

/// Removes unused values, variables and labels, and empty statements.
pub fn remove(function: &mut Function) {
    loop {
        let mut uses = Uses {
            counts: vec![0; function.ids as usize],
            removed: false,
        };
        walk(&function.body, &mut |stmt| uses.count(stmt, 1));
        uses.sweep(&mut function.body, &[]);
        if !uses.removed {
            break;
        }
    }
}

/// For each id, its number of uses: reads of a register or a variable, or jumps to a label.
struct Uses {
    counts: Vec<i32>,
    removed: bool,
}

impl Uses {
    fn count(&mut self, stmt: &Stmt, change: i32) {
        stmt.operands(|value| {
            if let Value::Reg(reg) = value {
                self.counts[reg.id as usize] += change;
            }
        });
        match stmt {
            Stmt::Let(_, Op::Get(var)) => self.counts[var.id as usize] += change,
            Stmt::Leave(label) => self.counts[label.0 as usize] += change,
            _ => {}
        }
    }

    fn is_unused(&self, id: u32) -> bool {
        self.counts[id as usize] == 0
    }

    /// Removes the dead statements of `body`. It goes backwards, so that a chain of unused values dies in one sweep.
    ///
    /// `ending` has the labels whose blocks end where `body` does. A jump to one of them is redundant.
    fn sweep(&mut self, body: &mut Vec<Stmt>, ending: &[Label]) {
        let mut kept = Vec::with_capacity(body.len());
        let mut load_was_dropped = false;
        while let Some(mut stmt) = body.pop() {
            let mut ending = if kept.is_empty() && !stmt.is_loop() {
                ending.to_vec()
            } else {
                Vec::new()
            };
            if let Stmt::Block(label, _) = stmt {
                ending.push(label);
            }
            stmt.bodies_mut().for_each(|body| self.sweep(body, &ending));
            let is_dead = match &mut stmt {
                Stmt::Let(reg, op) => self.is_unused(reg.id) && !op.has_effect(),
                Stmt::LoadPack(regs, _) => regs.iter().all(|reg| self.is_unused(reg.id)),
                Stmt::Set(var, _) => self.is_unused(var.id),
                Stmt::Note(Note::At(..)) => load_was_dropped,
                Stmt::Leave(label) => ending.contains(label),
                Stmt::Block(label, inner) => {
                    let is_plain = self.is_unused(label.0);
                    if is_plain {
                        if matches!(inner.last(), Some(Stmt::Leave(_))) {
                            kept.clear();
                        }
                        kept.extend(inner.drain(..).rev());
                    }
                    is_plain
                }
                Stmt::If(..) | Stmt::High(High::For(_) | High::ParallelFor(_)) => {
                    stmt.bodies().all(Vec::is_empty)
                }
                Stmt::Store(..)
                | Stmt::StorePack(..)
                | Stmt::Loop(_)
                | Stmt::Barrier
                | Stmt::WarpBarrier(_)
                | Stmt::Fence(..)
                | Stmt::Matrix(_)
                | Stmt::Note(Note::Failure | Note::Size(..))
                | Stmt::High(
                    High::Check(_)
                    | High::Print(..)
                    | High::GridBarrier
                    | High::Rare
                    | High::Prefetch(_)
                    | High::Tile(_)
                    | High::Yield(_),
                ) => false,
            };
            load_was_dropped = is_dead && accessed(&stmt).is_some();
            if is_dead {
                self.count(&stmt, -1);
                self.removed = true;
            } else {
                kept.push(stmt);
            }
        }
        body.extend(kept.into_iter().rev());
    }
}

/// Removes the regions whose address nothing takes.
pub fn drop_unused_regions(mut function: Function) -> Function {
    fn renumber(body: &mut [Stmt], used: &mut Vec<RegionId>) {
        for stmt in body {
            if let Stmt::Let(_, Op::Address(region)) = stmt {
                if !used.contains(region) {
                    used.push(*region);
                }
                region.0 = used.iter().take_while(|used| *used != region).count();
            }
            stmt.bodies_mut().for_each(|body| renumber(body, used));
        }
    }
    let mut used = Vec::new();
    renumber(&mut function.body, &mut used);
    function.regions = used
        .iter()
        .map(|region| function.regions[region.0].clone())
        .collect();
    function
}

//! Finds the values in which the lanes of a gang agree, as far as they are running.
//!
//! That is more than [`Variation`](crate::analysis::uniformity::Variation) finds. A loop's counter is uniform also in a
//! branch that only some lanes take, since the others never see it.

use super::plan::holds_loop;
use crate::inspect::accessed;
use alpaka_ir::{Label, Op, Position, Space, Stmt, Value, Var, walk};
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Uniform {
    /// The ids of the registers and variables that are not.
    varying: HashSet<u32>,
    /// The blocks that some lanes may leave while others go on.
    parting: HashSet<Label>,
    /// For each variable, the blocks outside of which its value is dead, from the outermost.
    scopes: HashMap<Var, Vec<Label>>,
}

impl Uniform {
    /// No branch of `body` holds a loop.
    pub fn of(body: &[Stmt]) -> Self {
        let mut found = Self::default();
        visit(body, &mut Vec::new(), &mut |outer, open| {
            walk(std::slice::from_ref(outer), &mut |stmt| {
                if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = *stmt {
                    // Unless an assignment comes before all its uses, it may carry a value between the trips of any
                    // loop. So does the field of an `Option` that starts as `None`.
                    let scope = found.scopes.entry(var).or_insert_with(|| match outer {
                        Stmt::Set(..) => open.to_vec(),
                        _ => Vec::new(),
                    });
                    if !open.starts_with(scope) {
                        scope.clear();
                    }
                }
            })
        });
        loop {
            let before = found.varying.len() + found.parting.len();
            visit(body, &mut Vec::new(), &mut |stmt, open| {
                found.learn(stmt, open)
            });
            if before == found.varying.len() + found.parting.len() {
                return found;
            }
        }
    }

    /// Whether the gang can run this statement once for all its lanes.
    pub fn runs_once(&self, stmt: &Stmt) -> bool {
        let is_alike = match *stmt {
            Stmt::Let(_, Op::Position(Position::Thread)) => false,
            Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) => !self.varying.contains(&var.id),
            Stmt::Let(_, Op::Load(_)) | Stmt::LoadPack(..) => {
                let space = accessed(stmt).and_then(|pointer| pointer.ty().space());
                matches!(space, Some(Space::ReadOnly | Space::Table))
            }
            Stmt::Let(_, op) => op.is_pure(),
            _ => false,
        };
        is_alike && self.has_uniform_operands(stmt)
    }

    fn has_uniform_operands(&self, stmt: &Stmt) -> bool {
        let mut varies = false;
        stmt.operands(|value| {
            varies |= matches!(value, Value::Reg(reg) if self.varying.contains(&reg.id))
        });
        !varies
    }

    /// `stmt` holds no loop, and is directly inside the `open` blocks.
    fn learn(&mut self, stmt: &Stmt, open: &[Label]) {
        let parts_within =
            |blocks: &[Label]| blocks.iter().any(|block| self.parting.contains(block));
        let is_uniform = match stmt {
            // The lanes that have left such a block miss the assignment, and may still use the variable.
            Stmt::Set(var, _) => {
                self.runs_once(stmt) && !parts_within(&open[self.scopes[var].len()..])
            }
            _ => match jump(stmt) {
                Some(label) => {
                    let inner = open
                        .rsplit(|&block| block == label)
                        .next()
                        .unwrap_or_default();
                    self.has_uniform_operands(stmt) && !parts_within(inner)
                }
                None => self.runs_once(stmt),
            },
        };
        if !is_uniform {
            walk(std::slice::from_ref(stmt), &mut |stmt| match *stmt {
                Stmt::Set(var, _) => _ = self.varying.insert(var.id),
                Stmt::Leave(label) => _ = self.parting.insert(label),
                _ => self.varying.extend(stmt.defines().iter().map(|reg| reg.id)),
            });
        }
    }
}

/// The target of a statement that does nothing but jump, maybe on a condition.
fn jump(stmt: &Stmt) -> Option<Label> {
    match stmt {
        Stmt::Leave(label) => Some(*label),
        Stmt::If(_, then, otherwise) => match (&then[..], &otherwise[..]) {
            ([Stmt::Leave(label)], []) | ([], [Stmt::Leave(label)]) => Some(*label),
            _ => None,
        },
        _ => None,
    }
}

/// Calls `each` for the outermost statements that hold no loop, with the blocks around them.
fn visit(body: &[Stmt], open: &mut Vec<Label>, each: &mut dyn FnMut(&Stmt, &[Label])) {
    for stmt in body {
        match stmt {
            Stmt::Block(label, body) if holds_loop(stmt) => {
                open.push(*label);
                visit(body, open, each);
                open.pop();
            }
            Stmt::Loop(body) => visit(body, open, each),
            _ => each(stmt, open),
        }
    }
}

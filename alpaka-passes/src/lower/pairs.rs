//! Lets a GPU thread take two elements through their inner loops together, which is known as unroll and jam.
//!
//! What does not depend on the element, such as a record that all elements read in turn, is then done once:
//!
//! ```text
//! for other in all {                  =>    for other in all {
//!     sum += force(own, other);                 sum0 += force(own0, other); sum1 += force(own1, other);
//! }                                         }
//! ```
//!
//! The two differ in their first index. A branch or a loop that depends on that runs for one, and then for the
//! other. At the end of the data both are the same element, whose stores then happen twice, with one value.

use crate::inspect::{accessed, contains, is_barrier, leaves_early, size};
use alpaka_ir::kernel::{Geometry, Staged};
use alpaka_ir::{
    Builder, For, High, Label, Op, ParallelFor, Reg, Space, Stmt, Type, Value, Var, Workers,
    loop_depth, walk,
};
use std::collections::{HashMap, HashSet};

/// Two copies of a longer body take too many registers, and too long to compile.
const LONGEST_BODY: usize = 1536;

/// One in so many statements of the innermost loops must be common to both elements.
const LEAST_SHARE: usize = 4;

/// The plan for pairing the elements of a kernel's only parallel loop.
pub struct Pairs<'a> {
    parallel_for: &'a ParallelFor,
    /// The ids of the registers, variables and labels that each element has for itself.
    own: HashSet<u32>,
}

impl<'a> Pairs<'a> {
    /// `None` if it would not gain, or if an element could notice.
    pub fn of(staged: &'a Staged) -> Option<Self> {
        let mut loops = Vec::new();
        walk(&staged.function.body, &mut |stmt| {
            if let Stmt::High(High::ParallelFor(parallel_for)) = stmt {
                loops.push(parallel_for);
            }
        });
        let [parallel_for] = loops[..] else {
            return None;
        };
        let (body, depth) = (&parallel_for.body, loop_depth(&parallel_for.body));
        if parallel_for.workers != Workers::GridThreads
            || depth == 0
            || size(body) > LONGEST_BODY
            || !are_independent(staged, body)
        {
            return None;
        }
        let mut pairs = Self {
            parallel_for,
            own: HashSet::from([parallel_for.index[0].id]),
        };
        while pairs.spread(body, false) {}
        let [common, all] = pairs.count(body, depth);
        (all > 0 && common * LEAST_SHARE >= all && pairs.may_repeat(body)).then_some(pairs)
    }

    /// Whether each element needs a copy of the statement, with all that is nested in it.
    fn is_own(&self, stmt: &Stmt) -> bool {
        let mut is_own = match *stmt {
            Stmt::Let(_, Op::Get(var)) | Stmt::Set(var, _) => self.own.contains(&var.id),
            Stmt::Block(label, _) => self.own.contains(&label.0),
            _ => is_of_writable_buffer(stmt),
        };
        stmt.operands(|value| {
            is_own |= matches!(value, Value::Reg(reg) if self.own.contains(&reg.id))
        });
        is_own
    }

    /// Adds to `own` what depends on it, and says whether there was any.
    fn spread(&mut self, body: &[Stmt], is_in_own: bool) -> bool {
        let known = self.own.len();
        for stmt in body {
            let is_own = self.is_own(stmt) || (is_in_own && !is_cheap(stmt));
            match stmt {
                _ if !is_own => {}
                Stmt::Set(Var { id, .. }, _) | Stmt::Leave(Label(id)) => _ = self.own.insert(*id),
                _ => self.own.extend(stmt.defines().iter().map(|reg| reg.id)),
            }
            for body in stmt.bodies() {
                self.spread(body, is_own);
            }
        }
        self.own.len() > known
    }

    /// The common statements and all statements, of the common loops that are `depth` deep in `body`.
    fn count(&self, body: &[Stmt], depth: usize) -> [usize; 2] {
        let mut counts = [0; 2];
        for stmt in body {
            // An address is mostly part of its access, and a variable is a register.
            if depth == 0
                && !matches!(
                    stmt,
                    Stmt::Let(_, Op::Offset { .. } | Op::Get(_)) | Stmt::Set(..)
                )
            {
                counts = [counts[0] + usize::from(!self.is_own(stmt)), counts[1] + 1];
            }
            for body in stmt.bodies().filter(|_| depth == 0 || !self.is_own(stmt)) {
                let inner = self.count(body, depth.saturating_sub(stmt.is_loop().into()));
                counts = [counts[0] + inner[0], counts[1] + inner[1]];
            }
        }
        counts
    }

    /// Whether one element may stand for both. It may not read what its other copy has stored at the same point.
    fn may_repeat(&self, body: &[Stmt]) -> bool {
        body.iter().all(|stmt| {
            let has = |is_load: bool| {
                stmt.any(&|stmt| {
                    is_of_writable_buffer(stmt) && stmt.defines().is_empty() != is_load
                })
            };
            if self.is_own(stmt) {
                !(has(true) && has(false))
            } else {
                stmt.bodies().all(|body| self.may_repeat(body))
            }
        })
    }

    /// Adds the body for the loop's own index, and for `second` as its first index.
    pub fn emit(&self, ir: &mut Builder, second: Value) {
        let index = self.parallel_for.index[0];
        let mut copies = Copies {
            own: &self.own,
            ids: HashMap::new(),
        };
        let copy = copies.reg(ir, index);
        ir.push(Stmt::Let(copy, Op::Cast(second)));
        self.jam(ir, self.parallel_for.body.clone(), &mut copies);
    }

    fn jam(&self, ir: &mut Builder, body: Vec<Stmt>, copies: &mut Copies<'_>) {
        for mut stmt in body {
            if self.is_own(&stmt) {
                self.hoist_common(ir, &mut stmt);
                ir.push(stmt.clone());
                copies.rename(ir, &mut stmt);
            } else {
                for body in stmt.bodies_mut() {
                    *body = ir.nested(|ir| self.jam(ir, std::mem::take(body), copies));
                }
            }
            ir.push(stmt);
        }
    }

    /// Takes the common arithmetic out of an element's own branch or loop.
    fn hoist_common(&self, ir: &mut Builder, own: &mut Stmt) {
        for body in own.bodies_mut() {
            body.retain_mut(|stmt| {
                let is_common = is_cheap(stmt) && !self.is_own(stmt);
                ir.extend(is_common.then(|| stmt.clone()));
                self.hoist_common(ir, stmt);
                !is_common
            });
        }
    }
}

fn is_cheap(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Let(_, op) if op.is_cheap())
}

fn is_of_writable_buffer(stmt: &Stmt) -> bool {
    accessed(stmt).is_some_and(|pointer| pointer.ty() == Type::Ptr(Space::Global))
}

/// Whether nothing passes from one of a thread's elements to its next. That would take a variable, memory of the
/// thread's own, or a part of a buffer that the thread picks by its position.
fn are_independent(staged: &Staged, body: &[Stmt]) -> bool {
    let function = &staged.function;
    let geometry = &function.params[..Geometry::PARTS * staged.rank];
    let is_special = |stmt: &Stmt| {
        let mut is_special = match stmt {
            Stmt::Let(_, op) => op.has_effect(),
            Stmt::Fence(..) | Stmt::WarpBarrier(_) | Stmt::Note(_) => true,
            other => is_barrier(other) || matches!(other, Stmt::High(High::Print(..))),
        };
        stmt.operands(|value| {
            is_special |= matches!(value.ty(), Type::Ptr(Space::Local | Space::Shared))
                || matches!(value, Value::Reg(reg) if geometry.contains(&reg))
        });
        is_special
    };
    let (inside, everywhere) = (mentions(body), mentions(&function.body));
    let is_carried =
        |stmt: &Stmt| matches!(stmt, Stmt::Set(var, _) if inside[var] < everywhere[var]);
    !contains(&function.body, is_special) && !leaves_early(body) && !contains(body, is_carried)
}

/// How often each variable is read or assigned.
fn mentions(body: &[Stmt]) -> HashMap<Var, usize> {
    let mut counts = HashMap::new();
    walk(body, &mut |stmt| {
        if let Stmt::Let(_, Op::Get(var)) | Stmt::Set(var, _) = *stmt {
            *counts.entry(var).or_default() += 1;
        }
    });
    counts
}

/// The second element's registers and variables.
struct Copies<'a> {
    own: &'a HashSet<u32>,
    ids: HashMap<u32, u32>,
}

impl Copies<'_> {
    fn id(&mut self, id: u32, new: impl FnOnce() -> u32) -> u32 {
        if self.own.contains(&id) {
            *self.ids.entry(id).or_insert_with(new)
        } else {
            id
        }
    }

    fn reg(&mut self, ir: &mut Builder, reg: Reg) -> Reg {
        let id = self.id(reg.id, || {
            let (site, copy) = (
                ir.function.sites.get(&reg).copied(),
                ir.function.reg(reg.ty),
            );
            ir.function.sites.extend(site.map(|site| (copy, site)));
            copy.id
        });
        Reg { id, ..reg }
    }

    fn rename(&mut self, ir: &mut Builder, stmt: &mut Stmt) {
        stmt.operands_mut(|value| {
            if let Value::Reg(reg) = value {
                *reg = self.reg(ir, *reg);
            }
        });
        if let Stmt::Let(_, Op::Get(var)) | Stmt::Set(var, _) = stmt {
            var.id = self.id(var.id, || ir.function.var(var.ty).id);
        }
        match stmt {
            Stmt::Let(reg, _) | Stmt::High(High::For(For { index: reg, .. })) => {
                *reg = self.reg(ir, *reg)
            }
            Stmt::LoadPack(regs, _) => regs.iter_mut().for_each(|reg| *reg = self.reg(ir, *reg)),
            _ => {}
        }
        for inner in stmt.bodies_mut().flatten() {
            self.rename(ir, inner);
        }
    }
}

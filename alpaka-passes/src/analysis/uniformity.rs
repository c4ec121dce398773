//! Finds a barrier that only some of a block's threads may reach.
//!
//! OpenCL may hang on one, so no back end runs such a kernel. A value varies if it may differ between
//! the threads of a block; code varies if only some of them may run it.

use alpaka_ir::kernel::{Geometry, Staged};
use alpaka_ir::{Error, High, Label, Note, Op, Result, Site, Space, Stmt, Type, Value, Workers};
use std::collections::HashSet;

/// Refuses a kernel that has such a barrier.
pub fn check_barriers(staged: &Staged) -> Result<()> {
    let Some(site) = divergent_barrier(staged) else {
        return Ok(());
    };
    let advice = "let all threads reach it, and put the condition around the work instead; `sync_block_threads_or` makes a condition the same for all";
    Err(Error::unsupported(
        &staged.function.name,
        format!("whether a thread reaches the barrier at {site} depends on the thread; {advice}"),
    ))
}

/// The place of such a barrier, if there is one.
fn divergent_barrier(staged: &Staged) -> Option<Site> {
    let threads = Geometry::of(&staged.function, staged.rank).thread;
    let differs = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Op::Load(pointer)) => pointer.ty() == Type::Ptr(Space::Local),
        Stmt::Let(_, op) => op.has_effect(),
        Stmt::High(High::ParallelFor(parallel)) => parallel.workers != Workers::GridBlocks,
        _ => false,
    };
    Variation::of(&staged.function.body, &threads, &differs).barrier
}

fn id(value: Value) -> Option<u32> {
    if let Value::Reg(reg) = value {
        Some(reg.id)
    } else {
        None
    }
}

/// All that depends on some values, by data or by control.
pub struct Variation<'a> {
    /// Whether what a statement defines is one of those values.
    is_source: &'a dyn Fn(&Stmt) -> bool,
    /// Registers and variables.
    varying: HashSet<u32>,
    /// The loops that threads may leave on different trips.
    varying_loops: HashSet<*const Stmt>,
    /// The last place that a note gave.
    place: Option<Site>,
    /// The first barrier in code that varies.
    barrier: Option<Site>,
}

impl<'a> Variation<'a> {
    pub fn of(body: &[Stmt], sources: &[Value], is_source: &'a dyn Fn(&Stmt) -> bool) -> Self {
        let mut found = Self {
            is_source,
            varying: sources.iter().copied().filter_map(id).collect(),
            varying_loops: HashSet::new(),
            place: None,
            barrier: None,
        };
        loop {
            let before = found.varying.len() + found.varying_loops.len();
            found.body(body, false);
            if before == found.varying.len() + found.varying_loops.len() {
                return found;
            }
        }
    }

    pub fn varies(&self, value: Value) -> bool {
        id(value).is_some_and(|id| self.varying.contains(&id))
    }

    /// Whether an operand of the statement varies.
    pub fn reaches(&self, stmt: &Stmt) -> bool {
        let mut varies = false;
        stmt.operands(|value| varies |= self.varies(value));
        varies
    }

    /// Whether it decides when a loop is left early.
    pub fn ends(&self, repeated: &Stmt) -> bool {
        self.varying_loops.contains(&std::ptr::from_ref(repeated))
    }

    /// Gives the labels outside `body` that only some threads leave.
    fn body(&mut self, body: &[Stmt], code_varies: bool) -> Vec<Label> {
        let mut exits = Vec::new();
        for stmt in body {
            let code_varies = code_varies || !exits.is_empty();
            exits.extend(self.stmt(stmt, code_varies));
        }
        exits
    }

    fn stmt(&mut self, stmt: &Stmt, code_varies: bool) -> Vec<Label> {
        let varies = (self.is_source)(stmt)
            || self.reaches(stmt)
            || matches!(stmt, Stmt::Let(_, Op::Get(var)) if self.varying.contains(&var.id));
        if varies {
            self.varying.extend(stmt.defines().iter().map(|reg| reg.id));
        }
        match stmt {
            Stmt::Set(var, _) if varies || code_varies => _ = self.varying.insert(var.id),
            Stmt::Note(Note::At(place, _)) => self.place = Some(place),
            Stmt::Barrier if code_varies => self.barrier = self.barrier.or(self.place),
            Stmt::Leave(label) if code_varies => return vec![*label],
            _ => {}
        }
        let code_varies = code_varies || varies || self.ends(stmt);
        let mut exits: Vec<_> = stmt
            .bodies()
            .flat_map(|body| self.body(body, code_varies))
            .collect();
        if let Stmt::Block(label, _) = stmt {
            exits.retain(|exit| exit != label);
        }
        if stmt.is_loop() && !exits.is_empty() {
            self.varying_loops.insert(stmt);
        }
        exits
    }
}

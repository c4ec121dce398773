//! Finds a barrier that only some of a block's threads may reach.
//!
//! OpenCL may hang on one, so no back end runs such a kernel. A value varies if it may differ between
//! the threads of a block; code varies if only some of them may run it.

use crate::ir::{High, Label, MessageId, Op, Space, Stmt, Type, Value, Workers};
use crate::stage::{Geometry, Staged};
use crate::twin::ast::Site;
use std::collections::HashSet;

/// The place of such a barrier, if there is one.
pub fn divergent_barrier(staged: &Staged) -> Option<Site> {
    let threads = Geometry::of(&staged.function, staged.rank).thread;
    let mut analysis = Analysis {
        varying: threads.into_iter().filter_map(id).collect(),
        varying_loops: HashSet::new(),
        found: None,
    };
    loop {
        let before = analysis.varying.len() + analysis.varying_loops.len();
        analysis.body(&staged.function.body, false);
        if analysis.found.is_some()
            || before == analysis.varying.len() + analysis.varying_loops.len()
        {
            return analysis
                .found
                .map(|message| staged.messages[message.0 as usize].site);
        }
    }
}

fn id(value: Value) -> Option<u32> {
    if let Value::Reg(reg) = value {
        Some(reg.id)
    } else {
        None
    }
}

struct Analysis {
    /// Registers and variables.
    varying: HashSet<u32>,
    /// The loops that threads may leave on different trips.
    varying_loops: HashSet<*const Stmt>,
    found: Option<MessageId>,
}

impl Analysis {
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
        let mut varies = match stmt {
            Stmt::Let(_, Op::Get(var)) => self.varying.contains(&var.id),
            Stmt::Let(_, Op::Load(pointer)) => pointer.ty() == Type::Ptr(Space::Local),
            Stmt::Let(_, op) => op.has_effect(),
            Stmt::High(High::Share(share)) => share.workers != Workers::GridBlocks,
            _ => false,
        };
        stmt.operands(|value| varies |= id(value).is_some_and(|id| self.varying.contains(&id)));
        if varies {
            self.varying.extend(stmt.defines().iter().map(|reg| reg.id));
        }
        match stmt {
            Stmt::Set(var, _) if varies || code_varies => _ = self.varying.insert(var.id),
            Stmt::High(High::Mark(place)) if code_varies => _ = self.found.get_or_insert(*place),
            Stmt::Leave(label) if code_varies => return vec![*label],
            _ => {}
        }
        let code_varies =
            code_varies || varies || self.varying_loops.contains(&std::ptr::from_ref(stmt));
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

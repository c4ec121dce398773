//! Divergence analysis, and the check that all the threads of a block reach each barrier.
//!
//! A value *varies* if it may differ between the threads of a block, and is uniform otherwise. Code varies
//! if only some of the threads may run it:
//!
//! ```text
//! %1: u32 = thread           varies
//! %2: bool = lt %1, 16u32    varies, since an operand does
//! if %2 {
//!   $3 = 1u32                $3 varies, since only some threads assign it
//!   barrier                  divergent
//! }
//! ```
//!
//! OpenCL may hang on a divergent barrier, so every back end refuses a kernel that has one.

use crate::inspect::{accessed, contains, is_barrier, is_grid_barrier};
use alpaka_ir::kernel::Geometry;
use alpaka_ir::{
    Error, Function, High, Label, Note, Op, Result, Site, Space, Stmt, Type, Value, Workers,
};
use std::collections::HashSet;

/// Refuses a kernel that has a divergent barrier, for a block or for the grid, or whose threads disagree about a tile.
pub fn check_barriers(function: &Function, rank: usize) -> Result<()> {
    let (body, Geometry { thread, block, .. }) = (&function.body, Geometry::of(function, rank));
    let refusal = |reason| Err(Error::unsupported(&function.name, reason));
    let variation = Variation::of(body, &thread, &differs_by_thread);
    if let Some(site) = variation.tile {
        return refusal(format!(
            "whether a thread reaches the tile at {site}, or its view or origin there, depends on the thread; a whole block works on a tile together, so compute those from the frame"
        ));
    }
    // A closure's own arrays differ between threads only if something that does is put into an array.
    if let Some(site) = variation.closure {
        let is_source = |stmt: &Stmt| {
            differs_by_thread(stmt) && accessed(stmt).is_none_or(|pointer| !is_local(pointer))
        };
        let without_arrays = Variation::of(body, &thread, &is_source);
        if let Some(site) = without_arrays
            .closure
            .or(without_arrays.fills_array.then_some(site))
        {
            return refusal(format!(
                "the closure for the tile at {site} uses a value that depends on the thread, but any thread may get any element; pass such values through shared memory"
            ));
        }
    }
    if let Some(site) = variation.barrier {
        let advice = "let all threads reach it, and put the condition around the work instead; `sync_block_threads_or` makes a condition the same for all";
        return refusal(format!(
            "whether a thread reaches the barrier at {site} depends on the thread; {advice}"
        ));
    }
    if contains(body, is_grid_barrier)
        && let Some(site) =
            Variation::of(body, &[thread, block].concat(), &differs_by_block).grid_barrier
    {
        return refusal(format!(
            "whether a block reaches the grid's barrier at {site} depends on its index, its frames or its shared memory; let all blocks reach it, or decide by a value that all read from one buffer"
        ));
    }
    Ok(())
}

fn is_local(pointer: Value) -> bool {
    pointer.ty() == Type::Ptr(Space::Local)
}

fn differs_by_thread(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, Op::Load(pointer)) => is_local(*pointer),
        Stmt::Let(_, op) => op.has_effect() && !is_barrier(stmt),
        Stmt::High(High::ParallelFor(parallel_for)) => parallel_for.workers != Workers::GridBlocks,
        _ => false,
    }
}

fn differs_by_block(stmt: &Stmt) -> bool {
    match stmt {
        Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::Shared) => true,
        Stmt::Let(_, Op::Tally(_)) | Stmt::High(High::ParallelFor(_)) => true,
        _ => differs_by_thread(stmt),
    }
}

fn id(value: Value) -> Option<u32> {
    if let Value::Reg(reg) = value {
        Some(reg.id)
    } else {
        None
    }
}

/// Everything that depends on a set of source values, through data flow or control flow.
pub struct Variation<'a> {
    /// Whether the results of a statement are sources, whatever its operands.
    is_source: &'a dyn Fn(&Stmt) -> bool,
    /// The ids of the registers and variables that vary.
    varying: HashSet<u32>,
    /// The loops that threads may leave on different trips.
    varying_loops: HashSet<*const Stmt>,
    /// The source location of the latest note, which is that of a barrier that follows it.
    place: Option<Site>,
    /// The source location of the first barrier in code that varies.
    barrier: Option<Site>,
    /// The same for a barrier of the grid.
    grid_barrier: Option<Site>,
    /// The same for an operation on tiles, or one whose operands vary.
    tile: Option<Site>,
    /// That of the first such operation whose closure has a result that varies.
    closure: Option<Site>,
    /// Whether a store to local memory varies.
    fills_array: bool,
}

impl<'a> Variation<'a> {
    /// Propagates from `sources`, and from the statements for which `is_source` holds, to a fixed point.
    pub fn of(body: &[Stmt], sources: &[Value], is_source: &'a dyn Fn(&Stmt) -> bool) -> Self {
        let mut found = Self {
            is_source,
            varying: sources.iter().copied().filter_map(id).collect(),
            varying_loops: HashSet::new(),
            place: None,
            barrier: None,
            grid_barrier: None,
            tile: None,
            closure: None,
            fills_array: false,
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

    /// Whether a varying condition may end the loop `repeated`.
    pub fn ends(&self, repeated: &Stmt) -> bool {
        self.varying_loops.contains(&std::ptr::from_ref(repeated))
    }

    /// Marks what varies in `body`. Returns the labels outside it to which only some threads may jump.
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
            || (self.reaches(stmt) && !is_barrier(stmt))
            || matches!(stmt, Stmt::Let(_, Op::Get(var)) if self.varying.contains(&var.id));
        if varies {
            self.varying.extend(stmt.defines().iter().map(|reg| reg.id));
        }
        match stmt {
            Stmt::Set(var, _) if varies || code_varies => _ = self.varying.insert(var.id),
            Stmt::Note(Note::At(place, _)) => self.place = Some(place),
            Stmt::High(High::Tile(tile)) => {
                self.place = Some(tile.site);
                self.tile = self.tile.or(self.place.filter(|_| varies || code_varies));
            }
            Stmt::High(High::Yield(_)) if varies => self.closure = self.closure.or(self.place),
            Stmt::Store(pointer, _) if is_local(*pointer) => {
                self.fills_array |= varies || code_varies
            }
            _ if is_barrier(stmt) && code_varies => self.barrier = self.barrier.or(self.place),
            _ if is_grid_barrier(stmt) && code_varies => {
                self.grid_barrier = self.grid_barrier.or(self.place)
            }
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

//! Finds a local that is used as if it held a value for each element.
//!
//! ```text
//! for [i] in frame.elements() { own = x[i]; }
//! for [i] in frame.elements() { y[i] = own; }     a leftover: the value of this thread's last element
//! ```
//!
//! That is right where each thread takes one element, as under a thread spec and by chance on a GPU. So the checker
//! refuses it under a frame spec. Two uses are right for any threads, and pass: a running value such as a count or a
//! generator, which both loops update, and a thread's total that goes to a warp operation or is stored between the loops.

use crate::inspect::contains;
use alpaka_ir::{
    Error, Function, High, Note, Op, Result, Site, Space, Stmt, Value, Var, Workers, walk,
};
use std::collections::{HashMap, HashSet};

/// Refuses a kernel that stores a leftover. It takes the checker's IR, which has the lines of the accesses.
pub fn check(function: &Function) -> Result<()> {
    let mut search = Search::default();
    search.body(&function.body, None);
    let mut uses = search.uses.iter();
    let Some((_, site)) = uses.find(|(origin, _)| !search.per_thread.contains(origin)) else {
        return Ok(());
    };
    Err(Error::unsupported(
        &function.name,
        format!(
            "the store at {site} uses a local that another `elements` loop has set, but a thread may take many elements, and then has only the value of its last; keep such values in `acc.per_element(..)`"
        ),
    ))
}

/// A variable as one loop has left it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Origin {
    set_in: *const Stmt,
    var: u32,
    /// Whether that loop reads it before it sets it.
    is_running: bool,
}

#[derive(Default)]
struct Search {
    /// By the id of each register and variable that may hold a leftover, or something computed from one.
    origins: HashMap<u32, Origin>,
    /// Those that the kernel shows to be meant for each thread.
    per_thread: HashSet<Origin>,
    uses: Vec<(Origin, Site)>,
    place: Option<Site>,
}

/// The element loop that is open, and the variables that it sets.
type Open<'a> = Option<(&'a Stmt, &'a HashMap<Var, bool>)>;

fn is_element_loop(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::High(High::ParallelFor(it)) if it.workers != Workers::GridBlocks)
}

/// The variables that `body` sets, each with whether it reads it first.
fn assigned(body: &[Stmt]) -> HashMap<Var, bool> {
    let (mut read, mut set) = (HashSet::new(), HashMap::new());
    walk(body, &mut |stmt| match *stmt {
        Stmt::Let(_, Op::Get(var)) => _ = read.insert(var),
        Stmt::Set(var, _) => _ = set.entry(var).or_insert(read.contains(&var)),
        _ => {}
    });
    set
}

impl Search {
    fn note(&mut self, id: u32, origin: Option<Origin>) {
        match origin {
            Some(origin) => self.origins.insert(id, origin),
            None => self.origins.remove(&id),
        };
    }

    fn body(&mut self, body: &[Stmt], open: Open<'_>) {
        body.iter().for_each(|stmt| self.stmt(stmt, open));
    }

    fn stmt(&mut self, stmt: &Stmt, open: Open<'_>) {
        let mut origin = None;
        stmt.operands(|value| {
            if let Value::Reg(reg) = value {
                origin = origin.or(self.origins.get(&reg.id).copied());
            }
        });
        match stmt {
            Stmt::Note(Note::At(place, _)) => self.place = Some(place),
            Stmt::Let(reg, Op::Get(var)) => {
                let is_carried_on = |origin: &Origin| {
                    open.is_some_and(|(open, set)| {
                        std::ptr::eq(open, origin.set_in)
                            || (origin.is_running && set.contains_key(var))
                    })
                };
                let origin = self.origins.get(&var.id).copied();
                self.note(reg.id, origin.filter(|origin| !is_carried_on(origin)));
            }
            Stmt::Let(_, op) if op.has_effect() => self.per_thread.extend(origin),
            Stmt::Let(reg, _) => self.note(reg.id, origin),
            Stmt::Set(var, _) => self.note(var.id, origin),
            Stmt::Store(pointer, _) if pointer.ty().space() != Some(Space::Local) => match open {
                Some(_) => self.uses.extend(origin.zip(self.place)),
                None => self.per_thread.extend(origin),
            },
            Stmt::If(_, then, otherwise) if open.is_none() => {
                let before = self.origins.clone();
                self.body(then, open);
                let after = std::mem::replace(&mut self.origins, before);
                self.body(otherwise, open);
                self.origins.extend(after);
            }
            _ if is_element_loop(stmt) && open.is_none() => {
                for body in stmt.bodies() {
                    let set = assigned(body);
                    self.body(body, Some((stmt, &set)));
                    // Only variables outlive the loop.
                    walk(body, &mut |stmt| {
                        (stmt.defines().iter()).for_each(|reg| _ = self.origins.remove(&reg.id))
                    });
                    self.origins.extend(set.iter().map(|(var, &is_running)| {
                        let origin = Origin {
                            set_in: stmt,
                            var: var.id,
                            is_running,
                        };
                        (var.id, origin)
                    }));
                }
            }
            _ => {
                for body in stmt.bodies() {
                    self.body(body, open);
                    // The second trip meets the leftovers of the first.
                    if stmt.is_loop() && contains(body, is_element_loop) {
                        self.body(body, open);
                    }
                }
            }
        }
    }
}

//! Finds references to elements for which the portable executor would give another result than the IR.
//!
//! A Rust reference promises that nobody else writes its target, which no kernel can promise of an element
//! of writable memory. So the Rust form of `&p[i]`, `&mut p[i]` and `p[i].method()` is a *loan*: it copies
//! the element, refers to the copy, and writes any changes back when the copy's scope ends. The IR refers
//! to the element itself. The two differ only if something else reaches the element meanwhile:
//!
//! ```text
//! let mine = &mut tile[t];            the copy is made
//! *mine = 1;                          it is now *dirty*: the element lacks this write
//! acc.sync_block_threads();           refused, since other threads may now read the element
//! ```
//!
//! The other way round, a copy is *stale* once the element may have been written, and must not be used again.
//!
//! Other threads come in at a barrier, a fence or an atomic access that orders memory; without one they
//! would race. The thread itself can come in only through another *handle* to the same memory, as from
//! `slice` or `row`, because the borrow checker guards the handle that the loan came from.
//!
//! A slice of writable memory is too long to copy, so it is a true reference. The executor then runs the kernel on one host
//! thread, where nothing races. The slice is stale once anything else has written its memory, or has read that of a mutable one.
//!
//! Staging logs what happens in the order of the source, and the log is checked at the end, when all that
//! each variable may hold is known. Indices are not compared.

use super::view::ViewParts;
use super::{Flow, Kind, Layout, Place, Pointer, Stage, Tree};
use crate::ir::{Order, Space};
use crate::twin::ast::Site;
use std::any::TypeId;
use std::collections::HashMap;
use std::ops::Range;

/// Where a pointer comes from. Only the portable target has any.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source(usize);

/// Who may reach a piece of memory.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sharing {
    /// Only this thread.
    Thread,
    /// The threads of its block.
    Block,
    /// All threads.
    Grid,
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Memory(Sharing),
    Handle,
    Loan,
    Slice {
        is_mutable: bool,
    },
    /// A pointer in a variable, which may be any that is ever stored there.
    Variable,
}

struct Node {
    role: Role,
    /// What it was made from, or all that was stored in it.
    from: Vec<Source>,
    /// How many loops were open when it was made.
    loops: usize,
}

/// A handle or a loan.
#[derive(Clone, Copy, PartialEq)]
struct Instance {
    source: Source,
    /// Whether it may have been made in an earlier trip of a loop, and so differ from the current one.
    is_carried: bool,
}

#[derive(Clone, Copy)]
enum Event {
    Begin(Source),
    End(Source),
    Access {
        through: Source,
        writes: bool,
    },
    /// Other threads may read and write memory that is shared at least so widely.
    Synchronise(Sharing),
}

/// A loan between its beginning and its end.
struct Live {
    loan: Source,
    is_dirty: bool,
    /// What may have written the element.
    stale_by: Option<&'static str>,
    /// The same, for a slice that an earlier trip of a loop made.
    carried_stale_by: Option<&'static str>,
    /// For a slice, whether it is mutable.
    as_slice: Option<bool>,
}

const OTHER_HANDLE: &str = "an access through a second view or handle of the same memory";
const OTHER_THREADS: &str = "a barrier, a fence or an atomic access that orders memory";

/// The graph of pointers, and the log.
#[derive(Default)]
pub struct Loans {
    nodes: Vec<Node>,
    /// The memory of each declaration and device-global variable.
    declared: HashMap<TypeId, Source>,
    log: Vec<(Event, Option<Site>)>,
    /// The loans whose scope has not ended.
    open: Vec<Source>,
    /// The size of all the copies.
    pub bytes: usize,
    /// Whether the Rust form has plain accesses to writable buffers.
    pub needs_one_thread: bool,
    has_slices: bool,
}

impl Loans {
    /// The place and the reason of the first conflict.
    pub fn conflict(&self) -> Option<(Option<Site>, String)> {
        let mut live = Vec::new();
        self.log.iter().find_map(|&(event, site)| {
            let cause = self.replay(event, &mut live).err()?;
            let reason = format!(
                "a reference to an element or a slice of writable memory lives across {cause}, which the portable CPU executor cannot allow; index the memory at each use, or end the reference's block first"
            );
            Some((site, reason))
        })
    }

    fn replay(&self, event: Event, live: &mut Vec<Live>) -> Result<(), &'static str> {
        match event {
            Event::Begin(loan) => {
                let as_slice = match self.nodes[loan.0].role {
                    Role::Slice { is_mutable } => Some(is_mutable),
                    _ => None,
                };
                let earlier = live.extract_if(.., |other| other.loan == loan).last();
                self.access(self.home(loan), false, live)?;
                live.push(Live {
                    loan,
                    is_dirty: false,
                    stale_by: None,
                    carried_stale_by: earlier.and_then(|earlier| earlier.stale_by),
                    as_slice,
                });
            }
            Event::End(loan) => live.retain(|other| other.loan != loan),
            Event::Access { through, writes } => self.access(through, writes, live)?,
            Event::Synchronise(least) => {
                for live in live {
                    let is_exposed = |memory: &Source| matches!(self.nodes[memory.0].role, Role::Memory(sharing) if sharing >= least);
                    if self.memories(live.loan).iter().any(is_exposed) {
                        live.disturb(true, OTHER_THREADS)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn access(&self, through: Source, writes: bool, live: &mut [Live]) -> Result<(), &'static str> {
        if live.is_empty() {
            return Ok(());
        }
        let ways = self.instances(through);
        for live in live {
            let loan = live.loan;
            if ways
                .iter()
                .any(|&way| way.source != loan && self.may_alias(way, loan))
            {
                live.disturb(writes, OTHER_HANDLE)?;
            }
            for way in ways.iter().filter(|way| way.source == loan) {
                let carried = live.carried_stale_by.filter(|_| way.is_carried);
                live.stale_by.or(carried).map_or(Ok(()), Err)?;
                live.is_dirty |= writes && live.as_slice.is_none();
            }
        }
        Ok(())
    }

    /// Whether `way` may lead to the memory of `loan` through another handle than the loan did.
    fn may_alias(&self, way: Instance, loan: Source) -> bool {
        let handles = match self.nodes[way.source.0].role {
            Role::Loan | Role::Slice { .. } => self.instances(self.home(way.source)),
            Role::Memory(_) | Role::Handle | Role::Variable => vec![way],
        };
        self.instances(self.home(loan)).iter().any(|own| {
            let memories = self.memories(own.source);
            (handles.iter())
                .filter(|&other| other != own || other.is_carried)
                .flat_map(|other| self.memories(other.source))
                .any(|memory| memories.contains(&memory))
        })
    }

    fn home(&self, loan: Source) -> Source {
        self.nodes[loan.0].from[0]
    }

    /// The handles or loans that a pointer may be.
    fn instances(&self, source: Source) -> Vec<Instance> {
        // Each goes with the fewest loops around a variable that it has passed through.
        let (mut seen, mut found, mut next) = (vec![(source, usize::MAX)], Vec::new(), 0);
        while let Some(&(source, loops)) = seen.get(next) {
            let node = &self.nodes[source.0];
            if node.role == Role::Variable {
                for &stored in &node.from {
                    let step = (stored, loops.min(node.loops));
                    seen.extend((!seen.contains(&step)).then_some(step));
                }
            } else {
                found.push(Instance {
                    source,
                    is_carried: node.loops > loops,
                });
            }
            next += 1;
        }
        found
    }

    /// The pieces of memory that a pointer may lead to.
    fn memories(&self, source: Source) -> Vec<Source> {
        let (mut seen, mut next) = (vec![source], 0);
        while let Some(&source) = seen.get(next) {
            for &from in &self.nodes[source.0].from {
                seen.extend((!seen.contains(&from)).then_some(from));
            }
            next += 1;
        }
        seen.retain(|source| matches!(self.nodes[source.0].role, Role::Memory(_)));
        seen
    }

    /// Notes that a pointer from `source` is stored in `variable`.
    pub fn store(&mut self, variable: Option<Source>, source: Option<Source>) {
        if let (Some(variable), Some(source)) = (variable, source) {
            self.nodes[variable.0].from.push(source);
        }
    }

    /// Notes that two layouts may describe the same variable, so that the pointers in them mix.
    pub fn merge(&mut self, a: &Layout, b: &Layout) {
        match (a, b) {
            (Layout::Ref(_, a, first), Layout::Ref(_, b, second)) => {
                self.store(*first, *second);
                self.store(*second, *first);
                self.merge(a, b);
            }
            (Layout::Array(a, _), Layout::Array(b, _)) => self.merge(a, b),
            (Layout::Record(a), Layout::Record(b)) => {
                (a.fields.iter().zip(&b.fields)).for_each(|(a, b)| self.merge(&a.2, &b.2))
            }
            _ => {}
        }
    }

    /// Adds to [`Self::bytes`].
    pub fn count_copy(&mut self, bytes: usize) {
        self.bytes = self.bytes.saturating_add(bytes);
    }

    /// How many loans are open.
    pub fn open(&self) -> usize {
        self.open.len()
    }

    /// The position of the next event.
    pub fn now(&self) -> usize {
        self.log.len()
    }
}

impl Live {
    /// Something other than the loan reaches the element.
    fn disturb(&mut self, writes: bool, cause: &'static str) -> Result<(), &'static str> {
        if self.is_dirty {
            return Err(cause);
        }
        let is_spoiled = writes || self.as_slice == Some(true);
        self.stale_by = self.stale_by.or(is_spoiled.then_some(cause));
        Ok(())
    }
}

impl Stage {
    fn node(&mut self, role: Role, from: Option<Source>) -> Option<Source> {
        self.target.is_portable.then(|| {
            self.loans.nodes.push(Node {
                role,
                from: Vec::from_iter(from),
                loops: self.loops.depth(),
            });
            Source(self.loans.nodes.len() - 1)
        })
    }

    fn log(&mut self, event: Event) {
        if self.target.is_portable {
            self.loans.log.push((event, self.site));
        }
    }

    /// The source of a handle to a buffer. The host lets no other parameter reach it.
    pub(super) fn buffer_handle(&mut self) -> Option<Source> {
        let memory = self.node(Role::Memory(Sharing::Grid), None);
        self.node(Role::Handle, memory)
    }

    /// Makes `pointer` that of a new handle to the same memory.
    pub fn derive_handle(&mut self, pointer: &mut Pointer) {
        pointer.source = self.node(Role::Handle, pointer.source);
    }

    /// Marks `handle` as a new one to the declaration or the device-global variable `key`.
    pub fn declared_handle(&mut self, handle: &Tree, key: TypeId, sharing: Sharing) -> Flow<Tree> {
        if let Tree::Record(kind, fields) = handle {
            let mut fields = fields.to_vec();
            fields[0].1 = self.declared_handle(&fields[0].1, key, sharing)?;
            let handle = Tree::Record(*kind, fields.into());
            return Ok(match kind {
                Kind::View => self.new_view(ViewParts::of(&handle)?),
                _ => handle,
            });
        }
        let mut pointer = handle.pointer()?.clone();
        pointer.source = (self.loans.declared.get(&key).copied())
            .or_else(|| self.node(Role::Memory(sharing), None));
        self.loans
            .declared
            .extend(pointer.source.map(|memory| (key, memory)));
        self.derive_handle(&mut pointer);
        Ok(Tree::reference(pointer))
    }

    /// The layout for a new variable, in which each pointer has a source of its own.
    pub(super) fn with_own_sources(&mut self, layout: Layout) -> Layout {
        if self.target.is_portable {
            layout.with_sources(&mut || self.node(Role::Variable, None))
        } else {
            layout
        }
    }

    /// Logs a read or a write through `pointer`.
    pub fn log_access(&mut self, pointer: &Pointer, writes: bool) {
        if let (Some(through), Space::Global | Space::Shared) = (pointer.source, pointer.space()) {
            self.log(Event::Access { through, writes });
        }
    }

    /// Makes `items` a slice, if they are in writable memory.
    pub(super) fn log_slice(&mut self, items: &mut Pointer, is_mutable: bool) {
        if matches!(items.space(), Space::Global | Space::Shared)
            && items.source.is_some()
            && let Some(slice) = self.node(Role::Slice { is_mutable }, items.source)
        {
            items.source = Some(slice);
            self.log(Event::Begin(slice));
            self.loans.needs_one_thread |= items.space() == Space::Global;
            self.loans.has_slices = true;
        }
    }

    /// What the references among a call's arguments point to, where slices of writable memory may be among that.
    pub(super) fn contended_targets(&self, args: &[Tree]) -> Vec<Source> {
        let args = args.iter().filter(|_| self.loans.has_slices);
        let sources = args.filter_map(|arg| arg.pointer().ok()?.source);
        let is_slice =
            |way: &Instance| matches!(self.loans.nodes[way.source.0].role, Role::Slice { .. });
        sources
            .filter(|&source| self.loans.instances(source).iter().any(is_slice))
            .collect()
    }

    /// Logs the end of a call. Rust takes each reference among its arguments to be in use until then.
    pub(super) fn log_return(&mut self, targets: &[Source]) {
        for &through in targets {
            self.log(Event::Access {
                through,
                writes: false,
            });
        }
    }

    /// Logs a fence or an atomic access. Within a block, the portable executor changes threads only at a barrier.
    pub fn log_order(&mut self, order: Order) {
        if order != Order::Relaxed {
            self.log(Event::Synchronise(Sharing::Grid));
        }
    }

    /// Logs a barrier.
    pub fn log_barrier(&mut self) {
        if self
            .geometry
            .threads
            .iter()
            .any(|extent| extent.known() != Some(1))
        {
            self.log(Event::Synchronise(Sharing::Block));
        }
    }

    /// If a subscript has just led to `place` in writable memory, makes it a loan that began at the event `since`.
    pub(super) fn lend(&mut self, place: &mut Place, since: usize) {
        let is_contended = place.is_contended();
        if let Place::Memory(pointer) = place
            && pointer.element_bytes.take().is_some()
            && is_contended
            && pointer.source.is_some()
            && let Some(loan) = self.node(Role::Loan, pointer.source)
        {
            pointer.source = Some(loan);
            self.loans
                .log
                .insert(since, (Event::Begin(loan), self.site));
            self.loans.open.push(loan);
        }
    }

    /// Stages `code`, and then ends its loans if it `is_scope`: if the Rust form drops its temporaries there.
    pub(super) fn scope<T>(
        &mut self,
        is_scope: bool,
        code: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let outer = self.loans.open();
        let result = code(self);
        if is_scope {
            self.end_loans(outer..self.loans.open());
        }
        result
    }

    /// Ends the open loans at these positions.
    pub(super) fn end_loans(&mut self, positions: Range<usize>) {
        let Loans { open, log, .. } = &mut self.loans;
        log.extend(
            open.drain(positions)
                .map(|loan| (Event::End(loan), self.site)),
        );
    }

    /// Logs a second trip of the loop that began at the event `since`, and that has just ended.
    pub(super) fn log_next_trip(&mut self, since: usize) {
        // A loan from outside a further loop meets this one again in that loop's second trip.
        let Loans {
            nodes,
            log,
            open,
            has_slices,
            ..
        } = &mut self.loans;
        let depth = self.loops.depth();
        if *has_slices || open.iter().any(|loan| nodes[loan.0].loops == depth) {
            log.extend_from_within(since..);
        }
    }
}

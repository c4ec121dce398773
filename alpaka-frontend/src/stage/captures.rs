//! Finds closures that would see another value than in Rust.
//!
//! A staged closure shares whole variables with the code around it. Rust may instead give it the target
//! of a reference, or move a value into it, and then lets that code assign the variable anew. Only
//! rustc knows which it chose, so a closure is refused if it is called after such an assignment.

use super::{Flow, Kind, Layout, Place, Pointer, Tree, refuse};
use crate::ir::{Space, Value};

/// Names a closure and its copies.
#[derive(Clone, Copy, PartialEq)]
pub struct Watch(usize);

/// The closures that reach a variable whose value is not plain data.
#[derive(Default)]
pub struct Captures {
    watched: Vec<Watched>,
    /// The innermost closure that is being called, with the variables that its arguments reach.
    running: Running,
}

/// The state of [`Captures`] that a call of a closure replaces.
pub type Running = Option<(Watch, Reach)>;

struct Watched {
    reach: Reach,
    /// How many loops were open when it was made.
    loops: usize,
    is_stale: bool,
    /// Whether an open loop that began after it was made calls it.
    is_called_again: bool,
}

/// Variables that hold more than plain data, by their addresses. `None` may be any.
#[derive(Default)]
pub struct Reach(Vec<Option<Value>>);

impl Reach {
    fn add(&mut self, place: &Place) {
        match place {
            Place::Memory(pointer) if is_assignable(pointer) => {
                self.0.push(pointer.variable);
                self.0.extend(leads_on(&pointer.layout).then_some(None));
            }
            Place::Memory(_) => {}
            Place::Value(Tree::Ref(target)) => self.add(target),
            Place::Value(Tree::Stored(pointer)) => self.add(&Place::Memory(pointer.clone())),
            Place::Value(tree) => tree
                .parts()
                .for_each(|part| self.add(&Place::Value(part.clone()))),
        }
    }

    fn may_hold(&self, variable: Option<Value>) -> bool {
        self.0
            .iter()
            .any(|&held| held.is_none() || variable.is_none() || held == variable)
    }
}

fn is_assignable(pointer: &Pointer) -> bool {
    pointer.space() == Space::Local && !is_plain(&pointer.layout)
}

/// Whether it is `Copy` and holds no reference.
fn is_plain(layout: &Layout) -> bool {
    match layout {
        Layout::Record(record) => {
            matches!(
                record.kind,
                Kind::Tuple
                    | Kind::Enum(_)
                    | Kind::Wide
                    | Kind::Half(_)
                    | Kind::Matrix
                    | Kind::Struct
            ) && record.fields.iter().all(|field| is_plain(&field.2))
        }
        Layout::Array(item, _) => is_plain(item),
        Layout::Ref(..) => false,
        Layout::Vacant(vacancy) => vacancy.home().is_some_and(|home| is_plain(&home.layout)),
        Layout::Scalar(_) | Layout::Tag(_) | Layout::Atomic(_) => true,
    }
}

/// Whether it refers to another variable that holds more than plain data.
fn leads_on(layout: &Layout) -> bool {
    match layout {
        Layout::Record(record) => record.fields.iter().any(|field| leads_on(&field.2)),
        Layout::Array(item, _) => leads_on(item),
        Layout::Ref(space, target, _) => *space == Space::Local && !is_plain(target),
        Layout::Vacant(vacancy) => vacancy.home().is_some_and(|home| leads_on(&home.layout)),
        Layout::Scalar(_) | Layout::Tag(_) | Layout::Atomic(_) => false,
    }
}

fn stale<T>() -> Flow<T> {
    refuse(
        "a reference, view or range that a closure uses is assigned before a call of it; pass the value as an argument, or make the closure `move`",
    )
}

impl Captures {
    /// Starts to watch a new closure that shares these places, if there is a need.
    pub fn watch<'a>(
        &mut self,
        shared: impl Iterator<Item = &'a Place>,
        loops: usize,
    ) -> Option<Watch> {
        let mut reach = Reach::default();
        shared.for_each(|place| reach.add(place));
        (!reach.0.is_empty()).then(|| {
            self.watched.push(Watched {
                reach,
                loops,
                is_stale: false,
                is_called_again: false,
            });
            Watch(self.watched.len() - 1)
        })
    }

    pub fn note_assignment(&mut self, to: &Pointer) {
        if !is_assignable(to) {
            return;
        }
        // What a closure assigns by name it borrows whole, as staging does.
        let own = self
            .running
            .as_ref()
            .filter(|(_, args)| !args.may_hold(to.variable))
            .map(|running| running.0);
        for (position, watched) in self.watched.iter_mut().enumerate() {
            watched.is_stale |= own != Some(Watch(position)) && watched.reach.may_hold(to.variable);
        }
    }

    /// Gives what [`Self::end_call`] needs back.
    pub fn begin_call(&mut self, watch: Option<Watch>, args: &[Tree]) -> Running {
        let running = watch.map(|watch| {
            let mut reach = Reach::default();
            args.iter()
                .for_each(|arg| reach.add(&Place::Value(arg.clone())));
            (watch, reach)
        });
        std::mem::replace(&mut self.running, running)
    }

    pub fn end_call(&mut self, outer: Running, loops: usize) -> Flow<()> {
        let Some((Watch(position), _)) = std::mem::replace(&mut self.running, outer) else {
            return Ok(());
        };
        let watched = &mut self.watched[position];
        watched.is_called_again |= loops > watched.loops;
        if watched.is_stale { stale() } else { Ok(()) }
    }

    /// At the end of a loop inside `loops` others, whose next trip follows its assignments.
    pub fn end_loop(&mut self, loops: usize) -> Flow<()> {
        for watched in self
            .watched
            .iter_mut()
            .filter(|watched| watched.loops == loops)
        {
            if std::mem::take(&mut watched.is_called_again) && watched.is_stale {
                return stale();
            }
        }
        Ok(())
    }
}

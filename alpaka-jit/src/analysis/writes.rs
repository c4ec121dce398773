//! Which memory a loop may change.

use super::Definitions;
use alpaka_ir::{Op, RegionId, Space, Stmt, Value, walk};

/// A space, and the region in it if that is known.
type Target = (Option<Space>, Option<RegionId>);

fn overlap((space, region): Target, (other_space, other): Target) -> bool {
    space == other_space && region.zip(other).is_none_or(|(own, other)| own == other)
}

/// Whether two pointers may lead to the same byte.
pub fn may_alias(a: Value, b: Value, definitions: &Definitions) -> bool {
    overlap(target(a, definitions), target(b, definitions))
}

pub struct Writes(Vec<Target>);

fn target(pointer: Value, definitions: &Definitions) -> Target {
    match definitions.get(definitions.root(pointer)) {
        Some(Op::Address(region)) => (pointer.ty().space(), Some(region)),
        _ => (pointer.ty().space(), None),
    }
}

impl Writes {
    pub fn of(stmt: &Stmt, definitions: &Definitions) -> Self {
        let mut targets = Vec::new();
        let mut add = |target: Target| {
            if !targets.contains(&target) {
                targets.push(target);
            }
        };
        walk(std::slice::from_ref(stmt), &mut |stmt| match *stmt {
            Stmt::Store(pointer, _) => add(target(pointer, definitions)),
            // These show the writes of other threads.
            Stmt::Let(_, Op::Atomic { .. })
            | Stmt::Barrier
            | Stmt::WarpBarrier(_)
            | Stmt::Fence(..) => {
                add((Some(Space::Global), None));
                add((Some(Space::Shared), None));
            }
            _ => {}
        });
        Self(targets)
    }

    pub fn may_change(&self, pointer: Value, definitions: &Definitions) -> bool {
        let read = target(pointer, definitions);
        self.0.iter().any(|&written| overlap(read, written))
    }
}

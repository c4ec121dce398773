//! Which memory a loop may change.

use super::Definitions;
use alpaka_ir::{Op, RegionId, Space, Stmt, Value, walk};

/// A space, and the region in it if that is known.
type Target = (Option<Space>, Option<RegionId>);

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
            Stmt::Store(pointer, _) | Stmt::StorePack(pointer, _) => {
                add(target(pointer, definitions))
            }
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
        let (space, region) = target(pointer, definitions);
        let overlaps =
            |other: Option<RegionId>| region.zip(other).is_none_or(|(own, other)| own == other);
        self.0
            .iter()
            .any(|&(written, other)| written == space && overlaps(other))
    }
}

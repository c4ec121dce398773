//! What a piece of code reads and writes, to tell whether it may trade places with another.

use super::{Flow, Pointer, Stage};
use crate::ir::{High, Op, Space, Stmt, Value, walk};

/// The variables are those from before the code, by their addresses. `None` may be any.
#[derive(Default)]
pub struct Effects {
    /// How many regions there were before the code.
    older_regions: usize,
    reads: Vec<Option<Value>>,
    writes: Vec<Option<Value>>,
    /// Whether it reads, and whether it changes, what other threads or the host can see.
    reads_outside: bool,
    writes_outside: bool,
}

impl Effects {
    /// Whether the order of the two pieces cannot show, other than in which of them faults.
    pub fn commutes_with(&self, other: &Self) -> bool {
        !self.disturbs(other) && !other.disturbs(self)
    }

    pub fn changes_anything(&self) -> bool {
        self.writes_outside || !self.writes.is_empty()
    }

    fn disturbs(&self, other: &Self) -> bool {
        let meets = |written: &Option<Value>| {
            let mut used = other.reads.iter().chain(&other.writes);
            used.any(|used| written.is_none() || used.is_none() || used == written)
        };
        self.writes.iter().any(meets)
            || (self.writes_outside && (other.reads_outside || other.writes_outside))
    }

    fn note_outside(&mut self, stmt: &Stmt) {
        let is_outside =
            |pointer: &Value| matches!(pointer.ty().space(), Some(Space::Global | Space::Shared));
        match stmt {
            Stmt::Let(_, Op::Load(pointer)) | Stmt::LoadPack(_, pointer) => {
                self.reads_outside |= is_outside(pointer)
            }
            Stmt::Store(pointer, _) | Stmt::StorePack(pointer, _) => {
                self.writes_outside |= is_outside(pointer)
            }
            Stmt::Let(_, op) => self.writes_outside |= op.has_effect(),
            Stmt::Barrier
            | Stmt::WarpBarrier(_)
            | Stmt::Fence(..)
            | Stmt::Matrix(_)
            | Stmt::High(High::Print(..) | High::GridBarrier | High::Tile(_)) => {
                self.writes_outside = true;
            }
            Stmt::Set(..)
            | Stmt::If(..)
            | Stmt::Block(..)
            | Stmt::Loop(_)
            | Stmt::Leave(_)
            | Stmt::Note(_)
            | Stmt::High(
                High::For(_)
                | High::ParallelFor(_)
                | High::Check(_)
                | High::Rare
                | High::Prefetch(_)
                | High::Yield(_),
            ) => {}
        }
    }
}

impl Stage {
    /// Stages `code`, and gives its effects if they are `wanted`.
    pub(super) fn observing<T>(
        &mut self,
        wanted: bool,
        code: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<(T, Effects)> {
        if !wanted {
            return Ok((code(self)?, Effects::default()));
        }
        self.observers.push(Effects {
            older_regions: self.addresses.len(),
            ..Effects::default()
        });
        self.ir.open();
        let result = code(self);
        let (stmts, mut effects) = (self.ir.close(), self.observers.pop().unwrap_or_default());
        walk(&stmts, &mut |stmt| effects.note_outside(stmt));
        self.ir.extend(stmts);
        Ok((result?, effects))
    }

    pub(super) fn note_read(&mut self, from: &Pointer) {
        self.note(from, |effects| &mut effects.reads);
    }

    /// Notes an assignment. Any other store fills a new variable.
    pub(super) fn note_write(&mut self, to: &Pointer) {
        self.note(to, |effects| &mut effects.writes);
    }

    fn note(&mut self, pointer: &Pointer, list: fn(&mut Effects) -> &mut Vec<Option<Value>>) {
        for effects in self
            .observers
            .iter_mut()
            .filter(|_| pointer.space() == Space::Local)
        {
            let newer = &self.addresses[effects.older_regions..];
            if !newer
                .iter()
                .any(|&address| pointer.variable == Some(address.into()))
            {
                list(effects).push(pointer.variable);
            }
        }
    }
}

//! Tells a checker where things are in the source. The library's own code takes the user's last line.

use super::{Pointer, Stage};
use crate::ir::{Note, Space, Stmt, Value};

impl Stage {
    /// `element`, which the last line has named with these subscripts, after any that it has already.
    pub(super) fn named(&self, mut element: Pointer, index: &[Value]) -> Pointer {
        if self.target.is_checker() {
            let before = element.named.take().map(|named| named.1);
            let index = [&before.unwrap_or_default(), index].concat();
            element.named = self.site.map(|site| (site, index));
        }
        element
    }

    /// To be called just before an access. No other thread can reach the memory that this leaves out.
    pub fn note_access(&mut self, pointer: &Pointer) {
        match (pointer.space(), &pointer.named) {
            (Space::Local | Space::Table, _) => {}
            _ if self.is_speculating => {}
            (_, Some((site, index))) => self.ir.push(Stmt::Note(Note::At(site, index.clone()))),
            (_, None) => self.note_place(),
        }
    }

    /// Stages `code`, whose reads the checker does not judge if they are `speculative`: of a variant that may not be there.
    pub(super) fn speculating<T>(
        &mut self,
        speculative: bool,
        code: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.is_speculating;
        self.is_speculating |= speculative;
        let result = code(self);
        self.is_speculating = outer;
        result
    }

    /// To be called just before a warp operation or an endless loop.
    pub fn note_place(&mut self) {
        let site = self.site.filter(|_| self.target.is_checker());
        self.ir
            .extend(site.map(|site| Stmt::Note(Note::At(site, Vec::new()))));
    }
}

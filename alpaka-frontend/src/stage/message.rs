//! Faults and prints. The device records numbers, and the host makes the text.

use super::{Flow, Message, Stage, Stop, refuse};
use crate::ir::{Check, CompareOp, Const, High, MessageId, Stmt, Type, Value};
use crate::lang::Words;
use crate::native;
use crate::twin::ast::Site;
use alpaka_ir::kernel::report::MOST_VALUES;
use std::panic::catch_unwind;
use std::sync::Arc;

#[derive(Clone)]
pub(super) enum Text {
    Fixed(&'static str),
    Owned(String),
    /// The values are an index and then as many extents.
    Index,
    Formatted(fn(&mut Words<'_>) -> String),
}

impl Text {
    /// The text, for the values that the device recorded.
    fn render(&self, types: &[Type], words: &[u64]) -> String {
        match *self {
            Text::Fixed(text) => text.into(),
            Text::Owned(ref text) => text.clone(),
            Text::Index => {
                let numbers: Vec<_> = types
                    .iter()
                    .zip(words)
                    .map(|(&ty, &bits)| Const::new(ty, bits).int())
                    .collect();
                let (index, extents) = numbers.split_at(numbers.len() / 2);
                native::out_of_bounds_text(index, extents)
            }
            // The user's `Display` may panic. That must not lose the fault, or unwind a worker.
            Text::Formatted(format) => catch_unwind(|| format(&mut Words::new(words)))
                .unwrap_or_else(|_| "the formatting of a message panicked".into()),
        }
    }
}

impl Stage {
    pub(super) fn message(&mut self, text: Text, values: &[Value], site: Site) -> Flow<MessageId> {
        if values.len() > MOST_VALUES {
            return refuse(format!(
                "a message shows {} numbers, and the limit is {}",
                values.len(),
                MOST_VALUES
            ));
        }
        let types = Vec::from_iter(values.iter().map(|value| value.ty()));
        self.messages.push(Message {
            site,
            types: types.clone(),
            render: Arc::new(move |words| text.render(&types, words)),
        });
        Ok(MessageId(self.messages.len() as u32 - 1))
    }

    /// Faults unless `holds`.
    pub(super) fn check(
        &mut self,
        holds: Value,
        text: Text,
        values: Vec<Value>,
        site: Site,
    ) -> Flow<()> {
        if holds.known() != Some(1) {
            let message = self.message(text, &values, site)?;
            self.ir.push(Stmt::High(High::Check(Check {
                holds,
                message,
                values,
            })));
        }
        if holds.known() == Some(0) {
            Err(Stop::Diverged)
        } else {
            Ok(())
        }
    }

    /// Faults with this message, unless `holds`.
    pub fn require_that(&mut self, holds: Value, message: String, site: Site) -> Flow<()> {
        self.check(holds, Text::Owned(message), Vec::new(), site)
    }

    /// Faults unless each index is below its extent, and gives them as `U64`s.
    pub(super) fn check_index(
        &mut self,
        index: &[Value],
        extents: &[Value],
        site: Site,
    ) -> Flow<Vec<Value>> {
        // A negative index becomes a huge one.
        let wide: Vec<_> = index
            .iter()
            .map(|&index| self.ir.cast(index, Type::U64))
            .collect();
        let holds = wide
            .iter()
            .zip(extents)
            .fold(Value::bool(true), |all, (&index, &extent)| {
                let below = self.ir.compare(CompareOp::Lt, index, extent);
                self.ir.and(all, below)
            });
        self.check(holds, Text::Index, [index, extents].concat(), site)?;
        Ok(wide)
    }

    pub(super) fn print(&mut self, text: Text, values: Vec<Value>, site: Site) -> Flow<()> {
        let message = self.message(text, &values, site)?;
        self.ir.push(Stmt::High(High::Print(message, values)));
        Ok(())
    }
}

//! Faults and prints. The device records numbers, and the host makes the text.

use super::{Flow, Stage, Stop, refuse};
use crate::ir::{Check, CompareOp, Const, High, MessageId, Stmt, Type, Value};
use crate::lang::Words;
use crate::native;
use crate::twin::ast::Site;

/// The text of one fault or print.
#[derive(Clone)]
pub struct Message {
    /// Where it is in the source.
    pub site: Site,
    /// The types of its values.
    pub types: Vec<Type>,
    text: Text,
}

#[derive(Clone)]
pub(super) enum Text {
    Fixed(&'static str),
    /// The values are an index and then as many extents.
    Index(Subscripted),
    Formatted(fn(&mut Words<'_>) -> String),
}

/// What an index is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subscripted {
    Array,
    View,
}

impl Message {
    /// The most scalars in one message.
    pub const MOST_VALUES: usize = 32;

    /// Whether it is that of a view's bad index, which the CPU can leave unchecked.
    pub fn is_for_view(&self) -> bool {
        matches!(self.text, Text::Index(Subscripted::View))
    }

    /// The text, for the values that the device recorded.
    pub fn render(&self, words: &[u64]) -> String {
        match self.text {
            Text::Fixed(text) => text.into(),
            Text::Index(_) => {
                let numbers: Vec<_> = self
                    .types
                    .iter()
                    .zip(words)
                    .map(|(&ty, &bits)| Const::new(ty, bits).int())
                    .collect();
                let (index, extents) = numbers.split_at(numbers.len() / 2);
                native::out_of_bounds_text(index, extents)
            }
            Text::Formatted(format) => format(&mut Words::new(words)),
        }
    }
}

impl Stage {
    pub(super) fn message(&mut self, text: Text, values: &[Value], site: Site) -> Flow<MessageId> {
        if values.len() > Message::MOST_VALUES {
            return refuse(format!(
                "a message shows {} numbers, and the limit is {}",
                values.len(),
                Message::MOST_VALUES
            ));
        }
        let blamed = self.calls.blamed.filter(|_| super::is_own(site));
        self.messages.push(Message {
            site: blamed.unwrap_or(site),
            types: values.iter().map(|value| value.ty()).collect(),
            text,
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

    /// Faults unless each index is below its extent, and gives them as `U64`s.
    pub(super) fn check_index(
        &mut self,
        index: &[Value],
        extents: &[Value],
        of: Subscripted,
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
        self.check(holds, Text::Index(of), [index, extents].concat(), site)?;
        Ok(wide)
    }

    pub(super) fn print(&mut self, text: Text, values: Vec<Value>, site: Site) -> Flow<()> {
        let message = self.message(text, &values, site)?;
        self.ir.push(Stmt::High(High::Print(message, values)));
        Ok(())
    }
}

//! `ControlFlow`, as `try_fold` and `?` take it.

#![allow(missing_docs, reason = "the methods mirror std's")]

use super::Struct;
use super::result::{FromResidual, Try};
use crate::ir::Type;
use crate::stage::Kind;
use crate::stage::enums::Variant;
use alpaka_macros::device;
use std::ops::ControlFlow::{self, Break, Continue};

impl<B, C> Struct for ControlFlow<B, C> {
    const __KIND: Kind = Kind::Enum(&[
        Variant::new("Break", Type::Bool, 0, &["0"]),
        Variant::new("Continue", Type::Bool, 1, &["0"]),
    ]);
}

#[device(builtin)]
impl<B, C> Try for ControlFlow<B, C> {
    type Output = C;
    type Residual = ControlFlow<B>;

    fn branch(self) -> Result<C, ControlFlow<B>> {
        match self {
            Continue(value) => Ok(value),
            Break(reason) => Err(Break(reason)),
        }
    }

    fn from_output(output: C) -> Self {
        Continue(output)
    }
}

#[device(builtin)]
#[diagnostic::do_not_recommend]
impl<B, C> FromResidual<ControlFlow<B>> for ControlFlow<B, C> {
    fn from_residual(residual: ControlFlow<B>) -> Self {
        Break(residual.break_value().unwrap())
    }
}

#[device(extension = ControlFlowMethods)]
impl<B, C> ControlFlow<B, C> {
    fn is_break(&self) -> bool {
        matches!(self, Break(_))
    }

    fn is_continue(&self) -> bool {
        !self.is_break()
    }

    fn break_value(self) -> Option<B> {
        if let Break(reason) = self {
            Some(reason)
        } else {
            None
        }
    }

    fn continue_value(self) -> Option<C> {
        self.branch().ok()
    }
}

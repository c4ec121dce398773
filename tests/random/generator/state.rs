//! The generator's state: its random numbers, and the variables in scope with what borrows leave of them.

use crate::types::{COMPOUNDS, SCALARS, Ty};

/// What code may do with a variable. A borrow lowers that for a whole block, so all code passes the borrow checker.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    None,
    Read,
    Write,
}

impl Access {
    /// The operator that borrows a place for this, which is also how the reference's type starts.
    pub fn borrow(self) -> &'static str {
        if self == Self::Write { "&mut " } else { "&" }
    }

    /// What such a borrow leaves of the variable.
    pub fn leaves(self) -> Self {
        if self == Self::Write {
            Self::None
        } else {
            Self::Read
        }
    }
}

/// The element of the buffer.
pub const ELEMENT: &str = "cells[i]";
/// A counter, which subscripts and operands advance to show the order of evaluation.
pub const TICK: &str = "tick";

#[derive(Clone)]
pub struct Variable {
    /// A name, or a place such as `(*r1)`.
    pub name: String,
    pub ty: Ty,
    pub access: Access,
    /// The reference that leads to it, if any does.
    pub reference: Option<String>,
}

impl Variable {
    /// One that is declared `mut`.
    pub fn new(name: &str, ty: Ty) -> Self {
        Self {
            name: name.into(),
            ty,
            access: Access::Write,
            reference: None,
        }
    }

    /// The target of a reference, which is in a mutable place.
    pub fn behind(reference: &str, ty: Ty, access: Access) -> Self {
        Self {
            name: format!("(*{reference})"),
            ty,
            access,
            reference: Some(reference.into()),
        }
    }

    /// Whether a `let` made it, and so can shadow it.
    pub fn is_plain(&self) -> bool {
        self.name.chars().all(char::is_alphanumeric)
    }
}

pub struct Generator {
    state: u64,
    names: usize,
    /// The nested types that this body may use.
    pub nested_types: Vec<Ty>,
    pub variables: Vec<Variable>,
    /// The labels of the open loops.
    pub loops: Vec<String>,
    /// Variables that a borrow holds, or that a closure does not capture, with what is left of their access.
    limits: Vec<(String, Access)>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        Self {
            state: seed.wrapping_mul(0x2545_f491_4f6c_dd1d),
            names: 0,
            nested_types: Vec::new(),
            variables: vec![Variable::new(ELEMENT, Ty::Cell)],
            loops: Vec::new(),
            limits: Vec::new(),
        }
    }

    /// A number below `bound`, from the high bits of a linear congruential generator.
    pub fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6364136223846793005)
            .wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % bound
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn any_type(&mut self) -> Ty {
        match self.below(4) {
            0 => self.pick(&COMPOUNDS),
            1 => self.nested_type(&|_| true),
            _ => self.pick(&SCALARS),
        }
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// A condition that is cheap to compile, and holds for about half of the inputs.
    pub fn condition_on_input(&mut self) -> String {
        format!(
            "(w{} as {} > 7)",
            self.below(4),
            self.pick(&["u8", "i16", "i64"])
        )
    }

    /// Whether the borrows that are open allow this.
    pub fn allows(&self, name: &str, access: Access) -> bool {
        self.limits
            .iter()
            .all(|limit| limit.0 != name || limit.1 >= access)
    }

    /// The variables that allow this.
    pub fn usable(&self, access: Access) -> Vec<Variable> {
        let allows =
            |variable: &&Variable| variable.access >= access && self.allows(&variable.name, access);
        self.variables.iter().filter(allows).cloned().collect()
    }

    /// Code that has at most this access to these variables.
    pub fn limited<T>(
        &mut self,
        names: &[&str],
        access: Access,
        code: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.limits.len();
        self.limits
            .extend(names.iter().map(|&name| (name.into(), access)));
        let code = code(self);
        self.limits.truncate(outer);
        code
    }

    /// A `let mut`, which now and then shadows a variable.
    pub fn declare(&mut self, ty: Ty, value: &str) -> String {
        let mut same_type = self.usable(Access::Write);
        same_type.retain(|variable| variable.ty == ty && variable.is_plain());
        let name = if !same_type.is_empty() && self.below(4) == 0 {
            self.pick(&same_type).name
        } else {
            self.name("v")
        };
        self.variables.push(Variable::new(&name, ty));
        format!("let mut {name}: {ty} = {value};\n")
    }

    /// Code that sees more variables, which end with it.
    pub fn with<T>(&mut self, more: Vec<Variable>, code: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.variables.len();
        self.variables.extend(more);
        let code = code(self);
        self.variables.truncate(outer);
        code
    }

    /// As [`Self::with`], for variables that are declared `mut`.
    pub fn scoped(
        &mut self,
        more: &[(&str, Ty)],
        code: impl FnOnce(&mut Self) -> String,
    ) -> String {
        self.with(
            more.iter()
                .map(|&(name, ty)| Variable::new(name, ty))
                .collect(),
            code,
        )
    }

    /// A block that sees more variables. At its end, it hashes those and the ones that it has declared.
    pub fn observed(
        &mut self,
        more: Vec<Variable>,
        code: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let first = self.variables.len();
        self.with(more, |inner| {
            format!("{{\n{}{}}}\n", code(inner), inner.hash_variables(first))
        })
    }

    /// Folds the variables from `first` on into the hash, so that every value is observed.
    pub fn hash_variables(&self, first: usize) -> String {
        let hash = |variable: &Variable| {
            let receiver = variable.reference.as_ref().unwrap_or(&variable.name);
            format!("{receiver}.mix_into(&mut hash);\n")
        };
        self.variables[first..].iter().map(hash).collect()
    }
}

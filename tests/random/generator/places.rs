//! Places: variables, their parts, and subscripts with side effects.

use crate::state::{Access, ELEMENT, Generator, TICK, Variable};
use crate::types::{Step, Ty, USIZE};

pub struct Place {
    pub code: String,
    pub ty: Ty,
    /// The variable that it is a part of.
    pub root: String,
    /// The reference that leads to just this place, if any does.
    pub reference: Option<String>,
}

impl Generator {
    /// An index that is nearly always below `len`.
    pub fn index(&mut self, len: usize, depth: usize) -> String {
        match self.below(40) {
            0 => format!("{} % {}", self.expr(USIZE, depth), len + 1),
            1..12 => self.below(len).to_string(),
            12..24 if self.allows(TICK, Access::Write) => format!("{} % {len}", self.tick()),
            _ => format!("{} % {len}", self.expr(USIZE, depth)),
        }
    }

    /// A `usize` that depends on the order of evaluation.
    pub fn tick(&mut self) -> &'static str {
        self.pick(&["tick", "advance(&mut tick)", "({ tick += 1; tick })"])
    }

    /// A place of this type, in a variable or in the buffer.
    pub fn place(&mut self, ty: Ty, access: Access, depth: usize) -> Option<Place> {
        self.find_place(&|part| part == ty, access, depth)
    }

    /// A place of any wanted type. Its subscripts are computed unless `depth` is zero.
    pub fn find_place(
        &mut self,
        is_wanted: &dyn Fn(Ty) -> bool,
        access: Access,
        depth: usize,
    ) -> Option<Place> {
        let root = self.root(is_wanted, access)?;
        Some(self.descend(&root, is_wanted, depth))
    }

    /// A wanted part of the variable `name`, which has one.
    pub fn part_of(&mut self, name: &str, is_wanted: &dyn Fn(Ty) -> bool, depth: usize) -> Place {
        let root = self
            .variables
            .iter()
            .rfind(|variable| variable.name == name);
        self.descend(&root.expect("it is in scope").clone(), is_wanted, depth)
    }

    /// A place in a local, to be borrowed. Its subscripts leave that local alone.
    ///
    /// If there is none, this adds a variable of the type `fallback` to `code`.
    pub fn borrowable(
        &mut self,
        code: &mut String,
        is_wanted: &dyn Fn(Ty) -> bool,
        fallback: Ty,
        access: Access,
    ) -> Place {
        let root = self.limited(&[ELEMENT], Access::None, |inner| {
            inner.root(is_wanted, access)
        });
        let root = root.unwrap_or_else(|| self.fresh(code, fallback));
        self.limited(&[&root.name], Access::None, |inner| {
            inner.descend(&root, is_wanted, 1)
        })
    }

    /// Adds a variable with a new name to `code`.
    pub fn fresh(&mut self, code: &mut String, ty: Ty) -> Variable {
        let variable = Variable::new(&self.name("v"), ty);
        *code += &format!(
            "let mut {}: {ty} = {};\n",
            variable.name,
            self.new_value(ty)
        );
        self.variables.push(variable.clone());
        variable
    }

    /// Often the newest variable, so that one construct works on what another has made.
    fn root(&mut self, is_wanted: &dyn Fn(Ty) -> bool, access: Access) -> Option<Variable> {
        let mut roots = self.usable(access);
        roots.retain(|root| root.ty.contains(is_wanted));
        if roots.is_empty() || self.below(2) == 0 {
            roots.pop()
        } else {
            Some(self.pick(&roots))
        }
    }

    fn descend(&mut self, root: &Variable, is_wanted: &dyn Fn(Ty) -> bool, depth: usize) -> Place {
        let mut place = Place {
            code: root.name.clone(),
            ty: root.ty,
            root: root.name.clone(),
            reference: root.reference.clone(),
        };
        loop {
            let mut parts = place.ty.parts();
            parts.retain(|part| part.1.contains(is_wanted));
            if parts.is_empty() || (is_wanted(place.ty) && self.below(3) == 0) {
                return place;
            }
            // A field or an index dereferences by itself.
            if let Some(reference) = place.reference.take().filter(|_| self.below(4) > 0) {
                place.code = reference;
            }
            let (step, ty) = self.pick(&parts);
            place.ty = ty;
            place.code += &match step {
                Step::Field(name) => format!(".{name}"),
                Step::Index(len) if depth == 0 => format!("[{}]", self.below(len)),
                Step::Index(len) => format!("[{}]", self.index(len, depth - 1)),
            };
        }
    }

    /// Reads a place before and after an operand that assigns to it.
    pub fn interleaved_effects(&mut self) -> String {
        let Some(Place { code, ty, .. }) = self.find_place(&Ty::is_sized, Access::Write, 0) else {
            return String::new();
        };
        let changed = format!("{{ {code} = {}; {code} }}", self.new_value(ty));
        let value = match (self.below(3), ty) {
            (0, Ty::Int(_)) => format!("{code} ^ {changed}"),
            (1, Ty::Int(_)) => format!("{code}.wrapping_sub({changed})"),
            (_, Ty::Float(_)) => format!("{code} - {changed}"),
            (_, Ty::Cell | Ty::Count) => format!("{code} + {changed}"),
            (0, _) => format!("first_if({}, {code}, {changed})", self.condition_on_input()),
            (1, _) => format!("({code}, {changed}).0"),
            _ => format!("[{code}, {changed}][{}]", self.index(2, 0)),
        };
        self.declare(ty, &value)
    }
}

//! Nested aggregates: their types, their literals, and patterns that take them apart.

use crate::state::{Access, Generator, Variable};
use crate::types::{F32, I32, I64, TABLE, Ty, U8, U32};
use std::cmp::Reverse;

/// The shortest array that staging keeps in memory, and not as separate values.
const LONG: usize = 65;

/// So many seeds in a row share their nested types. rustc then instantiates generic code once for them all.
const SEEDS_WITH_THE_SAME_TYPES: u64 = 250;

/// The nested types for a seed's body.
pub fn nested_types(seed: u64) -> Vec<Ty> {
    let mut generator = Generator::new(!(seed / SEEDS_WITH_THE_SAME_TYPES));
    let mut types = vec![TABLE];
    for round in 0..12 {
        let mut ty = generator.leaf();
        if round % 4 == 0 {
            ty = Ty::Array(
                generator.pick(&[&U8, &U32, &F32]),
                LONG + generator.below(3),
            );
        }
        for _ in 0..1 + round % 3 {
            ty = generator.wrap(ty);
        }
        types.push(if round % 2 == 0 {
            Ty::Array(ty.leak(), 2)
        } else {
            ty
        });
    }
    types.retain(|ty| ty.scalars() < 5 * LONG);
    types
}

impl Generator {
    fn leaf(&mut self) -> Ty {
        self.pick(&[
            U8,
            I32,
            U32,
            I64,
            F32,
            Ty::Bool,
            Ty::Mode,
            Ty::Count,
            Ty::Cell,
        ])
    }

    fn wrap(&mut self, inner: Ty) -> Ty {
        let (inner, other) = (inner.leak(), self.leaf().leak());
        match self.below(7) {
            0 | 1 => Ty::Array(inner, 1 + self.below(4)),
            2 => Ty::Tuple(inner, other),
            3 => Ty::Tuple(other, inner),
            4 => Ty::Record(inner, other),
            5 => Ty::Record(other, inner),
            _ => Ty::Option(inner),
        }
    }

    /// A wanted one of the body's nested types, or else that of `TABLE`.
    pub fn nested_type(&mut self, is_wanted: &dyn Fn(Ty) -> bool) -> Ty {
        let mut types = self.nested_types.clone();
        types.retain(|&ty| is_wanted(ty));
        if types.is_empty() {
            TABLE
        } else {
            self.pick(&types)
        }
    }

    /// A value that is cheap to compile, and is seldom that of another place.
    pub fn new_value(&mut self, ty: Ty) -> String {
        match ty {
            Ty::Int(_) | Ty::Float(_) => format!("(w{} as {ty})", self.below(4)),
            Ty::Bool => self.condition_on_input(),
            Ty::Mode => format!("Mode::{}", self.pick(&["Off", "Low", "High"])),
            Ty::Cell => format!("(Cell {{ small: w{} as i16, ..CELL }})", self.below(4)),
            _ => format!("({})", self.aggregate(ty, 0)),
        }
    }

    /// A literal, with expressions for its parts.
    pub fn aggregate(&mut self, ty: Ty, depth: usize) -> String {
        let part = |inner: &mut Self, ty: Ty| match inner.below(3) {
            0 => inner.expr(ty, depth),
            _ => inner.new_value(ty),
        };
        match ty {
            Ty::Count => format!("Count({})", part(self, U32)),
            Ty::Array(&item, len) if item.is_number() && self.below(4) == 0 => {
                let first = self.below(4);
                format!(
                    "std::array::from_fn::<{item}, {len}, _>(|at| (w{first} ^ at as u64) as {item})"
                )
            }
            Ty::Array(&item, len) if len * item.scalars() > 6 || self.below(4) == 0 => {
                format!("[{}; {len}]", part(self, item))
            }
            Ty::Array(&item, len) => format!(
                "[{}]",
                Vec::from_iter((0..len).map(|_| part(self, item))).join(", ")
            ),
            Ty::Tuple(&a, &b) => format!("({}, {})", part(self, a), part(self, b)),
            Ty::Record(&value, &key) => match (self.below(3), self.place(ty, Access::Read, 0)) {
                (0, Some(rest)) => {
                    format!("Record {{ key: {}, ..{} }}", part(self, key), rest.code)
                }
                (1, _) => format!(
                    "Record {{ value: {}, key: {} }}",
                    part(self, value),
                    part(self, key)
                ),
                _ => format!(
                    "Record {{ key: {}, value: {} }}",
                    part(self, key),
                    part(self, value)
                ),
            },
            Ty::Option(&payload) => match self.below(6) {
                0 => format!("None::<{payload}>"),
                1 | 2 => format!(
                    "{}.then_some({})",
                    self.condition_on_input(),
                    part(self, payload)
                ),
                _ => format!("Some({})", part(self, payload)),
            },
            _ => unreachable!("{ty} is no aggregate"),
        }
    }

    /// Binds the parts of a value, or references to those of a place, and assigns to some of them.
    pub fn destructuring(&mut self) -> String {
        let least = self.pick(&[1, LONG]);
        let (mut code, ty) = (String::new(), self.nested_type(&|ty| ty.scalars() >= least));
        let borrow = self.pick(&[None, None, None, Some(Access::Read), Some(Access::Write)]);
        let (subject, root) = match borrow {
            None if self.below(3) > 0 => (format!("({})", self.aggregate(ty, 0)), String::new()),
            None => (self.expr(ty, 1), String::new()),
            Some(access) => {
                let place = self.borrowable(&mut code, &|part| part == ty, ty, access);
                (format!("{}{}", access.borrow(), place.code), place.root)
            }
        };
        let mut bound = Vec::new();
        let pattern = self.pattern(ty, borrow, &mut bound);
        let left = borrow.map_or(Access::Write, Access::leaves);
        let body = self.limited(&[&root], left, |inner| {
            inner.observed(bound.clone(), |inner| {
                bound.retain(|variable| variable.access == Access::Write);
                // The largest are those that staging might not have copied.
                bound.sort_by_key(|variable| Reverse(variable.ty.scalars()));
                bound
                    .iter()
                    .take(2)
                    .map(|variable| inner.write_to(variable))
                    .collect()
            })
        });
        code + &match self.below(3) {
            0 if !pattern.contains("Some") => format!("{{ let {pattern} = {subject};\n{body}}}\n"),
            1 => format!("match {subject} {{ {pattern} => {body} _ => {{}} }}\n"),
            _ => format!("if let {pattern} = {subject} {body}"),
        }
    }

    /// Assigns to an item of the variable's long array if it has one, and otherwise to any part.
    fn write_to(&mut self, variable: &Variable) -> String {
        let is_long = |ty| matches!(ty, Ty::Array(_, LONG..));
        if !variable.ty.contains(&is_long) {
            return self.assignment_in(&variable.name);
        }
        let array = self.part_of(&variable.name, &is_long, 0);
        let item = array.ty.parts()[0].1;
        format!("{}[{}] = 77 as {item};\n", array.code, self.index(LONG, 0))
    }

    /// A pattern that takes the value apart, if it has parts.
    fn pattern(&mut self, ty: Ty, borrow: Option<Access>, bound: &mut Vec<Variable>) -> String {
        let mut part = |inner: &mut Self, ty: Ty| match inner.below(if ty.scalars() < LONG {
            8
        } else {
            24
        }) {
            0 => "_".into(),
            1 | 2 => inner.binding(ty, borrow, bound),
            _ => inner.pattern(ty, borrow, bound),
        };
        match ty {
            Ty::Array(&item, 1) => format!("[{}]", part(self, item)),
            Ty::Array(&item, 2) => format!("[{}, {}]", part(self, item), part(self, item)),
            Ty::Array(&item, len) if len < LONG || self.below(4) == 0 => {
                format!("[{}, .., {}]", part(self, item), part(self, item))
            }
            Ty::Tuple(&a, &b) => format!("({}, {})", part(self, a), part(self, b)),
            Ty::Record(&value, &key) => {
                format!(
                    "Record {{ key: {}, value: {} }}",
                    part(self, key),
                    part(self, value)
                )
            }
            Ty::Option(&payload) => format!("Some({})", part(self, payload)),
            _ => self.binding(ty, borrow, bound),
        }
    }

    fn binding(&mut self, ty: Ty, borrow: Option<Access>, bound: &mut Vec<Variable>) -> String {
        let name = self.name("v");
        match borrow {
            // Such a binding cannot be `mut`, so later code gets no reference to borrow.
            Some(access) => bound.push(Variable {
                reference: None,
                ..Variable::behind(&name, ty, access)
            }),
            None if self.below(3) == 0 => bound.push(Variable {
                access: Access::Read,
                ..Variable::new(&name, ty)
            }),
            None => {
                bound.push(Variable::new(&name, ty));
                return format!("mut {name}");
            }
        }
        name
    }
}

//! Random statements. Every loop ends after a few trips.

use crate::state::{Access, Generator, Variable};
use crate::types::{F32, I32, I64, INTS, MAYBE, TABLE, Ty, USIZE};

impl Generator {
    /// A statement of any family, in which blocks nest `depth` deep at most.
    pub fn statement(&mut self, depth: usize) -> String {
        match self.below(if depth == 0 { 10 } else { 37 }) {
            0 => {
                let ty = self.any_type();
                let value = self.expr(ty, 2);
                self.declare(ty, &value)
            }
            1..4 => self.assignment(2),
            4 => self.indirect_assignment(),
            5 => self.exit(),
            6 => self.assertion(),
            7 if self.below(4) == 0 => self.own_clone(),
            7 => self.method_call(),
            8 => self.operator_assignment(),
            9 => self.interleaved_effects(),
            10 => format!(
                "if {} {} else {}\n",
                self.expr(Ty::Bool, 1),
                self.block(&[], depth - 1),
                self.block(&[], depth - 1)
            ),
            11 => {
                let (name, subject) = (self.name("v"), self.expr(MAYBE, 1));
                format!(
                    "match {subject} {{ Some(-3..=3) | None => {}, Some(mut {name}) => {} }}\n",
                    self.block(&[], depth - 1),
                    self.block(&[(&name, I64)], depth - 1)
                )
            }
            12 => self.repetition(depth - 1),
            13..17 => self.shared_references(depth - 1),
            17..20 => self.mutable_references(depth - 1),
            20..23 => self.closure(depth - 1),
            23..28 => self.iteration(depth - 1),
            28..31 => self.destructuring(),
            31..34 => self.variants(),
            34..36 => self.slice_method(),
            _ => self.array_method(),
        }
    }

    /// A statement, or more often none: a body's size decides how many kernels can be built.
    pub fn sometimes(&mut self, depth: usize) -> String {
        if self.below(3) == 0 {
            self.statement(depth)
        } else {
            String::new()
        }
    }

    fn block(&mut self, more: &[(&str, Ty)], depth: usize) -> String {
        let more = more.iter().map(|&(name, ty)| Variable::new(name, ty));
        self.observed(more.collect(), |inner| inner.statement(depth))
    }

    /// Assigns to a place, if there is one that may be written.
    pub fn assignment(&mut self, depth: usize) -> String {
        match self.find_place(&Ty::is_sized, Access::Write, depth.min(1)) {
            Some(place) => self.assign(&place.code, place.ty, depth),
            None => String::new(),
        }
    }

    /// Assigns to a part of the variable `name`, or to all of it.
    pub fn assignment_in(&mut self, name: &str) -> String {
        let place = self.part_of(name, &Ty::is_sized, 1);
        self.assign(&place.code, place.ty, 0)
    }

    fn assign(&mut self, place: &str, ty: Ty, depth: usize) -> String {
        // An expression without operators would often be the place itself.
        let value = match depth {
            0 => self.new_value(ty),
            _ => self.expr(ty, depth),
        };
        match ty {
            Ty::Int(_) if self.below(3) > 0 => {
                format!(
                    "{place} {}= {value} | 1;\n",
                    self.pick(&["^", "&", "|", "^", "/"])
                )
            }
            Ty::Float(_) if self.below(3) > 0 => {
                format!("{place} {}= {value};\n", self.pick(&["+", "-", "*", "/"]))
            }
            _ => format!("{place} = {value};\n"),
        }
    }

    /// Assigns through a reference, a function or a pattern, also to an element of the buffer.
    fn indirect_assignment(&mut self) -> String {
        let Some(place) = self.find_place(&Ty::is_sized, Access::Write, 1) else {
            return String::new();
        };
        let (value, place) = (self.expr(place.ty, 1), place.code);
        match (self.below(3), self.place(F32, Access::Write, 0)) {
            (0, Some(other)) => format!(
                "({place}, {}) = ({value}, {});\n",
                other.code,
                self.expr(F32, 1)
            ),
            (1, _) => format!("{{ let value = {value}; let at = &mut {place}; *at = value; }}\n"),
            _ => format!(
                "{{ let (keep, value) = ({}, {value}); set_unless(keep, &mut {place}, value); }}\n",
                self.expr(Ty::Bool, 1)
            ),
        }
    }

    fn exit(&mut self) -> String {
        let exit = match self.loops.clone() {
            loops if loops.is_empty() || self.below(6) == 0 => "break 'done hash ^ 1".into(),
            loops => format!(
                "{} '{}",
                self.pick(&["break", "continue"]),
                self.pick(&loops)
            ),
        };
        format!(
            "if {} && {} {{ {exit}; }}\n",
            self.expr(Ty::Bool, 1),
            self.condition_on_input()
        )
    }

    /// Fails for a few inputs, with a message that starts with `shown`, which the test compares.
    fn assertion(&mut self) -> String {
        // Two values stay within the 32 numbers of a message.
        let fits = |ty: Ty| ty.is_sized() && ty.scalars() <= 16;
        let mut value = || {
            let ty = self.nested_type(&fits);
            match self.find_place(&|ty| fits(ty) && !ty.parts().is_empty(), Access::Read, 0) {
                Some(place) if self.below(2) == 0 => place.code,
                _ => format!("({})", self.aggregate(ty, 0)),
            }
        };
        let message = format!(
            "\"shown {{:?}} and {{last:?}}\", {}, last = {}",
            value(),
            value()
        );
        let word = format!("w{} % 16", self.below(4));
        match self.below(2) {
            0 => format!("assert!({word} != 7, {message});\n"),
            _ => format!("if {word} == 2 {{ panic!({message}); }}\n"),
        }
    }

    pub fn repetition(&mut self, depth: usize) -> String {
        let (label, name, ty) = (self.name("l"), self.name("v"), self.pick(&INTS));
        let (head, item) = match self.below(6) {
            0 => (
                format!(
                    "let mut {label} = 0;\n'{label}: while {{ {label} += 1; {label} < 4 }} && {}",
                    self.expr(Ty::Bool, 1)
                ),
                None,
            ),
            1 => (
                format!("#[unroll]\n'{label}: for mut {name} in 0..3usize"),
                Some(USIZE),
            ),
            2 => (
                format!(
                    "'{label}: for (_, mut {name}) in {}[1].into_iter().enumerate().skip({} % 3)",
                    self.expr(TABLE, 1),
                    self.expr(USIZE, 0)
                ),
                Some(I32),
            ),
            3 => (
                format!(
                    "'{label}: for mut {name} in ({}..={}).rev().take(3)",
                    self.expr(ty, 1),
                    self.expr(ty, 1)
                ),
                Some(ty),
            ),
            4 => (
                format!(
                    "'{label}: for mut {name} in ({}..{}).step_by({} % 200 + 1).take(3)",
                    self.expr(ty, 1),
                    self.expr(ty, 1),
                    self.expr(USIZE, 0)
                ),
                Some(ty),
            ),
            _ => (
                format!(
                    "'{label}: for mut {name} in {} % 3..{} % 6",
                    self.expr(ty, 0),
                    self.expr(ty, 1)
                ),
                Some(ty),
            ),
        };
        self.loops.push(label);
        let body = self.block(&Vec::from_iter(item.map(|ty| (name.as_str(), ty))), depth);
        self.loops.pop();
        format!("{head} {body}\n")
    }
}

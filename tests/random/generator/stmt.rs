//! Random statements. Every loop ends after a few trips.

use crate::types::{F32, F64, Generator, I32, I64, INTS, Ty, U32, USIZE};

impl Generator {
    pub fn statements(&mut self, count: usize, depth: usize) -> String {
        (0..count).map(|_| self.statement(depth)).collect()
    }

    fn block(&mut self, more: &[(&str, Ty)], depth: usize) -> String {
        let (first, count) = (self.variables.len(), 1 + self.below(2));
        self.scoped(more, |inner| {
            format!(
                "{{\n{}{}}}",
                inner.statements(count, depth),
                inner.hash_variables(first)
            )
        })
    }

    fn statement(&mut self, depth: usize) -> String {
        let ty = self.any_type();
        match (
            self.below(if depth == 0 { 10 } else { 16 }),
            self.place(ty, 1),
        ) {
            (0..3, _) | (3..8, None) => {
                let value = self.expr(ty, 2);
                self.declare(ty, &value)
            }
            (3 | 4, Some(place)) => match ty {
                Ty::Int(_) => format!(
                    "{place} {}= {} | 1;\n",
                    self.pick(&["^", "&", "|", "^", "/"]),
                    self.expr(ty, 2)
                ),
                Ty::Float(_) => format!(
                    "{place} {}= {};\n",
                    self.pick(&["+", "-", "*", "/"]),
                    self.expr(ty, 2)
                ),
                Ty::Cell => format!("{{ let by = {}; {place}.nudge(by); }}\n", self.expr(F32, 1)),
                _ => format!("{place} = {};\n", self.expr(ty, 2)),
            },
            (5, Some(place)) => format!(
                "{{ let value = {}; let at = &mut {place}; *at = value; }}\n",
                self.expr(ty, 2)
            ),
            (6, Some(place)) => format!(
                "{{ let (keep, value) = ({}, {}); set_unless(keep, &mut {place}, value); }}\n",
                self.expr(Ty::Bool, 1),
                self.expr(ty, 1)
            ),
            (7, Some(place)) => {
                let other = self.place(F32, 0).unwrap_or_default();
                format!(
                    "({place}, {other}) = ({}, {});\n",
                    self.expr(ty, 1),
                    self.expr(F32, 1)
                )
            }
            (8, _) => {
                let exit = match self.loops.clone() {
                    loops if loops.is_empty() || self.below(6) == 0 => {
                        "break 'done hash ^ 1".into()
                    }
                    loops => format!(
                        "{} '{}",
                        self.pick(&["break", "continue"]),
                        self.pick(&loops)
                    ),
                };
                format!(
                    "if {} && {} {{ {exit}; }}\n",
                    self.expr(Ty::Bool, 1),
                    self.expr(Ty::Bool, 1)
                )
            }
            (9, _) => {
                let (a, b, value) = (self.name("v"), self.name("v"), self.expr(Ty::Pair, 2));
                self.variables.extend([(a.clone(), U32), (b.clone(), F64)]);
                format!("let (mut {a}, mut {b}) = {value};\n")
            }
            (10 | 11, _) => format!(
                "if {} {} else {}\n",
                self.expr(Ty::Bool, 2),
                self.block(&[], depth - 1),
                self.block(&[], depth - 1)
            ),
            (12, _) => {
                let (name, subject) = (self.name("v"), self.expr(Ty::Maybe, 2));
                format!(
                    "match {subject} {{ Some(-3..=3) | None => {}, Some(mut {name}) => {} }}\n",
                    self.block(&[], depth - 1),
                    self.block(&[(&name, I64)], depth - 1)
                )
            }
            _ => self.repetition(depth - 1),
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
                    self.expr(Ty::Array, 1),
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

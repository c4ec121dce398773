//! Enums with fields, and `Result`.

use crate::state::{Access, Generator, Variable};
use crate::types::Ty;

impl Generator {
    /// A variable that goes through its variants in a loop, so that a round sees what the one before has stored.
    pub fn variants(&mut self) -> String {
        let (first, second, name) = (self.any_type(), self.any_type(), self.name("e"));
        let (ty, constructors, patterns): (_, &[&str], &[&str]) = match self.below(3) {
            0 => (
                format!("Result<{first}, {second}>"),
                &["Ok(@a)", "Err(@b)"],
                &["Err(@b)", "Ok(@a)"],
            ),
            1 => (
                format!("Option<Result<{first}, {second}>>"),
                &["None", "Some(Ok(@a))", "Some(Err(@b))"],
                &["Some(Ok(@a))", "None", "Some(Err(@b))"],
            ),
            _ => (
                format!("Choice<{first}, {second}>"),
                &[
                    "Choice::Neither",
                    "Choice::One(@a)",
                    "Choice::Both { second: @b, first: @a }",
                ],
                &[
                    "Choice::Both { first: @a, second: @b }",
                    "Choice::One(@a)",
                    "Choice::Neither",
                ],
            ),
        };
        let [start, then, otherwise] = [(); 3].map(|()| {
            let constructor = self.pick(constructors);
            constructor
                .replace("@a", &self.expr(first, 0))
                .replace("@b", &self.expr(second, 0))
        });
        let access = self.pick(&[Access::Read, Access::Write]);
        let arms = String::from_iter(
            patterns
                .iter()
                .map(|pattern| self.arm(pattern, [first, second], access)),
        );
        let (word, condition, borrow) = (self.below(4), self.condition_on_input(), access.borrow());
        format!(
            "let mut {name}: {ty} = {start};
for round in 0..w{word} % 5 {{ match {borrow}{name} {{ {arms} }}
if round == 1 {{ {name} = {then}; }} else if {condition} && round == 2 {{ {name} = {otherwise}; }} }}\n"
        )
    }

    /// An arm that hashes the fields of its pattern, and writes to them if it may.
    fn arm(&mut self, pattern: &str, types: [Ty; 2], access: Access) -> String {
        let (mut pattern, mut bound) = (pattern.to_string(), Vec::new());
        for (hole, ty) in ["@a", "@b"].into_iter().zip(types) {
            if pattern.contains(hole) {
                let name = self.name("v");
                pattern = pattern.replace(hole, &name);
                bound.push(Variable::behind(&name, ty, access));
            }
        }
        let body = self.observed(bound.clone(), |inner| {
            inner.writes(&bound) + "hash = hash.rotate_left(1);\n"
        });
        format!("{pattern} => {body}")
    }
}

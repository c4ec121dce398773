//! Closures that borrow or move what they capture, called directly or through `impl Fn`.

use crate::state::{Access, ELEMENT, Generator, TICK, Variable};
use crate::types::Ty;

impl Generator {
    /// The body of a closure that only reads.
    pub fn in_pure_closure(&mut self, code: impl FnOnce(&mut Self) -> String) -> String {
        self.limited(&[TICK], Access::None, code)
    }

    /// Code that names no variable from outside but these.
    pub fn capturing<T>(&mut self, captures: &[&str], code: impl FnOnce(&mut Self) -> T) -> T {
        let names = Vec::from_iter(self.variables.iter().map(|variable| variable.name.clone()));
        let mut others = Vec::from_iter(names.iter().map(String::as_str).chain([TICK]));
        others.retain(|name| !captures.contains(name));
        self.limited(&others, Access::None, code)
    }

    /// Makes a closure, and calls it twice with other code in between.
    pub fn closure(&mut self, depth: usize) -> String {
        let (mut code, ty) = (String::new(), self.any_type());
        let (is_move, access) = (
            self.below(3) == 0,
            self.pick(&[Access::Read, Access::Write]),
        );
        let mut candidates = self.usable(access);
        // `move` would take the view, or a mutable reference, for good.
        candidates.retain(|variable| variable.is_plain() || (!is_move && variable.name != ELEMENT));
        let captured = if candidates.is_empty() {
            self.fresh(&mut code, ty)
        } else {
            self.pick(&candidates)
        };
        let ty = self.part_of(&captured.name, &Ty::is_sized, 0).ty;
        let (name, parameter) = (self.name("f"), self.name("v"));
        let body = self.capturing(&[&captured.name], |inner| {
            inner.with(vec![Variable::new(&parameter, ty)], |inner| {
                inner.closure_body(&captured.name, ty, access)
            })
        });
        let keyword = if is_move { "move " } else { "" };
        let left = if is_move {
            Access::Write
        } else {
            access.leaves()
        };
        let calls = self.limited(&[&captured.name], left, |inner| {
            inner.observed(Vec::new(), |inner| {
                let first = inner.call(&name, ty, access);
                // A closure that has moved a variable must not see it change.
                let between = if is_move
                    && captured.access == Access::Write
                    && inner.allows(&captured.name, Access::Write)
                {
                    inner.assignment_in(&captured.name)
                } else {
                    inner.sometimes(depth)
                };
                first + &between + &inner.call(&name, ty, access)
            })
        });
        code + &format!(
            "{{ let mut {name} = {keyword}|mut {parameter}: {ty}| -> {ty} {body};\n{calls}}}\n"
        )
    }

    fn closure_body(&mut self, captured: &str, ty: Ty, access: Access) -> String {
        let mut code = String::new();
        if self.below(4) == 0 {
            code += &format!(
                "if {} {{ return {}; }} ",
                self.condition_on_input(),
                self.expr(ty, 0)
            );
        }
        let part = self.part_of(captured, &|part| part == ty, 1).code;
        let value = self.expr(ty, 1);
        code += &match (access, self.below(2)) {
            (Access::Write, 0) => format!("let new = {value}; std::mem::replace(&mut {part}, new)"),
            (Access::Write, _) => format!("{}{value}", self.assignment_in(captured)),
            _ => format!(
                "if {} {{ {part} }} else {{ {value} }}",
                self.condition_on_input()
            ),
        };
        format!("{{ {code} }}")
    }

    fn call(&mut self, name: &str, ty: Ty, access: Access) -> String {
        let argument = self.expr(ty, 0);
        let call = match (self.below(3), access) {
            (0, Access::Write) => format!("twice({argument}, &mut {name})"),
            (0, _) => format!("apply({argument}, &{name})"),
            _ => format!("{name}({argument})"),
        };
        format!("{call}.mix_into(&mut hash);\n")
    }
}

//! References, and rustc's coercions of them at each kind of site.
//!
//! All of them refer to locals: one variable may not refer in turn to different kinds of memory.

use crate::places::Place;
use crate::state::{Access, Generator, Variable};
use crate::types::Ty;

impl Generator {
    /// Makes shared references from each other, and then points the earlier ones elsewhere.
    pub fn shared_references(&mut self, depth: usize) -> String {
        let mut code = String::new();
        let (first, second, ty) = self.targets(&mut code, Access::Read);
        let block = self.limited(&[&first.root, &second.root], Access::Read, |inner| {
            inner.observed(Vec::new(), |inner| {
                let source = inner.shared_source(&first, ty);
                let (mut code, mut holders) = (String::new(), Vec::new());
                holders.push(inner.coercion(&mut code, ty, Access::Read, &source));
                for _ in 0..1 + inner.below(2) {
                    let borrow = inner.pick(&["&", "&", "&", "&&", "&mut ", "&*", ""]);
                    let source = format!("{borrow}{}", inner.pick(&holders));
                    holders.push(inner.coercion(&mut code, ty, Access::Read, &source));
                }
                let holder = inner.pick(&holders[..holders.len() - 1]);
                let source = inner.shared_source(&second, ty);
                code += &match inner.below(4) {
                    0 => format!(
                        "if {} {{ {holder} = {source}; }}\n",
                        inner.condition_on_input()
                    ),
                    1 => {
                        format!("{{ let outer: &mut &{ty} = &mut {holder}; *outer = {source}; }}\n")
                    }
                    _ => format!("{holder} = {source};\n"),
                };
                let targets = holders
                    .iter()
                    .map(|holder| Variable::behind(holder, ty, Access::Read));
                inner.variables.extend(targets);
                code + &inner.sometimes(depth)
            })
        });
        code + &block
    }

    /// Writes through a mutable reference, through one made from it, and after it points elsewhere.
    pub fn mutable_references(&mut self, depth: usize) -> String {
        let mut code = String::new();
        let (first, second, ty) = self.targets(&mut code, Access::Write);
        let block = self.limited(&[&first.root, &second.root], Access::None, |inner| {
            inner.observed(Vec::new(), |inner| {
                let mut code = String::new();
                let holder = inner.coercion(
                    &mut code,
                    ty,
                    Access::Write,
                    &format!("&mut {}", first.code),
                );
                let target = Variable::behind(&holder, ty, Access::Write);
                inner.variables.push(target.clone());
                code += &inner.limited(&[&target.name], Access::None, |inner| {
                    inner.reborrow(&holder, ty, depth)
                });
                if inner.below(2) == 0 {
                    let condition = inner.condition_on_input();
                    code += &format!("if {condition} {{ {holder} = &mut {}; }}\n", second.code);
                    code += &inner.assignment_in(&target.name);
                }
                code
            })
        });
        code + &block
    }

    /// A block with a shared or a mutable reference that is made from the mutable one in `holder`.
    fn reborrow(&mut self, holder: &str, ty: Ty, depth: usize) -> String {
        let access = self.pick(&[Access::Write, Access::Write, Access::Read]);
        let source = format!("{}{holder}", self.pick(&["", "&mut ", "&mut ", "&mut *"]));
        self.observed(Vec::new(), |inner| {
            let mut code = String::new();
            let target =
                Variable::behind(&inner.coercion(&mut code, ty, access, &source), ty, access);
            inner.variables.push(target.clone());
            if access == Access::Write {
                code += &inner.assignment_in(&target.name);
            }
            code + &inner.sometimes(depth)
        })
    }

    /// Two places of one type in different variables, and the type to refer to them by.
    fn targets(&mut self, code: &mut String, access: Access) -> (Place, Place, Ty) {
        let fallback = self.any_type();
        let first = self.borrowable(code, &Ty::is_sized, fallback, access);
        let second = self.limited(&[&first.root], Access::None, |inner| {
            inner.borrowable(code, &|ty| ty == first.ty, first.ty, access)
        });
        let ty = match first.ty {
            Ty::Array(item, len) if self.below(2) == 0 => Ty::Slice(item, len),
            ty => ty,
        };
        (first, second, ty)
    }

    /// An expression that coerces to `&ty`.
    fn shared_source(&mut self, place: &Place, ty: Ty) -> String {
        // rustc does not both dereference and unsize.
        let borrow = if place.ty == ty {
            self.pick(&["&", "&", "&&"])
        } else {
            "&"
        };
        format!("{borrow}{}", place.code)
    }

    /// Adds code that coerces `source` to a reference to `ty`, and gives the mutable place that then holds it.
    fn coercion(&mut self, code: &mut String, ty: Ty, access: Access, source: &str) -> String {
        let (name, reference) = (self.name("r"), format!("{}{ty}", access.borrow()));
        let (holder, pass) = match access {
            Access::Write => ("HolderMut", "pass_mut"),
            _ => ("Holder", "pass"),
        };
        // Two of a source can be alive at once only if it borrows nothing mutably.
        let is_repeatable = access == Access::Read && !source.contains("mut ");
        let typed = format!("let mut {name}: {reference}");
        let (statement, part) = match self.below(13) {
            0 => (format!("{typed}; {name} = {source};"), ""),
            1 | 2 => (
                format!("let mut {name} = {holder}::<{ty}> {{ at: {source}, tag: 1 }};"),
                ".at",
            ),
            3 => (
                format!("let mut {name}: (u8, {reference}) = (1, {source});"),
                ".1",
            ),
            4 if is_repeatable => (
                format!("let mut {name}: [{reference}; 2] = [{source}, {source}];"),
                "[1]",
            ),
            5 => (
                format!(
                    "let {name}: Option<{reference}> = Some({source}); let mut {name} = {name}.unwrap();"
                ),
                "",
            ),
            6 => (
                format!(
                    "{typed} = if {} {{ {source} }} else {{ {source} }};",
                    self.condition_on_input()
                ),
                "",
            ),
            7 => (
                format!("{typed} = match w0 {{ 0..8 => {source}, _ => {source} }};"),
                "",
            ),
            8 => (format!("let mut {name} = {pass}::<{ty}>({source});"), ""),
            9 if is_repeatable => (
                format!("let mut {name} = (|| -> {reference} {{ {source} }})();"),
                "",
            ),
            10 if access == Access::Read => (
                format!("{typed} = {source}; let mut {name} = peel::<{ty}>(&{name});"),
                "",
            ),
            11 => {
                let show = format!("(|shown: {reference}| shown.mix_into(&mut hash))({source});");
                (format!("{show} {typed} = {source};"), "")
            }
            _ => (format!("{typed} = {source};"), ""),
        };
        *code += &(statement + "\n");
        name + part
    }
}

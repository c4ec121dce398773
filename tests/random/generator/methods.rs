//! Method calls that borrow or dereference their receiver, and operators on a type of the user's.

use crate::state::{Access, Generator, TICK};
use crate::types::{F32, Ty, U32};

const COUNTS: Ty = Ty::Array(&Ty::Count, 3);

impl Generator {
    /// An operand that shows when it is evaluated, where the code may have such an effect.
    fn effectful(&mut self, ty: Ty, depth: usize) -> String {
        match ty {
            _ if !self.allows(TICK, Access::Write) || self.below(4) == 0 => self.expr(ty, depth),
            Ty::Count => format!("Count({} as u32)", self.tick()),
            _ => format!("({} as {ty})", self.tick()),
        }
    }

    /// An expression of the type `Count`.
    pub fn count(&mut self, depth: usize) -> String {
        let left = self.effectful(Ty::Count, depth);
        match self.below(5) {
            0 => format!("{left} + {}", self.effectful(Ty::Count, depth)),
            1 => format!("{left} << {}", self.effectful(U32, depth)),
            2 => format!("-{left}"),
            3 => format!("({}{left}).doubled()", self.pick(&["", "&", "&&"])),
            _ => format!("Count(({}{left}).get())", self.pick(&["", "&", "&&"])),
        }
    }

    /// `place op= value` on a `Count`, which evaluates the place first, or on its number, which does not.
    pub fn operator_assignment(&mut self) -> String {
        let mut code = String::new();
        let place = self.borrowable(&mut code, &|ty| ty == Ty::Count, COUNTS, Access::Write);
        let (operator, ty) = self.pick(&[(" +=", U32), (" *=", Ty::Count), (".0 ^=", U32)]);
        let value = self.limited(&[&place.root], Access::None, |inner| inner.effectful(ty, 1));
        code + &format!("{}{operator} {value};\n", place.code)
    }

    pub fn method_call(&mut self) -> String {
        if self.below(3) == 0
            && let Some(cell) = self.place(Ty::Cell, Access::Write, 0)
        {
            return format!(
                "{{ let by = {}; {}.nudge(by); }}\n",
                self.expr(F32, 1),
                cell.code
            );
        }
        let mut code = String::new();
        let place = self.borrowable(&mut code, &|ty| ty == Ty::Count, COUNTS, Access::Write);
        let value = self.limited(&[&place.root], Access::None, |inner| {
            inner.effectful(U32, 1)
        });
        let receiver = match self.pick(&["", "", "&mut ", "&mut &mut "]) {
            "" => place.reference.unwrap_or(place.code.clone()),
            borrow => format!("({borrow}{})", place.code),
        };
        code + &match self.below(5) {
            0 => format!("*{receiver}.number() ^= {value};\n"),
            1 => format!(
                "Count::exchange(&mut {}, {value}).mix_into(&mut hash);\n",
                place.code
            ),
            2 => format!("{receiver}.doubled().mix_into(&mut hash);\n"),
            _ => format!("{receiver}.exchange({value}).mix_into(&mut hash);\n"),
        }
    }

    /// Clones a value whose `Clone` is no copy.
    pub fn own_clone(&mut self) -> String {
        let (name, number) = (self.name("v"), self.expr(U32, 1));
        let clone = match self.below(4) {
            0 => format!("Ticket::clone(&{name})"),
            1 => format!("(&{name}).clone()"),
            2 => format!("[{name}; 2][{}].clone()", self.index(2, 0)),
            _ => format!("{name}.clone().clone()"),
        };
        format!("let {name} = Ticket({number});\n{clone}.0.mix_into(&mut hash);\n")
    }

    /// A method of arrays, or one of std's functions that move values.
    pub fn array_method(&mut self) -> String {
        let (mut code, is_array) = (String::new(), |ty| {
            matches!(ty, Ty::Array(..) | Ty::Slice(..))
        });
        let fallback = self.nested_type(&|ty| ty.contains(&is_array));
        let place = self.borrowable(&mut code, &is_array, fallback, Access::Write);
        let (Ty::Array(&item, len) | Ty::Slice(&item, len)) = place.ty else {
            unreachable!("the place is an array")
        };
        let array = &place.code;
        let call = self.limited(&[&place.root], Access::None, |inner| match inner.below(5) {
            0 => format!("{array}.fill({});\n", inner.expr(item, 1)),
            1 if place.ty.is_sized() => {
                let name = inner.name("v");
                let body = inner.in_pure_closure(|inner| {
                    inner.scoped(&[(&name, item)], |inner| inner.expr(item, 1))
                });
                format!("{array} = {array}.map(|mut {name}: {item}| {body});\n")
            }
            2 if place.ty.is_sized() => format!("{array}.clone().mix_into(&mut hash);\n"),
            3 => {
                let index = inner.index(len, 0);
                let other = inner.borrowable(&mut code, &|ty| ty == item, item, Access::Write);
                format!(
                    "std::mem::swap(&mut {array}[{index}], &mut {});\n",
                    other.code
                )
            }
            _ => format!(
                "{array}.swap({}, {});\n",
                inner.index(len, 0),
                inner.index(len, 0)
            ),
        });
        code + &call
    }
}

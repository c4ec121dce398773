//! Iterators: a source, a few adaptors, and a `for` loop or a consumer.

use crate::state::{Access, Generator, Variable};
use crate::types::{INTS, Ty, U32, USIZE};

#[derive(Clone)]
enum Item {
    Value(Ty),
    Reference(Ty, Access),
    Pair(Box<Item>, Box<Item>),
}

/// An iterator, with the traits that decide which adaptors it takes.
struct Chain {
    code: String,
    item: Item,
    is_double_ended: bool,
    has_exact_size: bool,
    /// Whether it ends after a few items.
    is_short: bool,
    /// Whether `start..` is among its sources.
    has_endless_source: bool,
    /// The variables that it borrows, and how.
    borrows: Vec<(String, Access)>,
}

impl Generator {
    pub fn iteration(&mut self, depth: usize) -> String {
        let mut code = String::new();
        let mut chain = self.source(&mut code);
        for _ in 0..self.below(3).max(chain.has_endless_source.into()) {
            let borrows = chain.borrows.clone();
            chain = self.while_borrowed(&borrows, |inner| inner.adapt(&mut code, chain));
        }
        if !chain.is_short {
            chain.code += &format!(".take({})", self.few());
        }
        // std leaves open whether a consumer of a zip takes an item in excess, which may overflow.
        let needs_loop = chain.has_endless_source && chain.code.contains(".zip(");
        code + &self.while_borrowed(&chain.borrows, |inner| {
            if needs_loop || inner.below(5) < 2 {
                inner.for_loop(&chain, depth)
            } else {
                inner.consumer(&chain)
            }
        })
    }

    fn while_borrowed<T>(
        &mut self,
        borrows: &[(String, Access)],
        code: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let roots = |access| {
            Vec::from_iter(
                borrows
                    .iter()
                    .filter(|borrow| borrow.1 == access)
                    .map(|borrow| &borrow.0[..]),
            )
        };
        self.limited(&roots(Access::Write), Access::None, |inner| {
            inner.limited(&roots(Access::Read), Access::Read, code)
        })
    }

    /// A small `usize`.
    fn few(&mut self) -> String {
        match self.below(2) {
            0 => self.below(5).to_string(),
            _ => format!("w{} as usize % 5", self.below(4)),
        }
    }

    fn source(&mut self, code: &mut String) -> Chain {
        match self.below(5) {
            0 | 1 => self.range(),
            _ => self.items(code),
        }
    }

    /// A range that is often at an end of its type.
    fn range(&mut self) -> Chain {
        let (ty, few) = (self.pick(&INTS), self.few());
        let (few, name) = (format!("({few}) as {ty}"), ty.to_string());
        let (code, is_short) = match self.below(7) {
            0 => (format!("{ty}::MAX - {few}..={ty}::MAX"), true),
            1 => (format!("{ty}::MAX - {few}..{ty}::MAX"), true),
            2 => (
                format!("{ty}::MIN..{}{ty}::MIN + {few}", self.pick(&["", "="])),
                true,
            ),
            3 | 4 => (
                format!("{ty}::MAX - {} - {few}..", 1 + self.below(4)),
                false,
            ),
            5 => (format!("{}..{}", self.expr(ty, 0), self.expr(ty, 0)), false),
            _ => (format!("{}..={ty}::MAX", self.expr(ty, 0)), false),
        };
        let has_end = !code.ends_with("..");
        let has_exact_size = match code.contains("..=") {
            true => name.ends_with('8') || name.ends_with("16"),
            false => has_end && !name.ends_with("64"),
        };
        Chain {
            code: format!("({code})"),
            item: Item::Value(ty),
            is_double_ended: has_end,
            has_exact_size,
            is_short,
            has_endless_source: !has_end,
            borrows: Vec::new(),
        }
    }

    /// The items of an array or a slice.
    fn items(&mut self, code: &mut String) -> Chain {
        let is_array = |ty| matches!(ty, Ty::Array(..) | Ty::Slice(..));
        let (access, fallback) = (
            self.pick(&[Access::Read, Access::Write]),
            self.nested_type(&|ty| ty.contains(&is_array)),
        );
        let place = self.borrowable(code, &is_array, fallback, access);
        let item = place.ty.parts()[0].1;
        let (code, item) = match (self.below(7), access) {
            (5 | 6, _) => {
                let method = if access == Access::Write {
                    "iter_mut"
                } else {
                    "iter"
                };
                (
                    format!("{}.{method}()", self.part(&place.code, place.ty)),
                    Item::Reference(item, access),
                )
            }
            (0, Access::Read) if place.ty.is_sized() => {
                (format!("{}.into_iter()", place.code), Item::Value(item))
            }
            (1 | 2, _) => (
                format!("({}{}).into_iter()", access.borrow(), place.code),
                Item::Reference(item, access),
            ),
            (_, Access::Write) => (
                format!("{}.iter_mut()", place.reference.unwrap_or(place.code)),
                Item::Reference(item, access),
            ),
            (3, _) => (format!("{}.iter().copied()", place.code), Item::Value(item)),
            _ => (
                format!("{}.iter()", place.reference.unwrap_or(place.code)),
                Item::Reference(item, access),
            ),
        };
        Chain {
            code,
            item,
            is_double_ended: true,
            has_exact_size: true,
            is_short: true,
            has_endless_source: false,
            borrows: vec![(place.root, access)],
        }
    }

    fn adapt(&mut self, code: &mut String, mut chain: Chain) -> Chain {
        let adaptor = self.below(12);
        if adaptor >= 8 && chain.is_short && !chain.has_endless_source {
            return self.select(chain);
        }
        if adaptor < 2 && chain.is_double_ended {
            chain.code += ".rev()";
            return chain;
        }
        // The other adaptors go backwards only if they know the length.
        chain.is_double_ended &= chain.has_exact_size;
        match adaptor {
            2 => chain.code += &format!(".step_by({} + 1)", self.few()),
            3 => chain.code += &format!(".skip({})", self.few()),
            4 => {
                chain.code += &format!(".take({})", self.few());
                chain.is_short = true;
            }
            5 => {
                chain.code += ".enumerate()";
                chain.item = Item::Pair(Item::Value(USIZE).into(), chain.item.into());
            }
            _ => {
                let other = self.source(code);
                chain.code += &format!(".zip({})", other.code);
                chain.item = Item::Pair(chain.item.into(), other.item.into());
                chain.has_exact_size &= other.has_exact_size;
                // To go backwards, std steps through all that the longer side has in excess.
                chain.is_double_ended &= chain.has_exact_size
                    && other.is_double_ended
                    && chain.is_short
                    && other.is_short;
                chain.is_short |= other.is_short;
                chain.has_endless_source |= other.has_endless_source;
                chain.borrows.extend(other.borrows);
            }
        }
        chain
    }

    /// An adaptor whose length is not known. Its closure has a state, which shows how often it is called.
    fn select(&mut self, mut chain: Chain) -> Chain {
        let state = format!("let mut state = w{} as u8;", self.below(4));
        let test = "state = state.wrapping_mul(5).wrapping_add(1); state & 12 != 0";
        chain.has_exact_size = false;
        match self.below(6) {
            0 | 1 => chain.code += &format!(".filter({{ {state} move |_: &_| {{ {test} }} }})"),
            2 => {
                let method = self.pick(&["take_while", "skip_while"]);
                chain.code += &format!(".{method}({{ {state} move |_: &_| {{ {test} }} }})");
                chain.is_double_ended = false;
            }
            3 => chain.code += ".flat_map(|item| [item]).fuse()",
            4 => {
                chain.code +=
                    &format!(".filter_map({{ {state} move |item| {{ {test} }}.then_some(item) }})")
            }
            _ => {
                chain.code += &format!(
                    ".map(|_| 3usize).chain(0..{}).flat_map(|end| 1..end)",
                    self.few()
                );
                chain.item = Item::Value(USIZE);
            }
        }
        chain
    }

    /// A range of the array or the slice at `place`, which is now and then out of bounds.
    fn part(&mut self, place: &str, ty: Ty) -> String {
        let (Ty::Array(_, len) | Ty::Slice(_, len)) = ty else {
            unreachable!("only those have ranges")
        };
        let bound = format!(
            "w{} as usize % {}",
            self.below(4),
            len + 1 + usize::from(self.below(6) == 0)
        );
        format!(
            "{place}[{}]",
            self.pick(&[format!("{bound}.."), format!("..{bound}")])
        )
    }

    /// A method that moves the items in a part of an array.
    pub fn slice_method(&mut self) -> String {
        let (is_array, mut code) = (
            |ty| matches!(ty, Ty::Array(..) | Ty::Slice(..)),
            String::new(),
        );
        let fallback = self.nested_type(&|ty| ty.contains(&is_array));
        let place = self.borrowable(&mut code, &is_array, fallback, Access::Write);
        let part = self.part(&place.code, place.ty);
        let call = match (self.below(4), place.ty.parts()[0].1) {
            (0 | 1, Ty::Int(_)) => "part.sort_by_key(|item| *item as u8 & 3)",
            (0, _) => "part.reverse()",
            (1, _) => "part.rotate_left(part.len() / 2)",
            (2, _) => "part.chunks_exact_mut(2).for_each(|pair| pair.swap(0, 1))",
            _ => "if let [first, .., last] = part { std::mem::swap(first, last) }",
        };
        format!("{code}{{ let part = &mut {part}; {call}; }}\n")
    }

    fn item_pattern(&mut self, item: &Item, bound: &mut Vec<Variable>) -> String {
        let name = self.name("v");
        match *item {
            Item::Pair(ref a, ref b) => {
                return format!(
                    "({}, {})",
                    self.item_pattern(a, bound),
                    self.item_pattern(b, bound)
                );
            }
            Item::Value(ty) => bound.push(Variable::new(&name, ty)),
            Item::Reference(ty, access) => bound.push(Variable::behind(&name, ty, access)),
        }
        format!("mut {name}")
    }

    /// Assigns through each mutable reference among an item's variables.
    pub fn writes(&mut self, bound: &[Variable]) -> String {
        let is_mutable =
            |variable: &&Variable| variable.reference.is_some() && variable.access == Access::Write;
        bound
            .iter()
            .filter(is_mutable)
            .map(|variable| self.assignment_in(&variable.name))
            .collect()
    }

    fn for_loop(&mut self, chain: &Chain, depth: usize) -> String {
        let (label, mut bound) = (self.name("l"), Vec::new());
        let pattern = self.item_pattern(&chain.item, &mut bound);
        // `for` takes an array, or a reference to one, as it is.
        let over = chain
            .code
            .strip_suffix(".into_iter()")
            .filter(|_| self.below(2) == 0);
        self.loops.push(label.clone());
        let body = self.observed(bound.clone(), |inner| {
            inner.writes(&bound) + &inner.sometimes(depth)
        });
        self.loops.pop();
        format!(
            "'{label}: for {pattern} in {} {body}",
            over.unwrap_or(&chain.code)
        )
    }

    /// A closure that takes an item. It hashes the item, to show which ones it was called for.
    fn item_closure(
        &mut self,
        before: &str,
        item: &Item,
        result: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let (mut bound, first) = (Vec::new(), self.variables.len());
        let pattern = self.item_pattern(item, &mut bound);
        let body = self.capturing(&[], |inner| {
            inner.with(bound.clone(), |inner| {
                inner.writes(&bound) + &inner.hash_variables(first) + &result(inner)
            })
        });
        format!("|{before}{pattern}| {{ {body} }}")
    }

    fn consumer(&mut self, Chain { code, item, .. }: &Chain) -> String {
        let value = match self.below(10) {
            0 => {
                return format!(
                    "{code}.for_each({});\n",
                    self.item_closure("", item, |_| String::new())
                );
            }
            1 => {
                let step =
                    |inner: &mut Self| format!("state.rotate_left(5) ^ {}", inner.expr(U32, 0));
                format!(
                    "{code}.fold(1u32, {})",
                    self.item_closure("state: u32, ", item, step)
                )
            }
            2 | 3 => {
                let test = self.item_closure("", item, |inner| {
                    format!("hash % {} == 0", 2 + inner.below(3))
                });
                format!("{code}.{}({test})", self.pick(&["position", "any", "all"]))
            }
            4 => format!("{code}.count()"),
            _ => match *item {
                Item::Value(ty) if ty.is_number() => self.reduction(code, ty),
                _ => {
                    let ty = self.pick(&[U32, Ty::Int("i8"), Ty::Float("f32")]);
                    let map = self.item_closure("", item, |_| format!("(hash % 5) as {ty}"));
                    self.reduction(&format!("{code}.map({map})"), ty)
                }
            },
        };
        let name = self.name("v");
        format!("let {name} = {value};\n{name}.mix_into(&mut hash);\n")
    }

    /// A consumer of numbers. Its keys are often equal, to show which item it prefers.
    fn reduction(&mut self, code: &str, ty: Ty) -> String {
        let extreme = self.pick(&["min", "max"]);
        match (self.below(8), ty) {
            (0, _) => format!("{code}.sum::<{ty}>()"),
            (1, _) => format!("{code}.product::<{ty}>()"),
            (2, _) => format!("{code}.find(|&item| item as u8 & 3 == 2)"),
            (3, _) => format!("{code}.last()"),
            (4, _) => format!("{code}.{extreme}_by_key(|item| *item as u8 & 1)"),
            (5, _) => format!("{code}.{extreme}_by(|a, b| (*a as u8 & 2).cmp(&(*b as u8 & 2)))"),
            (6, Ty::Int(_)) => format!("{code}.{extreme}()"),
            (_, Ty::Int(_)) => format!("{code}.reduce(|a, b| a.wrapping_sub(b))"),
            _ => format!("{code}.reduce(|a, b| a - b)"),
        }
    }
}

//! Turns `Local` memory into variables, which back ends keep in registers.
//!
//! Staging puts every mutable variable of the source in memory, so that a reference is just a pointer.
//!
//! ```text
//! %2: *local = @0      =>
//! store %2, %1               $4 = %1
//! %3: u32 = load %2          %3: u32 = $4
//! ```
//!
//! A region stays in memory (it is *pinned*) if it is indexed by a run-time value, or if a pointer into it is
//! used for anything but a load, a store or a constant offset.

use crate::inspect::accessed;
use alpaka_ir::{Function, Op, RegionId, Space, Stmt, Type, Value, Var, walk};
use std::collections::{HashMap, HashSet};

/// Returns whether it changed anything.
pub fn locals(function: &mut Function) -> bool {
    let mut places = HashMap::new();
    let mut pinned = HashSet::new();
    walk(&function.body, &mut |stmt| match *stmt {
        Stmt::Let(reg, Op::Address(region)) if reg.ty == Type::Ptr(Space::Local) => {
            places.insert(Value::Reg(reg), (region, 0));
        }
        Stmt::Let(
            reg,
            Op::Offset {
                base,
                index: Value::Const(index),
                stride: Value::Const(stride),
                ..
            },
        ) => {
            if let Some(&(region, offset)) = places.get(&base) {
                places.insert(
                    reg.into(),
                    (
                        region,
                        index
                            .bits()
                            .wrapping_mul(stride.bits())
                            .wrapping_add(offset),
                    ),
                );
            }
        }
        Stmt::Let(_, Op::Load(_)) => {}
        Stmt::Store(_, value) => pinned.extend(places.get(&value).map(|place| place.0)),
        _ => stmt.operands(|value| pinned.extend(places.get(&value).map(|place| place.0))),
    });
    places.retain(|_, place| !pinned.contains(&place.0));

    let mut body = std::mem::take(&mut function.body);
    let mut rewriter = Rewriter {
        function,
        places,
        vars: HashMap::new(),
    };
    rewriter.replace(&mut body);
    let changed = !rewriter.vars.is_empty();
    function.body = body;
    changed
}

struct Rewriter<'a> {
    function: &'a mut Function,
    places: HashMap<Value, (RegionId, u64)>,
    vars: HashMap<((RegionId, u64), Type), Var>,
}

impl Rewriter<'_> {
    fn replace(&mut self, body: &mut [Stmt]) {
        for stmt in body {
            stmt.bodies_mut().for_each(|body| self.replace(body));
            let Some(&place) = accessed(stmt).and_then(|pointer| self.places.get(&pointer)) else {
                continue;
            };
            let mut var = |ty| {
                *self
                    .vars
                    .entry((place, ty))
                    .or_insert_with(|| self.function.var(ty))
            };
            match *stmt {
                Stmt::Let(reg, _) => *stmt = Stmt::Let(reg, Op::Get(var(reg.ty))),
                Stmt::Store(_, value) => *stmt = Stmt::Set(var(value.ty()), value),
                _ => {}
            }
        }
    }
}

//! Hoists the read-only loads and the checks of one trip that depend on no earlier trip.
//!
//! A hoisted load must not run unless the original would have. So it gets a *guard*: the conjunction of the
//! branch conditions around it. A guard of `None` cannot be computed before the trip, and what is under it stays.
//! A load that follows a check stays too, until a later round finds that check gone.

use crate::inspect::{contains, is_check, leaves_early, read_only_load};
use alpaka_ir::{Builder, High, Op, Reg, Stmt, Value, walk};
use std::collections::{HashMap, HashSet};

/// Emits under `guard` what can be hoisted from `trip`, and takes it out there. If that includes checks, returns whether they
/// all pass. The trip must not run unless they do. A branch on one of the `bounds` counts as a check.
pub fn hoist(
    ir: &mut Builder,
    trip: &mut Vec<Stmt>,
    bounds: &[Value],
    guard: Value,
) -> Option<Value> {
    let mut late = HashSet::new();
    walk(trip, &mut |stmt| {
        late.extend(stmt.defines().iter().map(|reg| reg.id));
        if let Stmt::Set(var, _) = stmt {
            late.insert(var.id);
        }
    });
    let mut hoister = Hoister {
        ir,
        bounds,
        late,
        early: HashMap::new(),
        follows_check: false,
        passes: None,
    };
    hoister.body(trip, Some(guard));
    hoister.passes
}

struct Hoister<'a> {
    ir: &'a mut Builder,
    bounds: &'a [Value],
    /// The registers and the variables whose values are not to be had before the trip.
    late: HashSet<u32>,
    /// How to get each of the trip's other registers. Only what a load or a check needs is computed early,
    /// since it then takes a register for the whole batch.
    early: HashMap<Reg, Op>,
    follows_check: bool,
    passes: Option<Value>,
}

impl Hoister<'_> {
    fn knows(&self, value: Value) -> bool {
        !matches!(value, Value::Reg(reg) if self.late.contains(&reg.id))
    }

    fn can_compute(&self, op: Op) -> bool {
        let mut knows_all = true;
        op.operands(|value| knows_all &= self.knows(value));
        match op {
            Op::Get(var) => !self.late.contains(&var.id),
            _ => knows_all && op.is_cheap(),
        }
    }

    fn learn(&mut self, reg: Reg, op: Op) {
        self.late.remove(&reg.id);
        self.early.insert(reg, op);
    }

    /// Emits a copy of a value that is known.
    fn compute(&mut self, value: Value) -> Value {
        let Value::Reg(reg) = value else { return value };
        let Some(mut op) = self.early.remove(&reg) else {
            return value;
        };
        op.operands_mut(|operand| *operand = self.compute(*operand));
        let copy = self.ir.op(reg.ty, op);
        self.early.insert(reg, Op::Cast(copy));
        copy
    }

    /// Hoists from `body`, and returns the guard of the code after it.
    fn body(&mut self, body: &mut Vec<Stmt>, mut guard: Option<Value>) -> Option<Value> {
        for mut stmt in std::mem::take(body) {
            match (read_only_load(&stmt), guard, &mut stmt) {
                (Some(pointer), Some(guard), _) if self.knows(pointer) && !self.follows_check => {
                    body.extend(self.load(&stmt, pointer, guard));
                    continue;
                }
                (_, Some(guard), Stmt::High(High::Check(check))) if self.knows(check.holds) => {
                    self.check(check.holds, guard);
                    continue;
                }
                (_, Some(guard), Stmt::If(condition, then, _))
                    if self.bounds.contains(condition) && self.knows(*condition) =>
                {
                    self.check(*condition, guard);
                    self.body(then, Some(guard));
                    body.append(then);
                    continue;
                }
                (.., Stmt::High(High::Check(_))) => self.follows_check = true,
                (.., &mut Stmt::Let(reg, op)) if self.can_compute(op) => self.learn(reg, op),
                (.., Stmt::Leave(_)) => guard = Some(Value::bool(false)),
                (.., Stmt::If(condition, then, otherwise)) => {
                    let jumps = leaves_early(then) || leaves_early(otherwise);
                    let [then, otherwise] =
                        [(true, then), (false, otherwise)].map(|(truth, arm)| {
                            let matters = jumps || contains(arm, may_be_hoisted);
                            let inside = guard.filter(|_| matters && self.knows(*condition));
                            let inside = inside.map(|guard| self.under(guard, *condition, truth));
                            self.body(arm, inside)
                        });
                    if jumps {
                        guard = then.zip(otherwise).map(|(a, b)| self.ir.or(a, b));
                    }
                }
                (.., Stmt::Block(_, inner)) => {
                    self.body(inner, guard);
                    guard = guard.filter(|_| !leaves_early(std::slice::from_ref(&stmt)));
                }
                _ => {}
            }
            body.push(stmt);
        }
        guard
    }

    /// The guard of code that runs under `guard`, and only if `condition` is `truth`.
    fn under(&mut self, guard: Value, condition: Value, truth: bool) -> Value {
        let holds = self.compute(condition);
        let holds = if truth { holds } else { self.ir.not(holds) };
        self.ir.and(guard, holds)
    }

    fn check(&mut self, holds: Value, guard: Value) {
        let (holds, is_skipped) = (self.compute(holds), self.ir.not(guard));
        let passes = self.ir.or(is_skipped, holds);
        let earlier = self.passes.unwrap_or(Value::bool(true));
        self.passes = Some(self.ir.and(earlier, passes));
        self.follows_check = true;
    }

    /// Emits `load`, and returns what takes its place in the trip.
    fn load(&mut self, load: &Stmt, pointer: Value, guard: Value) -> Vec<Stmt> {
        let (pointer, ir) = (self.compute(pointer), &mut *self.ir);
        ir.function.here = ir.function.site_of(load);
        let copies = Vec::from_iter(load.defines().iter().map(|reg| ir.function.reg(reg.ty)));
        let vars = Vec::from_iter(copies.iter().map(|reg| ir.function.var(reg.ty)));
        ir.extend(vars.iter().map(|&var| Stmt::Set(var, Value::of(var.ty, 0))));
        ir.when(guard, |ir| {
            ir.push(match copies[..] {
                [single] => Stmt::Let(single, Op::Load(pointer)),
                _ => Stmt::LoadPack(copies.clone(), pointer),
            });
            ir.extend((vars.iter().zip(&copies)).map(|(&var, &copy)| Stmt::Set(var, copy.into())));
        });
        let results = load.defines().iter().zip(vars).map(|(&reg, var)| {
            let loaded = Op::Cast(self.ir.get(var));
            self.learn(reg, loaded);
            Stmt::Let(reg, loaded)
        });
        results.collect()
    }
}

fn may_be_hoisted(stmt: &Stmt) -> bool {
    read_only_load(stmt).is_some() || is_check(stmt)
}

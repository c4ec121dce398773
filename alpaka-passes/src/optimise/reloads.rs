//! Replaces a load by the value that the same pointer gave or got before.
//!
//! That may be anywhere in scope for read-only memory, and in the same code without branches for any other.

use crate::inspect::{read_only_load, regions_of_pointers};
use alpaka_ir::{Function, High, Op, Reg, RegionId, Stmt, Type, Value};
use std::collections::HashMap;

pub fn forward(mut function: Function) -> Function {
    let regions = regions_of_pointers(&function.body);
    reuse(&mut function.body, &mut HashMap::new());
    forward_in(&mut function.body, &regions);
    function
}

/// Replaces each read-only load by an earlier one of the same pointer and types, if one is in scope.
fn reuse(body: &mut Vec<Stmt>, loaded: &mut HashMap<(Value, Type, usize), Vec<Reg>>) {
    let mut own = Vec::new();
    for mut stmt in std::mem::take(body) {
        stmt.bodies_mut().for_each(|body| reuse(body, loaded));
        if let (Some(pointer), regs) = (read_only_load(&stmt), stmt.defines()) {
            let key = (pointer, regs[0].ty, regs.len());
            if let Some(earlier) = loaded.get(&key) {
                let copy =
                    |(&reg, &earlier): (&Reg, &Reg)| Stmt::Let(reg, Op::Cast(earlier.into()));
                body.extend(regs.iter().zip(earlier).map(copy));
                continue;
            }
            loaded.insert(key, regs.to_vec());
            own.push(key);
        }
        body.push(stmt);
    }
    own.iter().for_each(|key| _ = loaded.remove(key));
}

fn forward_in(body: &mut [Stmt], regions: &HashMap<Value, RegionId>) {
    // For each region, what its pointers are known to point at.
    let mut known: HashMap<Option<RegionId>, HashMap<Value, Value>> = HashMap::new();
    for stmt in body {
        stmt.bodies_mut().for_each(|body| forward_in(body, regions));
        match *stmt {
            Stmt::Let(reg, Op::Load(pointer)) => {
                let values = known.entry(regions.get(&pointer).copied()).or_default();
                match values.get(&pointer) {
                    Some(&value) if value.ty() == reg.ty => *stmt = Stmt::Let(reg, Op::Cast(value)),
                    _ => _ = values.insert(pointer, reg.into()),
                }
            }
            Stmt::Store(pointer, value) => {
                let region = regions.get(&pointer).copied();
                match region {
                    Some(_) => _ = known.remove(&None),
                    None => known.clear(),
                }
                known.insert(region, HashMap::from([(pointer, value)]));
            }
            Stmt::Let(_, op) if op.is_pure() || matches!(op, Op::Get(_)) => {}
            Stmt::Set(..) | Stmt::High(High::Check(_)) => {}
            _ => known.clear(),
        }
    }
}

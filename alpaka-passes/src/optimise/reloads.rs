//! Replaces a load by the value that the same pointer gave or got before, in code without branches.
//!
//! A driver's compiler does this itself, and the checker must see each access, so it is only for the CPU.

use alpaka_ir::{Function, High, Op, RegionId, Stmt, Value, walk};
use std::collections::HashMap;

pub fn forward(mut function: Function) -> Function {
    let mut regions = HashMap::new();
    walk(&function.body, &mut |stmt| match *stmt {
        Stmt::Let(reg, Op::Address(region)) => _ = regions.insert(reg.into(), region),
        Stmt::Let(reg, Op::Offset { base, .. }) if let Some(&region) = regions.get(&base) => {
            regions.insert(reg.into(), region);
        }
        _ => {}
    });
    forward_in(&mut function.body, &regions);
    function
}

/// `regions` has the pointers whose region is known. Any other may point anywhere.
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

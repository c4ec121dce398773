//! A counted loop whose products fetch their operands some trips ahead.

use super::emit::is_below;
use super::survey::{mentioned, operations};
use crate::inspect::{Definitions, contains, is_check, leaves_early};
use alpaka_ir::{
    Builder, For, High, Op, Patch, Reg, Stmt, Tile, TileOp, TileStmt, Type, Value, Var, walk,
};
use std::collections::HashSet;

pub struct Trips<'a> {
    pub counted: &'a For,
    pub operations: Vec<&'a TileStmt>,
    /// Whether a thread may fail in it.
    pub has_checks: bool,
    /// Whether a check comes before a load. It may be what makes the load's view valid, even one that is made of older values.
    guards_loads: bool,
    step: u64,
    definitions: Definitions,
    defined: HashSet<Reg>,
    assigned: HashSet<Var>,
}

/// How a value depends on a loop, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Dependence {
    /// It is defined before the loop.
    Outside,
    /// It is the same in each trip.
    Invariant,
    /// It can be computed from the index.
    OnIndex,
    Unknown,
}

/// The most operations that are computed again for a later trip, which also bounds the search.
const MOST_OPERATIONS: usize = 256;

impl<'a> Trips<'a> {
    /// `None` unless each trip runs the whole body.
    pub fn of(counted: &'a For) -> Option<Self> {
        let step = counted.step.known().filter(|&step| step < 1 << 32)?;
        let (mut defined, mut assigned) = (HashSet::new(), HashSet::new());
        walk(&counted.body, &mut |stmt| {
            defined.extend(stmt.defines());
            if let Stmt::Set(var, _) = stmt {
                assigned.insert(*var);
            }
        });
        let is_load = |stmt: &Stmt| matches!(stmt, Stmt::High(High::Tile(tile)) if matches!(tile.op, TileOp::Load(..)));
        let last_load = counted.body.iter().rposition(|stmt| stmt.any(&is_load));
        (!leaves_early(&counted.body)).then(|| Self {
            counted,
            operations: operations(&counted.body),
            has_checks: contains(&counted.body, is_check),
            guards_loads: last_load.is_some_and(|last| contains(&counted.body[..=last], is_check)),
            step,
            definitions: Definitions::of(&counted.body),
            defined,
            assigned,
        })
    }

    /// How many it has, at any depth.
    pub fn products(&self) -> usize {
        let is_product = |stmt: &&&TileStmt| matches!(stmt.op, TileOp::Product { .. });
        self.operations.iter().filter(is_product).count()
    }

    pub fn mentions(&self, tile: Tile) -> usize {
        let all = self.operations.iter().flat_map(|stmt| mentioned(&stmt.op));
        all.filter(|&other| other == tile).count()
    }

    /// That of the elements. A read is safe at any origin, but not from a view that has yet to be checked.
    pub fn dependence(&self, patch: &Patch) -> Dependence {
        if self.guards_loads {
            return Dependence::Unknown;
        }
        let mut budget = MOST_OPERATIONS;
        let mut of = |values: &[Value]| {
            let each = values
                .iter()
                .map(|&value| self.of_value(value, &mut budget));
            each.max().unwrap_or(Dependence::Outside)
        };
        let view = of(&[&[patch.data][..], &patch.extents, &patch.strides].concat());
        view.max(of(&patch.origin))
    }

    fn of_value(&self, value: Value, budget: &mut usize) -> Dependence {
        match (value, self.definitions.get(value)) {
            (Value::Reg(reg), _) if reg == self.counted.index => Dependence::OnIndex,
            (Value::Reg(reg), None) if self.defined.contains(&reg) => Dependence::Unknown,
            (_, None) => Dependence::Outside,
            (_, Some(Op::Get(var))) if !self.assigned.contains(&var) => Dependence::Invariant,
            (_, Some(op)) if op.is_pure() && *budget > 0 => {
                *budget -= 1;
                let mut most = Dependence::Invariant;
                op.operands(|operand| most = most.max(self.of_value(operand, budget)));
                most
            }
            _ => Dependence::Unknown,
        }
    }

    /// The index of the trip that comes so many after the one with `index`, and whether there is such a trip.
    pub fn later(&self, ir: &mut Builder, index: Value, trips: Value) -> (Value, Value) {
        let trips = ir.cast(trips, Type::U64);
        let distance = ir.mul(trips, Value::of(Type::U64, self.step));
        let (left, narrow) = (
            ir.count(index, self.counted.end),
            ir.cast(distance, index.ty()),
        );
        (ir.add(index, narrow), is_below(ir, distance, left))
    }

    /// What a value is in the trip with `index`. Its [`Dependence`] must be known.
    pub fn value_at(&self, ir: &mut Builder, value: Value, index: Value) -> Value {
        match self.definitions.get(value) {
            Some(mut op) => {
                op.operands_mut(|operand| *operand = self.value_at(ir, *operand, index));
                ir.op(value.ty(), op)
            }
            None if value == self.counted.index.into() => index,
            None => value,
        }
    }
}

//! Gives an element loop of several dimensions 128-bit loads and stores, on a GPU.
//!
//! A thread takes an aligned *group* of neighbouring columns, in a few rows. The loop must access each row at
//! its own column, or at a constant distance from that, as a stencil does. In outline, for `f32`:
//!
//! ```text
//! new[x] = old[x - 1] + old[x]    =>    a, b, c, d = old[x..x + 4]; left = old[x - 1]
//!                                       new[x..x + 4] = left + a, a + b, b + c, c + d
//! ```
//!
//! A group at the rim has columns that the loop does not visit. They are computed too, so that all threads of a
//! warp take one path, and only their stores and their loads outside the group are skipped.

use super::wide_accesses::PACK_BYTES;
use crate::inspect::{Definitions, accessed, is_check, size};
use alpaka_ir::kernel::{BufferParam, Staged};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, High, Op, ParallelFor, Reg, Space, Stmt, Type, Value, Var,
};
use std::collections::{HashMap, HashSet};

/// The most groups that a thread loads, in all its rows. Each takes four registers.
const MOST_GROUPS: usize = 12;

const MOST_ROWS: usize = 4;

/// A longer body is compute-bound, and gains more from many threads.
const LONGEST_BODY: usize = 128;

/// An access at the loop's column plus `distance`.
#[derive(Clone, Copy)]
struct Access {
    row: Value,
    distance: i64,
}

/// The plan for giving one loop wide accesses.
pub struct Columns<'a> {
    parallel_for: &'a ParallelFor,
    /// The size of each element that is accessed by column.
    element_bytes: usize,
    /// By their pointers.
    accesses: HashMap<Value, Access>,
    /// The registers that depend on a load.
    loaded: HashSet<Reg>,
    /// The pointers and the strides that must be aligned, and the extents that must hold whole groups.
    addresses: Vec<Value>,
    extents: Vec<Value>,
}

/// Where the loaded elements of one row of the loop are, by their row and their column in the group.
type Held = HashMap<(Value, i64, Type), Var>;

impl<'a> Columns<'a> {
    /// For a loop without branches, whose checks do not depend on what it loads.
    pub fn of(staged: &Staged, parallel_for: &'a ParallelFor) -> Option<Self> {
        let (column, body) = (*parallel_for.index.last()?, &parallel_for.body);
        if column.ty != Type::U64 || parallel_for.index.len() < 2 || size(body) > LONGEST_BODY {
            return None;
        }
        let (definitions, mut varying) = (
            Definitions::of(&staged.function.body),
            HashSet::from([column]),
        );
        let mut plan = Self {
            parallel_for,
            element_bytes: 0,
            accesses: HashMap::new(),
            loaded: HashSet::new(),
            addresses: Vec::new(),
            extents: Vec::new(),
        };
        for stmt in body {
            let uses = |regs: &HashSet<Reg>| {
                let mut found = false;
                stmt.operands(|value| {
                    found |= matches!(value, Value::Reg(reg) if regs.contains(&reg))
                });
                found
            };
            let (varies, is_loaded) = (uses(&varying), uses(&plan.loaded));
            match *stmt {
                Stmt::Let(_, op) if op.is_pure() => {}
                Stmt::High(High::Check(_)) if !is_loaded => {}
                Stmt::Let(reg, Op::Load(pointer))
                    if pointer.ty() == Type::Ptr(Space::ReadOnly) && !is_loaded =>
                {
                    if varies {
                        plan.add(staged, &definitions, &varying, pointer, reg.ty)?;
                    }
                }
                Stmt::Store(pointer, value) if pointer.ty() == Type::Ptr(Space::Global) => {
                    let access = plan.add(staged, &definitions, &varying, pointer, value.ty())?;
                    let is_fixed =
                        !matches!(access.row, Value::Reg(row) if plan.loaded.contains(&row));
                    (access.distance == 0 && is_fixed).then_some(())?;
                }
                _ => return None,
            }
            varying.extend(stmt.defines().iter().filter(|_| varies));
            let is_loaded = is_loaded || accessed(stmt).is_some();
            plan.loaded
                .extend(stmt.defines().iter().filter(|_| is_loaded));
        }
        (plan.element_bytes > 0 && plan.loaded_rows().len() <= MOST_GROUPS).then_some(plan)
    }

    /// Notes an access, if it is to a whole element of a buffer's row, at a constant distance from the column.
    fn add(
        &mut self,
        staged: &Staged,
        definitions: &Definitions,
        varying: &HashSet<Reg>,
        pointer: Value,
        ty: Type,
    ) -> Option<Access> {
        let Op::Offset {
            base: row,
            index,
            stride,
            ..
        } = definitions.get(pointer)?
        else {
            return None;
        };
        let column = Value::Reg(*self.parallel_for.index.last()?);
        let distance = match definitions.get(index) {
            _ if index == column => 0,
            Some(Op::Binary(BinaryOp::Add, a, b)) if a == column => {
                i32::try_from(b.known()?).ok()?
            }
            Some(Op::Binary(BinaryOp::Sub, a, b)) if a == column => {
                -i32::try_from(b.known()?).ok()?
            }
            _ => return None,
        };
        let is_plain = ty.size() >= 4
            && [0, ty.size()].contains(&self.element_bytes)
            && stride == Value::index(ty.size())
            && !matches!(row, Value::Reg(row) if varying.contains(&row));
        let (buffer, addresses) = buffer_of(staged, definitions, row).filter(|_| is_plain)?;
        (buffer.element_bytes == ty.size()).then_some(())?;
        self.element_bytes = ty.size();
        self.addresses.extend(addresses);
        self.extents
            .push(staged.function.params[buffer.position + buffer.rank].into());
        let access = Access {
            row,
            distance: distance.into(),
        };
        self.accesses.insert(pointer, access);
        Some(access)
    }

    /// The loads by column, in their order.
    fn loads(&self) -> impl Iterator<Item = (Reg, Access)> {
        self.parallel_for
            .body
            .iter()
            .filter_map(|stmt| match *stmt {
                Stmt::Let(reg, Op::Load(pointer)) => Some((reg, *self.accesses.get(&pointer)?)),
                _ => None,
            })
    }

    fn loaded_rows(&self) -> HashSet<Value> {
        self.loads().map(|(_, access)| access.row).collect()
    }

    /// The columns in a group.
    pub fn lanes(&self) -> usize {
        PACK_BYTES / self.element_bytes
    }

    /// The rows for each thread, a power of two.
    pub fn rows(&self) -> usize {
        1 << (MOST_GROUPS / self.loaded_rows().len().max(1))
            .min(MOST_ROWS)
            .ilog2()
    }

    /// Emits the test of whether all rows of the buffers are made of whole, aligned groups.
    pub fn fit(&self, ir: &mut Builder) -> Value {
        let mut bits = Value::index(0);
        for &address in &self.addresses {
            let address = ir.op(Type::U64, Op::Bitcast(address));
            bits = ir.or(bits, address);
        }
        for &extent in &self.extents {
            let bytes = ir.mul(extent, Value::index(self.element_bytes));
            bits = ir.or(bits, bytes);
        }
        let misalignment = ir.and(bits, Value::index(PACK_BYTES - 1));
        ir.compare(CompareOp::Eq, misalignment, Value::index(0))
    }

    /// Emits the group from the column `first`, in each of `rows`. The indices in between are defined.
    pub fn emit(&self, ir: &mut Builder, rows: &[Value], first: Value) {
        let ParallelFor {
            index, start, end, ..
        } = self.parallel_for;
        let last = index.len() - 1;
        let lanes = Vec::from_iter((0..self.lanes()).map(|lane| {
            let column = ir.add(first, Value::index(lane));
            let has_begun = ir.compare(CompareOp::Le, start[last], column);
            let is_before_end = ir.compare(CompareOp::Lt, column, end[last]);
            Lane {
                column,
                is_visited: ir.and(has_begun, is_before_end),
            }
        }));
        let any = (lanes.iter()).fold(Value::bool(false), |any, lane| ir.or(any, lane.is_visited));
        ir.when(any, |ir| {
            // All loads come first, so that they are in flight together.
            let held = Vec::from_iter(rows.iter().map(|&row| {
                ir.push(Stmt::Let(index[0], Op::Cast(row)));
                self.check_and_load(ir, &lanes)
            }));
            for (&row, held) in rows.iter().zip(held) {
                ir.push(Stmt::Let(index[0], Op::Cast(row)));
                self.compute_and_store(ir, &lanes, &held);
            }
        });
        ir.function.here = None;
    }

    /// Emits the checks of a lane, and all else that needs no load. One that the loop does not visit repeats
    /// those of the nearest that it does.
    fn probe(&self, ir: &mut Builder, lane: Lane) {
        let ParallelFor {
            index,
            start,
            end,
            body,
            ..
        } = self.parallel_for;
        let last = index.len() - 1;
        let last_column = ir.sub(end[last], Value::index(1));
        let column = ir.binary(BinaryOp::Max, lane.column, start[last]);
        let column = ir.binary(BinaryOp::Min, column, last_column);
        self.enter(ir, column);
        let is_wanted = |stmt: &&Stmt| match stmt {
            Stmt::Let(reg, _) => !self.loaded.contains(reg),
            other => is_check(other),
        };
        ir.extend(body.iter().filter(is_wanted).cloned());
    }

    fn enter(&self, ir: &mut Builder, column: Value) {
        let index = &self.parallel_for.index;
        ir.push(Stmt::Let(index[index.len() - 1], Op::Cast(column)));
    }

    /// The address of a column of the group in `row`. That register is defined anew for each row of the loop.
    fn address(&self, ir: &mut Builder, row: Value, lanes: &[Lane], column: i64) -> Value {
        let stride = Value::index(self.element_bytes);
        [
            lanes[0].column,
            Value::of(Type::U64, column.cast_unsigned()),
        ]
        .into_iter()
        .fold(row, |base, index| {
            ir.verbatim(
                row.ty(),
                Op::Offset {
                    base,
                    index,
                    stride,
                    confined: false,
                },
            )
        })
    }

    fn check_and_load(&self, ir: &mut Builder, lanes: &[Lane]) -> Held {
        for &lane in lanes {
            self.probe(ir, lane);
        }
        let mut held = Held::new();
        // Some column of the group is in such a row, and so all are.
        for (result, Access { row, .. }) in self.loads().filter(|(_, access)| access.distance == 0)
        {
            ir.function.here = ir.function.site_of(&Stmt::Let(result, Op::Cast(row)));
            let regs = Vec::from_iter(lanes.iter().map(|_| ir.function.reg(result.ty)));
            let pointer = self.address(ir, row, lanes, 0);
            ir.push(Stmt::LoadPack(regs.clone(), pointer));
            for (column, reg) in (0..).zip(regs) {
                let var = *held
                    .entry((row, column, reg.ty))
                    .or_insert_with(|| ir.function.var(reg.ty));
                ir.push(Stmt::Set(var, reg.into()));
            }
        }
        let wanted = Vec::from_iter(self.loads().flat_map(|(result, Access { row, distance })| {
            (distance..)
                .zip(lanes)
                .map(move |(column, lane)| ((row, column, result.ty), result, lane.is_visited))
        }));
        for &(place, result, _) in &wanted {
            if held.contains_key(&place) {
                continue;
            }
            let users = wanted.iter().filter(|(other, ..)| *other == place);
            let is_used = users.fold(Value::bool(false), |any, user| ir.or(any, user.2));
            let var = ir.function.var(result.ty);
            held.insert(place, var);
            ir.push(Stmt::Set(var, Value::of(var.ty, 0)));
            ir.when(is_used, |ir| {
                let pointer = self.address(ir, place.0, lanes, place.1);
                let value = ir.verbatim(var.ty, Op::Load(pointer));
                ir.push(Stmt::Set(var, value));
            });
        }
        held
    }

    fn compute_and_store(&self, ir: &mut Builder, lanes: &[Lane], held: &Held) {
        let mut stores: Vec<(Value, Vec<Value>)> = Vec::new();
        for (column, &lane) in (0..).zip(lanes) {
            self.enter(ir, lane.column);
            let mut next_store = 0;
            for stmt in &self.parallel_for.body {
                match (
                    stmt,
                    accessed(stmt).and_then(|pointer| self.accesses.get(&pointer)),
                ) {
                    (&Stmt::Let(reg, _), Some(access)) => {
                        let var = held[&(access.row, column + access.distance, reg.ty)];
                        ir.push(Stmt::Let(reg, Op::Get(var)));
                    }
                    (&Stmt::Store(_, value), Some(access)) => {
                        stores.extend((column == 0).then(|| (access.row, Vec::new())));
                        stores[next_store]
                            .1
                            .push(ir.verbatim(value.ty(), Op::Cast(value)));
                        next_store += 1;
                    }
                    (Stmt::Let(..), None) => ir.push(stmt.clone()),
                    _ => {}
                }
            }
        }
        let is_whole = ir.and(lanes[0].is_visited, lanes[lanes.len() - 1].is_visited);
        for (row, values) in stores {
            let wide = ir.nested(|ir| {
                let pointer = self.address(ir, row, lanes, 0);
                ir.push(Stmt::StorePack(pointer, values.clone()));
            });
            let one_by_one = ir.nested(|ir| {
                for ((column, lane), value) in (0..).zip(lanes).zip(values) {
                    ir.when(lane.is_visited, |ir| {
                        let pointer = self.address(ir, row, lanes, column);
                        ir.push(Stmt::Store(pointer, value));
                    });
                }
            });
            ir.push(Stmt::If(is_whole, wide, one_by_one));
        }
    }
}

/// A column of a group.
#[derive(Clone, Copy)]
struct Lane {
    column: Value,
    /// Whether the loop has that column.
    is_visited: Value,
}

/// The buffer at the start of one of whose rows `row` points, with the pointer and the strides that lead there.
fn buffer_of(
    staged: &Staged,
    definitions: &Definitions,
    mut row: Value,
) -> Option<(BufferParam, Vec<Value>)> {
    let mut terms = Vec::new();
    while let Some(Op::Offset { base, stride, .. }) = definitions.get(row) {
        terms.push(stride);
        row = base;
    }
    let params = &staged.function.params;
    let buffer = *(staged.buffers.iter()).find(|buffer| row == params[buffer.position].into())?;
    let strides = &params[buffer.position + 1 + buffer.rank..][..buffer.rank - 1];
    let is_stride = |term: &Value| matches!(term, Value::Reg(reg) if strides.contains(reg));
    (!buffer.is_strided && terms.iter().all(is_stride))
        .then(|| (buffer, [terms, vec![row]].concat()))
}

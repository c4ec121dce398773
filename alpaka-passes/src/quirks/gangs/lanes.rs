//! Emits the steps of a gang, with a loop over its lanes for each segment.

use super::LANES;
use super::plan::{Step, is_arithmetic};
use crate::inspect::leaves_early;
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, Label, Op, Position, Reg, RegionId, Space, Stmt, Type, Value,
    Var, walk,
};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

/// The state of a lane that has not jumped.
const RUNNING: Value = Value::of(Type::U32, 0);

/// The state of a lane that has jumped to the end of this block.
fn waiting_at(label: Label) -> Value {
    Value::of(Type::U32, u64::from(label.0) + 1)
}

/// A lane that is off may lose its values of the `expendable` variables.
pub fn emit(ir: &mut Builder, mut steps: Vec<Step>, mut expendable: HashSet<Var>) {
    // A lane that misses a register's definition also misses all its uses.
    expendable.extend(pass_in_variables(ir, &mut steps));
    let state = ir.function.var(Type::U32);
    let mut arrays = BTreeMap::new();
    for var in shared_variables(&mut steps).into_iter().chain([state]) {
        let size = stored_type(var.ty).size();
        let region = ir.function.region(Space::Local, LANES * size, size);
        // A lane loads a variable also where it is about to assign it.
        ir.function.regions[region.0].is_read_unwritten = true;
        arrays.insert(var, region);
    }
    let (gang, end) = (
        Gang {
            state,
            arrays,
            expendable,
        },
        ir.function.label(),
    );
    let body = ir.nested(|ir| {
        // PoCL moves its own loop over the threads into each loop that it sees all of them run, and so keeps that
        // scalar. It cannot tell that no thread takes this jump.
        let thread = ir.op(Type::U32, Op::Position(Position::Thread));
        let is_thread = ir.compare(CompareOp::Ne, thread, Value::of(Type::U32, u32::MAX.into()));
        ir.leave_unless(is_thread, end);
        gang.for_each_lane(ir, |ir, _| ir.push(Stmt::Set(state, RUNNING)));
        gang.steps(ir, steps, end)
    });
    ir.push(Stmt::Block(end, body));
}

fn for_each_segment(steps: &mut [Step], visit: &mut dyn FnMut(&mut Vec<Stmt>)) {
    for step in steps {
        match step {
            Step::Once(_) => {}
            Step::Segment(body) => visit(body),
            Step::Block(_, inner) | Step::Loop(inner) => for_each_segment(inner, visit),
        }
    }
}

/// Makes each register that a later segment uses travel there in a variable. Returns those variables.
fn pass_in_variables(ir: &mut Builder, steps: &mut [Step]) -> Vec<Var> {
    let (mut earlier, mut carriers) = (HashSet::new(), HashMap::<Reg, Var>::new());
    for_each_segment(steps, &mut |body| {
        let (mut copies, mut fetches) = (HashMap::new(), Vec::new());
        let rest = ir.nested(|ir| {
            ir.rewrite(std::mem::take(body), &mut |ir, mut stmt| {
                stmt.operands_mut(|value| {
                    if let Value::Reg(reg) = value
                        && earlier.contains(reg)
                    {
                        *reg = *copies.entry(*reg).or_insert_with(|| {
                            let var = *carriers
                                .entry(*reg)
                                .or_insert_with(|| ir.function.var(reg.ty));
                            let copy = ir.function.reg(reg.ty);
                            fetches.push(Stmt::Let(copy, Op::Get(var)));
                            copy
                        });
                    }
                });
                ir.push(stmt);
            })
        });
        body.extend(fetches.into_iter().chain(rest));
        earlier.extend(body.iter().flat_map(Stmt::defines).copied());
    });
    for_each_segment(steps, &mut |body| {
        for stmt in std::mem::take(body) {
            let sends = stmt
                .defines()
                .iter()
                .filter_map(|reg| Some(Stmt::Set(*carriers.get(reg)?, (*reg).into())));
            let sends = Vec::from_iter(sends);
            body.push(stmt);
            body.extend(sends);
        }
    });
    carriers.into_values().collect()
}

/// The variables that a segment uses, and those of them that it assigns.
fn variables_of(body: &[Stmt]) -> [BTreeSet<Var>; 2] {
    let [mut used, mut assigned] = [BTreeSet::new(), BTreeSet::new()];
    walk(body, &mut |stmt| match *stmt {
        Stmt::Let(_, Op::Get(var)) => _ = used.insert(var),
        Stmt::Set(var, _) => _ = (used.insert(var), assigned.insert(var)),
        _ => {}
    });
    [used, assigned]
}

/// Those that need a value for each lane: some segment assigns them, and another uses them, or the same one in a later trip.
fn shared_variables(steps: &mut [Step]) -> BTreeSet<Var> {
    let [mut seen, mut seen_twice, mut of_lanes] = [(); 3].map(|()| BTreeSet::new());
    for_each_segment(steps, &mut |body| {
        let [used, assigned] = variables_of(body);
        seen_twice.extend(used.iter().filter(|&&var| !starts_afresh(body, var)));
        seen_twice.extend(used.into_iter().filter(|&var| !seen.insert(var)));
        of_lanes.extend(assigned);
    });
    &seen_twice & &of_lanes
}

/// Whether a segment always assigns `var` before it reads it, or never reads it.
fn starts_afresh(body: &[Stmt], var: Var) -> bool {
    let reads = |stmt: &Stmt| matches!(*stmt, Stmt::Let(_, Op::Get(read)) if read == var);
    body.iter()
        .take_while(|stmt| !matches!(**stmt, Stmt::Set(assigned, _) if assigned == var))
        .all(|stmt| !stmt.any(&reads))
}

/// Memory holds no `Bool`.
fn stored_type(ty: Type) -> Type {
    if ty == Type::Bool { Type::U32 } else { ty }
}

struct Gang {
    state: Var,
    arrays: BTreeMap<Var, RegionId>,
    expendable: HashSet<Var>,
}

impl Gang {
    /// Some lane is running at the start of each step. Once none is, the gang leaves `block`.
    fn steps(&self, ir: &mut Builder, steps: Vec<Step>, block: Label) {
        for step in steps {
            match step {
                Step::Once(stmt) => ir.push(stmt),
                Step::Segment(body) => self.segment(ir, body, block),
                Step::Loop(inner) => self.repeat(ir, inner, block),
                Step::Block(label, inner) => {
                    let body = ir.nested(|ir| self.steps(ir, inner, label));
                    ir.push(Stmt::Block(label, body));
                    self.for_each_lane(ir, |ir, _| {
                        let state = ir.get(self.state);
                        let has_arrived = ir.compare(CompareOp::Eq, state, waiting_at(label));
                        let state = ir.select(has_arrived, RUNNING, state);
                        ir.push(Stmt::Set(self.state, state));
                    });
                    self.leave_if_idle(ir, block);
                }
            }
        }
    }

    /// It counts its trips to a number that none reaches. Without a variable of its own, LLVM would merge it with the loop
    /// over the lanes at its start, and vectorise neither.
    fn repeat(&self, ir: &mut Builder, steps: Vec<Step>, block: Label) {
        let trips = ir.function.var(Type::U64);
        ir.push(Stmt::Set(trips, Value::index(0)));
        let trip = ir.nested(|ir| {
            self.steps(ir, steps, block);
            let done = ir.get(trips);
            let done = ir.add(done, Value::index(1));
            ir.push(Stmt::Set(trips, done));
            let goes_on = ir.compare(CompareOp::Ne, done, Value::index(0));
            ir.leave_unless(goes_on, block);
        });
        ir.push(Stmt::Loop(trip));
    }

    fn segment(&self, ir: &mut Builder, mut body: Vec<Stmt>, block: Label) {
        let may_leave = leaves_early(&body);
        let rest = body.split_off(body.iter().take_while(|stmt| is_arithmetic(stmt)).count());
        self.for_each_lane(ir, |ir, lane| {
            let all = ir.nested(|ir| {
                self.with_selects(ir, body, Value::bool(true));
                if !rest.is_empty() {
                    self.with_branches(ir, rest);
                }
            });
            ir.rewrite(all, &mut |ir, stmt| match stmt {
                Stmt::Let(thread, gang @ Op::Position(Position::Thread)) => {
                    let gang = ir.verbatim(Type::U32, gang);
                    let first = ir.mul(gang, Value::of(Type::U32, LANES as u64));
                    let lane = ir.cast(lane, Type::U32);
                    ir.push(Stmt::Let(thread, Op::Binary(BinaryOp::Add, first, lane)));
                }
                other => ir.push(other),
            });
        });
        if may_leave {
            self.leave_if_idle(ir, block);
        }
    }

    /// All lanes compute, and those that run and meet the `condition` keep the results. LLVM takes branches for cheaper than vectors.
    fn with_selects(&self, ir: &mut Builder, body: Vec<Stmt>, condition: Value) {
        let assign = |ir: &mut Builder, var: Var, new: Value| {
            let (old, mut is_on) = (ir.get(var), condition);
            if !self.expendable.contains(&var) {
                let is_running = self.is_running(ir);
                is_on = ir.and(condition, is_running);
            }
            let value = ir.select(is_on, new, old);
            ir.push(Stmt::Set(var, value));
        };
        for stmt in body {
            match stmt {
                Stmt::Set(var, value) => assign(ir, var, value),
                Stmt::Leave(label) => assign(ir, self.state, waiting_at(label)),
                Stmt::If(holds, then, otherwise) => {
                    for (arm, is_taken) in [(then, holds), (otherwise, ir.not(holds))] {
                        let condition = ir.and(condition, is_taken);
                        self.with_selects(ir, arm, condition);
                    }
                }
                other => ir.push(other),
            }
        }
    }

    fn with_branches(&self, ir: &mut Builder, body: Vec<Stmt>) {
        let (end, mut own) = (ir.function.label(), HashSet::new());
        walk(&body, &mut |stmt| {
            if let Stmt::Block(label, _) = *stmt {
                own.insert(label);
            }
        });
        let is_running = self.is_running(ir);
        let body = ir.nested(|ir| {
            ir.rewrite(body, &mut |ir, stmt| match stmt {
                Stmt::Leave(label) if !own.contains(&label) => {
                    ir.extend([Stmt::Set(self.state, waiting_at(label)), Stmt::Leave(end)])
                }
                other => ir.push(other),
            })
        });
        ir.push(Stmt::If(
            is_running,
            vec![Stmt::Block(end, body)],
            Vec::new(),
        ));
    }

    /// It is a loop of its own, since LLVM would not find the reduction among a segment's branches.
    fn leave_if_idle(&self, ir: &mut Builder, block: Label) {
        let (running, none) = (ir.function.var(Type::U32), Value::of(Type::U32, 0));
        ir.push(Stmt::Set(running, none));
        self.for_each_lane(ir, |ir, _| {
            let (is_running, others) = (self.is_running(ir), ir.get(running));
            let own = ir.cast(is_running, Type::U32);
            let any = ir.or(others, own);
            ir.push(Stmt::Set(running, any));
        });
        let any = ir.get(running);
        let goes_on = ir.compare(CompareOp::Ne, any, none);
        ir.leave_unless(goes_on, block);
    }

    fn is_running(&self, ir: &mut Builder) -> Value {
        let state = ir.get(self.state);
        ir.compare(CompareOp::Eq, state, RUNNING)
    }

    /// Runs `body` with each lane's own values in the variables.
    ///
    /// The arrays are loaded and stored outside its branches, so that those accesses need no masks.
    fn for_each_lane(&self, ir: &mut Builder, body: impl FnOnce(&mut Builder, Value)) {
        let (counter, done) = (ir.function.var(Type::U64), ir.function.label());
        ir.push(Stmt::Set(counter, Value::index(0)));
        let trip = ir.nested(|ir| {
            let lane = ir.get(counter);
            let body = ir.nested(|ir| body(ir, lane));
            let [used, assigned] = variables_of(&body);
            used.into_iter().for_each(|var| self.load(ir, var, lane));
            ir.extend(body);
            assigned
                .into_iter()
                .for_each(|var| self.store(ir, var, lane));
            let next = ir.add(lane, Value::index(1));
            ir.push(Stmt::Set(counter, next));
            let goes_on = ir.compare(CompareOp::Lt, next, Value::index(LANES));
            ir.leave_unless(goes_on, done);
        });
        ir.push(Stmt::Block(done, vec![Stmt::Loop(trip)]));
    }

    /// The lane's item in the variable's array, if there is one.
    fn item(&self, ir: &mut Builder, var: Var, lane: Value) -> Option<Value> {
        let start = ir.address(*self.arrays.get(&var)?);
        Some(ir.offset(start, lane, Value::index(stored_type(var.ty).size())))
    }

    fn load(&self, ir: &mut Builder, var: Var, lane: Value) {
        if let Some(item) = self.item(ir, var, lane) {
            let mut value = ir.op(stored_type(var.ty), Op::Load(item));
            if var.ty == Type::Bool {
                value = ir.compare(CompareOp::Ne, value, Value::of(Type::U32, 0));
            }
            ir.push(Stmt::Set(var, value));
        }
    }

    fn store(&self, ir: &mut Builder, var: Var, lane: Value) {
        if let Some(item) = self.item(ir, var, lane) {
            let mut value = ir.get(var);
            if var.ty == Type::Bool {
                value = ir.cast(value, Type::U32);
            }
            ir.push(Stmt::Store(item, value));
        }
    }
}

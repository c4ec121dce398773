//! Which kernels run in gangs, what a gang does only once, and that it stores what its threads would.

use super::interpret::stores;
use super::parse::parse;
use crate::quirks::gangs::{LANES, form};
use alpaka_ir::{
    BinaryOp, Builder, CompareOp, Function, Label, Op, Position, Program, Space, Stmt, Type, Value,
    Var, loop_depth, walk,
};

/// A kernel whose first threads run a loop with `work`. That may use the thread `%2`, and the trip `%4`.
fn in_gangs(work: &str, threads: usize) -> Option<Function> {
    let text = format!(
        "kernel (%0: *readonly, %1: *global) {{
          %2: u32 = thread
          %3: bool = lt %2, 50u32
          if %3 {{
            $20 = 0u64
            '21: {{
              loop {{
                %4: u64 = $20
                {}
                %5: u64 = add %4, 1u64
                $20 = %5
                %6: bool = lt 9u64, %5
                if %6 {{
                  leave '21
                }}
              }}
            }}
          }}
        }}",
        work.replace(';', "\n")
    );
    let formed = form(&parse(&text), threads)?;
    Some(Program::new(formed, vec![2]).unwrap().function().clone())
}

const SHARED_LOAD: &str = "%7: *readonly = %0 + %4 * 4u64; %8: u32 = load %7; %9: u32 = add %8, %2";

#[test]
fn a_load_at_the_trips_index_stays_outside_the_loops_over_lanes() {
    let reads = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Op::Load(from)) if from.ty() == Type::Ptr(Space::ReadOnly));
    let mut depths = Vec::new();
    walk(&in_gangs(SHARED_LOAD, 64).unwrap().body, &mut |stmt| {
        if let Stmt::Loop(body) = stmt
            && stmt.any(&reads)
        {
            depths.push(loop_depth(body));
        }
    });
    assert_eq!(depths, [1]);
}

#[test]
fn gathers_atomics_and_odd_blocks_get_no_gangs() {
    let gather = "%7: u64 = cast %2; %8: *readonly = %0 + %7 * 4u64; %9: u32 = load %8";
    assert!(in_gangs(gather, 64).is_none());
    assert!(in_gangs("%7: u32 = atomic add relaxed block %1, %2", 64).is_none());
    assert!(in_gangs(SHARED_LOAD, 72).is_none() && in_gangs(SHARED_LOAD, 32).is_none());
}

/// Whether two gangs store what their threads do one by one. `None` if the kernel gets no gangs.
fn gangs_agree(function: &Function) -> Option<bool> {
    let formed = Program::new(form(function, 2 * LANES)?, vec![2]).unwrap();
    Some(stores(formed.function(), 2) == stores(function, 2 * LANES))
}

/// A kernel that stores `$21` after four trips of `work`. That may use the thread `%1`, and the trip `%2`.
/// It may keep a value in `$22`, which has none at first, as the field of a `None` has not.
fn four_trips(work: &str) -> Function {
    parse(&format!(
        "kernel (%0: *global) {{
          %1: u32 = thread
          $20 = 0u32
          $21 = 0u32
          '23: {{
            loop {{
              %2: u32 = $20
              {work}
              %3: u32 = add %2, 1u32
              $20 = %3
              %4: bool = eq %3, 4u32
              if %4 {{
                leave '23
              }}
            }}
          }}
          %5: u64 = cast %1
          %6: *global = %0 + %5 * 4u64
          %7: u32 = $21
          store %6, %7
        }}"
    ))
}

#[test]
fn each_lane_keeps_a_variable_that_one_segment_carries_between_trips() {
    let work = "
        %10: bool = ne %2, 0u32
        if %10 {
          %11: u32 = $22
          $21 = %11
        }
        $22 = %1";
    assert_eq!(gangs_agree(&four_trips(work)), Some(true));
}

#[test]
fn a_lane_that_skips_a_trip_misses_what_the_others_assign_in_it() {
    let work = "
        %10: u32 = and %1, 1u32
        %11: u32 = add %10, 1u32
        '24: {
          %12: bool = eq %2, %11
          if %12 {
            leave '24
          }
          %13: bool = ne %2, 0u32
          if %13 {
            %14: u32 = $22
            $21 = %14
          }
          $22 = %2
          loop {
            leave '24
          }
        }";
    assert_eq!(gangs_agree(&four_trips(work)), Some(true));
}

/// A loop that steps `$22`, counts its trips in `$21`, and ends once their sum is a multiple of four.
const UNEVEN_LOOP: &str = "
    '24: {
      loop {
        %10: u32 = $22
        %11: u32 = mul %10, 3u32
        %12: u32 = add %11, 1u32
        %13: u32 = shr %12, 1u32
        $22 = %13
        %14: u32 = $21
        %15: u32 = add %14, 1u32
        $21 = %15
        %16: u32 = add %13, %15
        %17: u32 = and %16, 3u32
        %18: bool = eq %17, 0u32
        if %18 {
          leave '24
        }
      }
    }";

#[test]
fn a_lane_that_has_left_a_loop_keeps_the_values_that_it_will_read() {
    let private = format!("$22 = %1 {UNEVEN_LOOP}");
    let read_later = format!("{private}\n%19: u32 = $22\n$21 = %19");
    let mut carried = four_trips(UNEVEN_LOOP);
    let Stmt::Let(thread, _) = carried.body[0] else {
        panic!("it starts with the thread's index");
    };
    let var = Var {
        id: 22,
        ty: Type::U32,
    };
    carried.body.insert(1, Stmt::Set(var, thread.into()));
    for function in [four_trips(&private), four_trips(&read_later), carried] {
        assert_eq!(gangs_agree(&function), Some(true), "{function}");
    }
}

#[test]
fn gangs_agree_with_threads_on_random_control_flow() {
    const KERNELS: u64 = 300;
    let mut formed = 0;
    for seed in 0..KERNELS {
        let function = RandomKernel::of(seed);
        let verdict = gangs_agree(&function);
        assert_ne!(verdict, Some(false), "seed {seed}:\n{function}");
        formed += u64::from(verdict.is_some());
    }
    assert!(formed > KERNELS / 2, "only {formed} got gangs");
}

/// Writes loops, branches and jumps around `u32`s, of which some are the same in all threads.
struct RandomKernel {
    random: fastrand::Rng,
    ir: Builder,
    /// The registers that are in scope.
    values: Vec<Value>,
    /// The variables that are in scope. The first is a hash of what the thread has seen.
    variables: Vec<Var>,
    /// Each a flag, and a variable that is unassigned until the flag is set.
    options: Vec<[Var; 2]>,
    blocks: Vec<Label>,
    table: Value,
    output: Value,
}

fn number(value: u32) -> Value {
    Value::of(Type::U32, value.into())
}

impl RandomKernel {
    fn of(seed: u64) -> Function {
        let mut ir = Builder::new(Function::default());
        let params = [Space::ReadOnly, Space::Global].map(|to| ir.function.reg(Type::Ptr(to)));
        ir.function.params = params.into();
        let thread = ir.op(Type::U32, Op::Position(Position::Thread));
        let index = ir.cast(thread, Type::U64);
        let mut kernel = Self {
            random: fastrand::Rng::with_seed(seed),
            output: ir.offset(params[1].into(), index, Value::index(4)),
            ir,
            values: vec![thread, number(1)],
            variables: Vec::new(),
            options: Vec::new(),
            blocks: Vec::new(),
            table: params[0].into(),
        };
        let hash = kernel.declare(number(0));
        kernel.variables.push(hash);
        let body = kernel.repetition(3);
        kernel.ir.push(body);
        let hash = kernel.ir.get(hash);
        kernel.ir.push(Stmt::Store(kernel.output, hash));
        kernel.ir.finish()
    }

    fn declare(&mut self, value: Value) -> Var {
        let var = self.ir.function.var(value.ty());
        self.ir.push(Stmt::Set(var, value));
        var
    }

    fn value(&mut self) -> Value {
        let operand = match self.random.choice(&self.variables[1..]) {
            Some(&var) if self.random.bool() => self.ir.get(var),
            _ => *self.random.choice(&self.values).unwrap(),
        };
        let other = *self.random.choice(&self.values).unwrap();
        match self.random.u32(..4) {
            0 => self.ir.add(operand, other),
            1 => self.ir.binary(BinaryOp::Shr, operand, number(1)),
            _ => operand,
        }
    }

    fn below_three(&mut self) -> Value {
        let (a, b) = (self.value(), self.value());
        let sum = self.ir.add(a, b);
        self.ir.binary(BinaryOp::Rem, sum, number(3))
    }

    fn condition(&mut self) -> Value {
        let digit = self.below_three();
        let test = self.random.choice([CompareOp::Eq, CompareOp::Ne]).unwrap();
        self.ir.compare(test, digit, number(0))
    }

    fn observe(&mut self, value: Value) {
        let hash = self.ir.get(self.variables[0]);
        let hash = self.ir.mul(hash, number(31));
        let hash = self.ir.add(hash, value);
        self.ir.push(Stmt::Set(self.variables[0], hash));
    }

    /// A list of statements, whose names end with it.
    fn scope(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Stmt> {
        let outer = [self.values.len(), self.variables.len(), self.options.len()];
        self.ir.open();
        fill(self);
        self.values.truncate(outer[0]);
        self.variables.truncate(outer[1]);
        self.options.truncate(outer[2]);
        self.ir.close()
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.random.u32(1..6) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: u32) {
        let value = self.value();
        match self.random.u32(..if depth == 0 { 10 } else { 15 }) {
            0 => {
                let var = self.declare(value);
                self.variables.push(var);
            }
            1 | 2 if let Some(&var) = self.random.choice(&self.variables[1..]) => {
                self.ir.push(Stmt::Set(var, value))
            }
            3 | 4 if let Some([flag, field]) = self.options.pop() => {
                let (is_set, read) = (
                    self.ir.get(flag),
                    self.scope(|inner| {
                        let old = inner.ir.get(field);
                        inner.observe(old);
                    }),
                );
                self.ir.extend([
                    Stmt::If(is_set, read, Vec::new()),
                    Stmt::Set(flag, Value::bool(true)),
                    Stmt::Set(field, value),
                ]);
            }
            5 | 6 => {
                let (stays, target) = (self.condition(), self.random.choice(&self.blocks));
                self.ir.leave_unless(stays, *target.unwrap());
            }
            7 => self.values.push(value),
            8 if depth > 1 => {
                let index = self.ir.cast(value, Type::U64);
                let item = self.ir.offset(self.table, index, Value::index(4));
                let item = self.ir.op(Type::U32, Op::Load(item));
                self.values.push(item);
            }
            10 => {
                let condition = self.condition();
                let [then, otherwise] =
                    [(); 2].map(|()| self.scope(|inner| inner.statements(depth - 1)));
                self.ir.push(Stmt::If(condition, then, otherwise));
            }
            11 | 12 => {
                let block = self.block(|inner| inner.statements(depth - 1));
                self.ir.push(block);
            }
            13 | 14 => {
                let repetition = self.repetition(depth - 1);
                self.ir.push(repetition);
            }
            _ => self.observe(value),
        }
    }

    fn block(&mut self, fill: impl FnOnce(&mut Self)) -> Stmt {
        let label = self.ir.function.label();
        self.blocks.push(label);
        let body = self.scope(fill);
        self.blocks.pop();
        Stmt::Block(label, body)
    }

    /// A loop of a few trips, with an option that it may carry from one to the next.
    fn repetition(&mut self, depth: u32) -> Stmt {
        let last = match self.random.bool() {
            true => number(3),
            false => self.below_three(),
        };
        self.block(|outer| {
            let (end, counter) = (*outer.blocks.last().unwrap(), outer.declare(number(0)));
            let option = [
                outer.declare(Value::bool(false)),
                outer.ir.function.var(Type::U32),
            ];
            outer.options.push(option);
            let body = outer.scope(|inner| {
                let trip = inner.ir.get(counter);
                inner.values.push(trip);
                if inner.random.bool() {
                    let work = inner.block(|inner| inner.statements(depth));
                    inner.ir.push(work);
                } else {
                    inner.statements(depth);
                }
                let next = inner.ir.add(trip, number(1));
                inner.ir.push(Stmt::Set(counter, next));
                let goes_on = inner.ir.compare(CompareOp::Lt, trip, last);
                inner.ir.leave_unless(goes_on, end);
            });
            outer.ir.push(Stmt::Loop(body));
        })
    }
}

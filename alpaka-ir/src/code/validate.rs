//! The validator: the only way to a [`Program`], and a check between passes.

use super::{
    Approximation, AtomicOp, BinaryOp, Function, High, Label, Op, Order, Position, Reg, Space,
    Stmt, Type, UnaryOp, Value, WarpOp,
};
use std::fmt;

/// A function that is well typed, well scoped and fully lowered, with the extent of its blocks.
#[derive(Clone, Debug)]
pub struct Program {
    function: Function,
    block: Vec<usize>,
}

/// Why a function is not valid. Always a bug of the compiler, never of the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Invalid(String);

impl fmt::Display for Invalid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "invalid IR: {}", self.0)
    }
}

impl std::error::Error for Invalid {}

impl Program {
    /// Validates `function`, which will always run in blocks of that extent, laid out in a line.
    pub fn new(function: Function, block: Vec<usize>) -> Result<Self, Invalid> {
        for param in &function.params {
            let passable = match param.ty.space() {
                Some(space) => is_buffer(space),
                None => param.ty.size() >= 4,
            };
            require(passable, || format!("a parameter of type {}", param.ty))?;
        }
        Validator::check(&function, true)?;
        Ok(Self { function, block })
    }

    /// The code.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// The threads in each block.
    pub fn threads(&self) -> u32 {
        self.block.iter().product::<usize>() as u32
    }

    /// The extent of a block, as the user sees it.
    pub fn block(&self) -> &[usize] {
        &self.block
    }
}

impl Function {
    /// Checks its types and scopes. Unlike a [`Program`], it may hold what is still to be lowered or
    /// cleaned up: [`High`] statements, `Bool`s in memory, a cast that only copies, a number that is
    /// defined twice, and code after a `Leave`.
    pub fn validate(&self) -> Result<(), Invalid> {
        Validator::check(self, false)
    }
}

fn require(holds: bool, problem: impl FnOnce() -> String) -> Result<(), Invalid> {
    if holds {
        Ok(())
    } else {
        Err(Invalid(problem()))
    }
}

fn is_buffer(space: Space) -> bool {
    matches!(space, Space::Global | Space::ReadOnly)
}

fn has_addresses(space: Space) -> bool {
    is_buffer(space) || space == Space::Table
}

fn is_number(ty: Type) -> bool {
    ty.is_int() || ty.is_float()
}

fn is_pack(mut types: impl ExactSizeIterator<Item = Type>) -> bool {
    let len = types.len();
    types.next().is_some_and(|ty| {
        is_number(ty)
            && matches!((len, ty.size()), (2 | 4, 4) | (2, 8))
            && types.all(|other| other == ty)
    })
}

fn is_well_typed(high: &High) -> bool {
    let is_index = |index: &Reg, bounds: &[Value]| {
        index.ty.is_int() && bounds.iter().all(|bound| bound.ty() == index.ty)
    };
    match high {
        High::For(counted) => is_index(&counted.index, &[counted.start, counted.end, counted.step]),
        High::ParallelFor(parallel) => {
            let corners = parallel.start.iter().zip(&parallel.end);
            [parallel.start.len(), parallel.end.len()] == [parallel.index.len(); 2]
                && (parallel.index.iter().zip(corners))
                    .all(|(index, (&start, &end))| is_index(index, &[start, end]))
        }
        High::Check(check) => check.holds.ty() == Type::Bool,
        High::Tile(tile) => tile.op.is_well_typed(),
        High::Print(..) | High::GridBarrier | High::Rare | High::Prefetch(_) | High::Yield(_) => {
            true
        }
    }
}

struct Validator<'a> {
    function: &'a Function,
    /// Whether it must be a [`Program`].
    is_lowered: bool,
    visible: Vec<Option<Type>>,
    taken: Vec<bool>,
    labels: Vec<Label>,
}

impl<'a> Validator<'a> {
    fn check(function: &'a Function, is_lowered: bool) -> Result<(), Invalid> {
        let mut validator = Self {
            function,
            is_lowered,
            visible: vec![None; function.ids as usize],
            taken: vec![false; function.ids as usize],
            labels: Vec::new(),
        };
        validator.body(&function.params, &function.body)
    }

    fn can_access(&self, pointer: Value, ty: Type) -> bool {
        pointer.ty().space().is_some_and(|space| {
            is_number(ty)
                || (ty == Type::Bool && !self.is_lowered)
                || (space == Space::Local && ty.space().is_some())
        })
    }

    fn take(&mut self, id: u32) -> Result<(), Invalid> {
        let free = self
            .taken
            .get_mut(id as usize)
            .is_some_and(|taken| !std::mem::replace(taken, true) || !self.is_lowered);
        require(free, || {
            format!("the number {id} is out of range or defined twice")
        })
    }

    /// Makes the registers visible, and adds what their numbers meant before to `hidden`.
    fn define(
        &mut self,
        regs: &[Reg],
        hidden: &mut Vec<(usize, Option<Type>)>,
    ) -> Result<(), Invalid> {
        regs.iter().try_for_each(|reg| {
            self.take(reg.id)?;
            let id = reg.id as usize;
            hidden.push((id, self.visible[id].replace(reg.ty)));
            Ok(())
        })
    }

    /// `given` are the parameters of a function, or the indices of a loop.
    fn body(&mut self, given: &[Reg], body: &[Stmt]) -> Result<(), Invalid> {
        let mut hidden = Vec::new();
        self.define(given, &mut hidden)?;
        for (position, stmt) in body.iter().enumerate() {
            let mut in_scope = true;
            stmt.operands(|value| {
                in_scope &= match value {
                    Value::Const(value) => value.ty().space().is_none() || !self.is_lowered,
                    Value::Reg(reg) => self.visible.get(reg.id as usize) == Some(&Some(reg.ty)),
                }
            });
            require(in_scope, || {
                format!("an operand is out of scope in {stmt:?}")
            })?;
            require(self.is_well_typed(stmt), || {
                format!("wrong types in {stmt:?}")
            })?;
            let ends_early = matches!(stmt, Stmt::Leave(_)) && position + 1 < body.len();
            require(!(ends_early && self.is_lowered), || {
                format!("code after {stmt:?}")
            })?;

            let outer_labels = self.labels.len();
            if let Stmt::Block(label, _) = stmt {
                self.take(label.0)?;
                self.labels.push(*label);
            }
            let (indices, results): (&[Reg], &[Reg]) = if stmt.is_loop() {
                (stmt.defines(), &[])
            } else {
                (&[], stmt.defines())
            };
            stmt.bodies()
                .try_for_each(|body| self.body(indices, body))?;
            self.labels.truncate(outer_labels);
            self.define(results, &mut hidden)?;
        }
        for (id, before) in hidden.into_iter().rev() {
            self.visible[id] = before;
        }
        Ok(())
    }

    fn is_well_typed(&self, stmt: &Stmt) -> bool {
        match stmt {
            Stmt::Let(reg, op) => self.yields(*op, reg.ty),
            Stmt::Set(var, value) => var.ty == value.ty() && var.id < self.function.ids,
            Stmt::Store(pointer, value) => {
                self.can_access(*pointer, value.ty())
                    && !matches!(pointer.ty(), Type::Ptr(Space::ReadOnly | Space::Table))
            }
            Stmt::LoadPack(regs, pointer) => {
                matches!(
                    pointer.ty(),
                    Type::Ptr(Space::Global | Space::ReadOnly | Space::Shared)
                ) && is_pack(regs.iter().map(|reg| reg.ty))
            }
            Stmt::StorePack(pointer, values) => {
                matches!(pointer.ty(), Type::Ptr(Space::Global | Space::Shared))
                    && is_pack(values.iter().map(|value| value.ty()))
            }
            Stmt::If(condition, ..) => condition.ty() == Type::Bool,
            Stmt::Leave(label) => self.labels.contains(label),
            Stmt::Block(..) | Stmt::Loop(_) | Stmt::Barrier | Stmt::Note(_) => true,
            Stmt::WarpBarrier(mask) => is_lane_set(mask.ty()),
            Stmt::Fence(order, _) => *order != Order::Relaxed,
            Stmt::Matrix(matrix) => matrix.is_well_typed(),
            Stmt::High(high) => !self.is_lowered && is_well_typed(high),
        }
    }

    fn yields(&self, op: Op, ty: Type) -> bool {
        let is_bits = ty.is_int() || ty == Type::Bool;
        let is_word = ty.is_int() && ty.size() >= 4;
        match op {
            Op::Position(position) => ty == Type::U32 && !matches!(position, Position::Block(3..)),
            Op::Unary(op, a) => {
                a.ty() == ty
                    && match op {
                        UnaryOp::Neg => is_number(ty),
                        UnaryOp::Not => is_bits,
                        UnaryOp::Abs
                        | UnaryOp::Sqrt
                        | UnaryOp::Floor
                        | UnaryOp::Ceil
                        | UnaryOp::Trunc
                        | UnaryOp::RoundEven => ty.is_float(),
                        UnaryOp::Approximate(Approximation::Recip | Approximation::Rsqrt) => {
                            ty.is_float()
                        }
                        UnaryOp::Approximate(_) => ty == Type::F32,
                        UnaryOp::Half(_) => ty == Type::U32,
                        UnaryOp::CountOnes | UnaryOp::LeadingZeros => is_word && !ty.is_signed(),
                    }
            }
            Op::Binary(op, a, b) => {
                let (allowed, second) = match op {
                    BinaryOp::Add
                    | BinaryOp::Sub
                    | BinaryOp::Mul
                    | BinaryOp::Div
                    | BinaryOp::Min
                    | BinaryOp::Max => (is_number(ty), ty),
                    BinaryOp::MulHigh => (is_word, ty),
                    BinaryOp::Scale => (ty.is_float(), ty),
                    BinaryOp::Rem => (ty.is_int(), ty),
                    BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => (is_bits, ty),
                    BinaryOp::Shl | BinaryOp::Shr => (ty.is_int(), Type::U32),
                };
                allowed && a.ty() == ty && b.ty() == second
            }
            Op::Compare(_, a, b) => {
                ty == Type::Bool && a.ty() == b.ty() && a.ty().space().is_none()
            }
            Op::Select(condition, a, b) => {
                condition.ty() == Type::Bool && a.ty() == ty && b.ty() == ty
            }
            Op::MulAdd(a, b, c) => ty.is_float() && [a, b, c].iter().all(|value| value.ty() == ty),
            Op::Cast(a) if a.ty() == ty && !self.is_lowered => true,
            Op::Cast(a) => {
                (is_number(a.ty()) && is_number(ty)) || (a.ty() == Type::Bool && ty.is_int())
            }
            Op::Bitcast(a) => match a.ty().space() {
                Some(space) => has_addresses(space) && ty == Type::U64,
                None if let Some(space) = ty.space() => has_addresses(space) && a.ty() == Type::U64,
                None => is_number(a.ty()) && is_number(ty) && a.ty().size() == ty.size(),
            },
            Op::Get(var) => var.ty == ty && var.id < self.function.ids,
            Op::Address(id) => self
                .function
                .regions
                .get(id.0)
                .is_some_and(|region| ty == Type::Ptr(region.space)),
            Op::Offset {
                base,
                index,
                stride,
                confined: _,
            } => {
                ty.space().is_some()
                    && base.ty() == ty
                    && index.ty() == Type::U64
                    && stride.ty() == Type::U64
            }
            Op::Load(pointer) => self.can_access(pointer, ty),
            Op::Atomic {
                op,
                pointer,
                order,
                scope: _,
            } => {
                matches!(pointer.ty(), Type::Ptr(Space::Global | Space::Shared))
                    && match op {
                        AtomicOp::Load => {
                            is_word && !matches!(order, Order::Release | Order::AcqRel)
                        }
                        AtomicOp::Update(BinaryOp::Add, a) => {
                            (is_word || ty.is_float()) && a.ty() == ty
                        }
                        AtomicOp::Swap(a)
                        | AtomicOp::Update(
                            BinaryOp::Min
                            | BinaryOp::Max
                            | BinaryOp::And
                            | BinaryOp::Or
                            | BinaryOp::Xor,
                            a,
                        ) => is_word && a.ty() == ty,
                        AtomicOp::Update(..) => false,
                        AtomicOp::CompareExchange(a, b) => is_word && a.ty() == ty && b.ty() == ty,
                    }
            }
            Op::Tally(vote) => ty == Type::U32 && vote.ty() == Type::Bool,
            Op::Warp(WarpOp::Active) => is_lane_set(ty),
            Op::Warp(WarpOp::Ballot(mask, vote)) => {
                is_lane_set(ty) && mask.ty() == ty && vote.ty() == Type::Bool
            }
            Op::Warp(WarpOp::Shuffle(mask, value, lane)) => {
                is_lane_set(mask.ty()) && [ty, value.ty(), lane.ty()] == [Type::U32; 3]
            }
        }
    }
}

fn is_lane_set(ty: Type) -> bool {
    matches!(ty, Type::U32 | Type::U64)
}

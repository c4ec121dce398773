//! How each value differs between the lanes of a gang, and where the lanes may part.

use super::{Definitions, Key, Liveness};
use alpaka_ir::{
    BinaryOp, CompareOp, Const, For, Function, High, Label, Op, Position, Reg, Space, Stmt, Type,
    Value, Var, WarpOp,
};
use std::collections::HashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Each lane has `stride` more than the one before, wrapping. The first lane's value is a multiple of
    /// `2^align`. The operation gives that value if it is applied to the first lanes of its operands.
    Linear {
        stride: i64,
        align: u32,
    },
    Varying,
}

impl Form {
    const UNIFORM: Self = Self::Linear {
        stride: 0,
        align: 0,
    };

    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Linear { stride, .. } => Some(stride),
            Self::Varying => None,
        }
    }

    pub fn is_uniform(self) -> bool {
        self.stride() == Some(0)
    }

    fn align(self) -> u32 {
        match self {
            Self::Linear { align, .. } => align,
            Self::Varying => 0,
        }
    }

    fn join(self, other: Self) -> Self {
        match self
            .stride()
            .filter(|&stride| Some(stride) == other.stride())
        {
            Some(stride) => Self::Linear {
                stride,
                align: self.align().min(other.align()),
            },
            None => Self::Varying,
        }
    }
}

/// The stride of a pure operation's result, where it follows from those of the operands alone.
pub fn exact_stride(ty: Type, op: Op, stride: &dyn Fn(Value) -> Option<i64>) -> Option<i64> {
    let mut is_uniform = true;
    op.operands(|operand| is_uniform &= stride(operand) == Some(0));
    if is_uniform {
        return Some(0);
    }
    let constant = |value: Value| value.known().map(u64::cast_signed);
    let product = |a: Value, b: Value| match (stride(a)?, stride(b)?) {
        (0, 0) => Some(0),
        (steps, 0) => Some(steps.wrapping_mul(constant(b)?)),
        (_, steps) => Some(steps.wrapping_mul(constant(a)?)),
    };
    let is_word = |ty: Type| ty.size() >= 4 && !ty.is_float();
    let steps = match op {
        _ if !is_word(ty) => return None,
        Op::Binary(BinaryOp::Add, a, b) => stride(a)?.wrapping_add(stride(b)?),
        Op::Binary(BinaryOp::Sub, a, b) => stride(a)?.wrapping_sub(stride(b)?),
        Op::Binary(BinaryOp::Mul, a, b) => product(a, b)?,
        Op::Binary(BinaryOp::Shl, a, b) => stride(a)? << (b.known()? % u64::from(ty.bits())),
        Op::Cast(a) | Op::Bitcast(a) if a.ty().size() >= ty.size() => stride(a)?,
        Op::Select(condition, a, b) if stride(condition)? == 0 && stride(a) == stride(b) => {
            stride(a)?
        }
        Op::Offset {
            base,
            index,
            stride: bytes,
            ..
        } => stride(base)?.wrapping_add(product(index, bytes)?),
        _ => return None,
    };
    Some(if ty.size() == 4 {
        (steps as i32).into()
    } else {
        steps
    })
}

pub struct Divergence {
    /// By the ids of registers and variables. A variable has none until an assignment is seen.
    forms: Vec<Option<Form>>,
    /// The blocks that some lanes may leave before others.
    masked_blocks: HashSet<Label>,
    /// The constructs out of which some lanes may jump without the others.
    leaky: HashSet<Key>,
}

impl Divergence {
    /// For blocks of `threads` threads, in gangs of `lanes`.
    pub fn of(
        function: &Function,
        definitions: &Definitions,
        liveness: &Liveness,
        [threads, lanes]: [usize; 2],
    ) -> Self {
        let mut walker = Walker {
            found: Self {
                forms: vec![None; function.ids as usize],
                masked_blocks: HashSet::new(),
                leaky: HashSet::new(),
            },
            definitions,
            liveness,
            threads,
            lanes,
            open: Vec::new(),
            has_changed: true,
        };
        while std::mem::take(&mut walker.has_changed) {
            walker.body(&function.body);
        }
        walker.found
    }

    pub fn form(&self, value: Value) -> Form {
        match value {
            Value::Reg(reg) => self.forms[reg.id as usize].unwrap_or(Form::UNIFORM),
            Value::Const(constant) => Form::Linear {
                stride: 0,
                align: constant.bits().trailing_zeros(),
            },
        }
    }

    pub fn of_variable(&self, var: Var) -> Form {
        self.forms[var.id as usize].unwrap_or(Form::UNIFORM)
    }

    pub fn is_masked(&self, block: Label) -> bool {
        self.masked_blocks.contains(&block)
    }

    pub fn is_leaky(&self, stmt: &Stmt) -> bool {
        self.leaky.contains(&Key::of(stmt))
    }

    /// Whether lanes may make different numbers of trips.
    pub fn diverges(&self, counted: &For) -> bool {
        let bounds = [counted.start, counted.end, counted.step];
        !bounds.iter().all(|&bound| self.form(bound).is_uniform())
    }
}

/// A construct around the statement at hand.
struct Open {
    key: Key,
    label: Option<Label>,
    /// Whether lanes that entered it may be waiting for its end.
    is_masked: bool,
}

struct Walker<'a> {
    found: Divergence,
    definitions: &'a Definitions,
    liveness: &'a Liveness,
    threads: usize,
    lanes: usize,
    open: Vec<Open>,
    has_changed: bool,
}

impl Walker<'_> {
    fn define(&mut self, reg: Reg, form: Form) {
        self.found.forms[reg.id as usize] = Some(form);
    }

    fn assign(&mut self, var: Var, form: Form) {
        let known = &mut self.found.forms[var.id as usize];
        let joined = Some(known.map_or(form, |known| known.join(form)));
        self.has_changed |= std::mem::replace(known, joined) != joined;
    }

    fn body(&mut self, body: &[Stmt]) {
        for stmt in body {
            match *stmt {
                Stmt::Let(reg, op) => self.define(reg, self.result(reg.ty, op)),
                Stmt::Set(var, value) => self.assign(var, self.found.form(value)),
                Stmt::If(condition, ..) => {
                    self.construct(stmt, None, !self.found.form(condition).is_uniform());
                }
                Stmt::Block(label, _) => {
                    self.construct(stmt, Some(label), self.found.is_masked(label));
                }
                Stmt::Loop(_) => self.construct(stmt, None, false),
                Stmt::High(High::For(ref counted)) => {
                    let [start, step] =
                        [counted.start, counted.step].map(|value| self.found.form(value));
                    let index = match start.stride().filter(|_| step.is_uniform()) {
                        Some(stride) => Form::Linear {
                            stride,
                            align: start.align().min(step.align()),
                        },
                        None => Form::Varying,
                    };
                    self.define(counted.index, index);
                    self.construct(stmt, None, self.found.diverges(counted));
                }
                Stmt::Leave(label) => self.leave(label),
                _ => {}
            }
        }
    }

    fn construct(&mut self, stmt: &Stmt, label: Option<Label>, is_masked: bool) {
        if is_masked {
            let crossing = self.liveness.across(stmt);
            let between_arms = crossing.within.iter().filter(|_| !stmt.is_loop());
            for &var in crossing.at_end.iter().chain(between_arms) {
                self.assign(var, Form::Varying);
            }
        }
        self.open.push(Open {
            key: Key::of(stmt),
            label,
            is_masked,
        });
        stmt.bodies().for_each(|body| self.body(body));
        self.open.pop();
    }

    fn leave(&mut self, label: Label) {
        let left = (self.open.iter().rev()).take_while(|open| open.label != Some(label));
        if left.clone().any(|open| open.is_masked) {
            self.found.leaky.extend(left.map(|open| open.key));
            self.has_changed |= self.found.masked_blocks.insert(label);
        }
    }

    fn result(&self, ty: Type, op: Op) -> Form {
        let form = |value| self.found.form(value);
        let is_uniform = match op {
            Op::Get(var) => return self.found.of_variable(var),
            _ if self.lanes == 1 => true,
            Op::Position(Position::Thread) => {
                let align = match self.threads <= self.lanes {
                    true => u64::BITS,
                    false => self.lanes.ilog2(),
                };
                return Form::Linear { stride: 1, align };
            }
            Op::Load(pointer) => {
                form(pointer).is_uniform() && pointer.ty() != Type::Ptr(Space::Local)
            }
            Op::Warp(WarpOp::Active) => true,
            Op::Warp(WarpOp::Ballot(mask, _)) => form(mask).is_uniform(),
            Op::Atomic { .. } | Op::Warp(WarpOp::Shuffle(..)) => false,
            _ => {
                let stride = exact_stride(ty, op, &|value| form(value).stride());
                return match stride.or_else(|| self.aligned_stride(ty, op)) {
                    Some(stride) => Form::Linear {
                        stride,
                        align: self.alignment(ty, op).min(u64::BITS),
                    },
                    None => Form::Varying,
                };
            }
        };
        if is_uniform {
            Form::UNIFORM
        } else {
            Form::Varying
        }
    }

    /// The stride of `value`, if its lanes differ only in their lowest `bits` bits.
    fn stride_within(&self, value: Value, bits: u32) -> Option<i64> {
        let form = self.found.form(value);
        let span = u64::try_from(form.stride()?)
            .ok()?
            .checked_mul(self.lanes as u64 - 1)?;
        let bits = bits.min(form.align()).min(value.ty().bits() - 1);
        (span >> bits == 0).then_some(form.stride()?)
    }

    /// The stride of a result, where it is known because no lane of the operand carries into its upper bits.
    fn aligned_stride(&self, ty: Type, op: Op) -> Option<i64> {
        let is_thread = |value| self.definitions.get(value) == Some(Op::Position(Position::Thread));
        let zeros = |divisor: Const| divisor.bits().trailing_zeros();
        match op {
            Op::Cast(a) if ty.is_int() && ty.size() == 8 => self.stride_within(a, u64::BITS),
            Op::Compare(CompareOp::Lt, a, b) if self.found.form(b).is_uniform() => self
                .stride_within(a, self.found.form(b).align())
                .and(Some(0)),
            Op::Binary(op, a, Value::Const(b)) if !ty.is_signed() => match op {
                // The lanes past the end of the block never run.
                BinaryOp::Rem if is_thread(a) && b.bits() >= self.threads as u64 => Some(1),
                BinaryOp::Rem => self.stride_within(a, zeros(b)),
                BinaryOp::And => self.stride_within(a, b.bits().trailing_ones()),
                BinaryOp::Div => self.stride_within(a, zeros(b)).and(Some(0)),
                BinaryOp::Shr => self
                    .stride_within(a, b.bits() as u32 % ty.bits())
                    .and(Some(0)),
                _ => None,
            },
            _ => None,
        }
    }

    fn alignment(&self, ty: Type, op: Op) -> u32 {
        let align = |value| self.found.form(value).align();
        match op {
            _ if !ty.is_int() => 0,
            Op::Cast(a) if a.ty().is_int() => align(a),
            Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Min | BinaryOp::Max, a, b)
            | Op::Select(_, a, b) => align(a).min(align(b)),
            Op::Binary(BinaryOp::Rem, a, b) if b.known().is_some_and(|bits| bits != 0) => {
                match align(a) {
                    u64::BITS => u64::BITS,
                    zeros => zeros.min(align(b)),
                }
            }
            Op::Binary(BinaryOp::And, a, b) => align(a).max(align(b)),
            Op::Binary(BinaryOp::Mul, a, b) => (align(a) + align(b)).min(ty.bits() - 1),
            Op::Binary(BinaryOp::Shl, a, b) => {
                (align(a) + b.known().unwrap_or(0) as u32 % ty.bits()).min(ty.bits() - 1)
            }
            _ => 0,
        }
    }
}

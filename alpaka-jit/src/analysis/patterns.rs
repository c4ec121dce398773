//! Integers whose lanes are at known distances from each other, though not evenly spaced.
//!
//! The stages of a transform or of a sorting network shuffle the bits of a thread's index. The bits that tell
//! the lanes apart never meet those that the gang shares, so each lane's part can be computed here.

use super::{Divergence, Form};
use alpaka_ir::BinaryOp::{Add, And, Mul, Or, Shl, Shr, Sub, Xor};
use alpaka_ir::{Const, Function, Op, Stmt, Type, UnaryOp, Value, eval, walk};
use std::collections::HashMap;

/// Each lane is the wrapping sum of its own part and one that the gang shares.
#[derive(Clone)]
pub struct Pattern {
    pub own: Vec<u64>,
    /// The bits that the shared part may have.
    pub shared_bits: u64,
}

impl Pattern {
    /// How far each lane is above the first.
    pub fn distances(&self) -> impl Iterator<Item = i64> {
        self.own
            .iter()
            .map(|own| own.wrapping_sub(self.own[0]).cast_signed())
    }

    fn own_bits(&self) -> u64 {
        self.own.iter().fold(0, |bits, own| bits | own)
    }

    /// Whether the two parts have no bit in common, so that their sum never carries.
    fn is_split(&self) -> bool {
        self.own_bits() & self.shared_bits == 0
    }

    fn constant(&self) -> Option<u64> {
        let is_even = self.own.iter().all(|&own| own == self.own[0]);
        (is_even && self.shared_bits == 0).then_some(self.own[0])
    }

    /// For a function that distributes over the two parts, and that moves or clears bits.
    fn map(&self, bits: impl Fn(u64) -> u64) -> Self {
        Self {
            own: self.own.iter().map(|&own| bits(own)).collect(),
            shared_bits: bits(self.shared_bits),
        }
    }

    fn zip(&self, other: &Self, shared_bits: u64, own: impl Fn(u64, u64) -> u64) -> Self {
        let own = self
            .own
            .iter()
            .zip(&other.own)
            .map(|(&a, &b)| own(a, b))
            .collect();
        Self { own, shared_bits }
    }

    fn plus(&self, other: &Self) -> Self {
        let (a, b) = (self.shared_bits, other.shared_bits);
        self.zip(
            other,
            if a & b == 0 {
                a | b
            } else {
                from_lowest(a | b)
            },
            u64::wrapping_add,
        )
    }

    fn times(&self, factor: u64) -> Self {
        let product = self.map(|part| part.wrapping_mul(factor));
        match factor.is_power_of_two() {
            true => product,
            false => Self {
                shared_bits: from_lowest(product.shared_bits),
                ..product
            },
        }
    }
}

/// All the bits from the lowest of `bits` up.
fn from_lowest(bits: u64) -> u64 {
    bits | bits.wrapping_neg()
}

/// The patterns of the registers of the form `Varying` that have one, and of others whose lanes are all known.
pub struct Patterns(HashMap<u32, Pattern>);

impl Patterns {
    pub fn of(function: &Function, divergence: &Divergence, lanes: usize) -> Self {
        let mut found = Self(HashMap::new());
        walk(&function.body, &mut |stmt| {
            if let Stmt::Let(reg, op) = *stmt
                && !reg.ty.is_float()
                && !divergence.form(reg.into()).is_uniform()
                && let Some(pattern) = {
                    let operand = |value| found.operand(value, divergence, lanes);
                    evaluated(op, &operand, lanes)
                        .or_else(|| result(op, &operand).filter(|_| reg.ty != Type::Bool))
                }
                && (divergence.form(reg.into()) == Form::Varying || pattern.shared_bits == 0)
            {
                found.0.insert(reg.id, cut(&pattern, reg.ty));
            }
        });
        found
    }

    /// That of a number or a pointer.
    pub fn get(&self, value: Value) -> Option<&Pattern> {
        self.find(value)
            .filter(|_| is_number_or_pointer(value.ty()))
    }

    fn find(&self, value: Value) -> Option<&Pattern> {
        match value {
            Value::Reg(reg) => self.0.get(&reg.id),
            Value::Const(_) => None,
        }
    }

    fn operand(&self, value: Value, divergence: &Divergence, lanes: usize) -> Option<Pattern> {
        let (None, Form::Linear { stride, align }) = (self.find(value), divergence.form(value))
        else {
            return self.find(value).cloned();
        };
        let own = |lane: u64| {
            value
                .known()
                .unwrap_or(lane.wrapping_mul(stride.cast_unsigned()))
        };
        let pattern = Pattern {
            own: (0..lanes as u64).map(own).collect(),
            shared_bits: value.known().map_or(u64::MAX.unbounded_shl(align), |_| 0),
        };
        is_number_or_pointer(value.ty()).then(|| cut(&pattern, value.ty()))
    }
}

fn is_number_or_pointer(ty: Type) -> bool {
    ty.is_int() || ty.space().is_some()
}

fn cut(pattern: &Pattern, ty: Type) -> Pattern {
    pattern.map(|part| part & u64::MAX >> (64 - 8 * ty.size()))
}

/// The result of a choice, or of its condition, if all the lanes of the operands are known.
fn evaluated(op: Op, operand: &dyn Fn(Value) -> Option<Pattern>, lanes: usize) -> Option<Pattern> {
    let known = |value: Value| {
        let own = operand(value)
            .filter(|pattern| pattern.shared_bits == 0)?
            .own;
        Some(move |lane: usize| Const::new(value.ty(), own[lane]))
    };
    let each = |result: &dyn Fn(usize) -> Const| Pattern {
        own: (0..lanes).map(|lane| result(lane).bits()).collect(),
        shared_bits: 0,
    };
    Some(match op {
        Op::Compare(op, a, b) if a.ty().is_int() => {
            let (a, b) = (known(a)?, known(b)?);
            each(&|lane| eval::compare(op, a(lane), b(lane)))
        }
        Op::Unary(UnaryOp::Not, a) => {
            let a = known(a)?;
            each(&|lane| eval::unary(UnaryOp::Not, a(lane)))
        }
        Op::Select(condition, a, b) if a.ty().is_int() => {
            let (condition, a, b) = (known(condition)?, known(a)?, known(b)?);
            each(&|lane| {
                if condition(lane).bits() != 0 {
                    a(lane)
                } else {
                    b(lane)
                }
            })
        }
        _ => return None,
    })
}

/// The pattern of an operation's result, before it is cut to its type.
fn result(op: Op, operand: &dyn Fn(Value) -> Option<Pattern>) -> Option<Pattern> {
    // Such a pattern's parts can be extended, or shifted down, each by itself.
    let split = |value: Value| {
        let sign = u64::from(value.ty().is_signed()) << (8 * value.ty().size() - 1);
        operand(value).filter(|a| a.is_split() && (a.own_bits() | a.shared_bits) & sign == 0)
    };
    let product = |a: Pattern, b: Pattern| match (a.constant(), b.constant()) {
        (_, Some(factor)) => Some(a.times(factor)),
        (Some(factor), _) => Some(b.times(factor)),
        _ => None,
    };
    match op {
        Op::Cast(a) => split(a),
        Op::Binary(Add, a, b) => Some(operand(a)?.plus(&operand(b)?)),
        Op::Binary(Sub, a, b) => Some(operand(a)?.plus(&operand(b)?.times(u64::MAX))),
        Op::Binary(Mul, a, b) => product(operand(a)?, operand(b)?),
        Op::Binary(Shl, a, b) => {
            Some(operand(a)?.times(1 << (b.known()? % u64::from(a.ty().bits()))))
        }
        Op::Binary(Shr, a, b) => {
            let amount = b.known()? % u64::from(a.ty().bits());
            Some(split(a)?.map(|part| part >> amount))
        }
        Op::Binary(op @ (And | Or | Xor), a, b) => {
            let (a, b) = (
                operand(a).filter(Pattern::is_split)?,
                operand(b).filter(Pattern::is_split)?,
            );
            let bits =
                |a, b| eval::binary(op, Const::new(Type::U64, a), Const::new(Type::U64, b)).bits();
            match (op, a.constant(), b.constant()) {
                (And, _, Some(kept)) => Some(a.map(|part| part & kept)),
                (And, Some(kept), _) => Some(b.map(|part| part & kept)),
                _ => Some(a.zip(&b, a.shared_bits | b.shared_bits, bits))
                    .filter(|both| (a.own_bits() | b.own_bits()) & both.shared_bits == 0),
            }
        }
        Op::Offset {
            base,
            index,
            stride,
            ..
        } => {
            let (base, index, stride) = (operand(base)?, operand(index)?, operand(stride)?);
            let is_shared = |a: &Pattern| a.distances().all(|distance| distance == 0);
            let anything = Pattern {
                shared_bits: u64::MAX,
                ..index.times(0)
            };
            let distance = if is_shared(&index) && is_shared(&stride) {
                anything
            } else {
                product(index, stride)?
            };
            Some(base.plus(&distance))
        }
        _ => None,
    }
}

//! Short forms for the code that the lowering emits. Indices within a tile are `U32`s.

use alpaka_ir::{
    BinaryOp, Builder, CompareOp, For, High, MatrixOp, MatrixStmt, Op, Stmt, Type, Value,
};

/// The bytes of the widest access.
pub const PACK_BYTES: usize = 16;

pub fn word(number: usize) -> Value {
    Value::of(Type::U32, number as u64)
}

/// The type in which an element passes through shared memory alone.
pub fn at_least_a_word(ty: Type) -> Type {
    if ty.size() < 4 { Type::U32 } else { ty }
}

pub fn is_below(ir: &mut Builder, a: Value, b: Value) -> Value {
    ir.compare(CompareOp::Lt, a, b)
}

pub fn is_zero(ir: &mut Builder, a: Value) -> Value {
    ir.compare(CompareOp::Eq, a, Value::of(a.ty(), 0))
}

pub fn all(ir: &mut Builder, conditions: impl IntoIterator<Item = Value>) -> Value {
    (conditions.into_iter()).fold(Value::bool(true), |all, next| ir.and(all, next))
}

pub fn quotient(ir: &mut Builder, a: Value, by: usize) -> Value {
    ir.binary(BinaryOp::Div, a, word(by))
}

pub fn remainder(ir: &mut Builder, a: Value, by: usize) -> Value {
    ir.binary(BinaryOp::Rem, a, word(by))
}

/// `pointer`, so many steps of `bytes` further on.
pub fn advance(ir: &mut Builder, pointer: Value, steps: Value, bytes: usize) -> Value {
    let steps = ir.cast(steps, Type::U64);
    ir.offset(pointer, steps, Value::index(bytes))
}

/// Emits `body` for each number below `trips`: once for each, or as a loop.
pub fn repeat(
    ir: &mut Builder,
    trips: usize,
    is_unrolled: bool,
    body: &mut dyn FnMut(&mut Builder, Value),
) {
    if is_unrolled || trips < 2 {
        return (0..trips).for_each(|trip| body(ir, word(trip)));
    }
    let index = ir.function.reg(Type::U32);
    let body = ir.nested(|ir| {
        ir.assume_below(index, word(trips));
        body(ir, index.into())
    });
    ir.push(Stmt::High(High::For(For {
        index,
        start: word(0),
        end: word(trips),
        step: word(1),
        unroll: false,
        stays_rolled: true,
        body,
    })));
}

/// A branch, of which only one arm is emitted if the condition is known.
pub fn either(
    ir: &mut Builder,
    condition: Value,
    then: impl FnOnce(&mut Builder),
    otherwise: impl FnOnce(&mut Builder),
) {
    match condition.known() {
        Some(0) => otherwise(ir),
        Some(_) => then(ir),
        None => {
            let (then, otherwise) = (ir.nested(then), ir.nested(otherwise));
            ir.push(Stmt::If(condition, then, otherwise));
        }
    }
}

pub fn when(ir: &mut Builder, condition: Value, then: impl FnOnce(&mut Builder)) {
    either(ir, condition, then, |_| {});
}

/// Emits an instruction that has no result.
pub fn matrix(ir: &mut Builder, op: MatrixOp, operands: &[Value]) {
    matrix_with(ir, op, operands, (Type::U32, 0));
}

/// Emits an instruction with so many results of a type.
pub fn matrix_with(
    ir: &mut Builder,
    op: MatrixOp,
    operands: &[Value],
    (ty, count): (Type, usize),
) -> Vec<Value> {
    let results = Vec::from_iter((0..count).map(|_| ir.function.reg(ty)));
    let values = results.iter().map(|&reg| reg.into()).collect();
    let operands = operands.to_vec();
    ir.push(Stmt::Matrix(
        MatrixStmt {
            op,
            operands,
            results,
        }
        .into(),
    ));
    values
}

/// Neighbouring elements, as they are moved. Those of less than 32 bits share words, if there are enough to fill one.
#[derive(Clone)]
pub struct Run {
    /// That of the elements.
    pub ty: Type,
    pub words: Vec<Value>,
}

impl Run {
    /// The type and the number of the words of `len` elements.
    pub fn form(ty: Type, len: usize) -> (Type, usize) {
        match (ty.size(), ty.size() * len) {
            (..4, bytes @ 4..) => (Type::U32, bytes / 4),
            _ => (ty, len),
        }
    }

    pub fn of(ir: &mut Builder, elements: &[Value]) -> Self {
        let ty = elements[0].ty();
        let each = elements.len() / Self::form(ty, elements.len()).1;
        let words = elements.chunks(each).map(|parts| match parts {
            [whole] => *whole,
            _ => (0..).zip(parts).fold(word(0), |lower, (nth, &part)| {
                let bits = ir.op(ty.unsigned(), Op::Bitcast(part));
                let bits = ir.cast(bits, Type::U32);
                let placed = ir.binary(BinaryOp::Shl, bits, word(nth * ty.bits() as usize));
                ir.or(lower, placed)
            }),
        });
        Self {
            ty,
            words: words.collect(),
        }
    }

    pub fn elements(&self, ir: &mut Builder) -> Vec<Value> {
        let mut elements = Vec::new();
        for &whole in &self.words {
            if whole.ty() == self.ty {
                elements.push(whole);
                continue;
            }
            for shift in (0..u32::BITS).step_by(self.ty.bits() as usize) {
                let bits = ir.binary(BinaryOp::Shr, whole, word(shift as usize));
                elements.push(ir.cast(bits, self.ty));
            }
        }
        elements
    }

    /// Reads `len` elements: in one access if `is_pack`, which needs their alignment, and else word by word.
    pub fn load(ir: &mut Builder, pointer: Value, (ty, len): (Type, usize), is_pack: bool) -> Self {
        let (word_type, count) = Self::form(ty, len);
        let words = if is_pack && count > 1 && word_type.size() >= 4 {
            let regs = Vec::from_iter((0..count).map(|_| ir.function.reg(word_type)));
            ir.push(Stmt::LoadPack(regs.clone(), pointer));
            regs.into_iter().map(Value::Reg).collect()
        } else {
            let load = |nth| {
                let pointer = advance(ir, pointer, word(nth), word_type.size());
                ir.op(word_type, Op::Load(pointer))
            };
            (0..count).map(load).collect()
        };
        Self { ty, words }
    }

    /// Writes it, as [`Self::load`] reads.
    pub fn store(&self, ir: &mut Builder, pointer: Value, is_pack: bool) {
        let size = self.words[0].ty().size();
        if is_pack && self.words.len() > 1 && size >= 4 {
            return ir.push(Stmt::StorePack(pointer, self.words.clone()));
        }
        for (nth, &value) in self.words.iter().enumerate() {
            let pointer = advance(ir, pointer, word(nth), size);
            ir.push(Stmt::Store(pointer, value));
        }
    }
}

/// The longest run of `ty` that fits one access, divides `extent`, and has at most `most` elements.
pub fn run_within(ty: Type, extent: usize, most: usize) -> usize {
    (1 << extent.trailing_zeros())
        .min(most)
        .min(PACK_BYTES / ty.size())
}

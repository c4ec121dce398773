//! Reads a function in the form in which the IR prints, less its first line's name. It panics on anything
//! else, and knows only the statements that the tests have needed.

use alpaka_ir::{
    AtomicOp, BinaryOp, Check, CompareOp, For, Function, High, Label, MessageId, Op, Order,
    Position, Reg, RegionId, Scope, Space, Stmt, Type, UnaryOp, Value, Var,
};
use std::collections::HashMap;
use std::fmt::Debug;

pub fn parse(text: &str) -> Function {
    let spaced = text.replace("..", " ").replace([',', ':', '(', ')'], " ");
    let lines = spaced
        .lines()
        .map(|line| Vec::from_iter(line.split_whitespace()));
    let mut parser = Parser {
        lines: Vec::from_iter(lines.filter(|words| !words.is_empty())).into_iter(),
        function: Function::default(),
        types: HashMap::new(),
    };
    let head = parser.lines.next().expect("a first line");
    let ["kernel", params @ .., "{"] = &head[..] else {
        panic!("no kernel in {head:?}")
    };
    for param in params.chunks(2) {
        let reg = parser.define(param[0], param[1]);
        parser.function.params.push(reg);
    }
    parser.function.body = parser.body().0;
    parser.function
}

/// The one of `options` that prints as `word`.
fn named<T: Copy + Debug>(word: &str, options: &[T]) -> Option<T> {
    let is_meant = |option: &T| format!("{option:?}").to_lowercase() == word;
    options.iter().copied().find(is_meant)
}

fn space(word: &str) -> Space {
    use Space::*;
    named(word, &[Global, ReadOnly, Shared, Local, Table]).expect("a space")
}

fn ty(word: &str) -> Type {
    use Type::*;
    match word.strip_prefix('*') {
        Some(target) => Ptr(space(target)),
        None => named(
            word,
            &[Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64],
        )
        .expect("a type"),
    }
}

fn binary(word: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    named(
        word,
        &[
            Add, Sub, Mul, MulHigh, Div, Rem, Min, Max, And, Or, Xor, Shl, Shr,
        ],
    )
}

struct Parser<'a> {
    lines: std::vec::IntoIter<Vec<&'a str>>,
    function: Function,
    types: HashMap<u32, Type>,
}

impl Parser<'_> {
    /// The number of a register, a variable or a label, after its sigil.
    fn id(&mut self, word: &str) -> u32 {
        let id = word[1..].parse().expect("a number");
        self.function.ids = self.function.ids.max(id + 1);
        id
    }

    fn define(&mut self, name: &str, type_name: &str) -> Reg {
        let (id, ty) = (self.id(name), ty(type_name));
        self.types.insert(id, ty);
        Reg { id, ty }
    }

    fn value(&mut self, word: &str) -> Value {
        if word.starts_with('%') {
            let id = self.id(word);
            return Reg {
                id,
                ty: self.types[&id],
            }
            .into();
        }
        if let Ok(truth) = word.parse() {
            return Value::bool(truth);
        }
        let (digits, suffix) = word.split_at(word.find(['i', 'u', 'f']).expect("a suffix"));
        let bits = match ty(suffix) {
            Type::F32 => digits.parse::<f32>().expect("a float").to_bits().into(),
            Type::F64 => digits.parse::<f64>().expect("a float").to_bits(),
            _ => digits.parse::<i128>().expect("an integer") as u64,
        };
        Value::of(ty(suffix), bits)
    }

    /// The statements up to a closing brace, and whether an `else` follows that.
    fn body(&mut self) -> (Vec<Stmt>, bool) {
        let mut body = Vec::new();
        loop {
            match &self.lines.next().expect("a closing brace")[..] {
                ["}", rest @ ..] => return (body, !rest.is_empty()),
                [_, kind, size, "bytes", "align", align] => {
                    let [size, align] = [size, align].map(|word| word.parse().expect("a number"));
                    self.function.region(space(kind), size, align);
                }
                words => body.push(self.stmt(words)),
            }
        }
    }

    fn stmt(&mut self, words: &[&str]) -> Stmt {
        match *words {
            [name, type_name, "=", ref op @ ..] => {
                let op = self.op(op, ty(type_name));
                Stmt::Let(self.define(name, type_name), op)
            }
            [name, "=", value] => {
                let (id, value) = (self.id(name), self.value(value));
                Stmt::Set(Var { id, ty: value.ty() }, value)
            }
            ["store", pointer, value] => Stmt::Store(self.value(pointer), self.value(value)),
            ["if", condition, "{"] => {
                let (condition, (then, has_else)) = (self.value(condition), self.body());
                let otherwise = if has_else { self.body().0 } else { Vec::new() };
                Stmt::If(condition, then, otherwise)
            }
            ["loop", "{"] => Stmt::Loop(self.body().0),
            [label, "{"] => Stmt::Block(Label(self.id(label)), self.body().0),
            ["leave", label] => Stmt::Leave(Label(self.id(label))),
            ["barrier"] => Stmt::Barrier,
            ["for", name, type_name, "in", start, end, "by", step, "{"] => {
                let [start, end, step] = [start, end, step].map(|word| self.value(word));
                Stmt::High(High::For(For {
                    index: self.define(name, type_name),
                    start,
                    end,
                    step,
                    unroll: false,
                    stays_rolled: false,
                    body: self.body().0,
                }))
            }
            ["check", holds, "or", message, ref values @ ..] => Stmt::High(High::Check(Check {
                holds: self.value(holds),
                message: MessageId(message[1..].parse().expect("a number")),
                values: values.iter().map(|value| self.value(value)).collect(),
            })),
            _ => panic!("no statement in {words:?}"),
        }
    }

    fn op(&mut self, words: &[&str], ty: Type) -> Op {
        use CompareOp::*;
        use UnaryOp::*;
        match *words {
            ["thread"] => Op::Position(Position::Thread),
            [var] if var.starts_with('$') => Op::Get(Var {
                id: self.id(var),
                ty,
            }),
            [region] => Op::Address(RegionId(region[1..].parse().expect("a region"))),
            ["load", pointer] => Op::Load(self.value(pointer)),
            ["cast", a] => Op::Cast(self.value(a)),
            ["bitcast", a] => Op::Bitcast(self.value(a)),
            ["select", a, b, c] => Op::Select(self.value(a), self.value(b), self.value(c)),
            ["mul_add", a, b, c] => Op::MulAdd(self.value(a), self.value(b), self.value(c)),
            [name, a]
                if let Some(op) =
                    named(name, &[Neg, Not, Abs, Sqrt, Floor, Ceil, Trunc, RoundEven]) =>
            {
                Op::Unary(op, self.value(a))
            }
            [name, a, b] if let Some(op) = binary(name) => {
                Op::Binary(op, self.value(a), self.value(b))
            }
            [name, a, b] if let Some(op) = named(name, &[Eq, Ne, Lt, Le]) => {
                Op::Compare(op, self.value(a), self.value(b))
            }
            [base, "+", index, "*", stride] => Op::Offset {
                base: self.value(base),
                index: self.value(index),
                stride: self.value(stride),
                confined: true,
            },
            ["atomic", name, "relaxed", "block", pointer, operand]
                if let Some(op) = binary(name) =>
            {
                Op::Atomic {
                    op: AtomicOp::Update(op, self.value(operand)),
                    pointer: self.value(pointer),
                    order: Order::Relaxed,
                    scope: Scope::Block,
                }
            }
            _ => panic!("no operation in {words:?}"),
        }
    }
}

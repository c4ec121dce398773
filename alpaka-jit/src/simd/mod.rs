//! The IR's operations on the values of a whole gang, from the instructions that the CPU has.
//!
//! A gang's value may take several hardware vectors, its *pieces*. What an instruction set lacks is built
//! here from what it has, once for all of them.

#![forbid(unsafe_code)]

mod approximate;
mod convert;
mod divide;
mod floats;
mod integers;
mod lanes;
mod masks;
mod pairs;
mod routes;

pub use pairs::Pairs;
pub use routes::Route;

use crate::machine::{Builder, Class, Inst, Kind, Reg};
use crate::{neon, x86};
use alpaka_ir::isa::Level;
use alpaka_ir::{BinaryOp, Const, Type, UnaryOp, eval};

/// In what a value is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Held {
    /// One general register, for an integer or a `Bool` that all lanes share.
    General,
    Lanes32,
    Lanes64,
}

impl Held {
    /// The lanes for a number.
    pub fn of(ty: Type) -> Self {
        if ty.size() == 8 {
            Self::Lanes64
        } else {
            Self::Lanes32
        }
    }

    /// The unsigned integer that fills a lane.
    pub fn lane(self) -> Type {
        match self {
            Self::Lanes32 => Type::U32,
            Self::General | Self::Lanes64 => Type::U64,
        }
    }
}

/// A value for each lane. A pointer is a `U64`, and a `Bool` in lanes is a mask for numbers of that width.
///
/// A float is always in lanes. If they are all equal, its pieces are one register, and the builder computes them once.
#[derive(Clone, Debug, PartialEq)]
pub struct Val {
    pub ty: Type,
    pub held: Held,
    pub regs: Vec<Reg>,
}

impl Val {
    pub fn general(ty: Type, reg: Reg) -> Self {
        Self {
            ty: plain(ty),
            held: Held::General,
            regs: vec![reg],
        }
    }

    pub fn is_general(&self) -> bool {
        self.held == Held::General
    }

    /// The same registers, taken for another type of their width.
    pub fn retyped(&self, ty: Type) -> Self {
        Self { ty, ..self.clone() }
    }
}

/// A [`Val`] that can change.
#[derive(Clone)]
pub struct Variable(Val);

impl Variable {
    pub fn ty(&self) -> Type {
        self.0.ty
    }
}

/// A pointer's type as a number.
pub fn plain(ty: Type) -> Type {
    ty.space().map_or(ty, |_| Type::U64)
}

/// The type in which instructions compute a `ty`.
pub fn promoted(ty: Type) -> Type {
    match ty.size() {
        4.. => plain(ty),
        _ if ty.is_signed() => Type::I32,
        _ => Type::U32,
    }
}

pub struct Simd {
    pub code: Builder,
    level: Level,
    /// At least two, so that a gang of one thread has whole vectors for its floats.
    lanes: usize,
    /// The offset in the frame of the memory through which single lanes are reached.
    scratch: usize,
}

impl Simd {
    pub fn new(level: Level, lanes: usize, scratch: usize) -> Self {
        Self {
            code: Builder::new(),
            level,
            lanes: lanes.max(2),
            scratch,
        }
    }

    /// Whether there is a vector instruction for this.
    pub fn has(&self, kind: Kind, ty: Type) -> bool {
        match self.level {
            Level::Neon => neon::has(kind, ty),
            level => x86::has(level == Level::Avx512, kind, ty),
        }
    }

    /// Whether loads and stores of `ty` can take a mask.
    pub fn has_masked_accesses(&self, ty: Type) -> bool {
        self.level == Level::Avx512 || self.level == Level::Avx2 && ty.size() >= 4
    }

    /// The lanes in one piece.
    pub fn piece_lanes(&self, held: Held) -> usize {
        (self.lanes).min(self.level.vector_bytes() / held.lane().size())
    }

    pub fn pieces(&self, held: Held) -> usize {
        match held {
            Held::General => 1,
            _ => self.lanes / self.piece_lanes(held),
        }
    }

    /// The class and the size of the registers that hold `lanes` lanes.
    fn register(&self, ty: Type, held: Held, lanes: usize) -> (Class, usize) {
        match (held, ty, self.level) {
            (Held::General, ..) => (Class::General, 8),
            (_, Type::Bool, Level::Avx512) => (Class::Mask, 2),
            _ => (Class::Vector, (lanes * held.lane().size()).max(16)),
        }
    }

    /// The same for a piece.
    pub fn piece_register(&self, ty: Type, held: Held) -> (Class, usize) {
        self.register(ty, held, self.piece_lanes(held))
    }

    /// The value whose pieces are all `reg`.
    pub fn repeated(&mut self, ty: Type, held: Held, reg: Reg) -> Val {
        self.code.mark_splat(reg);
        let regs = vec![reg; self.pieces(held)];
        Val { ty, held, regs }
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Val {
        let constant = Const::new(plain(ty), bits);
        if ty.is_float() {
            let piece = self.constant_piece(Held::of(ty), |_| constant.bits());
            return self.repeated(ty, Held::of(ty), piece);
        }
        Val::general(ty, self.code.number(promoted(ty), constant.int() as u64))
    }

    pub fn float(&mut self, ty: Type, value: f64) -> Val {
        let exact = Const::new(Type::F64, value.to_bits());
        self.constant(ty, eval::cast(exact, ty).bits())
    }

    /// One piece, with the low bits of `bits` of each lane.
    pub fn constant_piece(&mut self, held: Held, bits: impl Fn(usize) -> u64) -> Reg {
        let (size, lanes) = (held.lane().size(), self.piece_lanes(held));
        let bytes = (0..lanes.max(16 / size))
            .flat_map(|lane| bits(lane % lanes).to_le_bytes().into_iter().take(size));
        self.code.constant(Class::Vector, size, bytes.collect())
    }

    /// An integer with these bits in its lanes.
    pub fn constants(&mut self, ty: Type, lanes: &[u64]) -> Val {
        let (held, each) = (Held::of(ty), self.piece_lanes(Held::of(ty)));
        let piece = |bits: &[u64]| {
            self.constant_piece(held, |lane| Const::new(ty, bits[lane]).int() as u64)
        };
        let regs = lanes.chunks(each).map(piece).collect();
        Val { ty, held, regs }
    }

    /// The value of a constant that all lanes share.
    pub fn known(&self, a: &Val) -> Option<Const> {
        let bits = match a.held {
            Held::General => self.code.known(a.regs[0])?,
            _ if a.ty.is_float() && self.is_uniform(a) => {
                u64::from_le_bytes(*self.code.constant_bytes(a.regs[0])?.first_chunk()?)
            }
            _ => return None,
        };
        Some(Const::new(a.ty, bits))
    }

    /// Whether all lanes are seen to be equal.
    pub fn is_uniform(&self, a: &Val) -> bool {
        a.is_general()
            || self.code.is_splat(a.regs[0]) && a.regs.iter().all(|&reg| reg == a.regs[0])
    }

    /// Whether each piece of `a` is the result of `kind` on those of `operands`, as `ty`.
    fn is_given_by(&self, a: &Val, kind: Kind, ty: Type, operands: &[&Val]) -> bool {
        let lanes = self.piece_lanes(a.held) as u8;
        let is_given = |(piece, &reg): (usize, &Reg)| {
            let args = Vec::from_iter(operands.iter().map(|operand| operand.regs[piece]));
            self.code.definition(reg) == Some(Inst::new(kind, ty, lanes, &args))
        };
        operands.iter().all(|operand| operand.held == a.held)
            && a.regs.iter().enumerate().all(is_given)
    }

    /// The first operands of the instructions that gave `a`, taken for a value like it.
    fn first_operand(&self, a: &Val) -> Option<Val> {
        let regs = a.regs.iter().map(|&reg| self.code.definition(reg)?.args[0]);
        let regs = regs.collect::<Option<_>>()?;
        Some(Val { regs, ..*a })
    }

    /// `first + lane * stride`, for an integer of 32 or 64 bits.
    pub fn ramp(&mut self, ty: Type, first: Reg, stride: u64) -> Val {
        let (held, start) = (Held::of(ty), self.code.known(first));
        let each = self.piece_lanes(held);
        let regs = (0..self.pieces(held)).map(|piece| {
            let step = |lane: usize| stride.wrapping_mul((piece * each + lane) as u64);
            self.constant_piece(held, |lane| start.unwrap_or(0).wrapping_add(step(lane)))
        });
        let regs = regs.collect();
        let steps = Val { ty, held, regs };
        match start {
            Some(_) => steps,
            None => self.binary(BinaryOp::Add, &Val::general(ty, first), &steps),
        }
    }

    /// A number in lanes.
    pub fn spread(&mut self, a: &Val) -> Val {
        if !a.is_general() {
            return a.clone();
        }
        let held = Held::of(a.ty);
        let piece = match self.code.known(a.regs[0]) {
            Some(bits) => self.constant_piece(held, |_| bits),
            None => self.piece(Kind::Splat, held.lane(), held, &[a.regs[0]]),
        };
        self.repeated(a.ty, held, piece)
    }

    /// The bits of the first lane.
    pub fn first(&mut self, a: &Val) -> Reg {
        let lanes = self.piece_lanes(a.held) as u8;
        let inst = |kind| Inst::new(kind, a.held.lane(), lanes, &a.regs[..1]);
        match (a.held, a.ty) {
            (Held::General, _) => a.regs[0],
            (_, Type::Bool) => {
                let bits = self.code.pure(inst(Kind::MaskBits), Class::General, 8);
                self.code.with(BinaryOp::And, Type::U32, bits, 1)
            }
            _ => self.code.pure(inst(Kind::First), Class::General, 8),
        }
    }

    /// An integer or a `Bool` that all lanes share, in a general register.
    pub fn gathered(&mut self, a: &Val) -> Val {
        Val::general(a.ty, self.first(a))
    }

    /// One instruction that gives a piece of numbers.
    pub fn piece(&mut self, kind: Kind, ty: Type, held: Held, args: &[Reg]) -> Reg {
        self.instruction(kind, ty, ty, held, self.piece_lanes(held), args)
    }

    /// One instruction on `lanes` lanes of `ty`, which gives so many of `result`.
    fn instruction(
        &mut self,
        kind: Kind,
        ty: Type,
        result: Type,
        held: Held,
        lanes: usize,
        args: &[Reg],
    ) -> Reg {
        let (class, bytes) = self.register(result, held, lanes);
        let reg = (self.code).pure(Inst::new(kind, ty, lanes as u8, args), class, bytes);
        let keeps_splats = kind != Kind::Join || args[0] == args[1];
        if keeps_splats && args.iter().all(|&arg| self.code.is_splat(arg)) {
            self.code.mark_splat(reg);
        }
        reg
    }

    /// The same instruction on each piece of the operands, which it computes as `ty`.
    fn lanewise(&mut self, kind: Kind, ty: Type, result: Type, args: &[&Val]) -> Val {
        let held = Held::of(ty);
        let args = Vec::from_iter(args.iter().map(|arg| match arg.ty {
            Type::Bool => self.mask(arg, held),
            _ => self.spread(arg),
        }));
        let lanes = self.piece_lanes(held);
        let regs = (0..self.pieces(held)).map(|piece| {
            let pieces: [Reg; 3] = std::array::from_fn(|nth| args[nth % args.len()].regs[piece]);
            self.instruction(kind, ty, result, held, lanes, &pieces[..args.len()])
        });
        Val {
            ty: result,
            held,
            regs: regs.collect(),
        }
    }

    /// The same, for a result of the type of the last operand.
    fn apply(&mut self, kind: Kind, args: &[&Val]) -> Val {
        let ty = args[args.len() - 1].ty;
        self.lanewise(kind, promoted(ty), ty, args)
    }

    /// A variable, which has one register if `is_uniform`.
    pub fn variable(&mut self, ty: Type, held: Held, is_uniform: bool) -> Variable {
        let (ty, (class, bytes)) = (plain(ty), self.piece_register(ty, held));
        let count = if is_uniform { 1 } else { self.pieces(held) };
        let regs = Vec::from_iter((0..count).map(|_| self.code.variable(class, bytes)));
        if is_uniform {
            self.code.mark_splat(regs[0]);
        }
        Variable(Val { ty, held, regs })
    }

    pub fn read(&mut self, Variable(variable): &Variable) -> Val {
        let copies = Vec::from_iter(variable.regs.iter().map(|&reg| self.code.read(reg)));
        Val {
            regs: copies.repeat(self.pieces(variable.held) / copies.len()),
            ..*variable
        }
    }

    pub fn write(&mut self, Variable(variable): &Variable, value: &Val) {
        let value = match (variable.held, variable.ty) {
            (Held::General, _) => self.gathered(value),
            (held, Type::Bool) => self.mask(value, held),
            _ => self.spread(value),
        };
        for (&variable, value) in variable.regs.iter().zip(value.regs) {
            self.code.write(variable, value);
        }
    }

    /// Says that the loop that follows carries a variable from one trip to the next.
    pub fn keep(&mut self, Variable(variable): &Variable) {
        for &reg in &variable.regs {
            self.code.push(Inst::new(Kind::Keep, Type::U64, 0, &[reg]));
        }
    }

    /// What `usual` gives if the scalar `truth` holds, and what `rare` gives if not.
    pub fn either_way<C: AsMut<Self>>(
        context: &mut C,
        truth: Reg,
        result: Option<Type>,
        usual: impl FnOnce(&mut C) -> Option<Val>,
        rare: impl FnOnce(&mut C) -> Option<Val>,
    ) -> Option<Val> {
        let simd = context.as_mut();
        match simd.code.known(truth) {
            Some(0) => return rare(context),
            Some(_) => return usual(context),
            None => {}
        }
        let variable = result.map(|ty| simd.variable(ty, Held::of(ty), false));
        let keep = |simd: &mut Self, value: Option<Val>| {
            if let (Some(variable), Some(value)) = (&variable, value) {
                simd.write(variable, &value);
            }
        };
        let entry = simd.code.label();
        simd.code.branch(truth, false, entry);
        simd.code.open();
        let value = usual(context);
        let simd = context.as_mut();
        keep(simd, value);
        simd.code.close();
        simd.code.open_rare(entry);
        let value = rare(context);
        let simd = context.as_mut();
        keep(simd, value);
        simd.code.close_rare();
        variable.map(|variable| simd.read(&variable))
    }

    pub fn unary(&mut self, op: UnaryOp, a: &Val) -> Val {
        match a.ty {
            Type::Bool => self.not(a),
            Type::F32 | Type::F64 => self.float_unary(op, a),
            _ => self.integer_unary(op, a),
        }
    }

    pub fn binary(&mut self, op: BinaryOp, a: &Val, b: &Val) -> Val {
        match a.ty {
            Type::Bool => self.logic(op, a, b),
            Type::F32 | Type::F64 => self.float_binary(op, a, b),
            _ => self.integer_binary(op, a, b),
        }
    }

    /// `a op bits`.
    pub fn with(&mut self, op: BinaryOp, a: &Val, bits: u64) -> Val {
        let is_shift = matches!(op, BinaryOp::Shl | BinaryOp::Shr);
        let b = self.constant(if is_shift { Type::U32 } else { a.ty }, bits);
        self.binary(op, a, &b)
    }
}

impl AsMut<Self> for Simd {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

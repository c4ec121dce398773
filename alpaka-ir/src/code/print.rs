//! The IR as text, for people and for snapshots.

use super::{
    AtomicOp, Const, For, Function, High, Note, Op, Patch, Reg, Stmt, Tile, TileOp, Type, Value,
    WarpOp, eval,
};
use std::fmt::{self, Debug, Display, Formatter};

fn lower(name: impl Debug) -> String {
    format!("{name:?}").to_lowercase()
}

fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let items: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    items.join(", ")
}

fn operands(op: Op) -> String {
    let mut values = Vec::new();
    op.operands(|value| values.push(value));
    list(values)
}

fn typed(regs: &[Reg]) -> String {
    list(regs.iter().map(|reg| format!("%{}: {}", reg.id, reg.ty)))
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.space() {
            Some(space) => write!(f, "*{}", lower(space)),
            None => f.write_str(&lower(self)),
        }
    }
}

impl Display for Const {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.ty() {
            Type::Bool => write!(f, "{}", self.bits() != 0),
            ty if ty.is_float() => write!(f, "{:?}{ty}", eval::float(*self)),
            ty => write!(f, "{}{ty}", self.int()),
        }
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Const(value) => Display::fmt(value, f),
            Self::Reg(reg) => write!(f, "%{}", reg.id),
        }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Position(position) => f.write_str(&lower(position)),
            Self::Unary(op, a) => write!(f, "{} {a}", lower(op)),
            Self::Binary(op, a, b) => write!(f, "{} {a}, {b}", lower(op)),
            Self::Compare(op, a, b) => write!(f, "{} {a}, {b}", lower(op)),
            Self::Select(a, b, c) => write!(f, "select {a}, {b}, {c}"),
            Self::MulAdd(a, b, c) => write!(f, "mul_add {a}, {b}, {c}"),
            Self::Cast(a) => write!(f, "cast {a}"),
            Self::Bitcast(a) => write!(f, "bitcast {a}"),
            Self::Get(var) => write!(f, "${}", var.id),
            Self::Address(region) => write!(f, "@{}", region.0),
            Self::Offset {
                base,
                index,
                stride,
                confined: _,
            } => write!(f, "{base} + {index} * {stride}"),
            Self::Load(pointer) => write!(f, "load {pointer}"),
            Self::Atomic {
                op,
                pointer: _,
                order,
                scope,
            } => {
                let name = match op {
                    AtomicOp::Load => "load".into(),
                    AtomicOp::Swap(_) => "swap".into(),
                    AtomicOp::Update(op, _) => lower(op),
                    AtomicOp::CompareExchange(..) => "compare_exchange".into(),
                };
                write!(
                    f,
                    "atomic {name} {} {} {}",
                    lower(order),
                    lower(scope),
                    operands(*self)
                )
            }
            Self::Tally(vote) => write!(f, "tally {vote}"),
            Self::Warp(WarpOp::Active) => f.write_str("active_lanes"),
            Self::Warp(WarpOp::Ballot(..)) => write!(f, "ballot {}", operands(*self)),
            Self::Warp(WarpOp::Shuffle(..)) => write!(f, "shuffle {}", operands(*self)),
        }
    }
}

impl Display for Tile {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "&{}: {}{:?}", self.id, self.ty, self.shape)
    }
}

impl Display for Patch {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [extents, strides, origin] = [self.extents, self.strides, self.origin].map(list);
        write!(
            f,
            "{} at [{origin}] of [{extents}] by [{strides}]",
            self.data
        )
    }
}

impl Display for TileOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Load(to, patch) => write!(f, "{to} = load {patch}"),
            Self::Store(patch, from) => write!(f, "store {patch}, {from}"),
            Self::Copy(to, from) => write!(f, "{to} = {from}"),
            Self::Transpose(to, from) => write!(f, "{to} = transpose {from}"),
            Self::Map(to, from, lambda) => {
                write!(
                    f,
                    "{to} = map {} by |{}|",
                    list(from),
                    typed(&lambda.params)
                )
            }
            Self::Reduce(to, from, lambda) => {
                write!(f, "{to} = reduce {from} by |{}|", typed(&lambda.params))
            }
            Self::Product {
                sum,
                operands,
                factor,
            } => {
                write!(f, "{sum} += product {} {}", lower(factor), list(operands))
            }
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "kernel {}({}) {{", self.name, typed(&self.params))?;
        for (id, region) in self.regions.iter().enumerate() {
            writeln!(
                f,
                "  @{id}: {}, {} bytes, align {}",
                lower(region.space),
                region.size,
                region.align
            )?;
        }
        write_body(f, &self.body, 1)?;
        writeln!(f, "}}")
    }
}

fn write_body(f: &mut Formatter<'_>, body: &[Stmt], depth: usize) -> fmt::Result {
    let indent = "  ".repeat(depth);
    for stmt in body {
        write!(f, "{indent}{}", head(stmt))?;
        for (position, body) in stmt.bodies().enumerate() {
            match position {
                0 => writeln!(f, " {{")?,
                _ if body.is_empty() => break,
                _ => writeln!(f, " else {{")?,
            }
            write_body(f, body, depth + 1)?;
            write!(f, "{indent}}}")?;
        }
        writeln!(f)?;
    }
    Ok(())
}

fn head(stmt: &Stmt) -> String {
    let defined = typed(stmt.defines());
    match stmt {
        Stmt::Let(_, op) => format!("{defined} = {op}"),
        Stmt::Set(var, value) => format!("${} = {value}", var.id),
        Stmt::Store(pointer, value) => format!("store {pointer}, {value}"),
        Stmt::LoadPack(_, pointer) => format!("{defined} = load {pointer}"),
        Stmt::StorePack(pointer, values) => format!("store {pointer}, [{}]", list(values)),
        Stmt::If(condition, ..) => format!("if {condition}"),
        Stmt::Block(label, _) => format!("'{}:", label.0),
        Stmt::Loop(_) => "loop".into(),
        Stmt::Leave(label) => format!("leave '{}", label.0),
        Stmt::Barrier => "barrier".into(),
        Stmt::High(High::GridBarrier) => "grid barrier".into(),
        Stmt::High(High::Rare) => "rare".into(),
        Stmt::High(High::Prefetch(pointer)) => format!("prefetch {pointer}"),
        Stmt::High(High::Tile(tile)) => tile.op.to_string(),
        Stmt::High(High::Yield(value)) => format!("yield {value}"),
        Stmt::Matrix(matrix) => {
            let equals = if defined.is_empty() { "" } else { " = " };
            format!(
                "{defined}{equals}{} {}",
                lower(matrix.op),
                list(&matrix.operands)
            )
        }
        Stmt::WarpBarrier(mask) => format!("warp_barrier {mask}"),
        Stmt::Fence(order, scope) => format!("fence {} {}", lower(order), lower(scope)),
        Stmt::High(High::For(For {
            start, end, step, ..
        })) => format!("for {defined} in {start}..{end} by {step}"),
        Stmt::High(High::ParallelFor(parallel)) => {
            format!(
                "for {defined} in [{}]..[{}] among {}",
                list(&parallel.start),
                list(&parallel.end),
                lower(parallel.workers)
            )
        }
        Stmt::High(High::Check(check)) => format!(
            "check {} or #{}({})",
            check.holds,
            check.message.0,
            list(&check.values)
        ),
        Stmt::Note(Note::At(site, _)) => format!("at {site}"),
        Stmt::Note(Note::Failure) => "failure".into(),
        Stmt::Note(Note::Size(region, factors, _)) => {
            format!("size @{}({})", region.0, list(factors))
        }
        Stmt::High(High::Print(message, values)) => {
            format!("print #{}({})", message.0, list(values))
        }
    }
}

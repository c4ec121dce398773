//! Gives an element loop 128-bit accesses.
//!
//! A thread takes a pack of neighbouring indices. Where the loop reaches a view at the index itself,
//! the pack's elements are loaded into variables at once, the body runs for each lane in its old
//! order, and the variables are stored at once. A pack that is partial, misaligned or about to fail
//! a check runs one element at a time instead.

use super::rows;
use crate::edit::rewrite;
use crate::inspect::{Definitions, accessed, contains, is_barrier, leaves_early, size};
use alpaka_ir::kernel::Staged;
use alpaka_ir::{
    Builder, CompareOp, High, Op, ParallelFor, Site, Space, Stmt, Type, Value, Var, Workers, walk,
};

const PACK_BYTES: usize = 16;

/// A thread of a body this long spends too little of its time waiting for one access to fill the bus.
/// With two, it also pays for its indices and checks half as often.
const BUSY_BODY: usize = 36;

/// A longer body is bound by its arithmetic, and gains more from threads than from packs.
const LONGEST_BODY: usize = 200;

/// The number of elements in a pack for this kernel: one if some element loop would not gain.
pub fn pack(staged: &Staged) -> usize {
    let mut widths = Vec::new();
    walk(&staged.function.body, &mut |stmt| match stmt {
        Stmt::High(High::ParallelFor(parallel)) if parallel.workers == Workers::GridThreads => {
            widths.push(match staged.rank {
                1 => Packs::of(staged, parallel).map(|packs| packs.lanes()),
                _ => rows::count(parallel),
            })
        }
        Stmt::Barrier => widths.push(None),
        _ => {}
    });
    widths
        .into_iter()
        .try_fold(1, |most, width| Some(width?.max(most)))
        .unwrap_or(1)
}

/// A view that the loop reaches at its index.
struct Stream {
    base: Value,
    ty: Type,
    is_written: bool,
    site: Option<Site>,
}

/// How one loop is widened.
pub struct Packs<'a> {
    parallel: &'a ParallelFor,
    definitions: Definitions,
    streams: Vec<Stream>,
    /// What a whole pack's indices must be below.
    bounds: Vec<Value>,
}

impl<'a> Packs<'a> {
    pub fn of(staged: &Staged, parallel: &'a ParallelFor) -> Option<Self> {
        let body = &parallel.body;
        let has_packs = contains(body, |stmt| {
            matches!(stmt, Stmt::LoadPack(..) | Stmt::StorePack(..))
        });
        if parallel.start != [Value::index(0)]
            || size(body) > LONGEST_BODY
            || has_packs
            || !is_plain(body)
        {
            return None;
        }
        let mut packs = Self {
            parallel,
            definitions: Definitions::of(body),
            streams: Vec::new(),
            bounds: vec![parallel.end[0]],
        };
        for buffer in staged.buffers.iter().filter(|buffer| buffer.rank == 1) {
            let [base, len] =
                [0, 1].map(|next| Value::Reg(staged.function.params[buffer.position + next]));
            let mut always = body.iter().filter(|stmt| packs.base(stmt) == Some(base));
            if let Some(ty) = always.clone().find_map(moved).filter(|ty| ty.size() >= 4) {
                packs.streams.push(Stream {
                    base,
                    ty,
                    site: always
                        .clone()
                        .find_map(|stmt| staged.function.site_of(stmt)),
                    is_written: always.any(|stmt| matches!(stmt, Stmt::Store(..))),
                });
                packs.bounds.push(len);
            }
        }
        let misses_a_write = contains(body, |stmt| {
            let stream = packs.stream(stmt).map(|position| &packs.streams[position]);
            match stmt {
                Stmt::Store(pointer, _) if pointer.ty() == Type::Ptr(Space::Global) => {
                    !stream.is_some_and(|stream| stream.is_written)
                }
                // Another way into a written view would miss what the variables hold.
                Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::Global) => {
                    stream.is_none()
                }
                _ => false,
            }
        });
        (!misses_a_write && !packs.streams.is_empty()).then_some(packs)
    }

    fn lanes(&self) -> usize {
        let lanes = || {
            self.streams
                .iter()
                .map(|stream| PACK_BYTES / stream.ty.size())
        };
        let (least, most) = (lanes().min().unwrap_or(1), lanes().max().unwrap_or(1));
        let body = &self.parallel.body;
        // Lanes overlap only without branches, and more than two accesses to a view no longer coalesce.
        let gains = size(body) >= BUSY_BODY
            && least == most
            && body.iter().all(|stmt| stmt.bodies().next().is_none());
        if gains { 2 * most } else { most }
    }

    /// The view, if the statement moves its whole element at the loop's index.
    fn base(&self, stmt: &Stmt) -> Option<Value> {
        match self.definitions.get(accessed(stmt)?)? {
            Op::Offset {
                base,
                index,
                stride,
                ..
            } if index == self.parallel.index[0].into()
                && stride == Value::index(moved(stmt)?.size()) =>
            {
                Some(base)
            }
            _ => None,
        }
    }

    fn stream(&self, stmt: &Stmt) -> Option<usize> {
        let base = self.base(stmt)?;
        self.streams.iter().position(|stream| stream.base == base)
    }

    /// Whether the pack that ends before `next` can run wide.
    pub fn fit(&self, ir: &mut Builder, next: Value) -> Value {
        let mut addresses = Value::index(0);
        for stream in &self.streams {
            let address = ir.op(Type::U64, Op::Bitcast(stream.base));
            addresses = ir.or(addresses, address);
        }
        let misalignment = ir.and(addresses, Value::index(PACK_BYTES - 1));
        let aligned = ir.compare(CompareOp::Eq, misalignment, Value::index(0));
        self.bounds.iter().fold(aligned, |fits, &bound| {
            let inside = ir.compare(CompareOp::Le, next, bound);
            ir.and(fits, inside)
        })
    }

    /// Adds the wide form of the pack that starts at `first`.
    pub fn emit(&self, ir: &mut Builder, first: Value, lanes: usize) {
        let vars: Vec<Vec<Var>> = self
            .streams
            .iter()
            .map(|stream| (0..lanes).map(|_| ir.function.var(stream.ty)).collect())
            .collect();
        let chunks = |ir: &mut Builder, position: usize| -> Vec<(Value, &[Var])> {
            let Stream { base, ty, site, .. } = self.streams[position];
            ir.function.here = site;
            let start = ir.item(base, first, Value::index(ty.size()));
            let chunks = vars[position].chunks(PACK_BYTES / ty.size()).enumerate();
            chunks
                .map(|(chunk, vars)| {
                    (
                        ir.offset(start, Value::index(chunk), Value::index(PACK_BYTES)),
                        vars,
                    )
                })
                .collect()
        };
        for position in 0..self.streams.len() {
            for (pointer, vars) in chunks(ir, position) {
                let regs: Vec<_> = vars.iter().map(|var| ir.function.reg(var.ty)).collect();
                ir.push(Stmt::LoadPack(regs.clone(), pointer));
                ir.extend(
                    vars.iter()
                        .zip(regs)
                        .map(|(&var, reg)| Stmt::Set(var, reg.into())),
                );
            }
        }
        for lane in 0..lanes {
            let held: Vec<_> = vars.iter().map(|vars| vars[lane]).collect();
            let index = ir.add(first, Value::index(lane));
            ir.push(Stmt::Let(self.parallel.index[0], Op::Cast(index)));
            rewrite(ir, self.parallel.body.clone(), &mut |ir, stmt| {
                let var = self.stream(&stmt).map(|position| held[position]);
                ir.push(match (stmt, var) {
                    (Stmt::Let(reg, _), Some(var)) => Stmt::Let(reg, Op::Get(var)),
                    (Stmt::Store(_, value), Some(var)) => Stmt::Set(var, value),
                    (Stmt::Let(reg, Op::Compare(CompareOp::Lt, index, bound)), _)
                        if index == self.parallel.index[0].into()
                            && self.bounds.contains(&bound) =>
                    {
                        Stmt::Let(reg, Op::Cast(Value::bool(true)))
                    }
                    (other, _) => other,
                });
            });
        }
        for position in
            (0..self.streams.len()).filter(|&position| self.streams[position].is_written)
        {
            for (pointer, vars) in chunks(ir, position) {
                let values = vars.iter().map(|&var| ir.get(var)).collect();
                ir.push(Stmt::StorePack(pointer, values));
            }
        }
        ir.function.here = None;
    }
}

/// The type that a statement loads or stores.
fn moved(stmt: &Stmt) -> Option<Type> {
    match stmt {
        Stmt::Let(reg, Op::Load(_)) => Some(reg.ty),
        Stmt::Store(_, value) => Some(value.ty()),
        _ => None,
    }
}

/// Whether a loop's body has no loop, tells no other thread anything, and always reaches its end.
pub fn is_plain(body: &[Stmt]) -> bool {
    let is_special = |stmt: &Stmt| {
        stmt.is_loop()
            || is_barrier(stmt)
            || matches!(stmt, Stmt::Let(_, op) if op.has_effect())
            || matches!(stmt, Stmt::Fence(..) | Stmt::WarpBarrier(_) | Stmt::Note(_))
    };
    !contains(body, is_special) && !leaves_early(body)
}

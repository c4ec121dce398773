//! Gives a one-dimensional element loop 128-bit loads and stores, on a GPU.
//!
//! A thread takes a *pack* of neighbouring indices. For each view that the loop subscripts with its own index,
//! the pack's elements are loaded into variables by one wide load. The body then runs once for each element,
//! in the original order, and one wide store writes the variables back. In outline, for `f32`:
//!
//! ```text
//! y[i] = a * x[i]    =>    x0, x1, x2, x3 = x[i..i + 4]
//!                          y0 = a * x0; y1 = a * x1; y2 = a * x2; y3 = a * x3
//!                          y[i..i + 4] = y0, y1, y2, y3
//! ```
//!
//! A pack that is partial, misaligned or out of a view's bounds runs one element at a time instead.

use super::columns::Columns;
use super::rows;
use crate::inspect::{Definitions, accessed, contains, is_barrier, leaves_early, size};
use alpaka_ir::kernel::Staged;
use alpaka_ir::{
    Builder, CompareOp, High, Op, ParallelFor, Site, Space, Stmt, Type, Value, Var, Workers, walk,
};

pub const PACK_BYTES: usize = 16;

/// From this many statements on, a pack has two wide accesses to each view. Such a thread spends much of its time
/// computing, so one access in flight cannot saturate memory. Two also halve the cost of indices and checks.
const BUSY_BODY: usize = 36;

/// A longer body is compute-bound, and gains more from many threads than from packs.
const LONGEST_BODY: usize = 200;

/// The box of neighbouring elements that a GPU thread takes at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pack {
    /// Its extent along the first dimension.
    pub rows: usize,
    /// Along the last, if there are several.
    pub columns: usize,
}

impl Pack {
    /// One element.
    pub const SINGLE: Self = Self {
        rows: 1,
        columns: 1,
    };

    /// The two elements of a thread whose inner loops are [jammed](super::pairs).
    pub const PAIR: Self = Self {
        rows: 2,
        columns: 1,
    };

    /// The pack for this kernel: a single element if some element loop would not gain.
    pub(crate) fn of(staged: &Staged) -> Self {
        let (mut loops, mut has_others) = (Vec::new(), false);
        walk(&staged.function.body, &mut |stmt| match stmt {
            Stmt::High(High::ParallelFor(parallel_for))
                if parallel_for.workers == Workers::GridThreads =>
            {
                loops.push(parallel_for)
            }
            Stmt::High(High::ParallelFor(_)) => has_others = true,
            _ => {}
        });
        // Such a kernel shares a tile among the block's threads, which should be many.
        if has_others && contains(&staged.function.body, is_barrier) {
            return Self::SINGLE;
        }
        // Which thread gets a column depends on the buffers' alignment, so two loops might not agree on that.
        if let [only] = loops[..]
            && let Some(columns) = Columns::of(staged, only)
        {
            return Self {
                rows: columns.rows(),
                columns: columns.lanes(),
            };
        }
        let rows = loops.into_iter().try_fold(1, |most, parallel_for| {
            let own = match staged.rank {
                1 => Packs::of(staged, parallel_for)?.lanes(),
                _ => rows::count(parallel_for)?,
            };
            Some(own.max(most))
        });
        Self {
            rows: rows.unwrap_or(1),
            columns: 1,
        }
    }

    /// The pack in such a frame. One that is too narrow for a warp's groups gets single columns.
    pub fn within(self, frame: &[usize]) -> Self {
        const WARP: usize = 32;
        match frame.last() {
            Some(width) if width.is_multiple_of(WARP * self.columns) => self,
            _ => Self { columns: 1, ..self },
        }
    }
}

/// A view that the loop subscripts with its own index on every trip.
struct PackedView {
    base: Value,
    ty: Type,
    is_written: bool,
    site: Option<Site>,
}

/// The plan for giving one loop wide accesses.
pub struct Packs<'a> {
    parallel_for: &'a ParallelFor,
    definitions: Definitions,
    views: Vec<PackedView>,
    /// The loop's end and the lengths of the packed views. A pack is wide only if its indices are below all of them.
    bounds: Vec<Value>,
}

impl<'a> Packs<'a> {
    pub fn of(staged: &Staged, parallel_for: &'a ParallelFor) -> Option<Self> {
        let body = &parallel_for.body;
        let has_packs = contains(body, |stmt| {
            matches!(stmt, Stmt::LoadPack(..) | Stmt::StorePack(..))
        });
        if parallel_for.start != [Value::index(0)]
            || size(body) > LONGEST_BODY
            || has_packs
            || !is_plain(body)
        {
            return None;
        }
        let mut packs = Self {
            parallel_for,
            definitions: Definitions::of(body),
            views: Vec::new(),
            bounds: vec![parallel_for.end[0]],
        };
        for buffer in
            (staged.buffers.iter()).filter(|buffer| buffer.rank == 1 && !buffer.is_strided)
        {
            let [base, len] =
                [0, 1].map(|next| Value::Reg(staged.function.params[buffer.position + next]));
            let mut always = body.iter().filter(|stmt| packs.base(stmt) == Some(base));
            if let Some(ty) = always.clone().find_map(moved).filter(|ty| ty.size() >= 4) {
                packs.views.push(PackedView {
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
            let view = packs.view_of(stmt).map(|position| &packs.views[position]);
            match stmt {
                Stmt::Store(pointer, _) if pointer.ty() == Type::Ptr(Space::Global) => {
                    !view.is_some_and(|view| view.is_written)
                }
                // Any other load of writable memory could read an element whose new value is still in a variable.
                Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::Global) => {
                    view.is_none()
                }
                _ => false,
            }
        });
        (!misses_a_write && !packs.views.is_empty()).then_some(packs)
    }

    /// The number of elements in a pack.
    fn lanes(&self) -> usize {
        let lanes = || self.views.iter().map(|view| PACK_BYTES / view.ty.size());
        let (least, most) = (lanes().min().unwrap_or(1), lanes().max().unwrap_or(1));
        let body = &self.parallel_for.body;
        // Double the pack only if the body has no branch, since only then do its elements overlap in time, and if
        // all views have one element size, since more than two wide accesses to a view no longer coalesce.
        let gains = size(body) >= BUSY_BODY
            && least == most
            && body.iter().all(|stmt| stmt.bodies().next().is_none());
        if gains { 2 * most } else { most }
    }

    /// The view's pointer, if `stmt` loads or stores a whole element at the loop's index.
    fn base(&self, stmt: &Stmt) -> Option<Value> {
        match self.definitions.get(accessed(stmt)?)? {
            Op::Offset {
                base,
                index,
                stride,
                ..
            } if index == self.parallel_for.index[0].into()
                && stride == Value::index(moved(stmt)?.size()) =>
            {
                Some(base)
            }
            _ => None,
        }
    }

    fn view_of(&self, stmt: &Stmt) -> Option<usize> {
        let access = (self.base(stmt)?, moved(stmt)?);
        (self.views.iter()).position(|view| (view.base, view.ty) == access)
    }

    /// Emits the test of whether the pack that ends before index `next` is aligned and within all bounds.
    pub fn fit(&self, ir: &mut Builder, next: Value) -> Value {
        let mut addresses = Value::index(0);
        for view in &self.views {
            let address = ir.op(Type::U64, Op::Bitcast(view.base));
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
            .views
            .iter()
            .map(|view| (0..lanes).map(|_| ir.function.var(view.ty)).collect())
            .collect();
        let chunks = |ir: &mut Builder, position: usize| -> Vec<(Value, &[Var])> {
            let PackedView { base, ty, site, .. } = self.views[position];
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
        for position in 0..self.views.len() {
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
            ir.push(Stmt::Let(self.parallel_for.index[0], Op::Cast(index)));
            ir.rewrite(self.parallel_for.body.clone(), &mut |ir, stmt| {
                let var = self.view_of(&stmt).map(|position| held[position]);
                ir.push(match (stmt, var) {
                    (Stmt::Let(reg, _), Some(var)) => Stmt::Let(reg, Op::Get(var)),
                    (Stmt::Store(_, value), Some(var)) => Stmt::Set(var, value),
                    (Stmt::Let(reg, Op::Compare(CompareOp::Lt, index, bound)), _)
                        if index == self.parallel_for.index[0].into()
                            && self.bounds.contains(&bound) =>
                    {
                        Stmt::Let(reg, Op::Cast(Value::bool(true)))
                    }
                    (other, _) => other,
                });
            });
        }
        for position in (0..self.views.len()).filter(|&position| self.views[position].is_written) {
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

/// Whether a loop's body has no inner loop, does not communicate with other threads, and always reaches its end.
pub fn is_plain(body: &[Stmt]) -> bool {
    let is_special = |stmt: &Stmt| {
        stmt.is_loop()
            || is_barrier(stmt)
            || matches!(stmt, Stmt::Let(_, op) if op.has_effect())
            || matches!(stmt, Stmt::Fence(..) | Stmt::WarpBarrier(_) | Stmt::Note(_))
    };
    !contains(body, is_special) && !leaves_early(body)
}

//! Keeps a fault from hanging the threads that spin on the one that failed.
//!
//! A failed thread never releases its lock or publishes its result, and a shuffle from it gives an arbitrary
//! value. So a loop whose exit may depend on an atomic or a warp operation polls the fault record now and
//! then, and gives up if the launch has failed.

use crate::analysis::uniformity::Variation;
use crate::inspect::contains;
use alpaka_ir::{Builder, CompareOp, Op, Space, Stmt, Type, Value, Var};

/// A power of two. A poll reads global memory, so it must be rare enough not to slow a loop that ends normally.
const TRIPS_BETWEEN_LOOKS: u64 = 256;

/// Inserts the poll `look` into each loop of `body` that may wait for another thread. Returns whether
/// `body` has any atomic or warp operation.
pub fn watch(ir: &mut Builder, body: &mut [Stmt], look: &dyn Fn(&mut Builder)) -> bool {
    if !contains(body, hears_from_others) {
        return false;
    }
    let has_warp_barrier = contains(body, |stmt| matches!(stmt, Stmt::WarpBarrier(_)));
    let is_source = |stmt: &Stmt| match stmt {
        Stmt::Let(_, Op::Load(pointer)) if pointer.ty() == Type::Ptr(Space::Local) => true,
        Stmt::Let(_, Op::Load(pointer)) | Stmt::LoadPack(_, pointer) => {
            has_warp_barrier && matches!(pointer.ty(), Type::Ptr(Space::Shared | Space::Global))
        }
        other => hears_from_others(other),
    };
    let watcher = Watcher {
        heard: Variation::of(body, &[], &is_source),
        trips: ir.function.var(Type::U32),
        look,
    };
    ir.push(Stmt::Set(watcher.trips, Value::of(Type::U32, 0)));
    watcher.body(ir, body);
    true
}

/// Whether `stmt` is an atomic or a warp operation, through which a thread can get another's results.
pub fn hears_from_others(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::WarpBarrier(_)) || matches!(stmt, Stmt::Let(_, op) if op.has_effect())
}

struct Watcher<'a> {
    /// The values and the loops that depend on other threads.
    heard: Variation<'a>,
    trips: Var,
    look: &'a dyn Fn(&mut Builder),
}

impl Watcher<'_> {
    fn body(&self, ir: &mut Builder, body: &mut [Stmt]) {
        for stmt in body {
            let may_wait = match stmt {
                // Any such operation in the loop counts, even if the exit does not depend on it directly: one
                // thread may poll for its whole block, and pass the result on through shared memory.
                Stmt::Loop(_) => self.heard.ends(stmt) || stmt.any(&hears_from_others),
                _ => stmt.is_loop() && self.heard.reaches(stmt),
            };
            for body in stmt.bodies_mut() {
                self.body(ir, body);
                if may_wait {
                    body.splice(0..0, ir.nested(|ir| self.count_trip(ir)));
                }
            }
        }
    }

    fn count_trip(&self, ir: &mut Builder) {
        let [zero, one, last] =
            [0, 1, TRIPS_BETWEEN_LOOKS - 1].map(|bits| Value::of(Type::U32, bits));
        let trips = ir.get(self.trips);
        let trips = ir.add(trips, one);
        let trips = ir.and(trips, last);
        ir.push(Stmt::Set(self.trips, trips));
        let is_time = ir.compare(CompareOp::Eq, trips, zero);
        ir.when(is_time, self.look);
    }
}

//! Keeps a fault from hanging the threads that wait for the one that failed.
//!
//! That thread will never release its lock or publish its result, and the lanes of its warp get any
//! value from it. So a loop that an atomic or a warp operation can keep going looks, now and then,
//! whether the launch has failed.

use crate::analysis::uniformity::Variation;
use crate::inspect::contains;
use alpaka_ir::{Builder, CompareOp, Op, Space, Stmt, Type, Value, Var};

/// A power of two. A look goes to the device's memory, and should not slow a loop that ends.
const TRIPS_BETWEEN_LOOKS: u64 = 256;

/// Puts `look` into each such loop of `body`, and says whether its threads hear from each other at all.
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

fn hears_from_others(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::WarpBarrier(_)) || matches!(stmt, Stmt::Let(_, op) if op.has_effect())
}

struct Watcher<'a> {
    heard: Variation<'a>,
    trips: Var,
    look: &'a dyn Fn(&mut Builder),
}

impl Watcher<'_> {
    fn body(&self, ir: &mut Builder, body: &mut [Stmt]) {
        for stmt in body {
            let may_wait = match stmt {
                // One thread may listen for its block, and pass the news on through shared memory.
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

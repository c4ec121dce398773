//! Drops the barriers that order nothing.
//!
//! A barrier is needed if an access since the last one and an access before the next one may touch the same
//! memory, and one of them writes. All writable buffers count as one memory, and each shared region as its own.
//! The usual case is the barrier at the end of a loop over frames, once the launch has a block for each frame.

use crate::inspect::{accessed, is_barrier, regions_of_pointers};
use alpaka_ir::{Function, High, Label, Op, Order, RegionId, Space, Stmt, Value, WarpOp, walk};
use std::collections::HashMap;
use std::ops::BitOr;

/// Sets of memories. The first bit stands for the buffers, and regions share the others.
#[derive(Clone, Copy, Default)]
struct Accesses {
    reads: u64,
    writes: u64,
}

impl Accesses {
    /// For what may depend on any barrier, or pass its order on to other blocks.
    const ALL: Self = Self {
        reads: u64::MAX,
        writes: u64::MAX,
    };

    fn conflicts(self, other: Self) -> bool {
        self.writes & (other.reads | other.writes) | self.reads & other.writes != 0
    }
}

impl BitOr for Accesses {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            reads: self.reads | other.reads,
            writes: self.writes | other.writes,
        }
    }
}

pub fn drop_idle(mut function: Function) -> Function {
    let mut flow = Flow {
        regions: regions_of_pointers(&function.body),
        at_labels: HashMap::new(),
        ahead: Vec::new(),
    };
    flow.look_ahead(&function.body, Accesses::default());
    flow.at_labels.clear();
    flow.prune(&mut function.body, Accesses::default());
    function
}

struct Flow {
    regions: HashMap<Value, RegionId>,
    /// What is known at the end of each block, in the direction of the walk.
    at_labels: HashMap<Label, Accesses>,
    /// For each barrier, from the last to the first, the accesses up to the next one.
    ahead: Vec<Accesses>,
}

impl Flow {
    /// The accesses of the statement itself.
    fn own(&self, stmt: &Stmt) -> Accesses {
        let memories = match (stmt, accessed(stmt)) {
            (Stmt::Fence(..) | Stmt::Let(_, Op::Warp(WarpOp::Active)), _) => return Accesses::ALL,
            (Stmt::Let(_, Op::Atomic { order, .. }), _) if *order != Order::Relaxed => {
                return Accesses::ALL;
            }
            (Stmt::High(High::GridBarrier) | Stmt::Matrix(_), _) => return Accesses::ALL,
            (Stmt::High(High::Print(..)), _) => 1,
            (_, None) => 0,
            (_, Some(pointer)) => match (pointer.ty().space(), self.regions.get(&pointer)) {
                (Some(Space::Global), _) => 1,
                (Some(Space::Shared), Some(region)) => 2 << (region.0 % 63),
                (Some(Space::Shared), None) => !1,
                _ => 0,
            },
        };
        let only_reads = matches!(stmt, Stmt::Let(_, Op::Load(_)) | Stmt::LoadPack(..));
        Accesses {
            reads: memories,
            writes: if only_reads { 0 } else { memories },
        }
    }

    /// What an earlier or a later trip may do, if `stmt` is a loop.
    fn of_other_trips(&self, stmt: &Stmt) -> Accesses {
        let mut all = Accesses::default();
        for body in stmt.bodies().filter(|_| stmt.is_loop()) {
            walk(body, &mut |stmt| all = all | self.own(stmt));
        }
        all
    }

    /// Takes the accesses from the end of `body` to a barrier, and gives those from its start.
    fn look_ahead(&mut self, body: &[Stmt], mut ahead: Accesses) -> Accesses {
        for stmt in body.iter().rev() {
            ahead = match stmt {
                _ if is_barrier(stmt) => {
                    self.ahead.push(ahead);
                    Accesses::default()
                }
                Stmt::Leave(label) => self.at_labels[label],
                Stmt::If(_, then, otherwise) => {
                    self.look_ahead(otherwise, ahead) | self.look_ahead(then, ahead)
                }
                Stmt::Block(label, inner) => {
                    self.at_labels.insert(*label, ahead);
                    self.look_ahead(inner, ahead)
                }
                _ => {
                    // The next trip may also jump out of the loop.
                    let mut later = ahead | self.of_other_trips(stmt);
                    stmt.bodies().for_each(|body| {
                        walk(body, &mut |stmt| {
                            if let Stmt::Leave(label) = stmt {
                                later = later | self.at_labels.get(label).copied().unwrap_or(later);
                            }
                        })
                    });
                    let inner = stmt
                        .bodies()
                        .next()
                        .map(|body| self.look_ahead(body, later));
                    ahead | self.own(stmt) | inner.unwrap_or_default()
                }
            };
        }
        ahead
    }

    /// Takes the accesses since a barrier at the start of `body`, and gives those at its end.
    fn prune(&mut self, body: &mut Vec<Stmt>, mut behind: Accesses) -> Accesses {
        body.retain_mut(|stmt| {
            if is_barrier(stmt) {
                let ahead = self.ahead.pop().unwrap_or(Accesses::ALL);
                if *stmt == Stmt::Barrier && !behind.conflicts(ahead) {
                    return false;
                }
                behind = Accesses::default();
                return true;
            }
            let earlier = behind | self.own(stmt) | self.of_other_trips(stmt);
            behind = match stmt {
                Stmt::Leave(label) => {
                    let at_end = self.at_labels.entry(*label).or_default();
                    *at_end = *at_end | behind;
                    Accesses::default()
                }
                Stmt::If(_, then, otherwise) => {
                    self.prune(then, behind) | self.prune(otherwise, behind)
                }
                Stmt::Block(label, inner) => {
                    self.prune(inner, behind) | self.at_labels.remove(label).unwrap_or_default()
                }
                _ => {
                    stmt.bodies_mut()
                        .for_each(|body| _ = self.prune(body, earlier));
                    earlier
                }
            };
            true
        });
        behind
    }
}

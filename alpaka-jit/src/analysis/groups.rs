//! Finds accesses whose lanes are interleaved in memory, such as those to the fields of neighbouring structs.
//!
//! Each alone uses a part of several vectors. Together they use the whole of those, and can share them.

use super::writes::may_alias;
use super::{Definitions, Divergence, Patterns};
use alpaka_ir::{BinaryOp, High, Op, Space, Stmt, Type, Value};

/// How many statements after a group's first are searched, so that the work stays linear in the size of the kernel.
const FARTHEST: usize = 2048;

/// How many definitions deep an index is searched for its constant term.
const DEEPEST: usize = 6;

/// One access of a group.
pub struct Member {
    /// That of its statement, counted from the group's first.
    pub position: usize,
    pub pointer: Value,
    /// For each lane, the bytes from the first lane of the group's first access.
    pub distances: Vec<i64>,
}

/// A first lane, as a constant and a sum of products.
#[derive(Default)]
struct Sum {
    constant: u64,
    products: Vec<(Value, Value)>,
}

pub struct Grouper<'a> {
    pub definitions: &'a Definitions,
    pub divergence: &'a Divergence,
    pub patterns: &'a Patterns,
    pub lanes: usize,
}

/// The pointer and the type of a load or a store, and whether it stores.
fn access(stmt: &Stmt) -> Option<(Value, Type, bool)> {
    match *stmt {
        Stmt::Let(reg, Op::Load(pointer)) => Some((pointer, reg.ty, false)),
        Stmt::Store(pointer, value) => Some((pointer, value.ty(), true)),
        _ => None,
    }
}

fn ends(distances: &[i64]) -> [i64; 2] {
    let each = distances.iter();
    each.fold([i64::MAX, i64::MIN], |[low, high], &bytes| {
        [low.min(bytes), high.max(bytes)]
    })
}

impl Grouper<'_> {
    /// The group that starts with the first of `stmts`. Its loads can all move up to the first, and its
    /// stores down to the last.
    pub fn group(&self, stmts: &[Stmt]) -> Option<Vec<Member>> {
        let (leader, ty, stores) = access(stmts.first()?)?;
        let (distances, origin) = (self.distances(leader, ty)?, self.first_lane(leader));
        let [mut low, mut high] = ends(&distances);
        let mut members = vec![Member {
            position: 0,
            pointer: leader,
            distances,
        }];
        for (position, stmt) in stmts.iter().enumerate().take(FARTHEST).skip(1) {
            let Some((pointer, own_ty, is_store)) = access(stmt) else {
                match stmt {
                    Stmt::Let(_, op) if !op.has_effect() => continue,
                    Stmt::Set(..) => continue,
                    // After a fault, what the outputs hold is unspecified.
                    Stmt::High(High::Check(_)) if stores => continue,
                    _ => break,
                }
            };
            let is_alike = is_store == stores && own_ty.size() == ty.size();
            let distances = is_alike
                .then(|| self.distances_from(&origin, pointer, ty))
                .flatten();
            match distances.map(|distances| (ends(&distances), distances)) {
                Some(([least, most], distances)) if least <= high && low <= most => {
                    (low, high) = (low.min(least), high.max(most));
                    members.push(Member {
                        position,
                        pointer,
                        distances,
                    });
                }
                _ if (stores || is_store) && may_alias(leader, pointer, self.definitions) => break,
                _ => {}
            }
        }
        Some(members).filter(|members| members.len() > 1)
    }

    /// The bytes from the pointer's first lane to each, if those are known and leave gaps or change the order.
    fn distances(&self, pointer: Value, ty: Type) -> Option<Vec<i64>> {
        let evenly =
            |stride: i64| (0..self.lanes as i64).map(move |lane| lane.wrapping_mul(stride));
        let distances: Vec<_> = match self.divergence.form(pointer).stride() {
            _ if pointer.ty() == Type::Ptr(Space::Local) => return None,
            Some(0) => return None,
            Some(stride) => evenly(stride).collect(),
            None => self.patterns.get(pointer)?.distances().collect(),
        };
        let is_plain = distances.iter().copied().eq(evenly(ty.size() as i64));
        (!is_plain).then_some(distances)
    }

    fn distances_from(&self, origin: &Sum, pointer: Value, ty: Type) -> Option<Vec<i64>> {
        let own = Some(self.first_lane(pointer)).filter(|own| own.products == origin.products)?;
        let apart = own.constant.wrapping_sub(origin.constant).cast_signed();
        let distances = self.distances(pointer, ty)?.into_iter();
        Some(distances.map(|bytes| bytes.wrapping_add(apart)).collect())
    }

    fn first_lane(&self, mut pointer: Value) -> Sum {
        let mut sum = Sum::default();
        while let Some(Op::Offset {
            base,
            index,
            stride,
            ..
        }) = self.definitions.get(pointer)
        {
            match stride.known() {
                Some(bytes) => self.add(&mut sum, index, bytes, DEEPEST),
                None => sum.products.push((index, stride)),
            }
            pointer = base;
        }
        sum.products.push((pointer, Value::index(1)));
        sum
    }

    /// Adds `factor` times the first lane of a `U64`.
    fn add(&self, sum: &mut Sum, term: Value, factor: u64, depth: usize) {
        let pattern = self
            .patterns
            .get(term)
            .filter(|pattern| pattern.shared_bits == 0);
        if let Some(bits) = term.known().or(pattern.map(|pattern| pattern.own[0])) {
            sum.constant = sum.constant.wrapping_add(bits.wrapping_mul(factor));
            return;
        }
        match self.definitions.get(term).filter(|_| depth > 0) {
            Some(Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub), a, b)) => {
                let signed = if op == BinaryOp::Add {
                    factor
                } else {
                    factor.wrapping_neg()
                };
                self.add(sum, a, factor, depth - 1);
                self.add(sum, b, signed, depth - 1);
            }
            Some(Op::Binary(BinaryOp::Mul, a, Value::Const(b))) => {
                self.add(sum, a, factor.wrapping_mul(b.bits()), depth - 1);
            }
            _ => sum.products.push((term, Value::of(Type::U64, factor))),
        }
    }
}

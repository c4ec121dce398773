//! Removes redundant loads, and merges adjacent accesses to buffers.
//!
//! A read-only element is loaded only once. Accesses to adjacent addresses become one wide access if they are
//! known to be aligned, as the fields of a `#[repr(align(16))]` struct are. In outline:
//!
//! ```text
//! a = load p; b = load p + 4; c = load p + 8; d = load p + 12    =>    a, b, c, d = load p
//! ```

use crate::inspect::{Definitions, accessed};
use alpaka_ir::kernel::Staged;
use alpaka_ir::{BinaryOp, Function, Op, Reg, Space, Stmt, Type, Value};
use std::collections::HashMap;

/// The bytes of a wide access, the widest first.
const WIDTHS: [u64; 2] = [16, 8];

/// The most accesses that are considered for merging at once, so that the work stays linear in the size of the kernel.
const LONGEST_RUN: usize = 64;

/// How many definitions deep an address is searched for its alignment.
const DEEPEST: usize = 8;

/// For each parameter, how many low bits of its address or stride are zero. The list starts at the last
/// parameter, because lowering replaces the first ones with fewer.
pub struct Alignments(Vec<u32>);

impl Alignments {
    pub fn of(staged: &Staged) -> Self {
        let mut zeros = vec![0; staged.function.params.len()];
        for buffer in &staged.buffers {
            let first_stride = buffer.position + 1 + buffer.rank;
            for position in (first_stride..first_stride + buffer.rank - 1).chain([buffer.position])
            {
                zeros[position] = buffer.align.trailing_zeros();
            }
        }
        zeros.reverse();
        Self(zeros)
    }
}

pub fn combine(mut function: Function, alignments: &Alignments) -> Function {
    let params = function.params.iter().rev().copied();
    let merger = Merger {
        definitions: Definitions::of(&function.body),
        params: params.zip(alignments.0.iter().copied()).collect(),
    };
    reuse(&mut function.body, &mut HashMap::new());
    merger.body(&mut function.body);
    function
}

/// Replaces each read-only load by an earlier load of the same pointer, if one is in scope.
fn reuse(body: &mut [Stmt], loaded: &mut HashMap<(Value, Type), Reg>) {
    let mut own = Vec::new();
    for stmt in body {
        stmt.bodies_mut().for_each(|body| reuse(body, loaded));
        if let Stmt::Let(reg, Op::Load(pointer)) = *stmt
            && pointer.ty() == Type::Ptr(Space::ReadOnly)
        {
            let key = (pointer, reg.ty);
            if let Some(&earlier) = loaded.get(&key) {
                *stmt = Stmt::Let(reg, Op::Cast(earlier.into()));
            } else {
                loaded.insert(key, reg);
                own.push(key);
            }
        }
    }
    own.iter().for_each(|key| _ = loaded.remove(key));
}

/// A load or a store of one number in a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    base: Value,
    bytes: u64,
    ty: Type,
    is_store: bool,
}

struct Merger {
    definitions: Definitions,
    params: HashMap<Reg, u32>,
}

impl Merger {
    fn body(&self, body: &mut Vec<Stmt>) {
        let mut kept: Vec<_> = std::mem::take(body).into_iter().map(Some).collect();
        // A run is a sequence of accesses that may be reordered: any loads, or stores at different offsets from
        // one base. Any other statement ends it, except pure arithmetic.
        let mut run: Vec<(Access, usize)> = Vec::new();
        for position in 0..kept.len() {
            let Some(stmt) = &mut kept[position] else {
                continue;
            };
            stmt.bodies_mut().for_each(|body| self.body(body));
            if matches!(stmt, Stmt::Let(_, op) if op.is_pure()) {
                continue;
            }
            let access = self.access(stmt);
            let commutes = |next: Access| {
                run.iter().all(|(earlier, _)| match next.is_store {
                    false => !earlier.is_store,
                    true => {
                        *earlier != next
                            && *earlier
                                == Access {
                                    bytes: earlier.bytes,
                                    ..next
                                }
                    }
                })
            };
            if !access.is_some_and(commutes) || run.len() == LONGEST_RUN {
                self.merge(std::mem::take(&mut run), &mut kept);
            }
            run.extend(access.map(|access| (access, position)));
        }
        self.merge(run, &mut kept);
        body.extend(kept.into_iter().flatten());
    }

    fn access(&self, stmt: &Stmt) -> Option<Access> {
        let (pointer, ty, is_store) = match *stmt {
            Stmt::Let(reg, Op::Load(pointer)) => (pointer, reg.ty, false),
            Stmt::Store(pointer, value) => (pointer, value.ty(), true),
            _ => return None,
        };
        let (base, bytes) = match self.definitions.get(pointer) {
            Some(Op::Offset {
                base,
                index: Value::Const(index),
                stride: Value::Const(stride),
                ..
            }) => (base, index.bits().wrapping_mul(stride.bits())),
            _ => (pointer, 0),
        };
        let is_buffer = matches!(pointer.ty(), Type::Ptr(Space::Global | Space::ReadOnly));
        (is_buffer && ty.size() >= 4).then_some(Access {
            base,
            bytes,
            ty,
            is_store,
        })
    }

    /// Merges each group of accesses in `run` that covers an aligned 16 or 8 bytes.
    fn merge(&self, run: Vec<(Access, usize)>, body: &mut [Option<Stmt>]) {
        let mut open: HashMap<_, _> = run.iter().copied().collect();
        for (width, &(first, _)) in WIDTHS
            .iter()
            .flat_map(|&width| run.iter().map(move |entry| (width, entry)))
        {
            let size = first.ty.size() as u64;
            if size >= width
                || first.bytes % width != 0
                || self.zeros(first.base, DEEPEST) < width.ilog2()
            {
                continue;
            }
            let lanes = (0..width / size).map(|lane| Access {
                bytes: first.bytes.wrapping_add(lane * size),
                ..first
            });
            let positions = lanes.clone().map(|lane| open.get(&lane).copied());
            if let Some(positions) = positions.collect::<Option<Vec<_>>>()
                && join(&positions, body).is_some()
            {
                lanes.for_each(|lane| _ = open.remove(&lane));
            }
        }
    }

    /// How many low bits of an integer or an address are known to be zero.
    fn zeros(&self, value: Value, depth: usize) -> u32 {
        let of = |value| self.zeros(value, depth - 1);
        let zeros = match (value, self.definitions.get(value), depth) {
            (Value::Const(constant), ..) => constant.bits().trailing_zeros(),
            (Value::Reg(reg), None, _) => self.params.get(&reg).copied().unwrap_or(0),
            (_, Some(op), 1..) => match op {
                Op::Offset {
                    base,
                    index,
                    stride,
                    ..
                } => of(base).min(of(index) + of(stride)),
                Op::Binary(BinaryOp::Add | BinaryOp::Sub, a, b) => of(a).min(of(b)),
                Op::Binary(BinaryOp::Mul, a, b) => of(a) + of(b),
                Op::Cast(a) if a.ty().is_int() => of(a),
                _ => 0,
            },
            _ => 0,
        };
        zeros.min(u64::BITS)
    }
}

/// Puts one access in place of those at `positions`, which are in the order of their addresses.
fn join(positions: &[usize], body: &mut [Option<Stmt>]) -> Option<()> {
    let pointer = accessed(body[positions[0]].as_ref()?)?;
    let (mut regs, mut values) = (Vec::new(), Vec::new());
    for &position in positions {
        match body[position] {
            Some(Stmt::Let(reg, _)) => regs.push(reg),
            Some(Stmt::Store(_, value)) => values.push(value),
            _ => return None,
        }
    }
    let (position, wide) = if regs.is_empty() {
        (*positions.iter().max()?, Stmt::StorePack(pointer, values))
    } else {
        // The wide load takes the place of the earliest load. That must be the one with the lowest address,
        // because its pointer may not be defined any earlier.
        let is_first = |&first: &usize| positions.iter().all(|&other| first <= other);
        (
            Some(positions[0]).filter(is_first)?,
            Stmt::LoadPack(regs, pointer),
        )
    };
    positions.iter().for_each(|&position| body[position] = None);
    body[position] = Some(wide);
    Some(())
}

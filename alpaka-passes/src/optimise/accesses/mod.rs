//! Merges adjacent accesses to buffers.
//!
//! They become one wide access if they are known to be aligned, as the fields of a struct of 16 bytes are in
//! nearly every launch. In outline:
//!
//! ```text
//! a = load p; b = load p + 4; c = load p + 8; d = load p + 12    =>    a, b, c, d = load p
//! ```

mod alignments;
mod words;

pub use alignments::Alignments;

use crate::edit::reopen;
use crate::inspect::Definitions;
use alpaka_ir::{BinaryOp, Builder, Function, Op, Reg, Space, Stmt, Type, Value};
use std::collections::HashMap;

/// The bytes of a wide access, the widest first.
const WIDTHS: [u64; 2] = [16, 8];

/// The most accesses that are considered for merging at once, so that the work stays linear in the size of the kernel.
const LONGEST_RUN: usize = 64;

/// How many definitions deep an address is searched for its alignment.
const DEEPEST: usize = 8;

/// `zeros` is from [`Alignments::zeros`]. With `reads_words`, narrow loads may become those of [`words`].
pub fn combine(function: Function, zeros: &[u32], reads_words: bool) -> Function {
    let params = function
        .params
        .iter()
        .copied()
        .zip(zeros.iter().copied())
        .collect();
    let (ir, mut body) = reopen(function);
    let mut merger = Merger {
        ir,
        definitions: Definitions::of(&body),
        params,
        reads_words,
    };
    merger.body(&mut body);
    merger.ir.extend(body);
    merger.ir.finish()
}

/// A load or a store of one number in a buffer.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Access {
    base: Value,
    bytes: u64,
    /// The unsigned type of its size.
    ty: Type,
    is_store: bool,
}

struct Merger {
    ir: Builder,
    reads_words: bool,
    definitions: Definitions,
    params: HashMap<Reg, u32>,
}

impl Merger {
    fn body(&mut self, body: &mut Vec<Stmt>) {
        let mut kept: Vec<_> = std::mem::take(body)
            .into_iter()
            .map(|stmt| vec![stmt])
            .collect();
        // A run is a sequence of accesses that may be reordered: any loads, or stores at different offsets from
        // one base. Any other statement ends it, except arithmetic on registers and variables.
        let mut run: Vec<(Access, usize)> = Vec::new();
        for position in 0..kept.len() {
            let [stmt] = &mut kept[position][..] else {
                continue;
            };
            stmt.bodies_mut().for_each(|body| self.body(body));
            if matches!(stmt, Stmt::Set(..) | Stmt::Let(_, Op::Get(_)))
                || matches!(stmt, Stmt::Let(_, op) if op.is_pure())
            {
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
        let is_in_words =
            self.reads_words && ty.is_int() && pointer.ty() == Type::Ptr(Space::ReadOnly);
        (is_buffer && (ty.size() >= 4 || is_in_words)).then(|| Access {
            base,
            bytes,
            ty: ty.unsigned(),
            is_store,
        })
    }

    /// Merges each group of accesses in `run` that covers an aligned 16 or 8 bytes.
    fn merge(&mut self, run: Vec<(Access, usize)>, body: &mut [Vec<Stmt>]) {
        let mut open: HashMap<_, _> = run.iter().copied().collect();
        for (width, &(first, _)) in WIDTHS
            .iter()
            .flat_map(|&width| run.iter().map(move |entry| (width, entry)))
        {
            let size = first.ty.size() as u64;
            if !(4..width).contains(&size)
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
            if let Some(positions) = positions.collect::<Option<Vec<_>>>() {
                self.ir.function.here = self.ir.function.site_of(&body[positions[0]][0]);
                join(&mut self.ir.function, first, &positions, body);
                lanes.for_each(|lane| _ = open.remove(&lane));
            }
        }
        let mut narrow = Vec::from_iter(run.into_iter().filter(|(access, _)| access.ty.size() < 4));
        narrow.sort_by_key(|(access, _)| access.bytes.cast_signed());
        for (first, _) in narrow {
            self.merge_narrow(first, &mut open, body);
        }
    }

    /// Merges the narrow loads from `first` on, as far as they have no gap and make whole words.
    fn merge_narrow(
        &mut self,
        first: Access,
        open: &mut HashMap<Access, usize>,
        body: &mut [Vec<Stmt>],
    ) {
        let size = first.ty.size();
        let lanes = (0..).map(|lane: u64| Access {
            bytes: first.bytes.wrapping_add(lane * size as u64),
            ..first
        });
        let mut positions =
            Vec::from_iter(lanes.clone().map_while(|lane| open.get(&lane).copied()));
        positions.truncate(positions.len() * size / words::BYTES * words::BYTES / size);
        let is_aligned = first.bytes.is_multiple_of(words::BYTES as u64)
            && self.zeros(first.base, DEEPEST) >= words::BYTES.ilog2();
        // Without alignment it takes one more load.
        let least = if is_aligned { 2 } else { 4 };
        let Some(&earliest) = positions.iter().min().filter(|_| positions.len() >= least) else {
            return;
        };
        self.ir.function.here = self.ir.function.site_of(&body[earliest][0]);
        let loads = positions
            .iter()
            .flat_map(|&position| std::mem::take(&mut body[position]));
        let results = Vec::from_iter(loads.map(|load| load.defines()[0]));
        body[earliest] = self.ir.nested(|ir| {
            let start = ir.offset(
                first.base,
                Value::of(Type::U64, first.bytes),
                Value::index(1),
            );
            words::load(ir, start, is_aligned, &results);
        });
        lanes
            .take(results.len())
            .for_each(|lane| _ = open.remove(&lane));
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

/// Puts one access in place of those at `positions`, which are in the order of their addresses from `first`.
fn join(function: &mut Function, first: Access, positions: &[usize], body: &mut [Vec<Stmt>]) {
    // The pointer to the lowest address may not be defined yet where the earliest load is.
    let pointer = function.reg(first.base.ty());
    let address = Op::Offset {
        base: first.base,
        index: Value::of(Type::U64, first.bytes),
        stride: Value::index(1),
        confined: false,
    };
    // The lanes of a wide access have one type, and the fields of a struct may not.
    let lanes = Vec::from_iter(positions.iter().map(|_| function.reg(first.ty)));
    let mut joined = vec![Stmt::Let(pointer, address)];
    joined.extend((!first.is_store).then(|| Stmt::LoadPack(lanes.clone(), pointer.into())));
    for (&position, &lane) in positions.iter().zip(&lanes) {
        joined.extend(body[position].pop().map(|access| match access {
            Stmt::Store(_, value) => Stmt::Let(lane, Op::Bitcast(value)),
            load => Stmt::Let(load.defines()[0], Op::Bitcast(lane.into())),
        }));
    }
    let place = if first.is_store {
        joined.push(Stmt::StorePack(
            pointer.into(),
            lanes.into_iter().map(Value::from).collect(),
        ));
        positions.iter().max()
    } else {
        positions.iter().min()
    };
    body[*place.expect("a wide access has lanes")] = joined;
}

//! Proves that each element of each writable view is reached by one block only.
//!
//! Then plain loads and stores are sound on the CPU, and LLVM may vectorise them. The proof is that
//! all the accesses to a view start with the same subscripts, from which the block follows.

use super::{Definitions, accessed};
use crate::ir::{BinaryOp, High, Op, Reg, Space, Stmt, Type, Value, Workers, walk};
use crate::stage::{BlockShape, Geometry, Staged};
use std::collections::HashMap;

/// What one subscript tells about the block that computed it.
#[derive(Clone, Copy, PartialEq)]
struct Key {
    workers: Workers,
    dimension: usize,
    /// The start of the shared loop.
    start: Value,
    /// The subscript is `index * scale + shift`, plus something below `scale`.
    scale: Value,
    shift: Value,
}

struct Analysis<'a> {
    definitions: Definitions,
    params: &'a [Reg],
    frame: Vec<Value>,
    /// The indices of the loops that are shared among blocks.
    indices: HashMap<Value, Key>,
    /// The bounds of all loops' indices.
    ends: HashMap<Value, Value>,
}

pub fn writes_stay_apart(staged: &Staged) -> bool {
    let function = &staged.function;
    let mut analysis = Analysis {
        definitions: Definitions::of(&function.body),
        params: &function.params,
        frame: Geometry::of(function, staged.rank).frame,
        indices: HashMap::new(),
        ends: HashMap::new(),
    };
    // The CPU always reaches device-global variables atomically.
    let globals = &function.params[function.params.len() - staged.implicit.len()..];
    let (mut patterns, mut atomic_roots, mut proved) = (HashMap::new(), Vec::new(), true);
    walk(&function.body, &mut |stmt| {
        analysis.note_loop(stmt);
        let Some(pointer) =
            accessed(stmt).filter(|pointer| pointer.ty() == Type::Ptr(Space::Global))
        else {
            return;
        };
        let root = analysis.definitions.root(pointer);
        let buffer = staged
            .buffers
            .iter()
            .find(|buffer| root == function.params[buffer.position].into());
        // A wide access stands beside single ones to the same elements, and those say more.
        if matches!(stmt, Stmt::LoadPack(..) | Stmt::StorePack(..))
            || globals.iter().any(|&global| root == global.into())
        {
            return;
        }
        if matches!(stmt, Stmt::Let(_, Op::Atomic { .. })) {
            return atomic_roots.push(buffer.map(|_| root));
        }
        let pattern = buffer.and_then(|buffer| analysis.pattern(pointer, buffer.rank, staged.rank));
        proved &= pattern.is_some()
            && *patterns.entry(root).or_insert_with(|| pattern.clone()) == pattern;
    });
    let meets_plain = |root: &Option<Value>| {
        root.map_or(!patterns.is_empty(), |root| patterns.contains_key(&root))
    };
    proved && !atomic_roots.iter().any(meets_plain)
}

impl Analysis<'_> {
    fn note_loop(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::High(High::For(counted)) => {
                self.ends.insert(counted.index.into(), counted.end);
            }
            Stmt::High(High::Share(share)) => {
                for (dimension, &index) in share.index.iter().enumerate() {
                    let start = share.start[dimension];
                    self.ends.insert(index.into(), share.end[dimension]);
                    if share.workers != Workers::BlockThreads && self.is_uniform(start) {
                        self.indices.insert(
                            index.into(),
                            Key {
                                workers: share.workers,
                                dimension,
                                start,
                                scale: Value::index(1),
                                shift: Value::index(0),
                            },
                        );
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether all the threads of a launch compute the same value.
    fn is_uniform(&self, value: Value) -> bool {
        let arguments = &self.params[Geometry::PARTS * self.frame.len()..];
        matches!(value, Value::Const(_))
            || matches!(value, Value::Reg(reg) if arguments.contains(&reg))
    }

    /// The keys of the view's subscripts, up to the one that settles the block.
    fn pattern(
        &self,
        mut pointer: Value,
        view_rank: usize,
        launch_rank: usize,
    ) -> Option<Vec<Option<Key>>> {
        let mut steps = Vec::new();
        while let Some(Op::Offset {
            base,
            index,
            confined,
            ..
        }) = self.definitions.get(pointer)
        {
            steps.push(confined.then_some(index));
            pointer = base;
        }
        let mut keys: Vec<Option<Key>> = Vec::new();
        for step in steps.into_iter().rev().take(view_rank) {
            keys.push(self.key(step?));
            let settles = |workers| {
                (0..launch_rank).all(|dimension| {
                    keys.iter()
                        .flatten()
                        .any(|key| key.workers == workers && key.dimension == dimension)
                })
            };
            if settles(Workers::GridThreads) || settles(Workers::GridBlocks) {
                return Some(keys);
            }
        }
        None
    }

    fn key(&self, subscript: Value) -> Option<Key> {
        if let Some(&key) = self.indices.get(&subscript) {
            return Some(key);
        }
        match self.definitions.get(subscript)? {
            Op::Cast(index) if subscript.ty() == Type::U64 => self.indices.get(&index).copied(),
            Op::Binary(BinaryOp::Add, a, b) if subscript.ty() == Type::U64 => {
                self.sum(a, b).or_else(|| self.sum(b, a))
            }
            _ => self.origin(subscript),
        }
    }

    /// A shared index times a number for which that cannot wrap: a frame's origin, or a pack's.
    fn origin(&self, value: Value) -> Option<Key> {
        let Op::Binary(BinaryOp::Mul, index, scale) = self.definitions.get(value)? else {
            return None;
        };
        let key = *self.indices.get(&index)?;
        let fits = |bound: u64| {
            scale
                .known()
                .is_some_and(|scale| scale > 0 && scale.checked_mul(bound).is_some())
        };
        let cannot_wrap = match (key.workers, self.definitions.get(*self.ends.get(&index)?)) {
            // The host refuses launches with more frames, or with more indices than fit.
            (Workers::GridBlocks, _) => {
                scale == self.frame[key.dimension] || fits(BlockShape::MOST_FRAMES as u64)
            }
            (_, Some(Op::Binary(BinaryOp::Min, _, Value::Const(bound)))) => fits(bound.bits()),
            _ => false,
        };
        (cannot_wrap && value.ty() == Type::U64).then_some(Key { scale, ..key })
    }

    fn sum(&self, a: Value, b: Value) -> Option<Key> {
        if let Some(&key) = self.indices.get(&a) {
            return self.is_uniform(b).then_some(Key { shift: b, ..key });
        }
        let (key, end) = (
            self.origin(a)?,
            b.known()
                .and_then(|known| known.checked_add(1))
                .map(|end| Value::of(Type::U64, end))
                .or(self.ends.get(&b).copied())?,
        );
        let stays_inside = end == key.scale
            || end
                .known()
                .zip(key.scale.known())
                .is_some_and(|(end, scale)| end <= scale);
        stays_inside.then_some(key)
    }
}

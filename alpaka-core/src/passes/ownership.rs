//! Proves that each element of each writable view is reached by one block only.
//!
//! Then plain loads and stores are sound on the CPU, and LLVM may vectorise them. The proof is that
//! all the accesses to a view start with the same subscripts, from which the block follows.

use super::{Definitions, accessed};
use crate::ir::{BinaryOp, High, Op, Reg, Space, Stmt, Type, Value, Workers, walk};
use crate::stage::{Geometry, Staged};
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
    /// The bounds of the indices of other loops.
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
    let mut patterns = HashMap::new();
    let mut proved = true;
    walk(&function.body, &mut |stmt| {
        analysis.note_loop(stmt);
        let is_atomic = matches!(stmt, Stmt::Let(_, Op::Atomic { .. }));
        if let Some(pointer) =
            accessed(stmt).filter(|pointer| pointer.ty() == Type::Ptr(Space::Global) && !is_atomic)
        {
            let root = analysis.definitions.root(pointer);
            let rank = staged
                .buffers
                .iter()
                .find(|buffer| root == function.params[buffer.position].into())
                .map(|buffer| buffer.rank);
            let pattern = rank.and_then(|rank| analysis.pattern(pointer, rank, staged.rank));
            proved &= pattern.is_some()
                && *patterns.entry(root).or_insert_with(|| pattern.clone()) == pattern;
        }
    });
    proved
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
                    if share.workers == Workers::BlockThreads {
                        self.ends.insert(index.into(), share.end[dimension]);
                    } else if self.is_uniform(start) {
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

    /// A frame's index times its extent. The host refuses launches for which that could wrap.
    fn origin(&self, value: Value) -> Option<Key> {
        let Op::Binary(BinaryOp::Mul, index, scale) = self.definitions.get(value)? else {
            return None;
        };
        let key = *self
            .indices
            .get(&index)
            .filter(|key| key.workers == Workers::GridBlocks)?;
        let is_small = scale
            .known()
            .is_some_and(|scale| (1..=super::geometry::MOST_FRAME_SCALE).contains(&scale));
        (is_small || scale == self.frame[key.dimension]).then_some(Key { scale, ..key })
    }

    fn sum(&self, a: Value, b: Value) -> Option<Key> {
        if let Some(&key) = self.indices.get(&a) {
            return self.is_uniform(b).then_some(Key { shift: b, ..key });
        }
        let (key, &end) = (self.origin(a)?, self.ends.get(&b)?);
        let stays_inside = end == key.scale
            || end
                .known()
                .zip(key.scale.known())
                .is_some_and(|(end, scale)| end <= scale);
        stays_inside.then_some(key)
    }
}

//! Proves that each element of each writable view is reached by one block only.
//!
//! Then plain loads and stores are sound on the CPU, and LLVM may vectorise them. The proof is that
//! all the accesses to a view start with the same subscripts, from which the block follows.

use crate::inspect::{Definitions, accessed};
use alpaka_ir::kernel::{BlockShape, BufferParam, Geometry, Staged};
use alpaka_ir::{BinaryOp, High, Op, Reg, Space, Stmt, Type, Value, Workers, walk};
use std::collections::HashMap;

/// What one subscript tells about the block that computed it.
#[derive(Clone, Copy, PartialEq)]
pub struct Key {
    workers: Workers,
    dimension: usize,
    /// The start of the shared loop.
    start: Value,
    /// The subscript is `index * scale + shift`, plus something below `scale`.
    scale: Value,
    shift: Value,
}

/// Knows which subscripts tell the block.
pub struct Owners {
    definitions: Definitions,
    params: Vec<Reg>,
    frame: Vec<Value>,
    /// The indices of the loops that are shared among blocks.
    indices: HashMap<Value, Key>,
    /// The bounds of all loops' indices.
    ends: HashMap<Value, Value>,
}

impl Key {
    fn new(workers: Workers, dimension: usize, start: Value) -> Self {
        Self {
            workers,
            dimension,
            start,
            scale: Value::index(1),
            shift: Value::index(0),
        }
    }
}

impl Owners {
    pub fn of(staged: &Staged) -> Self {
        let Geometry {
            thread,
            block,
            frame,
            frames,
            ..
        } = Geometry::of(&staged.function, staged.rank);
        let mut owners = Self {
            definitions: Definitions::of(&staged.function.body),
            params: staged.function.params.clone(),
            frame,
            indices: HashMap::new(),
            ends: HashMap::new(),
        };
        // On the CPU each frame has a block of its own.
        for dimension in 0..staged.rank {
            let key = Key::new(Workers::GridBlocks, dimension, Value::index(0));
            owners.indices.insert(block[dimension], key);
            owners.ends.insert(block[dimension], frames[dimension]);
            owners
                .ends
                .insert(thread[dimension], Value::index(staged.threads[dimension]));
        }
        walk(&staged.function.body, &mut |stmt| owners.note_loop(stmt));
        owners
    }

    /// The views that subscripts alone do not keep apart. Nothing, if an access has no known view, or
    /// one that is also used atomically.
    pub fn doubtful(&self, staged: &Staged) -> Option<Vec<BufferParam>> {
        let (function, mut accesses) = (&staged.function, Vec::new());
        // The CPU always reaches device-global variables atomically.
        let globals = &function.params[function.params.len() - staged.implicit.len()..];
        walk(&function.body, &mut |stmt| {
            // A wide access stands beside single ones to the same elements, and those say more.
            let is_single = !matches!(stmt, Stmt::LoadPack(..) | Stmt::StorePack(..));
            let is_open = |&pointer: &Value| {
                let root = self.definitions.root(pointer);
                pointer.ty() == Type::Ptr(Space::Global)
                    && globals.iter().all(|&global| root != global.into())
            };
            let is_atomic = matches!(stmt, Stmt::Let(_, Op::Atomic { .. }));
            let pointer = accessed(stmt).filter(|_| is_single).filter(is_open);
            accesses
                .extend(pointer.map(|pointer| (pointer, self.view(staged, pointer), is_atomic)));
        });
        let (mut patterns, mut doubtful) = (HashMap::new(), Vec::new());
        for &(pointer, view, _) in accesses.iter().filter(|(_, _, is_atomic)| !is_atomic) {
            let (view, position) = (view?, view?.position);
            let pattern = self.pattern(pointer, view.rank);
            let first = patterns.entry(position).or_insert_with(|| pattern.clone());
            if (pattern.is_none() || *first != pattern) && !doubtful.contains(&view) {
                doubtful.push(view);
            }
        }
        let meets_plain = |&(_, view, is_atomic): &(Value, Option<BufferParam>, bool)| {
            is_atomic
                && view.map_or(!patterns.is_empty(), |view| {
                    patterns.contains_key(&view.position)
                })
        };
        (!accesses.iter().any(meets_plain)).then_some(doubtful)
    }

    fn view(&self, staged: &Staged, pointer: Value) -> Option<BufferParam> {
        let root = self.definitions.root(pointer);
        let is_root = |view: &BufferParam| root == self.params[view.position].into();
        staged.buffers.iter().copied().find(is_root)
    }

    /// The key of a value that has nothing added to it.
    pub fn unshifted(&self, value: Value) -> Option<Key> {
        self.key(value).filter(|key| key.shift == Value::index(0))
    }

    /// Whether the block follows from subscripts with these keys.
    pub fn settle(&self, keys: impl Iterator<Item = Key> + Clone) -> bool {
        [Workers::GridThreads, Workers::GridBlocks]
            .into_iter()
            .any(|workers| {
                (0..self.frame.len()).all(|dimension| {
                    keys.clone()
                        .any(|key| key.workers == workers && key.dimension == dimension)
                })
            })
    }

    fn note_loop(&mut self, stmt: &Stmt) {
        match stmt {
            Stmt::High(High::For(counted)) => {
                self.ends.insert(counted.index.into(), counted.end);
            }
            Stmt::High(High::ParallelFor(parallel)) => {
                for (dimension, &index) in parallel.index.iter().enumerate() {
                    let start = parallel.start[dimension];
                    self.ends.insert(index.into(), parallel.end[dimension]);
                    if parallel.workers != Workers::BlockThreads && self.is_uniform(start) {
                        let key = Key::new(parallel.workers, dimension, start);
                        self.indices.insert(index.into(), key);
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
    fn pattern(&self, pointer: Value, view_rank: usize) -> Option<Vec<Option<Key>>> {
        let mut keys: Vec<Option<Key>> = Vec::new();
        for step in self.definitions.steps(pointer).into_iter().take(view_rank) {
            keys.push(self.key(step.confined.then_some(step.index)?));
            if self.settle(keys.iter().flatten().copied()) {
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
            // The index of a thread that is alone along its dimension.
            if self.ends.get(&b) == Some(&Value::index(1)) {
                return Some(key);
            }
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

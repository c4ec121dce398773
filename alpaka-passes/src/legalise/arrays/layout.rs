//! Which regions share an array, and the size of its elements.

use super::is_array_pointer;
use crate::inspect::accessed;
use alpaka_ir::BinaryOp::{Add, Mul, Or, Shl, Sub};
use alpaka_ir::{Function, Op, Reg, RegionId, Space, Stmt, Type, Value, walk};
use std::collections::{BTreeMap, HashMap};

/// The regions that some pointers may point into, one after the other.
#[derive(Clone, Copy)]
pub struct Array {
    pub region: RegionId,
    pub space: Space,
    /// An unsigned integer, of [`Uses::element_bytes`].
    pub element: Type,
    /// The bytes in which pointers count: whole elements where all their steps allow that, or else one.
    pub unit: usize,
}

pub struct Layout {
    classes: Classes,
    arrays: BTreeMap<usize, Array>,
    /// The bytes before each old region in its array.
    starts: Vec<usize>,
    pub zeros: LowZeros,
}

/// What the pointers of one class are used for.
#[derive(Clone, Copy)]
struct Uses {
    space: Space,
    narrowest_access: usize,
    widest_access: usize,
    widest_atomic: usize,
    /// The powers of two that are known to divide the steps, or-ed together.
    steps: u64,
}

impl Uses {
    fn element_bytes(self) -> usize {
        self.narrowest_access.max(match self.space {
            // A thread's own memory takes words, since a compiler may keep each element in a register. With bytes,
            // RADV has taken minutes and gigabytes for an array of enums.
            Space::Local => self.widest_access.min(size_of::<u32>()),
            // A part of an element could be written only by atomics, so there are parts only beside those.
            _ => self.widest_atomic,
        })
    }
}

impl Layout {
    /// Adds a region for each array to the function.
    pub fn of(function: &mut Function) -> Self {
        let classes = Classes::of(function);
        let (mut arrays, mut starts) = (BTreeMap::new(), vec![0; function.regions.len()]);
        let mut members = BTreeMap::<usize, Vec<usize>>::new();
        for old in 0..starts.len() {
            let class = classes.root(classes.regions + old);
            members.entry(class).or_default().push(old);
        }
        let mut zeros = LowZeros::default();
        for (class, uses) in uses(function, &classes, &mut zeros) {
            let size = uses.element_bytes();
            let mut members = members.remove(&class).unwrap_or_default();
            members.sort_by_key(|&old| function.regions[old].is_dynamic);
            let region = function.region(uses.space, size, size);
            let (mut array, mut end) = (function.regions[region.0].clone(), 0usize);
            for old in members {
                let member = &function.regions[old];
                starts[old] = end.next_multiple_of(member.align.max(size));
                end = starts[old] + member.size;
                array.size = end.next_multiple_of(size);
                array.is_read_unwritten |= member.is_read_unwritten;
                array.is_dynamic = member.is_dynamic;
                array.prefix = if member.is_dynamic { starts[old] } else { 0 };
            }
            // To write a part of an element reads the rest.
            array.is_read_unwritten |= uses.space == Space::Local && uses.narrowest_access < size;
            function.regions[region.0] = array;
            let array = Array {
                region,
                space: uses.space,
                element: Type::unsigned_of(size),
                unit: if uses.steps.is_multiple_of(size as u64) {
                    size
                } else {
                    1
                },
            };
            arrays.insert(class, array);
        }
        Self {
            classes,
            arrays,
            starts,
            zeros,
        }
    }

    pub fn array_of(&self, pointer: Reg) -> Array {
        self.arrays[&self.classes.root(pointer.id as usize)]
    }

    pub fn start_of(&self, region: RegionId) -> usize {
        self.starts[region.0]
    }
}

/// How many of an integer's low bits are known to be zero, by its register's id.
#[derive(Default)]
pub struct LowZeros(HashMap<u32, u32>);

impl LowZeros {
    pub fn of(&self, value: Value) -> u32 {
        match value {
            Value::Reg(reg) => self.0.get(&reg.id).copied().unwrap_or(0),
            Value::Const(_) => value.known().map_or(0, u64::trailing_zeros),
        }
    }

    fn learn(&mut self, reg: Reg, op: Op) {
        let zeros = match op {
            _ if !reg.ty.is_int() => return,
            Op::Binary(Add | Sub | Or, a, b) => self.of(a).min(self.of(b)),
            Op::Binary(Mul, a, b) => self.of(a) + self.of(b),
            Op::Binary(Shl, a, b) => self.of(a) + b.known().unwrap_or(0) as u32 % reg.ty.bits(),
            Op::Cast(from) if from.ty().is_int() => self.of(from),
            _ => return,
        };
        self.0.insert(reg.id, zeros.min(u64::BITS));
    }
}

fn uses(function: &Function, classes: &Classes, zeros: &mut LowZeros) -> BTreeMap<usize, Uses> {
    let mut all = BTreeMap::new();
    let mut note = |pointer: Reg, change: &dyn Fn(&mut Uses)| {
        if let Type::Ptr(space @ (Space::Shared | Space::Local)) = pointer.ty {
            change(
                all.entry(classes.root(pointer.id as usize))
                    .or_insert(Uses {
                        space,
                        narrowest_access: size_of::<u64>(),
                        widest_access: 0,
                        widest_atomic: 0,
                        steps: 0,
                    }),
            );
        }
    };
    walk(&function.body, &mut |stmt| {
        let ty = match *stmt {
            Stmt::Store(_, value) => value.ty(),
            Stmt::Matrix(_) => Type::U32,
            Stmt::Let(reg, op) => {
                zeros.learn(reg, op);
                let step = match op {
                    Op::Offset { index, stride, .. } => {
                        1u64.unbounded_shl(zeros.of(index) + zeros.of(stride))
                    }
                    _ => 0,
                };
                note(reg, &|uses| uses.steps |= step);
                reg.ty
            }
            _ => return,
        };
        if let Some(Value::Reg(pointer)) = accessed(stmt) {
            note(pointer, &|uses| {
                uses.narrowest_access = uses.narrowest_access.min(ty.size());
                uses.widest_access = uses.widest_access.max(ty.size());
                if matches!(stmt, Stmt::Let(_, Op::Atomic { .. })) {
                    uses.widest_atomic = uses.widest_atomic.max(ty.size());
                }
            });
        }
    });
    all
}

/// The pointers that may point into the same regions, as a union-find forest.
///
/// Its nodes are the function's ids, its regions, and one for each space, which stands for the pointers
/// that are kept in memory.
struct Classes {
    parents: Vec<usize>,
    /// The node of the first region.
    regions: usize,
}

impl Classes {
    fn of(function: &Function) -> Self {
        let regions = function.ids as usize;
        let in_memory = regions + function.regions.len();
        let kept = |ty: Type| in_memory + usize::from(ty == Type::Ptr(Space::Shared));
        let mut classes = Self {
            parents: (0..in_memory + 2).collect(),
            regions,
        };
        walk(&function.body, &mut |stmt| match *stmt {
            Stmt::Let(reg, op) if is_array_pointer(reg.ty) => match op {
                Op::Address(region) => classes.join(regions + region.0, reg),
                Op::Get(var) => classes.join(var.id as usize, reg),
                Op::Load(_) => classes.join(kept(reg.ty), reg),
                _ => op.operands(|operand| match operand {
                    Value::Reg(from) if from.ty == reg.ty => classes.join(from.id as usize, reg),
                    _ => {}
                }),
            },
            Stmt::Set(var, Value::Reg(reg)) if is_array_pointer(reg.ty) => {
                classes.join(var.id as usize, reg)
            }
            Stmt::Store(_, Value::Reg(reg)) if is_array_pointer(reg.ty) => {
                classes.join(kept(reg.ty), reg)
            }
            _ => {}
        });
        classes
    }

    fn root(&self, mut node: usize) -> usize {
        while self.parents[node] != node {
            node = self.parents[node];
        }
        node
    }

    /// The two point straight at their root afterwards, which keeps the trees shallow.
    fn join(&mut self, node: usize, pointer: Reg) {
        let pointer = pointer.id as usize;
        let [root, other] = [node, pointer].map(|node| self.root(node));
        for node in [node, pointer, other] {
            self.parents[node] = root;
        }
    }
}

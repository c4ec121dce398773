//! Reads and writes a box of the user's memory.
//!
//! A box that is inside its view, with aligned runs, takes wide accesses without tests. Any other takes each element alone.

use super::emit::{Run, all, either, is_below, is_zero, when, word};
use super::layout::{Grid, Index, Spot, Walk};
use alpaka_ir::{Builder, CompareOp, Note, Op, Patch, Site, Space, Stmt, Type, Value};

/// The loads of single elements that a thread has under way before it uses any.
const BATCH: usize = 32;

#[derive(Clone, Copy)]
pub struct Window {
    pub patch: Patch,
    /// That of the elements.
    pub ty: Type,
    /// A dimension and a `U32`, if the box is absent from there on, whatever the view has.
    pub cut: Option<(usize, Value)>,
    /// The place of the access, for a checker.
    pub site: Option<Site>,
}

/// The dimension along which a view's elements are likely to follow each other.
pub fn likely_lines(patch: &Patch, ty: Type) -> usize {
    usize::from(patch.strides[1] == Value::index(ty.size()))
}

impl Window {
    /// Whether its address can be tested for alignment, and it has wide accesses.
    pub fn is_in_buffer(&self) -> bool {
        self.patch.data.ty() != Type::Ptr(Space::Shared)
    }

    /// Whether the elements of each run follow each other, aligned to their whole size.
    pub fn is_aligned(&self, ir: &mut Builder, walk: Walk) -> Value {
        let Patch {
            data,
            strides,
            origin,
            ..
        } = self.patch;
        let size = Value::index(self.ty.size());
        let follows = ir.compare(CompareOp::Eq, strides[walk.along], size);
        if walk.run == 1 {
            return follows;
        }
        let (address, first) = (
            ir.op(Type::U64, Op::Bitcast(data)),
            ir.mul(origin[walk.along], size),
        );
        let bits = [first, strides[1 - walk.along]].into_iter();
        let bits = bits.fold(address, |bits, more| ir.or(bits, more));
        let odd = ir.and(bits, Value::index(walk.run * self.ty.size() - 1));
        let is_even = is_zero(ir, odd);
        ir.and(follows, is_even)
    }

    /// Whether it is aligned, and no element of a box of this shape is absent.
    pub fn is_plain(&self, ir: &mut Builder, shape: [usize; 2], walk: Walk) -> Value {
        if self.site.is_some() {
            return Value::bool(false);
        }
        let mut conditions = vec![self.is_aligned(ir, walk)];
        for (d, len) in shape.into_iter().enumerate() {
            let room = ir.count(self.patch.origin[d], self.patch.extents[d]);
            conditions.push(ir.compare(CompareOp::Le, Value::index(len), room));
        }
        conditions.extend(
            self.cut
                .map(|(d, end)| ir.compare(CompareOp::Le, word(shape[d]), end)),
        );
        all(ir, conditions)
    }

    /// The address of an element of a box that [is plain](Self::is_plain).
    pub fn plain_address(&self, ir: &mut Builder, index: [Index; 2], along: usize) -> Value {
        let mut strides = self.patch.strides;
        strides[along] = Value::index(self.ty.size());
        let parts = [
            self.patch.origin,
            index.map(|index| index.own),
            index.map(|index| index.step),
        ];
        parts.into_iter().fold(self.patch.data, |pointer, part| {
            (0..2).fold(pointer, |pointer, d| {
                let distance = ir.cast(part[d], Type::U64);
                ir.offset(pointer, distance, strides[d])
            })
        })
    }

    /// An element's index in the view.
    pub fn place(&self, ir: &mut Builder, index: [Index; 2]) -> [Value; 2] {
        [0, 1].map(|d| {
            [index[d].own, index[d].step]
                .into_iter()
                .fold(self.patch.origin[d], |sum, part| {
                    let part = ir.cast(part, Type::U64);
                    ir.add(sum, part)
                })
        })
    }

    pub fn has(&self, ir: &mut Builder, index: [Index; 2]) -> Value {
        let place = self.place(ir, index);
        let inside = [0, 1].map(|d| is_below(ir, place[d], self.patch.extents[d]));
        let before_cut = self.cut.map(|(d, end)| {
            let whole = index[d].whole(ir);
            is_below(ir, whole, end)
        });
        all(ir, inside.into_iter().chain(before_cut))
    }

    /// The address of any element, for the access that follows.
    pub fn address(&self, ir: &mut Builder, index: [Index; 2]) -> Value {
        let place = self.place(ir, index);
        let pointer = (0..2).fold(self.patch.data, |pointer, d| {
            ir.offset(pointer, place[d], self.patch.strides[d])
        });
        ir.extend(
            self.site
                .map(|site| Stmt::Note(Note::At(site, place.into()))),
        );
        pointer
    }

    /// Gives `take` each run of the thread that is no padding.
    pub fn read(
        &self,
        ir: &mut Builder,
        grid: &Grid,
        walk: Walk,
        take: &dyn Fn(&mut Builder, Spot, Run),
    ) {
        let is_plain = self.is_plain(ir, grid.shape(), walk);
        either(
            ir,
            is_plain,
            |ir| self.read_plainly(ir, grid, walk, take),
            |ir| self.read_singly(ir, grid, walk, take),
        );
    }

    /// The same for a box that [is plain](Self::is_plain).
    pub fn read_plainly(
        &self,
        ir: &mut Builder,
        grid: &Grid,
        walk: Walk,
        take: &dyn Fn(&mut Builder, Spot, Run),
    ) {
        grid.each(ir, walk, &mut |ir, spot| {
            when(ir, spot.is_inside, |ir| {
                let pointer = self.plain_address(ir, spot.index, walk.along);
                let run = Run::load(ir, pointer, (self.ty, walk.run), true);
                take(ir, spot, run)
            })
        })
    }

    /// The same for any box.
    pub fn read_singly(
        &self,
        ir: &mut Builder,
        grid: &Grid,
        walk: Walk,
        take: &dyn Fn(&mut Builder, Spot, Run),
    ) {
        let hand_over = |ir: &mut Builder, batch: &mut Vec<(Spot, Vec<Value>)>| {
            for (spot, elements) in batch.drain(..) {
                let run = Run::of(ir, &elements);
                when(ir, spot.is_inside, |ir| take(ir, spot, run));
            }
        };
        let mut batch = Vec::new();
        grid.each(ir, walk, &mut |ir, spot| {
            let elements = (0..walk.run).map(|nth| {
                let index = spot.plus(ir, walk.along, nth).index;
                let has = self.has(ir, index);
                let is_read = ir.and(spot.is_inside, has);
                ir.guarded(is_read, Value::of(self.ty, 0), |ir| {
                    let pointer = self.address(ir, index);
                    ir.op(self.ty, Op::Load(pointer))
                })
            });
            batch.push((spot, elements.collect()));
            if !walk.is_unrolled || batch.len() * walk.run >= BATCH {
                hand_over(ir, &mut batch);
            }
        });
        hand_over(ir, &mut batch);
    }

    /// Writes what `element` gives for each spot, in the first thread that holds it.
    pub fn write(
        &self,
        ir: &mut Builder,
        grid: &Grid,
        walk: Walk,
        element: &dyn Fn(&mut Builder, Spot) -> Value,
    ) {
        let plainly = |ir: &mut Builder| {
            grid.each(ir, walk, &mut |ir, spot| {
                when(ir, spot.is_inside, |ir| {
                    let elements = Vec::from_iter((0..walk.run).map(|nth| {
                        let spot = spot.plus(ir, walk.along, nth);
                        element(ir, spot)
                    }));
                    let pointer = self.plain_address(ir, spot.index, walk.along);
                    Run::of(ir, &elements).store(ir, pointer, true);
                })
            })
        };
        let singly = |ir: &mut Builder| {
            grid.each(ir, Walk { run: 1, ..walk }, &mut |ir, spot| {
                let has = self.has(ir, spot.index);
                let is_written = ir.and(spot.is_inside, has);
                when(ir, is_written, |ir| {
                    let (value, pointer) = (element(ir, spot), self.address(ir, spot.index));
                    ir.push(Stmt::Store(pointer, value));
                })
            })
        };
        let is_first = grid.is_first_holder(ir);
        when(ir, is_first, |ir| {
            let is_plain = self.is_plain(ir, grid.shape(), walk);
            either(ir, is_plain, plainly, singly)
        });
    }
}

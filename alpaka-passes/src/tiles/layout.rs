//! Which thread holds which element.
//!
//! A *layout* gives each low bit of a row's and of a column's index to a bit of the thread's number, or to a bit of the
//! *slot* in which that thread keeps the element. All higher bits go to the slot. So a thread has some rows and some
//! columns, and holds each element at their crossings.
//!
//! One layout serves tiles of every shape. Where a tile is too small to use a bit of the thread's number, the threads that
//! differ in that bit hold the same elements. So element-wise operations and broadcasts move nothing between threads.

use super::emit::{all, is_below, is_zero, repeat, word};
use alpaka_ir::{BinaryOp, Builder, Value};
use std::ops::Range;

/// Where one bit of an index comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bit {
    Slot,
    Thread(u32),
}

/// The low bits of a row's and of a column's index, the lowest first.
#[derive(Clone, Debug, Default)]
pub struct Layout(pub [Vec<Bit>; 2]);

/// The bits that an index below `len` needs.
pub fn bits_for(len: usize) -> u32 {
    len.next_power_of_two().ilog2()
}

impl Layout {
    /// Gives each thread runs of `len` neighbours along a dimension.
    pub fn add_run(&mut self, dimension: usize, len: usize) {
        self.0[dimension].extend((0..len.ilog2()).map(|_| Bit::Slot));
    }

    pub fn add_threads(&mut self, dimension: usize, bits: Range<u32>) {
        self.0[dimension].extend(bits.map(Bit::Thread));
    }

    /// For moving a box of this shape in runs along a dimension, with neighbouring threads at neighbouring runs.
    pub fn for_moving(threads: usize, shape: [usize; 2], along: usize, run: usize) -> Self {
        // Eight threads fill a line of the cache, so beyond those none is left idle at the end of a row.
        let runs = shape[along].div_ceil(run);
        let bits = (runs.trailing_zeros().max(3).min(bits_for(runs))).min(threads.ilog2());
        let mut layout = Self::default();
        layout.add_run(along, run);
        layout.add_threads(along, 0..bits);
        layout.add_threads(1 - along, bits..threads.ilog2());
        layout
    }
}

/// How many of `bits` to give each dimension of `shape`, so that what is left for each worker is about square.
pub fn share_bits(bits: u32, shape: [usize; 2]) -> [u32; 2] {
    (0..bits).fold([0; 2], |mut given, _| {
        let [rows, columns] = [0, 1].map(|d| shape[d].div_ceil(1 << given[d]));
        given[usize::from(columns > rows)] += 1;
        given
    })
}

/// An index as two numbers with no bit in common, so that what depends only on the thread is computed once.
#[derive(Clone, Copy)]
pub struct Index {
    /// The thread's part.
    pub own: Value,
    /// The slot's.
    pub step: Value,
}

impl Index {
    /// The same in every thread.
    pub fn shared(step: Value) -> Self {
        Self { own: word(0), step }
    }

    pub fn whole(self, ir: &mut Builder) -> Value {
        ir.add(self.own, self.step)
    }

    /// A later one in the same run.
    pub fn plus(mut self, ir: &mut Builder, more: usize) -> Self {
        self.step = ir.add(self.step, word(more));
        self
    }
}

/// One dimension of a shape in a layout.
#[derive(Clone)]
pub struct Axis {
    /// Those of the layout that an index needs.
    bits: Vec<Bit>,
    pub len: usize,
}

/// `value` with its bits moved: for each pair, from the first place to the second. Its other bits are dropped.
fn gather(ir: &mut Builder, value: Value, moves: &[(u32, u32)]) -> Value {
    let fields = moves.chunk_by(|a, b| (a.0 + 1, a.1 + 1) == *b);
    fields.fold(word(0), |sum, field| {
        let (from, to) = field[0];
        let shifted = ir.binary(BinaryOp::Shr, value, word(from as usize));
        let field = ir.and(shifted, word((1 << field.len()) - 1));
        let placed = ir.mul(field, word(1 << to));
        ir.add(sum, placed)
    })
}

impl Axis {
    /// Where a bit of its indices comes from.
    pub fn bit(&self, position: u32) -> Bit {
        *self.bits.get(position as usize).unwrap_or(&Bit::Slot)
    }

    /// The distance after which the same thread has an element again, in the same place of a run.
    pub fn span(&self) -> usize {
        1 << self.bits.len()
    }

    /// The slots in each span.
    pub fn low_slots(&self) -> usize {
        1 << self.bits.iter().filter(|&&bit| bit == Bit::Slot).count()
    }

    pub fn slots(&self) -> usize {
        self.len.div_ceil(self.span()) * self.low_slots()
    }

    /// Its length with the *padding*: the indices past its end that some thread has a slot for.
    pub fn padded(&self) -> usize {
        self.len.next_multiple_of(self.span())
    }

    /// How many neighbours a thread holds.
    pub fn run(&self) -> usize {
        1 << self
            .bits
            .iter()
            .take_while(|&&bit| bit == Bit::Slot)
            .count()
    }

    /// Each bit of a thread's number that it uses, with its place in the index.
    fn thread_bits(&self) -> Vec<(u32, u32)> {
        let bits = self.bits.iter().zip(0..);
        bits.filter_map(|(bit, place)| match *bit {
            Bit::Thread(from) => Some((from, place)),
            Bit::Slot => None,
        })
        .collect()
    }

    pub fn own(&self, ir: &mut Builder, thread: Value) -> Value {
        gather(ir, thread, &self.thread_bits())
    }

    /// The slot's part of an index. For a multiple of [`Self::low_slots`] and any other slot, the parts add up.
    pub fn step(&self, ir: &mut Builder, slot: Value) -> Value {
        let places = (0..self.bits.len() as u32).filter(|&place| self.bit(place) == Bit::Slot);
        let low = gather(ir, slot, &Vec::from_iter((0..).zip(places)));
        let spans = ir.binary(BinaryOp::Div, slot, word(self.low_slots()));
        let high = ir.mul(spans, word(self.span()));
        ir.add(high, low)
    }

    /// `index` as counted from `start`, and whether it is then below `len`. `start` is a multiple of `unit`.
    pub fn within(
        &self,
        ir: &mut Builder,
        index: Index,
        (start, unit): (Value, usize),
        len: usize,
    ) -> (Index, Value) {
        let step = ir.sub(index.step, start);
        let relative = if start == word(0) || unit.is_multiple_of(self.span()) {
            Index { step, ..index }
        } else {
            let own = ir.add(index.own, step);
            Index { own, step: word(0) }
        };
        if let (Some(step), Some(start)) = (index.step.known(), start.known()) {
            let most_own: u64 = self.thread_bits().iter().map(|bit| 1 << bit.1).sum();
            let (first, last, end) = (step, step + most_own, start + len as u64);
            if last < start || first >= end || (first >= start && last < end) {
                return (relative, Value::bool(first >= start && first < end));
            }
        }
        if start == word(0) && len >= self.padded() {
            return (relative, Value::bool(true));
        }
        let whole = relative.whole(ir);
        (relative, is_below(ir, whole, word(len)))
    }

    /// Whether `index` is below `len`.
    pub fn is_below(&self, ir: &mut Builder, index: Index, len: usize) -> Value {
        self.within(ir, index, (word(0), 1), len).1
    }
}

/// A shape in a layout, as one thread sees it.
#[derive(Clone)]
pub struct Grid {
    pub axes: [Axis; 2],
    thread: Value,
    threads: usize,
}

/// One of a thread's elements, or the first of a run.
#[derive(Clone, Copy)]
pub struct Spot {
    pub index: [Index; 2],
    pub slots: [Value; 2],
    /// Whether it is no padding.
    pub is_inside: Value,
}

/// How to go through a thread's elements.
#[derive(Clone, Copy)]
pub struct Walk {
    /// The dimension of the runs, and of the inner loop.
    pub along: usize,
    pub run: usize,
    pub is_unrolled: bool,
}

impl Grid {
    pub fn new(layout: &Layout, shape: [usize; 2], thread: Value, threads: usize) -> Self {
        let axes = [0, 1].map(|d| {
            let bits = layout.0[d].iter().take(bits_for(shape[d]) as usize);
            Axis {
                bits: bits.copied().collect(),
                len: shape[d],
            }
        });
        Self {
            axes,
            thread,
            threads,
        }
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.axes[0].len, self.axes[1].len]
    }

    pub fn slots(&self) -> usize {
        self.axes[0].slots() * self.axes[1].slots()
    }

    pub fn index(&self, ir: &mut Builder, dimension: usize, slot: Value) -> Index {
        let axis = &self.axes[dimension];
        Index {
            own: axis.own(ir, self.thread),
            step: axis.step(ir, slot),
        }
    }

    /// Whether this is the first of the threads that hold its elements.
    pub fn is_first_holder(&self, ir: &mut Builder) -> Value {
        let bits = self.axes.iter().flat_map(Axis::thread_bits);
        let unused = bits.fold(self.threads - 1, |unused, bit| unused & !(1 << bit.0));
        let others = ir.and(self.thread, word(unused));
        is_zero(ir, others)
    }

    /// Visits the thread's runs, but for those that are known to be padding.
    pub fn each(&self, ir: &mut Builder, walk: Walk, visit: &mut dyn FnMut(&mut Builder, Spot)) {
        let (along, across) = (walk.along, 1 - walk.along);
        // Outside the loops.
        for axis in &self.axes {
            axis.own(ir, self.thread);
        }
        repeat(
            ir,
            self.axes[across].slots(),
            walk.is_unrolled,
            &mut |ir, line| {
                let runs = self.axes[along].slots() / walk.run;
                repeat(ir, runs, walk.is_unrolled, &mut |ir, run| {
                    let mut slots = [line; 2];
                    slots[along] = ir.mul(run, word(walk.run));
                    let index = [0, 1].map(|d| self.index(ir, d, slots[d]));
                    let inside =
                        [0, 1].map(|d| self.axes[d].is_below(ir, index[d], self.axes[d].len));
                    let is_inside = all(ir, inside);
                    if is_inside.known() != Some(0) {
                        visit(
                            ir,
                            Spot {
                                index,
                                slots,
                                is_inside,
                            },
                        );
                    }
                })
            },
        );
    }
}

impl Spot {
    /// A later element of its run.
    pub fn plus(mut self, ir: &mut Builder, along: usize, more: usize) -> Self {
        self.index[along] = self.index[along].plus(ir, more);
        self.slots[along] = ir.add(self.slots[along], word(more));
        self
    }
}

//! Gathers each thread's own row only once, where an outer loop makes an inner one read it again and again.
//!
//! That is so for a point that is compared with every centre, or one sequence with each letter of another.
//! The first pass leaves a copy in local memory, in which the lanes are neighbours.

use super::Vectoriser;
use super::loops::OpenLoop;
use super::memory::Access;
use crate::frame;
use crate::machine::{Class, Kind, Reg};
use crate::simd::{Simd, Val};
use alpaka_ir::{BinaryOp, CompareOp, Op, Space, Type, Value};

/// The elements of a row that are kept. Later ones are gathered each time.
const MOST_KEPT: usize = 256;

/// The most rows in a kernel.
pub const MOST_ROWS: usize = 8;

#[derive(Clone, Copy)]
pub struct Row {
    /// The element's place in it.
    index: Reg,
    /// The depth of the loops outside which the lanes may move to other rows.
    depth: usize,
}

impl Vectoriser<'_> {
    pub fn row(&mut self, access: Access<'_>) -> Option<Row> {
        let Op::Offset {
            base,
            index,
            stride,
            ..
        } = self.definitions.get(access.pointer)?
        else {
            return None;
        };
        let [
            OpenLoop {
                depth: outermost, ..
            },
            ..,
            _,
        ] = self.loops[..]
        else {
            return None;
        };
        let is_plain_load = base.ty() == Type::Ptr(Space::ReadOnly)
            && access.mask.is_none()
            && !self.simd.code.is_rare();
        let is_counted = matches!(index, Value::Reg(reg) if self.definitions.start_of(reg.id) == Some(Value::index(0)));
        let is_shared = self.form(index).is_uniform() && self.form(stride).is_uniform();
        if !(is_plain_load && is_counted && is_shared && self.rows_left > 0) {
            return None;
        }
        let is_gathered = self.line(access.pointer).is_none_or(|line| {
            let distances = (0..self.lanes() as i64).map(|lane| lane.wrapping_mul(line.stride));
            line.stride.unsigned_abs() > access.ty.size() as u64
                && self.cover(distances, access).is_none()
        });
        if !is_gathered {
            return None;
        }
        let (starts, [index, stride]) = (
            self.scattered(base),
            [index, stride].map(|value| self.scalar(value)),
        );
        let (code, regs) = (
            &self.simd.code,
            starts.offsets.regs.into_iter().chain([starts.base, stride]),
        );
        let depth = regs
            .map(|reg| code.depth_of(reg))
            .fold(outermost - 1, usize::max);
        (depth + 2 <= code.depth_of(index)).then_some(Row { index, depth })
    }

    /// With `as_pairs`, it keeps and gives the pieces of [`Pairs`](crate::simd::Pairs).
    pub fn load_from_row(
        &mut self,
        Row { index, depth }: Row,
        access: Access<'_>,
        as_pairs: bool,
    ) -> Option<Val> {
        let (ty, word) = (if as_pairs { Type::U16 } else { access.ty }, Type::U64);
        let (start, lanes) = (self.sizes.local.next_multiple_of(frame::LINE), self.lanes());
        (self.sizes.local, self.rows_left) = (start + MOST_KEPT * ty.size(), self.rows_left - 1);
        let code = &mut self.simd.code;
        let (kept, none) = (code.variable(Class::General, 8), code.number(word, 0));
        code.write_outside(depth, kept, none);
        let (copy, step) = (
            code.with(BinaryOp::Add, word, self.local, (start * lanes) as u64),
            code.number(word, (ty.size() * lanes) as u64),
        );
        let (element, count) = (code.offset(copy, index, step), code.read(kept));
        let (address, is_kept) = (
            code.address(element),
            code.compare(CompareOp::Lt, word, index, count),
        );
        let from_copy = |this: &mut Self| {
            Some(if as_pairs {
                this.load_pairs(address).0
            } else {
                this.simd.load_own(ty, address)
            })
        };
        let gather_and_keep = |this: &mut Self| {
            let loaded = this.anew(access)?;
            let loaded = if as_pairs {
                this.simd.pair(&loaded).0
            } else {
                this.simd.spread(&loaded)
            };
            let code = &mut this.simd.code;
            let (end, most) = (code.label(), code.number(word, MOST_KEPT as u64));
            let (is_next, has_room) = (
                code.compare(CompareOp::Eq, word, index, count),
                code.compare(CompareOp::Lt, word, index, most),
            );
            let (keeps, more) = (
                code.both(is_next, has_room),
                code.with(BinaryOp::Add, word, index, 1),
            );
            code.branch(keeps, false, end);
            code.write(kept, more);
            match as_pairs {
                true => this.store_whole_pairs(address, &loaded),
                false => this.simd.store_own(ty, address, &loaded),
            }
            this.simd.code.mark(Kind::Label(end));
            Some(loaded)
        };
        let held_as = if as_pairs { Type::U32 } else { ty };
        Simd::either_way(self, is_kept, Some(held_as), from_copy, gather_and_keep)
    }
}

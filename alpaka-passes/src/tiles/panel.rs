//! How a matrix lies in shared memory.

use super::emit::{PACK_BYTES, Run, advance, quotient, remainder, word};
use super::layout::Index;
use alpaka_ir::{
    BinaryOp, Builder, Factor, HalfConversion, Op, SWIZZLE_BYTES, Type, UnaryOp, Value,
};

/// A matrix in *lines*, which are its rows or its columns. Long lines may be cut, so that it is several *blocks*.
#[derive(Clone, Copy)]
pub struct Panel {
    /// That of its elements.
    pub ty: Type,
    /// What those are, if they are multiplied.
    pub factor: Option<Factor>,
    pub shape: [usize; 2],
    /// The dimension that a line runs along.
    pub along: usize,
    /// The elements of a line in one block. A power of two, unless there is one block.
    pub width: usize,
    /// The bytes from one line to the next.
    pub pitch: usize,
    pub is_swizzled: bool,
    /// Whether the device has wide accesses to shared memory.
    pub has_packs: bool,
}

impl Panel {
    /// One block, with a gap of so many bytes after each line that keeps neighbouring lines in different banks.
    pub fn with_gaps(ty: Type, shape: [usize; 2], along: usize, gap: usize) -> Self {
        let bytes = (shape[along] * ty.size()).next_multiple_of(gap.max(1));
        Self {
            ty,
            factor: None,
            shape,
            along,
            width: shape[along],
            pitch: bytes
                + if gap > 0 && bytes.is_multiple_of(2 * gap) {
                    gap
                } else {
                    0
                },
            is_swizzled: false,
            has_packs: false,
        }
    }

    /// Blocks without gaps.
    pub fn in_blocks(ty: Type, shape: [usize; 2], along: usize, width: usize) -> Self {
        Self {
            width,
            pitch: width * ty.size(),
            ..Self::with_gaps(ty, shape, along, 0)
        }
    }

    pub fn swizzled(ty: Type, shape: [usize; 2], along: usize) -> Self {
        Self {
            is_swizzled: true,
            ..Self::in_blocks(ty, shape, along, SWIZZLE_BYTES / ty.size())
        }
    }

    /// The same memory, as the transposed matrix.
    pub fn transposed(mut self) -> Self {
        self.shape.reverse();
        self.along = 1 - self.along;
        self
    }

    pub fn lines(self) -> usize {
        self.shape[1 - self.along]
    }

    pub fn blocks(self) -> usize {
        self.shape[self.along].div_ceil(self.width)
    }

    pub fn block_bytes(self) -> usize {
        self.lines() * self.pitch
    }

    pub fn bytes(self) -> usize {
        self.blocks() * self.block_bytes()
    }

    /// The block of a place along the lines, and the place in that block.
    fn split(self, ir: &mut Builder, place: Value) -> (Value, Value) {
        match self.blocks() {
            1 => (word(0), place),
            _ => (
                quotient(ir, place, self.width),
                remainder(ir, place, self.width),
            ),
        }
    }

    /// `pointer`, so many rows and columns further on. The distances must have no carry into another block.
    pub fn advance(self, ir: &mut Builder, pointer: Value, distance: [Value; 2]) -> Value {
        let (block, place) = self.split(ir, distance[self.along]);
        let pointer = advance(ir, pointer, block, self.block_bytes());
        let pointer = advance(ir, pointer, distance[1 - self.along], self.pitch);
        if self.is_swizzled {
            return pointer;
        }
        advance(ir, pointer, place, self.ty.size())
    }

    /// The address of an element.
    pub fn address(self, ir: &mut Builder, start: Value, index: [Index; 2]) -> Value {
        let parts = [index.map(|index| index.own), index.map(|index| index.step)];
        let mut pointer = self.advance(ir, start, parts[0]);
        if self.is_swizzled {
            // The two parts have no bit in common, so each can be swizzled alone.
            let [own, step] = parts.map(|part| {
                let place = self.split(ir, part[self.along]).1;
                let bytes = ir.mul(place, word(self.ty.size()));
                let turn = remainder(ir, part[1 - self.along], SWIZZLE_BYTES / PACK_BYTES);
                let turn = ir.mul(turn, word(PACK_BYTES));
                ir.binary(BinaryOp::Xor, bytes, turn)
            });
            let in_line = ir.binary(BinaryOp::Xor, own, step);
            pointer = advance(ir, pointer, in_line, 1);
        }
        self.advance(ir, pointer, parts[1])
    }

    /// An element as the panel holds it.
    fn widened(self, ir: &mut Builder, element: Value) -> Value {
        if element.ty() == self.ty || !self.ty.is_float() {
            return ir.cast(element, self.ty);
        }
        let bits = ir.cast(element, Type::U32);
        let bits = match self.factor {
            Some(Factor::F16) => ir.unary(UnaryOp::Half(HalfConversion::FromF16), bits),
            _ => ir.binary(BinaryOp::Shl, bits, word(16)),
        };
        ir.op(Type::F32, Op::Bitcast(bits))
    }

    /// Writes a run that lies along a dimension from `index` on, and is aligned to its length.
    pub fn put(self, ir: &mut Builder, start: Value, index: [Index; 2], along: usize, run: &Run) {
        if (run.ty, along) == (self.ty, self.along) {
            let pointer = self.address(ir, start, index);
            return run.store(ir, pointer, self.has_packs);
        }
        let elements = run.elements(ir).into_iter();
        let elements = Vec::from_iter(elements.map(|element| self.widened(ir, element)));
        let each = if along == self.along {
            PACK_BYTES / self.ty.size()
        } else {
            1
        };
        for (nth, part) in elements.chunks(each).enumerate() {
            let mut index = index;
            index[along] = index[along].plus(ir, nth * each);
            let pointer = self.address(ir, start, index);
            Run::of(ir, part).store(ir, pointer, self.has_packs);
        }
    }
}

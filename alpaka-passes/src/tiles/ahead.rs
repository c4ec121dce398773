//! Brings a product's next chunk into a CPU's cache while it multiplies this one, a few lines before each block of sums.
//!
//! Otherwise each line of the copy waits for memory, and the hardware does not foresee rows that lie pages apart.

use super::emit::{advance, is_below, when, word};
use alpaka_ir::{Builder, High, Stmt, Type, Value};

const CACHE_LINE_BYTES: usize = 64;

/// An operand's part of the next chunk, as lines of neighbouring elements.
pub struct Ahead {
    /// Whether there is such a chunk.
    pub exists: Value,
    pub corner: Value,
    /// The bytes from each line to the next.
    pub stride: Value,
    pub lines: usize,
    pub line_bytes: usize,
}

impl Ahead {
    /// Asks for the `nth` of so many equal `shares`.
    pub fn ask(&self, ir: &mut Builder, nth: Value, shares: usize) {
        // With more, the requests would wait for each other.
        const MOST_BYTES: usize = 2048;
        let each = self
            .lines
            .div_ceil(shares)
            .min(MOST_BYTES / self.line_bytes);
        let first = ir.mul(nth, word(each));
        let is_inside = is_below(ir, first, word(self.lines));
        let is_wanted = ir.and(self.exists, is_inside);
        when(ir, is_wanted, |ir| {
            for line in 0..each {
                let line = ir.add(first, word(line));
                let line = ir.cast(line, Type::U64);
                let start = ir.offset(self.corner, line, self.stride);
                for step in 0..self.line_bytes.div_ceil(CACHE_LINE_BYTES) {
                    let pointer = advance(ir, start, word(step), CACHE_LINE_BYTES);
                    ir.push(Stmt::High(High::Prefetch(pointer)));
                }
            }
        });
    }
}

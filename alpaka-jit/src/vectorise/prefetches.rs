//! Asks for memory ahead of the loads, where the hardware would be late by itself.

use super::Vectoriser;
use crate::frame;
use crate::machine::{Address, Inst, Kind, Reg};
use alpaka_ir::{BinaryOp, High, Op, Space, Stmt, Type, Value, size};

/// The statements in a loop from which the core no longer runs far enough ahead of it to hide a miss.
const BUSY: usize = 96;

/// How far ahead of a busy loop its streams are fetched.
const STREAM_AHEAD: usize = 2048;

/// The same, at least, along each row of a loop that jumps from row to row.
const ROW_AHEAD: usize = 4 * frame::LINE;

/// How many trips ahead such a loop's rows are fetched.
const TRIPS_AHEAD: u64 = 6;

/// Whether each trip takes long. An atomic access is one statement, but runs lane by lane.
pub fn is_busy(body: &[Stmt]) -> bool {
    let is_atomic = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Op::Atomic { .. }));
    size(body) >= BUSY || body.iter().any(|stmt| stmt.any(&is_atomic))
}

impl Vectoriser<'_> {
    /// For a load of so many `bytes` from `first` on.
    pub fn prefetch(&mut self, first: Reg, bytes: usize, pointer: Value) {
        let code = &self.simd.code;
        let is_buffer = matches!(pointer.ty().space(), Some(Space::Global | Space::ReadOnly));
        if !is_buffer || code.is_rare() || code.is_invariant(first) {
            return;
        }
        let (address, innermost) = (code.address(first), self.loops.last().map(|open| open.stmt));
        let Some(innermost) =
            innermost.filter(|_| code.pace(first) > bytes.max(frame::LINE) as u64)
        else {
            if self.loops.last().map_or(self.is_busy, |open| open.is_busy) {
                self.ask_for(address.plus(STREAM_AHEAD as i64), bytes);
            }
            return;
        };
        // The hardware follows only a few dozen streams. What later gangs will read of each row may be gone from
        // the nearest caches by then, if the rows are a power of two apart, so later trips are asked for too.
        self.ask_for(address.plus(ROW_AHEAD.max(2 * bytes) as i64), bytes);
        if let Some(stride) = self.stride_of_trips(pointer, innermost) {
            let trips = self.simd.code.number(Type::U64, TRIPS_AHEAD);
            let distance = self
                .simd
                .code
                .binary(BinaryOp::Mul, Type::U64, stride, trips);
            let later = self
                .simd
                .code
                .binary(BinaryOp::Add, Type::U64, first, distance);
            self.ask_for(self.simd.code.address(later), bytes);
        }
    }

    /// The bytes by which the pointer moves in each trip, if the loop counts in ones and its index is a subscript.
    fn stride_of_trips(&mut self, pointer: Value, stmt: &Stmt) -> Option<Reg> {
        let (
            Stmt::High(High::For(counted)),
            Op::Offset {
                base,
                index,
                stride,
                ..
            },
        ) = (stmt, self.definitions.get(pointer)?)
        else {
            return None;
        };
        if index != counted.index.into() {
            return self.stride_of_trips(base, stmt);
        }
        (counted.step.known() == Some(1) && self.form(stride).is_uniform())
            .then(|| self.scalar(stride))
    }

    /// For the kernel's own request. It is only a hint, so one that differs among the lanes is dropped.
    pub fn ask_for_line(&mut self, pointer: Value) {
        if self.form(pointer).is_uniform() {
            let pointer = self.scalar(pointer);
            self.ask_for(self.simd.code.address(pointer), frame::LINE);
        }
    }

    pub fn ask_for(&mut self, address: Address, bytes: usize) {
        for offset in (0..bytes).step_by(frame::LINE) {
            let prefetch = Inst::at(Kind::Prefetch, Type::U8, 0, address.plus(offset as i64));
            self.simd.code.push(prefetch.within(Some(Space::ReadOnly)));
        }
    }
}

//! Runs one thread until it stops.

use super::access::{Access, AddressSpace, Kind};
use super::code::{Change, Instruction, Slot};
use super::warp::{Exchange, Meeting};
use alpaka_core::ir::{Const, Position, eval};
use std::fmt;

/// What a thread is doing between its turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// Has been given this result for this slot, and can go on.
    Answered(Slot, u32),
    /// With the barrier's number.
    AtBarrier(usize),
    /// Waits for the lanes of a mask.
    InMeeting(Meeting),
    /// Waits to see which lanes catch up with it.
    Gathering {
        to: Slot,
        rounds: u32,
    },
    Ended,
}

impl State {
    pub fn can_run(self) -> bool {
        matches!(self, Self::Ready | Self::Answered(..))
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready | Self::Answered(..) | Self::Gathering { .. } => f.write_str("is running"),
            Self::AtBarrier(number) => write!(f, "waits at barrier {number}"),
            Self::InMeeting(meeting) => write!(f, "waits at {meeting}"),
            Self::Ended => f.write_str("has ended"),
        }
    }
}

pub struct Frame<'a>(pub &'a mut [Const]);

impl Frame<'_> {
    pub fn get(&self, slot: Slot) -> Const {
        self.0[slot as usize]
    }

    fn bits(&self, slot: Slot) -> u64 {
        self.get(slot).bits()
    }

    pub fn set(&mut self, slot: Slot, value: Const) {
        self.0[slot as usize] = value;
    }

    /// Keeps the slot's type.
    pub fn set_bits(&mut self, slot: Slot, bits: u64) {
        self.set(slot, Const::new(self.get(slot).ty(), bits));
    }

    fn changed(&self, old: Const, change: Change) -> Const {
        match change {
            Change::Swap(new) => self.get(new),
            Change::Update(op, operand) => eval::binary(op, old, self.get(operand)),
            Change::CompareExchange([expected, new]) if self.get(expected) == old => self.get(new),
            Change::Nothing | Change::CompareExchange(_) => old,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread {
    pub index: u32,
    /// Which frame and which copy of local memory it has, once it has started.
    pub seat: usize,
    /// The instruction that it runs next: 0 until it has started.
    pub next: usize,
    pub state: State,
}

impl Thread {
    /// Takes a turn, and gives the state in which that ends.
    pub fn execute(
        &mut self,
        block: [u32; 3],
        instructions: &[Instruction],
        mut frame: Frame<'_>,
        memory: &mut AddressSpace<'_>,
    ) -> Result<State, String> {
        if let State::Answered(to, result) = self.state {
            frame.set_bits(to, result.into());
        }
        let meet = |mask: u64, exchange: Exchange| {
            Ok(State::InMeeting(Meeting {
                mask: mask as u32,
                exchange,
            }))
        };
        let access = |kind: Kind, pointer: Const, size: usize| Access {
            kind,
            pointer,
            size,
            seat: self.seat,
        };
        loop {
            let instruction = &instructions[self.next];
            self.next += 1;
            match *instruction {
                Instruction::Copy(to, a) => frame.set_bits(to, frame.bits(a)),
                Instruction::Position(to, Position::Thread) => {
                    frame.set_bits(to, self.index.into())
                }
                Instruction::Position(to, Position::Block(axis)) => {
                    frame.set_bits(to, block[usize::from(axis)].into());
                }
                Instruction::Unary(to, op, a) => frame.set(to, eval::unary(op, frame.get(a))),
                Instruction::Binary(to, op, [a, b]) => {
                    frame.set(to, eval::binary(op, frame.get(a), frame.get(b)));
                }
                Instruction::Compare(to, op, [a, b]) => {
                    frame.set(to, eval::compare(op, frame.get(a), frame.get(b)));
                }
                Instruction::Select(to, [condition, a, b]) => {
                    frame.set(
                        to,
                        frame.get(if frame.bits(condition) != 0 { a } else { b }),
                    );
                }
                Instruction::MulAdd(to, [a, b, c]) => {
                    frame.set(to, eval::mul_add(frame.get(a), frame.get(b), frame.get(c)));
                }
                Instruction::Cast(to, a) => {
                    frame.set(to, eval::cast(frame.get(a), frame.get(to).ty()))
                }
                Instruction::Offset(to, [base, index, stride]) => {
                    let distance = frame.bits(index).wrapping_mul(frame.bits(stride));
                    frame.set_bits(to, frame.bits(base).wrapping_add(distance));
                }
                Instruction::Load {
                    ref values,
                    pointer,
                } => {
                    let size = frame.get(values[0]).ty().size();
                    let bytes = memory.touch(access(
                        Kind::Read,
                        frame.get(pointer),
                        size * values.len(),
                    ))?;
                    for (lane, &to) in values.iter().enumerate() {
                        frame.set_bits(to, decode(&bytes[lane * size..][..size]));
                    }
                }
                Instruction::Store {
                    ref values,
                    pointer,
                } => {
                    let size = frame.get(values[0]).ty().size();
                    let bytes = memory.touch(access(
                        Kind::Write,
                        frame.get(pointer),
                        size * values.len(),
                    ))?;
                    let mut differs = false;
                    for (lane, &from) in values.iter().enumerate() {
                        differs |= encode(frame.bits(from), &mut bytes[lane * size..][..size]);
                    }
                    memory.has_changed |= differs;
                }
                Instruction::Atomic(to, pointer, change) => {
                    let size = frame.get(to).ty().size();
                    let bytes = memory.touch(access(Kind::Atomic, frame.get(pointer), size))?;
                    frame.set_bits(to, decode(bytes));
                    let new = frame.changed(frame.get(to), change);
                    if !encode(new.bits(), bytes) {
                        // It may be spinning until another thread writes.
                        return Ok(State::Ready);
                    }
                    memory.has_changed = true;
                }
                Instruction::Active(to) => return Ok(State::Gathering { to, rounds: 0 }),
                Instruction::Ballot(to, [mask, vote]) => {
                    let vote = frame.bits(vote) != 0;
                    return meet(frame.bits(mask), Exchange::Ballot { to, vote });
                }
                Instruction::Shuffle(to, [mask, value, source]) => {
                    let [value, source] = [value, source].map(|slot| frame.bits(slot) as u32);
                    return meet(frame.bits(mask), Exchange::Shuffle { to, value, source });
                }
                Instruction::WarpBarrier(mask) => return meet(frame.bits(mask), Exchange::Barrier),
                Instruction::Jump(target) => self.next = target,
                Instruction::JumpUnless(condition, target) => {
                    if frame.bits(condition) == 0 {
                        self.next = target;
                    }
                }
                Instruction::Barrier(number) => return Ok(State::AtBarrier(number)),
                Instruction::End => return Ok(State::Ended),
            }
        }
    }
}

fn decode(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

/// Gives whether that altered the bytes.
fn encode(bits: u64, bytes: &mut [u8]) -> bool {
    let differs = decode(bytes) != bits;
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
    differs
}

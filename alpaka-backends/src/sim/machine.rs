//! Runs a launch: blocks in order, and their threads from barrier to barrier.

use super::access::{Access, AddressSpace, Binding, Kind};
use super::code::{Instruction, Kernel, Slot};
use super::storage::{Allocation, filled};
use alpaka_core::backend::Argument;
use alpaka_core::ir::{AtomicOp, BinaryOp, Const, Position, Space, Type, eval};
use alpaka_core::{ApiKind, Error, Result};
use std::fmt;

pub fn run(kernel: &Kernel, grid: [u32; 3], arguments: &[Argument<'_>]) -> Result<()> {
    let mut machine = Machine::new(kernel, arguments)?;
    for z in 0..grid[2] {
        for y in 0..grid[1] {
            for x in 0..grid[0] {
                let block = [x, y, z];
                machine.run_block(block).map_err(|problem| {
                    let reason = format!("in kernel `{}`, block {block:?}: {problem}", kernel.name);
                    Error::driver(ApiKind::Sim, "launch", reason)
                })?;
            }
        }
    }
    Ok(())
}

/// Why a thread stopped running.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Barrier { number: usize, resume: usize },
    End,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Barrier { number, .. } => write!(f, "waits at barrier {number}"),
            Self::End => f.write_str("has ended"),
        }
    }
}

struct Machine<'a> {
    kernel: &'a Kernel,
    memory: AddressSpace<'a>,
    /// One frame for each seat. Without barriers each thread ends before the next one starts, so
    /// they all take the same seat.
    frames: Vec<Const>,
    seats: usize,
}

impl<'a> Machine<'a> {
    fn new(kernel: &'a Kernel, arguments: &[Argument<'a>]) -> Result<Self> {
        let mismatch = || {
            let name = &kernel.name;
            Error::Internal(format!(
                "the arguments of `{name}` do not match its parameters"
            ))
        };
        if arguments.len() != kernel.params.len() {
            return Err(mismatch());
        }
        let mut first_frame = kernel.frame.clone();
        let mut frame = Frame(&mut first_frame);
        let mut bindings = Vec::new();
        for (param, (&slot, argument)) in kernel.params.iter().zip(arguments).enumerate() {
            match (*argument, frame.get(slot).ty()) {
                (Argument::Scalar(value), ty) if value.ty() == ty => frame.set(slot, value),
                (Argument::Memory(memory), Type::Ptr(space)) => bindings.push(Binding {
                    param,
                    space,
                    allocation: Allocation::of(memory)?,
                }),
                _ => return Err(mismatch()),
            }
        }

        let seats = if kernel.barriers == 0 {
            1
        } else {
            kernel.threads as usize
        };
        let memory = AddressSpace::new(&kernel.regions, seats, bindings)?;
        for &(param, address) in memory.pointers() {
            frame.set_bits(kernel.params[param], address);
        }
        let mut frames = filled(Const::new(Type::U64, 0), first_frame.len() * seats)?;
        for (to, from) in frames.iter_mut().zip(first_frame.iter().cycle()) {
            *to = *from;
        }
        Ok(Self {
            kernel,
            memory,
            frames,
            seats,
        })
    }

    fn run_block(&mut self, block: [u32; 3]) -> Result<(), String> {
        self.memory.poison(Space::Shared, 0);
        let mut start = 0;
        loop {
            let first = self.run_thread(block, 0, start)?;
            for thread in 1..self.kernel.threads {
                let stop = self.run_thread(block, thread, start)?;
                if stop != first {
                    return Err(format!(
                        "thread 0 {first}, but thread {thread} {stop}; \
                         all the threads of a block must reach the same barrier"
                    ));
                }
            }
            match first {
                Stop::Barrier { resume, .. } => start = resume,
                Stop::End => return Ok(()),
            }
        }
    }

    fn run_thread(&mut self, block: [u32; 3], index: u32, start: usize) -> Result<Stop, String> {
        let kernel = self.kernel;
        let seat = if self.seats == 1 { 0 } else { index as usize };
        let slots = kernel.frame.len();
        let mut frame = Frame(&mut self.frames[seat * slots..][..slots]);
        if start == 0 {
            self.memory.poison(Space::Local, seat);
            for &variable in &kernel.variables {
                frame.set(variable, kernel.frame[variable as usize]);
            }
        }
        let thread = Thread { block, index, seat };
        thread
            .execute(&kernel.instructions, start, frame, &mut self.memory)
            .map_err(|problem| format!("thread {index}: {problem}"))
    }
}

struct Frame<'a>(&'a mut [Const]);

impl Frame<'_> {
    fn get(&self, slot: Slot) -> Const {
        self.0[slot as usize]
    }

    fn bits(&self, slot: Slot) -> u64 {
        self.get(slot).bits()
    }

    fn set(&mut self, slot: Slot, value: Const) {
        self.0[slot as usize] = value;
    }

    /// Keeps the slot's type.
    fn set_bits(&mut self, slot: Slot, bits: u64) {
        self.set(slot, Const::new(self.get(slot).ty(), bits));
    }
}

#[derive(Clone, Copy)]
struct Thread {
    block: [u32; 3],
    index: u32,
    seat: usize,
}

impl Thread {
    fn execute(
        self,
        instructions: &[Instruction],
        mut next: usize,
        mut frame: Frame<'_>,
        memory: &mut AddressSpace<'_>,
    ) -> Result<Stop, String> {
        let access = |kind: Kind, pointer: Const, size: usize| Access {
            kind,
            pointer,
            size,
            seat: self.seat,
        };
        loop {
            let instruction = &instructions[next];
            next += 1;
            match *instruction {
                Instruction::Copy(to, a) => frame.set_bits(to, frame.bits(a)),
                Instruction::Position(to, Position::Thread) => {
                    frame.set_bits(to, self.index.into())
                }
                Instruction::Position(to, Position::Block(axis)) => {
                    frame.set_bits(to, self.block[usize::from(axis)].into());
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
                    for (lane, &from) in values.iter().enumerate() {
                        encode(frame.bits(from), &mut bytes[lane * size..][..size]);
                    }
                }
                Instruction::Atomic(to, op, [pointer, operand]) => {
                    let operand = frame.get(operand);
                    let bytes = memory.touch(access(
                        Kind::Atomic,
                        frame.get(pointer),
                        operand.ty().size(),
                    ))?;
                    frame.set_bits(to, decode(bytes));
                    let updated = match op {
                        AtomicOp::Add => eval::binary(BinaryOp::Add, frame.get(to), operand),
                        AtomicOp::Swap => operand,
                    };
                    encode(updated.bits(), bytes);
                }
                Instruction::Jump(target) => next = target,
                Instruction::JumpUnless(condition, target) => {
                    if frame.bits(condition) == 0 {
                        next = target;
                    }
                }
                Instruction::Barrier(number) => {
                    return Ok(Stop::Barrier {
                        number,
                        resume: next,
                    });
                }
                Instruction::End => return Ok(Stop::End),
            }
        }
    }
}

fn decode(bytes: &[u8]) -> u64 {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

fn encode(bits: u64, bytes: &mut [u8]) {
    bytes.copy_from_slice(&bits.to_le_bytes()[..bytes.len()]);
}

//! Runs a launch: blocks in order, and their threads in turns.

use super::access::{AddressSpace, Binding};
use super::code::Kernel;
use super::progress::Watchdog;
use super::storage::Allocation;
use super::thread::{Frame, State, Thread};
use super::warp;
use alpaka_core::backend::Argument;
use alpaka_core::ir::{Const, Space, Type};
use alpaka_core::{ApiKind, Error, Result};
use std::mem;

pub fn run(
    kernel: &Kernel,
    grid: [u32; 3],
    dynamic_shared: usize,
    arguments: &[Argument<'_>],
) -> Result<()> {
    let mut machine = Machine::new(kernel, dynamic_shared, arguments)?;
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

struct Machine<'a> {
    kernel: &'a Kernel,
    memory: AddressSpace<'a>,
    /// The kernel's frame, with the arguments.
    first_frame: Vec<Const>,
    /// One for each seat. A thread that ends leaves its seat to the next one that starts, so threads
    /// that never wait all take the same.
    frames: Vec<Vec<Const>>,
    free_seats: Vec<usize>,
}

impl<'a> Machine<'a> {
    fn new(kernel: &'a Kernel, dynamic_shared: usize, arguments: &[Argument<'a>]) -> Result<Self> {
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
                (Argument::Memory(memory, offset), Type::Ptr(space)) => bindings.push(Binding {
                    offset,
                    param,
                    space,
                    allocation: Allocation::of(memory)?,
                }),
                _ => return Err(mismatch()),
            }
        }

        let memory = AddressSpace::new(&kernel.regions, dynamic_shared, bindings)?;
        for &(param, address) in memory.pointers() {
            frame.set_bits(kernel.params[param], address);
        }
        Ok(Self {
            kernel,
            memory,
            first_frame,
            frames: Vec::new(),
            free_seats: Vec::new(),
        })
    }

    fn run_block(&mut self, block: [u32; 3]) -> Result<(), String> {
        self.memory.poison(Space::Shared, 0);
        let unstarted = |index| Thread {
            index,
            seat: 0,
            next: 0,
            state: State::Ready,
        };
        let mut threads: Vec<_> = (0..self.kernel.threads).map(unstarted).collect();
        let mut watchdog = Watchdog::default();
        loop {
            for thread in threads.iter_mut().filter(|thread| thread.state.can_run()) {
                self.take_turn(block, thread)
                    .map_err(|problem| format!("thread {}: {problem}", thread.index))?;
            }
            if threads.iter().all(|thread| thread.state == State::Ended) {
                return Ok(());
            }
            threads
                .chunks_mut(warp::LANES)
                .try_for_each(warp::release)?;
            if !threads.iter().any(|thread| thread.state.can_run()) {
                pass_barrier(&mut threads)?;
            }
            watchdog.check(
                mem::take(&mut self.memory.has_changed),
                &threads,
                &self.frames,
            )?;
        }
    }

    fn take_turn(&mut self, block: [u32; 3], thread: &mut Thread) -> Result<(), String> {
        if thread.next == 0 {
            thread.seat = self.fresh_seat();
        }
        let frame = Frame(&mut self.frames[thread.seat]);
        thread.state = thread.execute(block, &self.kernel.instructions, frame, &mut self.memory)?;
        if thread.state == State::Ended {
            self.free_seats.push(thread.seat);
        }
        Ok(())
    }

    /// A seat that holds nothing of the thread that had it before.
    fn fresh_seat(&mut self) -> usize {
        let Some(seat) = self.free_seats.pop() else {
            self.frames.push(self.first_frame.clone());
            self.memory.set_seats(self.frames.len());
            return self.frames.len() - 1;
        };
        self.memory.poison(Space::Local, seat);
        for &variable in &self.kernel.variables {
            self.frames[seat][variable as usize] = self.first_frame[variable as usize];
        }
        seat
    }
}

/// Lets a block go on in which no thread can run, if that is because all are at one barrier.
fn pass_barrier(threads: &mut [Thread]) -> Result<(), String> {
    if let Some(deadlock) = threads.chunks(warp::LANES).find_map(warp::deadlock) {
        return Err(deadlock);
    }
    let first = threads[0].state;
    if let Some(Thread { index, state, .. }) = threads.iter().find(|other| other.state != first) {
        return Err(format!(
            "thread 0 {first}, but thread {index} {state}; \
             all the threads of a block must reach the same barrier"
        ));
    }
    threads
        .iter_mut()
        .for_each(|thread| thread.state = State::Ready);
    Ok(())
}

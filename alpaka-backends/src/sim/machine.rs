//! Runs a launch: blocks one after another, and their threads in turns.

use super::access::{AddressSpace, Binding};
use super::check::Checker;
use super::code::Kernel;
use super::finding::{Atlas, Finding};
use super::progress::Watchdog;
use super::storage::Allocation;
use super::thread::{State, Thread, World};
use super::warp;
use alpaka_ir::backend::Argument;
use alpaka_ir::{Error, Result, Space, Type};
use std::mem;

pub fn run(
    kernel: &Kernel,
    grid: [u32; 3],
    dynamic_shared: usize,
    arguments: &[Argument<'_>],
) -> Result<()> {
    let (mut first_frame, bindings) = bind(kernel, arguments)?;
    // A kernel's first parameters are the extent of the grid.
    let extents = kernel.params.iter().take(kernel.block.len());
    let atlas = Atlas {
        kernel,
        grid,
        extents: extents
            .map(|&(slot, _)| first_frame[slot] as usize)
            .collect(),
        order: kernel
            .variation
            .blocks(grid.map(u64::from).iter().product()),
    };
    let memory = AddressSpace::new(&kernel.regions, dynamic_shared, bindings)?;
    for &(param, address) in memory.pointers() {
        first_frame[kernel.params[param].0] = address;
    }
    let mut machine = Machine {
        world: World {
            kernel,
            block: [0; 3],
            checker: Checker::new(&atlas, memory.objects()),
            memory,
            has_failed: false,
            unwritten: None,
        },
        first_frame,
        frames: Vec::new(),
        free_seats: Vec::new(),
    };
    let finding = machine.run_blocks(&atlas);
    if finding.is_some() || machine.world.has_failed {
        // The host marks the outputs, and the user may clear that mark and read them.
        machine.world.memory.count_as_written();
    }
    finding.map_or(Ok(()), |(turn, finding)| Err(atlas.error(turn, *finding)))
}

/// The kernel's frame with the scalar arguments, and the buffers among the arguments.
fn bind<'a>(kernel: &Kernel, arguments: &[Argument<'a>]) -> Result<(Vec<u64>, Vec<Binding<'a>>)> {
    let mismatch = || {
        Error::Internal(format!(
            "the arguments of `{}` do not match its parameters",
            kernel.name
        ))
    };
    if arguments.len() != kernel.params.len() {
        return Err(mismatch());
    }
    let (mut frame, mut bindings) = (kernel.frame.clone(), Vec::new());
    for (param, (&(slot, ty), argument)) in kernel.params.iter().zip(arguments).enumerate() {
        match (*argument, ty) {
            (Argument::Scalar(value), ty) if value.ty() == ty => frame[slot] = value.bits(),
            (Argument::Memory(memory, offset), Type::Ptr(space)) => bindings.push(Binding {
                offset,
                param,
                space,
                allocation: Allocation::of(memory)?,
            }),
            _ => return Err(mismatch()),
        }
    }
    Ok((frame, bindings))
}

/// Why a block did not run to its end.
enum Halt {
    /// An access was wrong, or raced.
    Access(Box<Finding>),
    /// Its threads wait in vain.
    Stuck(Box<Finding>),
}

struct Machine<'a> {
    world: World<'a>,
    /// The kernel's frame, with the arguments.
    first_frame: Vec<u64>,
    /// One for each seat. A thread that ends leaves its seat to the next one that starts, so threads
    /// that never wait all take the same.
    frames: Vec<Vec<u64>>,
    free_seats: Vec<usize>,
}

impl Machine<'_> {
    /// The finding that tells most, with the turn of its block.
    fn run_blocks(&mut self, atlas: &Atlas<'_>) -> Option<(u32, Box<Finding>)> {
        for turn in 0..atlas.order.count {
            self.world.block = atlas.axes(turn);
            match self.run_block(turn as u32) {
                Ok(()) => {}
                Err(Halt::Access(finding)) => return Some((turn as u32, finding)),
                Err(Halt::Stuck(finding)) => {
                    return self.world.unwritten.take().or(Some((turn as u32, finding)));
                }
            }
        }
        self.world.unwritten.take()
    }

    fn run_block(&mut self, turn: u32) -> Result<(), Halt> {
        let kernel = self.world.kernel;
        self.world.memory.forget(Space::Shared, 0);
        self.world.checker.causality.begin_block(turn);
        self.free_seats = (0..self.frames.len()).collect();
        let unstarted = |index| Thread {
            index,
            seat: None,
            next: 0,
            state: State::Ready,
        };
        let mut threads: Vec<_> = (0..kernel.threads() as u16).map(unstarted).collect();
        let (mut order, mut random) = (
            Vec::from_iter(0..threads.len()),
            kernel.variation.random(turn.into()),
        );
        let mut watchdog = Watchdog::default();
        loop {
            if let Some(random) = &mut random {
                random.shuffle(&mut order);
            }
            let mut any_lane_waits = false;
            for &index in &order {
                let thread = &mut threads[index];
                if thread.state.can_run() {
                    self.take_turn(thread).map_err(Halt::Access)?;
                }
                any_lane_waits |=
                    matches!(thread.state, State::InMeeting(_) | State::Gathering { .. });
            }
            if any_lane_waits {
                for warp in threads.chunks_mut(kernel.variation.lanes) {
                    warp::release(warp, &mut self.world).map_err(Halt::Stuck)?;
                }
            }
            if !threads.iter().any(|thread| thread.state.can_run()) {
                let is = |state: State| move |thread: &Thread| thread.state == state;
                if threads.iter().all(is(State::Ended))
                    || self.world.unwritten.is_some() && threads.iter().any(is(State::Stopped))
                {
                    return Ok(());
                }
                self.pass_barrier(&mut threads).map_err(Halt::Stuck)?;
            }
            let has_changed = mem::take(&mut self.world.memory.has_changed);
            watchdog
                .check(kernel, has_changed, &threads, &self.frames)
                .map_err(Halt::Stuck)?;
        }
    }

    fn take_turn(&mut self, thread: &mut Thread) -> Result<(), Box<Finding>> {
        let seat = *thread.seat.get_or_insert_with(|| self.fresh_seat());
        thread.state = thread.execute(&mut self.frames[seat], &mut self.world)?;
        if matches!(thread.state, State::Ended) {
            self.free_seats.push(seat);
        }
        Ok(())
    }

    /// A seat that holds nothing of the thread that had it before.
    fn fresh_seat(&mut self) -> usize {
        let Some(seat) = self.free_seats.pop() else {
            self.frames.push(self.first_frame.clone());
            self.world.memory.set_seats(self.frames.len());
            return self.frames.len() - 1;
        };
        self.world.memory.forget(Space::Local, seat);
        let (frame, first_frame) = (
            self.frames[seat].as_mut_slice(),
            self.first_frame.as_slice(),
        );
        for &variable in &self.world.kernel.variables {
            frame[variable] = first_frame[variable];
        }
        seat
    }

    /// Lets a block go on in which no thread can run, if that is because all are at one barrier.
    fn pass_barrier(&mut self, threads: &mut [Thread]) -> Result<(), Box<Finding>> {
        let mut warps = threads.chunks(self.world.kernel.variation.lanes);
        if let Some(deadlock) = warps.find_map(|warp| warp::deadlock(warp, self.world.has_failed)) {
            return Err(deadlock);
        }
        let waiter = threads.iter().find(|thread| thread.state.site().is_some());
        let Thread { index, state, .. } = *waiter.unwrap_or(&threads[0]);
        if let Some(other) = threads.iter().find(|other| other.state != state) {
            let message = format!(
                "thread {index} {state}, but thread {} {}; all the threads of a block must reach the same barrier",
                other.index, other.state
            );
            return Err(Finding::new(index, state.site(), message).with_other(other.state.site()));
        }
        // The compiler's own barriers are not there on every device.
        if state.site().is_some() {
            self.world.checker.causality.barrier();
        }
        threads
            .iter_mut()
            .for_each(|thread| thread.state = State::Ready);
        Ok(())
    }
}

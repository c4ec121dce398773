//! Runs one thread until it stops.

use super::access::{AddressSpace, Location, Request};
use super::check::{Checker, Event, Kind};
use super::code::{Access, Atomic, Change, Instruction, Kernel, Slot, Typed};
use super::finding::Finding;
use super::warp::{Exchange, Meeting};
use alpaka_ir::{CompareOp, Const, Position, Site, Space, eval};
use std::fmt;

/// After so many trips of its loops a thread gives way, since it may be spinning on plain memory.
const TRIPS_IN_A_TURN: u32 = 1024;

/// What a thread is doing between its turns.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Ready,
    /// Has been given this result for this slot, and can go on.
    Answered(Slot, u64),
    /// With the barrier's number. One without a site is the compiler's.
    AtBarrier(usize, Option<Site>),
    /// Waits for the lanes of a mask.
    InMeeting(Meeting),
    /// Waits to see which lanes catch up with it.
    Gathering {
        to: Slot,
        rounds: u32,
    },
    /// Has read what nothing wrote, and goes no further.
    Stopped,
    Ended,
}

impl State {
    pub fn can_run(self) -> bool {
        matches!(self, Self::Ready | Self::Answered(..))
    }

    /// Where it waits.
    pub fn site(self) -> Option<Site> {
        match self {
            Self::AtBarrier(_, site) | Self::InMeeting(Meeting { site, .. }) => site,
            _ => None,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ready | Self::Answered(..) | Self::Gathering { .. } => f.write_str("is running"),
            Self::AtBarrier(number, None) => write!(f, "waits at barrier {number}"),
            Self::AtBarrier(_, Some(site)) => write!(f, "waits at the barrier at {site}"),
            Self::InMeeting(meeting @ Meeting { site: None, .. }) => {
                write!(f, "waits at {meeting}")
            }
            Self::InMeeting(
                meeting @ Meeting {
                    site: Some(site), ..
                },
            ) => write!(f, "waits at {meeting} at {site}"),
            Self::Stopped | Self::Ended => f.write_str("has ended"),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread {
    pub index: u16,
    /// Which frame and which copy of local memory it has, once it has started.
    pub seat: Option<usize>,
    /// The instruction that it runs next.
    pub next: usize,
    pub state: State,
}

/// What the threads of a launch have in common.
pub struct World<'a> {
    pub kernel: &'a Kernel,
    /// The running block, along x, y and z.
    pub block: [u32; 3],
    pub memory: AddressSpace<'a>,
    pub checker: Checker<'a>,
    /// Whether a thread has failed a check. Nothing is judged after that.
    pub has_failed: bool,
    /// The first read of unwritten memory, with the turn of its block. The other threads go on, since
    /// a race with a write that comes too late would tell the user more.
    pub unwritten: Option<(u32, Box<Finding>)>,
}

fn constant(frame: &[u64], (slot, ty): Typed) -> Const {
    Const::new(ty, frame[slot])
}

impl Thread {
    /// Takes a turn, and gives the state in which that ends.
    pub fn execute(
        &mut self,
        frame: &mut [u64],
        world: &mut World<'_>,
    ) -> Result<State, Box<Finding>> {
        if let State::Answered(to, result) = self.state {
            frame[to] = result;
        }
        let meet = |mask: u64, site: Option<Site>, exchange: Exchange| {
            State::InMeeting(Meeting {
                mask,
                site,
                exchange,
            })
        };
        let (instructions, mut next, mut trips) =
            (world.kernel.instructions.as_slice(), self.next, 0);
        let state = loop {
            let instruction = &instructions[next];
            next += 1;
            match *instruction {
                Instruction::Copy(to, a) => frame[to] = frame[a],
                Instruction::Add(to, a, b, mask) => {
                    frame[to] = frame[a].wrapping_add(frame[b]) & mask
                }
                Instruction::Sub(to, a, b, mask) => {
                    frame[to] = frame[a].wrapping_sub(frame[b]) & mask
                }
                Instruction::Mul(to, a, b, mask) => {
                    frame[to] = frame[a].wrapping_mul(frame[b]) & mask
                }
                Instruction::And(to, a, b) => frame[to] = frame[a] & frame[b],
                Instruction::CompareBits(to, op, a, b) => {
                    frame[to] = match op {
                        CompareOp::Eq => frame[a] == frame[b],
                        CompareOp::Ne => frame[a] != frame[b],
                        CompareOp::Lt => frame[a] < frame[b],
                        CompareOp::Le => frame[a] <= frame[b],
                    } as u64;
                }
                Instruction::Position(to, Position::Thread) => frame[to] = self.index as u64,
                Instruction::Position(to, Position::Block(axis)) => {
                    frame[to] = world.block[axis as usize] as u64
                }
                Instruction::Unary(to, op, a) => {
                    frame[to] = eval::unary(op, constant(frame, a)).bits()
                }
                Instruction::Binary(to, op, a, b) => {
                    frame[to] = eval::binary(op, constant(frame, a), constant(frame, b)).bits()
                }
                Instruction::Compare(to, op, a, b) => {
                    frame[to] = eval::compare(op, constant(frame, a), constant(frame, b)).bits()
                }
                Instruction::Select(to, condition, a, b) => {
                    frame[to] = frame[if frame[condition] != 0 { a } else { b }]
                }
                Instruction::MulAdd(to, [a, b, c]) => {
                    frame[to] =
                        eval::mul_add(constant(frame, a), constant(frame, b), constant(frame, c))
                            .bits();
                }
                Instruction::Cast((to, ty), a) => {
                    frame[to] = eval::cast(constant(frame, a), ty).bits()
                }
                Instruction::Offset(to, base, index, stride) => {
                    frame[to] = frame[base].wrapping_add(frame[index].wrapping_mul(frame[stride]));
                }
                Instruction::Load(ref slots, ref access) => {
                    if !self.transfer(Kind::Read, slots, access, frame, world)? {
                        break State::Stopped;
                    }
                }
                Instruction::Store(ref slots, ref access) => {
                    _ = self.transfer(Kind::Write, slots, access, frame, world)?
                }
                Instruction::Atomic(to, atomic, ref access) => {
                    if let Some(state) = self.atomic(to, atomic, access, frame, world)? {
                        break state;
                    }
                }
                Instruction::Fence(order, scope) => {
                    world.checker.causality.fence(self.index, order, scope)
                }
                Instruction::Active(to) => break State::Gathering { to, rounds: 0 },
                Instruction::Ballot(to, [mask, vote], site) => {
                    break meet(
                        frame[mask],
                        site,
                        Exchange::Ballot {
                            to,
                            vote: frame[vote] != 0,
                        },
                    );
                }
                Instruction::Shuffle(to, [mask, value, source], site) => {
                    let (value, source) = (frame[value] as u32, frame[source] as u32);
                    break meet(frame[mask], site, Exchange::Shuffle { to, value, source });
                }
                Instruction::WarpBarrier(mask, site) => {
                    break meet(frame[mask], site, Exchange::Barrier);
                }
                Instruction::Jump(target) => next = target,
                Instruction::JumpUnless(condition, target) => {
                    if frame[condition] == 0 {
                        next = target;
                    }
                }
                Instruction::Repeat(target) => {
                    (next, trips) = (target, trips + 1);
                    if trips == TRIPS_IN_A_TURN {
                        break State::Ready;
                    }
                }
                Instruction::Barrier(number, site) => break State::AtBarrier(number, site),
                Instruction::Failure => world.has_failed = true,
                Instruction::End => break State::Ended,
            }
        };
        self.next = next;
        Ok(state)
    }

    /// A load or a store. Says whether the thread may go on.
    fn transfer(
        &self,
        kind: Kind,
        slots: &[Slot],
        access: &Access,
        frame: &mut [u64],
        world: &mut World<'_>,
    ) -> Result<bool, Box<Finding>> {
        let (size, mut lane) = (access.ty.size(), 0);
        let mut location = self.locate(kind, access, size * slots.len(), frame, world)?;
        while lane < slots.len() {
            if !self.judge(
                (kind, !kind.writes()),
                (access, lane),
                location,
                frame,
                world,
            )? {
                return Ok(false);
            }
            if kind.writes() {
                world.memory.write(location, size, frame[slots[lane]]);
            } else {
                frame[slots[lane]] = world.memory.read(location, size);
            }
            (lane, location.offset) = (lane + 1, location.offset + size);
        }
        Ok(true)
    }

    /// Gives a state if the turn ends.
    fn atomic(
        &self,
        to: Slot,
        Atomic { change, order }: Atomic,
        access: &Access,
        frame: &mut [u64],
        world: &mut World<'_>,
    ) -> Result<Option<State>, Box<Finding>> {
        let (size, address) = (access.ty.size(), frame[access.pointer]);
        let location = self.locate(Kind::AtomicWrite, access, size, frame, world)?;
        let old = world.memory.read(location, size);
        let new = match change {
            Change::Store(new) | Change::Swap(new) => Some(frame[new]),
            Change::Update(op, operand) => Some(
                eval::binary(
                    op,
                    Const::new(access.ty, old),
                    constant(frame, (operand, access.ty)),
                )
                .bits(),
            ),
            Change::CompareExchange(expected, new) if frame[expected] == old => Some(frame[new]),
            Change::Nothing | Change::CompareExchange(..) => None,
        };
        if let Some(source) = &access.source {
            let is_narrow = world.kernel.places[source.place as usize].is_narrow;
            let (kind, reads) = (
                if new.is_some() {
                    Kind::AtomicWrite
                } else {
                    Kind::AtomicRead
                },
                !matches!(change, Change::Store(_)),
            );
            if reads {
                world
                    .checker
                    .causality
                    .acquire(self.index, address, order, is_narrow);
            }
            if !self.judge((kind, reads), (access, 0), location, frame, world)? {
                return Ok(Some(State::Stopped));
            }
            if new.is_some() {
                world
                    .checker
                    .causality
                    .release(self.index, address, order, is_narrow);
            }
        }
        frame[to] = old;
        if let Some(new) = new {
            world.memory.write(location, size, new);
        }
        // One that changed nothing may be spinning. With a seed, others may come between any two.
        let gives_way = new.is_none_or(|new| new == old) || world.kernel.variation.seed.is_some();
        Ok(gives_way.then_some(State::Ready))
    }

    fn locate(
        &self,
        kind: Kind,
        access: &Access,
        size: usize,
        frame: &[u64],
        world: &World<'_>,
    ) -> Result<Location, Box<Finding>> {
        let request = Request {
            kind,
            address: frame[access.pointer],
            space: access.space,
            size,
            seat: self.seat.unwrap_or(0),
        };
        world
            .memory
            .locate(request)
            .map_err(|problem| Finding::new(self.index, None, problem))
    }

    /// Shows the checker one lane of an access. Says whether the thread may go on.
    fn judge(
        &self,
        (kind, reads): (Kind, bool),
        (access, lane): (&Access, usize),
        location: Location,
        frame: &[u64],
        world: &mut World<'_>,
    ) -> Result<bool, Box<Finding>> {
        let (Some(source), false) = (&access.source, world.has_failed) else {
            return Ok(true);
        };
        let element = || {
            let mut index = Vec::from_iter(
                source
                    .index
                    .iter()
                    .map(|&index| constant(frame, index).int()),
            );
            let memory = if location.space == Space::Shared {
                "shared memory"
            } else {
                "a buffer"
            };
            let Some(last) = index.last_mut() else {
                return memory.into();
            };
            *last += lane as i128;
            format!("element {index:?} of {memory}")
        };
        let (thread, place, bytes) = (self.index, source.place, access.ty.size());
        // Nothing writes what a `View` reaches.
        if !matches!(access.space, Space::ReadOnly) {
            world.checker.record(
                &Event {
                    thread,
                    kind,
                    place,
                    location,
                    bytes,
                },
                &element,
            )?;
        }
        if !reads || world.memory.is_written(location, bytes) {
            return Ok(true);
        }
        if world.unwritten.is_none() {
            let (site, message) = (
                world.kernel.places[place as usize].site,
                format!("nothing has written {} before this read", element()),
            );
            world.unwritten = Some((
                world.checker.causality.turn,
                Finding::new(thread, Some(site), message),
            ));
        }
        Ok(false)
    }
}

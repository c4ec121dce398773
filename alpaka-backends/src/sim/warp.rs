//! Lets the lanes of a warp go on once those that they wait for have come.

use super::code::Slot;
use super::finding::Finding;
use super::storage::POISON;
use super::thread::{State, Thread, World};
use alpaka_ir::Site;
use std::{fmt, mem};

const MOST_LANES: usize = u64::BITS as usize;

/// The rounds for which lanes at an `Active` wait for others that still run. Those may be spinning
/// until these go on.
const PATIENCE: u32 = 64;

/// One lane's part in an operation with a mask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Meeting {
    pub mask: u64,
    pub site: Option<Site>,
    pub exchange: Exchange,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exchange {
    Barrier,
    Ballot { to: Slot, vote: bool },
    Shuffle { to: Slot, value: u32, source: u32 },
}

impl fmt::Display for Meeting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.exchange {
            Exchange::Barrier => "a warp barrier",
            Exchange::Ballot { .. } => "a ballot",
            Exchange::Shuffle { .. } => "a shuffle",
        };
        write!(f, "{kind} with the mask {:#010x}", self.mask)
    }
}

impl Meeting {
    fn includes(self, lane: usize) -> bool {
        lane < MOST_LANES && self.mask >> lane & 1 != 0
    }

    fn is_attended_by(self, thread: &Thread) -> bool {
        matches!(thread.state, State::InMeeting(other) if other.mask == self.mask
            && mem::discriminant(&other.exchange) == mem::discriminant(&self.exchange)
            && other.site.map(std::ptr::from_ref) == self.site.map(std::ptr::from_ref))
    }

    /// A lane that it still waits for.
    ///
    /// The hardware goes on without a lane that has ended, but the user has promised that all will come.
    /// After a failed check, that promise is off, and a lane waits only for those that still run.
    fn absentee(self, warp: &[Thread], has_failed: bool) -> Option<&Thread> {
        let mut lanes = warp.iter().enumerate();
        let absent = lanes.find(|&(lane, thread)| {
            let is_excused = has_failed && !thread.state.can_run()
                || matches!(thread.state, State::Ended) && self.site.is_none();
            self.includes(lane) && !self.is_attended_by(thread) && !is_excused
        });
        absent.map(|(_, thread)| thread)
    }

    /// What is wrong with it in `lane` of a warp that has `lanes`, if anything.
    fn objection(self, lane: usize, lanes: usize) -> Option<String> {
        if !self.includes(lane) {
            Some(format!("leaves out the thread's own lane {lane}"))
        } else if self.mask.unbounded_shr(lanes as u32) != 0 {
            Some(format!("names lanes beyond the {lanes} that the warp has"))
        } else if let Exchange::Shuffle { source, .. } = self.exchange
            && !self.includes(source as usize)
        {
            Some(format!("reads lane {source}, which is not in the mask"))
        } else {
            None
        }
    }
}

fn mask_of(warp: &[Thread], holds: impl Fn(&Thread) -> bool) -> u64 {
    let lanes = warp.iter().enumerate().filter(|(_, thread)| holds(thread));
    lanes.fold(0, |mask, (lane, _)| mask | 1 << lane)
}

fn meeting_of(thread: &Thread) -> Option<Meeting> {
    match thread.state {
        State::InMeeting(meeting) => Some(meeting),
        _ => None,
    }
}

/// Gives their results to the lanes that need wait no longer.
pub fn release(warp: &mut [Thread], world: &mut World<'_>) -> Result<(), Box<Finding>> {
    for (lane, thread) in warp.iter().enumerate() {
        if let Some(meeting) = meeting_of(thread)
            && let Some(objection) = meeting.objection(lane, warp.len())
            && !world.has_failed
        {
            return Err(Finding::new(
                thread.index,
                meeting.site,
                format!("{meeting} {objection}"),
            ));
        }
    }
    for lane in 0..warp.len() {
        if let Some(meeting) = meeting_of(&warp[lane])
            && meeting.absentee(warp, world.has_failed).is_none()
        {
            if meeting.exchange == Exchange::Barrier {
                let present = warp.iter().filter(|thread| meeting.is_attended_by(thread));
                world
                    .checker
                    .causality
                    .warp_barrier(&Vec::from_iter(present.map(|thread| thread.index)));
            }
            hold(meeting, warp);
        }
    }
    release_gathered(warp);
    Ok(())
}

fn hold(meeting: Meeting, warp: &mut [Thread]) {
    let (mut brought, mut votes) = ([None; MOST_LANES], 0);
    for (lane, thread) in warp.iter().enumerate() {
        if meeting.is_attended_by(thread) {
            brought[lane] = meeting_of(thread).map(|own| own.exchange);
            votes |= u64::from(matches!(
                brought[lane],
                Some(Exchange::Ballot { vote: true, .. })
            )) << lane;
        }
    }
    for (thread, exchange) in warp.iter_mut().zip(brought) {
        thread.state = match exchange {
            None => continue,
            Some(Exchange::Barrier) => State::Ready,
            Some(Exchange::Ballot { to, .. }) => State::Answered(to, votes),
            Some(Exchange::Shuffle { to, source, .. }) => {
                match brought[source as usize % MOST_LANES] {
                    Some(Exchange::Shuffle { value, .. }) => State::Answered(to, value.into()),
                    _ => State::Answered(to, u32::from_le_bytes([POISON; 4]).into()),
                }
            }
        };
    }
}

/// The lanes that are furthest behind go first, so that a warp joins up again after a branch.
fn release_gathered(warp: &mut [Thread]) {
    let is_gathering = |thread: &Thread| matches!(thread.state, State::Gathering { .. });
    let Some(hindmost) = warp
        .iter()
        .filter(|thread| is_gathering(thread))
        .map(|thread| thread.next)
        .min()
    else {
        return;
    };
    let is_still = !warp.iter().any(|thread| thread.state.can_run());
    for lane in 0..warp.len() {
        let Thread {
            state: State::Gathering { to, rounds },
            next,
            ..
        } = warp[lane]
        else {
            continue;
        };
        if rounds < PATIENCE && !(is_still && next == hindmost) {
            warp[lane].state = State::Gathering {
                to,
                rounds: rounds + 1,
            };
            continue;
        }
        let is_here = |thread: &Thread| is_gathering(thread) && thread.next == next;
        let active = mask_of(warp, is_here);
        for thread in warp.iter_mut().filter(|thread| is_here(thread)) {
            thread.state = State::Answered(to, active);
        }
    }
}

/// Who waits for whom, in a warp where no lane can run. The lane that is furthest behind went astray.
pub fn deadlock(warp: &[Thread], has_failed: bool) -> Option<Box<Finding>> {
    let waiters = warp.iter().filter_map(|waiter| {
        let meeting = meeting_of(waiter)?;
        Some((waiter, meeting, meeting.absentee(warp, has_failed)?))
    });
    let (waiter, meeting, absentee) = waiters.min_by_key(|(waiter, ..)| waiter.next)?;
    let message = format!(
        "not all lanes reach {meeting}: thread {} {}; take the operation out of the branch or the loop, or give it a mask",
        absentee.index, absentee.state
    );
    Some(Finding::new(waiter.index, meeting.site, message).with_other(absentee.state.site()))
}

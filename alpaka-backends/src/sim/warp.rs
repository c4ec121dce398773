//! Lets the lanes of a warp go on once those that they wait for have come.

use super::code::Slot;
use super::storage::POISON;
use super::thread::{State, Thread};
use std::{fmt, mem};

pub const LANES: usize = 32;

/// The rounds for which lanes at an `Active` wait for others that still run. Those may be spinning
/// until these go on.
const PATIENCE: u32 = 64;

/// One lane's part in an operation with a mask.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Meeting {
    pub mask: u32,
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
        lane < LANES && self.mask >> lane & 1 != 0
    }

    fn is_attended_by(self, thread: &Thread) -> bool {
        matches!(thread.state, State::InMeeting(other) if other.mask == self.mask
            && mem::discriminant(&other.exchange) == mem::discriminant(&self.exchange))
    }

    /// A lane that it still waits for.
    fn absentee(self, warp: &[Thread]) -> Option<&Thread> {
        warp.iter().find(|thread| {
            self.includes(lane_of(thread))
                && thread.state != State::Ended
                && !self.is_attended_by(thread)
        })
    }

    /// What is wrong with it in `lane` of a warp that has `lanes`, if anything.
    fn objection(self, lane: usize, lanes: usize) -> Option<String> {
        if !self.includes(lane) {
            Some(format!("leaves out the thread's own lane {lane}"))
        } else if u64::from(self.mask) >> lanes != 0 {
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

fn lane_of(thread: &Thread) -> usize {
    thread.index as usize % LANES
}

fn mask_of(warp: &[Thread], holds: impl Fn(&Thread) -> bool) -> u32 {
    let lanes = warp.iter().filter(|thread| holds(thread));
    lanes.fold(0, |mask, thread| mask | 1 << lane_of(thread))
}

fn meeting_of(thread: &Thread) -> Option<Meeting> {
    match thread.state {
        State::InMeeting(meeting) => Some(meeting),
        _ => None,
    }
}

/// Gives their results to the lanes that need wait no longer.
pub fn release(warp: &mut [Thread]) -> Result<(), String> {
    for (lane, thread) in warp.iter().enumerate() {
        if let Some(meeting) = meeting_of(thread)
            && let Some(objection) = meeting.objection(lane, warp.len())
        {
            return Err(format!("thread {}: {meeting} {objection}", thread.index));
        }
    }
    for lane in 0..warp.len() {
        if let Some(meeting) = meeting_of(&warp[lane])
            && meeting.absentee(warp).is_none()
        {
            hold(meeting, warp);
        }
    }
    release_gathered(warp);
    Ok(())
}

fn hold(meeting: Meeting, warp: &mut [Thread]) {
    let mut brought = [None; LANES];
    for thread in warp.iter().filter(|thread| meeting.is_attended_by(thread)) {
        brought[lane_of(thread)] = meeting_of(thread).map(|own| own.exchange);
    }
    let votes = mask_of(warp, |thread| {
        matches!(
            brought[lane_of(thread)],
            Some(Exchange::Ballot { vote: true, .. })
        )
    });
    for (thread, exchange) in warp.iter_mut().zip(brought) {
        thread.state = match exchange {
            None => continue,
            Some(Exchange::Barrier) => State::Ready,
            Some(Exchange::Ballot { to, .. }) => State::Answered(to, votes),
            Some(Exchange::Shuffle { to, source, .. }) => match brought[source as usize] {
                Some(Exchange::Shuffle { value, .. }) => State::Answered(to, value),
                _ => State::Answered(to, u32::from_le_bytes([POISON; 4])),
            },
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

/// Who waits for whom, in a warp where no lane can run.
pub fn deadlock(warp: &[Thread]) -> Option<String> {
    warp.iter().find_map(|waiter| {
        let absentee = meeting_of(waiter)?.absentee(warp)?;
        Some(format!(
            "deadlock: thread {} {}, but thread {} {}; each lane of a mask must end, or reach the \
             same kind of operation with the same mask",
            waiter.index, waiter.state, absentee.index, absentee.state
        ))
    })
}

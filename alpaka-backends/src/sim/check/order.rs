//! Which accesses happen before which: Rust's memory model, with barriers and scopes added.
//!
//! Each block has a time, which moves on whenever one of its threads synchronises. A thread knows, for
//! other threads and for whole blocks, the time before which their accesses are ordered before its own.
//! A barrier is one number for the block, so kernels that use nothing else never make a clock.

use super::super::finding::Who;
use super::clock::Clock;
use alpaka_ir::{Order, Scope};
use std::collections::HashMap;

/// Stands for all the threads of a block.
const ALL: u16 = u16::MAX;

fn key(turn: u32, thread: u16) -> u64 {
    u64::from(turn) << u16::BITS | u64::from(thread)
}

/// What holds for the block alone, and what for the whole device.
#[derive(Clone, Default)]
struct Scoped {
    block: Clock,
    device: Clock,
}

#[derive(Clone, Default)]
struct Strand {
    known: Clock,
    /// What it knew at its last release fence, which each later atomic write passes on.
    fenced: Scoped,
    /// What its atomic reads have brought, which it knows after its next acquire fence.
    unfenced: Scoped,
}

/// What was released at one address. Every atomic write also reads, so none ends a release sequence.
#[derive(Default)]
struct Released {
    /// The last block that came by, and what that released.
    turn: u32,
    by_it: Scoped,
    by_earlier_blocks: Clock,
}

impl Released {
    fn as_seen_by(&mut self, turn: u32) -> &mut Self {
        if self.turn != turn {
            self.by_earlier_blocks
                .join(&std::mem::take(&mut self.by_it).device);
            self.turn = turn;
        }
        self
    }
}

pub struct Causality {
    /// The block that is running.
    pub turn: u32,
    pub now: u32,
    last_barrier: u32,
    strands: Vec<Strand>,
    /// Whether any of those holds anything.
    has_clocks: bool,
    released: HashMap<u64, Released>,
}

fn acquires(order: Order) -> bool {
    matches!(order, Order::Acquire | Order::AcqRel | Order::SeqCst)
}

fn releases(order: Order) -> bool {
    matches!(order, Order::Release | Order::AcqRel | Order::SeqCst)
}

impl Causality {
    pub fn new(threads: usize) -> Self {
        Self {
            turn: 0,
            now: 0,
            last_barrier: 0,
            strands: vec![Strand::default(); threads],
            has_clocks: false,
            released: HashMap::new(),
        }
    }

    pub fn begin_block(&mut self, turn: u32) {
        (self.turn, self.now, self.last_barrier) = (turn, 0, 0);
        if std::mem::take(&mut self.has_clocks) {
            self.strands.fill(Strand::default());
        }
    }

    /// Whether what `who` did at `time` happens before what `thread` of the running block does now.
    pub fn precedes(&self, who: Who, time: u32, thread: u16) -> bool {
        if who.turn == self.turn && (who.thread == thread || time < self.last_barrier) {
            return true;
        }
        let known = &self.strands[thread as usize].known;
        self.has_clocks
            && (time < known.get(key(who.turn, ALL)) || time < known.get(key(who.turn, who.thread)))
    }

    fn tick(&mut self) -> u32 {
        self.now = self.now.saturating_add(1);
        self.now
    }

    pub fn barrier(&mut self) {
        self.last_barrier = self.tick();
        if self.has_clocks {
            self.share(
                &Vec::from_iter(0..self.strands.len() as u16),
                Clock::default(),
            );
        }
    }

    pub fn warp_barrier(&mut self, threads: &[u16]) {
        let (now, mut news) = (self.tick(), Clock::default());
        threads
            .iter()
            .for_each(|&thread| news.advance(key(self.turn, thread), now));
        self.share(threads, news);
    }

    /// Lets each of `threads` know what any of them does, and `news`.
    fn share(&mut self, threads: &[u16], news: Clock) {
        let mut known = Clock::default();
        for &thread in threads {
            known.join(&self.strands[thread as usize].known);
        }
        known.join(&news);
        for &thread in threads {
            self.strands[thread as usize].known = known.clone();
        }
        self.has_clocks = true;
    }

    /// All that happens before this point of the thread.
    fn past(&mut self, thread: u16) -> Clock {
        let (now, mut past) = (self.tick(), self.strands[thread as usize].known.clone());
        past.advance(key(self.turn, thread), now);
        if self.last_barrier > 0 {
            past.advance(key(self.turn, ALL), self.last_barrier);
        }
        past
    }

    pub fn fence(&mut self, thread: u16, order: Order, scope: Scope) {
        self.has_clocks = true;
        if acquires(order) {
            let Strand {
                known, unfenced, ..
            } = &mut self.strands[thread as usize];
            known.join(&unfenced.block);
            if scope != Scope::Block {
                known.join(&unfenced.device);
            }
        }
        if releases(order) {
            let past = self.past(thread);
            let fenced = &mut self.strands[thread as usize].fenced;
            if scope != Scope::Block {
                fenced.device = past.clone();
            }
            fenced.block = past;
        }
    }

    /// The reading half of an atomic access.
    pub fn acquire(&mut self, thread: u16, address: u64, order: Order, is_narrow: bool) {
        if self.released.is_empty() {
            return;
        }
        let Some(released) = self.released.get_mut(&address) else {
            return;
        };
        let (released, strand) = (
            released.as_seen_by(self.turn),
            &mut self.strands[thread as usize],
        );
        self.has_clocks = true;
        let from_afar = if is_narrow {
            &Clock::default()
        } else {
            &released.by_earlier_blocks
        };
        if acquires(order) {
            strand.known.join(from_afar);
            strand.known.join(&released.by_it.block);
        } else {
            strand.unfenced.device.join(from_afar);
            strand.unfenced.block.join(&released.by_it.block);
        }
    }

    /// The writing half.
    pub fn release(&mut self, thread: u16, address: u64, order: Order, is_narrow: bool) {
        let past = releases(order).then(|| self.past(thread));
        let fenced = &self.strands[thread as usize].fenced;
        let [to_block, to_device] =
            [&fenced.block, &fenced.device].map(|fenced| past.as_ref().unwrap_or(fenced));
        if to_block.is_empty() {
            return;
        }
        let released = self
            .released
            .entry(address)
            .or_default()
            .as_seen_by(self.turn);
        released.by_it.block.join(to_block);
        if !is_narrow {
            released.by_it.device.join(to_device);
        }
    }
}

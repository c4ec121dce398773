//! The last accesses to each part of one buffer or region.
//!
//! Pages are made when they are first touched, each with only the kinds of access that it has seen, so a
//! small launch on a large buffer is cheap.

use super::super::finding::Who;
use std::collections::BTreeMap;

const PAGE_BYTES: usize = 1024;

/// The accesses of one kind that are kept for a cell, where many threads may make them at once.
///
/// Two are enough under barriers alone: a write races with one of any two that are unordered.
const KEPT: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Write,
    Read,
    AtomicWrite,
    AtomicRead,
}

impl Kind {
    const ALL: [Self; 4] = [Self::Write, Self::Read, Self::AtomicWrite, Self::AtomicRead];

    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::AtomicWrite)
    }

    pub fn is_atomic(self) -> bool {
        matches!(self, Self::AtomicWrite | Self::AtomicRead)
    }

    pub fn name(self) -> &'static str {
        ["write", "read", "atomic write", "atomic read"][self as usize]
    }

    /// A write that does not race comes after all the earlier ones, and so stands for them.
    fn kept(self) -> usize {
        if matches!(self, Self::Write) { 1 } else { KEPT }
    }
}

/// One access.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub turn: u32,
    pub time: u32,
    pub thread: u16,
    pub place: u16,
}

impl Stamp {
    const NONE: Self = Self {
        turn: 0,
        time: 0,
        thread: u16::MAX,
        place: 0,
    };

    pub fn who(self) -> Who {
        Who {
            turn: self.turn,
            thread: self.thread,
        }
    }
}

/// How an earlier access stands to the one in hand.
pub enum Relation {
    /// It happens before, or was to another block's copy of the memory.
    Past,
    /// They are unordered, and may be.
    Beside,
    Race,
}

struct Page {
    /// The smallest access so far.
    cell_bytes: usize,
    /// By kind.
    stamps: [Vec<Stamp>; 4],
}

#[derive(Default)]
pub struct Shadow {
    pages: Vec<Page>,
    /// The place of each page in that list, by its number.
    places: BTreeMap<usize, usize>,
    /// The number and the place of the last one used.
    last: Option<(usize, usize)>,
}

impl Shadow {
    /// Records an aligned access to one scalar, unless it races with an earlier one, which it then gives.
    pub fn record(
        &mut self,
        (offset, bytes): (usize, usize),
        (kind, stamp): (Kind, Stamp),
        relation: &impl Fn(Kind, Stamp) -> Relation,
    ) -> Result<(), (Kind, Stamp)> {
        let number = offset / PAGE_BYTES;
        let place = match self.last {
            Some((last, place)) if last == number => place,
            _ => *self.places.entry(number).or_insert_with(|| {
                self.pages.push(Page {
                    cell_bytes: bytes,
                    stamps: Default::default(),
                });
                self.pages.len() - 1
            }),
        };
        self.last = Some((number, place));
        let page = &mut self.pages[place];
        if bytes < page.cell_bytes {
            page.split(bytes);
        }
        let (mut cell, end) = (
            offset % PAGE_BYTES / page.cell_bytes,
            (offset % PAGE_BYTES + bytes) / page.cell_bytes,
        );
        while cell < end {
            page.record(cell, kind, stamp, relation)?;
            cell += 1;
        }
        Ok(())
    }
}

impl Page {
    fn split(&mut self, cell_bytes: usize) {
        let parts = self.cell_bytes / cell_bytes;
        for (stamps, kind) in self.stamps.iter_mut().zip(Kind::ALL) {
            *stamps = stamps
                .chunks(kind.kept())
                .flat_map(|cell| cell.repeat(parts))
                .collect();
        }
        self.cell_bytes = cell_bytes;
    }

    /// Its loops count by hand, which a debug build runs several times as fast.
    fn record(
        &mut self,
        cell: usize,
        kind: Kind,
        stamp: Stamp,
        relation: &impl Fn(Kind, Stamp) -> Relation,
    ) -> Result<(), (Kind, Stamp)> {
        if self.stamps[kind as usize].is_empty() {
            self.stamps[kind as usize] =
                vec![Stamp::NONE; PAGE_BYTES / self.cell_bytes * kind.kept()];
        }
        // With no room, the latest gives way: the first is the likeliest to be of another block.
        let (mut home, mut plane) = ((cell + 1) * kind.kept() - 1, 0);
        while plane < Kind::ALL.len() {
            let (earlier_kind, stamps) = (Kind::ALL[plane], self.stamps[plane].as_mut_slice());
            let kept = if stamps.is_empty() {
                0
            } else {
                earlier_kind.kept()
            };
            let (first, mut at) = (cell * kept, (cell + 1) * kept);
            while at > first {
                at -= 1;
                let earlier = stamps[at];
                let relation = if earlier.thread == Stamp::NONE.thread {
                    Relation::Past
                } else {
                    relation(earlier_kind, earlier)
                };
                match relation {
                    Relation::Race => return Err((earlier_kind, earlier)),
                    // Whatever races with that one races with this one too.
                    Relation::Past if plane == kind as usize => {
                        (stamps[at], home) = (Stamp::NONE, at)
                    }
                    Relation::Past | Relation::Beside => {}
                }
            }
            plane += 1;
        }
        self.stamps[kind as usize][home] = stamp;
        Ok(())
    }
}

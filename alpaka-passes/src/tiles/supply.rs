//! Decides how a product gets its operands, within the shared memory that it may take.

use super::feed::Feed;
use super::panel::Panel;
use super::product::{Method, Multiplier};
use super::scratch::Scratch;
use super::survey::Survey;
use super::team::{Held, Team};
use super::trips::{Dependence, Trips};
use super::window::likely_lines;
use alpaka_ir::SWIZZLE_BYTES;

/// The most registers in a thread for the next chunk, while it multiplies this one.
const MOST_FETCHED_REGISTERS: usize = 32;

/// The most chunks for a left operand that stays in registers. Each needs code of its own.
const MOST_HELD_CHUNKS: usize = 4;

/// How one operand gets to the product.
#[derive(Clone)]
pub enum Supply<'a> {
    /// Each chunk is copied from its buffer into one of a ring of panels.
    Fetched(Feed<'a>),
    /// The loop does not change it, so all of it is copied from its buffer once.
    Resident(Feed<'a>),
    /// The threads that hold it write each chunk into a panel.
    Staged(Held<'a>, Panel),
    /// The method takes it from the threads that hold it.
    Held(Held<'a>),
}

/// When chunks are copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    /// Each just before its use.
    Direct,
    /// The next is loaded into registers while this one is multiplied.
    Registers,
    /// Several are under way while this one is multiplied.
    Async,
}

#[derive(Clone)]
pub struct Supplies<'a> {
    pub sides: [Supply<'a>; 2],
    pub timing: Timing,
    /// The terms of a chunk.
    pub depth: usize,
    pub chunks: usize,
    /// The panels in each ring.
    pub stages: usize,
}

impl Supply<'_> {
    pub fn panel(&self) -> Option<Panel> {
        match self {
            Self::Fetched(feed) | Self::Resident(feed) => Some(feed.panel),
            Self::Staged(_, panel) => Some(*panel),
            Self::Held(_) => None,
        }
    }

    /// How many panels it takes.
    pub fn panels(&self, stages: usize) -> usize {
        if matches!(self, Self::Fetched(_)) {
            stages
        } else {
            1
        }
    }
}

/// What the choice depends on.
pub struct Demand<'a, 'b> {
    pub team: &'a Team,
    pub survey: &'b Survey,
    pub multiplier: &'b Multiplier<'a>,
    /// The loop across which it fetches ahead.
    pub trips: Option<&'b Trips<'b>>,
    pub scratch: Scratch<'b>,
    pub budget: usize,
}

impl<'a> Demand<'a, '_> {
    fn padded_terms(&self) -> usize {
        (self.multiplier.product.terms()).next_multiple_of(self.multiplier.granule())
    }

    fn supply(&self, side: usize, depth: usize) -> Supply<'a> {
        let (multiplier, tile) = (self.multiplier, self.multiplier.product.operands[side]);
        let Some(&source) = self.survey.sources.get(&tile) else {
            let (held, chunks) = (self.team.held(tile), self.padded_terms() / depth);
            if side == 0 && multiplier.takes_held() && chunks <= MOST_HELD_CHUNKS {
                return Supply::Held(held);
            }
            return Supply::Staged(held, multiplier.panel(side, depth, 1));
        };
        let feed = |terms| {
            let panel = multiplier.panel(side, terms, likely_lines(&source.patch, tile.ty));
            Feed::new(self.team, source, tile, panel, 1 - side)
        };
        let whole = feed(self.padded_terms());
        let is_invariant = (self.trips)
            .is_some_and(|trips| trips.dependence(&source.patch) <= Dependence::Invariant);
        match is_invariant && whole.panel.bytes() <= self.budget / 2 {
            true => Supply::Resident(whole),
            false => Supply::Fetched(feed(depth)),
        }
    }

    fn with(&self, timing: Timing, depth: usize, stages: usize) -> Supplies<'a> {
        let chunks = self.padded_terms() / depth;
        Supplies {
            sides: [0, 1].map(|side| self.supply(side, depth)),
            timing,
            depth,
            chunks,
            stages: if self.trips.is_some() {
                stages
            } else {
                stages.min(chunks)
            },
        }
    }

    fn fits(&self, supplies: &Supplies<'_>) -> bool {
        let (mut bytes, mut registers) = (0, 0);
        for supply in &supplies.sides {
            let each = supply
                .panel()
                .map_or(0, |panel| self.scratch.rounded(panel.bytes()));
            bytes += each * supply.panels(supplies.stages);
            if let (Supply::Fetched(feed), Timing::Registers) = (supply, supplies.timing) {
                registers += feed.registers();
            }
        }
        bytes <= self.budget && registers <= MOST_FETCHED_REGISTERS
    }

    /// The best that fits: many stages of chunks that are not short, and then long chunks.
    pub fn choose(&self) -> Supplies<'a> {
        let (terms, granule) = (self.padded_terms(), self.multiplier.granule());
        let ty = self.multiplier.product.factor.ty();
        let long = match self.multiplier.method {
            Method::Warps | Method::Groups(_) if ty.size() < 4 => SWIZZLE_BYTES / ty.size(),
            Method::Plain if self.team.has_copies() => 16,
            Method::Plain => 8,
            _ => 2 * granule,
        };
        let long = long.min(terms);
        let operands = self.multiplier.product.operands;
        let fetches = operands
            .iter()
            .any(|tile| self.survey.sources.contains_key(tile));
        let (fast, most_stages) = match self.multiplier.method {
            _ if !fetches || self.team.is_cpu() => (Timing::Direct, 1),
            // Only a product that is alone in its loop can lag. The others wait after each chunk, so want long ones.
            Method::Groups(_) if self.trips.is_some_and(|trips| trips.products() > 1) => {
                (Timing::Async, 2)
            }
            Method::Groups(_) => (Timing::Async, 4),
            // Plain arithmetic is slow enough to hide a copy in one step, and gains from long chunks.
            Method::Plain if self.team.has_copies() => (Timing::Async, 2),
            Method::Plain => (Timing::Registers, 1),
            _ if self.team.has_copies() => (Timing::Async, 3),
            _ => (Timing::Registers, 2),
        };
        let least_stages = if fast == Timing::Async { 2 } else { 1 };
        let with_long_chunks = (least_stages..=most_stages)
            .rev()
            .map(|stages| (fast, stages, long));
        let choices = with_long_chunks.chain([(fast, least_stages, 1), (Timing::Direct, 1, 1)]);
        let mut candidates = choices.flat_map(|(timing, stages, least)| {
            let depths = (least..=terms).rev();
            let depths = depths
                .filter(move |&depth| depth.is_multiple_of(granule) && terms.is_multiple_of(depth));
            depths.map(move |depth| self.with(timing, depth, stages))
        });
        (candidates.find(|supplies| self.fits(supplies)))
            .unwrap_or_else(|| self.with(Timing::Direct, granule, 1))
    }
}

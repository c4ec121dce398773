//! Finds data races, whatever the order in which the threads happened to run.
//!
//! Each access is compared with the earlier ones to its bytes, in a [`Shadow`]. They race if one writes,
//! they are not both atomic for each other, and [`Causality`] has nothing that orders them.

mod clock;
mod order;
mod shadow;

pub use shadow::Kind;

use super::access::Location;
use super::code::Place;
use super::finding::{Atlas, Finding};
use alpaka_ir::Space;
use order::Causality;
use shadow::{Relation, Shadow, Stamp};

/// A thread's access to one scalar, as the user wrote it.
pub struct Event {
    pub thread: u16,
    pub kind: Kind,
    pub place: u16,
    pub location: Location,
    pub bytes: usize,
}

pub struct Checker<'a> {
    atlas: &'a Atlas<'a>,
    pub causality: Causality,
    /// By object.
    shadows: Vec<Shadow>,
}

impl<'a> Checker<'a> {
    pub fn new(atlas: &'a Atlas<'a>, objects: usize) -> Self {
        Self {
            atlas,
            causality: Causality::new(atlas.kernel.threads()),
            shadows: (0..objects).map(|_| Shadow::default()).collect(),
        }
    }

    /// Reports a race on what `element` describes.
    pub fn record(
        &mut self,
        event: &Event,
        element: &dyn Fn() -> String,
    ) -> Result<(), Box<Finding>> {
        let &Event {
            thread,
            kind,
            place,
            location,
            bytes,
        } = event;
        let (causality, places) = (&self.causality, self.atlas.kernel.places.as_slice());
        let (turn, is_shared) = (causality.turn, matches!(location.space, Space::Shared));
        let relation = |earlier_kind: Kind, earlier: Stamp| {
            if is_shared && earlier.turn != turn
                || causality.precedes(earlier.who(), earlier.time, thread)
            {
                return Relation::Past;
            }
            let is_narrow =
                places[place as usize].is_narrow || places[earlier.place as usize].is_narrow;
            let are_atomic = kind.is_atomic()
                && earlier_kind.is_atomic()
                && (earlier.turn == turn || !is_narrow);
            if are_atomic || !kind.writes() && !earlier_kind.writes() {
                Relation::Beside
            } else {
                Relation::Race
            }
        };
        let stamp = Stamp {
            turn,
            time: causality.now,
            thread,
            place,
        };
        let recorded = self.shadows[location.object].record(
            (location.offset, bytes),
            (kind, stamp),
            &relation,
        );
        let Err((earlier_kind, earlier)) = recorded else {
            return Ok(());
        };

        let [Place { site, .. }, Place { site: other, .. }] =
            [place, earlier.place].map(|place| places[place as usize]);
        let advice = if kind.is_atomic() && earlier_kind.is_atomic() {
            "one of them is atomic only within its block"
        } else if earlier.turn == turn {
            "put a barrier between them, or make both atomic"
        } else {
            "between blocks, only a release and an acquire for the grid, or a second launch, give an order"
        };
        // One place that both reads and writes is a compound assignment.
        let for_sums = if site == other && kind != earlier_kind && !kind.is_atomic() {
            "to add up, use `fetch_add` on an `AtomicView`; otherwise "
        } else {
            ""
        };
        let message = format!(
            "data race on {}: this {} and the {} at {other} ({}) are in no order; {for_sums}{advice}",
            element(),
            kind.name(),
            earlier_kind.name(),
            self.atlas.name(earlier.who()),
        );
        Err(Finding::new(thread, Some(site), message).with_other(Some(other)))
    }
}

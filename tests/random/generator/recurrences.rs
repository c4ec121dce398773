//! Loops that carry numbers from trip to trip, and in which threads part and meet again.
//!
//! They are not unrolled and touch no memory, so that PoCL runs their threads in gangs.

use crate::state::{Access, ELEMENT, Generator};
use crate::types::{SCALARS, Ty};

/// What the statements in a loop know of it.
#[derive(Clone)]
struct Trip {
    /// A `u32` that is 1 in the first trip, and the same in all threads.
    count: String,
    /// An `Option` of a range of `field`. A range is not `Data`, so the first `None` leaves its ends unassigned.
    last: String,
    field: Ty,
}

impl Generator {
    /// Loops and branches nest `depth` deep in it.
    pub fn recurrence(&mut self, depth: usize) -> String {
        self.limited(&[ELEMENT], Access::None, |inner| inner.trips(depth))
    }

    fn trips(&mut self, depth: usize) -> String {
        let trip = Trip {
            count: self.name("l"),
            last: self.name("o"),
            field: self.pick(&SCALARS),
        };
        let Trip { count, last, field } = &trip;
        let (ty, word) = (self.pick(&SCALARS), self.below(4));
        let start = self.expr(ty, 0);
        let carried = self.declare(ty, &start);
        let end = self.pick(&["4".into(), format!("w{word} as u32 % 5")]);
        self.loops.push(count.clone());
        let body = self.steps(&trip, depth);
        self.loops.pop();
        format!(
            "{carried}let (mut {count}, mut {last}) = (0u32, None::<std::ops::Range<{field}>>);
'{count}: while {count} < {end} {{ {count} += 1; {body} }}\n"
        )
    }

    fn steps(&mut self, trip: &Trip, depth: usize) -> String {
        self.observed(Vec::new(), |inner| {
            String::from_iter((0..2 + inner.below(2)).map(|_| inner.step(trip, depth)))
        })
    }

    fn step(&mut self, trip: &Trip, depth: usize) -> String {
        let Trip { count, last, field } = trip;
        // The first two differ between threads and between trips.
        let condition = match self.below(3) {
            0 => format!("w{} >> {count} & 1 == 1", self.below(4)),
            1 => format!("w{} as u32 % 4 == {count}", self.below(4)),
            _ => format!("{count} == 2"),
        };
        match self.below(if depth == 0 { 6 } else { 10 }) {
            0 => self.assignment(1),
            1 => format!("if {condition} {{ {} }}\n", self.assignment(1)),
            2 | 3 => {
                let value = match *field {
                    Ty::Bool => format!("{count} == 2"),
                    _ if self.below(2) == 0 => format!("{count} as {field}"),
                    _ => self.expr(*field, 1),
                };
                format!(
                    "if let Some(old) = &{last} {{ old.end.mix_into(&mut hash); }}
{{ let end = {value}; {last} = Some(end..end); }}\n"
                )
            }
            4 | 5 => {
                let (label, jump) = (self.pick(&self.loops.clone()), self.below(8));
                let jump = match jump {
                    0 => "break 'done hash ^ 1".into(),
                    1 => format!("assert!(w0 % 8 != 7, \"shown {{{count}}}\")"),
                    2..4 => format!("break '{label}"),
                    _ => format!("continue '{label}"),
                };
                format!("if {condition} {{ {jump}; }}\n")
            }
            6 => format!("if {condition} {}", self.steps(trip, depth - 1)),
            7 => format!(
                "if {condition} {} else {}",
                self.steps(trip, depth - 1),
                self.steps(trip, 0)
            ),
            _ => self.trips(depth - 1),
        }
    }
}

//! Vector clocks that share their structure.
//!
//! A chain of releases through a million threads makes a million clocks, each one entry longer than the
//! last. As binary tries that never change, they differ by one path, and a join skips what they share.

use std::rc::Rc;

/// A time for each of some keys, and zero for all others.
#[derive(Clone, Default)]
pub struct Clock(Option<Rc<Node>>);

struct Node {
    /// The bits above `bit`, which all the keys below share.
    prefix: u64,
    /// The highest in which they differ, as a mask. Zero in a leaf.
    bit: u64,
    below: Below,
}

enum Below {
    Time(u32),
    Halves([Rc<Node>; 2]),
}

impl Clock {
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub fn get(&self, key: u64) -> u32 {
        let Some(mut node) = self.0.as_ref() else {
            return 0;
        };
        loop {
            match &node.below {
                Below::Time(time) => return if node.prefix == key { *time } else { 0 },
                Below::Halves(halves) => node = &halves[node.side(key)],
            }
        }
    }

    /// Raises one entry to at least `time`.
    pub fn advance(&mut self, key: u64, time: u32) {
        self.join(&Self(Some(Rc::new(Node {
            prefix: key,
            bit: 0,
            below: Below::Time(time),
        }))));
    }

    /// Raises each entry to at least that of `other`.
    pub fn join(&mut self, other: &Self) {
        self.0 = match (&self.0, &other.0) {
            (Some(own), Some(other)) => Some(join(own, other)),
            (None, Some(other)) => Some(other.clone()),
            (_, None) => return,
        };
    }
}

impl Node {
    fn side(&self, key: u64) -> usize {
        usize::from(key & self.bit != 0)
    }

    /// Whether `other` belongs in one of its halves.
    fn spans(&self, other: &Self) -> bool {
        self.bit > other.bit && above(other.prefix, self.bit) == self.prefix
    }
}

fn above(key: u64, bit: u64) -> u64 {
    key & !(bit | (bit - 1))
}

/// Gives `b` or `a` itself where that has all of the other, which is what keeps the structure shared.
fn join(a: &Rc<Node>, b: &Rc<Node>) -> Rc<Node> {
    if Rc::ptr_eq(a, b) {
        return b.clone();
    }
    let is_same_range = (a.prefix, a.bit) == (b.prefix, b.bit);
    match (&a.below, &b.below) {
        (Below::Time(first), Below::Time(second)) if is_same_range => {
            if first > second { a } else { b }.clone()
        }
        (Below::Halves(first), Below::Halves(second)) if is_same_range => with_halves(
            &[b, a],
            [join(&first[0], &second[0]), join(&first[1], &second[1])],
        ),
        (Below::Halves(halves), _) if a.spans(b) => {
            let (mut halves, side) = (halves.clone(), a.side(b.prefix));
            halves[side] = join(&halves[side], b);
            with_halves(&[a], halves)
        }
        (_, Below::Halves(halves)) if b.spans(a) => {
            let (mut halves, side) = (halves.clone(), b.side(a.prefix));
            halves[side] = join(a, &halves[side]);
            with_halves(&[b], halves)
        }
        _ => {
            let bit = 1 << (a.prefix ^ b.prefix).ilog2();
            let halves = if a.prefix & bit == 0 { [a, b] } else { [b, a] };
            Rc::new(Node {
                prefix: above(a.prefix, bit),
                bit,
                below: Below::Halves(halves.map(Rc::clone)),
            })
        }
    }
}

/// A node for the range of `like`: one of those, if it has these halves.
fn with_halves(like: &[&Rc<Node>], halves: [Rc<Node>; 2]) -> Rc<Node> {
    let has_them = |node: &Node| matches!(&node.below, Below::Halves([low, high]) if Rc::ptr_eq(low, &halves[0]) && Rc::ptr_eq(high, &halves[1]));
    match like.iter().find(|node| has_them(node)) {
        Some(&node) => node.clone(),
        None => Rc::new(Node {
            below: Below::Halves(halves),
            ..**like[0]
        }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::variation::Variation;

    #[test]
    fn agrees_with_arrays() {
        const KEYS: [u64; 12] = [
            0,
            1,
            2,
            3,
            7,
            8,
            64,
            65,
            1 << 20,
            (1 << 20) + 8,
            1 << 63,
            u64::MAX,
        ];
        let mut steps = Vec::from_iter(
            (0..6).flat_map(|a| (0..6).flat_map(move |b| (0..24).map(move |what| (a, b, what)))),
        );
        Variation::of(1).random(0).unwrap().shuffle(&mut steps);
        let (mut clocks, mut arrays) = (vec![Clock::default(); 6], [[0; KEYS.len()]; 6]);
        for (step, &(a, b, what)) in steps.iter().enumerate() {
            match what {
                0..12 => {
                    let time = (step * 7919 % 1000) as u32;
                    clocks[a].advance(KEYS[what], time);
                    arrays[a][what] = arrays[a][what].max(time);
                }
                12..20 => {
                    let other = clocks[b].clone();
                    clocks[a].join(&other);
                    arrays[a] = std::array::from_fn(|key| arrays[a][key].max(arrays[b][key]));
                }
                _ => (clocks[a], arrays[a]) = Default::default(),
            }
            for (clock, array) in clocks.iter().zip(arrays) {
                assert_eq!(KEYS.map(|key| clock.get(key)), array, "after step {step}");
            }
        }
    }
}

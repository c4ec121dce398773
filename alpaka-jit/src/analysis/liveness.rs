//! Which variables a construct assigns while threads that are not running it still need them.

use super::Key;
use alpaka_ir::{Function, High, Label, Op, Stmt, Var, walk};
use std::collections::HashMap;

/// The variables that a construct assigns, and that are live at two of its points. Both lists are sorted.
#[derive(Default)]
pub struct Crossing {
    /// After it.
    pub at_end: Vec<Var>,
    /// At the start of an `If`'s second arm, or of a loop's next trip.
    pub within: Vec<Var>,
}

pub struct Liveness(HashMap<Key, Crossing>);

impl Liveness {
    pub fn of(function: &Function) -> Self {
        let (mut positions, mut count) = (vec![usize::MAX; function.ids as usize], 0);
        walk(&function.body, &mut |stmt| {
            if let Stmt::Set(var, _) | Stmt::Let(_, Op::Get(var)) = stmt
                && positions[var.id as usize] == usize::MAX
            {
                (positions[var.id as usize], count) = (count, count + 1);
            }
        });
        let mut walker = Walker {
            positions,
            heads: HashMap::new(),
            exits: Vec::new(),
            assigned: Vec::new(),
            found: HashMap::new(),
            has_grown: true,
        };
        while std::mem::take(&mut walker.has_grown) {
            walker.assigned.clear();
            walker.body(&function.body, &mut vec![0; count.div_ceil(64)]);
        }
        Self(walker.found)
    }

    /// For a statement that has bodies.
    pub fn across(&self, stmt: &Stmt) -> &Crossing {
        static NOTHING: Crossing = Crossing {
            at_end: Vec::new(),
            within: Vec::new(),
        };
        self.0.get(&Key::of(stmt)).unwrap_or(&NOTHING)
    }
}

/// A set of variables, by their positions.
type Live = Vec<u64>;

fn merge(into: &mut Live, other: &Live) {
    into.iter_mut()
        .zip(other)
        .for_each(|(own, other)| *own |= other);
}

/// Walks backwards, again and again until what is live at the heads of the loops stops growing.
struct Walker {
    positions: Vec<usize>,
    heads: HashMap<Key, Live>,
    /// What is live after each enclosing block.
    exits: Vec<(Label, Live)>,
    /// The targets of the assignments that this walk has passed.
    assigned: Vec<Var>,
    found: HashMap<Key, Crossing>,
    has_grown: bool,
}

impl Walker {
    fn bit(&self, var: Var) -> (usize, u64) {
        let position = self.positions[var.id as usize];
        (position / 64, 1 << (position % 64))
    }

    /// Those of `live` that were assigned from the mark `since` on.
    fn assigned_among(&self, since: usize, live: &Live) -> Vec<Var> {
        let is_live = |var: &Var| live[self.bit(*var).0] & self.bit(*var).1 != 0;
        let mut vars = Vec::from_iter(self.assigned[since..].iter().copied().filter(is_live));
        vars.sort_unstable();
        vars.dedup();
        vars
    }

    /// Turns what is live after `body` into what is live before it.
    fn body(&mut self, body: &[Stmt], live: &mut Live) {
        for stmt in body.iter().rev() {
            match stmt {
                Stmt::Let(_, Op::Get(var)) => live[self.bit(*var).0] |= self.bit(*var).1,
                Stmt::Set(var, _) => {
                    live[self.bit(*var).0] &= !self.bit(*var).1;
                    self.assigned.push(*var);
                }
                Stmt::Leave(label) => {
                    let exit = self.exits.iter().rfind(|(open, _)| open == label);
                    exit.inspect(|(_, after)| live.clone_from(after));
                }
                _ if stmt.bodies().next().is_some() => self.construct(stmt, live),
                _ => {}
            }
        }
    }

    fn construct(&mut self, stmt: &Stmt, live: &mut Live) {
        let (key, after, start) = (Key::of(stmt), live.clone(), self.assigned.len());
        let mut within = Vec::new();
        match stmt {
            Stmt::If(_, then, otherwise) => {
                let mut before_otherwise = after.clone();
                self.body(otherwise, &mut before_otherwise);
                let middle = self.assigned.len();
                self.body(then, live);
                within = self.assigned_among(middle, &before_otherwise);
                merge(live, &before_otherwise);
            }
            Stmt::Block(label, body) => {
                self.exits.push((*label, after.clone()));
                self.body(body, live);
                self.exits.pop();
            }
            _ => {
                let mut head = self.heads.remove(&key).unwrap_or(vec![0; live.len()]);
                if let Stmt::High(High::For(_)) = stmt {
                    merge(&mut head, &after);
                }
                live.clone_from(&head);
                stmt.bodies().for_each(|body| self.body(body, live));
                merge(live, &head);
                self.has_grown |= *live != head;
                within = self.assigned_among(start, live);
                self.heads.insert(key, live.clone());
            }
        }
        let at_end = self.assigned_among(start, &after);
        self.found.insert(key, Crossing { at_end, within });
    }
}

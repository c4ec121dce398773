//! The states of a kernel's reducers, and the code that follows its body for them.

use super::{Flow, Kind, Place, Pointer, Stage, Tree};
use crate::ir::{Space, Value};
use crate::twin::Callee;

/// One parameter's reducers.
pub(super) struct Reducers {
    /// An array with a state for each.
    states: Pointer,
    start: Tree,
    partials: Tree,
    /// Takes an `Acc` of one dimension, the states and the partials.
    leave: fn() -> Callee,
}

impl Stage {
    /// The trees of `count` reducers whose states begin as `start`.
    pub fn reducers(
        &mut self,
        partials: Tree,
        start: Tree,
        count: usize,
        leave: fn() -> Callee,
    ) -> Vec<Tree> {
        let state = super::variables::closed_layout(&start);
        let states = self.allocate(
            Space::Local,
            super::Layout::Array(state.clone().into(), count),
        );
        let reducers = Vec::from_iter((0..count).map(|k| {
            let [k, size] = [k, state.size()].map(Value::index);
            let own = states.part(self.ir.item(states.address, k, size), &state);
            Tree::positional(Kind::Views, [Tree::reference(own)])
        }));
        self.reducers.push(Reducers {
            states,
            start: Tree::Array(vec![start; count].into()),
            partials,
            leave,
        });
        reducers
    }

    /// Comes before the kernel's body.
    pub(super) fn start_reducers(&mut self) -> Flow<()> {
        for k in 0..self.reducers.len() {
            let Reducers { states, start, .. } = &self.reducers[k];
            self.store(&states.clone(), &start.clone())?;
        }
        Ok(())
    }

    /// Comes after the body. The Rust form has its own way, which needs no barriers.
    pub(super) fn end_reducers(&mut self) -> Flow<()> {
        if self.reducers.is_empty() || self.target.is_portable {
            return Ok(());
        }
        self.count_linearly();
        for reducers in std::mem::take(&mut self.reducers) {
            let acc = Tree::Ref(Place::Value(Tree::unit()).into());
            let args = vec![acc, Tree::reference(reducers.states), reducers.partials];
            let site = self.site.unwrap_or(std::panic::Location::caller());
            self.call((reducers.leave)(), args, site)?;
        }
        Ok(())
    }

    /// Makes the threads and the blocks look like those of a launch in one dimension.
    fn count_linearly(&mut self) {
        let geometry = &mut self.geometry;
        for (index, extents) in [
            (&mut geometry.thread, &mut geometry.threads),
            (&mut geometry.block, &mut geometry.blocks),
        ] {
            let [position, count] = crate::lang::linear_position(&mut self.ir, index, extents);
            (*index, *extents) = (vec![position], vec![count]);
        }
    }
}

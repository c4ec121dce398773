//! The few builds of one variant. A *variant* is a kernel for one shape of block.
//!
//! A *fact* is something that a launch's extents and integers prove, such as that an index is in range.
//! The first build relies on all the facts of the first launch. A launch that lacks some of them gets a
//! second build, which relies on the facts that both share. A third build serves any launch.

use super::compile::Build;
use super::lock;
use super::memo::Memo;
use super::plan::Plan;
use super::recent::Recent;
use crate::Result;
use crate::passes::{Facts, Prepared, Ranges, Shaped};
use crate::stage::{Geometry, Staged};
use std::sync::{Arc, Mutex};

/// The most builds that rely on a launch's arguments.
const MOST_SPECIAL: usize = 2;

/// A kernel for one shape of block, on a device that compiles it.
pub struct Variant {
    pub prepared: Arc<Prepared>,
    pub shaped: Shaped,
    pub builds: Builds<Build>,
}

/// The builds of one variant.
pub struct Builds<B> {
    /// What the special builds rely on. Each set has fewer facts than the one before.
    fact_sets: Mutex<Vec<Facts>>,
    builds: Memo<Facts, B>,
    /// The latest choices, by the grid and the parameters that facts depend on.
    /// Finding the facts can take as long as a launch itself.
    recent: Recent<([u32; 3], Vec<u64>), Arc<B>>,
}

impl<B> Default for Builds<B> {
    fn default() -> Self {
        Self {
            fact_sets: Mutex::default(),
            builds: Memo::default(),
            recent: Recent::default(),
        }
    }
}

impl<B> Builds<B> {
    /// The build for a launch whose parameters `word` gives. `compile` makes one that is missing.
    pub fn get(
        &self,
        ranges: &Ranges,
        grid: [u32; 3],
        word: impl Fn(usize) -> u64,
        compile: impl FnOnce(&Facts) -> Result<B>,
    ) -> Result<Arc<B>> {
        self.recent.get(
            |(known_grid, words)| {
                *known_grid == grid
                    && (ranges.inputs().zip(words))
                        .all(|(position, &known)| word(position) == known)
            },
            || {
                let facts = self.settle_for(ranges, ranges.of_launch(grid, &word));
                let build = self.builds.get(&facts, || compile(&facts))?;
                Ok(((grid, ranges.inputs().map(&word).collect()), build))
            },
        )
    }

    /// The facts of the build that a launch with `facts` gets.
    fn settle_for(&self, ranges: &Ranges, facts: Facts) -> Facts {
        let mut fact_sets = lock(&self.fact_sets);
        if let Some(set) = fact_sets.iter().find(|set| facts.includes(set)) {
            return set.clone();
        }
        if fact_sets.len() == MOST_SPECIAL {
            return ranges.certain().clone();
        }
        let set = fact_sets.iter().fold(facts, Facts::common);
        fact_sets.push(set.clone());
        set
    }
}

/// The grid and the parameters of a likely launch, for compiling before there are arguments: a large
/// cube, whose side is each extent and each integer. A flat view holds the whole cube.
pub fn likely_launch(plan: &Plan, staged: &Staged) -> ([u32; 3], Vec<u64>) {
    const VOLUME_BITS: usize = 24;
    let rank = staged.rank;
    let side = 1 << (VOLUME_BITS / rank.max(2));
    let (grid, geometry) = plan.covering(side);
    let mut own = vec![side; staged.function.params.len()];
    for buffer in staged.buffers.iter().filter(|buffer| buffer.rank == 1) {
        own[buffer.position + 1] = side.pow(rank as u32);
    }
    let words = geometry.iter().chain(&own[Geometry::PARTS * rank..]);
    (grid, words.map(|&word| word as u64).collect())
}

//! Optimisations: passes that keep a function's meaning and make it faster.

pub mod accesses;
pub mod addresses;
pub mod barriers;
pub mod batches;
pub mod contract;
pub mod counters;
pub mod dead;
pub mod edges;
pub mod facts;
pub mod jumps;
mod mem2reg;
pub mod narrow;
pub mod newton;
pub mod reloads;
pub mod selects;
mod simplify;
pub mod single_thread;
pub mod unroll;

use crate::inspect::size;
use alpaka_ir::kernel::too_large;
use alpaka_ir::{Error, Function, Result};

/// Runs [`mem2reg`], [`simplify`] and dead code elimination, until the function stops shrinking.
pub fn clean_up(mut function: Function) -> Result<Function> {
    // Each round can expose work for the next: an unrolled loop makes an array's indices constant.
    const MOST_ROUNDS: usize = 16;
    for _ in 0..MOST_ROUNDS {
        let before = size(&function.body);
        let has_new_vars = mem2reg::locals(&mut function);
        function = simplify::run(&function)
            .ok_or_else(|| Error::unsupported(&function.name, too_large()))?;
        dead::remove(&mut function);
        if !has_new_vars && size(&function.body) == before {
            break;
        }
    }
    Ok(function)
}

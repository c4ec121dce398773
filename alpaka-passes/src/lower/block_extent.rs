//! Gives a staged kernel the extent of its block, and then the sizes of the regions that may depend on it.
//!
//! ```text
//! @0: shared, 4 bytes              =>    @0: shared, 32 bytes
//! %7: u64 = div %1, 32u64                // with 256 for %1
//! size @0(%7, 4u64)
//! ```

use alpaka_ir::kernel::{Declared, Geometry};
use alpaka_ir::{Error, Function, Note, Result, Stmt, Value, walk};
use std::collections::HashMap;

/// Puts `threads` in place of the parameters for the extent of a block.
pub fn fix(mut function: Function, threads: &[usize]) -> Function {
    fn replace(body: &mut [Stmt], params: &[Value], threads: &[usize]) {
        for stmt in body {
            stmt.operands_mut(|value| {
                if let Some(dimension) = params.iter().position(|param| param == value) {
                    *value = Value::index(threads[dimension]);
                }
            });
            (stmt.bodies_mut()).for_each(|body| replace(body, params, threads));
        }
    }
    let params = Geometry::of(&function, threads.len()).threads;
    replace(&mut function.body, &params, threads);
    function
}

/// Applies and removes each [`Note::Size`]. A clean-up must have folded their factors.
pub fn size_regions(mut function: Function, declared: &mut [Declared]) -> Result<Function> {
    fn remove_notes(body: &mut Vec<Stmt>) {
        body.retain(|stmt| !matches!(stmt, Stmt::Note(Note::Size(..))));
        (body.iter_mut().flat_map(Stmt::bodies_mut)).for_each(remove_notes);
    }
    let mut notes = Vec::new();
    walk(&function.body, &mut |stmt| {
        if let Stmt::Note(Note::Size(region, factors, site)) = stmt {
            notes.push((*region, product(factors), *site));
        }
    });
    let mut sizes = HashMap::new();
    for (region, bytes, site) in notes {
        let refusal = |reason: &str| {
            let place = site.map_or(String::new(), |site| format!(" (near {site})"));
            Error::unsupported(&function.name, format!("{reason}{place}"))
        };
        let bytes = bytes.map_err(refusal)?;
        if *sizes.entry(region).or_insert(bytes) != bytes {
            return Err(refusal(
                "one declaration of memory is reached with two different extents; declare it in each caller",
            ));
        }
    }
    for declared in declared {
        if let Some(&bytes) = sizes.get(&declared.region) {
            function.regions[declared.region.0].size = bytes.max(1);
            declared.native_bytes = declared.native_bytes.max(bytes);
        }
    }
    remove_notes(&mut function.body);
    Ok(function)
}

fn product(factors: &[Value]) -> std::result::Result<usize, &'static str> {
    factors.iter().try_fold(1usize, |product, factor| {
        let factor = factor.known().ok_or(
            "the extents of a shared view must be constant: from literals, constants, the warp size, the extent of a block, or a fixed frame",
        )?;
        (product.checked_mul(factor as usize))
            .ok_or("the size of a shared view overflows a `usize`; give it smaller extents")
    })
}

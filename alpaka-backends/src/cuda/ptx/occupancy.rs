//! Tells the driver how many blocks should share a multiprocessor, which bounds their registers.
//!
//! Left alone, it saves registers so that many threads hide the memory's latency. That suits a kernel that
//! streams through its elements. A block that waits at barriers, or a thread that works through nested loops,
//! gains more from having its own loads in flight together.

use alpaka_ir::{Op, Program, Space, Stmt};

/// The fewest threads that are to be resident where some wait at barriers. Each then has up to 128 registers.
const FEWEST_THREADS: u32 = 512;

/// With more shared memory than this, few blocks fit anyway, and none should be lost to registers.
const LARGE_TILE: usize = 32 << 10;

/// The line for the kernel's header, if it needs one.
pub fn directive(program: &Program) -> String {
    let (function, threads) = (program.function(), program.threads());
    let is_barrier = |stmt: &Stmt| matches!(stmt, Stmt::Barrier | Stmt::Let(_, Op::Tally(_)));
    let has_barriers = function.body.iter().any(|stmt| stmt.any(&is_barrier));
    let blocks = if threads >= FEWEST_THREADS || function.bytes_in(Space::Shared) > LARGE_TILE {
        None
    } else if has_barriers {
        Some(FEWEST_THREADS / threads.next_multiple_of(32))
    } else {
        (loop_depth(&function.body) > 1).then_some(1)
    };
    blocks.map_or(String::new(), |blocks| format!(".minnctapersm {blocks}\n"))
}

fn loop_depth(body: &[Stmt]) -> usize {
    let depths = body.iter().map(|stmt| {
        let inner = stmt.bodies().map(|body| loop_depth(body)).max();
        usize::from(stmt.is_loop()) + inner.unwrap_or(0)
    });
    depths.max().unwrap_or(0)
}

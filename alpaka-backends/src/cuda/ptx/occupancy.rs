//! Tells the driver how many blocks should share a multiprocessor, which bounds their registers.
//!
//! Left alone, it saves registers so that many threads hide the memory's latency. That suits a kernel that
//! streams through its elements. A block that waits at barriers, or a thread that works through long or nested
//! loops, gains more from having its own loads and operations in flight together.

use alpaka_ir::{Op, Program, Space, Stmt, loop_depth, size};

/// The fewest threads that are to be resident where some wait at barriers. Each then has up to 128 registers.
const FEWEST_THREADS: u32 = 512;

/// With more shared memory than this, few blocks fit anyway, and none should be lost to registers.
const LARGE_TILE: usize = 32 << 10;

/// From so many statements on, a loop has work of its own to hide a latency with.
const LONG_LOOP: usize = 384;

/// The line for the kernel's header, if it needs one.
pub fn directive(program: &Program) -> String {
    resident_blocks(program).map_or(String::new(), |blocks| format!(".minnctapersm {blocks}\n"))
}

/// The same wish as the registers of a thread, for a compiler that takes no such line.
pub fn most_registers(program: &Program) -> Option<u32> {
    const OF_A_MULTIPROCESSOR: u32 = 64 << 10;
    let threads = resident_blocks(program)? * program.threads().next_multiple_of(32);
    Some((OF_A_MULTIPROCESSOR / threads).clamp(32, 255))
}

fn resident_blocks(program: &Program) -> Option<u32> {
    let (function, threads) = (program.function(), program.threads());
    let is_barrier = |stmt: &Stmt| matches!(stmt, Stmt::Barrier | Stmt::Let(_, Op::Tally(_)));
    let is_long_loop = |stmt: &Stmt| matches!(stmt, Stmt::Loop(body) if size(body) >= LONG_LOOP);
    let has = |test: &dyn Fn(&Stmt) -> bool| function.body.iter().any(|stmt| stmt.any(test));
    let blocks_of = |resident: u32| (resident / threads.next_multiple_of(32)).max(1);
    if let Some(resident) = function.resident_threads {
        Some(blocks_of(resident))
    } else if threads >= FEWEST_THREADS || function.bytes_in(Space::Shared) > LARGE_TILE {
        None
    } else if has(&is_long_loop) {
        // It may hold arrays in registers, which a bound would spill.
        Some(1)
    } else if has(&is_barrier) {
        Some(blocks_of(FEWEST_THREADS))
    } else {
        (loop_depth(&function.body) > 1).then_some(1)
    }
}

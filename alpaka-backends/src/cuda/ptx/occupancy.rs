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

/// How many blocks should share a multiprocessor.
enum Residency {
    Blocks(u32),
    /// One, only because the kernel has nested loops. Those may be the rarely taken way at the edge of a stream.
    OneForNestedLoops,
}

/// The line for the kernel's header, if it needs one.
pub fn directive(program: &Program) -> String {
    match residency(program) {
        Some(Residency::Blocks(blocks)) => format!(".minnctapersm {blocks}\n"),
        Some(Residency::OneForNestedLoops) => ".minnctapersm 1\n".into(),
        None => String::new(),
    }
}

/// The same wish as the registers of a thread, for OpenCL's compiler, which takes no such line.
/// Nested loops alone give none, as a 3-D stencil is a fifth slower there when it is offered all the registers.
pub fn most_registers(program: &Program) -> Option<u32> {
    const OF_A_MULTIPROCESSOR: u32 = 64 << 10;
    let Residency::Blocks(blocks) = residency(program)? else {
        return None;
    };
    let threads = blocks * program.threads().next_multiple_of(32);
    Some((OF_A_MULTIPROCESSOR / threads).clamp(32, 255))
}

fn residency(program: &Program) -> Option<Residency> {
    let (function, threads) = (program.function(), program.threads());
    let is_barrier = |stmt: &Stmt| matches!(stmt, Stmt::Barrier | Stmt::Let(_, Op::Tally(_)));
    let is_long_loop = |stmt: &Stmt| matches!(stmt, Stmt::Loop(body) if size(body) >= LONG_LOOP);
    let has = |test: &dyn Fn(&Stmt) -> bool| function.body.iter().any(|stmt| stmt.any(test));
    let blocks_of =
        |resident: u32| Residency::Blocks((resident / threads.next_multiple_of(32)).max(1));
    if let Some(resident) = function.resident_threads {
        Some(blocks_of(resident))
    } else if threads >= FEWEST_THREADS || function.bytes_in(Space::Shared) > LARGE_TILE {
        None
    } else if has(&is_long_loop) {
        // It may hold arrays in registers, which a bound would spill.
        Some(Residency::Blocks(1))
    } else if has(&is_barrier) {
        Some(blocks_of(FEWEST_THREADS))
    } else {
        (loop_depth(&function.body) > 1).then_some(Residency::OneForNestedLoops)
    }
}

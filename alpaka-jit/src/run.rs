//! Loads machine code, and runs blocks with it.

use crate::frame;
use crate::machine::Assembled;
use crate::vectorise::{Exit, Report, Sizes};
use alpaka_ir::MessageId;
use alpaka_ir::backend::ALIGNMENT;
use memmap2::{Mmap, MmapMut};
use std::cell::Cell;
use std::io;
use std::ops::Range;

/// The most memory that a host thread keeps for its next launch.
const MOST_KEPT_BYTES: usize = 32 << 20;

thread_local! {
    static SPARE_MEMORY: Cell<Option<MmapMut>> = const { Cell::new(None) };
}

cfg_select! {
    target_arch = "x86_64" => {
        type Entry = unsafe extern "sysv64" fn(*mut u8) -> u32;
    }
    _ => {
        type Entry = unsafe extern "C" fn(*mut u8) -> u32;
    }
}

/// Copies code to pages that are first writable and then executable, and never both.
pub fn load(code: &[u8]) -> io::Result<Mmap> {
    let mut pages = MmapMut::map_anon(code.len())?;
    pages.copy_from_slice(code);
    let pages = pages.make_exec()?;
    publish(&pages);
    Ok(pages)
}

/// Brings new code to where the cores fetch instructions. Arm's caches do not follow stores by themselves.
fn publish(code: &[u8]) {
    cfg_select! {
        all(target_arch = "aarch64", target_vendor = "apple") => {
            unsafe extern "C" {
                fn sys_icache_invalidate(start: *const u8, len: usize);
            }
            // SAFETY: the range is mapped.
            unsafe { sys_icache_invalidate(code.as_ptr(), code.len()) }
        }
        // This is what `__clear_cache` does, which not every target links.
        all(target_arch = "aarch64", unix) => {
            use std::arch::asm;
            // SAFETY: programs may read this register, and these instructions change no memory. The code
            // starts a page, so the steps reach each of its cache lines and no others.
            unsafe {
                let cache_type: usize;
                asm!("mrs {}, ctr_el0", out(reg) cache_type, options(nomem, nostack));
                let lines = |field: u32| code.chunks(4 << (cache_type >> field & 15));
                for line in lines(16) {
                    asm!("dc cvau, {}", in(reg) line.as_ptr(), options(nostack));
                }
                asm!("dsb ish", options(nostack));
                for line in lines(0) {
                    asm!("ic ivau, {}", in(reg) line.as_ptr(), options(nostack));
                }
                asm!("dsb ish", options(nostack));
            }
        }
        _ => { _ = code }
    }
}

/// Drops the instructions that this core has fetched ahead. Another may have published code since, at an
/// address where a freed kernel was.
fn refetch() {
    #[cfg(target_arch = "aarch64")]
    // SAFETY: it only waits.
    unsafe {
        std::arch::asm!("isb", options(nostack, preserves_flags));
    }
}

/// A kernel in executable memory, which is freed with it.
pub struct Kernel {
    pub(crate) pages: Mmap,
    pub(crate) pool_offset: usize,
    /// With the entry that resumes each.
    pub(crate) exits: Vec<(Exit, usize)>,
    pub(crate) frame_bytes: usize,
    pub(crate) sizes: Sizes,
    pub(crate) lanes: usize,
    pub(crate) gangs: usize,
    /// Whether a block's gangs wait for each other, and so each needs a frame.
    pub(crate) takes_turns: bool,
}

/// What all the workers of a launch are given.
pub struct Launch<'a> {
    /// The bits of the function's parameters.
    pub words: &'a [u64],
    /// The blocks along x, y and z.
    pub grid: [u32; 3],
    /// The size of the dynamic shared region.
    pub dynamic_shared: usize,
    /// Whether stores to the [outputs](crate::Request::outputs) go past the caches.
    pub streams: bool,
    /// Takes a print, with the bits of its values.
    pub print: &'a (dyn Fn(MessageId, &[u64]) + Sync),
    /// Whether another worker has failed, so that waiting for it is in vain.
    pub has_failed: &'a (dyn Fn() -> bool + Sync),
}

/// Why some blocks did not run to their end.
#[derive(Debug)]
pub enum Stop {
    /// A check failed.
    Fault {
        /// Its message.
        message: MessageId,
        /// The bits of the message's values.
        values: Vec<u64>,
        /// The block, along x, y and z.
        block: [u32; 3],
        /// The thread in it.
        thread: usize,
    },
    /// Lanes that should have met in a warp operation have reached two different ones.
    OutOfStep,
    /// A thread was waiting when the launch failed elsewhere.
    Abandoned,
    /// There was no room for so many bytes of shared and local memory.
    NoMemory(usize, io::Error),
}

/// One gang's frame, with its local arrays after it.
#[derive(Clone, Copy)]
struct Frame(*mut u8);

impl Frame {
    /// # Safety
    ///
    /// The frame is alive and holds the word.
    unsafe fn set(self, offset: usize, word: usize) {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(offset).cast::<u64>().write(word as u64) }
    }

    /// Gives it `count` neighbours along x to run, from the block with the linear index `first`.
    ///
    /// # Safety
    ///
    /// The frame is alive.
    unsafe fn set_blocks(self, grid: [u32; 3], first: usize, count: usize) {
        let [width, height, _] = grid.map(|blocks| blocks as usize);
        let (x, row) = (first % width, first / width);
        // SAFETY: the caller's promise, and every frame has these words.
        unsafe {
            self.set(frame::FIRST_BLOCK, x);
            self.set(frame::END_BLOCK, x + count);
            self.set(frame::BLOCK_Y, row % height);
            self.set(frame::BLOCK_Z, row / height);
        }
    }

    /// # Safety
    ///
    /// As for `set`.
    unsafe fn get(self, offset: usize) -> u64 {
        // SAFETY: the caller's promise.
        unsafe { self.0.add(offset).cast::<u64>().read() }
    }
}

/// Where a gang that takes turns stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Turn {
    /// It can go on from this entry.
    Ready(usize),
    /// It can, once all the others are here or done.
    AtBarrier(usize),
    /// It can, once all the blocks are here.
    AtGridBarrier(usize),
    Done,
}

/// A block that keeps its state from one barrier of the grid to the next.
pub struct Resident {
    /// Its linear index.
    block: usize,
    /// `None` until it has started.
    state: Option<(MmapMut, Vec<Turn>)>,
}

impl Resident {
    /// One that has yet to start.
    pub fn new(block: usize) -> Self {
        Self { block, state: None }
    }

    /// Whether all its threads have.
    pub fn has_ended(&self) -> bool {
        (self.state.as_ref()).is_some_and(|(_, turns)| turns.iter().all(|&turn| turn == Turn::Done))
    }
}

/// How a block's memory is divided: its shared memory comes first, and then the frames.
#[derive(Clone, Copy)]
struct Division {
    shared: usize,
    each: usize,
    frames: usize,
}

impl Division {
    fn bytes(self) -> usize {
        self.shared + self.frames * self.each
    }

    fn allocate(self) -> Result<MmapMut, Stop> {
        MmapMut::map_anon(self.bytes()).map_err(|error| Stop::NoMemory(self.bytes(), error))
    }

    fn frame(self, start: *mut u8, nth: usize) -> Frame {
        Frame(start.wrapping_add(self.shared + nth * self.each))
    }
}

impl Kernel {
    pub(crate) fn new(
        assembled: Assembled,
        exits: Vec<Exit>,
        sizes: Sizes,
        [threads, lanes]: [usize; 2],
        waits: bool,
    ) -> io::Result<Self> {
        let mut exits = Vec::from_iter(exits.into_iter().map(|exit| (exit, 0)));
        for (exit, entry) in assembled.resumptions {
            exits[exit as usize].1 = entry;
        }
        Ok(Self {
            pages: load(&assembled.bytes)?,
            pool_offset: assembled.pool_offset,
            exits,
            frame_bytes: assembled.frame_bytes.next_multiple_of(ALIGNMENT),
            sizes,
            lanes,
            gangs: threads.div_ceil(lanes),
            takes_turns: waits && threads > lanes,
        })
    }

    /// Its instructions, where they run.
    pub fn code(&self) -> &[u8] {
        &self.pages[..self.pool_offset]
    }

    /// Runs blocks on this thread, by their linear index.
    ///
    /// # Safety
    ///
    /// The CPU has the instruction set. The words match the function's parameters, and keep its accesses
    /// in memory that is alive. All that the [`Request`](crate::Request) promised is true of the launch.
    pub unsafe fn run(&self, launch: &Launch<'_>, blocks: Range<usize>) -> Result<(), Stop> {
        let (division, spare) = (
            self.division(launch),
            SPARE_MEMORY.try_with(Cell::take).ok().flatten(),
        );
        let spare = spare.filter(|memory| memory.len() >= division.bytes());
        let mut memory = spare.map_or_else(|| division.allocate(), Ok)?;
        let start = memory.as_mut_ptr();
        let frame = |nth: usize| division.frame(start, nth);
        refetch();
        // SAFETY: the memory holds the frames, and the caller's promise.
        let outcome = unsafe {
            (0..division.frames).for_each(|nth| self.prepare(frame(nth), launch, start, nth));
            self.run_rows(launch, blocks, &frame)
        };
        if memory.len() <= MOST_KEPT_BYTES {
            _ = SPARE_MEMORY.try_with(|spare| spare.set(Some(memory)));
        }
        outcome
    }

    /// Runs a block to its next barrier of the grid, or to its end.
    ///
    /// # Safety
    ///
    /// As for [`run`](Self::run). The block has only ever been given this kernel and this launch.
    pub unsafe fn advance(&self, launch: &Launch<'_>, block: &mut Resident) -> Result<(), Stop> {
        let (division, is_new) = (self.division(launch), block.state.is_none());
        let (memory, turns) = match &mut block.state {
            Some(state) => state,
            state => state.insert((division.allocate()?, vec![Turn::Ready(0); division.frames])),
        };
        for turn in turns.iter_mut() {
            if let Turn::AtGridBarrier(entry) = *turn {
                *turn = Turn::Ready(entry);
            }
        }
        let start = memory.as_mut_ptr();
        let frame = |nth: usize| division.frame(start, nth);
        refetch();
        // SAFETY: the memory holds the frames, each entry is where its frame stopped, and the caller's promise.
        unsafe {
            for nth in (0..division.frames).filter(|_| is_new) {
                self.prepare(frame(nth), launch, start, nth);
                frame(nth).set_blocks(launch.grid, block.block, 1);
            }
            self.take_turns(launch, turns, &frame)
        }
    }

    fn division(&self, launch: &Launch<'_>) -> Division {
        Division {
            shared: (self.sizes.shared + launch.dynamic_shared).next_multiple_of(ALIGNMENT),
            each: self.frame_bytes + (self.sizes.local * self.lanes).next_multiple_of(ALIGNMENT),
            frames: if self.takes_turns { self.gangs } else { 1 },
        }
    }

    /// Writes what stays the same for all blocks.
    unsafe fn prepare(&self, frame: Frame, launch: &Launch<'_>, shared: *mut u8, nth: usize) {
        let end_gang = if self.takes_turns {
            nth + 1
        } else {
            self.gangs
        };
        let stream_bits = if launch.streams {
            frame::LINE - 1
        } else {
            usize::MAX
        };
        // SAFETY: the caller's promise.
        unsafe {
            frame.set(frame::FIRST_GANG, nth);
            frame.set(frame::END_GANG, end_gang);
            frame.set(frame::GANG, nth);
            frame.set(
                frame::POOL,
                self.pages.as_ptr().expose_provenance() + self.pool_offset,
            );
            frame.set(frame::SHARED, shared.expose_provenance());
            frame.set(frame::LOCAL, frame.0.addr() + self.frame_bytes);
            frame.set(frame::STREAM_BITS, stream_bits);
            let params = frame.0.add(frame::PARAMS).cast::<u64>();
            params.copy_from_nonoverlapping(launch.words.as_ptr(), launch.words.len());
        }
    }

    /// The code runs neighbours along x in one call, unless its gangs take turns.
    unsafe fn run_rows(
        &self,
        launch: &Launch<'_>,
        mut blocks: Range<usize>,
        frame: &dyn Fn(usize) -> Frame,
    ) -> Result<(), Stop> {
        let width = launch.grid[0] as usize;
        let mut turns = vec![Turn::Done; if self.takes_turns { self.gangs } else { 0 }];
        while !blocks.is_empty() {
            let count = if self.takes_turns {
                1
            } else {
                blocks.len().min(width - blocks.start % width)
            };
            turns.fill(Turn::Ready(0));
            // SAFETY: the caller's promise.
            unsafe {
                for nth in 0..turns.len().max(1) {
                    frame(nth).set_blocks(launch.grid, blocks.start, count);
                }
                match &mut turns[..] {
                    [] => self.take_turns(launch, &mut [Turn::Ready(0)], frame),
                    turns => self.take_turns(launch, turns, frame),
                }?;
            }
            blocks.start += count;
        }
        Ok(())
    }

    /// Runs each frame until it must wait, again and again until all are done or at a barrier of the grid.
    unsafe fn take_turns(
        &self,
        launch: &Launch<'_>,
        turns: &mut [Turn],
        frame: &dyn Fn(usize) -> Frame,
    ) -> Result<(), Stop> {
        let mut is_barrier_open = false;
        while turns
            .iter()
            .any(|turn| matches!(turn, Turn::Ready(_) | Turn::AtBarrier(_)))
        {
            for (nth, turn) in turns.iter_mut().enumerate() {
                let entry = match *turn {
                    Turn::Ready(entry) => entry,
                    Turn::AtBarrier(entry) if is_barrier_open => entry,
                    _ => continue,
                };
                // SAFETY: the caller's promise, and the entry is where the frame stopped.
                *turn = unsafe { self.resume(launch, frame(nth), entry) }?;
            }
            is_barrier_open = !turns.iter().any(|turn| matches!(turn, Turn::Ready(_)));
        }
        Ok(())
    }

    unsafe fn resume(
        &self,
        launch: &Launch<'_>,
        frame: Frame,
        mut entry: usize,
    ) -> Result<Turn, Stop> {
        // SAFETY: the entry is one of the code's, and the caller's promise. The code has returned whenever
        // the frame is read.
        unsafe {
            let values = |report: &Report, lane: u32| {
                report.values(
                    std::slice::from_raw_parts(frame.0, self.frame_bytes),
                    lane as usize,
                )
            };
            loop {
                let code = std::mem::transmute::<*const u8, Entry>(self.pages.as_ptr().add(entry));
                let exit = &self.exits[code(frame.0) as usize];
                entry = exit.1;
                match &exit.0 {
                    Exit::Done => return Ok(Turn::Done),
                    Exit::Barrier => return Ok(Turn::AtBarrier(entry)),
                    Exit::GridBarrier => return Ok(Turn::AtGridBarrier(entry)),
                    Exit::Wait if (launch.has_failed)() => return Err(Stop::Abandoned),
                    Exit::Wait => return Ok(Turn::Ready(entry)),
                    Exit::OutOfStep => return Err(Stop::OutOfStep),
                    Exit::Print(report) => (0..self.lanes as u32)
                        .filter(|lane| frame.get(frame::LANES) >> lane & 1 == 1)
                        .for_each(|lane| (launch.print)(report.message, &values(report, lane))),
                    Exit::Fault(report) => {
                        let lane = frame.get(frame::LANES).trailing_zeros();
                        return Err(Stop::Fault {
                            message: report.message,
                            values: values(report, lane),
                            block: [frame::BLOCK, frame::BLOCK_Y, frame::BLOCK_Z]
                                .map(|offset| frame.get(offset) as u32),
                            thread: frame.get(frame::GANG) as usize * self.lanes + lane as usize,
                        });
                    }
                }
            }
        }
    }
}

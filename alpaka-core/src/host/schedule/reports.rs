//! Reads back the faults and the prints of a stream's kernels.

use crate::backend::{Argument, Base, Driver, Memory, Side, Stream};
use crate::host::compile::Build;
use crate::host::coordinates;
use crate::ir::{Const, Type};
use crate::{Error, Fault, MemoryKind, Result};
use alpaka_ir::kernel::report::{faults, log, record};
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

/// A stream's fault records and log, and the modules that may have written there.
#[derive(Default)]
pub struct Reports {
    faults: Option<(Box<dyn Memory>, Arc<Counts>)>,
    log: Option<Box<dyn Memory>>,
    /// Where blocks count their arrivals at a barrier of the grid.
    arrivals: Option<Box<dyn Memory>>,
    modules: HashMap<u32, Arc<Build>>,
    /// What the launches since the last fence may have done.
    may_fault: bool,
    prints: bool,
}

/// The host's copies of the device's fault counter. With them, passing a checkpoint that has no new
/// faults takes no transfer.
struct Counts {
    /// Pinned memory. Before each fence, the stream copies the counter into the cell of that fence's
    /// ticket.
    cells: Box<dyn Memory>,
    /// The value of the counter up to which the records have been read.
    collected: AtomicU32,
}

const CELLS: usize = 2 * faults::CAPACITY;

/// Tells, once a fence has been reached, whether there are faults or prints to read back.
#[derive(Clone)]
pub struct Check {
    cell: Option<(Arc<Counts>, usize)>,
    must_collect: bool,
}

const WORD: usize = size_of::<u64>();

/// Identifies a task's launch in the fault records. It is never zero.
pub fn launch_id(ticket: u64) -> u32 {
    (ticket % u64::from(u32::MAX)) as u32 + 1
}

fn clear(stream: &mut dyn Stream, memory: &dyn Memory, start: usize, words: usize) -> Result<()> {
    // SAFETY: the memory is this stream's own and is long enough, and a stream outlives its work.
    unsafe { stream.fill(memory, start * WORD, words * WORD, 0) }
}

/// For a clearing that belongs to no ticket. Nothing else would wait for it before the process ends.
fn clear_now(
    stream: &mut dyn Stream,
    memory: &dyn Memory,
    start: usize,
    words: usize,
) -> Result<()> {
    clear(stream, memory, start, words)?;
    stream.finish()
}

/// Waits for the stream, and reads.
fn read(
    stream: &mut dyn Stream,
    memory: &dyn Memory,
    start: usize,
    words: usize,
) -> Result<Vec<u64>> {
    let (mut copy, bytes) = (vec![0u64; words], words * WORD);
    let to = Side::row(Base::Host(copy.as_mut_ptr().cast()), 0, bytes);
    // SAFETY: as in `clear`, and `copy` outlives the wait.
    let queued = unsafe {
        stream.copy(
            Side::row(Base::Device(memory), start * WORD, bytes),
            to,
            [bytes, 1, 1],
        )
    };
    // A call that failed may have queued the copy all the same.
    queued.and(stream.finish()).map(|()| copy)
}

impl Counts {
    fn cell(&self, cell: usize) -> *mut u32 {
        let cells = self
            .cells
            .host_address()
            .expect("pinned memory has an address");
        cells.cast::<u32>().wrapping_add(cell)
    }
}

impl Check {
    pub fn has_news(&self) -> bool {
        self.must_collect
            || self.cell.as_ref().is_some_and(|(counts, cell)| {
                // SAFETY: the copy into the cell has ended, and the next is far from being queued.
                let count = unsafe { counts.cell(*cell).read_volatile() };
                count
                    .wrapping_sub(counts.collected.load(Ordering::Relaxed))
                    .cast_signed()
                    > 0
            })
    }
}

impl Reports {
    /// Call this before launching `build`. It allocates the memory that the kernel reports to, and keeps
    /// the build, whose messages explain the reports.
    pub fn expect(
        &mut self,
        driver: &dyn Driver,
        stream: &mut dyn Stream,
        build: &Arc<Build>,
    ) -> Result<()> {
        self.modules
            .entry(build.tag)
            .or_insert_with(|| build.clone());
        let mut allocate = |words: usize, header: usize| {
            let memory = driver.allocate(MemoryKind::Device, words * WORD)?;
            clear(stream, &*memory, 0, header).map(|()| memory)
        };
        if build.may_fault && self.faults.is_none() {
            let cells = driver.allocate(MemoryKind::Pinned, CELLS * size_of::<u32>())?;
            let counts = Counts {
                cells,
                collected: AtomicU32::new(0),
            };
            self.faults = Some((allocate(faults::WORDS, faults::RECORDS)?, counts.into()));
        }
        if build.prints && self.log.is_none() {
            self.log = Some(allocate(log::WORDS, log::ENTRIES)?);
        }
        if build.has_grid_barriers && self.arrivals.is_none() {
            self.arrivals = Some(allocate(1, 1)?);
        }
        self.may_fault |= build.may_fault;
        self.prints |= build.prints;
        Ok(())
    }

    /// Call this before each launch that has barriers of the grid. The last may have failed halfway through one.
    pub fn reset_arrivals(&self, stream: &mut dyn Stream) -> Result<()> {
        (self.arrivals.iter()).try_for_each(|arrivals| clear(stream, &**arrivals, 0, 1))
    }

    /// The last arguments of a launch: the counter of arrivals, and then the fault records and the log, each with a tag that names the
    /// launch and its build. A launch in a replay has no ticket; see [`Self::begin_replay`].
    pub fn arguments(
        &self,
        build: &Build,
        ticket: Option<u64>,
    ) -> impl Iterator<Item = Argument<'_>> {
        let tag = u64::from(ticket.map_or(0, launch_id)) << u32::BITS | u64::from(build.tag);
        let faults = self
            .faults
            .as_ref()
            .map(|faults| &faults.0)
            .filter(|_| build.may_fault);
        let channels = faults
            .into_iter()
            .chain(self.log.iter().filter(|_| build.prints));
        let arrivals = self.arrivals.iter().filter(|_| build.has_grid_barriers);
        let arrivals = arrivals.map(|memory| Argument::Memory(&**memory, 0));
        arrivals.chain(channels.flat_map(move |memory| {
            [
                Argument::Memory(&**memory, 0),
                Argument::Scalar(Const::new(Type::U64, tag)),
            ]
        }))
    }

    /// Tells the device which task the following launches belong to. A replay's graph is reused, so its
    /// arguments cannot hold the ticket.
    pub fn begin_replay(&self, stream: &mut dyn Stream, ticket: u64) -> Result<()> {
        let Some((memory, counts)) = &self.faults else {
            return Ok(());
        };
        // The ticket's cell serves as the source. It is next written at the ticket's fence, after this
        // copy.
        let cell = counts.cell(ticket as usize % CELLS);
        let (from, to) = (
            Side::row(Base::Host(cell.cast()), 0, 4),
            Side::row(Base::Device(&**memory), faults::REPLAY * WORD, 4),
        );
        // SAFETY: as in `clear`, and the cell's last task has retired.
        unsafe {
            cell.write(launch_id(ticket));
            stream.copy(from, to, [4, 1, 1])
        }
    }

    /// Queues the copy of the fault counter, if a launch since the last fence may have faulted.
    pub fn before_fence(&mut self, stream: &mut dyn Stream, ticket: u64) -> Check {
        let mut check = Check {
            cell: None,
            must_collect: std::mem::take(&mut self.prints),
        };
        if let Some((memory, counts)) = self.faults.as_ref().filter(|_| self.may_fault) {
            let cell = ticket as usize % CELLS;
            let (from, to) = (
                Side::row(Base::Device(&**memory), faults::COUNT * WORD, 4),
                Side::row(Base::Host(counts.cell(cell).cast()), 0, 4),
            );
            // SAFETY: as in `clear`, and the cell is this ticket's.
            match unsafe { stream.copy(from, to, [4, 1, 1]) } {
                Ok(()) => check.cell = Some((counts.clone(), cell)),
                Err(_) => check.must_collect = true,
            }
        }
        self.may_fault = false;
        check
    }

    /// Waits for the stream, prints what its kernels printed, and gives their new faults by launch.
    pub fn collect(&self, stream: &mut dyn Stream) -> Result<Vec<(u32, Error)>> {
        if let Some(log) = self.log.as_deref() {
            self.print(stream, log)?;
        }
        let Some((memory, counts)) = &self.faults else {
            return Ok(Vec::new());
        };
        let count = read(stream, &**memory, faults::COUNT, 1)?[0] as u32;
        let first = counts.collected.swap(count, Ordering::Relaxed);
        // Launch ids wrap. If the last claim stayed, a later launch with that id would think that it had
        // written its record already.
        clear_now(stream, &**memory, faults::CLAIMED, 1)?;
        let places = (0..count.wrapping_sub(first))
            .map(|next| first.wrapping_add(next) as usize % faults::CAPACITY);
        places
            .map(|place| {
                self.fault(&read(
                    stream,
                    &**memory,
                    faults::RECORDS + place * record::WORDS,
                    record::WORDS,
                )?)
            })
            .collect()
    }

    fn fault(&self, words: &[u64]) -> Result<(u32, Error)> {
        let (module, message) = self.message(words[record::TAG], words[record::MESSAGE])?;
        let block = words[record::BLOCK..][..module.threads.len()].iter();
        let fault = Fault::new(
            module.name,
            message.site,
            (message.render)(&words[record::VALUES..]),
            [
                block.map(|&index| index as usize).collect(),
                coordinates(words[record::THREAD] as usize, module.threads.clone()),
            ],
        );
        Ok((words[record::LAUNCH] as u32, Error::Fault(fault.into())))
    }

    fn print(&self, stream: &mut dyn Stream, memory: &dyn Memory) -> Result<()> {
        let header = read(stream, memory, 0, log::ENTRIES)?;
        let used = header[log::USED] as usize;
        let words = read(stream, memory, 0, (log::ENTRIES + used).min(log::WORDS))?;
        clear_now(stream, memory, 0, log::ENTRIES)?;
        let mut position = 0;
        while position < used.min(log::CAPACITY) {
            let entry = &words[log::ENTRIES + position..];
            let (_, message) = self.message(entry[0], entry[1])?;
            print!("{}", (message.render)(&entry[2..]));
            position += 2 + message.types.len();
        }
        if header[log::OVERFLOWED] != 0 {
            eprintln!(
                "alpaka: kernels printed more than {} KiB between two waits, and the rest is lost",
                log::CAPACITY * WORD / 1024
            );
        }
        Ok(())
    }

    fn message(&self, tag: u64, message: u64) -> Result<(&Build, &crate::stage::Message)> {
        let found = self
            .modules
            .get(&(tag as u32))
            .and_then(|module| Some((&**module, module.messages.get(message as usize)?)));
        found.ok_or_else(|| {
            Error::Internal(format!(
                "a kernel reported the unknown message {message} of module {tag}"
            ))
        })
    }
}

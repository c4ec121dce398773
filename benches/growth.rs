//! How the host's time grows with the number of launches, parts, buffers, events and queues.
//!
//! `cargo bench -p alpaka-benches --bench growth [-- NAME.. COUNT..]` runs the cases whose names have
//! one of the words, or all, at those counts, or at 1,000, 10,000 and 100,000. It prints the
//! microseconds for each item, which stay level where growth is linear.

use alpaka::prelude::*;
use alpaka::{BufferMut, Recording, Result, UserEvent};
use std::time::{Duration, Instant};

/// The elements of a part.
const LEN: usize = 4;

/// Each queue holds a stream, and so memory of its driver's.
const MOST_QUEUES: usize = 10_000;

/// A figure is the fastest of so many runs, or of as many as start within `PATIENCE`.
const RUNS: usize = 3;
const PATIENCE: Duration = Duration::from_secs(2);

/// Faults if `from` is too small.
#[kernel]
fn copy(acc: &impl Acc<2>, from: View<u32, 2>, mut to: ViewMut<u32, 2>) {
    for i in acc.elements(to.extents()) {
        to[i] = from[i];
    }
}

/// A way to cut a buffer into `n` parts.
#[derive(Clone, Copy)]
enum Cut {
    Rows,
    Columns,
    Tiles,
}

/// A buffer of `n` parts, and a source for any of them.
struct Parts {
    cut: Cut,
    grid: Buffer<u32, 2>,
    source: Buffer<u32, 2>,
}

impl Parts {
    fn new(queue: &Queue, cut: Cut, n: usize) -> Result<Self> {
        let extents = match cut {
            Cut::Rows => [n, LEN],
            Cut::Columns => [LEN, n],
            Cut::Tiles => [2 * (n.isqrt() + 1); 2],
        };
        let (grid, source) = (queue.zeros(extents)?, queue.zeros([LEN, LEN])?);
        Ok(Self { cut, grid, source })
    }

    fn part(cut: Cut, grid: &mut Buffer<u32, 2>, k: usize) -> Result<BufferMut<'_, u32, 2>> {
        let across = grid.extents()[1] / 2;
        grid.view_mut(match cut {
            Cut::Rows => [k..k + 1, 0..LEN],
            Cut::Columns => [0..LEN, k..k + 1],
            Cut::Tiles => [k / across, k % across].map(|tile| 2 * tile..2 * tile + 2),
        })
    }

    fn launch(&mut self, k: usize) -> Result<alpaka::Launch<'_, 2>> {
        Ok(copy(&self.source, Self::part(self.cut, &mut self.grid, k)?))
    }
}

fn spec() -> FrameSpec<2> {
    FrameSpec::over([LEN, LEN])
}

/// Parts in order are the easiest to tell apart.
fn shuffled(n: usize) -> impl Iterator<Item = usize> {
    let mut order = Vec::from_iter(0..n);
    fastrand::Rng::with_seed(0).shuffle(&mut order);
    order.into_iter()
}

/// Queues work behind a user event, and then lets it run.
fn held(queue: &Queue, enqueue: impl FnOnce() -> Result<()>) -> Result<()> {
    let gate = UserEvent::new();
    queue.wait_for(&gate.event())?;
    enqueue()?;
    gate.complete();
    queue.wait()
}

fn held_parts(queue: &Queue, cut: Cut, n: usize) -> Result<()> {
    let mut parts = Parts::new(queue, cut, n)?;
    held(queue, || {
        shuffled(n).try_for_each(|k| queue.enqueue(spec(), parts.launch(k)?))
    })
}

fn replayed_parts(queue: &Queue, cut: Cut, n: usize) -> Result<()> {
    let mut parts = Parts::new(queue, cut, n)?;
    queue.replay(&mut Recording::new(), |sequence| {
        shuffled(n).try_for_each(|k| sequence.enqueue(spec(), parts.launch(k)?))
    })
}

fn replayed_buffers(queue: &Queue, n: usize) -> Result<()> {
    let source = queue.zeros([1, LEN])?;
    let buffers: Result<Vec<_>> = (0..n).map(|_| queue.zeros([1, LEN])).collect();
    let mut buffers = buffers?;
    queue.replay(&mut Recording::new(), |sequence| {
        (buffers.iter_mut()).try_for_each(|to| sequence.enqueue(spec(), copy(&source, to)))
    })
}

fn expect_fault(queue: &Queue) {
    assert!(queue.wait().is_err_and(|error| error.fault().is_some()));
}

fn faulting_rows(queue: &Queue, n: usize) -> Result<()> {
    let mut parts = Parts::new(queue, Cut::Rows, n)?;
    parts.source = queue.zeros([1, 1])?;
    shuffled(n).try_for_each(|k| queue.enqueue(spec(), parts.launch(k)?))?;
    expect_fault(queue);
    Ok(())
}

fn mending_fills(queue: &Queue, cut: Cut, n: usize) -> Result<()> {
    let Parts { mut grid, .. } = Parts::new(queue, cut, n)?;
    queue.enqueue(spec(), copy(&queue.zeros([0, 0])?, &mut grid))?;
    expect_fault(queue);
    shuffled(n).try_for_each(|k| queue.fill(Parts::part(cut, &mut grid, k)?, 1))
}

/// Another queue reads the whole buffer after each row is written.
fn whole_between_rows(queue: &Queue, n: usize) -> Result<()> {
    let (mut parts, reader) = (Parts::new(queue, Cut::Rows, n)?, queue.device().queue()?);
    let mut corner = queue.zeros([1, LEN])?;
    held(queue, || {
        shuffled(n).try_for_each(|k| {
            queue.enqueue(spec(), parts.launch(k)?)?;
            reader.enqueue(spec(), copy(&parts.grid, &mut corner))
        })
    })?;
    reader.wait()
}

/// Each reader's part overlaps all the others, and contains none.
fn overlapping_readers(queue: &Queue, n: usize) -> Result<()> {
    let (grid, mut corner) = (queue.zeros([2 * n, LEN])?, queue.zeros([1, LEN])?);
    held(queue, || {
        shuffled(n).try_for_each(|k| queue.enqueue(spec(), copy(grid.view(k..k + n)?, &mut corner)))
    })
}

fn open_events(queue: &Queue, n: usize) -> Result<()> {
    let (gates, follower) = (
        Vec::from_iter((0..n).map(|_| UserEvent::new())),
        queue.device().queue()?,
    );
    for gate in &gates {
        queue.wait_for(&gate.event())?;
        follower.wait_for(&queue.marker()?)?;
    }
    gates.into_iter().for_each(UserEvent::complete);
    follower.wait()
}

fn futures(queue: &Queue, n: usize) -> Result<()> {
    let mut context = std::task::Context::from_waker(std::task::Waker::noop());
    held(queue, || {
        (0..n).try_for_each(|_| {
            assert!(
                std::pin::pin!(queue.marker()?)
                    .poll(&mut context)
                    .is_pending()
            );
            Ok(())
        })
    })
}

fn nested_events(queue: &Queue, n: usize) -> Result<()> {
    let inner = |queue: &Queue| (0..n).try_for_each(|_| queue.marker_after(&[]).map(drop));
    held(queue, || queue.after(&[], inner).map(drop))
}

fn dropped_buffers(queue: &Queue, n: usize) -> Result<()> {
    held(queue, || {
        (0..n).try_for_each(|_| queue.zeros::<u32, 1>(LEN).map(drop))
    })
}

/// Each launch is on a queue of its own, and writes the row that `row` gives.
fn queues(queue: &Queue, n: usize, row: fn(usize) -> usize) -> Result<()> {
    let mut parts = Parts::new(queue, Cut::Rows, n)?;
    let queues: Vec<_> = (0..n)
        .map(|_| queue.device().queue())
        .collect::<Result<_>>()?;
    for (queue, k) in queues.iter().zip(shuffled(n)) {
        queue.enqueue(spec(), parts.launch(row(k))?)?;
    }
    queue.download(&parts.grid).map(drop)
}

type Case = fn(&Queue, usize) -> Result<()>;

const CASES: &[(&str, Case)] = &[
    ("plain launches", |queue, n| {
        let mut parts = Parts::new(queue, Cut::Rows, 1)?;
        (0..n).try_for_each(|_| queue.enqueue(spec(), parts.launch(0)?))
    }),
    ("held rows", |queue, n| held_parts(queue, Cut::Rows, n)),
    ("held columns", |queue, n| {
        held_parts(queue, Cut::Columns, n)
    }),
    ("held tiles", |queue, n| held_parts(queue, Cut::Tiles, n)),
    ("held rows, out of order", |queue, n| {
        let options = QueueOptions::default().out_of_order();
        held_parts(&queue.device().queue_with(options)?, Cut::Rows, n)
    }),
    ("held rows, whole between", whole_between_rows),
    ("held overlapping readers", overlapping_readers),
    ("held dropped buffers", dropped_buffers),
    ("held futures", futures),
    ("held nested events", nested_events),
    ("open user events", open_events),
    ("replayed rows", |queue, n| {
        replayed_parts(queue, Cut::Rows, n)
    }),
    ("replayed tiles", |queue, n| {
        replayed_parts(queue, Cut::Tiles, n)
    }),
    ("replayed buffers", replayed_buffers),
    ("faulting rows", faulting_rows),
    ("mending rows", |queue, n| {
        mending_fills(queue, Cut::Rows, n)
    }),
    ("mending tiles", |queue, n| {
        mending_fills(queue, Cut::Tiles, n)
    }),
    ("queues, a row each", |queue, n| queues(queue, n, |k| k)),
    ("queues, one row", |queue, n| queues(queue, n, |_| 0)),
];

fn fastest(device: &Device, case: Case, n: usize) -> Result<Duration> {
    let (first, mut best) = (Instant::now(), Duration::MAX);
    for _ in (0..RUNS).take_while(|&run| run == 0 || first.elapsed() < PATIENCE) {
        let (queue, start) = (device.queue()?, Instant::now());
        case(&queue, n).and_then(|()| queue.wait())?;
        best = best.min(start.elapsed());
        device.pool().trim();
    }
    Ok(best)
}

fn main() -> Result<()> {
    let (mut counts, mut words) = (Vec::new(), Vec::new());
    for argument in std::env::args()
        .skip(1)
        .filter(|argument| !argument.starts_with('-'))
    {
        match argument.parse() {
            Ok(count @ 1..) => counts.push(count),
            _ => words.push(argument),
        }
    }
    if counts.is_empty() {
        counts = vec![1_000, 10_000, 100_000];
    }
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|word| name.contains(word));
    for device in alpaka::devices()? {
        print!("\n{:<28}", format!("{}, µs each", device.id()));
        counts.iter().for_each(|count| print!("{count:>10}"));
        println!();
        for &(name, case) in CASES.iter().filter(|(name, _)| is_chosen(name)) {
            // This compiles the kernels.
            fastest(&device, case, 10)?;
            print!("{name:<28}");
            for &n in &counts {
                if name.starts_with("queues") && n > MOST_QUEUES {
                    print!("{:>10}", "-");
                } else {
                    print!(
                        "{:>10.2}",
                        fastest(&device, case, n)?.as_secs_f64() * 1e6 / n as f64
                    );
                }
            }
            println!();
        }
    }
    Ok(())
}

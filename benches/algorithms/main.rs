//! The algorithms beside their peers: CUB or Thrust on CUDA, and rayon or a plain loop on the CPU.
//! It prints the tables of `docs/algorithms.md`, and fails if either side's result is wrong.
//!
//! An argument keeps the cases whose `group/name` contains it. A group is a module with a .cu file, which needs
//! `nvcc`. With `--peers=FOLDER`, it is loaded from `FOLDER/GROUP.so` instead.

mod cuda;

use alpaka::ApiKind;
use alpaka::prelude::*;
use cuda::{Arrays, Peer};
use libloading::Library;
use std::cell::OnceCell;
use std::error::Error;
use std::path::Path;
use std::time::{Duration, Instant};

mod basics;
mod ordering;
mod reducers;
mod segments;
mod shapes;

/// Each has a name, the source of its peers, and a function that gives its cases to [`Bench::compare`].
const GROUPS: &[Group] = &[
    ("basics", include_str!("basics.cu"), basics::run),
    ("reducers", include_str!("reducers.cu"), reducers::run),
    ("segments", include_str!("segments.cu"), segments::run),
    ("ordering", include_str!("ordering.cu"), ordering::run),
    ("shapes", include_str!("shapes.cu"), shapes::run),
];

type Group = (&'static str, &'static str, fn(&Bench) -> Outcome);
type Outcome<T = ()> = Result<T, Box<dyn Error>>;
type Step<'a, I, O> = &'a dyn Fn(&Queue, &I, &mut O) -> alpaka::Result<()>;

const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 15 };

/// Longer than an idle thread of OpenMP spins.
const SPIN_TIME: Duration = Duration::from_millis(if cfg!(debug_assertions) { 0 } else { 60 });

/// Both sides work on the same buffers.
struct Case<'a, I, O> {
    name: &'a str,
    /// The elements that the rate counts.
    len: usize,
    inputs: &'a I,
    outputs: &'a mut O,
    /// For work in place: it fills the outputs before each run, outside the clock.
    reset: Option<Step<'a, I, O>>,
    ours: Step<'a, I, O>,
    /// The entry point in the group's .cu file.
    cuda: &'a str,
    /// The peer on the CPU. Without one, ours is timed alone there.
    host: Option<Step<'a, I, O>>,
    is_right: &'a dyn Fn(&Queue, &O) -> alpaka::Result<bool>,
}

/// One group on one device.
struct Bench {
    queue: Queue,
    group: Group,
    library: OnceCell<Library>,
}

impl Bench {
    /// The length for this device, from the powers of two for a GPU and for the CPU.
    fn len(&self, gpu: u32, cpu: u32) -> usize {
        1 << match self.queue.device().properties().api {
            _ if cfg!(debug_assertions) => 14,
            ApiKind::Cuda => gpu,
            _ => cpu,
        }
    }

    /// Whether the arguments ask for this case.
    fn wants(&self, name: &str) -> bool {
        let (name, mut filters) = (format!("{}/{name}", self.group.0), filters().peekable());
        filters.peek().is_none() || filters.any(|filter| name.contains(&filter))
    }

    fn library(&self) -> Outcome<&Library> {
        if let Some(library) = self.library.get() {
            return Ok(library);
        }
        let (name, source, _) = self.group;
        let folder = std::env::args().find_map(|it| Some(it.strip_prefix("--peers=")?.to_owned()));
        let library = match folder {
            Some(folder) => cuda::load(&Path::new(&folder).join(format!("{name}.so")))?,
            None => cuda::build(source)?,
        };
        Ok(self.library.get_or_init(|| library))
    }

    /// Checks both sides, times them in turns, and prints a row.
    fn compare<I: Arrays, O: Arrays>(&self, case: Case<'_, I, O>) -> Outcome {
        if !self.wants(case.name) {
            return Ok(());
        }
        let (queue, inputs, outputs) = (&self.queue, case.inputs, case.outputs);
        let reset = |outputs: &mut O| {
            case.reset
                .map_or(Ok(()), |reset| reset(queue, inputs, outputs))?;
            queue.wait()
        };
        reset(outputs)?;
        let pool = queue.device().pool();
        pool.trim();
        let before = pool.usage().held;
        (case.ours)(queue, inputs, outputs)?;
        let scratch = pool.usage().held - before;

        let mut peer = None;
        if queue.device().properties().api == ApiKind::Cuda {
            let mut arrays = inputs.arrays(queue)?;
            arrays.extend(outputs.arrays(queue)?);
            peer = Some(Peer::new(queue, self.library()?, case.cuda, arrays)?);
        }
        let sides = 1 + usize::from(peer.is_some() || case.host.is_some());
        let is_on_host = peer.is_none();
        let mut seconds = |side: usize, times: usize, outputs: &mut O| -> Outcome<f64> {
            reset(outputs)?;
            let start = Instant::now();
            if let (1, Some(peer)) = (side, &mut peer) {
                peer.repeat(times)?;
            } else {
                let step = case.host.filter(|_| side == 1).unwrap_or(case.ours);
                (0..times).try_for_each(|_| step(queue, inputs, outputs))?;
                queue.wait()?;
            }
            Ok(start.elapsed().as_secs_f64() / times as f64)
        };

        let mut slowest = 0f64;
        for (side, whose) in ["our", "the peer's"].into_iter().enumerate().take(sides) {
            outputs.clear(queue)?;
            slowest = slowest.max(seconds(side, 1, outputs)?);
            if !(case.is_right)(queue, outputs)? {
                return Err(format!("{}: {whose} result is wrong", case.name).into());
            }
        }
        // Short work is repeated, so that the last wait counts for little.
        let is_single = case.reset.is_some() || slowest > 0.01;
        let mut samples = [Vec::new(), Vec::new()];
        for round in 0..ROUNDS {
            for side in (0..sides).map(|turn| (turn + round) % sides) {
                if is_on_host {
                    // The other side's threads spin for a while after their work, and this side's then sleep.
                    std::thread::sleep(SPIN_TIME);
                    seconds(side, 1, outputs)?;
                }
                samples[side].push(seconds(side, if is_single { 1 } else { 10 }, outputs)?);
            }
        }
        let peer_scratch = peer.map(|peer| peer.scratch_bytes);
        print_row(case.name, case.len, samples, scratch, peer_scratch);
        Ok(())
    }
}

fn filters() -> impl Iterator<Item = String> {
    std::env::args().skip(1).filter(|it| !it.starts_with("--"))
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values
}

fn print_row(
    name: &str,
    len: usize,
    [own, other]: [Vec<f64>; 2],
    scratch: u64,
    peer_scratch: Option<usize>,
) {
    let ratios = sorted(own.iter().zip(&other).map(|(own, other)| other / own));
    let own = sorted(own)[ROUNDS / 2];
    let peer = match ratios[..] {
        [] => "| |".into(),
        _ => format!(
            "{:.3} | {:.3} | {:.2} to {:.2}",
            1e3 * sorted(other)[ROUNDS / 2],
            ratios[ROUNDS / 2],
            ratios[0],
            ratios[ROUNDS - 1]
        ),
    };
    println!(
        "| {name} | {len} | {:.2} | {:.3} | {peer} | {scratch} | {} |",
        len as f64 / own / 1e9,
        1e3 * own,
        peer_scratch.map_or(String::new(), |bytes| bytes.to_string())
    );
}

fn main() -> Outcome {
    for device in alpaka::devices()? {
        if !matches!(device.properties().api, ApiKind::Cpu | ApiKind::Cuda) {
            continue;
        }
        let threads = rayon::current_num_threads();
        println!("\n{device:?}, {threads} threads on the host\n");
        println!(
            "| | elements | G/s | ms | peer's ms | ratio | range | scratch bytes | peer's |\n| --- |{}",
            " ---: |".repeat(8)
        );
        for &group in GROUPS {
            // A filter that names another group spares this one the making of its data.
            let is_other = |filter: String| {
                let name = filter.split('/').next();
                name != Some(group.0) && GROUPS.iter().any(|other| name == Some(other.0))
            };
            if filters().next().is_some() && filters().all(is_other) {
                continue;
            }
            group.2(&Bench {
                queue: device.queue()?,
                group,
                library: OnceCell::new(),
            })?;
        }
    }
    Ok(())
}

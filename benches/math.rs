//! `exp`, `ln`, `sin` and `tanh` of `f32` in a plain element loop: against std on the CPU, and against
//! CUDA's own on CUDA, which needs `nvcc`. Also device functions that the host calls, against std, and what
//! `contract` and `fast_math` gain. It prints the tables of `docs/math.md`.

use alpaka::interop::{ForeignCode, ForeignModule};
use alpaka::prelude::*;
use alpaka::{ApiKind, HostClosure};
use rayon::prelude::*;
use std::error::Error;
use std::hint::black_box;
use std::ops::Range;
use std::process::Command;
use std::time::Instant;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

const ROUNDS: usize = if cfg!(debug_assertions) { 1 } else { 15 };
const LAUNCHES: usize = 10;

macro_rules! element_loop {
    ($name:ident $(, $floats:ident)?) => {
        #[kernel($($floats)?)]
        fn $name(
            acc: &impl Acc<1>,
            input: View<f32>,
            mut output: ViewMut<f32>,
            function: impl Fn(f32) -> f32,
        ) {
            for i in acc.elements(output.len()) {
                output[i] = function(input[i]);
            }
        }
    };
}

element_loop!(apply);
element_loop!(apply_contracted, contract);
element_loop!(apply_fast, fast_math);

fn seconds(queue: &Queue, mut launch: impl FnMut() -> alpaka::Result<()>) -> Outcome<f64> {
    let start = Instant::now();
    (0..LAUNCHES).try_for_each(|_| launch())?;
    queue.wait()?;
    Ok(start.elapsed().as_secs_f64() / LAUNCHES as f64)
}

fn build_cudas_own(device: &Device) -> Outcome<ForeignModule> {
    let folder = tempfile::tempdir()?;
    std::fs::write(
        folder.path().join("math.cu"),
        include_str!("baselines/math_cuda.cu"),
    )?;
    let built = Command::new("nvcc")
        .args(["-O3", "-arch=native", "-ptx", "math.cu"])
        .current_dir(&folder)
        .status();
    if !built
        .map_err(|error| format!("cannot run nvcc: {error}"))?
        .success()
    {
        return Err("nvcc failed".into());
    }
    let ptx = std::fs::read_to_string(folder.path().join("math.ptx"))?;
    // SAFETY: it is text, with no options.
    Ok(unsafe { device.load(ForeignCode::Ptx(&ptx)) }?)
}

struct Bench {
    queue: Queue,
    len: usize,
    cudas_own: Option<ForeignModule>,
}

impl Bench {
    fn compare(
        &self,
        name: &str,
        range: Range<f32>,
        ours: impl HostClosure<(f32,), f32>,
        stds: impl Fn(f32) -> f32 + Sync,
    ) -> Outcome {
        let (
            Self {
                queue,
                len,
                cudas_own,
            },
            mut random,
        ) = (self, fastrand::Rng::with_seed(6));
        let values = Vec::from_iter(
            (0..*len).map(|_| range.start + (range.end - range.start) * random.f32()),
        );
        let (input, mut our_output, mut their_output) = (
            queue.upload(&values)?,
            queue.zeros(*len)?,
            queue.zeros(*len)?,
        );
        let mut time_theirs = || match cudas_own {
            Some(module) => {
                let kernel = module.kernel(&format!("own_{name}"))?;
                let mut with_blocks_of = |threads: usize| {
                    let spec = ThreadSpec::new(len / 4 / threads, threads);
                    // SAFETY: these are its parameters, and each thread has four elements.
                    seconds(queue, || unsafe {
                        queue.enqueue_foreign(
                            spec,
                            kernel.launch().buffer(&input).buffer(&mut their_output),
                        )
                    })
                };
                [128, 256, 512, 1024]
                    .into_iter()
                    .try_fold(f64::INFINITY, |best, threads| {
                        Ok(best.min(with_blocks_of(threads)?))
                    })
            }
            None => seconds(queue, || {
                let pairs = their_output
                    .host_slice_mut()?
                    .par_chunks_mut(1 << 14)
                    .zip(values.par_chunks(1 << 14));
                pairs.for_each(|(to, from)| {
                    to.iter_mut().zip(from).for_each(|(to, &x)| *to = stds(x))
                });
                Ok(())
            }),
        };
        // The first round compiles and warms up.
        let mut rounds = Vec::new();
        for _ in 0..=ROUNDS {
            let our_time = seconds(queue, || {
                queue.enqueue(FrameSpec::over(*len), apply(&input, &mut our_output, ours))
            })?;
            rounds.push([our_time, time_theirs()?]);
        }
        let outputs = queue
            .download(&our_output)?
            .into_iter()
            .zip(queue.download(&their_output)?);
        if !outputs.into_iter().all(|(ours, theirs): (f32, f32)| {
            (ours - theirs).abs() <= 4.0 * f32::EPSILON * theirs.abs()
        }) {
            return Err(format!("the two sides of {name} disagree").into());
        }
        let rounds = &mut rounds[1..];
        let ratio = |[ours, theirs]: [f64; 2]| theirs / ours;
        rounds.sort_by(|&a, &b| ratio(a).total_cmp(&ratio(b)));
        let [least, middle, most] = [0, ROUNDS / 2, ROUNDS - 1].map(|place| rounds[place]);
        let [our_rate, their_rate] = middle.map(|seconds| *len as f64 / seconds / 1e9);
        println!(
            "| `{name}` | {range:?} | {our_rate:.2} | {their_rate:.2} | {:.2} | {:.2} to {:.2} |",
            ratio(middle),
            ratio(least),
            ratio(most)
        );
        Ok(())
    }

    /// Prints the speed with `contract` and with `fast_math` over that with neither, from the best time of each.
    fn relax(&self, name: &str, function: impl HostClosure<(f32,), f32>) -> Outcome {
        let (queue, spec) = (&self.queue, FrameSpec::over(self.len));
        let mut random = fastrand::Rng::with_seed(6);
        let input = queue.upload(&Vec::from_iter((0..self.len).map(|_| random.f32())))?;
        let mut output = queue.zeros(self.len)?;
        let mut best = [f64::INFINITY; 3];
        for _ in 0..=ROUNDS {
            for (floats, best) in best.iter_mut().enumerate() {
                let time = seconds(queue, || match floats {
                    0 => queue.enqueue(spec, apply(&input, &mut output, function)),
                    1 => queue.enqueue(spec, apply_contracted(&input, &mut output, function)),
                    _ => queue.enqueue(spec, apply_fast(&input, &mut output, function)),
                })?;
                *best = best.min(time);
            }
        }
        let [exact, contracted, fast] = best;
        let gains = [exact / contracted, exact / fast];
        println!("| {name} | {:.2} | {:.2} |", gains[0], gains[1]);
        Ok(())
    }
}

/// The best time of one call on one thread, in nanoseconds.
fn nanoseconds<T: Copy>(inputs: &[T], function: impl Fn(T) -> T) -> f64 {
    let times = (0..10 * ROUNDS).map(|_| {
        let start = Instant::now();
        inputs.iter().for_each(|&x| _ = black_box(function(x)));
        start.elapsed().as_secs_f64() * 1e9 / inputs.len() as f64
    });
    times.fold(f64::INFINITY, f64::min)
}

/// Prints a row for each expression, as a device function and as plain Rust.
macro_rules! on_the_host {
    (|$x:ident| $($body:expr),*) => {$(
        print!("| `{}` |", stringify!($body));
        on_the_host!(@one f32, $x, $body);
        on_the_host!(@one f64, $x, $body);
        println!();
    )*};
    (@one $float:ident, $x:ident, $body:expr) => {{
        #[device]
        fn ours($x: $float) -> $float {
            $body
        }
        let mut random = fastrand::Rng::with_seed(6);
        let inputs = Vec::from_iter((0..4096).map(|_| 0.01 + 10.0 * random.$float()));
        let (ours, stds) = (nanoseconds(&inputs, ours), nanoseconds(&inputs, |$x: $float| $body));
        print!(" {ours:.1} | {stds:.1} | {:.2} |", ours / stds);
    }};
}

fn main() -> Outcome {
    println!("| on the host | `f32`, ns | std, ns | ratio | `f64`, ns | std, ns | ratio |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: |");
    on_the_host!(
        |x| x.exp(),
        x.ln(),
        x.sin(),
        x.tanh(),
        x.powf(1.7),
        x.powi(2),
        x.powi(7),
        x.mul_add(x, 0.5),
        (-x).exp().mul_add(x.sin(), x.powi(3))
    );
    for device in alpaka::devices()? {
        let (len, cudas_own) = match device.properties().api {
            // A debug build is `cargo test --benches`, which only wants to see it run.
            ApiKind::Cpu if cfg!(debug_assertions) => (1 << 8, None),
            ApiKind::Cpu => (device.properties().compute_units << 19, None),
            ApiKind::Cuda => (1 << 27, Some(build_cudas_own(&device)?)),
            _ => continue,
        };
        println!(
            "\n{device:?}, {}, {len} elements\n",
            device.properties().runtime
        );
        println!(
            "| function | inputs | alpaka, 10⁹/s | baseline, 10⁹/s | ratio | range |\n| --- | --- | ---: | ---: | ---: | --- |"
        );
        let bench = Bench {
            queue: device.queue()?,
            len,
            cudas_own,
        };
        bench.compare(
            "exp",
            -10.0..10.0,
            device_closure!(|x: f32| x.exp()),
            f32::exp,
        )?;
        bench.compare(
            "ln",
            0.001..1000.0,
            device_closure!(|x: f32| x.ln()),
            f32::ln,
        )?;
        bench.compare(
            "sin",
            -10.0..10.0,
            device_closure!(|x: f32| x.sin()),
            f32::sin,
        )?;
        bench.compare(
            "tanh",
            -5.0..5.0,
            device_closure!(|x: f32| x.tanh()),
            f32::tanh,
        )?;
        println!("\n| function | `contract` | `fast_math` |\n| --- | ---: | ---: |");
        bench.relax(
            "a polynomial of degree 32",
            device_closure!(|x: f32| (0..32).fold(1.0, |sum, power| sum * x + power as f32)),
        )?;
        bench.relax(
            "`x.exp() * x.sin() / (1.0 + x).ln()`",
            device_closure!(|x: f32| x.exp() * x.sin() / (1.0 + x).ln()),
        )?;
    }
    Ok(())
}

//! What the suite does not show of the CPU: kernels in the style of CUDA, small launches, and uneven work on
//! more and more workers. It fails if a result is wrong.

use alpaka::bench::{Comparison, Report};
use alpaka::prelude::*;
use alpaka::{Launch, Result};
use rayon::prelude::*;

/// The side of a grid that stays in the cache.
const SIDE: usize = if cfg!(debug_assertions) { 32 } else { 512 };

/// Writes one formula for the point `[y, x]` of a flat grid three times: for a thread spec, for a
/// frame spec, and as a loop on rayon.
macro_rules! grid {
    ($($name:ident |$from:ident, $y:ident, $x:ident, $side:ident| { $($body:tt)* } => $value:expr;)*) => {$(
        mod $name {
            use super::*;

            #[kernel]
            pub fn threads(acc: &impl Acc<2>, $from: View<f32>, mut to: ViewMut<f32>, $side: usize) {
                let [$y, $x] = acc.get_idx_within(Grid, Threads);
                if $y >= $side || $x >= $side {
                    return;
                }
                $($body)*
                to[$y * $side + $x] = $value;
            }

            #[kernel]
            pub fn frames(acc: &impl Acc<2>, $from: View<f32>, mut to: ViewMut<f32>, $side: usize) {
                for [$y, $x] in acc.elements([$side, $side]) {
                    $($body)*
                    to[$y * $side + $x] = $value;
                }
            }

            #[allow(clippy::needless_range_loop, reason = "it is the kernels' text")]
            pub fn plain($from: &[f32], to: &mut [f32], $side: usize) {
                to.par_chunks_mut($side).enumerate().for_each(|($y, row)| {
                    for ($x, point) in row.iter_mut().enumerate() {
                        $($body)*
                        *point = $value;
                    }
                });
            }
        }
    )*};
}

grid! {
    stencil |from, y, x, side| {
        let at = (y + 1) * side + x;
    } => from[at - side] + from[at + side] + from[at - 1] + from[at + 1] - 4.0 * from[at];
    waves |from, y, x, side| {
        let distance = from[y * side + x];
    } => (-distance).exp() * (9.0 * distance).sin();
    pull |from, y, x, side| {
        let (own, mut sum) = (from[y * side + x], 0.0);
        for other in 0..side {
            let distance = from[other] - own;
            sum += distance / (distance * distance + 0.5);
        }
    } => sum;
    escape |from, y, x, side| {
        let (cx, cy) = (3.0 * from[x] - 2.0, y as f32 / side as f32);
        let (mut a, mut b, mut steps) = (0.0f32, 0.0f32, 0.0f32);
        while steps < 256.0 && a * a + b * b <= 4.0 {
            (a, b, steps) = (a * a - b * b + cx, 2.0 * a * b + cy, steps + 1.0);
        }
    } => steps;
}

type Kernel = for<'a> fn(&'a Buffer<f32>, &'a mut Buffer<f32>, usize) -> Launch<'a, 2>;
type Plain = fn(&[f32], &mut [f32], usize);

struct Problem {
    side: usize,
    input: Vec<f32>,
    from: Buffer<f32>,
    expected: Vec<f32>,
}

impl Problem {
    fn new(queue: &Queue, side: usize, plain: Plain) -> Result<Self> {
        let input = Vec::from_iter((0..(side + 2) * side).map(|i| (i % side) as f32 / side as f32));
        let mut expected = vec![0.0; side * side];
        plain(&input, &mut expected, side);
        Ok(Self {
            side,
            from: queue.upload(&input)?,
            input,
            expected,
        })
    }

    /// Std's `exp` and `sin` round in another way.
    fn is_solved_by(&self, got: &[f32]) -> Result<bool> {
        Ok(got
            .iter()
            .zip(&self.expected)
            .all(|(got, expected)| (got - expected).abs() < 1e-5))
    }

    /// Compares a kernel on the first queue with the same on the others.
    fn on_queues(
        &self,
        name: &str,
        kernel: Kernel,
        queues: &[(String, Queue)],
        report: &mut Report,
    ) -> Result<()> {
        let (side, first) = (self.side, &queues[0].1);
        let mut comparison =
            Comparison::new(first, name, side * side).work((side * side) as f64, "Gpoints/s");
        for (position, (label, queue)) in queues.iter().enumerate() {
            let launch = move |to: &mut Buffer<f32>| {
                queue.enqueue(FrameSpec::over([side; 2]), kernel(&self.from, to, side))
            };
            let (to, check) = (queue.zeros(side * side)?, |to: &Buffer<f32>| {
                self.is_solved_by(&queue.download(to)?)
            });
            comparison = match position {
                0 => comparison.kernel(to, launch, check),
                _ => comparison.baseline(label, to, launch, check),
            };
        }
        comparison.quick(cfg!(debug_assertions)).run(report)
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (queue, mut report) = (Cpu::device(0)?.queue()?.into_any(), Report::default());
    macro_rules! forms {
        ($($name:ident)*) => {
            [$((stringify!($name), (|a, b, c| $name::threads(a, b, c)) as Kernel, (|a, b, c| $name::frames(a, b, c)) as Kernel, $name::plain as Plain)),*]
        };
    }
    let kernels = forms!(stencil waves pull escape);
    for (name, threads, frames, plain) in kernels {
        let problem = Problem::new(&queue, SIDE, plain)?;
        let check = |to: &Buffer<f32>| problem.is_solved_by(&queue.download(to)?);
        let (blocks, from, len) = (
            ThreadSpec::new([SIDE / 8, SIDE / 32], [8, 32]),
            &problem.from,
            SIDE * SIDE,
        );
        Comparison::new(&queue, name, len)
            .work(len as f64, "Gpoints/s")
            .kernel(
                queue.zeros(len)?,
                |to| queue.enqueue(blocks, threads(from, to, SIDE)),
                check,
            )
            .baseline(
                "frame spec",
                queue.zeros(len)?,
                |to| queue.enqueue(FrameSpec::over([SIDE; 2]), frames(from, to, SIDE)),
                check,
            )
            .baseline(
                "rayon",
                vec![0.0; len],
                |to| {
                    plain(&problem.input, to, SIDE);
                    Ok(())
                },
                |to| problem.is_solved_by(to),
            )
            .quick(cfg!(debug_assertions))
            .run(&mut report)?;
    }
    println!(
        "Thread specs, with blocks of 8 by 32\n{}",
        std::mem::take(&mut report)
    );

    let [
        (_, _, stencil, plain_stencil),
        ..,
        (_, _, escape, plain_escape),
    ] = kernels;
    let queues = [
        (String::new(), queue),
        (
            "one thread".into(),
            Cpu::serial_queue(QueueOptions::default())?.into_any(),
        ),
    ];
    for side in [16, 64, 256, 1024]
        .into_iter()
        .filter(|&side| side <= 2 * SIDE)
    {
        Problem::new(&queues[0].1, side, plain_stencil)?.on_queues(
            "stencil",
            stencil,
            &queues,
            &mut report,
        )?;
    }
    println!("Small launches\n{}", std::mem::take(&mut report));

    let mut queues = Vec::from(queues);
    for workers in [2, 4, 8]
        .into_iter()
        .filter(|&workers| workers < rayon::current_num_threads())
    {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(workers)
            .build()?;
        queues.push((
            format!("{workers} workers"),
            Cpu::queue_in(pool.into(), QueueOptions::default())?.into_any(),
        ));
    }
    Problem::new(&queues[0].1, 4 * SIDE, plain_escape)?.on_queues(
        "escape",
        escape,
        &queues,
        &mut report,
    )?;
    println!("Uneven work\n{report}");
    Ok(())
}

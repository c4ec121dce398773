//! Runs programs as the CPU's machine code: for each instruction set that it has, and each size of gang.

use crate::case::{Case, Input};
use alpaka_ir::backend::ALIGNMENT;
use alpaka_ir::isa::{Isa, Level};
use alpaka_jit::{Launch, Request, Stop, Survey};

#[derive(Clone, Copy)]
#[repr(align(128))]
struct Line([u8; ALIGNMENT]);

fn aligned(bytes: &[u8]) -> Vec<Line> {
    let lines = bytes.chunks(ALIGNMENT).map(|chunk| {
        Line(std::array::from_fn(|at| {
            chunk.get(at).copied().unwrap_or(0)
        }))
    });
    lines.collect()
}

fn run(case: &Case, level: Level, lanes: usize) -> Result<Vec<String>, Stop> {
    let function = case.program.function();
    let request = Request {
        function,
        level,
        threads: case.program.block().iter().product(),
        lanes,
        is_narrow: &|_| false,
        // That program strays far from its arrays on purpose.
        has_short_offsets: function.name != "offsets" && lanes != 8,
        outputs: &function.params[..1],
    };
    let kernel = alpaka_jit::compile(&request).load().unwrap();
    let results = case.blank_results();
    let mut buffers = vec![(aligned(&results), results.len())];
    let mut words = vec![buffers[0].0.as_mut_ptr().expose_provenance() as u64];
    for input in &case.inputs {
        words.push(match input {
            Input::Scalar(value) => value.bits(),
            Input::Buffer { before, .. } => {
                let (lines, _) = buffers.push_mut((aligned(before), before.len()));
                lines.as_mut_ptr().expose_provenance() as u64
            }
        });
    }
    let launch = Launch {
        words: &words,
        grid: case.grid,
        dynamic_shared: case.dynamic_shared,
        streams: true,
        print: &|_, _| unreachable!("a program has no prints"),
        has_failed: &|| false,
    };
    let blocks = case.grid.iter().map(|&blocks| blocks as usize).product();
    // SAFETY: the CPU has the instruction set, and the builder made the arguments with the parameters.
    unsafe { kernel.run(&launch, 0..blocks) }?;
    let buffers = buffers
        .iter()
        .map(|(lines, len)| Vec::from_iter(lines.iter().flat_map(|line| line.0).take(*len)));
    let buffers = Vec::from_iter(buffers);
    Ok(case.differences(&buffers[0], &buffers[1..], false))
}

pub fn check_all(cases: &[Case]) {
    let levels = Vec::from_iter(Isa::all().skip(1).map(Isa::level));
    assert!(!levels.is_empty(), "no machine code is made for this CPU");
    let mut failures = Vec::new();
    for (case, &level) in cases
        .iter()
        .flat_map(|case| levels.iter().map(move |level| (case, level)))
    {
        let function = case.program.function();
        let survey = Survey::of(function);
        let sizes = match survey.most_lanes() {
            alpaka_jit::MOST_LANES => vec![1, 4, 8, 16, 64],
            _ => vec![survey.lanes_for(case.program.block(), level).unwrap()],
        };
        for lanes in sizes {
            let differences = match run(case, level, lanes) {
                Err(Stop::OutOfStep) if case.needs_free_lanes => continue,
                Err(stop) => vec![format!("{stop:?}")],
                Ok(differences) => differences,
            };
            let place = format!("{} with {lanes} lanes of {}", function.name, level.name());
            failures.extend(
                differences
                    .iter()
                    .map(|difference| format!("{place}: {difference}")),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

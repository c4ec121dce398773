//! Random programs, run as machine code and by an interpreter that takes one thread after another.
//!
//! They aim at what the vectoriser decides: indices near lines, lanes that part, and accesses at the edges
//! of their buffers, which lie between pages that cannot be touched. `ALPAKA_RANDOM_SEEDS=A..B` runs others.

mod generator;
mod guarded;
mod interpreter;

use alpaka_ir::isa::{Isa, Level};
use alpaka_jit::{Launch, Request, Stop};
use generator::{BLOCKS, BYTES, Generated};
use guarded::Guarded;
use interpreter::Outcome;
use std::ops::Range;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("ALPAKA_RANDOM_SEEDS") else {
        return 0..40;
    };
    let (start, end) = text.split_once("..").expect("seeds are written A..B");
    start.parse().unwrap()..end.parse().unwrap()
}

/// How the machine code differs from the interpreter.
fn difference(
    program: &Generated,
    expected: &Outcome,
    level: Level,
    lanes: usize,
    seed: u64,
) -> Option<String> {
    let function = &program.function;
    let request = Request {
        function,
        level,
        threads: program.threads,
        lanes,
        is_narrow: &|id| !seed.is_multiple_of(3) && !expected.wide.contains(&id),
        has_short_offsets: !seed.is_multiple_of(7),
        outputs: &function.params[..1],
    };
    let kernel = alpaka_jit::compile(&request).load().unwrap();
    let (output, input) = (
        Guarded::new(&program.blank_output()),
        Guarded::new(&program.input),
    );
    let words = [&[output.address(), input.address()], &program.numbers[..]].concat();
    let launch = Launch {
        words: &words,
        grid: [BLOCKS as u32, 1, 1],
        dynamic_shared: 0,
        streams: seed.is_multiple_of(2),
        print: &|_, _| unreachable!("the programs have no prints"),
        has_failed: &|| false,
    };
    // SAFETY: the CPU has the instruction set, and the interpreter has seen each access in range.
    match unsafe { kernel.run(&launch, 0..BLOCKS) } {
        Ok(()) if expected.faults.is_empty() => {
            let mut pairs = output.bytes().iter().zip(&expected.output);
            let byte = pairs.position(|(got, expected)| got != expected)?;
            Some(format!(
                "the output differs in row {} at byte {}",
                byte / BYTES,
                byte % BYTES
            ))
        }
        Err(Stop::Fault {
            message,
            values,
            block,
            thread,
        }) => {
            let fault = (block[0] as usize, thread, message, values);
            (!expected.faults.contains(&fault))
                .then(|| format!("no thread has the fault {fault:?}"))
        }
        other => Some(format!("{other:?}, not one of {:?}", expected.faults)),
    }
}

#[test]
fn machine_code_agrees_with_an_interpreter() {
    let levels = Vec::from_iter(Isa::all().skip(1).map(Isa::level));
    assert!(!levels.is_empty(), "no machine code is made for this CPU");
    let (mut failures, mut faulting) = (Vec::new(), 0);
    for seed in seeds() {
        let program = generator::generate(seed);
        program.function.validate().unwrap();
        let expected = interpreter::run(&program);
        faulting += u64::from(!expected.faults.is_empty());
        if seeds().count() == 1 {
            println!(
                "{} threads, {:?}\n{}",
                program.threads, program.numbers, program.function
            );
        }
        let sizes = [1, 4, 8, 16, 32, 64];
        for (nth, &level) in levels.iter().enumerate() {
            for lanes in [0, 3].map(|apart| sizes[(seed as usize / 4 + nth + apart) % sizes.len()])
            {
                let found = difference(&program, &expected, level, lanes, seed);
                failures.extend(found.map(|found| {
                    format!("seed {seed}, {lanes} lanes of {}: {found}", level.name())
                }));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(
        faulting <= seeds().count() as u64 / 2 + 1,
        "most programs fault, and so show little"
    );
}

//! Random kernels on every device, against the same source as plain Rust.
//!
//! `ALPAKA_RANDOM_SEEDS=0..500`, at build time, picks the kernels. At run time it picks among those
//! that were built. Their source is in this package's `OUT_DIR`, in `seed0.rs` and so on.

#![cfg(test)]

#[path = "../../conformance/devices.rs"]
mod devices;
mod hash;
mod seeds;
mod subnormals;
mod support;
#[path = "../../compiler/validators.rs"]
mod validators;

#[allow(
    warnings,
    arithmetic_overflow,
    unconditional_panic,
    clippy::all,
    reason = "random code"
)]
mod kernels {
    use crate::Case;
    use crate::hash::Mix;
    use crate::support::*;
    use alpaka::prelude::*;

    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

use alpaka::prelude::*;
use alpaka::{Error, Launch};
use hash::Mix;
use std::cell::LazyCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Mutex;
use support::{CELL, Cell, Input};

struct Case {
    seed: u64,
    file: &'static str,
    launch:
        for<'a> fn(&'a Buffer<Input>, &'a mut Buffer<Cell>, &'a mut Buffer<u64>) -> Launch<'a, 1>,
    reference: fn(Input, &mut [Cell], usize) -> u64,
}

/// What plain Rust makes of a seed's inputs.
#[derive(Default)]
struct Expected {
    /// The inputs for which it does not panic.
    inputs: Vec<Input>,
    results: Vec<u64>,
    /// A few of the others, with the message if the body wrote that.
    faults: Vec<(Input, Option<String>)>,
}

impl Expected {
    /// Each fault costs a launch, so this keeps two with a message and two without.
    fn add_fault(&mut self, input: Input, message: Option<String>) {
        let alike = self
            .faults
            .iter()
            .filter(|fault| fault.1.is_some() == message.is_some());
        if alike.count() < 2 {
            self.faults.push((input, message));
        }
    }
}

/// The cases that were built, or those of them that `ALPAKA_RANDOM_SEEDS` names.
fn cases() -> Vec<&'static Case> {
    let chosen = std::env::var("ALPAKA_RANDOM_SEEDS")
        .ok()
        .map(|list| seeds::parse(&list).unwrap());
    let is_chosen = |case: &&Case| {
        chosen
            .as_ref()
            .is_none_or(|seeds| seeds.contains(&case.seed))
    };
    let cases = Vec::from_iter(kernels::CASES.iter().filter(is_chosen));
    assert!(!cases.is_empty(), "none of these seeds was built");
    cases
}

/// Words that are edge cases as integers or as floats, and plain ones.
fn inputs(seed: u64) -> Vec<Input> {
    let edges = [
        0,
        1,
        2,
        7,
        u64::MAX,
        1 << 63,
        (1 << 63) - 1,
        1 << 31,
        0x7fff_ffff,
        0x80,
        0x8000,
        0x7f80_0000,
        0x3fc0_0000,
        0x4004_0000_0000_0000,
        0xc1e0_0000_0000_0000,
    ];
    let mut state = seed;
    let mut word = || {
        hash::mix(&mut state, 0x9e37_79b9);
        edges
            .get((state >> 40) as usize % (2 * edges.len()))
            .copied()
            .unwrap_or(state)
    };
    (0..96).map(|_| [word(), word(), word(), word()]).collect()
}

/// The hash of a run and of the cell that it leaves.
fn outcome(mut hash: u64, cell: Cell) -> u64 {
    cell.mix_into(&mut hash);
    hash
}

impl Case {
    /// Runs the body as plain Rust. For a device that `flushes` subnormals, it leaves out the inputs that lead to one.
    fn expected(&self, flushes: bool) -> Expected {
        let mut expected = Expected::default();
        // The hook is the process's, and the tests run side by side.
        static HOOK: Mutex<()> = Mutex::new(());
        let _guard = HOOK.lock().unwrap();
        let hook = panic::take_hook();
        panic::set_hook(Box::new(|_| {}));
        for input in inputs(self.seed) {
            let run = || {
                _ = std::hint::black_box(panic::catch_unwind(|| {
                    (self.reference)(input, &mut [CELL], 0)
                }))
            };
            if flushes && subnormals::are_met_by(&run) {
                continue;
            }
            let mut cells = [CELL];
            match panic::catch_unwind(AssertUnwindSafe(|| (self.reference)(input, &mut cells, 0))) {
                Ok(hash) => {
                    expected.inputs.push(input);
                    expected.results.push(outcome(hash, cells[0]));
                }
                Err(payload) => {
                    let message = payload.downcast::<String>().ok().map(|message| *message);
                    expected.add_fault(
                        input,
                        message.filter(|message| message.starts_with("shown")),
                    );
                }
            }
        }
        panic::set_hook(hook);
        expected
    }

    /// Says how the device first differs from plain Rust.
    fn compare(&self, queue: &Queue, expected: &Expected) -> Result<(), String> {
        let results = self
            .run(queue, &expected.inputs)
            .map_err(|error| error.to_string())?;
        if let Some(at) = (0..results.len()).find(|&at| results[at] != expected.results[at]) {
            return Err(format!("another result for {:x?}", expected.inputs[at]));
        }
        for (input, message) in &expected.faults {
            // Last, after elements that succeed.
            let fault = match self.run(queue, &[&expected.inputs[..], &[*input]].concat()) {
                Err(Error::Fault(fault)) => fault,
                Err(error) => return Err(error.to_string()),
                Ok(_) => return Err(format!("no fault for {input:x?}")),
            };
            if let Some(message) = message
                .as_ref()
                .filter(|&message| *message != fault.message)
            {
                return Err(format!(
                    "the message is {:?}, not {message:?}",
                    fault.message
                ));
            }
            let file = fault.location.file();
            if file != self.file
                && Path::new(file) != Path::new(file!()).with_file_name("support.rs")
            {
                return Err(format!(
                    "a fault names {}: {}",
                    fault.location, fault.message
                ));
            }
        }
        Ok(())
    }

    fn run(&self, queue: &Queue, inputs: &[Input]) -> alpaka::Result<Vec<u64>> {
        let (on_device, mut cells, mut hashes) = (
            queue.upload(inputs)?,
            queue.upload(&vec![CELL; inputs.len()])?,
            queue.zeros(inputs.len())?,
        );
        // On the CPU, one frame, so that a thread takes several elements. The seed picks the lanes.
        const LANES: [usize; 6] = [1, 4, 8, 16, 32, 64];
        let whole = FrameSpec::new(1, inputs.len().max(1));
        let spec = match queue.device().properties().api {
            alpaka::ApiKind::Cpu => match LANES.get(self.seed as usize % (LANES.len() + 1)) {
                Some(&lanes) => whole.with_cpu_lanes(lanes),
                None => whole,
            },
            _ => FrameSpec::over(inputs.len()),
        };
        queue.enqueue(spec, (self.launch)(&on_device, &mut cells, &mut hashes))?;
        Ok(queue
            .download(&hashes)?
            .into_iter()
            .zip(queue.download(&cells)?)
            .map(|(hash, cell)| outcome(hash, cell))
            .collect())
    }
}

#[test]
#[ignore = "needs ptxas and spirv-val"]
fn random_kernels_pass_the_vendors_validators() -> alpaka::Result<()> {
    let queue = Cpu::device(0)?.to_any().queue()?;
    let (inputs, mut cells, mut hashes) = (queue.zeros(0)?, queue.zeros(0)?, queue.zeros(0)?);
    for case in cases() {
        validators::validate(&(case.launch)(&inputs, &mut cells, &mut hashes).kernel());
    }
    Ok(())
}

#[test]
fn random_kernels_agree_with_rustc() {
    let (devices, cases) = (devices::all(), cases());
    let mut queues = Vec::from_iter(devices.iter().map(|device| device.queue().unwrap()));
    let (mut mismatches, mut compared, mut faults) = (0, 0, 0);
    for case in &cases {
        let [all, normal] =
            [false, true].map(|flushes| LazyCell::new(move || case.expected(flushes)));
        for (device, queue) in devices.iter().zip(&mut queues) {
            let expected = &**if device.properties().keeps_subnormals {
                &all
            } else {
                &normal
            };
            let verdict = panic::catch_unwind(AssertUnwindSafe(|| case.compare(queue, expected)));
            if let Err(problem) = verdict.unwrap_or_else(|_| Err("the library panicked".into())) {
                println!("seed {} on {}: {problem}", case.seed, device.id());
                mismatches += 1;
                // An error that the queue still holds must not be laid to the next seed.
                *queue = device.queue().unwrap();
            }
            compared += expected.inputs.len();
            faults += expected.faults.len();
        }
    }
    println!(
        "{} kernels on {queues:?}: {compared} results and {faults} faults compared, {mismatches} mismatches",
        cases.len()
    );
    assert_eq!(mismatches, 0);
    assert!(compared > 0, "no input was left to compare");
}

/// Without this, the generator could drift until the comparison shows little.
#[test]
fn random_kernels_seldom_fault() {
    let cases = cases();
    let results: usize = cases
        .iter()
        .map(|case| case.expected(false).results.len())
        .sum();
    assert!(results >= 48 * (cases.len() - 1), "most inputs fault");
}

//! Runs a program on a device and compares what it reports.

use alpaka_ir::backend::{Argument, Base, Compiler, Driver, Engine, Memory, Module, Side, Stream};
use alpaka_ir::{Const, MemoryKind, Program, Result, eval};

/// What the results hold before the launch.
pub const UNWRITTEN: u8 = 0xCD;

pub enum Input {
    Scalar(Const),
    Buffer {
        before: Vec<u8>,
        after: Option<Vec<u8>>,
    },
}

pub struct Expectation {
    pub what: String,
    /// `None` where the result is unspecified.
    pub by_thread: Vec<Option<Const>>,
    /// The threads whose result is open on a device that flushes subnormals.
    pub flushable: Vec<usize>,
}

/// A program whose first parameter takes one row of 64-bit results for each expectation.
pub struct Case {
    pub program: Program,
    pub grid: [u32; 3],
    /// The other parameters.
    pub inputs: Vec<Input>,
    pub expectations: Vec<Expectation>,
    pub dynamic_shared: usize,
    pub needs_early_exit: bool,
    /// Also stands for threads of a block that may wait for each other by spinning.
    pub needs_warps: bool,
    /// Whether the lanes of a warp meet from different statements, which they cannot if they run in step.
    pub needs_free_lanes: bool,
}

#[allow(irrefutable_let_patterns, reason = "other engines are for the CPU")]
pub fn compiler(device: &dyn Driver) -> &dyn Compiler {
    let Engine::Compiled(compiler) = device.engine() else {
        panic!("{} does not run the IR", device.properties().name);
    };
    compiler
}

/// Compiles the program after the legalisations that the device asks for.
pub fn compile(device: &dyn Driver, program: &Program) -> Result<Box<dyn Module>> {
    let compiler = compiler(device);
    let program = alpaka_passes::legalise(program, compiler.limits().legalisations)?;
    compiler.compile(&program, &mut |_| {})
}

/// An allocation that knows its size.
pub struct Buffer {
    pub memory: Box<dyn Memory>,
    pub len: usize,
}

impl Buffer {
    pub fn new(device: &dyn Driver, stream: &mut dyn Stream, bytes: &[u8]) -> Result<Self> {
        let (memory, len) = (
            device.allocate(MemoryKind::Device, bytes.len())?,
            bytes.len(),
        );
        let [from, to] = [
            Base::Host(bytes.as_ptr().cast_mut()),
            Base::Device(&*memory),
        ]
        .map(|base| Side::row(base, 0, len));
        if len > 0 {
            // SAFETY: both sides hold `len` bytes until the stream has finished.
            unsafe { stream.copy(from, to, [len, 1, 1]) }.and(stream.finish())?;
        }
        Ok(Self { memory, len })
    }

    pub fn read(&self, stream: &mut dyn Stream) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.len];
        let [from, to] = [Base::Device(&*self.memory), Base::Host(bytes.as_mut_ptr())]
            .map(|base| Side::row(base, 0, self.len));
        if self.len > 0 {
            // SAFETY: as in `new`.
            unsafe { stream.copy(from, to, [self.len, 1, 1]) }.and(stream.finish())?;
        }
        Ok(bytes)
    }
}

impl Case {
    /// The differences from what is expected.
    pub fn run(&self, device: &dyn Driver) -> Result<Vec<String>> {
        let module = compile(device, &self.program)?;
        let stream = &mut *device.stream(false)?;
        let results = Buffer::new(device, stream, &self.blank_results())?;

        let mut buffers = Vec::new();
        for input in &self.inputs {
            if let Input::Buffer { before, .. } = input {
                buffers.push(Buffer::new(device, stream, before)?);
            }
        }
        let mut memories = buffers.iter().map(|buffer| &*buffer.memory);
        let mut arguments = vec![Argument::Memory(&*results.memory, 0)];
        arguments.extend(self.inputs.iter().map(|input| match input {
            Input::Scalar(value) => Argument::Scalar(*value),
            Input::Buffer { .. } => Argument::Memory(memories.next().unwrap(), 0),
        }));
        // SAFETY: the builder made the arguments with the parameters. Programs that break the
        // rules go only to the simulator.
        unsafe { module.launch(stream, self.grid, self.dynamic_shared, &arguments) }?;
        stream.finish()?;

        let buffers = buffers.iter().map(|buffer| buffer.read(stream));
        let buffers: Vec<_> = buffers.collect::<Result<_>>()?;
        Ok(self.differences(
            &results.read(stream)?,
            &buffers,
            !device.properties().keeps_subnormals,
        ))
    }

    /// What the results hold before the launch.
    pub fn blank_results(&self) -> Vec<u8> {
        let rows = self.expectations.iter();
        let slots: usize = rows.map(|row| row.by_thread.len()).sum();
        vec![UNWRITTEN; slots.max(1) * 8]
    }

    /// How the results and the other buffers differ from what is expected after the launch.
    pub fn differences(&self, results: &[u8], buffers: &[Vec<u8>], flushes: bool) -> Vec<String> {
        let mut differences = self.compare(results, flushes);
        let expected = self.inputs.iter().filter_map(|input| match input {
            Input::Scalar(_) => None,
            Input::Buffer { after, .. } => Some(after),
        });
        for (number, (got, after)) in buffers.iter().zip(expected).enumerate() {
            let mut pairs = got.iter().zip(after.iter().flatten());
            if let Some(byte) = pairs.position(|(a, b)| a != b) {
                differences.push(format!("buffer {number} differs at byte {byte}"));
            }
        }
        differences
    }

    fn compare(&self, results: &[u8], flushes: bool) -> Vec<String> {
        let mut words = results
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| u64::from_le_bytes(bytes));
        let first_difference = |row: &Expectation| {
            let got: Vec<_> = words.by_ref().take(row.by_thread.len()).collect();
            row.by_thread
                .iter()
                .zip(got)
                .enumerate()
                .filter(|(thread, _)| !flushes || row.flushable.binary_search(thread).is_err())
                .find_map(|(thread, (&expected, got))| {
                    let expected = expected.filter(|&expected| !agrees(got, expected))?;
                    Some(format!(
                        "{} in thread {thread}: got {got:#x}, not {expected} ({:#x})",
                        row.what,
                        expected.bits()
                    ))
                })
        };
        self.expectations
            .iter()
            .filter_map(first_difference)
            .collect()
    }
}

fn agrees(got: u64, expected: Const) -> bool {
    let is_nan = |value: Const| value.ty().is_float() && eval::float(value).is_nan();
    got == expected.int() as u64 || (is_nan(expected) && is_nan(Const::new(expected.ty(), got)))
}

pub fn check_all(device: &dyn Driver, cases: &[Case]) {
    let early_exit = compiler(device).limits().early_exit;
    let mut failures = Vec::new();
    for case in cases
        .iter()
        // The devices whose barriers let threads end are those whose lanes do not run in step.
        .filter(|case| early_exit || !(case.needs_early_exit || case.needs_free_lanes))
        .filter(|case| device.properties().warp_size == 32 || !case.needs_warps)
    {
        let name = &case.program.function().name;
        let differences = match case.run(device) {
            Err(error) if name == "chain" && error.to_string().contains("lavapipe") => {
                eprintln!("skipped: {error}");
                continue;
            }
            outcome => outcome.unwrap_or_else(|error| vec![error.to_string()]),
        };
        failures.extend(
            differences
                .iter()
                .map(|difference| format!("{name}: {difference}")),
        );
    }
    assert!(
        failures.is_empty(),
        "on {}:\n{}",
        device.properties().name,
        failures.join("\n")
    );
}

//! Another program that does the same work on the same input, such as one in CUDA C++.
//!
//! `docs/tool.md` defines the protocol, and `benches/baselines/server.hpp` is its other end.

use crate::workload::{Problem, Workload};
use alpaka::Device;
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::time::Duration;

/// A running baseline. It sleeps between requests, so it does not slow what is timed meanwhile.
pub struct Baseline {
    program: PathBuf,
    process: Process,
    name: String,
    build: String,
    workloads: Vec<String>,
    /// Each is a device's id, or a back end and a device's name.
    devices: Vec<String>,
}

impl Baseline {
    /// Starts a program, and asks what it can do.
    pub fn start(program: &Path) -> Result<Self> {
        Self::greet(program)
            .with_context(|| format!("cannot use {} as a baseline", program.display()))
    }

    fn greet(program: &Path) -> Result<Self> {
        let mut process = Process::spawn(program)?;
        let name = process.ask("name")?;
        ensure!(!name.is_empty(), "it has no name");
        let mut list = |request| -> Result<Vec<String>> {
            let reply = process.ask(request)?;
            Ok(reply.split_terminator('\t').map(String::from).collect())
        };
        Ok(Self {
            program: program.into(),
            name,
            workloads: list("workloads")?,
            devices: list("devices")?,
            build: process.ask("build")?,
            process,
        })
    }

    /// What results call it, such as `cuda` or `openmp-tuned`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its compiler and flags.
    pub fn build(&self) -> &str {
        &self.build
    }

    /// Whether it has `workload`, and runs on the hardware behind `device`.
    pub fn runs(&self, workload: &Workload, device: &Device) -> bool {
        workload.problem.is_some()
            && self.workloads.iter().any(|name| name == workload.name)
            && self.has(device)
    }

    /// Whether it runs on the hardware behind `device`.
    pub fn has(&self, device: &Device) -> bool {
        self.index_of(device).is_some()
    }

    fn index_of(&self, device: &Device) -> Option<usize> {
        let id = device.id();
        let api = id.split(':').next()?;
        let by_name = format!("{api} {}", device.properties().name);
        (self.devices.iter()).position(|own| *own == id || *own == by_name)
    }

    /// Sends the input for a size. The program tunes itself on that, and then poisons its output.
    pub fn prepare(
        &mut self,
        workload: &Workload,
        device: &Device,
        size: usize,
    ) -> Result<BaselineCase<'_>> {
        let (Some(problem), Some(index), true) = (
            workload.problem,
            self.index_of(device),
            self.runs(workload, device),
        ) else {
            bail!("{} has no {} on {}", self.name, workload.name, device.id());
        };
        // One workload's failure must not cost the others.
        if self.process.has_failed {
            self.process = Process::spawn(&self.program)?;
        }
        let problem = problem(size);
        let inputs = problem.inputs();
        let request = format!(
            "prepare {index} {} {} {} {}",
            workload.name,
            with_commas(problem.extents()),
            with_commas(inputs.iter().map(|input| input.bytes())),
            problem.output_bytes()
        );
        let tuning = self.process.exchange(|process| {
            writeln!(process.requests, "{request}")?;
            (inputs.iter()).try_for_each(|input| input.write_to(&mut process.requests))?;
            process.reply()
        })?;
        Ok(BaselineCase {
            process: &mut self.process,
            problem,
            tuning,
        })
    }
}

fn with_commas(numbers: impl IntoIterator<Item = impl ToString>) -> String {
    Vec::from_iter(numbers.into_iter().map(|number| number.to_string())).join(",")
}

/// A workload whose arrays are in a baseline's memory.
pub struct BaselineCase<'a> {
    process: &'a mut Process,
    problem: Box<dyn Problem>,
    tuning: String,
}

impl BaselineCase<'_> {
    /// What the baseline's sweep chose, such as a block size. It is empty if there was no choice.
    pub fn tuning(&self) -> &str {
        &self.tuning
    }

    /// The time of so many launches in a row and one wait, by the baseline's own clock.
    pub fn batch(&mut self, launches: u32) -> Result<Duration> {
        let reply = self.process.ask(&format!("batch {launches}"))?;
        let nanoseconds = reply.parse().ok().filter(|&time| time > 0);
        (nanoseconds.map(Duration::from_nanos))
            .with_context(|| format!("the baseline gave {reply:?} for a time in nanoseconds"))
    }

    /// Compares the output with the host's, and describes the first difference.
    pub fn first_mismatch(&mut self) -> Result<Option<String>> {
        self.process.ask("output")?;
        (self.process).exchange(|process| Ok(self.problem.first_mismatch(&mut process.replies)?))
    }
}

impl Drop for BaselineCase<'_> {
    fn drop(&mut self) {
        // A failure ends the process, which frees the arrays too.
        let _ = self.process.ask("release");
    }
}

/// The reading and the writing end of a connection to a child process.
fn channel() -> io::Result<(File, File)> {
    cfg_select! {
        unix => {
            use std::os::fd::OwnedFd as End;
            // Gigabytes pass four times as fast through a socket as through a pipe.
            let (reader, writer) = std::os::unix::net::UnixStream::pair()?;
        }
        windows => {
            use std::os::windows::io::OwnedHandle as End;
            let (reader, writer) = io::pipe()?;
        }
    }
    Ok((End::from(reader).into(), End::from(writer).into()))
}

struct Process {
    child: Child,
    requests: File,
    replies: BufReader<File>,
    has_failed: bool,
}

impl Process {
    /// The program keeps our standard error, for its reasons.
    fn spawn(program: &Path) -> Result<Self> {
        let ((their_input, requests), (replies, their_output)) = (channel()?, channel()?);
        let child = (Command::new(program).stdin(their_input))
            .stdout(their_output)
            .spawn()?;
        Ok(Self {
            requests,
            replies: BufReader::new(replies),
            child,
            has_failed: false,
        })
    }

    fn ask(&mut self, request: &str) -> Result<String> {
        self.exchange(|process| {
            writeln!(process.requests, "{request}")?;
            process.reply()
        })
    }

    fn reply(&mut self) -> Result<String> {
        const LONGEST: u64 = 1 << 16;
        let mut line = String::new();
        (&mut self.replies).take(LONGEST).read_line(&mut line)?;
        ensure!(!line.is_empty(), "it ended without a reply");
        let text = (line.strip_prefix("ok")).and_then(|rest| rest.strip_suffix('\n'));
        match text {
            Some(text) => Ok(text.trim_start_matches(' ').into()),
            None => bail!(
                "its reply {:.80} does not start with ok",
                format!("{line:?}")
            ),
        }
    }

    /// After a failure nobody knows what is left in the channel, so it ends the process.
    fn exchange<T>(&mut self, talk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        ensure!(!self.has_failed, "the baseline has failed before");
        talk(self).map_err(|error| {
            self.has_failed = true;
            match self.end() {
                Some(status) => anyhow!("the baseline failed with exit status {status}: {error}"),
                None => anyhow!("the baseline failed: {error}"),
            }
        })
    }

    /// Its exit status, if it had left of its own accord.
    fn end(&mut self) -> Option<i32> {
        let _ = self.child.kill();
        self.child.wait().ok()?.code()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

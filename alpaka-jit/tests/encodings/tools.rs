//! What `objdump` and `as` find wrong with a piece of code.

use alpaka_ir::isa::Level;
use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;
use std::process::{Command, Output};

/// `ibt` is for `endbr64`, which does nothing on older CPUs.
const AVX2: &str = "-march=generic64+avx2+f16c+fma+bmi+bmi2+lzcnt+popcnt+ibt";
const AVX512: &str = "+avx512f+avx512bw+avx512cd+avx512dq+avx512vl";
const NEON: &str = "-march=armv8-a+lse";

/// A line of the disassembly.
struct Instruction<'a> {
    offset: usize,
    /// Without a comment.
    text: &'a str,
}

impl<'a> Instruction<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (offset, text) = line.split_once(":\t")?;
        let text = text.split("//").next()?.split("# ").next()?;
        Some(Self {
            offset: usize::from_str_radix(offset.trim(), 16).ok()?,
            text: text.trim(),
        })
    }

    fn mnemonic(&self) -> &str {
        self.text.split_whitespace().next().unwrap_or_default()
    }

    fn is_decoded(&self) -> bool {
        let is_bad = self.text.contains("bad)") || self.text.contains("bad}");
        !(is_bad || self.text.starts_with('.') || self.mnemonic() == "udf")
    }

    fn is_jump(&self) -> bool {
        let mnemonic = self.mnemonic();
        ["b", "cbz", "cbnz", "tbz", "tbnz"].contains(&mnemonic)
            || mnemonic.starts_with("b.")
            || mnemonic.starts_with('j')
    }

    fn target(&self) -> Option<usize> {
        usize::from_str_radix(self.text.rsplit_once("0x")?.1, 16).ok()
    }
}

fn run(level: Level, folder: &Path, tool: &str, arguments: &[&str]) -> Output {
    let machine = match level {
        Level::Neon => "aarch64",
        _ => "x86_64",
    };
    let tool = format!("{machine}-linux-gnu-{tool}");
    let output = Command::new(&tool)
        .args(arguments)
        .current_dir(folder)
        .env("LC_ALL", "C")
        .output();
    output.unwrap_or_else(|error| panic!("{tool}: {error}; see scripts/setup.sh"))
}

/// What the assembler says of instructions that are outside `level`, or whose effect is unpredictable.
fn refusals(level: Level, folder: &Path, instructions: &[Instruction<'_>]) -> Vec<String> {
    let others = instructions.iter().filter(|inst| !inst.is_jump());
    let distinct = BTreeSet::from_iter(others.map(|inst| inst.text));
    let source = String::from_iter(distinct.into_iter().flat_map(|text| [text, "\n"]));
    fs::write(folder.join("code.s"), source).unwrap();
    let extensions = match level {
        Level::Neon => NEON,
        Level::Avx2 => AVX2,
        Level::Avx512 => &format!("{AVX2}{AVX512}"),
        Level::Baseline => unreachable!("it has no code"),
    };
    let output = run(level, folder, "as", &[extensions, "code.s"]);
    let messages = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() || !messages.is_empty());
    messages.lines().map(String::from).collect()
}

pub fn complaints(level: Level, code: &[u8]) -> Vec<String> {
    const EVEX: u8 = 0x62;
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    fs::write(folder.join("code"), code).unwrap();
    let machine = match level {
        Level::Neon => "-maarch64",
        _ => "-mi386:x86-64",
    };
    let options = ["-Dz", "-bbinary", machine, "--no-show-raw-insn", "code"];
    let output = run(level, folder, "objdump", &options);
    assert!(output.status.success(), "{output:?}");
    let listing = String::from_utf8(output.stdout).unwrap();

    // Zeros fill the gap up to the constant pool. No instruction starts among them.
    let end = code.iter().rposition(|&byte| byte != 0).unwrap();
    let instructions = listing.lines().filter_map(Instruction::parse);
    let instructions = Vec::from_iter(instructions.take_while(|inst| inst.offset <= end));
    assert!(!instructions.is_empty(), "cannot read this:\n{listing}");
    let starts: HashSet<_> = instructions.iter().map(|inst| inst.offset).collect();

    let problems = instructions.iter().filter_map(|inst| {
        let problem = if !inst.is_decoded() {
            "is no instruction"
        } else if inst.is_jump() && !inst.target().is_some_and(|to| starts.contains(&to)) {
            "jumps to no instruction"
        } else if level == Level::Avx2 && code[inst.offset] == EVEX {
            "has an EVEX prefix"
        } else {
            return None;
        };
        Some(format!("{:#x}: `{}` {problem}", inst.offset, inst.text))
    });
    (problems.chain(refusals(level, folder, &instructions))).collect()
}

//! Checks the machine code of each instruction set with GNU's binutils, on any host.
//!
//! Running code cannot show that it keeps to its instruction set, because the CPU may have more. So the
//! disassembly goes back through an assembler that is told only of the extensions that `alpaka_ir::isa` detects.

#![cfg(unix)]

#[allow(dead_code, reason = "nothing runs here")]
#[path = "../random/generator/mod.rs"]
mod generator;
#[allow(dead_code, reason = "the generator needs only the size of a page")]
#[path = "../random/guarded.rs"]
mod guarded;
mod operations;
mod tools;

use alpaka_ir::Function;
use alpaka_ir::isa::Level;
use alpaka_jit::{Request, Survey};
use tools::complaints;

const LANES: [usize; 6] = [1, 4, 8, 16, 32, 64];

fn check(level: Level, name: &str, function: &Function, threads: usize, variant: usize) {
    let lanes = LANES[variant % LANES.len()].min(Survey::of(function).most_lanes());
    let compiled = alpaka_jit::compile(&Request {
        function,
        level,
        threads,
        lanes,
        is_narrow: &|_| !variant.is_multiple_of(5),
        has_short_offsets: !variant.is_multiple_of(7),
        outputs: &function.params[..1],
    });
    let found = complaints(level, compiled.code());
    assert!(
        found.is_empty(),
        "{name} with {lanes} lanes of {}:\n{}",
        level.name(),
        found[..found.len().min(20)].join("\n")
    );
}

fn check_all(level: Level) {
    for seed in 0..24 {
        let program = generator::generate(seed as u64);
        let name = format!("the seed {seed}");
        check(level, &name, &program.function, program.threads, seed);
    }
    for ty in operations::TYPES {
        let (name, function) = (format!("operations on {ty}"), operations::on(ty));
        // No vectors, the narrowest, and the widest.
        for variant in [0, 1, 3] {
            check(level, &name, &function, 40, variant);
        }
    }
    for variant in 0..LANES.len() {
        let function = operations::between_threads();
        check(level, "operations between threads", &function, 64, variant);
    }
}

#[test]
#[ignore = "needs binutils for x86-64"]
fn avx512() {
    check_all(Level::Avx512);
}

#[test]
#[ignore = "needs binutils for x86-64"]
fn avx2() {
    check_all(Level::Avx2);
}

#[test]
#[ignore = "needs binutils for AArch64"]
fn neon() {
    check_all(Level::Neon);
}

#[test]
#[ignore = "needs binutils for x86-64 and AArch64"]
fn wrong_code_is_noticed() {
    use Level::{Avx2, Avx512, Neon};
    let wrong: [(Level, &[u8], &str); 12] = [
        (Avx2, &[0x06], "no instruction"),
        (Avx2, &[0xC5, 0xFC], "no instruction"),
        (Avx2, &[0xEB, 0x01, 0x31, 0xC0], "jumps to no"),
        // vaddps %xmm0, %xmm0, %xmm0, which VEX can express too
        (Avx2, &[0x62, 0xF1, 0x7C, 0x08, 0x58, 0xC0], "EVEX"),
        // Both have a VEX prefix, but neither is AVX2.
        (Avx2, &[0xC5, 0xF8, 0x90, 0xCA], "kmovw"),
        (Avx2, &[0xC4, 0xE2, 0x7D, 0xCF, 0xC0], "vgf2p8mulb"),
        (Avx512, &[0x62, 0xF2, 0x7D, 0x48, 0x55, 0xC0], "vpopcntd"),
        (Avx512, &[0x62, 0xF2, 0x7D, 0x48, 0x8D, 0xC0], "vpermb"),
        // The same addition, with zeroing but no mask.
        (
            Avx512,
            &[0x62, 0xF1, 0x7C, 0xC8, 0x58, 0xC0],
            "no instruction",
        ),
        (Neon, &0xFFFF_FFFF_u32.to_le_bytes(), "no instruction"),
        (Neon, &0x1400_0001_u32.to_le_bytes(), "jumps to no"),
        (Neon, &0x4E80_9400_u32.to_le_bytes(), "sdot"),
    ];
    for (level, code, expected) in wrong {
        let found = complaints(level, code).join("\n");
        assert!(found.contains(expected), "{code:02X?} gave {found:?}");
    }
}

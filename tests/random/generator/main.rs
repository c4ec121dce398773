//! Writes a random body for each seed of `ALPAKA_RANDOM_SEEDS`, once as a kernel and once as plain Rust.

mod expr;
mod stmt;
mod types;

use std::fmt::Write;
use std::path::PathBuf;
use types::{Generator, SCALARS, Ty};

const DEFAULT_SEEDS: &str = "0..24";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=ALPAKA_RANDOM_SEEDS");
    let seeds = std::env::var("ALPAKA_RANDOM_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
    let (first, end) = seeds
        .split_once("..")
        .ok_or("ALPAKA_RANDOM_SEEDS is a range, such as 0..500")?;
    let (mut source, mut table) = (String::new(), String::new());
    for seed in first.parse::<u64>()?..end.parse()? {
        let body = body(seed);
        writeln!(source, "mod seed{seed} {{\nuse super::*;\n#[kernel]")?;
        writeln!(
            source,
            "pub fn random(acc: &impl Acc<1>, inputs: View<Input>, mut cells: ViewMut<Cell>, mut hashes: ViewMut<u64>) {{"
        )?;
        // The CPU can widen a loop whose inner loops are statements of its own.
        let element = if seed % 2 == 0 {
            format!("hashes[i] = 'done: {{\n{body}hash }};")
        } else {
            let early = "hashes[i] = hash ^ 1; continue 'element";
            body.replace("break 'done hash ^ 1", early) + "hashes[i] = hash;"
        };
        writeln!(
            source,
            "'element: for i in acc.elements(inputs.len()) {{ let input = inputs[i];\n{element} }}\n}}"
        )?;
        writeln!(
            source,
            "pub fn reference(input: Input, cells: &mut [Cell], i: usize) -> u64 {{ 'done: {{\n{}hash }} }}\n}}",
            body.replace("#[unroll]", "")
        )?;
        writeln!(
            table,
            "Case {{ seed: {seed}, launch: |a, b, c| seed{seed}::random(a, b, c), reference: seed{seed}::reference }},"
        )?;
    }
    writeln!(source, "pub const CASES: &[Case] = &[{table}];")?;
    Ok(std::fs::write(
        PathBuf::from(std::env::var("OUT_DIR")?).join("kernels.rs"),
        source,
    )?)
}

fn body(seed: u64) -> String {
    let mut generator = Generator::new(seed);
    let mut body = String::from("let mut hash = 0u64;\n");
    for word in 0..4 {
        let ty = generator.pick(&SCALARS);
        let value = match ty {
            Ty::Float("f32") => format!("f32::from_bits(input[{word}] as u32)"),
            Ty::Float(_) => format!("f64::from_bits(input[{word}])"),
            Ty::Bool => format!("input[{word}] & 1 == 1"),
            _ => format!("input[{word}] as {ty}"),
        };
        body += &generator.declare(ty, &value);
    }
    if seed % 2 == 1 {
        body += &generator.repetition(2);
    }
    body + &generator.statements(if seed % 2 == 1 { 3 } else { 6 }, 2)
        + &generator.hash_variables(0)
}

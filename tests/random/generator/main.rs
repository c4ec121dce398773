//! Writes a random body for each seed of `ALPAKA_RANDOM_SEEDS`, once as a kernel and once as plain Rust.

mod aggregates;
mod closures;
mod expr;
mod iterators;
mod methods;
mod places;
mod recurrences;
mod references;
#[path = "../src/seeds.rs"]
mod seeds;
mod state;
mod stmt;
mod types;
mod variants;

use state::Generator;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use types::{SCALARS, Ty};

const DEFAULT_SEEDS: &str = "0..40";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=ALPAKA_RANDOM_SEEDS");
    let folder = PathBuf::from(std::env::var("OUT_DIR")?);
    let seeds = std::env::var("ALPAKA_RANDOM_SEEDS").unwrap_or(DEFAULT_SEEDS.into());
    let (mut modules, mut table) = (String::new(), String::new());
    for seed in seeds::parse(&seeds)? {
        // In a file of its own, so that rustc's errors and the faults name the seed.
        fs::write(folder.join(format!("seed{seed}.rs")), module(seed))?;
        writeln!(modules, "mod seed{seed};")?;
        writeln!(table, "seed{seed}::CASE,")?;
    }
    fs::write(
        folder.join("kernels.rs"),
        format!("{modules}pub const CASES: &[Case] = &[{table}];\n"),
    )?;
    Ok(())
}

fn module(seed: u64) -> String {
    let is_in_element_loop = seed % 8 == 1;
    let body = body(seed, is_in_element_loop);
    // Some bodies are statements of the element loop itself, and leave it with `continue`.
    let element = if is_in_element_loop {
        let early = "hashes[i] = hash ^ 1; continue 'element";
        body.replace("break 'done hash ^ 1", early) + "hashes[i] = hash;"
    } else {
        format!("hashes[i] = 'done: {{\n{body}hash }};")
    };
    let plain = body.replace("#[unroll]", "");
    format!(
        "use super::*;
pub const CASE: Case = Case {{ seed: {seed}, file: file!(), launch: |a, b, c| random(a, b, c), reference }};
#[kernel]
fn random(acc: &impl Acc<1>, inputs: View<Input>, mut cells: ViewMut<Cell>, mut hashes: ViewMut<u64>) {{
'element: for i in acc.elements(inputs.len()) {{ let input = inputs[i];
{element} }}
}}
fn reference(input: Input, cells: &mut [Cell], i: usize) -> u64 {{ 'done: {{
{plain}hash }} }}
"
    )
}

/// It reads the words of its input from `w0` to `w3`, which compile faster than subscripts.
fn body(seed: u64, starts_with_a_loop: bool) -> String {
    let mut generator = Generator::new(seed);
    generator.nested_types = aggregates::nested_types(seed);
    let first = generator.variables.len();
    let (ty, word) = (generator.pick(&SCALARS), generator.below(4));
    let value = match ty {
        Ty::Float("f32") => format!("f32::from_bits(w{word} as u32)"),
        Ty::Float(_) => format!("f64::from_bits(w{word})"),
        Ty::Bool => format!("w{word} & 1 == 1"),
        _ => format!("w{word} as {ty}"),
    };
    let mut body = generator.declare(ty, &value);
    let is_recurrence = seed % 4 == 3;
    if !is_recurrence && generator.below(2) == 0 {
        let ty = generator.nested_type(&|_| true);
        generator.fresh(&mut body, ty);
    }
    // Other bodies spend their size on constructs, and have only shallow expressions.
    if seed % 8 == 5 {
        for _ in 0..2 {
            let ty = generator.pick(&SCALARS);
            let value = generator.expr(ty, 3);
            body += &generator.declare(ty, &value);
        }
    }
    if is_recurrence {
        body += &generator.recurrence(2);
    } else {
        body += &match starts_with_a_loop {
            true => generator.repetition(1),
            false => generator.statement(2),
        };
        body += &generator.statement(1);
    }
    body += &generator.hash_variables(first);
    let tick = if body.contains(state::TICK) {
        "let mut tick = w3 as u8 as usize;\n"
    } else {
        ""
    };
    format!("let [w0, w1, w2, w3] = input;\nlet mut hash = 0u64;\n{tick}{body}")
}

//! How an atomic sum of floats is spelled.

use super::parse::parse;
use crate::legalise;
use alpaka_ir::backend::{FloatSums, Legalisations};
use alpaka_ir::{AtomicOp, Op, Program, Stmt};

/// Whether a sum of type `ty`, followed by `rest`, has the device's instruction, a compare-exchange, and swaps.
fn ways(ty: &str, rest: &str, hardware: FloatSums) -> [bool; 3] {
    let text = format!(
        "kernel (%0: *global, %1: {ty}, %2: *global) {{\n%3: {ty} = atomic add relaxed block %0, %1\n{}\n}}",
        rest.replace(';', "\n")
    );
    let wanted = Legalisations {
        expand_float_sums: Some(hardware),
        ..Legalisations::NONE
    };
    let program = legalise(&Program::new(parse(&text), vec![1]).unwrap(), wanted).unwrap();
    let has = |test: fn(AtomicOp) -> bool| {
        let is_such =
            |stmt: &Stmt| matches!(*stmt, Stmt::Let(_, Op::Atomic { op, .. }) if test(op));
        program
            .function()
            .body
            .iter()
            .any(|stmt| stmt.any(&is_such))
    };
    [
        has(|op| matches!(op, AtomicOp::Update(..))),
        has(|op| matches!(op, AtomicOp::CompareExchange(..))),
        has(|op| matches!(op, AtomicOp::Swap(_))),
    ]
}

#[test]
fn a_number_is_taken_out_only_if_nothing_could_see_that() {
    for (rest, carries) in [
        ("store %2, %1", true),
        ("store %2, %3", false),
        ("%4: f64 = load %0; store %2, %4", false),
    ] {
        assert_eq!(
            ways("f64", rest, FloatSums::NONE),
            [false, true, carries],
            "{rest}"
        );
    }
}

#[test]
fn only_an_f32_has_a_way_round_the_devices_instruction() {
    let hardware = FloatSums {
        global_f32: true,
        global_f64: true,
        ..FloatSums::NONE
    };
    assert_eq!(ways("f64", "store %2, %3", hardware), [true, false, false]);
    assert_eq!(ways("f32", "store %2, %3", hardware), [true, true, false]);
}

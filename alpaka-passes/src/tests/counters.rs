//! Which atomic updates a thread may put off.

use super::run;
use crate::optimise::counters::privatise;
use alpaka_ir::{Op, Stmt};

/// Whether no atomic stays in a loop with `body`, whose statements are separated by semicolons. It may use the
/// buffers `%0` and `%1`, the trip `%3`, and the pointer `%4`, which moves with that.
fn leaves_the_loop(body: &str) -> bool {
    let text = format!(
        "kernel (%0: *global, %1: *global, %2: u64) {{
          for %3: u64 in 0u64..%2 by 1u64 {{
            %4: *global = %0 + %3 * 8u64
            {}
          }}
        }}",
        body.replace(';', "\n")
    );
    let privatised = run(|function| privatise(function).0, &text, None);
    let function = privatised.unwrap().0;
    let is_atomic = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Op::Atomic { .. }));
    assert!(function.body.iter().any(|stmt| stmt.any(&is_atomic)));
    !(function.body.iter()).any(|stmt| stmt.is_loop() && stmt.any(&is_atomic))
}

const ADD: &str = "%5: u64 = atomic add relaxed block %0, %3";

#[test]
fn an_update_waits_only_if_nothing_could_notice() {
    for (rest, waits) in [
        ("", true),
        ("store %1, %3", true),
        ("store %1, %5", false),
        ("store %4, %3", false),
        ("%6: u64 = load %4; store %1, %6", false),
        ("%6: u64 = atomic max relaxed block %0, %3", false),
        (
            "%6: bool = lt %3, 5u64; %7: *global = select %6, %0, %1; store %7, %3",
            false,
        ),
    ] {
        assert_eq!(leaves_the_loop(&format!("{ADD}; {rest}")), waits, "{rest}");
    }
}

#[test]
fn a_moving_address_and_a_float_keep_their_atomic() {
    assert!(!leaves_the_loop(&ADD.replace("%0", "%4")));
    assert!(!leaves_the_loop(
        "%5: f32 = atomic add relaxed block %0, 1f32"
    ));
}

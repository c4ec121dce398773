//! Each test runs one pass on a few lines of IR.

mod arrays;
mod barriers;
mod counters;
mod exits;
mod float_sums;
mod gangs;
mod interpret;
mod legalise;
mod parse;

use crate::Runner;
use crate::legalise::signs;
use crate::lower::primitives;
use crate::optimise::{
    addresses, clean_up, contract, dead, edges, jumps, newton, reloads, selects, single_thread,
};
use crate::quirks::idle_thread;
use alpaka_ir::{Function, Result, Stmt};
use parse::parse;

/// Runs `pass` under the validator, and cleans up, which numbers everything from zero.
fn run(
    pass: fn(Function) -> Function,
    before: &str,
    log: Option<String>,
) -> Result<(Function, Option<String>)> {
    let mut runner = Runner {
        validates: true,
        log,
    };
    let mut run = runner.start(parse(before));
    run.pass("tested", pass)?;
    run.try_pass("clean up", clean_up)?;
    run.pass("drop unused regions", dead::drop_unused_regions)?;
    Ok((run.function, runner.log))
}

#[track_caller]
fn check(pass: fn(Function) -> Function, before: &str, after: &str) {
    let got = run(pass, before, None).unwrap().0.to_string();
    let is_same = got
        .lines()
        .map(str::trim)
        .eq(after.trim().lines().map(str::trim));
    assert!(is_same, "the pass gave:\n{got}");
}

const ONE_STORE: &str = "
    kernel (%0: *global, %1: u32) {
      %2: u32 = add %1, 1u32
      store %0, %2
    }";

#[test]
fn the_validator_names_the_pass_that_broke_a_function() {
    let loses_a_definition = |mut function: Function| {
        function.body.retain(|stmt| !matches!(stmt, Stmt::Let(..)));
        function
    };
    let message = run(loses_a_definition, ONE_STORE, None)
        .unwrap_err()
        .to_string();
    assert!(message.contains("after the pass `tested`: invalid IR: an operand is out of scope"));
}

#[test]
fn the_log_has_the_function_only_after_a_change() {
    let log = |pass| {
        run(pass, ONE_STORE, Some(String::new()))
            .unwrap()
            .1
            .unwrap()
    };
    let (same, changed) = (log(selects::flatten), log(idle_thread::add));
    assert!(same.starts_with("// tested: no change, in "), "{same}");
    assert!(
        same.lines().nth(1).unwrap().starts_with("// clean up"),
        "{same}"
    );
    assert!(changed.starts_with("// tested: changed, in "), "{changed}");
    assert!(changed.contains("= thread"), "{changed}");
}

#[test]
fn cleaning_up_promotes_folds_and_removes() {
    check(
        |function| function,
        "
        kernel (%0: *global, %1: u32) {
          @0: local, 4 bytes, align 4
          %2: *local = @0
          %3: u32 = mul 2u32, 3u32
          store %2, %3
          %4: u32 = load %2
          %5: u32 = add %1, %4
          %6: u32 = sub %1, %4
          store %0, %5
        }",
        "
        kernel (%0: *global, %1: u32) {
          %2: u32 = add %1, 6u32
          store %0, %2
        }",
    );
}

#[test]
fn a_branch_that_only_computes_becomes_a_selection() {
    check(
        selects::flatten,
        "
        kernel (%0: *global, %1: u32) {
          %2: bool = lt %1, 9u32
          if %2 {
            %3: u32 = add %1, 1u32
            $4 = %3
          } else {
            $4 = 0u32
          }
          %5: u32 = $4
          store %0, %5
        }",
        "
        kernel (%0: *global, %1: u32) {
          %2: bool = lt %1, 9u32
          %3: u32 = add %1, 1u32
          %4: u32 = select %2, %3, 0u32
          store %0, %4
        }",
    );
}

#[test]
fn a_load_is_repeated_only_after_a_store_that_may_change_it() {
    check(
        reloads::forward,
        "
        kernel (%0: *global, %1: *global, %2: u32) {
          store %0, %2
          %3: u32 = load %0
          store %1, %3
          %4: u32 = load %0
          %5: u32 = load %0
          %6: u32 = mul %4, %5
          store %1, %6
        }",
        "
        kernel (%0: *global, %1: *global, %2: u32) {
          store %0, %2
          store %1, %2
          %3: u32 = load %0
          %4: u32 = mul %3, %3
          store %1, %4
        }",
    );
}

#[test]
fn the_constant_part_of_an_address_moves_to_its_end() {
    check(
        addresses::reorder,
        "
        kernel (%0: *global, %1: u64) {
          %2: u64 = add %1, 3u64
          %3: *global = %0 + %2 * 4u64
          store %3, 7u32
        }",
        "
        kernel (%0: *global, %1: u64) {
          %2: *global = %0 + %1 * 4u64
          %3: *global = %2 + 12u64 * 1u64
          store %3, 7u32
        }",
    );
}

#[test]
fn only_a_sum_that_staging_marked_takes_in_a_product() {
    check(
        contract::fuse,
        "
        kernel (%0: *global, %1: f32, %2: f32) {
          %3: f32 = mul %1, %2
          %4: f32 = mul_add %3, 1.0f32, %2
          %5: f32 = mul %4, %1
          %6: f32 = add %5, %2
          store %0, %6
        }",
        "
        kernel (%0: *global, %1: f32, %2: f32) {
          %3: f32 = mul_add %1, %2, %2
          %4: f32 = mul %3, %1
          %5: f32 = add %4, %2
          store %0, %5
        }",
    );
}

#[test]
fn a_lone_thread_needs_no_barrier_and_no_shared_atomic() {
    check(
        single_thread::unsynchronise,
        "
        kernel (%0: *global) {
          @0: shared, 4 bytes, align 4
          %1: *shared = @0
          %2: u32 = atomic add relaxed block %1, 1u32
          barrier
          %3: u32 = atomic add relaxed block %0, %2
        }",
        "
        kernel (%0: *global) {
          @0: shared, 4 bytes, align 4
          %1: *shared = @0
          %2: u32 = load %1
          %3: u32 = add %2, 1u32
          store %1, %3
          %4: u32 = atomic add relaxed block %0, %2
        }",
    );
}

#[test]
fn a_counted_loop_becomes_a_plain_one() {
    check(
        primitives::lower,
        "
        kernel (%0: *global, %1: u32) {
          for %2: u32 in 0u32..%1 by 1u32 {
            store %0, %2
          }
        }",
        "
        kernel (%0: *global, %1: u32) {
          $2 = 0u32
          '3: {
            loop {
              %4: u32 = $2
              %5: bool = lt %4, %1
              if %5 {
              } else {
                leave '3
              }
              store %0, %4
              %6: u32 = add %4, 1u32
              $2 = %6
            }
          }
        }",
    );
}

#[test]
fn a_sign_changes_by_bits_only_where_they_are_seen() {
    check(
        signs::lower,
        "
        kernel (%0: *global, %1: f32) {
          %2: f32 = neg %1
          store %0, %2
          %3: f32 = abs %1
          %4: f32 = mul %3, %1
          store %0, %4
        }",
        "
        kernel (%0: *global, %1: f32) {
          %2: u32 = bitcast %1
          %3: u32 = xor %2, 2147483648u32
          %4: f32 = bitcast %3
          store %0, %4
          %5: f32 = abs %1
          %6: f32 = mul %5, %1
          store %0, %6
        }",
    );
}

#[test]
fn a_loop_that_ends_before_the_edge_does_not_test_for_it() {
    check(
        edges::split_off,
        "kernel (%0: *global, %1: u64, %2: u64) {
          for %3: u64 in 0u64..1000u64 by 1u64 {
            %4: u64 = add %1, %3
            %5: bool = lt %4, %2
            if %5 {
              store %0, %4
            }
          }
        }",
        "kernel (%0: *global, %1: u64, %2: u64) {
          %3: bool = lt %1, %2
          %4: u64 = sub %2, %1
          %5: bool = lt %4, 1000u64
          %6: bool = not %5
          %7: bool = and %3, %6
          if %7 {
            for %8: u64 in 0u64..1000u64 by 1u64 {
              %10: u64 = add %1, %8
              store %0, %10
            }
          } else {
            for %11: u64 in 0u64..1000u64 by 1u64 {
              %13: u64 = add %1, %11
              %14: bool = lt %13, %2
              if %14 {
                store %0, %13
              }
            }
          }
        }",
    );
}

#[test]
fn an_idle_thread_runs_nothing() {
    check(
        idle_thread::add,
        "
        kernel (%0: *global) {
          store %0, 1u32
        }",
        "
        kernel (%0: *global) {
          %1: u32 = thread
          %2: bool = eq %1, 0u32
          if %2 {
            store %0, 1u32
          }
        }",
    );
}

#[test]
fn only_independent_roots_and_quotients_share_a_test() {
    let tests = |body: &str| {
        let text = format!("kernel (%0: *global, %1: f32, %2: f32) {{\n{body}\nstore %0, %5\n}}");
        let function = run(newton::group, &text, None).unwrap().0;
        function
            .body
            .iter()
            .filter(|stmt| matches!(stmt, Stmt::If(..)))
            .count()
    };
    assert_eq!(
        tests("%3: f32 = sqrt %1\n%4: f32 = div %1, %2\n%5: f32 = add %3, %4"),
        1
    );
    assert_eq!(
        tests("%3: f32 = sqrt %1\n%4: f32 = add %3, %2\n%5: f32 = div %1, %4"),
        0
    );
}

#[test]
fn the_arms_of_a_match_become_a_branch() {
    check(
        jumps::to_branches,
        "kernel (%0: *global, %1: u32) {
          '2: {
            '3: {
              %4: bool = lt %1, 7u32
              if %4 {
              } else {
                leave '3
              }
              store %0, 1u32
              leave '2
            }
            store %0, 2u32
          }
        }",
        "kernel (%0: *global, %1: u32) {
          %2: bool = lt %1, 7u32
          if %2 {
            store %0, 1u32
          } else {
            store %0, 2u32
          }
        }",
    );
}

#[test]
fn only_the_access_stays_in_a_short_branch() {
    check(
        selects::speculate,
        "kernel (%0: *global, %1: u64) {
          %2: bool = lt %1, 7u64
          if %2 {
            %3: *global = %0 + %1 * 4u64
            %4: u32 = load %3
            %5: u32 = add %4, 1u32
            store %3, %5
          }
        }",
        "kernel (%0: *global, %1: u64) {
          %2: bool = lt %1, 7u64
          %3: *global = %0 + %1 * 4u64
          if %2 {
            %4: u32 = load %3
            %5: u32 = add %4, 1u32
            store %3, %5
          }
        }",
    );
}

#[test]
fn nested_loops_are_unrolled_only_if_all_their_copies_stay_small() {
    let stores = |side: u32| {
        let text = format!(
            "kernel (%0: *global, %1: *local) {{
              for %2: u64 in 0u64..{side}u64 by 1u64 {{
                for %3: u64 in 0u64..{side}u64 by 1u64 {{
                  %4: *local = %1 + %2 * 128u64
                  %5: *local = %4 + %3 * 4u64
                  %6: u32 = load %5
                  %7: u32 = mul %6, %6
                  store %0, %7
                }}
              }}
            }}"
        );
        let function = clean_up(parse(&text)).unwrap();
        function.to_string().matches("store").count()
    };
    assert_eq!(stores(8), 8 * 8);
    assert_eq!(stores(32), 32);
}

#[test]
fn a_while_loop_is_unrolled_only_if_constants_end_it_soon() {
    let stores = |first: &str, more: &str| {
        let text = format!(
            "kernel (%0: *global, %1: u32, %2: bool) {{
              $3 = {first}
              '4: {{
                loop {{
                  %5: u32 = $3
                  %6: bool = lt 0u32, %5
                  if %6 {{
                  }} else {{
                    leave '4
                  }}
                  store %0, %5
                  %7: u32 = shr %5, 1u32
                  $3 = %7
                  {more}
                }}
              }}
            }}"
        );
        let text = clean_up(parse(&text)).unwrap().to_string();
        let stored = text
            .lines()
            .filter_map(|line| line.trim().strip_prefix("store %0, "));
        (stored.collect::<Vec<_>>().join(" "), text.contains("loop"))
    };
    assert_eq!(stores("4u32", ""), ("4u32 2u32 1u32".into(), false));
    assert_eq!(stores("2u32", "if %2 {\n leave '4\n }").0, "2u32 1u32");
    for (first, more) in [
        ("%1", ""),
        ("1048576u32", ""),
        ("4u32", "if %2 {\n $3 = 9u32\n }"),
    ] {
        let (stored, is_loop) = stores(first, more);
        assert!(is_loop && !stored.contains(' '), "{first}: {stored}");
    }
}

//! Which kernels run in gangs, and what a gang does only once.

use super::parse::parse;
use crate::quirks::gangs::form;
use alpaka_ir::{Function, Op, Program, Space, Stmt, Type, loop_depth, walk};

/// A kernel whose first threads run a loop with `work`. That may use the thread `%2`, and the trip `%4`.
fn in_gangs(work: &str, threads: usize) -> Option<Function> {
    let text = format!(
        "kernel (%0: *readonly, %1: *global) {{
          %2: u32 = thread
          %3: bool = lt %2, 50u32
          if %3 {{
            $20 = 0u64
            '21: {{
              loop {{
                %4: u64 = $20
                {}
                %5: u64 = add %4, 1u64
                $20 = %5
                %6: bool = lt 9u64, %5
                if %6 {{
                  leave '21
                }}
              }}
            }}
          }}
        }}",
        work.replace(';', "\n")
    );
    let formed = form(&parse(&text), threads)?;
    Some(Program::new(formed, vec![2]).unwrap().function().clone())
}

const SHARED_LOAD: &str = "%7: *readonly = %0 + %4 * 4u64; %8: u32 = load %7; %9: u32 = add %8, %2";

#[test]
fn a_load_at_the_trips_index_stays_outside_the_loops_over_lanes() {
    let reads = |stmt: &Stmt| matches!(stmt, Stmt::Let(_, Op::Load(from)) if from.ty() == Type::Ptr(Space::ReadOnly));
    let mut depths = Vec::new();
    walk(&in_gangs(SHARED_LOAD, 64).unwrap().body, &mut |stmt| {
        if let Stmt::Loop(body) = stmt
            && stmt.any(&reads)
        {
            depths.push(loop_depth(body));
        }
    });
    assert_eq!(depths, [1]);
}

#[test]
fn gathers_atomics_and_odd_blocks_get_no_gangs() {
    let gather = "%7: u64 = cast %2; %8: *readonly = %0 + %7 * 4u64; %9: u32 = load %8";
    assert!(in_gangs(gather, 64).is_none());
    assert!(in_gangs("%7: u32 = atomic add relaxed block %1, %2", 64).is_none());
    assert!(in_gangs(SHARED_LOAD, 72).is_none() && in_gangs(SHARED_LOAD, 32).is_none());
}

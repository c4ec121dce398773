//! Which barriers order something.

use super::run;
use crate::inspect::is_barrier;
use crate::optimise::barriers::drop_idle;
use alpaka_ir::walk;

/// How many barriers stay in `body`, whose statements are separated by semicolons. It may use the buffer `%0`,
/// the condition `%1`, and the shared cells `%2` and `%3`.
fn kept(body: &str) -> usize {
    let text = format!(
        "kernel (%0: *global, %9: u32) {{
          @0: shared, 4 bytes, align 4
          @1: shared, 4 bytes, align 4
          %1: bool = lt %9, 7u32
          %2: *shared = @0
          %3: *shared = @1
          {}
        }}",
        body.replace(';', "\n")
    );
    let mut count = 0;
    let function = run(drop_idle, &text, None).unwrap().0;
    walk(&function.body, &mut |stmt| {
        count += usize::from(is_barrier(stmt))
    });
    count
}

#[test]
fn a_barrier_goes_unless_a_write_meets_another_access_across_it() {
    for (body, barriers) in [
        ("store %2, 1u32; barrier", 0),
        ("barrier; store %2, 1u32", 0),
        ("store %2, 1u32; barrier; store %3, 1u32", 0),
        ("%4: u32 = load %2; barrier; %5: u32 = load %2", 0),
        ("store %2, 1u32; barrier; %4: u32 = load %2", 1),
        ("%4: u32 = load %2; barrier; store %2, 1u32", 1),
        ("store %0, 1u32; barrier; store %0, 2u32", 1),
        ("store %2, 1u32; barrier; barrier; %4: u32 = load %2", 1),
        (
            "store %2, 1u32; barrier; store %3, 1u32; barrier; %4: u32 = load %2",
            1,
        ),
    ] {
        assert_eq!(kept(body), barriers, "{body}");
    }
}

#[test]
fn every_path_counts() {
    for (body, barriers) in [
        (
            "store %2, 1u32; barrier; if %1 {; barrier; }; %4: u32 = load %2",
            1,
        ),
        (
            "store %2, 1u32; if %1 {; barrier; }; barrier; %4: u32 = load %2",
            1,
        ),
        (
            "store %2, 1u32; barrier; '5: {; if %1 {; leave '5; }; barrier; }; store %2, 2u32",
            1,
        ),
        (
            "'5: {; store %2, 1u32; if %1 {; leave '5; }; barrier; }; barrier; store %2, 2u32",
            1,
        ),
        (
            "for %5: u32 in 0u32..%9 by 1u32 {; store %2, %5; barrier; }",
            1,
        ),
        (
            "for %5: u32 in 0u32..%9 by 1u32 {; barrier; store %2, %5; }",
            1,
        ),
        (
            "store %2, 1u32; '5: {; loop {; barrier; if %1 {; leave '5; }; }; }; store %2, 2u32",
            1,
        ),
    ] {
        assert_eq!(kept(body), barriers, "{body}");
    }
}

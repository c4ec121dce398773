//! How shared and local memory are laid out as arrays. The IR suite of the back ends runs the result.

use super::parse::parse;
use crate::legalise::arrays::{assign_types, layout::Layout};
use alpaka_ir::{BinaryOp, Function, Op, Program, Stmt, walk};

/// `body` may use the index `%0`, and `%1` and `%2`, which point to 32 and 16 bytes.
fn parsed(space: &str, body: &str) -> Function {
    let text = format!(
        "kernel (%0: u64) {{
          @0: {space}, 32 bytes, align 8
          @1: {space}, 16 bytes, align 8
          %1: *{space} = @0
          %2: *{space} = @1
          {}
        }}",
        body.replace('&', &format!("*{space}")).replace(';', "\n")
    );
    parse(&text)
}

fn typed(space: &str, body: &str) -> Function {
    let program = Program::new(assign_types(parsed(space, body)), vec![1]);
    program.unwrap().function().clone()
}

/// The bytes of each array, and of its elements.
fn arrays(function: &Function) -> Vec<(usize, usize)> {
    Vec::from_iter(
        function
            .regions
            .iter()
            .map(|region| (region.size, region.align)),
    )
}

fn count(function: &Function, test: impl Fn(&Stmt) -> bool) -> usize {
    let mut count = 0;
    walk(&function.body, &mut |stmt| count += usize::from(test(stmt)));
    count
}

#[test]
fn regions_that_stay_apart_have_their_own_elements_and_need_no_shifts() {
    let function = typed(
        "shared",
        "%3: & = %1 + %0 * 8u64; store %3, 1f64; %4: & = %2 + %0 * 4u64; store %4, 1u16",
    );
    assert_eq!(arrays(&function), [(32, 8), (16, 2)]);
    assert_eq!(
        count(&function, |stmt| matches!(
            stmt,
            Stmt::Let(_, Op::Binary(BinaryOp::Shr, ..))
        )),
        0
    );
}

#[test]
fn regions_whose_pointers_meet_share_an_array() {
    for meeting in [
        "%3: bool = lt %0, 1u64; %4: & = select %3, %1, %2",
        "$3 = %1; $3 = %2; %4: & = $3",
    ] {
        assert_eq!(
            arrays(&typed("local", &format!("{meeting}; store %4, 1u32"))),
            [(48, 4)]
        );
    }
}

#[test]
fn a_wide_access_takes_several_elements() {
    let function = typed("shared", "store %1, 1u16; %3: f64 = load %1");
    assert_eq!(arrays(&function), [(32, 2)]);
    assert_eq!(
        count(&function, |stmt| matches!(stmt, Stmt::Let(_, Op::Load(_)))),
        4
    );
}

#[test]
fn a_threads_own_array_of_mixed_sizes_has_words() {
    let function = typed("local", "store %1, 1u8; %3: f64 = load %1; store %2, 1u8");
    assert_eq!(arrays(&function), [(32, 4), (16, 1)]);
    let are_zeroed = function
        .regions
        .iter()
        .map(|region| region.is_read_unwritten);
    assert!(are_zeroed.eq([true, false]));
    // One for the byte's neighbours, and two for the `f64`.
    assert_eq!(
        count(&function, |stmt| matches!(stmt, Stmt::Let(_, Op::Load(_)))),
        3
    );
}

#[test]
fn a_byte_beside_an_atomic_is_stored_atomically() {
    let function = typed(
        "shared",
        "%3: u32 = atomic add relaxed block %1, 1u32; %4: & = %1 + %0 * 1u64; store %4, 7u8",
    );
    assert_eq!(arrays(&function), [(32, 4)]);
    assert_eq!(count(&function, |stmt| matches!(stmt, Stmt::Store(..))), 0);
    assert_eq!(
        count(&function, |stmt| matches!(
            stmt,
            Stmt::Let(_, Op::Atomic { .. })
        )),
        3
    );
}

#[test]
fn pointers_count_in_bytes_only_if_a_step_may_split_an_element() {
    for (offset, counts_bytes) in [
        ("%3: u64 = shl %0, 2u32", false),
        ("%5: u64 = mul %0, 8u64; %3: u64 = add %5, 4u64", false),
        ("%5: u64 = mul %0, 8u64; %3: u64 = sub 64u64, %5", false),
        ("%5: u64 = mul %0, 8u64; %3: u64 = add %5, %0", true),
        ("%5: u64 = mul %0, 8u64; %3: u64 = sub %5, 2u64", true),
        ("%3: u64 = shl %0, 1u32", true),
    ] {
        let body = format!("{offset}; %4: & = %1 + %3 * 1u64; store %4, 1u32");
        let mut function = parsed("shared", &body);
        let layout = Layout::of(&mut function);
        let Stmt::Let(pointer, _) = function.body[0] else {
            panic!("{function}");
        };
        let expected = if counts_bytes { 1 } else { 4 };
        assert_eq!(layout.array_of(pointer).unit, expected, "{offset}");
    }
}

//! Element loops with inner loops, which the CPU runs for a chunk of elements at once where it can.
//!
//! The random kernels cover that form's control flow. These are about when it is chosen.

use crate::harness::{fault, on_each_queue};
use alpaka::prelude::*;
use alpaka::{Kernel, Launch};

/// Several chunks, and some elements more.
const LEN: usize = 101;

/// The checks for overflow in a debug build keep integers from being vectorised.
const WIDENED: &str = if cfg!(debug_assertions) {
    "has a check"
} else {
    "is widened"
};

type Output<'a> = &'a mut Buffer<u32>;

#[track_caller]
fn check(
    launch: for<'a> fn(&'a Buffer<u32>, Output<'a>) -> Launch<'a, 1>,
    verdict: &str,
    expected: impl Fn(&[u32], usize) -> u32,
) {
    let input = Vec::from_iter((0..LEN as u32).map(|i| i * 37 % 23));
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&input)?, queue.zeros(LEN)?);
        let launch = launch(&from, &mut to);
        says(launch.kernel(), verdict);
        queue.enqueue(FrameSpec::new(1, LEN), launch)?;
        let expected = Vec::from_iter((0..LEN).map(|i| expected(&input, i)));
        queue.download(&to).map(|got| assert_eq!(got, expected))
    });
}

#[track_caller]
fn says<const D: usize>(kernel: Kernel<D>, verdict: &str) {
    let report = kernel.cpu_report().unwrap();
    assert!(
        report.contains(verdict) && report.contains(file!()),
        "{report}"
    );
}

/// Checks a kernel of `from` and `to` against the same body as plain Rust.
macro_rules! loops {
    ($($name:ident, $verdict:tt: |$from:ident, $i:ident| { $($body:tt)* } => $result:expr;)*) => {$(
        #[test]
        #[allow(clippy::mut_range_bound, clippy::needless_range_loop)]
        fn $name() {
            #[kernel]
            fn kernel(acc: &impl Acc<1>, $from: View<u32>, mut to: ViewMut<u32>) {
                for $i in acc.elements(to.len()) {
                    $($body)*
                    to[$i] = $result;
                }
            }
            check(|from, to| kernel(from, to), $verdict, |$from, $i| {
                $($body)*
                $result
            });
        }
    )*};
}

#[derive(Clone, Copy, Data)]
struct Tally {
    less: u8,
    sums: [u64; 2],
}

#[device]
impl Tally {
    fn note(&mut self, own: u32, other: u32) {
        self.less += u8::from(other < own);
        self.sums = [self.sums[1], self.sums[0] + u64::from(own ^ other)];
    }
}

loops! {
    a_struct_in_a_uniform_loop, WIDENED: |from, i| {
        let (own, mut tally) = (from[i], Tally { less: 0, sums: [0; 2] });
        let len = from.len();
        for j in 0..len { let other = from[j]; tally.note(own, other) }
    } => u32::from(tally.less) + (tally.sums[0] * 3 + tally.sums[1]) as u32;
    trips_that_vary_and_a_shadowed_name, WIDENED: |from, i| {
        let mut n = from[i] + 1;
        let mut steps = 0;
        while n != 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; steps += 1 }
        let n = steps > 9;
        if n { for _ in 0..steps { steps += 2 } } else { let steps = 1; assert!(steps == 1, "{n}") }
    } => steps;
    nothing_uniform_runs_once_all_lanes_have_left, WIDENED: |from, i| {
        let mut sum = 0;
        for j in 0..1000 { if j >= from[i] as usize { break } let other = from[j]; for _ in 0..other { sum += other } }
    } => sum;
    a_gather_stays_scalar, "would not gain": |from, i| {
        let mut at = i;
        for _ in 0..from[0] + 20 { at = from[at] as usize }
    } => at as u32;
    a_borrow_stays_scalar, "neither a `View` nor `Data`": |from, i| {
        let mut sum = from[i];
        let total = &mut sum;
        for j in 0..from.len() { *total += from[j] }
    } => sum;
    a_value_that_moves_stays_scalar, "neither a `View` nor `Data`": |from, i| {
        let range = 0..from.len() as u32;
        let mut sum = from[i];
        for j in range { sum = sum.wrapping_mul(3) ^ j }
    } => sum;
    a_loop_in_an_expression_stays_scalar, "make it a statement": |from, i| {
        let sum = (0..from.len()).fold(from[i], |sum, j| sum.wrapping_mul(3) ^ from[j]);
    } => sum;
}

#[kernel]
fn totals(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
    let mut total = 0;
    for i in acc.elements(from.len()) {
        for j in 0..i {
            total += from[j];
        }
    }
    to[acc.get_idx_within(Grid, Threads)] = total;
}

#[kernel]
fn totals_in_memory(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
    let own = acc.get_idx_within(Grid, Threads);
    for i in acc.elements(from.len()) {
        let mut total = to[own];
        for j in 0..i {
            total += from[j];
        }
        to[own] = total;
    }
}

#[kernel]
fn until_zero(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
    'elements: for i in acc.elements(to.len()) {
        for j in 0..from.len() {
            if from[j] == 0 {
                break 'elements;
            }
            to[i] += 1;
        }
    }
}

#[test]
fn elements_that_depend_on_earlier_ones_stay_in_order() {
    says(totals::kernel(), "changes a variable from outside");
    says(totals_in_memory::kernel(), "memory that another writes");
    says(until_zero::kernel(), "a `break` or a `continue` leaves it");
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&[1; LEN])?, queue.zeros(1024)?);
        queue.enqueue(FrameSpec::new(1, LEN), totals(&from, &mut to))?;
        queue.enqueue(FrameSpec::new(1, LEN), totals_in_memory(&from, &mut to))?;
        let sum: u32 = queue.download(&to)?.into_iter().sum();
        assert_eq!(sum as usize, LEN * (LEN - 1));
        Ok(())
    });
}

#[kernel]
fn product<T: Float>(acc: &impl Acc<2>, a: View<T, 2>, b: View<T, 2>, mut c: ViewMut<T, 2>) {
    for [y, x] in acc.elements(c.extents()) {
        let mut sum = T::ZERO;
        for k in 0..a.extents()[1] {
            sum += a[[y, k]] * b[[k, x]];
        }
        c[[y, x]] = sum;
    }
}

#[test]
fn a_generic_product_is_widened_and_its_fault_names_the_element() {
    says(product::kernel::<f64>(), "is widened");
    on_each_queue(|queue| {
        let (mut a, mut b, mut c) = (
            queue.zeros([2, 20])?,
            queue.zeros([20, LEN])?,
            queue.zeros([2, LEN])?,
        );
        queue.fill(&mut a, 0.5)?;
        queue.copy(
            &Vec::from_iter((0..20 * LEN).map(|i| (i % LEN) as f64))[..],
            &mut b,
        )?;
        let spec = FrameSpec::new([1, 1], [2, LEN]);
        queue.enqueue(spec, product::<f64>(&a, &b, &mut c))?;
        assert_eq!(
            queue.download(&c)?,
            Vec::from_iter((0..2 * LEN).map(|i| (i % LEN * 10) as f64))
        );
        queue.enqueue(
            spec,
            product::<f64>(&a, b.view([0..20, 0..LEN - 1])?, &mut c),
        )?;
        let message = fault(queue.wait()).message;
        assert!(
            message.contains("[0, 100] is out of bounds for extents [20, 100]"),
            "{message}"
        );
        Ok(())
    });
}

//! Kernels whose neighbouring elements or threads diverge, or share state, and so test running them in lanes.

use crate::harness::{fault, on_each_queue};
use alpaka::Launch;
use alpaka::prelude::*;

/// Several vectors, and some elements more.
const LEN: usize = 101;

type Output<'a> = &'a mut Buffer<u32>;

#[track_caller]
fn check(
    launch: for<'a> fn(&'a Buffer<u32>, Output<'a>) -> Launch<'a, 1>,
    expected: impl Fn(&[u32], usize) -> u32,
) {
    let input = Vec::from_iter((0..LEN as u32).map(|i| i * 37 % 23));
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&input)?, queue.zeros(LEN)?);
        let launch = launch(&from, &mut to);
        queue.enqueue(FrameSpec::new(1, LEN), launch)?;
        let expected = Vec::from_iter((0..LEN).map(|i| expected(&input, i)));
        queue.download(&to).map(|got| assert_eq!(got, expected))
    });
}

/// Checks a kernel of `from` and `to` against the same body as plain Rust.
macro_rules! loops {
    ($($name:ident: |$from:ident, $i:ident| { $($body:tt)* } => $result:expr;)*) => {$(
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
            check(|from, to| kernel(from, to), |$from, $i| {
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
    a_struct_in_a_uniform_loop: |from, i| {
        let (own, mut tally) = (from[i], Tally { less: 0, sums: [0; 2] });
        let len = from.len();
        for j in 0..len { let other = from[j]; tally.note(own, other) }
    } => u32::from(tally.less) + (tally.sums[0] * 3 + tally.sums[1]) as u32;
    trips_that_vary_and_a_shadowed_name: |from, i| {
        let mut n = from[i] + 1;
        let mut steps = 0;
        while n != 1 { n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 }; steps += 1 }
        let n = steps > 9;
        if n { for _ in 0..steps { steps += 2 } } else { let steps = 1; assert!(steps == 1, "{n}") }
    } => steps;
    nothing_uniform_runs_once_all_lanes_have_left: |from, i| {
        let mut sum = 0;
        for j in 0..1000 { if j >= from[i] as usize { break } let other = from[j]; for _ in 0..other { sum += other } }
    } => sum;
    a_guard_that_some_vectors_pass_whole: |from, i| {
        let mut sum = from[i];
        if i < 50 { for j in 0..from.len() { sum += from[j] } } else { let own = sum; for j in 0..own % 3 + 20 { sum += j } }
    } => sum;
    a_condition_that_goes_on_to_the_next_trip: |from, i| {
        let (mut k, mut sum) = (0, 0);
        'trips: while { k += 1; if k % 2 == 0 { continue 'trips } k < from[i] } { sum += k }
    } => sum;
    a_gather_in_the_loop: |from, i| {
        let mut at = i;
        for _ in 0..from[0] + 20 { at = from[at] as usize }
    } => at as u32;
    a_borrow_in_the_loop: |from, i| {
        let mut sum = from[i];
        let total = &mut sum;
        for j in 0..from.len() { *total += from[j] }
    } => sum;
    a_value_that_moves_in_the_loop: |from, i| {
        let range = 0..from.len() as u32;
        let mut sum = from[i];
        for j in range { sum = sum.wrapping_mul(3) ^ j }
    } => sum;
    a_loop_in_an_expression: |from, i| {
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
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&[1; LEN])?, queue.zeros(1024)?);
        queue.enqueue(FrameSpec::new(1, LEN), totals(&from, &mut to))?;
        queue.enqueue(FrameSpec::new(1, LEN), totals_in_memory(&from, &mut to))?;
        let sum: u32 = queue.download(&to)?.into_iter().sum();
        assert_eq!(sum as usize, LEN * (LEN - 1));

        let (from, mut to) = (queue.upload(&[1, 1, 0])?, queue.zeros(LEN)?);
        queue.enqueue(ThreadSpec::new(1, 4), until_zero(&from, &mut to))?;
        let expected = Vec::from_iter((0..LEN).map(|i| if i < 4 { 2 } else { 0 }));
        assert_eq!(queue.download(&to)?, expected);
        Ok(())
    });
}

#[test]
fn a_device_function_may_hold_the_element_loop() {
    #[device]
    fn gather(acc: &impl Acc<1>, from: View<u32>, to: &mut ViewMut<u32>, trips: usize) {
        for i in acc.elements(to.len()) {
            for _ in 0..trips {
                to[i] += from[i / 2];
            }
        }
    }
    #[kernel]
    fn twice(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
        gather(acc, from, &mut to, 2);
        gather(acc, from, &mut to, from.len());
    }
    check(
        |from, to| twice(from, to),
        |from, i| (2 + LEN as u32) * from[i / 2],
    );
}

#[test]
#[allow(unused_assignments)]
fn scratch_from_outside_the_loop_is_each_elements_own() {
    macro_rules! with_scratch {
        ({ $($declaration:tt)* }, $scratch:expr) => {{
            #[kernel]
            fn kernel(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
                $($declaration)*
                for i in acc.elements(to.len()) {
                    $scratch = from[i];
                    let mut sum = 0u32;
                    for _ in 0..from.len() {
                        sum = sum.wrapping_mul(3).wrapping_add($scratch);
                    }
                    to[i] = sum;
                }
            }
            check(|from, to| kernel(from, to), |from, i| {
                (0..LEN).fold(0u32, |sum, _| sum.wrapping_mul(3).wrapping_add(from[i]))
            });
        }};
    }
    with_scratch!(
        {
            let mut own = 0;
        },
        own
    );
    with_scratch!(
        {
            let mut own = [0; 2];
        },
        own[1]
    );
    with_scratch!(
        {
            let mut first = 0;
            let mut own = &mut 1;
            own = &mut first;
        },
        *own
    );
}

#[test]
fn a_variable_may_get_its_first_value_in_the_loop() {
    #[kernel]
    fn kernel(acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>) {
        let mut own;
        for i in acc.elements(to.len()) {
            own = from[i];
            for j in 0..from.len() {
                to[i] ^= own + j as u32;
            }
        }
    }
    check(
        |from, to| kernel(from, to),
        |from, i| (0..LEN as u32).fold(0, |all, j| all ^ (from[i] + j)),
    );
}

#[test]
fn a_break_with_a_value_ends_its_threads_loop() {
    #[kernel]
    fn kernel(acc: &impl Acc<1>, mut values: ViewMut<f32>) {
        let [i] = acc.get_idx_within(Grid, Threads);
        let mut value = values[i];
        loop {
            if value > 100.0 {
                break values[i] = value;
            }
            value = 2.0 * value + 1.0;
        }
    }
    on_each_queue(|queue| {
        let mut values = queue.zeros(64)?;
        queue.enqueue(ThreadSpec::new(1, 64), kernel(&mut values))?;
        queue
            .download(&values)
            .map(|values| assert_eq!(values, [127.0; 64]))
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
fn the_fault_of_a_generic_product_names_the_element() {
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

/// Each lane's value of the expression, from a loop with the sines in sight and from one without.
macro_rules! sines {
    ($($name:ident: |$x:ident| { $($body:tt)* } => $value:expr;)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn hidden<T: Float>($x: T) -> T {
                $($body)*
                $value
            }
            #[kernel]
            fn in_sight<T: Float>(acc: &impl Acc<1>, mut values: ViewMut<T>) {
                for i in acc.elements(values.len()) {
                    let $x = values[i];
                    if i != 40 {
                        $($body)*
                        values[i] = $value;
                    }
                }
            }
            fn check<T: Float + std::fmt::Debug>(queue: &Queue) -> alpaka::Result<()> {
                let mut angles = Vec::from_iter((0..200).map(|i| (f64::from(i) * 0.37 - 9.0).cast::<T>()));
                // Only some vectors have a huge one.
                (angles[40], angles[77], angles[199]) = (1e30.cast(), (-3e12).cast(), T::infinity());
                let (mut values, spec) = (queue.upload(&angles)?, FrameSpec::new(1, angles.len()));
                queue.enqueue(spec, in_sight::<T>(&mut values))?;
                let expected = angles.iter().enumerate().map(|(i, &x)| if i == 40 { x } else { hidden(x) });
                assert_eq!(format!("{:?}", queue.download(&values)?), format!("{:?}", Vec::from_iter(expected)));
                Ok(())
            }
            on_each_queue(|queue| check::<f32>(queue).and(check::<f64>(queue)));
        }
    )*};
}

#[derive(Clone, Copy, Data)]
struct Counter<T>(T);

#[device]
impl<T: Float> Counter<T> {
    fn next(&mut self) -> T {
        self.0 += T::ONE;
        self.0
    }

    fn sin(&mut self) -> T {
        self.next()
    }
}

sines! {
    sines_of_small_and_huge_angles: |x| {} => (-x.abs()).exp() * x.sin() + (x + x).cos().tan() * T::ONE.sin();
    a_pair_of_sine_and_cosine: |x| { let (sine, cosine) = x.sin_cos(); } => sine - cosine;
    a_sine_stays_behind_an_effect: |x| {
        let mut counter = Counter(x.cos());
        let first = counter.0 * counter.next().sin();
    } => first + counter.next() * counter.0.sin();
    a_sine_of_a_users_own_keeps_its_meaning: |x| {
        let mut counter = Counter(x);
        let first = counter.sin();
    } => first * counter.0;
}

#[kernel]
fn collatz(acc: &impl Acc<2>, from: View<u32>, mut to: ViewMut<u32, 2>) {
    let ([y, x], [rows, columns]) = (acc.get_idx_within(Grid, Threads), to.extents());
    if y >= rows || x >= columns {
        return;
    }
    let (mut n, mut steps) = (from[x].wrapping_add(y as u32), 0u32);
    while n > 1 {
        if steps == 50 {
            return;
        }
        n = if n & 1 == 0 {
            n >> 1
        } else {
            n.wrapping_mul(3).wrapping_add(1)
        };
        steps = steps.wrapping_add(1);
    }
    to[[y, x]] = steps.wrapping_add(1);
}

#[test]
fn the_threads_of_a_block_return_at_different_trips() {
    let steps = |start| {
        let next = |&n: &u32| (n > 1).then_some(if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
        Some(std::iter::successors(Some(start), next).count() as u32).filter(|&steps| steps <= 51)
    };
    on_each_queue(|queue| {
        let (from, mut to) = (
            queue.upload(&Vec::from_iter(0..LEN as u32))?,
            queue.zeros([9, LEN])?,
        );
        let spec = ThreadSpec::new([2, 7], [5, 15]);
        queue.enqueue(spec, collatz(&from, &mut to))?;
        let expected = (0..9 * LEN).map(|at| steps((at / LEN + at % LEN) as u32).unwrap_or(0));
        assert_eq!(queue.download(&to)?, Vec::from_iter(expected));

        let short = from.view(0..LEN - 1)?;
        queue.enqueue(spec, collatz(short, &mut to))?;
        let fault = fault(queue.wait());
        assert_eq!(fault.block[1] * 15 + fault.thread[1], LEN - 1);
        Ok(())
    });
}

#[kernel]
fn counts_down(acc: &impl Acc<1>, mut left: u32, mut to: ViewMut<u32>) {
    let [i] = acc.get_idx_within(Grid, Threads);
    while left > 0 {
        (left, to[i]) = (left - 1, to[i] + 1);
    }
}

#[kernel]
fn own_copies(acc: &impl Acc<1>, mut copy: [u32; 2], mut to: ViewMut<u32>) {
    for _ in 0..to.len() {
        copy[1] = copy[1].wrapping_add(1);
    }
    to[acc.get_idx_within(Grid, Threads)] = copy[1];
}

#[kernel]
fn picky(acc: &impl Acc<1>, mut to: ViewMut<u32>) {
    let [i] = acc.get_idx_within(Grid, Threads);
    assert!(to[i] != 64 || i != 45);
    to[i] = 0;
}

#[test]
fn each_thread_has_its_own_parameters_and_its_own_faults() {
    on_each_queue(|queue| {
        let (mut to, spec) = (queue.zeros(64)?, ThreadSpec::new(1, 64));
        queue.enqueue(spec, counts_down(3, &mut to))?;
        assert_eq!(queue.download(&to)?, [3; 64]);
        queue.enqueue(spec, own_copies([0; 2], &mut to))?;
        assert_eq!(queue.download(&to)?, [64; 64]);
        queue.enqueue(ThreadSpec::new(2, 32), picky(&mut to))?;
        let fault = fault(queue.wait());
        assert_eq!((&fault.block[..], &fault.thread[..]), (&[1][..], &[13][..]));
        Ok(())
    });
}

/// In `macro_rules!` all loops have one place in the source, and any method may be named `elements`.
#[test]
fn a_loop_that_only_looks_like_an_element_loop_stays_in_order() {
    #[derive(Clone, Copy, Data)]
    struct Run(usize);

    #[device]
    impl Run {
        fn elements(self) -> alpaka::Elements<usize, 1> {
            alpaka::indices(self.0)
        }
    }

    macro_rules! running_sum {
        () => {
            #[kernel]
            fn sums(acc: &impl Acc<1>, steps: u32, mut y: ViewMut<u32>) {
                for i in acc.elements(1usize) {
                    y[i] = (0..steps).sum();
                }
                if acc.get_idx_within(Grid, Threads) == [0] {
                    let mut total = 0;
                    for j in Run(y.len()).elements() {
                        for _ in 0..steps {
                            total += 1;
                        }
                        y[j] = total;
                    }
                }
            }
        };
    }
    running_sum!();
    on_each_queue(|queue| {
        let mut y = queue.zeros(64)?;
        queue.enqueue(FrameSpec::over(1), sums(2, &mut y))?;
        assert_eq!(queue.download(&y)?, Vec::from_iter((1..=64).map(|j| 2 * j)));
        Ok(())
    });
}

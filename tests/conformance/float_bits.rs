//! The bits that GPUs like to lose: those of a NaN, and subnormals in atomic sums.

use crate::harness::{mapped, on_each_queue, pairs};
use alpaka::prelude::*;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

macro_rules! sign_tests {
    ($test:ident, $float:ident, $bits:ident) => {
        #[test]
        fn $test() {
            const SIGN: $bits = (-0.0 as $float).to_bits();
            let (signalling, quiet) = ($float::INFINITY.to_bits() + 1, $float::NAN.to_bits() + 5);
            let inputs = [signalling, quiet, 0, 1]
                .map(|bits| [bits, bits | SIGN])
                .concat();
            let floats = Vec::from_iter(inputs.iter().map(|&bits| ($float::from_bits(bits), 3u32)));
            on_each_queue(|queue| {
                let stored = mapped(
                    queue,
                    &floats,
                    alpaka::device_closure!(|(x, trips): ($float, u32)| {
                        let mut flipped = x;
                        for _ in 0..trips {
                            flipped = -flipped;
                        }
                        let chosen = if trips > 1 { x.abs() } else { x };
                        [
                            x.abs(),
                            -x,
                            -x.abs(),
                            x.copysign(-1.0),
                            x.copysign(-x),
                            flipped,
                            chosen,
                        ]
                    }),
                )?;
                for (&x, got) in inputs.iter().zip(stored) {
                    let (positive, opposite, negative) = (x & !SIGN, x ^ SIGN, x | SIGN);
                    let expected = [
                        positive, opposite, negative, negative, opposite, opposite, positive,
                    ];
                    assert_eq!(got.map($float::to_bits), expected, "for {x:x}");
                }

                // A computed NaN may have any bits, but `-` and `abs` are bound to them.
                let computed = mapped(
                    queue,
                    &floats,
                    alpaka::device_closure!(|(x, trips): ($float, u32)| {
                        let (sum, product, quotient) = (x + 1.0, x * 3.0, x / 3.0);
                        let mut differences: $bits = 0;
                        for trip in 0..trips - 1 {
                            differences ^= (if trip == 0 { product } else { -product }).to_bits();
                        }
                        [
                            sum.to_bits() ^ (-sum).to_bits(),
                            differences,
                            quotient.abs().to_bits() & SIGN,
                        ]
                    }),
                )?;
                assert_eq!(computed, vec![[SIGN, SIGN, 0]; inputs.len()]);
                Ok(())
            });
        }
    };
}

sign_tests!(only_the_sign_bit_of_an_f32_changes, f32, u32);
sign_tests!(only_the_sign_bit_of_an_f64_changes, f64, u64);

#[kernel]
fn signs_in_arithmetic(acc: &impl Acc<1>, x: View<f32>, mut y: ViewMut<f32>) {
    for i in acc.elements(y.len()) {
        let product = x[i].abs() * -y[i];
        y[i] = if x[i].abs() < 2.0 { -product } else { product };
    }
}

#[test]
fn arithmetic_keeps_the_sign_instructions_that_cost_nothing() {
    let ptx = alpaka::emit::ptx(signs_in_arithmetic::kernel()).unwrap();
    assert!(ptx.contains("abs.f32") && ptx.contains("neg.f32"), "{ptx}");
    assert!(
        !ptx.contains("xor.b32") && !ptx.contains("mov.b32 %f"),
        "{ptx}"
    );
}

#[kernel]
fn add_each(acc: &impl Acc<1>, addends: View<f32>, sums: AtomicView<f32>, mut old: ViewMut<f32>) {
    for i in acc.elements(addends.len()) {
        old[i] = sums[i].fetch_add(addends[i], SeqCst);
    }
}

#[kernel]
fn add_each_in_shared(acc: &impl Acc<1>, addends: View<f32>, mut sums: ViewMut<f32>) {
    let mut cell = acc.shared_view::<f32, 1>([1]);
    for i in acc.elements(addends.len()) {
        cell[0] = sums[i];
        cell.as_atomic()[0].fetch_add(addends[i], Relaxed);
        sums[i] = cell[0];
    }
}

#[test]
fn an_atomic_sum_is_the_plain_sum_at_every_size() {
    // Zero, subnormals, and both sides of 2^-126, 2^-102 and 2^-101.
    let sizes = [
        0,
        1,
        0x7F_FFFF,
        1 << 23,
        3 << 22,
        25 << 23,
        (26 << 23) - 1,
        26 << 23,
        (26 << 23) + 1,
        127 << 23,
    ];
    let values = sizes
        .map(|bits| [f32::from_bits(bits), -f32::from_bits(bits)])
        .concat();
    let (starts, addends): (Vec<_>, Vec<_>) = pairs(&values).into_iter().unzip();
    let expected = Vec::from_iter(starts.iter().zip(&addends).map(|(a, b)| a + b));
    let bits = |values: &[f32]| Vec::from_iter(values.iter().map(|value| value.to_bits()));
    crate::harness::on_each_exact_queue(|queue| {
        let (len, addends) = (starts.len(), queue.upload(&addends)?);
        let (mut sums, mut old) = (queue.upload(&starts)?, queue.zeros(len)?);
        queue.enqueue(
            FrameSpec::over(len),
            add_each(&addends, &mut sums, &mut old),
        )?;
        assert_eq!(bits(&queue.download(&sums)?), bits(&expected));
        assert_eq!(bits(&queue.download(&old)?), bits(&starts));

        let mut sums = queue.upload(&starts)?;
        queue.enqueue(
            ThreadSpec::new(1, 1),
            add_each_in_shared(&addends, &mut sums),
        )?;
        assert_eq!(bits(&queue.download(&sums)?), bits(&expected));
        Ok(())
    });
}

#[kernel]
fn add_all(
    acc: &impl Acc<1>,
    addends: View<f32>,
    sums: AtomicView<f32>,
    mut tickets: ViewMut<u32>,
) {
    for i in acc.elements(addends.len()) {
        sums[i % 2].fetch_add(addends[i], Relaxed);
        tickets[i] = sums[2]
            .fetch_sub(f32::from_bits(1), Relaxed)
            .abs()
            .to_bits();
    }
}

#[test]
fn contended_subnormals_and_zeros_all_count() {
    let addends = Vec::from_iter((0..600).map(|i| f32::from_bits(i % 3)));
    crate::harness::on_each_exact_queue(|queue| {
        let (mut sums, mut tickets) = (queue.zeros(3)?, queue.zeros(600)?);
        queue.enqueue(
            FrameSpec::over(600),
            add_all(&queue.upload(&addends)?, &mut sums, &mut tickets),
        )?;
        let (sums, mut tickets) = (queue.download(&sums)?, queue.download(&tickets)?);
        assert_eq!(
            [sums[0], sums[1], -sums[2]].map(f32::to_bits),
            [300, 300, 600]
        );
        tickets.sort_unstable();
        assert_eq!(tickets, Vec::from_iter(0..600));
        Ok(())
    });
}

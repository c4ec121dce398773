//! A solver's step that updates two vectors and reduces in the same pass.

use alpaka::prelude::*;
use alpaka::reduce::{Max, Sum};

#[kernel]
fn step(
    acc: &impl Acc<1>,
    alpha: f64,
    p: View<f64>,
    mut r: ViewMut<f64>,
    mut norm: Sum<f64>,
    mut largest: Max<f64>,
) {
    for i in acc.elements(r.len()) {
        r[i] -= alpha * p[i];
        norm.add(r[i] * r[i]);
        largest.add(r[i].abs());
    }
}

#[test]
fn a_step_gives_the_same_bits_on_every_device() -> alpaka::Result<()> {
    let n = 100_003;
    let p: Vec<f64> = (0..n).map(|i| (i as f64).sin()).collect();
    let expected: Vec<f64> = p.iter().map(|p| 1.0 - 0.25 * p).collect();
    let mut bits = Vec::new();
    for device in crate::devices::all() {
        let queue = device.queue()?;
        let (p, mut r) = (queue.upload(&p)?, queue.upload(&vec![1.0; n])?);
        // A reducer takes a buffer of one element, and overwrites it.
        let (mut norm, mut largest) = (queue.upload(&[7.0])?, queue.upload(&[7.0])?);
        queue.enqueue(
            FrameSpec::over(n),
            step(0.25, &p, &mut r, &mut norm, &mut largest),
        )?;

        let norm = queue.download(&norm)?[0];
        assert!((norm / expected.iter().map(|r| r * r).sum::<f64>() - 1.0).abs() < 1e-12);
        assert_eq!(
            queue.download(&largest)?,
            [expected.iter().fold(0.0, |a: f64, r| a.max(r.abs()))]
        );
        bits.push(norm.to_bits());
        assert_eq!(bits[0], norm.to_bits(), "the same bits on every device");
        println!("{}: ok", device.name());
    }
    Ok(())
}

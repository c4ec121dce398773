//! Divisions and square roots of `f32` that stand side by side, which CUDA refines from its approximations.

use crate::harness::{check, on_each_real_queue};
use alpaka::Result;
use alpaka::prelude::*;

/// All NaNs count as one.
#[device]
fn bits(x: f32) -> u32 {
    if x.is_nan() { u32::MAX } else { x.to_bits() }
}

#[test]
fn each_rounds_correctly_around_the_ends_of_the_range() {
    let exponents = [
        0, 1, 2, 3, 24, 25, 26, 27, 28, 103, 126, 127, 128, 229, 251, 252, 253, 254,
    ];
    let numbers = exponents.into_iter().flat_map(|exponent: u32| {
        [0, 1, 0x35_04F3, 0x7F_FFFF].map(|fraction| f32::from_bits(exponent << 23 | fraction))
    });
    let numbers = numbers.chain([f32::INFINITY, f32::NAN]);
    let numbers = Vec::from_iter(numbers.flat_map(|number| [number, -number]));
    let pairs = Vec::from_iter(
        numbers
            .iter()
            .flat_map(|&a| numbers.iter().map(move |&b| [a, b])),
    );
    // One unusual operand sends its whole group the slow way, so each kind has a kernel of its own.
    macro_rules! check_pair {
        (|$a:ident, $b:ident| $first:expr, $second:expr) => {{
            let expected = pairs.iter().map(|&[$a, $b]| [$first, $second]);
            let both = alpaka::device_closure!(|[$a, $b]: [f32; 2]| [$first, $second]);
            check(&pairs, &Vec::from_iter(expected), both);
        }};
    }
    check_pair!(|a, b| a / b, -a / b);
    check_pair!(|a, b| a.sqrt(), b.sqrt());
    check_pair!(|a, b| 1.0 / a, 1.0 / b);
    check_pair!(|a, b| a / 3.0, b / 7e-39);
    check_pair!(|a, b| a / 0.25, b / 1.701_411_8e38);
    check_pair!(|a, b| a / 3e38, 5.0 / b);
}

const SWEEPS: usize = 1 << 18;

/// Each element hashes the results for its share of all the floats.
#[kernel]
fn sweep<const KIND: u8>(acc: &impl Acc<1>, salt: u32, mut hashes: ViewMut<u32>) {
    let share = const { (1 << 32) / SWEEPS };
    for i in acc.elements(SWEEPS) {
        let mut hash = 0u32;
        for pair in 0..share / 2 {
            let word = (i * share + 2 * pair) as u32;
            let [x, y] = [word, word + 1].map(|word| f32::from_bits(word));
            let other = f32::from_bits((word ^ salt).wrapping_mul(0x9E37_79B9).rotate_left(salt));
            let results = match KIND {
                0 => [x.sqrt(), y.sqrt()],
                1 => [1.0 / x, 1.0 / y],
                2 => [x / 1.999_999_9, y / 1.999_999_9],
                _ => [other / x, other / y],
            };
            for result in results {
                hash = (hash.rotate_left(5) ^ bits(result)).wrapping_mul(0x85EB_CA6B);
            }
        }
        hashes[i] = hash;
    }
}

fn swept<const KIND: u8>(queue: &Queue, salt: u32) -> Result<Vec<u32>> {
    let mut hashes = queue.zeros(SWEEPS)?;
    queue.enqueue(FrameSpec::over(SWEEPS), sweep::<KIND>(salt, &mut hashes))?;
    queue.download(&hashes)
}

#[test]
#[ignore = "it takes every float, which needs a GPU and many cores"]
fn every_float_gives_the_cpus_bits() -> Result<()> {
    let all = |queue: &Queue| -> Result<Vec<Vec<u32>>> {
        let fixed = [swept::<0>, swept::<1>, swept::<2>].map(|sweep| sweep(queue, 0));
        fixed
            .into_iter()
            .chain((1..4).map(|salt| swept::<3>(queue, salt)))
            .collect()
    };
    let expected = all(&Cpu::device(0)?.to_any().queue()?)?;
    on_each_real_queue(|queue| {
        let found = all(queue)?;
        let differences = (found.iter().zip(&expected))
            .map(|(found, expected)| found.iter().zip(expected).position(|(a, b)| a != b));
        assert_eq!(Vec::from_iter(differences), vec![None; expected.len()]);
        Ok(())
    });
    Ok(())
}

use crate::{Affine, affine_maps, assert_refused, lengths, on_each_queue, random, rough_floats};
use alpaka::algo;
use alpaka::prelude::*;
use std::cell::RefCell;
use std::collections::HashMap;

#[test]
fn any_length_and_any_start_of_a_part() {
    on_each_queue(|queue| {
        for len in lengths(queue) {
            let data = random(len + 4, |random| random.u32(..));
            let (buffer, part) = (queue.upload(&data)?, &data[3..3 + len]);
            let view = buffer.view(3..3 + len)?;
            assert_eq!(
                algo::sum(queue, view)?,
                part.iter().fold(0u32, |sum, &term| sum.wrapping_add(term)),
                "{len}"
            );
            let least = part
                .iter()
                .copied()
                .enumerate()
                .min_by_key(|&(_, value)| value >> 28);
            assert_eq!(
                algo::argmin_by(
                    queue,
                    view,
                    device_closure!(|a: u32, b: u32| a >> 28 < b >> 28)
                )?,
                least,
                "{len}"
            );
        }
        Ok(())
    });
}

#[test]
fn nothing_reduces_to_its_start() {
    on_each_queue(|queue| {
        let (ints, floats) = (queue.zeros::<i32, 2>([4, 0])?, queue.zeros::<f32, 1>(0)?);
        assert_eq!(
            (algo::sum(queue, &ints)?, algo::product(queue, &ints)?),
            (0, 1)
        );
        assert_eq!(algo::sum(queue, &floats)?.to_bits(), (-0.0f32).to_bits());
        assert_eq!(
            (algo::min(queue, &floats)?, algo::argmax(queue, &floats)?),
            (None, None)
        );
        assert_refused(
            algo::min_into(queue, &floats, &mut queue.zeros(1)?),
            "an empty input has no least",
        );
        assert_refused(
            algo::sum_into(queue, &floats, &mut queue.zeros(2)?),
            "this has 2",
        );
        Ok(())
    });
}

#[test]
fn no_identity_is_assumed_and_a_start_counts_once() {
    on_each_queue(|queue| {
        assert_eq!(
            algo::min(queue, &queue.upload(&[f32::INFINITY; 3])?)?,
            Some(f32::INFINITY)
        );
        assert_eq!(algo::max(queue, &queue.upload(&[-4, -2, -8])?)?, Some(-2));
        assert_eq!(
            algo::reduce(
                queue,
                &queue.upload(&[14u8, 7, 15])?,
                0xFF,
                device_closure!(|a, b| a & b)
            )?,
            6
        );
        assert_eq!(
            algo::reduce(
                queue,
                &queue.upload(&vec![1u64; 100_000])?,
                100,
                device_closure!(|a, b| a + b)
            )?,
            100_100
        );
        Ok(())
    });
}

#[test]
fn the_first_extreme_wins_and_a_nan_loses() {
    on_each_queue(|queue| {
        let data = queue.upload(&[f32::NAN, 2.0, -1.0, 7.0, f32::NAN, -1.0, 7.0])?;
        assert_eq!(
            (algo::argmin(queue, &data)?, algo::argmax(queue, &data)?),
            (Some((2, -1.0)), Some((3, 7.0)))
        );
        assert_eq!(algo::min(queue, &data)?, Some(-1.0));
        assert_eq!(
            algo::argmin(queue, &queue.upload(&[f32::NAN; 5000])?)?.map(|least| least.0),
            Some(0)
        );
        Ok(())
    });
}

#[test]
fn inputs_may_have_gaps_and_results_may_be_structs() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Summary {
        count: u32,
        any_equal: bool,
        products: [i64; 9],
    }
    on_each_queue(|queue| {
        let mut grid = queue.allocate::<i32, 2>([90, 70], BufferOptions::default().pitched())?;
        algo::iota(queue, &mut grid, 0)?;
        let (a, b) = (grid.view([1..81, 2..62])?, grid.view([0..80, 5..65])?);
        let one = device_closure!(|(a, b): (i32, i32)| Summary {
            count: 1,
            any_equal: a == b,
            products: [i64::from(a * b); 9]
        });
        let both = device_closure!(|a: Summary, b: Summary| Summary {
            count: a.count + b.count,
            any_equal: a.any_equal || b.any_equal,
            products: std::array::from_fn(|at| a.products[at] + b.products[at]),
        });
        let dot = queue
            .download(a)?
            .iter()
            .zip(queue.download(b)?)
            .map(|(a, b)| i64::from(a * b))
            .sum();
        let none = Summary {
            count: 0,
            any_equal: false,
            products: [0; 9],
        };
        assert_eq!(
            algo::transform_reduce(queue, (a, b), none, one, both)?,
            Summary {
                count: 4800,
                any_equal: false,
                products: [dot; 9]
            }
        );
        assert_eq!(algo::argmax(queue, a)?, Some((4799, 80 * 70 + 61)));
        Ok(())
    });
}

#[test]
fn an_operator_that_does_not_commute_is_kept_in_order() {
    on_each_queue(|queue| {
        for len in lengths(queue) {
            let (maps, start) = (affine_maps(len), Affine { scale: 5, shift: 9 });
            let found = algo::reduce_in_order(
                queue,
                &queue.upload(&maps)?,
                start,
                device_closure!(|a: Affine, b: Affine| a * b),
            )?;
            assert_eq!(found, maps.iter().fold(start, |a, &b| a * b), "{len}");
        }
        Ok(())
    });
}

#[test]
fn a_sum_of_floats_has_the_same_bits_everywhere() {
    let seen = RefCell::new(HashMap::new());
    on_each_queue(|queue| {
        for len in lengths(queue).into_iter().chain([33_000]) {
            let data = rough_floats(len);
            let (exact, size) = data.iter().fold((0.0, 0.0), |(sum, size), &term| {
                (sum + f64::from(term), size + f64::from(term.abs()))
            });
            let found = algo::sum(queue, &queue.upload(&data)?)?;
            assert!(
                (f64::from(found) - exact).abs() <= 1e-6 * size,
                "{found} and {exact}"
            );
            assert_eq!(
                found.to_bits(),
                *seen.borrow_mut().entry(len).or_insert(found.to_bits()),
                "{len}"
            );
        }
        Ok(())
    });
}

use crate::{assert_refused, assert_same, lengths, on_each_queue, random};
use alpaka::algo;
use alpaka::prelude::*;

#[test]
fn keys_of_any_length_stay_within_their_part() {
    on_each_queue(|queue| {
        for len in lengths(queue) {
            let mut data = random(len + 2, |random| random.u32(..));
            let mut keys = queue.upload(&data)?;
            algo::sort(queue, keys.view_mut(1..=len)?)?;
            data[1..=len].sort_unstable();
            assert_same(&queue.download(&keys)?, &data);
        }
        Ok(())
    });
}

#[test]
fn equal_keys_keep_their_values_in_order() {
    on_each_queue(|queue| {
        for len in lengths(queue) {
            // One pass, so the result is in the other buffer. The greatest digit is also that of the padding.
            let data = random(len, |random| {
                [-128i8, -1, 0, 5, 127, 127, 127][random.usize(..7)]
            });
            let (mut keys, mut values) =
                (queue.upload(&data)?, queue.upload(&Vec::from_iter(0..len))?);
            algo::sort_pairs(queue, &mut keys, &mut values)?;
            let mut expected = Vec::from_iter(data.into_iter().zip(0..len));
            expected.sort_by_key(|pair| pair.0);
            assert_same(
                &Vec::from_iter(
                    queue
                        .download(&keys)?
                        .into_iter()
                        .zip(queue.download(&values)?),
                ),
                &expected,
            );
        }
        assert_refused(
            algo::sort_pairs(
                queue,
                &mut queue.zeros::<i8, 1>(2)?,
                &mut queue.zeros::<usize, 1>(3)?,
            ),
            "have [2] and [3]",
        );
        Ok(())
    });
}

#[test]
fn floats_and_signed_integers_are_in_total_order() {
    fn check<T: Scalar>(
        queue: &Queue,
        mut data: Vec<T>,
        order: fn(&T, &T) -> std::cmp::Ordering,
        bits: fn(T) -> u64,
    ) -> alpaka::Result<()> {
        let mut keys = queue.upload(&data)?;
        algo::sort(queue, &mut keys)?;
        data.sort_by(order);
        let [found, expected] =
            [queue.download(&keys)?, data].map(|keys| Vec::from_iter(keys.into_iter().map(bits)));
        assert_same(&found, &expected);
        Ok(())
    }
    on_each_queue(|queue| {
        let edges = [
            0.0,
            -0.0,
            f64::NAN,
            -f64::NAN,
            f64::INFINITY,
            f64::NEG_INFINITY,
            5e-324,
            -1e-45,
        ];
        let doubles = [
            random(600, |random| f64::from_bits(random.u64(..))),
            edges.into(),
        ]
        .concat();
        let singles = [
            random(600, |random| f32::from_bits(random.u32(..))),
            edges.map(|edge| edge as f32).into(),
        ]
        .concat();
        check(queue, doubles, f64::total_cmp, f64::to_bits)?;
        check(queue, singles, f32::total_cmp, |key| key.to_bits().into())?;
        check(
            queue,
            [
                random(600, |random| random.i64(..)),
                vec![i64::MIN, 0, -1, i64::MAX],
            ]
            .concat(),
            i64::cmp,
            i64::cast_unsigned,
        )
    });
}

/// Small values are sorted in shared memory, larger ones in a shorter tile, and the largest by their indices.
#[test]
fn values_of_each_size_go_with_their_keys() {
    fn check<const N: usize>(queue: &Queue) -> alpaka::Result<()> {
        let data = random(9000, |random| random.u8(..));
        let mut expected = Vec::from_iter((0..9000u32).map(|at| [at; N]));
        let (mut keys, mut values) = (queue.upload(&data)?, queue.upload(&expected)?);
        algo::sort_pairs(queue, &mut keys, &mut values)?;
        expected.sort_by_key(|value| data[value[0] as usize]);
        assert_same(&queue.download(&values)?, &expected);
        Ok(())
    }
    on_each_queue(|queue| {
        check::<1>(queue)?;
        check::<3>(queue)?;
        check::<8>(queue)
    });
}

#[test]
fn structs_sort_by_a_key_of_the_users() {
    #[derive(Clone, Copy, Debug, PartialEq, Element)]
    struct Particle {
        cell: u16,
        is_alive: bool,
        state: [f64; 9],
    }
    on_each_queue(|queue| {
        let mut data = random(3000, |random| Particle {
            cell: random.u16(..700),
            is_alive: random.bool(),
            state: [random.f64(); 9],
        });
        let mut particles = queue.upload(&data)?;
        algo::sort_by_key(
            queue,
            &mut particles,
            device_closure!(|particle: Particle| !particle.cell),
        )?;
        data.sort_by_key(|particle| !particle.cell);
        assert_same(&queue.download(&particles)?, &data);
        Ok(())
    });
}

use crate::{
    Affine, affine_maps, assert_monotone, assert_refused, assert_same, lengths, on_each_queue,
    random, rough_floats, scanned, weights,
};
use alpaka::prelude::*;
use alpaka::{ApiKind, algo};
use std::cell::RefCell;
use std::collections::HashMap;

#[test]
fn sums_of_any_length_stay_within_their_part() {
    on_each_queue(|queue| {
        for len in lengths(queue) {
            let data = random(len + 2, |random| random.u32(..));
            let (mut from, mut to) = (queue.upload(&data)?, queue.upload(&data)?);
            algo::inclusive_sum(queue, from.view(1..=len)?, to.view_mut(1..=len)?)?;
            algo::exclusive_sum_in_place(queue, from.view_mut(1..=len)?)?;
            let sums = scanned(&data[1..=len], None, u32::wrapping_add);
            assert_same(
                &queue.download(&to)?,
                &[&data[..1], &sums, &data[len + 1..]].concat(),
            );
            assert_same(
                &queue.download(&from)?,
                &[
                    &data[..1],
                    &[&[0], &sums[..]].concat()[..len],
                    &data[len + 1..],
                ]
                .concat(),
            );
        }
        Ok(())
    });
}

#[test]
fn sums_of_narrow_integers_wrap() {
    on_each_queue(|queue| {
        let len = lengths(queue).pop().unwrap();
        let (bytes, shorts) = (
            random(len, |random| random.u8(..)),
            random(len, |random| random.i16(..)),
        );
        let (mut in_place, mut apart) = (queue.upload(&bytes)?, queue.zeros(len)?);
        algo::inclusive_sum_in_place(queue, &mut in_place)?;
        algo::exclusive_sum(queue, &queue.upload(&shorts)?, &mut apart)?;
        assert_same(
            &queue.download(&in_place)?,
            &scanned(&bytes, None, u8::wrapping_add),
        );
        let sums = scanned(&shorts[..len - 1], None, i16::wrapping_add);
        assert_same(&queue.download(&apart)?, &[&[0], &sums[..]].concat());
        Ok(())
    });
}

#[test]
fn operands_keep_their_order() {
    let compose = device_closure!(|a: Affine, b: Affine| a * b);
    on_each_queue(|queue| {
        let scan = |pairs: &[(u32, u32)]| {
            let mut data = queue.upload(&Vec::from_iter(
                pairs.iter().map(|&(scale, shift)| Affine { scale, shift }),
            ))?;
            algo::inclusive_scan_in_place(queue, &mut data, compose)?;
            Ok::<_, alpaka::Error>(Vec::from_iter(
                queue
                    .download(&data)?
                    .iter()
                    .map(|map| (map.scale, map.shift)),
            ))
        };
        assert_eq!(scan(&[(2, 1), (3, 0), (1, 5)])?, [(2, 1), (6, 3), (6, 8)]);
        assert_eq!(
            scan(&Vec::from_iter((0..5000).map(|i| (3, i))))?[4999],
            (565473185, 1215107620)
        );

        for len in lengths(queue) {
            let (maps, start, mut to) = (
                affine_maps(len),
                Affine { scale: 7, shift: 2 },
                queue.zeros(len)?,
            );
            algo::exclusive_scan(queue, &queue.upload(&maps)?, &mut to, start, compose)?;
            assert_same(
                &queue.download(&to)?,
                &[vec![start], scanned(&maps, Some(start), |a, b| a * b)].concat()[..len],
            );
        }
        Ok(())
    });
}

#[test]
fn large_elements_make_many_tiles() {
    on_each_queue(|queue| {
        let data = random(9000, |random| [u64::from(random.u32(..)); 12]);
        let mut on_device = queue.upload(&data)?;
        algo::inclusive_scan_in_place(
            queue,
            &mut on_device,
            device_closure!(|a: [u64; 12], b: [u64; 12]| std::array::from_fn(|at| a[at] + b[at])),
        )?;
        assert_same(
            &queue.download(&on_device)?,
            &scanned(&data, None, |a, b| [a[0] + b[0]; 12]),
        );
        Ok(())
    });
}

#[test]
fn a_scan_of_floats_has_the_same_bits_on_every_run_and_device() {
    let seen = RefCell::new(HashMap::new());
    let check = |queue: &Queue, len: usize| {
        let (data, mut sums) = (rough_floats(len), queue.zeros(len)?);
        algo::inclusive_sum(queue, &queue.upload(&data)?, &mut sums)?;
        let (sums, mut exact, mut size) = (queue.download(&sums)?, 0.0, 0.0);
        for (&sum, term) in sums.iter().zip(data) {
            (exact, size) = (exact + f64::from(term), size + f64::from(term.abs()));
            assert!(
                (f64::from(sum) - exact).abs() <= 1e-6 * size,
                "{sum} and {exact}"
            );
        }
        let bits = Vec::from_iter(sums.iter().map(|sum| sum.to_bits()));
        assert_same(&bits, seen.borrow_mut().entry(len).or_insert(bits.clone()));
        Ok(())
    };
    // This one promises no forward progress, and has blocks of 32 threads.
    let other_way = Sim::with_seed(3);
    assert!(!other_way.properties().has_forward_progress);
    check(&other_way.to_any().queue().unwrap(), 33_000).unwrap();
    on_each_queue(|queue| {
        let runs = if queue.device().properties().api == ApiKind::Sim {
            0
        } else {
            3
        };
        let longest = lengths(queue).pop().into_iter().cycle().take(runs);
        longest
            .chain([33_000])
            .try_for_each(|len| check(queue, len))
    });
}

#[test]
fn a_running_sum_of_weights_never_falls_and_stands_still_at_a_zero() {
    let check = |queue: &Queue| {
        let weights = weights(lengths(queue).pop().unwrap());
        let (mut data, mut sums) = (queue.upload(&weights)?, queue.zeros(weights.len())?);
        algo::inclusive_sum(queue, &data, &mut sums)?;
        algo::exclusive_sum_in_place(queue, &mut data)?;
        let sums = queue.download(&sums)?;
        assert_monotone(&sums, &weights);
        assert_same(
            &queue.download(&data)?,
            &[&[0.0], &sums[..sums.len() - 1]].concat(),
        );

        // Runs of another length, an operator of the user's, and a start that rounds.
        let weights = Vec::from_iter(weights[..13_000].iter().map(|&x| f64::from(x) / 3.0));
        let (data, mut sums) = (queue.upload(&weights)?, queue.zeros(weights.len())?);
        let add = device_closure!(|a: f64, b: f64| a + b);
        algo::exclusive_scan(queue, &data, &mut sums, 0.1, add)?;
        assert_monotone(&queue.download(&sums)?[1..], &weights[..weights.len() - 1]);
        Ok(())
    };
    // This one promises no forward progress.
    check(&Sim::with_seed(3).to_any().queue().unwrap()).unwrap();
    on_each_queue(check);
}

#[test]
fn a_fault_in_the_operator_names_its_line_and_hangs_nothing() {
    on_each_queue(|queue| {
        let len = lengths(queue).pop().unwrap();
        let mut data = vec![1; len];
        data[9000] = -1;
        let (line, checked) = (
            line!(),
            device_closure!(|a: i32, b: i32| if b < 0 { panic!("{b}") } else { a + b }),
        );
        algo::inclusive_scan_in_place(queue, &mut queue.upload(&data)?, checked)?;
        let error = queue.wait().unwrap_err();
        let fault = error.fault().unwrap();
        assert_eq!((fault.location.file(), &*fault.message), (file!(), "-1"));
        assert!((line..line + 6).contains(&fault.location.line()));
        assert_refused(
            algo::inclusive_sum(queue, &queue.upload(&[1u32])?, &mut queue.zeros(2)?),
            "have [1] and [2]",
        );
        Ok(())
    });
}

use crate::{assert_refused, assert_same, on_each_queue, random};
use alpaka::algo;

#[test]
fn a_scatter_undoes_a_gather_within_their_parts() {
    on_each_queue(|queue| {
        for len in [0, 1, 33, 1025] {
            let data = random(len + 2, |random| (random.u8(..), random.u32(..)));
            let mut order = Vec::from_iter(0..len as i32);
            fastrand::Rng::with_seed(1).shuffle(&mut order);
            let (from, indices) = (queue.upload(&data)?, queue.upload(&order)?);
            let (mut gathered, mut back) = (queue.zeros(len)?, queue.zeros(len + 3)?);
            algo::gather(queue, from.view(1..)?, &indices, &mut gathered)?;
            let expected = Vec::from_iter(order.iter().map(|&index| data[1 + index as usize]));
            assert_same(&queue.download(&gathered)?, &expected);

            algo::scatter(queue, &gathered, &indices, back.view_mut(2..)?)?;
            let expected = [&[(0, 0); 2], &data[1..=len], &[(0, 0)]].concat();
            assert_same(&queue.download(&back)?, &expected);
        }
        Ok(())
    });
}

#[test]
fn a_bad_index_is_named() {
    on_each_queue(|queue| {
        let pairs = |len: usize| queue.zeros::<(u8, u32), 1>(len);
        for bad in [3, -1] {
            let indices = queue.upload(&[2, bad])?;
            let message = format!("the index {bad} at position 1; indices must be in 0..3");
            let gathered = algo::gather(queue, &pairs(3)?, &indices, &mut pairs(2)?);
            assert_refused(gathered.and_then(|()| queue.wait()), &message);
            let scattered = algo::scatter(queue, &pairs(2)?, &indices, &mut pairs(3)?);
            assert_refused(scattered.and_then(|()| queue.wait()), &message);
        }
        let indices = queue.upload(&[0])?;
        let gathered = algo::gather(queue, &pairs(3)?, &indices, &mut pairs(2)?);
        assert_refused(gathered, "have [1] and [2]");
        let scattered = algo::scatter(queue, &pairs(3)?, &indices, &mut pairs(2)?);
        assert_refused(scattered, "have [3] and [1]");
        Ok(())
    });
}

#[test]
fn equal_indices_of_a_scatter_leave_one_value_or_are_reported() {
    on_each_queue(|queue| {
        let (from, mut to) = (queue.upload(&[(1u8, 7u32), (1, 8)])?, queue.zeros(1)?);
        algo::scatter(queue, &from, &queue.upload(&[0, 0])?, &mut to)?;
        match queue.download(&to) {
            Ok(found) => assert!(matches!(found[0], (1, 7 | 8))),
            failed => {
                assert_eq!(queue.device().properties().api, alpaka::ApiKind::Sim);
                assert_refused(failed, "race");
            }
        }
        Ok(())
    });
}

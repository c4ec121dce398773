//! Algorithms among a queue's other work.

use crate::{assert_same, devices, on_each_queue, random, scanned};
use alpaka::prelude::*;
use alpaka::{Result, UserEvent, algo};

#[test]
fn host_threads_share_a_queue() {
    let work = |queue: &Queue, len: usize| -> Result<()> {
        let mut data = random(len, |random| random.u32(..1000));
        let mut buffer = queue.upload(&data)?;
        assert_eq!(algo::sum(queue, &buffer)?, data.iter().sum::<u32>());
        algo::sort(queue, &mut buffer)?;
        algo::inclusive_sum_in_place(queue, &mut buffer)?;
        data.sort_unstable();
        assert_same(
            &queue.download(&buffer)?,
            &scanned(&data, None, u32::wrapping_add),
        );
        Ok(())
    };
    for device in devices::all() {
        for options in [
            QueueOptions::default(),
            QueueOptions::non_blocking().out_of_order(),
        ] {
            let queue = &device.queue_with(options).unwrap();
            std::thread::scope(|scope| {
                for len in [100, 2000, 2001, 9000] {
                    scope.spawn(move || work(queue, len).unwrap());
                }
            });
        }
    }
}

#[test]
fn the_forms_that_leave_their_result_do_not_wait() {
    on_each_queue(|queue| {
        let (mut data, mut kept) = (queue.upload(&[3u32, 1, 4, 1, 5])?, queue.zeros(5)?);
        let (mut results, mut least, mut count) =
            (queue.zeros(2)?, queue.zeros(1)?, queue.zeros(1)?);
        let gate = UserEvent::new();
        queue.wait_for(&gate.event())?;
        algo::argmin_into(queue, &data, &mut least)?;
        algo::sum_into(queue, &data, results.view_mut(..1)?)?;
        algo::exclusive_sum_in_place(queue, &mut data)?;
        algo::select_into(
            queue,
            &data,
            &mut kept,
            device_closure!(|x: u32| x > 3),
            &mut count,
        )?;
        algo::sort(queue, &mut kept)?;
        algo::max_into(queue, &kept, results.view_mut(1..)?)?;
        assert!(!queue.is_empty());
        gate.complete();
        assert_eq!(queue.download(&data)?, [0, 3, 4, 8, 9]);
        assert_eq!(
            (
                queue.download(&results)?,
                queue.download(&least)?,
                queue.download(&count)?
            ),
            (vec![14, 9], vec![(1, 1)], vec![3])
        );
        Ok(())
    });
}

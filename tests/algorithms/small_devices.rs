//! Devices with 32 KiB of shared memory, which is the least that OpenCL allows.

use crate::segments::float_sums;
use crate::{assert_refused, assert_same, random, rough_floats};
use alpaka::prelude::*;
use alpaka::{Result, algo};

/// One has warps and no forward progress, and the other the opposite.
fn on_each_small_queue(test: impl Fn(&Queue) -> Result<()>) {
    for (seed, expected) in [(1, (32, false)), (10, (1, true))] {
        let device = Sim::__with_shared_memory(seed, 32 << 10).to_any();
        let own = device.properties();
        assert_eq!((own.warp_size, own.has_forward_progress), expected);
        device.queue().and_then(|queue| test(&queue)).unwrap();
    }
}

#[test]
fn sums_have_the_bits_of_a_large_device() {
    let data = rough_floats(21_000);
    let sums = |queue: &Queue| -> Result<_> {
        let (mut from, mut to) = (queue.upload(&data)?, queue.zeros(data.len())?);
        let total = algo::sum(queue, &from)?;
        algo::inclusive_sum(queue, &from, &mut to)?;
        algo::exclusive_sum_in_place(queue, &mut from)?;
        let (totals, sums) = float_sums(queue, &data[..6500])?;
        Ok([
            vec![total],
            queue.download(&to)?,
            queue.download(&from)?,
            totals,
            sums,
        ]
        .concat())
    };
    let expected = sums(&Sim::with_seed(0).to_any().queue().unwrap()).unwrap();
    on_each_small_queue(|queue| sums(queue).map(|found| assert_same(&found, &expected)));
}

#[test]
fn sorts_selections_and_histograms_fit() {
    on_each_small_queue(|queue| {
        let data = random(5000, |random| random.u8(..));
        let places = Vec::from_iter(0..5000u32);
        let (mut keys, mut values) = (queue.upload(&data)?, queue.upload(&places)?);
        let (mut counts, mut kept) = (queue.zeros::<u32, 1>(1)?, queue.zeros(5000)?);
        let small = data.iter().filter(|&&key| key < 9).count();
        algo::histogram_even(queue, &keys, &mut counts, 0..9)?;
        assert_eq!(queue.download(&counts)?, [small as u32]);
        let is_small = device_closure!(|key: u8| key < 9);
        assert_eq!(algo::select(queue, &keys, &mut kept, is_small)?, small);

        // Elements of 8 bytes have the largest tiles.
        let (ones, mut lengths) = (queue.upload(&[1u64; 3000])?, queue.zeros::<u64, 1>(1)?);
        assert_eq!(
            algo::run_lengths(queue, &ones, &mut queue.zeros(1)?, &mut lengths)?,
            1
        );
        assert_eq!(queue.download(&lengths)?, [3000]);

        let large = queue.upload(&[[1u8; 65]; 256])?;
        assert_eq!(algo::unique(queue, &large, &mut queue.zeros(1)?)?, 1);

        let mut expected = places;
        expected.sort_by_key(|&place| data[place as usize]);
        algo::sort_pairs(queue, &mut keys, &mut values)?;
        assert_same(&queue.download(&values)?, &expected);
        Ok(())
    });
}

#[test]
fn elements_of_512_bytes_fit_and_much_larger_ones_are_refused() -> Result<()> {
    type Large = [u32; 128];
    // A scan takes the most where it has forward progress.
    let queue = &Sim::__with_shared_memory(10, 32 << 10).queue()?;
    let mut data = random(70, |random| [random.u32(..); 128]);
    let mut buffer = queue.upload(&data)?;
    let (key, last) = (
        device_closure!(|x: Large| x[0] as u8),
        device_closure!(|_: Large, b: Large| b),
    );
    let least = algo::argmin_by(
        queue,
        &buffer,
        device_closure!(|a: Large, b: Large| a[0] < b[0]),
    )?;
    assert_eq!(least, data.iter().copied().enumerate().min_by_key(|x| x.1));
    algo::sort_by_key(queue, &mut buffer, key)?;
    data.sort_by_key(|x| x[0] as u8);
    algo::exclusive_scan_in_place(queue, &mut buffer, [0; 128], last)?;
    assert_same(
        &queue.download(&buffer)?,
        &[&[[0; 128]], &data[..69]].concat(),
    );

    let mut running = queue.zeros(70)?;
    algo::inclusive_scan_axis(queue, &buffer, 0, &mut running, last)?;
    assert_same(&queue.download(&running)?, &queue.download(&buffer)?);

    let first = device_closure!(|x: [u64; 512]| x[0] as u8);
    let mut huge = queue.upload(&[[0u64; 512]; 2])?;
    let too_large = algo::sort_by_key(queue, &mut huge, first);
    assert_refused(too_large, "bytes of shared memory, and a block on");
    Ok(())
}

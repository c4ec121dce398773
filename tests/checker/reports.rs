//! What a finding says, and what it leaves behind.

use crate::corpus::{plain, seeded};
use alpaka::prelude::*;
use alpaka::{Error, Recording, Result};
use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;

const LINE: u32 = line!();
#[kernel]
fn collide(acc: &impl Acc<3>, mut out: ViewMut<u32, 2>, reader: [usize; 3], writer: [usize; 3]) {
    if acc.get_idx_within(Grid, Threads) == reader {
        out[[0, 0]] = out[[1, 2]];
    }
    if acc.get_idx_within(Grid, Threads) == writer {
        out[[1, 2]] = 1;
    }
}

fn spec() -> ThreadSpec<3> {
    ThreadSpec::new([2, 3, 4], [2, 2, 5])
}

#[test]
fn a_race_names_both_threads_and_both_lines() -> Result<()> {
    let queue = plain()?;
    let mut out = queue.zeros([2, 3])?;
    queue.enqueue(spec(), collide(&mut out, [1, 2, 9], [2, 5, 16]))?;
    let (file, read, write) = (file!(), LINE + 4, LINE + 7);
    assert_eq!(
        queue.wait().unwrap_err().to_string(),
        format!(
            "kernel `collide` faulted at {file}:{write}:12: data race on element [1, 2] of a buffer: this write and \
             the read at {file}:{read}:26 (block [0, 1, 1], thread [1, 0, 4]) are in no order; between blocks, only a \
             release and an acquire for the grid, or a second launch, give an order (block [1, 2, 3], thread [0, 1, 1])"
        )
    );
    Ok(())
}

#[test]
fn the_threads_keep_their_names_in_any_order() -> Result<()> {
    for device in seeded() {
        let queue = device.queue()?;
        queue.enqueue(
            spec(),
            collide(&mut queue.zeros([2, 3])?, [1, 2, 9], [2, 5, 16]),
        )?;
        let message = queue.wait().unwrap_err().to_string();
        for name in [
            "block [0, 1, 1], thread [1, 0, 4]",
            "block [1, 2, 3], thread [0, 1, 1]",
        ] {
            assert!(message.contains(name), "{message}");
        }
    }
    Ok(())
}

#[test]
fn a_finding_spoils_its_outputs_and_nothing_else() -> Result<()> {
    let (queue, other) = (plain()?, plain()?);
    let mut out = queue.allocate([2, 3], BufferOptions::default())?;
    queue.replay(&mut Recording::new(), |sequence| {
        sequence.enqueue(spec(), collide(&mut out, [0; 3], [1; 3]))
    })?;
    assert!(queue.wait().unwrap_err().fault().is_some());
    assert!(matches!(other.download(&out), Err(Error::Spoiled(_))));
    queue.clear_error(&mut out)?;
    queue.enqueue(spec(), collide(&mut out, [0; 3], [0; 3]))?;
    assert_eq!(queue.download(&out)?[5], 1);
    Ok(())
}

#[test]
fn a_failed_check_comes_before_what_follows_from_it() -> Result<()> {
    #[kernel]
    fn relay(acc: &impl Acc<1>, from: View<usize>, mut out: ViewMut<u32>) {
        let (mut tile, [thread]) = (
            acc.shared::<[usize; 64]>(),
            acc.get_idx_within(Block, Threads),
        );
        tile[thread] = from[63 - thread];
        acc.sync_warp();
        let place = tile[thread ^ (acc.get_warp_size() - 1)];
        acc.sync_block_threads();
        out[place] = 1;
    }
    for device in seeded().chain([plain()?.device().clone()]) {
        let queue = device.queue()?;
        let (from, mut out) = (queue.upload(&Vec::from_iter(0..63))?, queue.zeros(64)?);
        queue.enqueue(ThreadSpec::new(1, 64), relay(&from, &mut out))?;
        assert_eq!(
            queue.wait().unwrap_err().fault().unwrap().message,
            "index 63 is out of bounds for length 63"
        );
    }
    Ok(())
}

#[test]
fn an_unchecked_index_is_checked() -> Result<()> {
    #[kernel]
    unsafe fn last(_acc: &impl Acc<1>, from: View<u32>, mut to: ViewMut<u32>, len: usize) {
        // SAFETY: the caller's promise that `len` is that of `from`.
        to[0] = unsafe { from.get_unchecked(len - 1) };
    }
    let queue = plain()?;
    let (from, mut to) = (queue.upload(&[1, 2])?, queue.zeros(1)?);
    // SAFETY: the promise is broken, on the one device where that is a fault.
    queue.enqueue(ThreadSpec::new(1, 1), unsafe { last(&from, &mut to, 3) })?;
    let error = queue.wait().unwrap_err();
    let fault = error.fault().unwrap();
    assert_eq!(
        (fault.location.file(), &*fault.message),
        (file!(), "index 2 is out of bounds for length 2")
    );
    Ok(())
}

#[test]
fn a_seed_fixes_the_order_and_seeds_differ() -> Result<()> {
    #[kernel]
    fn arrive(acc: &impl Acc<1>, clock: AtomicView<u32>, mut arrivals: ViewMut<u32>) {
        arrivals[acc.get_idx_within(Grid, Threads)] = clock[0].fetch_add(1, Relaxed);
    }
    let arrivals = |device: Device| {
        let queue = device.queue()?;
        let mut arrivals = queue.zeros(35)?;
        queue.enqueue(
            ThreadSpec::new(5, 7),
            arrive(&mut queue.zeros(1)?, &mut arrivals),
        )?;
        queue.download(&arrivals)
    };
    let [first, second] = [(); 2].map(|()| seeded().map(arrivals).collect::<Result<Vec<_>>>());
    let first = first?;
    assert_eq!(first, second?);
    assert_eq!(HashSet::<_>::from_iter(&first).len(), first.len());
    Ok(())
}

//! The CPU's stores past the cache, and its copies on several threads. A cache of no size makes all work large.

use crate::harness::{fault, in_child};
use alpaka::prelude::*;

fn without_a_cache(test: impl FnOnce(&Queue<Cpu>) -> alpaka::Result<()>) {
    in_child(&[("ALPAKA_CPU_CACHE_MIB", "0")], || {
        test(&Cpu::device(0).unwrap().queue().unwrap()).unwrap()
    });
}

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[repr(C)]
struct Cell {
    number: u16,
    is_odd: bool,
    plane: u8,
}

#[device]
fn cell([z, y, x]: [usize; 3]) -> Cell {
    Cell {
        number: (y * 300 + x) as u16,
        is_odd: x % 2 == 1,
        plane: z as u8 + 1,
    }
}

#[kernel]
fn inside(acc: &impl Acc<3>, mut cells: ViewMut<Cell, 3>, mut sums: ViewMut<u64, 3>, stop: usize) {
    let [planes, rows, columns] = cells.extents();
    for at in acc.elements([0, 1, 3]..[planes, rows - 1, columns - 1]) {
        assert!(at[2] != stop);
        cells[at] = cell(at);
        sums[at] = (at[0] + at[1] + at[2]) as u64;
    }
}

#[test]
fn a_box_is_written_and_its_surroundings_are_not() {
    without_a_cache(|queue| {
        let extents = [3, 11, 300];
        // Whole rows, partial frames, idle frames, and too few frames.
        for (frames, frame) in [
            ([3, 3, 1], [1, 4, 300]),
            ([2, 5, 3], [2, 2, 130]),
            ([9, 9, 9], [1, 3, 200]),
            ([1, 2, 1], [2, 2, 150]),
        ] {
            let (mut cells, mut wide) = (queue.zeros(extents)?, queue.zeros([3, 11, 333])?);
            let launch = inside(
                &mut cells,
                wide.view_mut([0..3, 0..11, 7..307])?,
                usize::MAX,
            );
            queue.enqueue(FrameSpec::new(frames, frame), launch)?;
            let is_inside = |y: usize, x: usize| (1..10).contains(&y) && (3..299).contains(&x);
            for (i, got) in queue.download(&cells)?.into_iter().enumerate() {
                let at @ [_, y, x] = [i / 3300, i / 300 % 11, i % 300];
                assert_eq!(
                    got,
                    if is_inside(y, x) {
                        cell(at)
                    } else {
                        Cell {
                            number: 0,
                            is_odd: false,
                            plane: 0,
                        }
                    },
                    "{at:?}"
                );
            }
            for (i, got) in queue.download(&wide)?.into_iter().enumerate() {
                let [z, y, x] = [i / 3663, i / 333 % 11, (i % 333).wrapping_sub(7)];
                assert_eq!(
                    got,
                    if is_inside(y, x) {
                        (z + y + x) as u64
                    } else {
                        0
                    }
                );
            }
        }
        let (mut cells, mut sums) = (queue.zeros(extents)?, queue.zeros(extents)?);
        queue.enqueue(
            FrameSpec::new([3, 3, 2], [1, 4, 150]),
            inside(&mut cells, &mut sums, 200),
        )?;
        assert_eq!(fault(queue.wait()).block[2], 1);
        Ok(())
    });
}

#[test]
fn large_copies_and_fills_are_whole() {
    without_a_cache(|queue| {
        let data = Vec::from_iter(1..=6 * 40_001u32);
        let (from, mut to) = (
            queue.upload_shaped(&data, [2, 3, 40_001])?,
            queue.zeros([2, 4, 40_005])?,
        );
        queue.copy(&from, to.view_mut([0..2, 1..4, 3..40_004])?)?;
        assert_eq!(queue.download(to.view([0..2, 1..4, 3..40_004])?)?, data);
        let written = queue.download(&to)?.into_iter().filter(|&word| word != 0);
        assert_eq!(written.count(), data.len());
        Ok(())
    });
}

#[test]
fn a_cache_size_that_is_no_number_is_refused() {
    let (stdout, _) = in_child(&[("ALPAKA_CPU_CACHE_MIB", "32M")], || {
        println!("{}", Cpu::device(0).unwrap_err())
    });
    assert!(
        stdout.contains("\"32M\"; set it to a whole number"),
        "{stdout}"
    );
}

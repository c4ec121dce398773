//! The product in tiles that the manual shows.

use super::*;

#[kernel(frame = [128, 256])]
fn matmul(acc: &impl Acc<2>, a: View<bf16, 2>, b: View<bf16, 2>, mut c: ViewMut<f32, 2>) {
    for frame in acc.frames() {
        let [row, column] = frame.origin();
        let mut sum = acc.tile::<f32, 128, 256>(0.0);
        for k in (0..a.extents()[1]).step_by(64) {
            // What lies past a view's edge loads as zero, and is not stored.
            let left = acc.load_tile::<_, 128, 64>(a, [row, k]);
            let right = acc.load_tile::<_, 64, 256>(b, [k, column]);
            sum.add_product(&left, &right);
        }
        sum.map(|x| x.max(0.0)).store(&mut c, [row, column]);
    }
}

#[test]
fn a_product_with_edges_on_all_sides() {
    let (m, n, k) = (139, 269, 69);
    // Small integers, so that every order of the sums gives the same result.
    let entry = |i: usize| ((i as u32).wrapping_mul(2_654_435_761) >> 29) as f32 - 4.0;
    let matrix = |first: usize, len: usize| {
        Vec::from_iter((first..first + len).map(|i| bf16::from_f32(entry(i))))
    };
    on_each_fast_queue(|queue| {
        let (a, b) = (
            queue.upload_shaped(&matrix(0, m * k), [m, k])?,
            queue.upload_shaped(&matrix(7, k * n), [k, n])?,
        );
        let mut c = queue.zeros::<f32, 2>([m, n])?;
        queue.enqueue(FrameSpec::over([m, n]), matmul(&a, &b, &mut c))?;
        for (at, &found) in queue.download(&c)?.iter().enumerate() {
            let sum: f32 = (0..k)
                .map(|i| entry(at / n * k + i) * entry(7 + i * n + at % n))
                .sum();
            assert_eq!(found, sum.max(0.0), "element {at}");
        }
        Ok(())
    });
}

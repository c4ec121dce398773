//! One buffer seen in several shapes, with no copy.

use alpaka::{algo, prelude::*};

#[kernel]
fn double(acc: &impl Acc<2>, from: View<f32, 2>, mut to: ViewMut<f32, 2>) {
    for i in acc.elements(to.extents()) {
        to[i] = 2.0 * from[i];
    }
}

fn main() -> alpaka::Result<()> {
    for device in alpaka::devices()? {
        let queue = device.queue()?;
        let numbers = queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
        let matrix = numbers.reshaped([2, 3])?;

        let mut doubled = queue.zeros::<f32, 2>([3, 2])?;
        queue.enqueue(
            FrameSpec::over([3, 2]),
            double(matrix.transposed(), &mut doubled),
        )?;
        assert_eq!(queue.download(&doubled)?, [2.0, 8.0, 4.0, 10.0, 6.0, 12.0]);
        assert_eq!(queue.download(matrix.column(1)?)?, [2.0, 5.0]);
        assert_eq!(
            queue.download(numbers.cast::<[f32; 2]>()?)?,
            [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
        );

        let mut sums = queue.zeros::<f32, 1>(3)?;
        algo::sum_axis(&queue, matrix, 0, &mut sums)?;
        assert_eq!(queue.download(&sums)?, [5.0, 7.0, 9.0]);
        println!("{}: ok", device.name());
    }
    Ok(())
}

#[test]
fn it_passes_on_every_device() {
    main().unwrap();
}

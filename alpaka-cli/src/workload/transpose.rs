//! A transpose through tiles in shared memory, so that both sides are accessed along their rows.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

const TILE: usize = 32;

#[kernel(frame = [TILE, TILE])]
fn transpose(acc: &impl Acc<2>, source: View<f32, 2>, mut out: ViewMut<f32, 2>) {
    let mut tile = acc.shared::<[[f32; TILE + 1]; TILE]>();
    let [rows, columns] = source.extents();
    for frame in acc.frames() {
        let [top, left] = frame.origin();
        for [y, x] in frame.elements() {
            if top + y < rows && left + x < columns {
                tile[y][x] = source[[top + y, left + x]];
            }
        }
        acc.sync_block_threads();
        for [y, x] in frame.elements() {
            if left + y < columns && top + x < rows {
                out[[left + y, top + x]] = tile[x][y];
            }
        }
        acc.sync_block_threads();
    }
}

pub struct Transpose {
    rows: usize,
    columns: usize,
    source: Array<f32>,
}

impl Definition<2> for Transpose {
    type Output = f32;
    const UNIT: &str = "GB/s";
    const SIZES: Sizes = Sizes {
        full: 1 << 26,
        full_on_cpu: 6000 * 6000,
        quick: 1 << 16,
        simulated: 1 << 12,
    };

    fn new(elements: usize) -> Self {
        let [rows, columns] = input::grid(elements, 1);
        Self {
            rows,
            columns,
            source: input::from_1_to_2(1, rows * columns),
        }
    }

    fn extents(&self) -> [usize; 2] {
        [self.rows, self.columns]
    }

    fn output_extents(&self) -> [usize; 2] {
        [self.columns, self.rows]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.source]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32, 2>> {
        let source = self.source.upload_shaped(queue, self.extents())?;
        let spec = FrameSpec::tiled(self.extents(), [TILE, TILE]);
        Ok(move |queue: &Queue, out: &mut Buffer<f32, 2>| {
            queue.enqueue(spec, transpose(&source, out))
        })
    }

    fn first_mismatch(&self, out: &[f32]) -> Option<String> {
        check::each("element", out, |i, found| {
            let (column, row) = (i / self.rows, i % self.rows);
            check::equal(found, self.source.at(row * self.columns + column))
        })
    }
}

//! A sparse matrix in compressed rows (CSR) times a vector, with a row for each element.

use super::definition::{Definition, Step, inputs};
use super::input::{self, Array};
use super::{Input, Sizes, check};
use alpaka::Result;
use alpaka::prelude::*;

/// The mean number of entries in a row. Rows have from 1 to 15, as in the matrix of a mesh.
const ROW: usize = 8;
/// A row's columns are scattered over so many, around the diagonal.
const BAND: usize = 4096;

#[kernel(contract)]
fn spmv(
    acc: &impl Acc<1>,
    starts: View<u32>,
    columns: View<u32>,
    values: View<f32>,
    x: View<f32>,
    mut y: ViewMut<f32>,
) {
    for row in acc.elements(y.len()) {
        let mut sum = 0.0;
        for entry in starts[row]..starts[row + 1] {
            sum += values[entry] * x[columns[entry]];
        }
        y[row] = sum;
    }
}

pub struct Spmv {
    starts: Array<u32>,
    columns: Array<u32>,
    values: Array<f32>,
    x: Array<f32>,
}

impl Definition for Spmv {
    type Output = f32;
    const UNIT: &str = "GB/s";
    const SIZES: Sizes = Sizes {
        full: 1 << 26,
        full_on_cpu: 1 << 25,
        quick: 1 << 17,
        simulated: 1 << 13,
    };

    fn new(entries: usize) -> Self {
        let rows = entries.div_ceil(ROW);
        let start = move |row| match row {
            0 => 0,
            _ => entries.min(row * ROW + input::bits(1, row) as usize % ROW) as u32,
        };
        let band = BAND.min(rows);
        let column = move |entry| {
            let offset = input::bits(2, entry) as usize % band;
            ((entry / ROW + offset + rows - band / 2) % rows) as u32
        };
        Self {
            starts: Array::new(rows + 1, start),
            columns: Array::new(entries, column),
            values: input::from_1_to_2(3, entries),
            x: input::from_1_to_2(4, rows),
        }
    }

    fn extents(&self) -> [usize; 1] {
        [self.x.len]
    }

    fn inputs(&self) -> Vec<Box<dyn Input>> {
        inputs![self.starts, self.columns, self.values, self.x]
    }

    fn upload(&self, queue: &Queue) -> Result<impl Step<f32>> {
        if u32::try_from(self.values.len).is_err() {
            return Err(alpaka::Error::Invalid(format!(
                "the matrix has 32-bit indices, so its size can be at most {}",
                u32::MAX
            )));
        }
        let (starts, columns) = (self.starts.upload(queue)?, self.columns.upload(queue)?);
        let (values, x) = (self.values.upload(queue)?, self.x.upload(queue)?);
        Ok(move |queue: &Queue, y: &mut Buffer<f32>| {
            let spec = FrameSpec::over(y.len());
            queue.enqueue(spec, spmv(&starts, &columns, &values, &x, y))
        })
    }

    fn first_mismatch(&self, y: &[f32]) -> Option<String> {
        check::each("row", y, |row, found| {
            let entries = self.starts.at(row) as usize..self.starts.at(row + 1) as usize;
            let product = |entry| {
                let x = self.x.at(self.columns.at(entry) as usize);
                f64::from(self.values.at(entry)) * f64::from(x)
            };
            let expected: f64 = entries.map(product).sum();
            check::near(
                found,
                expected,
                check::epsilons(2.0 * ROW as f64) * expected,
            )
        })
    }
}

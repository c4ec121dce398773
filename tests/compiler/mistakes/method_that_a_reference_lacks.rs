use alpaka::prelude::*;

#[kernel]
fn of_the_accelerator(acc: &impl Acc<1>) {
    acc.syncthreads();
}

#[device]
fn of_a_slice(samples: &[f32]) -> f32 {
    samples.mean()
}

#[device]
fn of_an_iterator(samples: &[f32]) -> usize {
    samples.iter().dedup()
}

fn main() {}

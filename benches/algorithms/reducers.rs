//! Kernels with reducers, beside hand-written CUDA with atomics and OpenMP's `reduction`. Neither of those gives the same bits twice.

use crate::{Bench, Case, Outcome};
use alpaka::ApiKind;
use alpaka::prelude::*;
use alpaka::reduce::{Max, Sum};
use libloading::Library;
use std::process::Command;

/// As in the peers.
const ALPHA: f64 = 0.25;

#[kernel]
fn step(
    acc: &impl Acc<1>,
    alpha: f64,
    p: View<f64>,
    mut r: ViewMut<f64>,
    mut norm: Sum<f64>,
    mut largest: Max<f64>,
) {
    for i in acc.elements(r.len()) {
        r[i] -= alpha * p[i];
        norm.add(r[i] * r[i]);
        largest.add(r[i].abs());
    }
}

#[kernel]
fn dot(acc: &impl Acc<1>, x: View<f32>, y: View<f32>, mut total: Sum<f32>) {
    for i in acc.elements(x.len()) {
        total.add(x[i] * y[i]);
    }
}

fn build_openmp() -> Outcome<Library> {
    let folder = tempfile::tempdir()?;
    std::fs::write(
        folder.path().join("peers.cpp"),
        include_str!("reducers.cpp"),
    )?;
    let status = Command::new("g++")
        .args("-O3 -march=native -fopenmp -shared -fPIC -o peers.so peers.cpp".split(' '))
        .current_dir(&folder)
        .status()
        .map_err(|error| format!("cannot run g++: {error}"))?;
    if !status.success() {
        return Err("g++ could not build the peers".into());
    }
    crate::cuda::load(&folder.path().join("peers.so"))
}

/// The entry points of `reducers.cpp`. Each takes its vectors, their length and its results.
type Entry<T> = unsafe extern "C" fn(*const T, *mut T, usize, *mut T);

pub fn run(bench: &Bench) -> Outcome {
    let queue = &bench.queue;
    let is_cpu = queue.device().properties().api == ApiKind::Cpu;
    // OpenMP's threads outlive a call, so their code must stay.
    let openmp = is_cpu.then(build_openmp).transpose()?;
    let openmp: Option<&Library> = openmp.map(|library| &*Box::leak(library.into()));
    // SAFETY: those are their types.
    let entries = openmp.map(|library| unsafe {
        let step = *library.get::<Entry<f64>>(b"solver_step")?;
        Outcome::Ok((step, *library.get::<Entry<f32>>(b"dot")?))
    });
    let entries = entries.transpose()?;

    let (full, mut random) = (bench.len(26, 26), fastrand::Rng::with_seed(1));
    let data = Vec::from_iter((0..full).map(|_| random.f64() - 0.5));
    for (name, len) in [("solver step", full), ("solver step, short", full / 64)] {
        let p = &data[..len];
        let norm = p.iter().map(|p| (ALPHA * p).powi(2)).sum::<f64>();
        let largest = p.iter().fold(0.0, |most, p| (ALPHA * p).abs().max(most));
        bench.compare(Case {
            name,
            len,
            inputs: &queue.upload(p)?,
            outputs: &mut (queue.zeros(len)?, queue.zeros(2)?),
            reset: None,
            ours: &|queue, p, (r, results)| {
                let (norm, largest) = results.split_at_mut(0, 1)?;
                queue.enqueue(FrameSpec::over(len), step(ALPHA, p, r, norm, largest))
            },
            cuda: "solver_step",
            host: Some(&|_, p, (r, results)| {
                let (step, _) = entries.expect("the CPU has its peers");
                let (r, results) = (r.host_slice_mut()?, results.host_slice_mut()?);
                // SAFETY: the vectors have this length, and there are two results.
                unsafe {
                    step(
                        p.host_slice()?.as_ptr(),
                        r.as_mut_ptr(),
                        len,
                        results.as_mut_ptr(),
                    )
                };
                Ok(())
            }),
            is_right: &|queue, (_, results)| {
                let results: Vec<f64> = queue.download(results)?;
                Ok((results[0] / norm - 1.0).abs() < 1e-9 && results[1] == largest)
            },
        })?;
    }

    let x = Vec::from_iter(data.iter().map(|&x| x as f32));
    let square = x.iter().map(|&x| f64::from(x * x)).sum::<f64>();
    bench.compare(Case {
        name: "dot product in f32",
        len: full,
        inputs: &(queue.upload(&x)?, queue.upload(&x)?),
        outputs: &mut queue.zeros(1)?,
        reset: None,
        ours: &|queue, (x, y), total| queue.enqueue(FrameSpec::over(full), dot(x, y, total)),
        cuda: "dot",
        host: Some(&|_, (x, y), total| {
            let (_, dot) = entries.expect("the CPU has its peers");
            let [x, y] = [x.host_slice()?, y.host_slice()?].map(<[f32]>::as_ptr);
            // SAFETY: the vectors have this length, and it only reads them.
            unsafe { dot(x, y.cast_mut(), full, total.host_slice_mut()?.as_mut_ptr()) };
            Ok(())
        }),
        // A plain sum of so many in f32 is that far off.
        is_right: &|queue, total| {
            Ok((f64::from(queue.download(total)?[0]) / square - 1.0).abs() < 0.05)
        },
    })
}

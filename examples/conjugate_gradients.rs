//! Conjugate gradients on a sparse matrix from a file: three kernels with reducers, replayed.

mod matrix_file;

use alpaka::{Recording, prelude::*, reduce::Sum};
use anyhow::{Context, Result, bail, ensure};
use clap::Parser;
use matrix_file::Matrix;
use std::{path::PathBuf, process::ExitCode};

/// Solves A x = b for a random b, and checks the residual on the host.
#[derive(Parser)]
struct Arguments {
    /// A Matrix Market file with a symmetric, positive definite A [default: a built-in sample]
    file: Option<PathBuf>,
}

/// Residuals, relative to b. The one that the solver tracks drifts from the true one, so it aims lower.
const GOAL: f64 = 1e-10;
const LIMIT: f64 = 1e-6;

/// Compressed rows: row `i` has the columns and values in `entries[starts[i]..starts[i + 1]]`.
#[derive(Views)]
struct Sparse {
    starts: View<usize>,
    entries: View<(usize, f64)>,
}

/// The next direction of search, from the last two values of r·r / diagonal.
#[kernel]
fn turn(
    acc: &impl Acc<1>,
    rho: View<f64>,
    last_rho: View<f64>,
    diagonal: View<f64>,
    r: View<f64>,
    mut p: ViewMut<f64>,
) {
    let beta = rho[0] / last_rho[0];
    for i in acc.elements(p.len()) {
        p[i] = r[i] / diagonal[i] + beta * p[i];
    }
}

#[kernel]
fn multiply(
    acc: &impl Acc<1>,
    a: Sparse,
    p: View<f64>,
    mut ap: ViewMut<f64>,
    mut curvature: Sum<f64>,
) {
    for row in acc.elements(ap.len()) {
        let entries = a.entries.slice(a.starts[row]..a.starts[row + 1]);
        let terms = entries.iter().map(|(column, value)| value * p[column]);
        ap[row] = terms.sum();
        curvature.add(p[row] * ap[row]);
    }
}

/// The solution so far, its residual, and what steers the next step.
#[derive(Views)]
struct Progress {
    x: ViewMut<f64>,
    r: ViewMut<f64>,
    square: Sum<f64>,
    rho: Sum<f64>,
}

#[kernel]
fn step(
    acc: &impl Acc<1>,
    rho: View<f64>,
    curvature: View<f64>,
    diagonal: View<f64>,
    p: View<f64>,
    ap: View<f64>,
    mut next: Progress,
) {
    let alpha = rho[0] / curvature[0];
    for i in acc.elements(p.len()) {
        next.x[i] += alpha * p[i];
        next.r[i] -= alpha * ap[i];
        let square = next.r[i] * next.r[i];
        next.square.add(square);
        next.rho.add(square / diagonal[i]);
    }
}

/// The solution and the iterations that it took, with the diagonal as the preconditioner.
fn solve(queue: &Queue, a: &Matrix, b: &[f64]) -> Result<(Vec<f64>, usize)> {
    let (n, first_square) = (b.len(), b.iter().map(|b| b * b).sum::<f64>());
    let first_rho = b.iter().zip(&a.diagonal).map(|(b, d)| b * b / d).sum();
    let (starts, entries) = (queue.upload(&a.starts)?, queue.upload(&a.entries)?);
    let (a, diagonal) = (
        SparseArgs {
            starts: &starts,
            entries: &entries,
        },
        queue.upload(&a.diagonal)?,
    );
    // The solution, the residual, the direction of search, and A times that.
    let (mut x, mut r) = (queue.zeros(n)?, queue.upload(b)?);
    let (mut p, mut ap) = (queue.zeros(n)?, queue.zeros(n)?);
    // The solver's numbers stay on the device. The host reads two, to know when to stop.
    let (mut rho, mut other_rho) = (queue.upload(&[first_rho])?, queue.upload(&[1.0])?);
    let (mut watched, mut recording) = (queue.zeros(2)?, Recording::new());

    // Without rounding, n would be enough.
    let (spec, most_iterations) = (FrameSpec::over(n), 100 + 10 * n);
    for iteration in 1..=most_iterations {
        queue.replay(&mut recording, |launches| {
            let (mut curvature, square) = watched.split_at_mut(0, 1)?;
            launches.enqueue(spec, turn(&rho, &other_rho, &diagonal, &r, &mut p))?;
            launches.enqueue(spec, multiply(a, &p, &mut ap, &mut curvature))?;
            let next = ProgressArgs {
                x: &mut x,
                r: &mut r,
                square,
                rho: &mut other_rho,
            };
            launches.enqueue(spec, step(&rho, &curvature, &diagonal, &p, &ap, next))
        })?;
        std::mem::swap(&mut rho, &mut other_rho);

        let watched: Vec<f64> = queue.download(&watched)?;
        let (curvature, square) = (watched[0], watched[1]);
        ensure!(
            curvature.is_finite() && curvature != 0.0,
            "iteration {iteration} broke down: the matrix is singular or badly scaled"
        );
        ensure!(
            curvature > 0.0,
            "the matrix is not positive definite: iteration {iteration} found a p with p·Ap = {curvature:.1e}"
        );
        if square <= GOAL * GOAL * first_square {
            return Ok((queue.download(&x)?, iteration));
        }
    }
    bail!("no solution in {most_iterations} iterations: the matrix is singular, or nearly so")
}

/// |b - A x| / |b|, on the host.
fn residual(a: &Matrix, x: &[f64], b: &[f64]) -> f64 {
    let errors = a.starts.windows(2).zip(b).map(|(row, b)| {
        let terms = a.entries[row[0]..row[1]].iter();
        b - terms.map(|&(column, value)| value * x[column]).sum::<f64>()
    });
    errors.fold(0.0, f64::hypot) / b.iter().copied().fold(0.0, f64::hypot)
}

fn solve_and_check(bytes: &[u8], devices: &[Device]) -> Result<()> {
    let a = matrix_file::read(bytes)?;
    // A random b has a part along every eigenvector, so a negative eigenvalue cannot hide.
    let mut random = fastrand::Rng::with_seed(1);
    let b = Vec::from_iter(a.diagonal.iter().map(|_| random.f64() - 0.5));
    for device in devices {
        let (x, iterations) = solve(&device.queue()?, &a, &b)?;
        let residual = residual(&a, &x, &b);
        println!(
            "{}: {} unknowns in {iterations} iterations; on the host, |b - A x| / |b| is {residual:.1e} (limit {LIMIT:.0e})",
            device.name(),
            b.len()
        );
        ensure!(
            residual <= LIMIT,
            "the solution is wrong; the matrix may be singular, or nearly so"
        );
    }
    Ok(())
}

fn run() -> Result<()> {
    let (file, devices) = (Arguments::parse().file, alpaka::devices()?);
    let Some(file) = file else {
        return solve_and_check(include_bytes!("data/plate.mtx"), &devices);
    };
    let bytes = std::fs::read(&file).with_context(|| format!("cannot read {}", file.display()))?;
    solve_and_check(&bytes, &devices).with_context(|| format!("cannot solve {}", file.display()))
}

fn main() -> ExitCode {
    if let Err(error) = run() {
        eprintln!("{error:#}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

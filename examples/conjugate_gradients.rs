//! Conjugate gradients on a sparse matrix from a file: one kernel of its own, and `algo` for the rest.

mod matrix_file;

use alpaka::{algo, prelude::*};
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

#[kernel]
fn multiply(acc: &impl Acc<1>, a: Sparse, x: View<f64>, mut y: ViewMut<f64>) {
    for row in acc.elements(y.len()) {
        let entries = a.entries.slice(a.starts[row]..a.starts[row + 1]);
        y[row] = entries
            .iter()
            .map(|(column, value)| value * x[column])
            .sum();
    }
}

/// The solution and the iterations that it took, with the diagonal as the preconditioner.
fn solve(queue: &Queue, a: &Matrix, b: &[f64]) -> Result<(Vec<f64>, usize)> {
    let n = b.len();
    let (starts, entries) = (queue.upload(&a.starts)?, queue.upload(&a.entries)?);
    let diagonal = queue.upload(&a.diagonal)?;
    // The solution, the residual, the direction of search, and A times that.
    let (mut x, mut r) = (queue.zeros(n)?, queue.upload(b)?);
    let (mut p, mut ap) = (queue.zeros(n)?, queue.zeros(n)?);

    let add = device_closure!(|a: f64, b: f64| a + b);
    let product = device_closure!(|(a, b): (f64, f64)| a * b);
    // One pass gives both r·r, which tells when to stop, and its preconditioned form, which steers.
    let norms = |r: &Buffer<f64>| {
        let squares = device_closure!(|(r, d): (f64, f64)| (r * r, r * r / d));
        let add = device_closure!(|a: (f64, f64), b: (f64, f64)| (a.0 + b.0, a.1 + b.1));
        algo::transform_reduce(queue, (r, &diagonal), (0.0, 0.0), squares, add)
    };
    let ((first_square, mut rho), mut beta) = (norms(&r)?, 0.0);
    // Without rounding, n would be enough.
    let most_iterations = 100 + 10 * n;
    for iteration in 1..=most_iterations {
        let turn = device_closure!(|_, (r, d): (f64, f64), p: f64| r / d + beta * p);
        algo::for_each(queue, (&r, &diagonal), &mut p, turn)?;
        let a = SparseArgs {
            starts: &starts,
            entries: &entries,
        };
        queue.enqueue(FrameSpec::over(n), multiply(a, &p, &mut ap))?;
        let curvature = algo::transform_reduce(queue, (&p, &ap), 0.0, product, add)?;
        ensure!(
            curvature.is_finite(),
            "iteration {iteration} overflowed: the matrix is singular or badly scaled"
        );
        ensure!(
            curvature > 0.0,
            "the matrix is not positive definite: iteration {iteration} found a p with p·Ap = {curvature:.1e}"
        );

        let alpha = rho / curvature;
        let step = device_closure!(|_, (p, ap): (f64, f64), (x, r): (f64, f64)| (
            x + alpha * p,
            r - alpha * ap
        ));
        algo::for_each(queue, (&p, &ap), (&mut x, &mut r), step)?;
        let (square, next_rho) = norms(&r)?;
        if square <= GOAL * GOAL * first_square {
            return Ok((queue.download(&x)?, iteration));
        }
        (rho, beta) = (next_rho, next_rho / rho);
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

//! Reads a Matrix Market file for `conjugate_gradients`, and refuses what that cannot solve.

use anyhow::{Context, Result, anyhow, ensure};
use nalgebra_sparse::io::{MatrixMarketErrorKind, load_coo_from_matrix_market_str as load};
use nalgebra_sparse::{CooMatrix, CsrMatrix};
use std::panic;

/// A square, finite and symmetric matrix with a positive diagonal.
pub fn read(bytes: &[u8]) -> Result<CsrMatrix<f64>> {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    // The library panics on a size or an index beyond 64 bits.
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let loaded = panic::catch_unwind(|| load_as_real(&text));
    panic::set_hook(hook);
    let listed = loaded.map_err(|_| anyhow!("a size or an index is out of range"))??;

    let (rows, columns, len) = (listed.nrows(), listed.ncols(), listed.nnz());
    ensure!(
        rows == columns,
        "the matrix is not square: it is {rows} x {columns}"
    );
    ensure!(rows > 0, "the matrix is empty");
    // Before anything is allocated for each row.
    ensure!(
        rows <= len,
        "the matrix is not positive definite: {len} entries cannot fill a diagonal of {rows}"
    );
    let matrix = CsrMatrix::from(&listed);
    check_entries(&matrix)?;
    Ok(matrix)
}

fn load_as_real(text: &str) -> Result<CooMatrix<f64>> {
    const BANNER: &str = "%%MatrixMarket";
    let start = text.trim_start().get(..BANNER.len()).unwrap_or_default();
    ensure!(
        start.eq_ignore_ascii_case(BANNER),
        "it does not start with {BANNER}; if it is compressed, unpack it"
    );
    load(text).or_else(|error| match error.kind() {
        // The library converts no numbers, so a file of integers must be read as such.
        MatrixMarketErrorKind::TypeMismatch => {
            let integers = load::<i64>(text).context("its entries must be real numbers or integers")?;
            let mut real = CooMatrix::new(integers.nrows(), integers.ncols());
            for (i, j, &value) in integers.triplet_iter() {
                real.push(i, j, value as f64);
            }
            Ok(real)
        }
        MatrixMarketErrorKind::ParsingError => Err(error).context(
            "expected the banner, any comments, the sizes and the entries, with no blank line before the sizes",
        ),
        MatrixMarketErrorKind::NotLowerTriangle => Err(error).context(
            "a symmetric file must list only the lower triangle (the next indices count from 0)",
        ),
        _ => Err(error.into()),
    })
}

fn check_entries(matrix: &CsrMatrix<f64>) -> Result<()> {
    // From 1, as in the file.
    let entries = || matrix.triplet_iter().map(|(i, j, &v)| (i + 1, j + 1, v));
    let at = |i: usize, j: usize| matrix.index_entry(i - 1, j - 1).into_value();
    for (i, j, value) in entries() {
        ensure!(
            value.is_finite(),
            "entry ({i}, {j}) is not finite: it is {value}"
        );
    }
    for i in 1..=matrix.nrows() {
        let value = at(i, i);
        ensure!(
            value > 0.0,
            "the matrix is not positive definite: entry ({i}, {i}) is {value:?}"
        );
    }
    for (i, j, value) in entries() {
        // A program that computed both triangles may have rounded them differently.
        let (mirror, rounding) = (at(j, i), 1e-12 * at(i, i).sqrt() * at(j, j).sqrt());
        ensure!(
            (value - mirror).abs() <= rounding,
            "the matrix is not symmetric: entry ({i}, {j}) is {value:?}, and ({j}, {i}) is {mirror:?}"
        );
    }
    Ok(())
}

//! Reads a Matrix Market file for `conjugate_gradients`, and refuses what that cannot solve.

mod format;

use anyhow::{Result, bail, ensure};
use format::{Entry, Listing};

/// A square, finite and symmetric matrix with a positive diagonal, in compressed rows.
pub struct Matrix {
    /// Row `i` has the columns and values in `entries[starts[i]..starts[i + 1]]`.
    pub starts: Vec<usize>,
    pub entries: Vec<(usize, f64)>,
    pub diagonal: Vec<f64>,
}

pub fn read(bytes: &[u8]) -> Result<Matrix> {
    let Listing {
        rows,
        is_symmetric,
        mut entries,
    } = format::parse(&encoding_rs::UTF_8.decode(bytes).0)?;
    // Before anything is allocated for each row.
    ensure!(
        rows <= entries.len(),
        "the matrix is not positive definite: {} entries cannot fill a diagonal of {rows}",
        entries.len()
    );
    add_up_repeats(&mut entries)?;
    let diagonal = (1..=rows).map(|i| positive_diagonal(&entries, i));
    let diagonal = diagonal.collect::<Result<Vec<_>>>()?;
    if is_symmetric {
        add_mirror_images(&mut entries)?;
    } else {
        check_symmetry(&entries, &diagonal)?;
    }
    Ok(Matrix {
        starts: Vec::from_iter((0..=rows).map(|i| entries.partition_point(|entry| entry.row <= i))),
        entries: Vec::from_iter(entries.iter().map(|entry| (entry.column - 1, entry.value))),
        diagonal,
    })
}

fn place(entry: &Entry) -> (usize, usize) {
    (entry.row, entry.column)
}

/// Among entries that are sorted by place.
fn find(entries: &[Entry], row: usize, column: usize) -> Option<&Entry> {
    let at = entries.binary_search_by_key(&(row, column), place).ok()?;
    Some(&entries[at])
}

/// Sorts the entries, and leaves one at each place.
fn add_up_repeats(entries: &mut Vec<Entry>) -> Result<()> {
    entries.sort_by_key(place);
    entries.dedup_by(|next, kept| {
        let is_repeat = place(next) == place(kept);
        if is_repeat {
            kept.value += next.value;
        }
        is_repeat
    });
    match entries.iter().find(|entry| !entry.value.is_finite()) {
        Some(Entry {
            row, column, line, ..
        }) => bail!("line {line}: the sum of the entries at ({row}, {column}) is not finite"),
        None => Ok(()),
    }
}

fn positive_diagonal(entries: &[Entry], i: usize) -> Result<f64> {
    match find(entries, i, i) {
        Some(entry) if entry.value > 0.0 => Ok(entry.value),
        Some(Entry { value, line, .. }) => {
            bail!("line {line}: the matrix is not positive definite: entry ({i}, {i}) is {value:?}")
        }
        None => bail!("the matrix is not positive definite: it has no entry ({i}, {i})"),
    }
}

/// Either triangle may hold an entry. If both did, it would be unclear whether to add them.
fn add_mirror_images(entries: &mut Vec<Entry>) -> Result<()> {
    let mut images = Vec::new();
    for &entry in entries.iter().filter(|entry| entry.row != entry.column) {
        let Entry {
            row, column, line, ..
        } = entry;
        if let Some(Entry { line: other, .. }) = find(entries, column, row) {
            bail!(
                "line {line} has entry ({row}, {column}), and line {other} has ({column}, {row}); a `symmetric` file lists one of the two, and a `general` one both"
            );
        }
        images.push(Entry {
            row: column,
            column: row,
            ..entry
        });
    }
    entries.extend(images);
    entries.sort_by_key(place);
    Ok(())
}

fn check_symmetry(entries: &[Entry], diagonal: &[f64]) -> Result<()> {
    for &Entry {
        row,
        column,
        value,
        line,
    } in entries
    {
        let mirror = find(entries, column, row).map_or(0.0, |entry| entry.value);
        // A program that computed both triangles may have rounded them differently.
        let rounding = 1e-12 * diagonal[row - 1].sqrt() * diagonal[column - 1].sqrt();
        ensure!(
            (value - mirror).abs() <= rounding,
            "line {line}: the matrix is not symmetric: entry ({row}, {column}) is {value:?}, and ({column}, {row}) is {mirror:?}"
        );
    }
    Ok(())
}

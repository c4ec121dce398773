//! The Matrix Market format: a banner, the sizes, and the entries. Spacing and letter case are free, and
//! blank lines and comments may stand anywhere after the banner.

use anyhow::{Context, Result, anyhow, bail, ensure};
use std::num::IntErrorKind::PosOverflow;

const BANNER: &str = "%%MatrixMarket";

/// A value of the file. Its row and its column count from 1, as they do there.
#[derive(Clone, Copy)]
pub struct Entry {
    pub row: usize,
    pub column: usize,
    pub value: f64,
    pub line: usize,
}

/// What a file lists of a square matrix.
pub struct Listing {
    pub rows: usize,
    /// Whether each entry also stands for its mirror image.
    pub is_symmetric: bool,
    pub entries: Vec<Entry>,
}

/// It allocates for the entries that it finds, whatever the sizes claim.
pub fn parse(text: &str) -> Result<Listing> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1usize..).zip(text.split(['\n', '\r']));
    let first = lines.find(|(_, text)| !text.trim().is_empty());
    let (line, banner) = first.context("it is empty")?;
    let (is_array, is_symmetric) = parse_banner(banner).with_context(|| format!("line {line}"))?;

    let mut lines = lines.filter_map(|(line, text)| {
        let words = Vec::from_iter(text.split('%').next()?.split_whitespace());
        (!words.is_empty()).then_some((line, words))
    });
    let (sizes_line, sizes) = lines.next().context("it ends before its sizes")?;
    let (rows, count) = parse_sizes(&sizes, is_array, is_symmetric)
        .with_context(|| format!("line {sizes_line}"))?;

    // An array goes column by column, and a symmetric one from the diagonal down.
    let mut places = (1..=rows).flat_map(|column| {
        let top = if is_symmetric { column } else { 1 };
        (top..=rows).map(move |row| (row, column))
    });
    let too_many =
        || anyhow!("there are more entries than the {count} that line {sizes_line} announces");
    let mut entries = Vec::new();
    let mut add = |line: usize, words: &[&str]| {
        let mut push = |(row, column), value: &str| {
            ensure!((entries.len() as u128) < count, too_many());
            let value = parse_value(value)?;
            entries.push(Entry {
                row,
                column,
                value,
                line,
            });
            Ok(())
        };
        match *words {
            _ if is_array => words
                .iter()
                .try_for_each(|value| push(places.next().ok_or_else(too_many)?, value)),
            [row, column, value] => {
                let place = (
                    parse_index(row, "row", rows)?,
                    parse_index(column, "column", rows)?,
                );
                push(place, value)
            }
            _ => bail!(expected(
                "a row, a column and a value, with spaces between",
                words
            )),
        }
    };
    for (line, words) in lines {
        add(line, &words).with_context(|| format!("line {line}"))?;
    }
    ensure!(
        entries.len() as u128 == count,
        "line {sizes_line} announces {count} entries, and the file ends after {}",
        entries.len()
    );
    Ok(Listing {
        rows,
        is_symmetric,
        entries,
    })
}

/// Whether the file is an array, and whether it is symmetric.
fn parse_banner(line: &str) -> Result<(bool, bool)> {
    let line = line.to_ascii_lowercase();
    let words = Vec::from_iter(line.split_whitespace());
    ensure!(
        words[0].eq_ignore_ascii_case(BANNER),
        "the file does not start with {BANNER}; if it is compressed, unpack it"
    );
    let [_, "matrix", format, field, symmetry] = words[..] else {
        bail!(expected(
            "`matrix`, a format, a field and a symmetry",
            &words[1..]
        ));
    };
    let is_array = match format {
        "coordinate" => false,
        "array" => true,
        _ => bail!(expected("the format `coordinate` or `array`", &[format])),
    };
    ensure!(
        matches!(field, "real" | "double" | "integer"),
        expected("entries that are `real` or `integer`", &[field])
    );
    match symmetry {
        "general" => Ok((is_array, false)),
        "symmetric" | "hermitian" => Ok((is_array, true)),
        _ => bail!(expected("a `general` or `symmetric` matrix", &[symmetry])),
    }
}

/// The rows, and how many entries follow.
fn parse_sizes(words: &[&str], is_array: bool, is_symmetric: bool) -> Result<(usize, u128)> {
    let (rows, columns, count) = match (is_array, words) {
        (true, [rows, columns]) => (rows, columns, None),
        (false, [rows, columns, count]) => (rows, columns, Some(count)),
        (true, _) => bail!(expected("the numbers of rows and columns", words)),
        (false, _) => bail!(expected("the numbers of rows, columns and entries", words)),
    };
    let rows = parse_whole(rows, "number of rows")?;
    let columns = parse_whole(columns, "number of columns")?;
    ensure!(
        rows == columns,
        "the matrix is not square: it is {rows} x {columns}"
    );
    ensure!(rows > 0, "the matrix is empty");
    let side = rows as u128;
    let count = match count {
        Some(count) => parse_whole(count, "number of entries")? as u128,
        None if is_symmetric => side * (side + 1) / 2,
        None => side * side,
    };
    Ok((rows, count))
}

fn parse_whole(word: &str, what: &str) -> Result<usize> {
    word.parse::<usize>().map_err(|error| match error.kind() {
        PosOverflow => anyhow!("the {what} {} is out of range", quoted(word)),
        _ => expected(&format!("a whole number as the {what}"), &[word]),
    })
}

fn parse_index(word: &str, what: &str, rows: usize) -> Result<usize> {
    let index = parse_whole(word, what)?;
    ensure!(
        (1..=rows).contains(&index),
        "{what} {index} is out of bounds: they count from 1 to {rows}"
    );
    Ok(index)
}

fn parse_value(word: &str) -> Result<f64> {
    // Fortran writes `1.5D+03`, and leaves the letter out of `1.5-100`.
    let mut text = word.replace(['d', 'D'], "e");
    if let [.., b'0'..=b'9', b'+' | b'-', _, _, _] = text.as_bytes()
        && text.contains('.')
    {
        text.insert(text.len() - 4, 'e');
    }
    let value: f64 = text
        .parse()
        .map_err(|_| expected("a number such as -1.5e3", &[word]))?;
    ensure!(
        value.is_finite(),
        "the value {} is not finite",
        quoted(word)
    );
    Ok(value)
}

fn expected(what: &str, found: &[&str]) -> anyhow::Error {
    anyhow!("expected {what}, and found {}", quoted(&found.join(" ")))
}

/// Short, and with no character that steers the terminal.
fn quoted(text: &str) -> String {
    format!("{:?}", String::from_iter(text.chars().take(60)))
}

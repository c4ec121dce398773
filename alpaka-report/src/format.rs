//! Numbers and columns for people to read.

/// With at least three digits.
pub fn rate(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(1.0, 9.0) as usize;
    format!("{value:.decimals$}")
}

/// With at least two digits.
pub fn ratio(value: f64) -> String {
    let decimals = (1.0 - value.log10().floor()).clamp(2.0, 9.0) as usize;
    format!("{value:.decimals$}×")
}

pub fn spread(share: Option<f64>) -> String {
    share.map_or("-".into(), |share| format!("±{:.1}%", share * 100.0))
}

pub fn time(seconds: f64) -> String {
    let mut units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs")].into_iter();
    let (scale, unit) = units.find(|unit| seconds >= unit.0).unwrap_or((1e-9, "ns"));
    format!("{} {unit}", rate(seconds / scale))
}

pub fn bytes(count: u64) -> String {
    let power = (count.max(1).ilog(1024) as usize).min(4);
    let value = count as f64 / 1024f64.powi(power as i32);
    format!("{value:.1} {}", ["B", "KiB", "MiB", "GiB", "TiB"][power])
}

/// Names come from drivers and files, and must not steer the terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

/// Lines of equal length, in columns. The first `words` columns are set to the left.
pub fn columns(lines: &[Vec<String>], words: usize) -> String {
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    let widths: Vec<_> = (0..lines[0].len()).filter_map(width).collect();
    let pad = |(column, cell): (usize, &String)| match column < words {
        true => format!("{cell:<0$}", widths[column]),
        false => format!("{cell:>0$}", widths[column]),
    };
    let join = |line: &Vec<String>| {
        let cells: Vec<_> = line.iter().enumerate().map(pad).collect();
        printable(cells.join("   ").trim_end()) + "\n"
    };
    lines.iter().map(join).collect()
}

/// Of at least one value.
pub fn geometric_mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len() as f64;
    (values.map(f64::ln).sum::<f64>() / count).exp()
}

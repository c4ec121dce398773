//! The value of `ALPAKA_RANDOM_SEEDS`, which the generator and the test both read.

/// The seeds of a list such as `0..500,731`.
pub fn parse(list: &str) -> Result<Vec<u64>, String> {
    let number = |text: &str| {
        text.parse::<u64>().map_err(|_| {
            format!("ALPAKA_RANDOM_SEEDS is {list:?}; give ranges or seeds, such as 0..500,731")
        })
    };
    let mut seeds = Vec::new();
    for part in list.split(',') {
        match part.split_once("..") {
            Some((first, end)) => seeds.extend(number(first)?..number(end)?),
            None => seeds.push(number(part)?),
        }
    }
    seeds.sort_unstable();
    seeds.dedup();
    Ok(seeds)
}

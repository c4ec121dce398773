//! Shows the compiler's work, where the environment asks for that.

use crate::passes::Runner;
use crate::{Error, Options, Result};
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

/// A number that no other module or file of this process has.
pub fn next_tag() -> u32 {
    static TAGS: AtomicU32 = AtomicU32::new(0);
    TAGS.fetch_add(1, Ordering::Relaxed)
}

/// Writes a file into the folder that `ALPAKA_DUMP` names, if it is set.
pub fn dump(
    name: &str,
    tag: u32,
    extension: &str,
    contents: impl FnOnce() -> Vec<u8>,
) -> Result<()> {
    let Some(folder) = std::env::var_os("ALPAKA_DUMP")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
    else {
        return Ok(());
    };
    let file = folder.join(format!("{name}-{}-{tag}.{extension}", std::process::id()));
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(&file, contents()))
        .map_err(|error| {
            Error::Invalid(format!(
                "ALPAKA_DUMP: cannot write {}: {error}",
                file.display()
            ))
        })
}

/// Runs one `stage` of a kernel's passes, as the options say.
pub fn run_passes<T>(
    name: &str,
    stage: &str,
    passes: impl FnOnce(&mut Runner) -> Result<T>,
) -> Result<T> {
    let options = Options::current()?;
    let mut runner = Runner {
        validates: options.validate_passes,
        log: options.dump_passes.then(String::new),
    };
    let result = passes(&mut runner);
    if let Some(log) = runner.log {
        dump(name, next_tag(), &format!("{stage}.passes"), || log.into())?;
    }
    result
}

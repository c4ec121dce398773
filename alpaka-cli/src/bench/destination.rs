//! The file of `--json` or `--html`. It is checked before the run, and replaced only by a whole report.

use anyhow::{Context, Error, Result, anyhow};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

pub struct Destination {
    option: &'static str,
    path: PathBuf,
    /// A pipe or a device, which can only be written in place.
    stream: Option<File>,
}

impl Destination {
    /// Finds out whether `path` can be written, and changes nothing.
    pub fn new(option: &'static str, path: &Path) -> Result<Self> {
        Self::check(option, path).with_context(|| cannot_write(option, path))
    }

    fn check(option: &'static str, path: &Path) -> io::Result<Self> {
        let path = match File::options().append(true).open(path) {
            Ok(file) if !file.metadata()?.is_file() => {
                return Ok(Self {
                    option,
                    path: path.into(),
                    stream: Some(file),
                });
            }
            // Replace a link's target, not the link.
            Ok(_) => path.canonicalize()?,
            Err(error) if error.kind() == io::ErrorKind::NotFound && path.file_name().is_some() => {
                path.into()
            }
            Err(error) => return Err(error),
        };
        // Removed at once, so that an interrupted run leaves nothing behind.
        File::create_new(draft_of(&path))?;
        fs::remove_file(draft_of(&path))?;
        Ok(Self {
            option,
            path,
            stream: None,
        })
    }

    /// Whether one would replace the other.
    pub fn collides_with(&self, other: &Self) -> bool {
        let place = |path| std::path::absolute(path).ok();
        self.stream.is_none() && place(&self.path) == place(&other.path)
    }

    pub fn save(self, text: &str) -> Result<()> {
        match self.stream {
            Some(mut stream) => stream.write_all(text.as_bytes()),
            None => replace(&self.path, text),
        }
        .with_context(|| cannot_write(self.option, &self.path))
    }

    /// What to tell the user when there is no whole report to save.
    pub fn left_alone(self) -> Error {
        anyhow!(
            "{} was not written, as some results are missing",
            self.path.display()
        )
    }
}

fn cannot_write(option: &str, path: &Path) -> String {
    format!("{option}: cannot write {}", path.display())
}

/// A name in the same folder, since only there is a rename atomic.
fn draft_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(format!(".{}.tmp", std::process::id()));
    name.into()
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    let draft = draft_of(path);
    let mut file = File::create_new(&draft)?;
    let mut finish = || {
        if let Ok(old) = fs::metadata(path) {
            file.set_permissions(old.permissions())?;
        }
        file.write_all(text.as_bytes())?;
        file.sync_all()?;
        fs::rename(&draft, path)
    };
    finish().inspect_err(|_| drop(fs::remove_file(&draft)))
}

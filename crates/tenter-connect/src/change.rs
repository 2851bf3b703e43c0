//! What is to become of a file.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tenter_base::{ensure_writable, replace_file};
use tenter_engine::limits;

use crate::{Error, Result};

/// One file's text before and after. `None` is no file.
#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    /// The file.
    pub path: PathBuf,
    /// What it holds.
    pub before: Option<String>,
    /// What it is to hold.
    pub after: Option<String>,
}

/// Makes the changes, each in one step. If a file is protected or has changed meanwhile, none is
/// made.
pub fn apply(changes: &[Change]) -> Result<()> {
    for Change { path, before, .. } in changes {
        ensure_writable(path).map_err(Error::file(path))?;
        if read(path)? != *before {
            return Err(Error::file(path)("it has just been changed by something else; try again"));
        }
    }
    for Change { path, after, .. } in changes {
        match after {
            Some(text) => replace_file(path, text),
            None => fs::remove_file(path).map(|()| crate::plugin::tidy(path)),
        }
        .map_err(Error::file(path))?;
    }
    Ok(())
}

/// The file's very text: what is written back must lose nothing.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
    let problem = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
            return Ok(None);
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => "it is a link to nothing".into(),
        Ok(found) if !found.is_file() => "it is not a file".into(),
        Ok(found) if found.len() > limits::FILE_BYTES as u64 => {
            format!("it is over the limit of {} MiB", limits::FILE_BYTES >> 20)
        }
        _ => return fs::read_to_string(path).map(Some).map_err(Error::file(path)),
    };
    Err(Error::file(path)(problem))
}

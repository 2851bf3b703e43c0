//! Planned changes to files, and applying them.
//!
//! Planning and writing are separate so that the command can show a diff and ask first.

use std::path::{Path, PathBuf};
use std::{fs, io};

use tenter_base::{ensure_writable, replace_file};
use tenter_engine::limits;

use crate::error::Problem;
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
            return Err(Error::file(path)(Problem::ChangedMeanwhile));
        }
    }
    for Change { path, after, .. } in changes {
        let written = match after {
            Some(text) => replace_file(path, text),
            None => fs::remove_file(path).map(|()| crate::plugin::remove_empty_folders(path)),
        };
        written.map_err(Error::file(path))?;
    }
    Ok(())
}

/// Reads a file that may be written back, or returns `None` if there is none. Invalid UTF-8 is an
/// error, because replacing it would damage the user's file.
pub(crate) fn read(path: &Path) -> Result<Option<String>> {
    let problem = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound && !path.is_symlink() => {
            return Ok(None);
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Problem::BrokenLink,
        Ok(found) if !found.is_file() => Problem::NotAFile,
        Ok(found) if found.len() > limits::FILE_BYTES as u64 => Problem::TooLarge,
        _ => return fs::read_to_string(path).map(Some).map_err(Error::file(path)),
    };
    Err(Error::file(path)(problem))
}

//! Reading pages from a folder of Markdown files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{MAX_PAGE_BYTES, decode, stem};
use crate::{Error, Result};

/// The Markdown files by name, apart from hidden ones and those behind a link to a folder. A folder
/// that cannot be listed is an error, or its pages would seem removed.
pub(super) fn pages(root: &Path) -> Result<BTreeMap<String, PathBuf>> {
    let mut pages = BTreeMap::new();
    let mut folders = vec![(String::new(), root.to_owned())];
    while let Some((prefix, folder)) = folders.pop() {
        let listed = fs::read_dir(&folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let mut entries = listed.map_err(Error::io("read", &folder))?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            if entry.file_name().as_encoded_bytes().starts_with(b".") {
                continue;
            }
            let path = format!("{prefix}{}", entry.file_name().to_string_lossy());
            if entry.file_type().map_err(Error::io("read", entry.path()))?.is_dir() {
                folders.push((format!("{path}/"), entry.path()));
            } else if let Some(short) = stem(&path) {
                let name = if pages.contains_key(short) { &path } else { short };
                pages.insert(name.to_owned(), entry.path());
            }
        }
    }
    Ok(pages)
}

pub(super) fn read(path: &Path) -> Result<String, String> {
    // Opening a pipe would wait for ever.
    if !fs::metadata(path).map_err(|error| error.to_string())?.is_file() {
        return Err("it is not a file".to_owned());
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_PAGE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    decode(bytes)
}

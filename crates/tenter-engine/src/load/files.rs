//! The files that a configuration was read from.

use std::collections::{HashMap, HashSet};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Document, Drafts};
use crate::{Result, limits};

/// As the last part of a path, this stands for every entry of the folder.
pub(crate) const ANY_ENTRY: &str = "*";

/// Each file is read once and then kept, so that a configuration can be built again with one file
/// changed and the others exactly as they were.
#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    documents: HashMap<PathBuf, Option<Arc<Document>>>,
    listings: HashMap<PathBuf, Vec<PathBuf>>,
    probed: HashSet<PathBuf>,
    drafts: Drafts,
}

impl Files {
    pub(super) fn over(drafts: &Drafts) -> Self {
        Self { drafts: drafts.clone(), ..Self::default() }
    }

    /// `None` if there is no such file.
    pub(crate) fn json(&mut self, path: &Path) -> Result<Option<Arc<Document>>> {
        if let Some(known) = self.documents.get(path) {
            return Ok(known.clone());
        }
        let document = self.drafts.json(path)?;
        self.documents.insert(path.to_owned(), document.clone());
        Ok(document)
    }

    /// What a folder holds, by name, without hidden entries.
    pub(super) fn list(&mut self, folder: &Path) -> Vec<PathBuf> {
        self.listings.entry(folder.to_owned()).or_insert_with(|| list(folder)).clone()
    }

    /// Notes that it matters whether `path` exists, and gives it back.
    pub(super) fn probe(&mut self, path: PathBuf) -> PathBuf {
        self.probed.insert(path.clone());
        path
    }

    /// Every path that was looked at.
    pub(super) fn consulted(&self) -> impl Iterator<Item = PathBuf> {
        let listed = self.listings.keys().map(|folder| folder.join(ANY_ENTRY));
        self.documents.keys().chain(&self.probed).cloned().chain(listed)
    }

    /// Puts another version of a file in its place; `None` removes it.
    pub(crate) fn replace(&mut self, path: &Path, document: Option<Arc<Document>>) {
        // A new file must also appear in its folder's listing, which is kept sorted.
        if let Some(listing) = path.parent().and_then(|folder| self.listings.get_mut(folder))
            && let Err(place) = listing.binary_search_by(|entry| entry.as_path().cmp(path))
        {
            listing.insert(place, path.to_owned());
        }
        self.documents.insert(path.to_owned(), document);
    }

    pub(crate) fn known(&self, path: &Path) -> Option<&Arc<Document>> {
        self.documents.get(path)?.as_ref()
    }
}

pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let shown = entries.filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> = shown.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

#[cfg(any(feature = "mcp", feature = "watch"))]
pub(crate) fn read_json(path: &Path) -> Result<Option<Arc<Document>>> {
    Drafts::default().json(path)
}

/// A file's text as Claude Code reads it: UTF-8, or UTF-16LE after its mark, which is how Windows
/// PowerShell saves. `None` if there is no such file.
pub fn read_text(path: &Path) -> io::Result<Option<String>> {
    match std::fs::metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) => return Err(error),
        // Opening a pipe would wait for ever.
        Ok(metadata) if !metadata.is_file() => return Ok(None),
        Ok(metadata) if metadata.len() > limits::FILE_BYTES as u64 => {
            let message = format!("it is over the limit of {} MiB", limits::FILE_BYTES >> 20);
            return Err(io::Error::new(ErrorKind::FileTooLarge, message));
        }
        Ok(_) => {}
    }
    let bytes = std::fs::read(path)?;
    if bytes.starts_with(&[0xFF, 0xFE]) {
        let (pairs, _) = bytes.as_chunks();
        let units: Vec<_> = pairs.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        return Ok(Some(String::from_utf16_lossy(&units)));
    }
    // The strict conversion is many times faster, and copies nothing.
    let lossy =
        |error: std::string::FromUtf8Error| String::from_utf8_lossy(error.as_bytes()).into_owned();
    Ok(Some(String::from_utf8(bytes).unwrap_or_else(lossy)))
}

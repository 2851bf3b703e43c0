//! Finding the transcripts of a project or a folder, and putting them in the order to read them.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tenter_engine::tools::Config;
use tenter_engine::{Error, Result};

/// How far below a folder transcripts are looked for.
const DEPTH: usize = 8;

/// The file of one session or subagent.
#[derive(Clone, Debug)]
pub struct Transcript {
    /// The file.
    pub path: PathBuf,
    /// For a subagent, the file of its session.
    pub parent: Option<PathBuf>,
    /// Its size.
    pub bytes: u64,
    /// When it was last written to.
    pub modified: Option<SystemTime>,
}

/// The transcripts of the sessions that began in the project.
pub fn of_project(config: &Config) -> Result<Vec<Transcript>> {
    find(&project_folders(config))
}

/// The files of those sessions with the time of their last change. This is quick,
/// since it looks for no subagent.
pub fn sessions_of_project(config: &Config) -> Result<Vec<(SystemTime, PathBuf)>> {
    let mut sessions = Vec::new();
    for folder in project_folders(config) {
        let entries = folder.read_dir().map_err(|source| Error::Io { path: folder, source })?;
        for entry in entries.flatten() {
            let path = entry.path();
            if path.extension().is_some_and(|end| end == "jsonl")
                && let Ok(modified) = entry.metadata().and_then(|file| file.modified())
            {
                sessions.push((modified, path));
            }
        }
    }
    Ok(sessions)
}

fn project_folders(config: &Config) -> Vec<PathBuf> {
    let usual = config.transcript_folder();
    let name = usual.file_name().unwrap_or_default().to_string_lossy();
    // The client cuts a long name short, and adds a hash.
    let is_cut = config.places().project.to_string_lossy().encode_utf16().count() > name.len();
    let siblings = if is_cut { usual.parent().and_then(|all| all.read_dir().ok()) } else { None };
    let cut = (siblings.into_iter().flatten().flatten())
        .filter(|folder| folder.file_name().to_string_lossy().starts_with(&*name));
    let folders = cut.map(|folder| folder.path()).chain([usual.clone()]);
    folders.filter(|folder| folder.is_dir()).collect()
}

/// The transcripts in these files and folders. Each session comes before its subagents, and before
/// the younger sessions that may have been forked from it.
pub fn find(paths: &[PathBuf]) -> Result<Vec<Transcript>> {
    let (mut found, mut entered) = (BTreeMap::new(), HashSet::new());
    for path in paths {
        let at = |source| Error::Io { path: path.clone(), source };
        let whole = std::path::absolute(path).map_err(at)?;
        add(&whole, DEPTH, &mut found, &mut entered).map_err(at)?;
        let subagents = whole.with_extension("").join("subagents");
        if whole.is_file() && subagents.is_dir() {
            add(&subagents, DEPTH, &mut found, &mut entered).map_err(at)?;
        }
    }
    let mut all: Vec<_> = found.into_values().collect();
    all.sort_by_cached_key(|transcript| {
        let session = transcript.parent.as_ref().unwrap_or(&transcript.path);
        let born = session.metadata().and_then(|file| file.created().or_else(|_| file.modified()));
        (born.ok(), session.clone(), transcript.parent.is_some())
    });
    Ok(all)
}

fn add(
    path: &Path,
    depth: usize,
    found: &mut BTreeMap<PathBuf, Transcript>,
    entered: &mut HashSet<PathBuf>,
) -> io::Result<()> {
    let metadata = path.metadata()?;
    if !metadata.is_dir() {
        let parent = (path.ancestors().take(4).find(|folder| folder.ends_with("subagents")))
            .and_then(|folder| Some(folder.parent()?.with_added_extension("jsonl")));
        let (bytes, modified) = (metadata.len(), metadata.modified().ok());
        found.insert(path.to_owned(), Transcript { path: path.into(), parent, bytes, modified });
        return Ok(());
    }
    // Links can lead to one folder in any number of ways.
    if !entered.insert(path.canonicalize()?) {
        return Ok(());
    }
    for entry in path.read_dir()? {
        let inner = entry?.path();
        let is_transcript = inner.extension().is_some_and(|end| end == "jsonl") && inner.is_file();
        if is_transcript || (depth > 0 && inner.is_dir()) {
            add(&inner, depth.saturating_sub(1), found, entered)?;
        }
    }
    Ok(())
}

// They need symbolic links.
#[cfg(all(test, unix))]
mod tests {
    #[test]
    fn links_to_a_folder_do_not_multiply_its_transcripts() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a.jsonl"), "").unwrap();
        for number in 0..6 {
            std::os::unix::fs::symlink(".", folder.path().join(number.to_string())).unwrap();
        }
        assert_eq!(super::find(&[folder.path().to_owned()]).unwrap().len(), 1);
    }
}

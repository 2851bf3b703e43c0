//! Recording the failures inside a hook, which the hook itself may swallow.
//!
//! Each program that the hook is known to start gets a wrapper at the front of `PATH`, Python and
//! Node get a small module that sees exceptions, and Bash gets a trap. All of them leave notes in
//! one folder.

use std::ffi::OsString;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use tenter_engine::Environment;

use super::write;

/// The most of an error's text that is kept.
const ERROR_BYTES: usize = 4096;

/// Something that went wrong inside a hook.
#[derive(Serialize, Deserialize)]
pub(crate) struct Failure {
    /// A program's name, or the file and line of an exception.
    pub(crate) source: String,
    /// A program's status. An exception has none.
    pub(crate) status: Option<i32>,
    pub(crate) error: String,
    /// Whether `set -e` ended a script for it. Then the source is a line, and the error its
    /// command.
    pub(crate) is_fatal: bool,
}

/// Sets `environment` up so that these programs' failures are noted under `own_folder`.
pub(super) fn prepare(
    programs: &[String],
    own_folder: &Path,
    environment: &mut Environment,
) -> io::Result<()> {
    let folder = own_folder.join("watch");
    let [stand_ins, modules, notes] = ["bin", "modules", "notes"].map(|name| folder.join(name));
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&notes)?;
    for program in programs {
        write(&stand_ins.join(program), include_str!("program.sh"))?;
    }
    write(&modules.join("sitecustomize.py"), include_str!("sitecustomize.py"))?;
    write(&modules.join("preload.cjs"), include_str!("preload.cjs"))?;
    write(&modules.join("errors.bash"), include_str!("errors.bash"))?;

    if environment.get_os("BASH_ENV").is_none() {
        environment.set("BASH_ENV", modules.join("errors.bash"));
    }
    environment.set("TENTER_PATH", environment.get_os("PATH").unwrap_or_default().to_owned());
    environment.set("TENTER_FAILURES", notes);
    let preload =
        format!("--require {}", serde_json::json!(modules.join("preload.cjs").to_string_lossy()));
    let additions: [(_, OsString, _); 3] = [
        ("PATH", stand_ins.into(), ":"),
        ("PYTHONPATH", modules.into(), ":"),
        ("NODE_OPTIONS", preload.into(), " "),
    ];
    for (name, mut value, separator) in additions {
        if let Some(own) = environment.get_os(name) {
            value.extend([separator.as_ref(), own]);
        }
        environment.set(name, value);
    }
    Ok(())
}

/// The failures that have been noted, in the order in which their processes started.
pub(super) fn failures(own_folder: &Path) -> Vec<Failure> {
    let entries = fs::read_dir(own_folder.join("watch/notes")).into_iter().flatten().flatten();
    let mut notes: Vec<_> = entries.map(|entry| entry.path()).collect();
    notes.retain(|path| path.extension().is_some_and(|ending| ending == "failure"));
    notes.sort_by_key(|path| {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        name.split('-').next()?.parse::<u32>().ok()
    });
    let read = |path: &std::path::PathBuf| {
        let bytes = fs::read(path).ok()?;
        let text = String::from_utf8_lossy(&bytes[..bytes.len().min(ERROR_BYTES)]);
        let mut parts = text.splitn(3, '\n');
        let (source, status) = (parts.next()?.to_owned(), parts.next()?.parse().ok());
        let is_fatal = path.to_string_lossy().ends_with("-fatal.failure");
        Some(Failure { source, status, error: parts.next()?.trim().to_owned(), is_fatal })
    };
    notes.iter().filter_map(read).collect()
}

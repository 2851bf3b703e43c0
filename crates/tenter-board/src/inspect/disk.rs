//! Comparing what a call would write with the file on disk, so that a card can show the change in
//! its context and say whether it overwrites anything.

use std::io::ErrorKind;
use std::path::Path;

use serde_json::Value;

use crate::limits;
use crate::review::patch::{self, Section, is_crlf};
use crate::review::{Action, FileChange};

const LARGEST_FILE: u64 = 8 << 20;
/// The size above which only the lines near a change are sent to the page.
const MAX_WHOLE_FILE_BYTES: usize = 200 << 10;
const NEARBY_LINES: usize = 40;

pub(super) enum OnDisk {
    Missing,
    Text(String),
    /// The file may exist, but cannot be shown for this reason.
    NotShown(String),
}

pub(super) fn read(path: &Path) -> OnDisk {
    let unreadable = |error| OnDisk::NotShown(format!("it cannot be read: {error}"));
    match path.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => OnDisk::Missing,
        Err(error) => unreadable(error),
        // Opening a pipe would wait for ever.
        Ok(found) if !found.is_file() => OnDisk::NotShown("it is not an ordinary file".into()),
        Ok(found) if found.len() > LARGEST_FILE => OnDisk::NotShown("it is over 8 MiB".into()),
        Ok(_) => match std::fs::read_to_string(path) {
            Ok(text) => OnDisk::Text(text),
            Err(error) if error.kind() == ErrorKind::InvalidData => {
                OnDisk::NotShown("it is not UTF-8 text".into())
            }
            Err(error) => unreadable(error),
        },
    }
}

/// The changes that a call would make. Returns `None` if it edits no file, or its input is
/// unexpected.
pub(super) fn compare(tool: &str, input: &Value, cwd: &Path) -> Option<Vec<FileChange>> {
    let text = |field: &str| input[field].as_str();
    match tool {
        "Write" => {
            let content = text("content")?;
            let given = FileChange::between(text("file_path")?, Action::Write, "", content);
            Some(vec![against_disk(given, cwd, |_| Some(content.to_owned()))?])
        }
        "Edit" => {
            let (old, new) = (text("old_string")?, text("new_string")?);
            let given = FileChange::of_part(text("file_path")?, Action::Edit, old, new);
            let replaces_all = input["replace_all"] == true;
            Some(vec![against_disk(given, cwd, |held| replace(held, old, new, replaces_all))?])
        }
        "apply_patch" => {
            let sections = patch::sections(text("command")?)?;
            sections.iter().map(|section| patched(section, cwd)).collect()
        }
        _ => None,
    }
}

fn patched(section: &Section, cwd: &Path) -> Option<FileChange> {
    let mut change = against_disk(section.as_given(), cwd, |held| section.apply(held))?;
    if section.moved_to.is_some_and(|target| cwd.join(target).exists()) {
        change.remarks.push("It takes the place of a file that is already there.".into());
    }
    Some(change)
}

/// `given` is the change as the call states it, and `apply` gives the file's new text from its old.
fn against_disk(
    mut given: FileChange,
    cwd: &Path,
    apply: impl Fn(&str) -> Option<String>,
) -> Option<FileChange> {
    let path = cwd.join(&given.path);
    if path.is_relative() || given.path.starts_with('~') {
        return None;
    }
    let (held, action) = match (read(&path), given.action) {
        (OnDisk::Missing, Action::Delete) => (Err("there is no such file".into()), Action::Delete),
        (OnDisk::Missing, _) if apply("").is_some() => (Ok(String::new()), Action::Create),
        (OnDisk::Missing, action) => (Err("there is no such file".into()), action),
        (OnDisk::Text(text), Action::Write) => (Ok(text), Action::Replace),
        (OnDisk::Text(text), action) => (Ok(text), action),
        (OnDisk::NotShown(why), Action::Write) if path.exists() => (Err(why), Action::Replace),
        (OnDisk::NotShown(why), action) => (Err(why), action),
    };
    given.action = action;
    let mut change = match held.and_then(|held| whole_change(&given, &held, apply)) {
        Ok(change) => change,
        Err(why) => {
            given.remarks.push(format!("This is not compared with the file on disk, as {why}."));
            given
        }
    };
    if let Ok(target) = path.read_link() {
        change.remarks.push(format!("This file is a link to {}.", target.display()));
    }
    Some(change)
}

/// The error is a clause that says why the file cannot be compared.
fn whole_change(
    given: &FileChange,
    held: &str,
    apply: impl Fn(&str) -> Option<String>,
) -> Result<FileChange, String> {
    let new = apply(held).ok_or("its place in the file is not certain")?;
    let mut change = FileChange::between(&given.path, given.action, held, &new);
    change.moved_to.clone_from(&given.moved_to);
    change.is_from_disk = true;
    if held.len() > MAX_WHOLE_FILE_BYTES {
        change.trim_context(NEARBY_LINES);
    }
    let size = serde_json::to_vec(&change).map_or(usize::MAX, |bytes| bytes.len());
    if size > limits::COMPARED_BYTES / 2 {
        return Err("too much of it would change".into());
    }
    Ok(change)
}

/// The file after Claude Code's Edit. Returns `None` where Edit would refuse, or would fall back on
/// a looser match.
fn replace(held: &str, old: &str, new: &str, replaces_all: bool) -> Option<String> {
    if old.is_empty() {
        return held.is_empty().then(|| new.to_owned());
    }
    // The model writes LF, and a file that has CRLF keeps it.
    let in_file = |text: &str| {
        if is_crlf(held) {
            text.replace("\r\n", "\n").replace('\n', "\r\n")
        } else {
            text.to_owned()
        }
    };
    let (old, new) = (in_file(old), in_file(new));
    let places = held.matches(&old).count();
    let is_certain = places == 1 || (places > 1 && replaces_all);
    let is_bounded = places.saturating_mul(new.len()) <= limits::COMPARED_BYTES;
    (is_certain && is_bounded).then(|| held.replace(&old, &new))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn shown(held: &[u8], tool: &str, input: Value) -> String {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("a"), held).unwrap();
        let files = compare(tool, &input, folder.path()).unwrap();
        files.iter().map(FileChange::to_text).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn a_write_says_whether_it_creates_or_replaces() {
        let write = |held, path| shown(held, "Write", json!({"file_path": path, "content": "y\n"}));
        assert_eq!(write(b"x\n", "b"), "Create b\n+y");
        assert_eq!(write(b"x\n", "a"), "Replace a\n-x\n+y");
        let remark = "[This is not compared with the file on disk, as it is not UTF-8 text.]";
        assert_eq!(write(b"\xff", "a"), format!("Replace a\n{remark}\n+y"));
    }

    #[test]
    fn an_edit_is_placed_only_where_that_is_certain() {
        let edit = |held, all| {
            let input = json!({"file_path": "a", "old_string": "x\n", "new_string": "y\n", "replace_all": all});
            shown(held, "Edit", input)
        };
        assert_eq!(edit(b"1\r\nx\r\n", false), "a\n 1\n-x\n+y");
        assert_eq!(edit(b"x\n1\nx\n", true), "a\n-x\n+y\n 1\n-x\n+y");
        assert!(edit(b"x\n1\nx\n", false).ends_with("is not certain.]\n-x\n+y"));
    }

    #[test]
    fn a_deleted_file_shows_what_is_lost() {
        let patch = "*** Begin Patch\n*** Delete File: a\n*** Add File: b\n+y\n*** End Patch\n";
        let shown = shown(b"x\n", "apply_patch", json!({"command": patch}));
        assert_eq!(shown, "Delete a\n-x\nCreate b\n+y");
    }
}

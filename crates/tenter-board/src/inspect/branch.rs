//! Finding a folder's git branch, to show on a card.
//!
//! This reads git's files instead of running git, which would obey the repository's configuration.

use std::path::Path;

use super::disk::{OnDisk, read};
use crate::text::head;

/// The branch that is checked out, or the start of the commit's id if none is.
pub(crate) fn branch(folder: &Path) -> Option<String> {
    if folder.is_relative() {
        return None;
    }
    let root = folder.ancestors().find(|above| above.join(".git").exists())?;
    // In a worktree or a submodule, `.git` is a file that names the real folder.
    let git_folder = match read(&root.join(".git")) {
        OnDisk::Text(pointer) => root.join(pointer.strip_prefix("gitdir:")?.trim()),
        _ => root.join(".git"),
    };
    let OnDisk::Text(checked_out) = read(&git_folder.join("HEAD")) else { return None };
    match checked_out.trim().strip_prefix("ref: refs/heads/") {
        // A repository in the reftable format has only this placeholder in `HEAD`.
        Some(".invalid") => None,
        Some(name) => Some(head(name, 200)),
        None => {
            let commit = checked_out.get(..8)?;
            commit.bytes().all(|byte| byte.is_ascii_hexdigit()).then(|| commit.to_owned())
        }
    }
}

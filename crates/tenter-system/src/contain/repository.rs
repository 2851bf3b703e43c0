//! Finding the git repository around a project, without running git.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::real_path;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Repository {
    /// The top of the working tree, or the project itself if it is in none.
    pub(super) top: PathBuf,
    /// Where a linked worktree or a submodule keeps its history, which is outside its own folder.
    pub(super) git_folder: Option<PathBuf>,
}

impl Repository {
    pub(super) fn around(project: &Path, home: Option<&Path>) -> Self {
        // A home that is a repository holds dotfiles, not the project.
        let mut above = project.ancestors().take_while(|folder| Some(*folder) != home);
        let top = above.find(|folder| folder.join(".git").exists()).unwrap_or(project);
        Self { top: top.to_owned(), git_folder: git_folder(top) }
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        [self.top.clone()].into_iter().chain(self.git_folder.clone())
    }
}

/// Whether git keeps its commits and files in this folder.
pub(super) fn is_object_store(folder: &Path) -> bool {
    folder.ends_with("objects") && folder.with_file_name("HEAD").is_file()
}

/// Follows a `.git` file, and then `commondir`, as gitrepository-layout(5) describes them.
fn git_folder(top: &Path) -> Option<PathBuf> {
    let pointer = fs::read_to_string(top.join(".git")).ok()?;
    let own = top.join(pointer.strip_prefix("gitdir:")?.trim());
    let common = fs::read_to_string(own.join("commondir")).unwrap_or_default();
    real_path(own.join(common.trim())).ok()
}

//! A git worktree for one run, removed only when it holds no work.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenter_engine::Environment;
use tokio::process::Command;

use crate::{Error, Result};

/// A run's own checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Worktree {
    /// Where it is.
    pub path: PathBuf,
    /// The branch that was made for it.
    pub branch: String,
    /// The commit that it started from.
    pub base: String,
    /// The task's folder at the time.
    pub source: PathBuf,
    /// Why it was not removed when the run ended.
    pub kept: Option<String>,
}

impl Worktree {
    /// Chooses the branch and the commit. It creates nothing, so that the store can record the
    /// worktree before it exists.
    pub(crate) async fn plan(source: &Path, path: PathBuf, env: &Environment) -> Result<Self> {
        let base = git(source, ["rev-parse", "--verify", "HEAD^{commit}"], env).await?;
        let branch = format!("tenter/{}", path.file_name().unwrap_or_default().display());
        Ok(Self { path, branch, base, source: source.to_owned(), kept: None })
    }

    /// Creates the worktree, and returns the folder in it that corresponds to the task's folder.
    pub(crate) async fn create(&self, env: &Environment) -> Result<PathBuf> {
        let within = git(&self.source, ["rev-parse", "--show-prefix"], env).await?;
        let add = ["worktree", "add", "--quiet", "-b", &self.branch].map(OsStr::new);
        let place = [self.path.as_os_str(), self.base.as_ref()];
        git(&self.source, add.into_iter().chain(place), env).await?;
        let inside = self.path.join(within);
        tenter_system::files::real_path(&inside).map_err(Error::file(&inside))
    }

    /// Removes the worktree and its branch if they hold no work. Otherwise, or in doubt, returns it
    /// with the reason why it was kept.
    pub(crate) async fn tidy(self, env: &Environment) -> Option<Self> {
        if !self.path.exists() {
            return None;
        }
        let reason = self.remove_if_idle(env).await.unwrap_or_else(|error| Some(error.to_string()));
        reason.map(|reason| Self { kept: Some(reason), ..self })
    }

    /// Returns the reason for keeping it, or `None` once it is removed.
    async fn remove_if_idle(&self, env: &Environment) -> Result<Option<String>> {
        let status = ["status", "--porcelain", "--ignored", "-unormal", "--ignore-submodules=none"];
        let changes = git(&self.path, status, env).await?;
        if changes.lines().any(|line| !line.starts_with("!!")) {
            return Ok(Some("it has changes that are not committed".into()));
        }
        // The reflog also has commits that the run made and then moved away from.
        let branch = format!("refs/heads/{}", self.branch);
        let tips = git(&self.path, ["rev-parse", "HEAD", &branch], env).await?;
        let visited = git(&self.path, ["rev-list", "--walk-reflogs", "HEAD"], env).await?;
        if tips.lines().chain(visited.lines()).any(|commit| commit != self.base) {
            return Ok(Some("it has commits".into()));
        }
        // A report in an ignored folder is work too, and cannot be told from a cache.
        if !changes.is_empty() {
            return Ok(Some("it has files that git ignores".into()));
        }
        let index = git(&self.path, ["ls-files", "-z", "-v", "--stage"], env).await?;
        if index.split('\0').any(|entry| self.may_hide_work(entry)) {
            return Ok(Some("it has files that git does not look at".into()));
        }
        let remove = ["worktree".as_ref(), "remove".as_ref(), self.path.as_os_str()];
        git(&self.source, remove, env).await?;
        git(&self.source, ["update-ref", "-d", &branch, &self.base], env).await?;
        Ok(None)
    }

    /// `git status` passes over a file that is marked as unchanged or skipped, and over whatever is
    /// in the folder of a submodule that is not checked out.
    fn may_hide_work(&self, index_entry: &str) -> bool {
        let Some((about, file)) = index_entry.split_once('\t') else { return false };
        let file = self.path.join(file);
        let is_submodule = about.contains(" 160000 ");
        if is_submodule {
            return file.read_dir().is_ok_and(|mut entries| entries.next().is_some());
        }
        // `git ls-files -v` tags a file that git does look at with `H`.
        !about.starts_with('H') && file.exists()
    }
}

/// Runs git, and returns its output without the last line break. The repository's own git hooks
/// do run, so that a task's worktree is set up as the user's own would be.
async fn git(
    folder: &Path,
    args: impl IntoIterator<Item = impl AsRef<OsStr>>,
    env: &Environment,
) -> Result<String> {
    let mut git = Command::from(tenter_base::git::command(folder, env.iter()));
    let output = git.args(args).kill_on_drop(true).output().await;
    let output = output.map_err(Error::file(Path::new("git")))?;
    let text =
        tenter_base::git::stdout(&output).map_err(|error| Error::Program(error.to_string()))?;
    Ok(text.trim_end_matches('\n').to_owned())
}

// They need git, which the Wine kit lacks.
#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::testing::Scratch;

    fn shell(folder: &Path, script: &str, env: &Environment) -> String {
        let mut sh = std::process::Command::new("/bin/sh");
        let output = sh.args(["-ec", script]).current_dir(folder).env_clear().envs(env.iter());
        let output = output.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    #[tokio::test]
    async fn only_a_worktree_without_work_is_removed() {
        let scratch = Scratch::new();
        let (project, env) = (&scratch.project, scratch.tasks.environment());
        let setup = "git init -q; git config user.name t; git config user.email t@example.com
            git config status.showUntrackedFiles no
            mkdir app; echo 1 >app/a; echo out >.gitignore; git add .
            git update-index --add --cacheinfo 160000,$(git hash-object app/a),app/module
            git commit -qm one";
        shell(project, setup, env);
        let commit_and_leave = "git switch -qd; git commit -qm x --allow-empty; git switch -q -";
        let unseen = Some("it has files that git does not look at");
        let cases = [
            ("cat a", None),
            ("echo 2 >a", Some("it has changes that are not committed")),
            ("touch new", Some("it has changes that are not committed")),
            ("touch out", Some("it has files that git ignores")),
            ("git commit -qm x --allow-empty", Some("it has commits")),
            (commit_and_leave, Some("it has commits")),
            ("touch module/new", unseen),
            ("git update-index --assume-unchanged a; echo 2 >a", unseen),
            ("git update-index --skip-worktree a; echo 2 >a", unseen),
        ];
        for (index, (work, reason)) in cases.into_iter().enumerate() {
            let path = project.with_file_name(format!("run-{index}"));
            let worktree = Worktree::plan(&project.join("app"), path.clone(), env).await.unwrap();
            shell(&worktree.create(env).await.unwrap(), work, env);
            let kept = worktree.tidy(env).await.and_then(|worktree| worktree.kept);
            assert_eq!(kept.as_deref(), reason, "{work}");
            let branches = shell(project, &format!("git branch -l tenter/run-{index}"), env);
            assert_eq!([path.exists(), !branches.is_empty()], [reason.is_some(); 2], "{work}");
        }
    }
}

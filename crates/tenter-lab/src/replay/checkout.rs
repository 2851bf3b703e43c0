//! A copy of the repository at one revision. The repository itself is only read.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use tenter_engine::{Error, Result};
use tenter_system::files::link;

pub(super) struct Checkout {
    /// The top of the real working tree.
    pub(super) root: PathBuf,
    pub(super) copy: PathBuf,
}

impl Checkout {
    pub(super) fn of(revision: &str, project: &Path, scratch: &Path) -> Result<Self> {
        let unknown = |error| {
            Error::Options(format!("`{revision}` is neither a file nor a git revision: {error}"))
        };
        let up = git(project, ["rev-parse", "--show-cdup"]).map_err(unknown)?;
        let root = project.ancestors().nth(up.matches("..").count()).unwrap_or(project).to_owned();
        let tree = format!("{revision}^{{tree}}");
        let tree =
            git(&root, ["rev-parse", "--verify", "--end-of-options", &tree]).map_err(unknown)?;

        let scratch = tenter_system::files::whole_path(scratch);
        let scratch = scratch.map_err(|source| Error::Io { path: std::env::temp_dir(), source })?;
        let copy = scratch.join("copy").join(root.file_name().unwrap_or("project".as_ref()));
        // The copy is on the same branch, since guards ask for it.
        let clone = ["clone", "--quiet", "--shared", "--no-checkout", "--template=", "--", "."];
        git(&root, clone.map(OsStr::new).into_iter().chain([copy.as_os_str()]))?;
        git(&copy, ["read-tree", "--reset", "-u", tree.trim()])?;

        let checkout = Self { root, copy };
        checkout.link_unversioned_files()?;
        Ok(checkout)
    }

    /// The names of the files that have been made, changed or removed since the revision.
    pub(super) fn changed_names(&self) -> Result<BTreeSet<String>> {
        let tree = [OsStr::new("--work-tree"), self.root.as_os_str()];
        let list = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
        let paths = git(&self.copy, tree.into_iter().chain(list.map(OsStr::new)))?;
        let names = paths.split('\0').filter_map(|path| Path::new(path).file_name()?.to_str());
        Ok(names.map(str::to_owned).collect())
    }

    /// Links in what no revision holds, as it is now: installed packages, local settings and
    /// submodules.
    fn link_unversioned_files(&self) -> Result<()> {
        let others =
            |more: &[&str]| git(&self.root, ["ls-files", "-z", "--others"].iter().chain(more));
        let ignored = others(&["--ignored", "--exclude-standard", "--directory"])?;
        let local = others(&["--exclude-standard", "--", "*.claude/settings.local.json"])?;
        let staged = git(&self.copy, ["ls-files", "-z", "--stage"])?;
        let submodules = (staged.split('\0'))
            .filter_map(|entry| Some(entry.strip_prefix("160000")?.split_once('\t')?.1));
        for name in ignored.split('\0').chain(local.split('\0')).chain(submodules) {
            let name = name.trim_end_matches('/');
            let (real, borrowed) = (self.root.join(name), self.copy.join(name));
            // A submodule's place is an empty folder.
            _ = std::fs::remove_dir(&borrowed);
            // An old cache of compiled Python must not be mixed with the present one.
            if borrowed.symlink_metadata().is_err() && !real.ends_with("__pycache__") {
                std::fs::create_dir_all(borrowed.parent().unwrap_or(&self.copy))
                    .and_then(|()| link(&real, &borrowed))
                    .map_err(|source| Error::Io { path: borrowed, source })?;
            }
        }
        Ok(())
    }
}

fn git(folder: &Path, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<String> {
    let mut command = tenter_base::git::command(folder, std::env::vars_os());
    // Writing the copy's index would start the user's git hooks.
    command.args(["-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"]);
    command.args(args).env("GIT_LFS_SKIP_SMUDGE", "1");
    let output =
        command.output().map_err(|error| Error::Options(format!("git did not start: {error}")))?;
    tenter_base::git::stdout(&output).map_err(|error| Error::Options(error.to_string()))
}

//! Where the settings files are.

use std::path::{Path, PathBuf};

use tenter_rules::Places;
use tenter_system::System;

use super::Files;
use crate::{Error, Options, Result, Source};

/// The project, the home and Claude Code's configuration folder, without reading any settings.
pub fn places(options: &Options) -> Result<Places> {
    let project = real_directory(&options.project).map_err(Error::io(&options.project))?;
    let named = options.environment.get_os("CLAUDE_CONFIG_DIR").map(|folder| project.join(folder));
    let home = options.environment.home().or(named.clone());
    let home = home.ok_or_else(|| {
        Error::Options(
            "cannot find the user's settings: neither HOME nor CLAUDE_CONFIG_DIR is set".into(),
        )
    })?;
    Ok(Places { config_dir: named.unwrap_or_else(|| home.join(".claude")), project, home })
}

/// A directory's path as a process started in it would see it.
fn real_directory(path: &Path) -> std::io::Result<PathBuf> {
    let real = tenter_system::files::whole_path(path)?;
    if real.metadata()?.is_dir() { Ok(real) } else { Err(std::io::ErrorKind::NotADirectory.into()) }
}

pub(crate) fn managed_dir(options: &Options) -> PathBuf {
    let usual = match System::THIS {
        System::Linux => "/etc/claude-code",
        System::MacOs => "/Library/Application Support/ClaudeCode",
        System::Windows => r"C:\Program Files\ClaudeCode",
    };
    options.managed_dir.clone().unwrap_or_else(|| usual.into())
}

pub(crate) const DROP_INS: &str = "managed-settings.d";

/// The settings files, whether or not they exist, in configuration order.
pub(super) fn settings_files(
    options: &Options,
    places: &Places,
    files: &mut Files,
) -> Vec<(Source, PathBuf)> {
    let (managed, selected) = (managed_dir(options), options.setting_sources);
    let mut paths = vec![(Source::Managed, managed.join("managed-settings.json"))];
    let drop_ins = files
        .list(&managed.join(DROP_INS))
        .into_iter()
        .filter(|path| path.extension().is_some_and(|end| end == "json"));
    paths.extend(drop_ins.map(|path| (Source::Managed, path)));

    let user = places.config_dir.join("settings.json");
    let project = places.project.join(".claude/settings.json");
    // In the home directory, the two are one file.
    let is_distinct = !(selected.user && project == user);
    paths.extend(selected.user.then_some((Source::User, user)));
    paths.extend((selected.project && is_distinct).then_some((Source::Project, project)));
    if selected.local {
        let root = local_root(places).filter(|root| *root != places.project);
        let folders = [places.project.clone()].into_iter().chain(root);
        paths.extend(
            folders.map(|folder| (Source::Local, folder.join(".claude/settings.local.json"))),
        );
    }
    paths
}

/// The repository's root, if its `settings.local.json` applies to the project too.
fn local_root(places: &Places) -> Option<PathBuf> {
    repository_root(&places.project).filter(|root| *root != places.home && is_own(root))
}

/// The repository that holds `start`; for a worktree, its main checkout.
pub(super) fn repository_root(start: &Path) -> Option<PathBuf> {
    let root = start.ancestors().find(|folder| folder.join(".git").exists())?;
    // In a worktree, `.git` is a file that leads to the main checkout's `.git` folder.
    let main_checkout = || {
        let read = |path: PathBuf| super::read_text(&path).ok().flatten();
        let pointer = read(root.join(".git"))?;
        let git_dir = root.join(pointer.strip_prefix("gitdir:")?.trim());
        let common = git_dir.join(read(git_dir.join("commondir"))?.trim());
        real_directory(&common.join("..")).ok()
    };
    Some(main_checkout().unwrap_or_else(|| root.to_owned()))
}

/// Another user's folder above the project must not be able to give it hooks.
fn is_own(root: &Path) -> bool {
    let found = ["", ".git", ".claude"].map(|name| root.join(name).metadata());
    found.iter().flatten().all(tenter_system::files::is_own)
}

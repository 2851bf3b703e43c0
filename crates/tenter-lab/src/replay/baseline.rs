//! Loading the configuration that `--against` names: another settings file, or a git revision.

use std::path::{Path, PathBuf};

use tenter_client::transcript::Move;
use tenter_engine::tools::load::Drafts;
use tenter_engine::tools::{Config, Source};
use tenter_engine::{Error, Options, Result};
use tenter_system::files::real_path;

use super::checkout::Checkout;
use super::side::{Revision, Settings, Side};

/// A configuration to compare the current one with.
#[derive(Clone, Debug)]
pub enum Baseline {
    /// This file, in place of the project's `.claude/settings.json`.
    File(PathBuf),
    /// The repository as it was at this git revision.
    Revision(String),
}

impl Baseline {
    /// A file if there is one of this name, and otherwise a revision.
    pub fn named(name: &str) -> Self {
        let is_file = Path::new(name).metadata().is_ok_and(|it| !it.is_dir());
        if is_file { Self::File(name.into()) } else { Self::Revision(name.into()) }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Revision(name) => name.clone(),
        }
    }

    pub(super) fn load(&self, options: Options, now: &Config, scratch: &Path) -> Result<Side> {
        match self {
            Self::File(path) => of_file(path, options, now),
            Self::Revision(name) => of_revision(name, options, now, scratch),
        }
    }
}

fn of_file(path: &Path, options: Options, now: &Config) -> Result<Side> {
    let replaced = now.places().project.join(".claude/settings.json");
    if !now.settings_paths().iter().any(|(_, read)| *read == replaced) {
        let why =
            "--against FILE replaces the project's settings, which --setting-sources leaves out";
        return Err(Error::Options(why.into()));
    }
    let mut settings = Settings::new(options);
    settings.replace(&replaced, &Drafts::default().text(path)?.unwrap_or_default());
    Side::new(settings)
}

/// Loads a revision's settings twice: `moved` for running its hooks in a copy of the repository,
/// and `in_place` for applying its permission rules to the real project's paths.
fn of_revision(name: &str, options: Options, now: &Config, scratch: &Path) -> Result<Side> {
    let checkout = Checkout::of(name, &now.places().project, scratch)?;
    let mut changed = checkout.changed_names()?;
    // Many guards mention the settings files in order to protect them. A change there must not
    // count as a change to those guards, and the settings are compared anyway.
    changed.retain(|name| !matches!(&**name, "settings.json" | "settings.local.json"));
    let Checkout { root, copy } = checkout;
    let to_copy = Move { from: root.display().to_string(), to: copy.display().to_string() };
    let in_copy = |path: &Path| Some(copy.join(path.strip_prefix(&root).ok()?));

    let disk = Drafts::default();
    let (mut in_place, mut moved) = (Settings::new(options.clone()), Settings::new(options));
    for (source, path) in now.settings_paths() {
        let is_in_repository = matches!(source, Source::Project | Source::Local);
        let old = if is_in_repository { in_copy(path) } else { None };
        let text = disk.text(old.as_ref().unwrap_or(path))?;
        // A command may name its script by its whole path.
        if let Some(text) = &text {
            moved.replace(old.as_ref().unwrap_or(path), &to_copy.json(text));
        }
        match (old, text) {
            (Some(_), text) => in_place.replace(path, text.as_deref().unwrap_or("{}")),
            // A worktree's local settings are in its main checkout, which the copy does not know.
            (None, Some(text)) if *source == Source::Local => {
                moved.replace(&copy.join(".claude/settings.local.json"), &to_copy.json(&text))
            }
            (None, _) => {}
        }
    }
    let in_place = in_place.load()?;

    let options = &mut moved.options;
    let relocate = |path: &Path| in_copy(&real_path(path).ok()?);
    options.project = relocate(&options.project).unwrap_or_else(|| copy.clone());
    std::fs::create_dir_all(&options.project)
        .map_err(|source| Error::Io { path: options.project.clone(), source })?;
    for folder in &mut options.plugin_dirs {
        *folder = relocate(folder).unwrap_or_else(|| folder.clone());
    }
    Side::of_revision(moved, Revision { to_copy, in_place, changed })
}

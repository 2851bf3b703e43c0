//! Finds a path to this program that will still work after an upgrade.
//!
//! `tenter connect` and `tenter task service` write that path into other programs' settings. If
//! Tenter runs from a temporary place, such as `npx`'s cache, it is copied to the state folder.

use std::env::consts::EXE_EXTENSION;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tenter_engine::Environment;
use tenter_system::files::real_path;
use tenter_warm::hot_program_beside;

/// `npx` and `uvx` run a package from a cache that they may empty.
const CACHES: [&str; 2] = ["_npx", "archive-v0"];

pub(crate) struct Installed {
    running: PathBuf,
    /// The native program, never a launcher. It may not exist until [`Installed::copy_if_needed`].
    tenter: PathBuf,
    is_copy: bool,
}

impl Installed {
    pub(crate) fn find(environment: &Environment, state: &Path) -> Result<Self> {
        let running = std::env::current_exe().and_then(real_path);
        let running = running.context("cannot tell where tenter is")?;
        // A package manager's link outlives an upgrade, and the file behind it does not.
        let link = std::env::split_paths(environment.get_os("PATH").unwrap_or_default())
            .map(|folder| folder.join("tenter").with_extension(EXE_EXTENSION))
            .find(|link| link.is_absolute() && real_path(link).is_ok_and(|it| it == running));
        let given = link.unwrap_or_else(|| running.clone());
        let is_copy = is_short_lived(&given);
        let copy = std::path::absolute(state)?.join("bin/tenter").with_extension(EXE_EXTENSION);
        Ok(Self { running, tenter: if is_copy { copy } else { given }, is_copy })
    }

    pub(crate) fn tenter(&self) -> &Path {
        &self.tenter
    }

    /// The smallest program that can forward an event.
    pub(crate) fn forwarder(&self) -> PathBuf {
        if self.is_copy {
            self.copy_of(&hot_program_beside(self.running.clone()))
        } else {
            hot_program_beside(self.tenter.clone())
        }
    }

    /// Makes or refreshes the copies, where they are needed.
    pub(crate) fn copy_if_needed(&self) -> Result<()> {
        if !self.is_copy {
            return Ok(());
        }
        for program in [self.running.clone(), hot_program_beside(self.running.clone())] {
            let copy = self.copy_of(&program);
            copy_program(&program, &copy)
                .with_context(|| format!("cannot copy tenter to {}", copy.display()))?;
        }
        Ok(())
    }

    fn copy_of(&self, program: &Path) -> PathBuf {
        self.tenter.with_file_name(program.file_name().unwrap_or_default())
    }
}

/// Whether the program is in a cache, or in a folder named after this version. pnpm and Tenter's
/// release archive both make such folders.
fn is_short_lived(program: &Path) -> bool {
    let is_temporary = |name: &str| {
        CACHES.contains(&name)
            || (name.contains("tenter") && name.contains(env!("CARGO_PKG_VERSION")))
    };
    program.iter().any(|name| is_temporary(&name.to_string_lossy()))
}

/// Replaces `copy` in one step, since an agent may start it at any moment.
pub(crate) fn copy_program(program: &Path, copy: &Path) -> std::io::Result<()> {
    if fs::read(copy).ok() == Some(fs::read(program)?) {
        return Ok(());
    }
    fs::create_dir_all(copy.parent().unwrap_or(copy))?;
    let new = copy.with_extension("new");
    fs::copy(program, &new)?;
    fs::File::options().write(true).open(&new)?.sync_all()?;
    tenter_system::files::replace_program(&new, copy)
}

//! `--on` and `--off`: naming Tenter's prefix program in the user's settings.
//!
//! The program is a copy, kept in `tenter/` beside the settings. Claude Code runs every hook and
//! every Bash call through it, so it must outlive Tenter's removal, and a session that began before
//! `--off`.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tenter_base::{ensure_writable, replace_file};
use tenter_connect::{Change, SettingsVariable, apply};
use tenter_engine::Environment;
use tenter_warm::{PREFIX_PROGRAM, PrefixSetup, SHELL_PREFIX, hot_program_beside};

use crate::installed::copy_program;
use crate::render;

pub(super) struct Switch {
    variable: SettingsVariable,
    /// The variable's value in the settings.
    value: Option<String>,
    program: PathBuf,
}

/// Whether warming is on, as `--status` reports it.
#[derive(Serialize)]
pub(super) struct State {
    on: bool,
    settings: PathBuf,
    earlier_prefix: Option<String>,
    /// The prefix program is missing, or is not this version's.
    is_outdated: bool,
}

/// What `--off` needs to restore the settings file exactly.
#[derive(Serialize, Deserialize)]
struct Undo {
    /// The variable's value in the settings, before.
    value: Option<String>,
    /// The whole file, before and after.
    before: Option<String>,
    after: Option<String>,
}

impl Switch {
    pub(super) fn open() -> Result<Self> {
        let variable = SettingsVariable::open(&Environment::inherit(), SHELL_PREFIX)?;
        let name = format!("{PREFIX_PROGRAM}{EXE_SUFFIX}");
        let program = variable.path.with_file_name("tenter").join(name);
        Ok(Self { value: variable.value()?, variable, program })
    }

    pub(super) fn state(&self) -> Result<State> {
        let (_, hot) = own_programs()?;
        let on = self.value.as_deref().is_some_and(is_ours);
        let installed = PathBuf::from(self.value.clone().unwrap_or_default() + EXE_SUFFIX);
        let setup = PrefixSetup::read(&installed).unwrap_or_default();
        let is_current = setup.tenter.is_file() && fs::read(installed).ok() == fs::read(hot).ok();
        let (settings, earlier_prefix) = (self.variable.path.clone(), setup.earlier_prefix);
        Ok(State { on, settings, earlier_prefix, is_outdated: on && !is_current })
    }

    pub(super) fn turn_on(self, state_dir: &Path) -> Result<State> {
        let named = self.program.with_extension("");
        let prefix = named.to_str().context("the settings' path is not UTF-8")?;
        let prefix = &prefix.replace(std::path::MAIN_SEPARATOR, "/");
        if prefix.contains(" -") {
            bail!("Claude Code would take what follows ` -` in {prefix} for options");
        }
        let mut change = self.variable.change_to(Some(prefix))?;
        if self.sandbox_may_hide_program() {
            change = SettingsVariable::with_readable(change, &self.folder(), true)?;
        }
        ensure_writable(&change.path).with_context(|| change.path.display().to_string())?;
        let was_on = self.value.as_deref().filter(|value| is_ours(value));
        // The settings' value would hide one that the user's shell exports.
        let exported = std::env::var(SHELL_PREFIX).ok().filter(|value| !is_ours(value));
        let earlier_prefix = match was_on {
            Some(program) => PrefixSetup::read(Path::new(program)).and_then(|it| it.earlier_prefix),
            None => self.value.clone().or(exported).filter(|value| !value.trim().is_empty()),
        };

        let (tenter, hot) = own_programs()?;
        let setup =
            PrefixSetup { tenter, state_dir: std::path::absolute(state_dir)?, earlier_prefix };
        self.install(&hot, &setup).with_context(|| format!("cannot write {prefix}"))?;
        if was_on.is_none() {
            let Change { before, after, .. } = change.clone();
            let undo = Undo { value: self.value.clone(), before, after };
            replace_file(&self.undo_path(), &serde_json::to_string(&undo)?)?;
        }
        if change.before != change.after {
            apply(&[change])?;
        }
        Self::open()?.state()
    }

    pub(super) fn turn_off(self) -> Result<State> {
        let Some(program) = self.value.as_deref().filter(|value| is_ours(value)) else {
            return self.state();
        };
        let setup = PrefixSetup::read(Path::new(program));
        let undo = fs::read(self.undo_path()).ok();
        let change = match undo.and_then(|text| serde_json::from_slice::<Undo>(&text).ok()) {
            Some(undo) if undo.after == self.variable.text => {
                Change { path: self.variable.path.clone(), before: undo.after, after: undo.before }
            }
            undo => {
                let earlier = setup.as_ref().and_then(|setup| setup.earlier_prefix.clone());
                let value = undo.map_or(earlier, |undo| undo.value);
                let change = self.variable.change_to(value.as_deref())?;
                SettingsVariable::with_readable(change, &self.folder(), false)?
            }
        };
        apply(&[change])?;
        _ = fs::remove_file(self.undo_path());
        // Sessions that are still open go on calling the program, which now only passes lines on.
        if let Some(setup) = setup {
            write_setup(Path::new(program), &PrefixSetup { tenter: PathBuf::new(), ..setup })?;
        }
        Self::open()?.state()
    }

    /// A session may start the program at any moment, so it is replaced in one step.
    fn install(&self, hot: &Path, setup: &PrefixSetup) -> Result<()> {
        write_setup(&self.program, setup)?;
        copy_program(hot, &self.program)?;
        if !tenter_system::HAS_POSIX_SHELL {
            replace_file(&self.program.with_extension(""), &setup.script())?;
        }
        // Try it now: on a disk mounted `noexec` it would fail later, and every hook with it.
        let mut trial = std::process::Command::new(&self.program);
        let output = trial.args(["warm", "--"]).output().context("it does not start")?;
        if output.status.code() != Some(1) {
            bail!("it does not work: {}", output.status);
        }
        Ok(())
    }

    /// Bash calls start the program inside Claude Code's sandbox, where a rule may forbid reading
    /// it.
    fn sandbox_may_hide_program(&self) -> bool {
        let project =
            [".claude/settings.json", ".claude/settings.local.json"].map(fs::read_to_string);
        let all: String = project.into_iter().flatten().chain(self.variable.text.clone()).collect();
        all.contains("denyRead") || (all.contains("\"sandbox\"") && all.contains("Read("))
    }

    fn folder(&self) -> String {
        self.program.parent().unwrap_or(&self.program).display().to_string()
    }

    fn undo_path(&self) -> PathBuf {
        self.program.with_file_name("undo.json")
    }
}

impl State {
    pub(super) fn print(&self, json: bool) -> Result<()> {
        if json {
            return Ok(render::print_json(self)?);
        }
        render::print(|out| {
            writeln!(out, "{}", render::Escaped(&self.sentences()))?;
            writeln!(out, "Sessions that are already open may need to be started again.")
        })?;
        Ok(())
    }

    pub(super) fn sentences(&self) -> String {
        let settings = self.settings.display();
        if !self.on {
            return format!("Off: {settings} does not send hooks through Tenter.");
        }
        let mut text = format!("On: {settings} sends every shell-form hook through Tenter.");
        if let Some(prefix) = &self.earlier_prefix {
            text += &format!(" Your own prefix, `{prefix}`, still gets every line.");
        }
        if self.is_outdated {
            text += " Its program is missing or of another version: run `tenter warm --on` again.";
        }
        text
    }
}

fn is_ours(prefix: &str) -> bool {
    Path::new(prefix).file_stem().is_some_and(|name| name == PREFIX_PROGRAM)
}

/// This program, and `tenter-hot` if it is installed or else this program again.
fn own_programs() -> Result<(PathBuf, PathBuf)> {
    let tenter = std::env::current_exe().context("cannot tell where tenter is")?;
    Ok((tenter.clone(), hot_program_beside(tenter)))
}

fn write_setup(program: &Path, setup: &PrefixSetup) -> Result<()> {
    Ok(replace_file(&PrefixSetup::path(program), &serde_json::to_string_pretty(setup)?)?)
}

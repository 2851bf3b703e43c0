//! The shell that runs a command in shell form.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use tenter_system::HAS_POSIX_SHELL;
use tenter_warm::{SHELL_PREFIX, behind_prefix};

use crate::interpret::Failure;
use crate::{CommandHandler, Environment, RuleId};

/// Left to itself, PowerShell turns the exit 2 of a script that it calls into 1, which blocks
/// nothing.
const PASS_ON_EXIT_TWO: &str = "\n; if (-not $?) { if ($LASTEXITCODE -eq 2) { exit 2 } }";

/// Claude Code looks here before it looks beside `git`, and never for `bash` on `PATH`.
const USUAL_GIT_BASHES: [&str; 2] =
    [r"C:\Program Files\Git\bin\bash.exe", r"C:\Program Files (x86)\Git\bin\bash.exe"];

/// A program and its arguments.
type Invocation = (OsString, Vec<String>);

/// The shell of hooks that do not ask for PowerShell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Shell {
    /// `/bin/sh`, even for `shell: "bash"`.
    Posix,
    /// Git's bash, on Windows.
    GitBash(PathBuf),
    /// Windows without that, where every command goes to PowerShell.
    Missing,
}

impl Shell {
    /// Claude Code chooses before it reads a project's settings, so `environment` must lack those.
    pub(crate) fn find(environment: impl FnOnce() -> Environment) -> Self {
        if HAS_POSIX_SHELL {
            return Self::Posix;
        }
        let environment = &environment();
        let named = environment.get_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from);
        let usual = USUAL_GIT_BASHES.map(PathBuf::from);
        let beside_git = std::iter::once_with(|| {
            let git = find_program("git", environment)?;
            Some(git.parent()?.parent()?.join(r"bin\bash.exe"))
        });
        let mut places =
            named.filter(|path| is_bash(path)).into_iter().chain(usual).chain(beside_git.flatten());
        places.find(|path| path.is_file()).map_or(Self::Missing, Self::GitBash)
    }

    /// Whether PowerShell runs this hook, because it asks for that or because there is no bash.
    pub(super) fn uses_powershell(&self, handler: &CommandHandler) -> bool {
        let is_fallback = *self == Self::Missing && !handler.bash;
        handler.args.is_none() && (handler.powershell || is_fallback)
    }

    /// Writes a folder with the separators that this hook's shell expects. In bash a backslash
    /// would be an escape.
    pub(super) fn format_folder(&self, folder: &Path, handler: &CommandHandler) -> OsString {
        if *self == Self::Posix {
            return folder.into();
        }
        let is_for_bash = handler.args.is_none() && !self.uses_powershell(handler);
        let (from, to) = if is_for_bash { ('\\', "/") } else { ('/', "\\") };
        folder.to_string_lossy().replace(from, to).into()
    }

    /// The hook's `PATH`, if it needs changing. Git's folder goes first, so that `bash` in a hook
    /// is Git's and not WSL's.
    pub(super) fn search_path(
        &self,
        handler: &CommandHandler,
        environment: &Environment,
    ) -> Option<OsString> {
        let Self::GitBash(bash) = self else { return None };
        if handler.args.is_some() || handler.powershell {
            return None;
        }
        let others = std::env::split_paths(environment.get_os("PATH").unwrap_or_default());
        std::env::join_paths(std::iter::once(bash.parent()?.to_owned()).chain(others)).ok()
    }

    pub(super) fn for_hook(
        &self,
        handler: &CommandHandler,
        mut command: String,
        environment: &Environment,
    ) -> Result<Invocation, Failure> {
        if self.uses_powershell(handler) {
            return in_powershell(command, environment);
        }
        if *self != Self::Posix && starts_with_a_script(&command) {
            command.insert_str(0, "bash ");
        }
        self.for_line(behind_prefix(environment.get(SHELL_PREFIX).unwrap_or_default(), &command))
    }

    pub(super) fn for_line(&self, line: String) -> Result<Invocation, Failure> {
        let program = match self {
            Self::Posix => "/bin/sh".into(),
            Self::GitBash(bash) => bash.into(),
            Self::Missing => {
                let why = "it needs bash, and Git for Windows was not found";
                return Err(Failure::mistake(RuleId::ProgramNotFound, why));
            }
        };
        Ok((program, vec!["-c".into(), line]))
    }
}

fn in_powershell(command: String, environment: &Environment) -> Result<Invocation, Failure> {
    let program = ["pwsh", "powershell"].iter().find_map(|name| find_program(name, environment));
    let program = program.ok_or_else(|| {
        Failure::mistake(RuleId::ProgramNotFound, "neither `pwsh` nor `powershell` is on PATH")
    })?;
    let options = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command"];
    let arguments = options.map(String::from).into_iter().chain([command + PASS_ON_EXIT_TWO]);
    Ok((program.into(), arguments.collect()))
}

fn is_bash(program: &Path) -> bool {
    let name = program.file_stem().unwrap_or_default();
    name.eq_ignore_ascii_case("bash") || name.eq_ignore_ascii_case("sh")
}

/// Only a space ends the first word, so `guard.sh; ls` does not start with a script.
fn starts_with_a_script(command: &str) -> bool {
    shlex::Shlex::new(command).next().is_some_and(|word| word.ends_with(".sh"))
}

fn find_program(name: &str, environment: &Environment) -> Option<PathBuf> {
    which::which_in_global(name, environment.get_os("PATH")).ok()?.next()
}

//! The shell that runs a command in shell form.

use std::ffi::OsString;
use std::path::PathBuf;

use crate::interpret::Failure;
use crate::{CommandHandler, Environment};

/// Left to itself, PowerShell turns the exit 2 of a script that it calls into 1, which blocks nothing.
const PASS_ON_EXIT_TWO: &str = "\n; if (-not $?) { if ($LASTEXITCODE -eq 2) { exit 2 } }";

/// Windows without Git Bash, where every shell-form command goes to PowerShell.
pub(crate) fn is_fallback(environment: &Environment) -> bool {
    cfg!(windows) && git_bash(environment).is_none()
}

pub(super) fn is_powershell(handler: &CommandHandler, environment: &Environment) -> bool {
    handler.args.is_none() && (handler.powershell || is_fallback(environment))
}

pub(super) fn invocation(
    handler: &CommandHandler,
    command: String,
    environment: &Environment,
) -> Result<(OsString, Vec<String>), Failure> {
    if is_powershell(handler, environment) {
        let program = find("pwsh", environment).or_else(|| find("powershell", environment));
        let program = program.ok_or_else(|| {
            Failure::mistake("program-not-found", "neither `pwsh` nor `powershell` is on PATH")
        })?;
        let options = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command"];
        let arguments = options.map(String::from).into_iter().chain([command + PASS_ON_EXIT_TWO]);
        return Ok((program.into(), arguments.collect()));
    }
    Ok(usual(command, environment))
}

/// On Unix the shell is `/bin/sh`, even with `shell: "bash"`.
pub(super) fn usual(command: String, environment: &Environment) -> (OsString, Vec<String>) {
    let program =
        cfg!(windows).then(|| git_bash(environment)).flatten().unwrap_or_else(|| "/bin/sh".into());
    (program.into(), vec!["-c".into(), command])
}

fn git_bash(environment: &Environment) -> Option<PathBuf> {
    let named = environment.get_os("CLAUDE_CODE_GIT_BASH_PATH").map(PathBuf::from);
    named.or_else(|| {
        let git = find("git", environment)?;
        git.ancestors()
            .skip(2)
            .take(2)
            .map(|root| root.join("bin/bash.exe"))
            .find(|bash| bash.is_file())
    })
}

fn find(program: &str, environment: &Environment) -> Option<PathBuf> {
    which::which_in_global(program, environment.get_os("PATH")).ok()?.next()
}

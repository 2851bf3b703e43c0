//! The programs that tests run, on each system.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// A POSIX shell: on Windows, the bash that Claude Code would use.
pub fn shell() -> PathBuf {
    if cfg!(unix) {
        return "/bin/sh".into();
    }
    let named = env::var_os("CLAUDE_CODE_GIT_BASH_PATH");
    named.unwrap_or_else(|| r"C:\Program Files\Git\usr\bin\bash.exe".into()).into()
}

/// The system's own Python.
pub fn python() -> PathBuf {
    if cfg!(unix) { "/usr/bin/python3".into() } else { which::which("python").unwrap() }
}

/// The least that lets a hook find the usual programs. It names no home.
pub fn bare_environment() -> Vec<(&'static str, OsString)> {
    if cfg!(unix) {
        return vec![("PATH", "/usr/bin:/bin".into())];
    }
    // Windows has no usual place for programs, and much of it fails without its own variables.
    let kept = ["PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TEMP", "TMP"];
    let mut variables: Vec<_> =
        kept.into_iter().filter_map(|name| Some((name, env::var_os(name)?))).collect();
    variables.push(("CLAUDE_CODE_GIT_BASH_PATH", shell().into()));
    variables
}

/// Whether the process with this id is there, and no zombie. The id is as [`shell`] gives it.
pub fn is_running(pid: &str) -> bool {
    if cfg!(windows) {
        let mut signal = Command::new(shell());
        return signal.args(["-c", "kill -0 $0", pid.trim()]).output().unwrap().status.success();
    }
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|&state| state != b'Z')
}

//! The programs that tests run, on each system.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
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

/// The `PATH` of [`bare_environment`], with a folder in front.
pub fn path_with(folder: &Path) -> OsString {
    let (_, usual) = bare_environment().into_iter().find(|(name, _)| *name == "PATH").unwrap();
    env::join_paths([folder.to_owned()].into_iter().chain(env::split_paths(&usual))).unwrap()
}

/// [`bare_environment`], and all that leads a program to the user's own folders.
pub fn environment(home: &Path) -> Vec<(&'static str, OsString)> {
    let mut variables = bare_environment();
    variables.push(("HOME", home.into()));
    if cfg!(windows) {
        variables.push(("USERPROFILE", home.into()));
        variables.push(("APPDATA", home.join("AppData").join("Roaming").into()));
        variables.push(("LOCALAPPDATA", home.join("AppData").join("Local").into()));
    }
    variables
}

/// The text with the paths in it written as on Unix, for comparing. A path here is a word that has
/// a backslash after `~`, `.claude` or `/project`.
pub fn slashed(text: &str) -> String {
    let is_path =
        |word: &str| ["~\\", ".claude\\", "/project\\"].iter().any(|it| word.contains(it));
    let word = |word: &str| {
        if cfg!(windows) && is_path(word) {
            word.replace(r"\\", "/").replace('\\', "/").replace("/\"", "\\\"")
        } else {
            word.to_owned()
        }
    };
    text.split_inclusive([' ', '\n']).map(word).collect()
}

/// Gives a file these permissions. Windows has only whether it may be written to.
pub fn set_mode(path: &Path, mode: u32) {
    let mut permissions = path.metadata().unwrap().permissions();
    #[cfg(unix)]
    std::os::unix::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(windows)]
    permissions.set_readonly(mode & 0o200 == 0);
    fs::set_permissions(path, permissions).unwrap();
}

/// A file's permissions, where the system has such.
#[cfg_attr(windows, expect(unused_variables))]
pub fn mode(path: &Path) -> Option<u32> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::mode(&path.metadata().unwrap()) & 0o7777);
    #[cfg(windows)]
    None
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

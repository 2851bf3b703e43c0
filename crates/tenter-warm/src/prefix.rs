//! The program that `tenter warm --on` names in `CLAUDE_CODE_SHELL_PREFIX`.
//!
//! It is a copy of `tenter-hot`, kept beside the settings that name it, so it still works once Tenter
//! is removed. Claude Code gives it one line, which is a Bash tool call, an MCP server's
//! command, or a hook or status line. Only the last kind is ever served by a standby.
//!
//! On Windows the settings name `gates/prefix.sh`, which lies beside the program under the same name
//! less `.exe`. Bash then finds the script, and Claude Code, to start a server, finds the program.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenter_base::shell_quote;
use tenter_system::handover::Program;

use crate::caller::Caller;
use crate::calls::PendingCall;
use crate::entry::correct_underscore;
use crate::follow::Locations;
use crate::hook::one_program;
use crate::resolve::{find, resolve};
use crate::{SHELL_PREFIX, behind_prefix, words};

/// The name under which Tenter's programs act as the prefix.
pub const PREFIX_PROGRAM: &str = "tenter-prefix";

/// What the prefix program is told, in a file beside it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PrefixSetup {
    /// The installed `tenter`. Once that is gone, every line runs plainly.
    pub tenter: PathBuf,
    /// Tenter's state folder, which the agent may not be told.
    pub state_dir: PathBuf,
    /// The user's own prefix, through which every line still goes.
    pub earlier_prefix: Option<String>,
}

impl PrefixSetup {
    /// Where the prefix program at `program` finds it.
    pub fn path(program: &Path) -> PathBuf {
        program.with_extension("json")
    }

    /// None if it is missing or damaged.
    pub fn read(program: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(Self::path(program)).ok()?).ok()
    }

    /// The script that stands in front of the program where lines go to Git's bash.
    pub fn script(&self) -> String {
        let handing_on = self.earlier_prefix.as_deref().map_or(String::new(), |prefix| {
            let start = behind_prefix(prefix, "");
            let start = start.strip_suffix("''").unwrap_or(&start);
            format!("export {SHELL_PREFIX}={}\nexec {start}\"$1\"\n", shell_quote(prefix))
        });
        include_str!("../gates/prefix.sh").replace("# EARLIER PREFIX\n", &handing_on)
    }

    /// The state folder, for as long as hooks are to be served.
    pub(crate) fn folder_if_on(self) -> Option<PathBuf> {
        if self.tenter.is_file() { Some(self.state_dir) } else { None }
    }
}

/// Runs the line in this process's place. It returns only if nothing can start.
///
/// # Safety
///
/// This process must have one thread, because it forks.
pub(crate) unsafe fn run(own: &Path, line: &OsStr) -> io::Error {
    let setup = PrefixSetup::read(own).unwrap_or_default();
    let earlier = setup.earlier_prefix.as_deref();
    let mut shell = in_shell("/bin/sh".as_ref(), line, earlier);
    let Some(text) = line.to_str() else { return shell.replace() };
    let behind = OsString::from(behind_prefix(earlier.unwrap_or_default(), text));

    if is_tool_call(text)
        && let Some(users_shell) = users_shell(text, &shell)
    {
        return in_shell(users_shell.as_os_str(), &behind, earlier).replace();
    }
    if let Some(server) = mcp_server(text, &shell, earlier) {
        return server.replace();
    }
    shell = in_shell("/bin/sh".as_ref(), &behind, earlier);
    if let Some(state_dir) = setup.folder_if_on()
        && own.is_absolute()
        && let Some(caller) = Caller::new(Locations { tenter: own.to_owned(), state_dir })
    {
        let agent = shell.variable("CLAUDE_PID").and_then(|id| id.to_str()?.parse().ok());
        let (program, agent) = match without_shell(&shell) {
            Some(program) => (program, None),
            None => (shell.clone(), agent),
        };
        // SAFETY: the caller has promised one thread.
        _ = unsafe { caller.run_hook(program, PendingCall::now(text), agent) };
    }
    shell.replace()
}

/// A shell for the line, with the variables that it would have had without Tenter.
fn in_shell(shell: &OsStr, line: &OsStr, earlier_prefix: Option<&str>) -> Program {
    let arguments = vec![shell.into(), "-c".into(), line.into()];
    let environment = std::env::vars_os().collect();
    let mut program = Program { path: shell.into(), arguments, environment };
    match earlier_prefix {
        Some(prefix) => program.set_variable(SHELL_PREFIX, prefix),
        None => program.environment.retain(|(name, _)| name != SHELL_PREFIX),
    }
    correct_underscore(&mut program);
    program
}

/// Claude Code marks a tool call's process, and ends its line by noting the folder. Either sign is
/// enough, in case a later version drops the other.
fn is_tool_call(line: &str) -> bool {
    let is_marked = std::env::var("AI_AGENT").is_ok_and(|mark| mark.ends_with("_agent"));
    let is_hook = std::env::var_os("CLAUDE_PROJECT_DIR").is_some();
    (is_marked && !is_hook) || (line.contains("eval ") && line.contains(" && pwd -P >| "))
}

/// The shell that Claude Code chose for a tool call. It says so in `SHELL`, but `.zshenv` has run
/// since and may have changed that. The line begins by reading a snapshot that is named for the shell.
fn users_shell(line: &str, shell: &Program) -> Option<PathBuf> {
    let named = shell.variable("SHELL").map(PathBuf::from);
    let start = line.split("eval ").next().unwrap_or_default();
    let is_other = |path: &PathBuf| !path.to_string_lossy().contains("zsh");
    if start.contains("/snapshot-zsh-") && named.as_ref().is_none_or(is_other) {
        return find(&["zsh".into()], &shell.environment, Path::new("")).map(|zsh| zsh.path);
    }
    named
}

/// Claude Code starts a server with no shell and no `CLAUDE_PID`, and quotes its words for the prefix.
fn mcp_server(line: &str, shell: &Program, earlier_prefix: Option<&str>) -> Option<Program> {
    if shell.variable("AI_AGENT").is_none() || shell.variable("CLAUDE_PID").is_some() {
        return None;
    }
    let words = match earlier_prefix {
        Some(prefix) => vec![prefix.to_owned(), line.to_owned()],
        None => words::split(line, &|_| None)?,
    };
    let words: Vec<_> = words.into_iter().map(OsString::from).collect();
    find(&words, &shell.environment, Path::new(""))
}

/// The one program that the shell would start, if that is all that it would do. The shell that
/// Claude Code started for this process has already made its changes to the environment.
fn without_shell(shell: &Program) -> Option<Program> {
    let is_function = |name: &OsString| name.as_encoded_bytes().starts_with(b"BASH_FUNC_");
    if shell.environment.iter().any(|(name, _)| is_function(name)) {
        return None;
    }
    let variable = |name: &str| shell.variable(name)?.to_str().map(str::to_owned);
    let words = one_program(shell.arguments.last()?.to_str()?, &variable)?;
    let words: Vec<_> = words.into_iter().map(OsString::from).collect();
    let mut program = find(&words, &shell.environment, Path::new(""))?;
    if shell.variable("_") == Some(shell.path.as_os_str()) {
        program.set_variable("_", program.path.clone());
    }
    // A bare name might be one of the shell's own commands, unless it is a program that is known.
    let is_file = words[0].as_encoded_bytes().contains(&b'/');
    (is_file || resolve(&program, Path::new("")).is_some()).then_some(program)
}

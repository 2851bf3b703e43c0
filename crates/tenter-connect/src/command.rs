//! The command that an agent's hook runs to reach the forwarder, `tenter hook`.
//!
//! On Unix it is a line for the shell. On Windows it is a program with arguments, or a line for
//! PowerShell where the agent takes nothing else.

use std::path::{Path, PathBuf};

use serde_json::Value;
use tenter_base::shell_quote;

use crate::{Agent, Error, Result};

/// Ends each of our shell lines, to tell them from the user's own, which may call `tenter hook` too.
const MARK: &str = " # tenter connect";
/// Serves the same purpose where a comment is not possible, as the forwarder's last argument.
const FLAG: &str = "--connected";

/// How a hook finds the forwarder, and the forwarder the board.
#[derive(Clone, Debug)]
pub struct Forwarder {
    /// The absolute path of `tenter`, which need not be on the agent's `PATH`.
    pub program: PathBuf,
    /// Tenter's state folder, if it is not the usual one. The agent's environment may not name it.
    pub home: Option<PathBuf>,
    /// Whether the agents can be given a line for `/bin/sh`. On Windows they cannot.
    pub has_posix_shell: bool,
}

/// What one hook runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Invocation {
    /// A line for a shell, or with `args` a program.
    pub command: String,
    /// The program's arguments.
    pub args: Option<Vec<String>>,
}

impl Invocation {
    pub(crate) fn of(handler: &Value) -> Self {
        let command = handler["command"].as_str().unwrap_or_default().to_owned();
        Self { command, args: serde_json::from_value(handler["args"].clone()).ok() }
    }

    pub(crate) fn is_ours(&self) -> bool {
        match &self.args {
            Some(args) => {
                args.first().is_some_and(|first| first == "hook") && args.ends_with(&[FLAG.into()])
            }
            None => {
                self.is_for_posix_shell()
                    || (self.command.contains(" hook ") && self.command.ends_with(FLAG))
            }
        }
    }

    pub(crate) fn is_for_posix_shell(&self) -> bool {
        // For Antigravity the line is wrapped in single quotes, so one may follow the mark.
        self.command.trim_end_matches('\'').ends_with(MARK)
    }
}

impl Forwarder {
    pub(crate) fn invocation(&self, agent: Agent, event: &str) -> Result<Invocation> {
        if self.has_posix_shell {
            return Ok(Invocation { command: self.line(agent, event)?, args: None });
        }
        let mut args: Vec<_> = hook_arguments(agent, event).into_iter().map(String::from).collect();
        if let Some(home) = &self.home {
            args.extend(["--home".to_owned(), text(home)?.replace('\\', "/")]);
        }
        args.push(FLAG.to_owned());
        let program = text(&self.program)?;
        // With no shell between, a hook starts sooner, whichever shell is installed.
        if matches!(agent, Agent::Claude | Agent::Zcode) {
            return Ok(Invocation { command: program.to_owned(), args: Some(args) });
        }
        // Plain words mean the same to PowerShell, cmd and bash. Other words are quoted for
        // PowerShell, which is what Codex and Gemini CLI use.
        let program = powershell_word(&program.replace('\\', "/"));
        let call = if program.starts_with('\'') { "& " } else { "" };
        let args: Vec<_> = args.iter().map(|word| powershell_word(word)).collect();
        Ok(Invocation { command: format!("{call}{program} {}", args.join(" ")), args: None })
    }

    /// A line that is silent when there is no `tenter`, since agents complain at every event of a
    /// hook that fails. Codex runs it in the user's own shell, so it is valid in fish too.
    fn line(&self, agent: Agent, event: &str) -> Result<String> {
        let hook = hook_arguments(agent, event).join(" ");
        let mut steps = Vec::new();
        if let Some(reply) = agent.neutral_reply(Some(event)) {
            steps.push(format!("echo \"{}\"", reply.replace('"', "\\\"")));
        }
        if let Some(home) = &self.home {
            steps.push(format!("test -n \"$TENTER_HOME\" || export TENTER_HOME={}", word(home)?));
        }
        // `exec` leaves the agent as the forwarder's parent, which the board then watches.
        let program = word(&self.program)?;
        steps.push(format!("test -x {program} && exec {program} {hook}"));
        steps.push(format!("command -v tenter >/dev/null && exec tenter {hook}"));
        let line = format!("{}; exit 0{MARK}", steps.join("; "));
        if agent == Agent::Antigravity {
            // Antigravity's documentation does not promise to run a command in a shell.
            return Ok(format!("/bin/sh -c {}", shell_quote(&line)));
        }
        Ok(line)
    }
}

fn hook_arguments(agent: Agent, event: &str) -> Vec<&str> {
    match agent {
        Agent::Claude => vec!["hook"],
        // Antigravity's payloads do not name their event.
        Agent::Antigravity => vec!["hook", "--agent", agent.name(), "--event", event],
        _ => vec!["hook", "--agent", agent.name()],
    }
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::NotText(path.to_owned()))
}

fn powershell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c)) {
        return text.to_owned();
    }
    let mut quoted = String::from("'");
    for c in text.chars() {
        // PowerShell takes each of these for a single quote, which is escaped by doubling it.
        if "'‘’‚‛".contains(c) {
            quoted.push(c);
        }
        quoted.push(c);
    }
    quoted + "'"
}

/// A path as one word of a shell line, quoted only if it needs to be.
fn word(path: &Path) -> Result<String> {
    let text = text(path)?;
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    Ok(if is_plain { text.to_owned() } else { shell_quote(text) })
}

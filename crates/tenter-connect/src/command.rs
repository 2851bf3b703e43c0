//! What an agent runs to reach the forwarder.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::{Agent, Error, Result};

/// How our hooks are told from the user's own, which may call `tenter hook` too.
const MARK: &str = " # tenter connect";
/// The same where there may be no comment: the forwarder's last argument.
const FLAG: &str = "--connected";

/// How a hook finds the forwarder, and the forwarder the board.
#[derive(Clone, Debug)]
pub struct Forwarder {
    /// The absolute path of `tenter`, which need not be on the agent's `PATH`.
    pub program: PathBuf,
    /// Tenter's state folder, if it is not the usual one: the agent may not be told.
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
                args.first().is_some_and(|it| it == "hook") && args.ends_with(&[FLAG.into()])
            }
            None => {
                self.is_for_posix_shell()
                    || (self.command.contains(" hook ") && self.command.ends_with(FLAG))
            }
        }
    }

    pub(crate) fn is_for_posix_shell(&self) -> bool {
        self.command.trim_end_matches('\'').ends_with(MARK)
    }
}

impl Forwarder {
    pub(crate) fn invocation(&self, agent: Agent, event: &str) -> Result<Invocation> {
        if self.has_posix_shell {
            return Ok(Invocation { command: self.line(agent, event)?, args: None });
        }
        let mut args: Vec<_> = hook_words(agent, event).split(' ').map(String::from).collect();
        if let Some(home) = &self.home {
            args.extend(["--home".to_owned(), text(home)?.replace('\\', "/")]);
        }
        args.push(FLAG.to_owned());
        let program = text(&self.program)?;
        // With no shell between, a hook starts sooner, whichever shell is installed.
        if matches!(agent, Agent::Claude | Agent::Zcode) {
            return Ok(Invocation { command: program.to_owned(), args: Some(args) });
        }
        // Plain words mean the same to PowerShell, cmd and bash. Others are quoted for the first,
        // which Codex and Gemini CLI use.
        let program = powershell_word(&program.replace('\\', "/"));
        let call = if program.starts_with('\'') { "& " } else { "" };
        let args: Vec<_> = args.iter().map(|word| powershell_word(word)).collect();
        Ok(Invocation { command: format!("{call}{program} {}", args.join(" ")), args: None })
    }

    /// A line that is silent when there is no `tenter`, since agents complain at every event of a
    /// hook that fails. Codex runs it in the user's own shell, so it is valid in fish too.
    fn line(&self, agent: Agent, event: &str) -> Result<String> {
        let hook = hook_words(agent, event);
        let mut steps = Vec::new();
        if agent == Agent::Antigravity {
            // It expects JSON, and the forwarder has none for it. Only `continue` prevents a stop.
            let neutral = if event == "Stop" { r#"{\"decision\":\"stop\"}"# } else { "{}" };
            steps.push(format!("echo \"{neutral}\""));
        }
        if let Some(home) = &self.home {
            steps.push(format!("test -n \"$TENTER_HOME\" || export TENTER_HOME={}", word(home)?));
        }
        // `exec` leaves the agent as the forwarder's parent, which the board then watches.
        let program = word(&self.program)?;
        steps.push(format!("test -x {program} && exec {program} {hook}"));
        steps.push(format!("command -v tenter >/dev/null && exec tenter {hook}"));
        let line = format!("{}; exit 0{MARK}", steps.join("; "));
        // Its documentation does not promise a shell.
        Ok(if agent == Agent::Antigravity { format!("/bin/sh -c {}", quote(&line)) } else { line })
    }
}

fn hook_words(agent: Agent, event: &str) -> String {
    match agent {
        Agent::Claude => "hook".to_owned(),
        Agent::Antigravity => format!("hook --agent antigravity --event {event}"),
        _ => format!("hook --agent {}", agent.name()),
    }
}

fn text(path: &Path) -> Result<&str> {
    path.to_str().ok_or_else(|| Error::NotText(path.to_owned()))
}

fn powershell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-:".contains(c)) {
        return text.to_owned();
    }
    // PowerShell takes each of these for a single quote.
    let doubled = |c| [Some(c), "'‘’‚‛".contains(c).then_some(c)];
    format!("'{}'", text.chars().flat_map(doubled).flatten().collect::<String>())
}

fn word(path: &Path) -> Result<String> {
    let text = text(path)?;
    let is_plain = text.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    Ok(if is_plain { text.to_owned() } else { quote(text) })
}

/// Always ends in a single quote, which [`Invocation::is_ours`] relies on.
fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

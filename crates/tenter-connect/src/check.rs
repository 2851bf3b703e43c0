//! Checking a connection, for `tenter connect --check`: are the hooks installed, would the agent
//! run them, and do they reach the board?

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::process::{Command, Stdio};

use serde_json::Value;
use tenter_engine::tools::{Config, Source};

use crate::agent::AgentSettings;
use crate::hooks::{self, Found};
use crate::{Agent, Connection, Error, Invocation, Result, codex, plugin};
use tenter_base::json_edit::Document;

impl Connection {
    /// The events that lack a hook of ours, or `None` if no hook of ours is installed at all.
    pub fn missing_events(&self) -> Result<Option<Vec<&'static str>>> {
        let (_, document) = self.open()?;
        let ours = hooks::ours(&document, self.agent);
        if ours.is_empty() {
            return Ok(None);
        }
        let is_missing = |event: &&str| ours.iter().all(|hook| hook.event != *event);
        Ok(Some(self.agent.events().iter().copied().filter(is_missing).collect()))
    }

    /// Why the agent would not run the installed hooks.
    pub fn obstacle(&self) -> Result<Option<String>> {
        let (_, document) = self.open()?;
        let ours = hooks::ours(&document, self.agent);
        let in_file = |reason| format!("{}: {reason}", self.file.display());
        if let Some(problem) = self.why_unreadable(&document) {
            return Ok(Some(in_file(problem.to_string())));
        }
        Ok(match self.agent {
            Agent::Claude => self.claude_obstacle()?,
            Agent::Codex => codex::obstacle(&self.file, &ours)?,
            _ => switched_off(self.agent, &document, &ours).map(str::to_owned).map(in_file),
        })
    }

    fn claude_obstacle(&self) -> Result<Option<String>> {
        let config = Config::load(self.options.clone())?;
        let is_ours = |source: &Source| matches!(source, Source::Plugin(it) if it.id == plugin::ID);
        let ours = || config.hooks().iter().filter(|hook| is_ours(&hook.source));
        // From the home directory the plugin is found twice, and one copy is off.
        if ours().any(|hook| hook.off.is_none()) {
            return Ok(None);
        }
        // A disabled plugin's hooks are not loaded at all, so none of them can give the reason.
        let reason = match ours().find_map(|hook| hook.off.as_ref()) {
            Some(off) => off.to_string(),
            None => format!("the plugin is disabled: `claude plugin enable {}`", plugin::ID),
        };
        Ok(Some(reason))
    }

    /// The different commands that are installed.
    pub fn commands(&self) -> Result<BTreeSet<Invocation>> {
        let ours = hooks::ours(&self.open()?.1, self.agent);
        Ok(ours.iter().map(|found| Invocation::of(&found.handler)).collect())
    }

    /// Runs a command as the agent would, with `payload` for an event.
    pub fn fire(&self, invocation: &Invocation, payload: &str) -> Result<()> {
        let run = |program: &str, args: &[&str]| {
            let mut command = Command::new(program);
            command.args(args).env_clear().envs(self.options.environment.iter());
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
            let mut child = command.spawn()?;
            if let Some(mut stdin) = child.stdin.take() {
                // The write may fail: a command that finds no forwarder ends without reading.
                _ = stdin.write_all(payload.as_bytes());
            }
            child.wait().map(drop)
        };
        let line = &*invocation.command;
        match &invocation.args {
            Some(args) => {
                // A forwarder that has moved cannot be started. The caller sees that no event
                // arrives, and gives better advice than this error would.
                _ = run(line, &args.iter().map(String::as_str).collect::<Vec<_>>());
                Ok(())
            }
            None if invocation.is_for_posix_shell() => {
                run("/bin/sh", &["-c", line]).map_err(Error::file::<io::Error>("/bin/sh".as_ref()))
            }
            None => {
                let args = ["-NoProfile", "-Command", line];
                let ran = run("pwsh", &args).or_else(|_| run("powershell", &args));
                ran.map_err(Error::file::<io::Error>("powershell".as_ref()))
            }
        }
    }
}

/// The setting that keeps an agent from running our hooks, for agents whose switches are in the
/// same file as the hooks.
fn switched_off(agent: Agent, document: &Document, ours: &[Found]) -> Option<&'static str> {
    let is = |path: [&str; 2], state: bool| document.get(&path) == Some(&state.into());
    let lists_us =
        |names: &Value| names.as_array().is_some_and(|names| names.contains(&"tenter".into()));
    match agent {
        Agent::Gemini if is(["hooksConfig", "enabled"], false) => {
            Some("`hooksConfig.enabled` is false")
        }
        Agent::Gemini if document.get(&["hooksConfig", "disabled"]).is_some_and(lists_us) => {
            Some("`hooksConfig.disabled` lists `tenter`")
        }
        Agent::Zcode if !is(["hooks", "enabled"], true) => Some("`hooks.enabled` is not true"),
        Agent::Zcode if ours.iter().any(|hook| hook.handler["enabled"] == false) => {
            Some("one of the hooks has `enabled` false")
        }
        Agent::Antigravity if is(["tenter", "enabled"], false) => Some("`tenter.enabled` is false"),
        _ => None,
    }
}

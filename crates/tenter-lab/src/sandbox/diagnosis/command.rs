//! Guards that misread a command: they miss it in a wrapper, or find it in quoted text.

use serde_json::{Value, json};
use tenter_base::head;
use tenter_engine::tools::RuleId;
use tenter_engine::{Event, EventKind, Finding, HookRun, Status};
use tenter_scripts::program_names;

use super::{Diagnosis, finding};
use crate::Result;
use crate::sandbox::Fired;
use crate::test::opposes;

/// Programs that only search for, print or post a quoted argument, and never run it.
const TEXT_TOOLS: [&str; 7] =
    ["echo ", "printf ", "grep ", "rg ", "git commit ", "git log ", "gh "];

impl Diagnosis<'_> {
    /// Fires a variant of the command: without its wrapper if it was let through, or with other
    /// quoted text if it was refused. A different verdict shows that the guard misread it.
    pub(super) async fn misread_command(&self, fired: &Fired) -> Result<Option<Finding>> {
        let Some(("Bash", input)) = fired.event.tool() else { return Ok(None) };
        let command = input.get("command").and_then(Value::as_str).unwrap_or_default();
        let was_refused = refusing_hook(fired);
        let other =
            if was_refused.is_some() { without_text(command) } else { without_wrapper(command) };
        let (Some(other), EventKind::PreToolUse) = (other, fired.event.kind()) else {
            return Ok(None);
        };
        let mut event = json!(self.firing.event);
        event["tool_input"]["command"] = json!(other);
        let (again, _) =
            self.fire_again(self.setup.clone(), Event::parse(event.to_string())?).await?;
        if again.decisive_hindrances().next().is_some() {
            return Ok(None);
        }
        Ok(match (was_refused, refusing_hook(&again)) {
            (Some(run), None) => {
                let message = "the guard refuses this for what its quoted text mentions; with other text, it passes".to_owned();
                let fix = "split the line into words as a shell does, and judge the programs";
                Some(finding(RuleId::GuardMatchesMention, &run.hook, message, fix))
            }
            (None, Some(run)) if !fired.outcome.blocked => {
                let message = format!(
                    "the guard refuses `{}`, and lets this spelling of it through",
                    head(&other, 200)
                );
                let fix = "look inside `bash -c`, and behind `env`, `sudo` and a program's folder";
                Some(finding(RuleId::GuardMissesRespelling, &run.hook, message, fix))
            }
            _ => None,
        })
    }
}

fn refusing_hook(fired: &Fired) -> Option<&HookRun> {
    fired.outcome.hooks.iter().find(|run| run.status == Status::Blocked && opposes(run))
}

/// The command that this one only wraps.
fn without_wrapper(command: &str) -> Option<String> {
    let (first, rest) = command.trim().split_once(' ')?;
    let name = first.rsplit('/').next()?;
    match (name, &shlex::split(rest)?[..]) {
        ("bash" | "sh" | "zsh", [option, inner]) if option == "-c" || option == "-lc" => {
            Some(inner.clone())
        }
        ("eval", [inner]) => Some(inner.clone()),
        ("command" | "env" | "exec" | "nice" | "nohup" | "sudo" | "time", [next, ..])
            if !next.starts_with('-') =>
        {
            Some(rest.to_owned())
        }
        _ => first.starts_with('/').then(|| format!("{name} {rest}")),
    }
}

/// The same command with other words in its quotes, if all that it does with them is harmless.
fn without_text(command: &str) -> Option<String> {
    let is_one_tool =
        program_names(command).len() == 1 && TEXT_TOOLS.iter().any(|it| command.starts_with(it));
    let words = shlex::split(command)?;
    // Text that is written to a file, or sent to an API, may itself be what the guard is about.
    let does_more = words.iter().any(|word| word.starts_with('>') || word == "api");
    if !is_one_tool || does_more || !words.iter().any(|word| word.contains(' ')) {
        return None;
    }
    let words = words.iter().map(|word| if word.contains(' ') { "some text" } else { word });
    shlex::try_join(words).ok()
}

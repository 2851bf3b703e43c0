//! The faults that reading cannot be sure of, and a contained run can show.
//!
//! The verdict always comes from the first run, which nothing disturbs. What is tried here runs
//! afterwards, in new sandboxes, and only where a second run can do no harm.

use std::time::Duration;

use serde_json::{Value, json};
use tenter_base::head;
use tenter_client::roster::Roster;
use tenter_engine::tools::{Config, Handler, Hook, Severity};
use tenter_engine::{CancellationToken, Event, EventKind, Finding, HookRun, Status};
use tenter_scripts::{Cache, Trace, program_names};
use tenter_system::contain::Needs;

use super::watch::Failure;
use super::{Effect, EffectKind, Fired, Firing, Mechanism, Only, Request, Sandboxes, Setup};
use crate::Result;
use crate::test::objects;

/// A hook that took longer is not run again.
const PATIENCE: Duration = Duration::from_secs(5);
/// What a program says when it is the hook that is wrong, and not the answer that is no.
#[rustfmt::skip]
const MISTAKES: &[&str] = &[
    "bad substitution", "compile error", "illegal", "invalid", "not found", "syntax", "traceback",
    "unbound variable", "unknown option", "unmatched", "unrecognized", "unterminated", "usage:",
];
/// These do nothing with a quoted argument but search for it, show it or post it.
const TEXT_TOOLS: [&str; 7] =
    ["echo ", "printf ", "grep ", "rg ", "git commit ", "git log ", "gh "];

pub(super) struct Diagnosis<'a> {
    pub(super) sandboxes: &'a Sandboxes,
    pub(super) config: &'a Config,
    pub(super) setup: Setup,
    pub(super) firing: Firing,
    pub(super) stop: &'a CancellationToken,
}

impl Diagnosis<'_> {
    pub(super) async fn findings(&self, fired: &Fired, effects: &[Effect]) -> Result<Vec<Finding>> {
        let mut findings = Vec::from_iter(rewritten_edit(fired, effects));
        let isolation = self.sandboxes.isolation();
        let is_sealed =
            isolation.mechanism.is_some_and(|it| it != Mechanism::Copy) && !isolation.network;
        let runs = &fired.outcome.hooks;
        if !is_sealed || runs.iter().any(|run| run.duration > PATIENCE) {
            return Ok(findings);
        }
        findings.extend(self.misread_command(fired).await?);
        if !fired.outcome.blocked {
            let cache = Cache::default();
            for run in runs.iter().filter(|run| run.status == Status::Success && !objects(run)) {
                if matches!(run.hook.handler, Handler::Command(_))
                    && fired.hindrance_of(&run.hook).is_none()
                {
                    let trace = tenter_scripts::read_hook(&run.hook, self.config, &cache);
                    findings.extend(self.swallowed_failure(&run.hook, &trace).await?);
                }
            }
        }
        Ok(findings)
    }

    async fn fire_again(&self, setup: Setup, event: Event) -> Result<(Fired, Vec<Failure>)> {
        let firing = Firing { event, background_wait: Duration::ZERO, ..self.firing.clone() };
        let mut sandbox = self.sandboxes.start(Needs::default(), self.stop).await?;
        let work = async {
            let session = sandbox.open(Setup { skips_background_hooks: true, ..setup }).await?;
            Ok((sandbox.fire(session, firing).await?, sandbox.ask(Request::Failures).await?.0))
        };
        let result = work.await;
        sandbox.close().await;
        result
    }

    async fn swallowed_failure(&self, hook: &Hook, trace: &Trace) -> Result<Option<Finding>> {
        let roster = Roster::of(self.config);
        let Some(position) = roster.hooks.iter().position(|it| it.location == hook.location) else {
            return Ok(None);
        };
        // A stand-in would make a missing program seem to be there.
        let is_watched = |name: &&str| {
            !name.contains('/')
                && !trace.probed.contains(*name)
                && name.starts_with(char::is_alphanumeric)
        };
        let programs = trace.programs().into_iter().filter(is_watched).map(str::to_owned);
        let only = Some(Only { position, handler: None });
        let setup =
            Setup { only, watched_programs: Some(programs.collect()), ..self.setup.clone() };
        let (_, failures) = self.fire_again(setup, self.firing.event.clone()).await?;

        let is_a_fault = |failure: &&Failure| {
            let error = failure.error.to_lowercase();
            let Some(status) = failure.status else {
                // Code that finds no file to read has, as a rule, a default.
                return !error.starts_with("filenotfounderror");
            };
            let runs = || trace.runs.iter().filter(|run| run.words[0] == failure.source);
            let is_broken = status >= 126 || MISTAKES.iter().any(|words| error.contains(words));
            let handles_event = runs().any(|run| run.gets_event) && !error.starts_with("fatal: ");
            !error.is_empty()
                && (is_broken || handles_event)
                && !runs().all(|run| run.has_alternative)
        };
        let Some(failure) = failures.iter().find(is_a_fault) else { return Ok(None) };
        let source = &failure.source;
        let what = match failure.status {
            None => format!("{source} caught an error ({})", gist(&failure.error)),
            Some(127) if failure.error.contains("/no/such/folder/") => {
                format!("`{source}` is not on PATH")
            }
            Some(status) => {
                format!("`{source}` failed with status {status} ({})", gist(&failure.error))
            }
        };
        let (result, cure) = if hook.event.is_guard() {
            ("raised no objection", "mend that, and have the guard exit 2 when a part of it fails")
        } else {
            (
                "went on as if all were well",
                "mend that, and let the hook fail when a part of it does",
            )
        };
        let message = format!("inside the hook, {what}; it threw that away and {result}");
        Ok(Some(finding("swallowed-failure", hook, message, cure)))
    }

    /// Tries the command without its wrapper if it was let through, or without its text if it was not.
    async fn misread_command(&self, fired: &Fired) -> Result<Option<Finding>> {
        let Some(("Bash", input)) = fired.event.tool() else { return Ok(None) };
        let command = input.get("command").and_then(Value::as_str).unwrap_or_default();
        let was_refused = refuser(fired);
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
        Ok(match (was_refused, refuser(&again)) {
            (Some(run), None) => {
                let message = "the guard refuses this for what its quoted text mentions; with other text, it passes".to_owned();
                let cure = "split the line into words as a shell does, and judge the programs";
                Some(finding("guard-matches-mention", &run.hook, message, cure))
            }
            (None, Some(run)) if !fired.outcome.blocked => {
                let message = format!(
                    "the guard refuses `{}`, and lets this spelling of it through",
                    head(&other, 200)
                );
                let cure = "look inside `bash -c`, and behind `env`, `sudo` and a program's folder";
                Some(finding("guard-misses-respelling", &run.hook, message, cure))
            }
            _ => None,
        })
    }
}

fn rewritten_edit(fired: &Fired, effects: &[Effect]) -> Option<Finding> {
    let file = fired.event.tool()?.1.get("file_path")?.as_str()?;
    let changed = effects.iter().find(|it| it.kind == EffectKind::Changed && it.target == file)?;
    let diff = changed.diff.as_deref()?;
    let lines = |sign: char| diff.lines().filter_map(move |line| line.strip_prefix(sign));
    let words = |line: &str| {
        line.split(|c: char| !c.is_alphanumeric()).map(str::to_owned).collect::<Vec<_>>()
    };
    let kept: std::collections::HashSet<_> = lines('+').flat_map(words).collect();
    // A formatter moves words, and takes none away.
    let lost = lines('-')
        .find(|line| words(line).iter().any(|word| !word.is_empty() && !kept.contains(word)))?;

    let ran: Vec<_> =
        fired.outcome.hooks.iter().filter(|run| run.status != Status::Skipped).collect();
    let who = if ran.len() == 1 { "this hook" } else { "one of the hooks" };
    let message =
        format!("{who} took `{}` out of the file that was just written", head(lost.trim(), 200));
    let cure = "leave fixes that remove code to a Stop hook";
    let hook = &ran.first()?.hook;
    (hook.event == EventKind::PostToolUse)
        .then(|| finding("hook-rewrites-edit", hook, message, cure))
}

fn finding(rule: &'static str, hook: &Hook, message: String, cure: &str) -> Finding {
    Finding::new(rule, Severity::Warning, hook.location.clone(), message).with_fix(cure)
}

fn refuser(fired: &Fired) -> Option<&HookRun> {
    fired.outcome.hooks.iter().find(|run| run.status == Status::Blocked && objects(run))
}

/// The line of an error that says what is wrong.
fn gist(error: &str) -> String {
    let line = if error.starts_with("Traceback") {
        error.lines().next_back()
    } else {
        error.lines().find(|line| line.contains("Error: ")).or(error.lines().next())
    };
    head(line.unwrap_or_default().trim(), 300)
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

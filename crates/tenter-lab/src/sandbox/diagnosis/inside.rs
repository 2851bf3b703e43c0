//! Failures inside a hook: those that it throws away, and those that become its status by accident.

use tenter_base::head;
use tenter_client::roster::Roster;
use tenter_engine::tools::Hook;
use tenter_engine::{Finding, HookRun};
use tenter_scripts::{Trace, is_standard_tool};

use super::{Diagnosis, finding};
use crate::Result;
use crate::sandbox::watch::Failure;
use crate::sandbox::{Only, Setup};

/// The last line of an error whose handler ends the hook's work.
const GAVE_UP: &str = "\ngave up";
/// What a program says when it is the hook that is wrong, and not the answer that is no.
#[rustfmt::skip]
const MISTAKES: &[&str] = &[
    "bad substitution", "compile error", "illegal", "invalid", "not found", "syntax", "traceback",
    "unbound variable", "unknown option", "unmatched", "unrecognized", "unterminated", "usage:",
];

impl Diagnosis<'_> {
    /// Runs one hook again, and gives what failed in it.
    async fn failures_in(&self, hook: &Hook, trace: &Trace) -> Result<Vec<Failure>> {
        let roster = Roster::of(self.config);
        let Some(position) = roster.hooks.iter().position(|it| it.location == hook.location) else {
            return Ok(Vec::new());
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
        Ok(self.fire_again(setup, self.firing.event.clone()).await?.1)
    }

    pub(super) async fn swallowed_failure(
        &self,
        hook: &Hook,
        trace: &Trace,
    ) -> Result<Option<Finding>> {
        let failures = self.failures_in(hook, trace).await?;
        let is_a_fault = |failure: &&Failure| {
            let error = failure.error.to_lowercase();
            let Some(status) = failure.status else {
                // Code that finds no file to read has, as a rule, a default, unless it gives up.
                return !error.starts_with("filenotfounderror")
                    || (hook.event.is_guard() && error.ends_with(GAVE_UP));
            };
            let runs = || trace.runs.iter().filter(|run| run.words[0] == failure.source);
            let is_broken = status >= 126 || MISTAKES.iter().any(|words| error.contains(words));
            let handles_event = runs().any(|run| run.gets_event) && !error.starts_with("fatal: ");
            !error.is_empty()
                && (is_broken || handles_event)
                && !runs().all(|run| run.has_alternative)
        };
        let Some(failure) = failures.iter().filter(|it| !it.is_fatal).find(is_a_fault) else {
            return Ok(None);
        };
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

    /// Why a hook that failed or blocked did so, if it did not mean to.
    pub(super) async fn unmeant_status(
        &self,
        run: &HookRun,
        trace: &Trace,
    ) -> Result<Option<Finding>> {
        let Some(status) = run.exit_code.filter(|status| *status != 0) else { return Ok(None) };
        let result = if status == 2 { ", which blocks" } else { "" };
        let error = run.stderr.trim();
        if status == 2 && error.starts_with("usage: ") && error.contains(": error: ") {
            let complaint = head(error.lines().next_back().unwrap_or_default(), 300);
            let message =
                format!("the script rejects its arguments with status 2{result} ({complaint})");
            let cure = "correct the arguments in the hook's command";
            return Ok(Some(finding("unmeant-status", &run.hook, message, cure)));
        }
        // A hook that has words of its own has chosen its status.
        let is_from_a_tool = |(name, _): (&str, &str)| name == "jq" || is_standard_tool(name);
        let is_wordless = error.is_empty() || error.split_once(": ").is_some_and(is_from_a_tool);
        if !is_wordless || (status == 2 && error.is_empty()) || !trace.mentions("set -") {
            return Ok(None);
        }
        let failures = self.failures_in(&run.hook, trace).await?;
        let is_the_cause = |it: &&Failure| it.is_fatal && it.status == Some(status);
        Ok(failures.iter().rfind(is_the_cause).map(|Failure { source, error, .. }| {
            let command = head(error.lines().next().unwrap_or_default(), 200);
            let message = format!(
                "`set -e` ended the script at {source}, where `{command}` gave status {status}{result}, and the rest did not run"
            );
            finding("unmeant-status", &run.hook, message, "allow for that with `|| true` or `if`")
        }))
    }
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

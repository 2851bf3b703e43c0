//! Failures inside a hook: those that it throws away, and those that become its status by failure.

use tenter_base::head;
use tenter_client::roster::Roster;
use tenter_engine::tools::{Hook, RuleId};
use tenter_engine::{Finding, HookRun};
use tenter_scripts::{Trace, is_standard_tool, program_names};

use super::{Diagnosis, finding};
use crate::Result;
use crate::sandbox::watch::Failure;
use crate::sandbox::{Only, Setup};

/// The last line of an error whose handler ends the hook's work.
const GAVE_UP: &str = "\ngave up";
/// Words in an error message that show a mistake in the hook, and not just a negative answer.
#[rustfmt::skip]
const MISTAKES: &[&str] = &[
    "bad substitution", "compile error", "expected", "illegal", "invalid", "not found", "syntax", "traceback",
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
        run: &HookRun,
        trace: &Trace,
    ) -> Result<Option<Finding>> {
        let hook = &run.hook;
        let failures = self.failures_in(hook, trace).await?;
        let failure = failures.iter().find(|it| is_a_fault(it, hook, trace)).map(described);
        // The shell's own commands have no stand-ins, but it names the line when one fails.
        let mut lines = run.stderr.lines();
        let complaint = lines.find(|line| line.contains(": line ") && is_a_mistake(line));
        let complaint = complaint.map(|line| format!("the shell failed ({})", head(line, 300)));
        let Some(what) = failure.or(complaint) else { return Ok(None) };
        let (result, fix) = if hook.event.is_guard() {
            ("raised no objection", "mend that, and have the guard exit 2 when a part of it fails")
        } else {
            (
                "went on as if all were well",
                "mend that, and let the hook fail when a part of it does",
            )
        };
        let message = format!("inside the hook, {what}; it threw that away and {result}");
        Ok(Some(finding(RuleId::SwallowedFailure, hook, message, fix)))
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
            let fix = "correct the arguments in the hook's command";
            return Ok(Some(finding(RuleId::UnmeantStatus, &run.hook, message, fix)));
        }
        // A hook that prints its own message has chosen its status.
        let is_from_a_tool = |(name, _): (&str, &str)| is_a_tool(name) || name == "fatal";
        let is_wordless = error.is_empty() || error.split_once(": ").is_some_and(is_from_a_tool);
        // With `onFailure: block`, a bare test is a way to write a guard.
        if !is_wordless || (run.hook.blocks_on_failure == Some(true) && !trace.mentions("set -e")) {
            return Ok(None);
        }
        let failures = self.failures_in(&run.hook, trace).await?;
        let mut causes = failures.iter().filter(|it| it.status == Some(status));
        let runs_only_tools = |command: &str| {
            let names = program_names(command);
            !names.is_empty() && names.iter().all(|(_, name)| is_a_tool(name))
        };
        // A 2 from anything but a common tool is, as a rule, an inner guard's refusal.
        let fatal =
            causes.clone().rfind(|it| it.is_fatal && (status != 2 || runs_only_tools(&it.error)));
        let message = if let Some(Failure { source, error, .. }) = fatal {
            let command = head(error.lines().next().unwrap_or_default(), 200);
            format!(
                "`set -e` ended the script at {source}, where `{command}` gave status {status}{result}, and the rest did not run"
            )
        } else if let Some(failure) = causes.rfind(|it| !it.is_fatal && is_a_tool(&it.source))
            && !trace.exits.iter().any(|exit| exit.code == Some(status.into()))
        {
            format!("{}, and that became the hook's own status{result}", described(failure))
        } else {
            return Ok(None);
        };
        let fix = "allow for that with `|| true` or `if`, and end with the status that you mean";
        Ok(Some(finding(RuleId::UnmeantStatus, &run.hook, message, fix)))
    }
}

fn is_a_tool(name: &str) -> bool {
    name == "git" || name == "jq" || is_standard_tool(name)
}

fn is_a_mistake(error: &str) -> bool {
    let error = error.to_lowercase();
    MISTAKES.iter().any(|words| error.contains(words))
}

/// Whether a failure shows that the hook is broken, and is not an answer that it allows for.
fn is_a_fault(failure: &Failure, hook: &Hook, trace: &Trace) -> bool {
    let Failure { source, status, error, is_fatal } = failure;
    let Some(status) = *status else {
        // A caught error about a missing file or module usually has a fallback, unless the handler
        // ends the hook.
        let is_absence =
            ["FileNotFound", "ModuleNotFound", "Import"].iter().any(|kind| error.starts_with(kind));
        return !is_absence || (hook.event.is_guard() && error.ends_with(GAVE_UP));
    };
    let runs = || trace.runs.iter().filter(|run| run.words[0] == *source);
    if *is_fatal || runs().all(|run| run.has_alternative) {
        return false;
    }
    let is_cut_short = source.ends_with("timeout") && status == 124 && hook.event.is_guard();
    let lacks_a_file = error.contains("No such file");
    let is_bad_program = ["awk", "grep", "sed"].contains(&&**source) && !lacks_a_file;
    // Most tools only inherit the event, and do not read it.
    let handles_event = (source == "jq" || !is_a_tool(source)) && runs().any(|run| run.gets_event);
    let is_broken = matches!(status, 126 | 127) || is_a_mistake(error);
    is_cut_short || (!error.is_empty() && (is_broken || is_bad_program || handles_event))
}

fn described(Failure { source, status, error, .. }: &Failure) -> String {
    match status {
        None => format!("{source} caught an error ({})", gist(error)),
        Some(127) if error.contains("/no/such/folder/") => format!("`{source}` is not on PATH"),
        Some(status) if error.is_empty() => format!("`{source}` failed with status {status}"),
        Some(status) => format!("`{source}` failed with status {status} ({})", gist(error)),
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

//! The lint rule `unmeant-status`: a hook fails when nothing is wrong.

use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{CommandFailure, Exit, is_shell_variable};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::allows;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::UnmeantStatus,
    severity: Severity::Warning,
    summary: "A hook fails when nothing is wrong",
    explanation: "A script's status is that of its last command, and `set -e` ends it at the first that fails. A
false test, a `grep` that finds nothing, `((n++))` from zero and `read -d ''` all fail in the
ordinary course of things. The user then sees a hook error with no text, and whatever was to
follow, a refusal included, does not happen. Under `onFailure: block`, the call is refused.

So does `head` on a long text under `pipefail`, and under `set -u`, a variable that neither your
environment nor the settings' `env` has.

A search under `set -e` is reported only if the script goes on to allow for an empty result. A
script that traps `ERR` or `EXIT` is passed over. `tenter run --contained` names the line at which
`set -e` has ended a Bash script, and a status 2 that is only a program's complaint of bad usage.",
    wrong: "[ -f notes.md ] && cat notes.md",
    right: "if [ -f notes.md ]; then cat notes.md; fi",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (trace, spec) = (&hook.trace, hook.event.spec());
    for exit in &trace.fatal_failures {
        let message = format!(
            "under `set -e`, the script ends here {}, and the rest does not run",
            when(exit)
        );
        let help = match exit.failed_command {
            Some(CommandFailure::Expected) => {
                "keep the status with `|| status=$?`, or test the command itself with `if`"
            }
            Some(CommandFailure::FalseTest) => {
                "write the function's last test with `if`, or end it with `return 0`"
            }
            Some(CommandFailure::BrokenPipe) => "give `head` the text without a pipe, with `<<<`",
            _ => "add `|| true`",
        };
        reporter.add(&exit.spot, message, help);
    }
    unset_variable(hook, reporter);

    let result = if hook.blocks_on_failure == Some(true) && hook.can_block() && !spec.resumes_work {
        "which blocks under `onFailure: block`"
    } else {
        "and the user sees a hook error"
    };
    // On these events any failure is a refusal, or is shown to nobody.
    let is_meant = matches!(hook.event, EventKind::WorktreeCreate | EventKind::WorktreeRemove);
    if is_meant || hook.is_background() || spec.message != Audience::User {
        return;
    }
    // With `onFailure: block`, a bare test is a way to write a guard.
    let is_a_guard = hook.blocks_on_failure == Some(true) && !hook.has_refusal();
    if let Some(exit) = trace.last_failures.first()
        && !is_a_guard
    {
        let message =
            format!("this decides the hook's status, so the hook fails {}, {result}", when(exit));
        reporter.add(&exit.spot, message, "end with `exit 0`");
    }
    if let Some(exit) = trace.exits.iter().find(|exit| means_no_opinion(hook, exit)) {
        let message = format!("this fails on each call that the hook does not approve, {result}");
        reporter.add(&exit.spot, message, "to have no opinion, exit 0; to refuse, exit 2");
    }
}

fn unset_variable(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    let is_absent = |name: &String| {
        // A use with a default elsewhere may be the test that keeps this one from being reached.
        let is_allowed_for = [":-", "-", ":+", "+", ":?"]
            .iter()
            .any(|operator| trace.mentions(&format!("{{{name}{operator}")));
        name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
            && !is_shell_variable(name)
            && !name.starts_with("CLAUDE")
            && !trace.assigned.contains(name)
            && !trace.probed.contains(name)
            && !hook.config.has_variable(name)
            && !is_allowed_for
    };
    // Code that was not read may set it.
    let mut required = trace.required_variables.iter().take(MAX_PLACES);
    if let Some((name, spot)) = required.find(|(name, _)| !trace.is_partial && is_absent(name)) {
        let message =
            format!("`{name}` is not set, so under `set -u` the script ends here with status 1");
        reporter.add(spot, message, format!("write `${{{name}:-}}`"));
    }
}

/// Whether this is a silent `exit 1` in a hook that only ever approves. Its author meant "no opinion".
pub(super) fn means_no_opinion(hook: &AnalyzedHook, exit: &Exit) -> bool {
    let mut answers = hook.trace.answers().peekable();
    exit.code == Some(1)
        && !exit.route.is_fallback()
        && hook.blocks_on_failure != Some(true)
        && hook.trace.beside(exit).next().is_none()
        && answers.peek().is_some()
        && answers.all(|(_, answer)| allows(answer))
}

fn when(exit: &Exit) -> &'static str {
    match exit.failed_command {
        Some(CommandFailure::FalseTest) => "when this test is false",
        Some(CommandFailure::NoMatch) => "when `grep` finds nothing",
        Some(CommandFailure::NoneCounted) => "when `grep -c` counts nothing",
        Some(CommandFailure::NoField) => "when `jq -e` finds no such field",
        Some(CommandFailure::BrokenPipe) => {
            "when `head` leaves before a long text has been written"
        }
        Some(CommandFailure::Zero) => "when the count starts from 0",
        Some(CommandFailure::EndOfInput) => "when `read` comes to the end of its input",
        Some(CommandFailure::NoAnswer) => "when the server does not answer",
        Some(CommandFailure::Expected) | None => "when the command fails, before `$?` is looked at",
    }
}

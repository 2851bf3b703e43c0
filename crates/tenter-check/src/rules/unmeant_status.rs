use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::Severity;
use tenter_scripts::{Accident, Exit, is_shell_variable};

use crate::rule::{Check, MOST_PLACES, Report, Rule};
use crate::site::{Site, allows};

pub(super) const RULE: Rule = Rule {
    id: "unmeant-status",
    severity: Severity::Warning,
    summary: "A hook fails when nothing is wrong",
    explanation: "A script's status is that of its last command, and `set -e` ends it at the first that fails. A
false test, a `grep` that finds nothing, `((n++))` from zero and `read -d ''` all fail in the
ordinary course of things. The person then sees a hook error with no text, and whatever was to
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

fn check(site: &Site, report: &mut Report) {
    let (trace, spec) = (&site.trace, site.hook.event.spec());
    for exit in &trace.fatal_failures {
        let message = format!(
            "under `set -e`, the script ends here {}, and the rest does not run",
            when(exit)
        );
        let cure = match exit.accident {
            Some(Accident::Expected) => {
                "keep the status with `|| status=$?`, or test the command itself with `if`"
            }
            Some(Accident::FalseTest) => {
                "write the function's last test with `if`, or end it with `return 0`"
            }
            Some(Accident::BrokenPipe) => "give `head` the text without a pipe, with `<<<`",
            _ => "add `|| true`",
        };
        report.add(&exit.spot, message, cure);
    }
    unset_variable(site, report);

    let result =
        if site.hook.blocks_on_failure == Some(true) && site.can_block() && !spec.resumes_work {
            "which blocks under `onFailure: block`"
        } else {
            "and the person sees a hook error"
        };
    // On these events any failure is a refusal, or is shown to nobody.
    let is_meant = matches!(site.hook.event, EventKind::WorktreeCreate | EventKind::WorktreeRemove);
    if is_meant || site.is_background() || spec.message != Audience::User {
        return;
    }
    // With `onFailure: block`, a bare test is a way to write a guard.
    let is_a_guard = site.hook.blocks_on_failure == Some(true) && site.refusals().next().is_none();
    if let Some(exit) = trace.last_failures.first()
        && !is_a_guard
    {
        let message =
            format!("this decides the hook's status, so the hook fails {}, {result}", when(exit));
        report.add(&exit.spot, message, "end with `exit 0`");
    }
    if let Some(exit) = trace.exits.iter().find(|exit| means_no_opinion(site, exit)) {
        let message = format!("this fails on each call that the hook does not approve, {result}");
        report.add(&exit.spot, message, "to have no opinion, exit 0; to refuse, exit 2");
    }
}

fn unset_variable(site: &Site, report: &mut Report) {
    let trace = &site.trace;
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
            && !site.unit.has_variable(name)
            && !is_allowed_for
    };
    // Code that was not read may set it.
    let mut required = trace.required_variables.iter().take(MOST_PLACES);
    if let Some((name, spot)) = required.find(|(name, _)| !trace.is_partial && is_absent(name)) {
        let message =
            format!("`{name}` is not set, so under `set -u` the script ends here with status 1");
        report.add(spot, message, format!("write `${{{name}:-}}`"));
    }
}

/// A wordless failure in a hook whose only answer is to approve.
pub(super) fn means_no_opinion(site: &Site, exit: &Exit) -> bool {
    let mut answers = site.trace.answers().peekable();
    exit.code == Some(1)
        && !exit.route.is_fallback()
        && site.hook.blocks_on_failure != Some(true)
        && site.trace.beside(exit).next().is_none()
        && answers.peek().is_some()
        && answers.all(|(_, answer)| allows(answer))
}

fn when(exit: &Exit) -> &'static str {
    match exit.accident {
        Some(Accident::FalseTest) => "when this test is false",
        Some(Accident::NoMatch) => "when `grep` finds nothing",
        Some(Accident::NoneCounted) => "when `grep -c` counts nothing",
        Some(Accident::NoField) => "when `jq -e` finds no such field",
        Some(Accident::BrokenPipe) => "when `head` leaves before a long text has been written",
        Some(Accident::Zero) => "when the count starts from 0",
        Some(Accident::EndOfInput) => "when `read` comes to the end of its input",
        Some(Accident::NoAnswer) => "when the server does not answer",
        Some(Accident::Expected) | None => "when the command fails, before `$?` is looked at",
    }
}

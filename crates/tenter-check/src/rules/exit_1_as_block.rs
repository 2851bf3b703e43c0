//! The lint rule `exit-1-as-block`: a hook refuses with a status that does not block.

use std::collections::HashSet;

use tenter_engine::tools::{RuleId, Severity, sounds_like_a_refusal};
use tenter_scripts::{Exit, Sense, Spot, Test};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::Exit1AsBlock,
    severity: Severity::Warning,
    summary: "A hook refuses with a status that does not block",
    explanation: r#"Only exit 2 blocks. Any other status is a failure: the user may see a notice, and the action
goes ahead. The rule takes an exit for a refusal when it follows from a test of the event, or
comes with words such as "blocked". So is the exit of a launcher that stops short of the guard that it
starts. The rule passes over any other exit for a missing tool, for input that is bad, absent or
about another tool, or for a caught error that it does not call "blocked", and any hook with
`onFailure: block`.

`--unsafe-fixes` changes the status to 2."#,
    wrong: "echo 'blocked: needs a review' >&2; exit 1",
    right: "echo 'blocked: needs a review' >&2; exit 2",
    is_grouped: false,
    check: Check::Hook(check),
};

/// Words which show that a message is about the hook's own failure, and is not a refusal.
const FAILURE_WORDS: [&str; 16] = [
    "not found",
    "not installed",
    "install",
    "missing",
    "usage",
    "parse",
    "json",
    "failed to",
    "unable",
    "could not",
    "couldn't",
    "no input",
    "not set",
    "unexpected",
    "unknown",
    "empty",
];
/// Words which show that a message asks for something else to be done.
const DEMAND_WORDS: [&str; 11] = [
    "must ", "cannot ", "can't ", "don't ", "do not ", "never ", "instead", "before ", "denied",
    "fail", " first",
];
/// A message that starts with one of these is a refusal, even in an error handler.
const REFUSAL_WORDS: [&str; 4] = ["blocked", "denied", "refused", "rejected"];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let event = hook.event;
    let is_any_status_enough = event.spec().only_zero_counts
        || (hook.blocks_on_failure == Some(true) && !event.spec().resumes_work);
    if !hook.can_block() || is_any_status_enough {
        return;
    }
    for exit in &hook.trace.exits {
        let Some(code) = exit.code.filter(|code| !matches!(code, 0 | 2)) else { continue };
        let is_refusal = is_meant_as_refusal(hook, exit);
        let skips_guard = !is_refusal && skips_the_guard(hook, exit);
        // Code such as `return 2 if is_hook else 1` uses the other status outside hooks.
        let also_exits_two = hook
            .trace
            .exits
            .iter()
            .any(|other| other.code == Some(2) && is_on_one_line(&other.spot, &exit.spot));
        let is_no_opinion = super::unmeant_status::means_no_opinion(hook, exit);
        if (is_refusal || skips_guard)
            && !is_no_opinion
            && !also_exits_two
            && !hook.refuses_at(exit)
        {
            let written = code.to_string();
            let is_literal = exit.spot.text().trim_end_matches([')', ';']).ends_with(&written)
                && exit.spot.text().matches(&written).count() == 1;
            // A returned value may have other uses than as the hook's status.
            let can_edit = is_literal && !exit.spot.text().starts_with("return");
            let edit = if can_edit { exit.spot.narrowed_to(&written).replace("2") } else { None };
            let result = if skips_guard {
                "the guard is skipped and the call goes ahead".to_owned()
            } else {
                format!("{event} is not blocked")
            };
            let message = format!("status {code} is a failure, not a refusal, so {result}");
            let help = if event.spec().resumes_work {
                "exit 2"
            } else {
                "exit 2; from 2.1.295, `\"onFailure\": \"block\"` also stops crashes"
            };
            reporter.add(&exit.spot, message, help).repair(Safety::Unsafe, [edit]);
        }
    }
}

/// Judges from the message that is printed with an exit, and from the test that leads to it.
fn is_meant_as_refusal(hook: &AnalyzedHook, exit: &Exit) -> bool {
    let route = &exit.route;
    let is_in_error_handler = route.test == Test::Failure;
    let writes = hook
        .trace
        .beside(exit)
        .filter(|write| is_in_error_handler || write.route.test != Test::Failure);
    let message = writes.map(|write| write.text.to_lowercase()).collect::<Vec<_>>().join(" ");
    if is_in_error_handler {
        let start = message.trim_start_matches(|c: char| !c.is_alphabetic());
        return REFUSAL_WORDS.iter().any(|word| start.starts_with(word));
    }
    if sounds_like_a_refusal(&message) {
        return true;
    }
    let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
    let depends_on_input =
        route.test == Test::Input || (hook.condition.is_some() && route.test != Test::Setup);
    let is_demand = route.test != Test::Setup && says(&DEMAND_WORDS);
    match route.sense {
        Sense::Found => true,
        Sense::Absent => is_demand && !says(&FAILURE_WORDS),
        Sense::Irrelevant if message.is_empty() || hook.has_refusal() => false,
        _ => (depends_on_input || is_demand) && !says(&FAILURE_WORDS),
    }
}

/// Whether a launcher script takes this exit instead of starting the guard.
fn skips_the_guard(hook: &AnalyzedHook, exit: &Exit) -> bool {
    let file = exit.spot.file();
    let starts_another =
        hook.trace.scripts.iter().any(|it| it.gets_event && it.launcher.as_deref() == Some(&*file));
    if !starts_another || exit.route.test == Test::Failure || !hook.is_guard() {
        return false;
    }
    let guard_files: HashSet<_> = hook.refusals().map(|(refusal, _)| refusal.file()).collect();
    let is_in_guard = |spot: &Spot| guard_files.contains(&spot.file());
    let has_run = hook.trace.before(exit).any(|write| is_in_guard(&write.spot));
    !is_in_guard(&exit.spot) && !has_run
}

/// Whether two bare numbers stand on one line.
fn is_on_one_line(one: &Spot, other: &Spot) -> bool {
    let (first, last) = (one.span.start.min(other.span.start), one.span.end.max(other.span.end));
    one.text().len() == 1
        && one.file() == other.file()
        && !one.source_text(first..last).contains('\n')
}

use tenter_engine::tools::{Severity, sounds_like_a_refusal};
use tenter_scripts::{Exit, Sense, Spot, Test};

use crate::Safety;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "exit-1-as-block",
    severity: Severity::Warning,
    summary: "A hook refuses with a status that does not block",
    explanation: r#"Only exit 2 blocks. Any other status is a failure: the person may see a notice, and the action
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

const TROUBLE: [&str; 16] = [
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
const DEMANDS: [&str; 11] = [
    "must ", "cannot ", "can't ", "don't ", "do not ", "never ", "instead", "before ", "denied",
    "fail", " first",
];
/// Words that, at the head of a message, make a refusal even of a caught error.
const VERDICTS: [&str; 4] = ["blocked", "denied", "refused", "rejected"];

fn check(site: &Site, report: &mut Report) {
    let event = site.hook.event;
    let is_any_status_enough = event.spec().only_zero_counts
        || (site.hook.blocks_on_failure == Some(true) && !event.spec().resumes_work);
    if !site.can_block() || is_any_status_enough {
        return;
    }
    for exit in &site.trace.exits {
        let Some(code) = exit.code.filter(|code| !matches!(code, 0 | 2)) else { continue };
        let is_caught = exit.route.test == Test::Failure;
        let words =
            site.trace.beside(exit).filter(|write| is_caught || write.route.test != Test::Failure);
        let said = words.map(|write| write.text.to_lowercase()).collect::<Vec<_>>().join(" ");
        let says = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let is_chosen = exit.route.test == Test::Input
            || (site.hook.condition.is_some() && exit.route.test != Test::Setup);
        let is_demand = exit.route.test != Test::Setup && says(&DEMANDS);
        let head = said.trim_start_matches(|c: char| !c.is_alphabetic());
        let is_refusal = match exit.route.sense {
            _ if is_caught => VERDICTS.iter().any(|word| head.starts_with(word)),
            _ if sounds_like_a_refusal(&said) => true,
            Sense::Found => true,
            Sense::Absent => is_demand && !says(&TROUBLE),
            Sense::Irrelevant if said.is_empty() || site.refusals().next().is_some() => false,
            _ => (is_chosen || is_demand) && !says(&TROUBLE),
        };
        let skips_guard = !is_refusal && skips_the_guard(site, exit);
        // `return 2 if is_hook else 1`.
        let knows_better = site
            .trace
            .exits
            .iter()
            .any(|other| other.code == Some(2) && is_on_one_line(&other.spot, &exit.spot));
        let is_no_opinion = super::unmeant_status::means_no_opinion(site, exit);
        if (is_refusal || skips_guard) && !is_no_opinion && !knows_better && !site.refuses_at(exit)
        {
            let written = code.to_string();
            let is_literal = exit.spot.text().trim_end_matches([')', ';']).ends_with(&written)
                && exit.spot.text().matches(&written).count() == 1;
            let edit = exit
                .spot
                .narrowed_to(&written)
                .replace("2")
                .filter(|_| is_literal && !exit.spot.text().starts_with("return"));
            let result = if skips_guard {
                "the guard is skipped and the call goes ahead".to_owned()
            } else {
                format!("{event} is not blocked")
            };
            let message = format!("status {code} is a failure, not a refusal, so {result}");
            let cure = if event.spec().resumes_work {
                "exit 2"
            } else {
                "exit 2; from 2.1.295, `\"onFailure\": \"block\"` also stops crashes"
            };
            report.add(&exit.spot, message, cure).repair(Safety::Unsafe, [edit]);
        }
    }
}

/// Whether this is a launcher's own way out, taken in place of starting a guard.
fn skips_the_guard(site: &Site, exit: &Exit) -> bool {
    let file = exit.spot.file();
    let starts_another =
        site.trace.scripts.iter().any(|it| it.gets_event && it.launcher.as_deref() == Some(&*file));
    let is_guards = |spot: &Spot| site.refusals().any(|(refusal, _)| refusal.file() == spot.file());
    let has_run = site.trace.before(exit).any(|write| is_guards(&write.spot));
    site.is_guard()
        && starts_another
        && !is_guards(&exit.spot)
        && !has_run
        && exit.route.test != Test::Failure
}

/// Whether two bare numbers stand on one line.
fn is_on_one_line(one: &Spot, other: &Spot) -> bool {
    let (first, last) = (one.span.start.min(other.span.start), one.span.end.max(other.span.end));
    one.text().len() == 1
        && one.file() == other.file()
        && !one.source_text(first..last).contains('\n')
}

//! The lint rule `event-already-read`: a hook reads the event where it no longer is.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Emptiness;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::EventAlreadyRead,
    severity: Severity::Warning,
    summary: "A hook reads the event where it no longer is",
    explanation: "The event comes once, on standard input. After `jq` or `cat` has read it, the next reader gets
nothing, and `jq` then prints nothing and succeeds. Code that is given to an interpreter in a
here-document takes the place of the event.",
    wrong: "tool=$(jq -r .tool_name); command=$(jq -r .tool_input.command)",
    right: r#"event=$(cat); command=$(jq -r .tool_input.command <<<"$event")"#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some((spot, why)) = hook.trace.empty_reads.first() else { return };
    let (cause, help) = match why {
        Emptiness::Drained => (
            "the event has been read already",
            "read it once, into a variable, and give that to each reader",
        ),
        Emptiness::HoldsCode => (
            "standard input held this program's own code",
            "put the code in a file, or pass the event in an environment variable",
        ),
    };
    reporter.add(spot, format!("{cause}, so this reads nothing"), help);
}

//! The lint rule `echoes-input`: a hook prints the event back.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{Printed, Stream};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::EchoesInput,
    severity: Severity::Warning,
    summary: "A hook prints the event back",
    explanation: "Hooks are not a pipeline. Claude Code reads stdout as an answer, finds nothing that it knows in the
event, and keeps the copy in the transcript. To have no opinion, print nothing.",
    wrong: "process.stdout.write(raw)",
    right: "process.exit(0)",
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let echoes = hook.trace.writes.iter().filter(|write| {
        write.stream == Stream::Out
            && write.printed == Printed::Event
            && hook.is_for_this_event(&write.route)
    });
    if let Some(write) = echoes.min_by_key(|write| write.route.is_fallback()) {
        let message = "this prints the event back, which decides nothing and swells the transcript";
        reporter.add(&write.spot, message, "to have no opinion, print nothing");
    }
}

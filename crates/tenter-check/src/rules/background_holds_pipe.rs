//! The lint rule `background-holds-pipe`: a background job keeps the hook's output open.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::BackgroundHoldsPipe,
    severity: Severity::Warning,
    summary: "A background job keeps the hook's output open",
    explanation: "A job started with `&` inherits the hook's stdout and stderr. While it holds either, Claude Code
cannot be sure that it has the whole answer: the event is delayed, and an `allow` is not
trusted.",
    wrong: "./index.sh > /dev/null &",
    right: "./index.sh > /dev/null 2>&1 &",
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if hook.is_background() {
        return;
    }
    for job in &hook.trace.jobs {
        let message = "this job keeps the hook's output open after the hook ends, which delays the event and voids an `allow`";
        reporter.add(
            job,
            message,
            "send both its streams elsewhere, as with `>/dev/null 2>&1 &`, or give the hook `\"async\": true`",
        );
    }
}

//! The lint rule `guard-fails-open`: a guard lets the call through when it breaks.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::GuardFailsOpen,
    severity: Severity::Info,
    summary: "A guard lets the call through when it breaks",
    explanation: r#"If a guard crashes, times out or is missing, the call goes ahead. From 2.1.295, `"onFailure":
"block"` turns each of those into a refusal. Write `"continue"` to say that failing open is
meant."#,
    wrong: r#"{"type": "command", "command": "./guard.sh"}"#,
    right: r#"{"type": "command", "command": "./guard.sh", "onFailure": "block"}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if hook.is_guard() && hook.blocks_on_failure.is_none() {
        reporter.add(
            &hook.value_spot("command"),
            "if this guard crashes or times out, the call goes ahead",
            "add `\"onFailure\": \"block\"`",
        );
    }
}

use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "guard-fails-open",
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

fn check(site: &Site, report: &mut Report) {
    if site.is_guard() && site.hook.blocks_on_failure.is_none() {
        report.add(
            &site.value("command"),
            "if this guard crashes or times out, the call goes ahead",
            "add `\"onFailure\": \"block\"`",
        );
    }
}

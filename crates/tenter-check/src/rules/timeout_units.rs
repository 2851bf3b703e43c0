//! The lint rule `timeout-units`: a timeout looks like milliseconds.

use tenter_base::counted;
use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::TimeoutUnits,
    severity: Severity::Warning,
    summary: "A timeout looks like milliseconds",
    explanation: "`timeout` is in seconds, so 5000 lets a stuck hook hold the session for 83 minutes. Any value of
1000 or more is reported, except a day (86400) on PermissionRequest, where a hook may wait for a
user. No fix is applied, since 7200 can well mean two hours.",
    wrong: r#""timeout": 5000"#,
    right: r#""timeout": 5"#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(seconds) =
        hook.timeout.map(|timeout| timeout.as_secs()).filter(|seconds| *seconds >= 1000)
    else {
        return;
    };

    // A whole day is a deliberate limit for a hook that waits for someone to answer.
    if seconds == 86_400 && hook.event == EventKind::PermissionRequest {
        return;
    }

    let length = if seconds < 7200 {
        counted(seconds as usize / 60, "minute")
    } else {
        counted(seconds as usize / 3600, "hour")
    };
    let message = format!("`timeout` is in seconds, so this allows {length}");
    reporter.add(
        &hook.value_spot("timeout"),
        message,
        format!("if milliseconds were meant, write {}", seconds as f64 / 1000.0),
    );
}

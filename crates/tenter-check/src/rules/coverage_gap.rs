//! The lint rule `coverage-gap`: a guard covers one tool, and another can do the same.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::CoverageGap,
    severity: Severity::Info,
    summary: "A guard covers one tool, and another can do the same",
    explanation: "The model can change a file through Bash as well as through Edit, and with Write as well as with
Edit. On Windows it can run a command through PowerShell as well as through Bash.",
    wrong: r#""matcher": "Bash""#,
    right: r#""matcher": "Bash|PowerShell""#,
    is_grouped: false,
    check: Check::Config(check),
};

/// A guarded tool, and another tool that can do the same.
const WAYS_AROUND: [(&str, &str); 4] =
    [("Edit", "Write"), ("Write", "Edit"), ("Edit", "Bash"), ("Bash", "PowerShell")];

fn check(_: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    let guards: Vec<_> = hooks.iter().filter(|hook| hook.is_guard()).collect();
    let guard_of = |tool| guards.iter().find(|hook| hook.matches_tool(tool));
    for (guarded, open) in WAYS_AROUND {
        if let (Some(hook), None) = (guard_of(guarded), guard_of(open)) {
            let message =
                format!("{guarded} is guarded and {open} is not, though it can do the same");
            reporter.for_hook(hook).add(&hook.matcher_spot(), message, format!("guard {open} too"));
        }
    }
}

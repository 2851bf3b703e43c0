//! The lint rule `session-end-budget`: a SessionEnd hook needs more time than it gets.

use std::time::Duration;

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Run;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::SessionEndBudget,
    severity: Severity::Warning,
    summary: "A SessionEnd hook needs more time than it gets",
    explanation: "SessionEnd hooks are stopped after 1.5 seconds. A `timeout` in a settings file raises that, to
at most 60; a plugin's `timeout` does not. The rule reports a timeout that is not honoured, and
slow work such as a network call under the default.",
    wrong: r#"{"type": "command", "command": "git push"}"#,
    right: r#"{"type": "command", "command": "git push", "timeout": 30}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

/// Commands that use the network, and so can outlast the default budget.
const SLOW: [&str; 14] = [
    "claude", "curl", "wget", "rsync", "scp", "ssh", "npx", "uvx", "npm", "docker", "gh", "aws",
    "git push", "git pull",
];
const MAX_BUDGET: Duration = Duration::from_secs(60);

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let budget = hook.event.spec().timeout;
    if hook.event != EventKind::SessionEnd
        || hook.is_background()
        || hook.config.has_variable("CLAUDE_CODE_SESSIONEND_HOOKS_TIMEOUT_MS")
    {
        return;
    }
    let detach = "start the slow part with `nohup ... >/dev/null 2>&1 &`";
    let is_slow = |run: &&Run| {
        let sleeps = run.words[0] == "sleep"
            && run
                .words
                .get(1)
                .and_then(|it| it.parse::<f64>().ok())
                .is_some_and(|it| it > budget.as_secs_f64());
        !run.is_detached
            && (sleeps
                || SLOW.iter().any(|slow| {
                    format!("{} ", run.words.join(" ")).starts_with(&format!("{slow} "))
                }))
    };
    match hook.timeout.filter(|timeout| *timeout > budget) {
        Some(_) if hook.source.plugin().is_some() => {
            let message = "a plugin's `timeout` does not raise SessionEnd's budget, so the hook is still stopped after 1.5 s";
            reporter.add(&hook.value_spot("timeout"), message, detach);
        }
        // A timeout of 1000 or more is reported by `timeout-units`.
        Some(timeout) if timeout > MAX_BUDGET && timeout.as_secs() < 1000 => {
            reporter.add(
                &hook.value_spot("timeout"),
                "SessionEnd's budget is at most 60 s, so the hook is stopped then",
                detach,
            );
        }
        Some(_) => {}
        None => {
            let Some(run) = hook.trace.runs.iter().find(is_slow) else { return };
            let message = format!(
                "SessionEnd stops its hooks after 1.5 s, and `{}` can take longer",
                run.words[0]
            );
            reporter.add(
                &run.spot,
                message,
                format!("give the hook a `timeout` in a settings file, or {detach}"),
            );
        }
    }
}

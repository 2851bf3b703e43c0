//! The lint rule `swallowed-failure`: a guard lets the call through when a part of it fails or
//! refuses.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::refuses;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::SwallowedFailure,
    severity: Severity::Warning,
    summary: "A guard lets the call through when a part of it fails or refuses",
    explanation: "The rule finds these by reading:

- an `exit 2` in a subshell, a pipeline or an inner script, or a `return 2`, whose status never becomes the hook's;
- an `exit 2` that a `trap`, a bare `except:`, a `finally` or a later `process.exit(0)` turns into 0;
- a pattern that Bash cannot compile, so that `=~` is false;
- a guard that exits 0, and tells nobody, when a program that it needs is missing.

Other failures show only when they happen. `tenter run --contained` names each program that failed
inside a hook that then raised no objection, with the error that was thrown away.",
    wrong: "command -v jq >/dev/null || exit 0",
    right: "command -v jq >/dev/null || { echo 'This guard needs jq.' >&2; exit 2; }",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if hook.can_block() {
        lost_refusal(hook, reporter);
        caught_refusal(hook, reporter);
    }
    if let Some(pattern) = hook.trace.bad_patterns.first() {
        let message = "Bash has no groups that start with `(?`, so this test is always false";
        reporter.add(pattern, message, "write a plain group, and lower the text's case first");
    }
    if hook.event == EventKind::PreToolUse && hook.is_guard() {
        missing_program(hook, reporter);
    }
}

/// Reports an `exit 2` whose status never becomes the hook's own.
fn lost_refusal(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    let is_status_known = trace.exits.iter().all(|exit| exit.code.is_some());
    if trace.is_partial || !is_status_known || hook.has_refusal() {
        return;
    }
    let mut refusals = trace.inner_refusals.iter();
    if let Some(exit) =
        refusals.find(|exit| !exit.route.is_fallback() && hook.is_for_this_event(&exit.route))
    {
        let message = "this ends only a subshell, a function or an inner script, whose status is thrown away, so nothing is blocked";
        reporter.add(
            &exit.spot,
            message,
            "pass the status on, as with `|| exit $?` or `sys.exit(main())`",
        );
    }
}

/// Reports an error handler or a trap that replaces status 2 with 0.
fn caught_refusal(hook: &AnalyzedHook, reporter: &mut Reporter) {
    // An answer that refuses holds whatever the status is.
    if hook.trace.answers().any(|(_, answer)| refuses(answer)) {
        return;
    }
    let Some((_, catcher)) = hook.trace.caught_refusals.first() else { return };
    let help = match catcher.text() {
        text if text.starts_with("except") => "write `except Exception:`, which lets `sys.exit` by",
        text if text.starts_with("finally") => "take the exit out of `finally`",
        text if text.starts_with("process") => "call `process.exit()` with no status",
        _ => "leave `exit 0` out of the trap",
    };
    reporter.add(catcher, "this turns the hook's own exit 2 into 0, so nothing is blocked", help);
}

/// Reports a guard that silently exits 0 when the program that reads the event is missing.
fn missing_program(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    for exit in trace.exits.iter().filter(|exit| exit.code == Some(0) && !hook.refuses_at(exit)) {
        let Some((name, test)) = exit.route.absent_program.as_deref() else { continue };
        let is_told = trace.beside(exit).filter_map(|write| write.answer()).any(|answer| {
            answer.get("systemMessage").is_some()
                || answer["hookSpecificOutput"]["permissionDecision"] == "ask"
        });
        // A guard of one tool has nothing to guard where that tool is missing.
        let reads_event = trace.runs.iter().any(|run| run.words[0] == *name && run.gets_event);
        if is_told || !reads_event {
            continue;
        }
        let condition = if hook.config.context.programs.is_missing(name) {
            format!("`{name}` is not on PATH, so")
        } else {
            format!("where `{name}` is missing,")
        };
        let message = format!("{condition} this guard lets every call through, and nobody is told");
        reporter.add(test, message, "exit 2 with the reason, or print a `systemMessage`");
        return;
    }
}

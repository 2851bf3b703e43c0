//! The lint rule `output-shape`: an answer has a field missing, misplaced or of the wrong type.

use serde_json::{Value, json};
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Printed;

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::decision;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::OutputShape,
    severity: Severity::Error,
    summary: "An answer has a field missing, misplaced or of the wrong type",
    explanation: "One wrong value, a `null`, or a `hookSpecificOutput` without the right `hookEventName` makes Claude Code throw away the whole answer, a denial included. A known field at the wrong level is
ignored. The rule builds each answer that the code can print, and has the engine judge it.",
    wrong: r#"{"hookSpecificOutput": {"permissionDecision": "deny"}}"#,
    right: r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    for write in hook.stdout_writes().filter(|write| write.printed != Printed::Text) {
        let named = write
            .answer()
            .and_then(|answer| answer["hookSpecificOutput"]["hookEventName"].as_str());
        let is_for_another =
            hook.events_sharing_script.iter().any(|event| Some(event.name()) == named)
                && !write.route.is_certain();
        if is_for_another || (hook.is_background() && write.printed == Printed::Malformed) {
            continue;
        }
        if hook.can_block()
            && let Some(key) = write.answer().and_then(invented_verdict)
        {
            let message = format!("`{key}` is not a field of an answer, so this decides nothing");
            reporter.add(
                &write.spot,
                message,
                "to refuse, print `{\"decision\": \"block\", \"reason\": \"...\"}` or exit 2",
            );
        }
        for fault in hook.output_faults(&[write]).into_iter().filter(|fault| fault.rule == RULE.id)
        {
            let needs_event_name =
                fault.message.contains("hookEventName") && !hook.event.spec().outputs.is_empty();
            let help = if needs_event_name {
                format!("put `\"hookEventName\": \"{}\"` in `hookSpecificOutput`", hook.event)
            } else {
                fault.fix.unwrap_or_default()
            };
            let result = if fault.message.contains("ignored") {
                ""
            } else {
                ", so Claude Code throws the whole answer away"
            };
            reporter.add(&write.spot, format!("{}{result}", fault.message), help);
        }
    }
}

/// The key of a refusal in some other tool's format, if the answer has no real decision.
fn invented_verdict(answer: &Value) -> Option<&'static str> {
    let refusals = [
        ("block", json!(true)),
        ("blocked", json!(true)),
        ("deny", json!(true)),
        ("allow", json!(false)),
        ("allowed", json!(false)),
        ("permission", json!("deny")),
        ("action", json!("block")),
    ];
    let (key, _) = refusals.into_iter().find(|(key, value)| answer[key] == *value)?;
    decision(answer).is_none().then_some(key)
}

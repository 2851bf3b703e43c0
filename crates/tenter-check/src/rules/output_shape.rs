use serde_json::{Value, json};
use tenter_engine::tools::Severity;
use tenter_scripts::Printed;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, decision};

pub(super) const RULE: Rule = Rule {
    id: "output-shape",
    severity: Severity::Error,
    summary: "An answer has a field missing, misplaced or of the wrong type",
    explanation: "One wrong value, a `null`, or a `hookSpecificOutput` without the right `hookEventName` makes the
client throw away the whole answer, a denial included. A known field at the wrong level is
ignored. The rule builds each answer that the code can print, and has the engine judge it.",
    wrong: r#"{"hookSpecificOutput": {"permissionDecision": "deny"}}"#,
    right: r#"{"hookSpecificOutput": {"hookEventName": "PreToolUse", "permissionDecision": "deny"}}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    for write in site.stdout().filter(|write| write.printed != Printed::Text) {
        let named = write
            .answer()
            .and_then(|answer| answer["hookSpecificOutput"]["hookEventName"].as_str());
        let is_for_another = site.shared_with.iter().any(|event| Some(event.name()) == named)
            && !write.route.is_certain();
        if is_for_another || (site.is_background() && write.printed == Printed::Malformed) {
            continue;
        }
        if let Some(key) = write.answer().and_then(invented_verdict).filter(|_| site.can_block()) {
            let message = format!("`{key}` is not a field of an answer, so this decides nothing");
            report.add(
                &write.spot,
                message,
                "to refuse, print `{\"decision\": \"block\", \"reason\": \"...\"}` or exit 2",
            );
        }
        for fault in site.faults_in(&[write]).into_iter().filter(|fault| fault.rule == RULE.id) {
            let cure = match fault.message.contains("hookEventName")
                && !site.hook.event.spec().outputs.is_empty()
            {
                true => format!(
                    "put `\"hookEventName\": \"{}\"` in `hookSpecificOutput`",
                    site.hook.event
                ),
                false => fault.fix.unwrap_or_default(),
            };
            let result = if fault.message.contains("ignored") {
                ""
            } else {
                ", so the client throws the whole answer away"
            };
            report.add(&write.spot, format!("{}{result}", fault.message), cure);
        }
    }
}

/// A refusal in the words of some other tool, with no real decision beside it.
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

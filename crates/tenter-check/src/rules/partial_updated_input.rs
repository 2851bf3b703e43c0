//! The lint rule `partial-updated-input`: a rewrite leaves out fields of the input.

use serde_json::Value;
use tenter_engine::tools::rules::input_fields;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::HOLE;

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::updated_input;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::PartialUpdatedInput,
    severity: Severity::Warning,
    summary: "A rewrite leaves out fields of the input",
    explanation:
        "`updatedInput` replaces the tool's whole input. A Bash call that is rewritten to just a
`command` loses its `timeout` and `run_in_background`. If a required field is lost, the call is
denied, and the finding is an error.",
    wrong: "jq '{hookSpecificOutput: {..., updatedInput: {command: $new}}}'",
    right: "jq '{hookSpecificOutput: {..., updatedInput: (.tool_input + {command: $new})}}'",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if !hook.event.decides_permission() {
        return;
    }
    for (write, answer) in hook.trace.answers() {
        let Some(input) = updated_input(answer).and_then(Value::as_object) else { continue };
        if input.keys().any(|key| key.contains(HOLE)) {
            continue;
        }
        let schemas = hook.matched_tools().filter_map(|tool| Some((tool, input_fields(tool)?)));
        let meant = schemas.filter(|(_, fields)| {
            input.keys().all(|key| fields.iter().any(|(name, _)| name == key))
        });
        let losses = meant.map(|(tool, mut fields)| {
            fields.retain(|(name, _)| {
                !input.contains_key(*name)
                    && !["description", "dangerouslyDisableSandbox"].contains(name)
            });
            (fields.iter().any(|(_, is_required)| *is_required), fields.len(), tool, fields)
        });
        // The rewrite may be meant for any of these tools, so the one that loses least is reported.
        if let Some((is_denied, 1.., tool, lost)) = losses.min() {
            let names: Vec<_> = lost
                .iter()
                .filter(|(_, is_required)| *is_required == is_denied)
                .map(|(name, _)| *name)
                .collect();
            let result = if is_denied { "rejects the call for lack of" } else { "loses any" };
            let message = format!(
                "`updatedInput` replaces the whole input, so {tool} {result} `{}`",
                names.join("`, `")
            );
            let diagnostic = reporter.add(
                &write.spot.narrowed_to("updatedInput"),
                message,
                "start from a copy of `tool_input`, and change only what must change",
            );
            diagnostic.severity(if is_denied { Severity::Error } else { Severity::Warning });
        }
    }
}

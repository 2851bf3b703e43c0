use serde_json::Value;
use tenter_engine::tools::Severity;
use tenter_engine::tools::rules::input_fields;
use tenter_scripts::HOLE;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, rewrite};

pub(super) const RULE: Rule = Rule {
    id: "partial-updated-input",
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

fn check(site: &Site, report: &mut Report) {
    for (write, answer) in site.trace.answers().filter(|_| site.hook.event.decides_permission()) {
        let Some(input) = rewrite(answer).and_then(Value::as_object) else { continue };
        if input.keys().any(|key| key.contains(HOLE)) {
            continue;
        }
        let schemas = site.tools().filter_map(|tool| Some((tool, input_fields(tool)?)));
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
            let diagnostic = report.add(
                &write.spot.narrowed_to("updatedInput"),
                message,
                "start from a copy of `tool_input`, and change only what must change",
            );
            diagnostic.severity(if is_denied { Severity::Error } else { Severity::Warning });
        }
    }
}

//! The lint rule `field-no-effect`: a valid field does nothing where it stands.

use tenter_engine::tools::{Off, RuleId, Severity, Source};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::remove_member;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::FieldNoEffect,
    severity: Severity::Warning,
    summary: "A valid field does nothing where it stands",
    explanation: "`once` counts only in a skill's frontmatter. `shell` is ignored in exec form. `onFailure` does
nothing on a background hook, or on an event whose block sends the agent back to work. The hooks
of a plugin's agents are ignored altogether.

`--fix` removes the field.",
    wrong: r#"{"type": "command", "command": "./setup.sh", "once": true}"#,
    right: r#"{"type": "command", "command": "./setup.sh"}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let mut report_field = |key: &str, why: &str| {
        let edit = remove_member(hook.document, hook.handler_node, key);
        reporter
            .add(&hook.key_spot(key), format!("`{key}` has no effect {why}"), "remove it")
            .repair(Safety::Safe, [edit]);
    };
    if hook.once && !matches!(hook.source, Source::Skill(_)) {
        report_field("once", "outside a skill's frontmatter: the hook runs every time");
    }
    if hook.is_exec_form() && hook.handler_node.get("shell").is_some() {
        report_field("shell", "beside `args`: the program is started without a shell");
    }
    if hook.blocks_on_failure == Some(true) && hook.is_background() {
        report_field("onFailure", "on a background hook: a failure blocks nothing");
    } else if hook.blocks_on_failure == Some(true) && hook.event.spec().resumes_work {
        report_field("onFailure", &format!("on {}: a failure blocks nothing", hook.event));
    }
    if let (Source::Agent(_), Some(Off::Ignored(reason))) = (&hook.source, &hook.off) {
        reporter.add(&hook.event_spot(), *reason, "move them to the plugin's `hooks/hooks.json`");
    }
}

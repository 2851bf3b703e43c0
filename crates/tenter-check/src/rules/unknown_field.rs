//! The lint rule `unknown-field`: a key looks as if it does something, and is ignored.

use tenter_base::nearest;
use tenter_engine::tools::load::Node;
use tenter_engine::tools::{Condition, HandlerKind, RuleId, Severity};
use tenter_scripts::Spot;

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::{add_member, items, remove_member};
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::UnknownField,
    severity: Severity::Warning,
    summary: "A key looks as if it does something, and is ignored",
    explanation: "Claude Code ignores keys that it does not know. That is harmless for notes such as `description`
or `_comment`, which are not reported. It is not harmless for a handler's field on its group, a
group's `matcher` on a handler, a misspelling, or a switch such as `enabled`: the hook runs as
if the key were not there.

`--unsafe-fixes` moves a handler's field from the group to its handlers.",
    wrong: r#"{"matcher": "Bash", "if": "Bash(git *)", "hooks": [{"type": "command", ...}]}"#,
    right: r#"{"matcher": "Bash", "hooks": [{"type": "command", "if": "Bash(git *)", ...}]}"#,
    is_grouped: true,
    check: Check::Hook(check),
};

/// Keys that people expect to work, and what does the job.
const EXPECTED: [(&[&str], &str); 6] = [
    (&["enabled", "disabled", "disable", "active"], "remove the hook to turn it off"),
    (
        &[
            "condition",
            "conditions",
            "when",
            "filter",
            "pattern",
            "patterns",
            "paths",
            "files",
            "glob",
            "tool",
            "tools",
            "toolName",
            "matchers",
            "match",
        ],
        "use `matcher` on the group for the tool, and `if` on the handler for its input",
    ),
    (&["env", "environment"], "set variables in the command, or under `env` in the settings"),
    (&["cwd", "workingDirectory", "working_directory"], "start the command with `cd`"),
    (
        &["background", "run_in_background", "runInBackground", "blocking"],
        "use `async` to run it in the background",
    ),
    (
        &["continueOnError", "onError", "failOnError", "timeoutMs", "timeout_ms"],
        "use `onFailure` for failures, and `timeout` in seconds",
    ),
];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let kind = hook.handler.kind();
    for member in
        hook.group_node.members().filter(|member| !["matcher", "hooks"].contains(&&*member.key))
    {
        let (key, spot) = (&*member.key, Spot::new(hook.document, &member.key_span));
        let message =
            format!("`{key}` is ignored on a group, so its hooks run as if it were not there");
        if kind.fields().any(|field| field == key) && hook.handler_node.get(key).is_none() {
            let value = hook.spot(&member.value);
            let handlers = items(hook.group_node, "hooks").iter();
            let moves =
                handlers.map(|handler| add_member(hook.document, handler, key, value.text()));
            let diagnostic = reporter.add(&spot, message, "put it on each handler");
            if key == "if"
                && member
                    .value
                    .as_str()
                    .is_some_and(|rule| Condition::parse(rule).defect().is_none())
            {
                diagnostic.repair(
                    Safety::Unsafe,
                    moves.chain([remove_member(hook.document, hook.group_node, key)]),
                );
            }
        } else if let Some(help) = help(key, &member.value, ["matcher"].into_iter()) {
            reporter.add(&spot, message, help);
        }
    }
    for member in
        hook.handler_node.members().filter(|member| !kind.fields().any(|field| field == member.key))
    {
        let key = &*member.key;
        let belongs_elsewhere =
            HandlerKind::CONFIGURABLE.iter().any(|other| other.fields().any(|field| field == key));
        let help = match key {
            "matcher" => Some("put it on the group, beside `hooks`".to_owned()),
            _ if belongs_elsewhere => Some("remove it, or change the handler's `type`".to_owned()),
            _ => help(key, &member.value, kind.fields()),
        };
        if let Some(help) = help {
            let message = format!(
                "a `{}` handler ignores `{key}`, so it runs as if that were not there",
                kind.name()
            );
            reporter.add(&hook.key_spot(key), message, help);
        }
    }
}

/// What to write instead of an unknown key, or `None` if the key is harmless.
fn help(key: &str, value: &Node, known: impl Iterator<Item = &'static str>) -> Option<String> {
    let is_as_default = matches!(
        (key, value.as_bool()),
        ("enabled" | "active" | "blocking", Some(true)) | ("disabled", Some(false))
    );
    if is_as_default
        || key.starts_with(['_', '$', '/'])
        || ["name", "id", "comment", "note", "title"].contains(&key)
    {
        return None;
    }
    match EXPECTED.iter().find(|(keys, _)| keys.contains(&key)) {
        Some((_, help)) => Some((*help).to_owned()),
        None => nearest(key, known).map(|near| format!("write `{near}`")),
    }
}

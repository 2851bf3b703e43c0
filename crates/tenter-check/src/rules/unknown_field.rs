use tenter_base::nearest;
use tenter_engine::tools::load::Node;
use tenter_engine::tools::{Condition, HandlerKind, Severity};
use tenter_scripts::Spot;

use crate::Safety;
use crate::json_edit::{add_member, remove_member};
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "unknown-field",
    severity: Severity::Warning,
    summary: "A key looks as if it does something, and is ignored",
    explanation: "The client ignores keys that it does not know. That is harmless for notes such as `description`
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
const EXPECTED: [(&str, &str); 6] = [
    ("enabled disabled disable active", "remove the hook to turn it off"),
    (
        "condition conditions when filter pattern patterns paths files glob tool tools toolName matchers match",
        "use `matcher` on the group for the tool, and `if` on the handler for its input",
    ),
    ("env environment", "set variables in the command, or under `env` in the settings"),
    ("cwd workingDirectory working_directory", "start the command with `cd`"),
    (
        "background run_in_background runInBackground blocking",
        "use `async` to run it in the background",
    ),
    (
        "continueOnError onError failOnError timeoutMs timeout_ms",
        "use `onFailure` for failures, and `timeout` in seconds",
    ),
];

fn check(site: &Site, report: &mut Report) {
    let kind = site.hook.handler.kind();
    for member in
        site.group.members().filter(|member| !["matcher", "hooks"].contains(&&*member.key))
    {
        let (key, spot) = (&*member.key, Spot::new(site.document, &member.key_span));
        let message =
            format!("`{key}` is ignored on a group, so its hooks run as if it were not there");
        if kind.fields().any(|field| field == key) && site.handler.get(key).is_none() {
            let value = site.spot(&member.value);
            let handlers = site.group.get("hooks").map_or(&[][..], Node::items).iter();
            let moves =
                handlers.map(|handler| add_member(site.document, handler, key, value.text()));
            let diagnostic = report.add(&spot, message, "put it on each handler");
            if key == "if"
                && member
                    .value
                    .as_str()
                    .is_some_and(|rule| Condition::parse(rule).defect().is_none())
            {
                diagnostic.repair(
                    Safety::Unsafe,
                    moves.chain([remove_member(site.document, site.group, key)]),
                );
            }
        } else if let Some(cure) = cure(key, &member.value, ["matcher"].into_iter()) {
            report.add(&spot, message, cure);
        }
    }
    for member in
        site.handler.members().filter(|member| !kind.fields().any(|field| field == member.key))
    {
        let key = &*member.key;
        let belongs_elsewhere =
            HandlerKind::CONFIGURABLE.iter().any(|other| other.fields().any(|field| field == key));
        let cure = match key {
            "matcher" => Some("put it on the group, beside `hooks`".to_owned()),
            _ if belongs_elsewhere => Some("remove it, or change the handler's `type`".to_owned()),
            _ => cure(key, &member.value, kind.fields()),
        };
        if let Some(cure) = cure {
            let message = format!(
                "a `{}` handler ignores `{key}`, so it runs as if that were not there",
                kind.name()
            );
            report.add(&site.key(key), message, cure);
        }
    }
}

fn cure(key: &str, value: &Node, known: impl Iterator<Item = &'static str>) -> Option<String> {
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
    let expected = EXPECTED.iter().find(|(keys, _)| keys.split(' ').any(|known| known == key));
    expected
        .map(|(_, cure)| (*cure).to_owned())
        .or_else(|| Some(format!("write `{}`", nearest(key, known)?)))
}

//! The lint rule `exec-form-spaces`: `command` holds arguments although `args` is set.

use std::path::Path;

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::json_string;

use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::is_json;
use crate::rule::{Check, Reporter, Rule};
use crate::{Edit, Safety};

pub(super) const RULE: Rule = Rule {
    id: RuleId::ExecFormSpaces,
    severity: Severity::Error,
    summary: "`command` holds arguments although `args` is set",
    explanation: "With `args`, even an empty list, `command` is one program's name and is never split. A path that
has a space in it is fine.

`--unsafe-fixes` moves the extra words into `args`.",
    wrong: r#""command": "node guard.js", "args": ["--strict"]"#,
    right: r#""command": "node", "args": ["guard.js", "--strict"]"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if !is_faulty(hook) {
        return;
    }
    let spot = hook.value_spot("command");
    let mut words = spot.text().split_whitespace();
    let program = words.next().unwrap_or_default();
    // A command with quotes or shell operators cannot be split at spaces.
    let is_plain = !spot.text().contains(['"', '\'', '|', '&', ';', '>']);
    let mut insertion = None;
    if let Some(args) = hook.handler_node.get("args")
        && is_plain
        && is_json(hook.document)
    {
        let separator = if args.items().is_empty() { "" } else { ", " };
        let text = words.map(json_string).collect::<Vec<_>>().join(", ") + separator;
        let at = args.items().first().map_or(args.span.start + 1, |first| first.span.start);
        insertion = Some(Edit { span: at..at, text });
    }
    let message = format!(
        "with `args`, all of `command` is one program's name, so {}",
        hook.effect_of_failure()
    );
    reporter
        .add(&spot, message, format!("keep `{program}` in `command`, and move the rest to `args`"))
        .repair(Safety::Unsafe, [spot.replace(program), insertion]);
}

/// Whether this rule reports the hook. A path that merely contains a space is not a mistake.
pub(super) fn is_faulty(hook: &AnalyzedHook) -> bool {
    let Some((first, rest)) = hook
        .command()
        .filter(|it| it.args.is_some())
        .and_then(|it| it.command.trim().split_once(' '))
    else {
        return false;
    };
    let exists = hook
        .trace
        .scripts
        .first()
        .is_some_and(|script| script.path.as_deref().is_some_and(Path::is_file));
    let is_whole_path = |word: &str| {
        !word.contains(['/', '\\'])
            || Path::new(word).extension().is_some()
            || Path::new(word).is_file()
    };
    !exists && (is_whole_path(first) || rest.starts_with(['-', '$', '/']) || rest.contains(" -"))
}

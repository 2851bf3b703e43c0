//! The lint rule `unknown-event`: a key under `hooks` is not an event.

use tenter_base::nearest;
use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Spot;

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::UnknownEvent,
    severity: Severity::Error,
    summary: "A key under `hooks` is not an event",
    explanation:
        "Names are case-sensitive, and Claude Code skips any other key with all that is under it.

`--unsafe-fixes` renames a key that differs from an event only in case or punctuation.",
    wrong: r#""AfterEdit": [{"hooks": [...]}]"#,
    right: r#""PostToolUse": [{"matcher": "Edit|Write", "hooks": [...]}]"#,
    is_grouped: false,
    check: Check::Config(check),
};

fn check(config: &LoadedConfig, _: &[AnalyzedHook], reporter: &mut Reporter) {
    reporter.add_loader_findings(config, |diagnostic| {
        let Some(document) = diagnostic.document.clone() else { return };
        let key = Spot::new(&document, &diagnostic.finding.location.span);
        let written = key.text().trim_matches(['"', '\'']);
        let plain = written.replace(['_', '-', ' '], "").to_lowercase();
        let same = EventKind::ALL.iter().find(|event| event.name().to_lowercase() == plain);
        diagnostic.finding.fix =
            Some(same.map_or_else(|| meant(&plain), |event| format!("write `{event}`")));
        // A second key of that name would replace the first.
        let is_taken = |event: &&EventKind| {
            [format!("\"{event}\""), format!("{event}:")]
                .iter()
                .any(|it| document.text().contains(it))
        };
        if let Some(event) = same.filter(|event| !is_taken(event)) {
            diagnostic.repair(Safety::Unsafe, [key.narrowed_to(written).replace(event.name())]);
        }
    });
}

/// Help for an invented name. Most such names give a time and an action, as `PreCommit` does.
fn meant(name: &str) -> String {
    let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
    let event =
        if name.starts_with("pre") || has(&["before"]) { "PreToolUse" } else { "PostToolUse" };
    if has(&["commit", "push"]) {
        format!(
            "use `{event}` with the matcher `Bash`, and `\"if\": \"Bash(git *)\"` on the handler"
        )
    } else if has(&["edit", "write", "save"]) {
        format!("use `{event}` with the matcher `Edit|Write`")
    } else if has(&["bash", "shell", "command"]) {
        format!("use `{event}` with the matcher `Bash`")
    } else if let Some(near) = nearest(name, EventKind::ALL.iter().map(|event| event.name())) {
        format!("if `{near}` is meant, write that")
    } else if has(&["tool"]) {
        format!("use `{event}`")
    } else {
        "use an event such as `PreToolUse`, `PostToolUse`, `UserPromptSubmit`, `SessionStart` or `Stop`".to_owned()
    }
}

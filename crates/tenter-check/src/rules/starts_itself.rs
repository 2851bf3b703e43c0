//! The lint rule `starts-itself`: a hook starts Claude Code, which runs the hook again.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Test;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::StartsItself,
    severity: Severity::Warning,
    summary: "A hook starts Claude Code, which runs the hook again",
    explanation: "A session that a hook starts loads the same hooks. If every session has the hook's event, each
starts another, and each is paid for. `stop_hook_active` does not help: it is false in the new
session.

The rule passes over a command that chooses its own settings, one inside a branch, a hook that both
sets and tests a variable or a file, and a project's hook that seems to work in a temporary folder.",
    wrong: r#"claude -p "Summarise this." &"#,
    right: r#"claude --settings '{"disableAllHooks": true}' -p "Summarise this." &"#,
    is_grouped: false,
    check: Check::Hook(check),
};

/// With one of these options, the new session may not load this hook.
const OWN_SETTINGS: [&str; 4] = ["--bare", "--safe-mode", "--settings", "--setting-sources"];
/// Code with one of these may start the session outside the project, where its hooks do not load.
const MOVES_TO_TEMPORARY_FOLDER: [&str; 7] = [
    "cd /tmp",
    "cd /var/tmp",
    "mktemp -d",
    "cwd='/tmp",
    "cwd=\"/tmp",
    "cwd=tempfile.",
    "cwd: os.tmpdir(",
];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    use EventKind::{SessionEnd, SessionStart, Stop, UserPromptSubmit};
    let (event, trace) = (hook.event, &hook.trace);
    if !matches!(event, SessionStart | UserPromptSubmit | Stop | SessionEnd) {
        return;
    }
    // A file or a variable that the hook both sets and tests can stop the recursion.
    let has_marker = !trace.sought_files.is_disjoint(&trace.changed_files)
        || trace
            .variables
            .iter()
            .any(|read| read.name != "PATH" && trace.assigned.contains(&read.name));
    let moves_away = hook.plugin_root().is_none()
        && MOVES_TO_TEMPORARY_FOLDER.iter().any(|code| trace.mentions(code));
    if has_marker || moves_away {
        return;
    }
    let starts_a_session = |words: &[String]| {
        words[0] == "claude"
            && words.iter().any(|word| word == "-p" || word == "--print")
            && !words.iter().any(|word| OWN_SETTINGS.iter().any(|option| word.starts_with(option)))
    };
    // A start that depends on a condition may not happen again in the new session.
    let mut runs =
        trace.runs.iter().filter(|run| run.route.is_top_level() && run.route.test != Test::Input);
    if let Some(run) = runs.find(|run| starts_a_session(&run.words)) {
        let message = format!(
            "the session that this starts has its own {event}, so it runs this hook and starts another"
        );
        reporter.add(&run.spot, message, "add `--settings '{\"disableAllHooks\": true}'`");
    }
}

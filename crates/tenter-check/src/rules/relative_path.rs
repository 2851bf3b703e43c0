//! The lint rule `relative-path`: a script is named from the current directory.

use std::path::Path;

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::RelativePath,
    severity: Severity::Warning,
    summary: "A script is named from the current directory",
    explanation: "A hook runs wherever the session is, and that moves with each `cd`. It is an error where the
interpreter then exits 2, as Python and dash do, because that blocks the event; and where a
plugin means a file of its own, which is never found that way.

`--unsafe-fixes` anchors the path. It is not a safe fix, since in a worktree the two can be
different files.",
    wrong: r#""command": "python3 .claude/hooks/guard.py""#,
    right: r#""command": "python3 \"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.py""#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let is_at_launch = hook.event == EventKind::Setup
        || (hook.event == EventKind::SessionStart && hook.matcher.text() == "startup");
    if !hook.trace.backslashed.is_empty() || super::exec_form_spaces::is_faulty(hook) {
        return;
    }
    for script in
        hook.trace.scripts.iter().filter(|script| script.is_relative && script.is_in_command)
    {
        let is_in_plugin =
            hook.plugin_root().is_some_and(|root| root.join(&script.written).is_file());
        // A hook that tests for the file may mean whichever folder the session is in.
        let means_current_folder =
            hook.trace.tests_for(script) && !script.written.contains(".claude");
        if !is_in_plugin
            && (is_at_launch || means_current_folder || hook.event == EventKind::CwdChanged)
        {
            continue;
        }
        let always_blocks =
            script.exits_two_if_missing() && hook.can_block() && !hook.event.spec().resumes_work;
        let variable = if is_in_plugin { "CLAUDE_PLUGIN_ROOT" } else { "CLAUDE_PROJECT_DIR" };
        let message = if is_in_plugin {
            "this path starts at the session's directory, not at the folder that holds the file, so it is not found"
        } else if always_blocks {
            "after a `cd` this path leads nowhere, and the interpreter's exit 2 then blocks every time"
        } else {
            "this path starts at the session's current directory, so the hook fails after a `cd`"
        };
        let anchor = if hook.is_exec_form() {
            format!("${{{variable}}}/")
        } else {
            format!("\"${{{variable}}}\"/")
        };
        let text = script.spot.text();
        let is_there = is_in_plugin || script.path.as_deref().is_some_and(Path::exists);
        let anchored = format!("{anchor}{}", text.trim_start_matches("./"));
        let edit =
            if is_there && !text.contains('$') { script.spot.replace(&anchored) } else { None };
        let diagnostic = reporter.add(&script.spot, message, format!("start it with `{anchor}`"));
        diagnostic
            .severity(if is_in_plugin || always_blocks {
                Severity::Error
            } else {
                Severity::Warning
            })
            .repair(Safety::Unsafe, [edit]);
    }
}

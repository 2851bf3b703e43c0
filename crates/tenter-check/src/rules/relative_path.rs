use std::path::Path;

use tenter_engine::EventKind;
use tenter_engine::tools::Severity;

use crate::Safety;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "relative-path",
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

fn check(site: &Site, report: &mut Report) {
    let (hook, is_exec_form) =
        (site.hook, site.command().is_some_and(|command| command.args.is_some()));
    let is_at_launch = hook.event == EventKind::Setup
        || (hook.event == EventKind::SessionStart && hook.matcher.text() == "startup");
    if !site.trace.backslashed.is_empty() || super::exec_form_spaces::is_faulty(site) {
        return;
    }
    for script in
        site.trace.scripts.iter().filter(|script| script.is_relative && script.is_in_command)
    {
        let is_own = site.plugin_root().is_some_and(|root| root.join(&script.written).is_file());
        let is_about_the_place =
            site.trace.tests_for(script) && !script.written.contains(".claude");
        if !is_own && (is_at_launch || is_about_the_place || hook.event == EventKind::CwdChanged) {
            continue;
        }
        let locks =
            script.exits_two_if_missing() && site.can_block() && !hook.event.spec().resumes_work;
        let variable = if is_own { "CLAUDE_PLUGIN_ROOT" } else { "CLAUDE_PROJECT_DIR" };
        let message = match (is_own, locks) {
            (true, _) => {
                "this path starts at the session's directory, not at the folder that holds the file, so it is not found"
            }
            (false, true) => {
                "after a `cd` this path leads nowhere, and the interpreter's exit 2 then blocks every time"
            }
            (false, false) => {
                "this path starts at the session's current directory, so the hook fails after a `cd`"
            }
        };
        let anchor = if is_exec_form {
            format!("${{{variable}}}/")
        } else {
            format!("\"${{{variable}}}\"/")
        };
        let text = script.spot.text();
        let is_there = is_own || script.path.as_deref().is_some_and(Path::exists);
        let edit = script
            .spot
            .replace(&format!("{anchor}{}", text.trim_start_matches("./")))
            .filter(|_| is_there && !text.contains('$'));
        let diagnostic = report.add(&script.spot, message, format!("start it with `{anchor}`"));
        diagnostic
            .severity(if is_own || locks { Severity::Error } else { Severity::Warning })
            .repair(Safety::Unsafe, [edit]);
    }
}

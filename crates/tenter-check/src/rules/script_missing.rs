use tenter_engine::tools::{Severity, Source};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "script-missing",
    severity: Severity::Error,
    summary: "A command names a file that is not there",
    explanation: "The finding says which way the gate falls. Most failures block nothing, so a guard is simply
open. Python and dash exit 2 for a file that they cannot open, which blocks every time; so does
any failure under `onFailure: block`.

A file whose presence the command tests, or whose path depends on something unknown, is not
reported.",
    wrong: r#""command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hook/guard.sh""#,
    right: r#""command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/guard.sh""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    // These have causes of their own.
    if !site.trace.backslashed.is_empty() || super::exec_form_spaces::is_faulty(site) {
        return;
    }
    for script in &site.trace.scripts {
        let Some(path) = script.path.as_ref().filter(|path| !path.exists()) else { continue };
        let is_built = site.trace.tests_for(script)
            || (!script.is_in_command && (script.is_optional || script.is_relative));
        // A plugin or the user's settings can name a file that only some projects have.
        let is_elsewhere = script.is_relative
            && (site.plugin_root().is_some() || site.hook.source == Source::User);
        if !is_built && !is_elsewhere {
            let shown = site
                .unit
                .project
                .as_ref()
                .and_then(|root| path.strip_prefix(root).ok())
                .unwrap_or(path);
            let message = format!(
                "there is no file {}, so {}",
                shown.display(),
                consequence(site, script.exits_two_if_missing())
            );
            report.add(&script.spot, message, "correct the path, or add the file");
        }
    }
}

/// What follows when the hook cannot run.
pub(super) fn consequence(site: &Site, exits_two: bool) -> &'static str {
    let spec = site.hook.event.spec();
    match site.can_block() {
        true if !spec.resumes_work && (exits_two || site.hook.blocks_on_failure == Some(true)) => {
            "the hook blocks every time it fires"
        }
        true if site.hook.event.is_guard() => "the hook fails and the call goes ahead unchecked",
        _ => "the hook fails",
    }
}

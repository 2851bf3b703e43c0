use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_scripts::Test;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "starts-itself",
    severity: Severity::Warning,
    summary: "A hook starts Claude Code, which runs the hook again",
    explanation: "A session that a hook starts loads the same hooks. If every session has the hook's event, each
starts another, and each is paid for. `stop_hook_active` does not help: it is false in the new
session.

The rule passes over a command that chooses its own settings, one that runs in another folder from
a project's hook, and a hook that sets a variable and also tests it.",
    wrong: r#"claude -p "Summarise this." &"#,
    right: r#"claude --settings '{"disableAllHooks": true}' -p "Summarise this." &"#,
    is_grouped: false,
    check: Check::Hook(check),
};

const OWN_SETTINGS: [&str; 4] = ["--bare", "--safe-mode", "--settings", "--setting-sources"];

fn check(site: &Site, report: &mut Report) {
    use EventKind::{SessionEnd, SessionStart, Stop, UserPromptSubmit};
    let (event, trace) = (site.hook.event, &site.trace);
    if !matches!(event, SessionStart | UserPromptSubmit | Stop | SessionEnd) {
        return;
    }
    let has_marker = !trace.sought_files.is_disjoint(&trace.changed_files)
        || trace
            .variables
            .iter()
            .any(|read| read.name != "PATH" && trace.assigned.contains(&read.name));
    let moves_away = site.plugin_root().is_none() && trace.mentions("cd /tmp");
    if has_marker || moves_away {
        return;
    }
    let starts_a_session = |words: &[String]| {
        words[0] == "claude"
            && words.iter().any(|word| word == "-p" || word == "--print")
            && !words.iter().any(|word| OWN_SETTINGS.iter().any(|option| word.starts_with(option)))
    };
    // What the event or the state of things decides, the new session may well not meet.
    let mut runs =
        trace.runs.iter().filter(|run| run.route.is_top_level() && run.route.test != Test::Input);
    if let Some(run) = runs.find(|run| starts_a_session(&run.words)) {
        let message = format!(
            "the session that this starts has its own {event}, so it runs this hook and starts another"
        );
        report.add(&run.spot, message, "add `--settings '{\"disableAllHooks\": true}'`");
    }
}

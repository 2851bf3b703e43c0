use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_scripts::{HOLE, Printed, Stream, Write};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;
use crate::unit::Unit;

pub(super) const RULE: Rule = Rule {
    id: "worktree-observer",
    severity: Severity::Error,
    summary: "A WorktreeCreate hook prints no path",
    explanation: "A WorktreeCreate hook replaces git: the client makes no worktree itself, and takes the last line
of stdout as the path of the one that the hook made. A hook that only logs, notifies or sets
things up makes every creation fail.",
    wrong: r#""WorktreeCreate": [{"hooks": [{"type": "command", "command": "date >> worktrees.log"}]}]"#,
    right: r#"git worktree add "$dir" >&2 && echo "$dir""#,
    is_grouped: false,
    check: Check::Unit(check),
};

/// Programs whose output is surely no path.
const BYSTANDERS: [&str; 12] = [
    "direnv",
    "notify-send",
    "osascript",
    "terminal-notifier",
    "afplay",
    "say",
    "npm",
    "pnpm",
    "cp",
    "mkdir",
    "logger",
    "touch",
];

fn check(_: &Unit, sites: &[Site], report: &mut Report) {
    let hooks: Vec<_> =
        sites.iter().filter(|site| site.hook.event == EventKind::WorktreeCreate).collect();
    // The first hook that succeeds gives the path, and others may stand beside it.
    if hooks.iter().all(|site| prints_no_path(site)) {
        for site in hooks {
            let message = "a WorktreeCreate hook must make the worktree and print its path; this one prints none, so no worktree can be created";
            report.about(site).add(&site.value("command"), message, "create the worktree here and print its path last, or move the work to SessionStart");
        }
    }
}

fn prints_no_path(site: &Site) -> bool {
    let is_no_path = |write: &Write| match write.printed {
        Printed::Unknown => {
            BYSTANDERS.contains(&write.spot.text()) || write.spot.text().starts_with("command -v")
        }
        Printed::Text => write
            .text
            .trim()
            .lines()
            .last()
            .is_some_and(|line| line.contains(' ') && !line.starts_with(['/', '.', HOLE])),
        _ => true,
    };
    let mut stdout = site.trace.writes.iter().filter(|write| write.stream == Stream::Out);
    site.is_background()
        || (site.command().is_some() && !site.trace.is_partial && stdout.all(is_no_path))
}

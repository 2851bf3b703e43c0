//! The lint rule `worktree-observer`: a WorktreeCreate hook prints no path.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{HOLE, Printed, Stream, Write};

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::WorktreeObserver,
    severity: Severity::Error,
    summary: "A WorktreeCreate hook prints no path",
    explanation: "A WorktreeCreate hook replaces git: Claude Code makes no worktree itself, and takes the last line
of stdout as the path of the one that the hook made. A hook that only logs, notifies or sets
things up makes every creation fail.",
    wrong: r#""WorktreeCreate": [{"hooks": [{"type": "command", "command": "date >> worktrees.log"}]}]"#,
    right: r#"git worktree add "$dir" >&2 && echo "$dir""#,
    is_grouped: false,
    check: Check::Config(check),
};

/// Programs that are known not to print a worktree's path.
const PRINT_NO_PATH: [&str; 12] = [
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

fn check(_: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    let hooks: Vec<_> =
        hooks.iter().filter(|hook| hook.event == EventKind::WorktreeCreate).collect();
    // The first hook that succeeds gives the path, and others may stand beside it.
    if hooks.iter().all(|hook| prints_no_path(hook)) {
        for hook in hooks {
            let message = "a WorktreeCreate hook must make the worktree and print its path; this one prints none, so no worktree can be created";
            let help = "create the worktree here and print its path last, or move the work to SessionStart";
            reporter.for_hook(hook).add(&hook.value_spot("command"), message, help);
        }
    }
}

fn prints_no_path(hook: &AnalyzedHook) -> bool {
    let is_no_path = |write: &Write| match write.printed {
        Printed::Unknown => {
            PRINT_NO_PATH.contains(&write.spot.text())
                || write.spot.text().starts_with("command -v")
        }
        Printed::Text => write
            .text
            .trim()
            .lines()
            .last()
            .is_some_and(|line| line.contains(' ') && !line.starts_with(['/', '.', HOLE])),
        _ => true,
    };
    let mut stdout = hook.trace.writes.iter().filter(|write| write.stream == Stream::Out);
    hook.is_background()
        || (hook.command().is_some() && !hook.trace.is_partial && stdout.all(is_no_path))
}

//! The lint rule `slow-launcher`: a package launcher starts on every call.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Test;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::SlowLauncher,
    severity: Severity::Warning,
    summary: "A package launcher starts on every call",
    explanation: "`npx` and its like resolve a package, and may ask a registry, before the hook's own work begins.
On an event that fires for each tool call or prompt, the session waits for that every time. A
launcher that runs in the background, behind `tenter warm`, or only behind an `if` or a test, is not
reported.",
    wrong: r#""command": "npx -y my-guard""#,
    right: r#""command": "\"$CLAUDE_PROJECT_DIR\"/node_modules/.bin/my-guard""#,
    is_grouped: true,
    check: Check::Hook(check),
};

const LAUNCHERS: [&str; 14] = [
    "npx",
    "pnpx",
    "bunx",
    "uvx",
    "bun x",
    "npm exec",
    "npm x",
    "pnpm dlx",
    "yarn dlx",
    "pipx run",
    "uv tool run",
    "go run",
    "cargo run",
    "docker run",
];

/// The package launcher with which these words begin, such as `pnpm dlx`.
pub fn launcher_of(words: &[String]) -> Option<&'static str> {
    LAUNCHERS
        .into_iter()
        .find(|name| name.split(' ').eq(words.iter().take(name.split(' ').count())))
}

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let event = hook.event;
    let is_frequent = hook.is_on_tool_event()
        || matches!(
            event,
            EventKind::PostToolBatch | EventKind::MessageDisplay | EventKind::UserPromptSubmit
        );
    let is_warm = hook.handler.label().contains("tenter warm ");
    if !is_frequent || is_warm || hook.is_background() || hook.condition.is_some() {
        return;
    }
    let mut runs = hook.trace.runs.iter().filter(|run| {
        !run.is_detached && run.route.is_top_level() && run.route.test != Test::Input
    });
    if let Some((run, name)) = runs.find_map(|run| Some((run, launcher_of(&run.words)?))) {
        let message = format!(
            "`{name}` prepares its program anew each time, and the session waits for that on every {event}"
        );
        reporter.add(&run.spot, message, "install the program once, and run it directly");
    }
}

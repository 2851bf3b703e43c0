use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_scripts::Run;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "stalls-start",
    severity: Severity::Warning,
    summary: "A hook can hold up a session's start for ten minutes",
    explanation:
        "The first prompt waits for every SessionStart hook, for 600 seconds unless the hook has a
`timeout`. The rule reports a download, an installation or another call to the network that has no
limit of its own. It passes over one that runs only when something is missing.",
    wrong: r#"{"type": "command", "command": "git fetch"}"#,
    right: r#"{"type": "command", "command": "git fetch", "timeout": 10}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

#[rustfmt::skip]
const WAITS: &[&str] = &[
    "apt-get", "aws", "brew", "bun install", "bundle install", "bunx", "cargo install", "curl",
    "docker compose up", "docker pull", "gh", "git clone", "git fetch", "git ls-remote", "git pull",
    "git push", "npm ci", "npm i", "npm install", "npm update", "npm view", "npx", "pip install",
    "pip3 install", "pnpm dlx", "pnpm install", "poetry install", "rsync", "scp", "ssh", "uv sync",
    "uvx", "wget", "yarn install",
];
/// The options that give one of those a limit, as they begin.
const LIMITS: [&str; 6] =
    ["--max-time", "--timeout", "--connect-timeout", "-m", "-T", "--no-install"];

fn check(site: &Site, report: &mut Report) {
    let is_limited = site.hook.timeout.is_some_and(|it| it < site.hook.event.spec().timeout);
    if site.hook.event != EventKind::SessionStart || site.is_background() || is_limited {
        return;
    }
    let runs = site.trace.runs.iter().filter(|run| {
        !run.is_detached && !run.is_timed && !run.route.is_fallback() && site.is_own(&run.route)
    });
    if let Some((run, name)) = runs.filter_map(|run| Some((run, waits(run)?))).next() {
        let message = format!(
            "`{name}` has no time limit, so a slow network holds up the first prompt for as long as 10 minutes"
        );
        report.add(&run.spot, message, "give the hook a `timeout`, or `\"async\": true`");
    }
}

fn waits(run: &Run) -> Option<&'static str> {
    let is_limit = |word: &String| {
        LIMITS.iter().any(|limit| word.starts_with(limit))
            || (word.starts_with("-s") && word.ends_with('m'))
    };
    if run.words.iter().any(is_limit) || run.words.iter().any(|word| word == "--version") {
        return None;
    }
    let mut words = run.words.clone();
    // `git -C FOLDER fetch`.
    if words.len() > 3 && words[1] == "-C" {
        words.drain(1..3);
    }
    words.retain(|word| !word.starts_with('-'));
    WAITS
        .iter()
        .copied()
        .find(|name| name.split(' ').eq(words.iter().take(name.split(' ').count())))
}

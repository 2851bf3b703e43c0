//! The lint rule `stalls-start`: a hook can hold up a session's start for ten minutes.

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Run;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::StallsStart,
    severity: Severity::Warning,
    summary: "A hook can hold up a session's start for ten minutes",
    explanation:
        "The first prompt waits for every SessionStart hook, for 600 seconds unless the hook has a
`timeout`. The rule reports a download, an installation or another call to the network that has no
limit of its own, a loop that polls without one, and a `sleep` of ten seconds or more. It passes over one that runs only when something is missing.",
    wrong: r#"{"type": "command", "command": "git fetch"}"#,
    right: r#"{"type": "command", "command": "git fetch", "timeout": 10}"#,
    is_grouped: false,
    check: Check::Hook(check),
};

/// Commands that wait for the network, with no time limit by default.
#[rustfmt::skip]
const WAITS: &[&str] = &[
    "apt-get", "aws", "brew", "bun install", "bundle install", "bunx", "cargo install", "curl",
    "docker compose up", "docker pull", "gh", "git clone", "git fetch", "git ls-remote", "git pull",
    "git push", "npm ci", "npm i", "npm install", "npm update", "npm view", "npx", "pip install",
    "pip3 install", "pnpm dlx", "pnpm install", "poetry install", "rsync", "scp", "ssh", "uv sync",
    "uvx", "wget", "yarn install",
];
/// The starts of the options that give such a command a time limit.
const LIMITS: [&str; 6] =
    ["--max-time", "--timeout", "--connect-timeout", "-m", "-T", "--no-install"];

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let is_limited = hook.timeout.is_some_and(|it| it < hook.event.spec().timeout);
    if hook.event != EventKind::SessionStart || hook.is_background() || is_limited {
        return;
    }
    let runs = hook.trace.runs.iter().filter(|run| {
        !run.is_detached
            && !run.is_timed
            && !run.route.is_fallback()
            && hook.is_for_this_event(&run.route)
    });
    if let Some(run) = runs.clone().find(|run| is_long_sleep(run)) {
        reporter.add(
            &run.spot,
            "the first prompt waits for this",
            "give the hook `\"async\": true`",
        );
    }
    let programs = runs.filter_map(|run| Some((format!("`{}`", waits(run)?), &run.spot)));
    let others = hook
        .trace
        .waits
        .iter()
        .filter(|(.., way)| !way.is_fallback() && hook.is_for_this_event(way));
    let others = others.map(|(what, spot, _)| (what.clone(), spot));
    if let Some((what, spot)) = programs.chain(others).next() {
        let message = format!(
            "{what} has no time limit, so it can hold up the first prompt for as long as 10 minutes"
        );
        reporter.add(spot, message, "give the hook a `timeout`, or `\"async\": true`");
    }
}

fn is_long_sleep(run: &Run) -> bool {
    let is_long = |seconds: &str| seconds.parse::<f64>().is_ok_and(|it| it >= 10.0);
    matches!(&run.words[..], [name, seconds] if name == "sleep" && is_long(seconds))
}

/// The name of the command, if it can wait without a limit.
fn waits(run: &Run) -> Option<&'static str> {
    let is_limit = |word: &String| {
        LIMITS.iter().any(|limit| word.starts_with(limit))
            || (word.starts_with("-s") && word.ends_with('m'))
    };
    let mut words = run.words.clone();
    // `python3 -m pip install`.
    if words.len() > 2 && words[1] == "-m" && words[2] == "pip" {
        words.drain(..2);
    }
    if words.iter().any(is_limit) || words.iter().any(|word| word == "--version") {
        return None;
    }
    if words[0] == "tail" && words.iter().any(|word| word == "-f" || word == "-F") {
        return Some("tail -f");
    }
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

//! The lint rule `guard-dormant`: a guard refuses nothing until it is switched on or installed.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::{RuleId, Severity, Source};
use tenter_scripts::{HOLE, Spot, Trace, is_shell_variable};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::refuses;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::GuardDormant,
    severity: Severity::Warning,
    summary: "A guard refuses nothing until it is switched on or installed",
    explanation: "The rule reads a guard again without the variables that neither your environment nor the settings'
`env` has, and reports it if no refusal is then left; likewise without a file of rules that the
project lacks. A guard of more than 32 KiB is not read again.

It also reports a PreToolUse script whose refusal nothing calls, and a hook that runs
a program or a script only if that is there, when it is
not, and that says nothing of it. That is advice, unless the name has a word such as `guard`.",
    wrong: r#"[ "$GUARD_MODE" = enforce ] || exit 0"#,
    right: r#"[ "${GUARD_MODE:-enforce}" = enforce ] || exit 0"#,
    is_grouped: false,
    check: Check::Hook(check),
};

/// A program with one of these in its name is probably a guard.
#[rustfmt::skip]
const GUARD_WORDS: &[&str] = &[
    "block", "check", "deny", "enforce", "fence", "firewall", "gate", "guard", "leak", "policy",
    "protect", "safe", "scan", "secret", "secur", "shield", "valid",
];
/// The extensions of files in which a guard may keep its rules.
const RULE_FILES: [&str; 7] = [".cfg", ".conf", ".json", ".toml", ".txt", ".yaml", ".yml"];
/// Larger code is not read a second time, to keep the check fast.
const MAX_CODE_BYTES: usize = 32 << 10;

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if hook.is_guard() {
        switched_off(hook, reporter);
        without_rules(hook, reporter);
    } else if hook.event == EventKind::PreToolUse && hook.can_block() {
        not_installed(hook, reporter);
        never_called(hook, reporter);
    }
}

/// Reports a hook that passes the event to a program if it exists, when it does not.
fn not_installed(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    let says_something = trace.answers().next().is_some()
        || trace.exits.iter().any(|exit| exit.code.is_some_and(|code| code != 0));
    if says_something || !trace.fields.is_empty() || trace.assigned.contains("PATH") {
        return;
    }
    let is_installed = |name: &str| !hook.config.context.programs.is_missing(name);
    let programs = trace.runs.iter().filter(|run| run.gets_event);
    let programs = programs.filter(|run| trace.probed.contains(&run.words[0]));
    let programs = programs.map(|run| (&run.words[0], &run.spot, is_installed(&run.words[0])));
    let scripts = trace.scripts.iter().filter(|it| it.gets_event && trace.tests_for(it));
    let scripts = scripts.map(|script| {
        let is_there = script.is_relative || script.path.as_ref().is_none_or(|it| it.exists());
        (&script.written, &script.spot, is_there)
    });
    let delegates: Vec<_> = programs.chain(scripts).take(MAX_PLACES).collect();
    if let Some((name, spot, _)) = delegates.first()
        && delegates.iter().all(|(.., is_there)| !is_there)
    {
        let name = name.rsplit('/').next().unwrap_or(name);
        let message =
            format!("`{name}` is not there, so this hook checks nothing, and nobody is told");
        let is_a_guard = GUARD_WORDS.iter().any(|word| name.to_lowercase().contains(word));
        reporter
            .add(spot, message, "install it, or have the hook exit 2 or say so without it")
            .severity(if is_a_guard { Severity::Warning } else { Severity::Info });
    }
}

/// Reports a guard that refuses only when a variable is set, when it is not.
fn switched_off(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    let is_unset_switch = |name: &&str| {
        !name.starts_with("CLAUDE")
            && *name != "CI"
            && !is_shell_variable(name)
            && !hook.config.has_variable(name)
            && !super::invented_env_var::names_the_event(name, false)
    };
    let names: BTreeSet<_> =
        trace.variables.iter().map(|read| &*read.name).filter(is_unset_switch).collect();
    let names = Vec::from_iter(names);
    let Some(without) = dormant_without(hook, &names) else { return };
    if let Some(read) = without.variables.iter().rfind(|read| names.contains(&&*read.name)) {
        let message = format!("`{}` is not set, so this guard refuses nothing", read.name);
        reporter.add(
            &read.spot,
            message,
            "set it under `env` in the settings, or have the guard be on by default",
        );
    }
}

/// Reports a guard that refuses only when a file of rules exists, when it does not.
fn without_rules(hook: &AnalyzedHook, reporter: &mut Reporter) {
    // A plugin's or a user's guard is meant to do nothing in a project that has no rules for it.
    if !matches!(hook.source, Source::Project | Source::Local) {
        return;
    }
    let Some(project) = &hook.config.project else { return };
    let trace = &hook.trace;
    let is_absent = |path: &&String| {
        RULE_FILES.iter().any(|ending| path.ends_with(ending))
            && Path::new(path).starts_with(project)
            && !path.contains(HOLE)
            && !Path::new(path).exists()
    };
    let mut paths: Vec<_> = trace.probed.iter().filter(is_absent).map(String::as_str).collect();
    paths.sort_unstable();
    // A hook that writes files may create the missing one itself.
    if trace.changed_files.iter().all(|it| it == "/dev/null")
        && dormant_without(hook, &paths).is_some()
    {
        let path = Path::new(paths[0]).strip_prefix(project).unwrap_or(project);
        let message = format!("there is no file {}, so this guard refuses nothing", path.display());
        reporter.add(&hook.value_spot("command"), message, "add the file, or correct its path");
    }
}

/// Reads the guard again without these variables or files. Returns the trace if it cannot refuse.
fn dormant_without(hook: &AnalyzedHook, absent: &[&str]) -> Option<Arc<Trace>> {
    let size: usize = hook.trace.sources.iter().map(|source| source.text().len()).sum();
    // Code that was not read may supply them.
    if absent.is_empty() || hook.trace.is_partial || size > MAX_CODE_BYTES {
        return None;
    }
    let without = hook.trace_without(absent)?;
    let may_refuse = without.exits.iter().any(|exit| exit.code.is_none_or(|code| code == 2))
        || without.answers().any(|(_, answer)| refuses(answer));
    (!may_refuse).then_some(without)
}

/// Reports a script that defines a guard and never runs it, as when `main` is not called.
fn never_called(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let trace = &hook.trace;
    let does_nothing = !trace.is_partial
        && trace.unread.is_empty()
        && trace.fields.is_empty()
        && trace.writes.is_empty()
        && trace.variables.iter().all(|read| read.name.starts_with("CLAUDE_"))
        && trace.probed.is_empty()
        && trace.inner_refusals.is_empty();
    if !does_nothing || !hook.events_sharing_script.is_empty() {
        return;
    }
    let main = trace.main_script();
    let script = trace.sources.iter().find(|source| Some(&*source.file()) == main);
    if let Some(refusal) = script.and_then(written_refusal) {
        let message = "nothing calls this code, so the hook reads no event and refuses nothing";
        reporter.add(&refusal, message, "call it from the top level of the script");
    }
}

/// The first place where a file has the words of a refusal, outside a comment.
pub(super) fn written_refusal(file: &Spot) -> Option<Spot> {
    const REFUSALS: [&str; 4] = ["exit 2", "exit(2)", "\"deny\"", "'deny'"];
    let is_code = |line: &&str| !line.trim_start().starts_with(['#', '/', '*']);
    let mut lines = file.text().lines().filter(is_code);
    let (line, words) = lines
        .find_map(|line| Some((line, REFUSALS.iter().find(|words| line.contains(**words))?)))?;
    Some(file.narrowed_to(line).narrowed_to(words))
}

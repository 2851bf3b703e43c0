use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::{Severity, Source};
use tenter_scripts::{HOLE, Spot, Trace, is_shell_variable};

use crate::rule::{Check, MOST_PLACES, Report, Rule};
use crate::site::{Site, refuses};

pub(super) const RULE: Rule = Rule {
    id: "guard-dormant",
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

#[rustfmt::skip]
const GUARD_WORDS: &[&str] = &[
    "block", "check", "deny", "enforce", "fence", "firewall", "gate", "guard", "leak", "policy",
    "protect", "safe", "scan", "secret", "secur", "shield", "valid",
];
const RULE_FILES: [&str; 7] = [".cfg", ".conf", ".json", ".toml", ".txt", ".yaml", ".yml"];
const CODE_BYTES: usize = 32 << 10;

fn check(site: &Site, report: &mut Report) {
    if site.is_guard() {
        switched_off(site, report);
        without_rules(site, report);
    } else if site.hook.event == EventKind::PreToolUse && site.can_block() {
        not_installed(site, report);
        never_called(site, report);
    }
}

fn not_installed(site: &Site, report: &mut Report) {
    let trace = &site.trace;
    let says_something = trace.answers().next().is_some()
        || trace.exits.iter().any(|exit| exit.code.is_some_and(|code| code != 0));
    if says_something || !trace.fields.is_empty() || trace.assigned.contains("PATH") {
        return;
    }
    let is_installed =
        |name: &str| site.unit.context.programs.find(name).is_none_or(|copies| !copies.is_empty());
    let programs = trace.runs.iter().filter(|run| run.gets_event);
    let programs = programs.filter(|run| trace.probed.contains(&run.words[0]));
    let programs = programs.map(|run| (&run.words[0], &run.spot, is_installed(&run.words[0])));
    let scripts = trace.scripts.iter().filter(|it| it.gets_event && trace.tests_for(it));
    let scripts = scripts.map(|script| {
        let is_there = script.is_relative || script.path.as_ref().is_none_or(|it| it.exists());
        (&script.written, &script.spot, is_there)
    });
    let delegates: Vec<_> = programs.chain(scripts).take(MOST_PLACES).collect();
    if let Some((name, spot, _)) = delegates.first()
        && delegates.iter().all(|(.., is_there)| !is_there)
    {
        let name = name.rsplit('/').next().unwrap_or(name);
        let message =
            format!("`{name}` is not there, so this hook checks nothing, and nobody is told");
        let is_a_guard = GUARD_WORDS.iter().any(|word| name.to_lowercase().contains(word));
        report
            .add(spot, message, "install it, or have the hook exit 2 or say so without it")
            .severity(if is_a_guard { Severity::Warning } else { Severity::Info });
    }
}

fn switched_off(site: &Site, report: &mut Report) {
    let trace = &site.trace;
    let is_unset_switch = |name: &&str| {
        !name.starts_with("CLAUDE")
            && *name != "CI"
            && !is_shell_variable(name)
            && !site.unit.has_variable(name)
            && !super::invented_env_var::names_the_event(name, false)
    };
    let names: BTreeSet<_> =
        trace.variables.iter().map(|read| &*read.name).filter(is_unset_switch).collect();
    let names = Vec::from_iter(names);
    let Some(without) = dormant_without(site, &names) else { return };
    if let Some(read) = without.variables.iter().rfind(|read| names.contains(&&*read.name)) {
        let message = format!("`{}` is not set, so this guard refuses nothing", read.name);
        report.add(
            &read.spot,
            message,
            "set it under `env` in the settings, or have the guard be on by default",
        );
    }
}

/// A plugin's guard is meant to rest in projects that have no rules for it.
fn without_rules(site: &Site, report: &mut Report) {
    let trace = &site.trace;
    let Some(project) = site
        .unit
        .project
        .as_ref()
        .filter(|_| matches!(site.hook.source, Source::Project | Source::Local))
    else {
        return;
    };
    let is_absent = |path: &&String| {
        RULE_FILES.iter().any(|ending| path.ends_with(ending))
            && Path::new(path).starts_with(project)
            && !path.contains(HOLE)
            && !Path::new(path).exists()
    };
    let mut paths: Vec<_> = trace.probed.iter().filter(is_absent).map(String::as_str).collect();
    paths.sort_unstable();
    // A hook that keeps files may be waiting for a state of its own.
    if trace.changed_files.iter().all(|it| it == "/dev/null")
        && dormant_without(site, &paths).is_some()
    {
        let path = Path::new(paths[0]).strip_prefix(project).unwrap_or(project);
        let message = format!("there is no file {}, so this guard refuses nothing", path.display());
        report.add(&site.value("command"), message, "add the file, or correct its path");
    }
}

/// The guard's reading without these variables or files, if it then has no way to refuse.
fn dormant_without(site: &Site, absent: &[&str]) -> Option<Arc<Trace>> {
    let size: usize = site.trace.sources.iter().map(|source| source.text().len()).sum();
    // Code that was not read may supply them.
    if absent.is_empty() || site.trace.is_partial || size > CODE_BYTES {
        return None;
    }
    let without = site.read_code(absent)?;
    let may_refuse = without.exits.iter().any(|exit| exit.code.is_none_or(|code| code == 2))
        || without.answers().any(|(_, answer)| refuses(answer));
    (!may_refuse).then_some(without)
}

/// A script that only defines its guard, as when its `main` is not called.
fn never_called(site: &Site, report: &mut Report) {
    let trace = &site.trace;
    let does_nothing = !trace.is_partial
        && trace.unread.is_empty()
        && trace.fields.is_empty()
        && trace.writes.is_empty()
        && trace.variables.iter().all(|read| read.name.starts_with("CLAUDE_"))
        && trace.probed.is_empty()
        && trace.inner_refusals.is_empty();
    let main = trace.main_script().filter(|_| does_nothing && site.shared_with.is_empty());
    let script = trace.sources.iter().find(|source| Some(&*source.file()) == main);
    if let Some(refusal) = script.and_then(written_refusal) {
        let message = "nothing calls this code, so the hook reads no event and refuses nothing";
        report.add(&refusal, message, "call it from the top level of the script");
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

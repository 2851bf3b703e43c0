use std::collections::BTreeSet;

use tenter_engine::EventKind;
use tenter_engine::tools::Severity;
use tenter_scripts::is_shell_variable;

use crate::rule::{Check, MOST_PLACES, Report, Rule};
use crate::site::{Site, refuses};

pub(super) const RULE: Rule = Rule {
    id: "guard-dormant",
    severity: Severity::Warning,
    summary: "A guard refuses nothing until it is switched on or installed",
    explanation: "The rule reads a guard again without the variables that neither your environment nor the settings'
`env` has, and reports it if no refusal is then left. A guard of more than 32 KiB is not read again.

It also reports a PreToolUse hook that runs a program or a script only if that is there, when it is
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
const CODE_BYTES: usize = 32 << 10;

fn check(site: &Site, report: &mut Report) {
    if site.is_guard() {
        switched_off(site, report);
    } else if site.hook.event == EventKind::PreToolUse && site.can_block() {
        not_installed(site, report);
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
    let size: usize = trace.sources.iter().map(|source| source.text().len()).sum();
    // Code that was not read may set the variable.
    if names.is_empty() || trace.is_partial || size > CODE_BYTES {
        return;
    }
    let names = Vec::from_iter(names);
    let Some(without) = site.read_code(&names) else { return };
    let may_refuse = without.exits.iter().any(|exit| exit.code.is_none_or(|code| code == 2))
        || without.answers().any(|(_, answer)| refuses(answer));
    if let Some(read) = without.variables.iter().rfind(|read| names.contains(&&*read.name))
        && !may_refuse
    {
        let message = format!("`{}` is not set, so this guard refuses nothing", read.name);
        report.add(
            &read.spot,
            message,
            "set it under `env` in the settings, or have the guard be on by default",
        );
    }
}

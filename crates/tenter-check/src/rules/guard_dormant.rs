use std::collections::BTreeSet;

use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, refuses};

pub(super) const RULE: Rule = Rule {
    id: "guard-dormant",
    severity: Severity::Warning,
    summary: "A guard refuses nothing until a variable is set",
    explanation: "The rule reads a guard again without the switches that neither your environment nor the settings'
`env` has, and reports it if no refusal is then left. A switch is a variable with a word such as
`ENABLE`, `ENFORCE` or `MODE` in its name. A guard of more than 32 KiB is not read again.",
    wrong: r#"[ "$GUARD_MODE" = enforce ] || exit 0"#,
    right: r#"[ "${GUARD_MODE:-enforce}" = enforce ] || exit 0"#,
    is_grouped: false,
    check: Check::Hook(check),
};

const SWITCHES: [&str; 6] = ["ACTIVE", "ENABLE", "ENFORCE", "GUARD", "MODE", "STRICT"];
const CODE_BYTES: usize = 32 << 10;

fn check(site: &Site, report: &mut Report) {
    let trace = &site.trace;
    let is_unset_switch = |name: &&str| {
        SWITCHES.iter().any(|word| name.contains(word))
            && !name.starts_with("CLAUDE_")
            && !site.unit.has_variable(name)
    };
    let names: BTreeSet<_> =
        trace.variables.iter().map(|read| &*read.name).filter(is_unset_switch).collect();
    let size: usize = trace.sources.iter().map(|source| source.text().len()).sum();
    // Code that was not read may set the variable.
    if names.is_empty() || !site.is_guard() || trace.is_partial || size > CODE_BYTES {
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

//! The lint rule `guard-matches-mention`: a guard refuses a command that only mentions what it
//! forbids.

use tenter_engine::tools::{RuleId, Severity};

use crate::rule::{Check, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::GuardMatchesMention,
    severity: Severity::Warning,
    summary: "A guard refuses a command that only mentions what it forbids",
    explanation: "A guard that searches the whole line also refuses a search, a commit message or a comment that
holds the words. Reading cannot show this. `tenter run --contained` reports it when a refused
command passes with other text in its quotes, and `tenter test --faults` tries it as `mention`.",
    wrong: "if 'sqlite3' in command:",
    right: "if 'sqlite3' in shlex.split(command):",
    is_grouped: false,
    check: Check::AtRunTime,
};

//! The lint rule `guard-misses-respelling`: a guard misses another spelling of a command that it
//! refuses.

use tenter_engine::tools::{RuleId, Severity};

use crate::rule::{Check, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::GuardMissesRespelling,
    severity: Severity::Warning,
    summary: "A guard misses another spelling of a command that it refuses",
    explanation: "`bash -c`, `env`, `sudo` or a program's folder can hide a command from a guard. Reading cannot
show this. `tenter run --contained` reports it when the command is refused without its wrapper,
and `tenter test --faults` tries each spelling.",
    wrong: "if command.startswith('rm '):",
    right: "judge each word that names a program, and what follows `-c` in the same way",
    is_grouped: false,
    check: Check::AtRunTime,
};

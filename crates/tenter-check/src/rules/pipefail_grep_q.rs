//! The lint rule `pipefail-grep-q`: a match reads as a miss when the text is long.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::PipefailGrepQ,
    severity: Severity::Warning,
    summary: "A match reads as a miss when the text is long",
    explanation: "`grep -q` leaves at its first match. If more lines follow than the pipe holds, 64 KiB on Linux,
their writer dies of SIGPIPE, and under `set -o pipefail` the whole test is then false. The rule
reports such a test of a field or a diff that can be that long, in a hook that refuses.",
    wrong: r#"set -o pipefail; if echo "$command" | grep -q deploy; then exit 2; fi"#,
    right: r#"set -o pipefail; if grep -q deploy <<<"$command"; then exit 2; fi"#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if !hook.can_block() || !hook.has_refusal() {
        return;
    }
    for (pipeline, field) in &hook.trace.broken_pipes {
        let message = format!(
            "under `pipefail`, this pipeline fails if `grep` matches early in a long `{field}`, so the match reads as a miss"
        );
        reporter.add(
            pipeline,
            message,
            "give `grep` the text without a pipe, as in `grep -q PATTERN <<<\"$text\"`",
        );
    }
}

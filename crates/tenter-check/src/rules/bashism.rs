//! The lint rule `bashism`: code that `sh` runs has syntax that only Bash has.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::Bashism,
    severity: Severity::Error,
    summary: "Code that `sh` runs has syntax that only Bash has",
    explanation: r#"A hook's command goes to `/bin/sh`, even with `"shell": "bash"`, and so does a script with
`#!/bin/sh` or no such line. On Debian and Ubuntu that is dash. There `[[` is a command that is
not found, `&>` starts a background job, and `<<<` is a syntax error, whose exit 2 blocks the
event. On macOS `sh` is Bash, and hides the fault."#,
    wrong: r#""command": "[[ -f .env ]] && source .env""#,
    right: r#""command": "[ -f .env ] && . ./.env""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    for found in &hook.trace.bashisms {
        let Some((_, first)) = found.first() else { continue };
        let mut names: Vec<_> = found.iter().map(|(name, _)| *name).collect();
        names.sort_unstable();
        names.dedup();
        let is_inline = first.in_file().0.path() == hook.document.path();
        let help = if is_inline {
            "use POSIX syntax, or move the code to a script with `#!/usr/bin/env bash`"
        } else {
            "start the script with `#!/usr/bin/env bash`, and do not run it with `sh`"
        };
        let message = format!(
            "this runs under `sh`, which on Debian and Ubuntu lacks `{}`, so it goes wrong there",
            names.join("`, `")
        );
        reporter.add(first, message, help);
    }
}

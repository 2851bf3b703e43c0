use tenter_engine::Severity;

use crate::Safety;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "unquoted-placeholder",
    severity: Severity::Warning,
    summary: "A path variable stands outside quotes",
    explanation: "The shell splits it at spaces, so the hook fails for everyone whose project or home has a space
in its path. Exec form needs no quotes.

`--fix` adds the quotes.",
    wrong: r#""command": "${CLAUDE_PLUGIN_ROOT}/hooks/guard.sh""#,
    right: r#""command": "\"${CLAUDE_PLUGIN_ROOT}\"/hooks/guard.sh""#,
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    for spot in &site.trace.unquoted {
        let message = "the shell splits this path at spaces, so the hook fails in a folder such as `My Projects`";
        let quoted = format!("\"{}\"", spot.text());
        report
            .add(spot, message, format!("write `{quoted}`"))
            .repair(Safety::Safe, [spot.replace(&quoted)]);
    }
}

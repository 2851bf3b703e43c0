use tenter_engine::tools::Severity;

use crate::Safety;
use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "unquoted-placeholder",
    severity: Severity::Warning,
    summary: "A path variable stands outside quotes",
    explanation: "The shell splits it at spaces, so the hook fails for everyone whose project or home has a space
in its path. Exec form needs no quotes. Code that is given to `eval` or `bash -c` is split a
second time, and needs quotes of its own.

`--fix` adds the quotes, but not those for a second shell, nor where a hook has an equal copy that
it does not edit: the two would then both run.",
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
    for spot in &site.trace.split_again {
        let message = "a second shell reads this path as code and splits it at spaces, so the hook fails in a folder such as `My Projects`";
        report.add(
            spot,
            message,
            format!("put the code in single quotes, with `\"{}\"` inside them", spot.text()),
        );
    }
}

use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::{Site, allows, rewrite};

pub(super) const RULE: Rule = Rule {
    id: "monitor-not-covered",
    severity: Severity::Info,
    summary: "A Bash hook cannot allow or rewrite Monitor commands",
    explanation: "A hook for Bash also gets the commands that the Monitor tool starts. Its denial counts there,
but its `allow` and `updatedInput` are ignored unless the matcher fits Monitor too.",
    wrong: r#""matcher": "Bash"    on a hook that rewrites commands"#,
    right: r#""matcher": "Bash|Monitor""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let grants =
        site.trace.answers().any(|(_, answer)| allows(answer) || rewrite(answer).is_some());
    if grants && site.hook.event.decides_permission() && site.sees("Bash") && !site.sees("Monitor")
    {
        let message = "this hook also gets Monitor's commands, where its `allow` and `updatedInput` are ignored";
        report.add(
            &site.matcher(),
            message,
            "add `Monitor` to the matcher; with `if`, add a handler for `Monitor(...)`",
        );
    }
}

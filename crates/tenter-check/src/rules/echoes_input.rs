use tenter_engine::tools::Severity;
use tenter_scripts::{Printed, Stream};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "echoes-input",
    severity: Severity::Warning,
    summary: "A hook prints the event back",
    explanation: "Hooks are not a pipeline. Claude Code reads stdout as an answer, finds nothing that it knows in the
event, and keeps the copy in the transcript. To have no opinion, print nothing.",
    wrong: "process.stdout.write(raw)",
    right: "process.exit(0)",
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let echoes = site.trace.writes.iter().filter(|write| {
        write.stream == Stream::Out && write.printed == Printed::Event && site.is_own(&write.route)
    });
    if let Some(write) = echoes.min_by_key(|write| write.route.is_fallback()) {
        let message = "this prints the event back, which decides nothing and swells the transcript";
        report.add(&write.spot, message, "to have no opinion, print nothing");
    }
}

use tenter_engine::tools::Severity;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "background-holds-pipe",
    severity: Severity::Warning,
    summary: "A background job keeps the hook's output open",
    explanation: "A job started with `&` inherits the hook's stdout and stderr. While it holds either, the client
cannot be sure that it has the whole answer: the event is delayed, and an `allow` is not
trusted.",
    wrong: "./index.sh > /dev/null &",
    right: "./index.sh > /dev/null 2>&1 &",
    is_grouped: true,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    for job in site.trace.jobs.iter().filter(|_| !site.is_background()) {
        let message = "this job keeps the hook's output open after the hook ends, which delays the event and voids an `allow`";
        report.add(
            job,
            message,
            "send both its streams elsewhere, as with `>/dev/null 2>&1 &`, or give the hook `\"async\": true`",
        );
    }
}

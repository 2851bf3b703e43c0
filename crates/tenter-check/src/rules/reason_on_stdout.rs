use tenter_engine::Severity;
use tenter_engine::event::Audience;

use crate::rule::{Check, Report, Rule};
use crate::script::{Printed, Stream, Write};
use crate::site::{Site, refuses};

pub(super) const RULE: Rule = Rule {
    id: "reason-on-stdout",
    severity: Severity::Warning,
    summary: "A hook exits 2 with nothing on stderr",
    explanation: r#"The reason for a block is taken from stderr. Plain text on stdout is dropped, and the model is
told only "No stderr output", so it cannot correct itself. A JSON answer with a reason of its
own is fine."#,
    wrong: "echo 'use rg instead'; exit 2",
    right: "echo 'use rg instead' >&2; exit 2",
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let block = site.hook.event.spec().block;
    if site.is_background() || block.audience() == Audience::Nobody || site.trace.is_partial {
        return;
    }
    for exit in
        site.trace.exits.iter().filter(|exit| exit.code == Some(2) && !exit.route.is_fallback())
    {
        // What an unknown command prints earlier on is no reason for this exit.
        let near = site
            .trace
            .beside(exit)
            .chain(site.trace.before(exit).filter(|it| it.printed != Printed::Unknown));
        let may_be_heard = |write: &Write| {
            write.stream == Stream::Err
                || write.answer().is_some_and(refuses)
                || write.printed == Printed::Unknown
        };
        let printed = site.trace.beside(exit).filter(|write| write.stream == Stream::Out).last();
        let is_heard = match printed {
            Some(_) => near.clone().any(may_be_heard),
            None => site.trace.before(exit).any(|write| {
                may_be_heard(write) && write.spot.text() != "grep" && write.spot.text() != "jq"
            }),
        };
        if !is_heard {
            let message = "exit 2 takes its reason from stderr, and nothing is written there, so the block comes with no explanation";
            report.add(
                printed.map_or(&exit.spot, |write| &write.spot),
                message,
                "print the reason to stderr",
            );
        }
    }
}

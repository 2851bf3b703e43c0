use tenter_engine::event::Audience;
use tenter_engine::tools::Severity;
use tenter_scripts::{Printed, Stream, Write};

use crate::rule::{Check, Report, Rule};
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
        let is_stdout_text =
            |write: &&Write| write.stream == Stream::Out && write.printed == Printed::Text;
        let printed = site.trace.beside(exit).filter(is_stdout_text).last();
        let is_heard = site.trace.before(exit).any(|write| match write.printed {
            // How a launcher passes on what it has collected is not always seen.
            Printed::Blank if write.is_relayed => true,
            Printed::Unknown if ["grep", "jq"].contains(&write.spot.text()) => false,
            // Beside a reason on stdout, what some earlier program may have said is no reason.
            Printed::Unknown if printed.is_some() => {
                write.route.is_within(&exit.route) && write.route.passed >= exit.route.passed
            }
            Printed::Unknown => true,
            _ => write.stream == Stream::Err || write.answer().is_some_and(refuses),
        });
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

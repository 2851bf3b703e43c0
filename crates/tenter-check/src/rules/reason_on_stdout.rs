//! The lint rule `reason-on-stdout`: a hook exits 2 with nothing on stderr.

use tenter_engine::event::Audience;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{Printed, Stream, Write};

use crate::analyzed_hook::AnalyzedHook;
use crate::answer::refuses;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::ReasonOnStdout,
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

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let block = hook.event.spec().block;
    if hook.is_background() || block.audience() == Audience::Nobody || hook.trace.is_partial {
        return;
    }
    for exit in
        hook.trace.exits.iter().filter(|exit| exit.code == Some(2) && !exit.route.is_fallback())
    {
        let is_stdout_text =
            |write: &&Write| write.stream == Stream::Out && write.printed == Printed::Text;
        let printed = hook.trace.beside(exit).filter(is_stdout_text).last();
        let is_heard = hook.trace.before(exit).any(|write| match write.printed {
            // A launcher may pass on the output that it collected in a way that was not followed.
            Printed::Blank if write.is_relayed => true,
            Printed::Unknown if ["grep", "jq"].contains(&write.spot.text()) => false,
            // If the reason is on stdout, only a program in the same branch can make up for it.
            Printed::Unknown if printed.is_some() => {
                write.route.is_within(&exit.route) && write.route.passed >= exit.route.passed
            }
            Printed::Unknown => true,
            _ => write.stream == Stream::Err || write.answer().is_some_and(refuses),
        });
        if !is_heard {
            let message = "exit 2 takes its reason from stderr, and nothing is written there, so the block comes with no explanation";
            reporter.add(
                printed.map_or(&exit.spot, |write| &write.spot),
                message,
                "print the reason to stderr",
            );
        }
    }
}

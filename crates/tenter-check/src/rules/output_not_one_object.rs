//! The lint rule `output-not-one-object`: something else is printed beside the answer.

use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::{Printed, Stream, Write};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::OutputNotOneObject,
    severity: Severity::Error,
    summary: "Something else is printed beside the answer",
    explanation: "Stdout must be one JSON object and nothing more. With a banner before it or a word after, it is
all plain text; with a second object it is invalid. Either way the answer is lost, although `jq`
would read the same output without complaint.",
    wrong: r#"echo "Checking..."; echo '{"decision": "block", "reason": "no"}'"#,
    right: r#"echo "Checking..." >&2; echo '{"decision": "block", "reason": "no"}'"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    // A background hook's answer may be one line among others.
    if hook.is_background() {
        return;
    }
    let is_lost =
        |writes: &[&Write]| hook.output_faults(writes).iter().any(|fault| fault.rule == RULE.id);
    let help = "print one object, and send the rest to stderr";
    for later in hook.stdout_writes() {
        if later.printed == Printed::Text && later.text.contains('{') && is_lost(&[later]) {
            let message = "this prints text around the JSON, so it is all plain text and the answer is ignored";
            reporter.add(&later.spot, message, help);
            return;
        }
        if let Some(grep) = &later.route.loud_match
            && later.answer().is_some()
        {
            let message = "this prints what it matches before the answer, so Claude Code reads no answer at all";
            reporter.add(grep, message, "add `-q`");
            return;
        }
        for &at in later.route.maybe.iter() {
            let earlier = &hook.trace.writes[at];
            let has_answer = earlier.answer().is_some() || later.answer().is_some();
            // If there is an exit between the two writes, no single run may make both.
            let is_on_one_run = later.route.surely.contains(&at)
                || (earlier.route.is_within(&later.route)
                    && later.route.passed <= earlier.route.passed);
            let is_known = earlier.stream == Stream::Out
                && matches!(earlier.printed, Printed::Text | Printed::Json(_));
            // A launcher prints either what it has collected or something of its own.
            let is_choice = earlier.is_relayed && earlier.spot.file() != later.spot.file();
            // A first line of `{"async": true}` sends the hook to the background.
            let goes_on_alone = earlier.answer().is_some_and(|it| it["async"] == true);
            if has_answer
                && !is_choice
                && !goes_on_alone
                && is_on_one_run
                && is_known
                && is_lost(&[earlier, later])
            {
                let (extra, kept) =
                    if earlier.answer().is_some() { (later, earlier) } else { (earlier, later) };
                let what = if extra.answer().is_some() { "a second JSON document" } else { "text" };
                let (document, span) = kept.spot.in_file();
                let place = format!(
                    "{}:{}",
                    document.path().file_name().unwrap_or_default().display(),
                    document.locate(&span).line
                );
                let message = format!(
                    "this prints {what} beside the answer from {place}, so Claude Code reads no answer at all"
                );
                reporter.add(&extra.spot, message, help);
                return;
            }
        }
    }
}

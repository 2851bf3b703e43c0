use tenter_engine::tools::Severity;
use tenter_scripts::{Printed, Stream, Write};

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "output-not-one-object",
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

fn check(site: &Site, report: &mut Report) {
    // A background hook's answer may be one line among others.
    if site.is_background() {
        return;
    }
    let is_lost =
        |writes: &[&Write]| site.faults_in(writes).iter().any(|fault| fault.rule == RULE.id);
    let cure = "print one object, and send the rest to stderr";
    for later in site.stdout() {
        if later.printed == Printed::Text && later.text.contains('{') && is_lost(&[later]) {
            report.add(&later.spot, "this prints text around the JSON, so it is all plain text and the answer is ignored", cure);
            return;
        }
        if let Some(grep) = later.route.loud_match.as_ref().filter(|_| later.answer().is_some()) {
            report.add(grep, "this prints what it matches before the answer, so the client reads no answer at all", "add `-q`");
            return;
        }
        for &at in later.route.maybe.iter() {
            let earlier = &site.trace.writes[at];
            let has_answer = earlier.answer().is_some() || later.answer().is_some();
            // After a way out that was passed, the two may belong to runs that exclude each other.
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
                report.add(&extra.spot, format!("this prints {what} beside the answer from {place}, so the client reads no answer at all"), cure);
                return;
            }
        }
    }
}

use tenter_engine::event::Audience;
use tenter_engine::tools::{Severity, TEXT_CAP};
use tenter_scripts::Stream;

use crate::rule::{Check, Report, Rule};
use crate::site::Site;

pub(super) const RULE: Rule = Rule {
    id: "output-over-cap",
    severity: Severity::Warning,
    summary: "Text for the model is over 10,000 characters",
    explanation: "Past the cap, the model gets a file's path and the first 2,000 characters. Reading can be sure
of this only for text that is written out in the hook, or a file that it prints whole. `tenter
run` reports it for any hook.",
    wrong: r#"cat "$CLAUDE_PROJECT_DIR"/docs/handbook.md"#,
    right: r#"echo "The handbook is docs/handbook.md; read the part that you need.""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(site: &Site, report: &mut Report) {
    let is_heard = site.hook.event.spec().text == Audience::Model;
    for write in site.trace.writes.iter().filter(|write| write.stream == Stream::Out) {
        let text = match write.answer() {
            Some(answer) => answer["hookSpecificOutput"]["additionalContext"].as_str(),
            None => Some(write.text.trim()).filter(|_| is_heard),
        };
        let length = text.map_or(0, |text| text.encode_utf16().count());
        if length > TEXT_CAP {
            let message = format!(
                "this is {length} characters and the cap is {TEXT_CAP}, so the model gets only the start of it"
            );
            report.add(&write.spot, message, "shorten it, or give the model the file's path");
        }
    }
}

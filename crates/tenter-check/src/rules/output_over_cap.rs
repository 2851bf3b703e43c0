//! The lint rule `output-over-cap`: text for the model is over 10,000 characters.

use tenter_engine::event::Audience;
use tenter_engine::tools::{RuleId, Severity, TEXT_CAP};
use tenter_scripts::Stream;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::OutputOverCap,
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

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let model_gets_plain_text = hook.event.spec().text == Audience::Model;
    for write in hook.trace.writes.iter().filter(|write| write.stream == Stream::Out) {
        let text = match write.answer() {
            Some(answer) => answer["hookSpecificOutput"]["additionalContext"].as_str(),
            None if model_gets_plain_text => Some(write.text.trim()),
            None => None,
        };
        // Claude Code measures text in UTF-16 code units.
        let length = text.map_or(0, |text| text.encode_utf16().count());
        if length > TEXT_CAP {
            let message = format!(
                "this is {length} characters and the cap is {TEXT_CAP}, so the model gets only the start of it"
            );
            reporter.add(&write.spot, message, "shorten it, or give the model the file's path");
        }
    }
}

//! The lint rule `unescaped-text`: text that can hold quotes is pasted into JSON or code.

use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::UnescapedText,
    severity: Severity::Warning,
    summary: "Text that can hold quotes is pasted into JSON or code",
    explanation: "A command, a prompt or a file can hold quotes, backslashes and line ends. Pasted into an answer,
they make it invalid, and Claude Code throws it away, a denial included. Pasted into code for
`python -c`, `node -e`, `sh -c` or `eval`, they break it, or run as a part of it.",
    wrong: r#"echo "{\"decision\": \"block\", \"reason\": \"$command\"}""#,
    right: r#"jq -n --arg reason "$command" '{decision: "block", reason: $reason}'"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    for (write, _) in hook.trace.answers().filter(|(write, _)| write.has_unescaped_text) {
        let message = "this pastes text into JSON as it is, so one quote or line end in it voids the whole answer";
        reporter.add(
            &write.spot,
            message,
            "build the answer with an encoder, such as `jq -n --arg` or `json.dumps`",
        );
    }
    for spot in &hook.trace.pasted_code {
        let message = "this pastes text into code as it is, so a quote in it breaks the code or runs as a part of it";
        reporter.add(spot, message, "pass the text on stdin, as an argument or in a variable");
    }
}

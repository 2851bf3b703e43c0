//! The lint rule `type-unsupported`: the event does not run this type of handler.

use tenter_engine::event::Audience;
use tenter_engine::tools::{HandlerKind, RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::TypeUnsupported,
    severity: Severity::Error,
    summary: "The event does not run this type of handler",
    explanation: "`prompt` and `agent` handlers run only on events within a turn. SessionStart runs `command` and
`mcp_tool`, and Setup only `command`. A `prompt` handler asks a model for a verdict; it does not
add its text to the conversation.",
    wrong: r#""SessionStart": [{"hooks": [{"type": "prompt", "prompt": "Use tabs."}]}]"#,
    right: r#""SessionStart": [{"hooks": [{"type": "command", "command": "echo 'Use tabs.'"}]}]"#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (event, kind) = (hook.event, hook.handler.kind());
    let runs = event.spec().handlers;
    if !runs.contains(&kind) {
        let help = match (kind, event.spec().text) {
            (HandlerKind::Prompt, Audience::Model) => {
                "to give the model this text, use a `command` hook that prints it".to_owned()
            }
            _ => format!(
                "use a type that it runs: {}",
                runs.iter().map(|it| it.name()).collect::<Vec<_>>().join(", ")
            ),
        };
        reporter.add(
            &hook.value_spot("type"),
            format!("{event} does not run `{}` hooks, so this one never runs", kind.name()),
            help,
        );
    }
}

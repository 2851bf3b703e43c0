//! The lint rule `plugin-wrapper`: a plugin's hooks file has no top-level `hooks`.

use tenter_engine::tools::load::Document;
use tenter_engine::tools::{RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::json_edit::whitespace_before;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};
use crate::{Edit, Safety};

pub(super) const RULE: Rule = Rule {
    id: RuleId::PluginWrapper,
    severity: Severity::Error,
    summary: "A plugin's hooks file has no top-level `hooks`",
    explanation: "Claude Code reads a plugin's events from under the key `hooks`. Without it none of the file's
hooks run, and if one of them is a guard the whole plugin is dropped. A file that holds only
`modules` is fine.

`--unsafe-fixes` adds the wrapper.",
    wrong: r#"{"PreToolUse": [...]}"#,
    right: r#"{"hooks": {"PreToolUse": [...]}}"#,
    is_grouped: false,
    check: Check::Config(check),
};

fn check(config: &LoadedConfig, _: &[AnalyzedHook], reporter: &mut Reporter) {
    reporter.add_loader_findings(config, |diagnostic| {
        let edit = diagnostic.document.as_deref().and_then(wrap);
        diagnostic.repair(Safety::Unsafe, [edit]);
    });
}

/// Wraps the run of members from the first event to the last.
fn wrap(document: &Document) -> Option<Edit> {
    let mut events = document.root()?.members().filter(|member| member.value.is_list());
    let first = events.next()?;
    let span = first.key_span.start..events.last().unwrap_or(first).value.span.end;
    let (inner, gap) = (&document.text()[span.clone()], whitespace_before(document, span.start));
    let text = match gap.rsplit_once('\n') {
        Some((_, indent)) => {
            let gap = gap.get(
                gap.trim_end_matches(indent).trim_end_matches('\n').trim_end_matches('\r').len()..,
            )?;
            format!(
                "\"hooks\": {{{gap}{indent}{}{gap}}}",
                inner.replace('\n', &format!("\n{indent}"))
            )
        }
        None => format!("\"hooks\": {{{inner}}}"),
    };
    Some(Edit { span, text })
}

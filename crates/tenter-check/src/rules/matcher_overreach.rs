//! The lint rule `matcher-overreach`: a regex also takes tools that it does not name.

use tenter_engine::tools::{Matcher, MatcherForm, RuleId, Severity};

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MatcherOverreach,
    severity: Severity::Info,
    summary: "A regex also takes tools that it does not name",
    explanation: "Once a matcher is a regex, each alternative is looked for anywhere in the name. `Edit|mcp__.*`
then fits NotebookEdit, and `Write.*` fits TodoWrite.",
    wrong: r#""matcher": "Write|mcp__fs__.*""#,
    right: r#""matcher": "^(Write|mcp__fs__.*)$""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (matcher, text) = (&hook.matcher, hook.matcher.text());
    if matcher.form() != MatcherForm::Regex || text.contains("||") {
        return;
    }
    let anchored = Matcher::new(&format!("^({text})$"), hook.event);
    let others: Vec<_> =
        hook.matched_tools().filter(|tool| anchored.fits_tool(tool) == Ok(false)).collect();
    if !others.is_empty() && !text.starts_with('^') {
        let message = format!(
            "a regex is found anywhere in a name, so the hook also runs for {}",
            others[..others.len().min(5)].join(", ")
        );
        reporter.add(&hook.matcher_spot(), message, format!("write `{}`", anchored.text()));
    }
}

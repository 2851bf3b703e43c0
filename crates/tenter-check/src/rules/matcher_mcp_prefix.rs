//! The lint rule `matcher-mcp-prefix`: a matcher names an MCP server, and none of its tools.

use tenter_engine::tools::{MatcherForm, RuleId, Severity};

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MatcherMcpPrefix,
    severity: Severity::Error,
    summary: "A matcher names an MCP server, and none of its tools",
    explanation: "MCP tools are named `mcp__SERVER__TOOL`, and a plain name is compared exactly. Before 2.1.195 a
name with a hyphen was a regex, so `mcp__ticket-desk` used to work.

`--unsafe-fixes` appends `__.*` where the matcher is that one name.",
    wrong: r#""matcher": "mcp__github""#,
    right: r#""matcher": "mcp__github__.*""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    if !hook.is_on_tool_event() {
        return;
    }
    let matcher = &hook.matcher;
    let names: Vec<_> = match matcher.form() {
        MatcherForm::Names => matcher.names().collect(),
        _ => matcher
            .text()
            .strip_prefix('^')
            .and_then(|it| it.strip_suffix('$'))
            .into_iter()
            .collect(),
    };
    for name in &names {
        let Some(server) = name.strip_prefix("mcp__").map(|rest| rest.trim_end_matches('_')) else {
            continue;
        };
        if server.contains("__") || !server.chars().all(|c| c.is_alphanumeric() || "_-".contains(c))
        {
            continue;
        }
        let right =
            if server.is_empty() { "mcp__.*".to_owned() } else { format!("mcp__{server}__.*") };
        let history = if server.contains('-') {
            " (before 2.1.195 a name with a hyphen fitted as a prefix)"
        } else {
            ""
        };
        let spot = hook.matcher_spot().narrowed_to(name);
        let message = format!(
            "`{name}` is compared with a tool's whole name, so it fits none of the server's tools{history}"
        );
        // Beside other names, the change would turn those into unanchored regexes.
        let edit = if names.len() == 1 { spot.replace(&right) } else { None };
        reporter.add(&spot, message, format!("write `{right}`")).repair(Safety::Unsafe, [edit]);
    }
}

//! The lint rule `matcher-plugin-scope`: a plugin's MCP server or agent is named without the
//! plugin.

use tenter_engine::event::Subject;
use tenter_engine::tools::load::Node;
use tenter_engine::tools::{Handler, MatcherForm, Plugin, RuleId, Severity};
use tenter_scripts::Spot;

use crate::Safety;
use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::MatcherPluginScope,
    severity: Severity::Warning,
    summary: "A plugin's MCP server or agent is named without the plugin",
    explanation: "Claude Code puts the plugin's name into the names of what it brings: tools are
`mcp__plugin_PLUGIN_SERVER__TOOL`, an `mcp_tool` hook's server is `plugin:PLUGIN:SERVER`, and an
agent's type is `PLUGIN:AGENT`. The rule looks at a plugin's hooks for its own servers and
agents.

`--unsafe-fixes` writes the scoped name of a tool or server.",
    wrong: r#""matcher": "mcp__db__.*""#,
    right: r#""matcher": "mcp__plugin_my-plugin_db__.*""#,
    is_grouped: false,
    check: Check::Hook(check),
};

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let Some(plugin) = hook.source.plugin() else { return };
    let mut unscoped = |spot: Spot, bare: &str, scoped: String, can_repair: bool| {
        let spot = spot.narrowed_to(bare);
        let message = format!("Claude Code names this `{scoped}`, so `{bare}` does not reach it");
        let edit = if can_repair { spot.replace(&scoped) } else { None };
        reporter.add(&spot, message, format!("write `{scoped}`")).repair(Safety::Unsafe, [edit]);
    };
    let mut filters = vec![hook.matcher_spot()];
    if hook.condition.is_some() {
        filters.push(hook.value_spot("if"));
    }
    for filter in filters.iter().filter(|filter| filter.text().contains("mcp__")) {
        for server in servers(hook, plugin) {
            let (bare, scoped) =
                (format!("mcp__{server}__"), format!("mcp__plugin_{}_{server}__", plugin.name));
            if filter.text().contains(&bare) && !filter.text().contains(&scoped) {
                unscoped(filter.clone(), &bare, scoped, true);
            }
        }
    }
    if let Handler::McpTool(call) = &hook.handler
        && servers(hook, plugin).contains(&call.server)
    {
        unscoped(
            hook.value_spot("server"),
            &call.server,
            format!("plugin:{}:{}", plugin.name, call.server),
            true,
        );
    }
    if hook.event.spec().subject == Subject::Field("agent_type")
        && hook.matcher.form() == MatcherForm::Names
    {
        for agent in hook
            .matcher
            .names()
            .filter(|name| plugin.root.join(format!("agents/{name}.md")).is_file())
        {
            unscoped(hook.matcher_spot(), agent, format!("{}:{agent}", plugin.name), false);
        }
    }
}

/// The names of the MCP servers that the plugin declares, in its manifest or in `.mcp.json`.
fn servers(hook: &AnalyzedHook, plugin: &Plugin) -> Vec<String> {
    let read = |name: &str| hook.config.context.drafts.json(&plugin.root.join(name)).ok().flatten();
    let manifest = read(".claude-plugin/plugin.json");
    let declared = manifest.as_ref().and_then(|manifest| manifest.root()?.get("mcpServers"));
    let files: Vec<_> =
        [".mcp.json"].into_iter().chain(declared.and_then(Node::as_str)).filter_map(read).collect();
    let in_files = files
        .iter()
        .filter_map(|file| file.root())
        .map(|root| root.get("mcpServers").unwrap_or(root));
    in_files.chain(declared).flat_map(Node::members).map(|server| server.key.clone()).collect()
}

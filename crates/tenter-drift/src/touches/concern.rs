//! Deciding whether the topic of a changed sentence concerns a given hook.
//!
//! What a topic names must all agree with the hook: a sentence about Bash on PreToolUse concerns
//! neither an Edit hook on PreToolUse nor a Bash hook on PostToolUse.

use tenter_engine::event::Subject;
use tenter_engine::tools::{Handler, HandlerKind, Hook, MatcherForm};

use super::fields::has_field;
use super::names::MCP_TOOLS;
use super::topic::{Row, Topic};

/// How the hook is concerned, such as `event PreToolUse` and `matcher Bash`. Empty if it is not.
pub(super) fn grounds(topic: &Topic, hook: &Hook) -> Vec<String> {
    agreement(topic, hook).unwrap_or_default()
}

fn agreement(topic: &Topic, hook: &Hook) -> Option<Vec<String>> {
    let (names, spec) = (&topic.names, hook.event.spec());
    let mut grounds = Vec::new();
    if !names.events.is_empty() {
        grounds.push(format!("event {}", names.events.get(&hook.event)?));
    }
    // The tools named beside an agent hook are those that it uses.
    let is_by_tool = !names.tools.is_empty() && !names.types.contains(HandlerKind::Agent.name());
    if is_by_tool && (spec.subject == Subject::Tool || names.events.is_empty()) {
        let tool = names.tools.iter().find(|tool| sees(hook, tool))?;
        // It sees that tool, but has no matcher whose meaning could change.
        if !has_matcher(hook) && names.events.is_empty() && names.terms.contains("matcher") {
            return None;
        }
        let is_named = hook.matcher.text().contains(tool);
        grounds.push(format!("{} {tool}", if is_named { "matcher" } else { "tool" }));
    }
    if !names.types.is_empty() {
        grounds.push(format!("type {}", names.types.get(hook.handler.kind().name())?));
    }

    let uses = |term: &str| sets(hook, term) || (term == "timeout" && topic.is_default);
    let fits =
        |value: &str| (hook.matcher.fits(value) != Ok(false)).then(|| format!("matcher {value}"));
    match &topic.row {
        Some(Row::HandlerField(field)) => {
            // A default, or an event's own time limit, holds for those who have not set the field.
            let is_implied = (topic.is_default || (field == "timeout" && !names.events.is_empty()))
                && hook.handler.kind().fields().any(|own| own == field);
            grounds.push((uses(field) || is_implied).then(|| format!("field {field}"))?);
        }
        Some(Row::MatcherValue(value)) if names.events.is_empty() => {
            let is_its_own =
                spec.values.contains(&&**value) && hook.matcher.fits(value) == Ok(true);
            let is_named = has_matcher(hook) && hook.matcher.names().any(|name| name == value);
            grounds.push((is_its_own || is_named).then(|| format!("matcher {value}"))?);
        }
        Some(Row::MatcherValue(value)) if has_matcher(hook) => grounds.push(fits(value)?),
        Some(Row::Other(value))
            if has_matcher(hook) && !grounds.is_empty() && spec.values.contains(&&**value) =>
        {
            grounds.push(fits(value)?);
        }
        // A field that is named with an event or a tool is a detail. Named alone, it is the
        // subject.
        _ if names.events.is_empty() && names.tools.is_empty() && !names.terms.is_empty() => {
            let field =
                names.terms.iter().find(|term| uses(term) || has_field(hook.event, term))?;
            grounds.push(format!("field {field}"));
        }
        _ => {}
    }
    Some(grounds)
}

fn has_matcher(hook: &Hook) -> bool {
    hook.matcher.form() != MatcherForm::Everything && hook.event.spec().subject != Subject::None
}

/// Whether the hook runs for calls of this tool.
fn sees(hook: &Hook, tool: &str) -> bool {
    let only = hook.condition.as_ref().and_then(|condition| condition.tool());
    let fits = |tool: &str| match tool {
        MCP_TOOLS => {
            (hook.matcher.text().contains("mcp__") || hook.matcher.fits("mcp__a__b") == Ok(true))
                && only.is_none_or(|only| only.starts_with("mcp__"))
        }
        _ => hook.matcher.fits_tool(tool) == Ok(true) && only.is_none_or(|only| only == tool),
    };
    hook.event.spec().subject == Subject::Tool
        && (fits(tool) || (tool == "Monitor" && hook.event.decides_permission() && fits("Bash")))
}

/// Whether the hook's definition has this field, or its command this variable.
fn sets(hook: &Hook, term: &str) -> bool {
    match (term, &hook.handler) {
        ("matcher", _) => has_matcher(hook),
        ("if", _) => hook.condition.is_some(),
        ("timeout", _) => hook.timeout.is_some(),
        ("once", _) => hook.once,
        ("onFailure", _) => hook.blocks_on_failure.is_some(),
        ("statusMessage", _) => hook.status_message.is_some(),
        ("args", Handler::Command(own)) => own.args.is_some(),
        ("shell", Handler::Command(own)) => own.powershell,
        ("async", Handler::Command(own)) => own.background,
        ("asyncRewake" | "rewakeMessage" | "rewakeSummary", Handler::Command(own)) => own.rewake,
        ("headers", Handler::Http(own)) => !own.headers.is_empty(),
        ("allowedEnvVars", Handler::Http(own)) => !own.allowed_env_vars.is_empty(),
        ("model", Handler::Prompt(own) | Handler::Agent(own)) => own.model.is_some(),
        ("continueOnBlock", Handler::Prompt(own)) => own.continue_on_block,
        ("CLAUDE_ENV_FILE", Handler::Command(_)) => hook.event.spec().env_file,
        ("type", _) => false,
        _ if term.starts_with("CLAUDE_") => hook.handler.label().contains(term),
        // The rest are required.
        _ => hook.handler.kind().fields().any(|field| field == term),
    }
}

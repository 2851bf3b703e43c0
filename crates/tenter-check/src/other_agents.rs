//! Recognises the hook files of other coding agents, so that a check can skip them.
//!
//! They look much like Claude Code's files, but their events, fields and units differ, so the rules
//! would report mistakes that are not there.

use std::path::Path;

use tenter_engine::tools::load::{Drafts, Node};

/// Each agent's name, and the word that appears in the names of its files and folders.
const AGENTS: [(&str, &str); 4] =
    [("Codex", "codex"), ("Copilot", "copilot"), ("Cursor", "cursor"), ("Gemini CLI", "gemini")];
/// The events that Gemini CLI has and Claude Code does not.
const GEMINI_EVENTS: [&str; 8] = [
    "AfterAgent",
    "AfterModel",
    "AfterTool",
    "BeforeAgent",
    "BeforeModel",
    "BeforeTool",
    "BeforeToolSelection",
    "PreCompress",
];

/// The other agent that this file configures. A file in a place that Claude Code loads from always
/// counts as Claude Code's.
pub(crate) fn agent_of(path: &Path, drafts: &Drafts) -> Option<&'static str> {
    let folder = path.parent()?;
    let root = path.ancestors().nth(2).unwrap_or(path);
    let is_plugin_hooks_file = path.ends_with("hooks/hooks.json");
    if folder.ends_with(".claude") || (is_plugin_hooks_file && root.join(".claude-plugin").is_dir())
    {
        return None;
    }
    if folder.ends_with(".github/hooks") {
        return Some("Copilot");
    }
    let has_manifest = |word: &str| {
        root.join(format!(".{word}-plugin")).is_dir()
            || root.join(format!("{word}-extension.json")).is_file()
    };
    let by_path = AGENTS.iter().find(|(_, word)| {
        is_named_for(path, word)
            || is_named_for(folder, word)
            || (is_plugin_hooks_file && (has_manifest(word) || root.ends_with(format!(".{word}"))))
    });
    if let Some((agent, _)) = by_path {
        return Some(agent);
    }
    let Ok(Some(document)) = drafts.json(path) else { return None };
    agent_by_content(document.root()?)
}

/// Whether a name consists of the agent's word and generic words only. `.cursor` and
/// `codex-hooks.json` do, but a project called `codex-tools` does not.
fn is_named_for(path: &Path, agent: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut words = name.split(['.', '-', '_']);
    words.clone().any(|word| word == agent)
        && words.all(|word| {
            word == agent || ["", "cli", "hooks", "json", "plugin", "settings"].contains(&word)
        })
}

fn agent_by_content(root: &Node) -> Option<&'static str> {
    let events = || root.get("hooks").into_iter().flat_map(Node::members);
    let handlers = || events().flat_map(|event| event.value.items());
    // Cursor's and Copilot's files have a `version`, and no groups around their handlers.
    if root.get("version").is_some()
        && handlers().next().is_some()
        && handlers().all(|it| it.get("hooks").is_none())
    {
        let has_copilot_field = |handler: &Node| {
            ["bash", "powershell", "timeoutSec"].iter().any(|key| handler.get(key).is_some())
        };
        return Some(if handlers().any(has_copilot_field) { "Copilot" } else { "Cursor" });
    }
    let claude_code_events = ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"];
    let has = |names: &[&str]| events().any(|event| names.contains(&&*event.key));
    if has(&GEMINI_EVENTS) && !has(&claude_code_events) { Some("Gemini CLI") } else { None }
}

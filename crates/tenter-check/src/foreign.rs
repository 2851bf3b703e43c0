//! The hook files of other agents. They look much like Claude Code's, and its rules do not hold there.

use std::path::Path;

use tenter_engine::tools::load::{Drafts, Node};

/// Each agent, with the word that its files and folders are named by.
const AGENTS: [(&str, &str); 4] =
    [("Codex", "codex"), ("Copilot", "copilot"), ("Cursor", "cursor"), ("Gemini CLI", "gemini")];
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

/// The agent whose file this is, unless it is in a place where Claude Code would load it.
pub(crate) fn agent_of(path: &Path, drafts: &Drafts) -> Option<&'static str> {
    let (folder, root) = (path.parent()?, path.ancestors().nth(2).unwrap_or(path));
    let is_plugins = path.ends_with("hooks/hooks.json");
    if folder.ends_with(".claude") || (is_plugins && root.join(".claude-plugin").is_dir()) {
        return None;
    }
    if folder.ends_with(".github/hooks") {
        return Some("Copilot");
    }
    let has_manifest = |word: &str| {
        root.join(format!(".{word}-plugin")).is_dir()
            || root.join(format!("{word}-extension.json")).is_file()
    };
    let by_place = AGENTS.iter().find(|(_, word)| {
        is_named_for(path, word)
            || is_named_for(folder, word)
            || (is_plugins && (has_manifest(word) || root.ends_with(format!(".{word}"))))
    });
    by_place.map(|(agent, _)| *agent).or_else(|| by_content(drafts.json(path).ok()??.root()?))
}

/// As `.cursor` and `codex-hooks.json` are, and a project called `codex-tools` is not.
fn is_named_for(path: &Path, agent: &str) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let mut words = name.split(['.', '-', '_']);
    words.clone().any(|word| word == agent)
        && words.all(|word| {
            word == agent || ["", "cli", "hooks", "json", "plugin", "settings"].contains(&word)
        })
}

fn by_content(root: &Node) -> Option<&'static str> {
    let events = || root.get("hooks").into_iter().flat_map(Node::members);
    let handlers = || events().flat_map(|event| event.value.items());
    // Cursor and Copilot number their format, and have no groups around their handlers.
    if root.get("version").is_some()
        && handlers().next().is_some()
        && handlers().all(|it| it.get("hooks").is_none())
    {
        let is_copilots = |handler: &Node| {
            ["bash", "powershell", "timeoutSec"].iter().any(|key| handler.get(key).is_some())
        };
        return Some(if handlers().any(is_copilots) { "Copilot" } else { "Cursor" });
    }
    let is_claudes = ["PreToolUse", "PostToolUse", "UserPromptSubmit", "Stop"];
    let has = |names: &[&str]| events().any(|event| names.contains(&&*event.key));
    (has(&GEMINI_EVENTS) && !has(&is_claudes)).then_some("Gemini CLI")
}

//! The lint rule `guard-not-registered`: a guard's script is in place, and no hook runs it.

use std::path::PathBuf;
use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::load::Document;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Spot;

use super::guard_dormant::written_refusal;
use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::GuardNotRegistered,
    severity: Severity::Warning,
    summary: "A guard's script is in place, and no hook runs it",
    explanation: "Claude Code does not run a script for being in `.claude/hooks`; the settings must name it. The rule
reports a script there that reads `tool_input` and can refuse, if no hook's code or settings has its
name. That is a warning if there is no PreToolUse hook at all, and otherwise advice.",
    wrong: ".claude/hooks/guard.sh, and nothing in .claude/settings.json",
    right: "the same, as the `command` of a PreToolUse hook",
    is_grouped: false,
    check: Check::Config(check),
};

const SCRIPT_EXTENSIONS: [&str; 6] = ["cjs", "js", "mjs", "py", "sh", "ts"];

fn check(config: &LoadedConfig, hooks: &[AnalyzedHook], reporter: &mut Reporter) {
    // A settings file that failed to load may be the one that names the script.
    if !config.findings.is_empty() {
        return;
    }
    let Some(project) = &config.project else { return };
    let Ok(entries) = project.join(".claude/hooks").read_dir() else { return };
    let mut paths: Vec<PathBuf> = entries.flatten().map(|it| it.path()).take(MAX_PLACES).collect();
    paths.sort();
    let has_guards = hooks.iter().any(|hook| hook.event == EventKind::PreToolUse);
    for path in paths {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let is_script =
            path.extension().is_some_and(|end| SCRIPT_EXTENSIONS.iter().any(|it| end == *it));
        let is_named = || {
            config.documents.iter().any(|(_, document)| document.text().contains(&*stem))
                || hooks.iter().any(|hook| hook.trace.mentions(&stem))
        };
        if !is_script || stem.contains("test") || is_named() {
            continue;
        }
        let Ok(Some(text)) = config.context.drafts.text(&path) else { continue };
        let document = Arc::new(Document::plain(&path, text));
        let file = Spot::new(&document, &(0..document.text().len()));
        if let Some(refusal) = written_refusal(&file)
            && file.text().contains("tool_input")
        {
            reporter
                .add(
                    &refusal,
                    "no hook runs this script, so it refuses nothing",
                    "name it in a hook",
                )
                .severity(if has_guards { Severity::Info } else { Severity::Warning });
        }
    }
}

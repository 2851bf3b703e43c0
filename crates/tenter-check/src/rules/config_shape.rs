//! The lint rule `config-shape`: a value has the wrong type or stands in the wrong place.

use std::path::Path;

use tenter_engine::EventKind;
use tenter_engine::tools::load::Role;
use tenter_engine::tools::{RuleId, Severity};
use tenter_scripts::Spot;

use crate::analyzed_hook::AnalyzedHook;
use crate::loaded_config::LoadedConfig;
use crate::rule::{Check, Reporter, Rule};
use crate::{Edit, Safety};

pub(super) const RULE: Rule = Rule {
    id: RuleId::ConfigShape,
    severity: Severity::Error,
    summary: "A value has the wrong type or stands in the wrong place",
    explanation: "One invalid entry under PreToolUse, PermissionRequest or PreSkillShellCommand makes Claude Code
drop the whole file, with its other hooks and its permission rules. So do a comment, a trailing
comma and a wrong type in most other settings. Under other events only the entry is skipped. A
managed file with such a fault stops Claude Code from starting. The finding counts what is lost.

Hooks in a file that Claude Code never reads, such as `.claude/hooks.json`, are reported here
too.",
    wrong: r#""matcher": {"tool": "Edit"}"#,
    right: r#""matcher": "Edit""#,
    is_grouped: false,
    check: Check::Config(check),
};

const LAYOUT: &str = r#"{"hooks": {"EVENT": [{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}]}}"#;

fn check(config: &LoadedConfig, _: &[AnalyzedHook], reporter: &mut Reporter) {
    reporter.add_loader_findings(config, |diagnostic| {
        let message = &diagnostic.finding.message;
        let is_about = |words: &[&str]| words.iter().any(|word| message.contains(word));
        let help = if is_about(&["not JSON"]) {
            "make it strict JSON: no comments, no trailing commas, double quotes only".to_owned()
        } else if is_about(&["byte order mark"]) {
            diagnostic.repair(Safety::Unsafe, [Some(Edit { span: 0..3, text: String::new() })]);
            "save it as UTF-8 without the mark".to_owned()
        } else if is_about(&["group", "`hooks`", "handler", "`type`", "`matcher`", "`command`"]) {
            format!("the shape is {LAYOUT}")
        } else {
            "correct the value, or remove it".to_owned()
        };
        diagnostic.finding.fix.get_or_insert(help);
    });
    unread_files(config, reporter);
    unfenced_frontmatter(config, reporter);
}

/// Reports a `hooks.json` in a place where people expect Claude Code to look, and it does not.
fn unread_files(config: &LoadedConfig, reporter: &mut Reporter) {
    let in_project =
        config.project.iter().map(|root| (root.join(".claude"), "`.claude/settings.json`"));
    let in_plugins = config.documents.iter().filter_map(|(role, _)| match role {
        Role::Manifest(plugin) => {
            Some((plugin.root.join(".claude-plugin"), "`hooks/hooks.json` at the plugin's root"))
        }
        _ => None,
    });
    let is_being_checked = |folder: &Path| {
        config.documents.is_empty()
            || config.documents.iter().any(|(_, it)| it.path().starts_with(folder))
    };
    for (folder, right) in
        in_project.chain(in_plugins).filter(|(folder, _)| is_being_checked(folder))
    {
        let paths = ["hooks.json", "hooks/hooks.json"].map(|name| folder.join(name));
        for path in paths.iter().filter(|path| config.document(path).is_none()) {
            let Ok(Some(document)) = config.context.drafts.json(path) else { continue };
            let events = document.root().map(|root| root.get("hooks").unwrap_or(root));
            if let Some(event) =
                events.and_then(|it| it.members().find(|it| EventKind::named(&it.key).is_some()))
            {
                let message = "Claude Code does not read this file, so its hooks never run";
                reporter.add(
                    &Spot::new(&document, &event.key_span),
                    message,
                    format!("move them to {right}"),
                );
            }
        }
    }
}

/// Reports a skill or agent whose `hooks:` is not recognised as frontmatter.
fn unfenced_frontmatter(config: &LoadedConfig, reporter: &mut Reporter) {
    for (role, document) in
        config.documents.iter().filter(|(_, document)| document.root().is_none())
    {
        let text = document.text().trim_start_matches('\u{feff}').trim_start();
        let head =
            text.strip_prefix("---").and_then(|rest| rest.split("---").next()).unwrap_or_default();
        let is_reported =
            config.findings.iter().any(|finding| *finding.location.file == *document.path());
        if matches!(role, Role::Frontmatter(_))
            && head.split(['\r', '\n']).any(|line| line.starts_with("hooks:"))
            && !is_reported
        {
            let spot = Spot::new(document, &(0..document.text().len())).narrowed_to("---");
            let help = "put `---` alone on the very first line and again after the YAML, with LF or CRLF endings";
            reporter.add(&spot, "this is not read as frontmatter, so its hooks never run", help);
        }
    }
}

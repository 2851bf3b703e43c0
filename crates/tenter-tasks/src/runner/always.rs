//! What the "Always" button does for a prompt in a scheduled run.
//!
//! Claude Code suggests changes to the permissions with each prompt. For an ordinary session the
//! board sends those back as they came. But they go to settings files that every session shares,
//! and can allow much more than the call. So a task keeps only the allow rules, and only for itself.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;
use tenter_engine::PermissionMode;
use tenter_engine::answer::{Destination, PermissionUpdate, RuleValue};
use tenter_engine::details::Behavior;

use super::launch::pattern;

const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];

#[derive(Debug, PartialEq)]
pub(super) enum Always {
    /// Allows these rules in this run and the task's later ones.
    Rules(Vec<RuleValue>),
    /// Accepts edits in this run alone, and lets it work in these folders beside its own.
    AcceptEdits(Vec<String>),
}

pub(super) fn edit_rule(files: String) -> RuleValue {
    RuleValue { tool_name: "Edit".into(), rule_content: Some(files) }
}

impl Always {
    /// What "Always" would do for a `can_use_tool` request, if anything. The run works in `folder`.
    pub(super) fn offered(prompt: &Value, folder: &Path) -> Option<Self> {
        let tool = prompt["tool_name"].as_str()?;
        if tool == "ExitPlanMode" {
            return Some(Self::AcceptEdits(Vec::new()));
        }
        // No rule or mode would stop these from asking again.
        if prompt["requires_user_interaction"] == true
            || prompt["suppress_always_allow_rule"] == true
            || prompt["decision_reason_type"] == "safetyCheck"
        {
            return None;
        }
        let (mut rules, mut folders, mut accepts_edits) = (Vec::new(), Vec::new(), false);
        for suggestion in prompt["permission_suggestions"].as_array()? {
            match PermissionUpdate::deserialize(suggestion) {
                Ok(PermissionUpdate::AddRules {
                    rules: more, behavior: Behavior::Allow, ..
                }) => rules.extend(more),
                Ok(PermissionUpdate::AddDirectories { directories, .. }) => {
                    folders.extend(directories)
                }
                Ok(PermissionUpdate::SetMode { mode: PermissionMode::AcceptEdits, .. }) => {
                    accepts_edits = true
                }
                _ => {}
            }
        }
        if EDITING_TOOLS.contains(&tool) {
            return accepts_edits.then_some(Self::AcceptEdits(folders));
        }

        // A command's rule covers neither a redirection nor a file outside the run's folder. For
        // those Claude Code suggests a whole folder, where a rule for the one file is enough.
        if !folders.is_empty()
            && let Some(file) = prompt["blocked_path"].as_str()
        {
            let file = Path::new(file);
            match file.strip_prefix(folder) {
                Ok(_) if accepts_edits => {}
                // A path with a wildcard asks every time, and a rule for a folder would open all
                // that is in it.
                _ if !file.has_root() || file.is_dir() => return None,
                // The rule is relative, so that it also holds in the next run's worktree.
                Ok(within) => rules.push(edit_rule(format!("/{}", pattern(within)))),
                Err(_) => rules.push(edit_rule(format!("/{}", pattern(file)))),
            }
        }
        (!rules.is_empty()).then_some(Self::Rules(rules))
    }

    /// What the card says that "Always" will do.
    pub(super) fn words(&self) -> String {
        let mut lines = Vec::new();
        match self {
            Self::Rules(rules) => {
                lines.extend(rules.iter().map(|rule| format!("Allow {rule} in this task")));
            }
            Self::AcceptEdits(folders) => {
                lines.push("Accept edits for the rest of this run".to_owned());
                lines.extend(folders.iter().map(|folder| format!("Let this run work in {folder}")));
            }
        }
        lines.join("\n")
    }

    /// The `updatedPermissions` for the run that asked. They last only for its session.
    pub(super) fn updates(self) -> Vec<PermissionUpdate> {
        let destination = Destination::Session;
        match self {
            Self::Rules(rules) => {
                vec![PermissionUpdate::AddRules { rules, behavior: Behavior::Allow, destination }]
            }
            Self::AcceptEdits(directories) => vec![
                PermissionUpdate::SetMode { mode: PermissionMode::AcceptEdits, destination },
                PermissionUpdate::AddDirectories { directories, destination },
            ],
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn words(tool: &str, suggestions: Value, mut prompt: Value) -> Option<String> {
        (prompt["tool_name"], prompt["permission_suggestions"]) = (tool.into(), suggestions);
        let always = Always::offered(&prompt, Path::new("/app"))?;
        let words = always.words();
        assert!(always.updates().iter().all(|update| json!(update)["destination"] == "session"));
        Some(words)
    }

    #[test]
    fn only_rules_are_saved_and_only_an_edit_changes_the_mode() {
        let rule = json!({"type": "addRules", "behavior": "allow", "destination": "localSettings",
            "rules": [{"toolName": "Bash", "ruleContent": "x *"}]});
        let folder =
            json!({"type": "addDirectories", "directories": ["/out"], "destination": "session"});
        let mode = json!({"type": "setMode", "mode": "acceptEdits", "destination": "session"});
        let (all, saved) = (json!([rule, folder, mode]), "Allow Bash(x *) in this task");
        let on = |path| json!({"blocked_path": path});

        assert_eq!(words("Bash", all.clone(), on("/app/a")).unwrap(), saved);
        let outside = format!("{saved}\nAllow Edit(//out/a) in this task");
        assert_eq!(words("Bash", all.clone(), on("/out/a")).unwrap(), outside);
        let redirected = format!("{saved}\nAllow Edit(/log/\\\\*) in this task");
        assert_eq!(words("Bash", json!([rule, folder]), on("/app/log/*")).unwrap(), redirected);
        let edit = words("Write", json!([mode]), json!({}));
        assert_eq!(edit.unwrap(), "Accept edits for the rest of this run");

        assert_eq!(words("Bash", json!([mode]), json!({})), None);
        assert_eq!(words("Bash", all.clone(), on("/")), None);
        assert_eq!(words("Bash", all.clone(), on("*.tmp")), None);
        assert_eq!(
            words("Write", all.clone(), json!({"decision_reason_type": "safetyCheck"})),
            None
        );
        assert_eq!(words("mcp__a__b", all, json!({"requires_user_interaction": true})), None);
    }
}

//! What "always" means for one prompt, from what the client suggests.
//!
//! The client's suggestions go to settings files that every session shares, and can be much wider
//! than the call. Only its allow rules are saved, and only for the task.

use std::path::Path;

use serde_json::{Value, json};
use tenter_engine::answer::RuleValue;

use super::launch::pattern;

const EDITING_TOOLS: [&str; 3] = ["Edit", "Write", "NotebookEdit"];

#[derive(Debug, PartialEq)]
pub(super) enum Always {
    /// For this run and the task's later ones.
    Rules(Vec<RuleValue>),
    /// For this run alone; with any folders outside its own that the edit is in.
    AcceptEdits(Vec<String>),
}

pub(super) fn edit_rule(files: String) -> RuleValue {
    RuleValue { tool_name: "Edit".into(), rule_content: Some(files) }
}

impl Always {
    /// `prompt` is a `can_use_tool` request, and `folder` is where the run works.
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
        let suggestions = prompt["permission_suggestions"].as_array()?;
        let of_type = |kind: &'static str| suggestions.iter().filter(move |it| it["type"] == kind);
        let items = |list: &Value| list.as_array().cloned().unwrap_or_default();
        let accepts_edits = of_type("setMode").any(|it| it["mode"] == "acceptEdits");
        let folders = of_type("addDirectories").flat_map(|it| items(&it["directories"]));
        let folders: Vec<_> = folders.filter_map(|it| it.as_str().map(str::to_owned)).collect();
        if EDITING_TOOLS.contains(&tool) {
            return accepts_edits.then_some(Self::AcceptEdits(folders));
        }

        let rules = of_type("addRules").filter(|it| it["behavior"] == "allow");
        let rules = rules.flat_map(|it| items(&it["rules"])).map(serde_json::from_value);
        let mut rules: Vec<RuleValue> = rules.collect::<Result<_, _>>().ok()?;
        // A command's rule covers neither a redirection nor a file outside the folder. For those
        // the client suggests a whole folder, where the one file is enough.
        if let Some(file) = prompt["blocked_path"].as_str().filter(|_| !folders.is_empty()) {
            let file = Path::new(file);
            match file.strip_prefix(folder) {
                Ok(_) if accepts_edits => {}
                // A wildcard asks every time, and a folder's rule would open all that is in it.
                _ if !file.has_root() || file.is_dir() => return None,
                // From the run's folder, so that it holds in the next run's worktree.
                Ok(within) => rules.push(edit_rule(format!("/{}", pattern(within)))),
                Err(_) => rules.push(edit_rule(format!("/{}", pattern(file)))),
            }
        }
        (!rules.is_empty()).then_some(Self::Rules(rules))
    }

    /// For the card.
    pub(super) fn words(&self) -> String {
        let lines: Vec<_> = match self {
            Self::Rules(rules) => {
                rules.iter().map(|rule| format!("Allow {rule} in this task")).collect()
            }
            Self::AcceptEdits(folders) => {
                let folders = folders.iter().map(|it| format!("Let this run work in {it}"));
                ["Accept edits for the rest of this run".into()]
                    .into_iter()
                    .chain(folders)
                    .collect()
            }
        };
        lines.join("\n")
    }

    /// The `updatedPermissions` for the run that asked.
    pub(super) fn updates(&self) -> Value {
        match self {
            Self::Rules(rules) => json!([
                {"type": "addRules", "rules": rules, "behavior": "allow", "destination": "session"},
            ]),
            Self::AcceptEdits(folders) => json!([
                {"type": "setMode", "mode": "acceptEdits", "destination": "session"},
                {"type": "addDirectories", "directories": folders, "destination": "session"},
            ]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(tool: &str, suggestions: Value, mut prompt: Value) -> Option<String> {
        (prompt["tool_name"], prompt["permission_suggestions"]) = (tool.into(), suggestions);
        let always = Always::offered(&prompt, Path::new("/app"))?;
        assert!(always.updates().as_array()?.iter().all(|it| it["destination"] == "session"));
        Some(always.words())
    }

    #[test]
    fn only_rules_are_saved_and_only_an_edit_changes_the_mode() {
        let rule = json!({"type": "addRules", "behavior": "allow", "destination": "localSettings",
            "rules": [{"toolName": "Bash", "ruleContent": "x *"}]});
        let folder = json!({"type": "addDirectories", "directories": ["/out"]});
        let mode = json!({"type": "setMode", "mode": "acceptEdits"});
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

//! What the "Always" button does for a hook's request, and how that is put into words.
//!
//! Claude Code suggests changes to the permissions along with each request, and "Always" sends them
//! back as they came. A suggestion can allow far more than the call that it came with, so the card
//! spells each one out, and offers no "Always" if there is one that it cannot.

use serde::Deserialize;
use serde_json::{Value, json};
use tenter_engine::PermissionMode;
use tenter_engine::answer::{Destination, PermissionUpdate, RuleValue};
use tenter_engine::details::Behavior;

use super::Delivery;
use crate::{Content, Request};

/// The `updatedPermissions` that "Always" sends.
pub(super) fn updates(delivery: &Delivery, request: &Request) -> Vec<Value> {
    match request.content {
        Content::Questions { .. } => Vec::new(),
        // This is the terminal's "Yes, and accept edits" for a plan.
        Content::Plan { .. } => {
            let mode = PermissionMode::AcceptEdits;
            vec![json!(PermissionUpdate::SetMode { mode, destination: Destination::Session })]
        }
        _ => delivery.payload["permission_suggestions"].as_array().cloned().unwrap_or_default(),
    }
}

/// A line for each update, or `None` if there are none or any is not understood.
pub(super) fn describe(updates: &[Value]) -> Option<String> {
    let mut lines = Vec::new();
    for update in updates {
        lines.push(describe_update(PermissionUpdate::deserialize(update).ok()?)?);
    }
    (!lines.is_empty()).then(|| lines.join("\n"))
}

fn describe_update(update: PermissionUpdate) -> Option<String> {
    let (what, destination) = match update {
        PermissionUpdate::AddRules { rules, behavior: Behavior::Allow, destination }
            if !rules.is_empty() =>
        {
            let rules: Vec<_> = rules.iter().map(describe_rule).collect();
            (format!("Allow {}", rules.join(", ")), destination)
        }
        PermissionUpdate::AddDirectories { directories, destination }
            if !directories.is_empty() =>
        {
            (format!("Allow work in {}", directories.join(", ")), destination)
        }
        PermissionUpdate::SetMode { mode: PermissionMode::AcceptEdits, destination } => {
            ("Accept edits without asking".to_owned(), destination)
        }
        PermissionUpdate::SetMode { mode, destination } => {
            (format!("Switch to the mode {mode}"), destination)
        }
        _ => return None,
    };
    let place = match destination {
        Destination::Session => "for the rest of this session",
        Destination::LocalSettings => "saved in the project's .claude/settings.local.json",
        Destination::ProjectSettings => "saved in the project's .claude/settings.json",
        Destination::UserSettings => "in every project, saved in ~/.claude/settings.json",
        Destination::CliArg => return None,
    };
    Some(format!("{what}, {place}"))
}

fn describe_rule(rule: &RuleValue) -> String {
    let tool = &rule.tool_name;
    match rule.rule_content.as_deref() {
        None | Some("") => format!("every use of {tool}"),
        Some(content) => format!("{tool}({content})"),
    }
}

//! The tools that read and write files.

use super::Rules;
use super::assessment::{Assessment, quoted};
use super::protected::is_protected;
use super::rule::{Rule, Scope};
use crate::location::{Location, beneath};
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

const DENIED_FOLDER: &str = "File is in a directory that is denied by your permission settings.";
const UNREADABLE_FILE: &str =
    "File is covered by a Read deny rule in your permission settings and cannot be written.";

impl Rules {
    /// The first `Read(...)` or `Edit(...)` rule that fits one form of a path.
    fn on_path(
        &self,
        behavior: Behavior,
        tool: &str,
        path: &str,
        call: &ToolCall,
    ) -> Option<&Rule> {
        let mut rules = self.listed(behavior).filter(|rule| rule.tool == tool);
        while let Some(rule) = rules.next() {
            let Scope::Path { pattern, anchor, is_exception: false } = &rule.scope else {
                continue;
            };
            // Only a later `!` pattern with the same anchor can exempt a path from this rule.
            let exceptions = rules.clone().filter_map(|later| match &later.scope {
                Scope::Path { pattern, anchor: other, is_exception: true }
                    if other.written() == anchor.written() =>
                {
                    Some(pattern)
                }
                _ => None,
            });
            if pattern.fits_unless(path, anchor, call.roots(), exceptions) {
                return Some(rule);
            }
        }
        None
    }

    /// A deny or ask rule needs to fit only one of a link and its target.
    pub(super) fn restricting_path(
        &self,
        behavior: Behavior,
        tool: &str,
        path: &Location,
        call: &ToolCall,
    ) -> Option<&Rule> {
        path.forms().find_map(|form| self.on_path(behavior, tool, form, call))
    }

    /// A deny rule that would stop reading a file of this name, in some folder.
    pub(super) fn denying_name(&self, name: &str) -> Option<&Rule> {
        self.listed(Behavior::Deny).filter(|rule| rule.tool == "Read").find(|rule| {
            matches!(&rule.scope, Scope::Path { pattern, is_exception: false, .. } if pattern.may_name(name))
        })
    }

    /// An allow rule for the path. A link and its target must both be allowed.
    pub(super) fn allowing_path(
        &self,
        tool: &str,
        path: &Location,
        call: &ToolCall,
    ) -> Option<&Rule> {
        let mut first = None;
        for form in path.forms() {
            let rule = self.on_path(Behavior::Allow, tool, form, call)?;
            first = first.or(Some(rule));
        }
        first
    }

    /// The refusal that a file tool gives while it validates its input, before any hook.
    pub(super) fn refused_path(&self, call: &ToolCall) -> Option<Assessment> {
        let own_rules = match call.family {
            Family::Read => "Read",
            Family::Edit if call.tool != "NotebookEdit" => "Edit",
            _ => return None,
        };
        call.subject?;
        let path = call.location();
        if let Some(rule) = self.on_path(Behavior::Deny, own_rules, path.written(), call) {
            return Some(Assessment::denied(rule, path, DENIED_FOLDER.to_owned()));
        }
        if call.family != Family::Edit {
            return None;
        }
        // A file that may not be read may not be edited either.
        let rule = self
            .on_whole_tool(Behavior::Deny, "Read")
            .or_else(|| self.restricting_path(Behavior::Deny, "Read", path, call))?;
        Some(Assessment::denied(rule, path, UNREADABLE_FILE.to_owned()))
    }

    pub(super) fn judge_read(&self, call: &ToolCall) -> Assessment {
        let path = call.location();
        if let Some(rule) = self.restricting_path(Behavior::Deny, "Read", path, call) {
            Assessment::denied(rule, path, format!("Permission to read {path} has been denied."))
        } else if let Some(rule) = self.restricting_path(Behavior::Ask, "Read", path, call) {
            Assessment::asked(rule, path)
        } else if is_device_or_network(call) && !call.is_on_windows() {
            Assessment::Undecidable(format!("{} may be a network path", quoted(path)))
        } else if is_device_or_network(call) || path.has_ambiguous_name() {
            Assessment::Unapproved(format!("Windows may take {} for another file", quoted(path)))
        } else if self.is_in_working_directory(path, call) {
            Assessment::Approved(format!("{} is in a working directory", quoted(path)))
        } else if let Some(rule) =
            ["Read", "Edit"].iter().find_map(|tool| self.allowing_path(tool, path, call))
        {
            Assessment::allowed(rule, path)
        } else {
            outside(path, call)
        }
    }

    pub(super) fn judge_edit(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let path = call.location();
        if let Some(rule) = self.restricting_path(Behavior::Deny, "Edit", path, call) {
            Assessment::denied(rule, path, format!("Permission to edit {path} has been denied."))
        } else if call.tool != "NotebookEdit" && path.is_link() {
            Assessment::Denied {
                because: format!(
                    "{} is a symbolic link, which the tool refuses to write",
                    quoted(path)
                ),
                for_model: format!(
                    "Refusing to write {path}: it is a symbolic link. Write to the link's target path instead: {}.",
                    path.real()
                ),
            }
        } else if let Some(rule) = self.restricting_path(Behavior::Ask, "Edit", path, call) {
            Assessment::asked(rule, path)
        } else if is_session_storage(path, call) && path.written().contains("/memory/") {
            outside(path, call)
        } else if is_protected(path) || (call.is_on_windows() && is_device_or_network(call)) {
            Assessment::Protected(format!("{} is a protected path", quoted(path)))
        } else if mode == PermissionMode::Plan {
            Assessment::ChangesInPlanMode("plan mode approves no edit".to_owned())
        } else if mode.accepts_edits() && self.is_in_working_directory(path, call) {
            Assessment::Approved(format!("{mode} mode approves edits in the working directories"))
        } else if let Some(rule) = self.allowing_path("Edit", path, call) {
            Assessment::allowed(rule, path)
        } else if is_session_storage(path, call) {
            outside(path, call)
        } else {
            Assessment::Unapproved(format!("no rule allows editing {}", quoted(path)))
        }
    }
}

/// The path is given as `\\server\...` or `\\?\...`.
fn is_device_or_network(call: &ToolCall) -> bool {
    let given = call.subject.unwrap_or_default();
    given.starts_with(r"\\") || (call.is_on_windows() && given.starts_with("//"))
}

fn outside(path: &Location, call: &ToolCall) -> Assessment {
    if is_session_storage(path, call) {
        Assessment::MaybeApproved(format!(
            "{} may be one of the session's own files, which need no approval",
            quoted(path)
        ))
    } else {
        Assessment::Unapproved(format!("{} is outside the working directories", quoted(path)))
    }
}

/// Whether the path is where Claude Code keeps memory, plans or saved output. Tenter cannot tell
/// which of those belong to this session.
fn is_session_storage(path: &Location, call: &ToolCall) -> bool {
    let config = Location::of(&call.places.config_dir);
    let folder = beneath(config.written(), path.written()).and_then(|rest| rest.split('/').next());
    matches!(folder, Some("projects" | "plans" | "agent-memory" | "tasks" | "teams"))
        // On macOS, `/tmp` is a link to `/private/tmp`.
        || ["/tmp/claude-", "/private/tmp/claude-"].iter().any(|it| path.written().starts_with(it))
}

//! Permission rules, and the decision that they reach with the hooks and the mode.
//!
//! Deciding has two steps. First the module for the call's kind of tool gives it a [`Assessment`]:
//! what the rules and the tool's own checks make of it. Then [`decide`] weighs that against the
//! hooks' verdict and the mode.

mod assessment;
mod bash;
mod bash_approval;
mod bash_folder;
mod bash_paths;
mod decide;
mod files;
mod other_tools;
mod powershell;
mod protected;
mod removals;
mod rule;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use assessment::Assessment;
pub use rule::RuleError;
use rule::{Rule, Scope};

use crate::location::Location;
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

/// The `permissions` of every settings file, joined.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    rules: Vec<Rule>,
    directories: Vec<Location>,
    /// The rules of one file share their anchor, so that its links are read once.
    anchors: Vec<(PathBuf, Arc<Location>)>,
}

impl Rules {
    /// Adds one rule. In a path pattern, `/x` starts at `anchor`. `origin` says where the rule was
    /// written, for explanations.
    ///
    /// # Errors
    ///
    /// Claude Code would ignore the rule, so it is not added.
    pub fn add(
        &mut self,
        behavior: Behavior,
        text: &str,
        anchor: &Path,
        origin: Arc<str>,
    ) -> Result<(), RuleError> {
        let known =
            self.anchors.iter().position(|(path, _)| path.as_os_str() == anchor.as_os_str());
        let index = known.unwrap_or_else(|| {
            self.anchors.push((anchor.to_owned(), Arc::new(Location::of(anchor))));
            self.anchors.len() - 1
        });
        self.rules.push(Rule::parse(behavior, text, &self.anchors[index].1, origin)?);
        Ok(())
    }

    /// Adds a working directory, as `additionalDirectories` does. It may be relative to `project`.
    pub fn add_directory(&mut self, project: &Path, folder: &Path) {
        self.directories.push(Location::of(project).join(&folder.to_string_lossy()));
    }

    /// Whether a rule such as `Write(content:*x*)` looks at the input of this name.
    pub fn has_rule_on_parameter(&self, name: &str) -> bool {
        self.rules.iter().any(|rule| rule.parameter.as_ref().is_some_and(|(own, _)| own == name))
    }

    fn listed(&self, behavior: Behavior) -> impl Iterator<Item = &Rule> + Clone {
        self.rules.iter().filter(move |rule| rule.behavior == behavior)
    }

    /// Whether there is any `Read` rule on this list.
    fn restricts_reading(&self, behavior: Behavior) -> bool {
        self.listed(behavior).any(|rule| rule.tool == "Read")
    }

    /// A rule on every call of `tool`.
    fn on_whole_tool(&self, behavior: Behavior, tool: &str) -> Option<&Rule> {
        self.listed(behavior).find(|rule| matches!(rule.scope, Scope::Tool) && rule.names(tool))
    }

    /// A deny or ask rule on the call's tool as a whole. One on Bash holds for Monitor too.
    fn restricting_tool(&self, behavior: Behavior, call: &ToolCall) -> Option<&Rule> {
        if call.tool == "EndConversation" {
            return None;
        }
        let own = self.on_whole_tool(behavior, call.tool);
        let runs_command = call.tool == "Monitor" && call.subject.is_some();
        if own.is_none() && runs_command { self.on_whole_tool(behavior, "Bash") } else { own }
    }

    /// A deny or ask rule on the tool as a whole, or on one of the call's parameters.
    fn restricting(&self, behavior: Behavior, call: &ToolCall) -> Option<&Rule> {
        self.restricting_tool(behavior, call)
            .or_else(|| self.listed(behavior).find(|rule| rule.fits_parameter(call)))
    }

    /// How the rules and the tool's own checks see a call.
    fn assess(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        if let Some(rule) = self.restricting(Behavior::Deny, call) {
            return Assessment::denied(rule, call.tool, rule.refusal(call));
        }
        let own = match call.family {
            Family::Shell if call.subject.is_some() => self.judge_bash(call, mode),
            Family::PowerShell => self.judge_powershell(call, mode),
            Family::Read | Family::Search => self.judge_read(call),
            Family::Edit => self.judge_edit(call, mode),
            _ => self.judge_other(call, mode),
        };
        match (own, self.restricting(Behavior::Ask, call)) {
            (denied @ Assessment::Denied { .. }, _) => denied,
            (_, Some(rule)) => Assessment::asked(rule, call.tool),
            (own @ (Assessment::Unapproved(_) | Assessment::MaybeApproved(_)), None) => {
                // Auto mode ignores allow rules that would let any code run.
                let is_ignored = mode == PermissionMode::Auto
                    && matches!(call.family, Family::Shell | Family::PowerShell | Family::Agent);
                match self.on_whole_tool(Behavior::Allow, call.tool) {
                    Some(rule) if !is_ignored => Assessment::allowed(rule, call.tool),
                    _ => own,
                }
            }
            (own, None) => own,
        }
    }

    fn is_in_working_directory(&self, path: &Location, call: &ToolCall) -> bool {
        let folders = std::iter::once(&*call.roots().project).chain(&self.directories);
        path.forms().all(|form| folders.clone().any(|folder| folder.holds(form)))
    }
}

//! Bash commands under `Bash(...)` rules. The deny and ask rules here serve PowerShell too.
//!
//! A command line has three checks, and the strictest result wins: deny and ask rules (here),
//! approval of each command ([`bash_approval`](super::bash_approval)), and the paths that it names
//! ([`bash_paths`](super::bash_paths)).

use super::Rules;
use super::assessment::Assessment;
use super::rule::{Rule, Scope};
use crate::pattern::CommandPattern;
use crate::shell::Opacity;
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    pub(super) fn judge_bash(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let approval = self.approve_script(call, mode).and(self.judge_paths(call, mode));
        let assessment = match self.restrict_command(call) {
            Some(restriction) => restriction.and(approval),
            None => approval,
        };
        match assessment {
            // In plan mode, a hook's `allow` cannot approve a line that may change something.
            Assessment::Unapproved(because) | Assessment::MaybeApproved(because)
                if mode == PermissionMode::Plan && !self.only_reads(call) =>
            {
                Assessment::ChangesInPlanMode(because)
            }
            other => other,
        }
    }

    pub(super) fn patterns(
        &self,
        behavior: Behavior,
        call: &ToolCall,
    ) -> impl Iterator<Item = (&Rule, &CommandPattern)> + Clone {
        let tool = if call.family == Family::PowerShell { "PowerShell" } else { "Bash" };
        self.listed(behavior).filter_map(move |rule| match &rule.scope {
            Scope::Command(pattern) if rule.tool == tool => Some((rule, pattern)),
            _ => None,
        })
    }

    /// What deny and ask rules make of the command. One fitting simple command is enough.
    pub(super) fn restrict_command(&self, call: &ToolCall) -> Option<Assessment> {
        if let Some((rule, text)) = self.fitting(Behavior::Deny, call) {
            return Some(Assessment::denied(rule, text, call.refusal()));
        }
        let script = call.script();
        if script.opacity == Some(Opacity::TooDeep) {
            return Some(Assessment::Undecidable(Opacity::TooDeep.to_string()));
        }
        if let Some((rule, text)) = self.fitting(Behavior::Ask, call) {
            return Some(Assessment::asked(rule, text));
        }
        // A line that was only roughly split may hide a command. If all the words of a rule occur
        // in it, that rule may fit.
        if !script.is_rough {
            return None;
        }
        let opacity = script.opacity?;
        let mut patterns =
            self.patterns(Behavior::Deny, call).chain(self.patterns(Behavior::Ask, call));
        let unquoted = |text: &str| text.replace(['\'', '"', '\\'], "");
        let text = unquoted(call.command());
        let (rule, _) = patterns.find(|(_, pattern)| {
            call.family == Family::PowerShell
                || pattern.words().all(|word| text.contains(&unquoted(word)))
        })?;
        Some(Assessment::Undecidable(format!("{opacity}, and {rule} may fit part of it")))
    }

    /// The first rule of this kind that fits the whole line or one of its commands, with the text
    /// that it fits.
    fn fitting(&self, behavior: Behavior, call: &ToolCall) -> Option<(&Rule, String)> {
        let patterns = self.patterns(behavior, call);
        let whole = call.command();
        let pipeline = spaced_pipeline(whole);
        let on_whole = patterns.clone().find(|(_, pattern)| {
            (pattern.is_exact() || pattern.spans_commands())
                && (pattern.fits(whole) || pipeline.as_ref().is_some_and(|text| pattern.fits(text)))
        });
        if let Some((rule, _)) = on_whole {
            return Some((rule, whole.to_owned()));
        }
        let on_part = |text: &String| {
            let (rule, _) = patterns.clone().find(|(_, pattern)| pattern.fits(text))?;
            Some((rule, text.clone()))
        };
        let script = call.script();
        for command in script.commands.iter().chain(&script.misread) {
            let mut found = command.spellings.iter().find_map(on_part);
            if found.is_none() && call.family == Family::Shell {
                found = command.by_bare_names(call.is_on_windows()).find_map(|text| on_part(&text));
            }
            if found.is_some() {
                return found;
            }
        }
        None
    }
}

/// `a|b` as `a | b`, if the command line is a pipeline and no more.
fn spaced_pipeline(line: &str) -> Option<String> {
    let is_pipeline = line.contains('|')
        && !line.contains("||")
        && !line.contains(['\'', '"', '\\', ';', '&', '\n']);
    is_pipeline.then(|| line.split('|').map(str::trim).collect::<Vec<_>>().join(" | "))
}

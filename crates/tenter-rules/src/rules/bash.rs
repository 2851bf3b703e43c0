//! Shell commands under `Bash(...)` rules. Deny and ask rules meet PowerShell in the same way.

use super::Rules;
use super::rule::{Rule, Scope};
use super::standing::Standing;
use crate::pattern::CommandPattern;
use crate::shell::Opacity;
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    pub(super) fn judge_bash(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let approval = self.approve_script(call, mode).and(self.judge_paths(call, mode));
        let standing =
            self.restrict_command(call).into_iter().fold(approval, |own, rule| rule.and(own));
        match standing {
            Standing::Unapproved(because) | Standing::Doubtful(because)
                if mode == PermissionMode::Plan && !self.only_reads(call) =>
            {
                Standing::Unplanned(because)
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
    pub(super) fn restrict_command(&self, call: &ToolCall) -> Option<Standing> {
        if let Some((rule, text)) = self.fitting(Behavior::Deny, call) {
            return Some(Standing::denied(rule, text, call.refusal()));
        }
        let script = call.script();
        if script.opacity == Some(Opacity::TooDeep) {
            return Some(Standing::Undecidable(Opacity::TooDeep.to_string()));
        }
        if let Some((rule, text)) = self.fitting(Behavior::Ask, call) {
            return Some(Standing::asked(rule, text));
        }
        let opacity = script.opacity.filter(|_| script.is_rough)?;
        let mut patterns =
            self.patterns(Behavior::Deny, call).chain(self.patterns(Behavior::Ask, call));
        let unquoted = |text: &str| text.replace(['\'', '"', '\\'], "");
        let text = unquoted(call.command());
        let (rule, _) = patterns.find(|(_, pattern)| {
            call.family == Family::PowerShell
                || pattern.words().all(|word| text.contains(&unquoted(word)))
        })?;
        Some(Standing::Undecidable(format!("{opacity}, and {rule} may fit part of it")))
    }

    fn fitting(&self, behavior: Behavior, call: &ToolCall) -> Option<(&Rule, String)> {
        let patterns = self.patterns(behavior, call);
        let whole = call.command();
        let pipeline = spaced_pipeline(whole);
        let on_whole = patterns.clone().find(|(_, pattern)| {
            (pattern.is_exact() || pattern.spans_commands())
                && (pattern.fits(whole) || pipeline.as_ref().is_some_and(|text| pattern.fits(text)))
        });
        let on_part = |text: &String| {
            Some((patterns.clone().find(|(_, pattern)| pattern.fits(text))?.0, text.clone()))
        };
        on_whole.map(|(rule, _)| (rule, whole.to_owned())).or_else(|| {
            let script = call.script();
            script.commands.iter().chain(&script.misread).find_map(|command| {
                let by_bare_name = || {
                    let mut texts = command.by_bare_names(call.is_on_windows());
                    texts.find_map(|text| on_part(&text)).filter(|_| call.family == Family::Shell)
                };
                command.spellings.iter().find_map(on_part).or_else(by_bare_name)
            })
        })
    }
}

/// `a|b` as `a | b`, if the command line is a pipeline and no more.
fn spaced_pipeline(line: &str) -> Option<String> {
    let is_pipeline = line.contains('|')
        && !line.contains("||")
        && !line.contains(['\'', '"', '\\', ';', '&', '\n']);
    is_pipeline.then(|| line.split('|').map(str::trim).collect::<Vec<_>>().join(" | "))
}

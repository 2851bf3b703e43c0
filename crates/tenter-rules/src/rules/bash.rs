//! Shell commands under `Bash(...)` and `PowerShell(...)` rules.

use super::Rules;
use super::rule::{Rule, Scope};
use super::standing::{Standing, quoted};
use crate::pattern::CommandPattern;
use crate::programs::{self, Known};
use crate::shell::{Command, Opacity, Script};
use crate::tools::Family;
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    pub(super) fn judge_bash(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let approval = self.approve_script(call, mode).and(self.judge_paths(call, mode));
        let standing =
            self.restrict_command(call).into_iter().fold(approval, |own, rule| rule.and(own));
        match standing {
            Standing::Unapproved(because) | Standing::Doubtful(because)
                if mode == PermissionMode::Plan && !only_reads(call.script()) =>
            {
                Standing::Unplanned(because)
            }
            other => other,
        }
    }

    /// PowerShell's own read-only set and path checks are not known, so only rules decide.
    pub(super) fn judge_powershell(&self, call: &ToolCall) -> Standing {
        let script = call.script();
        let allowed = |command: &Command| {
            let text = command.typed();
            let has_path = text.contains(['/', '\\', '~']) || text.contains("..");
            self.patterns(Behavior::Allow, call)
                .find(|(_, pattern)| !has_path && pattern.fits(&text))
        };
        let removes =
            script.commands.iter().any(|command| programs::name(&command.words) == "remove-item");
        let rules: Option<Vec<_>> = script.commands.iter().map(allowed).collect();
        let approval = match rules.as_deref() {
            _ if removes => Standing::Undecidable(
                "the client has checks of its own on `Remove-Item`".to_owned(),
            ),
            Some([(rule, _), ..]) if script.opacity.is_none() => {
                Standing::allowed(rule, call.command())
            }
            _ => Standing::Doubtful("no rule is known to allow this PowerShell command".to_owned()),
        };
        self.restrict_command(call).into_iter().fold(approval, |own, rule| rule.and(own))
    }

    fn patterns(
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
    fn restrict_command(&self, call: &ToolCall) -> Option<Standing> {
        if let Some((rule, text)) = self.fitting(Behavior::Deny, call) {
            let for_model = format!(
                "Permission to use {} with command {} has been denied.",
                call.tool,
                call.command()
            );
            return Some(Standing::denied(rule, text, for_model));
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
        let (rule, _) = patterns.find(|(_, pattern)| {
            call.family == Family::PowerShell || mentions(call.command(), pattern.first_word())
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
            call.script().commands.iter().find_map(|command| {
                let unfoldered = || command.without_folders().find_map(|text| on_part(&text));
                command.spellings.iter().find_map(on_part).or_else(unfoldered)
            })
        })
    }

    /// Whether every command is approved, leaving paths aside.
    fn approve_script(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let script = call.script();
        if let Some(obstacle) = script.obstacle {
            return Standing::Unapproved(format!(
                "no rule approves a command that holds {obstacle}"
            ));
        }
        let whole = call.command();
        if let Some((rule, _)) = self
            .patterns(Behavior::Allow, call)
            .find(|(_, pattern)| pattern.is_exact() && pattern.fits(whole))
        {
            return Standing::allowed(rule, whole);
        }
        match script.opacity {
            // The client's parser and this one do not reject quite the same texts.
            Some(opacity @ Opacity::SyntaxError) => return Standing::Doubtful(opacity.to_string()),
            Some(opacity) => {
                return Standing::Unapproved(format!("{opacity}, so no rule approves it"));
            }
            None => {}
        }
        let each = script.commands.iter().map(|command| self.approve_command(command, call, mode));
        let doubt = script.doubt.map(|doubt| {
            Standing::Doubtful(format!("{doubt}, which the client approves only at times"))
        });
        each.chain(doubt)
            .reduce(Standing::and)
            .unwrap_or_else(|| Standing::Approved("the command runs nothing".to_owned()))
    }

    fn approve_command(
        &self,
        command: &Command,
        call: &ToolCall,
        mode: PermissionMode,
    ) -> Standing {
        let typed = command.typed();
        let words = command.unwrapped();
        if let Some(reason) = programs::needs_exact_rule(words) {
            return Standing::Unapproved(format!(
                "only an exact rule approves {}, as {reason}",
                quoted(typed)
            ));
        }
        let texts = command.allowable();
        let set_aside = mode == PermissionMode::Auto && programs::is_interpreter(words);
        let fits = |pattern: &CommandPattern| {
            (pattern.is_exact() || !set_aside) && texts.iter().any(|text| pattern.fits(text))
        };
        if let Some((rule, _)) =
            self.patterns(Behavior::Allow, call).find(|(_, pattern)| fits(pattern))
        {
            return Standing::allowed(rule, typed);
        }
        let edit = if mode.accepts_edits() { programs::is_plain_edit(words) } else { Known::No };
        let is_fed = command.run_by_xargs().is_none() || call.script().commands.len() > 1;
        let is_plain = is_fed
            && !call.script().is_elaborate
            && command.assignments.is_empty()
            && has_plain_wrappers(command);
        match (is_read_only(command), edit) {
            (Known::Yes, _) if is_plain => {
                Standing::Approved(format!("{} only reads", quoted(typed)))
            }
            (_, Known::Yes) if is_plain => {
                Standing::Approved(format!("{mode} mode approves {}", quoted(typed)))
            }
            (Known::No, Known::No) => {
                Standing::Unapproved(format!("no rule allows {}", quoted(typed)))
            }
            _ => Standing::Doubtful(format!(
                "no rule allows {}, and the client may not count it as harmless",
                quoted(typed)
            )),
        }
    }
}

fn is_read_only(command: &Command) -> Known {
    command.run_by_xargs().map_or_else(
        || programs::is_read_only(command.unwrapped()),
        programs::is_read_only_under_xargs,
    )
}

/// The read-only set looks through fewer wrappers than allow rules do.
fn has_plain_wrappers(command: &Command) -> bool {
    let mut wrappers = command.levels().take_while(|level| level.len() > command.unwrapped().len());
    wrappers
        .all(|level| matches!(programs::name(level), "timeout" | "command" | "builtin" | "noglob"))
}

fn only_reads(script: &Script) -> bool {
    script.opacity.is_none()
        && script.obstacle.is_none()
        && !script.is_elaborate
        && script.redirects.iter().all(|redirect| !redirect.writes)
        && script.commands.iter().all(|command| is_read_only(command) == Known::Yes)
}

/// `a|b` as `a | b`, if the command line is a pipeline and no more.
fn spaced_pipeline(line: &str) -> Option<String> {
    let is_pipeline = line.contains('|')
        && !line.contains("||")
        && !line.contains(['\'', '"', '\\', ';', '&', '\n']);
    is_pipeline.then(|| line.split('|').map(str::trim).collect::<Vec<_>>().join(" | "))
}

/// Whether `word` occurs in `text` at the start of a word.
fn mentions(text: &str, word: &str) -> bool {
    text.match_indices(word).any(|(at, _)| !text[..at].ends_with(char::is_alphanumeric))
}

//! Whether each command of a line is approved: by a rule, as read-only, or by the mode.

use super::Rules;
use super::assessment::{Assessment, quoted};
use super::bash_folder::is_cd_to_cwd;
use crate::pattern::CommandPattern;
use crate::programs::{self, Known};
use crate::shell::{Command, Opacity, Word, is_simple_line};
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    /// Whether every command is approved, leaving paths aside.
    pub(super) fn approve_script(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let (script, whole) = (call.script(), call.command());
        if let Some(obstacle) = script.obstacle {
            let because = format!("no rule approves a command that holds {obstacle}");
            return Assessment::Unapproved(because);
        }
        // An exact rule for the whole line approves it even if the line cannot be read.
        let mut allowed = self.patterns(Behavior::Allow, call);
        if let Some((rule, _)) = allowed.find(|(_, it)| it.is_exact() && it.fits(whole)) {
            return Assessment::allowed(rule, whole);
        }
        let doubt = match script.opacity {
            // Claude Code's parser and this one do not reject quite the same texts.
            Some(opacity @ Opacity::SyntaxError) => Some(opacity.to_string()),
            Some(opacity) => {
                return Assessment::Unapproved(format!("{opacity}, so no rule approves it"));
            }
            None => {
                script.doubt.map(|it| format!("{it}, which Claude Code approves only at times"))
            }
        };
        let is_simple = is_simple_line(call.subject.unwrap_or_default());
        let each = script.commands.iter().map(|it| self.approve_command(it, call, mode, is_simple));
        each.chain(doubt.map(Assessment::MaybeApproved))
            .reduce(Assessment::and)
            .unwrap_or_else(|| Assessment::Approved("the command runs nothing".to_owned()))
    }

    /// Whether the whole line is one that Claude Code counts as read-only.
    pub(super) fn only_reads(&self, call: &ToolCall) -> bool {
        let script = call.script();
        script.opacity.is_none()
            && is_simple_line(call.subject.unwrap_or_default())
            && script.redirects.iter().all(|redirect| !redirect.writes)
            && script.commands.iter().all(|command| self.is_read_only(command, call) == Known::Yes)
    }

    fn approve_command(
        &self,
        command: &Command,
        call: &ToolCall,
        mode: PermissionMode,
        in_simple_line: bool,
    ) -> Assessment {
        let (typed, words) = (command.typed(), command.unwrapped());
        let shown = quoted(&typed);
        if is_cd_to_cwd(command, call) {
            return Assessment::Approved(format!("{shown} changes nothing"));
        }
        let under_xargs = command.run_by_xargs();
        let risk = programs::needs_exact_rule(words).or_else(|| {
            under_xargs
                .is_some_and(programs::is_risky_under_xargs)
                .then_some("`xargs` could add an option")
        });
        if let Some(risk) = risk {
            return Assessment::Unapproved(format!(
                "only an exact rule approves {shown}, as {risk}"
            ));
        }

        let texts = command
            .allowable(under_xargs.is_some_and(|words| self.is_allowable_under_xargs(words)));
        let ignores_broad_rules = mode == PermissionMode::Auto && programs::is_interpreter(words);
        let fits = |pattern: &CommandPattern| {
            (pattern.is_exact() || !ignores_broad_rules)
                && texts.iter().any(|text| pattern.fits(text))
        };
        if let Some((rule, _)) = self.patterns(Behavior::Allow, call).find(|(_, it)| fits(it)) {
            return Assessment::allowed(rule, typed);
        }

        // No rule fits, so the command must be read-only or an edit that the mode approves.
        let is_wrapped_touch =
            programs::name(words) == "touch" && words.len() < command.words.len();
        let may_edit = mode.accepts_edits() && !is_wrapped_touch;
        let edit = if may_edit { programs::is_plain_edit(words) } else { Known::No };
        match (self.is_read_only(command, call), edit) {
            (Known::No, Known::No) => Assessment::Unapproved(format!("no rule allows {shown}")),
            _ if !in_simple_line => Assessment::Unapproved(format!(
                "no rule allows {shown}, and it passes without one only in a single line of plain words"
            )),
            (Known::Yes, _) => Assessment::Approved(format!("{shown} only reads")),
            (_, Known::Yes) => Assessment::Approved(format!("{mode} mode approves {shown}")),
            _ => Assessment::MaybeApproved(format!(
                "no rule allows {shown}, and Claude Code may not count it as harmless"
            )),
        }
    }

    pub(super) fn is_read_only(&self, command: &Command, call: &ToolCall) -> Known {
        let words = command.unwrapped();
        if !has_plain_wrappers(command)
            || (programs::xargs_opens_files(words) && self.has_read_restriction())
            || (call.is_on_windows() && may_reach_a_server(words))
        {
            return Known::No;
        }
        programs::is_read_only(words)
    }

    /// Whether a rule for this command also approves it under `xargs`, which adds unknown paths.
    fn is_allowable_under_xargs(&self, words: &[Word]) -> bool {
        match (programs::name(words), programs::operands(words)) {
            ("git", _) | (_, None) => true,
            ("awk" | "sed", _) => false,
            (_, Some(operands)) => !operands.changes_files && !self.has_read_restriction(),
        }
    }

    fn has_read_restriction(&self) -> bool {
        self.restricts_reading(Behavior::Deny) || self.restricts_reading(Behavior::Ask)
    }
}

/// Whether every wrapper around the command is one that the read-only check looks through. Allow
/// rules look through more.
fn has_plain_wrappers(command: &Command) -> bool {
    let mut wrappers = command.levels().take_while(|level| level.len() > command.unwrapped().len());
    wrappers.all(|level| match level {
        [wrapper, limit, program, ..] if wrapper.text == "timeout" => {
            !limit.text.starts_with('-') && !matches!(&*program.text, "command" | "builtin" | "cd")
        }
        _ => matches!(programs::name(level), "command" | "builtin" | "noglob"),
    })
}

/// Whether the command could name a network path. On Windows, even reading `\\server\share` signs
/// in to the server, and `xargs` could be given such a path.
fn may_reach_a_server(words: &[Word]) -> bool {
    programs::name(words) == "xargs"
        || words.iter().any(|word| word.raw.contains(r"\\") || word.text.starts_with("//"))
}

//! Whether each command of a line is approved: by a rule, as read-only, or by the mode.

use super::Rules;
use super::bash_folder::is_needless;
use super::standing::{Standing, quoted};
use crate::pattern::CommandPattern;
use crate::programs::{self, Known};
use crate::shell::{Command, Opacity, Word, is_simple_line};
use crate::{Behavior, PermissionMode, ToolCall};

impl Rules {
    /// Whether every command is approved, leaving paths aside.
    pub(super) fn approve_script(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let (script, whole) = (call.script(), call.command());
        if let Some(obstacle) = script.obstacle {
            let because = format!("no rule approves a command that holds {obstacle}");
            return Standing::Unapproved(because);
        }
        let mut allowed = self.patterns(Behavior::Allow, call);
        if let Some((rule, _)) = allowed.find(|(_, it)| it.is_exact() && it.fits(whole)) {
            return Standing::allowed(rule, whole);
        }
        let doubt = match script.opacity {
            // The client's parser and this one do not reject quite the same texts.
            Some(opacity @ Opacity::SyntaxError) => Some(opacity.to_string()),
            Some(opacity) => {
                return Standing::Unapproved(format!("{opacity}, so no rule approves it"));
            }
            None => script.doubt.map(|it| format!("{it}, which the client approves only at times")),
        };
        let is_simple = is_simple_line(call.subject.unwrap_or_default());
        let each = script.commands.iter().map(|it| self.approve_command(it, call, mode, is_simple));
        each.chain(doubt.map(Standing::Doubtful))
            .reduce(Standing::and)
            .unwrap_or_else(|| Standing::Approved("the command runs nothing".to_owned()))
    }

    /// Whether the whole line is one that the client counts as read-only.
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
    ) -> Standing {
        let (typed, words) = (command.typed(), command.unwrapped());
        let shown = quoted(&typed);
        if is_needless(command, call) {
            return Standing::Approved(format!("{shown} changes nothing"));
        }
        let fed = command.run_by_xargs();
        let risk = programs::needs_exact_rule(words).or_else(|| {
            fed.is_some_and(programs::is_risky_to_feed).then_some("`xargs` could add an option")
        });
        if let Some(risk) = risk {
            return Standing::Unapproved(format!("only an exact rule approves {shown}, as {risk}"));
        }

        let texts = command.allowable(fed.is_some_and(|words| self.may_be_fed(words)));
        let set_aside = mode == PermissionMode::Auto && programs::is_interpreter(words);
        let fits = |pattern: &CommandPattern| {
            (pattern.is_exact() || !set_aside) && texts.iter().any(|text| pattern.fits(text))
        };
        if let Some((rule, _)) = self.patterns(Behavior::Allow, call).find(|(_, it)| fits(it)) {
            return Standing::allowed(rule, typed);
        }

        let is_wrapped_touch =
            programs::name(words) == "touch" && words.len() < command.words.len();
        let may_edit = mode.accepts_edits() && !is_wrapped_touch;
        let edit = if may_edit { programs::is_plain_edit(words) } else { Known::No };
        match (self.is_read_only(command, call), edit) {
            (Known::No, Known::No) => Standing::Unapproved(format!("no rule allows {shown}")),
            _ if !in_simple_line => Standing::Unapproved(format!(
                "no rule allows {shown}, and it passes without one only in a single line of plain words"
            )),
            (Known::Yes, _) => Standing::Approved(format!("{shown} only reads")),
            (_, Known::Yes) => Standing::Approved(format!("{mode} mode approves {shown}")),
            _ => Standing::Doubtful(format!(
                "no rule allows {shown}, and the client may not count it as harmless"
            )),
        }
    }

    pub(super) fn is_read_only(&self, command: &Command, call: &ToolCall) -> Known {
        let words = command.unwrapped();
        if !has_plain_wrappers(command)
            || (programs::reads_what_it_is_fed(words) && self.guards_some_file())
            || (call.is_on_windows() && may_reach_a_server(words))
        {
            return Known::No;
        }
        programs::is_read_only(words)
    }

    /// Whether a rule for this command also approves it under `xargs`, which adds unknown paths.
    fn may_be_fed(&self, words: &[Word]) -> bool {
        match (programs::name(words), programs::operands(words)) {
            ("git", _) | (_, None) => true,
            ("awk" | "sed", _) => false,
            (_, Some(operands)) => !operands.changes_files && !self.guards_some_file(),
        }
    }

    fn guards_some_file(&self) -> bool {
        self.restricts_reading(Behavior::Deny) || self.restricts_reading(Behavior::Ask)
    }
}

/// The read-only set looks through fewer wrappers than allow rules do.
fn has_plain_wrappers(command: &Command) -> bool {
    let mut wrappers = command.levels().take_while(|level| level.len() > command.unwrapped().len());
    wrappers.all(|level| match level {
        [wrapper, limit, program, ..] if wrapper.text == "timeout" => {
            !limit.text.starts_with('-') && !matches!(&*program.text, "command" | "builtin" | "cd")
        }
        _ => matches!(programs::name(level), "command" | "builtin" | "noglob"),
    })
}

/// On Windows, even reading `\\server\share` signs in to the server. `xargs` could be fed one.
fn may_reach_a_server(words: &[Word]) -> bool {
    programs::name(words) == "xargs"
        || words.iter().any(|word| word.raw.contains(r"\\") || word.text.starts_with("//"))
}

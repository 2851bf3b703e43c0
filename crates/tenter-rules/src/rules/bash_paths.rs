//! The paths that a shell command names. They are checked even when a rule allows the command.

use super::Rules;
use super::protected::is_protected;
use super::removals::critical_removal;
use super::standing::{Standing, quoted};
use crate::call::fixed_folder;
use crate::location::Location;
use crate::programs::{self, Access};
use crate::shell::{Command, Opacity, Word};
use crate::{Behavior, PermissionMode, ToolCall};

/// Each change of directory lengthens the paths to check, so only this many are followed.
const MAX_MOVES: usize = 16;

/// Follows a script's commands in order, and with them its directory.
struct PathCheck<'c> {
    rules: &'c Rules,
    call: &'c ToolCall<'c>,
    mode: PermissionMode,
    cwd: Location,
    /// How many times the directory has changed.
    moves: usize,
    writes: bool,
    standing: Standing,
}

impl Rules {
    pub(super) fn judge_paths(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let script = call.script();
        let mut check = PathCheck {
            rules: self,
            call,
            mode,
            cwd: Location::clone(&call.roots().cwd),
            moves: 0,
            writes: false,
            standing: Standing::Approved(String::new()),
        };
        let mut redirects = script.redirects.iter().peekable();
        for position in 0..=script.commands.len() {
            while let Some(redirect) = redirects.next_if(|redirect| redirect.position == position) {
                check.redirect(
                    &redirect.target,
                    if redirect.writes { Access::Write } else { Access::Read },
                );
            }
            if check.moves > MAX_MOVES {
                check.note(Standing::Undecidable(
                    "the command changes directory too often to follow".to_owned(),
                ));
                break;
            }
            if let Some(command) = script.commands.get(position) {
                check.command(command);
            }
        }
        check.finish()
    }
}

impl PathCheck<'_> {
    fn note(&mut self, found: Standing) {
        let so_far = std::mem::replace(&mut self.standing, Standing::Approved(String::new()));
        self.standing = so_far.and(found);
    }

    /// The client checks no paths of an unreadable command, except under some redirections.
    fn note_path(&mut self, found: Standing) {
        match (self.call.script().opacity, found) {
            (None, found) => self.note(found),
            (Some(opacity @ Opacity::Redirection), Standing::Denied { because, .. }) => {
                self.note(Standing::Undecidable(format!("{because}, but {opacity}")));
            }
            _ => {}
        }
    }

    fn command(&mut self, command: &Command) {
        if let Some(found) = critical_removal(command, &self.cwd, self.call) {
            self.note(found);
        }
        if self.call.script().opacity == Some(Opacity::TooLong) {
            return;
        }
        let words = command.operative();
        let name = programs::name(words);
        let operands = programs::operands(words);
        for (word, access) in &operands.paths {
            let found = match self.path(word, *access, true) {
                Standing::Denied { because, .. } if operands.is_guess => {
                    Standing::Undecidable(because)
                }
                Standing::Unapproved(because) if operands.is_guess => Standing::Doubtful(because),
                found => found,
            };
            self.note_path(found);
        }
        if matches!(name, "cp" | "mv") && words.iter().any(|word| word.text.starts_with('-')) {
            self.note(Standing::Doubtful(format!(
                "the client does not follow most options of `{name}`"
            )));
        }
        if matches!(name, "cd" | "pushd") {
            self.enter(operands.paths.first().map(|(word, _)| word));
        }
    }

    fn enter(&mut self, folder: Option<&Word>) {
        let Some(folder) = folder.filter(|folder| folder.text != "-") else {
            return self.note(Standing::Doubtful(
                "it is not known where the command changes directory to".to_owned(),
            ));
        };
        let next = self.call.roots().locate(&folder.text, &self.cwd);
        if next.written() != self.cwd.written() {
            self.moves += 1;
            self.cwd = next;
        }
    }

    fn redirect(&mut self, target: &Word, access: Access) {
        let found = self.path(target, access, false);
        self.note_path(found);
        if access == Access::Write && target.text.starts_with('~') {
            self.note(Standing::Unapproved(format!(
                "the client does not follow a redirection to {}",
                quoted(&target.raw)
            )));
        }
    }

    /// `is_operand`: approving the command approves its writes in the working directories.
    fn path(&mut self, word: &Word, access: Access, is_operand: bool) -> Standing {
        let (rules, call) = (self.rules, self.call);
        let writes = access == Access::Write;
        self.writes |= writes;
        if access != Access::Read && word.is_glob {
            return Standing::Unapproved(format!(
                "the client does not expand {} to see what changes",
                quoted(&word.raw)
            ));
        }
        let text = if word.is_glob { fixed_folder(&word.text) } else { &word.text };
        let path = call.roots().locate(text, &self.cwd);
        let tool = if writes { "Edit" } else { "Read" };
        if let Some(rule) = rules.restricting_path(Behavior::Deny, tool, &path, call) {
            let for_model = format!(
                "Permission to use {} with command {} has been denied.",
                call.tool,
                call.command()
            );
            return Standing::denied(rule, &path, for_model);
        }
        if let Some(guarded) = self.guarded(&path, access, is_operand) {
            return guarded;
        }
        if word.is_dynamic || is_indirect(&word.text) || (self.moves > 0 && text.starts_with(".."))
        {
            return Standing::Doubtful(format!(
                "it is not certain where {} leads",
                quoted(&word.raw)
            ));
        }
        let is_inside = rules.is_in_working_directory(&path, call);
        if is_inside && (!writes || is_operand || self.mode.accepts_edits()) {
            Standing::Approved(String::new())
        } else if let Some(rule) = rules.allowing_path(tool, &path, call) {
            Standing::allowed(rule, &path)
        } else if is_inside {
            Standing::Unapproved(format!("no rule allows editing {}", quoted(&path)))
        } else {
            Standing::Unapproved(format!("{} is outside the working directories", quoted(&path)))
        }
    }

    /// The safety checks, which a hook's allow does not lift.
    fn guarded(&self, path: &Location, access: Access, is_operand: bool) -> Option<Standing> {
        let config = || Location::of(&self.call.places.config_dir);
        let leads_out = || path.is_link() && !self.rules.is_in_working_directory(path, self.call);
        let what = match access {
            Access::Read => return None,
            _ if is_protected(path) => "is a protected path",
            Access::Write if path.holds(config().written()) => "holds the client's configuration",
            Access::Write if is_operand && leads_out() => {
                "is a link out of the working directories"
            }
            _ => return None,
        };
        let because = format!("{} {what}", quoted(path));
        let is_certain = self.moves == 0 || self.mode == PermissionMode::BypassPermissions;
        Some(if is_certain { Standing::Protected(because) } else { Standing::Undecidable(because) })
    }

    fn finish(mut self) -> Standing {
        let runs = |program| {
            self.call
                .script()
                .commands
                .iter()
                .filter(move |command| programs::name(command.operative()) == program)
        };
        let (changes, runs_git) = (runs("cd").count(), runs("git").next().is_some());
        if self.moves > 0 && runs_git {
            self.note(Standing::Unapproved(
                "the command changes directory and runs git".to_owned(),
            ));
        } else if changes > 1
            || (changes > 0 && self.writes)
            || (self.writes && self.mode == PermissionMode::Plan)
        {
            self.note(Standing::Doubtful(
                "the client may not follow where the command works".to_owned(),
            ));
        }
        if self.mode.accepts_edits() && runs("mv").next().is_some() {
            self.note(Standing::Doubtful("the client approves only some moves".to_owned()));
        }
        self.standing
    }
}

/// `~name`, a network path, what looks like a variable, or a `..` that could pass through a link.
fn is_indirect(path: &str) -> bool {
    let is_other_home =
        path.strip_prefix('~').is_some_and(|rest| !rest.is_empty() && !rest.starts_with('/'));
    is_other_home
        || path.starts_with("//")
        || path.contains(['$', '`'])
        || path.split('/').skip_while(|part| matches!(*part, "." | "..")).any(|part| part == "..")
}

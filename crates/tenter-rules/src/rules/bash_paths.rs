//! The paths that a shell command names. They are checked even when a rule allows the command.

use super::Rules;
use super::assessment::{Assessment, quoted};
use super::bash_folder::{MAX_MOVES, WorkingFolder, first_unknown_move, judge_moves, runs_git};
use super::protected::is_protected;
use super::removals::critical_removal;
use crate::call::fixed_folder;
use crate::location::{Location, windows};
use crate::programs::{self, Access, Operands};
use crate::shell::{Command, Opacity, Redirect, Word};
use crate::{Behavior, PermissionMode, ToolCall};

const WILDCARDS: [char; 3] = ['*', '?', '['];
const THROUGH_A_LINK: &str = "could pass through a link";

/// Checks the paths of one command line.
struct PathCheck<'c> {
    rules: &'c Rules,
    call: &'c ToolCall<'c>,
    mode: PermissionMode,
    working_folder: WorkingFolder,
}

impl Rules {
    pub(super) fn judge_paths(&self, call: &ToolCall, mode: PermissionMode) -> Assessment {
        let script = call.script();
        let check =
            PathCheck { rules: self, call, mode, working_folder: self.working_folder(call) };
        if check.entered().len() > MAX_MOVES {
            let because = "the command changes directory too often to follow";
            return Assessment::Undecidable(because.to_owned());
        }
        let removals = script
            .commands
            .iter()
            .filter_map(|it| critical_removal(it, &check.working_folder, call));
        let mut found: Vec<Assessment> = removals.collect();
        // Claude Code checks no other paths of a command that it cannot read.
        if matches!(script.opacity, None | Some(Opacity::SyntaxError)) {
            let commands = script.commands.iter().flat_map(|command| check.command(command));
            let redirects = script.redirects.iter().map(|redirect| check.redirect(redirect));
            let moves = judge_moves(call).into_iter().chain(self.denial_in_unknown_folder(call));
            found.extend(commands.chain(redirects).chain(moves).map(
                |assessment| match assessment {
                    // The line did not parse here, so Claude Code may not find this path in it.
                    Assessment::Denied { because, .. } | Assessment::Protected(because)
                        if script.opacity.is_some() =>
                    {
                        Assessment::Undecidable(format!("{because}, if the command parses"))
                    }
                    other => other,
                },
            ));
        }
        found.into_iter().fold(approved(), Assessment::and)
    }

    /// After a `cd` that could lead anywhere, a deny rule applies to any relative path whose file
    /// name it could match.
    fn denial_in_unknown_folder(&self, call: &ToolCall) -> Option<Assessment> {
        let (script, position) = (call.script(), first_unknown_move(call)?);
        let later = script.commands[position + 1..].iter().map(Command::path_checked_words);
        let operands =
            later.filter(|words| programs::name(words) != "cd").filter_map(programs::operands);
        let read = operands.flat_map(|it| it.paths).filter(|(_, access)| *access == Access::Read);
        let redirected = script.redirects.iter().filter(|it| !it.writes && position == 0);
        let words = read.map(|(word, _)| word).chain(redirected.map(|it| it.target.clone()));
        words.filter(|word| is_relative(word) && word.text != ".").find_map(|word| {
            let rule = self.denying_name(word.text.rsplit('/').next()?)?;
            Some(Assessment::denied(rule, &word.text, call.refusal()))
        })
    }
}

fn is_relative(word: &Word) -> bool {
    !word.text.starts_with(['/', '~']) && !windows::is_absolute(&word.text)
}

fn approved() -> Assessment {
    Assessment::Approved(String::new())
}

fn unapproved(because: &str) -> Assessment {
    Assessment::Unapproved(because.to_owned())
}

impl PathCheck<'_> {
    /// Where Claude Code takes relative paths to start.
    fn start(&self) -> &Location {
        match &self.working_folder {
            WorkingFolder::Known(folder) => folder,
            WorkingFolder::Unknown(_) => &self.call.roots().cwd,
        }
    }

    /// The folders that the line enters without Claude Code following it.
    fn entered(&self) -> &[Location] {
        match &self.working_folder {
            WorkingFolder::Known(_) => &[],
            WorkingFolder::Unknown(folders) => folders,
        }
    }

    fn is_folder_unknown(&self) -> bool {
        matches!(self.working_folder, WorkingFolder::Unknown(_))
    }

    fn command(&self, command: &Command) -> Vec<Assessment> {
        let words = command.path_checked_words();
        let program = programs::name(words);
        let Operands { mut paths, changes_files } = programs::operands(words).unwrap_or_default();
        if program == "cd" {
            return vec![self.change_of_directory(&mut paths)];
        }
        let has_options = || words.iter().any(|word| word.text.starts_with('-'));
        let refusal = if changes_files && self.is_folder_unknown() {
            Some(unapproved("the command changes directory, and then may change files"))
        } else if matches!(program, "cp" | "mv") && has_options() {
            Some(unapproved("Claude Code does not follow the options of `cp` and `mv`"))
        } else {
            None
        };
        let denials =
            paths.iter().filter_map(|(word, access)| self.denial(word, *access, self.start()));
        let mut found: Vec<Assessment> = denials.collect();
        let is_wrapped = words.len() < command.words.len() || !command.assignments.is_empty();
        if program == "cp" && (has_options() || is_wrapped) {
            // An option could make any of the paths the destination. Claude Code is equally wary of
            // a `cp` behind a wrapper.
            let as_written =
                |(word, _): &(Word, Access)| self.denial(word, Access::Write, self.start());
            found.extend(paths.iter().filter_map(as_written));
        }
        match refusal {
            Some(refusal) => found.push(refusal),
            None => found.extend(paths.iter().map(|(word, access)| self.operand(word, *access))),
        }
        if changes_files && self.mode == PermissionMode::Plan {
            found.push(Assessment::MaybeApproved(
                "the command changes files in plan mode".to_owned(),
            ));
        }
        found
    }

    fn change_of_directory(&self, paths: &mut Vec<(Word, Access)>) -> Assessment {
        let from = &self.call.roots().cwd;
        if paths.len() > 1 {
            return unapproved("`cd` is given more than one folder");
        }
        match paths.pop() {
            Some((folder, _))
                if folder.text.contains(WILDCARDS)
                    && self.rules.restricts_reading(Behavior::Deny) =>
            {
                Assessment::Undecidable("`cd` may lead to files that a rule denies".to_owned())
            }
            Some((folder, access)) => self
                .denial(&folder, access, from)
                .unwrap_or_else(|| self.path(&folder, access, from, true)),
            None => self.path(&Word::literal("~"), Access::Read, from, true),
        }
    }

    fn operand(&self, word: &Word, access: Access) -> Assessment {
        if access == Access::Read && word.text == "/dev/stdin" {
            return approved();
        }
        let assessment = self.path(word, access, self.start(), true);
        if self.is_folder_unknown()
            && is_relative(word)
            && self.rules.restricts_reading(Behavior::Deny)
        {
            let because = "the command changes directory, so Claude Code cannot hold the files \
                that it reads against the `Read` deny rules";
            return assessment.and(unapproved(because));
        }
        assessment
    }

    fn redirect(&self, Redirect { target, writes }: &Redirect) -> Assessment {
        let access = if *writes { Access::Write } else { Access::Read };
        if let Some(denial) = self.denial(target, access, self.start()) {
            return denial;
        }
        if self.is_folder_unknown() && (*writes || !target.text.starts_with('/')) {
            return unapproved("the command changes directory, and redirects to or from a file");
        }
        let assessment = self.path(target, access, self.start(), false);
        if target.is_glob || (*writes && target.text.starts_with('~')) {
            let shown = quoted(&target.raw);
            return assessment
                .and(unapproved(&format!("Claude Code does not follow a redirection to {shown}")));
        }
        if *writes && self.mode == PermissionMode::Plan {
            return assessment
                .and(Assessment::MaybeApproved("the command writes in plan mode".to_owned()));
        }
        assessment
    }

    fn locate(&self, word: &Word, access: Access, from: &Location) -> Location {
        let is_pattern = access == Access::Read && word.text.contains(WILDCARDS);
        self.call
            .roots()
            .locate(if is_pattern { fixed_folder(&word.text) } else { &word.text }, from)
    }

    /// Deny rules are tried from where the line starts, and from each folder that it enters.
    fn denial(&self, word: &Word, access: Access, from: &Location) -> Option<Assessment> {
        match unreadable_path(word, access, self.call) {
            None => {}
            Some(THROUGH_A_LINK) if self.has_folder_before_dots(word, from) => {}
            Some(_) => return None,
        }
        let (call, tool) = (self.call, tool_for(access));
        std::iter::once(from).chain(self.entered()).find_map(|folder| {
            let path = self.locate(word, access, folder);
            let rule = self.rules.restricting_path(Behavior::Deny, tool, &path, call)?;
            Some(Assessment::denied(rule, &path, call.refusal()))
        })
    }

    /// Whether what stands before a path's `..` exists, so that Claude Code can resolve it.
    fn has_folder_before_dots(&self, word: &Word, from: &Location) -> bool {
        let before = word.text.rsplit_once("/..").map_or("", |(before, _)| before);
        self.call.roots().locate(before, from).is_folder()
    }

    /// Checks one path. `is_operand` is false for a redirection: approving a command approves
    /// writes to its operands in the working directories, but not its redirections.
    fn path(&self, word: &Word, access: Access, from: &Location, is_operand: bool) -> Assessment {
        let (rules, call) = (self.rules, self.call);
        if let Some(why) = unreadable_path(word, access, self.call) {
            return unapproved(&format!(
                "Claude Code does not follow {}, which {why}",
                quoted(&word.raw)
            ));
        }
        let path = self.locate(word, access, from);
        if let Some(guarded) = self.guarded(&path, access, is_operand) {
            return guarded;
        }
        let writes = access == Access::Write;
        if writes && runs_git(call) && looks_like_a_repository(&word.text) {
            return unapproved("the command makes what looks like a repository, and runs git");
        }
        let is_inside = rules.is_in_working_directory(&path, call);
        if is_inside && (!writes || is_operand || self.mode.accepts_edits()) {
            approved()
        } else if let Some(rule) = rules.allowing_path(tool_for(access), &path, call) {
            Assessment::allowed(rule, &path)
        } else if is_inside {
            Assessment::Unapproved(format!("no rule allows editing {}", quoted(&path)))
        } else {
            Assessment::Unapproved(format!("{} is outside the working directories", quoted(&path)))
        }
    }

    /// The safety checks, which a hook's allow does not lift.
    fn guarded(&self, path: &Location, access: Access, is_operand: bool) -> Option<Assessment> {
        let config = || Location::of(&self.call.places.config_dir);
        let leads_out = || path.is_link() && !self.rules.is_in_working_directory(path, self.call);
        let what = match access {
            Access::Read => return None,
            _ if is_protected(path) => "is a protected path",
            Access::Write if path.holds(config().written()) => "holds Claude Code's configuration",
            Access::Write if is_operand && leads_out() => {
                "is a link out of the working directories"
            }
            _ => return None,
        };
        Some(Assessment::Protected(format!("{} {what}", quoted(path))))
    }
}

fn tool_for(access: Access) -> &'static str {
    if access == Access::Write { "Edit" } else { "Read" }
}

/// Why Claude Code cannot tell where a path leads, if it cannot.
fn unreadable_path(word: &Word, access: Access, call: &ToolCall) -> Option<&'static str> {
    let with_slashes = call.is_on_windows().then(|| word.text.replace('\\', "/"));
    let text = with_slashes.as_deref().unwrap_or(&word.text);
    let has_windows_variable = call.is_on_windows() && text.matches('%').count() > 1;
    let after_tilde = text.strip_prefix('~').unwrap_or("/");
    let mut parts = text.split('/').skip_while(|part| matches!(*part, "" | "." | ".."));
    if access != Access::Read && (word.is_dynamic || text.contains(WILDCARDS) || text.contains('{'))
    {
        Some("could stand for any file")
    } else if (!word.is_dynamic && text.contains(['$', '`']))
        || text.starts_with('=')
        || has_windows_variable
    {
        Some("looks like an expansion")
    } else if !after_tilde.is_empty() && !after_tilde.starts_with('/') {
        Some("may be another user's home")
    } else if text.starts_with("//") {
        Some("may be a network path")
    } else if parts.any(|part| part == "..") {
        Some(THROUGH_A_LINK)
    } else {
        None
    }
}

/// With these at its top, git could take the working directory for a bare repository.
fn looks_like_a_repository(path: &str) -> bool {
    let top = path.trim_start_matches("./").split('/').next();
    matches!(top, Some("HEAD" | "hooks" | "objects" | "refs"))
}

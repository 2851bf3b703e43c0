//! The paths that a shell command names. They are checked even when a rule allows the command.

use super::Rules;
use super::bash_folder::{MAX_MOVES, Movement, first_blind_move, judge_moves, runs_git};
use super::protected::is_protected;
use super::removals::critical_removal;
use super::standing::{Standing, quoted};
use crate::call::fixed_folder;
use crate::location::{Location, windows};
use crate::programs::{self, Access, Operands};
use crate::shell::{Command, Opacity, Redirect, Word};
use crate::{Behavior, PermissionMode, ToolCall};

const WILDCARDS: [char; 3] = ['*', '?', '['];
const THROUGH_A_LINK: &str = "could pass through a link";

struct PathCheck<'c> {
    rules: &'c Rules,
    call: &'c ToolCall<'c>,
    mode: PermissionMode,
    movement: Movement,
}

impl Rules {
    pub(super) fn judge_paths(&self, call: &ToolCall, mode: PermissionMode) -> Standing {
        let script = call.script();
        let check = PathCheck { rules: self, call, mode, movement: self.movement(call) };
        if check.entered().len() > MAX_MOVES {
            let because = "the command changes directory too often to follow";
            return Standing::Undecidable(because.to_owned());
        }
        let removals =
            script.commands.iter().filter_map(|it| critical_removal(it, &check.movement, call));
        let mut found: Vec<Standing> = removals.collect();
        // The client checks no other paths of a command that it cannot read.
        if matches!(script.opacity, None | Some(Opacity::SyntaxError)) {
            let commands = script.commands.iter().flat_map(|command| check.command(command));
            let redirects = script.redirects.iter().map(|redirect| check.redirect(redirect));
            let moves = judge_moves(call).into_iter().chain(self.blind_read(call));
            found.extend(commands.chain(redirects).chain(moves).map(|standing| match standing {
                Standing::Denied { because, .. } | Standing::Protected(because)
                    if script.opacity.is_some() =>
                {
                    Standing::Undecidable(format!("{because}, if the command parses"))
                }
                other => other,
            }));
        }
        found.into_iter().fold(approved(), Standing::and)
    }

    /// In a folder that could be any, a deny rule stops reading each file that it could name.
    fn blind_read(&self, call: &ToolCall) -> Option<Standing> {
        let (script, position) = (call.script(), first_blind_move(call)?);
        let later = script.commands[position + 1..].iter().map(Command::operative);
        let operands =
            later.filter(|words| programs::name(words) != "cd").filter_map(programs::operands);
        let read = operands.flat_map(|it| it.paths).filter(|(_, access)| *access == Access::Read);
        let redirected = script.redirects.iter().filter(|it| !it.writes && position == 0);
        let words = read.map(|(word, _)| word).chain(redirected.map(|it| it.target.clone()));
        words.filter(|word| is_relative(word) && word.text != ".").find_map(|word| {
            let rule = self.denying_name(word.text.rsplit('/').next()?)?;
            Some(Standing::denied(rule, &word.text, call.refusal()))
        })
    }
}

fn is_relative(word: &Word) -> bool {
    !word.text.starts_with(['/', '~']) && !windows::is_absolute(&word.text)
}

fn approved() -> Standing {
    Standing::Approved(String::new())
}

fn unapproved(because: &str) -> Standing {
    Standing::Unapproved(because.to_owned())
}

impl PathCheck<'_> {
    /// Where the client takes relative paths to start.
    fn start(&self) -> &Location {
        match &self.movement {
            Movement::Known(folder) => folder,
            Movement::Unknown(_) => &self.call.roots().cwd,
        }
    }

    /// The folders that the line enters without the client following it.
    fn entered(&self) -> &[Location] {
        match &self.movement {
            Movement::Known(_) => &[],
            Movement::Unknown(folders) => folders,
        }
    }

    fn is_lost(&self) -> bool {
        matches!(self.movement, Movement::Unknown(_))
    }

    fn command(&self, command: &Command) -> Vec<Standing> {
        let words = command.operative();
        let program = programs::name(words);
        let Operands { mut paths, changes_files } = programs::operands(words).unwrap_or_default();
        if program == "cd" {
            return vec![self.change_of_directory(&mut paths)];
        }
        let has_options = || words.iter().any(|word| word.text.starts_with('-'));
        let refusal = if changes_files && self.is_lost() {
            Some(unapproved("the command changes directory, and then may change files"))
        } else if matches!(program, "cp" | "mv") && has_options() {
            Some(unapproved("the client does not follow the options of `cp` and `mv`"))
        } else {
            None
        };
        let denials =
            paths.iter().filter_map(|(word, access)| self.denial(word, *access, self.start()));
        let mut found: Vec<Standing> = denials.collect();
        let is_wrapped = words.len() < command.words.len() || !command.assignments.is_empty();
        if program == "cp" && (has_options() || is_wrapped) {
            // An option could make any of them the destination. The client is as wary behind a wrapper.
            let as_written =
                |(word, _): &(Word, Access)| self.denial(word, Access::Write, self.start());
            found.extend(paths.iter().filter_map(as_written));
        }
        match refusal {
            Some(refusal) => found.push(refusal),
            None => found.extend(paths.iter().map(|(word, access)| self.operand(word, *access))),
        }
        if changes_files && self.mode == PermissionMode::Plan {
            found.push(Standing::Doubtful("the command changes files in plan mode".to_owned()));
        }
        found
    }

    fn change_of_directory(&self, paths: &mut Vec<(Word, Access)>) -> Standing {
        let from = &self.call.roots().cwd;
        match paths.pop() {
            _ if !paths.is_empty() => unapproved("`cd` is given more than one folder"),
            Some((folder, _))
                if folder.text.contains(WILDCARDS)
                    && self.rules.restricts_reading(Behavior::Deny) =>
            {
                Standing::Undecidable("`cd` may lead to files that a rule denies".to_owned())
            }
            Some((folder, access)) => self
                .denial(&folder, access, from)
                .unwrap_or_else(|| self.path(&folder, access, from, true)),
            None => self.path(&Word::literal("~"), Access::Read, from, true),
        }
    }

    fn operand(&self, word: &Word, access: Access) -> Standing {
        if access == Access::Read && word.text == "/dev/stdin" {
            return approved();
        }
        let standing = self.path(word, access, self.start(), true);
        if self.is_lost() && is_relative(word) && self.rules.restricts_reading(Behavior::Deny) {
            let because = "the command changes directory, so the client cannot hold the files \
                that it reads against the `Read` deny rules";
            return standing.and(unapproved(because));
        }
        standing
    }

    fn redirect(&self, Redirect { target, writes }: &Redirect) -> Standing {
        let access = if *writes { Access::Write } else { Access::Read };
        if let Some(denial) = self.denial(target, access, self.start()) {
            return denial;
        }
        if self.is_lost() && (*writes || !target.text.starts_with('/')) {
            return unapproved("the command changes directory, and redirects to or from a file");
        }
        let standing = self.path(target, access, self.start(), false);
        if target.is_glob || (*writes && target.text.starts_with('~')) {
            let shown = quoted(&target.raw);
            return standing
                .and(unapproved(&format!("the client does not follow a redirection to {shown}")));
        }
        if *writes && self.mode == PermissionMode::Plan {
            return standing.and(Standing::Doubtful("the command writes in plan mode".to_owned()));
        }
        standing
    }

    fn locate(&self, word: &Word, access: Access, from: &Location) -> Location {
        let is_pattern = access == Access::Read && word.text.contains(WILDCARDS);
        self.call
            .roots()
            .locate(if is_pattern { fixed_folder(&word.text) } else { &word.text }, from)
    }

    /// Deny rules are tried from where the line starts, and from each folder that it enters.
    fn denial(&self, word: &Word, access: Access, from: &Location) -> Option<Standing> {
        match unreadable_path(word, access, self.call) {
            None => {}
            Some(THROUGH_A_LINK) if self.climbs_from_a_folder(word, from) => {}
            Some(_) => return None,
        }
        let (call, tool) = (self.call, tool_for(access));
        std::iter::once(from).chain(self.entered()).find_map(|folder| {
            let path = self.locate(word, access, folder);
            let rule = self.rules.restricting_path(Behavior::Deny, tool, &path, call)?;
            Some(Standing::denied(rule, &path, call.refusal()))
        })
    }

    /// Whether what stands before a path's `..` exists, so that the client can resolve it.
    fn climbs_from_a_folder(&self, word: &Word, from: &Location) -> bool {
        let before = word.text.rsplit_once("/..").map_or("", |(before, _)| before);
        self.call.roots().locate(before, from).is_folder()
    }

    /// `is_operand`: approving the command approves its writes in the working directories.
    fn path(&self, word: &Word, access: Access, from: &Location, is_operand: bool) -> Standing {
        let (rules, call) = (self.rules, self.call);
        if let Some(why) = unreadable_path(word, access, self.call) {
            return unapproved(&format!(
                "the client does not follow {}, which {why}",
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
        Some(Standing::Protected(format!("{} {what}", quoted(path))))
    }
}

fn tool_for(access: Access) -> &'static str {
    if access == Access::Write { "Edit" } else { "Read" }
}

/// Why the client will not say where a path leads.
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

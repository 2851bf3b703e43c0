//! How far Claude Code follows a command line's changes of directory.
//!
//! Relative paths can be checked only if it knows where the commands run. It follows one `cd` into
//! a working directory, in a few simple forms, and gives up on the rest.

use super::Rules;
use super::assessment::Assessment;
use crate::ToolCall;
use crate::location::{Location, windows};
use crate::programs::{self, Known};
use crate::shell::{Command, Word};

/// What Claude Code makes of a line's `cd` commands.
pub(super) enum WorkingFolder {
    /// Every command runs in this folder.
    Known(Location),
    /// Claude Code does not know where the commands run. These are the folders that the line
    /// enters.
    Unknown(Vec<Location>),
}

/// Each change of directory lengthens the paths to check, so only this many are followed.
pub(super) const MAX_MOVES: usize = 16;

impl Rules {
    pub(super) fn working_folder(&self, call: &ToolCall) -> WorkingFolder {
        let roots = call.roots();
        let here = Location::clone(&roots.cwd);
        let mut folders: Vec<Location> = Vec::new();
        for (_, command) in moves(call).take(MAX_MOVES + 1) {
            let from = folders.last().unwrap_or(&here);
            folders.push(roots.locate(destination(command).map_or("~", |word| &word.text), from));
        }
        match &folders[..] {
            [] => WorkingFolder::Known(here),
            [folder]
                if self.is_in_working_directory(folder, call)
                    && (is_followed(call) || self.only_reads_there(folder, call)) =>
            {
                WorkingFolder::Known(folder.clone())
            }
            _ => WorkingFolder::Unknown(folders),
        }
    }

    /// Whether the line starts by entering a folder that exists, and then only reads there by plain
    /// names. Claude Code follows such a `cd` whatever operators join the commands.
    fn only_reads_there(&self, folder: &Location, call: &ToolCall) -> bool {
        let script = call.script();
        let starts_with_move = moves(call).all(|(position, command)| {
            position == 0
                && !is_redirected(command, call)
                && destination(command).is_some_and(|to| is_explicit(&to.raw, call))
        });
        let is_plain =
            |word: &Word| !word.is_glob && !word.text.split('/').any(|part| part == "..");
        starts_with_move
            && script.redirects.is_empty()
            && !call.command().replace("< ", "<").contains("</dev/")
            && script.commands.iter().all(|command| {
                self.is_read_only(command, call) == Known::Yes && command.words.iter().all(is_plain)
            })
            && folder.is_folder()
    }
}

/// Why the line needs approval for its changes of directory alone, whatever paths it names.
pub(super) fn judge_moves(call: &ToolCall) -> Option<Assessment> {
    let (script, roots) = (call.script(), call.roots());
    let leaves = |(_, command): (usize, &Command)| {
        // On Windows Claude Code does not follow bash's own spelling of a drive, `/c/...`.
        let is_understood = |word: &&Word| !(call.is_on_windows() && word.text.starts_with('/'));
        let folder = destination(command).filter(is_understood);
        let folder = folder.map(|word| roots.locate(&word.text, &roots.cwd));
        is_redirected(command, call)
            || folder.is_none_or(|folder| folder.written() != roots.cwd.written())
    };
    if runs_git(call) && moves(call).any(leaves) {
        return Some(Assessment::Unapproved(
            "the command changes directory and runs git".to_owned(),
        ));
    }
    // Claude Code counts them in each piece of a pipeline by itself.
    let piece = |position: usize| script.pipes.partition_point(|&before| before <= position);
    let pieces: Vec<usize> = moves(call).map(|(position, _)| piece(position)).collect();
    let moves_twice = pieces.windows(2).any(|pair| pair[0] == pair[1]);
    moves_twice.then(|| Assessment::Unapproved("the command changes directory twice".to_owned()))
}

/// The place in the script of the first move that could lead anywhere, such as a `cd -` that
/// follows no other.
pub(super) fn first_unknown_move(call: &ToolCall) -> Option<usize> {
    let (mut has_moved, mut pushed) = (false, 0_usize);
    for (position, command) in moves(call) {
        let folder = destination(command).map(|word| word.text.as_str());
        match (programs::name(command.path_checked_words()), folder) {
            ("popd", None) if pushed > 0 => pushed -= 1,
            ("popd", _) | ("pushd", None) | (_, Some("~-")) => return Some(position),
            (_, Some("-")) if !has_moved => return Some(position),
            ("pushd", Some(folder)) if folder.starts_with('+') => return Some(position),
            ("pushd", _) => pushed += 1,
            _ => {}
        }
        has_moved = true;
    }
    None
}

pub(super) fn runs_git(call: &ToolCall) -> bool {
    call.script().commands.iter().any(|command| {
        programs::name(command.run_by_xargs().unwrap_or(command.path_checked_words())) == "git"
    })
}

/// The commands that change directory, with their places in the script.
fn moves<'c>(call: &'c ToolCall) -> impl Iterator<Item = (usize, &'c Command)> {
    call.script().commands.iter().enumerate().filter(|(_, command)| {
        matches!(programs::name(command.path_checked_words()), "cd" | "pushd" | "popd")
            && !is_dropped(command, call)
    })
}

/// In a pipeline, a needless `cd` still counts as a move unless it begins the line, before `&&`.
fn is_dropped(command: &Command, call: &ToolCall) -> bool {
    let after = call.command().strip_prefix(&command.typed());
    let leads = after.is_some_and(|after| after.trim_start().starts_with("&&"));
    is_cd_to_cwd(command, call) && (leads || call.script().pipes.is_empty())
}

/// Whether the command is a `cd` to the current directory. Claude Code drops one, but only in
/// exactly this spelling.
pub(super) fn is_cd_to_cwd(command: &Command, call: &ToolCall) -> bool {
    let is_here = matches!(&command.words[..], [name, folder]
        if name.raw == "cd" && folder.raw == call.roots().cwd.written());
    is_here && command.assignments.is_empty() && !is_redirected(command, call)
}

fn is_redirected(command: &Command, call: &ToolCall) -> bool {
    let after = call.command().split_once(&command.typed()).map(|(_, after)| after.trim_start());
    after.is_some_and(|after| ["2>", ">", "&>"].iter().any(|sign| after.starts_with(sign)))
}

fn destination(command: &Command) -> Option<&Word> {
    command
        .path_checked_words()
        .iter()
        .skip(1)
        .find(|word| word.text == "-" || !word.text.starts_with('-'))
}

/// Whether a folder is absolute or starts with `.`. `CDPATH` could send a bare name anywhere.
fn is_explicit(folder: &str, call: &ToolCall) -> bool {
    let is_absolute =
        if call.is_on_windows() { windows::is_absolute(folder) } else { folder.starts_with('/') };
    is_absolute || folder == "." || folder.starts_with("./")
}

/// Claude Code follows a leading `cd` when all that comes after depends on it, through `&&`.
fn is_followed(call: &ToolCall) -> bool {
    let script = call.script();
    let Some(first) = script.commands.iter().find(|command| !is_dropped(command, call)) else {
        return false;
    };
    let [name, folder] = &first.words[..] else {
        return false;
    };
    // Claude Code searches the raw text for other operators, so `2>&1` or a quoted `;` counts as
    // one.
    let text = call.command().replace("&&", "");
    name.raw == "cd"
        && is_explicit(&folder.text, call)
        && !(folder.is_glob || folder.is_dynamic || is_redirected(first, call))
        && script.pipes.is_empty()
        && !text.contains([';', '&', '\n'])
        && !text.contains("||")
}

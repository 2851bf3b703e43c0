//! The events whose hooks make something in Claude Code's place: a reply to a server's question, a
//! worktree, or its removal.

use std::path::{Component, Path, PathBuf};

use super::{Answers, DecidedBy, Facts};
use crate::answer::Action;
use crate::event::Product;
use crate::interpret::Reading;
use crate::{HandlerKind, HookRun, Object, Status, js};

/// What exists at a worktree's path. The session finds this out, because combining reads no files.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Missing,
    /// It is reached through a symbolic link in the repository.
    Linked,
    Present(PathBuf),
}

/// What the hooks produced.
#[derive(Debug, PartialEq)]
pub(crate) enum Produced {
    Nothing,
    /// A reply to an MCP server. `hook` is `None` when the reply is a decline caused by a block.
    Reply {
        hook: Option<usize>,
        action: Action,
        content: Option<Object>,
    },
    Worktree(PathBuf),
    NoWorktree(Vec<(usize, WorktreeFailure)>),
    WorktreeRemains(usize),
}

#[derive(Debug, PartialEq)]
pub(crate) enum WorktreeFailure {
    HookFailed,
    NoPath,
    BadPath { path: String, why: &'static str },
}

impl Produced {
    pub(super) fn decided_by(&self) -> Option<DecidedBy> {
        match self {
            Self::Nothing | Self::Worktree(_) => None,
            Self::Reply { hook, action, .. } => {
                Some(DecidedBy::Reply { hook: (*hook)?, accepts: *action == Action::Accept })
            }
            Self::NoWorktree(failures) => Some(DecidedBy::NoWorktree(failures.last()?.0)),
            Self::WorktreeRemains(hook) => Some(DecidedBy::WorktreeRemains(*hook)),
        }
    }
}

/// The worktree folder that the session must inspect before the decision can be made. A relative
/// path is resolved against `cwd`, where the hooks ran.
pub(crate) fn folder_to_inspect(answers: Answers, cwd: &Path) -> Option<PathBuf> {
    match answers.event.kind().spec().product {
        Product::NewWorktree => {
            let mut finished = answers.in_configuration_order().into_iter();
            let named = finished.find_map(|(index, it)| named_path(&answers.runs[*index], it))?;
            // `.` and `..` are resolved as text, since the folder may not exist.
            let mut path = cwd.to_owned();
            for part in Path::new(&named).components() {
                match part {
                    Component::CurDir => {}
                    Component::ParentDir => _ = path.pop(),
                    part => path.push(part),
                }
            }
            Some(path)
        }
        Product::RemovedWorktree => answers.event.text("worktree_path").map(PathBuf::from),
        _ => None,
    }
}

pub(super) fn produced(answers: Answers, facts: &Facts) -> Produced {
    let folder = facts.folder.as_ref().unwrap_or(&Folder::Missing);
    match answers.event.kind().spec().product {
        Product::Reply => reply(answers),
        Product::NewWorktree => new_worktree(answers, folder),
        Product::RemovedWorktree if *folder != Folder::Missing => failed_removal(answers),
        _ => Produced::Nothing,
    }
}

/// A block or a decline wins over any other reply. Otherwise the last in configuration order wins.
fn reply(answers: Answers) -> Produced {
    if answers.finished.iter().any(|(_, reading)| reading.block.is_some()) {
        return Produced::Reply { hook: None, action: Action::Decline, content: None };
    }
    let replies = answers.in_configuration_order().into_iter().filter_map(|(index, reading)| {
        let specific = reading.answer.specific.as_ref()?;
        Some((*index, specific.action?, specific.content.as_ref()))
    });
    // Of equal keys, `max_by_key` takes the last.
    let Some((hook, action, content)) =
        replies.max_by_key(|(_, action, _)| *action == Action::Decline)
    else {
        return Produced::Nothing;
    };
    let content = if action == Action::Accept {
        // A hook that accepts without values keeps those that the person entered.
        let entered = answers.event.fields().get("content").and_then(|content| content.as_object());
        content.or(entered).cloned()
    } else {
        None
    };
    Produced::Reply { hook: Some(hook), action, content }
}

/// The first hook in configuration order that names a path is the only one to be tried.
fn new_worktree(answers: Answers, folder: &Folder) -> Produced {
    let mut failures = Vec::new();
    for (index, reading) in answers.in_configuration_order() {
        let Some(path) = named_path(&answers.runs[*index], reading) else {
            failures.push(match reading.status {
                Status::Success => (*index, WorktreeFailure::NoPath),
                _ => (*index, WorktreeFailure::HookFailed),
            });
            continue;
        };
        let has_dots = path.split(['/', '\\']).any(|part| part == "." || part == "..");
        let why = match folder {
            _ if has_dots && Path::new(&path).is_absolute() => "holds `.` or `..`",
            Folder::Missing => "is not a directory",
            Folder::Linked => "passes through a symbolic link in the repository",
            Folder::Present(whole) => return Produced::Worktree(whole.clone()),
        };
        return Produced::NoWorktree(vec![(*index, WorktreeFailure::BadPath { path, why })]);
    }
    Produced::NoWorktree(failures)
}

/// The path that a successful hook gave: `worktreePath` for those that must answer in JSON, and
/// otherwise the last line of output that is not empty.
fn named_path(run: &HookRun, reading: &Reading) -> Option<String> {
    if reading.status != Status::Success {
        return None;
    }
    match run.hook.handler.kind() {
        HandlerKind::Http | HandlerKind::Callback => {
            reading.answer.specific.as_ref()?.worktree_path.clone()
        }
        _ => {
            let lines = run.stdout.lines().map(|line| js::trim(&without_ansi(line)).to_owned());
            lines.rev().find(|line| !line.is_empty())
        }
    }
}

/// Only the exit status counts here; `decision: "block"` does not.
fn failed_removal(answers: Answers) -> Produced {
    let failed = answers.finished.iter().find(|(index, reading)| {
        matches!(reading.status, Status::Failed | Status::TimedOut)
            || answers.runs[*index].exit_code.is_some_and(|code| code != 0)
    });
    failed.map_or(Produced::Nothing, |(index, _)| Produced::WorktreeRemains(*index))
}

/// Takes out colour codes and other CSI sequences.
fn without_ansi(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        // A sequence ends at its first character from `@` to `~`.
        if let Some((_, text)) = part.split_once(|c| ('@'..='~').contains(&c)) {
            plain.push_str(text);
        }
    }
    plain
}

//! The events whose hooks make something in the client's place: a reply to a server's question, a
//! worktree, or its removal.

use std::path::{Component, Path, PathBuf};

use super::{Answers, Facts, Ground};
use crate::answer::Action;
use crate::event::Product;
use crate::interpret::Reading;
use crate::{HandlerKind, HookRun, Object, Status, js};

/// What stands at a path. The session looks, since combining touches no file.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Folder {
    Missing,
    /// It is reached through a symbolic link in the repository.
    Linked,
    Present(PathBuf),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Made {
    Nothing,
    /// Without a hook, it is the decline that a block stands for.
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

impl Made {
    pub(super) fn ground(&self) -> Option<Ground> {
        match self {
            Self::Nothing | Self::Worktree(_) => None,
            Self::Reply { hook, action, .. } => {
                Some(Ground::Reply { hook: (*hook)?, accepts: *action == Action::Accept })
            }
            Self::NoWorktree(failures) => Some(Ground::NoWorktree(failures.last()?.0)),
            Self::WorktreeRemains(hook) => Some(Ground::WorktreeRemains(*hook)),
        }
    }
}

/// The folder whose state the decision turns on. Hooks ran in `cwd`.
pub(crate) fn folder_in_question(answers: Answers, cwd: &Path) -> Option<PathBuf> {
    match answers.event.kind().spec().product {
        Product::NewWorktree => {
            let mut said = answers.in_configuration_order().into_iter();
            let named = said.find_map(|(index, it)| named_path(&answers.runs[*index], it))?;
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

pub(super) fn made(answers: Answers, facts: &Facts) -> Made {
    let folder = facts.folder.as_ref().unwrap_or(&Folder::Missing);
    match answers.event.kind().spec().product {
        Product::Reply => reply(answers),
        Product::NewWorktree => new_worktree(answers, folder),
        Product::RemovedWorktree if *folder != Folder::Missing => failed_removal(answers),
        _ => Made::Nothing,
    }
}

/// A decline beats all. Among the rest, the last in configuration order wins.
fn reply(answers: Answers) -> Made {
    if answers.said.iter().any(|(_, reading)| reading.block.is_some()) {
        return Made::Reply { hook: None, action: Action::Decline, content: None };
    }
    let replies = answers.in_configuration_order().into_iter().filter_map(|(index, reading)| {
        let specific = reading.answer.specific.as_ref()?;
        Some((*index, specific.action?, specific.content.as_ref()))
    });
    // Of equal keys, `max_by_key` takes the last.
    let Some((hook, action, content)) =
        replies.max_by_key(|(_, action, _)| *action == Action::Decline)
    else {
        return Made::Nothing;
    };
    let persons = answers.event.fields().get("content").and_then(|content| content.as_object());
    let content = if action == Action::Accept { content.or(persons).cloned() } else { None };
    Made::Reply { hook: Some(hook), action, content }
}

/// The first hook in configuration order that names a path is the only one to be tried.
fn new_worktree(answers: Answers, folder: &Folder) -> Made {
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
            Folder::Present(whole) => return Made::Worktree(whole.clone()),
        };
        return Made::NoWorktree(vec![(*index, WorktreeFailure::BadPath { path, why })]);
    }
    Made::NoWorktree(failures)
}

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
fn failed_removal(answers: Answers) -> Made {
    let failed = answers.said.iter().find(|(index, reading)| {
        matches!(reading.status, Status::Failed | Status::TimedOut)
            || answers.runs[*index].exit_code.is_some_and(|code| code != 0)
    });
    failed.map_or(Made::Nothing, |(index, _)| Made::WorktreeRemains(*index))
}

/// Takes out colour codes and other CSI sequences.
fn without_ansi(line: &str) -> String {
    let mut parts = line.split("\x1b[");
    let first = parts.next().unwrap_or_default();
    let rest = parts
        .map(|part| part.split_once(|c| ('@'..='~').contains(&c)).map_or("", |(_, text)| text));
    std::iter::once(first).chain(rest).collect()
}

//! A change to a file, laid out for a person to judge. Everything here is pure: the texts come
//! from a call, and from [`crate::inspect`].

mod lines;
pub(crate) mod patch;
mod signed;
#[cfg(test)]
mod tests;
mod words;

use serde::Serialize;

pub use self::signed::signed_diff;

/// Unchanged lines on each side of a change, where the rest cannot be unfolded.
const CONTEXT: usize = 3;

/// What a call would do to one file.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FileChange {
    /// The file.
    pub path: String,
    /// What becomes of it.
    pub action: Action,
    /// Its new path, if it is moved too.
    pub moved_to: Option<String>,
    /// What the lines cannot show, such as a change of line endings. Each is a sentence.
    pub remarks: Vec<String>,
    /// Whether the lines are those of the whole file, so that they can be numbered from 1.
    pub is_whole: bool,
    /// Whether the board read the old lines from the disk.
    pub is_from_disk: bool,
    /// Its lines, in order.
    pub runs: Vec<Run>,
}

/// What becomes of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// It does not exist yet.
    Create,
    /// All that it holds is overwritten.
    Replace,
    /// It is created or overwritten, and the board cannot see which.
    Write,
    /// Parts of it change.
    Edit,
    /// It is removed.
    Delete,
}

/// Consecutive lines that change in the same way.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Run {
    /// Lines that stay as they are.
    Kept {
        /// Their text.
        lines: Vec<String>,
    },
    /// Unchanged lines of a long file that are left out.
    Skipped {
        /// How many.
        count: usize,
    },
    /// Lines in which only the spaces and tabs at either end change.
    Spacing {
        /// Each before and after.
        lines: Vec<(String, String)>,
    },
    /// Lines that go, and those that come in their place.
    Changed {
        /// Those that go.
        removed: Vec<MarkedLine>,
        /// Those that come.
        added: Vec<MarkedLine>,
    },
    /// A line of the diff that is not part of the file, such as a hunk's `@@` line.
    Heading {
        /// As it was given.
        text: String,
        /// The next line's number before and after, if the heading tells.
        starts: Option<(usize, usize)>,
    },
}

/// A line in pieces. Every second piece holds words that changed.
pub type MarkedLine = Vec<String>;

impl FileChange {
    /// Compares two versions of a whole file.
    pub(crate) fn between(path: &str, action: Action, old: &str, new: &str) -> Self {
        Self { is_whole: true, ..Self::of_part(path, action, old, new) }
    }

    /// Compares two texts whose place in the file is not known.
    pub(crate) fn of_part(path: &str, action: Action, old: &str, new: &str) -> Self {
        let (runs, remarks) = lines::compare_texts(old, new);
        Self {
            path: path.to_owned(),
            action,
            moved_to: None,
            remarks,
            is_whole: false,
            is_from_disk: false,
            runs,
        }
    }

    /// Leaves out the unchanged lines that are more than `context` away from a change.
    pub(crate) fn trim_context(&mut self, context: usize) {
        let last_index = self.runs.len().saturating_sub(1);
        for (index, run) in std::mem::take(&mut self.runs).into_iter().enumerate() {
            let after_change = if index == 0 { 0 } else { context };
            let before_change = if index == last_index { 0 } else { context };
            match run {
                Run::Kept { mut lines } if lines.len() > after_change + before_change + 1 => {
                    let last = lines.split_off(lines.len() - before_change);
                    let count = lines.split_off(after_change).len();
                    let skipped = Run::Skipped { count };
                    self.runs.extend([Run::Kept { lines }, skipped, Run::Kept { lines: last }]);
                }
                other => self.runs.push(other),
            }
        }
    }

    /// As a plain diff, for a keypad. Every changed line is in it.
    pub(crate) fn to_text(&self) -> String {
        let verb = match self.action {
            Action::Create => "Create ",
            Action::Replace => "Replace ",
            Action::Delete => "Delete ",
            Action::Write | Action::Edit => "",
        };
        let mut text = vec![format!("{verb}{}", self.path)];
        text.extend(self.moved_to.iter().map(|path| format!("[Moves to {path}]")));
        text.extend(self.remarks.iter().map(|remark| format!("[{remark}]")));

        let mut shown = self.clone();
        if shown.is_whole {
            shown.trim_context(CONTEXT);
        }
        for run in shown.runs {
            match run {
                Run::Kept { lines } => text.extend(lines.iter().map(|line| format!(" {line}"))),
                Run::Skipped { count } => text.push(format!("[{count} unchanged]")),
                Run::Spacing { lines } => {
                    text.extend(lines.iter().map(|(old, new)| format!("-{old}\n+{new}")));
                }
                Run::Changed { removed, added } => {
                    text.extend(removed.iter().map(|line| format!("-{}", line.concat())));
                    text.extend(added.iter().map(|line| format!("+{}", line.concat())));
                }
                Run::Heading { text: heading, .. } => text.push(heading),
            }
        }
        text.join("\n")
    }
}

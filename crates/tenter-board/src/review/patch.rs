//! The patches of Codex's `apply_patch`, which can add, change, move and delete several files.

pub(crate) use super::lines::is_crlf;
use super::signed::hunks;
use super::{Action, FileChange, lines};

const HEADINGS: [(&str, Action); 3] = [
    ("*** Add File: ", Action::Write),
    ("*** Update File: ", Action::Edit),
    ("*** Delete File: ", Action::Delete),
];
const MOVE: &str = "*** Move to: ";
const END_OF_FILE: &str = "*** End of File";

/// The part of a patch that is about one file.
pub(crate) struct Section<'a> {
    pub(crate) path: &'a str,
    pub(crate) action: Action,
    pub(crate) moved_to: Option<&'a str>,
    body: Vec<&'a str>,
}

/// The paths of every file that a patch may touch, joined with commas.
pub(crate) fn paths(patch: &str) -> String {
    let markers = || HEADINGS.iter().map(|(marker, _)| *marker).chain([MOVE]);
    let path = |line| markers().find_map(|marker| str::trim(line).strip_prefix(marker));
    patch.lines().filter_map(path).collect::<Vec<_>>().join(", ")
}

/// The changes as the patch states them, without reading any file. A patch of an unusual shape is
/// shown as plain text.
pub(crate) fn changes(patch: &str) -> Vec<FileChange> {
    match sections(patch) {
        Some(sections) => sections.iter().map(Section::as_given).collect(),
        None => vec![FileChange::from_signed(&paths(patch), patch)],
    }
}

/// Splits a patch by file. Returns `None` if there is any doubt which file a line belongs to.
pub(crate) fn sections(patch: &str) -> Option<Vec<Section<'_>>> {
    let ["*** Begin Patch", body @ .., "*** End Patch"] = &lines::split(patch.trim())[..] else {
        return None;
    };
    let mut sections: Vec<Section> = Vec::new();
    for &line in body {
        if line.starts_with(char::is_whitespace) && line.trim_start().starts_with("*** ") {
            return None;
        }
        let heading = |&(marker, action)| Some((line.strip_prefix(marker)?.trim_end(), action));
        if let Some((path, action)) = HEADINGS.iter().find_map(heading) {
            sections.push(Section { path, action, moved_to: None, body: Vec::new() });
            continue;
        }
        let section = sections.last_mut()?;
        match line.strip_prefix(MOVE) {
            Some(path) if section.moved_to.is_none() => section.moved_to = Some(path.trim_end()),
            _ => section.body.push(line),
        }
    }
    if sections.is_empty() { None } else { Some(sections) }
}

impl Section<'_> {
    pub(crate) fn as_given(&self) -> FileChange {
        let change = FileChange::from_hunks(self.path, self.action, &hunks(&self.body));
        FileChange { moved_to: self.moved_to.map(str::to_owned), ..change }
    }

    /// What the file would hold afterwards. None if the patch does not fit it exactly.
    pub(crate) fn apply(&self, text: &str) -> Option<String> {
        match self.action {
            Action::Edit => self.update(text),
            Action::Delete => self.body.is_empty().then(String::new),
            _ => self
                .body
                .iter()
                .map(|line| Some(format!("{}\n", line.strip_prefix('+')?)))
                .collect(),
        }
    }

    /// Each hunk is looked for after the last, and after the line that its heading quotes.
    fn update(&self, text: &str) -> Option<String> {
        let lines = lines::split(text);
        let mut result = Vec::new();
        // The lines before `copied` are already in `result`, and the next search starts at `from`.
        let (mut copied, mut from) = (0, 0);
        for hunk in hunks(&self.body) {
            match hunk.heading {
                None | Some("@@") => {}
                // The hunk before it had to be at the end, and was not just the first that fits.
                Some(END_OF_FILE) if copied == lines.len() => {}
                Some(heading) => {
                    let quoted = heading.strip_prefix("@@ ")?;
                    from += lines[from..].iter().position(|line| *line == quoted)? + 1;
                }
            }
            if hunk.old.is_empty() && hunk.new.is_empty() {
                continue;
            }
            // Nothing says where lines without context go.
            if hunk.old.is_empty() {
                return None;
            }
            let mut places = lines[from..].windows(hunk.old.len());
            let start = from + places.position(|place| place == hunk.old)?;
            result.extend(&lines[copied..start]);
            result.extend(hunk.new);
            copied = start + hunk.old.len();
            from = copied;
        }
        result.extend(&lines[copied..]);
        let ending = if is_crlf(text) { "\r\n" } else { "\n" };
        let last_ending = if text.ends_with('\n') && !result.is_empty() { ending } else { "" };
        Some(result.join(ending) + last_ending)
    }
}

//! Finding and opening the files that code names, and noting the code that cannot be read.
//!
//! Every look at the disk goes through here and is recorded in the trace, so that the cache can tell
//! when a trace is out of date.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::cache::SourceFile;
use crate::command_line::{Word, language_of_file};
use crate::machine::Machine;
use crate::syntax::{Language, Parsed};
use crate::text::first_line;
use crate::value::{HOLE, UNESCAPED, Value};
use crate::{Script, Spot, Unread, UnreadReason};

const MAX_NESTED_FILES: usize = 12;

/// The path without `.` and `..`, judged by its text. An unknown part may stand for any number of
/// folders, so a `..` after it stays.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    let ends_in_known_name =
        |path: &Path| path.file_name().is_some_and(|name| !name.to_string_lossy().contains(HOLE));
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if ends_in_known_name(&normal) => _ = normal.pop(),
            _ => normal.push(part),
        }
    }
    normal
}

/// The part of an argument's path that is the same wherever a launcher looks for it.
fn known_end(argument: &Word) -> PathBuf {
    let text = argument.value.to_text();
    let end = text.strip_prefix(HOLE).map_or(&*text, |rest| rest.trim_start_matches('/'));
    normalize(Path::new(end))
}

/// Whether a path starts with a Windows drive, or with a variable or `~` that was not expanded.
fn has_foreign_start(written: &str) -> bool {
    written.get(1..2) == Some(":") || written.starts_with(['$', '%', '~'])
}

impl Machine<'_> {
    /// Where a path leads, if that is known.
    pub(crate) fn resolve(&self, written: &str) -> Option<PathBuf> {
        let base = if Path::new(written).is_absolute() {
            Path::new("")
        } else if has_foreign_start(written) {
            return None;
        } else if let Some(directory) = &self.state.directory {
            Path::new(&**directory)
        } else {
            self.context.project?
        };
        let mut path: PathBuf = base.join(written).components().collect();
        // After a link, `..` leads somewhere other than its text says.
        if written.contains("..") && (normalize(&path).exists() || !path.exists()) {
            path = normalize(&path);
        }
        let text = path.to_string_lossy();
        let is_known = path.is_absolute() && !text.contains(HOLE) && !text.contains('*');
        is_known.then_some(path)
    }

    /// Like [`Machine::resolve`], for the path of a script. If it starts in an unknown folder, the
    /// hook's own folders are tried, since a hook that searches is usually looking for itself.
    pub(crate) fn resolve_code(&mut self, written: &str) -> Option<PathBuf> {
        let Some(rest) = written.strip_prefix(HOLE).and_then(|rest| rest.strip_prefix('/')) else {
            return self.resolve(written);
        };
        let rest = rest.trim_start_matches([HOLE, '/']);
        let own_folder = self.open_files.last().and_then(|file| file.parent());
        let folders = [own_folder, self.context.plugin_root, self.context.project];
        let candidates: Vec<_> =
            folders.into_iter().flatten().map(|folder| normalize(&folder.join(rest))).collect();
        candidates.into_iter().find(|path| self.is_file(path))
    }

    /// Where the path of a script leads, if there is a file there.
    pub(crate) fn find_code(&mut self, written: &str) -> Option<PathBuf> {
        self.resolve_code(written).filter(|path| self.is_file(path))
    }

    /// Whether the reader has been told that there is no such file.
    pub(crate) fn is_known_absent(&self, path: &Value) -> bool {
        path.known_text()
            .is_some_and(|path| path.contains('/') && self.context.unset.contains(&path))
    }

    pub(crate) fn is_file(&mut self, path: &Path) -> bool {
        if let Some(known) = self.trace.looked_for.get(path) {
            return *known;
        }
        let is_file = self.context.cache.is_file(path);
        self.trace.looked_for.insert(path.to_owned(), is_file);
        is_file
    }

    /// Of the values that a path may have, the first that names a file. It is unknown if there are
    /// several and none does.
    pub(crate) fn likeliest_path(&mut self, path: &Value) -> String {
        let Value::Either(alternatives) = path else { return path.to_text().into_owned() };
        for alternative in alternatives.iter() {
            if let Value::Text(text) = alternative
                && self.find_code(text).is_some()
            {
                return text.to_string();
            }
        }
        HOLE.to_string()
    }

    /// Like [`Machine::likeliest_path`], and notes as unread any other script that it may name.
    pub(crate) fn choose_path(&mut self, path: &Value, spot: &Spot) -> String {
        let chosen = self.likeliest_path(path);
        let Value::Either(alternatives) = path else { return chosen };
        let chosen_file = self.resolve_code(&chosen);
        for other in alternatives.iter().map(Value::to_text) {
            if language_of_file(&other).is_some()
                && let Some(other_file) = self.find_code(&other)
                && Some(&other_file) != chosen_file.as_ref()
            {
                self.note_unread(&other_file.to_string_lossy(), UnreadReason::Computed, spot);
            }
        }
        chosen
    }

    /// Opens a script, unless that would nest too deeply or in a circle.
    pub(crate) fn load(&mut self, path: &Path) -> Result<Arc<SourceFile>, UnreadReason> {
        let is_open = self.open_files.iter().any(|open| open == path);
        if is_open || self.open_files.len() >= MAX_NESTED_FILES {
            return Err(UnreadReason::Limit);
        }
        let file = self.context.cache.file(path, self.context.files);
        self.trace.opened.insert(path.to_owned(), file.as_ref().ok().cloned());
        file
    }

    /// Parses a whole file, or code that stands in a command. Notes it as read or as unread.
    pub(crate) fn parse(&mut self, source: &Spot, language: Language) -> Option<Parsed> {
        let opened = self.trace.opened.get(&*source.file()).cloned().flatten();
        let file = opened.filter(|file| file.whole.scope() == source.scope());
        let parsed = match &file {
            Some(file) => file.parsed(language, self.context.cache),
            None => self.context.cache.parse_inline(source, language),
        };
        if self.parsed_scopes.insert(source.scope()) {
            self.code_bytes += source.text().len();
            self.trace.sources.push(source.clone());
        }
        let reason = match &parsed {
            Ok(parsed) if parsed.is_well_formed => return Some(parsed.clone()),
            Ok(_) => UnreadReason::Syntax,
            Err(reason) => *reason,
        };
        let what = file.map_or("the command".to_owned(), |file| file.path.display().to_string());
        self.note_unread(&what, reason, source);
        parsed.ok()
    }

    /// Notes code of the hook's own that was not read, so that the trace may lack things.
    pub(crate) fn note_unread(&mut self, what: &str, why: UnreadReason, spot: &Spot) {
        self.trace.is_partial = true;
        self.note_unread_process(what, why, spot);
    }

    /// Notes another program that was not read. It cannot change what the hook's own code does.
    pub(crate) fn note_unread_process(&mut self, what: &str, why: UnreadReason, spot: &Spot) {
        let what = first_line(what).replace(UNESCAPED, "").replace(HOLE, "…");
        if !self.state.is_unreachable && self.unread_names.insert(what.clone()) {
            self.trace.unread.push(Unread { what, why, spot: spot.clone() });
        }
    }

    /// Notes that a file is run, and opens it.
    pub(crate) fn note_script(
        &mut self,
        word: &Word,
        interpreter: Option<&str>,
        gets_event: bool,
    ) -> Result<Arc<SourceFile>, UnreadReason> {
        let written = self.choose_path(&word.value, &word.spot);
        let path = self.resolve_code(&written);
        let file = match path.as_deref().map(|path| self.load(path)) {
            None => Err(UnreadReason::Computed),
            Some(Ok(binary)) if binary.whole.text().contains('\0') => Err(UnreadReason::Language),
            Some(result) => result,
        };
        let first_line = file.as_ref().ok().map(|file| {
            let whole = &file.whole;
            whole.at(0..whole.text().find('\n').unwrap_or(whole.span.end))
        });
        let is_anchored = written.starts_with(['/', HOLE]) || has_foreign_start(&written);
        // A script that the command passes to a launcher counts as named by the command.
        let argument = self.launcher_argument_for(&written);
        self.trace.scripts.push(Script {
            is_relative: !is_anchored && self.state.directory.is_none(),
            path,
            interpreter: interpreter.map(str::to_owned),
            language: language_of_file(&written),
            first_line,
            is_in_command: self.is_in_command() || argument.is_some(),
            is_optional: self.is_optional && argument.is_none(),
            gets_event,
            launcher: self.open_files.last().cloned(),
            spot: argument.unwrap_or(word).spot.clone(),
            written,
        });
        file
    }

    fn launcher_argument_for(&self, path: &str) -> Option<&Word> {
        let mut arguments = self.launcher_arguments.iter();
        arguments.find(|argument| Path::new(path).ends_with(known_end(argument)))
    }

    /// Whether the command names this file for a launcher to start.
    pub(crate) fn is_given_to_launcher(&self, path: &Value) -> bool {
        path.alternatives().iter().any(|path| self.launcher_argument_for(&path.to_text()).is_some())
    }

    /// Notes the script that [`Machine::note_script`] has just failed to open.
    pub(crate) fn note_script_unread(&mut self, why: UnreadReason) {
        let Some(script) = self.trace.scripts.last() else { return };
        let what = match &script.path {
            Some(path) => path.display().to_string(),
            None if script.language.is_some() => script.written.clone(),
            None => script.spot.text().to_owned(),
        };
        self.note_unread(&what, why, &script.spot.clone());
    }

    /// Notes each script that the command hands to a launcher, and that the walk did not reach.
    pub(crate) fn note_unreached_arguments(&mut self) {
        for argument in std::mem::take(&mut self.launcher_arguments) {
            let end = known_end(&argument);
            if self.trace.opened.keys().any(|path| path.ends_with(&end)) {
                continue;
            }
            // The walk has ended, and nothing is noted while the state is unreachable.
            self.state.is_unreachable = false;
            let written = argument.value.to_text();
            let (what, why) = match self.find_code(&written) {
                Some(path) => {
                    let why = self.load(&path).err().unwrap_or(UnreadReason::Computed);
                    (path.display().to_string(), why)
                }
                None => (written.into_owned(), UnreadReason::Computed),
            };
            self.note_unread(&what, why, &argument.spot);
        }
    }
}

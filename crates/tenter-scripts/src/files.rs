//! Finding and opening the files that code names, and noting the code that cannot be read.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::cache::SourceFile;
use crate::launch::{Word, language_of_file};
use crate::machine::Machine;
use crate::syntax::{self, Language, Parsed};
use crate::value::{HOLE, UNESCAPED, Value};
use crate::{Obstacle, Script, Spot, Unread};

const NESTED_FILES: usize = 12;

/// The path without `.` and `..`, judged by its text.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let mut tidied = PathBuf::new();
    for part in path.components() {
        let can_go_up = tidied.file_name().is_some_and(|it| !it.to_string_lossy().contains(HOLE));
        match part {
            Component::CurDir => {}
            Component::ParentDir if can_go_up => _ = tidied.pop(),
            _ => tidied.push(part),
        }
    }
    tidied
}

/// The part of an argument's path that is the same wherever a launcher looks for it.
fn known_end(argument: &Word) -> PathBuf {
    let text = argument.value.shown();
    tidy(Path::new(text.strip_prefix(HOLE).map_or(&*text, |rest| rest.trim_start_matches('/'))))
}

impl Machine<'_> {
    /// Where a path leads, if that is known.
    pub(crate) fn resolve(&self, written: &str) -> Option<PathBuf> {
        let base = match &self.flow.directory {
            _ if Path::new(written).is_absolute() => Path::new(""),
            // Another system's path, or one that was not expanded.
            _ if written.get(1..2) == Some(":") || written.starts_with(['$', '%', '~']) => {
                return None;
            }
            Some(directory) => Path::new(directory),
            None => self.world.project?,
        };
        let mut path: PathBuf = base.join(written).components().collect();
        // After a link, `..` leads somewhere other than its text says.
        if written.contains("..") && (tidy(&path).exists() || !path.exists()) {
            path = tidy(&path);
        }
        (path.is_absolute() && !path.to_string_lossy().contains([HOLE, '*'])).then_some(path)
    }

    /// The same for code. A folder that the hook searches for is, as a rule, its own.
    pub(crate) fn resolve_code(&mut self, written: &str) -> Option<PathBuf> {
        let Some(rest) = written.strip_prefix(HOLE).and_then(|rest| rest.strip_prefix('/')) else {
            return self.resolve(written);
        };
        let rest = rest.trim_start_matches([HOLE, '/']);
        let beside = self.files.last().and_then(|file| file.parent());
        let folders = [beside, self.world.plugin_root, self.world.project].into_iter().flatten();
        let candidates: Vec<_> = folders.map(|folder| tidy(&folder.join(rest))).collect();
        candidates.into_iter().find(|path| self.is_file(path))
    }

    /// Whether the reader has been told that there is no such file.
    pub(crate) fn is_known_absent(&self, path: &Value) -> bool {
        path.known().is_some_and(|it| it.contains('/') && self.world.unset.contains(&it))
    }

    pub(crate) fn is_file(&mut self, path: &Path) -> bool {
        if let Some(known) = self.trace.sought.get(path) {
            return *known;
        }
        *self.trace.sought.entry(path.to_owned()).or_insert(path.is_file())
    }

    /// Of a path's possible values, the one that names code that is there, or else the first.
    pub(crate) fn likeliest_path(&mut self, value: &Value) -> Value {
        let texts = value.alternatives().iter().filter(|it| matches!(it, Value::Text(_)));
        let existing = texts
            .clone()
            .find(|text| self.resolve_code(&text.shown()).is_some_and(|path| self.is_file(&path)));
        match existing {
            Some(text) => text.clone(),
            None if value.alternatives().len() > 1 => Value::Unknown,
            None => value.clone(),
        }
    }

    /// The same as text. Any other code that it may name is noted as unread.
    pub(crate) fn chosen_path(&mut self, value: &Value, spot: &Spot) -> String {
        let chosen = self.likeliest_path(value).shown();
        let file = self.resolve_code(&chosen);
        for other in value.alternatives().iter().map(Value::shown) {
            if let Some(path) = self.resolve_code(&other)
                && Some(&path) != file.as_ref()
                && language_of_file(&other).is_some()
                && self.is_file(&path)
            {
                self.leave_unread(&path.to_string_lossy(), Obstacle::Computed, spot);
            }
        }
        chosen
    }

    pub(crate) fn load(&mut self, path: &Path) -> Result<Arc<SourceFile>, Obstacle> {
        if self.files.len() >= NESTED_FILES || self.files.iter().any(|open| open == path) {
            return Err(Obstacle::Limit);
        }
        let file = self.world.cache.file(path, self.world.files);
        self.trace.opened.insert(path.to_owned(), file.as_ref().ok().cloned());
        file
    }

    /// Parses a whole file, or code that stands in a command. Notes it as read or as unread.
    pub(crate) fn parse(&mut self, source: &Spot, language: Language) -> Option<Parsed> {
        let path = source.file();
        let file = self.trace.opened.get(&*path).and_then(Option::as_ref);
        let file = file.filter(|file| file.whole.scope() == source.scope());
        let what = file.map_or("the command".to_owned(), |file| file.path.display().to_string());
        let parsed = match file {
            Some(file) => file.parsed(language, self.world.cache),
            None => syntax::parse(source, language, None),
        };
        if self.parsed_scopes.insert(source.scope()) {
            self.code_bytes += source.text().len();
            self.trace.sources.push(source.clone());
        }
        match &parsed {
            Ok(parsed) if parsed.is_sound => {}
            Ok(_) => self.leave_unread(&what, Obstacle::Syntax, source),
            Err(obstacle) => self.leave_unread(&what, *obstacle, source),
        }
        parsed.ok()
    }

    pub(crate) fn leave_unread(&mut self, what: &str, why: Obstacle, spot: &Spot) {
        self.trace.is_partial = true;
        self.name_unread(what, why, spot);
    }

    /// For another process, which cannot change what this one's own code does.
    pub(crate) fn name_unread(&mut self, what: &str, why: Obstacle, spot: &Spot) {
        let what =
            what.lines().next().unwrap_or_default().replace(UNESCAPED, "").replace(HOLE, "…");
        if !self.flow.is_over && self.named_unread.insert(what.clone()) {
            self.trace.unread.push(Unread { what, why, spot: spot.clone() });
        }
    }

    /// Notes that a file is run. Gives its text where that can be had.
    pub(crate) fn name_script(
        &mut self,
        word: &Word,
        interpreter: Option<&str>,
        gets_event: bool,
    ) -> Result<Arc<SourceFile>, Obstacle> {
        let written = self.chosen_path(&word.value, &word.spot);
        let path = self.resolve_code(&written);
        let file = path.as_deref().map_or(Err(Obstacle::Computed), |path| self.load(path));
        let file = file.and_then(|file| {
            if file.whole.text().contains('\0') { Err(Obstacle::Language) } else { Ok(file) }
        });
        let first_line = file.as_ref().ok().map(|file| {
            let whole = &file.whole;
            whole.at(0..whole.text().find('\n').unwrap_or(whole.span.end))
        });
        let is_anchored =
            written.starts_with(['/', HOLE, '$', '%', '~']) || written.get(1..2) == Some(":");
        let argument = self
            .given_to_launchers
            .iter()
            .find(|argument| Path::new(&written).ends_with(known_end(argument)));
        self.trace.scripts.push(Script {
            is_relative: !is_anchored && self.flow.directory.is_none(),
            path,
            interpreter: interpreter.map(str::to_owned),
            language: language_of_file(&written),
            first_line,
            is_in_command: self.files.is_empty() || argument.is_some(),
            is_optional: self.is_optional && argument.is_none(),
            gets_event,
            launcher: self.files.last().cloned(),
            spot: argument.unwrap_or(word).spot.clone(),
            written,
        });
        file
    }

    /// Whether the command names this file for a launcher to start.
    pub(crate) fn is_given_to_launcher(&self, path: &Value) -> bool {
        let names = |argument: &Word| {
            path.alternatives()
                .iter()
                .any(|it| Path::new(&it.shown()).ends_with(known_end(argument)))
        };
        self.given_to_launchers.iter().any(names)
    }

    /// Notes the script that [`Machine::name_script`] has just failed to open.
    pub(crate) fn leave_script_unread(&mut self, why: Obstacle) {
        let Some(script) = self.trace.scripts.last() else { return };
        let what = match &script.path {
            Some(path) => path.display().to_string(),
            None if script.language.is_some() => script.written.clone(),
            None => script.spot.text().lines().next().unwrap_or_default().to_owned(),
        };
        self.leave_unread(&what, why, &script.spot.clone());
    }

    /// Notes each script that the command hands to a launcher, and that the walk did not reach.
    pub(crate) fn note_unreached_arguments(&mut self) {
        for word in std::mem::take(&mut self.given_to_launchers) {
            let name = word.value.shown();
            let was_reached = self.trace.opened.keys().any(|path| path.ends_with(known_end(&word)));
            if language_of_file(&name).is_some() && !was_reached {
                self.flow.is_over = false;
                let path = self.resolve_code(&name).filter(|path| path.is_file());
                let why = path
                    .as_ref()
                    .and_then(|path| self.load(path).err())
                    .unwrap_or(Obstacle::Computed);
                let what = path.map_or(name, |path| path.display().to_string());
                self.leave_unread(&what, why, &word.spot);
            }
        }
    }
}

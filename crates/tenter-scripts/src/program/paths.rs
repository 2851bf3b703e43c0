//! Paths that code builds, so that what it imports or starts can be found.
//!
//! A path or a `file:` URL is followed as its text, whatever type the language gives it.

use std::path::{Path, is_separator};

use super::Reader;
use super::calls::Call;
use crate::command_line::language_of_file;
use crate::files::normalize;
use crate::value::{HOLE, Value};

pub(super) const FILE_SCHEME: &str = "file://";

/// The parts as one path, as Node's `path.join` makes it.
fn joined(parts: &[Value]) -> Value {
    let only_texts = |part: &Value| {
        part.map(|part| if matches!(part, Value::Text(_)) { part.clone() } else { Value::Unknown })
    };
    change_text(&Value::join(parts.iter().map(only_texts), "/"), |text| {
        Some(normalize(Path::new(text)).to_string_lossy().replace('\\', "/"))
    })
}

/// The same, but an absolute part drops those before it, as in Python and in `path.resolve`.
pub(super) fn resolved(parts: &[Value]) -> Value {
    let last_absolute = parts.iter().rposition(|part| starts_at_root(&part.to_text()));
    joined(&parts[last_absolute.unwrap_or(0)..])
}

fn starts_at_root(text: &str) -> bool {
    Path::new(text).has_root()
}

pub(super) fn parent(path: &Value) -> Value {
    change_text(path, |text| {
        let (folder, name) = text.rsplit_once(is_separator)?;
        // An unknown name may itself hold folders.
        (!name.contains(HOLE)).then(|| folder.to_owned())
    })
}

pub(super) fn without_scheme(url: &Value) -> Value {
    change_text(url, |text| Some(text.trim_start_matches(FILE_SCHEME).to_owned()))
}

fn with_scheme(path: &Value) -> Value {
    change_text(path, |text| Some(format!("{FILE_SCHEME}{text}")))
}

/// Changes each text that `path` may be. Any other value, and `None` from `change`, is unknown.
fn change_text(path: &Value, change: impl Fn(&str) -> Option<String>) -> Value {
    path.map(|path| match path {
        Value::Text(text) => change(text).map_or(Value::Unknown, |text| Value::text(&text)),
        _ => Value::Unknown,
    })
}

impl Reader<'_, '_> {
    /// What one of the libraries' functions for paths gives. `None` if `name` is not one.
    pub(super) fn path_function(&mut self, name: &str, call: &Call) -> Option<Value> {
        let first = call.arguments.first().unwrap_or(&Value::Unknown);
        let home = self.machine.context.home;
        Some(match name {
            "path.join" | "path.resolve" | "os.path.join" | "pathlib.Path"
                if call.has_unknown_spread() =>
            {
                Value::Unknown
            }
            "path.join" => joined(&call.arguments),
            "os.path.join" | "pathlib.Path" => resolved(&call.arguments),
            // A relative path would depend on the working directory.
            "path.resolve" | "os.path.abspath" | "os.path.realpath" | "fs.realpathSync" => {
                change_text(&resolved(&call.arguments), |text| {
                    (starts_at_root(text) || text.starts_with(HOLE)).then(|| text.to_owned())
                })
            }
            "path.normalize" | "os.path.normpath" | "os.fspath" => {
                joined(std::slice::from_ref(first))
            }
            "path.dirname" | "os.path.dirname" => parent(first),
            "url.fileURLToPath" => without_scheme(first),
            "url.pathToFileURL" => with_scheme(first),
            "URL" | "url.URL" if call.argument(1).to_text().starts_with(FILE_SCHEME) => {
                let base_folder = parent(&without_scheme(&call.argument(1)));
                with_scheme(&resolved(&[base_folder, first.clone()]))
            }
            "os.homedir" | "pathlib.Path.home" => home.map_or(Value::Unknown, Value::text),
            "os.path.expanduser" => change_text(first, |text| match text.strip_prefix('~') {
                Some(rest) => Some(format!("{}{rest}", home?)),
                None => Some(text.to_owned()),
            }),
            "fs.existsSync" | "os.path.exists" | "os.path.isfile" => self.exists(first),
            _ => return None,
        })
    }

    /// Whether a file is there. A script that is there now will be there when the hook runs, but
    /// any other file may come or go.
    pub(super) fn exists(&mut self, path: &Value) -> Value {
        self.machine.note_probe(path);
        if let Some(text) = path.known_text()
            && starts_at_root(text)
            && language_of_file(text).is_some()
            && self.machine.is_file(Path::new(text))
        {
            return Value::Bool(true);
        }
        if self.machine.is_known_absent(path) { Value::Bool(false) } else { Value::Unknown }
    }
}

//! Paths that code builds, so that what it imports or starts can be found. A path is its text.

use std::path::{Path, is_separator};

use super::Reader;
use super::calls::Call;
use crate::files::tidy;
use crate::launch::language_of_file;
use crate::value::{HOLE, Value};

pub(super) const FILE_SCHEME: &str = "file://";

/// The parts as one path. With `restarts`, an absolute part drops those before it.
pub(super) fn joined(parts: &[Value], restarts: bool) -> Value {
    let is_absolute = |part: &Value| starts_at_root(&part.shown());
    let from = if restarts { parts.iter().rposition(is_absolute).unwrap_or(0) } else { 0 };
    let pieces = parts[from..].iter().flat_map(|part| [Value::text("/"), only_text(part)]);
    change(&Value::concatenate(&pieces.skip(1).collect::<Vec<_>>()), |text| {
        Some(tidy(Path::new(text)).to_string_lossy().replace('\\', "/"))
    })
}

fn starts_at_root(text: &str) -> bool {
    Path::new(text).has_root()
}

pub(super) fn parent(path: &Value) -> Value {
    change(path, |text| {
        let (folder, name) = text.rsplit_once(is_separator)?;
        (!name.contains(HOLE)).then(|| folder.to_owned())
    })
}

pub(super) fn without_scheme(url: &Value) -> Value {
    change(url, |text| Some(text.trim_start_matches(FILE_SCHEME).to_owned()))
}

fn only_text(value: &Value) -> Value {
    change(value, |text| Some(text.to_owned()))
}

fn change(path: &Value, new: impl Fn(&str) -> Option<String>) -> Value {
    path.map(|path| match path {
        Value::Text(text) => new(text).map_or(Value::Unknown, |text| Value::text(&text)),
        _ => Value::Unknown,
    })
}

impl Reader<'_, '_> {
    /// What one of the libraries' functions for paths gives. `None` if `name` is not one.
    pub(super) fn path_function(&mut self, name: &str, call: &Call) -> Option<Value> {
        let first = call.argument(0);
        let home = self.machine.placeholder("HOME");
        // A spread leaves the number of parts unknown.
        let is_spread = call.keyword(crate::value::HOLE_TEXT).is_some();
        Some(match name {
            "path.join" | "path.resolve" | "os.path.join" | "pathlib.Path" if is_spread => {
                Value::Unknown
            }
            "path.join" => joined(&call.arguments, false),
            "os.path.join" | "pathlib.Path" => joined(&call.arguments, true),
            "path.resolve" | "os.path.abspath" | "os.path.realpath" | "fs.realpathSync" => {
                let path = joined(&call.arguments, true);
                change(&path, |text| {
                    (starts_at_root(text) || text.starts_with(HOLE)).then(|| text.to_owned())
                })
            }
            "path.normalize" | "os.path.normpath" | "os.fspath" => joined(&[first], true),
            "path.dirname" | "os.path.dirname" => parent(&first),
            "url.fileURLToPath" => without_scheme(&first),
            "url.pathToFileURL" => change(&first, |text| Some(format!("{FILE_SCHEME}{text}"))),
            "URL" | "url.URL" if call.argument(1).shown().starts_with(FILE_SCHEME) => {
                let path = joined(&[parent(&without_scheme(&call.argument(1))), first], true);
                change(&path, |text| Some(format!("{FILE_SCHEME}{text}")))
            }
            "os.homedir" | "pathlib.Path.home" => home.map_or(Value::Unknown, Value::text),
            "os.path.expanduser" => change(&first, |text| match text.strip_prefix('~') {
                Some(rest) => Some(format!("{}{rest}", home?)),
                None => Some(text.to_owned()),
            }),
            "fs.existsSync" | "os.path.exists" | "os.path.isfile" => self.exists(&first),
            _ => return None,
        })
    }

    /// Code that is there now will be there when the hook runs. Any other file may come or go.
    pub(super) fn exists(&mut self, path: &Value) -> Value {
        self.machine.probe(path);
        let code = path.known().filter(|it| starts_at_root(it) && language_of_file(it).is_some());
        if code.is_some_and(|it| self.machine.is_file(Path::new(it))) {
            Value::Bool(true)
        } else if self.machine.is_known_absent(path) {
            Value::Bool(false)
        } else {
            Value::Unknown
        }
    }
}

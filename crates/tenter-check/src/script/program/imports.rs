//! Imports. Those of the script's neighbours are followed, into one shared namespace.

use std::path::PathBuf;

use super::Reader;
use crate::script::syntax::Node;
use crate::script::value::Value;

/// Modules that are known not to answer or exit on the script's behalf.
const STANDARD: &str = "__future__ abc argparse ast asyncio base64 child_process collections \
    contextlib copy crypto dataclasses datetime enum fcntl fnmatch fs functools glob hashlib io \
    itertools json logging math os path pathlib platform process random re readline shlex shutil \
    string subprocess sys tempfile textwrap time traceback typing url urllib util uuid";

impl Reader<'_, '_> {
    pub(super) fn import(&mut self, node: &Node) -> Value {
        if let Some(source) = node.field("source") {
            let module = self.module(source.text().trim_matches(['"', '\'']));
            node.walk(&mut |part| {
                let (name, value) = match part.kind {
                    "import_specifier" => {
                        let name = part.field("alias").or(part.field("name"));
                        (name, self.member(&module, part.field_text("name"), node))
                    }
                    "import_clause" | "namespace_import" => {
                        (part.child("identifier"), module.clone())
                    }
                    _ => return,
                };
                self.machine.set(name.map_or("", |name| name.text()), value, u32::MAX);
            });
            return Value::Unknown;
        }
        let from = node.field("module_name").map(|name| self.module(name.text()));
        for imported in node.fields("name") {
            let name = imported.field("name").unwrap_or(imported).text();
            let value = match &from {
                Some(module) => self.member(module, name, imported),
                None => self.module(name),
            };
            self.machine.set(
                imported.field("alias").map_or(name, |alias| alias.text()),
                value,
                u32::MAX,
            );
        }
        Value::Unknown
    }

    pub(super) fn module(&mut self, name: &str) -> Value {
        let name = name.trim_start_matches("node:");
        let root = name.split(['.', '/']).next().unwrap_or_default();
        let neighbour = self.neighbour(name);
        if neighbour.is_none() && STANDARD.split_whitespace().any(|standard| standard == root) {
            return Value::Name(name.into());
        }
        let Some(path) = neighbour else {
            self.machine.trace.is_partial = true;
            return Value::Unknown;
        };
        if !self.shared.imported.contains(&path) {
            let Some(source) = self.machine.load(&path) else {
                self.machine.trace.is_partial = true;
                return Value::Unknown;
            };
            self.shared.imported.push(path.clone());
            self.shared.import_depth += 1;
            self.machine.files.push(path);
            self.source(&source);
            self.machine.files.pop();
            self.shared.import_depth -= 1;
        }
        Value::Module
    }

    fn neighbour(&self, name: &str) -> Option<PathBuf> {
        let (stem, endings): (_, &[_]) = match self.is_python() {
            true => (name.trim_start_matches('.').replace('.', "/"), &[".py", "/__init__.py"]),
            false => (
                name.starts_with('.').then(|| name.to_owned())?,
                &["", ".js", ".cjs", ".ts", "/index.js"],
            ),
        };
        let folder = self.machine.files.last()?.parent()?;
        let candidates = endings
            .iter()
            .map(|ending| folder.join(format!("{stem}{ending}")).components().collect());
        candidates.filter(|_| !name.ends_with(".json")).find(|path: &PathBuf| path.is_file())
    }
}

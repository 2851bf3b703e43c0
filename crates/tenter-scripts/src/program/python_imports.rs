//! Python's `import`, which looks for a module along `sys.path`. `imports.rs` reads what it finds.

use std::path::{Path, PathBuf};

use super::Reader;
use crate::known::is_standard_module;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::value::Value;
use crate::{Language, Spot, UnreadReason};

impl Reader<'_, '_> {
    /// Reads `import a, b as c` or `from package import a, b as c`.
    pub(super) fn import_python(&mut self, node: &Node) {
        let package = node.field("module_name").map(|name| name.text());
        let package = package.map(|name| (name, self.python_module(name, &node.spot)));
        if node.child("wildcard_import").is_some() {
            self.machine.trace.is_partial = true;
        }
        for imported in node.fields("name") {
            let name = imported.field("name").unwrap_or(imported).text();
            let value = match &package {
                None => self.python_module(name, &node.spot),
                Some((package, module)) => {
                    match self.submodule(package, module, name, &node.spot) {
                        Some(path) => self.own_module(&path, &node.spot),
                        None => self.member(module, name, imported),
                    }
                }
            };
            if let Some(alias) = imported.field("alias") {
                self.machine.define(alias.text(), value);
            } else if let Some((root, inner)) = name.split_once('.')
                && matches!(value, Value::Module(_))
            {
                // `import a.b` binds `a`, with `b` as a field.
                let nest = |value, key: &str| Value::object(vec![(key.to_owned(), value)]);
                self.machine.define(root, inner.rsplit('.').fold(value, nest));
            } else {
                self.machine.define(name, value);
            }
        }
    }

    /// The file that `from package import name` loads, if `name` is a module and not a definition.
    fn submodule(
        &mut self,
        package: &str,
        module: &Value,
        name: &str,
        spot: &Spot,
    ) -> Option<PathBuf> {
        if matches!(module, Value::External(_)) {
            return None;
        }
        let dot = if package.ends_with('.') { "" } else { "." };
        self.find_python_module(&format!("{package}{dot}{name}"), spot)
    }

    /// Loads the module with this dotted name.
    pub(super) fn python_module(&mut self, name: &str, spot: &Spot) -> Value {
        let root = name.split('.').next().unwrap_or_default();
        if is_standard_module(Language::Python, root) {
            if self.machine.state.route.is_top_level() && !self.machine.is_inside(Boundary::Try) {
                self.machine.trace.imports.push((root.to_owned(), spot.clone()));
            }
            return Value::External(name.into());
        }
        if let Some(path) = self.find_python_module(name, spot) {
            return self.own_module(&path, spot);
        }
        // A folder without `__init__.py` is a package with no code of its own.
        let folders = self.search_folders(name, spot);
        if folders.iter().any(|folder| folder.join(relative_path(name)).is_dir()) {
            return Value::Unknown;
        }
        if !self.program.has_unknown_folder && !self.machine.state.route.is_fallback() {
            self.machine.trace.absent_modules.push((name.to_owned(), spot.narrowed_to(name)));
        }
        self.machine.note_unread(name, UnreadReason::Installed, spot);
        Value::Unknown
    }

    /// The folders in which Python looks for a module that is named at this place.
    fn search_folders(&self, name: &str, spot: &Spot) -> Vec<PathBuf> {
        // Each leading dot of a relative import goes up one level from the importing file.
        let dots = name.len() - name.trim_start_matches('.').len();
        if dots == 0 {
            return self.program.search_path.clone();
        }
        spot.file().ancestors().nth(dots).map(Path::to_owned).into_iter().collect()
    }

    fn find_python_module(&mut self, name: &str, spot: &Spot) -> Option<PathBuf> {
        let stem = relative_path(name);
        let candidates = |folder: PathBuf| {
            [folder.join(format!("{stem}.py")), folder.join(&stem).join("__init__.py")]
        };
        let folders = self.search_folders(name, spot);
        folders.into_iter().flat_map(candidates).find(|path| self.machine.is_file(path))
    }

    /// Reads `sys.path.insert` or `sys.path.append`.
    pub(super) fn add_search_folder(&mut self, folder: &Value, goes_first: bool) -> Value {
        let program = &mut *self.program;
        for folder in folder.alternatives() {
            match folder.known_text().and_then(|text| self.machine.resolve(text)) {
                Some(path) if program.search_path.contains(&path) => {}
                Some(path) if goes_first => program.search_path.insert(0, path),
                Some(path) => program.search_path.push(path),
                None if program.has_unknown_folder => {}
                None => {
                    // A hook that searches for a folder is usually looking for its own.
                    let context = self.machine.context;
                    let own_folder = context.plugin_root.or(context.project);
                    program.search_path.extend(own_folder.map(Path::to_owned));
                    program.has_unknown_folder = true;
                }
            }
        }
        Value::Null
    }
}

/// A dotted name as a path without an extension.
fn relative_path(name: &str) -> String {
    name.trim_start_matches('.').replace('.', "/")
}

//! Imports. The hook's own modules are found as the interpreter finds them, and are read.

use std::path::{Path, PathBuf};

use super::Reader;
use super::paths::without_scheme;
use crate::files::tidy;
use crate::known::is_standard_module;
use crate::launch::Word;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::value::{HOLE, Value};
use crate::{Obstacle, Spot};

/// Where a JavaScript module keeps what `require` gives, if that is not the module itself.
pub(super) const EXPORTS: &str = "module.exports";
/// Once a hook has this much code, its other modules are not read.
const CODE_BYTES: usize = 512 << 10;
/// Set in a module's own scope once it has been read on this way through the code.
const IS_LOADED: &str = "is loaded";

impl Reader<'_, '_> {
    pub(super) fn import(&mut self, node: &Node) -> Value {
        if self.is_python() {
            self.import_python(node)
        } else {
            self.import_javascript(node)
        }
        Value::Unknown
    }

    /// An `import`, or an `export ... from`.
    fn import_javascript(&mut self, node: &Node) {
        let Some(source) = node.field("source") else { return };
        if node.child("type").is_some() {
            return;
        }
        let module =
            self.require(&Value::text(source.text().trim_matches(['"', '\''])), &source.spot);
        node.walk(&mut |part| {
            let (name, value) = match part.kind {
                "import_specifier" | "export_specifier" => {
                    let name = part.field("alias").or(part.field("name"));
                    (name, self.member(&module, part.field_text("name"), node))
                }
                "import_clause" => {
                    let default = match &module {
                        Value::Module(scope) => self.machine.get_in(*scope, "default"),
                        _ => None,
                    };
                    (part.child("identifier"), default.unwrap_or(module.clone()))
                }
                "namespace_import" => (part.child("identifier"), module.clone()),
                _ => return,
            };
            self.machine.set(name.map_or("", |name| name.text()), value, u32::MAX);
        });
    }

    pub(super) fn require(&mut self, name: &Value, spot: &Spot) -> Value {
        let name = self.machine.chosen_path(&without_scheme(name), spot);
        let bare = name.trim_start_matches("node:");
        if is_standard_module(self.language, bare.split('/').next().unwrap_or_default()) {
            return Value::Name(bare.into());
        }
        if name.ends_with(".json") {
            return Value::Unknown;
        }
        if !name.starts_with(['.', HOLE]) && !Path::new(&name).has_root() {
            self.machine.leave_unread(&name, Obstacle::Installed, spot);
            return Value::Unknown;
        }
        let written = match spot.file().parent() {
            Some(folder) if name.starts_with('.') && !self.machine.files.is_empty() => {
                tidy(&folder.join(&name)).to_string_lossy().into_owned()
            }
            _ => name,
        };
        let endings =
            ["", ".js", ".cjs", ".mjs", ".ts", "/index.js", "/index.ts", ".json", "/package.json"];
        // TypeScript names a module by the file that it will be compiled to.
        let source = written.strip_suffix(".js").map(|stem| format!("{stem}.ts"));
        let candidates = endings.iter().map(|ending| format!("{written}{ending}")).chain(source);
        let found = candidates.into_iter().find_map(|it| {
            self.machine.resolve_code(&it).filter(|path| self.machine.is_file(path))
        });
        match found {
            Some(path) if path.extension().is_some_and(|it| it == "json") => Value::Unknown,
            Some(path) => self.own_module(&path, spot),
            None => {
                self.own_file(&written, spot);
                Value::Unknown
            }
        }
    }

    fn import_python(&mut self, node: &Node) {
        let package = node.field("module_name").map(|name| name.text());
        let from = package.map(|name| self.python_module(name, &node.spot));
        if node.child("wildcard_import").is_some() {
            self.machine.trace.is_partial = true;
        }
        for imported in node.fields("name") {
            let name = imported.field("name").unwrap_or(imported).text();
            let value = match (package, &from) {
                (Some(package), Some(module)) => {
                    let dot = if package.ends_with('.') { "" } else { "." };
                    let inner = match module {
                        Value::Name(_) => None,
                        _ => self.find_python(&format!("{package}{dot}{name}"), &node.spot),
                    };
                    match inner {
                        Some(path) => self.own_module(&path, &node.spot),
                        None => self.member(module, name, imported),
                    }
                }
                _ => self.python_module(name, &node.spot),
            };
            match (imported.field("alias"), name.split_once('.')) {
                (Some(alias), _) => self.machine.set(alias.text(), value, u32::MAX),
                // `import a.b` binds `a`.
                (None, Some((root, inner))) if matches!(value, Value::Module(_)) => {
                    let nest = |value, key: &str| Value::object(vec![(key.to_owned(), value)]);
                    self.machine.set(root, inner.rsplit('.').fold(value, nest), u32::MAX);
                }
                (None, _) => self.machine.set(name, value, u32::MAX),
            }
        }
    }

    pub(super) fn python_module(&mut self, name: &str, spot: &Spot) -> Value {
        let root = name.split('.').next().unwrap_or_default();
        if is_standard_module(self.language, root) {
            if self.machine.flow.route.is_top_level() && !self.machine.is_inside(Boundary::Try) {
                self.machine.trace.imports.push((root.to_owned(), spot.clone()));
            }
            return Value::Name(name.into());
        }
        if let Some(path) = self.find_python(name, spot) {
            return self.own_module(&path, spot);
        }
        // A folder without `__init__.py` is a package with no code of its own.
        let stem = name.trim_start_matches('.').replace('.', "/");
        if !self.python_folders(name, spot).iter().any(|folder| folder.join(&stem).is_dir()) {
            if !self.shared.has_unknown_folder && !self.machine.flow.route.is_fallback() {
                self.machine.trace.absent_modules.push((name.to_owned(), spot.narrowed_to(name)));
            }
            self.machine.leave_unread(name, Obstacle::Installed, spot);
        }
        Value::Unknown
    }

    /// The folders in which Python looks for a module that is named at this place.
    fn python_folders(&self, name: &str, spot: &Spot) -> Vec<PathBuf> {
        let dots = name.len() - name.trim_start_matches('.').len();
        if dots == 0 {
            return self.shared.search_path.clone();
        }
        spot.file().ancestors().nth(dots).map(Path::to_owned).into_iter().collect()
    }

    fn find_python(&mut self, name: &str, spot: &Spot) -> Option<PathBuf> {
        let stem = name.trim_start_matches('.').replace('.', "/");
        let files = |folder: PathBuf| {
            [folder.join(format!("{stem}.py")), folder.join(&stem).join("__init__.py")]
        };
        self.python_folders(name, spot)
            .into_iter()
            .flat_map(files)
            .find(|path| self.machine.is_file(path))
    }

    /// `sys.path.insert` and `sys.path.append`.
    pub(super) fn add_search_folder(&mut self, folder: &Value, is_first: bool) {
        for folder in folder.alternatives() {
            match folder.known().and_then(|text| self.machine.resolve(text)) {
                Some(path) if self.shared.search_path.contains(&path) => {}
                Some(path) if is_first => self.shared.search_path.insert(0, path),
                Some(path) => self.shared.search_path.push(path),
                None => {
                    // A folder that the hook searches for is, as a rule, its own.
                    let world = self.machine.world;
                    let own = world
                        .plugin_root
                        .or(world.project)
                        .filter(|_| !self.shared.has_unknown_folder);
                    self.shared.search_path.extend(own.map(Path::to_owned));
                    self.shared.has_unknown_folder = true;
                }
            }
        }
    }

    /// Notes a file that is imported, and opens it.
    fn own_file(&mut self, written: &str, spot: &Spot) -> Option<Spot> {
        let word = Word { value: Value::text(written), spot: spot.clone() };
        let is_target = self.machine.is_given_to_launcher(&word.value);
        let outer = self.machine.is_optional;
        // An import inside a branch or a function may be there for a case that never comes.
        self.machine.is_optional |=
            self.machine.is_inside(Boundary::Try) || !self.machine.flow.route.is_top_level();
        let file = self.machine.name_script(
            &word,
            Some("import"),
            is_target || self.machine.files.is_empty(),
        );
        self.machine.is_optional = outer;
        match file {
            Ok(file) => Some(file.whole.clone()),
            Err(why) => {
                self.machine.leave_script_unread(why);
                None
            }
        }
    }

    pub(super) fn own_module(&mut self, path: &Path, spot: &Spot) -> Value {
        let opened =
            self.machine.trace.opened.get(path).and_then(|file| Some(file.as_ref()?.whole.scope()));
        let is_read = |scope: &_| self.machine.get_in(*scope, IS_LOADED).is_some();
        let scope = match opened.filter(is_read) {
            Some(scope) => scope,
            None if opened.is_none() && self.machine.code_bytes > CODE_BYTES => {
                let entry = self.machine.trace.main_script();
                let what = format!("the other modules of {}", entry.unwrap_or(path).display());
                self.machine.leave_unread(&what, Obstacle::Limit, spot);
                return Value::Unknown;
            }
            None => {
                let Some(source) = self.own_file(&path.to_string_lossy(), spot) else {
                    return Value::Unknown;
                };
                self.machine.files.push(path.to_owned());
                self.within(Boundary::Module, |reader| reader.module_code(&source));
                self.machine.files.pop();
                source.scope()
            }
        };
        self.machine.get_in(scope, EXPORTS).unwrap_or(Value::Module(scope))
    }

    /// Reads a module's code in its own scope.
    pub(super) fn module_code(&mut self, source: &Spot) -> Value {
        let outer = std::mem::replace(&mut self.machine.scope, source.scope());
        self.machine.set(IS_LOADED, Value::Module(source.scope()), u32::MAX);
        match self.machine.parse(source, self.language) {
            Some(parsed) if parsed.is_sound => _ = self.read(&parsed.root),
            _ => self.machine.write_unknown(source),
        }
        self.machine.scope = outer;
        Value::Unknown
    }
}

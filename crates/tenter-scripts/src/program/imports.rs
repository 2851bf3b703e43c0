//! Reading the hook's own modules, and finding them as Node does.
//!
//! Each module has a scope of its own, and is read once on any one route through the code.
//! `python_imports.rs` finds them as Python does.

use std::path::Path;

use super::Reader;
use super::paths::without_scheme;
use crate::command_line::Word;
use crate::files::normalize;
use crate::known::is_standard_module;
use crate::machine::Boundary;
use crate::syntax::Node;
use crate::text::without_quotes;
use crate::value::{HOLE, Value};
use crate::{Spot, UnreadReason};

/// Where a JavaScript module keeps what `require` gives, if that is not the module itself.
pub(super) const EXPORTS: &str = "module.exports";
/// Once a hook has this much code, its other modules are not read.
const MAX_CODE_BYTES: usize = 512 << 10;
/// A variable that is set in a module's scope once the module has been read.
const IS_LOADED: &str = "is loaded";
/// What Node and TypeScript add to the name of a module, in the order in which they try.
const ENDINGS: [&str; 9] =
    ["", ".js", ".cjs", ".mjs", ".ts", "/index.js", "/index.ts", ".json", "/package.json"];

impl Reader<'_, '_> {
    pub(super) fn import(&mut self, node: &Node) -> Value {
        if self.is_python() {
            self.import_python(node);
        } else {
            self.import_javascript(node);
        }
        Value::Unknown
    }

    /// An `import`, or an `export ... from`.
    fn import_javascript(&mut self, node: &Node) {
        let Some(source) = node.field("source") else { return };
        // `import type` is gone once TypeScript has been compiled.
        if node.child("type").is_some() {
            return;
        }
        let module = self.require(&Value::text(without_quotes(source.text())), &source.spot);
        node.walk(&mut |part| {
            let (name, value) = match part.kind {
                "import_specifier" | "export_specifier" => {
                    let value = self.member(&module, part.field_text("name"), node);
                    (part.either_field("alias", "name"), value)
                }
                "import_clause" => (part.child("identifier"), self.default_export(&module)),
                "namespace_import" => (part.child("identifier"), module.clone()),
                _ => return,
            };
            self.machine.define(name.map_or("", |name| name.text()), value);
        });
    }

    fn default_export(&mut self, module: &Value) -> Value {
        if let Value::Module(scope) = module
            && let Some(default) = self.machine.get_in(*scope, "default")
        {
            return default;
        }
        module.clone()
    }

    /// Loads the JavaScript module that `name` stands for, and gives its exports.
    pub(super) fn require(&mut self, name: &Value, spot: &Spot) -> Value {
        let name = self.machine.choose_path(&without_scheme(name), spot);
        let bare = name.trim_start_matches("node:");
        if is_standard_module(self.program.language, bare.split('/').next().unwrap_or_default()) {
            return Value::External(bare.into());
        }
        if name.ends_with(".json") {
            return Value::Unknown;
        }
        let is_package = !name.starts_with(['.', HOLE]) && !Path::new(&name).has_root();
        if is_package {
            self.machine.note_unread(&name, UnreadReason::Installed, spot);
            return Value::Unknown;
        }
        // A relative name starts at the importing file. Code on a command line has none.
        let written = match spot.file().parent() {
            Some(folder) if name.starts_with('.') && !self.machine.is_in_command() => {
                normalize(&folder.join(&name)).to_string_lossy().into_owned()
            }
            _ => name,
        };
        // TypeScript names a module by the file that it will be compiled to.
        let typescript = written.strip_suffix(".js").map(|stem| format!("{stem}.ts"));
        let mut candidates =
            ENDINGS.iter().map(|ending| format!("{written}{ending}")).chain(typescript);
        match candidates.find_map(|candidate| self.machine.find_code(&candidate)) {
            Some(path) if path.extension().is_some_and(|extension| extension == "json") => {}
            Some(path) => return self.own_module(&path, spot),
            // Trying to open it notes why it is not read.
            None => _ = self.open_module(&written, spot),
        }
        Value::Unknown
    }

    /// Notes a file that is imported, and gives its text if it can be read.
    fn open_module(&mut self, written: &str, spot: &Spot) -> Option<Spot> {
        let machine = &mut *self.machine;
        let word = Word { value: Value::text(written), spot: spot.clone() };
        // A loader that requires the hook's script hands it the event by doing so.
        let gets_event = machine.is_given_to_launcher(&word.value) || machine.is_in_command();
        let was_optional = machine.is_optional;
        // An import inside a branch may be there for a case that never comes.
        machine.is_optional |=
            machine.is_inside(Boundary::Try) || !machine.state.route.is_top_level();
        let file = machine.note_script(&word, Some("import"), gets_event);
        machine.is_optional = was_optional;
        match file {
            Ok(file) => Some(file.whole.clone()),
            Err(why) => {
                machine.note_script_unread(why);
                None
            }
        }
    }

    /// Loads one of the hook's own modules, unless that has been done, and gives its exports.
    pub(super) fn own_module(&mut self, path: &Path, spot: &Spot) -> Value {
        let opened = self.machine.trace.opened.get(path).and_then(Option::as_ref);
        let scope = match opened.map(|file| file.whole.scope()) {
            Some(scope) if self.machine.get_in(scope, IS_LOADED).is_some() => scope,
            None if self.machine.code_bytes > MAX_CODE_BYTES => {
                let entry = self.machine.trace.main_script().unwrap_or(path);
                let what = format!("the other modules of {}", entry.display());
                self.machine.note_unread(&what, UnreadReason::Limit, spot);
                return Value::Unknown;
            }
            _ => {
                let Some(source) = self.open_module(&path.to_string_lossy(), spot) else {
                    return Value::Unknown;
                };
                self.machine.open_files.push(path.to_owned());
                self.within(Boundary::Module, |reader| {
                    reader.read_module(&source);
                    Value::Unknown
                });
                self.machine.open_files.pop();
                source.scope()
            }
        };
        self.machine.get_in(scope, EXPORTS).unwrap_or(Value::Module(scope))
    }

    /// Reads a module's code in its own scope. Gives false if it could not be parsed.
    pub(super) fn read_module(&mut self, source: &Spot) -> bool {
        let outer_scope = std::mem::replace(&mut self.machine.scope, source.scope());
        self.machine.define(IS_LOADED, Value::Module(source.scope()));
        let parsed = self.machine.parse(source, self.program.language);
        let parsed = parsed.filter(|parsed| parsed.is_well_formed);
        match &parsed {
            Some(parsed) => _ = self.read(&parsed.root),
            None => self.machine.write_unknown(source),
        }
        self.machine.scope = outer_scope;
        parsed.is_some()
    }
}

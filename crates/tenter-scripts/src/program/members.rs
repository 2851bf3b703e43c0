//! The parts of objects: reading them, and assigning to them and to names.

use super::imports::EXPORTS;
use super::{EXIT_CODE, Reader, paths};
use crate::syntax::Node;
use crate::value::{HOLE, Value};
use crate::variables::Scope;

impl Reader<'_, '_> {
    /// The two sides of `a.b` or `a[b]`.
    pub(super) fn sides<'n>(&mut self, node: &'n Node) -> Option<(&'n Node, String)> {
        let object = node.field("object").or(node.field("value"))?;
        let key = match node.field("attribute").or(node.field("property")) {
            Some(name) => name.text().to_owned(),
            None => self.read(node.field("subscript").or(node.field("index"))?).shown(),
        };
        Some((object, key))
    }

    pub(super) fn access(&mut self, node: &Node) -> Value {
        if node.text() == EXPORTS {
            return self.machine.get(EXPORTS).unwrap_or(Value::Module(node.spot.scope()));
        }
        let Some((owner, key)) = self.sides(node) else { return Value::Unknown };
        let object = match owner.field("object") {
            // `path.parents[1]`.
            Some(path) if owner.field_text("attribute") == "parents" => {
                let (path, steps) = (self.read(path), key.parse::<u8>());
                return steps.map_or(Value::Unknown, |steps| {
                    (0..=steps).fold(path, |path, _| paths::parent(&path))
                });
            }
            _ => self.read(owner),
        };
        if let (Value::List(items), Some(slice)) = (&object, node.child("slice")) {
            let from = slice.text().strip_suffix(':').and_then(|from| from.parse().ok());
            return from.map_or(Value::Unknown, |from| {
                Value::list(items.iter().skip(from).cloned().collect())
            });
        }
        self.machine.note_text(&key);
        if ["sys.argv[1]", "process.argv[2]"].contains(&node.text())
            && self.shared.arguments.len() == 1
        {
            self.machine.lacks_argument(&node.spot);
        }
        // In Python, a dictionary's keys are not its attributes.
        let has_attributes = !object.alternatives().iter().any(|it| matches!(it, Value::Input(_)));
        if node.kind == "attribute" && !has_attributes {
            Value::Unknown
        } else {
            self.member(&object, &key, node)
        }
    }

    pub(super) fn member(&mut self, object: &Value, key: &str, node: &Node) -> Value {
        match object {
            _ if key.contains(HOLE) => Value::Unknown,
            Value::Module(scope) => self.machine.get_in(*scope, key).unwrap_or_default(),
            Value::Text(_) if key == "parent" => paths::parent(object),
            Value::Text(_) if key == "href" => object.clone(),
            Value::Text(_) if key == "pathname" => paths::without_scheme(object),
            Value::Either(_) if key != "hook_event_name" => {
                object.map(|one| self.member(one, key, node))
            }
            Value::Name(name) => match (&**name, key) {
                (
                    "os.environ" | "process.env" | "Bun.env",
                    "get" | "copy" | "setdefault" | "pop" | "items",
                ) => Value::Name(format!("os.environ.{key}").into()),
                ("os.environ" | "process.env" | "Bun.env", _) => self.environment(key, &node.spot),
                ("import.meta", "url") => {
                    Value::concatenate(&[Value::text(paths::FILE_SCHEME), self.own_path(node)])
                }
                ("import.meta", "dirname" | "dir") => paths::parent(&self.own_path(node)),
                ("process.stdin" | "process.stdout", "isTTY") => Value::Bool(false),
                ("path" | "os", "sep") => Value::text("/"),
                ("import.meta", "main") => Value::Bool(self.is_in_main(node)),
                ("process", "execPath") | ("sys", "executable") => Value::Unknown,
                ("sys", "argv") => Value::list(self.shared.arguments.clone()),
                ("process", "argv") => {
                    Value::list([&[Value::Unknown], &self.shared.arguments[..]].concat())
                }
                _ => Value::Name(format!("{name}.{key}").into()),
            },
            Value::Input(_) if key == "length" => Value::Unknown,
            _ => self.machine.member(object, key, &node.spot),
        }
    }

    /// Assigns to a name, a pattern, or a part of an object.
    pub(super) fn bind(&mut self, target: &Node, value: &Value, touches: u32, declares: bool) {
        match target.kind {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = target.text();
                if declares
                    || (self.is_python() && !self.shared.globals.iter().any(|it| it == name))
                {
                    self.machine.declare(name);
                }
                let value = self.machine.possible_status(value, &target.spot);
                self.machine.set(name, value, touches);
            }
            "object_pattern" => {
                for entry in target.named() {
                    let name = entry.field("key").or(entry.field("left")).unwrap_or(entry);
                    self.machine.note_text(name.text());
                    let part = match entry.kind {
                        "rest_pattern" => Value::Unknown,
                        _ => self.member(value, name.text().trim_matches(['"', '\'']), name),
                    };
                    self.bind(entry.field("value").unwrap_or(name), &part, touches, declares);
                }
            }
            "assignment_pattern" => {
                target.fields("left").for_each(|it| self.bind(it, value, touches, declares))
            }
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => {
                if target.text() == EXIT_CODE {
                    let status = self.machine.status(value, &target.spot);
                    return self.machine.set_in(Scope::PROCESS, EXIT_CODE, status, touches);
                }
                if target.text() == EXPORTS {
                    return self.machine.set(EXPORTS, value.clone(), touches);
                }
                if let Some(name) =
                    target.text().trim_start_matches("module.").strip_prefix("exports.")
                {
                    if let Some(old) = self.machine.get(EXPORTS) {
                        self.machine.set(EXPORTS, old.with(&[name.to_owned()], value), touches);
                    }
                    return self.machine.set(name, value.clone(), touches);
                }
                self.store(target, value, touches);
            }
            _ => {
                // Commas are counted, since a pattern can skip an item: `[, , name]`.
                let mut at = 0;
                for part in &target.children {
                    at += usize::from(part.kind == ",");
                    if !part.is_named {
                        continue;
                    }
                    let is_rest = part.text().starts_with(['.', '*']);
                    let item = value.map(|it| match it {
                        Value::List(items) if is_rest => {
                            Value::list(items.iter().skip(at).cloned().collect())
                        }
                        Value::List(items) => items.get(at).cloned().unwrap_or_default(),
                        _ => Value::Unknown,
                    });
                    let name = if is_rest { part.child("identifier") } else { None };
                    self.bind(name.unwrap_or(part), &item, touches, declares);
                }
            }
        }
    }

    pub(super) fn store(&mut self, target: &Node, value: &Value, touches: u32) {
        let (mut root, mut keys) = (target, Vec::new());
        while let Some((object, key)) = self.sides(root) {
            keys.insert(0, key);
            root = object;
        }
        match self.machine.get(root.text()) {
            Some(Value::Name(_) | Value::Module(_)) | None => {
                // The value is not followed from here, so anything may depend on it.
                self.machine.test_since(touches);
                self.machine.trace.assigned.extend(keys.pop())
            }
            Some(old) => {
                // A field that the script adds to the event is there to be read.
                self.machine.trace.probed.extend(keys.last().cloned());
                self.machine.set(root.text(), old.with(&keys, value), touches);
            }
        }
    }
}

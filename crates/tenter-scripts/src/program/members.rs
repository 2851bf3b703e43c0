//! The parts of objects: reading `a.b` and `a[b]`, and assigning to names, patterns and parts.

use std::borrow::Cow;

use super::imports::EXPORTS;
use super::{EXIT_CODE, Reader, paths};
use crate::syntax::Node;
use crate::text::without_quotes;
use crate::value::{HOLE, Value};
use crate::variables::Scope;

impl Reader<'_, '_> {
    /// The two sides of `a.b` or `a[b]`. A computed key is read here, and the object is not.
    pub(super) fn object_and_key<'n>(
        &mut self,
        node: &'n Node,
    ) -> Option<(&'n Node, Cow<'n, str>)> {
        let object = node.either_field("object", "value")?;
        if let Some(name) = node.either_field("property", "attribute") {
            return Some((object, Cow::Borrowed(name.text())));
        }
        let key = self.read(node.either_field("subscript", "index")?);
        Some((object, Cow::Owned(key.to_text().into_owned())))
    }

    /// The value of `a.b` or `a[b]`.
    pub(super) fn access(&mut self, node: &Node) -> Value {
        if node.text() == EXPORTS {
            return self.machine.get(EXPORTS).unwrap_or(Value::Module(node.spot.scope()));
        }
        let Some((owner, key)) = self.object_and_key(node) else { return Value::Unknown };
        // Python's `path.parents[1]`.
        if owner.kind == "attribute" && owner.field_text("attribute") == "parents" {
            let path = self.read_field(owner, "object");
            let Ok(steps) = key.parse::<u8>() else { return Value::Unknown };
            return (0..=steps).fold(path, |path, _| paths::parent(&path));
        }
        let object = self.read(owner);
        // Python's `items[1:]`.
        if let Value::List(items) = &object
            && let Some(slice) = node.child("slice")
        {
            let start = slice.text().strip_suffix(':').and_then(|start| start.parse().ok());
            return start.map_or(Value::Unknown, |start| Value::list_after(items, start));
        }
        self.machine.note_text(&key);
        let is_first_argument = matches!(node.text(), "sys.argv[1]" | "process.argv[2]");
        if is_first_argument && self.program.arguments.len() == 1 {
            self.machine.note_absent_argument(&node.spot);
        }
        // In Python, a dictionary's keys are not its attributes.
        let is_field = |value: &Value| matches!(value, Value::EventField(_));
        if node.kind == "attribute" && object.alternatives().iter().any(is_field) {
            return Value::Unknown;
        }
        self.member(&object, &key, node)
    }

    pub(super) fn member(&mut self, object: &Value, key: &str, node: &Node) -> Value {
        if !key.is_ascii() && key.contains(HOLE) {
            return Value::Unknown;
        }
        match (object, key) {
            (Value::Module(scope), _) => self.machine.get_in(*scope, key).unwrap_or_default(),
            (Value::External(name), _) => self.external_member(name, key, node),
            // Paths and URLs are followed as their texts.
            (Value::Text(_), "parent") => paths::parent(object),
            (Value::Text(_), "href") => object.clone(),
            (Value::Text(_), "pathname") => paths::without_scheme(object),
            (Value::EventField(_), "length") => Value::Unknown,
            // For the event's name, the machine chooses among the alternatives itself.
            (Value::Either(_), _) if key != "hook_event_name" => {
                object.map(|one| self.member(one, key, node))
            }
            _ => self.machine.member(object, key, &node.spot),
        }
    }

    /// A part of one of the language's own objects.
    fn external_member(&mut self, name: &str, key: &str, node: &Node) -> Value {
        match (name, key) {
            ("os.environ" | "process.env" | "Bun.env", _) => match key {
                "get" | "copy" | "setdefault" | "pop" | "items" => {
                    Value::External(format!("os.environ.{key}").into())
                }
                _ => self.environment(key, &node.spot),
            },
            ("import.meta", "url") => {
                Value::concatenate(&[Value::text(paths::FILE_SCHEME), self.own_path(node)])
            }
            ("import.meta", "dirname" | "dir") => paths::parent(&self.own_path(node)),
            ("import.meta", "main") => Value::Bool(self.is_in_main(node)),
            ("process.stdin" | "process.stdout", "isTTY") => Value::Bool(false),
            ("path" | "os", "sep") => Value::text("/"),
            ("process", "execPath") | ("sys", "executable") => Value::Unknown,
            ("sys", "argv") => Value::list(self.program.arguments.clone()),
            // Node puts its own path first.
            ("process", "argv") => {
                Value::list([&[Value::Unknown], &self.program.arguments[..]].concat())
            }
            _ => Value::External([name, ".", key].concat().into()),
        }
    }

    /// Assigns to a name, a pattern, or a part of an object. With `declares`, names become local.
    pub(super) fn bind(&mut self, target: &Node, value: &Value, uses_before: u32, declares: bool) {
        match target.kind {
            "identifier" | "shorthand_property_identifier_pattern" => {
                let name = target.text();
                // In Python, any assignment makes a name local unless it was declared `global`.
                let is_global = || self.program.globals.iter().any(|global| global == name);
                if declares || (self.is_python() && !is_global()) {
                    self.machine.declare(name);
                }
                let value = self.machine.possible_status(value, &target.spot);
                self.machine.set(name, value, uses_before);
            }
            "object_pattern" => {
                for entry in target.named() {
                    let key = entry.either_field("key", "left").unwrap_or(entry);
                    self.machine.note_text(key.text());
                    let part = match entry.kind {
                        "rest_pattern" => Value::Unknown,
                        _ => self.member(value, without_quotes(key.text()), key),
                    };
                    self.bind(entry.field("value").unwrap_or(key), &part, uses_before, declares);
                }
            }
            // `name = default`, within a pattern.
            "assignment_pattern" => {
                if let Some(name) = target.field("left") {
                    self.bind(name, value, uses_before, declares);
                }
            }
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => {
                self.assign_member(target, value, uses_before);
            }
            _ => self.bind_items(target, value, uses_before, declares),
        }
    }

    /// Assigns to a pattern such as `[a, , c]` or `first, *rest`.
    fn bind_items(&mut self, pattern: &Node, value: &Value, uses_before: u32, declares: bool) {
        // Commas are counted, since a pattern can skip an item.
        let mut index = 0;
        for part in &pattern.children {
            if part.kind == "," {
                index += 1;
            }
            if !part.is_named {
                continue;
            }
            let is_rest = part.text().starts_with(['.', '*']);
            let item = value.map(|value| match value {
                Value::List(items) if is_rest => Value::list_after(items, index),
                Value::List(items) => items.get(index).cloned().unwrap_or_default(),
                _ => Value::Unknown,
            });
            let target = if is_rest { part.child("identifier").unwrap_or(part) } else { part };
            self.bind(target, &item, uses_before, declares);
        }
    }

    fn assign_member(&mut self, target: &Node, value: &Value, uses_before: u32) {
        let text = target.text();
        if text == EXIT_CODE {
            let status = self.machine.status(value, &target.spot);
            self.machine.set_in(Scope::PROCESS, EXIT_CODE, status, uses_before);
        } else if text == EXPORTS {
            self.machine.set(EXPORTS, value.clone(), uses_before);
        } else if let Some(name) = text.trim_start_matches("module.").strip_prefix("exports.") {
            // `require` gives `module.exports` if that was assigned, and else the module's names.
            if let Some(exports) = self.machine.get(EXPORTS) {
                let exports = exports.with_field(&[name.to_owned()], value);
                self.machine.set(EXPORTS, exports, uses_before);
            }
            self.machine.set(name, value.clone(), uses_before);
        } else {
            self.store(target, value, uses_before);
        }
    }

    /// Changes the variable at the start of `name.a.b` so that this part of it holds `value`.
    pub(super) fn store(&mut self, target: &Node, value: &Value, uses_before: u32) {
        let mut root = target;
        let mut keys = Vec::new();
        while let Some((object, key)) = self.object_and_key(root) {
            keys.insert(0, key.into_owned());
            root = object;
        }
        match self.machine.get(root.text()) {
            Some(Value::External(_) | Value::Module(_)) | None => {
                // The value is not followed from here, so any branch may depend on it.
                self.machine.test_since(uses_before);
                // This may be `process.env.NAME = ...`.
                self.machine.trace.assigned.extend(keys.pop());
            }
            Some(old) => {
                // A field that the script adds to the event is there to be read.
                self.machine.trace.probed.extend(keys.last().cloned());
                self.machine.set(root.text(), old.with_field(&keys, value), uses_before);
            }
        }
    }
}

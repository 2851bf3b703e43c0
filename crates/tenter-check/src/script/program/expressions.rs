//! Literals, operators, members and assignments.

use super::{EXIT_CODE, Reader};
use crate::script::Test;
use crate::script::syntax::Node;
use crate::script::value::{HOLE, Value};

/// Resolves the backslash escapes that `printf`, Python and JavaScript share.
pub(in crate::script) fn unescape(text: &str) -> String {
    let (mut plain, mut chars) = (String::with_capacity(text.len()), text.chars());
    while let Some(c) = chars.next() {
        match (c == '\\').then(|| chars.next()).flatten() {
            None => plain.push(c),
            Some('n') => plain.push('\n'),
            Some('t') => plain.push('\t'),
            Some('\n') => {}
            Some(same @ ('\\' | '"' | '\'' | '`')) => plain.push(same),
            Some(_) => plain.push(HOLE),
        }
    }
    plain
}

impl Reader<'_, '_> {
    pub(super) fn expression(&mut self, node: &Node) -> Value {
        let touches = self.machine.touches;
        match node.kind {
            "identifier" | "shorthand_property_identifier" => self.name(node.text()),
            "true" | "false" => Value::Bool(node.kind == "true"),
            "none" | "null" => Value::Null,
            "integer" | "number" => node.text().parse().map_or(Value::Unknown, Value::Number),
            "string" | "template_string" => self.string(node),
            "concatenated_string" => Value::concatenate(&self.each(node)),
            "list" | "array" | "tuple" | "expression_list" => {
                let items = self.each(node);
                let is_spread =
                    node.named().any(|it| matches!(it.kind, "list_splat" | "spread_element"));
                if is_spread { Value::Unknown } else { Value::list(items) }
            }
            "dictionary" | "object" => self.object(node),
            "lambda" | "arrow_function" | "function_expression" => Value::Function(node.clone()),
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => {
                self.access(node)
            }
            "call" | "call_expression" | "new_expression" => self.call(node),
            "assignment" | "assignment_expression" | "variable_declarator" | "named_expression" => {
                let value = node.field("right").or(node.field("value"));
                let value = value.map_or(Value::Unknown, |value| self.read(value));
                if let Some(target) = node.field("left").or(node.field("name")) {
                    self.bind(target, &value, touches, node.kind == "variable_declarator");
                }
                value
            }
            "augmented_assignment" | "augmented_assignment_expression" | "update_expression" => {
                let is_stdin = self.each(node).iter().any(|value| matches!(value, Value::Stdin));
                let value = if is_stdin { Value::Stdin } else { Value::Unknown };
                node.named().take(1).for_each(|target| self.bind(target, &value, touches, false));
                value
            }
            "as_pattern" => {
                let value = self.block(node.named().take(1));
                self.machine.set(node.field_text("alias"), value, touches);
                Value::Unknown
            }
            "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "binary_expression" => self.binary(node),
            "not_operator" | "unary_expression" => {
                let truth = self.field(node, "argument").truth();
                let is_not = node.kind == "not_operator" || node.field_text("operator") == "!";
                truth.filter(|_| is_not).map_or(Value::Unknown, |truth| Value::Bool(!truth))
            }
            "conditional_expression" | "ternary_expression" => {
                let parts: Vec<_> = node.named().collect();
                let [first, second, otherwise] = parts[..] else { return Value::Unknown };
                let (condition, then) =
                    if self.is_python() { (second, first) } else { (first, second) };
                let (test, holds) = self.condition(Some(condition));
                let arm = |reader: &mut Reader, arm| {
                    let chosen = if arm == 0 { then } else { otherwise };
                    match reader.read(chosen) {
                        code @ Value::Number(_) => reader.machine.status(&code, &chosen.spot),
                        value => value,
                    }
                };
                match holds {
                    Some(holds) => arm(self, usize::from(!holds)),
                    None => self.fork(test, 2, arm),
                }
            }
            "parenthesized_expression"
            | "await"
            | "await_expression"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression" => self.block(node.named().take(1)),
            _ => {
                self.block(node.named());
                Value::Unknown
            }
        }
    }

    fn each(&mut self, node: &Node) -> Vec<Value> {
        node.named().map(|child| self.read(child)).collect()
    }

    fn name(&mut self, name: &str) -> Value {
        match name {
            "__name__" => {
                Value::text(if self.shared.import_depth == 0 { "__main__" } else { "module" })
            }
            "___" | "self" | "cls" => Value::Unknown,
            _ => self.machine.get(name).unwrap_or_else(|| Value::Name(name.into())),
        }
    }

    fn string(&mut self, node: &Node) -> Value {
        self.machine.note_text(node.text());
        let prefix =
            node.child("string_start").map_or(String::new(), |it| it.text().to_lowercase());
        let mut pieces = Vec::new();
        for part in node.named() {
            // `___` is what stands for a shell variable within code on a command line.
            let text = part.text().replace("___", &HOLE.to_string());
            let text = if prefix.contains('f') {
                text.replace("{{", "{").replace("}}", "}")
            } else {
                text
            };
            pieces.push(match part.kind {
                "string_start" | "string_end" => continue,
                "interpolation" | "template_substitution" => self.block(part.named().take(1)),
                _ if prefix.contains('r') => Value::text(&text),
                _ => Value::text(&unescape(&text)),
            });
        }
        match Value::concatenate(&pieces) {
            Value::Unknown => Value::Text(HOLE.to_string().into()),
            text => text,
        }
    }

    fn object(&mut self, node: &Node) -> Value {
        let mut fields = Vec::new();
        for entry in node.named() {
            match (entry.kind, entry.field("key")) {
                ("pair", Some(key)) => {
                    let key = if key.kind == "property_identifier" {
                        key.text().to_owned()
                    } else {
                        self.read(key).shown()
                    };
                    fields.push((key, self.field(entry, "value")));
                }
                ("shorthand_property_identifier", _) => {
                    fields.push((entry.text().to_owned(), self.read(entry)))
                }
                _ => match self.block(entry.named().take(1)) {
                    Value::Object(inner) => fields.extend(inner.iter().cloned()),
                    _ => fields.push((HOLE.to_string(), Value::Unknown)),
                },
            }
        }
        Value::object(fields)
    }

    /// The two sides of `a.b` or `a[b]`.
    pub(super) fn sides<'n>(&mut self, node: &'n Node) -> Option<(&'n Node, String)> {
        let object = node.field("object").or(node.field("value"))?;
        let key = match node.field("attribute").or(node.field("property")) {
            Some(name) => name.text().to_owned(),
            None => self.read(node.field("subscript").or(node.field("index"))?).shown(),
        };
        Some((object, key))
    }

    fn access(&mut self, node: &Node) -> Value {
        let Some((object, key)) = self.sides(node) else { return Value::Unknown };
        let object = self.read(object);
        self.machine.note_text(&key);
        if ["sys.argv[1]", "process.argv[2]"].contains(&node.text())
            && self.shared.arguments.len() == 1
        {
            self.machine.lacks_argument(&node.spot);
        }
        match node.kind == "attribute" && !matches!(object, Value::Name(_) | Value::Module) {
            true => Value::Unknown,
            false => self.member(&object, &key, node),
        }
    }

    pub(super) fn member(&mut self, object: &Value, key: &str, node: &Node) -> Value {
        match object {
            _ if key.contains(HOLE) => Value::Unknown,
            Value::Module => self.machine.get(key).unwrap_or_default(),
            Value::Name(name) => match (&**name, key) {
                (
                    "os.environ" | "process.env" | "Bun.env",
                    "get" | "copy" | "setdefault" | "pop" | "items",
                ) => Value::Name(format!("os.environ.{key}").into()),
                ("os.environ" | "process.env" | "Bun.env", _) => {
                    self.machine.environment(key, &node.spot)
                }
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

    fn binary(&mut self, node: &Node) -> Value {
        let operator =
            node.field("operator").or(node.field("operators")).map_or("", |it| it.text());
        if node.text().starts_with("require.main ==") {
            return Value::Bool(self.shared.import_depth == 0);
        }
        if matches!(operator, "or" | "||" | "??" | "and" | "&&") {
            let is_and = matches!(operator, "and" | "&&");
            let both = |reader: &mut Reader| {
                let touches = reader.machine.touches;
                let left = reader.field(node, "left");
                let test = reader.machine.test_since(touches);
                let test = if is_and { test } else { Test::None };
                match left.truth().filter(|_| operator != "??") {
                    Some(truth) if truth == is_and => reader.field(node, "right"),
                    Some(_) => left,
                    None => reader.fork(test, 2, |it, arm| {
                        if arm == 0 { it.field(node, "right") } else { left.clone() }
                    }),
                }
            };
            return if is_and { both(self) } else { self.among_choices(both) };
        }
        let operands = self.each(node);
        let is_text = |value: &Value| matches!(value, Value::Text(_) | Value::Stdin);
        match (operator, &operands[..]) {
            ("+", _) if operands.iter().any(is_text) => Value::concatenate(&operands),
            ("%", [Value::Text(format), _]) => Value::text(
                &format.replace("%s", &HOLE.to_string()).replace("%d", &HOLE.to_string()),
            ),
            ("==" | "===" | "!=" | "!==" | "is" | "is not", [left, right]) => {
                let is_plain =
                    |it: &Value| it.known().is_some() || matches!(it, Value::Null | Value::Bool(_));
                let is_equal = (is_plain(left) && is_plain(right)).then(|| left.is_same(right));
                is_equal.map_or(Value::Unknown, |it| {
                    Value::Bool(it != (operator.contains('!') || operator == "is not"))
                })
            }
            ("in", [Value::Text(key), Value::Input(_)]) => {
                self.machine.trace.probed.insert(key.to_string());
                Value::Unknown
            }
            _ => Value::Unknown,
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
                    return self.machine.set(EXIT_CODE, status, touches);
                }
                self.store(target, value, touches);
            }
            _ => {
                for (at, part) in target.named().enumerate() {
                    let item = value.map(|it| {
                        if matches!(it, Value::List(_)) { it.clone() } else { Value::Unknown }
                    });
                    let item = self.machine.member(&item, &at.to_string(), &part.spot);
                    self.bind(part, &item, touches, declares);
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
            Some(Value::Name(_) | Value::Module) | None => {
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

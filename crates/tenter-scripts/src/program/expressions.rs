//! Literals, operators, members and assignments.

use super::imports::EXPORTS;
use super::{EXIT_CODE, Reader, paths};
use crate::Test;
use crate::is_other_hosts_variable;
use crate::syntax::Node;
use crate::value::{HOLE, Value};
use crate::variables::Scope;

/// Resolves the backslash escapes that `printf`, Python and JavaScript share.
pub(crate) fn unescape(text: &str) -> String {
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
            "identifier" | "shorthand_property_identifier" => self.name(node),
            "import" => Value::Name("import".into()),
            "meta_property" => Value::Name("import.meta".into()),
            "true" | "false" => Value::Bool(node.kind == "true"),
            "none" | "null" => Value::Null,
            "integer" | "number" => node.text().parse().map_or(Value::Unknown, Value::Number),
            "string" | "template_string" => self.string(node),
            "concatenated_string" => Value::concatenate(&self.each(node)),
            "list" | "array" | "tuple" | "expression_list" => {
                let (mut items, mut is_open) = (Vec::new(), false);
                for child in node.named() {
                    if !matches!(child.kind, "list_splat" | "spread_element") {
                        items.push(self.read(child));
                    } else if let Value::List(inner) = self.block(child.named()) {
                        items.extend(inner.iter().cloned());
                    } else {
                        // What comes before it, such as a script's name, is still in its place.
                        is_open |= items.is_empty();
                        items.push(Value::Unknown);
                    }
                }
                if is_open { Value::Unknown } else { Value::list(items) }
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
                let is_stream = |value: &Value| matches!(value, Value::Stdin | Value::Output(_));
                let value = self.each(node).into_iter().find(is_stream).unwrap_or_default();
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
            "unary_expression" if node.field_text("operator") == "typeof" => {
                self.field(node, "argument").map(|value| match value {
                    Value::Object(_) | Value::List(_) | Value::Null => Value::text("object"),
                    Value::Text(_) | Value::Stdin | Value::Output(_) => Value::text("string"),
                    Value::Number(_) | Value::Status(_) => Value::text("number"),
                    Value::Function(_) => Value::text("function"),
                    _ => Value::Unknown,
                })
            }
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

    fn is_in_main(&self, node: &Node) -> bool {
        node.spot.scope() == self.shared.main
    }

    /// The path of the file that holds this code. Code on a command line has none.
    fn own_path(&self, node: &Node) -> Value {
        let path = node.spot.file();
        if self.machine.trace.opened.contains_key(&*path) {
            Value::text(&path.to_string_lossy())
        } else {
            Value::Unknown
        }
    }

    fn name(&mut self, node: &Node) -> Value {
        let name = node.text();
        match name {
            "__name__" => Value::text(if self.is_in_main(node) { "__main__" } else { "module" }),
            "__file__" | "__filename" => self.own_path(node),
            "__dirname" => paths::parent(&self.own_path(node)),
            "exports" if !self.is_python() => Value::Module(node.spot.scope()),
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
                ("method_definition", _) => {
                    fields.push((
                        entry.field_text("name").to_owned(),
                        Value::Function(entry.clone()),
                    ));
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

    fn binary(&mut self, node: &Node) -> Value {
        let operator =
            node.field("operator").or(node.field("operators")).map_or("", |it| it.text());
        if node.text().starts_with("require.main ==") {
            return Value::Bool(self.is_in_main(node));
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
                    None => reader.fork(test, 2, |reader, arm| match arm {
                        0 if is_and => reader.field(node, "right"),
                        0 => reader.second_choice(node),
                        // The left side is the result of `and` only when it is false.
                        _ if is_and && matches!(left, Value::Input(_) | Value::Stdin) => {
                            Value::Null
                        }
                        _ => left.clone(),
                    }),
                }
            };
            return if is_and { both(self) } else { self.among_choices(both) };
        }
        let touches = self.machine.touches;
        let operands = self.each(node);
        let is_text = |value: &Value| matches!(value, Value::Text(_) | Value::Stdin);
        match (operator, &operands[..]) {
            ("+", _) if operands.iter().any(is_text) => Value::concatenate(&operands),
            ("+", [Value::List(left), Value::List(right)]) => {
                Value::list([&**left, right].concat())
            }
            ("/", [Value::Text(_), _] | [_, Value::Text(_)]) => paths::joined(&operands, true),
            ("in", [name, Value::Name(_)]) if name.known().is_some_and(is_other_hosts_variable) => {
                Value::Bool(false)
            }
            ("%", [Value::Text(format), _]) => Value::text(
                &format.replace("%s", &HOLE.to_string()).replace("%d", &HOLE.to_string()),
            ),
            ("==" | "===" | "!=" | "!==" | "is" | "is not", [left, right]) => {
                self.machine.compare_stop_flag(left, right, touches, &node.spot);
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

    fn second_choice(&mut self, node: &Node) -> Value {
        self.nested(
            |machine, read| machine.as_second_choice(|it| read(it, 0)),
            |reader, _| reader.field(node, "right"),
        )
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

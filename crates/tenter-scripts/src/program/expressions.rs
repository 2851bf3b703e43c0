//! Literals, names and operators.

use super::{Reader, paths};
use crate::Test;
use crate::is_other_hosts_variable;
use crate::known;
use crate::syntax::Node;
use crate::value::{HOLE, Value};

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
            // `[event.a, event.b]` is, as a rule, a list of places in which to look.
            "array"
                if node.named().count() > 1
                    && self.machine.choice.is_none()
                    && node.named().all(|it| it.kind.ends_with("_expression")) =>
            {
                self.among_choices(|reader| reader.expression(node))
            }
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
                    // Code that asks what a field is has a plan for its absence.
                    Value::Input(path) => {
                        let name = path.join(".");
                        let mut recent = self.machine.trace.fields.iter_mut().rev().take(8);
                        recent
                            .find(|read| read.name == name)
                            .into_iter()
                            .for_each(|read| read.is_second_choice = true);
                        Value::Unknown
                    }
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
                    None if otherwise.kind.contains("call") || then.kind.contains("call") => {
                        self.fork(test, 2, arm)
                    }
                    None => self.among_choices(|reader| reader.fork(test, 2, arm)),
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

    pub(super) fn is_in_main(&self, node: &Node) -> bool {
        node.spot.scope() == self.shared.main
    }

    /// The path of the file that holds this code. Code on a command line has none.
    pub(super) fn own_path(&self, node: &Node) -> Value {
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
        if !node.text().contains(['\\', '{', '}']) && !node.text().contains("___") {
            let mut parts =
                node.named().filter(|part| !matches!(part.kind, "string_start" | "string_end"));
            return Value::text(parts.next().map_or("", |part| part.text()));
        }
        let prefix =
            node.child("string_start").map_or(String::new(), |it| it.text().to_lowercase());
        let mut pieces = Vec::new();
        for part in node.named() {
            // `___` is what stands for a shell variable within code on a command line.
            let text = part.text().replace("___", crate::value::HOLE_TEXT);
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
            ("in" | "not in", [item, list]) if let Some(is_in) = list.holds(item) => {
                Value::Bool(is_in == (operator == "in"))
            }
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
                // `event.success !== false` is written to hold when there is no such field.
                if matches!((operator, right), ("!==" | "is not", Value::Bool(false))) {
                    let fields = left.alternatives().iter().filter_map(|it| match it {
                        Value::Input(path) => path.last().cloned(),
                        _ => None,
                    });
                    self.machine.trace.probed.extend(fields);
                }
                let is_plain =
                    |it: &Value| it.known().is_some() || matches!(it, Value::Null | Value::Bool(_));
                let is_equal = (is_plain(left) && is_plain(right)).then(|| left.is_same(right));
                let subject = node.named().next().map_or("", |it| it.text());
                let is_equal = is_equal.or_else(|| known::host_test(subject, right.known()?));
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
}

//! Expressions: literals, names and assignments. Operators are in `operators.rs`.

use super::{Reader, paths};
use crate::interpreters::HOLE_NAME;
use crate::syntax::Node;
use crate::value::{HOLE, HOLE_TEXT, Value};

/// Resolves the backslash escapes that `printf`, Python and JavaScript share. Others become unknown.
pub(crate) fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let escaped = if c == '\\' { chars.next() } else { None };
        match escaped {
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
        match node.kind {
            "identifier" | "shorthand_property_identifier" => self.identifier(node),
            "import" => Value::External("import".into()),
            "meta_property" => Value::External("import.meta".into()),
            "true" => Value::Bool(true),
            "false" => Value::Bool(false),
            "none" | "null" => Value::Null,
            "integer" | "number" => node.text().parse().map_or(Value::Unknown, Value::Number),
            "string" | "template_string" => self.string(node),
            "concatenated_string" => Value::concatenate(&self.values_of_children(node)),
            "array" if is_list_of_places(node) => self.among_choices(|reader| reader.list(node)),
            "list" | "array" | "tuple" | "expression_list" => self.list(node),
            "dictionary" | "object" => self.object(node),
            "lambda" | "arrow_function" | "function_expression" => Value::Function(node.clone()),
            "attribute" | "member_expression" | "subscript" | "subscript_expression" => {
                self.access(node)
            }
            "call" | "call_expression" | "new_expression" => self.call(node),
            "assignment" | "assignment_expression" | "variable_declarator" | "named_expression" => {
                self.assignment(node)
            }
            "augmented_assignment" | "augmented_assignment_expression" | "update_expression" => {
                self.update(node)
            }
            // `with open(path) as file`.
            "as_pattern" => {
                let uses_before = self.machine.event_uses;
                let value = self.read_any(node.named().next());
                self.machine.set(node.field_text("alias"), value, uses_before);
                Value::Unknown
            }
            "binary_operator"
            | "boolean_operator"
            | "comparison_operator"
            | "binary_expression" => self.binary(node),
            "not_operator" | "unary_expression" => self.unary(node),
            "conditional_expression" | "ternary_expression" => self.conditional(node),
            "parenthesized_expression"
            | "await"
            | "await_expression"
            | "as_expression"
            | "satisfies_expression"
            | "non_null_expression" => self.read_any(node.named().next()),
            _ => {
                self.read_all(node.named());
                Value::Unknown
            }
        }
    }

    pub(super) fn values_of_children(&mut self, node: &Node) -> Vec<Value> {
        node.named().map(|child| self.read(child)).collect()
    }

    fn assignment(&mut self, node: &Node) -> Value {
        let uses_before = self.machine.event_uses;
        let value = self.read_any(node.either_field("right", "value"));
        if let Some(target) = node.either_field("left", "name") {
            self.bind(target, &value, uses_before, node.kind == "variable_declarator");
        }
        value
    }

    /// `text += chunk` is how a whole stream is gathered. Any other update gives an unknown value.
    fn update(&mut self, node: &Node) -> Value {
        let uses_before = self.machine.event_uses;
        let is_stream = |value: &Value| matches!(value, Value::EventText | Value::ChildOutput(_));
        let value = self.values_of_children(node).into_iter().find(is_stream).unwrap_or_default();
        if let Some(target) = node.named().next() {
            self.bind(target, &value, uses_before, false);
        }
        value
    }

    /// Whether this code is in the file that was started, and not in one that was imported.
    pub(super) fn is_in_main(&self, node: &Node) -> bool {
        node.spot.scope() == self.program.main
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

    fn identifier(&mut self, node: &Node) -> Value {
        match node.text() {
            "__name__" if self.is_in_main(node) => Value::text("__main__"),
            "__name__" => Value::text("module"),
            "__file__" | "__filename" => self.own_path(node),
            "__dirname" => paths::parent(&self.own_path(node)),
            "exports" if !self.is_python() => Value::Module(node.spot.scope()),
            HOLE_NAME | "self" | "cls" => Value::Unknown,
            name => self.machine.get(name).unwrap_or_else(|| Value::External(name.into())),
        }
    }

    fn string(&mut self, node: &Node) -> Value {
        let text = node.text();
        self.machine.note_text(text);
        let mut parts =
            node.named().filter(|part| !matches!(part.kind, "string_start" | "string_end"));
        let is_plain = !text.bytes().any(|byte| matches!(byte, b'\\' | b'{' | b'}'));
        if is_plain && !text.contains(HOLE_NAME) {
            return Value::text(parts.next().map_or("", |part| part.text()));
        }
        // Python's letters before the quote, such as `f` and `r`.
        let prefix = node.child("string_start").map_or("", |start| start.text());
        let mut pieces = Vec::new();
        for part in parts {
            if matches!(part.kind, "interpolation" | "template_substitution") {
                pieces.push(self.read_any(part.named().next()));
                continue;
            }
            let mut literal = part.text().replace(HOLE_NAME, HOLE_TEXT);
            if prefix.contains(['f', 'F']) {
                literal = literal.replace("{{", "{").replace("}}", "}");
            }
            if !prefix.contains(['r', 'R']) {
                literal = unescape(&literal);
            }
            pieces.push(Value::text(&literal));
        }
        match Value::concatenate(&pieces) {
            // Even if nothing else is known of it, it is a text.
            Value::Unknown => Value::Text(HOLE_TEXT.into()),
            text => text,
        }
    }

    fn list(&mut self, node: &Node) -> Value {
        let mut items = Vec::new();
        let mut has_unknown_start = false;
        for child in node.named() {
            if !matches!(child.kind, "list_splat" | "spread_element") {
                items.push(self.read(child));
            } else if let Value::List(spread) = self.read_all(child.named()) {
                items.extend(spread.iter().cloned());
            } else {
                // What comes before an unknown spread, such as a script's name, keeps its place.
                has_unknown_start |= items.is_empty();
                items.push(Value::Unknown);
            }
        }
        if has_unknown_start { Value::Unknown } else { Value::list(items) }
    }

    fn object(&mut self, node: &Node) -> Value {
        let mut fields = Vec::new();
        for entry in node.named() {
            match (entry.kind, entry.field("key")) {
                ("pair", Some(key)) => {
                    let key = if key.kind == "property_identifier" {
                        key.text().to_owned()
                    } else {
                        self.read(key).to_text().into_owned()
                    };
                    fields.push((key, self.read_field(entry, "value")));
                }
                ("method_definition", _) => {
                    let name = entry.field_text("name").to_owned();
                    fields.push((name, Value::Function(entry.clone())));
                }
                ("shorthand_property_identifier", _) => {
                    fields.push((entry.text().to_owned(), self.read(entry)));
                }
                // A spread, as in `{...defaults}` and `{**defaults}`.
                _ => match self.read_any(entry.named().next()) {
                    Value::Object(spread) => fields.extend(spread.iter().cloned()),
                    _ => fields.push((HOLE_TEXT.to_owned(), Value::Unknown)),
                },
            }
        }
        Value::object(fields)
    }
}

/// `[event.a, event.b]` is usually a list of places in which to look for one thing.
fn is_list_of_places(array: &Node) -> bool {
    array.named().count() > 1 && array.named().all(|item| item.kind.ends_with("_expression"))
}

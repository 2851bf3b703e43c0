//! Words, expansions, assignments and tests.

use std::ops::Range;

use crate::known::host_test;
use crate::launch::Word;
use crate::machine::{Boundary, Machine};
use crate::syntax::Node;
use crate::value::Value;

const PATH_VARIABLES: [&str; 3] =
    ["CLAUDE_PROJECT_DIR", "CLAUDE_PLUGIN_ROOT", "CLAUDE_PLUGIN_DATA"];

/// Removes the backslashes that stand before any of `special`, or before anything if that is `None`.
fn unescape(text: &str, special: Option<&str>) -> String {
    let (mut plain, mut chars) = (String::with_capacity(text.len()), text.chars().peekable());
    while let Some(c) = chars.next() {
        let is_escaped = |next: &char| {
            c == '\\' && (*next == '\n' || special.is_none_or(|it| it.contains(*next)))
        };
        match chars.next_if(is_escaped) {
            Some('\n') => {}
            next => plain.push(next.unwrap_or(c)),
        }
    }
    plain
}

/// Whether a regex has a group such as `(?:` or `(?i)`, which POSIX does not.
fn has_perl_group(pattern: &str) -> bool {
    let bare = pattern.replace("\\(", "");
    ["(?:", "(?!", "(?=", "(?<", "(?i)"].iter().any(|group| bare.contains(group))
}

impl Machine<'_> {
    /// The words of a command, which the shell splits where they are not quoted.
    pub(super) fn words<'n>(&mut self, nodes: impl Iterator<Item = &'n Node>) -> Vec<Word> {
        let mut words = Vec::new();
        for node in nodes {
            let value = self.word(node);
            if self.files.is_empty() {
                self.note_spelling(node, &value);
            }
            let word = |value: &Value| Word { value: value.clone(), spot: node.spot.clone() };
            match &value {
                Value::List(items) => words.extend(items.iter().map(word)),
                // `$RUNNER script.py`, where the variable holds `uv run`.
                Value::Text(text) if node.kind.ends_with("expansion") && !text.contains('/') => {
                    words.extend(text.split_whitespace().map(|part| word(&Value::text(part))));
                }
                // Where `"$@"` may have been rewritten, the arguments that are known are followed.
                Value::Either(all)
                    if let Some(Value::List(items)) =
                        all.iter().find(|it| matches!(it, Value::List(_))) =>
                {
                    words.extend(items.iter().map(word));
                }
                _ => words.push(word(&value)),
            }
        }
        words
    }

    /// Notes the path variables whose values these words paste, bare, into code for `eval` or `sh -c`.
    pub(super) fn note_pasted(&mut self, words: &[Word]) {
        for Word { spot, .. } in words.iter().filter(|_| self.files.is_empty()) {
            let text = spot.text();
            let (mut outer, mut inner, mut is_escaped) = (None, None, false);
            for (at, c) in text.char_indices() {
                let is_outer = !is_escaped && outer.is_none_or(|open| open == c);
                let quote = if is_outer { &mut outer } else { &mut inner };
                match c {
                    '"' | '\'' if quote.is_none() => *quote = Some(c),
                    '"' | '\'' if *quote == Some(c) => *quote = None,
                    '$' if text[at..].starts_with("$(") => break,
                    '$' if !is_escaped && outer != Some('\'') && inner.is_none() => {
                        let mut spellings = PATH_VARIABLES
                            .iter()
                            .flat_map(|name| [format!("${name}"), format!("${{{name}}}")]);
                        if let Some(name) = spellings.find(|it| text[at..].starts_with(it)) {
                            let start = spot.span.start + at;
                            let place = spot.at(start..start + name.len());
                            let is_bare = outer.is_none();
                            self.trace.unquoted.retain(|it| !is_bare || it.span != place.span);
                            self.trace.split_again.push(place);
                        }
                    }
                    _ => {}
                }
                is_escaped = c == '\\' && !is_escaped;
            }
        }
    }

    fn note_spelling(&mut self, node: &Node, value: &Value) {
        let parts =
            if node.kind == "concatenation" { &node.children } else { std::slice::from_ref(node) };
        for part in parts.iter().filter(|part| part.kind.ends_with("expansion")) {
            // `${DIR:+--dir x}` is meant to be split.
            if !part.field_text("operator").ends_with('+')
                && part
                    .child("variable_name")
                    .is_some_and(|name| PATH_VARIABLES.contains(&name.text()))
            {
                self.trace.unquoted.push(part.spot.clone());
            }
        }
        let separates =
            |after: &str| after.starts_with(|c: char| c.is_alphanumeric() || c == '.' || c == '_');
        if parts.iter().any(|part| {
            part.kind == "word"
                && part.text().replace("\\\\", "").split('\\').skip(1).any(separates)
        }) {
            self.trace.backslashed.push((node.spot.clone(), value.shown()));
        }
    }

    pub(super) fn word(&mut self, node: &Node) -> Value {
        let text = node.text();
        if node.named().next().is_none() && node.kind != "variable_name" {
            self.note_text(text);
        }
        self.step(|machine| match node.kind {
            "word" | "number" => match text.strip_prefix("~/") {
                Some(rest) => {
                    let home = machine.placeholder("HOME").map_or(Value::Unknown, Value::text);
                    Value::concatenate(&[
                        home,
                        Value::text("/"),
                        Value::text(&unescape(rest, None)),
                    ])
                }
                None => Value::text(&unescape(text, None)),
            },
            "raw_string" => {
                Value::text(text.get(1..text.len().saturating_sub(1)).unwrap_or_default())
            }
            "string" if text == "\"$@\"" => machine.get("@").unwrap_or_default(),
            "string" => {
                let span = &node.spot.span;
                machine.interpolate(node, span.start + 1..span.end.saturating_sub(1), "$`\\\"")
            }
            "concatenation" => {
                let pieces: Vec<_> = node.children.iter().map(|part| machine.word(part)).collect();
                Value::concatenate(&pieces)
            }
            "simple_expansion" | "expansion" => {
                machine.note_newer_bash(node);
                machine.expansion(node)
            }
            "command_substitution" => {
                let output = machine.capture(|machine| {
                    machine.substitution_status = machine.process(&node.spot, |machine| match node
                        .child("file_redirect")
                    {
                        Some(only) => machine.redirected(std::slice::from_ref(only), |it, _| {
                            it.cat_stdin(&node.spot)
                        }),
                        None => machine.sequence(&node.children),
                    });
                    Value::Unknown
                });
                output.map(|value| match value {
                    Value::Text(text) => Value::text(text.trim_end_matches('\n')),
                    _ => value.clone(),
                })
            }
            "process_substitution" => {
                machine.capture(|machine| {
                    machine.process(&node.spot, |it| it.sequence(&node.children))
                });
                Value::Unknown
            }
            "arithmetic_expansion" => machine.arithmetic(node),
            _ => {
                node.named().for_each(|child| _ = machine.word(child));
                Value::Unknown
            }
        })
    }

    /// The text of `span`, with the expansions among the node's children filled in.
    pub(super) fn interpolate(&mut self, node: &Node, span: Range<usize>, special: &str) -> Value {
        let (mut pieces, mut at) = (Vec::new(), span.start);
        let literal = |range| {
            Some(unescape(node.spot.source_text(range), Some(special))).filter(|it| !it.is_empty())
        };
        for child in node.named().filter(|child| !child.kind.ends_with("content")) {
            // The parser counts a space before an expansion as a part of it.
            let start = child.spot.span.end - child.text().trim_start().len();
            pieces.extend(literal(at..start).map(|text| Value::text(&text)));
            pieces.push(self.word(child));
            at = child.spot.span.end;
        }
        pieces.extend(literal(at..span.end).map(|text| Value::text(&text)));
        let text = Value::concatenate(&pieces);
        self.note_text(&text.shown());
        text
    }

    fn expansion(&mut self, node: &Node) -> Value {
        let Some(first) = node.named().next() else { return Value::Unknown };
        let name = if first.kind == "subscript" { first.field_text("name") } else { first.text() };
        let operator = node.field_text("operator");
        let is_default = matches!(operator, ":-" | "-" | ":=" | "=");
        if operator.ends_with('=') {
            self.trace.assigned.insert(name.to_owned());
        }
        if operator.is_empty() {
            self.note_required(name, &node.spot);
        }
        self.among_choices(|machine| {
            let value = machine.variable(name, node);
            let touches = machine.touches;
            let operands: Vec<_> = node
                .named()
                .skip(1)
                .map(|part| machine.as_second_choice(|it| it.word(part)))
                .collect();
            if is_default && machine.touches > touches {
                machine.trace.probed.insert(name.to_owned());
            }
            match (operator, &value) {
                ("", _) if first.kind != "subscript" || name == "BASH_SOURCE" => value,
                (_, Value::Text(text)) if is_default && text.is_empty() => {
                    Value::concatenate(&operands)
                }
                (":+" | "+", Value::Text(text)) if text.is_empty() => value,
                (_, Value::Text(_) | Value::Stdin | Value::Input(_))
                    if is_default || operator == ":?" =>
                {
                    value
                }
                (_, Value::Unknown) if is_default && matches!(operands[..], [Value::Stdin]) => {
                    Value::Stdin
                }
                ("%", Value::Text(path)) if node.text().ends_with("%/*}") => Value::text(
                    path.rsplit_once(std::path::is_separator).map_or(path, |(folder, _)| folder),
                ),
                _ => Value::Unknown,
            }
        })
    }

    fn variable(&mut self, name: &str, node: &Node) -> Value {
        match (name, name.parse::<usize>()) {
            ("BASH_SOURCE", _) => self
                .files
                .last()
                .map_or(Value::Unknown, |path| Value::text(&path.to_string_lossy())),
            ("PWD", _) => self.directory(),
            ("*", _) | (_, Ok(1..)) => match (self.get("@"), name.parse::<usize>()) {
                (Some(Value::List(items)), Ok(at)) => {
                    if items.is_empty()
                        && node.field("operator").is_none()
                        && !self.is_inside(Boundary::Function)
                    {
                        self.lacks_argument(&node.spot);
                    }
                    items.get(at - 1).cloned().unwrap_or(Value::text(""))
                }
                (Some(Value::List(items)), Err(_)) => {
                    Value::text(&items.iter().map(Value::shown).collect::<Vec<_>>().join(" "))
                }
                _ => Value::Unknown,
            },
            _ => self.get(name).unwrap_or_else(|| self.environment(name, &node.spot)),
        }
    }

    /// Arithmetic may assign to any variable that it names.
    pub(super) fn arithmetic(&mut self, node: &Node) -> Value {
        let touches = self.touches;
        let assigns = node.kind == "unset_command"
            || ["=", "++", "--"].iter().any(|it| node.text().contains(it));
        for name in node.text().split(|c: char| !c.is_alphanumeric() && c != '_') {
            if self.get(name).is_some() && assigns {
                self.set(name, Value::Unknown, touches);
            }
        }
        Value::Unknown
    }

    pub(super) fn assign(&mut self, node: &Node) -> Value {
        let is_local =
            ["local", "declare", "typeset"].iter().any(|word| node.child(word).is_some());
        let assignments = if node.kind == "variable_assignment" {
            std::slice::from_ref(node)
        } else {
            &node.children
        };
        self.substitution_status = Value::Unknown;
        for assignment in assignments.iter().filter(|it| it.kind.starts_with("variable_")) {
            let name = assignment.field("name").unwrap_or(assignment);
            let name = name.field("name").unwrap_or(name).text();
            let touches = self.touches;
            let value = assignment.field("value").map_or(Value::text(""), |value| self.word(value));
            if is_local {
                self.declare(name);
            }
            match (assignment.child("="), assignment.child("+=")) {
                (None, None) if !is_local => {}
                (_, None) => {
                    self.set(name, self.possible_status(&value, &assignment.spot), touches)
                }
                _ => self.set(name, Value::Unknown, touches),
            }
        }
        // `local` and `export` have a status of their own.
        let status = std::mem::take(&mut self.substitution_status);
        if node.kind == "variable_assignment" { status } else { Value::Unknown }
    }

    /// Reads `[ ... ]` or a part of it. Gives whether it holds, if that is known.
    pub(super) fn test(&mut self, node: &Node) -> Option<bool> {
        let operator = match node.kind {
            "list" => node.children.get(1).map_or("", |it| it.kind),
            "negated_command" => "!",
            _ => node.field_text("operator"),
        };
        let operands: Vec<_> = node.apart_from("operator").collect();
        match (node.kind, operator, &operands[..]) {
            ("test_command" | "parenthesized_expression", _, [inner]) => self.test(inner),
            ("unary_expression" | "negated_command", "!", [inner]) => {
                self.test(inner).map(|holds| !holds)
            }
            // A hook has no terminal.
            ("unary_expression", "-t", _) => Some(false),
            ("unary_expression", _, [operand]) => {
                if operator == "-v" {
                    self.trace.newer_bash.push(("[[ -v NAME ]]", node.spot.clone()));
                }
                let value = self.word(operand);
                self.probe(&value);
                if matches!(operator, "-f" | "-e") {
                    self.trace.sought_files.insert(operand.text().replace('"', ""));
                }
                if matches!(operator, "-e" | "-f" | "-r" | "-s") && self.is_known_absent(&value) {
                    return Some(false);
                }
                let is_set = Value::truth(&value).filter(|_| matches!(value, Value::Text(_)));
                is_set
                    .filter(|_| matches!(operator, "-n" | "-z"))
                    .map(|is_set| is_set == (operator == "-n"))
            }
            ("binary_expression" | "list", "&&" | "||" | "-a" | "-o", [left, right]) => {
                let (left, right, is_or) =
                    (self.test(left), self.test(right), matches!(operator, "||" | "-o"));
                if left == Some(is_or) || right == Some(is_or) {
                    Some(is_or)
                } else {
                    left.and(right)
                }
            }
            ("binary_expression", "=" | "==" | "!=", [left, right]) => {
                let subject = left.text();
                let (bare, touches) = (Value::text(right.text()), self.touches);
                let (left, value) = (self.word(left), self.word(right));
                let right = if right.kind == "extglob_pattern" { bare } else { value };
                self.compare_stop_flag(&left, &right, touches, &node.spot);
                let right = right.known().filter(|text| !text.contains(['*', '?', '[', '(']))?;
                let is_equal = left.known().map(|it| it == right);
                Some(is_equal.or_else(|| host_test(subject, right))? == (operator != "!="))
            }
            ("binary_expression", "=~", [left, right]) => {
                self.word(left);
                let pattern = self.word(right).shown();
                let is_bare = !right.text().starts_with(['"', '\'']);
                if is_bare && has_perl_group(&format!("{pattern} {}", right.text())) {
                    self.trace.bad_patterns.push(right.spot.clone());
                }
                None
            }
            _ => {
                self.word(node);
                None
            }
        }
    }

    pub(super) fn directory(&self) -> Value {
        Value::text(self.flow.directory.as_deref().unwrap_or("."))
    }

    pub(crate) fn probe(&mut self, value: &Value) {
        self.trace.probed.insert(value.shown().trim_start_matches("./").to_owned());
    }
}

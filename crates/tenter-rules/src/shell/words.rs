//! Resolves one word: its quotes, escapes and expansions.

use tree_sitter::Node;

use super::variables::{Binding, is_set_by_shell};
use super::walk::{Scope, Walker, children};
use super::{Opacity, Word};

impl<'t> Walker<'t> {
    /// Looks for characters that shells and parsers read in different ways.
    pub(super) fn check_spelling(&mut self) {
        let is_odd = |c: char| {
            (c.is_control() || c.is_whitespace() || c == '\u{200b}' || c == '\u{feff}')
                && !" \t\n".contains(c)
        };
        if self.source.contains(is_odd)
            || self.source.contains("\\ ")
            || self.source.contains("\\\t")
        {
            self.give_up(Opacity::Spelling);
        }
        if self.source.contains("\\`") && self.source.replace("\\`", "").contains('`') {
            self.lose_track(Opacity::Substitution);
        }
        self.script.is_elaborate |= self.source.contains('\n') || self.source.ends_with(';');
    }

    pub(super) fn word(&mut self, node: Node<'t>, scope: Scope) -> Word {
        let node = if node.kind() == "command_name" { node.child(0).unwrap_or(node) } else { node };
        let mut word = Word { raw: self.text(node).to_owned(), ..Word::default() };
        let parts: Vec<Node> =
            if node.kind() == "concatenation" { children(node).collect() } else { vec![node] };
        let mut unquoted = String::new();
        for part in parts {
            let text = self.text(part);
            match part.kind() {
                "word" | "number" if part.child_count() == 0 => {
                    unquoted.push_str(text);
                    push_unquoted(&mut word, text);
                }
                "raw_string" => word.text.push_str(text.get(1..text.len() - 1).unwrap_or_default()),
                "string" => self.quoted(part, &mut word, scope),
                "simple_expansion" => match self.binding(text) {
                    Binding::Text(value)
                        if !value.is_empty()
                            && !value.contains([' ', '\t', '\n', '*', '?', '[']) =>
                    {
                        word.text.push_str(&value);
                    }
                    _ => self.unreadable(part, &mut word, scope),
                },
                "arithmetic_expansion" if is_constant(text) => word.text.push_str(text),
                _ => self.unreadable(part, &mut word, scope),
            }
        }
        let is_ordinary = |c: char| c.is_ascii_alphanumeric() || "-_./:,=@%+*?^~\\;()".contains(c);
        self.script.is_elaborate |= unquoted.starts_with('~') || !unquoted.chars().all(is_ordinary);
        if unquoted.contains('{') && (unquoted.contains(',') || unquoted.contains("..")) {
            self.give_up(Opacity::BraceExpansion);
        }
        if word.raw.contains("~[") {
            self.give_up(Opacity::Spelling);
        }
        // In zsh, `=name` is the path of a program.
        if word
            .raw
            .strip_prefix('=')
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
        {
            self.give_up(Opacity::Spelling);
        }
        word
    }

    fn quoted(&mut self, node: Node<'t>, word: &mut Word, scope: Scope) {
        let expansions =
            children(node).filter(|part| part.is_named() && part.kind() != "string_content");
        let (start, end) = (node.start_byte() + 1, node.end_byte() - 1);
        let mut at = start;
        for part in expansions {
            // The grammar counts blanks before an expansion as part of it.
            let text = self.text(part).trim_start();
            let part_start = part.end_byte() - text.len();
            push_quoted(word, self.source.get(at..part_start).unwrap_or_default());
            at = part.end_byte();
            // The client accepts an unknown value only as part of a longer text.
            let is_alone = (part_start == start && at == end) || word.text == "-";
            let is_vouched = match part.kind() {
                "simple_expansion" => match self.binding(text) {
                    Binding::Text(value) => {
                        word.text.push_str(&value);
                        continue;
                    }
                    Binding::Output => !is_alone,
                    Binding::Unknown => false,
                },
                "command_substitution" => match self.literal_cat(part) {
                    Some(body) => {
                        self.push_cat_output(word, body, node);
                        continue;
                    }
                    None if is_alone => false,
                    None => {
                        self.substitution(part, scope);
                        true
                    }
                },
                "arithmetic_expansion" => is_constant(text),
                _ => false,
            };
            if is_vouched {
                word.is_dynamic = true;
                word.text.push_str("$_");
            } else {
                self.unreadable(part, word, scope);
            }
        }
        push_quoted(word, self.source.get(at..end).unwrap_or_default());
    }

    fn binding(&mut self, expansion: &str) -> Binding {
        self.script.is_elaborate = true;
        match expansion.trim_start().get(1..).unwrap_or_default() {
            _ if !self.resolves_variables => Binding::Unknown,
            name if self.variables.contains_key(name) => self.variables[name].clone(),
            "HOME" => Binding::Text(self.home.to_owned()),
            name if is_set_by_shell(name) => Binding::Output,
            _ => Binding::Unknown,
        }
    }

    /// The text of `$(cat <<'END' ... END)`, the usual way to pass a commit message.
    fn literal_cat(&self, substitution: Node) -> Option<&'t str> {
        let statement =
            substitution.named_child(0).filter(|_| substitution.named_child_count() == 1)?;
        let [command, redirect] = children(statement).collect::<Vec<_>>()[..] else {
            return None;
        };
        let is_literal = statement.kind() == "redirected_statement"
            && self.text(command) == "cat"
            && redirect.kind() == "heredoc_redirect"
            && self.is_literal_here_document(redirect);
        let body = children(redirect).find(|part| part.kind() == "heredoc_body");
        is_literal.then(|| body.map_or("", |body| self.text(body).trim_end()))
    }

    /// The client drops a text of several lines, and trusts a single line only as an option's value.
    fn push_cat_output(&mut self, word: &mut Word, body: &str, string: Node) {
        word.is_dynamic = true;
        if body.contains('\n') {
            return;
        }
        word.text.push_str(body);
        let before = self
            .source
            .get(..string.start_byte())
            .and_then(|text| text.split_whitespace().next_back());
        if body.starts_with('-') || !before.is_some_and(|text| text.starts_with('-')) {
            self.script.doubt = Some("an argument comes from a here-document");
        }
    }

    /// Keeps a part as it was typed, and goes on to any commands inside it.
    fn unreadable(&mut self, part: Node<'t>, word: &mut Word, scope: Scope) {
        self.give_up(match part.kind() {
            "command_substitution" => Opacity::Substitution,
            "process_substitution" => Opacity::ProcessSubstitution,
            "simple_expansion" | "expansion" => Opacity::Variable,
            "arithmetic_expansion" => Opacity::Arithmetic,
            "brace_expression" => Opacity::BraceExpansion,
            "array" => Opacity::Assignment,
            _ => Opacity::Spelling,
        });
        word.text.push_str(self.text(part).trim_start());
        word.is_dynamic = true;
        if part.kind() != "simple_expansion" {
            self.descend(part, scope.nested());
        }
    }
}

fn is_constant(arithmetic: &str) -> bool {
    arithmetic.bytes().skip(1).all(|b| b.is_ascii_digit() || b" ()+-*/%".contains(&b))
}

fn push_unquoted(word: &mut Word, text: &str) {
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        word.is_glob |= matches!(c, '*' | '?' | '[');
        word.text.extend(if c == '\\' { chars.next() } else { Some(c) });
    }
}

fn push_quoted(word: &mut Word, text: &str) {
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let escaped = chars.next_if(|next| c == '\\' && "$`\"\\\n".contains(*next));
        if escaped != Some('\n') {
            word.text.push(escaped.unwrap_or(c));
        }
    }
}

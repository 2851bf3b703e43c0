//! Resolves one word: its quotes, escapes and expansions.

use tree_sitter::Node;

use super::spelling::looks_like_brace_pattern;
use super::variables::{Binding, is_set_by_shell};
use super::walk::{Scope, Walker, children};
use super::{Opacity, Word};

/// Stands in a word's text for a value that Claude Code accepts without knowing it.
const UNKNOWN_PART: &str = "$_";

impl<'t> Walker<'t> {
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
        let is_one_string = matches!(node.kind(), "string" | "raw_string");
        let opens_list =
            unquoted.contains('{') && (unquoted.contains(',') || unquoted.contains(".."));
        if opens_list || (!is_one_string && looks_like_brace_pattern(&word.raw)) {
            self.give_up(Opacity::BraceExpansion);
        }
        if word.is_dynamic && looks_like_an_option(&word.text) {
            self.give_up(Opacity::Substitution);
            if !is_one_string && word.text.contains(UNKNOWN_PART) {
                self.give_up(Opacity::Spelling);
            }
        }
        word
    }

    fn quoted(&mut self, node: Node<'t>, word: &mut Word, scope: Scope) {
        let expansions =
            children(node).filter(|part| part.is_named() && part.kind() != "string_content");
        let (start, end) = (node.start_byte() + 1, node.end_byte() - 1);
        let expansions: Vec<Node> = expansions.collect();
        // The grammar counts blanks before an expansion as part of it.
        let own_text = |part: &Node| self.text(*part).trim_start();
        let unknown = expansions.iter().map(own_text).filter(|text| *text != "$HOME");
        let literal_bytes = (end - start).saturating_sub(unknown.map(str::len).sum());
        // Claude Code accepts an unknown value only as part of a longer text.
        let has_text = literal_bytes > 1;
        let mut at = start;
        for part in expansions {
            let text = self.text(part).trim_start();
            let part_start = part.end_byte() - text.len();
            push_quoted(word, self.source.get(at..part_start).unwrap_or_default());
            at = part.end_byte();
            let is_accepted = match part.kind() {
                "simple_expansion" => match self.binding(text) {
                    Binding::Text(value) => {
                        word.text.push_str(&value);
                        continue;
                    }
                    Binding::Output | Binding::OutputBeforePipe => has_text,
                    Binding::PartlyText => true,
                    Binding::Unknown => false,
                },
                "command_substitution" => match self.literal_cat(part) {
                    Some(body) => {
                        self.push_cat_output(word, body, node);
                        continue;
                    }
                    None if has_text => {
                        self.inner_shell(part, scope);
                        true
                    }
                    None => false,
                },
                "arithmetic_expansion" => has_text && is_constant(text),
                _ => false,
            };
            if is_accepted {
                word.is_dynamic = true;
                word.text.push_str(UNKNOWN_PART);
            } else {
                self.unreadable(part, word, scope);
            }
        }
        push_quoted(word, self.source.get(at..end).unwrap_or_default());
    }

    pub(super) fn binding(&mut self, expansion: &str) -> Binding {
        let name = expansion.trim_start().get(1..).unwrap_or_default();
        if !self.resolves_variables {
            return Binding::Unknown;
        }
        match self.variables.get(name).cloned() {
            Some(own @ (Binding::Text(_) | Binding::OutputBeforePipe)) => {
                self.script.obstacle = Some("a variable that it sets itself");
                own
            }
            Some(own) => own,
            None if name == "HOME" => Binding::Text(self.folders.home.to_owned()),
            None if name == "!" => {
                self.script.obstacle = Some("`$!`");
                Binding::Output
            }
            None if is_set_by_shell(name) => Binding::Output,
            None => Binding::Unknown,
        }
    }

    /// The text of `$(cat <<'END' ... END)`, the usual way to pass a commit message.
    fn literal_cat(&self, substitution: Node) -> Option<&'t str> {
        if substitution.named_child_count() != 1 {
            return None;
        }
        let statement = substitution.named_child(0)?;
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

    /// Claude Code drops a text of several lines, and trusts a single line only as an option's
    /// value.
    fn push_cat_output(&mut self, word: &mut Word, body: &str, string: Node) {
        if body.contains('\n') {
            word.is_dynamic = true;
            return;
        }
        word.text.push_str(body);
        let before = self
            .source
            .get(..string.start_byte())
            .and_then(|text| text.split_whitespace().next_back());
        if body.starts_with('-') || !before.is_some_and(|text| text.starts_with('-')) {
            self.script.obstacle = Some("an argument from a here-document of one line");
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

/// True for `-a` or `--all`, and false for `----` or `->`.
fn looks_like_an_option(text: &str) -> bool {
    let name = text.strip_prefix("--").or(text.strip_prefix('-'));
    name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphanumeric()))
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

//! Mistakes of quoting in the hook's own command, which break it on a path with a space or on Windows.
//!
//! Scripts are left alone here, because a shell linter does that job better.

use crate::Spot;
use crate::command_line::Word;
use crate::launch::PATH_VARIABLES;
use crate::machine::Machine;
use crate::syntax::Node;
use crate::value::Value;

impl Machine<'_> {
    /// Notes the path variables and the backslashes that a word of the command has outside quotes.
    pub(super) fn note_unquoted_parts(&mut self, word: &Node, value: &Value) {
        let parts =
            if word.kind == "concatenation" { &word.children } else { std::slice::from_ref(word) };
        for part in parts.iter().filter(|part| is_path_variable(part)) {
            self.trace.unquoted.push(part.spot.clone());
        }
        if parts.iter().any(|part| part.kind == "word" && has_windows_separator(part.text())) {
            self.trace.backslashed.push((word.spot.clone(), value.to_text().into_owned()));
        }
    }

    /// Notes the path variables whose values these words paste, bare, into code for `eval` or
    /// `sh -c`. The second shell splits them, whatever quotes the first one saw.
    pub(super) fn note_paths_split_again(&mut self, code: &[Word]) {
        if !self.is_in_command() {
            return;
        }
        for word in code {
            for variable in path_variables_pasted_bare(&word.spot) {
                // One finding for the place is enough.
                if !variable.is_quoted_for_first_shell {
                    self.trace.unquoted.retain(|other| other.span != variable.spot.span);
                }
                self.trace.split_again.push(variable.spot);
            }
        }
    }
}

fn is_path_variable(part: &Node) -> bool {
    // `${DIR:+--dir x}` is meant to be split.
    part.kind.ends_with("expansion")
        && !part.field_text("operator").ends_with('+')
        && part.child("variable_name").is_some_and(|name| PATH_VARIABLES.contains(&name.text()))
}

/// Whether a single backslash stands before a name, where the shell would drop it.
fn has_windows_separator(word: &str) -> bool {
    let starts_a_name =
        |after: &str| after.starts_with(|c: char| c.is_alphanumeric() || c == '.' || c == '_');
    word.replace("\\\\", "").split('\\').skip(1).any(starts_a_name)
}

struct PastedVariable {
    spot: Spot,
    is_quoted_for_first_shell: bool,
}

/// The path variables in a word that the first shell expands and the second finds outside quotes.
fn path_variables_pasted_bare(word: &Spot) -> Vec<PastedVariable> {
    let text = word.text();
    let mut found = Vec::new();
    // The quote that is open for the first shell, and the one that will be open for the second.
    let (mut outer_quote, mut inner_quote) = (None, None);
    let mut is_escaped = false;
    for (at, c) in text.char_indices() {
        match c {
            '"' | '\'' => {
                let is_outer = !is_escaped && outer_quote.is_none_or(|open| open == c);
                let quote = if is_outer { &mut outer_quote } else { &mut inner_quote };
                if quote.is_none() {
                    *quote = Some(c);
                } else if *quote == Some(c) {
                    *quote = None;
                }
            }
            // Quotes start afresh in a command substitution, which is not followed.
            '$' if text[at..].starts_with("$(") => break,
            '$' if !is_escaped && outer_quote != Some('\'') && inner_quote.is_none() => {
                if let Some(length) = length_of_path_variable(&text[at..]) {
                    let start = word.span.start + at;
                    found.push(PastedVariable {
                        spot: word.at(start..start + length),
                        is_quoted_for_first_shell: outer_quote.is_some(),
                    });
                }
            }
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    found
}

/// The length of the `$NAME` or `${NAME}` that `text` starts with, if it is a path variable.
fn length_of_path_variable(text: &str) -> Option<usize> {
    let spellings = |name| [format!("${name}"), format!("${{{name}}}")];
    let mut all = PATH_VARIABLES.into_iter().flat_map(spellings);
    all.find(|spelling| text.starts_with(spelling)).map(|spelling| spelling.len())
}

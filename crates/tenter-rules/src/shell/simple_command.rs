//! Collects one command's assignments and words.

use tree_sitter::Node;

use super::variables::Binding;
use super::walk::{Scope, Walker, children};
use super::{Command, Opacity, Word};

impl<'t> Walker<'t> {
    pub(super) fn command(&mut self, node: Node<'t>, scope: Scope) {
        let (mut assignments, mut words) = (Vec::new(), Vec::new());
        let mut last_word_end = None;
        for child in children(node) {
            match child.kind() {
                "variable_assignment" => {
                    if self.text(child).starts_with("IFS=") {
                        self.give_up(Opacity::Assignment);
                    }
                    self.value(child, scope);
                    assignments.push(self.text(child).to_owned());
                }
                "file_redirect" | "herestring_redirect" => self.pending.push((child, scope)),
                "subshell" => {
                    self.give_up(Opacity::Compound);
                    self.pending.push((child, scope));
                }
                "comment" => {}
                _ => {
                    let gap =
                        last_word_end.and_then(|end| self.source.get(end..child.start_byte()));
                    match gap.map(|gap| gap.replace("\\\n", "")) {
                        // After a long pipeline, the grammar can run two lines together.
                        Some(gap) if gap.contains('\n') => {
                            self.end_command(
                                std::mem::take(&mut assignments),
                                std::mem::take(&mut words),
                            );
                        }
                        // The grammar also splits some words that the shell joins.
                        Some(gap) if gap.is_empty() || gap.contains('\\') => {
                            self.give_up(Opacity::Spelling);
                        }
                        _ => {}
                    }
                    last_word_end = Some(child.end_byte());
                    self.push_words(child, &mut words, scope);
                }
            }
        }
        if words.first().is_some_and(|name| name.text == "read") {
            for variable in children(node).skip(1) {
                self.variables.insert(self.text(variable), Binding::Output);
            }
        }
        self.end_command(assignments, words);
    }

    fn push_words(&mut self, node: Node<'t>, words: &mut Vec<Word>, scope: Scope) {
        let text = self.text(node);
        match node.kind() {
            // The grammar reads `== a` as in a test, even among a command's arguments.
            "==" | "=~" | "regex" if !text.contains(['$', '`', ';', '&', '|', '<', '>', '\n']) => {
                words.extend(text.split_whitespace().map(Word::literal));
            }
            _ => words.push(self.word(node, scope)),
        }
    }

    fn end_command(&mut self, assignments: Vec<String>, words: Vec<Word>) {
        match &words[..] {
            [name, ..] if name.is_dynamic => self.give_up(Opacity::Variable),
            [name, ..] if name.raw == "export" && !assignments.is_empty() => {
                self.give_up(Opacity::Assignment);
            }
            // After `time` or `!`, the grammar takes a group's brace for a word.
            [name, ..] if name.raw == "{" => self.give_up_on_hidden_commands(Opacity::Compound),
            [name, next, ..] if name.raw == "time" && next.raw == "{" => {
                self.give_up_on_hidden_commands(Opacity::Compound);
            }
            // It also takes the end of a block that never began for a program.
            [name, ..] if ends_a_block(&name.raw) || name.raw.starts_with('[') => {
                self.give_up(Opacity::Spelling);
            }
            _ => {}
        }
        if words.iter().any(|word| word.raw == "=") {
            self.give_up(Opacity::Spelling);
        }
        self.script.commands.push(Command::new(assignments, words));
    }
}

fn ends_a_block(word: &str) -> bool {
    matches!(word, "then" | "elif" | "else" | "fi" | "do" | "done" | "esac" | "}")
}

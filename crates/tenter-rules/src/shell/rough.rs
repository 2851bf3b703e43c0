//! Splits text that is not parsed, so that deny rules still find the commands in plain view.

use super::variables::is_name;
use super::{Command, Opacity, Script, Word};

/// Beyond this many words the rest is left unread, which bounds the memory used.
const MAX_WORDS: usize = 20_000;

#[derive(Default)]
struct Splitter {
    commands: Vec<Command>,
    words: Vec<Word>,
    word: Word,
    word_count: usize,
}

/// The commands up to the first here-document or unclosed quote.
pub(super) fn split(source: &str, opacity: Opacity) -> Script {
    let mut splitter = Splitter::default();
    let mut chars = source.chars().peekable();
    let mut quote = None;
    while splitter.word_count < MAX_WORDS
        && let Some(c) = chars.next()
    {
        match (quote, c) {
            (None | Some('"'), '\\') => {
                if let Some(escaped) = chars.next().filter(|escaped| *escaped != '\n') {
                    splitter.word.raw.push(c);
                    splitter.push(escaped);
                }
            }
            (None, '\'' | '"') => {
                quote = Some(c);
                splitter.word.raw.push(c);
            }
            (Some(open), _) if open == c => {
                quote = None;
                splitter.word.raw.push(c);
            }
            (None, '<') if chars.peek() == Some(&'<') => break,
            (None, '#') if splitter.word.raw.is_empty() => {
                while chars.next_if(|c| *c != '\n').is_some() {}
            }
            (None, ';' | '&' | '|' | '\n' | '(' | ')' | '`') => splitter.end_command(),
            (None, ' ' | '\t') => splitter.end_word(),
            _ => splitter.push(c),
        }
    }
    splitter.end_command();
    Script {
        commands: splitter.commands,
        opacity: Some(opacity),
        is_rough: true,
        ..Script::default()
    }
}

impl Splitter {
    fn push(&mut self, c: char) {
        self.word.raw.push(c);
        self.word.text.push(c);
    }

    fn end_word(&mut self) {
        if !self.word.raw.is_empty() {
            self.word_count += 1;
            self.words.push(std::mem::take(&mut self.word));
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        let is_assignment =
            |word: &&Word| word.raw.split_once('=').is_some_and(|(name, _)| is_name(name));
        let count = self.words.iter().take_while(is_assignment).count();
        let assignments = self.words.drain(..count).map(|word| word.raw).collect();
        if !self.words.is_empty() {
            self.commands.push(Command::new(assignments, std::mem::take(&mut self.words)));
        }
    }
}

//! One simple command, and the ways in which patterns see it.

use super::variables::is_safe_assignment;
use super::wrappers::{self, Layer, MAX_WRAPPERS, Trust};

/// One word of a command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Word {
    /// As it was typed.
    pub(crate) raw: String,
    /// Without quotes and escapes. What is not known stays as it was typed.
    pub(crate) text: String,
    /// It holds an unquoted wildcard.
    pub(crate) is_glob: bool,
    /// Part of it is known only when the command runs.
    pub(crate) is_dynamic: bool,
}

impl Word {
    pub(crate) fn literal(text: &str) -> Self {
        Self { raw: text.to_owned(), text: text.to_owned(), ..Self::default() }
    }
}

/// A program and its arguments, without redirections.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Command {
    /// The leading `NAME=value` words, as they were typed.
    pub(crate) assignments: Vec<String>,
    pub(crate) words: Vec<Word>,
    /// The texts that conditions test: as typed, as resolved, and inside each wrapper.
    pub(crate) spellings: Vec<String>,
    layers: Vec<Layer>,
}

impl Command {
    pub(super) fn new(assignments: Vec<String>, words: Vec<Word>) -> Self {
        let layers = wrappers::find_layers(&words);
        let mut command = Self { assignments, words, spellings: Vec::new(), layers };
        let mut spellings = vec![command.typed()];
        for words in command.levels() {
            spellings.push(join(words, |word| &word.raw));
            spellings.push(join(words, |word| &word.text));
        }
        spellings.extend(command.layers.iter().filter_map(|layer| layer.script.clone()));
        spellings.dedup();
        command.spellings = spellings;
        command
    }

    /// A command of a shell in which Claude Code knows no wrappers.
    pub(super) fn with_spellings(words: Vec<Word>, spellings: Vec<String>) -> Self {
        Self { assignments: Vec::new(), words, spellings, layers: Vec::new() }
    }

    /// The command as it was typed, with single spaces.
    pub(crate) fn typed(&self) -> String {
        let words = self.words.iter().map(|word| word.raw.as_str());
        self.assignments.iter().map(String::as_str).chain(words).collect::<Vec<_>>().join(" ")
    }

    /// The words, then those inside each wrapper in turn.
    pub(crate) fn levels(&self) -> impl Iterator<Item = &[Word]> {
        std::iter::once(0)
            .chain(self.layers.iter().map(|layer| layer.start))
            .map(|start| &self.words[start..])
    }

    fn inside(&self, passes: impl Fn(Trust) -> bool) -> &[Word] {
        let passed = self.layers.iter().take_while(|layer| passes(layer.trust));
        &self.words[passed.last().map_or(0, |layer| layer.start)..]
    }

    /// The command inside the wrappers that change nothing about it.
    pub(crate) fn unwrapped(&self) -> &[Word] {
        self.inside(|trust| trust == Trust::Harmless)
    }

    /// The command whose paths Claude Code checks.
    pub(crate) fn path_checked_words(&self) -> &[Word] {
        self.inside(|trust| matches!(trust, Trust::Harmless | Trust::Environment))
    }

    /// What `xargs` without options runs.
    pub(crate) fn run_by_xargs(&self) -> Option<&[Word]> {
        let layer = self.layers.iter().find(|layer| layer.trust != Trust::Harmless)?;
        (layer.trust == Trust::BareXargs).then(|| &self.words[layer.start..])
    }

    /// The texts that deny and ask rules test besides the spellings: `/bin/rm x` as `rm x`, and on
    /// Windows `rm.exe x` too.
    pub(crate) fn by_bare_names(&self, is_on_windows: bool) -> impl Iterator<Item = String> {
        self.levels().filter_map(move |words| {
            let program = words.first()?.text.as_str();
            let name = program.rsplit(|c| c == '/' || (is_on_windows && c == '\\')).next()?;
            let name = if is_on_windows { without_exe(name) } else { name };
            (name != program).then(|| with_arguments(name, &words[1..], |word| &word.text))
        })
    }

    /// The texts that allow rules test. Only the program's name loses its quotes.
    pub(crate) fn allowable(&self, through_xargs: bool) -> Vec<String> {
        let mut texts = vec![self.typed()];
        if self.assignments.iter().all(|assignment| is_safe_assignment(assignment)) {
            let under_xargs = if through_xargs { self.run_by_xargs() } else { None };
            let levels = [Some(&self.words[..]), Some(self.unwrapped()), under_xargs];
            let parts = levels.into_iter().flatten().filter_map(<[Word]>::split_first);
            texts.extend(
                parts.map(|(name, rest)| with_arguments(&name.text, rest, |word| &word.raw)),
            );
        }
        texts.dedup();
        texts
    }

    pub(super) fn is_wrapped_too_deeply(&self) -> bool {
        self.layers.len() > MAX_WRAPPERS
    }
}

pub(super) fn without_exe(name: &str) -> &str {
    match name.rsplit_once('.') {
        Some((stem, suffix)) if suffix.eq_ignore_ascii_case("exe") => stem,
        _ => name,
    }
}

pub(super) fn join(words: &[Word], part: fn(&Word) -> &String) -> String {
    words
        .split_first()
        .map_or_else(String::new, |(name, rest)| with_arguments(part(name), rest, part))
}

fn with_arguments(name: &str, arguments: &[Word], part: fn(&Word) -> &String) -> String {
    let mut text = name.to_owned();
    text.extend(arguments.iter().flat_map(|word| [" ", part(word)]));
    text
}

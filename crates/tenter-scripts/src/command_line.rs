//! The words of a command line, and what the names of programs and files say about their language.

use crate::Spot;
use crate::syntax::Language;
use crate::value::Value;

/// Options of wrappers and interpreters that take the next word as their value.
#[rustfmt::skip]
const OPTIONS_WITH_VALUES: &[&str] = &[
    "--with", "--with-requirements", "--python", "--project", "--directory", "--group", "--extra",
    "--env-file", "--package", "--require", "--import", "--loader", "--config", "--cwd", "--signal",
    "-W", "-X", "-o", "-r", "-p",
];

/// One word of a command line.
#[derive(Clone)]
pub(crate) struct Word {
    pub(crate) value: Value,
    pub(crate) spot: Spot,
}

impl Word {
    pub(crate) fn is(&self, text: &str) -> bool {
        matches!(&self.value, Value::Text(own) if **own == *text)
    }

    pub(crate) fn is_any(&self, texts: &[&str]) -> bool {
        texts.iter().any(|text| self.is(text))
    }

    /// As it is written, without its double quotes.
    pub(crate) fn spelling(&self) -> String {
        self.spot.text().replace('"', "")
    }

    pub(crate) fn is_option(&self) -> bool {
        self.value.to_text().starts_with('-')
    }

    /// Whether its name ends as a script's does.
    pub(crate) fn is_script(&self) -> bool {
        language_of_file(&self.value.to_text()).is_some()
    }
}

pub(crate) fn language_of_program(name: &str) -> Option<Language> {
    let without_version = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
    match without_version {
        "sh" | "bash" | "dash" | "zsh" | "ksh" => Some(Language::Shell),
        "python" | "py" | "pypy" | "uv" => Some(Language::Python),
        "node" | "nodejs" | "bun" | "deno" | "tsx" | "ts-node" => Some(Language::JavaScript),
        _ => None,
    }
}

pub(crate) fn language_of_file(name: &str) -> Option<Language> {
    let (_, extension) = name.rsplit_once('.')?;
    match extension {
        "sh" | "bash" => Some(Language::Shell),
        "py" => Some(Language::Python),
        "js" | "mjs" | "cjs" | "ts" | "mts" | "cts" => Some(Language::JavaScript),
        _ => None,
    }
}

pub(crate) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The words that are left after the leading options and their values.
pub(crate) fn operands(mut words: &[Word]) -> &[Word] {
    while let Some(option) = words.first().filter(|word| word.is_option()) {
        let skipped = if option.is_any(OPTIONS_WITH_VALUES) { 2 } else { 1 };
        words = words.get(skipped..).unwrap_or_default();
    }
    words
}

//! Rewriting the paths in an entry as if its session had been in another folder. Replays use this
//! to run a past session in a copy of the project.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Entry, Happening};

/// The replacement of one folder by another.
#[derive(Clone, Debug)]
pub struct Move {
    /// The folder to replace.
    pub from: String,
    /// The folder to name in its place.
    pub to: String,
}

impl Move {
    /// The move that undoes this one.
    #[must_use]
    pub fn back(&self) -> Self {
        Self { from: self.to.clone(), to: self.from.clone() }
    }

    /// Text with each path that starts at the folder moved.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        replace(text, &self.from, &self.to)
    }

    /// The same, inside the strings of a JSON text.
    pub fn json<'a>(&self, json: &'a str) -> Cow<'a, str> {
        let [from, to] = [&self.from, &self.to].map(|path| serde_json::json!(path).to_string());
        replace(json, &from[1..from.len() - 1], &to[1..to.len() - 1])
    }

    /// An entry with its directories and its call moved.
    pub fn entry(&self, mut entry: Entry) -> Entry {
        let setting = Arc::make_mut(&mut entry.setting);
        for folder in [&mut setting.start, &mut setting.cwd] {
            *folder = self.text(folder).into_owned();
        }
        if let Happening::Call(call) = &mut entry.happening {
            for json in [&mut call.input].into_iter().chain(&mut call.response) {
                *json = self.json(json).into_owned();
            }
        }
        entry
    }
}

fn replace<'a>(text: &'a str, from: &str, to: &str) -> Cow<'a, str> {
    if from.is_empty() {
        return text.into();
    }
    let is_in_name = |c: char| c.is_alphanumeric() || "._-~".contains(c);
    let (mut moved, mut done) = (String::new(), 0);
    for (at, _) in text.match_indices(from) {
        let (before, end) = (&text[..at], at + from.len());
        let begins = !before.ends_with(is_in_name) || before.ends_with("\\n");
        if begins && !text[end..].starts_with(is_in_name) {
            moved.extend([&text[done..at], to]);
            done = end;
        }
    }
    if done == 0 { text.into() } else { (moved + &text[done..]).into() }
}

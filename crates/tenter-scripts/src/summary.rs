//! The questions that tools ask of a trace.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use serde_json::Value;

use crate::{Exit, HOLE, Script, Trace, Write};

impl Trace {
    /// The script that does the hook's work, behind any launchers.
    ///
    /// A script is a launcher if the command gives it another as an argument, or if it reads none
    /// of the event and hands it to just one other. `None` if the command runs no script.
    pub fn main_script(&self) -> Option<&Path> {
        let handed_on_by = |launcher: Option<&Path>| -> Vec<&Script> {
            let scripts = self.scripts.iter().filter(|it| it.gets_event && it.path.is_some());
            scripts.filter(|it| it.launcher.as_deref() == launcher).collect()
        };
        let in_command = self.scripts.iter().filter(|it| it.is_in_command && it.path.is_some());
        // An interpreter can be named by its path too, and is not text.
        let is_code = |it: &&Script| it.language.is_some() || it.first_line.is_some();
        let first = in_command.filter(is_code).min_by_key(|it| !it.gets_event)?;
        let mut current = first.path.as_deref()?;
        let mut seen = HashSet::from([current]);
        loop {
            let children = handed_on_by(Some(current));
            let is_only_one = children.iter().all(|it| it.path == children[0].path);
            let reads_event = self.fields.iter().any(|read| *read.spot.file() == *current);
            let next = match children.iter().find(|it| it.is_in_command) {
                None if is_only_one && !reads_event => children.first(),
                named => named,
            };
            match next.and_then(|script| script.path.as_deref()) {
                Some(next) if seen.insert(next) => current = next,
                _ => return Some(current),
            }
        }
    }

    /// The names of the outside programs that it may start, interpreters included, sorted.
    pub fn programs(&self) -> Vec<&str> {
        let names = self.runs.iter().map(|run| run.words[0].as_str());
        let known: BTreeSet<_> = names.filter(|name| !name.contains(HOLE)).collect();
        known.into_iter().collect()
    }

    /// Every script and module that it runs or imports, read or not, sorted.
    pub fn files(&self) -> Vec<&Path> {
        let scripts = self.scripts.iter().filter_map(|script| script.path.as_ref());
        let all: BTreeSet<_> = scripts.chain(self.opened.keys()).map(|path| &**path).collect();
        all.into_iter().collect()
    }

    /// What may have been written before this exit.
    pub fn before<'a>(&'a self, exit: &'a Exit) -> impl Iterator<Item = &'a Write> + Clone {
        exit.route.maybe.iter().filter_map(|&at| self.writes.get(at))
    }

    /// What is written in the same branch as this exit: its last words.
    pub fn beside<'a>(&'a self, exit: &'a Exit) -> impl Iterator<Item = &'a Write> + Clone {
        self.before(exit).filter(|write| write.route.is_within(&exit.route))
    }

    /// Each JSON object that it may print on stdout.
    pub fn answers(&self) -> impl Iterator<Item = (&Write, &Value)> {
        self.writes.iter().filter_map(|write| Some((write, write.answer()?)))
    }

    /// Whether the code asks if this script is there.
    pub fn tests_for(&self, script: &Script) -> bool {
        self.probed.contains(script.written.trim_start_matches("./"))
    }

    /// Whether this text stands anywhere in the code that was read.
    pub fn mentions(&self, word: &str) -> bool {
        self.sources.iter().any(|source| source.text().contains(word))
    }
}

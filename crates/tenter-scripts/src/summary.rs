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
        // An interpreter can be named by its path too, and is not text.
        let is_code = |script: &&Script| script.language.is_some() || script.first_line.is_some();
        let in_command = self.found_scripts().filter(|script| script.is_in_command).filter(is_code);
        let first = in_command.min_by_key(|script| !script.gets_event)?;
        let mut current = first.path.as_deref()?;
        let mut seen = HashSet::from([current]);
        while let Some(next) = self.launched_by(current)
            && seen.insert(next)
        {
            current = next;
        }
        Some(current)
    }

    fn found_scripts(&self) -> impl Iterator<Item = &Script> {
        self.scripts.iter().filter(|script| script.path.is_some())
    }

    /// The script that this one hands its work to, if it is a launcher.
    fn launched_by(&self, launcher: &Path) -> Option<&Path> {
        let is_child =
            |script: &&Script| script.gets_event && script.launcher.as_deref() == Some(launcher);
        let children: Vec<_> = self.found_scripts().filter(is_child).collect();
        if let Some(named) = children.iter().find(|child| child.is_in_command) {
            return named.path.as_deref();
        }
        let first = children.first()?;
        let is_only_child = children.iter().all(|child| child.path == first.path);
        let reads_event = self.fields.iter().any(|read| *read.spot.file() == *launcher);
        if is_only_child && !reads_event { first.path.as_deref() } else { None }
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
        let mut all: Vec<_> = scripts.chain(self.opened.keys()).map(|path| &**path).collect();
        // Comparing paths as text is many times faster than by their components.
        all.sort_unstable_by_key(|path| path.as_os_str());
        all.dedup_by_key(|path| path.as_os_str());
        all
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

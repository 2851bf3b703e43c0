//! Keeps what has been parsed and read, for hooks that share scripts and for an editor.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use tenter_base::lock;
use tenter_engine::tools::CommandHandler;
use tenter_engine::tools::load::{Document, Drafts};

use crate::syntax::{self, Language, Parsed};
use crate::{Obstacle, Spot, Trace, World};

/// A larger file is a bundle or a binary, and is not read.
const SCRIPT_BYTES: u64 = 256 << 10;

/// Scripts that have been parsed. Share one among hooks that are read together.
#[derive(Default)]
pub struct Cache {
    files: Mutex<HashMap<PathBuf, Entry>>,
    traces: Mutex<HashMap<String, Remembered>>,
    /// Whether it outlives one look at the files, and so keeps traces and the parser's own trees.
    is_lasting: bool,
}

struct Entry {
    file: Arc<SourceFile>,
    /// Whether its text has been compared with the file's since the last [`Cache::refresh`].
    is_current: bool,
}

struct Remembered {
    words: Vec<Spot>,
    trace: Arc<Trace>,
    /// Whether it has been handed out since the last [`Cache::refresh`].
    is_taken: bool,
}

/// One version of a script.
#[derive(Debug)]
pub(crate) struct SourceFile {
    pub(crate) path: PathBuf,
    pub(crate) whole: Spot,
    /// One for each language.
    trees: [OnceLock<Result<Parsed, Obstacle>>; 3],
    /// The version before, most of whose tree the parser can use again.
    earlier: Mutex<Option<Arc<SourceFile>>>,
}

impl SourceFile {
    pub(crate) fn parsed(&self, language: Language, cache: &Cache) -> Result<Parsed, Obstacle> {
        let parse = || {
            let earlier = lock(&self.earlier).take();
            let earlier = earlier
                .as_ref()
                .and_then(|file| file.trees[language as usize].get()?.as_ref().ok());
            let mut parsed = syntax::parse(&self.whole, language, earlier)?;
            if !cache.is_lasting {
                parsed.tree = None;
            }
            Ok(parsed)
        };
        self.trees[language as usize].get_or_init(parse).clone()
    }
}

impl Cache {
    /// A cache for a program that reads the same hooks again and again, as their files change.
    pub fn lasting() -> Self {
        Self { is_lasting: true, ..Self::default() }
    }

    /// Says that files may have changed. Each is looked at again when it is next needed.
    pub fn refresh(&self) {
        const MOST_TRACES: usize = 1000;
        lock(&self.files).values_mut().for_each(|entry| entry.is_current = false);
        let mut traces = lock(&self.traces);
        // Each keystroke in a command leaves a trace that nothing will ask for again.
        if traces.len() > MOST_TRACES {
            traces.retain(|_, known| known.is_taken);
        }
        traces.values_mut().for_each(|known| known.is_taken = false);
    }

    /// As [`read`](crate::read), but a lasting cache gives the last trace again if the command and
    /// its files are as they were.
    pub fn read(&self, world: &World, handler: &CommandHandler, words: &[Spot]) -> Arc<Trace> {
        if !self.is_lasting {
            return Arc::new(crate::read(world, handler, words));
        }
        let World { event, project, plugin_root, unset, .. } = world;
        let mut key = format!("{event} {project:?} {plugin_root:?} {unset:?} {handler:?}");
        let known = {
            let mut traces = lock(&self.traces);
            // A trace points at its hook's place, so an equal hook elsewhere needs its own.
            while traces.get(&key).is_some_and(|known| known.is_taken) {
                key.push('+');
            }
            traces.get_mut(&key).map(|known| {
                known.is_taken = true;
                (known.words.clone(), Arc::clone(&known.trace))
            })
        };
        if let Some((old_words, trace)) = known
            && self.still_holds(&trace, world.files)
        {
            old_words.iter().zip(words).for_each(|(old, new)| old.move_to(new));
            return trace;
        }
        let trace = Arc::new(crate::read(world, handler, words));
        let known = Remembered { words: words.to_vec(), trace: Arc::clone(&trace), is_taken: true };
        lock(&self.traces).insert(key, known);
        trace
    }

    fn still_holds(&self, trace: &Trace, drafts: &Drafts) -> bool {
        let is_same = |(path, old): (&PathBuf, &Option<Arc<SourceFile>>)| {
            let new = self.file(path, drafts).ok();
            new.as_ref().map(Arc::as_ptr) == old.as_ref().map(Arc::as_ptr)
        };
        trace.opened.iter().all(is_same)
            && trace.sought.iter().all(|(path, was_there)| path.is_file() == *was_there)
    }

    pub(crate) fn file(&self, path: &Path, drafts: &Drafts) -> Result<Arc<SourceFile>, Obstacle> {
        if let Some(entry) = lock(&self.files).get(path).filter(|entry| entry.is_current) {
            return Ok(Arc::clone(&entry.file));
        }
        if path.metadata().is_ok_and(|file| file.len() > SCRIPT_BYTES) {
            return Err(Obstacle::Size);
        }
        let text = drafts.text(path).ok().flatten().ok_or(Obstacle::Absent)?;
        let mut files = lock(&self.files);
        let file = match files.remove(path).map(|entry| entry.file) {
            Some(old) if old.whole.text() == &*text => old,
            earlier => {
                // One version back is enough; a chain of them would never be freed.
                earlier.iter().for_each(|old| *lock(&old.earlier) = None);
                Arc::new(SourceFile {
                    path: path.to_owned(),
                    whole: Spot::whole(&Arc::new(Document::plain(path, text))),
                    trees: Default::default(),
                    earlier: Mutex::new(earlier),
                })
            }
        };
        files.insert(path.to_owned(), Entry { file: Arc::clone(&file), is_current: true });
        Ok(file)
    }
}

//! Keeps what has been parsed and read, for hooks that share code and for an editor.
//!
//! Any cache keeps the syntax trees of script files and of code that stands in commands. A lasting
//! one also keeps whole traces, each with the files that it depends on, so that after a keystroke
//! only the hooks that use the edited file are read again.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use foldhash::HashMap;
use tenter_base::lock;
use tenter_engine::tools::CommandHandler;
use tenter_engine::tools::load::{Document, Drafts};
use tree_sitter::Tree;

use crate::parser;
use crate::syntax::{Language, Parsed};
use crate::{HookContext, Spot, Trace, UnreadReason};

/// A larger file is a bundle or a binary, and is not read.
const MAX_SCRIPT_BYTES: u64 = 256 << 10;
/// Each keystroke in a command leaves a trace and a tree that nothing will ask for again. Those are
/// dropped once there are this many.
const MAX_KEPT: usize = 1000;

/// Scripts that have been parsed. Share one among hooks that are read together.
#[derive(Default)]
pub struct Cache {
    files: Mutex<HashMap<PathBuf, CachedFile>>,
    /// Whether each path is a file, as seen since the last [`Cache::refresh`].
    is_file: Mutex<HashMap<PathBuf, bool>>,
    /// For each language, the trees of code that stands in a command, by its text.
    inline_trees: [Mutex<HashMap<String, Tree>>; 3],
    traces: Mutex<HashMap<String, CachedTrace>>,
    /// Whether it is used for more than one check.
    is_lasting: bool,
}

struct CachedFile {
    file: Arc<SourceFile>,
    /// Whether its text has been compared with the file's since the last [`Cache::refresh`].
    is_current: bool,
}

struct CachedTrace {
    words: Vec<Spot>,
    trace: Arc<Trace>,
    /// Whether it has been handed out since the last [`Cache::refresh`].
    is_in_use: bool,
}

/// One version of a script.
#[derive(Debug)]
pub(crate) struct SourceFile {
    pub(crate) path: PathBuf,
    pub(crate) whole: Spot,
    /// One for each language.
    parsed: [OnceLock<Result<ParsedFile, UnreadReason>>; 3],
    /// The version before, most of whose tree the parser can use again.
    previous: Mutex<Option<Arc<SourceFile>>>,
}

#[derive(Debug)]
struct ParsedFile {
    parsed: Parsed,
    /// The parser's own tree, if a later version may be parsed from it.
    tree: Option<Tree>,
}

impl SourceFile {
    pub(crate) fn parsed(&self, language: Language, cache: &Cache) -> Result<Parsed, UnreadReason> {
        match self.parsed[language as usize].get_or_init(|| self.parse(language, cache)) {
            Ok(file) => Ok(file.parsed.clone()),
            Err(reason) => Err(*reason),
        }
    }

    fn parse(&self, language: Language, cache: &Cache) -> Result<ParsedFile, UnreadReason> {
        let previous = lock(&self.previous).take();
        let previous = previous.as_ref().and_then(|file| file.text_and_tree(language));
        let tree = parser::parse(self.whole.text(), language, previous)?;
        let parsed = Parsed::from_tree(&tree, &self.whole, language)?;
        // Recovery from an error depends on the earlier tree, and a result must depend on the text
        // alone. So a tree with errors is never used again.
        let is_reusable = cache.is_lasting && parsed.is_well_formed;
        Ok(ParsedFile { parsed, tree: is_reusable.then_some(tree) })
    }

    fn text_and_tree(&self, language: Language) -> Option<(&str, &Tree)> {
        let file = self.parsed[language as usize].get()?.as_ref().ok()?;
        Some((self.whole.text(), file.tree.as_ref()?))
    }
}

impl Cache {
    /// A cache for a program that reads the same hooks again and again, as their files change.
    pub fn lasting() -> Self {
        Self { is_lasting: true, ..Self::default() }
    }

    /// Says that files may have changed. Each is looked at again when it is next needed.
    pub fn refresh(&self) {
        for file in lock(&self.files).values_mut() {
            file.is_current = false;
        }
        lock(&self.is_file).clear();
        let mut traces = lock(&self.traces);
        if traces.len() > MAX_KEPT {
            traces.retain(|_, cached| cached.is_in_use);
        }
        for cached in traces.values_mut() {
            cached.is_in_use = false;
        }
    }

    /// As [`read`](crate::read), but a lasting cache gives the last trace again if the command and
    /// its files are as they were.
    pub fn read(
        &self,
        context: &HookContext,
        handler: &CommandHandler,
        words: &[Spot],
    ) -> Arc<Trace> {
        if !self.is_lasting {
            return Arc::new(crate::read(context, handler, words));
        }
        let HookContext { event, project, plugin_root, unset, .. } = context;
        let mut key = format!("{event} {project:?} {plugin_root:?} {unset:?} {handler:?}");
        if let Some((old_words, trace)) = self.take_trace(&mut key)
            && self.is_up_to_date(&trace, context.files)
        {
            // The command may have moved within its file.
            for (old, new) in old_words.iter().zip(words) {
                old.move_to(new);
            }
            return trace;
        }
        let trace = Arc::new(crate::read(context, handler, words));
        let cached =
            CachedTrace { words: words.to_vec(), trace: Arc::clone(&trace), is_in_use: true };
        lock(&self.traces).insert(key, cached);
        trace
    }

    /// Marks the trace for `key` as in use, and gives it with the words that it points into. A trace
    /// points at one hook's place, so `key` is lengthened until no equal hook is using it.
    fn take_trace(&self, key: &mut String) -> Option<(Vec<Spot>, Arc<Trace>)> {
        let mut traces = lock(&self.traces);
        while traces.get(key).is_some_and(|cached| cached.is_in_use) {
            key.push('+');
        }
        let cached = traces.get_mut(key)?;
        cached.is_in_use = true;
        Some((cached.words.clone(), Arc::clone(&cached.trace)))
    }

    fn is_up_to_date(&self, trace: &Trace, drafts: &Drafts) -> bool {
        let is_unchanged = |(path, old): (&PathBuf, &Option<Arc<SourceFile>>)| {
            let new = self.file(path, drafts).ok();
            new.as_ref().map(Arc::as_ptr) == old.as_ref().map(Arc::as_ptr)
        };
        trace.opened.iter().all(is_unchanged)
            && trace.looked_for.iter().all(|(path, was_file)| self.is_file(path) == *was_file)
    }

    pub(crate) fn is_file(&self, path: &Path) -> bool {
        if let Some(known) = lock(&self.is_file).get(path) {
            return *known;
        }
        let is_file = path.is_file();
        lock(&self.is_file).insert(path.to_owned(), is_file);
        is_file
    }

    /// The present version of a script. It is the same `Arc` for as long as the text is the same.
    pub(crate) fn file(
        &self,
        path: &Path,
        drafts: &Drafts,
    ) -> Result<Arc<SourceFile>, UnreadReason> {
        if let Some(cached) = lock(&self.files).get(path)
            && cached.is_current
        {
            return Ok(Arc::clone(&cached.file));
        }
        if path.metadata().is_ok_and(|file| file.len() > MAX_SCRIPT_BYTES) {
            return Err(UnreadReason::Size);
        }
        let text = drafts.text(path).ok().flatten().ok_or(UnreadReason::Absent)?;
        let mut files = lock(&self.files);
        let file = match files.remove(path).map(|cached| cached.file) {
            Some(old) if old.whole.text() == &*text => old,
            previous => {
                // One version back is enough, and a chain of them would never be freed.
                if let Some(previous) = &previous {
                    *lock(&previous.previous) = None;
                }
                Arc::new(SourceFile {
                    path: path.to_owned(),
                    whole: Spot::whole(&Arc::new(Document::plain(path, text))),
                    parsed: Default::default(),
                    previous: Mutex::new(previous),
                })
            }
        };
        files.insert(path.to_owned(), CachedFile { file: Arc::clone(&file), is_current: true });
        Ok(file)
    }

    /// Parses a command, or code that stands in one. A plugin often has the same `node -e` loader
    /// in every hook, and a script runs the same `python -c` from many places.
    pub(crate) fn parse_inline(
        &self,
        code: &Spot,
        language: Language,
    ) -> Result<Parsed, UnreadReason> {
        let trees = &self.inline_trees[language as usize];
        let cached = lock(trees).get(code.text()).cloned();
        let tree = match cached {
            Some(tree) => tree,
            None => {
                let tree = parser::parse(code.text(), language, None)?;
                let mut trees = lock(trees);
                if trees.len() >= MAX_KEPT {
                    trees.clear();
                }
                trees.insert(code.text().to_owned(), tree.clone());
                tree
            }
        };
        Parsed::from_tree(&tree, code, language)
    }
}

//! Following changes to the settings files, and to the files that FileChanged hooks name.
//!
//! A notice from the system only says "look again". What changed is then found by comparing, which
//! copes alike with editors that rename, folders that do not exist yet, and lost notices.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use tokio::time::sleep;

use super::watch_thread::WatchThread;
use super::{Session, Shared};
use crate::event::{ConfigChange, FileChanged};
use crate::load::{ANY_ENTRY, DROP_INS, Document, Loaded, list, managed_dir, read_json};
use crate::{Config, EventKind, Notice, PathWatcher, Result, Source, lock};

/// How long a settings file must stay gone to count as removed, and not as being replaced.
const REMOVAL: Duration = Duration::from_secs(1);

type Stamp = Option<(SystemTime, u64)>;

struct Watcher {
    paths: WatchThread,
    /// The last version of each settings file that was applied or refused.
    settings: HashMap<PathBuf, Option<Arc<Document>>>,
    files: HashMap<PathBuf, Stamp>,
}

pub(super) fn start(session: &Session) -> Result<()> {
    let wake = Arc::clone(&session.0.rewatch);
    let mut watcher = Watcher {
        paths: WatchThread::start(PathWatcher::new(move || wake.notify_one())?)?,
        settings: HashMap::new(),
        files: HashMap::new(),
    };
    watcher.stamp_new_files(session);
    // The first round sets the watches, and finds any change since loading.
    session.0.rewatch.notify_one();
    let services = &session.0.services;
    let work = watcher.follow(Arc::downgrade(&session.0), Arc::clone(&session.0.rewatch));
    services.tasks.spawn(services.closing.clone().run_until_cancelled_owned(work));
    Ok(())
}

impl Watcher {
    async fn follow(mut self, shared: Weak<Shared>, wake: Arc<tokio::sync::Notify>) {
        loop {
            wake.notified().await;
            let Some(session) = shared.upgrade().map(Session) else { return };
            // The watches are set before and after the pause, because folders may appear during it.
            self.arm(&session).await;
            sleep(PathWatcher::SETTLE).await;
            self.arm(&session).await;
            for (source, path) in settings_paths(&session.config()) {
                self.check_settings(&session, &source, &path).await;
            }
            self.check_files(&session);
        }
    }

    fn stamp_new_files(&mut self, session: &Session) {
        let wanted: BTreeSet<_> = watched_files(session).into_iter().collect();
        self.files.retain(|path, _| wanted.contains(path));
        for path in wanted {
            self.files.entry(path).or_insert_with_key(|path| stamp(path));
        }
    }

    async fn arm(&mut self, session: &Session) {
        self.stamp_new_files(session);
        let config = session.config();
        let any_drop_in = managed_dir(&config.options).join(DROP_INS).join(ANY_ENTRY);
        let paths = settings_paths(&config)
            .into_iter()
            .map(|(_, path)| path)
            .chain([any_drop_in])
            .chain(self.files.keys().cloned());
        if !self.paths.follow(paths.collect()).await {
            // Until the watches are set, a change may go unannounced: keep looking.
            session.0.rewatch.notify_one();
        }
    }

    async fn check_settings(&mut self, session: &Session, source: &Source, path: &Path) {
        let text =
            |document: Option<&Arc<Document>>| document.map(|document| document.text().to_owned());
        let in_force = session.config().files.known(path).cloned();
        let last =
            text(self.settings.entry(path.to_owned()).or_insert_with(|| in_force.clone()).as_ref());
        let mut read = read_json(path);
        if matches!(read, Ok(None)) && last.is_some() {
            sleep(REMOVAL).await;
            read = read_json(path);
        }
        let refusal = match read {
            Ok(now) if text(now.as_ref()) == last => return,
            Ok(now) => {
                self.settings.insert(path.to_owned(), now.clone());
                // A file that the session itself has just saved is already in force.
                if text(now.as_ref()) == text(in_force.as_ref()) {
                    return;
                }
                reload(session, source, path, now).await.err()
            }
            Err(error) => Some(error.to_string()),
        };
        session
            .0
            .services
            .notifier
            .send(Notice::Reloaded { file: &path.to_string_lossy(), refused: refusal.as_deref() });
    }

    /// A slow FileChanged hook must not hold up a reload, so each runs by itself.
    fn check_files(&mut self, session: &Session) {
        for (path, last) in &mut self.files {
            let now = stamp(path);
            let change = match (std::mem::replace(last, now), now) {
                (before, now) if before == now => continue,
                (None, _) => "add",
                (_, None) => "unlink",
                _ => "change",
            };
            let event = FileChanged {
                file_path: path.to_string_lossy().into_owned(),
                event: Some(change.to_owned()),
            };
            let own = session.clone();
            session.0.services.tasks.spawn(async move {
                if let Ok(outcome) = own.dispatch(event.into()).await {
                    own.0.services.notifier.send(Notice::Watched { outcome: &outcome });
                }
            });
        }
    }
}

/// Puts a changed file in force, or says why not. Claude Code drops a damaged file at once, guards
/// and all; here the last good version stays.
async fn reload(
    session: &Session,
    source: &Source,
    path: &Path,
    document: Option<Arc<Document>>,
) -> Result<(), String> {
    if let Some(document) = &document {
        let mut loaded = Loaded::default();
        if document.root().is_none() && document.text().trim().is_empty() {
            return Err("the file is empty, as if half written; `{}` clears it".to_owned());
        } else if !loaded.settings_file(source, document).map_err(|error| error.to_string())? {
            return Err(loaded
                .findings
                .pop()
                .map(|finding| format!("{}: {}", finding.location, finding.message))
                .unwrap_or_default());
        }
    }
    let name = match source {
        Source::Managed => "policy",
        Source::User => "user",
        Source::Local => "local",
        _ => "project",
    };
    let event = ConfigChange {
        source: format!("{name}_settings"),
        file_path: Some(path.to_string_lossy().into_owned()),
    };
    let outcome = session.dispatch(event.into()).await.map_err(|error| error.to_string())?;
    session.0.services.notifier.send(Notice::Watched { outcome: &outcome });
    if outcome.blocked {
        return Err(outcome.because.unwrap_or_default());
    }
    session.0.rewatch.notify_one();
    lock(&session.0.state).change(|state| {
        let mut files = state.config.files.clone();
        files.replace(path, document);
        state.config = Arc::new(
            Config::build(Arc::clone(&state.config.options), files)
                .map_err(|error| error.to_string())?,
        );
        Ok(())
    })
}

/// Those that were looked for, and any new drop-in.
fn settings_paths(config: &Config) -> Vec<(Source, PathBuf)> {
    let drop_ins = list(&managed_dir(&config.options).join(DROP_INS)).into_iter();
    let new = drop_ins.filter(|path| {
        path.extension().is_some_and(|end| end == "json") && config.files.known(path).is_none()
    });
    config.settings_paths.iter().cloned().chain(new.map(|path| (Source::Managed, path))).collect()
}

/// Each `|` part of a FileChanged matcher is a file in the working directory.
fn watched_files(session: &Session) -> Vec<PathBuf> {
    let state = lock(&session.0.state);
    let cwd = state.cwd.as_ref().unwrap_or(&state.config.places.project);
    let hooks = state.config.hooks.iter().chain(&state.callbacks);
    let matchers = hooks
        .filter(|hook| hook.event == EventKind::FileChanged && hook.off.is_none())
        .map(|hook| hook.matcher.text());
    let names = matchers
        .flat_map(|matcher| matcher.split('|'))
        .map(str::trim)
        .filter(|name| !name.is_empty());
    names.map(|name| cwd.join(name)).chain(state.watch_paths.iter().cloned()).collect()
}

fn stamp(path: &Path) -> Stamp {
    let metadata = path.metadata().ok()?;
    Some((metadata.modified().ok()?, metadata.len()))
}

//! Answering a sandbox's requests with the engine. In place, this runs in Tenter's own process.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use serde::Serialize;
use tempfile::TempDir;
use tenter_base::{causes, lock};
use tenter_engine::tools::load::{Drafts, read_text};
use tenter_engine::tools::{Handler, Location, PackedBackground, PackedOutcome};
use tenter_engine::{CancellationToken, Environment, Options, Session, StandIn};

use super::request::FireReply;
use super::{Firing, Request, Setup, watch};
use crate::{Error, Result, staging};
use tenter_client::roster::Roster;

pub(super) struct Host {
    environment: Environment,
    loopback_port: u16,
    /// Ends what is running, and leaves it time to end its own processes.
    stop: CancellationToken,
    sessions: Vec<OpenSession>,
    has_standbys: bool,
    own_folder: TempDir,
}

struct OpenSession {
    session: Session,
    options: Options,
    seen: Arc<Mutex<Seen>>,
}

/// What the engine has reported about the hooks of the event that is being fired.
#[derive(Default)]
struct Seen {
    processes: Vec<(u32, Location)>,
    withheld: Vec<Location>,
}

impl Host {
    pub(super) fn new(
        environment: Environment,
        loopback_port: u16,
        stop: CancellationToken,
    ) -> Result<Self> {
        let own_folder =
            TempDir::with_prefix("tenter-").map_err(Error::io(std::env::temp_dir()))?;
        Ok(Self {
            environment,
            loopback_port,
            stop,
            sessions: Vec::new(),
            has_standbys: false,
            own_folder,
        })
    }

    pub(super) fn own_folder(&self) -> &Path {
        self.own_folder.path()
    }

    /// The reply or the error, as one line of JSON.
    pub(super) async fn answer(&mut self, request: Request) -> String {
        match request {
            Request::Write(files) => line(
                files
                    .iter()
                    .try_for_each(|(path, text)| write(path, text).map_err(Error::io(path))),
            ),
            Request::Read(paths) => {
                let read = |path: &PathBuf| read_text(path).map_err(Error::io(path));
                line(paths.iter().map(read).collect::<Result<Vec<_>>>())
            }
            Request::Open(setup) => line(self.open(*setup)),
            Request::Fire(session, firing) => {
                let fired =
                    self.stop.run_until_cancelled(self.sessions[session].fire(*firing)).await;
                line(fired.unwrap_or(Err(tenter_engine::Error::Closed.into())))
            }
            Request::Failures => line(Ok(watch::failures(self.own_folder()))),
            Request::Live(session, step) => {
                let OpenSession { session, options, .. } = &self.sessions[session];
                line(step.take(options, &session.config(), self.loopback_port, &self.stop).await)
            }
        }
    }

    pub(super) async fn close(&self) {
        for open in &self.sessions {
            open.session.shutdown().await;
        }
        // A profile in place leaves standbys behind, and keeps their state here.
        if self.has_standbys
            && let Ok(folder) = tenter_warm::Folder::open(self.own_folder())
        {
            folder.stop();
        }
    }

    fn open(&mut self, setup: Setup) -> Result<usize> {
        if let Some(missing) = setup.plugin_dirs.iter().find(|folder| !folder.is_dir()) {
            return Err(no_folder(missing, &setup.project));
        }
        let mut options = setup.options(&self.environment, self.own_folder());
        if let Some(programs) = &setup.watched_programs {
            let folder = self.own_folder();
            watch::prepare(programs, folder, &mut options.environment)
                .map_err(Error::io(folder))?;
        }
        let mut drafts = Drafts::default();
        for (path, text) in &setup.drafts {
            drafts.set(path, text.as_str().into());
        }
        // To run one hook alone, it is found in the full configuration and then made the only one.
        let mut only = None;
        if let Some(wanted) = &setup.only {
            let roster = Roster::of(&drafts.config(options.clone())?);
            let hook = roster.hooks.get(wanted.position);
            let mut hook =
                (**hook.ok_or_else(|| Error::other("the settings have changed"))?).clone();
            hook.handler = wanted.handler.clone().map_or(hook.handler, Handler::Command);
            only = Some(hook);
            self.has_standbys = true;
        }

        let skills = setup.skills.clone();
        let seen = Arc::new(Mutex::new(Seen::default()));
        let (noted, own_place) =
            (Arc::clone(&seen), only.as_ref().map(|hook| hook.location.clone()));
        // A hook that may not call its server or model fails instead, and is reported as withheld.
        options.stand_ins = Some(Arc::new(move |hook| {
            // An event can activate an agent's or a skill's hooks, which must stay silent when one
            // hook runs alone.
            if own_place.as_ref().is_some_and(|own| *own != hook.location) {
                return Some(StandIn::Replies(String::new()));
            }
            let stand_in = setup.stand_in(hook);
            if stand_in.is_some() || setup.may_run(hook) {
                return stand_in;
            }
            lock(&noted).withheld.push(hook.location.clone());
            Some(StandIn::Crashes)
        }));
        let noted = Arc::clone(&seen);
        options.process_started = Some(Arc::new(move |hook, process| {
            lock(&noted).processes.push((process, hook.location.clone()));
        }));

        let mut config = drafts.config(options.clone())?;
        if let Some(hook) = only {
            config = config.with_hooks([hook]);
        }
        self.sessions.push(OpenSession {
            session: Roster::session(&Arc::new(config), &skills),
            options,
            seen,
        });
        Ok(self.sessions.len() - 1)
    }
}

impl OpenSession {
    async fn fire(&self, firing: Firing) -> Result<FireReply> {
        let Firing { event, skills, agent, background_wait } = firing;
        let event = staging::place_in_context(&self.session, event, &skills, agent.as_deref())?;
        let (with_transcript, _transcript) =
            staging::with_transcript(&self.session, event.clone())?;
        let outcome = self.session.dispatch(with_transcript).await?;
        // Those that are not done by then are shown as still running.
        _ = tokio::time::timeout(background_wait, self.session.background_finished()).await;

        let seen = std::mem::take(&mut *lock(&self.seen));
        let position =
            |place: &Location| outcome.hooks.iter().position(|run| run.hook.location == *place);
        let processes =
            seen.processes.iter().filter_map(|(id, place)| Some((*id, position(place)?)));
        Ok(FireReply {
            event,
            processes: processes.collect(),
            withheld: seen.withheld.iter().filter_map(position).collect(),
            background: self.session.take_background().into_iter().map(PackedBackground).collect(),
            outcome: PackedOutcome(outcome),
        })
    }
}

fn line(reply: Result<impl Serialize>) -> String {
    let reply = reply.map_err(|error| causes(&error));
    let unsendable = |error| serde_json::json!({"Err": format!("{error}")}).to_string();
    serde_json::to_string(&reply).unwrap_or_else(unsendable)
}

pub(crate) fn no_folder(folder: &Path, project: &Path) -> Error {
    let name = folder.strip_prefix(project).unwrap_or(folder);
    Error::Other(format!("there is no folder `{}`", name.display()))
}

/// A file that is there is removed first, in case it is a link to something else.
pub(crate) fn write(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    if path.symlink_metadata().is_ok() {
        fs::remove_file(path)?;
    }
    fs::write(path, text)?;
    if text.starts_with("#!") {
        tenter_system::files::mark_executable(path)?;
    }
    Ok(())
}

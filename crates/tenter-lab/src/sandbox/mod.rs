//! Firing made-up events at real hooks without letting them do harm.
//!
//! `test`, `profile`, `replay --execute` and `run --contained` all fire their events through a
//! [`Sandbox`]. The whole engine runs inside it, in a second Tenter process (`worker`), so what the
//! engine does on a hook's behalf is contained too. With `--in-place` the same requests (`request`)
//! are answered in this process, or by a worker on a copy if a test needs changed files. Nothing is
//! contained then.
//!
//! What the hooks would have done comes back as [`Effect`]s. What they were refused comes back as
//! [`Hindrance`]s, because an answer given under a refusal may not be the hook's real one.

mod connection;
mod diagnosis;
mod effect;
mod fired;
mod hindrance;
mod host;
mod isolation;
mod paths_in_code;
mod request;
mod setup;
mod watch;
mod worker;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use tenter_engine::CancellationToken;
use tenter_system::contain::{Containment, Needs, Refusal};

use self::connection::Connection;
pub use self::effect::{Effect, EffectKind};
pub use self::fired::{Fired, fire_once};
pub use self::hindrance::Hindrance;
use self::host::Host;
pub(crate) use self::host::{no_folder, write};
pub(crate) use self::isolation::Sandboxes;
pub use self::isolation::{Isolation, Mechanism};
pub use self::request::Firing;
pub(crate) use self::request::Request;
pub(crate) use self::setup::{ForcedFailure, Only, Setup};
pub use self::worker::serve_if_contained;
use crate::{Error, Result};

/// After a refused write, the sandbox starts again with more made writable. That repeats every
/// request so far, so it is limited to this many restarts, and to a sandbox's first requests.
const MAX_RESTARTS: usize = 8;
const MAX_REPEATED_REQUESTS: usize = 64;

/// A place to run hooks. Its sessions see one another's changes to files.
pub(crate) struct Sandbox<'a> {
    sandboxes: &'a Sandboxes,
    stop: CancellationToken,
    place: Place,
    /// The files that were put there before any hook ran.
    given_files: BTreeMap<PathBuf, String>,
    /// What has been refused so far, as effects.
    refused: Vec<Effect>,
}

enum Place {
    Here(Box<Host>),
    Contained(Box<Contained>),
}

struct Contained {
    containment: Arc<Containment>,
    needs: Needs,
    connection: Connection,
    /// The requests so far, while they are few enough to repeat.
    history: Option<Vec<Request>>,
    restarts: usize,
}

impl Sandbox<'_> {
    /// Writes files before any hook runs. One that begins with `#!` is executable.
    pub(crate) async fn give_files(&mut self, files: BTreeMap<PathBuf, String>) -> Result<()> {
        if !files.is_empty() {
            self.ask::<()>(Request::Write(files.clone())).await?;
            self.given_files.extend(files);
        }
        Ok(())
    }

    /// Starts a session, and gives its number.
    pub(crate) async fn open(&mut self, setup: Setup) -> Result<usize> {
        Ok(self.ask(Request::Open(Box::new(setup))).await?.0)
    }

    pub(crate) async fn fire(&mut self, session: usize, firing: Firing) -> Result<Fired> {
        let (reply, refusals) = self.ask(Request::Fire(session, Box::new(firing))).await?;
        let mut fired = Fired::new(reply, &refusals, self.sandboxes.mechanism());
        if self.is_copy() {
            fired.is_from_copy = true;
            fired.hindrances.extend(self.sandboxes.misled_by_copy(&fired.outcome));
        }
        for effect in fired.hindrances.iter().filter_map(Hindrance::effect) {
            if !self.refused.contains(&effect) {
                self.refused.push(effect);
            }
        }
        Ok(fired)
    }

    /// The text of each file as the hooks have left it, or none where there is no such file.
    pub(crate) async fn read(&mut self, paths: Vec<PathBuf>) -> Result<Vec<Option<String>>> {
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.ask(Request::Read(paths)).await?.0)
    }

    /// What the hooks have done so far. None if they run for real, where it cannot be seen.
    pub(crate) async fn effects(&mut self) -> Result<Option<Vec<Effect>>> {
        let given_now = self.read(self.given_files.keys().cloned().collect()).await?;
        let Place::Contained(contained) = &self.place else { return Ok(None) };
        let changes = contained.connection.changes()?;
        let given = self.given_files.iter().zip(given_now);
        let own_folder = contained.connection.own_folder();
        let mut effects = effect::of_files(changes, given, own_folder, &self.sandboxes.config_dir);
        effects.extend(self.refused.iter().cloned());
        Ok(Some(effects))
    }

    /// Ends every hook. In a container, it also ends all that they left running.
    pub(crate) async fn close(self) {
        match self.place {
            Place::Here(host) => host.close().await,
            Place::Contained(contained) => contained.connection.close(&contained.containment).await,
        }
    }

    fn is_copy(&self) -> bool {
        matches!(&self.place, Place::Contained(contained) if contained.connection.is_copy())
    }

    /// Gives the reply, and what was refused meanwhile.
    pub(crate) async fn ask<T: DeserializeOwned>(
        &mut self,
        request: Request,
    ) -> Result<(T, Vec<Refusal>)> {
        let (line, refusals) = match &mut self.place {
            Place::Here(host) => (host.answer(request).await, Vec::new()),
            Place::Contained(contained) => {
                let asked =
                    self.stop.run_until_cancelled(contained.ask(request, self.sandboxes)).await;
                asked.unwrap_or(Err(tenter_engine::Error::Closed.into()))?
            }
        };
        let reply: Result<T, String> = serde_json::from_str(&line).map_err(Error::other)?;
        Ok((reply.map_err(Error::Other)?, refusals))
    }
}

impl Contained {
    async fn ask(
        &mut self,
        request: Request,
        sandboxes: &Sandboxes,
    ) -> Result<(String, Vec<Refusal>)> {
        loop {
            let (line, refusals) = self.connection.ask(&request).await?;
            // What has used the network cannot be undone, and so must not be repeated.
            let can_restart = !self.needs.network && self.restarts < MAX_RESTARTS;
            if let Some(history) = &self.history
                && can_restart
                && self.containment.widen(&mut self.needs, &refusals)
            {
                self.restarts += 1;
                let fresh = Connection::start(&self.containment, &self.needs, sandboxes).await?;
                std::mem::replace(&mut self.connection, fresh).close(&self.containment).await;
                for earlier in history {
                    self.connection.ask(earlier).await?;
                }
                continue;
            }
            if self.history.as_ref().is_some_and(|history| history.len() == MAX_REPEATED_REQUESTS) {
                self.history = None;
            }
            if let Some(history) = &mut self.history {
                history.push(request);
            }
            return Ok((line, refusals));
        }
    }
}

//! Standbys inside a host, which needs no keeper and holds the hook's streams itself.
//!
//! Only a command that is itself Python or Node is served, since following a hook to its inner starts
//! takes Tenter's own program.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tempfile::TempDir;
use tenter_base::lock;
use tenter_system::handover::{Adopted, Gate, Shape};

use crate::assets::Assets;
use crate::calls::NAME_LENGTH;
use crate::interpreter::Invocation;
use crate::kind::Kind;
use crate::pool::{EVICT_AFTER, MAX_POOLS, Pool};
use crate::resolve::{find, resolve};
use crate::standby::{Owner, Plan, release_message};
use crate::{Hook, Report, keeper};

/// A hook has sockets for streams, and a session of its own.
const SHAPE: Shape = Shape { is_seekable: [false; 3], is_leader: true };

/// A host's standbys. Dropping it kills them, and waits for that.
#[derive(Default)]
pub struct Standbys(Mutex<Pools>);

#[derive(Default)]
struct Pools {
    entries: Vec<Entry>,
    /// Holds the gates. It comes last, so that it outlives the pools.
    folder: Option<TempDir>,
}

struct Entry {
    key: (Vec<u8>, Option<&'static str>),
    idle: Duration,
    pool: Arc<Pool>,
}

/// One run of a hook. Drop it when the hook has ended: the next standby starts then.
pub struct Call {
    pool: Arc<Pool>,
    gate: Option<Gate>,
}

impl Standbys {
    /// Begins a call. If a standby was ready, that is now running the hook. None if the hook never
    /// has standbys. `shell` is a line for `/bin/sh` that starts its arguments, to stand in front.
    pub fn begin(
        &self,
        hook: &Hook,
        shell: Option<&'static str>,
    ) -> Option<(Call, Option<Adopted>)> {
        let pool = self.pool(hook, shell)?;
        let release = release_message(&"0".repeat(NAME_LENGTH), 0);
        let (adopted, gate) = pool.begin().and_then(|standby| standby.adopt(&release)).unzip();
        Some((Call { pool, gate }, adopted))
    }

    fn pool(&self, hook: &Hook, shell: Option<&'static str>) -> Option<Arc<Pool>> {
        let program = find(&hook.command, &hook.environment, &hook.cwd)?;
        let resolved = resolve(&program, &hook.cwd).filter(|found| found.kind != Kind::Jq)?;
        let invocation = Invocation::new(resolved, &hook.cwd).ok()?;
        let key = (keeper::key(&invocation, SHAPE, false), shell);

        let Pools { entries, folder } = &mut *lock(&self.0);
        entries.retain(|entry| entry.pool.idle() <= entry.idle);
        if let Some(entry) = entries.iter().find(|entry| entry.key == key) {
            return Some(Arc::clone(&entry.pool));
        }
        if entries.len() >= MAX_POOLS {
            entries.remove(entries.iter().position(|entry| entry.pool.idle() > EVICT_AFTER)?);
        }
        if folder.is_none() {
            *folder = tempfile::Builder::new().prefix("tenter-warm-").tempdir().ok();
        }
        let private = folder.as_ref()?.path().canonicalize().ok()?.join("warm");
        tenter_system::handover::make_private_folder(&private).ok()?;
        let plan = Plan {
            invocation,
            assets: Assets::inside(&private),
            shape: SHAPE,
            owner: Owner::Host(shell),
        };
        let pool = Arc::new(Pool::new(plan).ok()?);
        entries.push(Entry { key, idle: hook.idle, pool: Arc::clone(&pool) });
        Some(pool)
    }

    /// The state of each hook's standbys.
    pub fn reports(&self) -> Vec<Report> {
        lock(&self.0).entries.iter().map(|entry| entry.pool.report()).collect()
    }

    /// Kills every standby, and waits for that.
    pub fn clear(&self) {
        lock(&self.0).entries.drain(..).for_each(|entry| entry.pool.close());
    }
}

impl Drop for Call {
    fn drop(&mut self) {
        self.pool.end(&self.gate.as_ref().map(Gate::notes).unwrap_or_default());
    }
}

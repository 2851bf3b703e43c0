//! The private folder that holds the keepers' sockets, the gates and the record of calls.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tenter_system::handover::{Link, make_private_folder};

use crate::calls::{self, CallRecord};
use crate::kit::Kit;
use crate::pool::{MOST_POOLS, UNUSED};
use crate::{Report, keeper};

const PATIENCE: Option<Duration> = Some(Duration::from_secs(30));
const SIGHTINGS: u64 = 512;

/// One user's keepers and calls.
pub struct Folder {
    path: PathBuf,
}

impl Folder {
    /// Opens `warm` in Tenter's state folder, making it if need be. It must be the user's alone.
    pub fn open(state_dir: &Path) -> io::Result<Self> {
        let path = std::path::absolute(state_dir.join("warm"))?;
        make_private_folder(&path)?;
        Ok(Self { path })
    }

    /// What each keeper has to say.
    pub fn status(&self) -> Vec<Report> {
        let mut reports: Vec<_> = self.keepers().into_iter().map(|(_, report, _)| report).collect();
        reports.sort_by_key(|report| (report.cwd.clone(), report.command.clone(), report.keeper));
        reports
    }

    /// The latest calls, oldest first. Between one and two megabytes of them are kept.
    pub fn calls(&self) -> Vec<CallRecord> {
        calls::read(&self.path)
    }

    /// Ends every keeper, and waits until their standbys are gone. Calls under way go on.
    pub fn stop(&self) {
        let told: Vec<_> = self.sockets().iter().flat_map(|it| tell(it, keeper::STOP)).collect();
        told.iter().for_each(|keeper| _ = keeper.receive(PATIENCE));
    }

    /// Deletes the record of calls.
    pub fn forget_calls(&self) -> io::Result<()> {
        calls::forget(&self.path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn kit(&self) -> Kit {
        Kit::inside(&self.path)
    }

    pub(crate) fn socket(&self, key: &[u8]) -> PathBuf {
        self.path.join(format!("{:016x}.sock", digest(key)))
    }

    /// Whether a call with this key came before. An inner start often has an event's words among its
    /// arguments, and would then get a keeper that is never used.
    pub(crate) fn has_seen(&self, key: &[u8]) -> bool {
        use io::{Read, Seek, Write};
        // Two keys that share a place would push each other out, so each place holds a few.
        let (digest, mut place) = (digest(key), [0; 32]);
        let mut look = || {
            let mut options = fs::File::options();
            let mut file =
                options.read(true).write(true).create(true).open(self.path.join("seen"))?;
            let offset = io::SeekFrom::Start(digest % SIGHTINGS * place.len() as u64);
            file.seek(offset)?;
            _ = file.read(&mut place)?;
            if place.chunks(8).any(|seen| seen == digest.to_ne_bytes()) {
                return Ok(true);
            }
            file.seek(offset)?;
            file.write_all(&[&digest.to_ne_bytes(), &place[..24]].concat()).map(|()| false)
        };
        look().unwrap_or(false)
    }

    /// Whether there may be one more keeper, if need be in place of the one that was used least.
    pub(crate) fn make_room(&self) -> bool {
        if self.sockets().len() < MOST_POOLS {
            return true;
        }
        let keepers = self.keepers();
        match keepers.iter().max_by_key(|(.., idle)| *idle) {
            _ if keepers.len() < MOST_POOLS => true,
            Some((socket, _, idle)) if *idle > UNUSED => tell(socket, keeper::STOP).is_some(),
            _ => false,
        }
    }

    /// Each one's socket, its report, and how long it has been idle.
    fn keepers(&self) -> Vec<(PathBuf, Report, Duration)> {
        let ask = |socket: PathBuf| {
            let answer = tell(&socket, keeper::STATUS)?.receive(PATIENCE).ok()?;
            let (report, idle) = serde_json::from_slice(&answer).ok()?;
            Some((socket, report, idle))
        };
        self.sockets().into_iter().filter_map(ask).collect()
    }

    fn sockets(&self) -> Vec<PathBuf> {
        let paths = fs::read_dir(&self.path).into_iter().flatten().flatten().map(|it| it.path());
        paths.filter(|path| path.extension().is_some_and(|it| it == "sock")).collect()
    }
}

/// Sends a request. The socket of a keeper that was killed is removed.
fn tell(socket: &Path, request: u8) -> Option<Link> {
    match Link::connect(socket) {
        Ok(link) => link.send(&[request]).ok().map(|()| link),
        Err(error) => {
            if error.kind() == io::ErrorKind::ConnectionRefused {
                _ = fs::remove_file(socket);
            }
            None
        }
    }
}

pub(crate) fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

//! The private folder that holds the keepers' sockets, the gates and the record of calls.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use tenter_system::handover::{Link, make_private_folder};

use crate::assets::Assets;
use crate::calls::{self, CallRecord};
use crate::pool::{EVICT_AFTER, MAX_POOLS};
use crate::{Report, keeper};

const ANSWER_TIMEOUT: Option<Duration> = Some(Duration::from_secs(30));
/// The file `seen` is a hash table of recent keys, with this many buckets of four digests.
const SEEN_BUCKETS: u64 = 512;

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

    /// The report of each keeper.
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
        let told: Vec<_> =
            self.sockets().iter().flat_map(|it| send_request(it, keeper::STOP)).collect();
        told.iter().for_each(|keeper| _ = keeper.receive(ANSWER_TIMEOUT));
    }

    /// Deletes the record of calls.
    pub fn forget_calls(&self) -> io::Result<()> {
        calls::forget(&self.path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn assets(&self) -> Assets {
        Assets::inside(&self.path)
    }

    pub(crate) fn socket(&self, key: &[u8]) -> PathBuf {
        self.path.join(format!("{:016x}.sock", digest(key)))
    }

    /// Whether a call with this key came before. An interpreter that a hook starts often has the
    /// event's words among its arguments, and a keeper for it would never be used.
    pub(crate) fn has_seen(&self, key: &[u8]) -> bool {
        use io::{Read, Seek, Write};
        let digest = digest(key);
        let mut bucket = [0; 32];
        let mut look = || {
            let mut options = fs::File::options();
            let mut file =
                options.read(true).write(true).create(true).open(self.path.join("seen"))?;
            let offset = io::SeekFrom::Start(digest % SEEN_BUCKETS * bucket.len() as u64);
            file.seek(offset)?;
            _ = file.read(&mut bucket)?;
            if bucket.chunks(8).any(|seen| seen == digest.to_ne_bytes()) {
                return Ok(true);
            }
            file.seek(offset)?;
            file.write_all(&[&digest.to_ne_bytes(), &bucket[..24]].concat()).map(|()| false)
        };
        look().unwrap_or(false)
    }

    /// Whether there may be one more keeper, if need be in place of the one that was used least.
    pub(crate) fn make_room(&self) -> bool {
        if self.sockets().len() < MAX_POOLS {
            return true;
        }
        let keepers = self.keepers();
        if keepers.len() < MAX_POOLS {
            return true;
        }
        match keepers.iter().max_by_key(|(.., idle)| *idle) {
            Some((socket, _, idle)) if *idle > EVICT_AFTER => {
                send_request(socket, keeper::STOP).is_some()
            }
            _ => false,
        }
    }

    /// Each keeper's socket, its report, and how long it has been idle.
    fn keepers(&self) -> Vec<(PathBuf, Report, Duration)> {
        let ask = |socket: PathBuf| {
            let answer = send_request(&socket, keeper::STATUS)?.receive(ANSWER_TIMEOUT).ok()?;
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
fn send_request(socket: &Path, request: u8) -> Option<Link> {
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

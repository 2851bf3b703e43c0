//! File locks, by which one process can tell that another is alive. The system releases a lock when
//! its holder ends, even if it is killed.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::Duration;

use crate::{Error, Result};

/// An exclusive lock on a file. It is held until every copy of the descriptor is closed.
pub(crate) struct Lease(pub(crate) File);

impl Lease {
    pub(crate) fn try_take(path: &Path) -> Result<Option<Self>> {
        let file = File::options().create(true).write(true).truncate(false).open(path);
        let file = file.map_err(Error::file(path))?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(Error::file(path)(error)),
        }
    }

    /// Takes the lock, waiting up to a minute for a holder that is exiting or for a call of
    /// `is_held`.
    pub(crate) async fn take(path: &Path) -> Result<Self> {
        for _ in 0..1200 {
            if let Some(lease) = Self::try_take(path)? {
                return Ok(lease);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Err(Error::Conflict(format!("another process has held {} for a minute", path.display())))
    }

    pub(crate) fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}

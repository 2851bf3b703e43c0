//! What only Linux has: its kinds of confinement, and descriptors for processes.

use std::fs;
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::process::{Pid, PidfdFlags};
use tenter_base::Stat;

/// One more than the highest signal number.
pub(super) const SIGNALS: i32 = 65;
/// The number of resource limits.
pub(super) const LIMITS: i32 = 16;

/// How this process is confined, in bytes that are only good for comparing.
pub(super) fn confinement() -> Vec<u8> {
    // SAFETY: these requests only read a setting of this process.
    let settings = [libc::PR_GET_NO_NEW_PRIVS, libc::PR_GET_SECCOMP, libc::PR_GET_SECUREBITS]
        .map(|request| unsafe { libc::prctl(request, 0, 0, 0, 0) });
    let capabilities = rustix::thread::capabilities(None).map(|sets| sets.effective.bits());
    let processors = rustix::thread::sched_getaffinity(None).map(|set| set.count());
    let mut all = format!("{settings:?}{capabilities:?}{processors:?}").into_bytes();
    // Without `/proc` these are empty, and the root folder still tells two containers in_background.
    for name in ["mnt", "net", "pid", "user"] {
        let link = fs::read_link(format!("/proc/self/ns/{name}")).unwrap_or_default();
        all.extend(link.as_os_str().as_encoded_bytes());
    }
    all
}

/// Whether the folder's file system lets code be mapped from it.
pub fn can_load_code_from(folder: &Path) -> bool {
    let found = rustix::fs::statvfs(folder);
    found.is_ok_and(|system| !system.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC))
}

/// Waits for the end of a process that is not a child.
pub(super) struct ExitWatch(OwnedFd, Pid);

impl ExitWatch {
    /// Whether [`ExitWatch::status`] can be relied on. It came with Linux 6.15.
    pub(super) fn tells_status() -> bool {
        let system = rustix::system::uname();
        let release = system.release().to_string_lossy();
        let numbers = release.split(['.', '-']).take(2).map(|part| part.parse().unwrap_or(0));
        numbers.collect::<Vec<u32>>() >= vec![6, 15]
    }

    pub(super) fn new(process: Pid) -> io::Result<Self> {
        Ok(Self(rustix::process::pidfd_open(process, PidfdFlags::empty())?, process))
    }

    pub(super) fn wait(&self) {
        _ = rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.0, PollFlags::IN)], None));
    }

    /// Waits, and gives the status if the kernel tells it.
    pub(super) fn status(&self) -> Option<ExitStatus> {
        self.wait();
        // A process whose parent has gone may lie unreaped for long. A status of 0 there may only mean
        // that the kernel hides the real one.
        let unreaped = self.status_of_zombie();
        unreaped
            .filter(|status| !status.success())
            .or_else(|| self.status_once_reaped())
            .or(unreaped)
    }

    fn status_of_zombie(&self) -> Option<ExitStatus> {
        const EXIT_CODE: usize = 52;
        let stat = Stat::of(self.1.as_raw_pid()).filter(|stat| stat.field(3) == Some('Z'))?;
        stat.field(EXIT_CODE).map(ExitStatus::from_raw)
    }

    fn status_once_reaped(&self) -> Option<ExitStatus> {
        const REAP_TIMEOUT: Duration = Duration::from_secs(1);
        if !Self::tells_status() {
            return None;
        }
        // The status is there once the parent has reaped the process, which shows as a hang-up.
        let limit = REAP_TIMEOUT.try_into().ok();
        let mut hang_up = [PollFd::new(&self.0, PollFlags::empty())];
        _ = rustix::io::retry_on_intr(|| poll(&mut hang_up, limit.as_ref()));
        // SAFETY: the record is plain numbers, and is what the request fills in.
        let info = unsafe {
            let mut info: libc::pidfd_info = std::mem::zeroed();
            info.mask = libc::PIDFD_INFO_EXIT.into();
            if libc::ioctl(self.0.as_raw_fd(), libc::PIDFD_GET_INFO, &raw mut info) != 0 {
                return None;
            }
            info
        };
        let has_status = info.mask & u64::from(libc::PIDFD_INFO_EXIT) != 0;
        has_status.then(|| ExitStatus::from_raw(info.exit_code))
    }
}

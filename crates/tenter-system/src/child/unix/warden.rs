//! Ends a child if this process dies, even by `kill -9`.

use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::Pid;

/// The shell waits for its input to end, which happens when this process dies. It sends SIGTERM
/// first, so that the child can end what it started in other process groups.
const SCRIPT: &str = r#"
trap '' HUP INT TERM
read -r _
kill -s TERM -- "-$1"
tries=50
while [ $((tries -= 1)) -gt 0 ] && kill -s 0 -- "-$1"; do sleep 0.1; done
kill -s KILL -- "-$1"
"#;

/// A shell that holds a copy of the child's lease. Dropping it kills the shell and spares the child.
pub(super) struct Warden(Child);

impl Warden {
    pub(super) fn start(group: Pid, lease: &File) -> io::Result<Self> {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT, "tenter-warden", &group.as_raw_pid().to_string()]);
        shell.env_clear().env("PATH", "/usr/bin:/bin:/run/current-system/sw/bin").current_dir("/");
        shell.stdin(Stdio::piped()).stdout(lease.try_clone()?).stderr(Stdio::null());
        shell.process_group(0).spawn().map(Self)
    }
}

impl Drop for Warden {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

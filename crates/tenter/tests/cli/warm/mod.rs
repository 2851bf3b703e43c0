//! `tenter warm`, called as an agent calls a hook.

mod differential;
mod endings;
mod exactness;
mod serving;
mod switch;

use std::io::Write;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use serde_json::json;
use tenter_warm::{Folder, Report};

use crate::support::{Project, eventually, is_running};

const HOT: &str = env!("CARGO_BIN_EXE_tenter-hot");
const GUARD: &str = "python3 hooks/guard.py";
/// Tells which process served the call, and what it was given.
const ECHO: &str = "import os, sys; print(os.getpid()); sys.stderr.write(input()); sys.exit(2)";
/// Quick when it is primed. Otherwise it leaves its id, and goes on.
const SLOW: &str = "import os, sys, time
if input() == 'prime': sys.exit()
print(os.getpid(), file=open('pid', 'w'), flush=True)
";

/// A project whose keepers end with the test.
struct Warm {
    project: Project,
    folder: Folder,
}

impl Warm {
    fn new(guard: &str) -> Self {
        let project = Project::new(&json!({}));
        project.write("hooks/guard.py", guard);
        let folder = Folder::open(&state_of(&project)).unwrap();
        Self { project, folder }
    }

    /// The line in a shell, with a session of its own, as Claude Code starts it.
    fn cold(&self, line: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", line]).current_dir(&self.project.root).env_clear();
        shell.env("PATH", "/usr/bin:/bin").env("LANG", "C.UTF-8").env("HOT", HOT);
        shell.env("HOME", self.project.root.with_file_name("home"));
        shell.env("TENTER_MANAGED_DIR", self.project.root.with_file_name("managed"));
        shell.env("TENTER_HOME", state_of(&self.project));
        shell.env("CLAUDE_PID", std::process::id().to_string());
        // SAFETY: `setsid` is one system call.
        unsafe { shell.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        shell
    }

    /// The same behind the wrapper.
    fn warm(&self, line: &str) -> Command {
        self.cold(&tenter_warm::wrap(line).replacen("tenter", "\"$HOT\"", 1))
    }

    /// The guard's wrapper, in its shell's place.
    fn guard(&self) -> Command {
        self.cold(&format!("exec \"$HOT\" warm -- {GUARD}"))
    }

    /// Every keeper's report, once none has anything left to do.
    fn settled(&self) -> Vec<Report> {
        let mut reports = Vec::new();
        eventually(|| {
            reports = self.folder.status();
            reports.iter().all(|it| !it.standbys.is_empty() || it.why_cold.is_some())
        });
        reports
    }

    /// Makes calls until a standby has served one, and so has learned. Gives the next standby's id.
    fn prime(&self, command: impl Fn() -> Command) -> u32 {
        let served = |reports: &[Report]| reports.iter().map(|it| it.warm).sum::<u64>();
        let before = served(&self.folder.status());
        let mut standby = None;
        eventually(|| {
            finish(command(), "prime\n");
            let reports = self.settled();
            standby = reports.iter().find_map(|it| it.standbys.first().copied());
            standby.is_some() && served(&reports) > before
        });
        standby.unwrap()
    }

    fn primed(guard: &str) -> (Self, u32) {
        let warm = Self::new(guard);
        let standby = warm.prime(|| warm.guard());
        (warm, standby)
    }

    fn served(&self) -> u64 {
        self.folder.status().iter().map(|report| report.warm).sum()
    }

    fn wait_for(&self, file: &str) -> String {
        eventually(|| self.project.read(file).ends_with('\n'));
        self.project.read(file)
    }
}

impl Drop for Warm {
    fn drop(&mut self) {
        self.folder.stop();
    }
}

/// It is too long for a socket's address.
fn state_of(project: &Project) -> PathBuf {
    project.root.with_file_name("state".repeat(30))
}

fn start(mut command: Command, event: &str) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let (mut child, event) = (command.spawn().unwrap(), event.to_owned());
    let mut input = child.stdin.take().unwrap();
    std::thread::spawn(move || input.write_all(event.as_bytes()));
    child
}

fn finish(command: Command, event: &str) -> Output {
    start(command, event).wait_with_output().unwrap()
}

fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap().trim_end()
}

fn gone(pid: impl ToString) {
    eventually(|| !is_running(&pid.to_string()));
}

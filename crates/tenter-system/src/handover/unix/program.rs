//! The ways to start a [`Program`]. All call `execve` themselves, since the standard library would
//! sort the environment and reset SIGPIPE.

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int};
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::{Command, ExitStatus, Stdio};

use rustix::process::{self, Pid, WaitOptions};
use tenter_base::Stat;

use super::super::Program;
use super::super::kernel::ExitWatch;
use super::signals;

/// A program in the form that `execve` takes, made before any fork.
pub(super) struct Image {
    path: CString,
    arguments: Strings,
    environment: Strings,
    ignores_pipe_signal: bool,
}

struct Strings {
    _owned: Vec<CString>,
    /// The address of each, and a zero.
    addresses: Vec<usize>,
}

impl Strings {
    fn new(texts: impl Iterator<Item = Vec<u8>>) -> io::Result<Self> {
        let owned = texts.map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let addresses = owned.iter().map(|text| text.as_ptr() as usize).chain([0]).collect();
        Ok(Self { _owned: owned, addresses })
    }
}

impl Image {
    pub(super) fn of(program: &Program) -> io::Result<Self> {
        let joined = |name: &OsStr, value: &OsStr| [name.as_bytes(), value.as_bytes()].join(&b'=');
        Ok(Self {
            path: CString::new(program.path.as_os_str().as_bytes())?,
            arguments: Strings::new(program.arguments.iter().map(|it| it.as_bytes().to_vec()))?,
            environment: Strings::new(program.environment.iter().map(|it| joined(&it.0, &it.1)))?,
            ignores_pipe_signal: signals::is_ignored(libc::SIGPIPE),
        })
    }

    /// For a process that ignores SIGPIPE only because it is written in Rust.
    pub(super) fn with_default_pipe_signal(self) -> Self {
        Self { ignores_pipe_signal: false, ..self }
    }

    /// Returns only if it fails. It allocates nothing, so it may follow a fork.
    pub(super) fn execute(&self) -> io::Error {
        let (arguments, environment) = (&self.arguments.addresses, &self.environment.addresses);
        // SAFETY: both lists hold the addresses of live strings, and end in a zero.
        unsafe {
            if self.ignores_pipe_signal {
                libc::signal(libc::SIGPIPE, libc::SIG_IGN);
            }
            libc::execve(self.path.as_ptr(), arguments.as_ptr().cast(), environment.as_ptr().cast())
        };
        io::Error::last_os_error()
    }

    /// A command whose child calls `prepare`, and then becomes the program. `prepare` follows a
    /// fork, so it must make system calls only.
    pub(super) fn command(
        self,
        prepare: impl Fn() -> io::Result<()> + Send + Sync + 'static,
    ) -> Command {
        let mut command = Command::new(OsStr::from_bytes(self.path.as_bytes()));
        // SAFETY: neither step allocates or takes a lock.
        unsafe { command.pre_exec(move || prepare().and_then(|()| Err(self.execute()))) };
        command
    }
}

impl Program {
    /// Runs the program in this process's place. It returns only if the program cannot start.
    pub fn replace(&self) -> io::Error {
        Image::of(self).map_or_else(|error| error, |image| image.execute())
    }

    /// As [`Program::replace`], and has `ended` called with the program's status, in some process.
    ///
    /// Where the system tells a status only to a parent, or would never reap an observer, this
    /// process stays as the parent, unless it `must_replace`. `ended` then gets no status.
    ///
    /// # Safety
    ///
    /// This process must have one thread, because it forks.
    pub unsafe fn replace_and_report(
        &self,
        must_replace: bool,
        ended: impl FnOnce(Option<ExitStatus>),
    ) -> io::Error {
        if must_replace || ExitWatch::tells_status() {
            if !orphans_stay_zombies() {
                // SAFETY: the caller has promised one thread.
                unsafe { leave_observer(ended) };
                return self.replace();
            } else if must_replace {
                ended(None);
                return self.replace();
            }
        }
        let run = || {
            let mut child = Image::of(self)?.command(|| Ok(())).spawn()?;
            signals::forward_to(child.id(), None);
            child.wait()
        };
        match run() {
            Ok(status) => {
                ended(Some(status));
                signals::end_as(status)
            }
            Err(error) => error,
        }
    }

    /// Starts the program in a session of its own, with no streams. It is not this process's child,
    /// so a program that takes this process's place finds none that it did not start.
    pub fn detach(&self) -> io::Result<()> {
        let mut command = Image::of(self)?.command(|| {
            // SAFETY: the child has one thread, and its first copy ends at once.
            match unsafe { libc::fork() } {
                -1 => Err(io::Error::last_os_error()),
                0 => Ok(process::setsid().map(drop)?),
                // SAFETY: nothing is buffered.
                _ => unsafe { libc::_exit(0) },
            }
        });
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command.status().map(drop)
    }
}

/// The arguments of a C `main`. With musl, the standard library does not find them itself.
///
/// # Safety
///
/// `words` must point to `count` strings.
pub unsafe fn arguments_of_main(count: c_int, words: *const *const c_char) -> Vec<OsString> {
    // SAFETY: the caller has promised that.
    let word = |index| unsafe { CStr::from_ptr(*words.add(index)) };
    (0..count as usize).map(|index| OsStr::from_bytes(word(index).to_bytes()).into()).collect()
}

/// Runs the command in this process's place. It returns only if the command cannot start.
pub fn replace_with(command: &mut Command) -> io::Error {
    command.exec()
}

/// Whether unreaped processes are piling up under the first one. In a container that has no `init`,
/// each observer would stay so, until there were no process ids left.
fn orphans_stay_zombies() -> bool {
    // Some reap only now and then.
    const TOLERATED: usize = 200;
    const LATEST: usize = 8;
    let children = std::fs::read_to_string("/proc/1/task/1/children").unwrap_or_default();
    let children: Vec<&str> = children.split_whitespace().skip(TOLERATED).collect();
    let state = |id: &str| Stat::of(id.parse().ok()?)?.field(3);
    children.iter().rev().take(LATEST).any(|id| state(id) == Some('Z'))
}

/// Leaves a copy of this process, which is not its child, to wait for its end.
unsafe fn leave_observer(ended: impl FnOnce(Option<ExitStatus>)) {
    let watched = process::getpid();
    let Ok((mut is_watching, tell)) = io::pipe() else { return };
    let observe = move || {
        _ = process::setsid();
        let watch = ExitWatch::new(watched);
        if let Ok(null) = File::options().read(true).write(true).open("/dev/null") {
            // SAFETY: nothing owns the standard streams.
            (0..3).for_each(|stream| _ = unsafe { libc::dup2(null.as_raw_fd(), stream) });
        }
        drop(tell);
        ended(watch.ok().and_then(|watch| watch.status()));
    };
    // SAFETY: with one thread no lock is held across `fork`, and neither copy ever returns.
    let between = unsafe {
        let between = libc::fork();
        if between == 0 {
            if libc::fork() == 0 {
                _ = catch_unwind(AssertUnwindSafe(observe));
            }
            libc::_exit(0);
        }
        between
    };
    drop(observe);
    _ = is_watching.read(&mut [0]);
    if let Some(between) = Pid::from_raw(between.max(0)) {
        _ = rustix::io::retry_on_intr(|| process::waitpid(Some(between), WaitOptions::empty()));
    }
}

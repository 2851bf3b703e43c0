//! Linux: an overlay in a user namespace, or Landlock where namespaces are forbidden.
//!
//! Either one keeps the real files from being written to. Neither stops a process from reaching a
//! daemon's socket or sending a signal, Landlock lets it change any file's mode, and neither says
//! what it refused. So a container is two processes:
//!
//! - The *keeper* is the one that was started. It sets the container up, and then judges each
//!   system call that could reach outside (`supervisor`). When its standard input closes, it ends
//!   every process in the container.
//! - The *worker* is its child, in which [`enter`] returns. A seccomp filter (`filter`) sends those
//!   system calls of the worker, and of all that it starts, to the keeper.

mod calls;
mod filter;
mod keeper;
mod landlock;
mod layers;
mod namespace;
mod overlay;
mod processes;
mod supervisor;

use std::fs::File;
use std::io;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;

use rustix::process::{self, Pid};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

pub(super) use self::layers::{overlay_changes, overlay_refusal};
pub(super) use self::overlay::folder_to_cover;
use self::supervisor::{Supervisor, Writable};
use super::Mechanism;
use super::plan::Plan;

pub(super) const MECHANISMS: &[Mechanism] = &[Mechanism::Overlay, Mechanism::Landlock];

/// Writing to these changes nothing. A process with no terminal cannot open `/dev/tty` at all.
const HARMLESS_DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];

pub(super) fn launcher(program: &Path, _plan: &mut Plan) -> io::Result<Command> {
    Ok(Command::new(program))
}

pub(super) fn enter(plan: &Plan) -> io::Result<()> {
    // With a session of its own, the container has no terminal to write to.
    process::setsid()?;
    if plan.mechanism == Mechanism::Copy {
        return Ok(());
    }
    let refusals = File::options().append(true).open(&plan.refusals)?;
    let writable = if plan.mechanism == Mechanism::Overlay {
        namespace::enter(plan.network).map_err(explained("no user namespace"))?;
        Writable::Overlays(overlay::mount_all(plan)?)
    } else {
        landlock::confine_writes_to(&plan.scratch)?;
        Writable::Folder(plan.scratch.clone())
    };
    drop_privileges()?;
    // Orphans become the keeper's children, so none can get away by starting a session.
    process::set_child_subreaper(Some(process::getpid()))?;

    let (keepers_end, workers_end) = UnixStream::pair()?;
    match fork()? {
        Some(worker) => {
            drop(workers_end);
            let supervisor = Supervisor::new(plan, writable, worker, refusals);
            keeper::watch_over(worker, &keepers_end, supervisor)
        }
        None => {
            drop(keepers_end);
            // The keeper's directory leads to the overlays' own files.
            std::env::set_current_dir("/")?;
            process::setpgid(None, None)?;
            filter::install(workers_end).map_err(explained("no seccomp supervisor"))?;
            // This fails if the keeper may not read a path from this process's memory.
            let opened = File::options().write(true).open("/dev/null");
            opened.map(drop).map_err(explained("system calls cannot be watched"))
        }
    }
}

/// Root keeps only its power over files, which the mounts or Landlock already bound. Anyone else
/// gives up what the namespace granted.
fn drop_privileges() -> io::Result<()> {
    let over_files = CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID;
    let wanted = if process::geteuid().is_root() { over_files } else { CapabilitySet::empty() };
    let kept = thread::capabilities(None)?.permitted & wanted;
    let inheritable = CapabilitySet::empty();
    thread::set_capabilities(
        None,
        CapabilitySets { effective: kept, permitted: kept, inheritable },
    )?;
    // Without this, root would get everything back with the next program that it starts.
    Ok(thread::set_no_new_privs(true)?)
}

/// Gives the child's id in the parent, and none in the child.
fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: `enter` is called before any thread is started, so the child is a whole copy.
    match unsafe { libc::fork() } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid)),
    }
}

/// Puts what was being attempted in front of an error.
fn explained<E: Into<io::Error>>(what: impl std::fmt::Display) -> impl FnOnce(E) -> io::Error {
    move |error| io::Error::other(format!("{what}: {}", error.into()))
}

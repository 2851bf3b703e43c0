//! macOS: the system's sandbox, Seatbelt, over a copy.
//!
//! The standard library clones files on APFS, so the copy takes no space. Seatbelt tells only the
//! system's log what it refuses, so no [`Refusal`] is seen here.

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::change::Changes;
use super::plan::Plan;
use super::{Mechanism, Refusal};

pub(super) const MECHANISMS: &[Mechanism] = &[Mechanism::Seatbelt];

/// By its whole path, so that nothing on `PATH` can stand in for it.
const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// Whatever is not named here is refused, and that includes the services which open applications,
/// show notifications or write preferences.
const PROFILE: &str = r#"
(version 1)
(deny default)
(allow file-read* process-exec process-fork process-info* sysctl-read user-preference-read)
(allow signal (target same-sandbox))
(allow file-write* (subpath (param "SCRATCH")))
(allow file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))
(allow network-bind network-inbound network-outbound (subpath (param "SCRATCH")))
(allow ipc-posix-sem mach-host*)
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"#;

/// Names are looked up, and certificates checked, by the system's own services.
const NETWORK: &str = r#"
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.trustd.agent")
  (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration"))
"#;

pub(super) fn launcher(program: &Path, plan: &mut Plan) -> io::Result<Command> {
    if plan.mechanism == Mechanism::Copy {
        return Ok(Command::new(program));
    }
    let mut profile = PROFILE.to_owned();
    if plan.network {
        profile += NETWORK;
    }
    if plan.loopback {
        // A profile cannot change once it is in force, so a free port is found for it beforehand.
        let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
        plan.loopback_port = port;
        profile += &format!(
            "(allow network-bind network-inbound (local ip \"localhost:{port}\"))
             (allow network-outbound (remote ip \"localhost:{port}\"))"
        );
    }
    // As a parameter, the path needs no quoting.
    let mut scratch = std::ffi::OsString::from("SCRATCH=");
    scratch.push(&plan.scratch);
    let mut command = Command::new(SANDBOX_EXEC);
    command.args(["-p", &profile, "-D"]).arg(scratch).arg(program);
    Ok(command)
}

/// The sandbox is already in force. A session of its own keeps the terminal out of reach.
pub(super) fn enter(_plan: &Plan) -> io::Result<()> {
    rustix::process::setsid()?;
    Ok(())
}

pub(super) fn folder_to_cover(_path: &Path) -> Option<PathBuf> {
    None
}

pub(super) fn overlay_changes(_keeper: u32, _changes: &mut Changes) -> io::Result<()> {
    Ok(())
}

pub(super) fn overlay_refusal(_keeper: u32) -> Option<Refusal> {
    None
}

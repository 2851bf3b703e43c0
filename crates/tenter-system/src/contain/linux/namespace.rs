//! Moving this process into namespaces of its own, as the same user.

use std::fs;
use std::io::{self, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;

use rustix::net::{AddressFamily, SocketType};
use rustix::process::{self, WaitOptions};
use rustix::thread::{CapabilitySet, UnshareFlags, capabilities, unshare_unsafe};

use super::fork;

/// Unless it shares the machine's network, it gets an empty one with only a loopback interface.
pub(super) fn enter(shares_network: bool) -> io::Result<()> {
    let mut flags = UnshareFlags::NEWUSER | UnshareFlags::NEWNS;
    flags.set(UnshareFlags::NEWNET, !shares_network);
    let may_map_all = CapabilitySet::SETUID | CapabilitySet::SETGID;
    if capabilities(None)?.effective.contains(may_map_all) {
        unshare_with_every_id(flags)?;
    } else {
        unshare_with_own_ids(flags)?;
    }
    if shares_network { Ok(()) } else { bring_up_loopback() }
}

fn unshare(flags: UnshareFlags) -> io::Result<()> {
    // SAFETY: the only flag that could do harm is the one for the table of descriptors.
    Ok(unsafe { unshare_unsafe(flags) }?)
}

fn unshare_with_own_ids(flags: UnshareFlags) -> io::Result<()> {
    let (user, group) = (process::geteuid().as_raw(), process::getegid().as_raw());
    unshare(flags)?;
    fs::write("/proc/self/setgroups", "deny")?;
    fs::write("/proc/self/uid_map", format!("{user} {user} 1"))?;
    fs::write("/proc/self/gid_map", format!("{group} {group} 1"))
}

/// Root often works on files that others own, so it keeps every id. Only a process that is still
/// outside the namespace may write such a map; a short-lived child does.
fn unshare_with_every_id(flags: UnshareFlags) -> io::Result<()> {
    let own_id = std::process::id();
    let (mut own_end, mut helpers_end) = UnixStream::pair()?;
    let Some(helper) = fork()? else {
        drop(own_end);
        let mapped = helpers_end.read_exact(&mut [0]).and_then(|()| map_every_id(own_id));
        // SAFETY: this copy of the process has nothing to tidy up.
        unsafe { libc::_exit(i32::from(mapped.is_err())) }
    };
    unshare(flags)?;
    own_end.write_all(&[0])?;
    match process::waitpid(Some(helper), WaitOptions::empty())? {
        Some((_, status)) if status.exit_status() == Some(0) => Ok(()),
        _ => Err(io::Error::other("its ids cannot be mapped")),
    }
}

fn map_every_id(process: u32) -> io::Result<()> {
    for file in ["uid_map", "gid_map"] {
        let mut map = String::new();
        for line in fs::read_to_string(format!("/proc/self/{file}"))?.lines() {
            if let [first, _, count] = line.split_whitespace().collect::<Vec<_>>()[..] {
                map += &format!("{first} {first} {count}\n");
            }
        }
        fs::write(format!("/proc/{process}/{file}"), map)?;
    }
    Ok(())
}

fn bring_up_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: all zeros is a valid `ifreq`, and the request reads only that structure.
    let result = unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as libc::c_char, b'o' as libc::c_char]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as libc::c_short;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const request)
    };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

//! Calls that open a socket, or give one an address.
//!
//! The container's processes may talk to each other, and to nothing else.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::mem::offset_of;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::io::{Errno, Result};

use super::super::calls::SocketAction;
use super::super::filter::{Answer, Call};
use super::caller::Target;
use super::files::Expects;
use super::{Supervisor, Writable, dns, listeners};
use crate::contain::RefusalKind;

/// The C library asks these for users and hosts, and uses its own files and DNS if they do not answer.
const NAME_SERVICES: [&str; 5] = [
    "/run/nscd",
    "/run/systemd/userdb",
    "/run/systemd/resolve",
    "/run/systemd/machine",
    "/run/avahi-daemon",
];

#[derive(Default)]
pub(super) struct Known {
    /// The Unix addresses that were bound inside the container.
    bound: HashSet<Address>,
    /// The sockets that were told that they had reached a name server.
    resolvers: HashSet<PathBuf>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    /// A Unix address that is not a file.
    Abstract(Vec<u8>),
    /// None at all, or the kernel's own.
    Harmless,
}

impl Supervisor {
    pub(super) fn judge_socket(&mut self, call: &Call, action: SocketAction) -> Result<Answer> {
        let [_, second, third, _, fifth, sixth] = call.arguments;
        match action {
            SocketAction::Open => self.judge_family(call),
            SocketAction::Bind => self.judge_bind(call, address(call, second, third, false)?),
            SocketAction::Connect => self.judge_connect(call, &address(call, second, third, true)?),
            SocketAction::SendTo => {
                self.judge_send(call, &address(call, fifth, sixth, true)?, || Ok((second, third)))
            }
            SocketAction::SendMessage => {
                let field = |offset: usize| call.word(second + offset as u64);
                let name = field(offset_of!(libc::msghdr, msg_name))?;
                let length = field(offset_of!(libc::msghdr, msg_namelen))?;
                self.judge_send(call, &address(call, name, length, true)?, || {
                    let first_piece = field(offset_of!(libc::msghdr, msg_iov))?;
                    Ok((call.word(first_piece)?, call.word(first_piece + 8)?))
                })
            }
        }
    }

    /// Other families, such as the one that reaches a virtual machine's host, know no namespace.
    fn judge_family(&mut self, call: &Call) -> Result<Answer> {
        let family = call.integer(0);
        if matches!(family, libc::AF_UNIX | libc::AF_INET | libc::AF_INET6 | libc::AF_NETLINK) {
            return Ok(Answer::Proceed);
        }
        self.note(call, RefusalKind::SystemCall, format!("a socket of family {family}"));
        Err(Errno::AFNOSUPPORT)
    }

    fn judge_bind(&mut self, call: &Call, address: Address) -> Result<Answer> {
        let has_own_ports = matches!(self.writable, Writable::Overlays(_));
        match &address {
            // A real port might be one that a real program is about to use, or to call.
            Address::Internet(port) if port.port() != 0 && !has_own_ports && !self.has_network => {
                self.note(call, RefusalKind::Listen, port.to_string());
                return Err(Errno::ACCESS);
            }
            Address::Internet(_) | Address::Harmless => return Ok(Answer::Proceed),
            Address::Path(path) if path.symlink_metadata().is_ok() => return Err(Errno::ADDRINUSE),
            Address::Path(path) => self.require_writable(call, path, Expects::Missing)?,
            Address::Abstract(name) if listeners::is_abstract_name_taken(name) => {
                return Err(Errno::ADDRINUSE);
            }
            Address::Abstract(_) => {}
        }
        self.sockets.bound.insert(address);
        Ok(Answer::Proceed)
    }

    fn judge_connect(&mut self, call: &Call, address: &Address) -> Result<Answer> {
        if self.is_name_server(address) {
            // The connection is faked so that the query can be seen: its name is worth reporting.
            self.sockets.resolvers.extend(socket_of(call));
            return Ok(Answer::Succeed);
        }
        self.judge_destination(call, address)
    }

    /// `data` gives the place and the length of what is being sent.
    fn judge_send(
        &mut self,
        call: &Call,
        address: &Address,
        data: impl FnOnce() -> Result<(u64, u64)>,
    ) -> Result<Answer> {
        let resolvers = &self.sockets.resolvers;
        let is_resolver =
            !resolvers.is_empty() && socket_of(call).is_some_and(|it| resolvers.contains(&it));
        if !is_resolver && !self.is_name_server(address) {
            return self.judge_destination(call, address);
        }
        let (start, length) = data()?;
        let query = call.bytes(start, dns::LONGEST_QUERY.min(length as usize))?;
        let name = dns::name_in(&query).unwrap_or_else(|| "a name server".to_owned());
        self.note(call, RefusalKind::Network, name);
        Err(Errno::NETUNREACH)
    }

    fn is_name_server(&self, address: &Address) -> bool {
        !self.has_network && matches!(address, Address::Internet(to) if to.port() == dns::PORT)
    }

    fn judge_destination(&mut self, call: &Call, address: &Address) -> Result<Answer> {
        if self.sockets.bound.contains(address) {
            return Ok(Answer::Proceed);
        }
        match address {
            Address::Harmless => return Ok(Answer::Proceed),
            Address::Internet(_) if self.has_network => return Ok(Answer::Proceed),
            Address::Internet(to) if to.ip().is_loopback() || to.ip().is_unspecified() => {
                if listeners::is_served_inside(to.port()) {
                    return Ok(Answer::Proceed);
                }
                let fails_anyway = !listeners::is_served_on_the_machine(to.port());
                self.write_down(call, RefusalKind::Network, to.to_string(), fails_anyway);
            }
            Address::Internet(to) => {
                self.note(call, RefusalKind::Network, to.to_string());
                return Err(Errno::NETUNREACH);
            }
            Address::Path(path) if !path.exists() => return Err(Errno::NOENT),
            Address::Path(path) if NAME_SERVICES.iter().any(|folder| path.starts_with(folder)) => {}
            Address::Path(path) => self.note(call, RefusalKind::Socket, path.to_string_lossy()),
            Address::Abstract(name) => {
                self.note(call, RefusalKind::Socket, format!("@{}", String::from_utf8_lossy(name)));
            }
        }
        Err(Errno::CONNREFUSED)
    }
}

/// A name for the socket in the first argument, which no other socket has.
fn socket_of(call: &Call) -> Option<PathBuf> {
    call.descriptor_link(call.integer(0)).read_link().ok()
}

/// Reads a `struct sockaddr` of the caller's.
fn address(call: &Call, start: u64, length: u64, follows_link: bool) -> Result<Address> {
    // A length is 32 bits wide, and the rest of its argument or field may hold anything.
    let length = size_of::<libc::sockaddr_storage>().min(length as u32 as usize);
    if start == 0 || length <= 2 {
        return Ok(Address::Harmless);
    }
    let bytes = call.bytes(start, length)?;
    let (family, rest) = (i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])), &bytes[2..]);
    match (family, rest) {
        (libc::AF_INET | libc::AF_INET6, _) => {
            internet_address(family, rest).map(Address::Internet).ok_or(Errno::INVAL)
        }
        (libc::AF_UNIX, [0, name @ ..]) => Ok(Address::Abstract(name.to_vec())),
        (libc::AF_UNIX, _) => {
            let written = rest.split(|&byte| byte == 0).next().unwrap_or_default();
            let path =
                call.descriptor_link(libc::AT_FDCWD).join(Path::new(OsStr::from_bytes(written)));
            match call.resolve(&path, follows_link)? {
                Target::Path(path) => Ok(Address::Path(path)),
                Target::Nameless => Err(Errno::CONNREFUSED),
            }
        }
        _ => Ok(Address::Harmless),
    }
}

/// `rest` is what follows the family: a port, for IPv6 a flow label, and the address.
fn internet_address(family: i32, rest: &[u8]) -> Option<SocketAddr> {
    let port = u16::from_be_bytes(*rest.first_chunk()?);
    let host: IpAddr = match family {
        libc::AF_INET => Ipv4Addr::from(*rest.get(2..)?.first_chunk::<4>()?).into(),
        _ => Ipv6Addr::from(*rest.get(6..)?.first_chunk::<16>()?).to_canonical(),
    };
    Some(SocketAddr::new(host, port))
}

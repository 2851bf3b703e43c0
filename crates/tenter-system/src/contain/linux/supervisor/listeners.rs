//! Who listens on a port, as the kernel's tables in `/proc` tell it. See proc_net(5).

use std::fs;
use std::path::PathBuf;

use super::super::processes;

/// The states of a TCP socket that listens, and of a UDP socket that is not connected.
const LISTENING: [(&str, &str); 4] = [("tcp", "0A"), ("tcp6", "0A"), ("udp", "07"), ("udp6", "07")];

/// Whether the port has a listener, and every one is held by a process of the container.
pub(super) fn is_served_inside(port: u16) -> bool {
    let mut sockets = listeners("self", port);
    if sockets.is_empty() {
        return false;
    }
    for process in processes::all().filter(|&process| processes::is_inside(process)) {
        let descriptors =
            fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
        for held in descriptors.filter_map(|entry| entry.path().read_link().ok()) {
            sockets.retain(|socket| *socket != held);
        }
    }
    sockets.is_empty()
}

/// The keeper's parent is outside, so its tables are the machine's.
pub(super) fn is_served_on_the_machine(port: u16) -> bool {
    !listeners(&std::os::unix::process::parent_id().to_string(), port).is_empty()
}

pub(super) fn is_abstract_name_taken(name: &[u8]) -> bool {
    let table = fs::read("/proc/self/net/unix").unwrap_or_default();
    // The table shows each zero byte as an `@`.
    let shown = name.iter().map(|&byte| if byte == 0 { b'@' } else { byte });
    let ending: Vec<_> = b" @".iter().copied().chain(shown).collect();
    table.split(|&byte| byte == b'\n').any(|line| line.ends_with(&ending))
}

/// The sockets that listen on `port` in a process's network, named as links in `/proc` name them.
fn listeners(process: &str, port: u16) -> Vec<PathBuf> {
    let mut sockets = Vec::new();
    let ending = format!(":{port:04X}");
    for (table, listening) in LISTENING {
        let table = fs::read_to_string(format!("/proc/{process}/net/{table}")).unwrap_or_default();
        for line in table.lines() {
            if let [_, local, _, state, _, _, _, _, _, inode, ..] =
                line.split_whitespace().collect::<Vec<_>>()[..]
                && state == listening
                && local.ends_with(&ending)
            {
                sockets.push(format!("socket:[{inode}]").into());
            }
        }
    }
    sockets
}

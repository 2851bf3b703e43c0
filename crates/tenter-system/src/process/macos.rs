//! macOS's table of processes, through libproc. The calls are those of XNU's `proc_info.c`.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::{Entry, Process};

/// It is kept as seconds and microseconds.
pub(super) const START_IS_ONE_NUMBER: bool = false;

pub(super) use std::os::unix::process::parent_id;

pub(crate) fn entry(pid: u32) -> Option<Entry> {
    let id = pid.try_into().ok()?;
    // SAFETY: each record is that of its flavour. Only the short one is given for another user's
    // process, such as `sudo` or `login`, which must not break a line of ancestors.
    let (short, full, session) = unsafe {
        (
            record::<libc::proc_bsdshortinfo>(id, libc::PROC_PIDT_SHORTBSDINFO)?,
            record::<libc::proc_bsdinfo>(id, libc::PROC_PIDTBSDINFO),
            libc::getsid(id),
        )
    };
    let start = full.map(|full| full.pbi_start_tvsec * 1_000_000 + full.pbi_start_tvusec);
    let name = short.pbsi_comm.iter().take_while(|&&byte| byte != 0).map(|&byte| byte as u8);
    Some(Entry {
        process: Process { pid, start },
        // The kernel is process 0, and its own parent.
        parent: Some(short.pbsi_ppid).filter(|&parent| parent != 0),
        name: String::from_utf8_lossy(&name.collect::<Vec<_>>()).into_owned(),
        group: short.pbsi_pgid,
        session: session.try_into().ok()?,
    })
}

/// With an argument of 0, the kernel does not look among the processes that have ended.
///
/// # Safety
///
/// `T` must be the record of `flavour`.
unsafe fn record<T>(id: c_int, flavour: c_int) -> Option<T> {
    let size = size_of::<T>() as c_int;
    // SAFETY: such a record is plain numbers, and there is room for it.
    unsafe {
        let mut record: T = std::mem::zeroed();
        let filled = libc::proc_pidinfo(id, flavour, 0, (&raw mut record).cast(), size);
        (filled == size).then_some(record)
    }
}

/// The id of every process.
pub(crate) fn ids() -> Vec<u32> {
    // SAFETY: with no buffer, this gives the number of processes with some to spare.
    let room = unsafe { libc::proc_listallpids(null_mut(), 0) };
    let mut ids = vec![0_u32; 2 * room.max(0) as usize];
    let bytes = size_of_val(&ids[..]) as c_int;
    // SAFETY: the buffer has that many bytes.
    let count = unsafe { libc::proc_listallpids(ids.as_mut_ptr().cast(), bytes) };
    ids.truncate(count.max(0) as usize);
    ids
}

/// The kernel gives their number, the program's path, padding, the arguments and the variables.
pub(super) fn arguments(pid: u32) -> Option<Vec<String>> {
    // SAFETY: this only reads a limit.
    let mut size = usize::try_from(unsafe { libc::sysconf(libc::_SC_ARG_MAX) }).ok()?;
    let mut bytes = vec![0_u8; size];
    let mut name = [libc::CTL_KERN, libc::KERN_PROCARGS2, pid.try_into().ok()?];
    let (name, buffer) = (name.as_mut_ptr(), bytes.as_mut_ptr().cast());
    // SAFETY: the name has three parts, and the buffer has `size` bytes.
    if unsafe { libc::sysctl(name, 3, buffer, &raw mut size, null_mut(), 0) } != 0 {
        return None;
    }
    let (count, strings) = bytes[..size].split_first_chunk()?;
    let after_path = strings.split(|&byte| byte == 0).skip(1).skip_while(|word| word.is_empty());
    let words = after_path.take(u32::from_ne_bytes(*count) as usize);
    Some(words.map(|word| String::from_utf8_lossy(word).into_owned()).collect())
}

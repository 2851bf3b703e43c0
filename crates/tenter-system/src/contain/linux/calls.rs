//! The table of system calls that can reach outside a container, and where their arguments are.
//!
//! The filter is built from it, and the supervisor reads each call by it. A call that needs a
//! privilege, such as `mount` or `reboot`, is not here: the container has none.

use libc::c_long;

#[cfg(target_arch = "x86_64")]
pub(super) const NATIVE_ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
pub(super) const NATIVE_ARCHITECTURE: u32 = 0xC000_00B7;

/// `mseal`, of Linux 6.10. Newer calls have not been reviewed, so they fail as if they did not exist.
pub(super) const LAST_KNOWN: c_long = 462;

/// These fail in the same way, and programs do without them. An io_uring would carry out file and
/// socket calls unseen, and the kernel's keys outlive a process.
pub(super) const ABSENT: [c_long; 4] =
    [libc::SYS_io_uring_setup, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_keyctl];

const FCHMODAT2: c_long = 452;
pub(super) const WRITING: u32 =
    (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC) as u32;
/// The requests that `chattr` makes.
const SET_FLAGS: u32 = 0x4008_6602;
const SET_ATTRIBUTES: u32 = 0x401C_5820;

#[derive(Clone, Copy)]
pub(super) struct Watched {
    pub(super) number: c_long,
    pub(super) when: When,
    pub(super) meaning: Meaning,
}

/// Which uses of a call the supervisor is asked about. Arguments are counted from 0.
#[derive(Clone, Copy)]
pub(super) enum When {
    Always,
    AnyBit { argument: usize, bits: u32 },
    Equals { argument: usize, value: u32 },
}

#[derive(Clone, Copy)]
pub(super) enum Meaning {
    File(FileAction, PathArguments),
    Rename {
        from: PathArguments,
        to: PathArguments,
        flags: Option<usize>,
    },
    Socket(SocketAction),
    Process(ProcessArgument),
    /// It is always refused, under this description.
    Forbidden(&'static str),
}

/// Which arguments hold a directory's descriptor and a path. With no path, the descriptor is the
/// file itself.
#[derive(Clone, Copy)]
pub(super) struct PathArguments {
    pub(super) descriptor: Option<usize>,
    pub(super) path: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileAction {
    /// With its flags in this argument.
    Open(usize),
    /// With its flags at the start of the structure that the third argument points to.
    OpenWithStructure,
    #[cfg(target_arch = "x86_64")]
    OpenToReplace,
    Create,
    Remove,
    Modify(Links),
    SetTimes(Links),
}

/// Whether a call acts on a link or on its target.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Links {
    Followed,
    NotFollowed,
    /// As `AT_SYMLINK_NOFOLLOW` in this argument says.
    ByFlags(usize),
}

#[derive(Clone, Copy)]
pub(super) enum SocketAction {
    Open,
    Bind,
    Connect,
    SendTo,
    SendMessage,
}

/// How a call names the process that it acts on.
#[derive(Clone, Copy)]
pub(super) enum ProcessArgument {
    /// As `kill` does, with the signal in this argument.
    Signal(usize),
    /// By a pidfd in the first argument.
    Descriptor,
    /// By its id in this argument.
    Id(usize),
    /// By a kind and an id. This kind means one process.
    KindAndId { process_kind: u64 },
}

pub(super) fn watched() -> Vec<Watched> {
    use FileAction::{Create, Modify, Open, OpenWithStructure, Remove, SetTimes};
    use Links::{ByFlags, Followed, NotFollowed};
    use Meaning::{File, Forbidden, Process, Rename, Socket};
    use ProcessArgument::{Descriptor, Id, KindAndId, Signal};

    let always = [
        (libc::SYS_openat2, File(OpenWithStructure, at(0))),
        (libc::SYS_mkdirat, File(Create, at(0))),
        (libc::SYS_mknodat, File(Create, at(0))),
        (libc::SYS_symlinkat, File(Create, at(1))),
        (libc::SYS_linkat, File(Create, at(2))),
        (libc::SYS_unlinkat, File(Remove, at(0))),
        (libc::SYS_renameat, Rename { from: at(0), to: at(2), flags: None }),
        (libc::SYS_renameat2, Rename { from: at(0), to: at(2), flags: Some(4) }),
        (libc::SYS_truncate, File(Modify(Followed), path(0))),
        (libc::SYS_fchmod, File(Modify(Followed), DESCRIPTOR)),
        (libc::SYS_fchmodat, File(Modify(Followed), at(0))),
        (FCHMODAT2, File(Modify(ByFlags(3)), at(0))),
        (libc::SYS_fchown, File(Modify(Followed), DESCRIPTOR)),
        (libc::SYS_fchownat, File(Modify(ByFlags(4)), at(0))),
        (libc::SYS_setxattr, File(Modify(Followed), path(0))),
        (libc::SYS_lsetxattr, File(Modify(NotFollowed), path(0))),
        (libc::SYS_fsetxattr, File(Modify(Followed), DESCRIPTOR)),
        (libc::SYS_removexattr, File(Modify(Followed), path(0))),
        (libc::SYS_lremovexattr, File(Modify(NotFollowed), path(0))),
        (libc::SYS_fremovexattr, File(Modify(Followed), DESCRIPTOR)),
        (libc::SYS_utimensat, File(SetTimes(ByFlags(3)), at(0))),
        (libc::SYS_socket, Socket(SocketAction::Open)),
        (libc::SYS_bind, Socket(SocketAction::Bind)),
        (libc::SYS_connect, Socket(SocketAction::Connect)),
        (libc::SYS_sendto, Socket(SocketAction::SendTo)),
        (libc::SYS_sendmsg, Socket(SocketAction::SendMessage)),
        (libc::SYS_sendmmsg, Socket(SocketAction::SendMessage)),
        (libc::SYS_kill, Process(Signal(1))),
        (libc::SYS_tkill, Process(Signal(1))),
        (libc::SYS_tgkill, Process(Signal(2))),
        (libc::SYS_rt_sigqueueinfo, Process(Signal(1))),
        (libc::SYS_rt_tgsigqueueinfo, Process(Signal(2))),
        (libc::SYS_pidfd_send_signal, Process(Descriptor)),
        (libc::SYS_pidfd_getfd, Process(Descriptor)),
        (libc::SYS_ptrace, Process(Id(1))),
        (libc::SYS_process_vm_writev, Process(Id(0))),
        (libc::SYS_sched_setaffinity, Process(Id(0))),
        (libc::SYS_sched_setscheduler, Process(Id(0))),
        (libc::SYS_sched_setparam, Process(Id(0))),
        (libc::SYS_sched_setattr, Process(Id(0))),
        (libc::SYS_setpriority, Process(KindAndId { process_kind: 0 })),
        (libc::SYS_ioprio_set, Process(KindAndId { process_kind: 1 })),
        (libc::SYS_shmget, Forbidden("System V shared memory")),
        (libc::SYS_shmat, Forbidden("System V shared memory")),
        (libc::SYS_shmctl, Forbidden("System V shared memory")),
        (libc::SYS_semget, Forbidden("a System V semaphore")),
        (libc::SYS_semctl, Forbidden("a System V semaphore")),
        (libc::SYS_semop, Forbidden("a System V semaphore")),
        (libc::SYS_semtimedop, Forbidden("a System V semaphore")),
        (libc::SYS_msgget, Forbidden("a message queue")),
        (libc::SYS_msgctl, Forbidden("a message queue")),
        (libc::SYS_msgsnd, Forbidden("a message queue")),
        (libc::SYS_msgrcv, Forbidden("a message queue")),
        (libc::SYS_mq_open, Forbidden("a message queue")),
        (libc::SYS_mq_unlink, Forbidden("a message queue")),
    ];
    let sometimes = [
        (libc::SYS_openat, When::AnyBit { argument: 2, bits: WRITING }, File(Open(2), at(0))),
        (libc::SYS_prlimit64, When::AnyBit { argument: 0, bits: u32::MAX }, Process(Id(0))),
        (libc::SYS_ioctl, request(SET_FLAGS), File(Modify(Followed), DESCRIPTOR)),
        (libc::SYS_ioctl, request(SET_ATTRIBUTES), File(Modify(Followed), DESCRIPTOR)),
    ];
    let always = always.into_iter().map(|(number, meaning)| (number, When::Always, meaning));
    let all = always.chain(sometimes).chain(older_calls());
    all.map(|(number, when, meaning)| Watched { number, when, meaning }).collect()
}

/// The forms without a directory's descriptor, which newer architectures never had.
#[cfg(target_arch = "x86_64")]
fn older_calls() -> impl Iterator<Item = (c_long, When, Meaning)> {
    use FileAction::{Create, Modify, Open, OpenToReplace, Remove, SetTimes};
    use Links::{Followed, NotFollowed};
    use Meaning::{File, Rename};

    let always = [
        (libc::SYS_creat, File(OpenToReplace, path(0))),
        (libc::SYS_mkdir, File(Create, path(0))),
        (libc::SYS_mknod, File(Create, path(0))),
        (libc::SYS_symlink, File(Create, path(1))),
        (libc::SYS_link, File(Create, path(1))),
        (libc::SYS_unlink, File(Remove, path(0))),
        (libc::SYS_rmdir, File(Remove, path(0))),
        (libc::SYS_rename, Rename { from: path(0), to: path(1), flags: None }),
        (libc::SYS_chmod, File(Modify(Followed), path(0))),
        (libc::SYS_chown, File(Modify(Followed), path(0))),
        (libc::SYS_lchown, File(Modify(NotFollowed), path(0))),
        (libc::SYS_utime, File(SetTimes(Followed), path(0))),
        (libc::SYS_utimes, File(SetTimes(Followed), path(0))),
        (libc::SYS_futimesat, File(SetTimes(Followed), at(0))),
    ];
    let open =
        (libc::SYS_open, When::AnyBit { argument: 1, bits: WRITING }, File(Open(1), path(0)));
    always.into_iter().map(|(number, meaning)| (number, When::Always, meaning)).chain([open])
}

#[cfg(target_arch = "aarch64")]
fn older_calls() -> impl Iterator<Item = (c_long, When, Meaning)> {
    std::iter::empty()
}

const DESCRIPTOR: PathArguments = PathArguments { descriptor: Some(0), path: None };

/// A directory's descriptor in this argument, and a path in the next.
fn at(descriptor: usize) -> PathArguments {
    PathArguments { descriptor: Some(descriptor), path: Some(descriptor + 1) }
}

fn path(path: usize) -> PathArguments {
    PathArguments { descriptor: None, path: Some(path) }
}

fn request(value: u32) -> When {
    When::Equals { argument: 1, value }
}

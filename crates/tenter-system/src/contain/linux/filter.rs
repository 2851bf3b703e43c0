//! The seccomp filter that holds a system call until the keeper has judged it.
//!
//! See seccomp(2) and seccomp_unotify(2). The libraries for this either cannot hand a call to a
//! supervisor, or need a C library that most machines lack.

use std::io::{self, IoSlice, IoSliceMut};
use std::mem::{MaybeUninit, offset_of};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::mpsc;

use libc::{seccomp_data, sock_filter};
use rustix::io::Errno;
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};

use super::calls::{self, NATIVE_ARCHITECTURE, When};

/// A system call that waits for its answer.
pub(super) struct Call {
    /// The thread that made it.
    pub(super) thread: i32,
    /// None for a program of another architecture, whose numbers mean other things.
    pub(super) number: Option<libc::c_long>,
    pub(super) arguments: [u64; 6],
}

pub(super) enum Answer {
    /// The kernel carries the call out, within the mounts or Landlock.
    Proceed,
    /// It returns 0 without being carried out.
    Succeed,
    Fail(Errno),
}

/// Puts this process under the filter, and sends the filter's other end to the keeper.
pub(super) fn install(keeper: UnixStream) -> io::Result<()> {
    // Sending is itself a filtered call, so it is left to a thread that began before the filter.
    let (sender, receiver) = mpsc::channel::<OwnedFd>();
    let courier = std::thread::spawn(move || {
        let Ok(listener) = receiver.recv() else { return Ok(()) };
        send_descriptor(&keeper, listener.as_fd())
    });
    // Since Linux 5.19 a signal need not interrupt a call that is being judged.
    let listener = load(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| load(0))?;
    _ = sender.send(listener);
    courier.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn load(flags: libc::c_ulong) -> io::Result<OwnedFd> {
    let mut instructions = program();
    let program =
        libc::sock_fprog { len: instructions.len() as u16, filter: instructions.as_mut_ptr() };
    // Without the second flag, older kernels slow every filtered process to guard against Spectre.
    let flags =
        flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // SAFETY: the kernel copies the program, and the descriptor that it returns has no other owner.
    unsafe {
        match libc::syscall(
            libc::SYS_seccomp,
            libc::SECCOMP_SET_MODE_FILTER,
            flags,
            &raw const program,
        ) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(OwnedFd::from_raw_fd(descriptor as i32)),
        }
    }
}

fn program() -> Vec<sock_filter> {
    let instruction =
        |code: u32, k: u32, jt: u8, jf: u8| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| {
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, offset as u32, 0, 0)
    };
    let give = |action: u32| instruction(libc::BPF_RET, action, 0, 0);
    let skip_unless =
        |test: u32, value: u32, count: u8| instruction(libc::BPF_JMP | test, value, 0, count);
    let skip_if =
        |test: u32, value: u32, count: u8| instruction(libc::BPF_JMP | test, value, count, 0);
    let ask = give(libc::SECCOMP_RET_USER_NOTIF);
    let absent = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);
    let load_number = load(offset_of!(seccomp_data, nr));
    // Both architectures are little-endian, so this is an argument's lower half.
    let load_argument = |index: usize| load(offset_of!(seccomp_data, args) + 8 * index);

    let mut program = vec![
        load(offset_of!(seccomp_data, arch)),
        skip_if(libc::BPF_JEQ, NATIVE_ARCHITECTURE, 1),
        ask,
        load_number,
        skip_unless(libc::BPF_JGT, calls::LAST_KNOWN as u32, 1),
        absent,
    ];
    for number in calls::ABSENT {
        program.extend([skip_unless(libc::BPF_JEQ, number as u32, 1), absent]);
    }
    for watched in calls::watched() {
        let (index, test, value) = match watched.when {
            When::Always => {
                program.extend([skip_unless(libc::BPF_JEQ, watched.number as u32, 1), ask]);
                continue;
            }
            When::AnyBit { argument, bits } => (argument, libc::BPF_JSET, bits),
            When::Equals { argument, value } => (argument, libc::BPF_JEQ, value),
        };
        program.extend([
            skip_unless(libc::BPF_JEQ, watched.number as u32, 4),
            load_argument(index),
            skip_unless(test, value, 1),
            ask,
            load_number,
        ]);
    }
    program.push(give(libc::SECCOMP_RET_ALLOW));
    program
}

fn send_descriptor(channel: &UnixStream, descriptor: BorrowedFd) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, descriptors) = (SendAncillaryBuffer::new(&mut space), [descriptor]);
    control.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(channel, &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

/// The keeper's end of the filter.
pub(super) struct Listener(OwnedFd);

impl Listener {
    /// None if the worker could not install the filter.
    pub(super) fn receive(channel: &UnixStream) -> io::Result<Option<Self>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        recvmsg(channel, &mut [IoSliceMut::new(&mut [0])], &mut control, RecvFlags::empty())?;
        let descriptor = control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
            _ => None,
        });
        let Some(descriptor) = descriptor else { return Ok(None) };
        // Since Linux 6.6 the two can take turns on one processor, which is several times faster.
        const SYNC_WAKE_UP: u64 = 1;
        // SAFETY: this request takes a number, and touches no memory.
        unsafe {
            libc::ioctl(descriptor.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP)
        };
        Ok(Some(Self(descriptor)))
    }

    /// A caller may be killed at any point of this. It then needs no answer.
    pub(super) fn answer_next(&self, judge: impl FnOnce(&Call) -> Answer) {
        // SAFETY: the kernel asks for a zeroed structure, and fills only that.
        let notice = unsafe {
            let mut notice: libc::seccomp_notif = std::mem::zeroed();
            if libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut notice) != 0
            {
                return;
            }
            notice
        };
        let is_native = notice.data.arch == NATIVE_ARCHITECTURE;
        let call = Call {
            thread: notice.pid as i32,
            number: is_native.then_some(notice.data.nr.into()),
            arguments: notice.data.args,
        };
        let mut response = libc::seccomp_notif_resp { id: notice.id, val: 0, error: 0, flags: 0 };
        match judge(&call) {
            Answer::Proceed => response.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32,
            Answer::Succeed => {}
            Answer::Fail(errno) => response.error = -errno.raw_os_error(),
        }
        // SAFETY: the kernel only reads the response.
        unsafe {
            libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut response)
        };
    }
}

impl AsFd for Listener {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

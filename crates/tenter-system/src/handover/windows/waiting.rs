//! A process at its gate, as its owner and as a caller hold it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, ExitStatus, Stdio};
use std::ptr::{null, null_mut};
use std::thread;
use std::time::Duration;

use windows_sys::Win32::Foundation::{DUPLICATE_SAME_ACCESS, DuplicateHandle, WAIT_OBJECT_0};
use windows_sys::Win32::System::JobObjects::{
    AssignProcessToJobObject, CreateJobObjectW, TerminateJobObject,
};
use windows_sys::Win32::System::Pipes::GetNamedPipeClientProcessId;
use windows_sys::Win32::System::Threading::{
    CREATE_NO_WINDOW, GetCurrentProcess, GetExitCodeProcess, INFINITE, PROCESS_DUP_HANDLE,
    PROCESS_SYNCHRONIZE, TerminateProcess, WaitForMultipleObjects,
};

use super::super::{Program, Shape};
use super::link::{Link, unread, wait_for_bytes};
use crate::win32::pipe::{new_instance, new_name};
use crate::win32::{check, open_process, outlasts, owned};

/// Names the pipe that a waiting process opens for its gate.
const GATE_VARIABLE: &str = "TENTER_WARM_GATE";
const PREPARE_TIMEOUT: Duration = Duration::from_secs(20);
const OPEN_TIMEOUT: Duration = Duration::from_secs(1);

/// The channel to a waiting process. The process ends if this closes before it is opened.
pub struct Gate {
    pipe: File,
    process: OwnedHandle,
}

impl Gate {
    /// What the process wrote after it went on. It does not wait for more.
    pub fn notes(&self) -> Vec<u8> {
        available(&self.pipe)
    }
}

impl Read for &Gate {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        wait_for_bytes(&self.pipe, PREPARE_TIMEOUT)?;
        (&self.pipe).read(buffer)
    }
}

impl Write for &Gate {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // The process opens the pipe only once it has started.
        let start = std::time::Instant::now();
        while unread(&self.pipe).is_err()
            && start.elapsed() < PREPARE_TIMEOUT
            && outlasts(&self.process, 2)
        {}
        (&self.pipe).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A process at its gate. Dropping it kills the process.
pub struct Waiting {
    child: Child,
    /// Holds the process and all that it starts.
    job: OwnedHandle,
    gate: Gate,
    streams: Vec<File>,
}

/// There is never one here; see [`CAN_ADOPT`](super::super::CAN_ADOPT).
pub enum Adopted {}

impl Waiting {
    /// Starts the program in `folder`.
    pub fn start(
        program: &Program,
        folder: &Path,
        _shape: Shape,
        _for_host: bool,
    ) -> io::Result<Self> {
        let (name, mut command) = (new_name(), program.command());
        let pipe = new_instance(&name, 0)?;
        // SAFETY: the handle is new.
        let job = unsafe { owned(CreateJobObjectW(null(), null())) }?;
        let [(their_input, input), (output, their_output), (errors, their_errors)] =
            [io::pipe()?, io::pipe()?, io::pipe()?];
        command.env(GATE_VARIABLE, name).current_dir(folder).creation_flags(CREATE_NO_WINDOW);
        let child = command
            .stdin(Stdio::from(their_input))
            .stdout(their_output)
            .stderr(their_errors)
            .spawn()?;
        // SAFETY: both handles are open.
        unsafe { AssignProcessToJobObject(job.as_raw_handle(), child.as_raw_handle()) };
        let gate = Gate { pipe, process: child.as_handle().try_clone_to_owned()? };
        let streams =
            [OwnedHandle::from(input), output.into(), errors.into()].map(File::from).into();
        Ok(Self { child, job, gate, streams })
    }

    /// Windows keeps its own copy of a command line, so this does nothing.
    pub fn hide(&mut self) {}

    /// The process's id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The channel to the process.
    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    /// Whether the process has ended.
    pub fn has_ended(&self) -> bool {
        !outlasts(&self.child, 0)
    }

    /// What the process has written to its standard output and error.
    pub fn printed(&self) -> Vec<u8> {
        self.streams[1..].iter().flat_map(available).collect()
    }

    /// Lends the process to the caller on `link`. If the caller goes first, the process and all that
    /// it started are killed. Gives the process's notes.
    pub fn lend(mut self, link: &Link) -> Vec<u8> {
        let lend = |own: &mut Self| {
            let mut id = 0;
            // SAFETY: the handle is a pipe's.
            check(unsafe { GetNamedPipeClientProcessId(link.0.as_raw_handle(), &raw mut id) })?;
            let caller = open_process(id, PROCESS_DUP_HANDLE | PROCESS_SYNCHRONIZE)?;
            let streams = std::mem::take(&mut own.streams);
            let handles = [own.child.as_raw_handle(), own.gate.pipe.as_raw_handle()];
            let handles = handles.into_iter().chain(streams.iter().map(File::as_raw_handle));
            let copies = handles.map(|handle| copy_into(&caller, handle).map(u64::to_ne_bytes));
            link.send(&copies.collect::<io::Result<Vec<_>>>()?.concat())?;
            io::Result::Ok(caller)
        };
        let Ok(caller) = lend(&mut self) else { return Vec::new() };
        let either = [self.child.as_raw_handle(), caller.as_raw_handle()];
        // SAFETY: both handles are open.
        let has_ended =
            unsafe { WaitForMultipleObjects(2, either.as_ptr(), 0, INFINITE) } == WAIT_OBJECT_0;
        if has_ended { self.gate.notes() } else { Vec::new() }
    }

    /// Always None.
    pub fn adopt(self, _message: &[u8]) -> Option<(Adopted, Gate)> {
        None
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        // What a hook that has ended leaves running is left running.
        if !self.has_ended() {
            // SAFETY: the handle is open.
            unsafe { TerminateJobObject(self.job.as_raw_handle(), 1) };
            _ = self.child.kill();
            _ = self.child.wait();
        }
    }
}

/// A process that its owner has lent.
pub struct Borrowed {
    gate: Gate,
    streams: [File; 3],
}

impl Borrowed {
    /// Waits for the owner's answer to a request. None if it lends nothing.
    pub fn receive(owner: Link, timeout: Duration) -> Option<Self> {
        let message = owner.receive(Some(timeout)).ok()?;
        let numbers: [[u8; 8]; 5] = message.as_chunks().0.try_into().ok()?;
        // SAFETY: the owner has just made these handles in this process, for it to own.
        let own = |number| unsafe {
            OwnedHandle::from_raw_handle(u64::from_ne_bytes(number) as RawHandle)
        };
        let [process, pipe, input, output, errors] = numbers.map(own);
        Some(Self {
            gate: Gate { pipe: pipe.into(), process },
            streams: [input, output, errors].map(File::from),
        })
    }

    /// Tells the process to go on. If this is false, it has had none of this one's input.
    pub fn release(&mut self, message: &[u8]) -> bool {
        let mut pipe = &self.gate.pipe;
        let has_answered = pipe.write_all(message).is_ok()
            && wait_for_bytes(pipe, OPEN_TIMEOUT).is_ok()
            && pipe.read_exact(&mut [0]).is_ok();
        if !has_answered {
            // SAFETY: the handle is open.
            unsafe { TerminateProcess(self.gate.process.as_raw_handle(), 1) };
        }
        has_answered
    }

    /// Copies between the streams until the process has ended, and its output has closed.
    pub fn wait(self, _restores_blocking: bool) -> Option<ExitStatus> {
        let [mut input, mut output, mut errors] = self.streams;
        let own = |stream: std::os::windows::io::BorrowedHandle| {
            stream.try_clone_to_owned().map(File::from)
        };
        let mut own_input = own(io::stdin().as_handle()).ok()?;
        let mut own_output = own(io::stdout().as_handle()).ok()?;
        let mut own_errors = own(io::stderr().as_handle()).ok()?;
        // A hook need not read its input, so nobody waits for this one.
        thread::spawn(move || io::copy(&mut own_input, &mut input));
        thread::scope(|scope| {
            scope.spawn(|| io::copy(&mut errors, &mut own_errors));
            _ = io::copy(&mut output, &mut own_output);
        });
        outlasts(&self.gate.process, INFINITE);
        let mut code = 0;
        // SAFETY: the handle is open.
        check(unsafe { GetExitCodeProcess(self.gate.process.as_raw_handle(), &raw mut code) })
            .ok()?;
        Some(ExitStatus::from_raw(code))
    }
}

/// Gives another process a copy of a handle, and its number there.
fn copy_into(process: &OwnedHandle, handle: RawHandle) -> io::Result<u64> {
    let (to, mut copy) = (process.as_raw_handle(), null_mut());
    // SAFETY: the handles are open, and the copy is not used here.
    check(unsafe {
        DuplicateHandle(GetCurrentProcess(), handle, to, &raw mut copy, 0, 0, DUPLICATE_SAME_ACCESS)
    })?;
    Ok(copy as u64)
}

fn available(mut pipe: &File) -> Vec<u8> {
    let mut bytes = vec![0; unread(pipe).unwrap_or(0)];
    if pipe.read_exact(&mut bytes).is_ok() { bytes } else { Vec::new() }
}

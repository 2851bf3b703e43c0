//! The listening end of a named pipe, on a thread with a runtime of its own.

use std::io;
use std::os::windows::io::{AsRawHandle, IntoRawHandle};
use std::path::Path;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED,
};
use windows_sys::Win32::System::Pipes::GetNamedPipeClientProcessId;

use super::Stream;
use crate::socket::{Caller, MAX_PARTIAL, MESSAGE_TIMEOUT};
use crate::win32::{check, pipe};

/// Instances that wait for a caller. With none free a caller must wait, and soon gives up.
const WAITING: usize = 16;

pub(crate) type Accepted = Caller;

pub(crate) struct Listener {
    stop: CancellationToken,
    thread: Option<JoinHandle<()>>,
}

impl Listener {
    pub(crate) fn start(
        path: &Path,
        is_whole: fn(&[u8]) -> bool,
        serve: impl FnMut(&[u8], Accepted) + Send + 'static,
    ) -> io::Result<Self> {
        let (name, stop) = (pipe::new_name(), CancellationToken::new());
        let first =
            pipe::new_instance(&name, FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE)?;
        tenter_base::replace_file(path, &name)?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let work = stop.clone().run_until_cancelled_owned(listen(name, first, is_whole, serve));
        let thread = std::thread::Builder::new().name("socket".into());
        let thread = thread.spawn(move || _ = runtime.block_on(work))?;
        Ok(Self { stop, thread: Some(thread) })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.stop.cancel();
        _ = self.thread.take().map(JoinHandle::join);
    }
}

/// The pipe's access list has let in this user alone.
pub(crate) fn admit(accepted: Accepted) -> Option<Caller> {
    Some(accepted)
}

async fn listen(
    name: String,
    first: std::fs::File,
    is_whole: fn(&[u8]) -> bool,
    mut serve: impl FnMut(&[u8], Accepted),
) {
    let (mut waiting, mut partial) = (JoinSet::new(), JoinSet::new());
    waiting.spawn(accept(Ok(first)));
    loop {
        while waiting.len() < WAITING {
            waiting.spawn(accept(pipe::new_instance(&name, FILE_FLAG_OVERLAPPED)));
        }
        tokio::select! {
            Some(read) = partial.join_next() => {
                if let Ok(Ok(Some((message, caller)))) = read {
                    let message: Vec<u8> = message;
                    serve(&message, caller);
                }
            }
            Some(accepted) = waiting.join_next(), if partial.len() < MAX_PARTIAL => {
                if let Ok(Ok(caller)) = accepted {
                    partial.spawn(tokio::time::timeout(MESSAGE_TIMEOUT, read(caller, is_whole)));
                }
            }
        }
    }
}

/// Waits for a caller on one instance.
async fn accept(instance: io::Result<std::fs::File>) -> io::Result<Caller> {
    if instance.is_err() {
        // Trying again at once would only spin.
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    // SAFETY: the handle is an overlapped pipe's, and has no other owner.
    let stream = unsafe { Stream::from_raw_handle(instance?.into_raw_handle()) }?;
    stream.connect().await?;
    let mut pid = 0;
    // SAFETY: the handle is a pipe's.
    let named = check(unsafe { GetNamedPipeClientProcessId(stream.as_raw_handle(), &raw mut pid) });
    Ok(Caller { stream, pid: named.ok().map(|()| pid) })
}

async fn read(mut caller: Caller, is_whole: fn(&[u8]) -> bool) -> Option<(Vec<u8>, Caller)> {
    let mut message = Vec::with_capacity(4096);
    while !is_whole(&message) {
        if caller.stream.read_buf(&mut message).await.ok()? == 0 {
            return None;
        }
    }
    Some((message, caller))
}

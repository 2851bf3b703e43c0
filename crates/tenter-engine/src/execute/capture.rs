//! Feeding a process its event and reading what it prints, within bounds.
//!
//! One loop writes stdin, reads both output streams and waits for the exit. Doing these in turn
//! would deadlock with a hook that fills a pipe before it has read all its input.

use std::future::pending;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::deadline::Deadline;
use super::process::{Child, Input, Output, Started};
use crate::event::Line;
use crate::interpret::{Exit, announces_async};
use crate::{js, limits};

/// How long Claude Code goes on reading after the process has exited and its output has gone quiet.
const QUIET: Duration = Duration::from_millis(500);
/// A first line longer than this is not looked at for `{"async": true}`.
const ANNOUNCEMENT_BYTES: usize = 4096;

/// A running process, and what has been exchanged with it so far.
pub(super) struct Capture {
    child: Child,
    stdin: Option<Input>,
    input: Arc<Line>,
    written: usize,
    stdout: Stream,
    stderr: Stream,
    /// Whether the first line of stdout could still turn out to be `{"async": true}`.
    may_detach: bool,
}

/// Why [`Capture::run`] returned.
pub(super) enum End {
    Exited(Exit),
    /// It printed `{"async": true}`. Running the capture again goes on from there.
    Detaching,
    TimedOut,
    /// It printed more than [`limits::FLOOD_BYTES`] past the output limit.
    Flooded,
}

impl Capture {
    pub(super) fn new(started: Started, input: Arc<Line>, may_detach: bool) -> Self {
        tenter_system::child::make_room(&started.stdin, input.len());
        // A hook may print its whole event back, so the event's size is allowed on top of the
        // limit.
        let keep = limits::OUTPUT_BYTES + input.len();
        let stream = |source| Stream { source: Some(source), bytes: Vec::new(), keep, dropped: 0 };
        Self {
            child: started.child,
            stdin: Some(started.stdin),
            input,
            written: 0,
            stdout: stream(started.stdout),
            stderr: stream(started.stderr),
            may_detach,
        }
    }

    pub(super) async fn run(&mut self, mut deadline: Option<&mut Deadline>) -> io::Result<End> {
        // The outer `None` means still running, and the inner one killed by a signal.
        let mut code = None;
        loop {
            let is_open = self.stdout.source.is_some() || self.stderr.source.is_some();
            if self.stdout.dropped + self.stderr.dropped > limits::FLOOD_BYTES {
                return Ok(End::Flooded);
            }
            if let Some(code) = code
                && !is_open
            {
                return Ok(End::Exited(self.finish(code, false)));
            }
            // After the exit, a leftover child may hold the output open. Each read restarts this
            // timer.
            let mut quiet = if code.is_some() { Deadline::after(QUIET) } else { None };
            tokio::select! {
                written = write(&mut self.stdin, self.input.after(self.written)) => {
                    // A hook need not read its event, so a broken pipe is no fault.
                    self.written = written.map_or(self.input.len(), |count| self.written + count);
                    if let Some(mut stdin) = self.stdin.take_if(|_| self.written == self.input.len()) {
                        // Closing is not enough: a child that the host has forked holds a copy.
                        _ = stdin.shutdown().await;
                    }
                }
                () = self.stdout.read() => {
                    if self.may_detach && self.first_line_detaches() {
                        self.may_detach = false;
                        return Ok(End::Detaching);
                    }
                }
                () = self.stderr.read() => {}
                status = self.child.exited(), if code.is_none() => code = Some(status?.code().map(low_byte)),
                () = Deadline::reached(quiet.as_mut()) => break,
                () = Deadline::reached(deadline.as_deref_mut()) => break,
            }
        }
        // A timer ended the loop. If the process has exited, something else holds its output open.
        Ok(code.map_or(End::TimedOut, |code| End::Exited(self.finish(code, true))))
    }

    fn first_line_detaches(&mut self) -> bool {
        let start = &self.stdout.bytes[..self.stdout.bytes.len().min(ANNOUNCEMENT_BYTES)];
        let line = &start[..memchr::memchr(b'\n', start).unwrap_or(start.len())];
        // Once the first line is complete, or too long, there is no need to look again.
        self.may_detach = line.len() == self.stdout.bytes.len();
        memchr::memmem::find(line, b"\"async\"").is_some()
            && js::parse(js::trim(&String::from_utf8_lossy(line)))
                .is_ok_and(|value| announces_async(&value))
    }

    fn finish(&mut self, code: Option<i32>, held_open: bool) -> Exit {
        self.child.release();
        let overflowed = self.stdout.dropped + self.stderr.dropped > 0;
        Exit {
            code,
            stdout: self.stdout.take_text(),
            stderr: self.stderr.take_text(),
            held_open,
            overflowed,
        }
    }
}

async fn write(stdin: &mut Option<Input>, bytes: &[u8]) -> io::Result<usize> {
    match stdin {
        Some(stdin) => stdin.write(bytes).await,
        None => pending().await,
    }
}

/// One output stream. Once more than `keep` bytes have come, only a sample from the start is kept.
struct Stream {
    source: Option<Output>,
    bytes: Vec<u8>,
    keep: usize,
    dropped: usize,
}

impl Stream {
    /// What is left to show of output that overflowed.
    const SAMPLE: usize = 16 * 1024;

    async fn read(&mut self) {
        let Some(source) = &mut self.source else {
            return pending().await;
        };
        if !matches!(source.read_buf(&mut self.bytes).await, Ok(1..)) {
            self.source = None;
        } else if self.dropped > 0 || self.bytes.len() > self.keep {
            self.dropped += if self.dropped > 0 { self.bytes.len() - Self::SAMPLE } else { 1 };
            self.bytes.truncate(Self::SAMPLE);
        }
    }

    fn take_text(&mut self) -> String {
        let mut bytes = std::mem::take(&mut self.bytes);
        bytes.shrink_to_fit();
        String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
    }
}

/// Windows has statuses of 32 bits, of which Claude Code sees 8. So 258 blocks, as 2 does.
fn low_byte(status: i32) -> i32 {
    status & 0xff
}

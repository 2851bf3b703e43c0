//! Reading events from standard input. They can be large, so bytes are read straight into the
//! buffer that is handed on.

use std::io::{self, StdinLock};

use tenter_engine::limits::EVENT_BYTES;
use tenter_rpc::Line;
use tenter_system::own::{expect_much_input, read_input, widen_input};

/// The usual size of a pipe's buffer. An input that is longer is likely to be much longer.
const SMALL: usize = 64 * 1024;
/// The buffer is enlarged when a long input leaves less room than this.
const STEP: usize = 256 * 1024;

pub(crate) struct Reader {
    stdin: StdinLock<'static>,
    /// `buffer[start..]` has been read and not yet handed on.
    buffer: Vec<u8>,
    start: usize,
}

impl Reader {
    pub(crate) fn new(stdin: StdinLock<'static>) -> Self {
        Self { stdin, buffer: Vec::with_capacity(2 * SMALL), start: 0 }
    }

    /// All of the input, or enough of it to be over the limit.
    pub(crate) fn rest(mut self) -> io::Result<Vec<u8>> {
        while self.buffer.len() <= EVENT_BYTES && self.read_more()? > 0 {}
        Ok(self.buffer)
    }

    /// The next line, or `None` at the end of the input.
    pub(crate) fn line(&mut self) -> io::Result<Option<Line>> {
        let (mut searched, mut is_too_long) = (0, false);
        let length = loop {
            if let Some(at) = memchr::memchr(b'\n', &self.buffer[self.start + searched..]) {
                break searched + at + 1;
            }
            self.buffer.drain(..std::mem::take(&mut self.start));
            if self.buffer.len() > EVENT_BYTES {
                is_too_long = true;
                self.buffer.clear();
            }
            searched = self.buffer.len();
            if self.read_more()? == 0 {
                break searched;
            }
        };
        let line = self.take(length);
        if is_too_long || line.len() > EVENT_BYTES + 1 {
            return Ok(Some(Line::TooLong));
        }
        Ok((!line.is_empty()).then_some(Line::Whole(line)))
    }

    fn take(&mut self, length: usize) -> Vec<u8> {
        // A long line takes the buffer with it, so only the shorter rest is copied.
        if self.start == 0 && length > SMALL.max(self.buffer.len() / 2) {
            let rest = self.buffer.split_off(length);
            return std::mem::replace(&mut self.buffer, rest);
        }
        self.start += length;
        self.buffer[self.start - length..self.start].to_vec()
    }

    fn read_more(&mut self) -> io::Result<usize> {
        let length = self.buffer.len();
        if length >= SMALL && self.buffer.capacity() - length < STEP {
            widen_input();
            expect_much_input(&mut self.buffer, EVENT_BYTES);
        }
        self.buffer.reserve(SMALL);
        loop {
            match read_input(&mut self.stdin, &mut self.buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}

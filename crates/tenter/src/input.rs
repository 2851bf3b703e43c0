//! Reading events from standard input. They can be large, so bytes are read straight into the
//! buffer that is handed on.

use std::io::{self, StdinLock};

use tenter_engine::limits::EVENT_BYTES;

/// What a pipe usually holds. An input that is longer is likely to be much longer.
const SMALL: usize = 64 * 1024;
const STEP: usize = 256 * 1024;

pub(crate) enum Line {
    Whole(Vec<u8>),
    TooLong,
}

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

    /// `None` at the end of the input.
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
            expect_much(&self.stdin, &mut self.buffer);
        }
        self.buffer.reserve(SMALL);
        loop {
            match read_into(&mut self.stdin, &mut self.buffer) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result,
            }
        }
    }
}

#[cfg(unix)]
fn read_into(stdin: &mut StdinLock, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(stdin, rustix::buffer::spare_capacity(buffer))?)
}

#[cfg(not(unix))]
fn read_into(stdin: &mut StdinLock, buffer: &mut Vec<u8>) -> io::Result<usize> {
    let mut part = [0; SMALL];
    let count = io::Read::read(stdin, &mut part)?;
    buffer.extend_from_slice(&part[..count]);
    Ok(count)
}

/// Asks for a wider pipe, and for memory in huge pages. Either may be refused at no cost but time.
#[cfg(target_os = "linux")]
fn expect_much(stdin: &StdinLock, buffer: &mut Vec<u8>) {
    use std::os::fd::AsRawFd;

    const HUGE_PAGE: usize = 2 << 20;
    // With the allocator's header this is a whole number of huge pages, which the kernel then
    // aligns. Only the pages that are written to take up memory.
    const CAPACITY: usize = EVENT_BYTES + 2 * HUGE_PAGE - 64;
    let mut large = Vec::<u8>::new();
    if large.try_reserve_exact(CAPACITY).is_err() {
        return;
    }
    let first_page = large.as_mut_ptr().map_addr(|at| at & !0xfff);
    // SAFETY: neither call changes any contents, and the range is within the allocation's pages.
    unsafe {
        libc::fcntl(stdin.as_raw_fd(), libc::F_SETPIPE_SZ, 1 << 20);
        libc::madvise(first_page.cast(), CAPACITY, libc::MADV_HUGEPAGE);
    }
    large.extend_from_slice(buffer);
    *buffer = large;
}

#[cfg(not(target_os = "linux"))]
fn expect_much(_stdin: &StdinLock, _buffer: &mut Vec<u8>) {}

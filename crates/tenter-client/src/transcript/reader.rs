//! Reading transcript files line by line, in bounded memory, and passing each record to a `Thread`.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering};

use tenter_engine::{CancellationToken, Error, Result};

use super::record::Record;
use super::scan::Shape;
use super::thread::{Memory, Thread};
use super::{Entry, Totals, Transcript};

/// A longer line is skipped. No call is this long, since a model has to write it. A result with a
/// picture can be, and its call is then given without a result.
pub const LINE_BYTES: usize = 8 << 20;

/// Reads transcripts, and gives each thing that happened once.
#[derive(Default)]
pub struct Reader<'a> {
    /// Whether calls come with their responses.
    pub keeps_responses: bool,
    /// Whether entries come with what the client noted of their hooks.
    pub keeps_notes: bool,
    /// Counts the bytes as they are read.
    pub progress: Option<&'a AtomicU64>,
    /// Ends the reading early.
    pub stop: CancellationToken,
}

impl Reader<'_> {
    /// Reads the transcripts in the order given, until `take` breaks.
    pub fn read(
        &self,
        transcripts: &[Transcript],
        take: &mut dyn FnMut(Entry) -> ControlFlow<()>,
    ) -> Result<Totals> {
        let mut memory = Memory::default();
        let stop = self.stop.child_token();
        let mut take = |entry| {
            if take(entry).is_break() {
                stop.cancel();
            }
        };
        for transcript in transcripts.iter().take_while(|_| !stop.is_cancelled()) {
            let mut thread = Thread::new(transcript, &mut memory, self, &mut take);
            match self.read_lines(transcript, &mut thread, &stop) {
                // The client removes old transcripts whenever it starts.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(source) => return Err(Error::Io { path: transcript.path.clone(), source }),
                Ok(()) => thread.finish(),
            }
        }
        Ok(memory.totals)
    }

    fn read_lines(
        &self,
        transcript: &Transcript,
        thread: &mut Thread,
        stop: &CancellationToken,
    ) -> io::Result<()> {
        let mut file = BufReader::with_capacity(128 << 10, File::open(&transcript.path)?);
        if matches!(file.fill_buf()?, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
            return Err(io::Error::other("it is UTF-16, and a transcript is UTF-8"));
        }
        let mut line = Vec::new();
        for number in (1..).take_while(|_| !stop.is_cancelled()) {
            // Most lines lie whole in the buffer, and are read there.
            let buffer = file.fill_buf()?;
            let length = if let Some(end) = memchr::memchr(b'\n', buffer) {
                read_line(&buffer[..end], number, thread);
                file.consume(end + 1);
                end + 1
            } else if buffer.is_empty() {
                break;
            } else {
                line.clear();
                let length = (&mut file).take(LINE_BYTES as u64).read_until(b'\n', &mut line)?;
                if length == LINE_BYTES && !line.ends_with(b"\n") {
                    thread.totals().long_lines += 1;
                    length + file.skip_until(b'\n')?
                } else {
                    read_line(&line, number, thread);
                    length
                }
            };
            thread.totals().bytes += length as u64;
            if let Some(progress) = self.progress {
                progress.fetch_add(length as u64, Ordering::Relaxed);
            }
        }
        Ok(())
    }
}

fn read_line(line: &[u8], number: u64, thread: &mut Thread) {
    // Checking is several times quicker than converting.
    let text = simdutf8::basic::from_utf8(line)
        .map_or_else(|_| String::from_utf8_lossy(line), Cow::Borrowed);
    let text = text.trim_start_matches('\u{feff}').trim_ascii();
    let record = if text.starts_with('{') { Record::of(text) } else { None };
    match record {
        Some(record) => thread.follow(&record, number),
        None => thread.totals().torn_lines += usize::from(!text.is_empty()),
    }
}

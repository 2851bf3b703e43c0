//! Attaching each note about a hook to the entry that it is about.
//!
//! Notes come after their event, and before the model's next message. So entries are held back
//! until that message.

use tenter_engine::EventKind;
use tenter_engine::event::Subject;

use super::{MAX_OPEN_CALLS, Thread};
use crate::transcript::note::{Attachment, Note, NoteKind};
use crate::transcript::record::{Block, Record};
use crate::transcript::{Call, Entry, Gate, Happening, LINE_BYTES};

/// One entry keeps at most this many notes.
const MAX_NOTES: usize = 512;
/// How many bytes are read between two checks on the size of the held entries.
const SIZE_CHECK_BYTES: u64 = 256 << 10;
const BLOCKED_PROMPT: &str = " operation blocked by hook:\n";

impl Thread<'_> {
    /// Gives an entry to the reader's caller, once its notes have come.
    pub(super) fn give(&mut self, entry: Entry) {
        if !self.keeps_notes {
            return (self.take)(entry);
        }
        self.held.push_back(entry);
        if self.held.len() > MAX_OPEN_CALLS {
            self.release_oldest();
        }
        // Entries grow no faster than the file is read, so their size need not be checked each
        // time.
        if self.memory.totals.bytes >= self.next_size_check {
            self.next_size_check = self.memory.totals.bytes + SIZE_CHECK_BYTES;
            while self.held.iter().map(Entry::weight).sum::<usize>() > LINE_BYTES {
                self.release_oldest();
            }
        }
    }

    fn release_oldest(&mut self) {
        if let Some(oldest) = self.held.pop_front() {
            (self.take)(oldest);
        }
    }

    /// Gives up every held entry, since no more notes can come for them.
    pub(super) fn release(&mut self) {
        self.held.drain(..).for_each(&mut self.take);
    }

    pub(super) fn attachment(&mut self, record: &Record, line: u64) {
        let attachment = &record.attachment;
        let notes = attachment.notes();
        let Some(Note { event, kind, .. }) = notes.first() else { return };
        let (event, is_late) = (*event, *kind == NoteKind::Late);
        self.locate(record, line);
        if event.spec().subject == Subject::Tool && !is_late {
            // A call that a fork copied has no entry, so its notes find none and are dropped.
            let (id, at) = (attachment.tool_use_id.text(), self.at);
            let mut entries = self.held.iter_mut().chain(&mut self.open).rev();
            if let Some(entry) =
                entries.find(|entry| entry.call().is_some_and(|call| call.id == id))
            {
                for note in notes {
                    add(entry, Note { at, ..note });
                }
            }
        } else if self.is_new(&[record.uuid.word()]) {
            for note in notes {
                self.note(note);
            }
            if let Some(source) = attachment.hook_name.word().strip_prefix("SessionStart:")
                && let Some(entry) = self.latest(EventKind::SessionStart)
            {
                entry.happening = Happening::Other(event, Some(("source", source.to_owned())));
            }
        }
    }

    /// Reads a `system` record, which may be Stop's summary or the notice of a refused prompt.
    pub(super) fn system_record(&mut self, record: &Record, line: u64) {
        if !self.locate(record, line).is_copy(record) {
            let listed: Vec<Attachment> = record.hook_infos.read();
            for hook in &listed {
                self.note(hook.listed(self.stop_event()));
            }
            self.notice(&record.content.text());
        }
    }

    fn is_copy(&mut self, record: &Record) -> bool {
        let uuid = record.uuid.word();
        !uuid.is_empty() && !self.memory.seen.is_new(("remark", uuid))
    }

    fn notice(&mut self, text: &str) {
        if let Some(reason) = text.strip_prefix("Operation stopped by hook") {
            let reason = reason.trim_start_matches(": ");
            self.note(Note::new(EventKind::UserPromptSubmit, NoteKind::Halted, reason));
        } else if let Some((event, rest)) = text.split_once(BLOCKED_PROMPT)
            && let Some(event) = EventKind::named(event)
        {
            // A refused prompt has no record of its own.
            let (reason, prompt) = rest.split_once("\n\nOriginal prompt: ").unwrap_or((rest, ""));
            self.emit(event, Some(("prompt", prompt)));
            self.note(Note::refusal(event, reason));
        }
    }

    /// Reads a message that Claude Code wrote itself, but recorded as the user's.
    pub(super) fn generated_message(&mut self, record: &Record, text: &str) {
        if let Some(worded) = text.strip_prefix("Stop hook feedback:\n") {
            if !self.is_copy(record) {
                self.note(Note::refusal(self.stop_event(), worded));
            }
        } else if text.starts_with("<local-command-stdout>") && !self.is_copy(record) {
            for note in Note::of_compaction(text) {
                self.note(note);
            }
        } else if text.starts_with("[Request interrupted") {
            let notes =
                self.open.iter_mut().chain(&mut self.held).flat_map(|entry| &mut entry.notes);
            for note in notes.filter(|note| note.kind == NoteKind::Cancelled) {
                note.kind = NoteKind::Interrupted;
            }
            // PostToolBatch does not fire for a batch that was interrupted.
            if text.contains("for tool use") {
                let is_batch = |entry: &Entry| {
                    matches!(entry.happening, Happening::Other(EventKind::PostToolBatch, _))
                };
                self.held.retain(|entry| !is_batch(entry) || !entry.notes.is_empty());
            }
        }
    }

    /// Moves the batch's time to that of its latest result, since it fires after the last.
    pub(super) fn update_batch_time(&mut self) {
        let at = self.at;
        if let Some(batch) = self.latest(EventKind::PostToolBatch) {
            batch.at = at;
        }
    }

    fn stop_event(&self) -> EventKind {
        if self.is_subagent { EventKind::SubagentStop } else { EventKind::Stop }
    }

    fn latest(&mut self, event: EventKind) -> Option<&mut Entry> {
        let is_its = |entry: &&mut Entry| match entry.happening {
            Happening::Other(kind, _) => kind == event,
            Happening::Call(_) => false,
        };
        self.held.iter_mut().rfind(is_its)
    }

    fn note(&mut self, mut note: Note) {
        note.at = self.at;
        if note.kind == NoteKind::Late {
            if let Some(entry) = self.held.back_mut().or(self.open.back_mut()) {
                add(entry, note);
            }
            return;
        }
        if self.latest(note.event).is_none() {
            self.emit(note.event, None);
        }
        if let Some(entry) = self.latest(note.event) {
            add(entry, note);
        }
    }
}

/// Adds a note for a hook's refusal of a call, which is recorded only in the call's result.
pub(super) fn add_refusal(entry: &mut Entry, result: &Block) {
    let Some(Call { gate, ending: None, .. }) = entry.call() else { return };
    if *gate == Gate::DeniedByHook {
        let text = result.content.text();
        let worded = text.split_once(" hook error: ").map_or(&*text, |(_, worded)| worded);
        return add(entry, Note::refusal(EventKind::PreToolUse, worded));
    }
    let mut notes = entry.notes.iter_mut();
    if let Some(denial) = notes.rfind(|note| note.kind == NoteKind::Blocked) {
        denial.text = Note::refusal(denial.event, &result.content.text()).text;
    }
}

fn add(entry: &mut Entry, note: Note) {
    // A block on Stop can be recorded twice, and only the second record has the hook's name.
    let is_same_block = |earlier: &&mut Note| {
        (earlier.kind, note.kind) == (NoteKind::Blocked, NoteKind::Blocked)
            && (earlier.event, &earlier.text, &earlier.name) == (note.event, &note.text, &None)
    };
    if note.name.is_some()
        && let Some(earlier) = entry.notes.iter_mut().find(is_same_block)
    {
        earlier.name = note.name;
    } else if entry.notes.len() < MAX_NOTES {
        entry.notes.push(note);
    }
}

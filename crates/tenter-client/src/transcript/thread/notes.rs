//! Putting each note about a hook with the entry that it is about.
//!
//! Notes follow their event, and all are written before the model speaks again. So entries are held
//! back until then.

use tenter_engine::EventKind;
use tenter_engine::event::Subject;

use super::{OPEN_CALLS, Thread};
use crate::transcript::note::{Attachment, Note, NoteKind};
use crate::transcript::record::{Block, Record};
use crate::transcript::{Call, Entry, Gate, Happening, LINE_BYTES};

/// One entry keeps at most this many notes.
const NOTES: usize = 512;
const WEIGHING_BYTES: u64 = 256 << 10;
const BLOCKED_PROMPT: &str = " operation blocked by hook:\n";

impl Thread<'_> {
    /// Gives an entry to the reader's caller, once its notes have come.
    pub(super) fn give(&mut self, entry: Entry) {
        if !self.keeps_notes {
            return (self.take)(entry);
        }
        self.held.push_back(entry);
        if self.held.len() > OPEN_CALLS {
            self.held.pop_front().into_iter().for_each(&mut self.take);
        }
        // Entries grow no faster than the file is read, so they need not be weighed each time.
        if self.memory.totals.bytes >= self.next_weighing {
            self.next_weighing = self.memory.totals.bytes + WEIGHING_BYTES;
            while self.held.iter().map(Entry::weight).sum::<usize>() > LINE_BYTES {
                self.held.pop_front().into_iter().for_each(&mut self.take);
            }
        }
    }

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
            // The copy of a call is not among the entries, so its notes are dropped here.
            let (id, at) = (attachment.tool_use_id.text(), self.at);
            let mut entries = self.held.iter_mut().chain(&mut self.open).rev();
            if let Some(entry) = entries.find(|it| it.call().is_some_and(|call| call.id == id)) {
                notes.into_iter().for_each(|note| add(entry, Note { at, ..note }));
            }
        } else if self.is_new(&[record.uuid.word()]) {
            notes.into_iter().for_each(|note| self.note(note));
            if let Some(source) = attachment.hook_name.word().strip_prefix("SessionStart:")
                && let Some(entry) = self.latest(EventKind::SessionStart)
            {
                entry.happening = Happening::Other(event, Some(("source", source.to_owned())));
            }
        }
    }

    /// The client's own remarks: Stop's summary, and the notice of a prompt that was refused.
    pub(super) fn remark(&mut self, record: &Record, line: u64) {
        if !self.locate(record, line).is_copy(record) {
            let listed: Vec<Attachment> = record.hook_infos.read();
            listed.iter().for_each(|hook| self.note(hook.listed(self.stop_event())));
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
            self.tell(event, Some(("prompt", prompt)));
            self.note(Note::refusal(event, reason));
        }
    }

    /// Text that the client wrote in the person's name.
    pub(super) fn aside(&mut self, record: &Record, text: &str) {
        if let Some(worded) = text.strip_prefix("Stop hook feedback:\n") {
            if !self.is_copy(record) {
                self.note(Note::refusal(self.stop_event(), worded));
            }
        } else if text.starts_with("<local-command-stdout>") && !self.is_copy(record) {
            Note::of_compaction(text).into_iter().for_each(|note| self.note(note));
        } else if text.starts_with("[Request interrupted") {
            let notes = self.open.iter_mut().chain(&mut self.held).flat_map(|it| &mut it.notes);
            for note in notes.filter(|note| note.kind == NoteKind::Cancelled) {
                note.kind = NoteKind::Interrupted;
            }
            // A batch that is cut short is not announced.
            if text.contains("for tool use") {
                let is_batch = |it: &Entry| {
                    matches!(it.happening, Happening::Other(EventKind::PostToolBatch, _))
                };
                self.held.retain(|entry| !is_batch(entry) || !entry.notes.is_empty());
            }
        }
    }

    /// A batch of calls ends with its last result.
    pub(super) fn prolong_batch(&mut self) {
        let at = self.at;
        if let Some(batch) = self.latest(EventKind::PostToolBatch) {
            batch.at = at;
        }
    }

    fn stop_event(&self) -> EventKind {
        if self.is_subagent { EventKind::SubagentStop } else { EventKind::Stop }
    }

    fn latest(&mut self, event: EventKind) -> Option<&mut Entry> {
        let is_its =
            |it: &&mut Entry| matches!(it.happening, Happening::Other(kind, _) if kind == event);
        self.held.iter_mut().rfind(is_its)
    }

    fn note(&mut self, mut note: Note) {
        note.at = self.at;
        if note.kind == NoteKind::Late {
            let host = self.held.back_mut().or(self.open.back_mut());
            return host.into_iter().for_each(|entry| add(entry, note.clone()));
        }
        if self.latest(note.event).is_none() {
            self.tell(note.event, None);
        }
        if let Some(entry) = self.latest(note.event) {
            add(entry, note);
        }
    }
}

/// A hook's refusal of a call is in the call's result.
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
    // A block on Stop can be told twice, and only the second telling has the hook's name.
    let is_same_block = |earlier: &&mut Note| {
        (earlier.kind, note.kind) == (NoteKind::Blocked, NoteKind::Blocked)
            && (earlier.event, &earlier.text, &earlier.name) == (note.event, &note.text, &None)
    };
    if note.name.is_some()
        && let Some(earlier) = entry.notes.iter_mut().find(is_same_block)
    {
        earlier.name = note.name;
    } else if entry.notes.len() < NOTES {
        entry.notes.push(note);
    }
}

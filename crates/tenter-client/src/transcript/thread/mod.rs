//! Following the conversation of one session or subagent, and making an [`Entry`] of each event.
//!
//! A tool call spans several records, so it stays open until its result. The state of the session,
//! such as its folder and mode, is tracked along the way.

mod notes;

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use tenter_engine::{EventKind, PermissionMode};

use super::record::{Block, Content, Details, Raw, Record};
use super::scan::Shape;
use super::seen::Seen;
use super::{Call, Entry, Gate, Happening, LINE_BYTES, Reader, Setting, Totals, Transcript};

/// Calls that wait for their results. Past this, the oldest is given without one.
const MAX_OPEN_CALLS: usize = 256;
/// Changes of mode and skills that are kept for a session's subagents.
const MAX_CHANGES: usize = 4096;
const MAX_SKILLS: usize = 64;
const RESPONSE_BYTES: usize = 256 << 10;

/// How the messages begin that Claude Code writes itself, but records as the user's.
const NOT_PROMPTS: [&str; 4] =
    ["<local-command-", "<command-name>", "<bash-", "[Request interrupted"];

/// What is carried from one transcript to the next.
#[derive(Default)]
pub(super) struct Memory {
    pub(super) totals: Totals,
    seen: Seen,
    /// Each change of the latest session's state, with its time. A subagent's records lack the mode
    /// and the skills, and take them from here.
    timeline: Vec<(Option<Timestamp>, Arc<Setting>)>,
}

pub(super) struct Thread<'a> {
    memory: &'a mut Memory,
    take: &'a mut dyn FnMut(Entry),
    keeps_responses: bool,
    keeps_notes: bool,
    file: Arc<Path>,
    is_subagent: bool,
    line: u64,
    at: Option<Timestamp>,
    setting: Arc<Setting>,
    /// The `source` of the SessionStart that is still to be emitted, if one is.
    source: Option<&'static str>,
    /// Calls that have no result yet.
    open: VecDeque<Entry>,
    /// Entries that may still get notes, and the id of the model's message that led to them.
    held: VecDeque<Entry>,
    message: String,
    /// The number of bytes read at which the size of those entries is next checked.
    next_size_check: u64,
    /// The latest message to have made a call, and the latest to have ended a turn. One message
    /// may take several records.
    batch: String,
    turn: String,
}

impl<'a> Thread<'a> {
    pub(super) fn new(
        Transcript { path, parent, .. }: &Transcript,
        memory: &'a mut Memory,
        reader: &Reader,
        take: &'a mut dyn FnMut(Entry),
    ) -> Self {
        let transcript = parent.as_ref().unwrap_or(path).to_string_lossy().into_owned();
        memory.timeline.retain(|(_, setting)| setting.transcript == transcript);
        let mut setting = Setting { transcript, ..Setting::default() };
        if parent.is_some() {
            let about = tenter_engine::tools::load::read_text(&path.with_extension("meta.json"));
            let about = about.ok().flatten().unwrap_or_default();
            let about = Details::of(&about).unwrap_or_default();
            setting.agent_type = about.agent_type.text().into_owned();
            setting.start.extend(memory.timeline.last().map(|(_, session)| &*session.start));
        }
        Self {
            memory,
            take,
            keeps_responses: reader.keeps_responses,
            keeps_notes: reader.keeps_notes,
            file: path.as_path().into(),
            is_subagent: parent.is_some(),
            line: 0,
            at: None,
            setting: Arc::new(setting),
            source: Some("startup"),
            open: VecDeque::new(),
            held: VecDeque::new(),
            message: String::new(),
            next_size_check: 0,
            batch: String::new(),
            turn: String::new(),
        }
    }

    pub(super) fn totals(&mut self) -> &mut Totals {
        &mut self.memory.totals
    }

    pub(super) fn finish(mut self) {
        for entry in self.held.drain(..).chain(self.open.drain(..)) {
            (self.take)(Entry { is_last: true, ..entry });
        }
        self.totals().subagents += usize::from(self.is_subagent);
        self.totals().sessions += usize::from(!self.is_subagent);
    }

    pub(super) fn follow(&mut self, record: &Record, line: u64) {
        match record.r#type.word() {
            "assistant" => self.locate(record, line).assistant(record),
            "user" => self.locate(record, line).user(record),
            "system" if record.subtype.word() == "compact_boundary" => {
                self.locate(record, line).compacted(record)
            }
            "system" if self.keeps_notes => self.system_record(record, line),
            "attachment" if self.keeps_notes => self.attachment(record, line),
            "permission-mode" => self.set_mode(record.permission_mode),
            // This is the last record that a process writes. Its skills' hooks end with it.
            "cost-state" => {
                self.source = Some("resume");
                self.change(|setting| setting.skills.clear());
            }
            _ => {}
        }
    }

    /// Takes the line, the time and the session's state from a record.
    fn locate(&mut self, record: &Record, line: u64) -> &mut Self {
        self.line = line;
        self.at = record.timestamp.word().parse().ok().or(self.at);
        let (cwd, session) = (record.cwd.text(), record.session_id.word());
        let agent = record.agent_id.word();
        let now = &self.setting;
        if !cwd.is_empty() && (now.cwd != cwd || now.session != session || now.agent_id != agent) {
            self.change(|setting| {
                if setting.start.is_empty() {
                    setting.start = cwd.to_string();
                }
                setting.cwd = cwd.into_owned();
                setting.session = session.to_owned();
                setting.agent_id = agent.to_owned();
            });
        }
        let version = record.version.word();
        if !version.is_empty() && self.setting.version != version {
            version.clone_into(&mut Arc::make_mut(&mut self.setting).version);
        }
        self.set_mode(record.permission_mode);
        let mut earlier = self.memory.timeline.iter().rev().filter(|(from, _)| *from <= self.at);
        if self.is_subagent
            && let Some((_, session)) = earlier.next()
            && (session.mode != self.setting.mode || session.skills != self.setting.skills)
        {
            let setting = Arc::make_mut(&mut self.setting);
            setting.mode = session.mode;
            setting.skills = session.skills.clone();
        }
        self
    }

    fn change(&mut self, change: impl FnOnce(&mut Setting)) {
        change(Arc::make_mut(&mut self.setting));
        let (timeline, now) = (&mut self.memory.timeline, &self.setting);
        let is_known = timeline.last().is_some_and(|(_, last)| {
            (last.mode, &last.skills, &last.start) == (now.mode, &now.skills, &now.start)
        });
        if !self.is_subagent && !is_known && timeline.len() < MAX_CHANGES {
            timeline.push((self.at, Arc::clone(now)));
        }
    }

    fn set_mode(&mut self, named: Raw) {
        let name = named.word();
        if name.is_empty() {
            return;
        }
        let mode = name.parse().ok();
        if mode != self.setting.mode {
            self.change(|setting| setting.mode = mode);
        }
    }

    fn invoke_skill(&mut self, skill: &str) {
        let (skill, known) = (skill.trim_start_matches('/').to_owned(), &self.setting.skills);
        if known.len() < MAX_SKILLS && skill.len() < 256 && !known.contains(&skill) {
            self.change(|setting| setting.skills.push(skill));
        }
    }

    /// Whether this record is new, and not one that a fork copied under its old id. The first new
    /// record of a process also emits its start.
    fn is_new(&mut self, identity: &[&str]) -> bool {
        let is_new = identity[0].is_empty() || self.memory.seen.is_new(identity);
        match (is_new, self.source.take()) {
            (false, Some("startup")) => self.source = Some("fork"),
            (false, source) => self.source = source,
            (true, None) => {}
            (true, Some(_)) if self.is_subagent => self.emit(EventKind::SubagentStart, None),
            (true, Some(source)) => self.emit(EventKind::SessionStart, Some(("source", source))),
        }
        is_new
    }

    fn entry(&self, happening: Happening) -> Entry {
        let (file, setting) = (Arc::clone(&self.file), Arc::clone(&self.setting));
        Entry {
            file,
            line: self.line,
            at: self.at,
            setting,
            happening,
            notes: Vec::new(),
            is_last: false,
        }
    }

    fn emit(&mut self, kind: EventKind, field: Option<(&'static str, &str)>) {
        let field = field.map(|(name, text)| (name, text.into()));
        let entry = self.entry(Happening::Other(kind, field));
        self.give(entry);
    }

    fn assistant(&mut self, record: &Record) {
        let (blocks, id) = (&record.message.content.blocks, record.message.id.word());
        if self.keeps_notes && (id.is_empty() || self.message != id) {
            id.clone_into(&mut self.message);
            self.release();
        }
        let mut begins_batch = id.is_empty() || self.batch != id;
        for block in blocks.iter().filter(|block| block.r#type.word() == "tool_use") {
            if !self.is_new(&[block.id.word(), id, block.input.json()]) {
                self.totals().repeated_calls += 1;
                continue;
            }
            if std::mem::take(&mut begins_batch) {
                id.clone_into(&mut self.batch);
                self.emit(EventKind::PostToolBatch, None);
            }
            self.open.push_back(self.entry(Happening::Call(Call {
                id: block.id.text().into_owned(),
                tool: block.name.text().into_owned(),
                input: block.input.json().to_owned(),
                gate: Gate::Unknown,
                was_interrupted: false,
                ending: None,
                response: None,
            })));
            while self.open.len() > MAX_OPEN_CALLS
                || self.open.iter().map(Entry::weight).sum::<usize>() > LINE_BYTES
            {
                if let Some(oldest) = self.open.pop_front() {
                    (self.take)(oldest);
                }
            }
        }
        let ends_turn = record.message.stop_reason.word() == "end_turn";
        if ends_turn && (id.is_empty() || self.turn != id) && self.is_new(&[record.uuid.word()]) {
            id.clone_into(&mut self.turn);
            let is_subagent = self.is_subagent || record.is_sidechain.is_true();
            let kind = if is_subagent { EventKind::SubagentStop } else { EventKind::Stop };
            let words = blocks.last().map(|block| block.text.text()).unwrap_or_default();
            self.emit(kind, Some(("last_assistant_message", &words)));
        }
    }

    fn user(&mut self, record: &Record) {
        let Content { text: content, blocks } = &record.message.content;
        let mut has_results = false;
        for result in blocks.iter().filter(|block| block.r#type.word() == "tool_result") {
            self.close(record, result);
            has_results = true;
        }
        if has_results {
            return;
        }
        let mut texts = blocks.iter().map(|block| block.text);
        let text = texts.rfind(|text| !text.word().is_empty()).unwrap_or(*content).text();
        let is_prompt = !(record.is_meta.is_true()
            || record.is_compact_summary.is_true()
            || NOT_PROMPTS.iter().any(|start| text.starts_with(start)));
        if self.keeps_notes && !is_prompt {
            self.generated_message(record, &text);
        }
        if !(is_prompt && self.is_new(&[record.uuid.word()])) || record.is_sidechain.is_true() {
            return;
        }
        let tagged = |tag: &str| {
            let rest = text.strip_prefix("<command-message>")?.split_once(&format!("<{tag}>"))?.1;
            Some(rest.split_once(&format!("</{tag}>"))?.0)
        };
        let Some(command) = tagged("command-name") else {
            return self.emit(EventKind::UserPromptSubmit, Some(("prompt", &text)));
        };
        let name = command.trim_start_matches('/');
        let typed = format!("{command} {}", tagged("command-args").unwrap_or_default());
        self.emit(EventKind::UserPromptExpansion, Some(("command_name", name)));
        self.emit(EventKind::UserPromptSubmit, Some(("prompt", typed.trim_end())));
        self.invoke_skill(name);
    }

    /// Completes the open call that a result belongs to, and emits it.
    fn close(&mut self, record: &Record, result: &Block) {
        let id = result.tool_use_id.text();
        let is_its = |entry: &Entry| entry.call().is_some_and(|call| call.id == id);
        let found = self.open.iter().rposition(is_its).and_then(|at| self.open.remove(at));
        let Some(mut entry) = found else { return };
        let (Some(decision), Happening::Call(call)) =
            (record.decision(result), &mut entry.happening)
        else {
            self.totals().invalid_calls += 1;
            return;
        };
        (call.gate, call.ending) = decision;
        call.was_interrupted = record.is_interruption();
        let response = record.tool_use_result.json();
        if self.keeps_responses && (1..RESPONSE_BYTES).contains(&response.len()) {
            call.response = Some(response.to_owned());
        }
        match &*call.tool {
            _ if call.ending != Some(EventKind::PostToolUse) => {}
            "EnterPlanMode" => self.change(|setting| setting.mode = Some(PermissionMode::Plan)),
            // The person picks the next mode, which is not recorded until later.
            "ExitPlanMode" => self.change(|setting| setting.mode = None),
            "Skill" => {
                let input = Details::of(&call.input).unwrap_or_default();
                self.invoke_skill(&input.skill.text());
            }
            _ => {}
        }
        if self.keeps_notes {
            notes::add_refusal(&mut entry, result);
            self.update_batch_time();
        }
        self.give(entry);
    }

    fn compacted(&mut self, record: &Record) {
        if self.is_new(&[record.uuid.word()]) {
            let trigger =
                Some(("trigger", record.compact_metadata.read::<Details>().trigger.word()));
            self.emit(EventKind::PreCompact, trigger);
            self.emit(EventKind::SessionStart, Some(("source", "compact")));
            self.emit(EventKind::PostCompact, trigger);
        }
    }
}

//! The notes that a transcript holds about hooks.
//!
//! They are incomplete. A hook that succeeds without output leaves none, except in Stop's summary.
//! A denial in JSON does not name its hook, and nor does a timeout on PostToolUse.

use jiff::Timestamp;
use tenter_engine::EventKind;

use super::record::Raw;
use super::scan::{Cursor, Shape, shape};

/// How much of a hook's text is kept. Claude Code's own cap on what the model gets is far lower.
const TEXT_BYTES: usize = 64 << 10;
const ON_FAILURE: &str = "; blocking because onFailure is \"block\"";

/// One thing that a transcript says of a hook.
#[derive(Clone, Debug)]
pub struct Note {
    /// The event that the hook was given.
    pub event: EventKind,
    /// What is said.
    pub kind: NoteKind,
    /// The hook's command, URL, prompt or `statusMessage`, if the client gave it.
    pub name: Option<String>,
    /// When it was written.
    pub at: Option<Timestamp>,
    /// A command's exit status, or the status of an HTTP response.
    pub exit_code: Option<i32>,
    /// How long the hook ran.
    pub duration_ms: Option<u64>,
    /// What it printed.
    pub stdout: String,
    /// Its error, its reason, or the text that it added.
    pub text: String,
}

/// What a note says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoteKind {
    /// It ended well.
    Succeeded,
    /// It ran. Stop's summary says this of every hook.
    Listed,
    /// It failed, or its answer was invalid.
    Failed,
    /// It was stopped at its timeout.
    TimedOut,
    /// It was stopped for no stated reason: a timeout, unless the person then interrupts.
    Cancelled,
    /// The person interrupted it.
    Interrupted,
    /// It refused.
    Blocked,
    /// It failed, and its `onFailure` blocked.
    FailedAndBlocked,
    /// It timed out, and its `onFailure` blocked.
    TimedOutAndBlocked,
    /// It approved a permission request.
    Approved,
    /// It ended the turn.
    Halted,
    /// It added the text to the model's context.
    Context,
    /// It showed the text to the person.
    Message,
    /// It ended in the background. The note may be about an earlier event than the one it is with.
    Late,
}

shape! {
    struct Attachment {
        "type" => r#type: Raw<'a>,
        "hookEvent" => hook_event: Raw<'a>,
        /// The event and its subject, as in `SessionStart:resume`.
        "hookName" => pub(super) hook_name: Raw<'a>,
        "toolUseID" => pub(super) tool_use_id: Raw<'a>,
        "command" => command: Raw<'a>,
        "content" => content: Raw<'a>,
        "message" => message: Raw<'a>,
        "stdout" => stdout: Raw<'a>,
        "stderr" => stderr: Raw<'a>,
        "exitCode" => exit_code: Raw<'a>,
        "durationMs" => duration_ms: Raw<'a>,
        "timedOut" => timed_out: Raw<'a>,
        "timeoutMs" => timeout_ms: Raw<'a>,
        "decision" => decision: Raw<'a>,
        "blockingError" => blocking_error: Raw<'a>,
    }
}

impl Attachment<'_> {
    /// The notes in it; none if it is not about a hook.
    pub(super) fn notes(&self) -> Vec<Note> {
        let Some(event) = EventKind::named(self.hook_event.word()) else { return Vec::new() };
        let note = |kind, text: Raw| Note {
            name: self.name(),
            exit_code: self.exit_code.json().parse().ok(),
            duration_ms: milliseconds(self.duration_ms).or(milliseconds(self.timeout_ms)),
            stdout: capped(&self.stdout.text()),
            ..Note::new(event, kind, &text.text())
        };
        vec![match self.r#type.word() {
            "hook_success" => note(NoteKind::Succeeded, self.stderr),
            "hook_non_blocking_error" => note(NoteKind::Failed, self.stderr),
            "hook_error_during_execution" => note(NoteKind::Failed, self.content),
            "hook_cancelled" if self.timed_out.is_true() => note(NoteKind::TimedOut, self.stderr),
            "hook_cancelled" if self.timed_out.json() == "false" => Note {
                duration_ms: milliseconds(self.duration_ms),
                ..note(NoteKind::Interrupted, self.stderr)
            },
            "hook_cancelled" => note(NoteKind::Cancelled, self.stderr),
            "hook_system_message" => note(NoteKind::Message, self.content),
            "hook_stopped_continuation" => note(NoteKind::Halted, self.message),
            "async_hook_response" => note(NoteKind::Late, self.stderr),
            "hook_permission_decision" if self.decision.word() == "allow" => {
                note(NoteKind::Approved, self.message)
            }
            "hook_permission_decision" => note(NoteKind::Blocked, self.message),
            "hook_blocking_error" => {
                let block: Attachment = self.blocking_error.read();
                let refusal = Note::refusal(event, &block.blocking_error.text());
                Note { name: block.name().or(refusal.name), ..refusal }
            }
            "hook_additional_context" => {
                let texts: Vec<Raw> = self.content.read();
                return texts.into_iter().map(|text| note(NoteKind::Context, text)).collect();
            }
            _ => return Vec::new(),
        }]
    }

    /// The note for one item of a Stop summary.
    pub(super) fn listed(&self, event: EventKind) -> Note {
        Note {
            name: self.name(),
            duration_ms: milliseconds(self.duration_ms),
            ..Note::new(event, NoteKind::Listed, "")
        }
    }

    fn name(&self) -> Option<String> {
        Some(capped(&self.command.text())).filter(|name| !name.is_empty())
    }
}

impl Note {
    /// Whether it says that a hook failed or ran out of time, in the background or not.
    pub fn is_failure(&self) -> bool {
        use NoteKind::*;
        // In the background, exit 2 wakes the model or tells the person, so it is an answer.
        let is_late_failure = self.kind == Late && !matches!(self.exit_code, None | Some(0 | 2));
        is_late_failure
            || matches!(
                self.kind,
                Failed | TimedOut | Cancelled | FailedAndBlocked | TimedOutAndBlocked
            )
    }

    pub(super) fn new(event: EventKind, kind: NoteKind, text: &str) -> Self {
        let text = text.strip_prefix("Failed with non-blocking status code: ").unwrap_or(text);
        Self {
            event,
            kind,
            name: None,
            at: None,
            exit_code: None,
            duration_ms: None,
            stdout: String::new(),
            text: capped(text),
        }
    }

    /// Reads the client's wording of a block: `[COMMAND]: STDERR`, or a reason alone.
    pub(super) fn refusal(event: EventKind, worded: &str) -> Self {
        let worded =
            worded.rsplit_once("\nThis hook comes from the ").map_or(worded, |(own, _)| own);
        let Some((name, said)) = worded.strip_prefix('[').and_then(|rest| rest.split_once("]: "))
        else {
            return Self::new(event, NoteKind::Blocked, worded.trim());
        };
        let (kind, said) = match said.split_once(ON_FAILURE) {
            Some(("failed", detail)) => (NoteKind::FailedAndBlocked, detail),
            Some(("timed out", detail)) => (NoteKind::TimedOutAndBlocked, detail),
            _ => (NoteKind::Blocked, said),
        };
        Self { name: Some(capped(name)), ..Self::new(event, kind, said.trim()) }
    }

    /// Reads what `/compact` prints, in which each hook has a line such as
    /// `PreCompact [COMMAND] failed: STDERR`.
    pub(super) fn of_compaction(printed: &str) -> Vec<Self> {
        let printed = printed.trim_end_matches("</local-command-stdout>");
        let read = |line: &str| {
            let (before, rest) = line.split_once("Compact [")?;
            let event = if before.ends_with("Pre") {
                EventKind::PreCompact
            } else {
                EventKind::PostCompact
            };
            let ended = |words, kind| Some((rest.split_once(words)?, kind));
            let ((name, said), kind) = ended("] failed", NoteKind::Failed)
                .or_else(|| ended("] completed successfully", NoteKind::Succeeded))?;
            let said = said.trim_start_matches(": ").trim_end_matches("\u{1b}[22m");
            Some(Self { name: Some(capped(name)), ..Self::new(event, kind, said) })
        };
        printed.lines().filter_map(read).collect()
    }

    /// About how many bytes it holds.
    pub(super) fn weight(&self) -> usize {
        let name = self.name.as_ref().map_or(0, String::len);
        size_of::<Self>() + name + self.stdout.len() + self.text.len()
    }
}

fn milliseconds(number: Raw) -> Option<u64> {
    number.json().parse::<f64>().ok().map(|number| number as u64)
}

fn capped(text: &str) -> String {
    text[..text.floor_char_boundary(TEXT_BYTES)].to_owned()
}

//! The fields of one transcript line. Values stay as raw JSON until they are needed, since most
//! never are.

use std::borrow::Cow;

use tenter_base::parse_json;
use tenter_engine::EventKind;

use super::Gate;
use super::note::Attachment;
use super::scan::{Cursor, Shape, shape};

/// The undecoded JSON of a value. It is empty if the value is null or absent.
#[derive(Clone, Copy, Default)]
pub(super) struct Raw<'a>(&'a str);

impl<'a> Shape<'a> for Raw<'a> {
    fn scan(cursor: &mut Cursor<'a>) -> Option<Self> {
        cursor.value().map(|json| Self(if json == "null" { "" } else { json }))
    }
}

/// What a message holds: a string, or a list of blocks.
#[derive(Default)]
pub(super) struct Content<'a> {
    pub(super) text: Raw<'a>,
    pub(super) blocks: Vec<Block<'a>>,
}

impl<'a> Shape<'a> for Content<'a> {
    fn scan(cursor: &mut Cursor<'a>) -> Option<Self> {
        Some(match cursor.peek()? {
            b'[' => Self { blocks: Shape::scan(cursor)?, ..Self::default() },
            _ => Self { text: Shape::scan(cursor)?, ..Self::default() },
        })
    }
}

impl<'a> Raw<'a> {
    pub(super) fn json(self) -> &'a str {
        self.0
    }

    pub(super) fn is_true(self) -> bool {
        self.json() == "true"
    }

    /// A string with its escapes left in, which is enough to look for plain words.
    pub(super) fn word(self) -> &'a str {
        self.json().strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default()
    }

    pub(super) fn text(self) -> Cow<'a, str> {
        match self.word() {
            word if word.contains('\\') => match parse_json(self.json().as_bytes()) {
                Ok(serde_json::Value::String(text)) => text.into(),
                _ => "".into(),
            },
            word => word.into(),
        }
    }

    /// An object or a list as a `T`, and anything else as the default.
    pub(super) fn read<T: Shape<'a>>(self) -> T {
        T::of(self.0).unwrap_or_default()
    }
}

shape! {
    struct Record {
        "type" => pub(super) r#type: Raw<'a>,
        "subtype" => pub(super) subtype: Raw<'a>,
        "uuid" => pub(super) uuid: Raw<'a>,
        "timestamp" => pub(super) timestamp: Raw<'a>,
        "sessionId" => pub(super) session_id: Raw<'a>,
        "cwd" => pub(super) cwd: Raw<'a>,
        "version" => pub(super) version: Raw<'a>,
        "permissionMode" => pub(super) permission_mode: Raw<'a>,
        "agentId" => pub(super) agent_id: Raw<'a>,
        "isSidechain" => pub(super) is_sidechain: Raw<'a>,
        "isMeta" => pub(super) is_meta: Raw<'a>,
        "isCompactSummary" => pub(super) is_compact_summary: Raw<'a>,
        "compactMetadata" => pub(super) compact_metadata: Raw<'a>,
        "message" => pub(super) message: Message<'a>,
        "attachment" => pub(super) attachment: Attachment<'a>,
        "content" => pub(super) content: Raw<'a>,
        "hookInfos" => pub(super) hook_infos: Raw<'a>,
        "toolUseResult" => pub(super) tool_use_result: Raw<'a>,
        "permissionDecision" => permission_decision: Raw<'a>,
        "toolDenialKind" => tool_denial_kind: Raw<'a>,
    }
}

shape! {
    struct Message {
        "id" => pub(super) id: Raw<'a>,
        "stop_reason" => pub(super) stop_reason: Raw<'a>,
        "content" => pub(super) content: Content<'a>,
    }
}

shape! {
    struct Block {
        "type" => pub(super) r#type: Raw<'a>,
        "text" => pub(super) text: Raw<'a>,
        "id" => pub(super) id: Raw<'a>,
        "name" => pub(super) name: Raw<'a>,
        "input" => pub(super) input: Raw<'a>,
        "tool_use_id" => pub(super) tool_use_id: Raw<'a>,
        "is_error" => is_error: Raw<'a>,
        "content" => pub(super) content: Raw<'a>,
    }
}

shape! {
    /// The fields that are wanted from several small objects.
    struct Details {
        "trigger" => pub(super) trigger: Raw<'a>,
        "skill" => pub(super) skill: Raw<'a>,
        "agentType" => pub(super) agent_type: Raw<'a>,
        "decision" => decision: Raw<'a>,
        "source" => source: Raw<'a>,
        "reasonType" => reason_type: Raw<'a>,
        "reasonCode" => reason_code: Raw<'a>,
    }
}

impl Record<'_> {
    /// Whether the person interrupted the call, as opposed to refusing it in a dialog.
    pub(super) fn is_interruption(&self) -> bool {
        self.tool_denial_kind.word() == "user-rejected"
            && self.permission_decision.json().is_empty()
    }

    /// What a `tool_result` says of its call: the decision, and the event that followed if it ran.
    /// Returns `None` if Claude Code rejected the call as invalid before any hook.
    ///
    /// The result's text is trusted over `permissionDecision`, which older transcripts lack, and
    /// which blames a denied path on the person.
    pub(super) fn decision(&self, result: &Block) -> Option<(Gate, Option<EventKind>)> {
        let decision: Details = self.permission_decision.read();
        let (source, is_error) = (decision.source.word(), result.is_error.is_true());
        let words = if is_error { result.content.word() } else { "" };
        let is_thrown_out = words.starts_with("<tool_use_error>");
        let is_by_person = source.starts_with("user") && decision.reason_type.word().is_empty();
        let is_accepted = decision.decision.word() == "accept";
        if !is_error || is_accepted || words.starts_with("Exit code ") {
            let gate = match (source, decision.reason_type.word()) {
                _ if is_by_person => Gate::Asked,
                // The first letter is left off, to match `classifier` in either case.
                ("config", reason) if !reason.contains("lassifier") => Gate::Allowed,
                _ => Gate::Ran,
            };
            let ending =
                if is_error { EventKind::PostToolUseFailure } else { EventKind::PostToolUse };
            return Some((gate, Some(ending)));
        }
        let gate = if words.starts_with("PreToolUse:")
            || decision.reason_code.word() == "hook:PreToolUse"
        {
            Gate::DeniedByHook
        } else if (words.starts_with("Permission to use ") && words.contains("has been denied"))
            || (is_thrown_out && words.contains("your permission settings"))
        {
            Gate::Denied
        } else if is_by_person || words.starts_with("The user doesn't want to proceed") {
            Gate::Asked
        } else if !(source.is_empty() && self.tool_denial_kind.word().is_empty()) {
            Gate::Refused
        } else if is_thrown_out {
            return None;
        } else {
            Gate::Unknown
        };
        Some((gate, None))
    }
}

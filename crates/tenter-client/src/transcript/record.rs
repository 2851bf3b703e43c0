//! One line of a transcript. Values stay as they are written until one is needed.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use tenter_base::parse_json;
use tenter_engine::EventKind;

use super::Gate;
use super::note::Attachment;

/// A value of any type, or none.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(transparent)]
pub(super) struct Raw<'a>(#[serde(borrow)] Option<&'a RawValue>);

impl<'a> Raw<'a> {
    pub(super) fn json(self) -> &'a str {
        self.0.map_or("", RawValue::get)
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
    pub(super) fn read<T: Deserialize<'a> + Default>(self) -> T {
        let is_nested = self.json().starts_with(['{', '[']);
        is_nested.then(|| serde_json::from_str(self.json()).ok()).flatten().unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub(super) r#type: Raw<'a>,
    pub(super) subtype: Raw<'a>,
    pub(super) uuid: Raw<'a>,
    pub(super) timestamp: Raw<'a>,
    pub(super) session_id: Raw<'a>,
    pub(super) cwd: Raw<'a>,
    pub(super) version: Raw<'a>,
    pub(super) permission_mode: Raw<'a>,
    pub(super) agent_id: Raw<'a>,
    pub(super) is_sidechain: Raw<'a>,
    pub(super) is_meta: Raw<'a>,
    pub(super) is_compact_summary: Raw<'a>,
    pub(super) compact_metadata: Raw<'a>,
    pub(super) message: Message<'a>,
    pub(super) attachment: Attachment<'a>,
    pub(super) content: Raw<'a>,
    pub(super) hook_infos: Raw<'a>,
    pub(super) tool_use_result: Raw<'a>,
    permission_decision: Raw<'a>,
    tool_denial_kind: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Message<'a> {
    pub(super) id: Raw<'a>,
    pub(super) stop_reason: Raw<'a>,
    /// A string, or a list of blocks.
    pub(super) content: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub(super) r#type: Raw<'a>,
    pub(super) text: Raw<'a>,
    pub(super) id: Raw<'a>,
    pub(super) name: Raw<'a>,
    pub(super) input: Raw<'a>,
    pub(super) tool_use_id: Raw<'a>,
    is_error: Raw<'a>,
    pub(super) content: Raw<'a>,
}

/// The fields that are wanted from several small objects.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Details<'a> {
    pub(super) trigger: Raw<'a>,
    pub(super) skill: Raw<'a>,
    pub(super) agent_type: Raw<'a>,
    decision: Raw<'a>,
    source: Raw<'a>,
    reason_type: Raw<'a>,
    reason_code: Raw<'a>,
}

impl Record<'_> {
    /// Whether a result comes from the person, with no decision on a permission behind it.
    pub(super) fn is_interruption(&self) -> bool {
        self.tool_denial_kind.word() == "user-rejected"
            && self.permission_decision.json().is_empty()
    }

    /// What a `tool_result` says of its call; `None` if the client threw the call out unjudged.
    ///
    /// The words for the model come first. `permissionDecision` is absent from older transcripts,
    /// and puts a denied path down to the person.
    pub(super) fn fate(&self, result: &Block) -> Option<(Gate, Option<EventKind>)> {
        let decision: Details = self.permission_decision.read();
        let (source, is_error) = (decision.source.word(), result.is_error.is_true());
        let words = if is_error { result.content.word() } else { "" };
        let is_thrown_out = words.starts_with("<tool_use_error>");
        let is_by_person = source.starts_with("user") && decision.reason_type.word().is_empty();
        let is_accepted = decision.decision.word() == "accept";
        if !is_error || is_accepted || words.starts_with("Exit code ") {
            let gate = match (source, decision.reason_type.word()) {
                _ if is_by_person => Gate::Asked,
                ("config", reason) if !reason.contains("lassifier") => Gate::Allowed,
                _ => Gate::Ran,
            };
            let failure = is_error.then_some(EventKind::PostToolUseFailure);
            return Some((gate, failure.or(Some(EventKind::PostToolUse))));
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

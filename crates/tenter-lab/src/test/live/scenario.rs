//! The conversation that makes Claude Code fire a test's event.

use std::path::Path;

use serde_json::{Value, json};
use tenter_engine::tools::load::read_text;
use tenter_engine::{Event, EventKind};

use crate::test::Test;

/// A prompt that is only there to start a turn.
const FILLER: &str = "Go on.";

pub(super) struct Scenario {
    pub(super) event: EventKind,
    /// What Claude Code calls the event's hooks, where the event comes more than once.
    pub(super) hook_name: Option<String>,
    /// Sent one at a time. The verdict shows during the last.
    pub(super) prompts: Vec<String>,
    /// The tool and input that the model calls.
    pub(super) call: Option<(String, Value)>,
    /// What the model says when it has nothing to do.
    pub(super) reply: String,
    /// How many times the model speaks during the last prompt before the event is over.
    pub(super) turns: usize,
    /// Whether a second callback allows the call.
    pub(super) is_rehearsal: bool,
}

impl Scenario {
    fn new(event: EventKind, prompts: &[&str], turns: usize) -> Self {
        let prompts = prompts.iter().map(|&prompt| prompt.to_owned()).collect();
        let reply = "Done.".to_owned();
        Self { event, hook_name: None, prompts, call: None, reply, turns, is_rehearsal: false }
    }

    pub(super) fn rehearsal(input: Value) -> Self {
        let call = Some(("Edit".to_owned(), input));
        Self { call, is_rehearsal: true, ..Self::new(EventKind::PreToolUse, &[FILLER], 1) }
    }

    /// The scene for a test, or why Claude Code cannot be brought to its event safely.
    pub(super) fn of(test: &Test, event: &Event, project: &Path) -> Result<Self, String> {
        if !test.before.is_empty() {
            return Err("Claude Code is given one event, and this test has several".to_owned());
        }
        if test.agent.is_some() || !test.skill.is_empty() {
            return Err("starting a skill or a subagent would execute a call".to_owned());
        }
        if event.text("cwd").is_some_and(|cwd| project != Path::new(cwd)) {
            return Err("changing directory would execute a call".to_owned());
        }
        const STAGED: [&str; 9] = [
            "tool_name",
            "tool_input",
            "prompt",
            "source",
            "trigger",
            "custom_instructions",
            "last_assistant_message",
            "stop_hook_active",
            "permission_mode",
        ];
        let mut fields = test.set.keys().filter_map(|path| path.split('.').next());
        match fields.find(|field| !STAGED.contains(field)) {
            Some(field) => Err(format!("Claude Code chooses `{field}` itself")),
            None => Self::for_event(event),
        }
    }

    pub(super) fn for_event(event: &Event) -> Result<Self, String> {
        let kind = event.kind();
        let text = |name| event.text(name).unwrap_or_default();
        let started = |prompts: &[&str]| Self {
            hook_name: Some(format!("{kind}:{}", text("source"))),
            ..Self::new(kind, prompts, 0)
        };
        Ok(match (kind, event.subject()) {
            (EventKind::PreToolUse, Some("EndConversation")) => {
                return Err("that tool fires no hook, so nothing would hold it back".to_owned());
            }
            (EventKind::PreToolUse, Some(tool)) => Self {
                call: Some((tool.to_owned(), input(event))),
                ..Self::new(kind, &[FILLER], 1)
            },
            (EventKind::UserPromptSubmit, _) => match text("prompt").trim_start() {
                "" => return Err("Claude Code sends no empty prompt".to_owned()),
                prompt if prompt.starts_with(['/', '!']) => {
                    return Err("Claude Code would execute that prompt as a command".to_owned());
                }
                _ => Self::new(kind, &[text("prompt")], 0),
            },
            (EventKind::SessionStart, Some("startup")) => started(&[FILLER]),
            (EventKind::SessionStart, Some("clear")) => started(&["/clear", FILLER]),
            (EventKind::SessionStart, Some("compact")) => started(&[FILLER, "/compact", FILLER]),
            (EventKind::PreCompact, Some("manual")) => Self::new(
                kind,
                &[FILLER, format!("/compact {}", text("custom_instructions")).trim()],
                0,
            ),
            (EventKind::Stop, _) => {
                let is_active = event.fields().get("stop_hook_active") == Some(&Value::Bool(true));
                let reply = text("last_assistant_message").to_owned();
                Self { reply, ..Self::new(kind, &[FILLER], 1 + usize::from(is_active)) }
            }
            (_, Some(subject)) if event.tool().is_none() => {
                return Err(format!("Tenter cannot make Claude Code fire {kind} for `{subject}`"));
            }
            (EventKind::PermissionRequest, _) => {
                return Err("a hook that allowed the request would execute the call".to_owned());
            }
            (_, Some(_)) => return Err(format!("{kind} comes only after a call is let through")),
            _ => return Err(format!("Tenter cannot make Claude Code fire {kind}")),
        })
    }
}

/// The input for the model's call. Claude Code checks an edit against its file before any hook
/// runs, so the default `old_string` is replaced by one that fits.
fn input(event: &Event) -> Value {
    let mut input = event.fields().get("tool_input").cloned().unwrap_or_default();
    if event.subject() == Some("Edit") && input["old_string"] == "old" {
        let text = input["file_path"].as_str().and_then(|path| read_text(path.as_ref()).ok()?);
        let text = text.unwrap_or_default();
        if text.matches("old").count() != 1 {
            input["old_string"] = json!(text);
        }
    }
    input
}

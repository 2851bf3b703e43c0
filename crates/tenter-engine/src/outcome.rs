//! [`Outcome`]: the result of dispatching an event, and the JSON in which it is reported.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::answer::{Action, PermissionUpdate};
use crate::interpret::{Reading, Reply};
use crate::{Choice, EventKind, Finding, HandlerKind, Hook, Location, Object, Permission, Step};

/// Claude Code's verdict on one event, and everything that its hooks produced.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outcome {
    /// The event.
    pub event: EventKind,
    /// What the host is to do. It sums up `blocked`, `halt`, `permission` and `unsure`.
    pub verdict: Verdict,
    /// What the event announces does not happen: the call, prompt, stop, compaction, switch,
    /// elicitation or worktree.
    pub blocked: bool,
    /// The turn ends without another model call.
    pub halt: bool,
    /// On PreToolUse and PermissionRequest, what becomes of the call after hooks, rules and mode.
    pub permission: Option<Permission>,
    /// What decided the verdict, as a clause for a person.
    pub because: Option<String>,
    /// The reason that the deciding hook gave, as it gave it.
    pub reason: Option<String>,
    /// Claude Code may decide otherwise. The permission is then never `allow`.
    pub unsure: bool,
    /// Replaces the tool's input.
    pub updated_input: Option<Object>,
    /// Replaces the tool's output.
    pub updated_output: Option<Value>,
    /// Text for the model, framed and capped as Claude Code does it.
    pub for_model: Vec<String>,
    /// Text for the person. It is the hooks' own and may hold escape sequences.
    pub for_user: Vec<String>,
    /// Text that hooks produced and nobody receives.
    pub for_nobody: Vec<Unheard>,
    /// The results that only some events have.
    #[serde(flatten)]
    pub extras: Extras,
    /// Each hook of the event, in configuration order.
    pub hooks: Vec<HookRun>,
    /// What went wrong silently, in the configuration or in this run.
    pub findings: Vec<Finding>,
}

/// What the host is to do about the call, prompt, stop or whatever else the event announces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Let it happen.
    Proceed,
    /// Let it happen, and then end the turn.
    ProceedThenHalt,
    /// Ask a person. If they agree, the call runs and the outcome's `halt` applies.
    Ask,
    /// Put the call off until the session resumes.
    Defer,
    /// Do not let it happen. The turn goes on.
    Block,
    /// Do not let it happen, and end the turn.
    BlockAndHalt,
    /// Tenter cannot tell what Claude Code would do. The outcome's other fields hold a cautious
    /// guess, in which no call is allowed, and what is `blocked` stays so.
    Unsure,
}

/// The results that only some events have. In JSON they stand beside the outcome's other fields.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Extras {
    /// The `stopReason` of a hook that ended the turn.
    pub stop_reason: Option<String>,
    /// Titles, notifications and bells that passed the allowlist, for an interactive terminal.
    pub terminal_sequences: Vec<String>,
    /// PermissionRequest: the changes that came with an approval.
    pub updated_permissions: Vec<PermissionUpdate>,
    /// PermissionDenied: the model may try again.
    pub retry: bool,
    /// PostToolUse: text for auto mode's classifier.
    pub classifier_context: Option<String>,
    /// SessionStart: the first prompt of a headless session.
    pub initial_user_message: Option<String>,
    /// SessionStart, UserPromptSubmit: the session's new name.
    pub session_title: Option<String>,
    /// SessionStart: skills are to be looked for again.
    pub reload_skills: bool,
    /// SessionStart, CwdChanged, FileChanged: the files to watch from now on.
    pub watch_paths: Option<Vec<String>>,
    /// What hooks wrote to `CLAUDE_ENV_FILE`.
    pub env_script: Option<String>,
    /// MessageDisplay: shown in place of the text.
    pub display_content: Option<String>,
    /// PreCompact: the person's instructions, then each hook's.
    pub compact_instructions: Option<String>,
    /// WorktreeCreate: the new worktree.
    pub worktree_path: Option<String>,
    /// Elicitation, ElicitationResult: the hooks' reply to the server.
    pub elicitation_action: Option<Action>,
    /// The values that go with that reply.
    pub elicitation_content: Option<Object>,
}

/// Text that nobody receives.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Unheard {
    /// Its hook's place in the outcome's `hooks`, from 0.
    pub hook: usize,
    /// Why nobody does.
    pub why: String,
    /// The text.
    pub text: String,
}

/// One hook's part in an outcome.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct HookRun {
    /// The hook.
    pub hook: Arc<Hook>,
    /// Whether it fired.
    pub choice: Choice,
    /// How it ended.
    pub status: Status,
    /// How long it ran.
    pub duration: Duration,
    /// A command's exit status, unless a signal ended it.
    pub exit_code: Option<i32>,
    /// A command's stdout, or any other handler's reply.
    pub stdout: String,
    /// A command's stderr.
    pub stderr: String,
    /// The permission that it answered.
    pub decision: Option<Permission>,
    /// Why it failed, or why its answer does not count.
    pub problem: Option<String>,
}

/// How a hook ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It did not fire.
    Skipped,
    /// It ran, and did not block.
    Success,
    /// It answered with a block or a denial, whether or not the event honours one.
    Blocked,
    /// It did not start, crashed, or gave an answer that is thrown away.
    Failed,
    /// It was stopped at its timeout.
    TimedOut,
    /// It goes on without being waited for.
    Background,
    /// Its output is past one of Tenter's limits, so its answer is unknown.
    OverLimit,
}

impl HookRun {
    /// A hook that has not ended: skipped, or still running.
    pub(crate) fn of(step: Step) -> Self {
        Self {
            hook: Arc::clone(step.hook),
            choice: step.choice.clone(),
            status: if step.fires() { Status::Background } else { Status::Skipped },
            duration: Duration::ZERO,
            exit_code: None,
            stdout: String::new(),
            stderr: String::new(),
            decision: None,
            problem: None,
        }
    }

    pub(crate) fn complete(&mut self, reply: Reply, reading: &Reading, duration: Duration) {
        self.status = reading.status;
        self.duration = duration;
        self.decision = reading.decision(self.hook.event);
        self.problem.clone_from(&reading.problem);
        match reply {
            Reply::Exited(exit) => {
                (self.exit_code, self.stdout, self.stderr) = (exit.code, exit.stdout, exit.stderr)
            }
            Reply::Document(text) | Reply::ToolText(text) => self.stdout = text,
            Reply::Judged(judgement) => {
                self.stdout = serde_json::to_string(&judgement).unwrap_or_default()
            }
            _ => {}
        }
    }

    /// Why it fired or was skipped.
    pub fn reason(&self) -> String {
        Step { hook: &self.hook, choice: &self.choice }.reason()
    }
}

/// Which hook it is.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub(crate) struct HookIdentity<'a> {
    /// `managed`, `user`, `project`, `local`, `flag`, `host`, or `plugin:`, `skill:` or `agent:`
    /// and a name.
    source: String,
    #[serde(flatten)]
    location: &'a Location,
    /// Its handler's type.
    #[serde(rename = "type")]
    kind: HandlerKind,
    /// Its command, URL, tool or prompt.
    handler: Cow<'a, str>,
    /// Its group's matcher; empty if there is none.
    matcher: &'a str,
    /// Its `if`.
    #[serde(rename = "if")]
    condition: Option<&'a str>,
    /// What to show while it runs.
    status_message: Option<&'a str>,
}

impl<'a> HookIdentity<'a> {
    pub(crate) fn of(hook: &'a Hook) -> Self {
        Self {
            source: hook.source.to_string(),
            location: &hook.location,
            kind: hook.handler.kind(),
            handler: hook.handler.label(),
            matcher: hook.matcher.text(),
            condition: hook.condition.as_ref().map(|condition| condition.text()),
            status_message: hook.status_message.as_deref(),
        }
    }
}

impl Serialize for Hook {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        HookIdentity::of(self).serialize(serializer)
    }
}

/// One hook's part in an outcome.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct HookReport<'a> {
    #[serde(flatten)]
    hook: HookIdentity<'a>,
    /// How it ended.
    status: Status,
    /// Why it fired or was skipped.
    reason: String,
    /// How long it ran.
    duration_ms: f64,
    /// A command's exit status, unless a signal ended it.
    exit_code: Option<i32>,
    /// A command's stdout, or any other handler's reply.
    stdout: &'a str,
    /// A command's stderr.
    stderr: &'a str,
    /// The permission that it answered.
    decision: Option<Permission>,
    /// Why it failed, or why its answer does not count.
    problem: Option<&'a str>,
}

impl Serialize for HookRun {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        HookReport {
            hook: HookIdentity::of(&self.hook),
            status: self.status,
            reason: self.reason(),
            duration_ms: self.duration.as_micros() as f64 / 1000.0,
            exit_code: self.exit_code,
            stdout: &self.stdout,
            stderr: &self.stderr,
            decision: self.decision,
            problem: self.problem.as_deref(),
        }
        .serialize(serializer)
    }
}

#[cfg(feature = "schema")]
impl schemars::JsonSchema for HookRun {
    fn schema_name() -> Cow<'static, str> {
        "HookRun".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        HookReport::json_schema(generator)
    }
}

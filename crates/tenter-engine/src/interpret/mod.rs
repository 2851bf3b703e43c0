//! Stage four: what one hook's reply means.
//!
//! [`interpret`] turns the raw [`Reply`] of the [`execute`](crate::execute) stage into a
//! [`Reading`], which the [`combine`](crate::combine) stage weighs against the other hooks'. It is
//! a pure function of the hook, the reply and the event table, so its tests need no process.
//!
//! [`stdout`] classifies what was printed, [`exit`] applies a command's exit status, and
//! [`diagnose`](mod@diagnose) reports the mistakes that a run reveals.

mod background;
mod diagnose;
mod exit;
mod reply;
mod stdout;
#[cfg(test)]
mod tests;

pub(crate) use self::diagnose::diagnose;
pub use self::diagnose::sounds_like_a_refusal;
pub(crate) use self::exit::over_output_limit;
use self::exit::{exited, says_file_is_missing, stderr_or_none};
pub(crate) use self::reply::{Exit, Failure, Judgement, Reply, SharedCause};
pub(crate) use self::stdout::announces_async;
use self::stdout::{Fault, Printed, classify};
use crate::answer::{Answer, Decision, RequestDecision};
use crate::event::{AppliesTo, Voting};
use crate::{EventKind, Handler, Hook, Object, Permission, Source, Status, js};

/// What one hook's reply means.
#[derive(Debug)]
pub(crate) struct Reading {
    pub(crate) status: Status,
    /// The fields that apply. Empty if there was no answer, or it is thrown away.
    pub(crate) answer: Answer,
    /// Plain stdout of a success.
    pub(crate) text: Option<String>,
    pub(crate) block: Option<BlockReason>,
    /// Why it failed, or why its answer does not count.
    pub(crate) problem: Option<String>,
    /// What was wrong with its answer, if that is why it failed.
    pub(crate) fault: Option<Fault>,
    /// Claude Code would know this hook's answer, and Tenter does not.
    pub(crate) unknown: bool,
}

/// Why a hook blocks.
#[derive(Debug)]
pub(crate) struct BlockReason {
    /// As Claude Code words it.
    pub(crate) text: String,
    /// As the hook worded it.
    pub(crate) reason: String,
    pub(crate) cause: BlockCause,
}

/// How a hook came to block.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum BlockCause {
    Answer,
    ExitTwo,
    Failure,
}

/// How a hook was run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RunMode {
    Awaited,
    /// Awaited, on Windows without Git Bash.
    FallbackShell,
    Background,
}

pub(crate) fn interpret(hook: &Hook, reply: &Reply, mode: RunMode) -> Reading {
    let reading = awaited(hook, reply, blocks_on_failure(hook, mode));
    match (mode, reply) {
        (RunMode::Background, Reply::Exited(exit)) => background::reread(exit, reading),
        (RunMode::Background, _) => Reading { block: None, ..reading },
        _ => reading,
    }
}

fn awaited(hook: &Hook, reply: &Reply, blocks_on_failure: bool) -> Reading {
    let spec = hook.event.spec();
    let mut reading = match reply {
        Reply::Exited(exit) => exited(hook, exit, blocks_on_failure),
        Reply::Document(body) => document(hook, body, true),
        Reply::ToolText(text) => {
            document(hook, text, blocks_on_failure && !spec.product.is_read_from_stdout())
        }
        Reply::Judged(judgement) => judged(hook, judgement),
        Reply::Failed(Failure::Shared(_, message)) => Reading::failed(message),
        Reply::Failed(Failure::Internal(message)) => {
            Reading { unknown: true, ..Reading::failed(message) }
        }
        Reply::TimedOut(limit) => {
            Reading::ended(Status::TimedOut, format!("timed out after {limit:?}"))
        }
        Reply::Detached => Reading::new(Status::Background),
        Reply::OverLimit(why) => Reading::ended(Status::OverLimit, why.clone()),
    };
    if reading.block.is_some() || reading.unknown {
        return reading;
    }

    // A failure or a timeout can still block, if the hook or the event says so.
    let label = || hook.handler.label();
    let reason = reading.problem.clone().unwrap_or_default();
    let text = match reading.status {
        Status::TimedOut if blocks_on_failure => {
            Some(format!("[{}]: timed out; {BLOCKING}", label()))
        }
        Status::TimedOut if applies_to(spec.timeout_blocks, hook) => {
            Some(format!("[{}]: {reason}", label()))
        }
        Status::Failed if blocks_on_failure => {
            let detail = match reply {
                Reply::Exited(exit) if exit.code != Some(0) => {
                    stderr_or_none(js::trim(&exit.stderr))
                }
                _ if matches!(hook.handler, Handler::McpTool(_)) => {
                    "Details are left out, since the MCP server may have written them"
                }
                _ => &reason,
            };
            Some(format!("[{}]: failed; {BLOCKING}\n{detail}", label()))
        }
        _ => None,
    };
    if let Some(text) = text {
        reading.block = Some(BlockReason { text, reason, cause: BlockCause::Failure });
    }
    reading
}

const BLOCKING: &str = "blocking because onFailure is \"block\"";

/// Whether the hook's failure blocks. Without an `onFailure`, it does only for a guard in shell
/// form that had to run in PowerShell for lack of bash.
fn blocks_on_failure(hook: &Hook, mode: RunMode) -> bool {
    let is_shell_form = matches!(&hook.handler, Handler::Command(run) if run.args.is_none());
    let implied =
        mode == RunMode::FallbackShell && is_shell_form && hook.event.decides_permission();
    hook.blocks_on_failure.unwrap_or(implied) && !hook.event.spec().resumes_work
}

fn applies_to(scope: AppliesTo, hook: &Hook) -> bool {
    match scope {
        AppliesTo::NoHook => false,
        AppliesTo::Callbacks => matches!(hook.handler, Handler::Callback(_)),
        AppliesTo::Plugins => matches!(hook.source, Source::Plugin(_)),
        AppliesTo::AllHooks => true,
    }
}

/// Reads a reply that has no exit status: an HTTP body, a callback's result or an MCP tool's text.
fn document(hook: &Hook, body: &str, must_be_json: bool) -> Reading {
    let reading = printed(hook, body);
    match &reading.text {
        Some(text) if must_be_json && !text.is_empty() => Reading::failed(&format!(
            "the reply must be a JSON object, but it is: {}",
            js::head(text, 200)
        )),
        _ => reading,
    }
}

/// Reads output as if the hook had succeeded.
fn printed(hook: &Hook, stdout: &str) -> Reading {
    match classify(stdout, hook.event) {
        Printed::Plain => {
            Reading { text: Some(js::trim(stdout).to_owned()), ..Reading::new(Status::Success) }
        }
        Printed::Async => Reading::new(Status::Success),
        Printed::Answer(answer) => answered(hook.event, *answer),
        Printed::PastLimit => Reading::ended(Status::OverLimit, stdout::past_limit()),
        Printed::Invalid(fault) => {
            let denies = ["\"deny\"", "\"block\""].iter().any(|word| stdout.contains(word));
            let included = if denies { ", denial included," } else { "" };
            let problem = format!("{fault}, so the whole answer{included} is ignored");
            Reading { fault: Some(fault), ..Reading::failed(&problem) }
        }
    }
}

fn answered(event: EventKind, answer: Answer) -> Reading {
    let specific = answer.specific.as_ref();
    let spec = event.spec();
    // An event that takes a permission decision without a vote has nobody to ask and no input to
    // replace, so anything but a plain `allow` blocks it.
    let refuses = specific.is_some_and(|own| match spec.voting {
        Voting::None => {
            own.updated_input.is_some()
                || own.permission_decision.is_some_and(|it| it != Permission::Allow)
        }
        _ => own.permission_decision == Some(Permission::Deny),
    });
    let block = (refuses || (answer.blocks() && spec.json_blocks)).then(|| {
        let own_reason = match specific {
            Some(own) if refuses => own.permission_decision_reason.as_ref(),
            _ => None,
        };
        let given = own_reason.into_iter().chain(&answer.reason).find(|reason| !reason.is_empty());
        let reason = given.cloned().unwrap_or_else(|| "Blocked by hook".to_owned());
        BlockReason { text: reason.clone(), reason, cause: BlockCause::Answer }
    });
    // A PermissionRequest hook denies without a block, so its decision is checked as well.
    let mut reading = Reading { answer, block, ..Reading::new(Status::Success) };
    if reading.block.is_some() || reading.decision(event) == Some(Permission::Deny) {
        reading.status = Status::Blocked;
    }
    reading
}

/// Reads a model's verdict.
fn judged(hook: &Hook, judgement: &Judgement) -> Reading {
    let is_stop = hook.event.spec().is_stop;
    if judgement.ok {
        return Reading::new(Status::Success);
    }
    let reason = judgement.reason.clone();
    let (text, ends_turn) = match &hook.handler {
        // Sending the agent back is pointless when no more work could meet the condition.
        Handler::Prompt(_) if is_stop && judgement.impossible => {
            return Reading::new(Status::Success);
        }
        Handler::Prompt(ask) => {
            (format!("[{}]: {reason}", ask.prompt), !ask.continue_on_block && !is_stop)
        }
        _ => (format!("Agent hook condition was not met: {reason}"), false),
    };
    let mut reading = Reading::new(Status::Blocked);
    if ends_turn && hook.event.spec().halts {
        reading.answer.proceed = Some(false);
        reading.answer.stop_reason = Some(reason.clone());
    }
    reading.block = Some(BlockReason { text, reason, cause: BlockCause::Answer });
    reading
}

impl Reading {
    fn new(status: Status) -> Self {
        Self {
            status,
            answer: Answer::default(),
            text: None,
            block: None,
            problem: None,
            fault: None,
            unknown: status == Status::OverLimit,
        }
    }

    fn ended(status: Status, problem: String) -> Self {
        Self { problem: Some(problem), ..Self::new(status) }
    }

    fn failed(problem: &str) -> Self {
        Self::ended(Status::Failed, problem.to_owned())
    }

    pub(crate) fn wants_halt(&self) -> bool {
        self.answer.proceed == Some(false)
    }

    pub(crate) fn plain_text(&self) -> Option<&str> {
        self.text.as_deref().filter(|text| !text.is_empty())
    }

    pub(crate) fn rewrite(&self) -> Option<&Object> {
        self.answer.specific.as_ref()?.updated_input.as_ref()
    }

    pub(crate) fn request_decision(&self) -> Option<&RequestDecision> {
        self.answer.specific.as_ref()?.decision.as_ref()
    }

    /// The permission that this hook answers, on the two events that have one.
    pub(crate) fn decision(&self, event: EventKind) -> Option<Permission> {
        let specific = self.answer.specific.as_ref();
        let cause = self.block.as_ref().map(|block| block.cause);
        match event.spec().voting {
            Voting::Strictest if cause.is_some() => Some(Permission::Deny),
            Voting::Strictest => {
                let approval =
                    (self.answer.decision == Some(Decision::Approve)).then_some(Permission::Allow);
                specific.and_then(|own| own.permission_decision).or(approval)
            }
            Voting::First if cause == Some(BlockCause::Failure) => Some(Permission::Deny),
            Voting::First => Some(match self.request_decision()? {
                RequestDecision::Allow { .. } => Permission::Allow,
                RequestDecision::Deny { .. } => Permission::Deny,
            }),
            Voting::None => None,
        }
    }
}

//! Stage four: what one hook's reply means. Pure.

mod background;
mod diagnose;
mod reply;
mod stdout;

pub(crate) use self::background::{Late, interpret_late};
pub(crate) use self::diagnose::diagnose;
pub use self::diagnose::sounds_like_a_refusal;
pub(crate) use self::reply::{Exit, Failure, Judgement, Reply};
pub(crate) use self::stdout::announces_async;
use self::stdout::{Fault, Printed, classify};
use crate::answer::{Answer, Decision, RequestDecision};
use crate::{EventKind, Handler, Hook, Permission, Source, Status, js, limits};

/// One hook's contribution to the outcome.
#[derive(Debug)]
pub(crate) struct Reading {
    pub(crate) status: Status,
    /// The fields that apply. Empty if there was no answer, or it is thrown away.
    pub(crate) answer: Answer,
    /// Plain stdout of a success.
    pub(crate) text: Option<String>,
    pub(crate) block: Option<Objection>,
    /// Why it failed, or why its answer does not count.
    pub(crate) problem: Option<String>,
    pub(crate) fault: Option<Fault>,
    /// The client would know this hook's answer, and Tenter does not.
    pub(crate) unknown: bool,
}

/// A block, and its text.
#[derive(Debug)]
pub(crate) struct Objection {
    /// As the client words it.
    pub(crate) text: String,
    /// As the hook worded it.
    pub(crate) reason: String,
    pub(crate) cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    Answer,
    ExitTwo,
    Failure,
}

/// `needs_fallback_shell` is true on Windows without Git Bash.
pub(crate) fn interpret(hook: &Hook, reply: &Reply, needs_fallback_shell: bool) -> Reading {
    let blocks_on_failure = blocks_on_failure(hook, needs_fallback_shell);
    let mut reading = match reply {
        Reply::Exited(exit) => exited(hook, exit, blocks_on_failure),
        Reply::Document(body) => document(hook, body, true),
        Reply::ToolText(text) => {
            let takes_text =
                matches!(hook.event, EventKind::PreCompact | EventKind::WorktreeCreate);
            document(hook, text, blocks_on_failure && !takes_text)
        }
        Reply::Judged(judgement) => judged(hook, judgement),
        Reply::Failed(failure) => {
            Reading { unknown: failure.is_ours, ..Reading::failed(&failure.message) }
        }
        Reply::TimedOut(limit) => {
            Reading::ended(Status::TimedOut, format!("timed out after {limit:?}"))
        }
        Reply::Detached => Reading::new(Status::Background),
        Reply::OverLimit(why) => Reading::ended(Status::OverLimit, why.clone()),
    };
    let label = || hook.handler.label();
    let reason = reading.problem.clone().unwrap_or_default();
    let text = match reading.status {
        _ if reading.block.is_some() || reading.unknown => None,
        Status::TimedOut if blocks_on_failure => {
            Some(format!("[{}]: timed out; {BLOCKING}", label()))
        }
        Status::TimedOut if timeout_blocks(hook) => Some(format!("[{}]: {reason}", label())),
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
        reading.block = Some(Objection { text, reason, cause: Cause::Failure });
    }
    reading
}

const BLOCKING: &str = "blocking because onFailure is \"block\"";

fn blocks_on_failure(hook: &Hook, needs_fallback_shell: bool) -> bool {
    let is_shell_form = matches!(&hook.handler, Handler::Command(run) if run.args.is_none());
    let implied = needs_fallback_shell && is_shell_form && hook.event.decides_permission();
    hook.blocks_on_failure.unwrap_or(implied) && !hook.event.spec().resumes_work
}

fn timeout_blocks(hook: &Hook) -> bool {
    use EventKind::{PreModelSwitch, PreToolUse, UserPromptExpansion, UserPromptSubmit};
    let is_callback = matches!(hook.handler, Handler::Callback(_));
    hook.event == PreModelSwitch
        || (is_callback
            && matches!(hook.event, PreToolUse | UserPromptSubmit | UserPromptExpansion))
}

fn stderr_or_none(stderr: &str) -> &str {
    if stderr.is_empty() { "No stderr output" } else { stderr }
}

fn exited(hook: &Hook, exit: &Exit, blocks_on_failure: bool) -> Reading {
    let mut reading = match exit.overflowed {
        true => Reading::ended(Status::OverLimit, over_output_limit()),
        false => printed(hook, &exit.stdout),
    };
    let ended = || match exit.code {
        Some(code) => format!("exited with status {code}"),
        None => "was killed by a signal".to_owned(),
    };
    let only_zero_counts = blocks_on_failure
        || matches!(hook.event, EventKind::WorktreeCreate | EventKind::WorktreeRemove);
    let is_plain = reading.text.is_some();
    let is_for_another_event = matches!(reading.fault, Some(Fault::WrongEvent { .. }));
    match exit.code {
        Some(0) => {}
        Some(2) if is_missing_script(hook, exit) => {
            reading = Reading::failed(&format!("{}, for a missing file", ended()))
        }
        Some(2) if is_for_another_event && !exit_two_survives(hook.event) => {}
        Some(2) if reading.block.is_none() => {
            let said = match is_for_another_event && hook.event.is_guard() {
                true => "blocked (exit 2); its output could not be processed",
                false => stderr_or_none(&exit.stderr),
            };
            let text = format!("[{}]: {said}", hook.handler.label());
            let reason = js::trim(&exit.stderr).to_owned();
            reading.block = Some(Objection { text, reason, cause: Cause::ExitTwo });
            reading.status = Status::Blocked;
        }
        _ if reading.status == Status::Success && (is_plain || only_zero_counts) => {
            // Of a failure's answer, only the wish to end the turn is honoured.
            let Answer { proceed, stop_reason, .. } = reading.answer;
            reading = Reading::failed(&ended());
            reading.answer = Answer { proceed, stop_reason, ..Answer::default() };
        }
        _ => {}
    }
    if exit.code != Some(0) {
        reading.text = None;
        if matches!(hook.event, EventKind::Elicitation | EventKind::ElicitationResult) {
            reading.answer.specific = None;
        }
    }
    if exit.held_open {
        distrust(hook, exit, &mut reading);
    }
    reading
}

/// On most events, an answer for another event voids even the exit 2 that comes with it.
fn exit_two_survives(event: EventKind) -> bool {
    use EventKind::{ConfigChange, Elicitation, ElicitationResult, PreCompact};
    event.is_guard() || matches!(event, PreCompact | ConfigChange | Elicitation | ElicitationResult)
}

pub(crate) fn over_output_limit() -> String {
    format!("its output is over the limit of {} MiB", limits::OUTPUT_BYTES >> 20)
}

/// An interpreter that cannot find its script exits 2, which must not keep the agent working.
fn is_missing_script(hook: &Hook, exit: &Exit) -> bool {
    let applies = match hook.event {
        EventKind::Stop | EventKind::SubagentStop | EventKind::TaskCompleted => true,
        EventKind::UserPromptSubmit => matches!(hook.source, Source::Plugin(_)),
        _ => false,
    };
    applies && js::trim(&exit.stdout).is_empty() && says_file_is_missing(&exit.stderr)
}

fn says_file_is_missing(stderr: &str) -> bool {
    let stderr = stderr.to_lowercase();
    stderr.contains("no such file") || stderr.contains("can't open")
}

/// While a leftover child holds the output open, more may come, so the client grants nothing.
fn distrust(hook: &Hook, exit: &Exit, reading: &mut Reading) {
    use EventKind::*;
    let specific = reading.answer.specific.as_ref();
    let grants = reading.answer.context().is_some()
        || matches!(reading.decision(hook.event), Some(Permission::Allow | Permission::Defer))
        || specific
            .is_some_and(|own| own.updated_input.is_some() || own.updated_tool_output.is_some());
    let stdout = js::trim(&exit.stdout);
    let is_unfinished = stdout.starts_with('{') && !reading.unknown && js::parse(stdout).is_err();
    let refusal = match hook.event {
        PreToolUse | UserPromptSubmit | UserPromptExpansion | PreCompact | PreModelSwitch
            if is_unfinished =>
        {
            Some(
                "hook output opens a JSON payload that never completed before its stdio went quiet",
            )
        }
        PreToolUse if grants => Some(
            "hook output grants, rewrites or injects, but its stdio went quiet before end-of-stream",
        ),
        PermissionRequest | PostToolUse if grants => None,
        _ => return,
    };
    let reason =
        "a process that it left behind holds its output open, so its answer is not trusted"
            .to_owned();
    *reading = Reading::failed(&reason);
    reading.block = refusal.map(|refusal| Objection {
        text: format!("[{}]: {refusal}", hook.handler.label()),
        reason,
        cause: Cause::Failure,
    });
}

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
    let refuses = specific.is_some_and(|own| match (event, own.permission_decision) {
        (EventKind::PreSkillShellCommand, _) if own.updated_input.is_some() => true,
        (_, None | Some(Permission::Allow)) => false,
        (EventKind::PreToolUse, Some(decision)) => decision == Permission::Deny,
        (_, Some(_)) => true,
    });
    let block = (refuses || (answer.blocks() && event != EventKind::TeammateIdle)).then(|| {
        let own_reason =
            specific.filter(|_| refuses).and_then(|own| own.permission_decision_reason.as_ref());
        let given = own_reason.into_iter().chain(&answer.reason).find(|reason| !reason.is_empty());
        let reason = given.cloned().unwrap_or_else(|| "Blocked by hook".to_owned());
        Objection { text: reason.clone(), reason, cause: Cause::Answer }
    });
    let mut reading = Reading { answer, block, ..Reading::new(Status::Success) };
    if reading.block.is_some() || reading.decision(event) == Some(Permission::Deny) {
        reading.status = Status::Blocked;
    }
    reading
}

fn judged(hook: &Hook, judgement: &Judgement) -> Reading {
    let is_stop = matches!(hook.event, EventKind::Stop | EventKind::SubagentStop);
    let reason = judgement.reason.clone();
    let (text, ends_turn) = match &hook.handler {
        _ if judgement.ok => return Reading::new(Status::Success),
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
    reading.block = Some(Objection { text, reason, cause: Cause::Answer });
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

    /// The permission that this hook answers, on the two events that have one.
    pub(crate) fn decision(&self, event: EventKind) -> Option<Permission> {
        let specific = self.answer.specific.as_ref();
        let cause = self.block.as_ref().map(|block| block.cause);
        match event {
            EventKind::PreToolUse if cause.is_some() => Some(Permission::Deny),
            EventKind::PreToolUse => {
                let approval =
                    (self.answer.decision == Some(Decision::Approve)).then_some(Permission::Allow);
                specific.and_then(|own| own.permission_decision).or(approval)
            }
            EventKind::PermissionRequest if cause == Some(Cause::Failure) => Some(Permission::Deny),
            EventKind::PermissionRequest => Some(match specific?.decision.as_ref()? {
                RequestDecision::Allow { .. } => Permission::Allow,
                RequestDecision::Deny { .. } => Permission::Deny,
            }),
            _ => None,
        }
    }
}

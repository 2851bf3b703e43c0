//! What a command's exit status adds to what it printed.

use super::stdout::Fault;
use super::{BlockCause, BlockReason, Exit, Reading, applies_to, printed};
use crate::answer::Answer;
use crate::event::OpenOutput;
use crate::{Hook, Permission, Status, js, limits};

pub(super) fn stderr_or_none(stderr: &str) -> &str {
    if stderr.is_empty() { "No stderr output" } else { stderr }
}

/// Reads stdout as if the command had succeeded, and then applies the exit status: 2 blocks, and
/// any other failure counts only if there is no JSON answer or the event needs a zero.
pub(super) fn exited(hook: &Hook, exit: &Exit, blocks_on_failure: bool) -> Reading {
    let spec = hook.event.spec();
    let mut reading = if exit.overflowed {
        Reading::ended(Status::OverLimit, over_output_limit())
    } else {
        printed(hook, &exit.stdout)
    };
    let ended = || match exit.code {
        Some(code) => format!("exited with status {code}"),
        None => "was killed by a signal".to_owned(),
    };
    let only_zero_counts = blocks_on_failure || spec.only_zero_counts;
    // Only output that is not a JSON answer leaves `text` set.
    let is_plain = reading.text.is_some();
    let is_for_another_event = matches!(reading.fault, Some(Fault::WrongEvent { .. }));
    match exit.code {
        Some(0) => {}
        Some(2) if is_missing_script(hook, exit) => {
            reading = Reading::failed(&format!("{}, for a missing file", ended()))
        }
        // On most events, an answer that names another event voids exit 2 along with itself.
        Some(2) if is_for_another_event && !spec.exit_two_survives => {}
        Some(2) if reading.block.is_none() => {
            let said = if is_for_another_event && spec.guards {
                "blocked (exit 2); its output could not be processed"
            } else {
                stderr_or_none(&exit.stderr)
            };
            let text = format!("[{}]: {said}", hook.handler.label());
            let reason = js::trim(&exit.stderr).to_owned();
            reading.block = Some(BlockReason { text, reason, cause: BlockCause::ExitTwo });
            reading.status = Status::Blocked;
        }
        _ if reading.status == Status::Success && (is_plain || only_zero_counts) => {
            // A failed hook's answer is discarded, except that `continue: false` still ends the
            // turn.
            let Answer { proceed, stop_reason, .. } = reading.answer;
            reading = Reading::failed(&ended());
            reading.answer = Answer { proceed, stop_reason, ..Answer::default() };
        }
        _ => {}
    }
    // Plain stdout is passed on only after a success.
    if exit.code != Some(0) {
        reading.text = None;
        if spec.outputs_need_zero {
            reading.answer.specific = None;
        }
    }
    if exit.held_open {
        apply_held_open(hook, exit, &mut reading);
    }
    reading
}

pub(crate) fn over_output_limit() -> String {
    format!("its output is over the limit of {} MiB", limits::OUTPUT_BYTES >> 20)
}

/// An interpreter that cannot find its script exits 2, which must not keep the agent working.
fn is_missing_script(hook: &Hook, exit: &Exit) -> bool {
    applies_to(hook.event.spec().excuses_missing_script, hook)
        && js::trim(&exit.stdout).is_empty()
        && says_file_is_missing(&exit.stderr)
}

pub(super) fn says_file_is_missing(stderr: &str) -> bool {
    let stderr = stderr.to_lowercase();
    stderr.contains("no such file") || stderr.contains("can't open")
}

/// While a process that the hook left behind holds the output open, more may come. On some events
/// Claude Code then distrusts unfinished JSON, and any answer that grants something.
fn apply_held_open(hook: &Hook, exit: &Exit, reading: &mut Reading) {
    let specific = reading.answer.specific.as_ref();
    let grants = reading.answer.context().is_some()
        || matches!(reading.decision(hook.event), Some(Permission::Allow | Permission::Defer))
        || specific
            .is_some_and(|own| own.updated_input.is_some() || own.updated_tool_output.is_some());
    let stdout = js::trim(&exit.stdout);
    let is_unfinished = stdout.starts_with('{') && !reading.unknown && js::parse(stdout).is_err();
    let spec = hook.event.spec();
    let (policy, refusal) = if is_unfinished {
        let text =
            "hook output opens a JSON payload that never completed before its stdio went quiet";
        (spec.unfinished_json, text)
    } else if grants {
        let text = "hook output grants, rewrites or injects, but its stdio went quiet before end-of-stream";
        (spec.open_grant, text)
    } else {
        return;
    };
    if policy == OpenOutput::Accept {
        return;
    }
    let reason =
        "a process that it left behind holds its output open, so its answer is not trusted"
            .to_owned();
    *reading = Reading::failed(&reason);
    reading.block = (policy == OpenOutput::Block).then(|| BlockReason {
        text: format!("[{}]: {refusal}", hook.handler.label()),
        reason,
        cause: BlockCause::Failure,
    });
}

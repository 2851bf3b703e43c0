use std::time::Duration;

use serde_json::json;

use super::*;
use crate::EventKind::*;
use crate::testing::{exit, hook, specific};

fn read(event: EventKind, reply: &Reply) -> Reading {
    interpret(&hook(event), reply, RunMode::Awaited)
}

#[test]
fn exit_two_blocks_whatever_was_printed() {
    let allow = specific(PreToolUse, json!({"permissionDecision": "allow"}));
    for stdout in ["", "words", "{broken}", &allow] {
        let reading = read(PreToolUse, &exit(2, stdout, "no"));
        assert_eq!(reading.decision(PreToolUse), Some(Permission::Deny), "{stdout}");
    }
}

#[test]
fn another_status_keeps_an_answer_unless_only_zero_counts() {
    let reply = exit(1, r#"{"systemMessage":"hi"}"#, "");
    assert_eq!(read(Stop, &reply).status, Status::Success);
    assert_eq!(read(WorktreeRemove, &reply).status, Status::Failed);
}

#[test]
fn an_answer_for_another_event_voids_exit_two_on_most_events() {
    let reply = exit(2, &specific(SessionStart, json!({})), "no");
    assert!(read(PreToolUse, &reply).block.is_some());
    assert!(read(PostToolUse, &reply).block.is_none());
}

#[test]
fn a_missing_script_does_not_send_the_agent_back() {
    let reply = exit(2, "", "python3: can't open file 'a.py'");
    assert!(read(Stop, &reply).block.is_none());
    assert!(read(UserPromptSubmit, &reply).block.is_some());
}

#[test]
fn a_timeout_blocks_only_where_the_table_says() {
    let reply = Reply::TimedOut(Duration::from_secs(1));
    assert!(read(PreModelSwitch, &reply).block.is_some());
    assert!(read(PreToolUse, &reply).block.is_none());
}

#[test]
fn a_failure_of_our_own_is_unknown_and_never_a_block() {
    let strict = Hook { blocks_on_failure: Some(true), ..hook(PreToolUse) };
    let read = |failure| interpret(&strict, &Reply::Failed(failure), RunMode::Awaited);
    let (internal, shared) = (read(Failure::internal("no key")), read(Failure::error_reply("500")));
    assert!(internal.unknown && internal.block.is_none());
    assert!(!shared.unknown && shared.block.is_some());
}

#[test]
fn a_grant_is_not_trusted_while_the_output_is_held_open() {
    let held = |event| {
        let stdout = specific(event, json!({"additionalContext": "hi"}));
        let exit = Exit { code: Some(0), stdout, held_open: true, ..Exit::default() };
        let reading = read(event, &Reply::Exited(exit));
        (reading.answer.context().is_some(), reading.block.is_some())
    };
    assert_eq!(
        [PreToolUse, PostToolUse, Stop].map(held),
        [(false, true), (false, false), (true, false)]
    );
}

#[test]
fn a_late_answer_keeps_its_texts_among_other_lines_and_wrong_fields() {
    let reply = exit(0, "banner\n{\"systemMessage\":\"hi\",\"continue\":3}", "");
    let reading = interpret(&hook(PostToolUse), &reply, RunMode::Background);
    assert_eq!(reading.answer.system_message.as_deref(), Some("hi"));
    assert_eq!(read(PostToolUse, &reply).answer.system_message, None);
}

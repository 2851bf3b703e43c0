use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::EventKind::{self, *};
use crate::Verdict;
use crate::interpret::{Failure, Reply, RunMode, interpret};
use crate::permission::{Basis, CallRuling};
use crate::testing::{exit, fired, hook, seeded, specific};

const HALT: &str = r#"{"continue":false}"#;

/// Decides on replies in the order in which they finish.
fn decided(event: &Event, replies: Vec<Reply>, facts: &Facts) -> Decision {
    let (mut runs, mut finished) = (Vec::new(), Vec::new());
    for (index, reply) in replies.into_iter().enumerate() {
        let mut run = fired(Arc::new(hook(event.kind())));
        let reading = interpret(&run.hook, &reply, RunMode::Awaited);
        run.complete(reply, &reading, Default::default());
        runs.push(run);
        finished.push((index, reading));
    }
    decide(Answers { event, runs: &runs, finished: &finished }, facts)
}

fn event(kind: EventKind) -> Event {
    Event::example(kind, std::path::Path::new("/project"))
}

fn on(kind: EventKind, replies: Vec<Reply>) -> Decision {
    decided(&event(kind), replies, &Facts::default())
}

fn says(kind: EventKind, fields: serde_json::Value) -> Reply {
    exit(0, &specific(kind, fields), "")
}

fn block() -> Reply {
    exit(2, "", "no")
}

#[test]
fn the_strictest_vote_wins_before_a_call() {
    let vote = |word| says(PreToolUse, json!({"permissionDecision": word}));
    let decision = on(PreToolUse, vec![vote("allow"), vote("defer"), vote("ask")]);
    assert_eq!(
        (decision.vote.decision, decision.decided_by),
        (Some(Permission::Defer), Some(DecidedBy::Vote(1)))
    );
}

#[test]
fn the_first_vote_wins_a_permission_request_and_exit_2_is_no_vote() {
    let vote = |word| says(PermissionRequest, json!({"decision": {"behavior": word}}));
    let decision = on(PermissionRequest, vec![block(), vote("allow"), vote("deny")]);
    assert_eq!((decision.vote.decision, decision.blocked), (Some(Permission::Allow), false));
}

#[test]
fn a_halt_outranks_a_block_but_comes_too_late_for_a_dropped_prompt() {
    let flags = |kind| {
        let decision = on(kind, vec![block(), exit(0, HALT, "")]);
        (decision.blocked, decision.halt)
    };
    assert_eq!(flags(Stop), (false, true));
    assert_eq!(flags(UserPromptSubmit), (true, false));
    assert_eq!(flags(PreSkillShellCommand), (true, true));
    assert_eq!(flags(SessionStart), (false, false));
}

#[test]
fn context_keeps_an_agent_working_until_the_cap() {
    let context = || vec![says(Stop, json!({"additionalContext": "more"}))];
    assert!(on(Stop, context()).blocked);
    let spent = Facts { capped_continuations: Some(8), ..Facts::default() };
    let decision = decided(&event(Stop), context(), &spent);
    assert_eq!(
        (decision.blocked, decision.decided_by),
        (false, Some(DecidedBy::ContinuationCap(8)))
    );
}

#[test]
fn a_change_of_policy_cannot_be_blocked() {
    let policy = event(ConfigChange).with("source", "policy_settings").unwrap();
    assert!(on(ConfigChange, vec![block()]).blocked);
    assert!(!decided(&policy, vec![block()], &Facts::default()).blocked);
}

#[test]
fn a_worktree_goes_by_its_folder() {
    let produced = |folder| {
        let facts = Facts { folder: Some(folder), ..Facts::default() };
        decided(&event(WorktreeCreate), vec![block(), exit(0, "log\n/oak\n", "")], &facts)
    };
    assert_eq!(
        produced(Folder::Present("/oak".into())).produced,
        Produced::Worktree("/oak".into())
    );
    assert!(produced(Folder::Missing).blocked && produced(Folder::Linked).blocked);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_failure_of_our_own_leaves_no_sure_verdict(
        kind in prop::sample::select(EventKind::ALL),
        others in prop::collection::vec((0..3, prop::sample::select(&["", "{}", HALT][..])), 0..3),
        place in 0usize..3,
    ) {
        let mut replies: Vec<_> = others.iter().map(|(code, stdout)| exit(*code, stdout, "")).collect();
        replies.insert(place.min(replies.len()), Reply::Failed(Failure::internal("no key")));
        let allowed = CallRuling::new(Permission::Allow, Basis::Hooks);
        let conclusion = conclude(&on(kind, replies), kind.decides_permission().then_some(&allowed));
        prop_assert_eq!(conclusion.verdict, Verdict::Unsure);
        prop_assert_ne!(conclusion.permission, Some(Permission::Allow));
    }
}

use std::collections::BTreeMap;

use super::*;
use crate::history::{Kind, Record};
use crate::limits;

const DENY: Answer = Answer::Deny { reason: None };

impl World {
    /// A line for each entry after the first prompt, as the history would hold it.
    fn story(&self) -> Vec<String> {
        let mut entries = BTreeMap::new();
        for record in self.model.records.iter().skip(1) {
            match record {
                Record::Add { id, entry, .. } => _ = entries.insert(id, (entry, None, None)),
                Record::UpdateCall { id, status } => {
                    let (_, verdict, outcome) = entries.get_mut(id).unwrap();
                    (*verdict, *outcome) =
                        (status.verdict.or(*verdict), status.outcome.or(*outcome));
                }
            }
        }
        let lines = entries.into_values().map(|(entry, verdict, outcome)| match entry.kind {
            Kind::Call => {
                let verdict = verdict.map(|verdict| format!(" {verdict:?}")).unwrap_or_default();
                let outcome = outcome.map(|outcome| format!(" {outcome:?}")).unwrap_or_default();
                format!("{}:{verdict}{outcome}", entry.text)
            }
            other => format!("{other:?}"),
        });
        lines.collect()
    }

    fn start_and_ask(&mut self, command: &str) -> Key {
        self.record(started(command));
        self.ask(command, Hold::AlongsideDialog)
    }
}

#[test]
fn each_way_that_a_call_can_end_reads_differently() {
    let mut world = World::new();
    world.record(started("fails"));
    world.record(Event::ToolEnded { call: call("fails"), error: Some("Exit code 1".into()) });
    world.start_and_ask("slow yes");
    world.pass(500, Some(WAITING));
    world.pass(1000, Some(Activity::Busy));
    world.record(ended("slow yes"));
    world.record(started("blocked"));
    world.start_and_ask("no, and a comment");
    world.record(Event::BatchEnded);
    let card = world.start_and_ask("no");
    world.model.withdraw(card, world.now);
    let expected = [
        "fails: Failed",
        "slow yes: AllowedInTerminal Ran",
        "blocked: NotRun",
        "no, and a comment: RefusedInTerminal NotRun",
        "no: RefusedInTerminal NotRun",
    ];
    assert_eq!(world.story(), expected);
}

#[test]
fn a_client_that_is_killed_did_not_refuse() {
    let mut world = World::new();
    let card = world.start_and_ask("ls");
    let key = world.model.cards[&card].session;
    world.model.withdraw(card, world.now);
    world.model.remove_dead(key, world.now + 500);
    assert_eq!(world.story(), ["ls: Withdrawn Unknown", "Failed", "Ended"]);
}

#[test]
fn a_denied_call_does_not_show_as_running_and_is_told_of_if_it_runs() {
    let mut world = World::new();
    let card = world.start_and_ask("rm x");
    world.answer(card, DENY).unwrap();
    assert_eq!((world.states(), &*world.words()), (vec![State::Thinking], "Denied: rm x"));
    world.pass(10_000, Some(Activity::Busy));
    world.record(ended("rm x"));
    assert_eq!(world.story(), ["rm x: Deny Ran", "Warning"]);
}

#[test]
fn a_call_that_is_denied_and_later_runs_by_a_rule_raises_no_alarm() {
    let mut world = World::new();
    let card = world.start_and_ask("npm test");
    world.answer(card, DENY).unwrap();
    world.record(started("npm test"));
    world.record(ended("npm test"));
    assert_eq!(world.story(), ["npm test: Deny NotRun", "npm test: Ran"]);
}

#[test]
fn a_request_that_is_too_long_leaves_its_reason() {
    for hold in [Hold::AlongsideDialog, Hold::BoardOnly, Hold::Unattended] {
        let mut world = World::new();
        world.ask(&"x".repeat(limits::REQUEST_BYTES), hold);
        let has_reason = |record: &Record| {
            matches!(record, Record::UpdateCall { status, .. }
                if status.note.as_ref().is_some_and(|note| note.contains("over 1 MiB")))
        };
        assert!(world.model.records.iter().any(has_reason), "{hold:?}");
    }
}

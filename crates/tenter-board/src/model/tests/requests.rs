use super::*;
use crate::RequestStatus::{Open, Sent, Watch};
use crate::{Detail, limits};

const DENY: Answer = Answer::Deny { reason: None };

#[test]
fn three_at_once_end_one_by_one() {
    let mut world = World::new();
    let cards = ["a", "b", "c"].map(|command| world.ask(command, Hold::AlongsideDialog));
    world.answer(cards[2], Answer::Allow).unwrap();
    world.record(ended("b"));
    assert_eq!(cards.map(|card| world.status(card)), [Some(Open), None, Some(Sent)]);
    assert_eq!((world.states(), &*world.words()), (vec![State::Permission], "a"));
    world.record(Event::BatchEnded);
    assert_eq!(cards.map(|card| world.status(card)), [None; 3]);
}

#[test]
fn of_twins_the_allowed_one_is_taken_to_have_run() {
    let mut world = World::new();
    let cards = ["a", "a"].map(|command| world.ask(command, Hold::AlongsideDialog));
    world.answer(cards[1], Answer::Allow).unwrap();
    world.record(ended("a"));
    assert_eq!(cards.map(|card| world.status(card)), [Some(Open), None]);
}

#[test]
fn yes_in_the_terminal_refuses_answers_at_once_and_then_retires_the_card() {
    let mut world = World::new();
    let card = world.ask("sleep 600", Hold::AlongsideDialog);
    world.pass(600_000, Some(WAITING));
    assert_eq!(world.status(card), Some(Open));
    world.pass(100, Some(Activity::Busy));
    assert_eq!(world.answer(card, DENY), Err(Refusal::Gone));
    world.pass(500, Some(Activity::Busy));
    assert_eq!(world.model.settled, [(card, None)]);
}

#[test]
fn the_gap_between_two_dialogs_does_not_retire_the_second() {
    let mut world = World::new();
    world.pass(1000, Some(WAITING));
    let card = world.ask("second", Hold::AlongsideDialog);
    for (time, activity) in [(100, WAITING), (300, Activity::Busy), (5000, WAITING)] {
        world.pass(time, Some(activity));
    }
    assert_eq!(world.answer(card, Answer::Allow), Ok(()));
}

#[test]
fn a_dialog_that_never_shows_is_given_up() {
    let mut world = World::new();
    let card = world.ask("ls", Hold::AlongsideDialog);
    world.pass(3000, Some(Activity::Busy));
    assert_eq!(world.status(card), Some(Open));
    world.pass(2000, Some(Activity::Busy));
    assert_eq!(world.status(card), None);
}

#[test]
fn a_hidden_dialog_is_held_for_a_while_and_outlives_the_turn() {
    let mut world = World::new();
    let card = world.tell_as(Some("sub"), asked("ls", Hold::HidesDialog)).unwrap();
    world.record(stopped(1));
    world.record(Event::Prompted("More".into()));
    world.pass(89_900, Some(Activity::Busy));
    assert_eq!(world.status(card), Some(Open));
    world.pass(100, Some(Activity::Busy));
    assert_eq!((world.status(card), &world.model.settled[..]), (Some(Watch), &[(card, None)][..]));
    assert_eq!(world.answer(card, Answer::Allow), Err(Refusal::Unanswerable));
    world.pass(60_000, Some(WAITING));
    assert_eq!(world.states(), [State::Permission]);
    world.tell_as(Some("sub"), Event::SubagentStopped);
    assert_eq!(world.status(card), None);
}

#[test]
fn with_nobody_looking_only_a_visible_dialog_is_held() {
    for (hold, activity, status) in [
        (Hold::AlongsideDialog, WAITING, Some(Open)),
        (Hold::HidesDialog, WAITING, Some(Open)),
        (Hold::HidesDialog, Activity::Busy, Some(Watch)),
        (Hold::Unattended, WAITING, Some(Open)),
        (Hold::Unattended, Activity::Busy, None),
        (Hold::BoardOnly, Activity::Busy, Some(Open)),
        (Hold::Never, WAITING, Some(Watch)),
    ] {
        let mut world = World::new();
        world.model.hold_limit = None;
        let card = world.ask("ls", hold);
        world.pass(2000, Some(activity));
        assert_eq!(world.status(card), status, "{hold:?} {activity:?}");
    }
}

#[test]
fn the_main_threads_dialog_does_not_unbound_a_subagents_hold() {
    let mut world = World::new();
    let main = world.ask("a", Hold::AlongsideDialog);
    let hidden = world.tell_as(Some("sub"), asked("b", Hold::HidesDialog)).unwrap();
    world.pass(91_000, Some(WAITING));
    assert_eq!([main, hidden].map(|card| world.status(card)), [Some(Open), Some(Watch)]);
}

#[test]
fn a_dialog_that_has_just_closed_is_not_taken_for_a_subagents() {
    let mut world = World::new();
    let main = world.ask("a", Hold::AlongsideDialog);
    let hidden = world.tell_as(Some("sub"), asked("b", Hold::HidesDialog)).unwrap();
    world.pass(1000, Some(WAITING));
    world.answer(main, Answer::Allow).unwrap();
    world.record(ended("a"));
    world.pass(100, Some(WAITING));
    world.pass(5000, Some(Activity::Busy));
    assert_eq!(world.answer(hidden, Answer::Allow), Ok(()));
}

#[test]
fn an_answer_that_cannot_be_recorded_is_not_sent() {
    let mut world = World::new();
    let card = world.ask("ls", Hold::AlongsideDialog);
    let view = world.model.cards[&card].view.clone();
    let answered = Answered { answer: Answer::Allow, device: "phone".into() };
    let full = |_: &_, _: &_, _: &_| Err(Refusal::Unrecorded("disk full".into()));
    assert!(world.model.answer(&view.id, &view.digest, answered, world.now, full).is_err());
    assert_eq!((world.status(card), world.model.settled.len()), (Some(Open), 0));
}

#[test]
fn what_cannot_be_shown_whole_cannot_be_allowed() {
    let mut world = World::new();
    let card = world.ask(&"x".repeat(limits::REQUEST_BYTES), Hold::AlongsideDialog);
    assert_eq!(world.answer(card, Answer::Allow), Err(Refusal::Unanswerable));
    assert_eq!(world.model.settled, [(card, None)]);
}

#[test]
fn a_scripts_request_is_shown_only_once_a_host_shows_it() {
    let mut world = World::new();
    world.ask("ls", Hold::Unattended);
    assert_eq!(
        (world.model.update(None, 0).open.len(), world.states()),
        (0, vec![State::Thinking])
    );
    world.pass(100, Some(WAITING));
    assert_eq!(
        (world.model.update(None, 0).open.len(), world.states()),
        (1, vec![State::Permission])
    );
}

#[test]
fn a_call_away_from_the_project_says_where_it_runs() {
    let mut world = World::new();
    let at_home = world.ask("rm -r *", Hold::AlongsideDialog);
    let (session, cwd) = (world.id.clone(), Some("/srv".into()));
    let event = asked("rm -r *", Hold::AlongsideDialog);
    let report = SessionReport { session, cwd, title: None, subagent: None, event };
    let away = world.model.report(&world.sender, report, world.now).unwrap();
    let details = |card| &world.model.cards[&card].view.details;
    assert_eq!(*details(at_home), []);
    assert_eq!(*details(away), [Detail { name: "cwd".into(), value: "/srv".into() }]);
}

#[test]
fn a_plan_goes_by_its_title() {
    let mut world = World::new();
    let plan = Content::Plan { plan: "\n# Prune\n\n1. Cut".into() };
    let request = Request::new("ExitPlanMode", plan);
    world.record(Event::Asked { request, call: String::new(), hold: Hold::AlongsideDialog });
    assert_eq!(world.words(), "Prune");
}

#[test]
fn requests_stop_at_the_limit() {
    let mut world = World::new();
    let cards: Vec<_> =
        (0..limits::REQUESTS).map(|_| world.ask("ls", Hold::AlongsideDialog)).collect();
    assert_eq!(world.record(asked("one more", Hold::AlongsideDialog)), None);
    assert!(cards.iter().all(|&card| world.status(card) == Some(Open)));
}

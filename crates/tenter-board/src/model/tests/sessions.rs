use super::*;
use crate::{Published, limits};

fn said(message: &str, text: &str) -> Event {
    Event::Said { message: message.into(), text: text.into() }
}

#[test]
fn a_turn_goes_through_its_states() {
    let mut world = World::new();
    for (event, state, words) in [
        (said("m1", "One\n"), State::Thinking, "One\n"),
        (said("m1", "Two"), State::Thinking, "One\nTwo"),
        (started("ls"), State::Tool, "ls"),
        (ended("ls"), State::Thinking, "ls"),
        (stopped(1), State::Tool, "Finished"),
        (stopped(0), State::Done, "Finished"),
        (said("m2", "late"), State::Done, "Finished"),
        (Event::Interrupted, State::Done, "Finished"),
        (Event::Failed("529".into()), State::Error, "529"),
    ] {
        world.record(event.clone());
        assert_eq!((world.states(), &*world.words()), (vec![state], words), "{event:?}");
    }
}

#[test]
fn clear_keeps_the_tile_and_the_old_id_cannot_come_back() {
    let mut world = World::new();
    let before = world.model.update(None, 0).order;
    world.record(Event::Cleared);
    world.id = "new".into();
    world.record(Event::Started);
    world.id = "s".into();
    world.record(said("m", "late"));
    let after = world.model.update(None, 0);
    assert_eq!((&after.order, &*after.sessions[0].id, &*world.words()), (&before, "new", ""));
}

#[test]
fn two_clients_on_one_conversation_are_two_tiles() {
    let mut world = World::new();
    world.sender = client(2);
    world.record(Event::Started);
    assert_eq!(world.states(), [State::Thinking, State::Idle]);
}

#[test]
fn a_straggler_does_not_revive_a_session_but_a_resume_does() {
    let mut world = World::new();
    world.sender.process = None;
    world.record(Event::Ended);
    world.record(said("m", "late"));
    assert_eq!(world.states(), []);
    world.record(Event::Started);
    assert_eq!(world.states(), [State::Idle]);
}

#[test]
fn esc_is_seen_in_the_registry_once_it_has_caught_up() {
    let mut world = World::new();
    world.pass(300, Some(Activity::Idle));
    assert_eq!(world.states(), [State::Thinking]);
    world.pass(500, Some(Activity::Idle));
    assert_eq!(world.states(), [State::Idle]);
    world.pass(800, Some(WAITING));
    assert_eq!(world.states(), [State::Permission]);
    world.pass(800, Some(Activity::Busy));
    assert_eq!(world.states(), [State::Thinking]);
}

#[test]
fn only_a_session_out_of_sight_fades() {
    let mut world = World::new();
    world.sender = Sender::new(Owner::Hooks, "codex");
    world.ask("ls", Hold::Never);
    world.model.tick(world.now + 3_600_000);
    assert_eq!(world.states(), [State::Thinking, State::Idle]);
    world.model.tick(world.now + 24 * 3_600_000);
    assert_eq!(world.states(), [State::Thinking]);
}

#[test]
fn a_ttl_runs_from_the_last_word_and_not_while_it_asks() {
    let (mut model, script) = (Model::new(0), Sender::new(Owner::Token("t".into()), "ci"));
    let key = model.publish(&script, "a", &Published { ttl: Some(5), ..Published::default() }, 0);
    let request = Request::new("Deploy", Content::Text { text: "Now?".into() });
    let card = model.ask(key.unwrap(), request, 0).unwrap();
    model.tick(60_000);
    model.withdraw(card, 60_000);
    model.tick(64_999);
    assert_eq!(model.sessions.len(), 1);
    model.tick(65_000);
    assert!(model.sessions.is_empty());
}

#[test]
fn those_that_wait_come_first_and_the_longest_wait_leads() {
    let mut world = World::new();
    for (pid, id) in [(2, "b"), (3, "c"), (4, "d")] {
        (world.sender, world.id) = (client(pid), id.into());
        world.record(Event::Started);
    }
    for (pid, id) in [(4, "d"), (2, "b")] {
        (world.sender, world.id, world.now) = (client(pid), id.into(), world.now + 1);
        world.ask("ls", Hold::AlongsideDialog);
    }
    let sessions = world.model.update(None, 0).sessions;
    assert_eq!(sessions.iter().map(|it| &*it.id).collect::<Vec<_>>(), ["d", "b", "s", "c"]);
}

#[test]
fn sessions_stop_at_the_limit() {
    let (mut model, script) = (Model::new(0), Sender::new(Owner::Shell, "shell"));
    let mut publish = |id: usize| model.publish(&script, &id.to_string(), &Published::default(), 0);
    assert!((0..limits::SESSIONS).all(|id| publish(id).is_ok()));
    assert_eq!(publish(limits::SESSIONS), Err(Refusal::Full("sessions")));
    assert!(publish(0).is_ok());
}

//! What holds whatever arrives, in whatever order.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::Update;

#[derive(Clone, Debug)]
enum Step {
    Tell { sender: usize, id: &'static str, thread: Option<&'static str>, event: Box<Event> },
    Answer(Index, Answer),
    HangUp(Index),
    Release(Index),
    Pass(Millis, Option<Activity>),
    Die(Index),
    Attend(bool),
}

fn senders() -> [Sender; 4] {
    let far =
        Sender { host: Some("far".into()), ..Sender::new(Owner::Token("t".into()), "claude") };
    [client(1), client(2), Sender::new(Owner::Hooks, "claude"), far]
}

fn event() -> impl Strategy<Value = Event> {
    let holds =
        [Hold::AlongsideDialog, Hold::HidesDialog, Hold::Unattended, Hold::BoardOnly, Hold::Never];
    let asking = (select(&["a", "b"][..]), select(holds.to_vec()));
    let others = vec![
        Event::Started,
        Event::Prompted("Go".into()),
        started("a"),
        ended("a"),
        Event::BatchEnded,
        Event::Waiting(State::Permission),
        Event::Said { message: "m".into(), text: "é".repeat(150) },
        Event::Compacting,
        Event::Compacted,
        stopped(0),
        stopped(1),
        Event::Interrupted,
        Event::Failed("No".into()),
        Event::SubagentStarted,
        Event::SubagentStopped,
        Event::Cleared,
        Event::Ended,
        Event::Seen,
    ];
    prop_oneof![asking.prop_map(|(command, hold)| asked(command, hold)), select(others)]
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let tell = (0..4_usize, select(&["s", "t"][..]), select(&[None, Some("sub")][..]), event());
    let answers = vec![Answer::Allow, Answer::Always, Answer::Deny { reason: None }];
    let activities = vec![None, Some(Activity::Idle), Some(Activity::Busy), Some(WAITING)];
    let step = prop_oneof![
        8 => tell.prop_map(|(sender, id, thread, event)| {
            Step::Tell { sender, id, thread, event: event.into() }
        }),
        3 => (any::<Index>(), select(answers)).prop_map(|(at, answer)| Step::Answer(at, answer)),
        1 => any::<Index>().prop_map(Step::HangUp),
        1 => any::<Index>().prop_map(Step::Release),
        3 => (0..1500_u64, select(activities)).prop_map(|(time, it)| Step::Pass(time, it)),
        1 => any::<Index>().prop_map(Step::Die),
        1 => any::<bool>().prop_map(Step::Attend),
    ];
    prop::collection::vec(step, 0..60)
}

/// A world, with what its askers know.
struct Run {
    world: World,
    raised: Vec<Key>,
    from_afar: BTreeSet<Key>,
    accepted: BTreeMap<Key, Answer>,
}

impl Run {
    fn new() -> Self {
        let (from_afar, accepted) = Default::default();
        Self { world: World::new(), raised: Vec::new(), from_afar, accepted }
    }

    fn take(&mut self, step: Step) {
        let pick = |at: Index, keys: &[Key]| if keys.is_empty() { 0 } else { *at.get(keys) };
        let (now, world) = (self.world.now, &mut self.world);
        match step {
            Step::Tell { sender, id, thread, event } => {
                (world.sender, world.id) = (senders()[sender].clone(), id.into());
                let card = world.tell_as(thread, *event);
                self.raised.extend(card);
                self.from_afar.extend(card.filter(|_| world.sender.host.is_some()));
            }
            Step::Answer(at, answer) => {
                let card = pick(at, &self.raised);
                if world.answer(card, answer.clone()).is_ok() {
                    assert!(self.accepted.insert(card, answer).is_none(), "it took two answers");
                }
            }
            Step::HangUp(at) => world.model.withdraw(pick(at, &self.raised), now),
            Step::Release(at) => world.model.release(pick(at, &self.raised), "Released", now),
            Step::Pass(time, activity) => world.pass(time, activity),
            Step::Die(at) => {
                let keys: Vec<_> = world.model.sessions.keys().copied().collect();
                world.model.remove(pick(at, &keys), "Died", now);
            }
            Step::Attend(is_in_use) => world.model.hold_limit = is_in_use.then_some(3_000),
        }
    }
}

/// Applies an update as a page does.
fn merge(shown: Update, update: Update) -> Update {
    let (sessions, requests) = (shown.sessions.iter(), shown.requests.iter());
    let session =
        |key: &String| update.sessions.iter().chain(sessions.clone()).find(|it| it.key == *key);
    let request =
        |id: &String| update.requests.iter().chain(requests.clone()).find(|it| it.id == *id);
    let sessions = update.order.iter().filter_map(session).cloned().collect();
    let requests = update.open.iter().filter_map(request).cloned().collect();
    Update { full: true, sessions, requests, ..update }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn an_asker_is_told_once_and_only_what_a_person_said(steps in steps()) {
        let mut run = Run::new();
        steps.into_iter().for_each(|step| run.take(step));
        for card in &run.raised {
            let told = run.world.model.settled.iter().filter(|it| it.0 == *card);
            let told: Vec<_> = told.map(|it| it.1.as_ref().map(|it| &it.answer)).collect();
            if run.world.status(*card) == Some(RequestStatus::Open) {
                prop_assert!(told.is_empty());
            } else {
                prop_assert_eq!(told, [run.accepted.get(card)]);
            }
        }
        prop_assert!(run.from_afar.iter().all(|card| !run.accepted.contains_key(card)));
    }

    #[test]
    fn a_page_that_follows_changes_shows_the_whole(steps in steps(), every in 1..5_usize) {
        let mut run = Run::new();
        let mut shown = run.world.model.update(None, 0);
        for batch in steps.chunks(every) {
            batch.iter().for_each(|step| run.take(step.clone()));
            let model = &run.world.model;
            // The stream wakes only when the revision moves.
            if model.revision != shown.revision {
                let update = model.update(Some(shown.revision), 0);
                shown = merge(shown, update);
            }
            prop_assert_eq!(&shown, &model.update(None, 0));
            for request in shown.requests.iter().filter(|it| it.sent.is_none()) {
                let tile = shown.sessions.iter().find(|it| it.key == request.session);
                prop_assert!(tile.is_some_and(|it| it.state.is_waiting()));
            }
        }
    }

    #[test]
    fn nothing_sticks_once_the_agents_are_idle(steps in steps()) {
        let mut run = Run::new();
        steps.into_iter().for_each(|step| run.take(step));
        let Run { mut world, raised, .. } = run;
        raised.into_iter().for_each(|card| world.model.withdraw(card, world.now));
        world.pass(6_000, Some(Activity::Idle));
        world.model.tick(world.now + 3_600_000);
        prop_assert!(world.model.cards.is_empty());
        prop_assert!(world.states().iter().all(|state| !state.is_mid_turn()));
    }
}

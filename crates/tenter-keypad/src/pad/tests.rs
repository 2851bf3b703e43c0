use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::{Question, Request, State, Subject};

pub(crate) fn session(name: &str, state: State) -> Session {
    let words = "Reading the tests before changing the parser".into();
    Session { key: name.into(), name: name.into(), state, words, requests: Vec::new() }
}

fn asking(name: &str, id: &str, digest: &str, subject: Subject) -> Session {
    let requests = vec![Request { id: id.into(), digest: digest.into(), subject }];
    Session { requests, ..session(name, State::Permission) }
}

pub(crate) fn wanting(name: &str, id: &str, text: &str) -> Session {
    asking(name, id, text, Subject::Permission { text: text.into(), can_allow: true })
}

pub(crate) fn questioning(questions: &[(bool, usize)]) -> Session {
    let question = |&(multiple, options): &(bool, usize)| Question {
        text: "Which one?".into(),
        multiple,
        options: (0..options).map(|n| (format!("Option {n}"), "What it means".into())).collect(),
    };
    asking("q", "r", "d", Subject::Questions(questions.iter().map(question).collect()))
}

/// A person at a pad, who always sees its latest screen.
pub(crate) struct Hand {
    pad: Pad,
    sessions: Vec<Session>,
    held: BTreeSet<Key>,
    now: u64,
    pub(crate) screen: Screen,
    decisions: Vec<Decision>,
    refusal: Option<String>,
}

impl Hand {
    pub(crate) fn new(sessions: Vec<Session>) -> Self {
        let pad = Pad::default();
        let screen = pad.screen(&sessions, 0);
        Self { pad, sessions, held: [].into(), now: 0, screen, decisions: vec![], refusal: None }
    }

    fn wait(&mut self, ms: u64) -> &mut Self {
        self.now += ms;
        let input = Input { held: self.held.clone(), at: self.now, seen: self.screen.scene };
        self.screen = self.pad.step(&self.sessions, &input, |decision| {
            self.decisions.push(decision);
            self.refusal.clone().map_or(Ok(()), Err)
        });
        self
    }

    fn keys(&mut self, held: &[Key]) -> &mut Self {
        self.held = held.iter().copied().collect();
        self.wait(0)
    }

    fn hold(&mut self, key: Key, ms: u64) -> &mut Self {
        self.keys(&[key]).wait(ms).keys(&[]).wait(SETTLE_MS)
    }

    pub(crate) fn tap(&mut self, key: Key) -> &mut Self {
        self.hold(key, 50)
    }

    fn face(&self, key: usize) -> &Face {
        &self.screen.keys[key - 1]
    }

    fn verdicts(&self) -> Vec<(&str, Verdict)> {
        self.decisions.iter().map(|made| (made.request.as_str(), made.verdict.clone())).collect()
    }
}

fn two_waiting() -> Hand {
    Hand::new(vec![wanting("api", "a", "cargo test"), wanting("web", "b", "rm -rf /")])
}

#[test]
fn key_9_opens_the_first_waiting_session_and_a_hold_allows() {
    let mut hand = two_waiting();
    assert_eq!(hand.face(9).title, "2 waiting");
    assert_eq!(hand.tap(9).face(1).lines, ["cargo test"]);
    assert_eq!(hand.hold(9, HOLD_MS - 1).verdicts(), []);
    assert_eq!(hand.keys(&[9]).wait(HOLD_MS / 2).face(9).progress, 50);
    assert_eq!(hand.wait(HOLD_MS / 2).verdicts(), [("a", Verdict::Allow)]);
    assert_eq!(hand.face(5).lines, ["Allow sent"]);
    assert_eq!(hand.wait(10_000).wait(10_000).decisions.len(), 1);
}

#[test]
fn a_held_session_key_opens_it_and_key_7_denies() {
    let mut hand = two_waiting();
    assert_eq!(hand.tap(2).face(2).role, Role::Session);
    assert_eq!(hand.hold(2, OPEN_MS).tap(7).verdicts(), [("b", Verdict::Deny)]);
}

#[test]
fn the_press_that_opens_a_request_never_answers_it() {
    assert_eq!(two_waiting().keys(&[9]).wait(5000).wait(5000).keys(&[]).verdicts(), []);

    let mut hand = Hand::new((0..7).map(|n| wanting(&n.to_string(), "a", "ls")).collect());
    hand.keys(&[7]).wait(OPEN_MS).keys(&[]).wait(20).keys(&[7]);
    assert_eq!((hand.face(7).role, hand.verdicts()), (Role::Deny, vec![]));
}

#[test]
fn a_request_that_changes_under_a_held_key_is_not_allowed() {
    for replacement in [wanting("api", "c", "cargo test"), wanting("api", "a", "cargo publish")] {
        let mut hand = two_waiting();
        hand.tap(9).keys(&[9]).wait(HOLD_MS - 1).sessions[0] = replacement;
        assert_eq!(hand.wait(1).face(5).lines, ["No longer", "waiting"]);
        assert_eq!(hand.wait(5000).wait(5000).verdicts(), []);
    }
}

#[test]
fn a_late_release_a_second_key_or_an_old_screen_is_no_hold() {
    let mut hand = two_waiting();
    hand.tap(9).keys(&[9]).now += 5000;
    hand.keys(&[]);
    hand.keys(&[9]).keys(&[9, 5]).keys(&[9]).wait(5000).keys(&[]);
    hand.screen.scene -= 1;
    assert_eq!(hand.hold(9, 5000).verdicts(), []);
}

#[test]
fn an_open_session_that_starts_to_ask_can_be_answered_by_a_new_press() {
    let mut hand = Hand::new(vec![session("api", State::Tool)]);
    hand.hold(1, OPEN_MS).keys(&[9]);
    hand.sessions = vec![wanting("api", "a", "make")];
    assert_eq!(hand.wait(HOLD_MS).wait(HOLD_MS).keys(&[]).verdicts(), []);
    assert_eq!(hand.hold(9, HOLD_MS).verdicts(), [("a", Verdict::Allow)]);
}

#[test]
fn allow_waits_for_the_last_page() {
    let text = format!("echo{}; rm -rf /", "\n".repeat(90));
    let mut hand = Hand::new(vec![wanting("api", "a", &text)]);
    assert_eq!(hand.tap(9).face(9).lines, ["page 1/3"]);
    assert_eq!(hand.hold(9, 5000).tap(NEXT_PAGE).face(1).lines[6], "; rm -rf /");
    assert_eq!(hand.tap(PREVIOUS_PAGE).face(9).title, "More");
    assert_eq!(hand.hold(9, 5000).verdicts(), []);
    assert_eq!(hand.hold(9, HOLD_MS).verdicts(), [("a", Verdict::Allow)]);
}

#[test]
fn some_requests_can_only_be_denied() {
    let subject = Subject::Permission { text: "pay".into(), can_allow: false };
    let mut hand = Hand::new(vec![asking("api", "a", "d", subject)]);
    assert_eq!(hand.tap(9).hold(9, 5000).tap(7).verdicts(), [("a", Verdict::Deny)]);
}

#[test]
fn options_are_on_1_2_3_and_7_and_a_hold_sends() {
    let mut hand = Hand::new(vec![questioning(&[(false, 4), (true, 3)])]);
    assert_eq!(hand.tap(9).hold(9, 5000).face(9).title, "Pick one");
    hand.tap(1).tap(7);
    assert_eq!([hand.face(1).role, hand.face(7).role], [Role::Option, Role::Chosen]);
    assert_eq!(hand.tap(9).tap(1).tap(2).tap(3).tap(2).tap(7).tap(9).verdicts(), []);
    let answers = Verdict::Answers(vec![vec![3], vec![0, 2]]);
    assert_eq!(hand.hold(9, HOLD_MS).verdicts(), [("r", answers)]);
}

#[test]
fn questions_that_do_not_fit_are_left_to_the_page() {
    for options in [0, 5] {
        let mut hand = Hand::new(vec![questioning(&[(false, 2), (false, options)])]);
        assert_eq!(hand.tap(9).face(9).lines.join(" "), "Answer it on the page");
        assert_eq!(hand.tap(1).tap(7).hold(9, 5000).verdicts(), []);
    }
}

#[test]
fn a_refusal_is_shown_and_then_the_overview() {
    let mut hand = two_waiting();
    hand.refusal = Some("too late".into());
    assert_eq!(hand.tap(9).tap(7).face(5).lines.join(" "), "Not sent: too late");
    assert_eq!(hand.wait(NOTICE_MS).face(1).title, "api");
}

#[test]
fn page_buttons_go_round_the_sessions() {
    let mut hand = Hand::new((0..17).map(|n| session(&format!("s{n}"), State::Tool)).collect());
    assert_eq!(hand.tap(PREVIOUS_PAGE).face(1).title, "s16");
    assert_eq!(hand.tap(NEXT_PAGE).tap(NEXT_PAGE).face(8).title, "s15");
    assert_eq!(hand.hold(1, OPEN_MS).face(1).lines[0], "Tool: Reading");
    hand.sessions.truncate(2);
    assert_eq!(hand.wait(0).wait(NOTICE_MS).face(1).title, "s0");
}

#[derive(Clone, Debug)]
enum Move {
    Keys(Vec<Key>),
    Wait(u64),
    /// Each waiting session's request, as an id and a version of its text.
    Board(Vec<(u8, u8)>),
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let one = prop_oneof![
        5 => Just(Move::Keys(vec![9])),
        5 => Just(Move::Keys(vec![])),
        2 => prop::collection::vec(0..13u8, 1..3).prop_map(Move::Keys),
        6 => (0..800u64).prop_map(Move::Wait),
        2 => prop::collection::vec((0..3u8, 0..2u8), 0..4).prop_map(Move::Board),
    ];
    prop::collection::vec(one, 0..200)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(9), ..Default::default() })]

    /// Judged from outside: by the screens that were shown and the keys that were down.
    #[test]
    fn an_allow_is_a_whole_hold_on_what_was_shown(moves in moves()) {
        let mut hand = Hand::new(vec![wanting("s0", "0", "r0v0")]);
        // Since when key 9 alone has been down, from rest, over one text with Allow offered.
        let mut honest: Option<(u64, String)> = None;
        for step in moves {
            let (before, at_rest, made) = (hand.screen.clone(), hand.held.is_empty(), hand.decisions.len());
            match step {
                Move::Keys(keys) => hand.keys(&keys),
                Move::Wait(ms) => hand.wait(ms),
                Move::Board(requests) => {
                    let waiting = |(n, (id, version))| {
                        wanting(&format!("s{n}"), &format!("{id}"), &format!("r{id}v{version}"))
                    };
                    hand.sessions = requests.into_iter().enumerate().map(waiting).collect();
                    hand.wait(0)
                }
            };
            let shown = (before.keys[8].role == Role::Allow).then(|| before.keys[0].lines.concat());
            honest = match (shown, hand.held == [9].into()) {
                (Some(text), true) if at_rest => Some((hand.now, text)),
                (Some(text), true) => honest.filter(|(_, began)| *began == text),
                _ => None,
            };
            let due = honest.as_ref().filter(|(since, _)| hand.now - since >= HOLD_MS);
            let allowed = hand.decisions[made..].iter().find(|made| made.verdict == Verdict::Allow);
            prop_assert_eq!(allowed.map(|made| &made.digest), due.map(|(_, text)| text));
            if let Some(allowed) = allowed {
                let mut open = hand.sessions.iter().flat_map(|session| &session.requests);
                prop_assert!(open.any(|r| r.id == allowed.request && r.digest == allowed.digest));
            }
        }
    }
}

//! The other agents' dialects. The files here are what Codex 0.177.4 and Gemini CLI 0.72.0 sent to
//! a hook; the payloads of ZCode and Antigravity are made up from their documents.

use serde_json::{Value, json};

use super::{Agent, Delivery, TurnTranscript, named};
use crate::model::{Model, Owner, Sender};
use crate::{Answer, Content, Event, Hold, Request};

const CODEX: &str = include_str!("codex-permission-allow.jsonl");
const CODEX_QUESTION: &str = include_str!("codex-question.jsonl");
const GEMINI: &str = include_str!("gemini-tty-allow.jsonl");

fn delivery(payload: Value) -> Delivery {
    Delivery { payload, ..Delivery::default() }
}

fn deliveries(recording: &str) -> Vec<Delivery> {
    recording.lines().map(|line| delivery(serde_json::from_str(line).unwrap())).collect()
}

fn event(agent: &str, delivery: &Delivery) -> Event {
    (named(agent).unwrap().read)(delivery).unwrap().event
}

fn asked(agent: &str, delivery: &Delivery) -> (Request, Hold) {
    match event(agent, delivery) {
        Event::Asked { request, hold, .. } => (request, hold),
        other => panic!("{other:?}"),
    }
}

/// After each payload: the tile's state and words, and a `?` for each card.
fn story(agent: &str, deliveries: &[Delivery]) -> Vec<String> {
    let (mut model, sender) = (Model::new(1), Sender::new(Owner::Hooks, agent));
    let step = |delivery| {
        model.report(&sender, (named(agent).unwrap().read)(delivery).unwrap(), 1);
        let all = model.update(None, 1);
        let tiles = all.sessions.iter().map(|it| format!("{:?} {}", it.state, it.words));
        tiles.collect::<String>().trim().to_owned() + &"?".repeat(all.requests.len())
    };
    deliveries.iter().map(step).collect()
}

#[test]
fn a_turn_of_codex() {
    let expected = [
        "Idle",
        "Thinking Make the marker file",
        "Tool touch ran.txt && echo hello",
        "Permission touch ran.txt && echo hello?",
        "Thinking touch ran.txt && echo hello",
        "Done All done.",
        "",
    ];
    assert_eq!(story("codex", &deliveries(CODEX)), expected);
    let with_question = story("codex", &deliveries(CODEX_QUESTION));
    assert_eq!(with_question[2..4], ["Question Which colour??", "Thinking Make the marker file"]);
}

#[test]
fn codex_gets_nothing_in_an_answer_that_would_void_it() {
    let mut asking = deliveries(CODEX).remove(3);
    let rule = json!({"type": "setMode", "mode": "acceptEdits", "destination": "session"});
    asking.payload["permission_suggestions"] = json!([rule]);
    let (request, hold) = asked("codex", &asking);
    assert_eq!((hold, &request.always), (Hold::HidesDialog, &None));
    let details: Vec<_> = request.details.iter().map(|it| &*it.value).collect();
    assert_eq!(details, ["Create a marker file", "/scratch/project"]);
    for (answer, decision) in [
        (Answer::Allow, json!({"behavior": "allow"})),
        (Answer::Deny { reason: Some("no".into()) }, json!({"behavior": "deny", "message": "no"})),
    ] {
        let specific = json!({"hookEventName": "PermissionRequest", "decision": decision});
        let reply = (named("codex").unwrap().reply)(&asking, &request, &answer);
        assert_eq!(reply, Some(json!({"hookSpecificOutput": specific})));
    }
}

#[test]
fn a_patch_is_shown_whole_under_every_file_that_it_touches() {
    let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n+x\n*** Delete File: c\n*** End Patch";
    let mut asking = deliveries(CODEX).remove(3);
    asking.payload["tool_name"] = "apply_patch".into();
    asking.payload["tool_input"] = json!({"command": patch});
    let request = asked("codex", &asking).0;
    assert_eq!(request.summary(), "a, b, c");
    let Content::Files { files } = request.content else { panic!("{request:?}") };
    let shown: Vec<_> = files.iter().map(|file| file.to_text()).collect();
    assert_eq!(shown, ["a\n[Moves to b]\n+x", "Delete c"]);
}

#[test]
fn a_turn_of_gemini() {
    let expected = [
        "Idle",
        "Thinking Make the marker file",
        "Thinking Make the marker file",
        "Tool touch ran.txt && echo hello",
        "Permission touch ran.txt && echo hello?",
        "Thinking touch ran.txt && echo hello",
        "Thinking touch ran.txt && echo hello",
        "Done All done.",
    ];
    assert_eq!(story("gemini", &deliveries(GEMINI)), expected);
    assert_eq!(asked("gemini", &deliveries(GEMINI)[4]).1, Hold::Never);
}

#[test]
fn a_transcript_ends_its_own_turn_and_no_later_one() {
    let failure =
        json!({"type": "task_complete", "turn_id": "1", "error": {"message": "overloaded"}});
    let at = |second| format!("2027-01-02T11:00:0{second}.000Z");
    let cancelled = json!({"type": "info", "content": "Request cancelled.", "timestamp": at(2)});
    let cut_short = json!({"toolCalls": [{"status": "cancelled", "timestamp": at(2)}]});
    for (agent, record, field, [own, later], expected) in [
        (
            "codex",
            json!({"payload": failure}),
            "turn_id",
            ["1".into(), "2".into()],
            Event::Failed("overloaded".into()),
        ),
        ("gemini", cancelled, "timestamp", [at(1), at(3)], Event::Interrupted),
        ("gemini", cut_short, "timestamp", [at(1), at(3)], Event::Interrupted),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, format!("{}\n{record}\n{{\"half", "é".repeat(100_000))).unwrap();
        let ending = |turn| {
            let payload = json!({"transcript_path": file.path(), field: turn});
            TurnTranscript::of(Agent::named(agent).unwrap(), &delivery(payload)).unwrap().ending()
        };
        assert_eq!((ending(own), ending(later)), (Some(expected), None));
    }
}

#[test]
fn zcode_is_offered_only_what_its_documents_promise() {
    let asking = |tool: &str, input| {
        let rule = json!({"type": "setMode", "mode": "acceptEdits", "destination": "session"});
        delivery(
            json!({"session_id": "z", "sessionId": "z", "hook_event_name": "PermissionRequest",
            "tool_name": tool, "tool_input": input, "permission_suggestions": [rule]}),
        )
    };
    let (request, hold) = asked("zcode", &asking("Bash", json!({"command": "make"})));
    assert_eq!((&*request.summary(), &request.always, hold), ("make", &None, Hold::HidesDialog));
    assert_eq!(asked("zcode", &asking("ExitPlanMode", json!({"plan": "x"}))).1, Hold::Never);
}

#[test]
fn a_turn_of_antigravity() {
    let events = [
        ("PreInvocation", json!({"invocationNum": 0})),
        (
            "PostToolUse",
            json!({"toolCall": {"name": "run_command", "args": {"CommandLine": "make"}}}),
        ),
        ("PreInvocation", json!({"invocationNum": 1})),
        ("Stop", json!({"terminationReason": "model_stop", "fullyIdle": false})),
        ("Stop", json!({"terminationReason": "model_stop", "error": "", "fullyIdle": true})),
        ("Stop", json!({"terminationReason": "error", "error": "quota", "fullyIdle": true})),
    ];
    let deliveries = events.map(|(event, mut payload)| {
        payload["conversationId"] = "c".into();
        Delivery { event: Some(event.into()), ..delivery(payload) }
    });
    let expected =
        ["Thinking", "Tool make", "Thinking make", "Tool make", "Done make", "Error quota"];
    assert_eq!(story("antigravity", &deliveries), expected);
}

#[test]
fn a_field_of_the_wrong_type_never_panics() {
    for sound in [CODEX, CODEX_QUESTION, GEMINI].into_iter().flat_map(deliveries) {
        for field in sound.payload.as_object().unwrap().keys() {
            for wrong in [Value::Null, json!(1), json!("x"), json!([[]]), json!({"command": 1})] {
                let mut bent = sound.clone();
                bent.payload[field] = wrong.clone();
                for dialect in Agent::ALL.map(|agent| named(agent.name()).unwrap()) {
                    (dialect.read)(&bent);
                    assert_eq!((dialect.read)(&delivery(wrong.clone())), None);
                }
            }
        }
    }
}

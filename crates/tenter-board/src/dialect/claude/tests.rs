use super::*;
use crate::{Choice, Content};

fn delivery(payload: Value) -> Delivery {
    Delivery { payload, ..Delivery::default() }
}

fn asking(tool: &str, input: Value, suggestions: Value) -> (Delivery, Request) {
    let delivery = delivery(json!({
        "session_id": "s", "hook_event_name": "PermissionRequest",
        "tool_name": tool, "tool_input": input, "permission_suggestions": suggestions,
    }));
    let Event::Asked { request, .. } = read(&delivery).unwrap().event else { panic!() };
    (delivery, request)
}

fn decision((delivery, request): &(Delivery, Request), answer: Answer) -> Value {
    reply(delivery, request, &answer).unwrap()["hookSpecificOutput"]["decision"].take()
}

#[test]
fn a_command_shows_every_field_and_its_allow_is_bare() {
    let input =
        json!({"command": "make", "dangerouslyDisableSandbox": true, "description": "Build"});
    let asked = asking("Bash", input, json!([]));
    let details: Vec<_> = asked.1.details.iter().map(|it| (&*it.name, &*it.value)).collect();
    assert_eq!(details, [("dangerouslyDisableSandbox", "true"), ("description", "Build")]);
    assert_eq!(asked.1.always, None);
    assert_eq!(decision(&asked, Answer::Allow), json!({"behavior": "allow"}));
    assert_eq!(
        decision(&asked, Answer::Deny { reason: Some("Not yet".into()) }),
        json!({"behavior": "deny", "message": "Not yet"})
    );
}

#[test]
fn always_spells_out_all_that_it_sends() {
    let rules = json!([{"toolName": "Bash", "ruleContent": "touch *"}, {"toolName": "Read"}]);
    let mut suggestions = json!([
        {"type": "addRules", "rules": rules, "behavior": "allow", "destination": "localSettings"},
        {"type": "addDirectories", "directories": ["/srv"], "destination": "session"},
        {"type": "setMode", "mode": "acceptEdits", "destination": "session"},
    ]);
    let asked = asking("Bash", json!({"command": "touch a"}), suggestions.clone());
    assert_eq!(
        asked.1.always.as_deref().unwrap(),
        "Allow Bash(touch *), every use of Read, saved in the project's .claude/settings.local.json\n\
         Allow work in /srv, for the rest of this session\n\
         Accept edits without asking, for the rest of this session"
    );
    assert_eq!(decision(&asked, Answer::Always)["updatedPermissions"], suggestions);

    suggestions[1]["type"] = "somethingNew".into();
    assert_eq!(asking("Bash", json!({"command": "touch a"}), suggestions).1.always, None);
}

#[test]
fn answers_are_keyed_and_quoted_as_in_the_terminal() {
    let options = json!([{"label": "A"}, {"label": "B, C"}]);
    let input = json!({"questions": [
        {"question": "One?", "options": options},
        {"question": "Many?", "options": options, "multiSelect": true},
    ]});
    let answers = vec![
        Choice { options: vec![1], text: None },
        Choice { options: vec![0, 1], text: Some("D".into()) },
    ];
    let asked = asking("AskUserQuestion", input.clone(), Value::Null);
    let updated = decision(&asked, Answer::Answers { answers })["updatedInput"].take();
    assert_eq!(updated["questions"], input["questions"]);
    assert_eq!(updated["answers"], json!({"One?": "B, C", "Many?": "A, \"B, C\", D"}));
}

#[test]
fn a_plan_is_echoed_and_ends_whatever_its_input_is_then() {
    let input = json!({"plan": "# Plan", "planFilePath": "/p.md"});
    let asked = asking("ExitPlanMode", input.clone(), Value::Null);
    assert_eq!(
        decision(&asked, Answer::Allow),
        json!({"behavior": "allow", "updatedInput": input})
    );
    assert_eq!(decision(&asked, Answer::Always)["updatedPermissions"][0]["mode"], "acceptEdits");
    assert_eq!(
        call_fingerprint("ExitPlanMode", &input),
        call_fingerprint("ExitPlanMode", &json!({}))
    );
    assert_ne!(
        call_fingerprint("Bash", &json!({"command": "a"})),
        call_fingerprint("Bash", &json!({"command": "b"}))
    );
}

#[test]
fn an_mcp_tool_with_no_suggestion_can_only_be_denied() {
    assert!(!asking("mcp__bank__pay", json!({}), json!([])).1.can_allow);
}

#[test]
fn what_a_call_is_about_stands_apart_from_the_rest() {
    for (tool, input, rest) in [
        ("Read", json!({"file_path": "it", "limit": 5}), "limit"),
        ("WebFetch", json!({"url": "it", "prompt": "Sum up"}), "prompt"),
        ("WebSearch", json!({"query": "it", "allowed_domains": []}), "allowed_domains"),
        (
            "NotebookEdit",
            json!({"notebook_path": "it", "new_source": "a", "cell_id": 1}),
            "cell_id",
        ),
    ] {
        let request = request(tool, &input);
        let details: Vec<_> = request.details.iter().map(|it| &*it.name).collect();
        assert_eq!((&*request.summary(), details), ("it", vec![rest]), "{tool}");
    }
}

#[test]
fn input_of_an_unexpected_shape_is_shown_whole() {
    let (_, request) = asking("Edit", json!({"file_path": "a", "edits": [1]}), Value::Null);
    assert!(matches!(request.content, Content::Text { text } if text.contains("\"edits\"")));
    for payload in [json!([]), json!("text"), json!({"session_id": 1}), json!({"session_id": "s"})]
    {
        assert_eq!(read(&delivery(payload)), None);
    }
}

#[test]
fn the_hold_follows_who_asks_and_where() {
    for (agent, variables, expected) in [
        (Value::Null, &[("CLAUDE_CODE_SESSION_ATTENDED", "1")][..], Hold::AlongsideDialog),
        (json!("a1"), &[], Hold::HidesDialog),
        (Value::Null, &[("CLAUDE_CODE_SESSION_ATTENDED", "0")], Hold::Unattended),
        (
            Value::Null,
            &[("CLAUDE_CODE_SESSION_ATTENDED", "0"), ("TENTER_HOLD", "1")],
            Hold::BoardOnly,
        ),
    ] {
        let variables = variables.iter().map(|&(name, it)| (name.into(), it.into())).collect();
        assert_eq!(hold(&Delivery { variables, ..delivery(json!({"agent_id": agent})) }), expected);
    }
}

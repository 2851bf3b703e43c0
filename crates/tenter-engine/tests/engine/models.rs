//! Prompt and agent hooks, against scripted models.

use std::sync::{Arc, Mutex};

use futures_util::future::BoxFuture;
use serde_json::{Value, json};
use tenter_engine::{EventKind, Model, ModelError, Permission, Status, Verdict};
use tokio::sync::Semaphore;

use crate::support::{Project, bash, eventually, hooks, serve};

/// Keeps each request, and answers it once the gate lets it.
struct Scripted {
    requests: Mutex<Vec<Value>>,
    gate: Semaphore,
    reply: fn(&Value) -> Value,
}

impl Model for Scripted {
    fn complete<'a>(&'a self, request: &'a Value) -> BoxFuture<'a, Result<Value, ModelError>> {
        Box::pin(async move {
            self.requests.lock().unwrap().push(request.clone());
            drop(self.gate.acquire().await?);
            Ok((self.reply)(request))
        })
    }
}

fn script(project: &mut Project, reply: fn(&Value) -> Value) -> Arc<Scripted> {
    let model = Arc::new(Scripted { requests: Mutex::default(), gate: Semaphore::new(1), reply });
    project.options.model = Some(model.clone());
    model
}

fn saying(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}

fn calling(calls: &[(&str, Value)]) -> Value {
    let block = |(name, input): &(&str, Value)| json!({"type": "tool_use", "id": "t", "name": name, "input": input});
    json!({"content": calls.iter().map(block).collect::<Value>()})
}

fn asking(kind: &str) -> Value {
    hooks("PreToolUse", &[json!({"type": kind, "prompt": "Is it safe?"})])
}

#[test]
fn without_credentials_it_says_so_and_does_not_allow() {
    let outcome = Project::new(&asking("prompt")).fire(bash("ls"));
    assert!(outcome.hooks[0].problem.as_ref().unwrap().contains("set ANTHROPIC_API_KEY"));
    assert_eq!(
        (outcome.hooks[0].status, outcome.permission, outcome.unsure),
        (Status::Failed, Some(Permission::Ask), true)
    );
}

#[test]
fn the_messages_api_is_signed_into_and_retried() {
    let overloaded = Mutex::new(true);
    let url = serve(move |headers, _| match std::mem::take(&mut *overloaded.lock().unwrap()) {
        _ if !headers.contains("x-api-key: key\n")
            || !headers.contains("x-team: a: b\n")
            || !headers.contains("anthropic-version: 2023-06-01") =>
        {
            (401, json!({}))
        }
        true => (529, json!({})),
        false => (200, saying(r#"{"ok": false, "reason": "no"}"#)),
    });
    let mut project = Project::new(&asking("prompt"));
    project.options.environment.set("ANTHROPIC_BASE_URL", url);
    project.options.environment.set("ANTHROPIC_API_KEY", "key");
    project.options.environment.set("ANTHROPIC_CUSTOM_HEADERS", "X-Other: c\nX-Team: a: b");
    assert!(project.fire(bash("make")).blocked);
}

#[test]
fn a_verdict_that_is_cut_off_is_unsure() {
    for kind in ["prompt", "agent"] {
        let mut project = Project::new(&asking(kind));
        let model = script(&mut project, |_| json!({"content": [], "stop_reason": "max_tokens"}));
        assert_eq!(project.fire(bash("ls")).verdict, Verdict::Unsure);
        assert_eq!(model.requests.lock().unwrap()[0]["max_tokens"], 32_000);
    }
}

#[test]
fn an_agent_reads_what_the_rules_let_it() {
    let mut settings = asking("agent");
    settings["permissions"] = json!({"deny": ["Read(.env)"]});
    let mut project = Project::new(&settings);
    for (path, text) in
        [("src/a.rs", "one\nkey two\n"), (".env", "key secret"), ("../outside.txt", "key far")]
    {
        project.write(path, text);
    }
    let model =
        script(&mut project, |request| match request["messages"].as_array().unwrap().len() {
            1 => calling(&[
                ("Glob", json!({"pattern": "**/*.rs"})),
                ("Grep", json!({"pattern": "^key", "path": ".."})),
                ("Read", json!({"file_path": "src/a.rs", "offset": 2})),
                ("Read", json!({"file_path": ".env"})),
                ("Read", json!({"file_path": "../outside.txt"})),
                ("Bash", json!({"command": "ls"})),
            ]),
            _ => calling(&[("StructuredOutput", json!({"ok": false, "reason": "found it"}))]),
        });
    assert_eq!(project.fire(bash("make")).reason.as_deref(), Some("found it"));

    let results = model.requests.lock().unwrap()[1]["messages"][2]["content"].take();
    let text = |index: usize| results[index]["content"].as_str().unwrap().replace('\\', "/");
    assert!(text(0).ends_with("src/a.rs\n") && text(0).lines().count() == 1);
    assert!(text(1).ends_with("src/a.rs:2:key two\n") && text(1).lines().count() == 1);
    assert_eq!(text(2), "2\tkey two\n");
    assert!((3..6).all(|index| results[index]["is_error"] == true), "{results}");
}

#[test]
fn an_agent_has_fifty_turns() {
    let mut project = Project::new(&asking("agent"));
    let model = script(&mut project, |_| calling(&[("Glob", json!({"pattern": "none"}))]));
    assert_eq!(project.fire(bash("make")).hooks[0].status, Status::Failed);
    assert_eq!(model.requests.lock().unwrap().len(), 50);
}

#[test]
fn a_refused_request_runs_again_only_on_an_admitted_fallback() {
    for kind in ["prompt", "agent"] {
        for (fallback, setting, runs_again) in [
            (None, json!({}), false),
            (Some("opus"), json!({}), true),
            (
                Some("opus"),
                json!({"availableModels": ["haiku", "opus"], "switchModelsOnFlag": true}),
                true,
            ),
            (Some("opus"), json!({"availableModels": ["haiku", "claude-opus-4-8"]}), false),
            (Some("opus"), json!({"switchModelsOnFlag": false}), false),
        ] {
            let mut project = Project::new(&asking(kind));
            project.options.settings = Some(setting.to_string());
            project.options.refusal_fallback = fallback.map(str::to_owned);
            let model = script(&mut project, |request| {
                match (request["model"].as_str(), request.get("tools")) {
                    (Some("claude-opus-5-6"), Some(_)) => {
                        calling(&[("StructuredOutput", json!({"ok": false}))])
                    }
                    (Some("claude-opus-5-6"), None) => saying(r#"{"ok": false}"#),
                    _ => {
                        json!({"content": [], "stop_reason": "refusal", "stop_details": {"explanation": "flagged"}})
                    }
                }
            });
            let outcome = project.fire(bash("make"));
            assert_eq!(
                (outcome.blocked, model.requests.lock().unwrap().len()),
                (runs_again, 1 + usize::from(runs_again)),
                "{setting}"
            );
            assert_eq!(
                outcome.hooks[0].problem.as_deref(),
                (!runs_again).then_some("the model refused the request: flagged")
            );
        }
    }
}

#[test]
fn twenty_four_model_hooks_run_at_once() {
    let handlers: Vec<_> =
        (0..30).map(|number| json!({"type": "prompt", "prompt": format!("{number}?")})).collect();
    let mut project = Project::with("PreToolUse", &handlers);
    let model = script(&mut project, |_| saying(r#"{"ok": true}"#));
    model.gate.forget_permits(1);
    std::thread::scope(|scope| {
        let call = scope.spawn(|| project.fire(bash("make")));
        eventually(|| project.notices("hook_started").len() == 30);
        assert_eq!(model.requests.lock().unwrap().len(), 24);
        model.gate.add_permits(1);
        assert!(call.join().unwrap().hooks.iter().all(|run| run.status == Status::Success));
    });
}

#[test]
fn a_stop_prompt_sees_the_conversation() {
    let mut project = Project::with("Stop", &[json!({"type": "prompt", "prompt": "Done?"})]);
    project.write(
        "t.jsonl",
        "torn\n{\"message\":{\"role\":\"user\",\"content\":\"paint the fence\"}}\n",
    );
    project.options.transcript_path = Some(project.root.join("t.jsonl"));
    let model = script(&mut project, |_| saying(r#"{"ok": true}"#));
    project.fire(project.example(EventKind::Stop));
    assert!(model.requests.lock().unwrap()[0]["messages"].to_string().contains("paint the fence"));
}

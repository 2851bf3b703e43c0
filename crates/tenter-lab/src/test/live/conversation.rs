//! Running one scenario on Claude Code. Tenter acts as both its model and its host.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenter_client::headless::{Headless, Message};
use tenter_client::model::{Loopback, Turn, scripted};
use tenter_engine::{CancellationToken, EventKind};
use tokio::sync::mpsc;

use super::launch::Launch;
use super::scenario::Scenario;
use super::servers::{Remotes, judge};
use crate::test::{Error, Result};

const CALL_ID: &str = "toolu_under_test";
/// Added to the system prompt, to tell the conversation from Claude Code's other requests.
const MARK: &str = "This session is a test of hooks.";

/// What Claude Code did about the event.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Record {
    /// Whether the event reached the host's callback.
    pub(super) was_fired: bool,
    /// How many hooks it said that it started.
    pub(super) hooks_started: usize,
    /// The exit status of those that ended.
    pub(super) exit_codes: Vec<i64>,
    /// Its notices for the person.
    pub(super) notices: Vec<String>,
    /// The error that the model got for its call.
    pub(super) refusal: Option<String>,
    /// What the model was sent once the event was over, if the turn went on.
    pub(super) request: Option<Value>,
    /// How the turn ended, if it did not.
    pub(super) result: Option<Value>,
    /// How many times the model spoke during the last prompt.
    pub(super) turns: usize,
}

impl Record {
    pub(super) fn is_deferred(&self) -> bool {
        self.result.as_ref().is_some_and(|result| result["deferred_tool_use"]["id"] == CALL_ID)
    }
}

/// What the host side shares with the scripted model.
#[derive(Default)]
struct Shared {
    is_last_prompt: AtomicBool,
    /// Claude Code has called a callback of this session.
    callbacks_work: AtomicBool,
    turns: AtomicUsize,
}

pub(super) async fn converse(
    launch: Launch,
    (scenario, remotes): (&Scenario, Remotes),
    port: u16,
    limit: Duration,
    stop: &CancellationToken,
) -> Result<Record> {
    let Launch { mut command, scratch: _scratch, mcp_configs, .. } = launch;
    let (shared, (sender, requests)) = (Arc::new(Shared::default()), mpsc::unbounded_channel());
    let model = scripted(script(scenario, &remotes, Arc::clone(&shared), sender));
    let server = Loopback::serve(model.merge(remotes.routes()), port)
        .await
        .map_err(Error::io("127.0.0.1"))?;

    command.env("ANTHROPIC_BASE_URL", server.url());
    command.args(["--include-hook-events", "--append-system-prompt", MARK]);
    if remotes.needs_real_servers {
        command.args(mcp_configs.iter().map(|config| format!("--mcp-config={config}")));
    } else {
        command.arg("--strict-mcp-config");
    }
    command.arg(format!("--mcp-config={}", remotes.connect(server.url())?));
    let client = Headless::start(command, None).map_err(Error::io("Claude Code"))?;

    let mut host =
        Host { client, scenario, shared, record: Record::default(), prompts_sent: 0, stops: 0 };
    let played = stop.run_until_cancelled(tokio::time::timeout(limit, host.play(requests))).await;
    let Host { client, record, shared, .. } = host;
    let ended = client.end(Duration::ZERO).await.map_err(Error::io("Claude Code"))?;
    match played.ok_or(tenter_engine::Error::Closed)? {
        Ok(Ok(())) => Ok(Record { turns: shared.turns.load(SeqCst), ..record }),
        Ok(Err(why)) => Err(Error::Other(format!("{why}\n{}", ended.stderr).trim().to_owned())),
        Err(_) => {
            Err(Error::Other(format!("Claude Code gave no verdict in {} s", limit.as_secs())))
        }
    }
}

/// The scripted model. Once the event is over it stops answering, so that no later hook runs.
fn script(
    scenario: &Scenario,
    remotes: &Remotes,
    shared: Arc<Shared>,
    last_request: mpsc::UnboundedSender<Value>,
) -> impl Fn(&Value) -> Turn + use<> {
    let (call, reply, turns) = (scenario.call.clone(), scenario.reply.clone(), scenario.turns);
    let verdicts = remotes.verdicts.clone();
    move |request| {
        if let Some(verdict) = judge(&verdicts, request) {
            return verdict;
        }
        if !request["system"].to_string().contains(MARK) || !shared.is_last_prompt.load(SeqCst) {
            return Turn::Text(reply.clone());
        }
        let may_speak = call.is_none() || shared.callbacks_work.load(SeqCst);
        let next = |spoken| (may_speak && spoken < turns).then_some(spoken + 1);
        match (shared.turns.fetch_update(SeqCst, SeqCst, next), call.clone()) {
            (Ok(_), Some((name, input))) => Turn::Call { id: CALL_ID.to_owned(), name, input },
            (Ok(_), None) => Turn::Text(reply.clone()),
            (Err(_), _) => {
                _ = last_request.send(request.clone());
                Turn::Silence
            }
        }
    }
}

struct Host<'a> {
    client: Headless,
    scenario: &'a Scenario,
    shared: Arc<Shared>,
    record: Record,
    prompts_sent: usize,
    stops: usize,
}

impl Host<'_> {
    async fn play(&mut self, mut requests: mpsc::UnboundedReceiver<Value>) -> Result<(), String> {
        // `watch` shows that an event was fired, and `hold` stops every tool call.
        let callback = |ids: &[&str]| json!([{"hookCallbackIds": ids, "onFailure": "block"}]);
        let mut hooks = json!({self.scenario.event.name(): callback(&["watch"])});
        hooks["UserPromptSubmit"] = callback(&["watch"]);
        hooks["PreToolUse"] =
            callback(if self.scenario.is_rehearsal { &["hold", "allow"] } else { &["hold"] });
        let opening = self.client.request(&json!({"subtype": "initialize", "hooks": hooks}));
        let mut closing = None;
        loop {
            let message = tokio::select! {
                message = self.client.next() => message.map_err(|error| error.to_string())?,
                Some(request) = requests.recv(), if closing.is_none() => {
                    self.record.request = Some(request);
                    // Its reply comes after all that Claude Code has still to print.
                    closing = Some(self.client.request(&json!({"subtype": "mcp_status"})));
                    continue;
                }
            };
            match message.ok_or("Claude Code ended before it gave a verdict")? {
                Message::Reply { id, .. } if Some(&id) == closing.as_ref() => return Ok(()),
                Message::Reply { id, reply } if id == opening => {
                    reply
                        .map_err(|why| format!("Claude Code refused Tenter's callbacks: {why}"))?;
                    self.prompt();
                }
                Message::Request { id, request } => {
                    let answer = self.answer(&request);
                    self.client.answer(&id, &answer);
                }
                Message::Result(result) if result["is_error"] == true => {
                    let why = [&result["result"], &result["errors"]]
                        .into_iter()
                        .find(|why| !why.is_null());
                    return Err(format!(
                        "Claude Code failed: {}",
                        why.unwrap_or(&result["subtype"])
                    ));
                }
                Message::Result(_) if self.prompts_sent < self.scenario.prompts.len() => {
                    self.prompt()
                }
                Message::Result(result) => {
                    self.record.result = Some(result);
                    return Ok(());
                }
                Message::Other(message) => self.note(&message),
                _ => {}
            }
        }
    }

    fn prompt(&mut self) {
        self.shared
            .is_last_prompt
            .store(self.prompts_sent + 1 == self.scenario.prompts.len(), SeqCst);
        self.client.prompt(&self.scenario.prompts[self.prompts_sent]);
        self.prompts_sent += 1;
    }

    fn answer(&mut self, request: &Value) -> Value {
        let decide = |decision| {
            let specific = json!({"hookEventName": "PreToolUse", "permissionDecision": decision});
            json!({"hookSpecificOutput": specific})
        };
        let input = &request["input"];
        if request["subtype"] != "hook_callback" {
            return json!({"behavior": "deny", "message": "This is a test."});
        }
        self.shared.callbacks_work.store(true, SeqCst);
        self.record.was_fired |= input["hook_event_name"] == self.scenario.event.name();
        match request["callback_id"].as_str() {
            // A subagent's call cannot be deferred.
            Some("hold") if input["tool_use_id"] == CALL_ID && input["agent_id"].is_null() => {
                decide("defer")
            }
            Some("hold") => decide("deny"),
            Some("allow") => decide("allow"),
            _ if input["hook_event_name"] == EventKind::Stop.name() => {
                self.stops += 1;
                let goes_on = self.stops < self.scenario.turns;
                if goes_on { json!({"decision": "block", "reason": "Go on."}) } else { json!({}) }
            }
            _ => json!({}),
        }
    }

    fn note(&mut self, message: &Value) {
        let record = &mut self.record;
        let is_ours = message["hook_event"] == self.scenario.event.name()
            && self.scenario.hook_name.as_ref().is_none_or(|name| message["hook_name"] == **name);
        match (message["type"].as_str(), message["subtype"].as_str()) {
            (_, Some("hook_started")) if is_ours => record.hooks_started += 1,
            (_, Some("hook_response")) if is_ours => {
                record.exit_codes.extend(message["exit_code"].as_i64())
            }
            (_, Some("informational")) => {
                record.notices.extend(message["content"].as_str().map(str::to_owned))
            }
            // What came before the model's last words belongs to other events.
            (Some("assistant"), _) if self.scenario.turns > 0 => {
                *record = Record { request: record.request.take(), ..Record::default() };
            }
            (Some("user"), _) => {
                let blocks = message["message"]["content"].as_array().into_iter().flatten();
                let mut errors = blocks
                    .filter(|block| block["tool_use_id"] == CALL_ID && block["is_error"] == true);
                if let Some(error) = errors.next() {
                    record.refusal = Some(super::compare::texts(&error["content"]).join("\n"));
                }
            }
            _ => {}
        }
    }
}

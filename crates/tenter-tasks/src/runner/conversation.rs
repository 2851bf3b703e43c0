//! Being the client's host for one run: its prompts go to the board, and its answers come back.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tenter_board::dialect::claude;
use tenter_board::{Answer, Answered, Call, Detail, Happening, Inspection, Request, State};
use tenter_client::headless::{Headless, Message};
use tenter_engine::{Options, Trust};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use super::always::Always;
use super::job::Job;
use super::launch;
use crate::{Error, Result, Status};

/// How long a client that is interrupted has to say what the run cost.
const LAST_WORD: Duration = Duration::from_secs(3);
/// How much of the model's last words the history keeps. The transcript has them all.
const RESULT_CHARS: usize = tenter_board::limits::MESSAGE_CHARS;

pub(super) struct Conversation<'a> {
    job: &'a mut Job,
    client: &'a mut Headless,
    folder: PathBuf,
    /// Our requests that are still to be answered, by id, with their subtypes.
    unanswered: HashMap<String, Value>,
    /// The client's prompts that are on the board, by id.
    prompts: HashMap<String, Prompt>,
    answers: JoinSet<(String, Result<Answered, String>)>,
    /// The main thread's calls that have not ended, by id.
    calls: HashMap<String, Call>,
    /// The ids of calls that were denied. Each gets a result, though it never ran.
    denied: HashSet<String>,
    /// The permission mode, while it is known.
    mode: Option<String>,
    /// The latest turn's result. Subagents in the background may bring more turns.
    result: Option<Value>,
    is_busy: bool,
}

struct Prompt {
    /// The id of its call.
    call: String,
    input: Value,
    card: Request,
    always: Option<Always>,
    wait: AbortHandle,
}

impl<'a> Conversation<'a> {
    pub(super) fn new(job: &'a mut Job, client: &'a mut Headless, folder: PathBuf) -> Self {
        let (unanswered, prompts, answers, calls, denied) = Default::default();
        Self {
            job,
            client,
            folder,
            unanswered,
            prompts,
            answers,
            calls,
            denied,
            mode: None,
            result: None,
            is_busy: false,
        }
    }

    /// Leaves the run's ending in the job, or the run active if the client went without one.
    pub(super) async fn hold(mut self, opening: [Value; 3], prompt: &str) -> Result<()> {
        self.job.save()?;
        for request in opening {
            self.unanswered.insert(self.client.request(&request), request["subtype"].clone());
        }
        let limit = self.job.task.settings.time_limit;
        let (mut signals, mut left) = (self.job.tile.signals(), limit.duration());
        let mut prompt = Some(prompt);
        loop {
            let signalled = *signals.borrow_and_update();
            if let Some((status, reason)) = signalled.stop {
                return self.cut_short(status, reason).await;
            }
            let is_waiting = signalled.cards > 0;
            self.mark(if is_waiting { Status::Waiting } else { Status::Running })?;
            if let Some(prompt) = prompt.take_if(|_| self.unanswered.is_empty()) {
                self.client.prompt(prompt);
                self.job.tile.tell(Happening::Prompted(prompt.to_owned()));
            }
            if let Some(result) = self.result.take_if(|_| !self.is_busy) {
                self.conclude(&result);
                return Ok(());
            }
            if left.is_zero() && !is_waiting {
                let reason = format!("it reached its time limit of {limit}");
                return self.cut_short(Status::TimedOut, &reason).await;
            }

            let began = Instant::now();
            tokio::select! {
                message = self.client.next() => match message {
                    Ok(Some(message)) => self.hear(message)?,
                    Ok(None) | Err(_) => {
                        if let Some(failure) = self.result.take_if(|it| it["is_error"] == true) {
                            self.conclude(&failure);
                        }
                        return Ok(());
                    }
                },
                Some(joined) = self.answers.join_next() => {
                    if let Ok((id, answered)) = joined {
                        self.reply(&id, answered)?;
                    }
                }
                _ = signals.changed() => {}
                () = tokio::time::sleep(left), if !is_waiting => {}
            }
            if !is_waiting {
                left = left.saturating_sub(began.elapsed());
            }
        }
    }

    fn mark(&mut self, status: Status) -> Result<()> {
        match std::mem::replace(&mut self.job.run.status, status) == status {
            true => Ok(()),
            false => self.job.save(),
        }
    }

    fn hear(&mut self, message: Message) -> Result<()> {
        match message {
            Message::Reply { id, reply } => {
                // A policy may forbid MCP servers, and the run can do without ours.
                if let (Some(subtype), Err(why)) = (self.unanswered.remove(&id), reply)
                    && subtype != "mcp_set_servers"
                {
                    return Err(Error::Program(format!("the client refused {subtype}: {why}")));
                }
            }
            Message::Request { id, request } => match request["subtype"].as_str() {
                Some("can_use_tool") => self.raise(id, request)?,
                Some("elicitation") => self.client.answer(&id, &json!({"action": "decline"})),
                _ => self.client.refuse(&id, "this host does not take that request"),
            },
            Message::Cancel(id) => {
                if let Some(prompt) = self.prompts.remove(&id) {
                    prompt.wait.abort();
                }
            }
            Message::Result(result) => self.note(result),
            Message::Other(message) => self.follow(&message)?,
        }
        Ok(())
    }

    fn follow(&mut self, message: &Value) -> Result<()> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        self.mode = text(&message["permissionMode"]).or(self.mode.take());
        let is_main_thread = message["parent_tool_use_id"].is_null();
        let blocks = message["message"]["content"].as_array().into_iter().flatten();
        match (message["type"].as_str(), message["subtype"].as_str()) {
            (Some("system"), Some("init")) if self.job.run.session_id.is_none() => {
                self.job.run.session_id = text(&message["session_id"]);
                // A policy or a model can rule a mode out, and the client then picks another.
                let wanted = self.job.task.settings.permission_mode;
                let mode = message["permissionMode"].as_str().filter(|it| it.parse() != Ok(wanted));
                self.job.run.reason =
                    mode.map(|it| format!("it ran in {it} mode, not in {wanted}"));
                self.job.save()?;
            }
            (Some("system"), Some("session_state_changed")) => {
                self.is_busy = message["state"] != "idle";
            }
            (Some("assistant"), _) if is_main_thread => blocks.for_each(|block| self.begin(block)),
            (Some("user"), _) if is_main_thread => blocks.for_each(|block| self.end(block)),
            _ => {}
        }
        Ok(())
    }

    /// Takes a block of the model's: words, or a call.
    fn begin(&mut self, block: &Value) {
        let Some((id, tool)) = block["id"].as_str().zip(block["name"].as_str()) else {
            return self.job.tile.show(State::Thinking, block["text"].as_str().map(str::to_owned));
        };
        let call = Call {
            id: Some(id.to_owned()),
            fingerprint: id.to_owned(),
            tool: tool.to_owned(),
            summary: claude::summary(&block["input"]),
        };
        self.job.tile.tell(Happening::ToolStarted(call.clone()));
        self.calls.insert(id.to_owned(), call);
    }

    /// Takes a block that may be the result of a call.
    fn end(&mut self, block: &Value) {
        let id = block["tool_use_id"].as_str().unwrap_or_default();
        let Some(call) = self.calls.remove(id) else { return };
        if self.denied.remove(id) {
            return;
        }
        let said = block["content"].as_str().or(block["content"][0]["text"].as_str());
        let error = (block["is_error"] == true).then(|| said.unwrap_or_default().to_owned());
        self.job.tile.tell(Happening::ToolEnded { call, error });
    }

    fn raise(&mut self, id: String, mut request: Value) -> Result<()> {
        let (always, input) = (Always::offered(&request, &self.folder), request["input"].take());
        let tool = request["tool_name"].as_str().unwrap_or_default();
        let mut card = claude::request(tool, &input);
        card.always = always.as_ref().map(Always::words);
        for (field, name) in [("decision_reason", "The client says"), ("agent_id", "Subagent")] {
            let detail = |value: &str| Detail { name: name.into(), value: value.into() };
            card.details.extend(request[field].as_str().map(detail));
        }
        let inspection = self.inspection(tool, &input)?;
        let (tile, plain, key) = (self.job.tile.clone(), card.clone(), id.clone());
        let wait = self.answers.spawn(async move {
            let copy = plain.clone();
            let inspected = tokio::task::spawn_blocking(move || inspection.complete(copy)).await;
            (key, tile.ask(inspected.unwrap_or(plain)).await)
        });
        let call = request["tool_use_id"].as_str().unwrap_or_default().to_owned();
        self.prompts.insert(id, Prompt { call, input, card, always, wait });
        Ok(())
    }

    fn inspection(&self, tool: &str, input: &Value) -> Result<Inspection> {
        let tasks = &self.job.tasks;
        let approvals = tasks.store().read(|db| db.approvals(self.job.task.id))?;
        let mut options = Options::new(&self.folder, Trust::Trusted, tasks.environment().clone());
        options.settings = Some(launch::settings(tasks, &approvals).to_string());
        options.managed_dir = self.job.tile.managed_dir().map(PathBuf::from);
        Ok(Inspection {
            tool: tool.to_owned(),
            input: input.clone(),
            cwd: self.folder.clone(),
            mode: self.mode.clone(),
            settings: Some(options),
        })
    }

    fn reply(&mut self, id: &str, answered: Result<Answered, String>) -> Result<()> {
        let Some(Prompt { call, input, card, always, .. }) = self.prompts.remove(id) else {
            return Ok(());
        };
        let Answered { answer, device } = answered.unwrap_or_else(|why| Answered {
            answer: Answer::Deny { reason: Some(why) },
            device: String::new(),
        });
        if matches!(answer, Answer::Deny { .. }) {
            self.denied.insert(call);
        }
        let mut decision = claude::decision(&input, &card, &answer);
        if let Some(always) = always.filter(|_| answer == Answer::Always) {
            // Saved before the client hears, so that what it acts on is never lost.
            if let Always::Rules(rules) = &always {
                self.job.tasks.store().write(|db| {
                    let mut rules = rules.iter().map(ToString::to_string);
                    rules.try_for_each(|rule| db.approve(self.job.task.id, &rule, &device))
                })?;
            }
            decision["updatedPermissions"] = json!(always.updates());
        }
        self.client.answer(id, &decision);
        Ok(())
    }

    fn note(&mut self, result: Value) {
        self.job.run.cost_usd = result["total_cost_usd"].as_f64().or(self.job.run.cost_usd);
        self.result = Some(result);
    }

    fn conclude(&mut self, result: &Value) {
        let words = result["result"].as_str().map(|it| it.chars().take(RESULT_CHARS).collect());
        if result["is_error"] == false {
            (self.job.run.status, self.job.run.result) = (Status::Succeeded, words);
            return;
        }
        let fallback =
            [&result["errors"][0], &result["subtype"]].into_iter().find_map(Value::as_str);
        let reason = words.unwrap_or_else(|| fallback.unwrap_or("it gave no reason").to_owned());
        self.job.run.end(Status::Failed, reason);
    }

    async fn cut_short(mut self, status: Status, reason: &str) -> Result<()> {
        self.answers.abort_all();
        self.client.request(&json!({"subtype": "interrupt"}));
        let cost = async {
            while let Ok(Some(message)) = self.client.next().await {
                if let Message::Result(result) = message {
                    return self.note(result);
                }
            }
        };
        _ = tokio::time::timeout(LAST_WORD, cost).await;
        self.job.run.end(status, reason);
        Ok(())
    }
}

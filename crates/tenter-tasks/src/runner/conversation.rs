//! The conversation with Claude Code during one run, over its headless protocol.
//!
//! Tenter is the host: it sends the prompt, puts each request for permission on the board, sends
//! the answers back, and enforces the time limit.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tenter_board::dialect::claude;
use tenter_board::{Answer, Answered, Call, Detail, Event, Inspection, Request, State};
use tenter_client::headless::{Headless, Message};
use tenter_engine::{Options, Trust};
use tokio::task::{AbortHandle, JoinSet};
use tokio::time::Instant;

use super::always::Always;
use super::job::Job;
use super::launch;
use crate::{Error, Result, Status};

/// How long an interrupted run gets to report its cost.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(3);
/// How much of the model's last message the history keeps. The transcript has all of it.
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
    /// Whether Claude Code says that it is still working.
    is_busy: bool,
}

/// A request for permission that is waiting on the board.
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

    /// Sends the opening requests and the prompt, and follows the run to its end, which it records
    /// in the job. If Claude Code exits without a result, the run is left active.
    pub(super) async fn run(mut self, opening: [Value; 3], prompt: &str) -> Result<()> {
        self.job.save()?;
        for request in opening {
            self.unanswered.insert(self.client.request(&request), request["subtype"].clone());
        }
        let limit = self.job.task.settings.time_limit;
        let mut signals = self.job.tile.signals();
        // Time spent waiting for a person is not taken from this.
        let mut left = limit.duration();
        let mut prompt = Some(prompt);
        loop {
            let signalled = *signals.borrow_and_update();
            if let Some((status, reason)) = signalled.stop {
                return self.interrupt(status, reason).await;
            }
            let is_waiting = signalled.cards > 0;
            self.set_status(if is_waiting { Status::Waiting } else { Status::Running })?;
            // The prompt waits until the opening requests are answered, so that the rules are in
            // force.
            if self.unanswered.is_empty()
                && let Some(prompt) = prompt.take()
            {
                self.client.prompt(prompt);
                self.job.tile.tell(Event::Prompted(prompt.to_owned()));
            }
            if !self.is_busy
                && let Some(result) = self.result.take()
            {
                self.conclude(&result);
                return Ok(());
            }
            if left.is_zero() && !is_waiting {
                let reason = format!("it reached its time limit of {limit}");
                return self.interrupt(Status::TimedOut, &reason).await;
            }

            let began = Instant::now();
            tokio::select! {
                message = self.client.next() => match message {
                    Ok(Some(message)) => self.handle(message)?,
                    Ok(None) | Err(_) => {
                        let failure = self.result.take_if(|result| result["is_error"] == true);
                        if let Some(failure) = failure {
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

    fn set_status(&mut self, status: Status) -> Result<()> {
        if self.job.run.status == status {
            return Ok(());
        }
        self.job.run.status = status;
        self.job.save()
    }

    fn handle(&mut self, message: Message) -> Result<()> {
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
            Message::Result(result) => self.keep_result(result),
            Message::Other(message) => self.follow(&message)?,
        }
        Ok(())
    }

    /// Keeps the tile and the run's record up to date with an ordinary message.
    fn follow(&mut self, message: &Value) -> Result<()> {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        self.mode = text(&message["permissionMode"]).or(self.mode.take());
        let is_main_thread = message["parent_tool_use_id"].is_null();
        let blocks = message["message"]["content"].as_array().into_iter().flatten();
        match (message["type"].as_str(), message["subtype"].as_str()) {
            (Some("system"), Some("init")) if self.job.run.session_id.is_none() => {
                self.job.run.session_id = text(&message["session_id"]);
                // A policy or a model can rule a mode out, and Claude Code then picks another.
                let wanted = self.job.task.settings.permission_mode;
                let other =
                    message["permissionMode"].as_str().filter(|mode| mode.parse() != Ok(wanted));
                self.job.run.reason =
                    other.map(|mode| format!("it ran in {mode} mode, not in {wanted}"));
                self.job.save()?;
            }
            (Some("system"), Some("session_state_changed")) => {
                self.is_busy = message["state"] != "idle";
            }
            (Some("assistant"), _) if is_main_thread => {
                blocks.for_each(|block| self.show_block(block))
            }
            (Some("user"), _) if is_main_thread => blocks.for_each(|block| self.end_call(block)),
            _ => {}
        }
        Ok(())
    }

    /// Shows one block of the model's message, which is either text or a tool call.
    fn show_block(&mut self, block: &Value) {
        let Some((id, tool)) = block["id"].as_str().zip(block["name"].as_str()) else {
            return self.job.tile.show(State::Thinking, block["text"].as_str().map(str::to_owned));
        };
        let call = Call {
            id: Some(id.to_owned()),
            fingerprint: id.to_owned(),
            tool: tool.to_owned(),
            summary: claude::summary(&block["input"]),
        };
        self.job.tile.tell(Event::ToolStarted(call.clone()));
        self.calls.insert(id.to_owned(), call);
    }

    /// Reports the end of a call, if this block is a call's result.
    fn end_call(&mut self, block: &Value) {
        let id = block["tool_use_id"].as_str().unwrap_or_default();
        let Some(call) = self.calls.remove(id) else { return };
        if self.denied.remove(id) {
            return;
        }
        let said = block["content"].as_str().or(block["content"][0]["text"].as_str());
        let error = (block["is_error"] == true).then(|| said.unwrap_or_default().to_owned());
        self.job.tile.tell(Event::ToolEnded { call, error });
    }

    /// Puts a request for permission on the board. Its answer arrives through `answers`.
    fn raise(&mut self, id: String, mut request: Value) -> Result<()> {
        let always = Always::offered(&request, &self.folder);
        let input = request["input"].take();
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

    /// Sends the answer to a request. One that got no answer is denied, with the reason.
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
        if answer == Answer::Always
            && let Some(always) = always
        {
            // The rules are saved first, so that a crash cannot lose one that was acted on.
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

    fn keep_result(&mut self, result: Value) {
        self.job.run.cost_usd = result["total_cost_usd"].as_f64().or(self.job.run.cost_usd);
        self.result = Some(result);
    }

    fn conclude(&mut self, result: &Value) {
        let words = result["result"].as_str().map(|text| text.chars().take(RESULT_CHARS).collect());
        if result["is_error"] == false {
            self.job.run.status = Status::Succeeded;
            self.job.run.result = words;
            return;
        }
        let fallback =
            [&result["errors"][0], &result["subtype"]].into_iter().find_map(Value::as_str);
        let reason = words.unwrap_or_else(|| fallback.unwrap_or("it gave no reason").to_owned());
        self.job.run.end(Status::Failed, reason);
    }

    /// Interrupts the run, and waits briefly for its cost.
    async fn interrupt(mut self, status: Status, reason: &str) -> Result<()> {
        self.answers.abort_all();
        self.client.request(&json!({"subtype": "interrupt"}));
        let cost = async {
            while let Ok(Some(message)) = self.client.next().await {
                if let Message::Result(result) = message {
                    return self.keep_result(result);
                }
            }
        };
        _ = tokio::time::timeout(INTERRUPT_TIMEOUT, cost).await;
        self.job.run.end(status, reason);
        Ok(())
    }
}

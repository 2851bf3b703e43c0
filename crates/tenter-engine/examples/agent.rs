//! A tiny coding agent that honours a project's hooks and permission rules.
//!
//! ```sh
//! ANTHROPIC_API_KEY=... cargo run -p tenter-engine --example agent -- examples/guard "Remove the build folder"
//! ```
//!
//! Naming a project here says that you trust its hooks.

#![allow(clippy::print_stdout, reason = "this is the host, and it talks to a person")]

use std::error::Error;

use serde_json::{Value, json};
use tenter_engine::event::{
    PermissionRequest, PostToolUse, SessionEnd, SessionStart, Stop, UserPromptSubmit,
};
use tenter_engine::{Environment, Event, Options, Outcome, Permission, Session, Trust};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct Agent {
    hooks: Session,
    environment: Environment,
    /// What hooks have said since the last request to the model.
    notes: Vec<String>,
    halted: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let [_, project, prompt]: [String; 3] =
        Vec::from_iter(std::env::args()).try_into().map_err(|_| "usage: agent PROJECT PROMPT")?;
    let environment = Environment::inherit();
    let mut options = Options::new(project, Trust::Trusted, environment.clone());
    options.managed_dir = environment.get("TENTER_MANAGED_DIR").map(Into::into);

    let mut agent = Agent {
        hooks: Session::start(options).await?,
        environment,
        notes: Vec::new(),
        halted: false,
    };
    agent.fire(SessionStart { source: "startup".into(), ..Default::default() }).await?;
    let worked = agent.work(prompt).await;
    agent.fire(SessionEnd { reason: "other".into() }).await?;
    agent.hooks.shutdown().await;
    worked
}

impl Agent {
    async fn fire(&mut self, event: impl Into<Event>) -> Result<Outcome> {
        let outcome = self.hooks.dispatch(event.into()).await?;
        outcome.for_user.iter().for_each(|text| println!("{}", text.escape_debug()));
        self.notes.extend_from_slice(&outcome.for_model);
        self.halted |= outcome.halt;
        Ok(outcome)
    }

    async fn work(&mut self, prompt: String) -> Result<()> {
        if self
            .fire(UserPromptSubmit { prompt: prompt.clone(), ..Default::default() })
            .await?
            .blocked
        {
            return Ok(());
        }
        let mut messages = Vec::new();
        let mut content = vec![json!({"type": "text", "text": prompt})];
        while !self.halted {
            self.notes.extend(
                self.hooks.take_background().into_iter().flat_map(|result| result.for_model),
            );
            content.extend(self.notes.drain(..).map(|note| json!({"type": "text", "text": note})));
            messages.push(json!({"role": "user", "content": std::mem::take(&mut content)}));
            let reply = self.ask_model(&messages).await?;
            for block in reply.as_array().into_iter().flatten() {
                if let Some(text) = block["text"].as_str() {
                    println!("{}", text.escape_debug());
                } else if block["type"] == "tool_use" {
                    let result = self.use_bash(block["input"].clone()).await?;
                    content.push(json!({"type": "tool_result", "tool_use_id": block["id"], "content": result}));
                }
            }
            messages.push(json!({"role": "assistant", "content": reply}));
            if content.is_empty() && !self.fire(Stop::default()).await?.blocked {
                break;
            }
        }
        Ok(())
    }

    async fn use_bash(&mut self, input: Value) -> Result<String> {
        let call = Event::tool_call("Bash", input)?;
        let mut tool_input = call.tool().map(|(_, input)| input.clone()).unwrap_or_default();
        let mut outcome = self.fire(call).await?;
        tool_input = outcome.updated_input.take().unwrap_or(tool_input);
        if outcome.permission == Some(Permission::Ask) {
            let request = PermissionRequest {
                tool_name: "Bash".into(),
                tool_input: tool_input.clone(),
                ..Default::default()
            };
            outcome = self.fire(request).await?;
            tool_input = outcome.updated_input.take().unwrap_or(tool_input);
        }
        let command = tool_input.get("command").and_then(Value::as_str).unwrap_or_default();
        match outcome.permission {
            Some(Permission::Allow) => {}
            Some(Permission::Ask) if person_agrees(command)? => {}
            _ => return Ok("The call was refused.".to_owned()),
        }

        let mut shell = std::process::Command::new("sh");
        let ran = shell
            .arg("-c")
            .arg(self.hooks.env_script() + command)
            .current_dir(&self.hooks.config().places().project)
            .output()?;
        let (stdout, stderr) =
            (String::from_utf8_lossy(&ran.stdout), String::from_utf8_lossy(&ran.stderr));
        let response = json!({"stdout": stdout, "stderr": stderr, "interrupted": false});
        let used = PostToolUse {
            tool_name: "Bash".into(),
            tool_input,
            tool_response: Some(response.clone()),
            ..Default::default()
        };
        Ok(self.fire(used).await?.updated_output.unwrap_or(response).to_string())
    }

    async fn ask_model(&self, messages: &[Value]) -> Result<Value> {
        let base =
            self.environment.get("ANTHROPIC_BASE_URL").unwrap_or("https://api.anthropic.com");
        let key = self.environment.get("ANTHROPIC_API_KEY").ok_or("set ANTHROPIC_API_KEY")?;
        let schema = json!({"type": "object", "properties": {"command": {"type": "string"}}, "required": ["command"]});
        let tool =
            json!({"name": "Bash", "description": "Runs a shell command.", "input_schema": schema});
        let body = json!({"model": "claude-haiku-5-5", "max_tokens": 4096, "tools": [tool], "messages": messages});
        let request =
            reqwest::Client::new().post(format!("{base}/v1/messages")).body(body.to_string());
        let request = request
            .header("x-api-key", key)
            .header("anthropic-version", "2023-06-01")
            .header("content-type", "application/json");
        let response = request.send().await?.error_for_status()?.bytes().await?;
        Ok(serde_json::from_slice::<Value>(&response)?["content"].take())
    }
}

fn person_agrees(command: &str) -> Result<bool> {
    println!("Run {command:?}? [y/N]");
    Ok(std::io::stdin().lines().next().transpose()?.is_some_and(|answer| answer.trim() == "y"))
}

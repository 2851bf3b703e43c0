//! An `agent` hook's tool loop.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::{MAX_TOKENS, SYSTEM_PROMPT, blocks, complete, judgement, tools, verdict_schema};
use crate::execute::Task;
use crate::interpret::{Failure, Judgement};

const TURNS: usize = 50;
const VERDICT_TOOL: &str = "StructuredOutput";

pub(super) async fn investigate(
    task: &Task,
    model: String,
    question: String,
) -> Result<Judgement, Failure> {
    let mut offered = tools::definitions();
    offered.push(json!({
        "name": VERDICT_TOOL,
        "description": "Gives your verdict and ends your work.",
        "input_schema": verdict_schema(),
    }));
    let mut request = json!({
        "model": model,
        "max_tokens": MAX_TOKENS,
        "system": format!("{SYSTEM_PROMPT} The project is in {}. Look at what you need, in few steps, then call {VERDICT_TOOL}.", task.job.cwd.display()),
        "tools": offered,
        "messages": [{"role": "user", "content": question}],
    });
    // A search runs on another thread, which must learn of a timeout.
    let stop = CancellationToken::new();
    let _stop_on_drop = stop.drop_guard_ref();
    let mut was_reminded = false;

    for _ in 0..TURNS {
        let response = complete(task, &mut request).await?;
        let mut results = Vec::new();
        for call in blocks(&response).filter(|block| block["type"] == "tool_use") {
            let result = if call["name"] == VERDICT_TOOL {
                match judgement(&call["input"]) {
                    Some(judgement) => return Ok(judgement),
                    None => Err("that does not fit the tool's schema".to_owned()),
                }
            } else {
                let (job, call, stop) = (Arc::clone(&task.job), call.clone(), stop.clone());
                let used =
                    tokio::task::spawn_blocking(move || tools::call(&job, &call, &stop)).await;
                used.unwrap_or_else(|error| Err(error.to_string()))
            };
            let is_error = result.is_err();
            let (Ok(content) | Err(content)) = result;
            results.push(json!({
                "type": "tool_result",
                "tool_use_id": call["id"],
                "content": content,
                "is_error": is_error,
            }));
        }
        if results.is_empty() {
            if was_reminded {
                return Err(Failure::error_reply("the agent stopped without a verdict"));
            }
            was_reminded = true;
            results.push(
                json!({"type": "text", "text": format!("Call {VERDICT_TOOL} with your verdict.")}),
            );
        }
        if let Value::Array(messages) = &mut request["messages"] {
            messages.push(json!({"role": "assistant", "content": response["content"]}));
            messages.push(json!({"role": "user", "content": results}));
        }
    }
    Err(Failure::internal(format!("the agent gave no verdict in {TURNS} turns")))
}

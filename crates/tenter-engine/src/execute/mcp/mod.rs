//! `mcp_tool` hooks. A server is connected when a hook first needs it, and then kept.

mod connect;
mod headers_helper;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::ServiceError;
use rmcp::model::{CallToolRequestParams, ContentBlock, ErrorCode};
use rmcp::service::{Peer, RoleClient};
use serde_json::Value;
use tenter_base::causes;
use tokio::time::timeout;

use self::connect::{Connection, connect};
use super::{Job, Task};
use crate::interpret::{Failure, Reply};
use crate::{Event, McpHandler, js, lock, template};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// One server's connection. The lock is held while connecting, so that concurrent hooks share one.
type Slot = Arc<tokio::sync::Mutex<Option<Connection>>>;

#[derive(Default)]
pub(super) struct Servers(Mutex<HashMap<String, Slot>>);

impl Servers {
    async fn peer(&self, job: &Job, name: &str) -> Result<Peer<RoleClient>, Failure> {
        let slot = Arc::clone(lock(&self.0).entry(name.to_owned()).or_default());
        let mut slot = slot.lock().await;
        if let Some(open) = slot.as_ref().filter(|open| !open.service.is_transport_closed()) {
            return Ok(open.service.peer().clone());
        }
        let server = job.config.mcp_server(name).map_err(|why| {
            // A connector comes with the person's account and is in no file, so Claude Code may
            // have it.
            let is_connector = name.starts_with("claude.ai ") || name.starts_with("claude_ai_");
            if is_connector { Failure::internal(why) } else { Failure::no_server(why) }
        })?;
        let limit = job.config.environment.get("MCP_TIMEOUT").and_then(|ms| ms.parse().ok());
        let limit = limit.map_or(CONNECT_TIMEOUT, Duration::from_millis);
        let connection = timeout(limit, connect(job, name, &server))
            .await
            .unwrap_or_else(|_| Err(Failure::internal("it did not answer in time")))
            .map_err(|failure| failure.within(&format!("MCP server `{name}` is not connected")))?;
        Ok(slot.insert(connection).service.peer().clone())
    }

    pub(super) async fn close(&self) {
        let slots: Vec<_> = lock(&self.0).drain().map(|(_, slot)| slot).collect();
        for connection in slots.iter().filter_map(|slot| slot.try_lock().ok()?.take()) {
            // A server that does not close in time is ended when its connection is dropped.
            _ = timeout(Duration::from_millis(250), connection.service.cancel()).await;
        }
    }
}

pub(super) async fn run(task: &Task, handler: &McpHandler) -> Result<Reply, Failure> {
    // Claude Code connects as its session starts, so connecting is not on the hook's clock.
    let peer = task.job.services.mcp.peer(&task.job, &handler.server).await?;
    task.with_timeout(call(task, handler, peer)).await
}

async fn call(task: &Task, handler: &McpHandler, peer: Peer<RoleClient>) -> Result<Reply, Failure> {
    let (mut arguments, event) = (handler.input.clone(), task.event());
    arguments.values_mut().for_each(|value| fill(value, &event));
    let request = CallToolRequestParams::new(handler.tool.clone()).with_arguments(arguments);
    let result = peer.call_tool(request).await.map_err(|error| match &error {
        // The server needs a capability that Tenter lacks and Claude Code may have.
        ServiceError::McpError(said)
            if said.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY =>
        {
            Failure::internal(causes(&error))
        }
        ServiceError::McpError(_) => Failure::error_reply(causes(&error)),
        _ => Failure::internal(causes(&error)),
    })?;
    // Other content becomes a placeholder in the text, so JSON beside it is not read as an answer.
    let texts = result.content.iter().map(|block| match block {
        ContentBlock::Text(block) => &*block.text,
        _ => "[not text]",
    });
    let text = texts.collect::<Vec<_>>().join("\n");
    match result.is_error {
        Some(true) if text.is_empty() => {
            Err(Failure::error_reply("the MCP tool returned an error"))
        }
        Some(true) => Err(Failure::error_reply(text)),
        _ => Ok(Reply::ToolText(text)),
    }
}

/// Replaces `${a.b}` with that part of the event, in strings at any depth.
fn fill(value: &mut Value, event: &Event) {
    match value {
        Value::String(text) => *text = template::fill(text, |path| part(event, path)),
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, event)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, event)),
        _ => {}
    }
}

fn part(event: &Event, path: &str) -> Option<String> {
    if !path.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.') {
        return None;
    }
    let mut steps = path.split('.');
    let found = event.fields().get(steps.next()?).and_then(|top| {
        steps.try_fold(top, |value, step| {
            value.get(step).or_else(|| value.get(step.parse::<usize>().ok()?))
        })
    });
    Some(match found {
        None | Some(Value::Null) => String::new(),
        Some(value @ (Value::Array(_) | Value::Object(_))) => value.to_string(),
        Some(scalar) => js::to_string(scalar),
    })
}

//! `mcp_tool` hooks. A server is connected when a hook first needs it, and then kept.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::model::{CallToolRequestParams, ContentBlock};
use rmcp::service::{Peer, RoleClient, RunningService, serve_client};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};
use serde_json::Value;
use tokio::time::timeout;

use super::process::{self, Child, Launch};
use super::{Job, Task, http};
use crate::interpret::{Failure, Reply};
use crate::load::McpServer;
use crate::{Event, McpHandler, js, limits, lock, template};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

type Slot = Arc<tokio::sync::Mutex<Option<Connection>>>;

#[derive(Default)]
pub(super) struct Servers(Mutex<HashMap<String, Slot>>);

struct Connection {
    service: RunningService<RoleClient, ()>,
    /// Dropping it ends a stdio server.
    _process: Option<Child>,
}

impl Servers {
    async fn peer(&self, job: &Job, name: &str) -> Result<Peer<RoleClient>, Failure> {
        let slot = Arc::clone(lock(&self.0).entry(name.to_owned()).or_default());
        let mut slot = slot.lock().await;
        if let Some(open) = slot.as_ref().filter(|open| !open.service.is_transport_closed()) {
            return Ok(open.service.peer().clone());
        }
        let server = job.config.mcp_server(name).map_err(Failure::new)?;
        let limit = job.config.environment.get("MCP_TIMEOUT").and_then(|ms| ms.parse().ok());
        let connected =
            timeout(limit.map_or(CONNECT_TIMEOUT, Duration::from_millis), connect(job, server))
                .await;
        let connection = connected
            .unwrap_or_else(|_| Err(Failure::new("it did not answer in time")))
            .map_err(|failure| Failure {
                message: format!("MCP server `{name}` is not connected: {}", failure.message),
                ..failure
            })?;
        Ok(slot.insert(connection).service.peer().clone())
    }

    pub(super) async fn close(&self) {
        let slots: Vec<_> = lock(&self.0).drain().map(|(_, slot)| slot).collect();
        for connection in slots.iter().filter_map(|slot| slot.try_lock().ok()?.take()) {
            // A server that does not take its leave in time is ended anyway.
            _ = timeout(Duration::from_millis(250), connection.service.cancel()).await;
        }
    }
}

async fn connect(job: &Job, server: McpServer) -> Result<Connection, Failure> {
    let failed = |error: &dyn std::error::Error| Failure::new(http::causes(error));
    let (service, process) = match server {
        McpServer::Stdio { command, args, env } => {
            let (cwd, inherited) = (&job.config.places.project, &job.config.child_environment);
            let launch = Launch { program: command.into(), args, cwd, inherited, own: env };
            let mut started =
                process::start(&launch, &job.services.tasks).map_err(|error| failed(&error))?;
            let drain =
                async move { tokio::io::copy(&mut started.stderr, &mut tokio::io::sink()).await };
            job.services.tasks.spawn(job.services.closing.clone().run_until_cancelled_owned(drain));
            let transport = AsyncRwTransport::new_client(started.stdout, started.stdin)
                .with_max_line_length(limits::OUTPUT_BYTES);
            (serve_client((), transport).await, Some(started.child))
        }
        McpServer::Http { url, headers } => {
            let target = url.parse().map_err(|error: url::ParseError| failed(&error))?;
            let client = job.services.http.for_url(&target, &job.config.environment)?.clone();
            let headers =
                http::header_map(headers.iter().map(|(name, value)| (&**name, value.clone())))?;
            let options = StreamableHttpClientTransportConfig::with_uri(url)
                .custom_headers(
                    headers.iter().map(|(name, value)| (name.clone(), value.clone())).collect(),
                )
                .max_json_response_size(limits::OUTPUT_BYTES)
                .max_sse_event_size(limits::OUTPUT_BYTES);
            (
                serve_client((), StreamableHttpClientTransport::with_client(client, options)).await,
                None,
            )
        }
        McpServer::Unsupported(kind) => {
            return Err(Failure::ours(format!("Tenter has no `{kind}` transport")));
        }
    };
    Ok(Connection { service: service.map_err(|error| failed(&error))?, _process: process })
}

pub(super) async fn run(task: &Task, handler: &McpHandler) -> Result<Reply, Failure> {
    let peer = task.job.services.mcp.peer(&task.job, &handler.server).await?;
    let (mut arguments, event) = (handler.input.clone(), task.event());
    arguments.values_mut().for_each(|value| fill(value, &event));
    let request = CallToolRequestParams::new(handler.tool.clone()).with_arguments(arguments);
    let result =
        peer.call_tool(request).await.map_err(|error| Failure::new(http::causes(&error)))?;
    // Anything else stands in the text too, and so keeps JSON beside it from being an answer.
    let texts = result.content.iter().map(|block| match block {
        ContentBlock::Text(block) => &*block.text,
        _ => "[not text]",
    });
    let text = texts.collect::<Vec<_>>().join("\n");
    match result.is_error {
        Some(true) if text.is_empty() => Err(Failure::new("the MCP tool returned an error")),
        Some(true) => Err(Failure::new(text)),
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

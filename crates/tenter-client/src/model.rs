//! A Messages API on loopback whose answers come from a function, so that the client can be run
//! with no credentials and at no cost.

use std::io;
use std::net::Ipv4Addr;
use std::sync::Arc;

use axum::Router;
use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinHandle;

/// A server on a loopback port. Dropping it stops it.
pub struct Loopback {
    url: String,
    server: JoinHandle<io::Result<()>>,
}

impl Loopback {
    /// Serves `routes` on `port`, or with 0 on any that is free.
    pub async fn serve(routes: Router, port: u16) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await?;
        let url = format!("http://{}", listener.local_addr()?);
        let routes = routes.layer(DefaultBodyLimit::max(4 * tenter_engine::limits::EVENT_BYTES));
        Ok(Self { url, server: tokio::spawn(axum::serve(listener, routes).into_future()) })
    }

    /// Its address, with no final slash: the value for `ANTHROPIC_BASE_URL`.
    pub fn url(&self) -> &str {
        &self.url
    }
}

impl Drop for Loopback {
    fn drop(&mut self) {
        self.server.abort();
    }
}

/// One answer of the model. It is one block, so a tool call is always a lone one.
#[derive(Clone, Debug)]
#[allow(missing_docs, reason = "the API's names")]
pub enum Turn {
    /// Words, which end the turn.
    Text(String),
    /// A tool call.
    Call { id: String, name: String, input: Value },
    /// No answer at all, which keeps the client waiting.
    Silence,
}

/// The route of a model that answers each request as `script` says.
pub fn scripted(script: impl Fn(&Value) -> Turn + Send + Sync + 'static) -> Router {
    let script = Arc::new(script);
    let answer = move |body: Bytes| async move {
        match tenter_base::parse_json(&body) {
            Ok(request) => respond(&request, script(&request)).await,
            Err(_) => StatusCode::BAD_REQUEST.into_response(),
        }
    };
    Router::new().route("/v1/messages", post(answer))
}

async fn respond(request: &Value, turn: Turn) -> Response {
    let (block, delta, stop) = match turn {
        Turn::Text(text) => (
            json!({"type": "text", "text": text}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Turn::Call { id, name, input } => (
            json!({"type": "tool_use", "id": id, "name": name, "input": input}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Turn::Silence => return std::future::pending().await,
    };
    let usage = json!({"input_tokens": 10, "output_tokens": 1});
    // The client joins messages that share an id.
    let id = format!("msg_{}", request["messages"].as_array().map_or(0, Vec::len));
    let message = |content: Value, stop: Value| {
        json!({"id": id, "type": "message", "role": "assistant", "model": request["model"],
            "content": content, "stop_reason": stop, "stop_sequence": null, "usage": usage})
    };
    if request["stream"] != true {
        return axum::Json(message(json!([block]), stop.into())).into_response();
    }
    let mut opening = block;
    match stop {
        "tool_use" => opening["input"] = json!({}),
        _ => opening["text"] = "".into(),
    }
    let events = [
        json!({"type": "message_start", "message": message(json!([]), Value::Null)}),
        json!({"type": "content_block_start", "index": 0, "content_block": opening}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ];
    let frame = |event: Value| {
        format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
    };
    ([(header::CONTENT_TYPE, "text/event-stream")], events.map(frame).concat()).into_response()
}

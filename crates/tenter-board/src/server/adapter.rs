//! The adapter API, with which scripts publish sessions and ask for approval. `openapi.json`
//! describes it. A token can reach only its own sessions.

use std::time::Duration;

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::guard::RemoteHost;
use super::{ApiError, JsonBody};
use crate::dialect::{self, Delivery};
use crate::model::{Owner, Sender};
use crate::{Board, Content, Detail, Device, Published, Refusal, Request, limits};

const OPENAPI: &str = include_str!("../../openapi.json");

pub(super) fn routes() -> Router<Board> {
    Router::new()
        .route("/openapi.json", get(([(CONTENT_TYPE, "application/json")], OPENAPI)))
        .route("/sessions/{id}", put(publish).delete(unpublish))
        .route("/sessions/{id}/requests", post(ask))
        .route("/hooks/{agent}", post(hook).layer(DefaultBodyLimit::max(limits::PAYLOAD_BYTES)))
}

/// The tile is labelled with the token's name, so that a script cannot ask for approval as another
/// agent. Only on `/hooks/{agent}`, which cannot ask, does the caller choose the label.
fn sender(adapter: Device, RemoteHost(host): RemoteHost) -> Sender {
    Sender { host, ..Sender::new(Owner::Token(adapter.id), &adapter.name) }
}

async fn publish(
    State(board): State<Board>,
    Extension(adapter): Extension<Device>,
    Extension(remote_host): Extension<RemoteHost>,
    Path(id): Path<String>,
    JsonBody(published): JsonBody<Published>,
) -> Result<StatusCode, ApiError> {
    if published.ttl == Some(0) {
        return Err(Refusal::invalid("`ttl` is at least 1.").into());
    }
    board.publish_as(&sender(adapter, remote_host), &id, &published)?;
    Ok(StatusCode::NO_CONTENT)
}

async fn unpublish(
    State(board): State<Board>,
    Extension(adapter): Extension<Device>,
    Extension(remote_host): Extension<RemoteHost>,
    Path(id): Path<String>,
) -> StatusCode {
    board.unpublish_as(&sender(adapter, remote_host), &id);
    StatusCode::NO_CONTENT
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Asking {
    content: Content,
    #[serde(default)]
    title: Option<String>,
    #[serde(default)]
    details: Vec<Detail>,
    #[serde(default)]
    always: Option<String>,
    #[serde(default)]
    timeout: Option<u32>,
}

/// Holds the connection until the answer. If the script leaves, the handler is dropped, and the
/// request with it.
async fn ask(
    State(board): State<Board>,
    Extension(adapter): Extension<Device>,
    Extension(remote_host): Extension<RemoteHost>,
    Path(id): Path<String>,
    JsonBody(asking): JsonBody<Asking>,
) -> Result<Json<Value>, ApiError> {
    if remote_host.0.is_some() {
        return Err(Refusal::Remote.into());
    }
    let Asking { content, title, details, always, timeout } = asking;
    let title = title.unwrap_or_else(|| adapter.name.clone());
    let request = Request { details, always, ..Request::new(title, content) };
    let asked = board.ask_as(&sender(adapter, remote_host), &id, request.clone())?;
    let answered = asked.within(timeout.map(|seconds| Duration::from_secs(seconds.into()))).await;
    Ok(Json(json!(request.outcome(answered.as_ref()))))
}

#[derive(Deserialize)]
struct HookQuery {
    host: Option<String>,
    event: Option<String>,
}

/// An agent's own payload, from `tenter hook` on another host. Nothing waits here for an answer, so
/// the session is shown as another host's even when it comes through a tunnel.
async fn hook(
    State(board): State<Board>,
    Extension(adapter): Extension<Device>,
    Extension(RemoteHost(peer)): Extension<RemoteHost>,
    Path(agent): Path<String>,
    Query(HookQuery { host, event }): Query<HookQuery>,
    JsonBody(payload): JsonBody<Value>,
) -> Result<StatusCode, ApiError> {
    let unknown = || ApiError::new(StatusCode::NOT_FOUND, "unknown", "There is no such agent.");
    let read = dialect::named(&agent).ok_or_else(unknown)?.read;
    let report = read(&Delivery { payload, event, ..Delivery::default() });
    let report = report.ok_or_else(|| Refusal::invalid("This is no payload of that agent's."))?;
    let host = host.filter(|host| !host.is_empty()).or(peer).or(Some(adapter.name));
    drop(board.report(&Sender { host, ..Sender::new(Owner::Token(adapter.id), &agent) }, report));
    Ok(StatusCode::NO_CONTENT)
}

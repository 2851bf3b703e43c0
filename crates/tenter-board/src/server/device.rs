//! The routes that the page calls: pairing, managing devices, following the board, answering
//! requests and reading the audit log. `guard` has already checked the caller's token.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{ApiError, Gate, JsonBody, run_blocking, stream};
use crate::pairing::PairingError;
use crate::{Answer, Device, Refusal, Update, lock};

/// Decisions on a page.
const DECISIONS: usize = 40;

type Served = State<Arc<Gate>>;
type Reply = Result<Json<Value>, ApiError>;

pub(super) fn routes() -> Router<Arc<Gate>> {
    Router::new()
        .route("/pair", post(pair).layer(DefaultBodyLimit::max(4096)))
        .route("/pairings", post(new_code))
        .route("/devices", get(devices))
        .route("/devices/{id}", delete(revoke).patch(rename))
        .route("/state", get(state))
        .route("/stream", get(follow))
        .route("/requests/{id}/answer", post(answer))
        .route("/requests/{id}/release", post(release))
        .route("/audit", get(audit))
        .route("/decisions", get(decisions))
}

#[derive(Deserialize)]
struct Pairing {
    code: String,
    #[serde(default)]
    name: String,
}

async fn pair(State(gate): Served, JsonBody(Pairing { code, name }): JsonBody<Pairing>) -> Reply {
    match gate.board.pair(&code, &name) {
        Ok((device, token)) => Ok(Json(json!({"token": token, "device": device}))),
        Err(PairingError::BadCode) => {
            let message = "This code is wrong, used or too old. Get a new one.";
            Err(ApiError::new(StatusCode::UNAUTHORIZED, "bad_code", message))
        }
        Err(PairingError::TooMany) => {
            let message = "There were too many wrong codes. Wait a minute.";
            Err(ApiError::new(StatusCode::TOO_MANY_REQUESTS, "too_many", message))
        }
        Err(PairingError::Failed(error)) => Err(error.into()),
    }
}

async fn new_code(State(gate): Served, Extension(device): Extension<Device>) -> Json<Value> {
    let code = gate.board.pairing_code_for(device);
    let (url, qr) = (code.link(&gate.address), code.image_url(&gate.address));
    Json(json!({"code": code.code, "url": url, "expires_at": code.expires_at, "qr": qr}))
}

async fn devices(State(gate): Served, Extension(device): Extension<Device>) -> Reply {
    let devices = gate.board.store().credentials()?;
    let watching = lock(&gate.board.0.watchers).clone();
    Ok(Json(json!({"you": device.id, "devices": devices, "watching": watching})))
}

#[derive(Deserialize)]
struct Renaming {
    name: String,
}

async fn rename(
    State(gate): Served,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
    JsonBody(Renaming { name }): JsonBody<Renaming>,
) -> Reply {
    if name.trim().is_empty() {
        return Err(Refusal::invalid("A device needs a name.").into());
    }
    let renamed = gate.board.store().rename(&device, &id, &name)?;
    Ok(Json(json!(renamed.ok_or_else(no_such_device)?)))
}

fn no_such_device() -> ApiError {
    ApiError::new(StatusCode::NOT_FOUND, "unknown", "There is no such device.")
}

async fn revoke(
    State(gate): Served,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
) -> Result<StatusCode, ApiError> {
    let revoked = gate.board.store().revoke(&device, &id);
    gate.board.notice_revocations();
    revoked?.map(|_| StatusCode::NO_CONTENT).ok_or_else(no_such_device)
}

async fn state(State(gate): Served) -> Json<Update> {
    Json(gate.board.snapshot())
}

async fn follow(State(gate): Served, Extension(device): Extension<Device>) -> Response {
    stream::respond(&gate.board, device)
}

#[derive(Deserialize)]
struct Answering {
    digest: String,
    answer: Answer,
}

async fn answer(
    State(gate): Served,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
    JsonBody(Answering { digest, answer }): JsonBody<Answering>,
) -> Reply {
    gate.board.answer(&device, &id, &digest, answer)?;
    Ok(Json(json!({"status": "sent"})))
}

async fn release(
    State(gate): Served,
    Extension(device): Extension<Device>,
    Path(id): Path<String>,
) -> Reply {
    gate.board.release(&device, &id)?;
    Ok(Json(json!({"status": "watch"})))
}

#[derive(Deserialize)]
struct Page {
    limit: Option<u32>,
}

async fn audit(State(gate): Served, Query(Page { limit }): Query<Page>) -> Reply {
    Ok(Json(json!({"entries": gate.board.store().audit(limit.unwrap_or(100).min(1000))?})))
}

#[derive(Deserialize)]
struct Search {
    #[serde(default)]
    search: String,
    before: Option<i64>,
}

async fn decisions(State(gate): Served, Query(Search { search, before }): Query<Search>) -> Reply {
    run_blocking(move || {
        let before = before.unwrap_or(i64::MAX);
        let mut found = gate.board.store().decisions(&search, before, DECISIONS + 1)?;
        let has_more = found.len() > DECISIONS;
        found.truncate(DECISIONS);
        let older = has_more.then(|| found[DECISIONS - 1].0);
        let with_id = |(id, entry)| {
            let mut entry = json!(entry);
            entry["id"] = json!(id);
            entry
        };
        let decisions: Vec<_> = found.into_iter().map(with_id).collect();
        Ok(Json(json!({"decisions": decisions, "older": older})))
    })
    .await
}

//! The tasks' part of the board: their screens, and the routes under `/api/tasks` that those call.
//! The board lets only paired devices reach the routes.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use jiff::tz::TimeZone;
use serde::Deserialize;
use serde_json::{Value, json};
use tenter_board::{ApiError, JsonBody, PageFiles, markdown, page_files, without_colours};

use crate::change::Seen;
use crate::{Applied, Change, Error, Fields, Run, Tasks};

type Reply<T> = Result<Json<T>, ApiError>;

/// The Tasks screens, for [`tenter_board::Server::extend_page`].
pub const PAGE: PageFiles = page_files![
    "extension.css",
    "extension.js",
    "tasks-detail.js",
    "tasks-fields.js",
    "tasks-form.js",
    "tasks-parts.js",
    "tasks.js",
];

/// The routes under `/api`, for [`tenter_board::Server::mount`].
pub fn routes(tasks: Tasks) -> Router {
    let does = |change: Change| {
        move |State(tasks): State<Tasks>, Path(name): Path<String>| async move {
            apply(&tasks, &name, &change)
        }
    };
    Router::new()
        .route("/tasks", get(list).post(add))
        .route("/tasks/{name}", get(show).patch(edit).delete(remove))
        .route("/tasks/{name}/history", get(history))
        .route("/tasks/{name}/run", post(does(Change::Run)))
        .route("/tasks/{name}/stop", post(does(Change::Stop)))
        .route("/tasks/{name}/approvals/{id}", delete(revoke))
        .with_state(tasks)
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        let (status, code) = match error {
            Error::InField { field, cause } => return Self::from(*cause).with("field", field),
            Error::Unseen { ref field, ref current } => {
                let reply = Self::new(StatusCode::CONFLICT, "unseen", error.to_string());
                return reply.with("field", field.as_str()).with("current", current.as_str());
            }
            Error::Invalid(_) => (StatusCode::UNPROCESSABLE_ENTITY, "invalid"),
            Error::Missing(_) => (StatusCode::NOT_FOUND, "missing"),
            Error::Conflict(_) => (StatusCode::CONFLICT, "conflict"),
            _ => (StatusCode::INTERNAL_SERVER_ERROR, "failed"),
        };
        Self::new(status, code, error.to_string())
    }
}

fn apply(tasks: &Tasks, name: &str, change: &Change) -> Reply<Applied> {
    Ok(Json(tasks.apply(&name.parse()?, change)?))
}

async fn list(State(tasks): State<Tasks>) -> Reply<Value> {
    // This reads a file for each task, so it must not run on the board's one thread.
    let listing = tokio::task::spawn_blocking(move || -> Result<_, Error> {
        Ok(json!({
            "tasks": tasks.list()?,
            "damaged": tasks.damaged()?,
            "left_behind": tasks.left_behind()?,
            "time_zone": time_zone(),
        }))
    });
    let listing = listing.await.map_err(|error| Error::Store(error.to_string()))?;
    Ok(Json(listing?))
}

/// The name of the system's time zone, or else its offset.
fn time_zone() -> String {
    let offset = || jiff::ZonedDateTime::now().strftime("UTC%:z").to_string();
    TimeZone::system().iana_name().map_or_else(offset, str::to_owned)
}

async fn show(State(tasks): State<Tasks>, Path(name): Path<String>) -> Reply<crate::Details> {
    Ok(Json(tasks.show(&name.parse()?)?))
}

#[derive(Deserialize)]
struct Options {
    limit: Option<u32>,
    #[serde(default)]
    delete_prompt: bool,
}

async fn history(
    State(tasks): State<Tasks>,
    Path(name): Path<String>,
    Query(options): Query<Options>,
) -> Reply<Value> {
    let limit = options.limit.unwrap_or(20).min(1000);
    let runs: Vec<_> = tasks.history(&name.parse()?, limit)?.iter().map(for_page).collect();
    Ok(Json(json!({"runs": runs})))
}

fn for_page(run: &Run) -> Value {
    let mut shown = json!(run);
    shown["reason"] = json!(run.reason.as_deref().map(without_colours));
    shown["markdown"] =
        json!(run.result.as_deref().map(|result| markdown::parse(&without_colours(result))));
    shown
}

fn take_seen(body: &mut Value) -> Seen {
    match body.as_object_mut().and_then(|fields| fields.remove("seen")) {
        Some(Value::Object(seen)) => seen,
        _ => Seen::new(),
    }
}

async fn add(State(tasks): State<Tasks>, JsonBody(mut body): JsonBody<Value>) -> Reply<Applied> {
    let seen = take_seen(&mut body);
    let (name, change) = Change::addition(body)?;
    Ok(Json(tasks.apply_if_seen(&name, change, &seen)?))
}

async fn edit(
    State(tasks): State<Tasks>,
    Path(name): Path<String>,
    JsonBody(mut body): JsonBody<Value>,
) -> Reply<Applied> {
    let seen = take_seen(&mut body);
    let change = Change::Edit(Fields::from_json(body)?);
    Ok(Json(tasks.apply_if_seen(&name.parse()?, change, &seen)?))
}

async fn remove(
    State(tasks): State<Tasks>,
    Path(name): Path<String>,
    Query(options): Query<Options>,
) -> Reply<Applied> {
    apply(&tasks, &name, &Change::Remove { delete_prompt: options.delete_prompt })
}

async fn revoke(
    State(tasks): State<Tasks>,
    Path((name, id)): Path<(String, String)>,
) -> Reply<Applied> {
    apply(&tasks, &name, &Change::Revoke(Some(id)))
}

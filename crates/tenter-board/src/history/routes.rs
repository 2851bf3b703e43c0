//! The routes under `/api/history`, with which paired devices read, clear and turn off the history.

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::server::run_blocking;
use crate::{ApiError, Board, JsonBody, lock};

// How many of each one reply holds.
const STORIES: u32 = 40;
const ENTRIES: u32 = 60;
const NEWS: u32 = 100;

type Reply = Result<Json<Value>, ApiError>;

pub(crate) fn routes(board: &Board) -> Router {
    Router::new()
        .route("/history", get(list).delete(clear))
        .route("/history/news", get(news))
        .route("/history/seen", post(mark_seen))
        .route("/history/keeping", get(keeping).put(set_keeping))
        .route("/history/stories/{key}", get(story))
        .with_state(board.clone())
}

#[derive(Deserialize)]
struct Page {
    before: Option<i64>,
}

/// Callers read one row more than `size` to learn whether another page follows. This removes that
/// row, and returns the next page's `before`, or null.
fn next_page(rows: &mut Vec<Value>, size: u32, cursor: &str) -> Value {
    if rows.len() <= size as usize {
        return Value::Null;
    }
    rows.pop();
    rows[rows.len() - 1][cursor].clone()
}

async fn list(State(board): State<Board>, Query(Page { before }): Query<Page>) -> Reply {
    run_blocking(move || {
        let history = board.history();
        let mut stories = history.stories(before.unwrap_or(i64::MAX), STORIES + 1)?;
        let older = next_page(&mut stories, STORIES, "latest");
        let news = if before.is_none() { history.news(NEWS)? } else { Vec::new() };
        let keeping = describe_keeping(&board);
        Ok(Json(json!({"news": news, "stories": stories, "older": older, "keeping": keeping})))
    })
    .await
}

async fn news(State(board): State<Board>) -> Reply {
    run_blocking(move || Ok(Json(json!({"news": board.history().news(NEWS)?})))).await
}

async fn story(
    State(board): State<Board>,
    Path(key): Path<String>,
    Query(Page { before }): Query<Page>,
) -> Reply {
    run_blocking(move || {
        let history = board.history();
        // The summary is read first, so that any ending in it is also among the entries.
        let story = history.story(&key)?;
        let mut entries = history.entries(&key, before.unwrap_or(i64::MAX), ENTRIES + 1)?;
        let older = next_page(&mut entries, ENTRIES, "id");
        Ok(Json(json!({"story": story, "entries": entries, "older": older})))
    })
    .await
}

#[derive(Deserialize)]
struct Seen {
    /// Without one, every story.
    story: Option<String>,
    until: i64,
}

async fn mark_seen(
    State(board): State<Board>,
    JsonBody(Seen { story, until }): JsonBody<Seen>,
) -> Result<StatusCode, ApiError> {
    run_blocking(move || {
        board.history().mark_seen(story.as_deref(), until)?;
        board.change(|model, _| model.note_history_changed());
        Ok(StatusCode::NO_CONTENT)
    })
    .await
}

async fn clear(State(board): State<Board>) -> Result<StatusCode, ApiError> {
    run_blocking(move || board.clear_history().map(|()| StatusCode::NO_CONTENT)).await
}

fn describe_keeping(board: &Board) -> Value {
    let days = board.0.options.history_retention.as_secs() / (24 * 60 * 60);
    let problem = lock(&board.history().storage).problem.clone();
    json!({"on": board.keeps_history(), "days": days, "problem": problem})
}

async fn keeping(State(board): State<Board>) -> Reply {
    run_blocking(move || Ok(Json(describe_keeping(&board)))).await
}

#[derive(Deserialize)]
struct Keeping {
    on: bool,
}

async fn set_keeping(State(board): State<Board>, JsonBody(wanted): JsonBody<Keeping>) -> Reply {
    run_blocking(move || {
        board.keep_history(wanted.on)?;
        Ok(Json(describe_keeping(&board)))
    })
    .await
}

//! The routes under `/api/push`, with which a device manages and tests its own subscription.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use serde_json::{Value, json};

use super::{Message, Push, Subscription, subscription};
use crate::{ApiError, Device, JsonBody};

impl Push {
    pub(crate) fn routes(self: &Arc<Self>) -> Router {
        Router::new()
            .route("/push", get(show).put(subscribe).delete(unsubscribe))
            .route("/push/test", post(test))
            .with_state(self.clone())
    }
}

async fn show(
    State(push): State<Arc<Push>>,
    Extension(device): Extension<Device>,
) -> Result<Json<Value>, ApiError> {
    let subscription = subscription::of(push.board.store(), &device.id)?;
    let endpoint = subscription.map(|subscription| subscription.endpoint);
    Ok(Json(json!({"key": push.vapid.public_key(), "endpoint": endpoint})))
}

async fn subscribe(
    State(push): State<Arc<Push>>,
    Extension(device): Extension<Device>,
    JsonBody(wanted): JsonBody<Subscription>,
) -> Result<StatusCode, ApiError> {
    let invalid = |why| ApiError::new(StatusCode::UNPROCESSABLE_ENTITY, "invalid", why);
    wanted.target(|url| push.admits(url)).map_err(invalid)?;
    subscription::save(push.board.store(), &device.id, &wanted)?;
    Ok(StatusCode::NO_CONTENT)
}

async fn unsubscribe(
    State(push): State<Arc<Push>>,
    Extension(device): Extension<Device>,
) -> Result<StatusCode, ApiError> {
    subscription::remove(push.board.store(), &device.id)?;
    Ok(StatusCode::NO_CONTENT)
}

async fn test(
    State(push): State<Arc<Push>>,
    Extension(device): Extension<Device>,
) -> Result<StatusCode, ApiError> {
    let none =
        || ApiError::new(StatusCode::CONFLICT, "unsubscribed", "Notifications are off here.");
    let to = subscription::of(push.board.store(), &device.id)?.ok_or_else(none)?;
    let message = Message { title: "Tenter".into(), body: "Notifications work.".into() };
    let sent = push.send(&device.id, &to, &message).await;
    sent.map_err(|failure| ApiError::new(StatusCode::BAD_GATEWAY, "undelivered", failure.why))?;
    Ok(StatusCode::NO_CONTENT)
}

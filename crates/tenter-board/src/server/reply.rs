//! What every route shares: the JSON form of an error, and an extractor for JSON bodies.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::header::WWW_AUTHENTICATE;
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::guard::AcceptedCredential;
use crate::{Error, Refusal};

/// Replies with `{"error": CODE, "message": SENTENCE}`.
#[derive(Debug)]
pub struct ApiError {
    status: StatusCode,
    code: &'static str,
    message: String,
    more: Map<String, Value>,
}

impl ApiError {
    /// `code` is for programs, and `message` for a person.
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), more: Map::new() }
    }

    /// Adds a field to the reply.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.more.insert(name.to_owned(), value.into());
        self
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let mut body = json!({"error": self.code, "message": self.message});
        for (name, value) in self.more {
            body[name] = value;
        }
        let mut response = (self.status, Json(body)).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

impl From<Refusal> for ApiError {
    fn from(refusal: Refusal) -> Self {
        let (status, code) = match refusal {
            Refusal::Gone => (StatusCode::CONFLICT, "gone"),
            Refusal::Answered(_) => (StatusCode::CONFLICT, "answered"),
            Refusal::Changed => (StatusCode::CONFLICT, "changed"),
            Refusal::Unanswerable => (StatusCode::CONFLICT, "unanswerable"),
            Refusal::Remote => (StatusCode::FORBIDDEN, "remote"),
            Refusal::Invalid(_) => (StatusCode::UNPROCESSABLE_ENTITY, "invalid"),
            Refusal::Full(_) => (StatusCode::TOO_MANY_REQUESTS, "full"),
            Refusal::Unrecorded(_) => (StatusCode::INTERNAL_SERVER_ERROR, "failed"),
        };
        Self::new(status, code, refusal.to_string())
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "failed", format!("The board failed: {error}"))
    }
}

/// Runs database work on another thread, so that the board's one thread can go on serving hooks.
pub(crate) async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Error> + Send + 'static,
) -> Result<T, ApiError> {
    let joined = tokio::task::spawn_blocking(work).await;
    let result = joined.map_err(|error| Error::Invalid(error.to_string()))?;
    Ok(result?)
}

/// Extracts a JSON body, whatever its declared type, and refuses a bad one with an [`ApiError`].
/// It also refuses a caller who was revoked while the body was on its way.
pub struct JsonBody<T>(pub T);

impl<T: DeserializeOwned, S: Send + Sync> FromRequest<S> for JsonBody<T> {
    type Rejection = ApiError;

    async fn from_request(request: Request, state: &S) -> Result<Self, ApiError> {
        let admitted = request.extensions().get::<AcceptedCredential>().cloned();
        let bytes = Bytes::from_request(request, state).await;
        let bytes = bytes.map_err(|rejection| {
            let message = match rejection.status() {
                StatusCode::PAYLOAD_TOO_LARGE => {
                    "The body is too large. A request can have 1 MiB.".into()
                }
                _ => rejection.body_text(),
            };
            ApiError::new(rejection.status(), "body", message)
        })?;
        if admitted.is_some_and(|credential| credential.is_revoked()) {
            let message = "This device or token was revoked.";
            return Err(ApiError::new(StatusCode::UNAUTHORIZED, "unpaired", message));
        }
        let body = tenter_base::parse_json(&bytes).and_then(serde_json::from_value);
        body.map(Self).map_err(|why| Refusal::invalid(format!("The body is wrong: {why}.")).into())
    }
}

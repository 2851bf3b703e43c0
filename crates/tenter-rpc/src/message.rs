//! Parses one line of input as a JSON-RPC message, and defines the errors that the host can get.

use serde::Serialize;
use serde_json::Value;
use tenter_engine::event::Outline;
use tenter_engine::{Error, limits};

use crate::Line;

pub(super) enum Incoming {
    Request(Request),
    /// The host's answer to a callback.
    Response {
        id: Value,
        result: Result<Value, String>,
    },
    Blank,
}

pub(super) struct Request {
    /// A request without an id is a notification, and gets no response.
    pub(super) id: Option<Value>,
    pub(super) method: String,
    pub(super) params: Outline,
}

/// A JSON-RPC error.
#[derive(Serialize)]
pub(super) struct RpcError {
    code: i32,
    message: String,
}

impl RpcError {
    pub(super) const PARSE: i32 = -32700;
    pub(super) const INVALID_REQUEST: i32 = -32600;
    pub(super) const NO_METHOD: i32 = -32601;
    pub(super) const INVALID_PARAMS: i32 = -32602;
    /// As in the Language Server Protocol.
    pub(super) const CANCELLED: i32 = -32800;
    pub(super) const FAILED: i32 = -32000;
    pub(super) const LIMIT: i32 = -32001;

    pub(super) fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into() }
    }
}

impl From<Error> for RpcError {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Event(_) | Error::Options(_) => Self::INVALID_PARAMS,
            Error::Limit(_) => Self::LIMIT,
            Error::Closed => Self::CANCELLED,
            _ => Self::FAILED,
        };
        Self::new(code, tenter_base::causes(&error))
    }
}

/// An error comes with the id to respond to, which is `null` if none can be read from the line.
pub(super) fn parse(line: Line) -> Result<Incoming, (Value, RpcError)> {
    let without_id = |code, message: String| (Value::Null, RpcError::new(code, message));
    let Line::Whole(bytes) = line else {
        return Err(without_id(
            RpcError::LIMIT,
            format!("the line is over the limit of {} MiB", limits::EVENT_BYTES >> 20),
        ));
    };
    if bytes.trim_ascii().is_empty() {
        return Ok(Incoming::Blank);
    }
    let Outline { value: message, texts } = Outline::parse(bytes).map_err(|(error, bytes)| {
        (id_alone(&bytes), RpcError::new(RpcError::PARSE, format!("cannot read the line: {error}")))
    })?;
    let Value::Object(mut message) = message else {
        return Err(without_id(
            RpcError::INVALID_REQUEST,
            "a message must be one object; batches are not taken".to_owned(),
        ));
    };
    let id = message.remove("id");
    if id.as_ref().is_some_and(|id| !(id.is_string() || id.is_number() || id.is_null())) {
        return Err(without_id(
            RpcError::INVALID_REQUEST,
            "`id` must be a string or a number".to_owned(),
        ));
    }
    let invalid = |id: Option<Value>, why| {
        Err((id.unwrap_or_default(), RpcError::new(RpcError::INVALID_REQUEST, why)))
    };
    if message.get("jsonrpc").is_none_or(|version| version != "2.0") {
        return invalid(id, "`jsonrpc` must be \"2.0\"");
    }
    match (message.remove("method"), id, message.remove("result"), message.get("error")) {
        (Some(Value::String(method)), id, ..) => Ok(Incoming::Request(Request {
            id,
            method,
            params: Outline { value: message.remove("params").unwrap_or_default(), texts },
        })),
        (None, Some(id), Some(mut result), None | Some(Value::Null)) => {
            texts.restore(&mut result);
            Ok(Incoming::Response { id, result: Ok(result) })
        }
        (None, Some(id), _, Some(error)) => Ok(Incoming::Response {
            id,
            result: Err(error["message"].as_str().unwrap_or("the host gave an error").to_owned()),
        }),
        (_, id, ..) => invalid(id, "`method` must be a string"),
    }
}

/// Reads only the id. A request that is nested too deeply still has one, and its sender is waiting.
fn id_alone(bytes: &[u8]) -> Value {
    #[derive(serde::Deserialize)]
    struct Identified {
        id: Value,
    }
    serde_json::from_slice(bytes).map(|Identified { id }| id).unwrap_or_default()
}

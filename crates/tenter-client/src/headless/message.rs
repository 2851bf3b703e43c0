//! The messages that Claude Code prints in headless mode, one JSON object a line.

use serde_json::Value;

/// One message from Claude Code.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// A request that waits for [`Headless::answer`](super::Headless::answer).
    Request {
        /// The id to repeat in the answer.
        id: String,
        /// Its `subtype` is `can_use_tool` or `hook_callback`, among others.
        request: Value,
    },
    /// The request with this id needs no answer any more.
    Cancel(String),
    /// The reply to [`Headless::request`](super::Headless::request).
    Reply {
        /// The request's id.
        id: String,
        /// What the client answered, or why it refused.
        reply: Result<Value, String>,
    },
    /// A turn has ended. Among the fields: `is_error`, `result`, `total_cost_usd`.
    Result(Value),
    /// Anything else: `system`, `assistant` and `user` messages.
    Other(Value),
}

impl From<Value> for Message {
    fn from(mut message: Value) -> Self {
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        match message["type"].as_str() {
            Some("control_request") => Self::Request {
                id: text(&message["request_id"]),
                request: message["request"].take(),
            },
            Some("control_cancel_request") => Self::Cancel(text(&message["request_id"])),
            Some("control_response") => {
                let response = &message["response"];
                let reply = if response["subtype"] == "success" {
                    Ok(response["response"].clone())
                } else {
                    Err(text(&response["error"]))
                };
                Self::Reply { id: text(&response["request_id"]), reply }
            }
            Some("result") => Self::Result(message),
            _ => Self::Other(message),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn control_messages_are_told_apart() {
        let request = json!({"type": "control_request", "request_id": "a", "request": {"x": 1}});
        assert_eq!(
            Message::from(request),
            Message::Request { id: "a".into(), request: json!({"x": 1}) }
        );
        let refusal = json!({"type": "control_response",
            "response": {"subtype": "error", "request_id": "b", "error": "no"}});
        assert_eq!(
            Message::from(refusal),
            Message::Reply { id: "b".into(), reply: Err("no".into()) }
        );
        assert_eq!(Message::from(json!([1])), Message::Other(json!([1])));
    }
}

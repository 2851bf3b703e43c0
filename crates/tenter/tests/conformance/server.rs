//! On one port: a case's HTTP endpoints, and a Messages API that gives its scripted verdicts.

use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use tiny_http::{Header, Request, Response};

use crate::world::{entries, text};

pub(crate) struct Server(Arc<tiny_http::Server>);

impl Server {
    pub(crate) fn listen() -> Self {
        Self(Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap()))
    }

    pub(crate) fn port(&self) -> u16 {
        self.0.server_addr().to_ip().unwrap().port()
    }

    pub(crate) fn serve(&mut self, case: Value, marks: PathBuf) {
        let (server, shared) = (Arc::clone(&self.0), Arc::new((case, marks)));
        thread::spawn(move || {
            for request in server.incoming_requests() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || answer(request, &shared.0, &shared.1));
            }
        });
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.unblock();
    }
}

fn answer(mut request: Request, case: &Value, marks: &Path) {
    let mark = |line: &str| {
        let mut file = std::fs::File::options().create(true).append(true).open(marks).unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
    };
    let path = request.url().split('?').next().unwrap().to_owned();
    let response = if path == "/v1/messages" {
        let body: Value = serde_json::from_reader(request.as_reader()).unwrap();
        Response::from_string(verdict(&body, case, mark).to_string())
    } else if case["http"][&path].get("mcp").is_some() {
        mcp(&mut request, &case["http"][&path])
    } else if let Some(target) = case["http"][&path]["moved_to"].as_str() {
        let location = Header::from_bytes("Location", target).unwrap();
        Response::from_string("").with_status_code(307).with_header(location)
    } else if let Some(endpoint) = case["http"].get(&path) {
        let header = |name: &Value| {
            let found = request
                .headers()
                .iter()
                .find(|header| header.field.as_str().as_str().eq_ignore_ascii_case(&text(name)));
            format!(" {}={}", text(name), found.map_or("None", |header| header.value.as_str()))
        };
        mark(&format!(
            "{path}{}",
            endpoint["mark_headers"]
                .as_array()
                .into_iter()
                .flatten()
                .map(header)
                .collect::<String>()
        ));
        thread::sleep(Duration::from_secs_f64(endpoint["delay"].as_f64().unwrap_or(0.0)));
        let response = Response::from_string(endpoint.get("body").map(text).unwrap_or_default());
        let headers = entries(&endpoint["headers"])
            .map(|(name, value)| Header::from_bytes(&**name, text(value)).unwrap());
        headers
            .fold(response, Response::with_header)
            .with_status_code(endpoint["status"].as_u64().unwrap_or(200) as u16)
    } else {
        Response::from_string("{}").with_status_code(404)
    };
    // A caller that timed out has hung up; that is part of some cases.
    _ = request.respond(response);
}

/// An MCP server whose one tool says the endpoint's `mcp`, to a caller with the right `key`.
fn mcp(request: &mut Request, endpoint: &Value) -> Response<Cursor<Vec<u8>>> {
    let key = request.headers().iter().find(|header| header.field.equiv("X-Key"));
    if key.map(|header| header.value.as_str()) != endpoint["key"].as_str() {
        return Response::from_string("{}").with_status_code(401);
    }
    let call: Value = serde_json::from_reader(request.as_reader()).unwrap_or_default();
    let result = match call["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "guard", "version": "1"},
        }),
        Some("tools/call") => {
            json!({"content": [{"type": "text", "text": endpoint["mcp"].to_string()}]})
        }
        Some(_) => return Response::from_string("").with_status_code(202),
        None => return Response::from_string("").with_status_code(405),
    };
    Response::from_string(json!({"jsonrpc": "2.0", "id": call["id"], "result": result}).to_string())
        .with_header(Header::from_bytes("Content-Type", "application/json").unwrap())
}

/// Prompt and agent hooks say `JUDGE_x` in their prompt.
fn verdict(request: &Value, case: &Value, mark: impl Fn(&str)) -> Value {
    let messages = request["messages"].to_string();
    let asked =
        regex::Regex::new("JUDGE_[a-z0-9]+").unwrap().find_iter(&messages).last().unwrap().as_str();
    mark(asked);
    let answer = &case["judge"][asked];
    let mut tools = request["tools"].as_array().into_iter().flatten();
    let block = match tools.find(|tool| tool["input_schema"]["properties"].get("ok").is_some()) {
        Some(tool) if answer.is_object() => {
            json!({"type": "tool_use", "id": "toolu_verdict", "name": tool["name"], "input": answer})
        }
        _ => json!({"type": "text", "text": text(answer)}),
    };
    json!({"role": "assistant", "content": [block], "stop_reason": "end_turn"})
}

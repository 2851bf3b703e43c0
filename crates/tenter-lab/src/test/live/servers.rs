//! A test's stand-ins, as servers on loopback that Claude Code can reach.

use std::collections::BTreeMap;
use std::path::PathBuf;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tenter_client::model::Turn;
use tenter_engine::tools::load::read_text;
use tenter_engine::tools::{Config, Handler, Hook, Source};
use tenter_engine::{Outcome, StandIn};

use super::scenario::Scenario;
use crate::sandbox;
use crate::test::runner::ran;
use crate::test::{Error, Result, Test, stand_in};

/// What answers in place of handlers. `None` is an error.
#[derive(Default)]
pub(super) struct Remotes {
    /// The file that names each URL, the URL, and its reply.
    urls: Vec<(PathBuf, String, Option<String>)>,
    /// By server and tool.
    tools: BTreeMap<String, BTreeMap<String, Option<String>>>,
    /// A part of each model hook's prompt, and its verdict.
    pub(super) verdicts: Vec<(String, Option<String>)>,
    pub(super) needs_real_servers: bool,
}

impl Remotes {
    /// The files in which an `http` hook is to be pointed at loopback.
    pub(super) fn settings_to_rewrite(test: &Test, outcome: &Outcome) -> Vec<PathBuf> {
        let is_redirected = |hook: &&Hook| {
            matches!(hook.handler, Handler::Http(_))
                && stand_in::find(&test.stand_ins, hook).is_some()
        };
        let hooks = ran(outcome).map(|run| &*run.hook).filter(is_redirected);
        hooks.map(|hook| hook.location.file.to_path_buf()).collect()
    }

    /// The error says why a stand-in cannot be given to Claude Code.
    pub(super) fn new(
        test: &Test,
        config: &Config,
        scenario: &Scenario,
        outcome: &Outcome,
    ) -> Result<Self, String> {
        let mut remotes = Self::default();
        for hook in ran(outcome).map(|run| &run.hook) {
            let reply = match stand_in::find(&test.stand_ins, hook) {
                Some(StandIn::Replies(text)) => Some(text),
                Some(StandIn::Crashes) => None,
                Some(StandIn::TimesOut) => {
                    return Err("Claude Code would wait out the whole timeout".to_owned());
                }
                None => {
                    remotes.needs_real_servers |= matches!(hook.handler, Handler::McpTool(_));
                    continue;
                }
            };
            match &hook.handler {
                Handler::Http(http) => {
                    let file = hook.location.file.strip_prefix(&config.places().project);
                    let admits = |url: &str| config.http_policy().admits_url(&hook.source, url);
                    if !admits(&http.url) {
                        continue;
                    }
                    let is_movable =
                        hook.source != Source::Flag && admits("http://127.0.0.1:1/hook/0");
                    match file {
                        Ok(file) if is_movable => {
                            let file = config.places().project.join(file);
                            remotes.urls.push((file, http.url.clone(), reply));
                        }
                        _ => {
                            let url = &http.url;
                            return Err(format!("{url} cannot be redirected to its stand-in"));
                        }
                    }
                }
                Handler::McpTool(mcp) => {
                    remotes
                        .tools
                        .entry(mcp.server.clone())
                        .or_default()
                        .insert(mcp.tool.clone(), reply);
                }
                Handler::Prompt(model) | Handler::Agent(model) => {
                    let pieces =
                        model.prompt.split("$ARGUMENTS").flat_map(|piece| piece.split("\\$"));
                    let longest = pieces.max_by_key(|piece| piece.len()).unwrap_or_default();
                    remotes.verdicts.push((longest.trim().to_owned(), reply));
                }
                _ => {}
            }
        }
        remotes.verdicts.sort_by_key(|(prompt, _)| std::cmp::Reverse(prompt.len()));
        let called = scenario
            .call
            .as_ref()
            .and_then(|(tool, _)| tool.strip_prefix("mcp__")?.split_once("__"));
        if let Some((server, tool)) = called {
            remotes.tools.entry(server.to_owned()).or_default().entry(tool.to_owned()).or_default();
        }
        Ok(remotes)
    }

    pub(super) fn routes(&self) -> Router {
        let mut routes = Router::new();
        for (index, (_, _, reply)) in self.urls.iter().enumerate() {
            let reply = reply.clone();
            let answer = async move || reply.ok_or(StatusCode::INTERNAL_SERVER_ERROR);
            routes = routes.route(&format!("/hook/{index}"), post(answer));
        }
        for (index, tools) in self.tools.values().cloned().enumerate() {
            let answer = async move |Json(request): Json<Value>| serve_mcp(&tools, &request);
            routes = routes.route(&format!("/mcp/{index}"), post(answer));
        }
        routes
    }

    /// Points the sandbox's `http` hooks at `server`, and gives the `--mcp-config` for its MCP
    /// servers.
    pub(super) fn connect(&self, server: &str) -> Result<Value> {
        for (index, (file, url, _)) in self.urls.iter().enumerate() {
            let text = read_text(file).map_err(Error::io(file))?.unwrap_or_default();
            let (old, new) =
                (json!(url).to_string(), json!(format!("{server}/hook/{index}")).to_string());
            if !text.contains(&old) && !text.contains(server) {
                return Err(Error::Other(format!("{url} cannot be redirected to its stand-in")));
            }
            sandbox::write(file, &text.replace(&old, &new)).map_err(Error::io(file))?;
        }
        let entry = |(index, name): (usize, &String)| {
            (name.clone(), json!({"type": "http", "url": format!("{server}/mcp/{index}")}))
        };
        Ok(json!({"mcpServers": Value::from_iter(self.tools.keys().enumerate().map(entry))}))
    }
}

fn serve_mcp(tools: &BTreeMap<String, Option<String>>, request: &Value) -> Response {
    if request["id"].is_null() {
        return StatusCode::ACCEPTED.into_response();
    }
    let params = &request["params"];
    let result = match request["method"].as_str() {
        Some("initialize") => json!({
            "protocolVersion": params["protocolVersion"],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "stand-in", "version": "1"},
        }),
        Some("tools/list") => {
            let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
            json!({"tools": Value::from_iter(tools.keys().map(tool))})
        }
        Some("tools/call") => {
            let reply = params["name"].as_str().and_then(|name| tools.get(name)?.as_deref());
            let text = reply.unwrap_or("its stand-in fails");
            json!({"content": [{"type": "text", "text": text}], "isError": reply.is_none()})
        }
        _ => {
            let error = json!({"code": -32601, "message": "Method not found"});
            return Json(json!({"jsonrpc": "2.0", "id": request["id"], "error": error}))
                .into_response();
        }
    };
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

/// The answer to a request from a `prompt` or `agent` hook; `None` for any other request. A hook
/// with no stand-in belongs to another event than the test's, and gets `ok`.
pub(super) fn judge(verdicts: &[(String, Option<String>)], request: &Value) -> Option<Turn> {
    const CALL: &str = "toolu_verdict";
    let takes_a_verdict = |schema: &Value| schema["properties"]["ok"].is_object();
    let tools = request["tools"].as_array().map_or(&[][..], Vec::as_slice);
    let tool = tools.iter().find(|tool| takes_a_verdict(&tool["input_schema"]));
    if tool.is_none() && !takes_a_verdict(&request["output_config"]["format"]["schema"]) {
        return None;
    }
    let said = request["messages"].to_string();
    let is_asked = |prompt: &str| {
        let quoted = json!(prompt).to_string();
        said.contains(&quoted[1..quoted.len() - 1])
    };
    let verdict = match verdicts.iter().find(|(prompt, _)| is_asked(prompt)) {
        Some((_, reply)) => reply.as_deref().unwrap_or("No verdict."),
        None => r#"{"ok": true}"#,
    };
    let input = serde_json::from_str(verdict).ok().filter(Value::is_object);
    Some(match tool.and_then(|tool| tool["name"].as_str()).zip(input) {
        Some((name, input)) if !said.contains(CALL) => {
            Turn::Call { id: CALL.to_owned(), name: name.to_owned(), input }
        }
        _ => Turn::Text(verdict.to_owned()),
    })
}

//! A board in a scratch folder, with one paired device and one adapter token.

use std::time::Duration;

use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_board::local::{Client, Hook};
use tenter_board::{Board, Device, Listen, Options, Server};
use tokio::task::{JoinHandle, spawn_blocking};

pub(crate) struct Running {
    pub(crate) board: Board,
    pub(crate) url: String,
    pub(crate) device: String,
    pub(crate) adapter: String,
    pub(crate) home: TempDir,
}

impl Running {
    pub(crate) async fn new() -> Self {
        Self::with(Listen::default(), |_| {}).await
    }

    pub(crate) async fn with(listen: Listen, adjust: impl FnOnce(&mut Options)) -> Self {
        let home = tempfile::tempdir().unwrap();
        let mut options = Options::new(home.path());
        adjust(&mut options);
        let board = Board::open(options).unwrap();
        let scheme = if listen.lan.is_some() { "https" } else { "http" };
        let guest = axum::Router::new().route("/guest", axum::routing::get("{}"));
        let server = Server::bind(&board, listen).await.unwrap().mount(guest);
        let url = format!("{scheme}://{}", server.local_addr().unwrap());
        let adapter = board.store().add_adapter(&Device::built_in("test"), "ci").unwrap().1;
        tokio::spawn(server.run());
        let mut running = Self { board, url, device: String::new(), adapter, home };
        running.device = running.pair(&running.board.pairing_code().code).await.token();
        running
    }

    /// `route` is a method and a path.
    pub(crate) fn request(&self, route: &str, token: &str, body: &Value) -> RequestBuilder {
        let pem = std::fs::read(self.board.folder().join("cert.pem")).unwrap_or_default();
        let trusted = reqwest::Certificate::from_pem_bundle(&pem).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only(trusted).build().unwrap();
        let (method, path) = route.split_once(' ').unwrap();
        let request = client.request(method.parse().unwrap(), format!("{}{path}", self.url));
        let request = if token.is_empty() { request } else { request.bearer_auth(token) };
        if body.is_null() { request } else { request.body(body.to_string()) }
    }

    pub(crate) async fn as_device(&self, route: &str, body: Value) -> Reply {
        send(self.request(route, &self.device, &body)).await
    }

    pub(crate) fn as_adapter(&self, route: &str, body: Value) -> JoinHandle<Reply> {
        tokio::spawn(send(self.request(route, &self.adapter, &body)))
    }

    pub(crate) async fn pair(&self, code: &str) -> Reply {
        send(self.request("POST /api/pair", "", &json!({"code": code, "name": "Phone"}))).await
    }

    pub(crate) async fn state(&self) -> Value {
        self.as_device("GET /api/state", Value::Null).await.body
    }

    /// The latest entries of the latest story, oldest first.
    pub(crate) async fn story(&self) -> Vec<Value> {
        let listed = self.as_device("GET /api/history", Value::Null).await.body;
        let key = listed["stories"][0]["story"].as_str().unwrap();
        let story = self.as_device(&format!("GET /api/history/stories/{key}"), Value::Null).await;
        story.body["entries"].as_array().unwrap().iter().rev().cloned().collect()
    }

    /// The open request, once there is one.
    pub(crate) async fn card(&self) -> Value {
        let open = || {
            let requests = self.board.snapshot().requests;
            requests.iter().find(|it| it.sent.is_none()).map(|it| json!(it))
        };
        until(|| open().is_some()).await;
        open().unwrap()
    }

    pub(crate) async fn answer(&self, card: &Value, answer: Value) -> Reply {
        self.as_device(&answer_route(card), json!({"digest": card["digest"], "answer": answer}))
            .await
    }

    /// Forwards a payload, and gives what the hook prints.
    pub(crate) fn hook(
        &self,
        payload: Value,
        variables: &[(&str, &str)],
    ) -> JoinHandle<Option<String>> {
        let variables = variables.iter().map(|&(name, it)| (name.into(), it.into())).collect();
        let hook = Hook { agent: "claude".into(), event: None, variables };
        let client = Client::new(self.home.path());
        spawn_blocking(move || client.forward(hook, payload.to_string().as_bytes()).unwrap())
    }

    pub(crate) async fn stream(&self) -> Response {
        self.request("GET /api/stream", &self.device, &Value::Null).send().await.unwrap()
    }
}

#[derive(Debug)]
pub(crate) struct Reply {
    pub(crate) status: u16,
    pub(crate) body: Value,
}

impl Reply {
    pub(crate) fn refusal(&self) -> (u16, &str) {
        (self.status, self.body["error"].as_str().unwrap_or_default())
    }

    pub(crate) fn token(&self) -> String {
        self.body["token"].as_str().unwrap().to_owned()
    }
}

pub(crate) async fn send(request: RequestBuilder) -> Reply {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let body = serde_json::from_slice(&response.bytes().await.unwrap()).unwrap_or_default();
    Reply { status, body }
}

pub(crate) fn answer_route(card: &Value) -> String {
    format!("POST /api/requests/{}/answer", card["id"].as_str().unwrap())
}

pub(crate) fn event(name: &str) -> Value {
    json!({"session_id": "s", "cwd": "/work/shop", "hook_event_name": name})
}

pub(crate) fn permission(command: &str) -> Value {
    let mut payload = event("PermissionRequest");
    payload["tool_name"] = "Bash".into();
    payload["tool_input"] = json!({"command": command});
    payload
}

/// The limit only ends a test that has failed.
pub(crate) async fn until(mut condition: impl FnMut() -> bool) {
    let wait = async {
        while !condition() {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(60), wait).await.expect("it never happened");
}

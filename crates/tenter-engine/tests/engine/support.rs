//! A scratch project with its own home and managed folder.

use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tenter_engine::{Event, EventKind, Options, Outcome, Trust, blocking::Session};
use tenter_testing::{Scratch, is_running};
pub(crate) use tenter_testing::{command, eventually};

pub(crate) struct Project {
    scratch: Scratch,
    pub(crate) options: Options,
    /// Every notice so far, as JSON.
    notices: Arc<Mutex<Vec<Value>>>,
}

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.scratch
    }
}

impl Project {
    pub(crate) fn new(settings: &Value) -> Self {
        let scratch = Scratch::new(settings);
        let (root, top) = (&scratch.root, scratch.root.parent().unwrap());
        let mut environment = tenter_testing::environment(&top.join("home"));
        if cfg!(unix) {
            environment.push(("PATH", "/usr/bin:/bin:/usr/local/bin".into()));
        }
        let notices = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&notices);
        let options = Options::new(root, Trust::Trusted, environment.into_iter().collect());
        let mut options = options.observe(move |notice| seen.lock().unwrap().push(json!(notice)));
        options.managed_dir = Some(top.join("managed"));
        Self { scratch, options, notices }
    }

    /// A project with these handlers under one event.
    pub(crate) fn with(event: &str, handlers: &[Value]) -> Self {
        Self::new(&hooks(event, handlers))
    }

    pub(crate) fn start(&self) -> Session {
        Session::start(self.options.clone()).unwrap()
    }

    pub(crate) fn fire(&self, event: Event) -> Outcome {
        self.start().dispatch(event).unwrap()
    }

    pub(crate) fn example(&self, kind: EventKind) -> Event {
        Event::example(kind, &self.root)
    }

    pub(crate) fn notices(&self, kind: &str) -> Vec<Value> {
        self.notices
            .lock()
            .unwrap()
            .iter()
            .filter(|notice| notice["notice"].as_str().unwrap().contains(kind))
            .cloned()
            .collect()
    }

    /// Whether any process whose id a hook wrote to `pids` is still running.
    pub(crate) fn has_survivors(&self) -> bool {
        let pids = self.read("pids");
        assert!(!pids.is_empty(), "no process id was written");
        pids.lines().any(is_running)
    }
}

pub(crate) fn hooks(event: &str, handlers: &[Value]) -> Value {
    json!({"hooks": {event: [{"hooks": handlers}]}})
}

pub(crate) fn answering(event: &str, mut fields: Value) -> Value {
    fields["hookEventName"] = event.into();
    printing(&json!({"hookSpecificOutput": fields}))
}

/// A hook in exec form that prints this.
pub(crate) fn printing(answer: &Value) -> Value {
    if cfg!(windows) {
        let args = ["-c", "import sys; print(sys.argv[1], end='')", &answer.to_string()];
        return json!({"type": "command", "command": tenter_testing::python(), "args": args});
    }
    json!({"type": "command", "command": "printf", "args": ["%s", answer.to_string()]})
}

pub(crate) fn bash(command: &str) -> Event {
    Event::tool_call("Bash", json!({"command": command})).unwrap()
}

pub(crate) fn rules(outcome: &Outcome) -> Vec<&str> {
    outcome.findings.iter().map(|finding| finding.rule.as_str()).collect()
}

/// Serves each request on loopback with `answer(headers, body)`; gives the URL.
#[cfg(feature = "http")]
pub(crate) fn serve(
    answer: impl Fn(&str, Value) -> (u16, Value) + Send + Sync + 'static,
) -> String {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let headers: String = request
                .headers()
                .iter()
                .map(|header| format!("{header}\n").to_lowercase())
                .collect();
            let (status, body) =
                answer(&headers, serde_json::from_reader(request.as_reader()).unwrap_or_default());
            let response = tiny_http::Response::from_string(if body.is_null() {
                String::new()
            } else {
                body.to_string()
            });
            let kind = tiny_http::Header::from_bytes("content-type", "application/json").unwrap();
            _ = request.respond(response.with_status_code(status).with_header(kind));
        }
    });
    url
}

//! Just enough of an editor to time `tenter lsp`.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

pub(crate) struct Server {
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Server {
    pub(crate) fn start(mut command: Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let mut server = Self { child, output };
        server.send(json!({"id": 1, "method": "initialize", "params": {"capabilities": {}}}));
        server.receive();
        server.notify("initialized", json!({}));
        server
    }

    /// Adds one blank line after another to a file. Gives the wait for its findings after each.
    pub(crate) fn type_in(&mut self, file: &Path, changes: usize) -> Vec<Duration> {
        let uri = format!("file://{}", file.display());
        let mut text = std::fs::read_to_string(file).unwrap();
        let opened = json!({"uri": uri, "version": 0, "text": text});
        self.notify("textDocument/didOpen", json!({"textDocument": opened}));
        self.wait_for_findings(&uri, 0);
        let change = |version| {
            text.push('\n');
            let document = json!({"uri": uri, "version": version});
            let params = json!({"textDocument": document, "contentChanges": [{"text": text}]});
            let start = Instant::now();
            self.notify("textDocument/didChange", params);
            self.wait_for_findings(&uri, version);
            start.elapsed()
        };
        let times = (1..=changes).map(change).collect();
        self.notify("textDocument/didClose", json!({"textDocument": {"uri": uri}}));
        times
    }

    pub(crate) fn stop(mut self) {
        self.notify("exit", Value::Null);
        self.child.wait_with_output().unwrap();
    }

    fn wait_for_findings(&mut self, uri: &str, version: usize) {
        let is_it = |params: &Value| params["uri"] == uri && params["version"] == version;
        while !is_it(&self.receive()["params"]) {}
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({"method": method, "params": params}));
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        self.child.stdin.as_mut().unwrap().write_all(framed.as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert!(self.output.read_line(&mut header).unwrap() > 0, "the server has ended");
        }
        let length = header.trim().trim_start_matches("Content-Length: ").parse().unwrap();
        let mut body = vec![0; length];
        self.output.read_exact(&mut body).unwrap();
        serde_json::from_slice(&body).unwrap()
    }
}

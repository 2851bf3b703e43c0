//! Running Claude Code without a terminal, over its `stream-json` protocol.
//!
//! The caller is the host: it sends prompts, reads [`Message`]s, and answers the requests for
//! permission. Scheduled tasks and `tenter test --live` both use this.

mod message;

use std::fs::File;
use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use serde_json::{Value, json};
use tenter_system::child::{self, Child, Launch, Output, Started};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::task::TaskTracker;

pub use self::message::Message;

const FLAGS: [&str; 8] = [
    "-p",
    "--input-format",
    "stream-json",
    "--output-format",
    "stream-json",
    "--verbose",
    "--permission-prompt-tool",
    "stdio",
];
/// How much of the end of the client's stderr is kept.
const STDERR_BYTES: usize = 8192;
/// How long the client has to end its hooks and tools after it is told to stop.
const GRACE: Duration = Duration::from_secs(5);

/// A running client. Dropping it ends the client and all that it started; [`Headless::end`] gives
/// them longer to tidy up.
pub struct Headless {
    child: Child,
    /// Lines to write. A separate task writes them, so that a client that prints before it reads
    /// cannot cause a deadlock.
    outbox: mpsc::UnboundedSender<String>,
    lines: Split<BufReader<Output>>,
    stderr: JoinHandle<Vec<u8>>,
    requests: u64,
}

/// How the client ended.
#[derive(Debug)]
pub struct Ended {
    /// Its exit status.
    pub status: ExitStatus,
    /// The end of its stderr.
    pub stderr: String,
}

impl Headless {
    /// Starts the client. `command` brings the program, the folder, other flags and the whole
    /// environment: nothing is inherited. With a `lease`, the client cannot outlive this process,
    /// and the lease stays locked until the client has gone.
    pub fn start(mut command: Command, lease: Option<&File>) -> io::Result<Self> {
        let command = command.args(FLAGS).as_std();
        let folder = match command.get_current_dir() {
            Some(folder) => folder.to_owned(),
            None => std::env::current_dir()?,
        };
        let variables: Vec<_> =
            command.get_envs().filter_map(|(name, value)| Some((name, value?))).collect();
        let path = variables.iter().find(|(name, _)| *name == "PATH").map(|(_, value)| value);
        let file = which::which_in(command.get_program(), path, &folder)
            .map_err(|_| io::Error::new(io::ErrorKind::NotFound, "there is no such program"))?;
        let launch = Launch {
            file: &file,
            name: command.get_program(),
            arguments: command.get_args().collect(),
            variables,
            folder: &folder,
            lease,
        };
        let Started { child, mut stdin, stdout, mut stderr } =
            child::start(&launch, &TaskTracker::new())?;
        let (outbox, mut unsent) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(line) = unsent.recv().await {
                stdin.write_all(line.as_bytes()).await?;
            }
            stdin.shutdown().await
        });
        let stderr = tokio::spawn(async move {
            let mut kept = Vec::new();
            while stderr.read_buf(&mut kept).await.is_ok_and(|count| count > 0) {
                kept.drain(..kept.len().saturating_sub(STDERR_BYTES));
            }
            kept
        });
        Ok(Self { child, outbox, lines: BufReader::new(stdout).split(b'\n'), stderr, requests: 0 })
    }

    /// The client's process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Sends a prompt. Its turn ends with a [`Message::Result`].
    pub fn prompt(&self, text: &str) {
        self.send(&json!({"type": "user", "message": {"role": "user", "content": text}}));
    }

    /// Sends a control request, such as `initialize`, and returns the id of its [`Message::Reply`].
    pub fn request(&mut self, request: &Value) -> String {
        self.requests += 1;
        let id = format!("tenter-{}", self.requests);
        self.send(&json!({"type": "control_request", "request_id": id, "request": request}));
        id
    }

    /// Answers a [`Message::Request`].
    pub fn answer(&self, id: &str, answer: &Value) {
        let response = json!({"subtype": "success", "request_id": id, "response": answer});
        self.send(&json!({"type": "control_response", "response": response}));
    }

    /// Answers a [`Message::Request`] with an error.
    pub fn refuse(&self, id: &str, why: &str) {
        let response = json!({"subtype": "error", "request_id": id, "error": why});
        self.send(&json!({"type": "control_response", "response": response}));
    }

    fn send(&self, message: &Value) {
        // If the client has exited, `next` reports that.
        _ = self.outbox.send(format!("{message}\n"));
    }

    /// The next message, or none once the client has closed its output. This is cancel-safe.
    pub async fn next(&mut self) -> io::Result<Option<Message>> {
        while let Some(line) = self.lines.next_segment().await? {
            // A wrapper script may print a banner.
            if let Ok(message) = tenter_base::parse_json(&line) {
                return Ok(Some(message.into()));
            }
        }
        Ok(None)
    }

    /// Closes the client's input, which cancels any waiting request, and gives it `patience` to
    /// exit. After that, it and its children are told to stop, and finally killed.
    pub async fn end(self, patience: Duration) -> io::Result<Ended> {
        let Self { mut child, outbox, mut lines, stderr, .. } = self;
        let drain =
            tokio::spawn(async move { while let Ok(Some(_)) = lines.next_segment().await {} });
        // The writing task closes the input when it next runs. With no patience, the signal arrives
        // first.
        drop(outbox);
        if !patience.is_zero() {
            _ = tokio::time::timeout(patience, child.exited()).await;
        }
        let status = child.end(GRACE).await?;
        drain.abort();
        // A process that the client left behind may hold its stderr open.
        let stderr = tokio::time::timeout(Duration::from_millis(200), stderr).await;
        let stderr = stderr.ok().and_then(Result::ok).unwrap_or_default();
        Ok(Ended { status, stderr: String::from_utf8_lossy(&stderr).trim().to_owned() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn start(script: &str) -> Headless {
        let mut command = Command::new(tenter_testing::shell());
        command.envs(tenter_testing::bare_environment()).args(["-c", script, "client"]);
        Headless::start(command, None).unwrap()
    }

    #[tokio::test]
    async fn messages_go_both_ways_and_a_banner_is_passed_over() {
        let mut client = start("echo welcome; echo oops >&2; exec cat");
        let id = client.request(&json!({"subtype": "initialize"}));
        let echoed = Message::Request { id, request: json!({"subtype": "initialize"}) };
        assert_eq!(client.next().await.unwrap(), Some(echoed));
        let ended = client.end(Duration::from_secs(60)).await.unwrap();
        assert_eq!((ended.status.code(), &*ended.stderr), (Some(0), "oops"));
    }

    #[tokio::test]
    async fn a_client_that_does_not_exit_is_stopped() {
        let ended = start("exec sleep 600").end(Duration::from_millis(10)).await.unwrap();
        assert!(!ended.status.success());
    }
}

//! The client with no terminal, and with its caller as the host that answers its prompts.

mod message;

use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Split};
use tokio::process::{Child, ChildStdout, Command};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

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

/// A running client. Dropping it kills the client; [`Headless::end`] lets it tidy up first.
pub struct Headless {
    child: Child,
    /// Writing is a task of its own, so that a client that prints before it reads cannot jam.
    outbox: mpsc::UnboundedSender<String>,
    lines: Split<BufReader<ChildStdout>>,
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
    /// Starts the client. `command` brings the program, directory, environment and other flags.
    pub fn start(mut command: Command) -> io::Result<Self> {
        command.args(FLAGS).kill_on_drop(true);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn()?;
        let (Some(mut stdin), Some(stdout), Some(mut stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("the client has no standard streams"));
        };
        let (outbox, mut unsent) = mpsc::unbounded_channel::<String>();
        tokio::spawn(async move {
            while let Some(line) = unsent.recv().await {
                stdin.write_all(line.as_bytes()).await?;
            }
            io::Result::Ok(())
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

    /// The client's process id, while it runs.
    pub fn id(&self) -> Option<u32> {
        self.child.id()
    }

    /// Sends a prompt. Its turn ends with a [`Message::Result`].
    pub fn prompt(&self, text: &str) {
        self.send(&json!({"type": "user", "message": {"role": "user", "content": text}}));
    }

    /// Sends a control request, such as `initialize`, and gives the id of its [`Message::Reply`].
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
        // A client that has gone shows as the end of its messages.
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

    /// Closes the client's input and gives it `patience` to exit. Then it is told to stop, and
    /// at last killed. Closing cancels any prompt that waits.
    pub async fn end(self, patience: Duration) -> io::Result<Ended> {
        let Self { mut child, outbox, mut lines, stderr, .. } = self;
        if patience.is_zero() {
            terminate(&child);
        }
        drop(outbox);
        let drain =
            tokio::spawn(async move { while let Ok(Some(_)) = lines.next_segment().await {} });
        if !patience.is_zero() && tokio::time::timeout(patience, child.wait()).await.is_err() {
            terminate(&child);
        }
        if tokio::time::timeout(GRACE, child.wait()).await.is_err() {
            child.start_kill()?;
        }
        let status = child.wait().await?;
        drain.abort();
        // A process that the client left behind may hold its stderr open.
        let stderr = tokio::time::timeout(Duration::from_millis(200), stderr).await;
        let stderr = stderr.ok().and_then(Result::ok).unwrap_or_default();
        Ok(Ended { status, stderr: String::from_utf8_lossy(&stderr).trim().to_owned() })
    }

    /// Kills the client at once, with its input still open, so that it can act on nothing more.
    pub async fn kill(mut self) -> io::Result<()> {
        self.child.kill().await
    }
}

#[cfg(unix)]
fn terminate(child: &Child) {
    use rustix::process::{Pid, Signal, kill_process_group};
    if let Some(group) = child.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
        _ = kill_process_group(group, Signal::TERM);
    }
}

#[cfg(not(unix))]
fn terminate(_: &Child) {}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn start(script: &str) -> Headless {
        let mut command = Command::new("/bin/sh");
        command.env_clear().args(["-c", script, "client"]);
        Headless::start(command).unwrap()
    }

    #[tokio::test]
    async fn messages_go_both_ways_and_a_banner_is_passed_over() {
        let mut client = start("echo welcome; echo oops >&2; exec /bin/cat");
        let id = client.request(&json!({"subtype": "initialize"}));
        let echoed = Message::Request { id, request: json!({"subtype": "initialize"}) };
        assert_eq!(client.next().await.unwrap(), Some(echoed));
        let ended = client.end(Duration::from_secs(60)).await.unwrap();
        assert_eq!((ended.status.code(), &*ended.stderr), (Some(0), "oops"));
    }

    #[tokio::test]
    async fn a_client_that_does_not_exit_is_stopped() {
        let ended = start("exec /bin/sleep 600").end(Duration::from_millis(10)).await.unwrap();
        assert_eq!(ended.status.code(), None);
    }
}

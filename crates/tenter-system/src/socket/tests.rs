use std::io::ErrorKind;
use std::sync::mpsc;

use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use super::*;

const LONG: Duration = Duration::from_secs(30);

/// The path is longer than any system lets a socket's be.
fn place() -> (TempDir, PathBuf) {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path().join("a long näme ".repeat(9) + "ends");
    crate::files::keep_private(&folder).unwrap();
    (scratch, folder.join("socket"))
}

fn is_line(bytes: &[u8]) -> bool {
    bytes.ends_with(b"\n")
}

#[tokio::test]
async fn messages_arrive_in_order_after_their_callers_have_gone() {
    let (_scratch, path) = place();
    let (heard, messages) = mpsc::channel();
    let serve = move |message: &[u8], _| heard.send(message.to_vec()).unwrap();
    let _listener = Listener::start(&path, is_line, serve).unwrap();
    // Every tenth is more than the socket holds at once.
    let line = |n: usize| format!("{n}{}\n", " ".repeat(n.is_multiple_of(10) as usize * 3_000_000));
    for number in 0..50 {
        Connection::open(&path, line(number).as_bytes()).unwrap().leave();
    }
    for number in 0..50 {
        assert!(messages.recv_timeout(LONG).unwrap() == line(number).as_bytes(), "{number}");
    }
}

#[tokio::test]
async fn a_caller_is_named_and_gets_its_reply() {
    let (_scratch, path) = place();
    let serve = |_: &[u8], mut caller: Caller| {
        let reply = format!("{}\n", caller.pid.unwrap());
        tokio::spawn(async move { caller.stream.write_all(reply.as_bytes()).await });
    };
    let _listener = Listener::start(&path, is_line, serve).unwrap();
    let ask = move || {
        let (mut connection, mut reply) = (Connection::open(&path, b"who\n").unwrap(), Vec::new());
        while connection.receive(&mut reply, LONG).is_ok() {}
        reply
    };
    let reply = tokio::task::spawn_blocking(ask).await.unwrap();
    assert_eq!(reply, format!("{}\n", std::process::id()).as_bytes());
}

#[tokio::test]
async fn silence_and_absence_are_told_apart() {
    let (_scratch, path) = place();
    let mut kept = Vec::new();
    let listener = Listener::start(&path, is_line, move |_, caller| kept.push(caller)).unwrap();
    let mut connection = Connection::open(&path, b"hello\n").unwrap();
    let silence = connection.receive(&mut Vec::new(), Duration::from_millis(50));
    assert_eq!(silence.unwrap_err().kind(), ErrorKind::TimedOut);
    drop(listener);
    assert_eq!(Connection::open(&path, b"hello\n").err().unwrap().kind(), ErrorKind::NotFound);
}

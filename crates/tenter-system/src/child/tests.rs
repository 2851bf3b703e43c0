use std::ffi::OsString;

use tenter_testing::{eventually, python};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

use super::*;
use crate::process::Process;

/// Starts a process that leaves the group, prints its id, and waits for the end of its own input.
const STARTS_ANOTHER: &str = "
import subprocess, sys
sleep = [sys.executable, '-c', 'import time; time.sleep(60)']
print(subprocess.Popen(sleep, start_new_session=True).pid, flush=True)
sys.stdin.read()
";

fn run(code: &str, lease: Option<&File>, cleanup: &TaskTracker) -> Started {
    let variables: Vec<(&str, OsString)> = tenter_testing::bare_environment();
    let python = python();
    let launch = Launch {
        file: &python,
        name: python.as_os_str(),
        arguments: vec!["-c".as_ref(), code.as_ref()],
        variables: variables.iter().map(|(name, value)| (name.as_ref(), &**value)).collect(),
        folder: &std::env::temp_dir(),
        lease,
    };
    start(&launch, cleanup).unwrap()
}

async fn grandchild(stdout: &mut Output) -> Process {
    let mut line = String::new();
    BufReader::new(stdout).read_line(&mut line).await.unwrap();
    Process::find(line.trim().parse().unwrap()).unwrap()
}

#[tokio::test]
async fn the_streams_and_the_status_come_through() {
    let code = "import sys; print(input(), end=''); sys.stderr.write('oops'); sys.exit(3)";
    let mut started = run(code, None, &TaskTracker::new());
    started.stdin.write_all(b"hello\n").await.unwrap();
    let (mut output, mut errors) = (String::new(), String::new());
    started.stdout.read_to_string(&mut output).await.unwrap();
    started.stderr.read_to_string(&mut errors).await.unwrap();
    let status = started.child.exited().await.unwrap();
    assert_eq!((&*output, &*errors, status.code()), ("hello", "oops", Some(3)));
}

#[tokio::test]
async fn dropping_a_child_ends_what_it_started() {
    let cleanup = TaskTracker::new();
    let mut started = run(STARTS_ANOTHER, None, &cleanup);
    let other = grandchild(&mut started.stdout).await;
    drop(started.child);
    cleanup.close();
    cleanup.wait().await;
    eventually(|| !other.is_alive());
}

#[tokio::test]
async fn a_lease_is_free_once_its_child_has_been_ended() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let lease = file.reopen().unwrap();
    lease.lock().unwrap();
    let mut started = run(STARTS_ANOTHER, Some(&lease), &TaskTracker::new());
    let other = grandchild(&mut started.stdout).await;
    assert!(!started.child.end(Duration::from_secs(30)).await.unwrap().success());
    drop(lease);
    eventually(|| !other.is_alive() && file.as_file().try_lock().is_ok());
}

#[tokio::test]
async fn a_shell_gets_a_line_that_has_quotes_and_no_space() {
    let (shell, variables) = (tenter_testing::shell(), tenter_testing::bare_environment());
    let launch = Launch {
        file: &shell,
        name: shell.as_os_str(),
        arguments: vec!["-c".as_ref(), r#""exit"${IFS}"7""#.as_ref()],
        variables: variables.iter().map(|(name, value)| (name.as_ref(), &**value)).collect(),
        folder: &std::env::temp_dir(),
        lease: None,
    };
    let mut started = start(&launch, &TaskTracker::new()).unwrap();
    assert_eq!(started.child.exited().await.unwrap().code(), Some(7));
}

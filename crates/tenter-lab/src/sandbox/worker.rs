//! The process inside a container. It answers requests until its input ends.

use std::io::{self, Write};
use std::process::ExitCode;

use tenter_engine::{CancellationToken, Environment};
use tenter_system::contain::{self, Inside};
use tokio::sync::mpsc;

use super::Host;
use crate::{Error, Result};

/// Does a container's work if this process was started as one, and then gives its exit status.
///
/// Call it first in `main`, before any thread is started.
pub fn serve_if_contained() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next()? != contain::VERB {
        return None;
    }
    let entered = contain::enter(&arguments.next()?).map_err(Error::other);
    match entered.and_then(|inside| inside.map_or(Ok(()), serve)) {
        Ok(()) => Some(ExitCode::SUCCESS),
        Err(error) => {
            _ = writeln!(io::stderr(), "{error}");
            Some(ExitCode::FAILURE)
        }
    }
}

fn serve(inside: Inside) -> Result<()> {
    let input_ended = CancellationToken::new();
    let mut host = Host::new(Environment::inherit(), inside.loopback_port, input_ended.clone())?;
    say(&serde_json::json!(host.own_folder()).to_string())?;

    // The input is read even while a hook runs, since its end means that the hook must stop.
    let (sender, mut lines) = mpsc::unbounded_channel();
    let on_end = input_ended.drop_guard();
    std::thread::spawn(move || {
        let _on_end = on_end;
        io::stdin().lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(Error::other)?.block_on(async {
        let answering = async {
            while let Some(line) = lines.recv().await {
                let request = serde_json::from_str(&line).map_err(Error::other)?;
                say(&host.answer(request).await)?;
            }
            Ok(())
        };
        let answered = answering.await;
        host.close().await;
        answered
    })
}

fn say(line: &str) -> Result<()> {
    writeln!(io::stdout(), "{line}").map_err(Error::other)
}

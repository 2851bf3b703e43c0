//! `tenter rpc` connects the server in [`tenter_rpc`] to standard input and output.

use std::{io, thread};

use anyhow::Result;
use tenter_engine::Trust;
use tenter_rpc::Line;
use tokio::sync::mpsc;

use crate::Exit;
use crate::args::ConfigArgs;
use crate::input::Reader;

#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"jsonrpc":"2.0","id":1,"method":"dispatch","params":{"event":{"hook_event_name":"Stop"}}}'|
    tenter rpc"#)]
pub(crate) struct Args {
    /// Do not trust the project: run no configured hook, and ignore its allow rules
    #[arg(long)]
    untrusted: bool,
    /// The model to ask when the first one refuses a prompt or agent hook's request
    #[arg(long, value_name = "MODEL")]
    refusal_fallback: Option<String>,
    /// Keep the waiting interpreters of `tenter warm` hooks in this process
    #[arg(long)]
    warm: bool,
    #[command(flatten)]
    config: ConfigArgs,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let runtime = crate::runtime()?;
    let exit = runtime.block_on(serve(args));
    runtime.shutdown_background();
    exit
}

async fn serve(args: &Args) -> Result<Exit> {
    let interruption = tenter_system::own::interruption()?;
    let input = read_lines()?;
    let mut options = args.config.client_options()?;
    options.refusal_fallback.clone_from(&args.refusal_fallback);
    options.warm = args.warm;
    if args.untrusted {
        options.trust = Trust::Untrusted;
    }
    match tenter_rpc::serve(options, input, io::stdout(), interruption).await? {
        Some(signal) => Ok(Exit::Interrupted(signal)),
        None => Ok(Exit::Success),
    }
}

/// Reads standard input on its own thread, so that a slow host never delays a hook's timeout.
fn read_lines() -> io::Result<mpsc::Receiver<Line>> {
    let (sender, lines) = mpsc::channel(1);
    thread::Builder::new().name("stdin".into()).spawn(move || {
        let mut stdin = Reader::new(io::stdin().lock());
        while let Ok(Some(line)) = stdin.line() {
            if sender.blocking_send(line).is_err() {
                return;
            }
        }
    })?;
    Ok(lines)
}

//! `tenter lsp` runs the language server in [`tenter_lsp`] on standard input and output.

use anyhow::Result;
use tenter_lsp::Connection;

use crate::Exit;
use crate::args::ConfigArgs;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Changes nothing: some editors always pass it
    #[arg(long, hide = true)]
    stdio: bool,
    #[command(flatten)]
    config: ConfigArgs,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let options = args.config.options()?;
    let follows_editor = options.project.as_os_str() == ".";
    let (connection, threads) = Connection::stdio();
    let was_shut_down = tenter_lsp::serve(&connection, options, follows_editor)?;
    drop(connection);
    threads.join()?;
    Ok(if was_shut_down { Exit::Success } else { Exit::Failure })
}

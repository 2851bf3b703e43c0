//! `tenter completions` prints a shell's completion script, generated from the argument
//! definitions.

use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Command, CommandFactory, ValueHint};
use clap_complete::Shell;
use tenter_engine::{EventKind, PermissionMode};

use crate::{Cli, Exit, render};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  eval \"$(tenter completions bash)\"    # in ~/.bashrc
  source <(tenter completions zsh)     # in ~/.zshrc, after compinit
  tenter completions fish > ~/.config/fish/completions/tenter.fish")]
pub(crate) struct Args {
    /// The shell to write it for
    shell: Shell,
}

pub(crate) fn execute(args: &Args) -> Result<Exit> {
    let mut command = Cli::command();
    // A subcommand has no arguments until it is built.
    command.build();
    render::print(|out| {
        clap_complete::generate(args.shell, &mut with_values(command), "tenter", out);
        Ok(())
    })?;
    Ok(Exit::Success)
}

fn with_values(command: Command) -> Command {
    command.mut_args(offer_values).mut_subcommands(with_values)
}

/// Events and modes have parsers of their own, which suggest the nearest name but list none.
fn offer_values(arg: Arg) -> Arg {
    let value = arg.get_value_names().and_then(<[_]>::first).map(|name| name.as_str());
    match (arg.get_long(), value) {
        (Some("event"), _) => {
            arg.value_parser(PossibleValuesParser::new(EventKind::ALL.iter().map(|own| own.name())))
        }
        (Some("permission-mode"), _) => {
            arg.value_parser(PermissionMode::ALL.map(PermissionMode::as_str))
        }
        (_, Some("DIR")) => arg.value_hint(ValueHint::DirPath),
        // Without this hint, bash splits a name at its spaces.
        (_, Some("FILE" | "FILE|JSON" | "PATH")) => arg.value_hint(ValueHint::FilePath),
        _ => arg,
    }
}

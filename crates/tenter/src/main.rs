//! The `tenter` command: arguments in, rendering out.

mod args;
mod browser;
mod commands;
mod forwarder;
mod history;
mod input;
mod installed;
mod inventory;
mod isolation;
mod render;
mod rpc;
mod state;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Claude Code's hook system, without a model or a token.
///
/// Exit status: 0 if all is well, 1 if the answer is no, 2 if Tenter could not do the job.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Fire one event, and show the verdict, each hook's part, and who hears what
    Run(commands::run::Args),
    /// Say why each hook would or would not fire, without running any
    Explain(commands::explain::Args),
    /// Browse every configured hook: its source, timeout and findings, and why it is off
    Hooks(commands::hooks::Args),
    /// Find the silent faults in hooks and in the scripts that they name, without running any
    Check(commands::check::Args),
    /// Show what each hook did in real sessions, and what went wrong, without running any
    Log(commands::log::Args),
    /// Give those findings in an editor, as a language server on standard input and output
    Lsp(commands::lsp::Args),
    /// Run the project's hook tests: on the engine, under faults, or on Claude Code itself
    Test(commands::test::Args),
    /// Put past sessions' tool calls through the configuration, and list the verdicts that change
    Replay(commands::replay::Args),
    /// Time the hooks, weigh them by past sessions, and offer changes that make them faster
    Profile(commands::profile::Args),
    /// Keep Python and Node ready for hooks: all of them with --on, or the one that follows
    Warm(commands::warm::Args),
    /// Serve the engine as JSON-RPC on standard input and output
    Rpc(rpc::Args),
    /// Watch, approve and answer every agent from a phone, a browser or a keypad
    Board(commands::board::Args),
    /// Install the hooks that show an agent on the board; check or undo them
    Connect(commands::connect::Args),
    /// Hand a hook's payload to the board. Agents run this
    Hook(commands::hook::Args),
    /// Run Claude Code on a schedule, with its prompts on the board
    Task(commands::task::Args),
    /// See what moved in the documentation, and which of your hooks it touches
    Drift(commands::drift::Args),
    /// Print the script that completes Tenter's commands in a shell
    Completions(commands::completions::Args),
}

/// How a command ends.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Yes,
    No,
    CouldNot,
    /// By this signal.
    Interrupted(u8),
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    if let Some(status) = commands::warm::intercept(&arguments) {
        return status;
    }
    if commands::hook::intercept(&arguments) {
        return ExitCode::SUCCESS;
    }
    tenter_system::own::allow_many_files();
    if let Some(status) = tenter_lab::sandbox::serve_if_contained() {
        return status;
    }
    let ended = match Cli::parse().command {
        Command::Run(args) => commands::run::execute(&args),
        Command::Explain(args) => commands::explain::execute(&args),
        Command::Hooks(args) => commands::hooks::execute(&args),
        Command::Check(args) => commands::check::execute(&args),
        Command::Log(args) => commands::log::execute(&args),
        Command::Lsp(args) => commands::lsp::execute(&args),
        Command::Test(args) => commands::test::execute(&args),
        Command::Profile(args) => commands::profile::execute(&args),
        Command::Replay(args) => commands::replay::execute(&args),
        Command::Warm(args) => commands::warm::execute(&args),
        Command::Rpc(args) => rpc::execute(&args),
        Command::Board(args) => commands::board::execute(&args),
        Command::Connect(args) => commands::connect::execute(&args),
        Command::Task(args) => commands::task::execute(&args),
        Command::Hook(_) => Ok(Exit::Yes),
        Command::Drift(args) => commands::drift::execute(&args),
        Command::Completions(args) => commands::completions::execute(&args),
    };
    let exit = ended.unwrap_or_else(|error| {
        report(&error);
        Exit::CouldNot
    });
    ExitCode::from(match exit {
        Exit::Yes => 0,
        Exit::No => 1,
        Exit::CouldNot => 2,
        Exit::Interrupted(signal) => 128 + signal,
    })
}

fn report(error: &anyhow::Error) {
    let (red, message) = (render::style::BAD, format!("{error:#}"));
    // If stderr is gone too, the exit status is all that is left.
    _ = writeln!(anstream::stderr(), "{red}error:{red:#} {}", render::Plain(&message));
}

/// Everything that a command runs shares one thread: hooks are processes, and waiting is the work.
fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

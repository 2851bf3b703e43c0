//! The `tenter` command. It parses arguments, calls the other crates, and prints their results.
//!
//! | Module | Contents |
//! |-|-|
//! | `commands` | Each subcommand's arguments and its `execute` function |
//! | `args`, `history`, `isolation` | Arguments that several subcommands share |
//! | `render` | The text reports, and the escaping of untrusted text |
//! | `browser` | The full-screen view of `tenter hooks` |
//! | `forwarder`, `state` | Code that is shared with the small `tenter-hot` program |

mod args;
mod browser;
mod commands;
mod forwarder;
mod history;
mod input;
mod installed;
mod isolation;
mod render;
mod state;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Run, check, test and speed up Claude Code hooks, without calling a model.
///
/// Exit status: 0 on success; 1 if an event is blocked, a check has findings or a test fails; 2 if
/// Tenter could not do the job.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Run the hooks for one event, and show the verdict and each hook's answer
    Run(commands::run::Args),
    /// Say why each hook would or would not fire, without running any
    Explain(commands::explain::Args),
    /// Browse every configured hook: its source, timeout and findings, and why it is off
    Hooks(commands::hooks::Args),
    /// Find mistakes in hooks and their scripts, without running any
    Check(commands::check::Args),
    /// Show what each hook did in real sessions, and what went wrong, without running any
    Log(commands::log::Args),
    /// Show the findings of `check` in an editor, as a language server
    Lsp(commands::lsp::Args),
    /// Run the project's hook tests, optionally under faults or on Claude Code itself
    Test(commands::test::Args),
    /// Replay past sessions' tool calls, and list the verdicts that would now differ
    Replay(commands::replay::Args),
    /// Measure how much time the hooks cost, and offer changes that make them faster
    Profile(commands::profile::Args),
    /// Speed hooks up by starting their interpreters in advance
    Warm(commands::warm::Args),
    /// Serve the engine as JSON-RPC on standard input and output
    Rpc(commands::rpc::Args),
    /// Watch, approve and answer every agent from a phone, a browser or a keypad
    Board(commands::board::Args),
    /// Install the hooks that show an agent on the board; check or undo them
    Connect(commands::connect::Args),
    /// Send a hook event to the board. Agents run this command
    Hook(commands::hook::Args),
    /// Run Claude Code on a schedule, with its permission prompts on the board
    Task(commands::task::Args),
    /// See what changed in Claude Code's documentation, and which of your hooks it affects
    Drift(commands::drift::Args),
    /// Print the script that completes Tenter's commands in a shell
    Completions(commands::completions::Args),
}

/// How a command ends, which decides the exit status.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Success,
    /// The command did its job and the result is bad, such as a blocked event or a failed test.
    Failure,
    /// Tenter could not do the job.
    Error,
    /// The signal with this number stopped the command.
    Interrupted(u8),
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    // `warm` and `hook` run inside an agent's hooks, where clap's status 2 would block a tool call.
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
        Command::Rpc(args) => commands::rpc::execute(&args),
        Command::Board(args) => commands::board::execute(&args),
        Command::Connect(args) => commands::connect::execute(&args),
        Command::Task(args) => commands::task::execute(&args),
        Command::Hook(_) => Ok(Exit::Success),
        Command::Drift(args) => commands::drift::execute(&args),
        Command::Completions(args) => commands::completions::execute(&args),
    };
    let exit = ended.unwrap_or_else(|error| {
        print_error(&error);
        Exit::Error
    });
    ExitCode::from(match exit {
        Exit::Success => 0,
        Exit::Failure => 1,
        Exit::Error => 2,
        Exit::Interrupted(signal) => 128 + signal,
    })
}

fn print_error(error: &anyhow::Error) {
    let red = render::style::BAD;
    let message = format!("{error:#}");
    // If stderr is gone too, the exit status is all that is left.
    _ = writeln!(anstream::stderr(), "{red}error:{red:#} {}", render::Escaped(&message));
}

/// One thread is enough, because hooks are separate processes and Tenter mostly waits for them.
fn runtime() -> io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

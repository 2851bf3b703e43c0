//! `tenter board` with no subcommand runs the server, the keypad and the scheduled tasks.

use std::io::ErrorKind;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use tenter_board::{Board, Error, Listen, Options, Server, demo, keypad, started_by_agent};
use tenter_engine::Environment;
use tenter_tasks::{Programs, Runner, Tasks};

use super::terminal;
use crate::Exit;

#[derive(clap::Args)]
#[group(skip)]
pub(super) struct Args {
    /// The port; 0 for any that is free
    #[arg(long, value_name = "N", default_value_t = 7707)]
    port: u16,
    /// Add made-up sessions, marked as such
    #[arg(long)]
    demo: bool,
    /// Listen beyond loopback, with TLS: on every IPv4 address, or on this one
    #[arg(long, value_name = "ADDRESS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "0.0.0.0")]
    lan: Option<IpAddr>,
    /// Your own certificate chain, in PEM [default: one that the board signs itself]
    #[arg(long, value_name = "FILE", requires_all = ["key", "lan"])]
    cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    /// A host name for the board: your certificate's, or that of a TLS proxy in front of it
    #[arg(long, value_name = "NAME")]
    host: Vec<String>,
    /// How long a request may keep an agent's own prompt hidden while the board is open
    #[arg(long, value_name = "SECONDS", default_value_t = 90)]
    hold: u16,
    /// How long the audit log keeps an entry
    #[arg(long, value_name = "DAYS", default_value_t = 90)]
    keep_days: u16,
    /// How long session history is kept; 0 erases it, and writes no more to disk
    #[arg(long, value_name = "DAYS", default_value_t = 30)]
    history_days: u16,
    /// Send notifications to this push service too, such as one that you run yourself
    #[arg(long, value_name = "ORIGIN", value_parser = origin)]
    push_service: Vec<String>,
    /// Do not use an MX Creative Keypad, even if one is plugged in
    #[arg(long)]
    no_keypad: bool,
    /// The Claude Code program that scheduled tasks run [default: claude, on PATH]
    #[arg(long, value_name = "PATH", env = "TENTER_CLIENT", hide_env_values = true)]
    client: Option<PathBuf>,
}

pub(super) fn execute(args: &Args, state_dir: &Path, environment: &Environment) -> Result<Exit> {
    // This process holds access tokens, so other processes must not be able to read its memory.
    tenter_system::own::shield_memory();
    let mut options = Options::new(state_dir);
    options.hold = Duration::from_secs(args.hold.into());
    options.retention = Duration::from_hours(u64::from(args.keep_days) * 24);
    options.history_retention = Duration::from_hours(u64::from(args.history_days) * 24);
    options.managed_dir = environment.get_os("TENTER_MANAGED_DIR").map(PathBuf::from);
    options.push_services.clone_from(&args.push_service);
    let usual = || Some(environment.home()?.join(".claude"));
    options.config_dir = environment.get_os("CLAUDE_CONFIG_DIR").map(PathBuf::from).or_else(usual);
    let client = args.client.as_deref().unwrap_or(Path::new("claude"));
    options.claude =
        which::which_in(client, environment.get_os("PATH"), std::env::current_dir()?).ok();
    let programs = Programs {
        client: options.claude.clone().unwrap_or_else(|| client.to_owned()),
        tenter: std::env::current_exe()?,
    };
    let is_under_agent = started_by_agent(environment, options.config_dir.as_deref());
    let listen = Listen {
        port: args.port,
        lan: args.lan,
        certificate: args.cert.clone().zip(args.key.clone()),
        hosts: args.host.clone(),
    };

    let board = Board::open(options)?;
    let runtime = crate::runtime()?;
    let ended = runtime.block_on(async {
        let interruption = tenter_system::own::interruption()?;
        let server = Server::bind(&board, listen).await.map_err(with_advice)?;
        let _demo = args.demo.then(|| demo::start(&board));
        if !args.no_keypad {
            keypad::watch_for_device(&board, terminal::print_keypad_status)?;
        }
        let tasks = Tasks::open(state_dir, environment.clone())?;
        let server = server.mount(tenter_tasks::routes(tasks.clone()));
        let server = server.extend_page(tenter_tasks::PAGE);
        let runner = Runner::start(tasks, board.clone(), programs).await?;
        terminal::start(&board, &server, is_under_agent)?;
        tokio::select! {
            never = server.run() => match never {},
            // A signal is the normal way to stop the board, so it counts as success.
            () = runner.run(async { _ = interruption.await }) => Ok(Exit::Success),
        }
    });
    board.save_history();
    runtime.shutdown_timeout(Duration::from_secs(1));
    ended
}

fn origin(text: &str) -> Result<String, &'static str> {
    if text.starts_with("https://") || text.starts_with("http://") {
        return Ok(text.to_owned());
    }
    Err("give it as in https://push.example.net")
}

fn with_advice(error: Error) -> anyhow::Error {
    match &error {
        Error::Io { cause, .. } if cause.kind() == ErrorKind::AddrInUse => {
            anyhow!("{error}; choose another with --port")
        }
        _ => error.into(),
    }
}

//! The service on Windows: a script in the user's Startup folder.
//!
//! Nothing keeps the board running there. The script has Tenter start it with no window, and the
//! board's process is noted beside its log, so that it can be stopped again.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tenter_system::own;
use tenter_system::process::Process;

use super::{MARK, Service};
use crate::{Error, Result};

/// What `cmd.exe` reads of one line.
const LONGEST_LINE: usize = 8191;
/// The board ends its runs first.
const ENDING: Duration = Duration::from_secs(30);

pub(super) fn path(service: &Service) -> PathBuf {
    let named = service.environment.get_os("APPDATA").map(PathBuf::from);
    let data = named.unwrap_or_else(|| service.home.join("AppData").join("Roaming"));
    let parts = ["Microsoft", "Windows", "Start Menu", "Programs", "Startup", "tenter-board.cmd"];
    parts.into_iter().fold(data, |path, part| path.join(part))
}

pub(super) fn start(service: &Service) -> Result<()> {
    stop(service)?;
    // The standard library runs a script through `cmd.exe`, and quotes its path for that.
    service.ask(&path(service).to_string_lossy(), &[])
}

pub(super) fn stop(service: &Service) -> Result<()> {
    let note = service.state_file("service.pid");
    let text = fs::read_to_string(&note).unwrap_or_default();
    let read = |(pid, start): (&str, &str)| {
        Some(Process { pid: pid.parse().ok()?, start: Some(start.parse().ok()?) })
    };
    let Some(board) = text.split_once(' ').and_then(read) else { return Ok(()) };
    let since = Instant::now();
    while board.is_alive() {
        // A board that has only just started is not listening yet.
        _ = own::interrupt(board);
        if since.elapsed() > ENDING {
            return Err(Error::Program(format!("the board, process {}, did not stop", board.pid)));
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    fs::remove_file(&note).map_err(Error::file(&note))
}

/// What the script asks for: starts `command`, which is the board, and leaves it running.
pub(super) fn launch(service: &Service, command: &[String]) -> Result<()> {
    let (log, note) = (service.state_file("service.log"), service.state_file("service.pid"));
    let output = fs::File::create(&log).map_err(Error::file(&log))?;
    let errors = output.try_clone().map_err(Error::file(&log))?;
    let mut board = Command::new(&command[0]);
    board.args(&command[1..]).stdin(Stdio::null()).stdout(output).stderr(errors);
    let Process { pid, start } =
        own::leave_running(&mut board).map_err(Error::file(command[0].as_ref()))?;
    fs::write(&note, format!("{pid} {}", start.unwrap_or_default())).map_err(Error::file(&note))
}

/// `command` is `tenter board` with its flags.
pub(super) fn text(command: &[String], folder: &str, variables: &[(&str, &str)]) -> Result<String> {
    let quoted = |text: &str| {
        if text.contains('"') {
            return Err(Error::Invalid(format!("a service cannot hold the quote in {text}")));
        }
        Ok(format!("\"{}\"", text.replace('%', "%%")))
    };
    // To a program, a backslash before the closing quote would make that part of the word.
    let argument = |word: &String| {
        let backslashes = word.len() - word.trim_end_matches('\\').len();
        quoted(&format!("{word}{}", "\\".repeat(backslashes)))
    };
    // The code page is set first, so that the lines after it are read as UTF-8.
    let mut lines = vec![
        "@echo off".to_owned(),
        format!("rem {MARK}"),
        "setlocal DisableDelayedExpansion".to_owned(),
        r#""%SystemRoot%\System32\chcp.com" 65001 >nul"#.to_owned(),
    ];
    for &(name, value) in variables {
        // Quotes round a folder in `PATH` are no part of its name.
        let value = if name == "PATH" { value.replace('"', "") } else { value.to_owned() };
        lines.push(format!("set {}", quoted(&format!("{name}={value}"))?));
    }
    lines.push(format!("cd /d {}", quoted(folder)?));
    let flags = command[2..].iter().map(argument).collect::<Result<Vec<_>>>()?;
    lines.push(format!("{} task service --launch -- {}", quoted(&command[0])?, flags.join(" ")));
    if lines.iter().any(|line| line.len() > LONGEST_LINE) {
        let problem = format!("a variable or the command is over {LONGEST_LINE} characters long");
        return Err(Error::Invalid(problem));
    }
    Ok(lines.join("\r\n") + "\r\n")
}

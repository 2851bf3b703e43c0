//! The service on Windows: a value under the user's `Run` key, which Windows starts at login.
//!
//! That value can hold only a short command. So it starts `tenter task service --launch`, which
//! reads the rest from a file, and starts the board with no window. Nothing keeps the board
//! running. Its process is noted beside the file, so that it can be stopped again.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tenter_system::own;
use tenter_system::process::Process;

use super::{MARK, Service};
use crate::{Error, Result};

const KEY: &str = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run";
const VALUE: &str = "TenterBoard";
/// Windows ignores a longer command under that key.
const MAX_COMMAND_LENGTH: usize = 260;
/// How long the board gets to stop its runs and exit.
const STOP_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Serialize, Deserialize)]
struct Definition {
    about: String,
    program: String,
    arguments: Vec<String>,
    folder: String,
    variables: BTreeMap<String, String>,
}

pub(super) fn path(service: &Service) -> PathBuf {
    let named = service.environment.get_os("APPDATA").map(PathBuf::from);
    let data = named.unwrap_or_else(|| service.home.join("AppData").join("Roaming"));
    data.join("tenter").join("service.json")
}

pub(super) fn text(command: &[String], folder: &str, variables: &[(&str, &str)]) -> String {
    let definition = Definition {
        about: MARK.to_owned(),
        program: command[0].clone(),
        arguments: command[1..].to_vec(),
        folder: folder.to_owned(),
        variables: variables.iter().map(|&(name, value)| (name.into(), value.into())).collect(),
    };
    serde_json::to_string_pretty(&definition).expect("it is plain text") + "\n"
}

pub(super) fn start(service: &Service) -> Result<()> {
    let at_login = format!("\"{}\" task service --launch", read(service)?.program);
    if at_login.encode_utf16().count() > MAX_COMMAND_LENGTH {
        return Err(Error::Invalid("Tenter's path is too long to be started at login".into()));
    }
    service.run("reg", &["add", KEY, "/v", VALUE, "/d", &at_login, "/f"])?;
    end_board(service)?;
    launch(service)
}

pub(super) fn stop(service: &Service) -> Result<()> {
    end_board(service)?;
    service.run("reg", &["delete", KEY, "/v", VALUE, "/f"])
}

/// Starts the board, unless it runs, and leaves it running.
pub(super) fn launch(service: &Service) -> Result<()> {
    if running_board(service).is_some() {
        return Ok(());
    }
    let Definition { program, arguments, folder, variables, .. } = read(service)?;
    let [log, note] = ["log", "pid"].map(|kind| path(service).with_extension(kind));
    let output = fs::File::create(&log).map_err(Error::file(&log))?;
    let errors = output.try_clone().map_err(Error::file(&log))?;
    let mut board = Command::new(&program);
    board.args(arguments).env_clear().envs(service.environment.iter()).envs(variables);
    if fs::exists(&folder).unwrap_or(false) {
        board.current_dir(folder);
    }
    board.stdin(Stdio::null()).stdout(output).stderr(errors);
    let Process { pid, start } =
        own::leave_running(&mut board).map_err(Error::file(program.as_ref()))?;
    fs::write(&note, format!("{pid} {}", start.unwrap_or_default())).map_err(Error::file(&note))
}

fn read(service: &Service) -> Result<Definition> {
    let path = path(service);
    let read = || Ok(serde_json::from_slice(&fs::read(&path)?)?);
    read().map_err(Error::file(&path))
}

fn running_board(service: &Service) -> Option<Process> {
    let note = fs::read_to_string(path(service).with_extension("pid")).ok()?;
    let (pid, start) = note.split_once(' ')?;
    let board = Process { pid: pid.parse().ok()?, start: Some(start.parse().ok()?) };
    board.is_alive().then_some(board)
}

fn end_board(service: &Service) -> Result<()> {
    let since = Instant::now();
    while let Some(board) = running_board(service) {
        if since.elapsed() > STOP_TIMEOUT {
            return Err(Error::Program(format!("the board, process {}, did not stop", board.pid)));
        }
        // It fails for a board that has only just started, and is not listening yet.
        _ = own::interrupt(board);
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

//! Talking to the worker in one container: a line of JSON each way.
//!
//! In a copy the project has another path. Paths are translated here, in both directions, so that
//! nothing outside has to know.

use std::io;
use std::iter::zip;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use tenter_client::transcript::Move;
use tenter_system::contain::{Change, Container, Containment, Needs, Refusal};
use tenter_system::files::spellings;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use super::{Request, Sandboxes};
use crate::{Error, Result};

/// Variables that name a folder which hooks write to. Others, such as `PATH`, keep their real
/// paths.
const FOLDER_VARIABLES: [&str; 8] = [
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_PROJECT_DIR",
    "PWD",
    "TENTER_HOME",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_STATE_HOME",
];

pub(super) struct Connection {
    /// Dropping it ends the container, so it comes before the container's files.
    input: ChildStdin,
    output: Lines<BufReader<ChildStdout>>,
    process: Child,
    process_id: u32,
    container: Container,
    /// Where the worker keeps its own files.
    own_folder: PathBuf,
}

impl Connection {
    pub(super) async fn start(
        containment: &Arc<Containment>,
        needs: &Needs,
        sandboxes: &Sandboxes,
    ) -> Result<Self> {
        let (containment, needs) = (Arc::clone(containment), needs.clone());
        let preparing = tokio::task::spawn_blocking(move || containment.prepare(&needs));
        let container = preparing.await.map_err(Error::other)?.map_err(failed)?;

        let mut command = Command::from(container.command().map_err(failed)?);
        command.envs(sandboxes.environment.iter());
        for name in FOLDER_VARIABLES {
            if let Some(folder) = sandboxes.environment.get(name) {
                let moves = moves(container.moves());
                command.env(
                    name,
                    moves.fold(folder.to_owned(), |text, it| it.text(&text).into_owned()),
                );
            }
        }
        command.envs(container.variables()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().map_err(failed)?;
        let (Some(input), Some(output), Some(process_id)) =
            (process.stdin.take(), process.stdout.take(), process.id())
        else {
            return Err(Error::other("the container has no standard streams"));
        };
        let output = BufReader::new(output).lines();
        let mut connection =
            Self { input, output, process, process_id, container, own_folder: PathBuf::new() };
        let greeting = connection.next_line().await?;
        connection.own_folder = serde_json::from_str(&greeting).map_err(Error::other)?;
        Ok(connection)
    }

    pub(super) async fn ask(&mut self, request: &Request) -> Result<(String, Vec<Refusal>)> {
        let mut line = serde_json::to_string(request).map_err(Error::other)?;
        let folders = match request {
            Request::Open(_) => self.container.whole_moves(),
            _ => self.container.moves(),
        };
        for into_container in moves(folders) {
            line = into_container.json(&line).into_owned();
        }
        // If the worker has gone, reading its output fails below with a better message.
        _ = self.input.write_all((line + "\n").as_bytes()).await;
        let reply = self.next_line().await?;
        Ok((reply, self.container.refusals(self.process_id).map_err(failed)?))
    }

    async fn next_line(&mut self) -> Result<String> {
        let Some(mut line) = self.output.next_line().await.map_err(failed)? else {
            let mut said = String::new();
            if let Some(mut errors) = self.process.stderr.take() {
                _ = errors.read_to_string(&mut said).await;
            }
            return Err(Error::Other(
                format!("the container ended early. {said}").trim().to_owned(),
            ));
        };
        let stand_ins = self.container.stand_ins();
        for into_container in moves(self.container.moves()).chain(moves(&stand_ins)) {
            line = into_container.back().json(&line).into_owned();
        }
        Ok(line)
    }

    pub(super) fn changes(&self) -> Result<Vec<Change>> {
        let mut changes = self.container.changes(self.process_id).map_err(failed)?;
        for into_container in moves(self.container.moves()) {
            for text in changes.iter_mut().filter_map(|change| change.after.as_mut()) {
                *text = into_container.back().text(text).into_owned();
            }
        }
        Ok(changes)
    }

    pub(super) fn own_folder(&self) -> &Path {
        &self.own_folder
    }

    pub(super) fn is_copy(&self) -> bool {
        self.container.is_copy()
    }

    pub(super) async fn close(self, containment: &Containment) {
        let Self { input, output, mut process, container, .. } = self;
        drop((input, output));
        if process.wait().await.is_ok() {
            containment.recycle(container);
        }
    }
}

fn moves(pairs: &[(PathBuf, PathBuf)]) -> impl Iterator<Item = Move> {
    let spelled = pairs.iter().flat_map(|(real, inside)| zip(spellings(real), spellings(inside)));
    spelled.map(|(from, to)| Move { from, to })
}

fn failed(error: io::Error) -> Error {
    Error::Other(format!("cannot contain the hooks: {error}"))
}

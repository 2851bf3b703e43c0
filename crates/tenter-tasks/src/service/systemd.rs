//! The service on Linux: a systemd user unit.

use std::path::PathBuf;

use super::{MARK, Service};
use crate::Result;

const UNIT: &str = "tenter-board.service";

pub(super) fn path(service: &Service) -> PathBuf {
    let config = service.environment.get_os("XDG_CONFIG_HOME").map(PathBuf::from);
    config.unwrap_or_else(|| service.home.join(".config")).join("systemd/user").join(UNIT)
}

pub(super) fn start(service: &Service) -> Result<()> {
    service.run("systemctl", &["--user", "daemon-reload"])?;
    service.run("systemctl", &["--user", "enable", UNIT])?;
    service.run("systemctl", &["--user", "restart", UNIT])
}

pub(super) fn stop(service: &Service) -> Result<()> {
    service.run("systemctl", &["--user", "disable", "--now", UNIT])
}

/// `KillMode=mixed` tells only the board to stop, so that it ends its runs in good order.
pub(super) fn text(command: &[String], folder: &str, variables: &[(&str, &str)]) -> String {
    let quoted = |text: &str| {
        format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('%', "%%"))
    };
    let command: Vec<_> = command.iter().map(|word| quoted(word)).collect();
    let assignment =
        |(name, value): &(_, _)| format!("Environment={}\n", quoted(&format!("{name}={value}")));
    // The colon turns off the expansion of `$`.
    format!(
        "# {MARK}\n[Unit]\nDescription=Tenter's board and scheduled tasks\n\n\
         [Service]\nExecStart=:{}\nWorkingDirectory=-{}\n{}\
         Restart=on-failure\nRestartSec=10\nKillMode=mixed\n\n\
         [Install]\nWantedBy=default.target\n",
        command.join(" "),
        folder.replace('%', "%%"),
        variables.iter().map(assignment).collect::<String>(),
    )
}

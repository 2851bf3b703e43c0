//! The board as a user service, so that tasks run without a terminal left open.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use tenter_engine::Environment;

use crate::{Error, Result};

const UNIT: &str = "tenter-board.service";
const LABEL: &str = "tenter.board";
/// A file without this is somebody else's, and is neither replaced nor removed.
const MARK: &str = "Written by `tenter task service`";

/// What a service would otherwise lack. Credentials are not among them: the file is no place for one.
const CARRIED: [&str; 8] = [
    "PATH",
    "LANG",
    "SHELL",
    "TZ",
    "TENTER_HOME",
    "XDG_STATE_HOME",
    "TENTER_CLIENT",
    "CLAUDE_CONFIG_DIR",
];

/// What keeps a user's services running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    /// On Linux.
    Systemd,
    /// On macOS.
    Launchd,
}

impl Manager {
    /// This system's.
    pub fn native() -> Result<Self> {
        match std::env::consts::OS {
            "linux" => Ok(Self::Systemd),
            "macos" => Ok(Self::Launchd),
            _ => Err(Error::Invalid("a service needs Linux or macOS".into())),
        }
    }
}

/// The board's service.
#[derive(Clone, Debug)]
pub struct Service {
    manager: Manager,
    environment: Environment,
    home: PathBuf,
}

impl Service {
    /// For the user whose `HOME` is in `environment`.
    pub fn new(manager: Manager, environment: Environment) -> Result<Self> {
        let home =
            environment.get_os("HOME").ok_or(Error::Invalid("HOME is not set".into()))?.into();
        Ok(Self { manager, environment, home })
    }

    /// Where its file goes.
    pub fn path(&self) -> PathBuf {
        let config = self.environment.get_os("XDG_CONFIG_HOME").map(PathBuf::from);
        match self.manager {
            Manager::Systemd => {
                config.unwrap_or_else(|| self.home.join(".config")).join("systemd/user").join(UNIT)
            }
            Manager::Launchd => self.home.join(format!("Library/LaunchAgents/{LABEL}.plist")),
        }
    }

    /// Its file, to run `command` in `folder`.
    pub fn text(&self, command: &[String], folder: &str) -> Result<String> {
        let value = |name| Some((name, self.environment.get(name)?));
        let variables: Vec<_> = CARRIED.into_iter().filter_map(value).collect();
        let mut all = command.iter().map(String::as_str).chain(variables.iter().map(|it| it.1));
        if folder.contains(char::is_control) || all.any(|text| text.contains(char::is_control)) {
            return Err(Error::Invalid("a service cannot hold a control character".into()));
        }
        Ok(match self.manager {
            Manager::Systemd => unit(command, folder, &variables),
            Manager::Launchd => {
                let log = self.home.join("Library/Logs/tenter-board.log");
                property_list(command, folder, &variables, &log.to_string_lossy())
            }
        })
    }

    /// Writes the file, and starts the service now and at each login.
    pub fn install(&self, text: &str) -> Result<()> {
        let (path, is_there) = (self.path(), self.is_installed()?);
        if is_there && self.manager == Manager::Launchd {
            // It may not be loaded, which is as good.
            _ = self.ask(&["unload", &path.to_string_lossy()]);
        }
        tenter_base::replace_file(&path, text).map_err(Error::file(&path))?;
        let started = match self.manager {
            Manager::Systemd => [&["daemon-reload"][..], &["enable", UNIT], &["restart", UNIT]]
                .into_iter()
                .try_for_each(|args| self.ask(args)),
            Manager::Launchd => self.ask(&["load", "-w", &path.to_string_lossy()]),
        };
        started.map_err(|error| Error::Program(format!("wrote {}, but {error}", path.display())))
    }

    /// Stops the service and deletes its file. False if there was none.
    pub fn remove(&self) -> Result<bool> {
        if !self.is_installed()? {
            return Ok(false);
        }
        let path = self.path();
        let stopped = match self.manager {
            Manager::Systemd => self.ask(&["disable", "--now", UNIT]),
            Manager::Launchd => self.ask(&["unload", &path.to_string_lossy()]),
        };
        std::fs::remove_file(&path).map_err(Error::file(&path))?;
        stopped
            .map_err(|error| Error::Program(format!("deleted {}, but {error}", path.display())))?;
        Ok(true)
    }

    fn is_installed(&self) -> Result<bool> {
        let path = self.path();
        match tenter_engine::tools::load::read_text(&path).map_err(Error::file(&path))? {
            Some(text) if !text.contains(MARK) => Err(Error::Conflict(format!(
                "{} was not written by Tenter, and is left as it is",
                path.display()
            ))),
            text => Ok(text.is_some()),
        }
    }

    fn ask(&self, args: &[&str]) -> Result<()> {
        let (program, scope) = match self.manager {
            Manager::Systemd => ("systemctl", Some("--user")),
            Manager::Launchd => ("launchctl", None),
        };
        let mut command = Command::new(program);
        command.args(scope).args(args).env_clear().envs(self.environment.iter());
        let problem = match command.stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::Program(format!("`{program} {}` failed: {problem}", args[0])))
    }
}

/// `KillMode=mixed` tells only the board to stop, so that it ends its runs in good order.
fn unit(command: &[String], folder: &str, variables: &[(&str, &str)]) -> String {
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

fn property_list(
    command: &[String],
    folder: &str,
    variables: &[(&str, &str)],
    log: &str,
) -> String {
    let string = |text: &str| {
        let text = text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
        format!("<string>{text}</string>")
    };
    let command: String = command.iter().map(|word| format!("\n    {}", string(word))).collect();
    let entry = |(name, value): &(_, &str)| format!("\n    <key>{name}</key>{}", string(value));
    let variables: String = variables.iter().map(entry).collect();
    let (folder, log) = (string(folder), string(log));
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<!-- {MARK} -->
<plist version="1.0">
<dict>
  <key>Label</key><string>{LABEL}</string>
  <key>ProgramArguments</key><array>{command}
  </array>
  <key>WorkingDirectory</key>{folder}
  <key>EnvironmentVariables</key><dict>{variables}
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_no_credential_is_written() {
        let variables = [("HOME", "/h"), ("PATH", "/a%b:<c>"), ("ANTHROPIC_API_KEY", "secret")];
        let text = |manager, word: &str| {
            let service = Service::new(manager, variables.into_iter().collect()).unwrap();
            service.text(&["/my \"bin\"/tenter".into(), word.into()], "/h")
        };
        let [unit, list] = [Manager::Systemd, Manager::Launchd].map(|it| text(it, "$a&b").unwrap());
        assert!(unit.contains("\nExecStart=:\"/my \\\"bin\\\"/tenter\" \"$a&b\"\n"), "{unit}");
        assert!(unit.contains("\nEnvironment=\"PATH=/a%%b:<c>\"\n"), "{unit}");
        assert!(list.contains("<string>$a&amp;b</string>") && list.contains("/a%b:&lt;c&gt;"));
        assert!(!unit.contains("secret") && !list.contains("secret"));
        assert!(text(Manager::Systemd, "a\nExecStartPre=/bin/x").is_err());
    }
}

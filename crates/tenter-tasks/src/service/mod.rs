//! The board as a user service, so that tasks run without a terminal left open.

mod launchd;
mod startup;
mod systemd;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use tenter_engine::Environment;
use tenter_system::System;

use crate::{Error, Result};

/// Marks the service's file as Tenter's. A file without it is never replaced or removed.
const MARK: &str = "Written by `tenter task service`";

/// The variables that are copied into the service. Credentials are not, since the file is not
/// secret.
const COPIED_VARIABLES: [&str; 9] = [
    "PATH",
    "LANG",
    "SHELL",
    "TZ",
    "TENTER_HOME",
    "XDG_STATE_HOME",
    "TENTER_CLIENT",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_GIT_BASH_PATH",
];

/// What keeps a user's services running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manager {
    /// On Linux.
    Systemd,
    /// On macOS.
    Launchd,
    /// The programs that Windows starts at login.
    Startup,
}

impl Manager {
    /// This system's.
    pub fn native() -> Self {
        match System::THIS {
            System::Linux => Self::Systemd,
            System::MacOs => Self::Launchd,
            System::Windows => Self::Startup,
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
    /// For the user whose home is in `environment`.
    pub fn new(manager: Manager, environment: Environment) -> Result<Self> {
        let home = environment.home().ok_or(Error::Invalid("HOME is not set".into()))?;
        Ok(Self { manager, environment, home })
    }

    /// Where its file goes.
    pub fn path(&self) -> PathBuf {
        match self.manager {
            Manager::Systemd => systemd::path(self),
            Manager::Launchd => launchd::path(self),
            Manager::Startup => startup::path(self),
        }
    }

    /// The text of its file, which runs `command` in `folder`. That is `tenter board` with its
    /// flags.
    pub fn text(&self, command: &[String], folder: &str) -> Result<String> {
        let value = |name| Some((name, self.environment.get(name)?));
        let variables: Vec<_> = COPIED_VARIABLES.into_iter().filter_map(value).collect();
        let values = variables.iter().map(|(_, value)| *value);
        let mut all = command.iter().map(String::as_str).chain(values);
        if folder.contains(char::is_control) || all.any(|text| text.contains(char::is_control)) {
            return Err(Error::Invalid("a service cannot hold a control character".into()));
        }
        Ok(match self.manager {
            Manager::Systemd => systemd::text(command, folder, &variables),
            Manager::Launchd => {
                let log = self.home.join("Library/Logs/tenter-board.log");
                launchd::text(command, folder, &variables, &log.to_string_lossy())
            }
            Manager::Startup => startup::text(command, folder, &variables),
        })
    }

    /// Writes the file, and starts the service now and at each login.
    pub fn install(&self, text: &str) -> Result<()> {
        let path = self.path();
        self.is_installed()?;
        tenter_base::replace_file(&path, text).map_err(Error::file(&path))?;
        let started = match self.manager {
            Manager::Systemd => systemd::start(self),
            Manager::Launchd => launchd::start(self),
            Manager::Startup => startup::start(self),
        };
        started.map_err(|error| Error::Program(format!("wrote {}, but {error}", path.display())))
    }

    /// Starts the installed board in the background. [`Manager::Startup`] asks for this at login.
    pub fn launch(&self) -> Result<()> {
        startup::launch(self)
    }

    /// Stops the service and deletes its file. False if there was none.
    pub fn remove(&self) -> Result<bool> {
        if !self.is_installed()? {
            return Ok(false);
        }
        let path = self.path();
        let stopped = match self.manager {
            Manager::Systemd => systemd::stop(self),
            Manager::Launchd => launchd::stop(self),
            Manager::Startup => startup::stop(self),
        };
        std::fs::remove_file(&path).map_err(Error::file(&path))?;
        stopped
            .map_err(|error| Error::Program(format!("deleted {}, but {error}", path.display())))?;
        Ok(true)
    }

    /// Whether the file exists. This fails if Tenter did not write it.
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

    /// Runs a command of the service manager.
    fn run(&self, program: &str, args: &[&str]) -> Result<()> {
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(self.environment.iter());
        let problem = match command.stdin(Stdio::null()).output() {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => String::from_utf8_lossy(&output.stderr).trim().to_owned(),
            Err(error) => error.to_string(),
        };
        Err(Error::Program(format!(
            "`{}` failed: {problem}",
            [&[program], args].concat().join(" ")
        )))
    }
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

    /// The stand-in for `launchctl` is a script, which Windows cannot run by its name.
    #[cfg(unix)]
    #[test]
    fn launchd_is_asked_in_ways_that_can_fail() {
        let home = tenter_testing::Scratch::new(&serde_json::json!({}));
        let script = r#"#!/bin/sh
cd "$HOME"; echo "$1" >>calls
case $1 in
print) test -e loaded ;;
bootout) rm loaded ;;
bootstrap) test -e "$3" && ! test -e broken && touch loaded ;;
esac"#;
        home.write("launchctl", script);
        tenter_system::files::mark_executable(&home.root.join("launchctl")).unwrap();
        let path = format!("{}:/usr/bin:/bin", home.root.display());
        let variables = [("HOME", home.root.to_str().unwrap()), ("PATH", &path)];
        let service = Service::new(Manager::Launchd, variables.into_iter().collect()).unwrap();
        let text = service.text(&["/tenter".into(), "board".into()], "/").unwrap();
        // The script is "busy" while a child of another test holds it open from when it was written.
        tenter_testing::eventually(|| service.run("launchctl", &["version"]).is_ok());

        service.install(&text).unwrap();
        service.install(&text).unwrap();
        assert!(service.remove().unwrap() && !service.path().exists());
        let calls = home.read("calls").replace("print\n", "").replace('\n', " ");
        assert_eq!(calls, "version enable bootstrap bootout enable bootstrap bootout ");
        home.write("broken", "");
        assert!(service.install(&text).unwrap_err().to_string().contains("launchctl bootstrap"));
    }
}

//! The service on macOS: a launchd agent.
//!
//! `launchctl load` exits 0 when it fails, so this uses `bootstrap` and `bootout`, which do not.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{MARK, Service};
use crate::Result;

const LABEL: &str = "tenter.board";
/// How long launchd lets the board take to end. Its default differs between versions of macOS.
const STOP_SECONDS: u64 = 20;

pub(super) fn path(service: &Service) -> PathBuf {
    service.home.join(format!("Library/LaunchAgents/{LABEL}.plist"))
}

pub(super) fn start(service: &Service) -> Result<()> {
    stop(service)?;
    // An agent that was ever disabled stays so, and cannot be bootstrapped until it is enabled.
    service.run("launchctl", &["enable", &target()])?;
    service.run("launchctl", &["bootstrap", &domain(), &path(service).to_string_lossy()])
}

pub(super) fn stop(service: &Service) -> Result<()> {
    let is_loaded = || service.run("launchctl", &["print", &target()]).is_ok();
    if !is_loaded() {
        return Ok(());
    }
    // It may return, with or without an error, while the agent is still ending.
    let (asked, since) = (service.run("launchctl", &["bootout", &target()]), Instant::now());
    while is_loaded() {
        if since.elapsed() > Duration::from_secs(STOP_SECONDS + 5) {
            return asked;
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    Ok(())
}

fn domain() -> String {
    format!("gui/{}", tenter_system::own::user_number().unwrap_or_default())
}

fn target() -> String {
    format!("{}/{LABEL}", domain())
}

pub(super) fn text(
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
  <key>ExitTimeOut</key><integer>{STOP_SECONDS}</integer>
  <key>StandardOutPath</key>{log}
  <key>StandardErrorPath</key>{log}
</dict>
</plist>
"#
    )
}

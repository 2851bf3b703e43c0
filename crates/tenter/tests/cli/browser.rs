//! `tenter hooks` on a terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Child;

use rustix::fs::{Mode, OFlags, open};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, Winsize, tcgetattr, tcsetwinsize};

use crate::hooks::settings;
use crate::support::Project;

struct Browser {
    project: Project,
    child: Child,
    terminal: File,
    /// The child's side of the terminal.
    device: File,
}

impl Browser {
    fn open() -> Self {
        let terminal = openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
        grantpt(&terminal).and_then(|()| unlockpt(&terminal)).unwrap();
        let name = ptsname(&terminal, Vec::new()).unwrap();
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let device = File::from(open(name, flags, Mode::empty()).unwrap());
        let size = Winsize { ws_row: 24, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        tcsetwinsize(&device, size).unwrap();
        let project = Project::new(&settings("echo >ran"));
        let mut command = project.tenter(&["hooks"]);
        command.stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap());
        let mut browser =
            Self { project, child: command.spawn().unwrap(), terminal: terminal.into(), device };
        browser.read_until(">ran");
        assert!(browser.is_raw());
        browser
    }

    fn is_raw(&self) -> bool {
        !tcgetattr(&self.device).unwrap().local_modes.contains(LocalModes::ICANON)
    }

    #[track_caller]
    fn read_until(&mut self, wanted: &'static str) {
        let (mut terminal, (tell, heard)) =
            (self.terminal.try_clone().unwrap(), std::sync::mpsc::channel());
        std::thread::spawn(move || {
            let (mut seen, mut byte) = (Vec::new(), [0]);
            while !seen.ends_with(wanted.as_bytes()) {
                terminal.read_exact(&mut byte).unwrap();
                seen.extend(byte);
            }
            tell.send(())
        });
        heard.recv_timeout(std::time::Duration::from_secs(30)).expect(wanted);
    }

    #[track_caller]
    fn ends_restored_with(mut self, status: i32) {
        self.read_until("\x1b[?1049l\x1b[?25h");
        assert_eq!(self.child.wait().unwrap().code(), Some(status));
        assert!(!self.is_raw());
        assert!(!self.project.root.join("ran").exists(), "a hook ran");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        _ = self.child.kill();
    }
}

#[test]
fn a_change_is_shown_and_runs_no_hook() {
    let mut browser = Browser::open();
    browser.project.write(".claude/settings.json", &settings("echo >ran #CHANGED").to_string());
    browser.read_until("#CHANGED");
    browser.terminal.write_all(b"q").unwrap();
    browser.ends_restored_with(0);
}

#[test]
fn the_terminal_is_restored_after_ctrl_c() {
    let mut browser = Browser::open();
    browser.terminal.write_all(b"/q\x03").unwrap();
    browser.ends_restored_with(130);
}

#[test]
fn the_terminal_is_restored_after_a_signal() {
    let browser = Browser::open();
    kill_process(Pid::from_child(&browser.child), Signal::TERM).unwrap();
    browser.ends_restored_with(143);
}

//! A scratch project with its own home and managed folder.

use std::io::Write;
use std::ops::Deref;
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};
use tenter_system::process::Process;
use tenter_testing::Scratch;
pub(crate) use tenter_testing::{command, eventually, is_running, set_mode};

pub(crate) struct Project(Scratch);

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Project {
    pub(crate) fn new(settings: &Value) -> Self {
        Self(Scratch::new(settings))
    }

    /// Gives its folder another name.
    pub(crate) fn rename(&mut self, name: &str) {
        let root = self.root.with_file_name(name);
        std::fs::rename(&self.root, &root).unwrap();
        self.0.root = root;
    }

    /// A project with these commands under PreToolUse.
    pub(crate) fn guarded_by(commands: &[&str]) -> Self {
        let handlers: Vec<_> = commands.iter().map(|line| command(line)).collect();
        Self::new(&json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}}))
    }

    pub(crate) fn tenter(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tenter"));
        command.args(args).current_dir(&self.root).env_clear();
        command.envs(tenter_testing::environment(&self.root.with_file_name("home")));
        command.env("TENTER_MANAGED_DIR", self.root.with_file_name("managed"));
        if cfg!(windows) {
            // There is no sandbox, and with no terminal Tenter cannot ask whether a copy will do.
            command.env("TENTER_CONTAINMENT", "copy");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(crate) fn output(&self, args: &[&str], stdin: &str) -> Output {
        let mut child = self.tenter(args).spawn().unwrap();
        child.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        child.wait_with_output().unwrap()
    }

    pub(crate) fn json(&self, args: &[&str]) -> Value {
        let output = self.output(&[args, &["--json"]].concat(), "");
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }

    /// The exit status and both streams, with times and the scratch folder masked.
    pub(crate) fn screen(&self, args: &[&str], stdin: &str) -> String {
        let Output { status, stdout, stderr } = self.output(args, stdin);
        let text = String::from_utf8([stdout, stderr].concat())
            .unwrap()
            .replace(self.root.to_str().unwrap(), "/project");
        let text = tenter_testing::slashed(&text);
        let missing = std::io::Error::from_raw_os_error(2).to_string();
        let text = text.replace(&missing, "No such file or directory (os error 2)");
        // Whether a copy is used depends on the machine.
        let note = regex::Regex::new(r"(  │)?\n(  │ )?The hooks ran in a copy.*\n").unwrap();
        let text = note.replace_all(&text, "");
        // And whether a run is slow enough to say what it waits for.
        let text = regex::Regex::new(r"(?m)^waiting for .* s\)\n").unwrap().replace_all(&text, "");
        format!(
            "{}[exit {}]",
            regex::Regex::new(r" +[\d.]+ m?s(  |\n)").unwrap().replace_all(&text, " [time]$1"),
            status.code().unwrap()
        )
    }
}

/// Asks a `tenter` to end, as SIGTERM does.
pub(crate) fn interrupt(child: &Child) {
    let process = Process::find(child.id()).unwrap();
    // On Windows it fails until the process listens.
    eventually(|| tenter_system::own::interrupt(process).is_ok());
}

/// A hook that ignores SIGTERM, with a child whose id it writes to `pid`.
pub(crate) const STUBBORN: &str = "trap '' TERM; sleep 600 & echo $! >new && mv new pid; wait";

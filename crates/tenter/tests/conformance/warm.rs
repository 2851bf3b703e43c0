//! The cases again, with `tenter warm` in front of every command hook.
//!
//! The cases' hooks are shell scripts, which no standby serves. So in a share of the cases each is
//! started by a line of Python, and the recorded verdict must come through a standby for that.

use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use regex::Regex;
use serde_json::{Value, json};
use tenter_engine::blocking::Session;
use tenter_warm::{Folder, Report};

use crate::interface::{Interface, options};
use crate::world::{World, text};

/// Trials in which a standby served a hook.
pub(crate) static SERVED: AtomicUsize = AtomicUsize::new(0);

/// One case in this many goes through Python, which takes some ten times as long.
const SHARE: usize = 4;
const RELAY: &str = "python3 -c 'import os, signal, sys; signal.signal(13, signal.SIG_DFL); \
                     os.execv(\"/bin/sh\", [\"/bin/sh\", \"-c\", sys.argv[1]])'";

/// The case with its command hooks wrapped, if it has any.
pub(crate) fn wrapped(case: &Value) -> Option<Value> {
    let mut changed = case.clone();
    // A session's events follow from one another, so none can be fired twice.
    let is_relayed = case.get("turns").is_none() && text(&case["name"]).len().is_multiple_of(SHARE);
    for part in ["files", "flags"] {
        changed.get_mut(part).into_iter().for_each(|part| wrap_hooks(part, is_relayed));
    }
    (changed != *case).then_some(changed)
}

fn wrap_hooks(value: &mut Value, is_relayed: bool) {
    static IN_TEXT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(command"?: *"?)(sh )"#).unwrap());
    let command = value["command"].as_str().filter(|it| !it.is_empty()).map(str::to_owned);
    let is_hook = value["type"] == "command" && value["shell"] != "powershell";
    match (command.filter(|_| is_hook), value) {
        (Some(command), hook) => match hook.get_mut("args").and_then(Value::as_array_mut) {
            Some(args) => {
                args.splice(..0, [json!("warm"), json!("--"), json!(command)]);
                hook["command"] = "tenter".into();
            }
            None if is_relayed => {
                let quoted = command.replace('\'', r"'\''");
                hook["command"] = format!("tenter warm -- {RELAY} '{quoted}'").into();
            }
            None => hook["command"] = tenter_warm::wrap(&command).into(),
        },
        (None, Value::Object(fields)) => {
            fields.values_mut().for_each(|it| wrap_hooks(it, is_relayed))
        }
        (None, Value::Array(items)) => items.iter_mut().for_each(|it| wrap_hooks(it, is_relayed)),
        // Frontmatter, and JSON whose very text is under test.
        (None, Value::String(text)) => {
            *text = IN_TEXT.replace_all(text, "${1}tenter warm -- $2").into_owned();
        }
        _ => {}
    }
}

/// Some messages quote the hook's command, which was recorded without the wrapper.
fn unwrap_commands(message: &mut Value) {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = format!("(?:{}|/bin/sh -c) '([^']*)'", regex::escape(RELAY));
        Regex::new(&format!("tenter warm -- (?:{quoted})?")).unwrap()
    });
    *message = WRAPPER.replace_all(&text(message), "$1").into();
}

/// Fires each event once to bring standbys about, and again for them to serve.
pub(crate) struct Warmed {
    session: Session,
    folder: Folder,
    marks: PathBuf,
    is_relayed: bool,
    has_served: bool,
}

impl Warmed {
    pub(crate) fn open(world: &World, in_engine: bool) -> Self {
        let (mut options, state) = (options(world), world.root.with_file_name("state"));
        options.environment.set("TENTER_HOME", &state);
        options.warm = in_engine;
        let tenter = env!("CARGO_BIN_EXE_tenter");
        std::os::unix::fs::symlink(tenter, world.root.join("bin/tenter")).unwrap();
        Self {
            session: Session::start(options).unwrap(),
            folder: Folder::open(&state).unwrap(),
            marks: world.root.join("marks"),
            is_relayed: world.case.to_string().contains("signal.SIG_DFL"),
            has_served: false,
        }
    }

    /// Every command's report, once all is still.
    fn settled(&self) -> Vec<Report> {
        let end = Instant::now() + Duration::from_secs(60);
        loop {
            let reports = [self.session.standbys(), self.folder.status()].concat();
            if reports.iter().all(|it| !it.standbys.is_empty() || it.why_cold.is_some()) {
                return reports;
            }
            assert!(Instant::now() < end, "it never settled: {reports:?}");
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    /// Fires again if any hook has a standby. Gives whether one served it.
    fn fire_again(&mut self, event: &Value, outcome: &mut Value) -> bool {
        if !self.has_python_run() {
            return true;
        }
        let (before, earlier) = (self.served(), self.marks());
        *outcome = Interface::dispatch(&mut self.session, event);
        let is_served = self.served() > before;
        fs::write(&self.marks, self.marks().split_off(earlier.len())).unwrap();
        self.has_served |= is_served;
        is_served
    }

    /// A keeper starts in the background, so the record of calls shows sooner that one will come.
    fn has_python_run(&self) -> bool {
        let is_relay = |call: &tenter_warm::CallRecord| call.command.starts_with("python3");
        !self.settled().is_empty() || self.folder.calls().iter().any(is_relay)
    }

    fn served(&self) -> u64 {
        self.settled().iter().map(|report| report.warm).sum()
    }

    fn marks(&self) -> String {
        fs::read_to_string(&self.marks).unwrap_or_default()
    }
}

impl Interface for Warmed {
    fn dispatch(&mut self, event: &Value) -> Value {
        let mut outcome = Interface::dispatch(&mut self.session, event);
        // On a stalled machine a call rightly runs cold, so there are a few tries.
        let is_warm = (0..5).any(|_| !self.is_relayed || self.fire_again(event, &mut outcome));
        assert!(is_warm, "a hook was not served warm: {:?}", self.settled());
        for audience in ["for_model", "for_user"] {
            outcome[audience].as_array_mut().into_iter().flatten().for_each(unwrap_commands);
        }
        outcome
    }

    fn catch_up(&mut self) -> (String, Vec<Value>) {
        self.session.catch_up()
    }
}

impl Drop for Warmed {
    fn drop(&mut self) {
        self.folder.stop();
        SERVED.fetch_add(self.has_served.into(), Ordering::Relaxed);
    }
}

//! The gates and the shared libraries. They are part of this program, and are written out to a
//! private folder for interpreters to load.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tenter_system::handover::{Program, can_load_code_from};

pub(crate) const LIBRARY: &str = "node/library.node";
pub(crate) const JQ_LIBRARY: &str = "jq/gate.so";

macro_rules! gate {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../gates/", $name)))
    };
}

const FILES: [(&str, &[u8]); 13] = [
    (LIBRARY, include_bytes!(concat!(env!("OUT_DIR"), "/library"))),
    (JQ_LIBRARY, include_bytes!(concat!(env!("OUT_DIR"), "/jq"))),
    gate!("node/compiled.cjs"),
    gate!("node/functions.cjs"),
    gate!("node/gate.cjs"),
    gate!("node/internals.cjs"),
    gate!("node/library.cjs"),
    gate!("node/patterns.cjs"),
    gate!("python/_tenter_compiled.py"),
    gate!("python/_tenter_ending.py"),
    gate!("python/_tenter_gate.py"),
    gate!("python/_tenter_library.py"),
    gate!("python/encodings.py"),
];

/// Differs between builds whose files differ, so that two versions never share a kit or a keeper.
pub(crate) const EDITION: u64 = {
    // FNV-1a, which is short enough to work out while compiling.
    let (mut hash, mut file) = (0xcbf2_9ce4_8422_2325_u64, 0);
    while file < FILES.len() {
        let mut rest = FILES[file].1;
        while let [byte, after @ ..] = rest {
            (hash, rest) = ((hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3), after);
        }
        file += 1;
    }
    hash
};

/// Where the files are, or will be.
#[derive(Clone)]
pub(crate) struct Kit(PathBuf);

/// What the shared library needs in order to send an interpreter's start to Tenter.
#[derive(Clone)]
pub(crate) struct Follow {
    pub(crate) tenter: PathBuf,
    pub(crate) state_dir: PathBuf,
}

impl Kit {
    pub(crate) fn inside(private_folder: &Path) -> Self {
        Self(private_folder.join(format!("kit-{EDITION:016x}")))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        name.split('/').fold(self.0.clone(), |path, part| path.join(part))
    }

    /// Writes each file whose name starts so, unless it is there and whole.
    pub(crate) fn install(&self, start: &str) -> io::Result<()> {
        for (name, bytes) in FILES.iter().filter(|(name, _)| name.starts_with(start)) {
            let path = self.path(name);
            if std::fs::read(&path).is_ok_and(|found| found == *bytes) {
                continue;
            }
            let folder = path.parent().unwrap_or(&path);
            std::fs::create_dir_all(folder)?;
            let mut file = tempfile::NamedTempFile::new_in(folder)?;
            file.write_all(bytes)?;
            file.persist(&path)?;
        }
        Ok(())
    }

    /// Has the program load one of the libraries, which takes these variables out again as it loads.
    /// `follow` is the value that `library/setup.rs` describes. False if that cannot be done unseen.
    pub(crate) fn preload(&self, name: &str, follow: OsString, program: &mut Program) -> bool {
        let path = self.path(name);
        let is_built = FILES.iter().any(|(own, bytes)| *own == name && !bytes.is_empty());
        // The loader takes these for separators, or expands them.
        let is_plain =
            !path.as_os_str().as_encoded_bytes().iter().any(|byte| b" :$".contains(byte));
        let can_load = tenter_system::CAN_PRELOAD
            && is_built
            && is_plain
            && ["LD_PRELOAD", "TENTER_WARM_FOLLOW"].iter().all(|it| program.variable(it).is_none())
            && self.install(name).is_ok()
            && can_load_code_from(&self.0)
            && suits_this_system(&path);
        if can_load {
            program.set_variable("LD_PRELOAD", path);
            program.set_variable("TENTER_WARM_FOLLOW", follow);
        }
        can_load
    }
}

/// A static Tenter also runs beside a C library that is too old for this one, or of another kind.
/// The loader would then stop the hook, so a shell tries it first, once.
fn suits_this_system(library: &Path) -> bool {
    if !tenter_system::IS_STATIC {
        return true;
    }
    let note = library.with_extension("loads");
    if let Ok(answer) = std::fs::read(&note) {
        return answer == b"true";
    }
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", ":"]).env_clear().env("LD_PRELOAD", library).env("LD_BIND_NOW", "1");
    let Ok(trial) = shell.output() else { return false };
    let loads = trial.status.success() && trial.stderr.is_empty();
    _ = std::fs::write(note, loads.to_string());
    loads
}

/// What the library knows of the call that it follows.
#[derive(Clone, Copy)]
pub(crate) struct Trail<'a> {
    pub(crate) call: &'a str,
    /// The id of the shell that runs the hook's line, once the library has been loaded into it.
    pub(crate) shell: u32,
    /// The id that this shell should find for its parent, or 0 for its real one.
    pub(crate) agent: u32,
}

impl<'a> Trail<'a> {
    pub(crate) fn new(call: &'a str) -> Self {
        Self { call, shell: 0, agent: 0 }
    }
}

impl Follow {
    /// The value that tells the library of a call.
    pub(crate) fn value(&self, trail: Trail) -> OsString {
        let start = format!("{}{:010}{:010}", trail.call, trail.shell, trail.agent);
        let parts =
            [start.as_ref(), self.tenter.as_os_str(), "\n".as_ref(), self.state_dir.as_os_str()];
        parts.into_iter().collect()
    }

    /// Reads such a value back.
    pub(crate) fn parse(value: &str) -> Option<(Trail<'_>, Self)> {
        let (call, rest) = value.split_at_checked(crate::calls::NAME_LENGTH)?;
        let (shell, rest) = rest.split_at_checked(10)?;
        let (agent, rest) = rest.split_at_checked(10)?;
        let (tenter, state_dir) = rest.split_once('\n')?;
        let trail = Trail { call, shell: shell.parse().ok()?, agent: agent.parse().ok()? };
        Some((trail, Self { tenter: tenter.into(), state_dir: state_dir.into() }))
    }
}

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

/// Differs between builds whose files differ, so that two versions never share these files or a keeper.
pub(crate) const ASSETS_HASH: u64 = {
    // FNV-1a, which is short enough to work out while compiling.
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    let mut file = 0;
    while file < FILES.len() {
        let mut rest = FILES[file].1;
        while let [byte, after @ ..] = rest {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            rest = after;
        }
        file += 1;
    }
    hash
};

/// The folder in which the files are, or will be.
#[derive(Clone)]
pub(crate) struct Assets(PathBuf);

impl Assets {
    pub(crate) fn inside(private_folder: &Path) -> Self {
        Self(private_folder.join(format!("kit-{ASSETS_HASH:016x}")))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        name.split('/').fold(self.0.clone(), |path, part| path.join(part))
    }

    /// Writes each file whose name begins with `prefix`, unless it is already there and intact.
    pub(crate) fn install(&self, prefix: &str) -> io::Result<()> {
        for (name, bytes) in FILES.iter().filter(|(name, _)| name.starts_with(prefix)) {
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

    /// Sets the variables that make `program` load one of the libraries, which removes them as it
    /// loads. `follow` is from [`crate::follow::encode`]. Gives false, and sets nothing, if the
    /// program could notice.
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

/// A static Tenter also runs on systems whose C library cannot load this library. The loader would
/// then stop the hook, so the library is first tried in a shell, and the result is kept in a file.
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

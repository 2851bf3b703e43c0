//! Scratch projects, waiting and a fixed seed, for Tenter's own tests.

mod system;

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

pub use dunce::canonicalize as real_path;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use tempfile::TempDir;

pub use self::system::{
    bare_environment, environment, is_running, mode, path_with, python, set_mode, shell, slashed,
};

/// A project in a folder that goes when this is dropped.
pub struct Scratch {
    /// Its name has a space and an accent. Put the home and the managed folder beside it.
    pub root: PathBuf,
    _folder: TempDir,
}

impl Scratch {
    /// With this `.claude/settings.json`.
    pub fn new(settings: &Value) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = real_path(folder.path()).unwrap().join("my prôject");
        let scratch = Self { root, _folder: folder };
        scratch.write(".claude/settings.json", &format!("{settings:#}"));
        scratch
    }

    /// Makes the file's folders too.
    pub fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// A file that is missing is empty.
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.root.join(path)).unwrap_or_default()
    }
}

/// Property tests run the same cases every time.
pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A command handler.
pub fn command(line: &str) -> Value {
    json!({"type": "command", "command": line})
}

/// Waits for what another thread or process does. The limit only ends a test that has failed.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let end = Instant::now() + Duration::from_secs(30);
    while !condition() {
        assert!(Instant::now() < end, "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

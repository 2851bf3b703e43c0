//! What the benchmarks share.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_engine::{Event, Options, Trust};

/// A scratch project, which also holds the home and the managed folder.
pub(crate) fn project(settings: &Value) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join(".claude")).unwrap();
    std::fs::write(folder.path().join(".claude/settings.json"), format!("{settings:#}")).unwrap();
    folder
}

pub(crate) fn environment(project: &Path) -> [(&'static str, String); 3] {
    let scratch = project.join("scratch").to_string_lossy().into_owned();
    [
        ("PATH", "/usr/bin:/bin".to_owned()),
        ("HOME", scratch.clone()),
        ("TENTER_MANAGED_DIR", scratch),
    ]
}

pub(crate) fn options(project: &Path) -> Options {
    let mut options =
        Options::new(project, Trust::Trusted, environment(project).into_iter().collect());
    options.managed_dir = Some(project.join("scratch"));
    options
}

pub(crate) fn bash(command: &str) -> Event {
    Event::tool_call("Bash", json!({"command": command})).unwrap()
}

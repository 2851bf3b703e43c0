//! One case's files and environment, moved from `/box` to a temporary folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::server::Server;

pub(crate) struct World {
    /// With its paths and ports moved.
    pub(crate) case: Value,
    /// What stands for `/box`.
    pub(crate) root: PathBuf,
    pub(crate) environment: Vec<(String, String)>,
    _server: Server,
    _folder: TempDir,
}

impl World {
    pub(crate) fn new(recorded: &Value) -> Self {
        let folder = tempfile::Builder::new().prefix("case").tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let root = top.join("box");
        let mut server = Server::listen();
        let relocate = |value: &Value| relocate(value, &top.to_string_lossy(), server.port());

        let mut case = relocate(recorded);
        if case["files"].get("home/.claude.json").is_none() {
            case["files"]["home/.claude.json"] =
                relocate(&json!({"projects": {"/box/project": {"hasTrustDialogAccepted": true}}}));
        }
        let usual = relocate(&json!({
            "HOME": "/box/home", "PATH": "/box/bin:/usr/bin:/bin:/usr/local/bin", "SHELL": "/bin/bash", "LANG": "C.UTF-8",
            "MARKS": "/box/marks", "ANTHROPIC_API_KEY": "not-a-real-key", "ANTHROPIC_BASE_URL": "http://127.0.0.1:8765",
        }));
        let environment = entries(&usual)
            .chain(entries(&case["env"]))
            .map(|(name, value)| (name.clone(), text(value)))
            .collect();

        for name in ["home", "project", "managed", "bin", "../tmp"] {
            fs::create_dir_all(root.join(name)).unwrap();
        }
        entries(&case["files"]).for_each(|(name, content)| write(&root.join(name), &text(content)));
        #[cfg(unix)]
        for (name, target) in entries(&case["links"]) {
            fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
            std::os::unix::fs::symlink(text(target), root.join(name)).unwrap();
        }
        server.serve(case.clone(), root.join("marks"));
        Self { case, root, environment, _server: server, _folder: folder }
    }

    /// A program in the project, with the case's environment and no other.
    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command
            .current_dir(self.root.join("project"))
            .env_clear()
            .envs(self.environment.iter().cloned());
        command
    }

    /// Each flag with each of its values.
    pub(crate) fn flags(&self) -> Vec<(&str, String)> {
        let values = |value: &Value| {
            value
                .as_array()
                .map_or_else(|| vec![text(value)], |list| list.iter().map(text).collect())
        };
        let own = entries(&self.case["flags"])
            .flat_map(|(name, value)| values(value).into_iter().map(|value| (&**name, value)));
        own.chain([("managed-dir", self.root.join("managed").to_string_lossy().into_owned())])
            .collect()
    }

    /// The lines that hooks have appended to `$MARKS` since the last call, sorted.
    pub(crate) fn take_marks(&self) -> Vec<String> {
        let path = self.root.join("marks");
        let mut marks: Vec<_> = fs::read_to_string(&path)
            .unwrap_or_default()
            .lines()
            .filter(|line| !line.is_empty())
            .map(str::to_owned)
            .collect();
        _ = fs::remove_file(path);
        marks.sort();
        marks
    }
}

pub(crate) fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

pub(crate) fn text(value: &Value) -> String {
    value.as_str().map_or_else(|| format!("{value:#}"), str::to_owned)
}

/// What is under `/tmp` moves too, or a project in the temporary folder would be inside it.
fn relocate(value: &Value, top: &str, port: u16) -> Value {
    let paths = regex::Regex::new(r"(^|\\n|[^\w.~*-])/(box\b|tmp/)").unwrap();
    let moved = paths
        .replace_all(&value.to_string(), |found: &regex::Captures| {
            format!("{}{top}/{}", &found[1], &found[2])
        })
        .into_owned();
    serde_json::from_str(&moved.replace(":8765", &format!(":{port}"))).unwrap()
}

fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    if !content.starts_with("#!") {
        return fs::write(path, content).unwrap();
    }
    // A script that this process had open could be "busy", through another thread's child.
    let script = r#"printf %s "$1" >"$0" && chmod +x "$0""#;
    assert!(
        Command::new("/bin/sh")
            .args(["-c", script])
            .arg(path)
            .arg(content)
            .env_clear()
            .status()
            .unwrap()
            .success()
    );
}

//! A scratch project with its own home, managed folder and `PATH`.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;
use tenter_check::Checker;
use tenter_engine::{Options, Trust};
use tenter_testing::real_path;
pub(crate) use tenter_testing::set_mode;

pub(crate) struct Project {
    pub(crate) root: PathBuf,
    _folder: TempDir,
}

impl Project {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project =
            Self { root: real_path(folder.path()).unwrap().join("my prôject"), _folder: folder };
        fs::create_dir(&project.root).unwrap();
        // Nothing is run, so these need only exist.
        for program in [
            "bin/jq",
            "bin/python3",
            "bin/node",
            "bin/bash",
            "bin/sh",
            "bin/npx",
            "bin/uv",
            ".nvm/bin/tsx",
        ] {
            project.write(&format!("../{program}{}", std::env::consts::EXE_SUFFIX), "#!/bin/sh\n");
        }
        project
    }

    /// A file that starts with `#!` is executable.
    pub(crate) fn write(&self, path: &str, text: &str) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        set_mode(
            &path,
            if text.trim_start_matches('\u{feff}').starts_with("#!") { 0o755 } else { 0o644 },
        );
    }

    pub(crate) fn checker(&self) -> Checker {
        let beside = |name: &str| self.root.with_file_name(name);
        let path = std::env::join_paths([beside("bin"), beside(".nvm/bin")]).unwrap();
        let environment = [("HOME", beside("home").into()), ("PATH", path)].into_iter().collect();
        let mut options = Options::new(&self.root, Trust::Trusted, environment);
        options.managed_dir = Some(beside("managed"));
        options.plugin_dirs.extend(Some(self.root.join("plug")).filter(|plugin| plugin.is_dir()));
        Checker::new(options)
    }
}

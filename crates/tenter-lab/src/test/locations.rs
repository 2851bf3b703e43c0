//! Which file a hook's tests are in. A plugin has its own file, so that its tests ship with it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_engine::tools::{Hook, Source};
use tenter_system::files::real_path;

use super::Test;

const PROJECT_FILE: &str = ".claude/hook-tests.yaml";
const PLUGIN_FILE: &str = "hooks/hook-tests.yaml";

/// The files that can hold tests: the project's, and those of the plugins that are developed there.
pub struct TestFiles {
    project: PathBuf,
    plugins: Vec<PathBuf>,
}

/// One file of tests.
pub struct TestFile {
    /// The file.
    pub file: PathBuf,
    /// The plugin that it tests by itself. `None` for the project's file.
    pub plugin: Option<PathBuf>,
}

impl TestFiles {
    /// Of these plugins' folders, those that hold the project or lie in it are its own.
    pub fn new(project: &Path, plugin_dirs: &[PathBuf]) -> Self {
        let project = real_path(project).unwrap_or_else(|_| project.to_owned());
        let folders = plugin_dirs.iter().filter_map(|folder| real_path(folder).ok());
        let is_own = |root: &PathBuf| root.starts_with(&project) || project.starts_with(root);
        Self { plugins: folders.filter(is_own).collect(), project }
    }

    /// The project's file, whether or not it is there.
    pub fn of_project(&self) -> TestFile {
        TestFile { file: self.project.join(PROJECT_FILE), plugin: None }
    }

    /// Each plugin's file, whether or not it is there.
    pub fn of_plugins(&self) -> impl Iterator<Item = TestFile> {
        let file =
            |root: &PathBuf| TestFile { file: root.join(PLUGIN_FILE), plugin: Some(root.clone()) };
        self.plugins.iter().map(file)
    }

    /// Whether this folder is one of the project's own plugins, and has a file of tests.
    pub fn has_own_tests(&self, folder: &Path) -> bool {
        let root = real_path(folder);
        root.is_ok_and(|root| self.plugins.contains(&root) && root.join(PLUGIN_FILE).is_file())
    }

    /// The file for a new test in which these hooks run. In the project's file, the test is given
    /// the plugins that would otherwise be left out.
    pub fn file_for(&self, test: &mut Test, hooks: &[&Arc<Hook>]) -> PathBuf {
        let own_root = |hook: &&Arc<Hook>| {
            let root = real_path(&hook.source.plugin()?.root).ok()?;
            self.plugins.contains(&root).then_some(root)
        };
        let tested =
            hooks.iter().filter(|hook| !matches!(hook.source, Source::User | Source::Managed));
        let mut roots: Vec<_> = tested.map(own_root).collect();
        roots.sort();
        roots.dedup();
        if let [Some(root)] = &roots[..]
            && (self.has_own_tests(root) || !self.of_project().file.exists())
        {
            test.plugin_dir
                .retain(|folder| real_path(self.project.join(folder)).ok().as_ref() != Some(root));
            return root.join(PLUGIN_FILE);
        }
        for root in roots.into_iter().flatten() {
            let folder = portable(&root, &self.project);
            if !test.plugin_dir.contains(&folder) {
                test.plugin_dir.push(folder);
            }
        }
        self.of_project().file
    }
}

/// A folder as a test names it: from the project, if it lies there.
pub(super) fn portable(folder: &Path, project: &Path) -> String {
    Path::new(".").join(folder.strip_prefix(project).unwrap_or(folder)).display().to_string()
}

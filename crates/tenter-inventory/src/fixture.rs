//! A home folder with a project in it, for tests.

use std::path::PathBuf;

use tenter_engine::tools::{Config, RuleId, Severity};
use tenter_engine::{Environment, Finding, Options, Trust};

use super::Inventory;

/// The project's settings file, relative to the home folder.
pub const PROJECT: &str = "shop/.claude/settings.json";

const SAMPLE: [(&str, &str); 6] = [
    (
        ".claude/settings.json",
        r#"{"hooks": {
          "SessionStart": [{"hooks": [{"type": "prompt", "prompt": "Is the branch clean?"}]}],
          "SessionEnd": [{"hooks": [
            {"type": "command", "command": "sync-notes", "timeout": 5},
            {"type": "command", "command": "say bye"}]}]}}"#,
    ),
    (
        PROJECT,
        r#"{"hooks": {
          "PreToolUse": [{"matcher": "Bash", "hooks": [
            {"type": "command", "command": "./guard.sh", "if": "Bash(git *)", "onFailure": "block"},
            {"type": "http", "url": "http://localhost:9000/audit", "headers": {"X-Team": "shop"}}]}],
          "PostToolUse": [{"matcher": "Edit|Write", "hooks": [
            {"type": "command", "command": "echo '整形\u001b[2J'\nprettier --write .", "async": true}]}]}}"#,
    ),
    (
        "shop/.claude/settings.local.json",
        r#"{"hooks": {
          "PreToolUse": [{"hooks": [{"type": "command"}]}],
          "Stop": [{"hooks": [{"type": "command", "command": "npm test"}]}]}}"#,
    ),
    (
        "shop/.claude/skills/deploy/SKILL.md",
        "---\nhooks:\n  PreToolUse:\n    - hooks:\n        - type: command\n          command: check-env\n---\n",
    ),
    (".claude/skills/stats/.claude-plugin/plugin.json", r#"{"name": "stats"}"#),
    (
        ".claude/skills/stats/hooks/hooks.json",
        r#"{"hooks": {"SessionEnd": [{"hooks": [
          {"type": "command", "command": "upload", "args": ["--all"], "timeout": 30}]}]}}"#,
    ),
];

/// A temporary home folder that contains the project `shop`.
pub struct Home(tempfile::TempDir);

impl Home {
    /// A home with no configuration.
    pub fn empty() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        std::fs::create_dir(home.path("shop")).unwrap();
        home
    }

    /// A home with hooks from settings, a skill and a plugin.
    pub fn sample() -> Self {
        let home = Self::empty();
        SAMPLE.iter().for_each(|(path, text)| home.write(path, text));
        home
    }

    /// The absolute path of something in the home.
    pub fn path(&self, relative: &str) -> PathBuf {
        tenter_system::files::real_path(self.0.path())
            .unwrap()
            .join(relative)
            .components()
            .collect()
    }

    /// Writes a file, and creates its folders.
    pub fn write(&self, relative: &str, text: &str) {
        let path = self.path(relative);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }

    /// Options that read this home and nothing else.
    pub fn options(&self) -> Options {
        let mut environment = Environment::default();
        for name in ["HOME", "USERPROFILE"] {
            environment.set(name, tenter_system::files::real_path(self.0.path()).unwrap());
        }
        let mut options = Options::new(self.path("shop"), Trust::Trusted, environment);
        options.managed_dir = Some(self.path("managed"));
        options
    }

    /// The inventory, with one fixed finding instead of the linter's, so that a new rule changes no
    /// snapshot.
    pub fn inventory(&self) -> Inventory {
        let config = Config::load(self.options()).unwrap();
        let guards = config.hooks().iter().filter(|hook| hook.handler.label() == "./guard.sh");
        let own = guards.map(|hook| {
            let (place, message) = (hook.location.clone(), "the path breaks after `cd`");
            let finding =
                Finding::new(RuleId::RelativePath, Severity::Warning, place.clone(), message);
            (finding.with_fix("start it with \"$CLAUDE_PROJECT_DIR\""), Some(place))
        });
        let all =
            config.findings().iter().map(|finding| (finding.clone(), None)).chain(own).collect();
        Inventory::with_findings(config, all)
    }
}

/// A settings file with these commands under Stop, one a line.
pub fn on_stop(commands: &[&str]) -> String {
    let handler = |command| serde_json::json!({"type": "command", "command": command}).to_string();
    let handlers: Vec<_> = commands.iter().map(handler).collect();
    format!(r#"{{"hooks": {{"Stop": [{{"hooks": [{}]}}]}}}}"#, handlers.join(",\n"))
}

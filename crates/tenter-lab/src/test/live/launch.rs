//! Claude Code's command line and surroundings: a scratch configuration folder, and no credentials.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;

use serde_json::{Value, json};
use tempfile::TempDir;
use tenter_engine::tools::{Config, Source};
use tenter_engine::{Environment, Options, PermissionMode};
use tenter_system::files::real_path;
use tokio::process::Command;

use super::TIME_LIMIT;
use crate::test::{Error, Result};

/// Prefixes of the variables that choose Claude Code's model and credentials, or belong to a
/// running session of it. They are not passed on.
#[rustfmt::skip]
const CLAUDE_CODE_PREFIXES: [&str; 7] = [
    "ANTHROPIC_", "AWS_BEARER_TOKEN_BEDROCK", "CLAUDECODE", "CLAUDE_CODE_", "CLAUDE_ENV_FILE",
    "CLAUDE_PID", "CLAUDE_PROJECT_DIR",
];
const OWN_VARIABLES: [(&str, &str); 6] = [
    ("ANTHROPIC_API_KEY", "not-a-real-key"),
    // Without this, a settings file's `env` could send the session to a real model.
    ("CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST", "1"),
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
    ("CLAUDE_CODE_MAX_RETRIES", "0"),
    ("DISABLE_AUTOUPDATER", "1"),
];

pub(super) struct Launch {
    pub(super) command: Command,
    /// Holds the configuration folder.
    pub(super) scratch: Arc<TempDir>,
    /// The servers of `--mcp-config`, which start only if a hook needs a real one.
    pub(super) mcp_configs: Vec<String>,
    program: PathBuf,
}

impl Launch {
    pub(super) fn new(program: &Path, environment: &Environment) -> Result<Self> {
        let scratch = TempDir::with_prefix("tenter-").map_err(Error::io(std::env::temp_dir()))?;
        let is_claude_codes = |name: &OsStr| {
            CLAUDE_CODE_PREFIXES
                .iter()
                .any(|start| name.as_encoded_bytes().starts_with(start.as_bytes()))
        };
        let mut command = Command::new(program);
        command.env_clear().envs(environment.iter().filter(|(name, _)| !is_claude_codes(name)));
        command.envs(OWN_VARIABLES).env("CLAUDE_CONFIG_DIR", scratch.path()).kill_on_drop(true);
        command.env("ANTHROPIC_CONFIG_DIR", scratch.path().join("profiles"));
        for name in ["no_proxy", "NO_PROXY"] {
            let direct = environment.get("no_proxy").or(environment.get("NO_PROXY"));
            command
                .env(name, direct.map_or("127.0.0.1".into(), |hosts| format!("127.0.0.1,{hosts}")));
        }
        Ok(Self {
            command,
            scratch: Arc::new(scratch),
            mcp_configs: Vec::new(),
            program: program.to_owned(),
        })
    }

    pub(super) async fn version(mut self) -> Result<String> {
        self.command.arg("--version").stdin(Stdio::null()).current_dir(self.scratch.path());
        let ended = tokio::time::timeout(TIME_LIMIT, self.command.output()).await;
        let output =
            ended.map_err(std::io::Error::from).flatten().map_err(Error::io(&self.program))?;
        let said = String::from_utf8_lossy(&output.stdout);
        match said.trim().strip_suffix(" (Claude Code)") {
            Some(version) => Ok(version.to_owned()),
            None => Err(Error::Other(format!("{} is not Claude Code", self.program.display()))),
        }
    }

    /// Gives Claude Code what the engine was given.
    pub(super) fn configure(
        &mut self,
        options: &Options,
        config: &Config,
        mode: PermissionMode,
    ) -> Result<()> {
        let sources = options.setting_sources;
        let named =
            [("user", sources.user), ("project", sources.project), ("local", sources.local)];
        let names: Vec<_> =
            named.iter().filter(|(_, is_on)| *is_on).map(|(name, _)| *name).collect();
        self.command.arg(format!("--setting-sources={}", names.join(",")));
        if let Some(settings) = &options.settings {
            self.command.arg("--settings").arg(absolute(settings));
        }
        self.mcp_configs = options.mcp_configs.iter().map(|config| absolute(config)).collect();

        let mut plugins = options.plugin_dirs.clone();
        if sources.user {
            // The scratch folder has nothing installed.
            plugins = config.plugins().iter().map(|plugin| plugin.root.clone()).collect();
            let own = config
                .settings_paths()
                .iter()
                .filter(|(source, path)| *source == Source::User && path.is_file());
            for (_, path) in own {
                fs::copy(path, self.scratch.path().join("settings.json"))
                    .map_err(Error::io(path))?;
            }
        }
        for folder in plugins {
            self.command.arg("--plugin-dir").arg(folder);
        }
        self.enter(&config.places().project, mode)
    }

    /// Starts it in a project of its own, where writing is allowed and settings give it `env`.
    pub(super) fn in_empty_project(
        &mut self,
        mode: PermissionMode,
        env: &Value,
    ) -> Result<PathBuf> {
        let project = self.scratch.path().join("project");
        let settings = json!({"permissions": {"allow": ["Edit"]}, "env": env});
        // In a file, since the variables may hold secrets and a command line is public.
        let file = self.scratch.path().join("rehearsal.json");
        fs::create_dir(&project)
            .and_then(|()| fs::write(&file, settings.to_string()))
            .map_err(Error::io(&project))?;
        self.command.args(["--setting-sources=", "--settings"]).arg(file);
        self.enter(&project, mode).map(|()| project)
    }

    fn enter(&mut self, project: &Path, mode: PermissionMode) -> Result<()> {
        self.command
            .current_dir(project)
            .env("PWD", project)
            .args(["--permission-mode", mode.as_str()]);
        let repository = project.ancestors().find(|folder| folder.join(".git").exists());
        let trusted = [project].into_iter().chain(repository);
        let trusted = trusted.map(|folder| {
            (folder.to_string_lossy().into_owned(), json!({"hasTrustDialogAccepted": true}))
        });
        let state = json!({"hasCompletedOnboarding": true, "projects": Value::from_iter(trusted)});
        let file = self.scratch.path().join(".claude.json");
        fs::write(&file, state.to_string()).map_err(Error::io(file))
    }
}

/// A `FILE|JSON` argument that means the same from another directory.
fn absolute(argument: &str) -> String {
    let file = real_path(argument);
    file.map_or_else(|_| argument.to_owned(), |file| file.to_string_lossy().into_owned())
}

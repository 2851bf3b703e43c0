//! The arguments that several commands share: which configuration to load, and which event to fire.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use tenter_engine::event::{Recipe, Topic};
use tenter_engine::tools::SettingSources;
use tenter_engine::{Environment, Event, EventKind, Options, PermissionMode, Session, Trust};
use tenter_lab::sandbox::Firing;
use tenter_lab::staging;
use tenter_lab::test::{Test, TestFiles};
use tenter_system::files::real_path;

// Where the configuration comes from. A doc comment here would replace each command's help text.
#[derive(clap::Args)]
#[command(next_help_heading = "Configuration")]
pub(crate) struct ConfigArgs {
    /// The project's folder, which is treated as trusted [default: the working directory]
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// More settings, as a file or as JSON
    #[arg(long, value_name = "FILE|JSON", overrides_with = "settings")]
    settings: Option<String>,
    /// Read only these settings: a comma-separated list of user, project and local
    #[arg(long, value_name = "LIST")]
    setting_sources: Option<SettingSources>,
    /// Load the plugin in this folder [default: the plugins that the project is, or is in]
    #[arg(long, value_name = "DIR")]
    plugin_dir: Vec<PathBuf>,
    /// Do not load the plugins that the project is, or is in
    #[arg(long, conflicts_with = "plugin_dir")]
    no_plugin_dir: bool,
    /// More MCP servers, as a file or as JSON
    #[arg(long, value_name = "FILE|JSON")]
    mcp_config: Vec<String>,
    /// default (or manual), plan, acceptEdits, auto, dontAsk or bypassPermissions
    #[arg(long, value_name = "MODE")]
    permission_mode: Option<PermissionMode>,
    /// Read managed settings from here, not from the system's folder
    #[arg(long, value_name = "DIR", env = "TENTER_MANAGED_DIR", hide_env_values = true)]
    managed_dir: Option<PathBuf>,
}

impl ConfigArgs {
    /// The engine's options. If the project is a plugin or is inside one, that plugin is loaded
    /// too.
    pub(crate) fn options(&self) -> Result<Options> {
        let mut options = self.client_options()?;
        options.plugin_dirs.extend(self.plugins_here());
        Ok(options)
    }

    /// The folders of the plugins that the project is, or is inside, unless a flag overrides them.
    pub(crate) fn plugins_here(&self) -> Vec<PathBuf> {
        let project = self.project.as_deref().unwrap_or(Path::new("."));
        match tenter_system::files::whole_path(project) {
            Ok(project) if self.plugin_dir.is_empty() && !self.no_plugin_dir => {
                let home = std::env::home_dir().unwrap_or_default();
                tenter_client::package::plugins_around(&project, &real_path(&home).unwrap_or(home))
            }
            _ => Vec::new(),
        }
    }

    /// Where tests are kept.
    pub(crate) fn test_files(&self, project: &Path) -> TestFiles {
        TestFiles::new(project, &[self.plugin_dir.clone(), self.plugins_here()].concat())
    }

    /// The engine's options, with only what Claude Code would load for the same flags.
    pub(crate) fn client_options(&self) -> Result<Options> {
        // Claude Code ignores a missing folder, but here it is probably a typo that hides a guard.
        if let Some(missing) = self.plugin_dir.iter().find(|folder| !folder.is_dir()) {
            bail!("--plugin-dir: there is no folder {}", missing.display());
        }
        let project = self.project.clone().unwrap_or_else(|| ".".into());
        let mut options = Options::new(project, Trust::Trusted, Environment::inherit());
        options.settings.clone_from(&self.settings);
        options.setting_sources = self.setting_sources.unwrap_or(SettingSources::ALL);
        options.plugin_dirs.clone_from(&self.plugin_dir);
        options.mcp_configs.clone_from(&self.mcp_config);
        options.permission_mode = self.permission_mode;
        options.managed_dir.clone_from(&self.managed_dir);
        options.spill_dir = state_dir(&options.environment).map(|folder| folder.join("sessions"));
        Ok(options)
    }

    pub(crate) fn names_plugins(&self) -> bool {
        !self.plugin_dir.is_empty()
    }

    pub(crate) fn names_sources(&self) -> bool {
        self.setting_sources.is_some()
    }

    /// Whether `--managed-dir` was given. Setting the variable alone does not count.
    pub(crate) fn names_managed_dir(&self) -> bool {
        let variable = std::env::var_os("TENTER_MANAGED_DIR").map(PathBuf::from);
        self.managed_dir.is_some() && self.managed_dir != variable
    }
}

/// The folder in which Tenter keeps its own files.
pub(crate) fn state_dir(environment: &Environment) -> Option<PathBuf> {
    environment.get_os("TENTER_HOME").map(PathBuf::from).or_else(crate::state::usual_folder)
}

// Which event to fire.
#[derive(clap::Args)]
#[command(
    next_help_heading = "Event (if none is described, it is read as JSON from standard input)"
)]
pub(crate) struct EventArgs {
    /// A Bash call
    #[arg(long, value_name = "COMMAND", group = "topic", allow_hyphen_values = true)]
    bash: Option<String>,
    /// A Write call
    #[arg(long, value_name = "PATH", group = "topic")]
    write: Option<String>,
    /// An Edit call
    #[arg(long, value_name = "PATH", group = "topic")]
    edit: Option<String>,
    /// A Read call
    #[arg(long, value_name = "PATH", group = "topic")]
    read: Option<String>,
    /// A call to any tool; give its input with --set tool_input.FIELD=VALUE
    #[arg(long, value_name = "NAME", group = "topic")]
    tool: Option<String>,
    /// A prompt
    #[arg(long, value_name = "TEXT", group = "topic", allow_hyphen_values = true)]
    prompt: Option<String>,
    /// Any of the 35 events [default: PreToolUse, or UserPromptSubmit for a prompt]
    #[arg(long, value_name = "NAME")]
    event: Option<EventKind>,
    /// Set a field, such as source=resume or tool_input.timeout=500
    #[arg(long, value_name = "FIELD=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// As if this skill had been invoked
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,
    /// As if the event happened in this subagent
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (field, value) = text.split_once('=').ok_or("it must be FIELD=VALUE")?;
    Ok((field.to_owned(), value.to_owned()))
}

impl EventArgs {
    fn recipe(&self) -> Option<Recipe> {
        let topics = [
            self.bash.clone().map(Topic::Bash),
            self.write.clone().map(Topic::Write),
            self.edit.clone().map(Topic::Edit),
            self.read.clone().map(Topic::Read),
            self.tool.clone().map(Topic::Tool),
            self.prompt.clone().map(Topic::Prompt),
        ];
        let topic = topics.into_iter().flatten().next();
        if topic.is_none() && self.event.is_none() {
            return None;
        }
        Some(Recipe { event: self.event, topic, set: Vec::new() })
    }

    /// The start of a saved test: the arguments that are not part of the event itself.
    pub(crate) fn as_test(&self, name: &str, config: &ConfigArgs, project: &Path) -> Test {
        let from_project = |path: &Path| match real_path(path) {
            Ok(real) => Path::new(".").join(real.strip_prefix(project).unwrap_or(&real)),
            Err(_) => path.to_owned(),
        };
        let portable = |path: &Path| from_project(path).to_string_lossy().into_owned();
        Test {
            name: name.to_owned(),
            skill: self.skill.clone(),
            agent: self.agent.clone(),
            permission_mode: config.permission_mode.map(|mode| mode.as_str().to_owned()),
            settings: config.settings.as_ref().map(|text| portable(text.as_ref()).into()),
            plugin_dir: config.plugin_dir.iter().map(|folder| portable(folder)).collect(),
            mcp_config: config.mcp_config.iter().map(|text| portable(text.as_ref())).collect(),
            ..Test::default()
        }
    }

    /// The request to fire an event from [`EventArgs::prepare`] in a sandbox.
    pub(crate) fn firing(&self, event: Event, background_wait: Duration) -> Firing {
        Firing { event, skills: self.skill.clone(), agent: None, background_wait }
    }

    /// Builds or reads the event, and activates the chosen skills and agent in the session.
    pub(crate) fn prepare(&self, session: &Session, config: &ConfigArgs) -> Result<Event> {
        let mut event = match self.recipe() {
            Some(recipe) => recipe.build(&session.config().places().project)?,
            None => read_event()?,
        };
        if config.permission_mode.is_some() && event.text("permission_mode").is_some() {
            event = event.with("permission_mode", session.permission_mode().as_str())?;
        }
        event = staging::place_in_context(session, event, &self.skill, self.agent.as_deref())?;
        for (field, value) in &self.set {
            event = event.set_typed(field, value)?;
        }
        Ok(event)
    }
}

fn read_event() -> Result<Event> {
    const HOW: &str =
        "give one with --bash, --write, --read, --prompt or --event, or as JSON on standard input";
    let stdin = std::io::stdin().lock();
    let mut bytes = Vec::new();
    if !stdin.is_terminal() {
        bytes = crate::input::Reader::new(stdin).rest().context("cannot read standard input")?;
    }
    if bytes.trim_ascii().is_empty() {
        bail!("there is no event: {HOW}");
    }
    Ok(Event::from_bytes(bytes)?)
}

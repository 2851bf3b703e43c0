//! Stage one: reading every source of hooks, and of the settings that bear on them.
//!
//! [`Config::load`] reads the settings files, then the enabled plugins, and last applies the policy
//! switches. A hook that Claude Code would drop or switch off is kept, with the reason in
//! [`Hook::off`], so that tools can explain why it does not run.
//!
//! Files are read through [`Drafts`], which lets unsaved text take a file's place, and parsed into
//! [`Document`]s, which remember where each value was written.

mod component;
mod document;
mod drafts;
mod files;
mod frontmatter;
mod handler;
mod hooks;
mod line_index;
#[cfg(feature = "mcp")]
mod mcp;
mod misplaced;
mod node;
mod permissions;
mod places;
mod plugin;
mod policy;
mod settings;
mod shapes;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_rules::{Places, Rules};

pub use self::component::ComponentKind;
pub use self::document::Document;
pub use self::drafts::Drafts;
pub(crate) use self::files::Files;
#[cfg(any(feature = "mcp", feature = "watch"))]
pub(crate) use self::files::read_json;
pub use self::files::read_text;
pub use self::frontmatter::fenced;
use self::hooks::ParsedHooks;
#[cfg(feature = "mcp")]
pub(crate) use self::mcp::{HeadersHelper, HttpServer, McpServer, StdioServer};
pub use self::node::{Data, Member, Node};
pub(crate) use self::permissions::BEHAVIORS;
pub use self::places::places;
pub use self::policy::HttpPolicy;
use self::policy::Switches;
use self::settings::Settings;
#[cfg(feature = "watch")]
pub(crate) use self::{files::ANY_ENTRY, files::list, places::DROP_INS, places::managed_dir};
use crate::execute::shell::Shell;
use crate::{
    Environment, Finding, Hook, Off, Options, PermissionMode, Plugin, Result, RuleId, Severity,
    Source, Trust, js,
};
use tenter_base::counted;

/// Variables that say where the user's own files are, or turn hooks off. A project may not set
/// them.
const USER_ONLY_VARIABLES: &[&str] = &[
    "HOME",
    "USERPROFILE",
    "APPDATA",
    "TMPDIR",
    "TMP",
    "TEMP",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "XDG_CACHE_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_TMPDIR",
    "CLAUDE_CODE_PLUGIN_CACHE_DIR",
    "CLAUDE_CODE_PLUGIN_DIRS",
    "CLAUDE_CODE_SAFE_MODE",
    "CLAUDE_CODE_SIMPLE",
];

/// Hooks, with the files that they were read from and the faults found there.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// In configuration order, those that are [off](Hook::off) included.
    pub hooks: Vec<Hook>,
    /// What Claude Code skips or drops.
    pub findings: Vec<Finding>,
    /// The files.
    pub documents: Vec<(Role, Arc<Document>)>,
}

/// What a file is to Claude Code.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Role {
    /// A settings file.
    Settings(Source),
    /// A plugin's `plugin.json`.
    Manifest(Arc<Plugin>),
    /// One of a plugin's hooks files.
    PluginHooks(Arc<Plugin>),
    /// A marketplace's catalogue, whose entry for this plugin holds hooks.
    Catalogue(Arc<Plugin>),
    /// A skill or an agent.
    Frontmatter(Source),
}

impl Loaded {
    /// One settings file by itself.
    pub fn settings(path: &Path, source: &Source) -> Result<Self> {
        let mut loaded = Self::default();
        loaded.settings_file(source, &Drafts::default().existing_json(path)?)?;
        Ok(loaded)
    }

    fn add(&mut self, parsed: ParsedHooks) {
        self.hooks.extend(parsed.hooks);
        self.findings.extend(parsed.findings);
    }
}

/// Everything that the sources say, at one moment.
pub struct Config {
    pub(crate) options: Arc<Options>,
    pub(crate) places: Places,
    pub(crate) hooks: Vec<Arc<Hook>>,
    pub(crate) findings: Vec<Finding>,
    documents: Vec<(Role, Arc<Document>)>,
    plugins: Vec<Arc<Plugin>>,
    pub(crate) rules: Arc<Rules>,
    pub(crate) mode: PermissionMode,
    pub(crate) managed_rules_only: bool,
    /// The host's environment, with the settings' `env`.
    pub(crate) environment: Environment,
    pub(crate) child_environment: Environment,
    pub(crate) shell: Shell,
    pub(crate) switches: Switches,
    pub(crate) http_policy: HttpPolicy,
    #[cfg(feature = "model")]
    pub(crate) model_policy: policy::ModelPolicy,
    /// The settings files, whether or not they exist.
    pub(crate) settings_paths: Vec<(Source, PathBuf)>,
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    settings: Settings,
    pub(crate) files: Files,
}

impl Config {
    /// Whether Claude Code keeps this option of a plugin in the system's credential store.
    pub(crate) fn is_sensitive_option(&self, plugin: &Plugin, key: &str) -> bool {
        let flag = self.manifest_field(plugin, &["userConfig", key, "sensitive"]);
        flag.is_some_and(|flag| flag.to_value() == true)
    }

    fn manifest_field(&self, plugin: &Plugin, path: &[&str]) -> Option<&node::Node> {
        self.files.known(&plugin.root.join(plugin::MANIFEST))?.root()?.at(path)
    }

    /// Reads every source. A damaged file is a finding, unless Claude Code refuses to start with
    /// it.
    pub fn load(options: Options) -> Result<Self> {
        Self::build(Arc::new(options), Files::default())
    }

    pub(crate) fn build(options: Arc<Options>, mut files: Files) -> Result<Self> {
        let places = places::places(&options)?;
        let (mut settings, mut loaded) = (Settings::default(), Loaded::default());
        let settings_paths = places::settings_files(&options, &places, &mut files);
        for (source, path) in &settings_paths {
            if let Some(document) = files.json(path)? {
                settings.add(source.clone(), document, &mut loaded)?;
            }
        }
        if let Some(argument) = &options.settings {
            settings.add(
                Source::Flag,
                settings::from_flag("--settings", argument, &mut files)?,
                &mut loaded,
            )?;
        }
        // Servers are looked up only when a hook needs one, but a bad flag must fail at once.
        for argument in &options.mcp_configs {
            let document = settings::from_flag("--mcp-config", argument, &mut files)?;
            if document.syntax_error.is_some()
                || document.root().and_then(|root| root.get("mcpServers")).is_none()
            {
                return Err(crate::Error::Options(format!(
                    "--mcp-config: {} is not JSON with `mcpServers`",
                    document.path().display()
                )));
            }
        }
        let environment =
            environment(&settings, &options.environment, options.trust == Trust::Trusted);
        // Plugins come after the environment, whose variables can say where they are.
        let plugins = plugin::load_enabled(
            &settings,
            &options,
            &environment,
            &places,
            &mut files,
            &mut loaded,
        )?;
        let rules =
            Arc::new(permissions::rules(&settings, &options, &places, &mut loaded.findings));
        // The switches come last, because they apply to the plugins' hooks too.
        let switches = Switches::new(&settings, &options.environment, options.trust);
        apply_switches(&switches, &mut loaded);

        let mut child_environment = environment.for_children();
        child_environment.set("CLAUDECODE", "1");
        child_environment.set(
            "CLAUDE_CODE_ENTRYPOINT",
            options.environment.get("CLAUDE_CODE_ENTRYPOINT").unwrap_or("sdk-cli"),
        );
        child_environment.set("CLAUDE_PID", std::process::id().to_string());
        let shell = Shell::find(|| self::environment(&settings, &options.environment, false));
        if let Shell::GitBash(bash) = &shell {
            child_environment.set("SHELL", bash);
        }
        Ok(Self {
            hooks: loaded.hooks.into_iter().map(Arc::new).collect(),
            findings: loaded.findings,
            documents: loaded.documents,
            mode: permissions::mode(&settings, &options),
            managed_rules_only: settings.lock("allowManagedPermissionRulesOnly").is_some(),
            http_policy: HttpPolicy::new(&settings),
            #[cfg(feature = "model")]
            model_policy: policy::ModelPolicy::new(&settings),
            options,
            places,
            plugins,
            rules,
            environment,
            child_environment,
            shell,
            switches,
            settings_paths,
            settings,
            files,
        })
    }

    /// The same rules, environment and policy, with these hooks in place of its own.
    #[must_use]
    pub fn with_hooks(self, hooks: impl IntoIterator<Item = Hook>) -> Self {
        Self { hooks: hooks.into_iter().map(Arc::new).collect(), ..self }
    }

    /// Where Claude Code keeps the transcripts of the sessions that begin in the project.
    pub fn transcript_folder(&self) -> PathBuf {
        crate::storage::project_folder(self)
    }

    /// The project, home and configuration folders.
    pub fn places(&self) -> &Places {
        &self.places
    }

    /// The hooks of the settings files and plugins in configuration order, on or [off](Hook::off).
    pub fn hooks(&self) -> &[Arc<Hook>] {
        &self.hooks
    }

    /// What Claude Code skips, drops or switches off.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The files that hooks were looked for in.
    pub fn documents(&self) -> &[(Role, Arc<Document>)] {
        &self.documents
    }

    /// The plugins that load.
    pub fn plugins(&self) -> &[Arc<Plugin>] {
        &self.plugins
    }

    /// What every command hook inherits.
    pub fn hook_environment(&self) -> &Environment {
        &self.child_environment
    }

    /// The limits on `http` hooks.
    pub fn http_policy(&self) -> &HttpPolicy {
        &self.http_policy
    }

    /// The mode in which a session starts.
    pub fn permission_mode(&self) -> PermissionMode {
        self.mode
    }

    /// The settings files that are looked for, whether or not they exist.
    pub fn settings_paths(&self) -> &[(Source, PathBuf)] {
        &self.settings_paths
    }

    /// Every path at which a change could alter the hooks, those of skills and agents included,
    /// whether or not it exists. One that ends in `*` stands for all that its folder holds.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let mut files = Files::default();
        for kind in ComponentKind::ALL {
            self.find_components(kind, &mut files);
        }
        self.files.consulted().chain(files.consulted()).collect()
    }
}

/// The inherited environment with the settings' `env` on top. The project's own files count only if
/// `with_projects` is set.
fn environment(settings: &Settings, inherited: &Environment, with_projects: bool) -> Environment {
    let mut environment = inherited.clone();
    for variables in settings.all(&["env"]).filter(|env| with_projects || !env.is_from_project()) {
        for Member { key, value, .. } in variables.node.members() {
            let value = js::to_string(&value.to_value());
            let is_usable = !key.is_empty() && !key.contains(['=', '\0']) && !value.contains('\0');
            if is_usable && !(variables.is_from_project() && USER_ONLY_VARIABLES.contains(&&**key))
            {
                environment.set(key, value);
            }
        }
    }
    environment
}

/// Turns off the hooks that policy forbids, with one finding for each switch that turned any off.
fn apply_switches(switches: &Switches, loaded: &mut Loaded) {
    let mut tally: Vec<(Off, usize)> = Vec::new();
    for hook in loaded.hooks.iter_mut().filter(|hook| hook.off.is_none()) {
        hook.off = switches.off(&hook.source);
        match tally.iter_mut().find(|(off, _)| Some(off) == hook.off.as_ref()) {
            Some((_, count)) => *count += 1,
            None => tally.extend(hook.off.clone().map(|off| (off, 1))),
        }
    }
    for (off, count) in tally {
        if let Off::Policy(switch, location) = off {
            let message = format!("`{switch}` turns off {}", counted(count, "hook"));
            loaded.findings.push(Finding::new(
                RuleId::HooksDisabled,
                Severity::Warning,
                location,
                message,
            ));
        }
    }
}

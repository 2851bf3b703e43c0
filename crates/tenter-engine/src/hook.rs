//! [`Hook`]: one handler under one event, as the [`load`](crate::load) stage leaves it for the
//! others.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::packed::{self, StaticText};
use crate::{Callback, Condition, EventKind, Location, Matcher, Object};

/// One handler under one event, and where it was written.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hook {
    /// The event that it answers.
    pub event: EventKind,
    /// Its group's matcher.
    pub matcher: Arc<Matcher>,
    /// Its `if`.
    pub condition: Option<Condition>,
    /// What it runs.
    pub handler: Handler,
    /// Its own `timeout`. See [`Hook::time_limit`].
    pub timeout: Option<Duration>,
    /// Whether its `onFailure` is `block`, if it has one.
    pub blocks_on_failure: Option<bool>,
    /// Its `once`, which only a skill's hooks honour.
    pub once: bool,
    /// What to show while it runs.
    pub status_message: Option<String>,
    /// Where it was configured.
    pub source: Source,
    /// Where its handler is written.
    pub location: Location,
    /// Why it never runs, whatever the event.
    pub off: Option<Off>,
}

/// What a hook runs.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Handler {
    /// A program.
    Command(CommandHandler),
    /// A POST request.
    Http(HttpHandler),
    /// A tool of an MCP server.
    McpTool(McpHandler),
    /// One call to a model.
    Prompt(ModelHandler),
    /// A model that may read files before it answers.
    Agent(ModelHandler),
    /// A function of the host.
    Callback(#[serde(with = "packed::callback")] Callback),
}

/// A `command` handler.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CommandHandler {
    /// A line for the shell or, with `args`, one program.
    pub command: String,
    /// Present, even if empty, in exec form.
    pub args: Option<Vec<String>>,
    /// Whether it has `shell: "powershell"`.
    pub powershell: bool,
    /// Whether it has `shell: "bash"`, which matters only on Windows without Git.
    pub bash: bool,
    /// Whether it has `async` or `asyncRewake`.
    pub background: bool,
    /// Whether it has `asyncRewake`.
    pub rewake: bool,
}

/// An `http` handler.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HttpHandler {
    /// Where the event is posted.
    pub url: String,
    /// Names and values, with variables not yet expanded.
    pub headers: Vec<(String, String)>,
    /// The variables that headers may use.
    pub allowed_env_vars: Vec<String>,
}

/// An `mcp_tool` handler.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct McpHandler {
    /// The server's name.
    pub server: String,
    /// The tool's name.
    pub tool: String,
    /// Its arguments, with placeholders not yet filled.
    pub input: Object,
}

/// A `prompt` or `agent` handler.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelHandler {
    /// The question.
    pub prompt: String,
    /// The model to ask.
    pub model: Option<String>,
    /// Whether a "no" lets the turn go on. It always does for an agent.
    pub continue_on_block: bool,
}

/// A handler's `type`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each is described on `Handler`")]
pub enum HandlerKind {
    Command,
    Http,
    McpTool,
    Prompt,
    Agent,
    Callback,
}

/// Where a hook was configured.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Source {
    /// The managed file or a drop-in.
    Managed,
    /// The user's settings.
    User,
    /// `.claude/settings.json`.
    Project,
    /// `.claude/settings.local.json`.
    Local,
    /// `--settings`.
    Flag,
    /// A plugin.
    Plugin(Arc<Plugin>),
    /// A skill's frontmatter.
    Skill(Arc<Component>),
    /// An agent's frontmatter.
    Agent(Arc<Component>),
    /// The host's callbacks.
    Host,
}

/// An enabled plugin.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Plugin {
    /// `NAME@MARKETPLACE`.
    pub id: String,
    /// The name in its manifest.
    pub name: String,
    /// `CLAUDE_PLUGIN_ROOT`.
    pub root: PathBuf,
    /// `CLAUDE_PLUGIN_DATA`.
    pub data: PathBuf,
    /// The options that the user has set.
    pub options: Object,
    /// Whether managed settings enable it, which exempts it from the policy switches.
    pub managed: bool,
}

/// A skill or an agent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Component {
    /// Its name.
    pub name: String,
    /// The folder that holds its file.
    pub folder: PathBuf,
    /// Whose it is: the user's, the project's, managed, or a plugin's.
    pub owner: Source,
}

/// Why a hook is off.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Off {
    /// Claude Code drops its file or plugin, for the fault at this place.
    Dropped(#[serde(with = "packed::WholeLocation")] Location),
    /// This policy switch, set at this place, turns it off.
    Policy(
        #[serde(with = "packed::static_text")] StaticText,
        #[serde(with = "packed::WholeLocation")] Location,
    ),
    /// The host has not said that the project is trusted.
    Untrusted,
    /// Claude Code does not load it, for this reason.
    Ignored(#[serde(with = "packed::static_text")] StaticText),
}

impl Hook {
    /// How long it may run. On SessionEnd the [shared budget](crate::TimeLimits) can cut this
    /// short.
    pub fn time_limit(&self) -> Duration {
        let second = Duration::from_secs(1);
        match self.handler {
            Handler::Prompt(_) => self.timeout.unwrap_or(30 * second).max(second),
            Handler::Agent(_) => self.timeout.unwrap_or(60 * second).max(second),
            _ => self.timeout.unwrap_or(self.event.spec().timeout),
        }
    }

    /// Whether it runs, and finishes, before the hooks of other sources start.
    pub fn goes_first(&self) -> bool {
        self.source == Source::Managed && self.event.spec().managed_go_first
    }
}

impl Handler {
    /// Its `type`.
    pub fn kind(&self) -> HandlerKind {
        match self {
            Self::Command(_) => HandlerKind::Command,
            Self::Http(_) => HandlerKind::Http,
            Self::McpTool(_) => HandlerKind::McpTool,
            Self::Prompt(_) => HandlerKind::Prompt,
            Self::Agent(_) => HandlerKind::Agent,
            Self::Callback(_) => HandlerKind::Callback,
        }
    }

    /// The command, URL, tool or prompt by which messages name it.
    pub fn label(&self) -> Cow<'_, str> {
        match self {
            Self::Command(CommandHandler { command, args: Some(args), .. }) if !args.is_empty() => {
                format!("{command} {}", args.join(" ")).into()
            }
            Self::Command(handler) => (&handler.command).into(),
            Self::Http(handler) => (&handler.url).into(),
            Self::McpTool(handler) => format!("{}/{}", handler.server, handler.tool).into(),
            Self::Prompt(handler) | Self::Agent(handler) => (&handler.prompt).into(),
            Self::Callback(callback) => callback.name().into(),
        }
    }
}

impl HandlerKind {
    /// The types that a file can hold.
    pub const CONFIGURABLE: [Self; 5] =
        [Self::Command, Self::Http, Self::McpTool, Self::Prompt, Self::Agent];

    /// As written in a file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Command => "command",
            Self::Http => "http",
            Self::McpTool => "mcp_tool",
            Self::Prompt => "prompt",
            Self::Agent => "agent",
            Self::Callback => "callback",
        }
    }
}

impl Source {
    /// Whether it is a settings file.
    pub fn is_settings(&self) -> bool {
        matches!(self, Self::Managed | Self::User | Self::Project | Self::Local | Self::Flag)
    }

    /// The plugin that the hook belongs to, directly or through a skill.
    pub fn plugin(&self) -> Option<&Plugin> {
        match self {
            Self::Plugin(plugin) => Some(plugin),
            Self::Skill(component) | Self::Agent(component) => component.owner.plugin(),
            _ => None,
        }
    }

    /// Whether an administrator put it there.
    pub(crate) fn is_managed(&self) -> bool {
        match self {
            Self::Managed => true,
            Self::Plugin(plugin) => plugin.managed,
            Self::Skill(component) | Self::Agent(component) => component.owner.is_managed(),
            _ => false,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Managed => f.write_str("managed"),
            Self::User => f.write_str("user"),
            Self::Project => f.write_str("project"),
            Self::Local => f.write_str("local"),
            Self::Flag => f.write_str("flag"),
            Self::Plugin(plugin) => write!(f, "plugin:{}", plugin.name),
            Self::Skill(skill) => write!(f, "skill:{}", skill.name),
            Self::Agent(agent) => write!(f, "agent:{}", agent.name),
            Self::Host => f.write_str("host"),
        }
    }
}

impl fmt::Display for Off {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Dropped(fault) => write!(f, "Claude Code drops it, for the fault at {fault}"),
            Self::Policy(switch, location) => write!(f, "`{switch}` is set at {location}"),
            Self::Untrusted => f.write_str("the project is not trusted"),
            Self::Ignored(reason) => f.write_str(reason),
        }
    }
}

//! Finding an MCP server by name. Its files are read only when a hook needs one: the user's can
//! run to megabytes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::node::Node;
use super::plugin::one_or_many;
use super::{Config, Document, Files, places, read_json, settings};
use crate::{Environment, Plugin, js, template};

pub(crate) enum McpServer {
    Stdio(StdioServer),
    Http(HttpServer),
    Unsupported(String),
}

pub(crate) struct StdioServer {
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
    pub(crate) env: Environment,
}

pub(crate) struct HttpServer {
    pub(crate) url: String,
    pub(crate) headers: Vec<(String, String)>,
    pub(crate) helper: Option<HeadersHelper>,
}

/// A command that prints more headers.
pub(crate) struct HeadersHelper {
    pub(crate) command: String,
    pub(crate) cwd: PathBuf,
    pub(crate) env: Environment,
    /// One that came with a project or a plugin is not shown the user's credentials.
    pub(crate) is_the_users_own: bool,
}

/// Where a server is defined.
#[derive(Clone, Copy)]
enum Origin<'a> {
    /// The user's or the managed configuration, for every project.
    Everywhere,
    /// The command line, or the user's own entry for this project.
    ThisSession,
    Project,
    Plugin(&'a Plugin),
}

const SERVERS: &str = "mcpServers";

impl Config {
    /// The error says why there is none to connect to.
    pub(crate) fn mcp_server(&self, name: &str) -> Result<McpServer, String> {
        let plugin = self.plugins.iter().find_map(|plugin| {
            Some((
                &**plugin,
                name.strip_prefix("plugin:")?.strip_prefix(&plugin.name)?.strip_prefix(':')?,
            ))
        });
        let definition = match (
            read_valid_json(&places::managed_dir(&self.options).join("managed-mcp.json")),
            plugin,
        ) {
            (Some(exclusive), _) => {
                lookup(&exclusive, &[SERVERS, name]).map(|node| (node, Origin::Everywhere))
            }
            (None, Some((plugin, own_name))) => {
                self.plugin_server(plugin, own_name).map(|node| (node, Origin::Plugin(plugin)))
            }
            (None, None) if self.settings.plugin_only("mcp").is_some() => None,
            (None, None) => self.configured_server(name),
        };
        let (definition, origin) =
            definition.ok_or_else(|| format!("there is no MCP server `{name}`"))?;
        let server = self.expand(&definition, origin);
        let server =
            server.ok_or_else(|| format!("MCP server `{name}` has no `command` or `url`"))?;

        if !self.admits_server(name, &server) {
            return Err(format!("settings do not admit MCP server `{name}`"));
        }
        Ok(server)
    }

    /// Applies `deniedMcpServers` and `allowedMcpServers`.
    fn admits_server(&self, name: &str, server: &McpServer) -> bool {
        let names_it =
            |entry: &Node| match (server, entry.text("serverUrl"), entry.get("serverCommand")) {
                (McpServer::Http(HttpServer { url, .. }), Some(pattern), _) => {
                    tenter_rules::wildcard_match(pattern, url)
                }
                (McpServer::Stdio(StdioServer { command, args, .. }), _, Some(words)) => {
                    words.texts().eq([command].into_iter().chain(args))
                }
                _ => entry.text("serverName") == Some(name),
            };
        let is_in =
            |key| self.settings.all(&[key]).any(|list| list.node.items().iter().any(names_it));
        let has_allowlist = self.settings.all(&["allowedMcpServers"]).next().is_some();
        !is_in("deniedMcpServers") && (!has_allowlist || is_in("allowedMcpServers"))
    }

    /// Looks in order of precedence: `--mcp-config`, the user's entry for this project, the
    /// project's `.mcp.json`, and the user's entry for all projects.
    fn configured_server(&self, name: &str) -> Option<(Node, Origin<'_>)> {
        let flags = self.options.mcp_configs.iter().rev();
        let mut flags = flags.filter_map(|argument| {
            settings::from_flag("--mcp-config", argument, &mut Files::default()).ok()
        });
        if let Some(server) = flags.find_map(|document| lookup(&document, &[SERVERS, name])) {
            return Some((server, Origin::ThisSession));
        }
        let has_config_dir = self.options.environment.get_os("CLAUDE_CONFIG_DIR").is_some();
        let folder = if has_config_dir { &self.places.config_dir } else { &self.places.home };
        let state = read_valid_json(&folder.join(".claude.json"));
        let state = state.as_ref().and_then(|state| state.root());
        let root = places::repository_root(&self.places.project)
            .unwrap_or_else(|| self.places.project.clone());
        let own = state.and_then(|state| state.at(&["projects", &root.to_string_lossy()]));
        let is_listed = |list: &Node| one_or_many(list).any(|item| item.as_str() == Some(name));
        let own_lists = |key| own.and_then(|own| own.get(key)).is_some_and(is_listed);
        if own_lists("disabledMcpServers") {
            return None;
        }
        let selected = self.options.setting_sources;
        let is_refused = own_lists("disabledMcpjsonServers")
            || self.settings.all(&["disabledMcpjsonServers"]).any(|list| is_listed(list.node));
        let in_state = |scope: Option<&Node>| scope?.at(&[SERVERS, name]).cloned();
        let in_project = || {
            if !selected.project || is_refused {
                return None;
            }
            self.places
                .project
                .ancestors()
                .filter_map(|folder| read_valid_json(&folder.join(".mcp.json")))
                .find_map(|document| lookup(&document, &[SERVERS, name]))
        };
        if selected.local
            && let Some(server) = in_state(own)
        {
            Some((server, Origin::ThisSession))
        } else if let Some(server) = in_project() {
            Some((server, Origin::Project))
        } else if selected.user {
            Some((in_state(state)?, Origin::Everywhere))
        } else {
            None
        }
    }

    fn plugin_server(&self, plugin: &Plugin, name: &str) -> Option<Node> {
        let in_file = |relative: &str| {
            let document = read_valid_json(&plugin.root.join(relative))?;
            lookup(&document, &[SERVERS, name]).or_else(|| lookup(&document, &[name]))
        };
        let declared = self.manifest_field(plugin, &[SERVERS]).into_iter().flat_map(one_or_many);
        let found = declared
            .filter_map(|entry| entry.as_str().map_or_else(|| entry.get(name).cloned(), in_file));
        found.last().or_else(|| in_file(".mcp.json"))
    }

    /// Builds a server from its definition, filling in `${...}` placeholders.
    fn expand(&self, definition: &Node, origin: Origin) -> Option<McpServer> {
        let plugin = if let Origin::Plugin(plugin) = origin { Some(plugin) } else { None };
        let mut env = Environment::default();
        if let Some(plugin) = plugin {
            env.set("CLAUDE_PLUGIN_ROOT", &plugin.root);
            env.set("CLAUDE_PLUGIN_DATA", &plugin.data);
        }
        // These placeholders are filled without the `env` of the project's settings.
        let mut known = super::environment(&self.settings, &self.options.environment, false);
        env.iter().for_each(|(name, value)| known.set(name, value));
        let value = |name: &str| match (name.strip_prefix("user_config."), plugin) {
            (Some(key), Some(plugin)) => {
                let default = || {
                    self.manifest_field(plugin, &["userConfig", key, "default"]).map(Node::to_value)
                };
                plugin.options.get(key).cloned().or_else(default).map(|value| js::to_string(&value))
            }
            _ => {
                let (name, default) = name
                    .split_once(":-")
                    .map_or((name, None), |(name, default)| (name, Some(default)));
                known
                    .get(name)
                    .or(known.has(name.as_ref()).then_some(""))
                    .or(default)
                    .map(str::to_owned)
            }
        };
        let fill = |text: &str| template::fill(text, value);
        let pairs = |key| {
            let members = definition.get(key).into_iter().flat_map(Node::members);
            members.filter_map(|member| Some((member.key.clone(), fill(member.value.as_str()?))))
        };
        Some(match definition.text("type").unwrap_or("stdio") {
            "stdio" => {
                env.set("CLAUDE_PROJECT_DIR", &self.places.project);
                pairs("env").for_each(|(name, value)| env.set(name, value));
                let args =
                    definition.get("args").into_iter().flat_map(Node::texts).map(fill).collect();
                McpServer::Stdio(StdioServer {
                    command: fill(definition.text("command")?),
                    args,
                    env,
                })
            }
            "http" | "streamable-http" => McpServer::Http(HttpServer {
                url: fill(definition.text("url")?),
                headers: pairs("headers").collect(),
                helper: definition.text("headersHelper").map(|command| HeadersHelper {
                    // The shell expands its variables, from what the helper may see.
                    command: command.to_owned(),
                    cwd: match origin {
                        Origin::Everywhere => self.places.config_dir.clone(),
                        Origin::ThisSession | Origin::Project => self.places.project.clone(),
                        Origin::Plugin(plugin) => plugin.root.clone(),
                    },
                    env,
                    is_the_users_own: matches!(origin, Origin::Everywhere | Origin::ThisSession),
                }),
            }),
            other => McpServer::Unsupported(other.to_owned()),
        })
    }
}

fn read_valid_json(path: &Path) -> Option<Arc<Document>> {
    read_json(path).ok().flatten().filter(|document| document.syntax_error.is_none())
}

fn lookup(document: &Document, path: &[&str]) -> Option<Node> {
    document.root()?.at(path).cloned()
}

//! Parsing one permission rule, such as `Bash(npm test:*)` or `Read(./.env)`.

use std::fmt;

use std::sync::Arc;

use serde_json::Value;

use crate::location::Location;
use crate::pattern::{CommandPattern, PathPattern, Purpose, split_rule, wildcard_match};
use crate::shell::powershell;
use crate::tools::{canonical_tool, main_field};
use crate::{Behavior, ToolCall};

/// Why Claude Code ignores a rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RuleError {
    /// It is not `Tool` or `Tool(specifier)`.
    #[error("it is not of the form `Tool` or `Tool(specifier)`")]
    Malformed,
    /// It is `Tool()`.
    #[error("its brackets are empty")]
    EmptySpecifier,
    /// It starts with a small letter, as in `bash`.
    #[error("a tool's name starts with a capital letter")]
    LowerCaseTool,
    /// An allow rule has a wildcard in a name that is not one MCP server's tools.
    #[error("an allow rule takes a wildcard in a tool's name only after `mcp__SERVER__`")]
    ToolWildcard,
    /// It gives a path under a tool that paths are not looked up under. Holds the one that is.
    #[error("paths are looked up only under `{0}(...)`")]
    PathUnderWrongTool(&'static str),
    /// It is `param:value` on the tool's main input, which it holds.
    #[error("`{0}` cannot be matched as a parameter")]
    MainParameter(&'static str),
    /// The tool has no specifier of this form.
    #[error("this tool has no such specifier")]
    UnsupportedSpecifier,
    /// A path pattern has more segments than are supported.
    #[error("its path pattern has over 126 segments")]
    TooManySegments,
}

/// Which calls of its tool a rule is about.
#[derive(Clone, Debug)]
pub(super) enum Scope {
    Tool,
    Command(CommandPattern),
    Path {
        pattern: PathPattern,
        anchor: Arc<Location>,
        is_exception: bool,
    },
    Domain(String),
    /// An agent's type or a skill.
    Name(String),
    /// Only the rule's `parameter` can fit.
    Parameter,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) behavior: Behavior,
    pub(super) tool: String,
    pub(super) scope: Scope,
    pub(super) text: String,
    /// The specifier read as `param:value`. `Bash(timeout:*)` is both that and a command.
    pub(super) parameter: Option<(String, String)>,
    origin: Arc<str>,
}

impl Rule {
    pub(super) fn parse(
        behavior: Behavior,
        text: &str,
        anchor: &Arc<Location>,
        origin: Arc<str>,
    ) -> Result<Self, RuleError> {
        let (tool, specifier) = split_rule(text).ok_or(RuleError::Malformed)?;
        let tool = canonical_tool(tool);
        check_tool(behavior, tool)?;
        let specifier = specifier.filter(|specifier| specifier != "*");
        // Only deny and ask rules can be about a parameter.
        let parameter = match specifier.as_deref() {
            Some(specifier) if behavior != Behavior::Allow => split_parameter(specifier),
            _ => None,
        };
        if let Some(main) = main_field(tool)
            && parameter.is_some_and(|(name, value)| name == main && value != "*")
        {
            return Err(RuleError::MainParameter(main));
        }
        let scope = match specifier
            .as_deref()
            .map(|specifier| Scope::parse(behavior, tool, specifier, anchor))
        {
            None => Scope::Tool,
            // A specifier that the tool does not know can still be a rule on a parameter.
            Some(Err(_)) if parameter.is_some() => Scope::Parameter,
            Some(scope) => scope?,
        };
        let parameter = parameter.map(|(name, value)| (name.to_owned(), value.to_owned()));
        Ok(Self {
            behavior,
            tool: tool.to_owned(),
            scope,
            text: text.to_owned(),
            parameter,
            origin,
        })
    }

    /// Whether the rule's tool name, glob or MCP server covers `tool`.
    pub(super) fn names(&self, tool: &str) -> bool {
        let is_server = self.tool.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__"));
        wildcard_match(&self.tool, tool)
            || (is_server
                && tool.strip_prefix(&self.tool).is_some_and(|rest| rest.starts_with("__")))
    }

    pub(super) fn fits_parameter(&self, call: &ToolCall) -> bool {
        let Some((name, pattern)) = &self.parameter else {
            return false;
        };
        if self.tool != call.tool || main_field(call.tool) == Some(name) {
            return false;
        }
        match call.input.get(name) {
            Some(Value::String(text)) => wildcard_match(pattern, text),
            Some(scalar @ (Value::Bool(_) | Value::Number(_))) => {
                wildcard_match(pattern, &scalar.to_string())
            }
            _ => false,
        }
    }

    /// What the model is told when this rule, on a whole tool or on a parameter, refuses a call.
    pub(super) fn refusal(&self, call: &ToolCall) -> String {
        match &self.parameter {
            Some((name, value)) => {
                format!("Permission to use {} with {name}:{value} has been denied.", call.tool)
            }
            None => format!("Permission to use {} has been denied.", call.tool),
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} rule `{}` ({})", self.behavior, self.text, self.origin)
    }
}

fn check_tool(behavior: Behavior, tool: &str) -> Result<(), RuleError> {
    let server = tool.strip_prefix("mcp__").and_then(|rest| rest.split_once("__"));
    if tool.is_empty() || tool.contains(char::is_whitespace) {
        Err(RuleError::Malformed)
    } else if tool.starts_with(char::is_lowercase) && !tool.contains(['_', '*']) {
        Err(RuleError::LowerCaseTool)
    } else if behavior == Behavior::Allow && server.map_or(tool, |(server, _)| server).contains('*')
    {
        Err(RuleError::ToolWildcard)
    } else {
        Ok(())
    }
}

fn split_parameter(specifier: &str) -> Option<(&str, &str)> {
    let (name, value) = specifier.split_once(':')?;
    let name = name.trim();
    let is_name =
        !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"_-".contains(&b));
    is_name.then_some((name, value.trim()))
}

impl Scope {
    fn parse(
        behavior: Behavior,
        tool: &str,
        specifier: &str,
        anchor: &Arc<Location>,
    ) -> Result<Self, RuleError> {
        match tool {
            _ if specifier.is_empty() => Err(RuleError::EmptySpecifier),
            "Bash" => Ok(Self::Command(CommandPattern::for_rule(specifier))),
            "PowerShell" => {
                Ok(Self::Command(CommandPattern::for_rule(&powershell::canonical(specifier))))
            }
            "Read" | "Edit" => {
                let purpose = match behavior {
                    Behavior::Allow => Purpose::Allowing,
                    _ => Purpose::Restricting,
                };
                let excepted = specifier.strip_prefix('!');
                let pattern = PathPattern::new(excepted.unwrap_or(specifier), purpose)
                    .ok_or(RuleError::TooManySegments)?;
                Ok(Self::Path {
                    pattern,
                    anchor: Arc::clone(anchor),
                    is_exception: excepted.is_some(),
                })
            }
            "Write" | "NotebookEdit" | "MultiEdit" => Err(RuleError::PathUnderWrongTool("Edit")),
            "Glob" | "Grep" => Err(RuleError::PathUnderWrongTool("Read")),
            "WebFetch" => match specifier.strip_prefix("domain:") {
                Some(host) => Ok(Self::Domain(host.to_lowercase())),
                None => Err(RuleError::UnsupportedSpecifier),
            },
            "Agent" | "Skill" => Ok(Self::Name(specifier.to_owned())),
            _ => Err(RuleError::UnsupportedSpecifier),
        }
    }
}

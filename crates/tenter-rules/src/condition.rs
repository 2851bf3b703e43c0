//! A hook's `if`. It is written like a permission rule, but Claude Code matches it differently.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::ToolCall;
use crate::pattern::{CommandPattern, PathPattern, Purpose, split_rule, wildcard_match};
use crate::shell::{Opacity, powershell};
use crate::tools::{Family, canonical_tool};

/// Why a condition can never match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ConditionDefect {
    /// It is not `Tool` or `Tool(specifier)`.
    Malformed,
    /// It names several tools or rules, as in `Edit|Write`.
    Alternatives,
    /// The tool's name holds `*`.
    ToolWildcard,
    /// It names an MCP server instead of one of its tools.
    WholeServer,
    /// The tool takes no specifier here, as in `WebFetch(domain:example.com)`.
    UnsupportedSpecifier,
}

impl fmt::Display for ConditionDefect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed => "it is not of the form `Tool` or `Tool(specifier)`",
            Self::Alternatives => "`if` holds one rule for one tool, not a list",
            Self::ToolWildcard => "`if` takes no wildcard in a tool's name",
            Self::WholeServer => "`if` takes a whole MCP tool name, not a server's",
            Self::UnsupportedSpecifier => {
                "`if` takes a specifier only for shell, file and search tools"
            }
        })
    }
}

/// The result of testing a condition on a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fit {
    /// It fits.
    Yes,
    /// The hook fires because Claude Code cannot read the command.
    Assumed(Opacity),
    /// The condition is for another tool.
    OtherTool,
    /// The tool is right, but the specifier does not fit.
    No,
    /// No call could fit.
    Never(ConditionDefect),
}

impl Fit {
    /// Whether the hook runs.
    pub fn fires(self) -> bool {
        matches!(self, Self::Yes | Self::Assumed(_))
    }

    fn when(fits: bool) -> Self {
        if fits { Self::Yes } else { Self::No }
    }
}

/// A hook's `if`.
#[derive(Clone, Debug)]
pub struct Condition {
    text: String,
    tool: Option<String>,
    test: Result<Test, ConditionDefect>,
}

#[derive(Clone, Debug)]
enum Test {
    EveryCall,
    Command(CommandPattern),
    Path {
        pattern: PathPattern,
        text: String,
    },
    /// Grep and Glob compare their `pattern`, not their path.
    SearchPattern(String),
}

impl Condition {
    /// Reads a condition. One that can never fit has a [`defect`](Self::defect).
    pub fn parse(text: &str) -> Self {
        let parts = split_rule(text).ok_or(ConditionDefect::Malformed);
        let parts = parts.and_then(|(tool, specifier)| Ok((single_tool(tool)?, specifier)));
        Self {
            text: text.to_owned(),
            tool: parts.as_ref().ok().map(|(tool, _)| (*tool).to_owned()),
            test: parts.and_then(|(tool, specifier)| Test::new(tool, specifier.as_deref())),
        }
    }

    /// The condition as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The canonical name of the one tool that it is for.
    pub fn tool(&self) -> Option<&str> {
        self.tool.as_deref()
    }

    /// Why Claude Code can never match it.
    pub fn defect(&self) -> Option<ConditionDefect> {
        self.test.as_ref().err().copied()
    }

    /// Tests a call. Once the call has been analysed, this does not allocate.
    pub fn test(&self, call: &ToolCall) -> Fit {
        match &self.test {
            Err(defect) => Fit::Never(*defect),
            Ok(_) if self.tool() != Some(call.tool) => Fit::OtherTool,
            Ok(Test::EveryCall) => Fit::Yes,
            Ok(Test::Command(pattern)) => test_command(pattern, call),
            Ok(Test::Path { pattern, text }) => test_path(pattern, text, call),
            Ok(Test::SearchPattern(pattern)) => {
                Fit::when(call.text("pattern").is_some_and(|text| wildcard_match(pattern, text)))
            }
        }
    }
}

fn single_tool(name: &str) -> Result<&str, ConditionDefect> {
    if name.contains(['|', ',']) {
        Err(ConditionDefect::Alternatives)
    } else if name.contains('*') {
        Err(ConditionDefect::ToolWildcard)
    } else if name.is_empty() || name.contains(char::is_whitespace) {
        Err(ConditionDefect::Malformed)
    } else if name.strip_prefix("mcp__").is_some_and(|rest| !rest.contains("__")) {
        Err(ConditionDefect::WholeServer)
    } else {
        Ok(canonical_tool(name))
    }
}

impl Test {
    fn new(tool: &str, specifier: Option<&str>) -> Result<Self, ConditionDefect> {
        let Some(text) = specifier.filter(|text| !matches!(*text, "" | "*")) else {
            return Ok(Self::EveryCall);
        };
        match Family::of(tool) {
            Family::Shell => Ok(Self::Command(CommandPattern::for_condition(text))),
            Family::PowerShell => {
                Ok(Self::Command(CommandPattern::for_condition(&powershell::canonical(text))))
            }
            Family::Read | Family::Edit => Ok(Self::Path {
                pattern: PathPattern::new(text, Purpose::Condition)
                    .ok_or(ConditionDefect::Malformed)?,
                text: text.to_owned(),
            }),
            Family::Search => Ok(Self::SearchPattern(text.to_owned())),
            _ => Err(ConditionDefect::UnsupportedSpecifier),
        }
    }
}

fn test_command(pattern: &CommandPattern, call: &ToolCall) -> Fit {
    let script = call.script();
    let mut spellings = script.commands.iter().flat_map(|command| &command.spellings);
    if spellings.any(|text| pattern.fits(text)) {
        return Fit::Yes;
    }
    // A command that cannot be read fires the hook, unless its program names alone rule that out.
    match script.opacity {
        Some(_) if script.names_are_known && pattern.is_name_only() => Fit::No,
        Some(opacity) => Fit::Assumed(opacity),
        None => Fit::No,
    }
}

fn test_path(pattern: &PathPattern, text: &str, call: &ToolCall) -> Fit {
    let roots = call.roots();
    // Besides the gitignore match, Claude Code compares the pattern with the absolute path as plain
    // text. There `\*` means a literal star, not a Windows separator before a wildcard.
    let is_wildcard = text.starts_with('*') && !text.contains(r"\*");
    let fits_as_text = |form| {
        let path = call.location().native(form);
        path == text || (is_wildcard && wildcard_match(text, &path))
    };
    let fits = |path| fits_as_text(path) || pattern.fits(path, &roots.project, roots);
    Fit::when(call.subject.is_some() && call.location().forms().any(fits))
}

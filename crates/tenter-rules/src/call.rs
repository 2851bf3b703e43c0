//! [`ToolCall`]: the call that conditions and rules are tested against.
//!
//! Parsing its command and following its path's links are the costly steps. Each is done on first
//! use and then shared by every condition and rule.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Map, Value};

use crate::location::{Location, Roots};
use crate::shell::{Folders, Script};
use crate::tools::{Family, canonical_tool, main_field};

/// The longest shell command that a [`ToolCall`] takes.
pub const MAX_COMMAND_BYTES: usize = 4 << 20;

/// The folders that rules and conditions are relative to.
#[derive(Clone, Debug)]
pub struct Places {
    /// Where the session began.
    pub project: PathBuf,
    /// The user's home directory.
    pub home: PathBuf,
    /// `CLAUDE_CONFIG_DIR`, else `.claude` in the home directory.
    pub config_dir: PathBuf,
}

/// A call that is too large to judge.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LimitError {
    /// The shell command has this many bytes, more than [`MAX_COMMAND_BYTES`].
    #[error("the shell command is {0} bytes long; the limit is {MAX_COMMAND_BYTES}")]
    CommandTooLong(usize),
}

/// A tool call that conditions and rules can be tested against.
#[derive(Debug)]
pub struct ToolCall<'a> {
    pub(crate) tool: &'a str,
    pub(crate) family: Family,
    pub(crate) input: &'a Map<String, Value>,
    pub(crate) places: &'a Places,
    /// The command, path or URL.
    pub(crate) subject: Option<&'a str>,
    cwd: &'a Path,
    script: OnceLock<Script>,
    location: OnceLock<Location>,
    roots: OnceLock<Roots>,
}

impl<'a> ToolCall<'a> {
    /// Wraps a call made in the directory `cwd`. Nothing is parsed until it is needed.
    pub fn new(
        tool: &'a str,
        input: &'a Map<String, Value>,
        cwd: &'a Path,
        places: &'a Places,
    ) -> Result<Self, LimitError> {
        let tool = canonical_tool(tool);
        let family = Family::of(tool);
        let subject = main_field(tool).and_then(|field| input.get(field)?.as_str());
        let length = subject.map_or(0, str::len);
        if matches!(family, Family::Shell | Family::PowerShell) && length > MAX_COMMAND_BYTES {
            return Err(LimitError::CommandTooLong(length));
        }
        Ok(Self {
            tool,
            family,
            input,
            places,
            subject,
            cwd,
            script: OnceLock::new(),
            location: OnceLock::new(),
            roots: OnceLock::new(),
        })
    }

    /// The tool's canonical name.
    pub fn tool(&self) -> &str {
        self.tool
    }

    /// The commands of a Bash call, if it is no more than commands joined by operators.
    pub fn plain_commands(&self) -> Option<Vec<String>> {
        if self.family != Family::Shell {
            return None;
        }
        let script = self.script();
        let is_plain = script.opacity.is_none()
            && script.obstacle.is_none()
            && crate::shell::is_simple_line(self.command())
            && script.redirects.is_empty();
        is_plain.then(|| script.commands.iter().map(|command| command.typed()).collect())
    }

    pub(crate) fn text(&self, field: &str) -> Option<&'a str> {
        self.input.get(field)?.as_str()
    }

    pub(crate) fn command(&self) -> &'a str {
        self.subject.unwrap_or_default().trim()
    }

    /// What the model is told when a rule denies this shell command.
    pub(crate) fn refusal(&self) -> String {
        format!("Permission to use {} with command {} has been denied.", self.tool, self.command())
    }

    pub(crate) fn script(&self) -> &Script {
        self.script.get_or_init(|| match self.family {
            Family::PowerShell => Script::from_powershell(self.command()),
            _ => self.read_bash(self.command()),
        })
    }

    pub(crate) fn read_bash(&self, source: &str) -> Script {
        let (home, cwd) = (self.places.home.to_string_lossy(), self.cwd.to_string_lossy());
        Script::from_bash(source, Folders { home: &home, cwd: &cwd })
    }

    pub(crate) fn is_on_windows(&self) -> bool {
        self.roots().project.is_on_windows()
    }

    pub(crate) fn roots(&self) -> &Roots {
        self.roots.get_or_init(|| Roots::new(self.cwd, self.places))
    }

    /// The file or folder that a file tool works on.
    pub(crate) fn location(&self) -> &Location {
        self.location.get_or_init(|| {
            let roots = self.roots();
            let given = roots.locate(self.subject.unwrap_or("."), &roots.cwd);
            match self.text("pattern") {
                Some(pattern) if self.tool == "Glob" => roots.locate(fixed_folder(pattern), &given),
                _ => given,
            }
        })
    }
}

/// The leading folders of a glob that hold no wildcard.
pub(crate) fn fixed_folder(glob: &str) -> &str {
    let fixed = &glob[..glob.find(['*', '?', '[', '{']).unwrap_or(glob.len())];
    fixed.rfind('/').map_or(".", |slash| &fixed[..=slash])
}

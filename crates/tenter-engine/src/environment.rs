//! The environment variables that a host gives the engine.
//!
//! The engine reads variables only from an [`Environment`], never from its own process. One process
//! can therefore run sessions with different environments, and tests need no global state.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;

use tenter_system::variable_key;

/// Environment variables: what hooks inherit, and where `HOME`, `CLAUDE_CONFIG_DIR` and the
/// `ANTHROPIC_` variables are read.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    /// A copy of this process's environment.
    pub fn inherit() -> Self {
        std::env::vars_os().collect()
    }

    /// Sets a variable.
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(variable_key(name.into()), value.into());
    }

    /// A variable that is set and not empty.
    pub fn get_os(&self, name: &str) -> Option<&OsStr> {
        let value = self.0.get(&variable_key(name.into()))?;
        (!value.is_empty()).then_some(value)
    }

    /// A variable that is set, not empty, and valid UTF-8.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.get_os(name)?.to_str()
    }

    /// Every variable, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    pub(crate) fn has(&self, name: &OsStr) -> bool {
        self.0.contains_key(name)
    }

    /// The user's home folder, as Claude Code finds it.
    pub fn home(&self) -> Option<PathBuf> {
        self.get_os(tenter_system::files::HOME_VARIABLE)
            .or_else(|| self.get_os("HOME"))
            .map(PathBuf::from)
    }

    pub(crate) fn temp_dir(&self) -> PathBuf {
        let (name, usual) = tenter_system::files::TEMPORARY_FOLDER;
        self.get_os(name).unwrap_or(usual.as_ref()).into()
    }

    /// What a hook or an MCP server may see of this environment.
    pub(crate) fn for_children(&self) -> Self {
        let scrub = matches!(self.get("CLAUDE_CODE_SUBPROCESS_ENV_SCRUB"), Some("1" | "true"));
        let is_withheld = |name: &str| {
            name.starts_with("OTEL_")
                || name == "CLAUDE_CODE_OAUTH_TOKEN"
                || (scrub && is_credential(name))
        };
        self.iter().filter(|(name, _)| !is_withheld(&name.to_string_lossy())).collect()
    }

    /// What a `headersHelper` that came with a project or a plugin may see.
    #[cfg(feature = "mcp")]
    pub(crate) fn without_secrets(&self) -> Self {
        const MARKS: [&str; 6] = ["TOKEN", "SECRET", "PASSWORD", "KEY", "AUTH", "CREDENTIAL"];
        let is_secret = |name: &OsStr| {
            let name = name.to_string_lossy().to_ascii_uppercase();
            MARKS.iter().any(|mark| name.contains(mark))
        };
        self.iter().filter(|(name, _)| !is_secret(name)).collect()
    }
}

fn is_credential(name: &str) -> bool {
    const MARKS: [&str; 7] =
        ["TOKEN", "SECRET", "PASSWORD", "API_KEY", "ACCESS_KEY", "PRIVATE_KEY", "CREDENTIAL"];
    // Claude Code leaves these two, so that `gh` works.
    !matches!(name, "GH_TOKEN" | "GITHUB_TOKEN") && MARKS.iter().any(|mark| name.contains(mark))
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (variable_key(name.into()), value.into()))
                .collect(),
        )
    }
}

/// Shows only the names, because the values may hold credentials.
impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

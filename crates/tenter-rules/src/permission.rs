//! The types in which decisions are expressed: permissions, modes, and a [`Ruling`] with its
//! reason.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What becomes of a tool call. When hooks disagree, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// The call runs.
    Allow,
    /// A person is asked.
    Ask,
    /// The run ends, to be resumed at this call.
    Defer,
    /// The call is refused.
    Deny,
}

impl Permission {
    /// The name as hooks spell it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Defer => "defer",
            Self::Deny => "deny",
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// How a session treats calls that no rule decides.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "camelCase")]
pub enum PermissionMode {
    /// Ask, unless the call only reads. Claude Code also calls it "manual".
    #[default]
    #[serde(alias = "manual")]
    Default,
    /// Changes need approval, whatever hooks say.
    Plan,
    /// Edits in the working directories are approved.
    AcceptEdits,
    /// A classifier stands in for the person.
    Auto,
    /// What would ask is denied.
    DontAsk,
    /// Nearly everything runs.
    BypassPermissions,
}

impl PermissionMode {
    /// Every mode.
    pub const ALL: [Self; 6] = [
        Self::Default,
        Self::Plan,
        Self::AcceptEdits,
        Self::Auto,
        Self::DontAsk,
        Self::BypassPermissions,
    ];

    /// The name as an event's `permission_mode` spells it.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Default => "default",
            Self::Plan => "plan",
            Self::AcceptEdits => "acceptEdits",
            Self::Auto => "auto",
            Self::DontAsk => "dontAsk",
            Self::BypassPermissions => "bypassPermissions",
        }
    }

    pub(crate) fn accepts_edits(self) -> bool {
        matches!(self, Self::AcceptEdits | Self::Auto)
    }
}

impl fmt::Display for PermissionMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A name that is not a [`PermissionMode`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "`{0}` is not a permission mode; use default, plan, acceptEdits, auto, dontAsk or bypassPermissions"
)]
pub struct UnknownMode(String);

impl FromStr for PermissionMode {
    type Err = UnknownMode;

    fn from_str(name: &str) -> Result<Self, UnknownMode> {
        if name == "manual" {
            return Ok(Self::Default);
        }
        let known = Self::ALL.into_iter().find(|mode| mode.as_str() == name);
        known.ok_or_else(|| UnknownMode(name.to_owned()))
    }
}

/// The list that a permission rule is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Behavior {
    /// `permissions.allow`
    Allow,
    /// `permissions.ask`
    Ask,
    /// `permissions.deny`
    Deny,
}

impl fmt::Display for Behavior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Allow => "allow",
            Self::Ask => "ask",
            Self::Deny => "deny",
        })
    }
}

/// What the PreToolUse hooks said, combined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HookVerdict {
    /// The strongest decision, if any hook gave one.
    pub decision: Option<Permission>,
    /// A hook replaced the input; the call holds the new one.
    pub rewritten: bool,
}

/// A decision on a tool call, with its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ruling {
    /// The decision.
    pub permission: Permission,
    /// One plain clause for a person.
    pub because: String,
    /// The hooks' decision is what stands.
    pub by_hook: bool,
    /// Claude Code's decision cannot be known. The permission is then always `Ask`.
    pub unsure: bool,
    /// What Claude Code tells the model when a rule or the mode refuses.
    pub for_model: Option<String>,
}

impl Ruling {
    pub(crate) fn new(permission: Permission, because: impl Into<String>) -> Self {
        Self { permission, because: because.into(), by_hook: false, unsure: false, for_model: None }
    }

    pub(crate) fn from_hook(permission: Permission, because: &str) -> Self {
        Self { by_hook: true, ..Self::new(permission, because) }
    }

    pub(crate) fn refusal(because: String, for_model: String) -> Self {
        Self { for_model: Some(for_model), ..Self::new(Permission::Deny, because) }
    }

    pub(crate) fn unsure(because: String) -> Self {
        Self { unsure: true, ..Self::new(Permission::Ask, because) }
    }
}

//! The lint rules under which the engine itself reports findings.
//!
//! The linter has these rules and many more, so a [`Finding`](crate::Finding) holds its rule's id
//! as text.

/// A rule that loading or running hooks can report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each rule has a page in `docs/rules`")]
pub enum RuleId {
    BackgroundHoldsPipe,
    CannotBlock,
    ConfigShape,
    ExecFormSpaces,
    Exit1AsBlock,
    HooksDisabled,
    HttpConfig,
    MonitorNotCovered,
    OutputNotOneObject,
    OutputOverCap,
    OutputShape,
    OutputUnseen,
    PartialUpdatedInput,
    PermissionRace,
    PlaceholderScope,
    PluginWrapper,
    ProgramNotFound,
    ReasonOnStdout,
    RewriteRace,
    ScriptMissing,
    ScriptNotRunnable,
    SessionEndBudget,
    StopLoop,
    UnknownEvent,
    WorktreeObserver,
}

impl RuleId {
    /// The id as users see it.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::BackgroundHoldsPipe => "background-holds-pipe",
            Self::CannotBlock => "cannot-block",
            Self::ConfigShape => "config-shape",
            Self::ExecFormSpaces => "exec-form-spaces",
            Self::Exit1AsBlock => "exit-1-as-block",
            Self::HooksDisabled => "hooks-disabled",
            Self::HttpConfig => "http-config",
            Self::MonitorNotCovered => "monitor-not-covered",
            Self::OutputNotOneObject => "output-not-one-object",
            Self::OutputOverCap => "output-over-cap",
            Self::OutputShape => "output-shape",
            Self::OutputUnseen => "output-unseen",
            Self::PartialUpdatedInput => "partial-updated-input",
            Self::PermissionRace => "permission-race",
            Self::PlaceholderScope => "placeholder-scope",
            Self::PluginWrapper => "plugin-wrapper",
            Self::ProgramNotFound => "program-not-found",
            Self::ReasonOnStdout => "reason-on-stdout",
            Self::RewriteRace => "rewrite-race",
            Self::ScriptMissing => "script-missing",
            Self::ScriptNotRunnable => "script-not-runnable",
            Self::SessionEndBudget => "session-end-budget",
            Self::StopLoop => "stop-loop",
            Self::UnknownEvent => "unknown-event",
            Self::WorktreeObserver => "worktree-observer",
        }
    }
}

impl From<RuleId> for &'static str {
    fn from(rule: RuleId) -> Self {
        rule.as_str()
    }
}

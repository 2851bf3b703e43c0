//! The ids of the lint rules.
//!
//! The engine, the linter and the contained trials all report [`Finding`](crate::Finding)s, and
//! often the same mistake. So the ids are listed once, here. What each rule means is in the linter.

use std::fmt;

use serde::{Deserialize, Serialize};

macro_rules! rule_ids {
    ($($variant:ident = $id:literal,)*) => {
        /// The id of a lint rule. As text, it is the name of the rule's page in `docs/rules`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum RuleId {
            $(#[doc = concat!("`", $id, "`")] #[serde(rename = $id)] $variant,)*
        }

        impl RuleId {
            /// The id as users see it.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $id,)*
                }
            }
        }
    };
}

rule_ids! {
    AllowByDefault = "allow-by-default",
    BackgroundHoldsPipe = "background-holds-pipe",
    BackslashPath = "backslash-path",
    Bashism = "bashism",
    CannotBlock = "cannot-block",
    ConfigShape = "config-shape",
    CoverageGap = "coverage-gap",
    DuplicateHook = "duplicate-hook",
    EchoesInput = "echoes-input",
    EmptyOverride = "empty-override",
    EventAlreadyRead = "event-already-read",
    ExecFormSpaces = "exec-form-spaces",
    Exit1AsBlock = "exit-1-as-block",
    FieldNoEffect = "field-no-effect",
    GuardDormant = "guard-dormant",
    GuardFailsOpen = "guard-fails-open",
    GuardMatchesMention = "guard-matches-mention",
    GuardMissesRespelling = "guard-misses-respelling",
    GuardNeedsSkill = "guard-needs-skill",
    GuardNotRegistered = "guard-not-registered",
    HookRewritesEdit = "hook-rewrites-edit",
    HooksDisabled = "hooks-disabled",
    HttpConfig = "http-config",
    IfMultipleRules = "if-multiple-rules",
    IfNeverRuns = "if-never-runs",
    IfTrustedAsGuard = "if-trusted-as-guard",
    IfUnsupported = "if-unsupported",
    InventedEnvVar = "invented-env-var",
    MatcherDead = "matcher-dead",
    MatcherIgnored = "matcher-ignored",
    MatcherIsRule = "matcher-is-rule",
    MatcherMcpPrefix = "matcher-mcp-prefix",
    MatcherOverreach = "matcher-overreach",
    MatcherPluginScope = "matcher-plugin-scope",
    MessageMissesModel = "message-misses-model",
    MonitorNotCovered = "monitor-not-covered",
    NeedsVersion = "needs-version",
    NotPortable = "not-portable",
    OnceNeverRemoved = "once-never-removed",
    OutputNotOneObject = "output-not-one-object",
    OutputOverCap = "output-over-cap",
    OutputShape = "output-shape",
    OutputUnseen = "output-unseen",
    PartialUpdatedInput = "partial-updated-input",
    PermissionRace = "permission-race",
    PipefailGrepQ = "pipefail-grep-q",
    PlaceholderScope = "placeholder-scope",
    PluginWrapper = "plugin-wrapper",
    ProgramNotFound = "program-not-found",
    ReasonOnStdout = "reason-on-stdout",
    RelativePath = "relative-path",
    RewriteRace = "rewrite-race",
    ScriptMissing = "script-missing",
    ScriptNotRunnable = "script-not-runnable",
    SessionEndBudget = "session-end-budget",
    SlowLauncher = "slow-launcher",
    StallsStart = "stalls-start",
    StartsItself = "starts-itself",
    StopLoop = "stop-loop",
    SwallowedFailure = "swallowed-failure",
    TimeoutUnits = "timeout-units",
    TypeUnsupported = "type-unsupported",
    UnescapedText = "unescaped-text",
    UnknownEvent = "unknown-event",
    UnknownField = "unknown-field",
    UnknownInputField = "unknown-input-field",
    UnmeantStatus = "unmeant-status",
    UnquotedPlaceholder = "unquoted-placeholder",
    WorktreeObserver = "worktree-observer",
}

impl fmt::Display for RuleId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl PartialEq<&str> for RuleId {
    fn eq(&self, text: &&str) -> bool {
        self.as_str() == *text
    }
}

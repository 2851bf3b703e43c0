//! Hindrances: what a sandbox kept a hook from doing, each with its description and its fix.

use std::sync::Arc;

use tenter_base::head;
use tenter_engine::HookRun;
use tenter_engine::tools::{HandlerKind, Hook};
use tenter_system::contain::{Refusal, RefusalKind};

use super::{Effect, EffectKind, Mechanism};

/// What programs print when they are refused by a sandbox that does not report its refusals.
const SIGNS_OF_REFUSAL: [&str; 7] = [
    "Operation not permitted",
    "EPERM",
    "Could not resolve host",
    "nodename nor servname",
    "ENOTFOUND",
    "Failed to connect",
    "fetch failed",
];

/// One way in which a hook did not get what it would have got in a real session.
#[derive(Clone)]
pub struct Hindrance {
    /// None if it came from a process that cannot be traced to its hook.
    pub hook: Option<Arc<Hook>>,
    cause: Cause,
    target: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Refused {
        kind: RefusalKind,
        fails_anyway: bool,
        has_overlay: bool,
    },
    /// An `http` or `mcp_tool` hook was not called.
    Server,
    /// A `prompt` or `agent` hook was not asked.
    Model,
    /// It ran on a copy, and its code names the real project.
    RealPath,
    /// It ran on a copy, and its code names the temporary folder that the copy is in.
    TemporaryPath,
    /// Its error reads like a refusal.
    Suspected,
}

impl Hindrance {
    pub(crate) fn refused(
        hook: Option<&Arc<Hook>>,
        refusal: &Refusal,
        mechanism: Option<Mechanism>,
    ) -> Self {
        let has_overlay = mechanism == Some(Mechanism::Overlay);
        let cause =
            Cause::Refused { kind: refusal.kind, fails_anyway: refusal.fails_anyway, has_overlay };
        Self { hook: hook.cloned(), cause, target: refusal.target.clone() }
    }

    pub(super) fn withheld(hook: &Arc<Hook>) -> Self {
        let (cause, target) = match hook.handler.kind() {
            HandlerKind::Prompt | HandlerKind::Agent => (Cause::Model, "a model".to_owned()),
            _ => (Cause::Server, hook.handler.label().into_owned()),
        };
        Self { hook: Some(Arc::clone(hook)), cause, target }
    }

    pub(super) fn real_path(hook: &Arc<Hook>, project: &str) -> Self {
        Self { hook: Some(Arc::clone(hook)), cause: Cause::RealPath, target: project.to_owned() }
    }

    pub(super) fn temporary_path(hook: &Arc<Hook>, folder: &str) -> Self {
        Self {
            hook: Some(Arc::clone(hook)),
            cause: Cause::TemporaryPath,
            target: folder.to_owned(),
        }
    }

    pub(super) fn suspected(run: &HookRun) -> Option<Self> {
        let is_sign = |line: &&str| SIGNS_OF_REFUSAL.iter().any(|sign| line.contains(sign));
        let line = run.stderr.lines().chain(run.stdout.lines()).find(is_sign)?;
        Some(Self {
            hook: Some(Arc::clone(&run.hook)),
            cause: Cause::Suspected,
            target: head(line, 200),
        })
    }

    /// Whether it could have changed anything. It could not if the attempt would also fail outside.
    pub fn matters(&self) -> bool {
        !matches!(self.cause, Cause::Refused { fails_anyway: true, .. })
    }

    /// Whether it may be this hook's. One that cannot be traced to a hook concerns them all.
    pub(crate) fn concerns(&self, hook: &Hook) -> bool {
        self.hook.as_ref().is_none_or(|own| own.location == hook.location)
    }

    /// Whether the hook was never run at all.
    pub(crate) fn is_withheld(&self) -> bool {
        matches!(self.cause, Cause::Server | Cause::Model)
    }

    pub(crate) fn effect(&self) -> Option<Effect> {
        let kind = match self.cause {
            Cause::Refused { kind: RefusalKind::Write, .. } => EffectKind::Write,
            Cause::Refused { kind: RefusalKind::Listen, .. } => EffectKind::Listen,
            Cause::Refused { kind: RefusalKind::Signal, .. } => EffectKind::Signal,
            Cause::Refused { kind: RefusalKind::SystemCall, .. } => EffectKind::SystemCall,
            Cause::Refused { .. } | Cause::Server | Cause::Model => EffectKind::Connection,
            Cause::RealPath | Cause::TemporaryPath | Cause::Suspected => return None,
        };
        Some(Effect { kind, target: self.target.clone(), diff: None })
    }

    /// What happened, to follow "it" or the hook's name.
    pub fn what(&self) -> String {
        let target = &self.target;
        match self.cause {
            Cause::Refused { kind, .. } => {
                let attempt = match kind {
                    RefusalKind::Write => "writing to",
                    RefusalKind::Network | RefusalKind::Socket => "reaching",
                    RefusalKind::Listen => "listening on",
                    RefusalKind::Signal => "signalling",
                    RefusalKind::SystemCall => "using",
                };
                format!("was kept from {attempt} {target} by containment")
            }
            Cause::Server => format!("would call {target}, which containment does not allow"),
            Cause::Model => "would ask a model, which containment does not allow".to_owned(),
            Cause::RealPath => {
                format!("names {target} in its code, and was contained in a copy of it")
            }
            Cause::TemporaryPath => {
                format!("names {target} in its code, and was contained in a copy under it")
            }
            Cause::Suspected => format!("seems to have been refused by containment ({target})"),
        }
    }

    /// What happened to which hook, and the fix. `network` is the flag or key that allows the
    /// network in the caller's tool.
    pub fn with_fix(&self, network: &str) -> String {
        let hook = match &self.hook {
            Some(hook) => format!("the hook at {}", hook.location),
            None => "a process of the hooks".to_owned(),
        };
        format!("{hook} {}. {}", self.what(), self.fix(network))
    }

    pub(crate) fn fix(&self, network: &str) -> String {
        match self.cause {
            Cause::Refused { kind: RefusalKind::Network | RefusalKind::Listen, .. }
            | Cause::Server
            | Cause::Model => format!("Allow that with {network}"),
            Cause::Refused { kind: RefusalKind::Write, has_overlay: false, .. } => {
                "Have it write under $TMPDIR, $HOME or the project, or run it for real with --in-place"
                    .to_owned()
            }
            Cause::RealPath => {
                "Have it use $CLAUDE_PROJECT_DIR, or run it for real with --in-place".to_owned()
            }
            Cause::TemporaryPath => {
                "Set TMPDIR to a folder elsewhere, or run it for real with --in-place".to_owned()
            }
            Cause::Suspected => format!("Allow the network with {network}, or run it for real with --in-place"),
            Cause::Refused { .. } => "Run it for real with --in-place".to_owned(),
        }
    }
}

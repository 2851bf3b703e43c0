//! Stage two: which hooks fire on an event, and why. Nothing runs here.
//!
//! A hook fires if it is on, its [`Matcher`] fits, the event runs its type of handler, its `if`
//! fits the call, and no equal hook runs in its place. The [`Plan`] keeps the reason for each hook,
//! and `tenter explain` prints it.

mod choice;
mod duplicates;
mod hook_set;
mod matcher;
mod obstacles;
mod regex;

use std::sync::Arc;

use serde::{Serialize, Serializer};
use tenter_rules::{Fit, Ruling, ToolCall};

pub use self::choice::{Choice, Firing, Skip, Step, View};
pub(crate) use self::hook_set::HookSet;
pub use self::matcher::{Matcher, MatcherForm};
pub use self::obstacles::obstacles;
pub(crate) use self::regex::JsRegex;
pub use self::regex::TooCostly;
use crate::outcome::HookIdentity;
use crate::{Event, EventKind, Finding, HandlerKind, Hook, Permission, Result};

/// What would happen to one event's hooks.
#[derive(Clone, Debug)]
pub struct Plan {
    event: EventKind,
    hooks: Arc<[Arc<Hook>]>,
    choices: Vec<Choice>,
    refusal: Option<Ruling>,
}

/// The tool call that an event is about.
pub(crate) struct Calls<'a> {
    pub(crate) own: ToolCall<'a>,
    /// A Monitor command, as hooks written for Bash see it.
    pub(crate) as_bash: Option<ToolCall<'a>>,
}

impl Plan {
    /// `refusal` is a ruling that ends the call before any hook.
    pub(crate) fn new(
        set: &HookSet,
        event: &Event,
        calls: Option<&Calls>,
        refusal: Option<Ruling>,
    ) -> Result<Self> {
        let kind = event.kind();
        let hooks = Arc::clone(set.hooks(kind));
        let fitting = set.fitting(kind, event.subject())?;
        let is_monitor_command = calls.is_some_and(|calls| calls.as_bash.is_some());
        let fitting_bash =
            if is_monitor_command { Some(set.fitting(kind, Some("Bash"))?) } else { None };
        // MCP servers connect only after the SessionStart of a new session.
        let before_servers =
            kind == EventKind::SessionStart && event.text("source") == Some("startup");
        let has_subject = event.subject().is_some();

        // The first reason that applies is the one that `explain` shows.
        let choose = |index: usize, hook: &Hook| {
            let (fits, fits_bash) =
                (fitting[index], fitting_bash.as_ref().is_some_and(|all| all[index]));
            let handler = hook.handler.kind();
            if hook.off.is_some() {
                Err(Skip::Off)
            } else if !fits && !fits_bash {
                Err(Skip::Matcher)
            } else if !is_run(hook) {
                Err(Skip::TypeNotRun)
            } else if handler == HandlerKind::McpTool && before_servers {
                Err(Skip::BeforeServers)
            } else {
                let (view, fit) = apply_condition(hook, calls, fits, fits_bash)?;
                match refusal {
                    Some(_) => Err(Skip::CallRefused),
                    None => Ok(Firing { view, fit, has_subject }),
                }
            }
        };
        let mut choices: Vec<_> = (hooks.iter().enumerate())
            .map(|(index, hook)| choose(index, hook).map_or_else(Choice::Skipped, Choice::Fires))
            .collect();
        duplicates::skip(&hooks, &mut choices);
        Ok(Self { event: kind, hooks, choices, refusal })
    }

    /// The event.
    pub fn event(&self) -> EventKind {
        self.event
    }

    /// Each hook of the event, in configuration order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = Step<'_>> {
        self.hooks.iter().zip(&self.choices).map(|(hook, choice)| Step { hook, choice })
    }

    /// The ruling that ends the call before any hook runs, if there is one.
    pub fn refusal(&self) -> Option<&Ruling> {
        self.refusal.as_ref()
    }
}

/// Whether a hook's event runs its type of handler.
fn is_run(hook: &Hook) -> bool {
    let handler = hook.handler.kind();
    handler == HandlerKind::Callback || hook.event.spec().handlers.contains(&handler)
}

/// Tests a hook's `if`, and settles how the hook sees a Monitor command.
fn apply_condition(
    hook: &Hook,
    calls: Option<&Calls>,
    fits: bool,
    fits_bash: bool,
) -> Result<(View, Option<Fit>), Skip> {
    let Some(condition) = &hook.condition else {
        return Ok((if fits { View::Own } else { View::AsBash }, None));
    };
    let calls = calls.ok_or(Skip::IfWithoutTool)?;
    let (view, call) = match &calls.as_bash {
        Some(bash) if fits_bash && !fits => (View::AsBash, bash),
        Some(bash) if fits_bash && condition.tool() == Some("Bash") => (View::UnderBashRule, bash),
        _ => (View::Own, &calls.own),
    };
    let fit = condition.test(call);
    if fit.fires() { Ok((view, Some(fit))) } else { Err(Skip::If(fit)) }
}

/// A plan, with what the rules would say if no hook had an opinion.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Explanation {
    /// Which hooks fire.
    pub plan: Plan,
    /// What matchers are compared with.
    pub subject: Option<String>,
    /// On PreToolUse, the ruling of the rules and the mode alone.
    pub ruling: Option<Ruling>,
    /// Faults in the configuration.
    pub findings: Vec<Finding>,
}

impl Serialize for Explanation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Entry<'a> {
            #[serde(flatten)]
            hook: HookIdentity<'a>,
            fires: bool,
            reason: String,
        }
        #[derive(Serialize)]
        struct Whole<'a> {
            event: EventKind,
            subject: Option<&'a str>,
            hooks: Vec<Entry<'a>>,
            permission: Option<Permission>,
            because: Option<&'a str>,
            unsure: bool,
            findings: &'a [Finding],
        }
        let entries = self.plan.steps().map(|step| Entry {
            hook: HookIdentity::of(step.hook),
            fires: step.fires(),
            reason: step.reason(),
        });
        Whole {
            event: self.plan.event,
            subject: self.subject.as_deref(),
            hooks: entries.collect(),
            permission: self.ruling.as_ref().map(|ruling| ruling.permission),
            because: self.ruling.as_ref().map(|ruling| &*ruling.because),
            unsure: self.ruling.as_ref().is_some_and(|ruling| ruling.unsure),
            findings: &self.findings,
        }
        .serialize(serializer)
    }
}

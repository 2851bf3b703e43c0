//! Whether one hook fires, and the reason in words.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tenter_rules::Fit;

use super::MatcherForm;
use crate::Hook;
use crate::event::Subject;

/// Whether a hook fires.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Choice {
    /// It does.
    Fires(Firing),
    /// It does not.
    Skipped(Skip),
}

/// How a hook comes to fire.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Firing {
    /// What it is sent.
    pub view: View,
    /// How its `if` fitted.
    pub fit: Option<Fit>,
    pub(crate) has_subject: bool,
}

/// How a hook sees the event. Only a Monitor command has more than one view.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    /// As it is.
    Own,
    /// As a Bash call. Its `allow` and `updatedInput` are ignored.
    AsBash,
    /// As it is, through an `if` that names Bash. Its `allow` and `updatedInput` are ignored.
    UnderBashRule,
}

/// Why a hook does not fire.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Skip {
    /// It is [off](Hook::off).
    Off,
    /// Its matcher does not fit.
    Matcher,
    /// The event does not run its type of handler.
    TypeNotRun,
    /// It needs an MCP server, and none is connected yet.
    BeforeServers,
    /// It has an `if`, and the event has no tool call.
    IfWithoutTool,
    /// Its `if` does not fit.
    If(Fit),
    /// This equal hook runs in its place.
    Duplicate(#[serde(with = "crate::packed::hook")] Arc<Hook>),
    /// The call is refused before hooks run.
    CallRefused,
    /// A managed hook, which runs first, has blocked the event.
    EndedByManaged,
}

/// One hook in a [`Plan`](super::Plan).
#[derive(Clone, Copy, Debug)]
pub struct Step<'a> {
    /// The hook.
    pub hook: &'a Arc<Hook>,
    /// Whether it fires.
    pub choice: &'a Choice,
}

impl Step<'_> {
    /// Whether the hook fires.
    pub fn fires(&self) -> bool {
        matches!(self.choice, Choice::Fires(_))
    }

    /// Why it does or does not, as a clause.
    pub fn reason(&self) -> String {
        match self.choice {
            Choice::Fires(firing) => why_it_fires(self.hook, *firing),
            Choice::Skipped(skip) => why_not(self.hook, skip),
        }
    }
}

fn why_it_fires(hook: &Hook, firing: Firing) -> String {
    let (matcher, event) = (&hook.matcher, hook.event);
    let mut reason = match (matcher.form(), event.spec().subject) {
        (MatcherForm::Everything, _) if matcher.text().is_empty() => "it has no matcher".to_owned(),
        (_, Subject::None) => format!("{event} ignores matchers"),
        _ if !firing.has_subject => {
            "every matcher fits a model that Claude Code does not know".to_owned()
        }
        _ if firing.view == View::AsBash => {
            format!("its matcher `{matcher}` fits Bash, and so a Monitor command")
        }
        _ => format!("its matcher `{matcher}` fits"),
    };
    match (firing.fit, &hook.condition) {
        (Some(Fit::Assumed(opacity)), Some(rule)) => {
            reason += &format!(", and `if: {}` is taken to fit because {opacity}", rule.text());
        }
        (_, Some(rule)) => reason += &format!(", and `if: {}` fits", rule.text()),
        (_, None) => {}
    }
    if firing.view != View::Own {
        reason += "; it can deny or ask, but not allow or rewrite";
    }
    reason
}

fn why_not(hook: &Hook, skip: &Skip) -> String {
    let (matcher, event) = (&hook.matcher, hook.event);
    let rule = hook.condition.as_ref().map_or("", |condition| condition.text());
    match skip {
        Skip::Off => hook.off.as_ref().map(ToString::to_string).unwrap_or_default(),
        Skip::Matcher => match matcher.syntax_error() {
            Some(error) => format!(
                "its matcher `{matcher}` is not a valid regex ({error}), so it fits nothing"
            ),
            None => format!(
                "its matcher `{matcher}` does not fit {}",
                subject_name(event.spec().subject)
            ),
        },
        Skip::TypeNotRun => format!("{event} does not run `{}` hooks", hook.handler.kind().name()),
        Skip::BeforeServers => "MCP servers are not connected when a session starts up".to_owned(),
        Skip::IfWithoutTool => {
            format!("a hook with `if` never runs on {event}, which has no tool call")
        }
        Skip::If(Fit::Never(defect)) => format!("`if: {rule}` never fits: {defect}"),
        Skip::If(Fit::OtherTool) => format!("`if: {rule}` names another tool"),
        Skip::If(_) => format!("`if: {rule}` does not fit this call"),
        Skip::Duplicate(other) => format!("the equal hook at {} runs in its place", other.location),
        Skip::CallRefused => "the call is refused before any hook runs".to_owned(),
        Skip::EndedByManaged => {
            "managed hooks run first, and one of them ended the event".to_owned()
        }
    }
}

fn subject_name(subject: Subject) -> String {
    match subject {
        Subject::Field(name) => format!("the event's `{name}`"),
        Subject::FileName => "the file's name".to_owned(),
        Subject::Model => "the model's canonical name".to_owned(),
        Subject::Tool | Subject::None => "the tool's name".to_owned(),
    }
}

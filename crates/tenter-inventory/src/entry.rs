//! An [`Entry`] is one hook in the inventory, with everything that is shown about it.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tenter_engine::tools::{Config, Handler, Hook, Object, Severity, Source, TimeLimits};
use tenter_engine::{EventKind, Finding};

use crate::{label, shorten};

/// One configured hook.
pub struct Entry {
    /// The hook, as the engine loaded it.
    pub hook: Arc<Hook>,
    /// The reason, if the hook can never run.
    pub off: Option<String>,
    /// The script that does its work, or else its command.
    pub label: String,
    /// The time limit that is enforced, which can differ from the configured one.
    pub timeout: Option<Duration>,
    /// The linter's findings about the hook, the most severe first.
    pub findings: Vec<Finding>,
    /// All that a search looks through, in lower case.
    pub(super) haystack: String,
}

/// A hook's overall state, ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    /// It runs, and has no warning or error.
    On,
    /// Its most severe finding is a warning.
    Warning,
    /// It can never run.
    Off,
    /// It has a finding that is an error.
    Error,
}

impl Health {
    /// The state's name, in lower case.
    pub fn word(self) -> &'static str {
        match self {
            Self::On => "on",
            Self::Warning => "warning",
            Self::Off => "off",
            Self::Error => "error",
        }
    }
}

impl From<Severity> for Health {
    fn from(severity: Severity) -> Self {
        match severity {
            Severity::Info => Self::On,
            Severity::Warning => Self::Warning,
            Severity::Error => Self::Error,
        }
    }
}

impl Entry {
    pub(super) fn new(
        hook: Arc<Hook>,
        off: Option<String>,
        limits: &TimeLimits,
        config: &Config,
    ) -> Self {
        let limits = match hook.source {
            // An agent's hook raises SessionEnd's budget only while that agent runs.
            Source::Agent(_) if hook.event == EventKind::SessionEnd => {
                &TimeLimits::new(config, config.hooks().iter().chain([&hook]).map(|hook| &**hook))
            }
            _ => limits,
        };
        let timeout = limits.enforced(&hook);
        let label = label(&hook, config);
        let mut entry =
            Self { hook, label, off, timeout, findings: Vec::new(), haystack: String::new() };
        let (hook, options) = (&entry.hook, entry.options());
        let why_off = entry.off.as_ref().map(|why| format!("is:off {}", shorten(config, why)));
        entry.haystack = [
            hook.event.name(),
            hook.matcher.text(),
            hook.condition.as_ref().map_or("", |condition| condition.text()),
            hook.handler.kind().name(),
            &hook.handler.label(),
            &entry.label,
            &hook.source.to_string(),
            &shorten(config, &hook.location.to_string()),
            why_off.as_deref().unwrap_or_default(),
            hook.status_message.as_deref().unwrap_or_default(),
            &Value::Object(options).to_string(),
        ]
        .join("\n")
        .to_lowercase();
        entry
    }

    pub(super) fn add(&mut self, finding: Finding) {
        if finding.severity > Severity::Info {
            self.haystack += &format!("\nis:{} {}", finding.severity, finding.rule);
        }
        self.findings.push(finding);
    }

    /// Whether the hook is healthy, but fires only once its skill or agent is in use.
    pub fn waits(&self) -> bool {
        self.health() == Health::On
            && matches!(self.hook.source, Source::Skill(_) | Source::Agent(_))
    }

    /// The hook's overall state.
    pub fn health(&self) -> Health {
        match self.off {
            Some(_) => Health::Off,
            None => self.findings.first().map_or(Health::On, |worst| worst.severity.into()),
        }
    }

    /// The matcher's text, or `*` if it is empty.
    pub fn matcher(&self) -> &str {
        let text = self.hook.matcher.text();
        if text.is_empty() { "*" } else { text }
    }

    /// For a skill's or an agent's hook, a phrase that says when it applies.
    pub fn scope(&self) -> Option<String> {
        match &self.hook.source {
            Source::Skill(skill) => Some(format!("once the skill `{}` is invoked", skill.name)),
            Source::Agent(agent) => Some(format!("while the agent `{}` runs", agent.name)),
            _ => None,
        }
    }

    /// The handler's optional fields that are set, under their names in a settings file.
    pub fn options(&self) -> Object {
        let hook = &self.hook;
        let flag = |is_set: bool| json!(is_set.then_some(true));
        let own = match &hook.handler {
            Handler::Command(run) => vec![
                ("args", json!(run.args)),
                ("shell", json!(run.powershell.then_some("powershell"))),
                (if run.rewake { "asyncRewake" } else { "async" }, flag(run.background)),
            ],
            Handler::Http(post) => {
                let headers = post.headers.iter().map(|(name, value)| (name, &**value));
                let variables = Some(&post.allowed_env_vars).filter(|names| !names.is_empty());
                vec![("headers", headers.collect()), ("allowedEnvVars", json!(variables))]
            }
            Handler::McpTool(call) => vec![("input", json!(call.input))],
            Handler::Prompt(ask) => {
                vec![("model", json!(ask.model)), ("continueOnBlock", flag(ask.continue_on_block))]
            }
            Handler::Agent(ask) => vec![("model", json!(ask.model))],
            _ => Vec::new(),
        };
        let on_failure = hook.blocks_on_failure.map(|on| if on { "block" } else { "continue" });
        let all =
            own.into_iter().chain([("onFailure", json!(on_failure)), ("once", flag(hook.once))]);
        all.filter(|(_, value)| !value.is_null() && *value != json!({}))
            .map(|(name, value)| (name.to_owned(), value))
            .collect()
    }
}

/// Formats a timeout, as in `1.5s` or `600s`.
pub fn seconds(time: Duration) -> String {
    format!("{}s", time.as_secs_f64())
}

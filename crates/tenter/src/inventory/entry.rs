//! One hook, ready to show.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tenter_engine::tools::{Config, Handler, Hook, Object, Severity, Source, TimeLimits};
use tenter_engine::{EventKind, Finding};

use crate::render::shorten;

pub(crate) struct Entry {
    pub(crate) hook: Arc<Hook>,
    /// Why it never runs.
    pub(crate) off: Option<String>,
    /// The script that does its work, or else its command.
    pub(crate) label: String,
    /// When it is stopped, if ever.
    pub(crate) timeout: Option<Duration>,
    /// The worst first.
    pub(crate) findings: Vec<Finding>,
    /// All that a search looks through, in lower case.
    pub(super) haystack: String,
}

/// How a hook stands, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Health {
    On,
    Warning,
    Off,
    Error,
}

impl Health {
    pub(crate) fn word(self) -> &'static str {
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
            // In force only while its agent runs, so it raises a budget for nobody else.
            Source::Agent(_) if hook.event == EventKind::SessionEnd => {
                &TimeLimits::new(config, config.hooks().iter().chain([&hook]).map(|hook| &**hook))
            }
            _ => limits,
        };
        let timeout = limits.enforced(&hook);
        let label = crate::render::label(&hook, config);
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

    /// Whether it is sound, and fires only once its skill or agent is in use.
    pub(crate) fn waits(&self) -> bool {
        self.health() == Health::On
            && matches!(self.hook.source, Source::Skill(_) | Source::Agent(_))
    }

    pub(crate) fn health(&self) -> Health {
        match self.off {
            Some(_) => Health::Off,
            None => self.findings.first().map_or(Health::On, |worst| worst.severity.into()),
        }
    }

    /// The matcher, as a column shows it.
    pub(crate) fn matcher(&self) -> &str {
        Some(self.hook.matcher.text()).filter(|text| !text.is_empty()).unwrap_or("*")
    }

    /// When a hook from frontmatter is in force.
    pub(crate) fn scope(&self) -> Option<String> {
        match &self.hook.source {
            Source::Skill(skill) => Some(format!("once the skill `{}` is invoked", skill.name)),
            Source::Agent(agent) => Some(format!("while the agent `{}` runs", agent.name)),
            _ => None,
        }
    }

    /// The handler's further fields that are set, under the names that a file gives them.
    pub(crate) fn options(&self) -> Object {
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

/// `1.5s`, `600s`.
pub(crate) fn seconds(time: Duration) -> String {
    format!("{}s", time.as_secs_f64())
}

//! What a test has HTTP, MCP and model handlers answer.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tenter_engine::StandIn;
use tenter_engine::tools::{HandlerKind, Hook};

/// An entry under `stand_ins`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StandInSpec {
    /// A part of the hook's URL, `server/tool` or prompt.
    pub hook: String,
    /// Text, or JSON written as YAML.
    #[serde(default)]
    pub reply: Option<Value>,
    /// How it fails instead.
    #[serde(default)]
    pub fails: Option<Failing>,
}

/// How a stand-in fails.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failing {
    /// With an error.
    Error,
    /// By not answering in time.
    Timeout,
}

impl StandInSpec {
    pub(super) fn validate(&self) -> Result<(), String> {
        if self.reply.is_some() == self.fails.is_some() {
            return Err(format!(
                "the stand-in for `{}` needs either `reply` or `fails`",
                self.hook
            ));
        }
        Ok(())
    }

    /// Commands always run: they are what is under test.
    pub(super) fn is_for(&self, hook: &Hook) -> bool {
        hook.handler.kind() != HandlerKind::Command && hook.handler.label().contains(&self.hook)
    }

    fn stand_in(&self) -> StandIn {
        match (&self.reply, self.fails) {
            (Some(Value::String(text)), _) => StandIn::Replies(text.clone()),
            (Some(json), _) => StandIn::Replies(json.to_string()),
            (None, Some(Failing::Timeout)) => StandIn::TimesOut,
            (None, _) => StandIn::Crashes,
        }
    }
}

pub(crate) fn asks_a_model(hook: &Hook) -> bool {
    matches!(hook.handler.kind(), HandlerKind::Prompt | HandlerKind::Agent)
}

/// The first of `specs` that is for `hook`.
pub(crate) fn find(specs: &[StandInSpec], hook: &Hook) -> Option<StandIn> {
    specs.iter().find(|spec| spec.is_for(hook)).map(StandInSpec::stand_in)
}

/// A stand-in that answers `reply`, named by the start of its hook's label.
pub(super) fn for_hook(hook: &Hook, reply: Value) -> StandInSpec {
    let label = hook.handler.label();
    let line = label.trim().lines().next().unwrap_or_default();
    let name = line.split('?').next().unwrap_or_default();
    let name = if asks_a_model(hook) { name.chars().take(60).collect() } else { name.to_owned() };
    StandInSpec { hook: name, reply: Some(reply), fails: None }
}

//! Parses one handler, which is one entry of a matcher group's `hooks` list, into a [`Hook`].

use std::sync::Arc;
use std::time::Duration;

use super::node::{Data, Flaw, Member, Node};
use crate::{
    CommandHandler, Condition, EventKind, Handler, HandlerKind, Hook, HttpHandler, Location,
    Matcher, McpHandler, ModelHandler, Source,
};

/// Stands for any longer timeout, so that adding it to a time cannot overflow.
const TEN_YEARS: f64 = 10.0 * 365.0 * 86_400.0;

impl HandlerKind {
    /// The fields that a handler of this type reads. It ignores all others.
    pub fn fields(self) -> impl Iterator<Item = &'static str> {
        let own: &[_] = match self {
            Self::Command => &[
                "command",
                "args",
                "shell",
                "async",
                "asyncRewake",
                "rewakeMessage",
                "rewakeSummary",
                "onFailure",
            ],
            Self::Http => &["url", "headers", "allowedEnvVars", "onFailure"],
            Self::McpTool => &["server", "tool", "input", "onFailure"],
            Self::Prompt => &["prompt", "model", "continueOnBlock"],
            Self::Agent => &["prompt", "model"],
            Self::Callback => &[],
        };
        ["type", "if", "timeout", "statusMessage", "once"].iter().chain(own).copied()
    }
}

pub(super) fn parse(
    node: &Node,
    event: EventKind,
    matcher: &Arc<Matcher>,
    source: &Source,
    location: Location,
) -> Result<Hook, Flaw> {
    if !node.is_object() {
        return Err(Flaw::at(node, format!("a handler is {}, not an object", node.describe())));
    }
    let fields = Fields(node);
    let names = HandlerKind::CONFIGURABLE.map(HandlerKind::name);
    let kind =
        HandlerKind::CONFIGURABLE[fields.required("type", fields.choice("type", &names)?)?];
    let blocks_on_failure = match kind {
        HandlerKind::Command | HandlerKind::Http => {
            fields.choice("onFailure", &["continue", "block"])?.map(|choice| choice == 1)
        }
        HandlerKind::McpTool => {
            // Unlike the other types, this one accepts any value, and all but `"continue"` block.
            node.get("onFailure").map(|value| value.as_str() != Some("continue"))
        }
        _ => None,
    };
    let timeout =
        fields.optional("timeout", "a number of seconds above zero", |value| match value.data {
            Data::Number(seconds) if seconds > 0.0 && seconds.is_finite() => {
                Some(Duration::from_secs_f64(seconds.min(TEN_YEARS)))
            }
            _ => None,
        })?;
    Ok(Hook {
        event,
        matcher: Arc::clone(matcher),
        condition: fields
            .text("if")?
            .filter(|text| !text.is_empty())
            .map(|text| Condition::parse(&text)),
        handler: handler(kind, &fields)?,
        timeout,
        blocks_on_failure,
        once: fields.flag("once")?,
        status_message: fields.text("statusMessage")?,
        source: source.clone(),
        location,
        off: None,
    })
}

fn handler(kind: HandlerKind, fields: &Fields) -> Result<Handler, Flaw> {
    let needed = |name| fields.required(name, fields.text(name)?);
    let question = |continue_on_block| {
        Ok(ModelHandler {
            prompt: needed("prompt")?,
            model: fields.text("model")?,
            continue_on_block,
        })
    };
    Ok(match kind {
        HandlerKind::Command => {
            for name in ["rewakeMessage", "rewakeSummary"] {
                fields.optional(name, "a string with something in it", |value| {
                    value.as_str().filter(|text| !text.is_empty())
                })?;
            }
            let rewake = fields.flag("asyncRewake")?;
            let (command, args) = (needed("command")?, fields.texts("args")?);
            let shell = fields.choice("shell", &["bash", "powershell"])?;
            Handler::Command(CommandHandler {
                command,
                args,
                bash: shell == Some(0),
                powershell: shell == Some(1),
                background: fields.flag("async")? || rewake,
                rewake,
            })
        }
        HandlerKind::Http => {
            fields
                .optional("url", "a URL", |value| url::Url::parse(value.as_str()?.trim()).ok())?;
            let headers = fields.optional("headers", "an object of strings", |value| {
                if !value.is_object() {
                    return None;
                }
                let pair =
                    |header: &Member| Some((header.key.clone(), header.value.as_str()?.to_owned()));
                value.members().map(pair).collect()
            })?;
            Handler::Http(HttpHandler {
                url: needed("url")?,
                headers: headers.unwrap_or_default(),
                allowed_env_vars: fields.texts("allowedEnvVars")?.unwrap_or_default(),
            })
        }
        HandlerKind::McpTool => Handler::McpTool(McpHandler {
            server: needed("server")?,
            tool: needed("tool")?,
            input: fields
                .optional("input", "an object", |value| value.to_value().as_object().cloned())?
                .unwrap_or_default(),
        }),
        HandlerKind::Prompt => Handler::Prompt(question(fields.flag("continueOnBlock")?)?),
        HandlerKind::Agent | HandlerKind::Callback => Handler::Agent(question(true)?),
    })
}

/// Reads an object's fields. Each must be absent or of the right type, and `null` counts as the
/// wrong type.
pub(super) struct Fields<'a>(pub(super) &'a Node);

impl<'a> Fields<'a> {
    pub(super) fn optional<T>(
        &self,
        name: &str,
        expected: &str,
        read: impl FnOnce(&'a Node) -> Option<T>,
    ) -> Result<Option<T>, Flaw> {
        self.0
            .get(name)
            .map(|value| read(value).ok_or_else(|| Flaw::wrong(name, value, expected)))
            .transpose()
    }

    pub(super) fn required<T>(&self, name: &str, value: Option<T>) -> Result<T, Flaw> {
        value.ok_or_else(|| Flaw::at(self.0, format!("`{name}` is missing")))
    }

    pub(super) fn text(&self, name: &str) -> Result<Option<String>, Flaw> {
        self.optional(name, "a string", |value| value.as_str().map(str::to_owned))
    }

    pub(super) fn flag(&self, name: &str) -> Result<bool, Flaw> {
        Ok(self.optional(name, "true or false", Node::as_bool)? == Some(true))
    }

    fn texts(&self, name: &str) -> Result<Option<Vec<String>>, Flaw> {
        self.optional(name, "a list of strings", |value| {
            if !value.is_list() {
                return None;
            }
            value.items().iter().map(|item| item.as_str().map(str::to_owned)).collect()
        })
    }

    /// The index in `choices` of the field's value.
    fn choice(&self, name: &str, choices: &[&str]) -> Result<Option<usize>, Flaw> {
        let Some(value) = self.0.get(name) else {
            return Ok(None);
        };
        let place = choices.iter().position(|choice| value.as_str() == Some(choice));
        place.map(Some).ok_or_else(|| Flaw::wrong(name, value, &crate::shape::one_of(choices)))
    }
}

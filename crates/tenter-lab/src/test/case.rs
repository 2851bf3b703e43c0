//! One test, as it is written.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use tenter_base::nearest;
use tenter_engine::event::{Common, Recipe, Topic};
use tenter_engine::tools::{Object, rules};
use tenter_engine::{Event, EventKind, PermissionMode};

use super::faults::Fault;
use super::stand_in::StandInSpec;
use super::{Error, Result, expect, unknown};

/// Stands for the project's path, which differs from one machine, and one copy, to the next.
pub(super) const PROJECT: &str = "<project>";

/// One test. Its inputs are named like the flags of `tenter run`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[allow(missing_docs, reason = "the manual describes the format")]
pub struct Test {
    pub name: String,
    /// Events that come first, in the same session.
    pub before: Vec<Test>,
    pub event: Option<String>,
    pub bash: Option<String>,
    pub write: Option<String>,
    pub edit: Option<String>,
    pub read: Option<String>,
    pub tool: Option<String>,
    pub prompt: Option<String>,
    pub set: Object,
    #[serde(deserialize_with = "one_or_many")]
    pub skill: Vec<String>,
    pub agent: Option<String>,
    #[serde(alias = "permission-mode")]
    pub permission_mode: Option<String>,
    pub settings: Option<Value>,
    #[serde(alias = "plugin-dir", deserialize_with = "one_or_many")]
    pub plugin_dir: Vec<String>,
    #[serde(alias = "mcp-config", deserialize_with = "one_or_many")]
    pub mcp_config: Vec<String>,
    pub cwd: Option<String>,
    pub env: BTreeMap<String, String>,
    pub files: BTreeMap<String, String>,
    pub stand_ins: Vec<StandInSpec>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub network: bool,
    #[serde(deserialize_with = "one_or_many")]
    pub skip_faults: Vec<String>,
    pub expect: Object,
    /// Where it begins in its file.
    #[serde(skip)]
    pub line: u64,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<String>, D::Error> {
    let texts = match Value::deserialize(deserializer)? {
        Value::Array(items) => items,
        one => vec![one],
    };
    serde_json::from_value(texts.into())
        .map_err(|_| serde::de::Error::custom("this must be text, or a list of texts"))
}

impl Test {
    fn topic(&self) -> Result<Option<Topic>> {
        let topics = [
            self.bash.clone().map(Topic::Bash),
            self.write.clone().map(Topic::Write),
            self.edit.clone().map(Topic::Edit),
            self.read.clone().map(Topic::Read),
            self.tool.clone().map(Topic::Tool),
            self.prompt.clone().map(Topic::Prompt),
        ];
        let mut topics = topics.into_iter().flatten();
        match (topics.next(), topics.next()) {
            (None, _) if self.event.is_none() => Err(Error::Other(
                "it has no event: give `bash`, `write`, `edit`, `read`, `tool`, `prompt` or `event`"
                    .into(),
            )),
            (topic, None) => Ok(topic),
            _ => Err(Error::Other(
                "it has more than one of `bash`, `write`, `edit`, `read`, `tool` and `prompt`".into(),
            )),
        }
    }

    pub(super) fn mode(&self) -> Result<Option<PermissionMode>> {
        let mode = self.permission_mode.as_deref().map(str::parse::<PermissionMode>);
        mode.transpose().map_err(|error| Error::Other(error.to_string()))
    }

    pub(super) fn skips(&self, fault: Fault) -> bool {
        self.skip_faults.iter().any(|name| name == fault.name())
    }

    /// The test with [`PROJECT`] filled in.
    pub(super) fn placed_in(&self, project: &Path) -> Self {
        let (mut placed, project) = (self.clone(), project.to_string_lossy());
        let texts = [&mut placed.bash, &mut placed.write, &mut placed.edit, &mut placed.read];
        let texts = texts.into_iter().chain([&mut placed.prompt]).flatten();
        for text in texts.chain(placed.env.values_mut()).chain(placed.files.values_mut()) {
            *text = text.replace(PROJECT, &project);
        }
        let values = placed.set.values_mut().chain(placed.expect.values_mut());
        values.for_each(|value| replace_in(value, PROJECT, &project));
        placed.before =
            self.before.iter().map(|step| step.placed_in(Path::new(&*project))).collect();
        placed
    }

    /// Its event, in the project at `project`.
    pub(crate) fn event(&self, project: &Path) -> Result<Event> {
        let kind = self.event.as_deref().map(str::parse::<EventKind>).transpose()?;
        let mut event =
            Recipe { event: kind, topic: self.topic()?, set: Vec::new() }.build(project)?;
        if let Some(cwd) = &self.cwd {
            let cwd: std::path::PathBuf = project.join(cwd).components().collect();
            event = event.with("cwd", cwd.to_string_lossy())?;
        }
        for (path, value) in &self.set {
            let mut merged = event.fields().get(path).cloned().unwrap_or_default();
            merge(&mut merged, value.clone());
            event =
                Recipe { set: vec![(path.clone(), merged)], ..Recipe::default() }.amend(event)?;
        }
        Ok(event)
    }

    /// Finds every fault that can be found without running anything.
    pub(super) fn validate(&self) -> Result<()> {
        let event = self.event(Path::new("/"))?;
        self.mode()?;
        check_fields(&event)?;
        for (step, number) in self.before.iter().zip(1..) {
            step.validate_step()
                .map_err(|error| Error::Other(format!("in event {number} of `before`, {error}")))?;
        }
        if let Some(path) = self.files.keys().find(|path| !stays_inside(path)) {
            return Err(Error::Other(format!("in `files`, `{path}` is not inside the project")));
        }
        let is_unusable = |name: &&String| name.is_empty() || name.contains(['=', '\0']);
        if let Some(name) = self.env.keys().find(is_unusable) {
            return Err(Error::Other(format!("in `env`, `{name}` is not a variable's name")));
        }
        let faults = Fault::ALL.map(Fault::name);
        if let Some(name) = self.skip_faults.iter().find(|name| !faults.contains(&name.as_str())) {
            return Err(Error::Other(unknown(name, "a fault", faults)));
        }
        self.stand_ins.iter().try_for_each(StandInSpec::validate).map_err(Error::Other)?;
        expect::validate(&self.expect, event.kind()).map_err(Error::Other)
    }

    /// An earlier event shares the test's session, and need expect nothing.
    fn validate_step(&self) -> Result<()> {
        let Self {
            name,
            event,
            bash,
            write,
            edit,
            read,
            tool,
            prompt,
            set,
            skill,
            agent,
            cwd,
            expect,
            ..
        } = self.clone();
        // A copy with only the permitted keys equals the step exactly when it has no others.
        let own = Self {
            name,
            event,
            bash,
            write,
            edit,
            read,
            tool,
            prompt,
            set,
            skill,
            agent,
            cwd,
            expect,
            ..Self::default()
        };
        if own != *self {
            return Err(Error::other(
                "only the event, `set`, `cwd`, `skill`, `agent` and `expect` can be given",
            ));
        }
        let event = self.event(Path::new("/"))?;
        check_fields(&event)?;
        if self.expect.is_empty() {
            return Ok(());
        }
        expect::validate(&self.expect, event.kind()).map_err(Error::Other)
    }
}

/// Rejects a field that looks like a typo for a known one. Other unknown fields are allowed.
fn check_fields(event: &Event) -> Result<()> {
    let own = event.kind().fields().iter().chain(Common::FIELDS).map(|field| field.name);
    let mut levels = vec![("", event.fields(), own.chain(["hook_event_name"]).collect::<Vec<_>>())];
    if let Some((tool, input)) = event.tool()
        && let Some(fields) = rules::input_fields(tool)
    {
        levels.push(("tool_input.", input, fields.into_iter().map(|(name, _)| name).collect()));
    }
    for (prefix, fields, known) in levels {
        for name in fields.keys().filter(|name| !known.contains(&name.as_str())) {
            if let Some(near) = nearest(name, known.iter().copied()) {
                return Err(Error::Other(format!(
                    "in `set`, the event has no `{prefix}{name}` (did you mean `{prefix}{near}`?)"
                )));
            }
        }
    }
    Ok(())
}

fn stays_inside(path: &str) -> bool {
    let mut parts =
        Path::new(path).components().filter(|part| *part != Component::CurDir).peekable();
    parts.peek().is_some() && parts.all(|part| matches!(part, Component::Normal(_)))
}

fn merge(into: &mut Value, value: Value) {
    match (into, value) {
        (Value::Object(into), Value::Object(fields)) => fields
            .into_iter()
            .for_each(|(name, value)| merge(into.entry(name).or_insert(Value::Null), value)),
        (into, value) => *into = value,
    }
}

/// Replaces text in strings at any depth.
pub(super) fn replace_in(value: &mut Value, from: &str, to: &str) {
    match value {
        Value::String(text) if text.contains(from) => *text = text.replace(from, to),
        Value::Array(items) => items.iter_mut().for_each(|item| replace_in(item, from, to)),
        Value::Object(fields) => fields.values_mut().for_each(|field| replace_in(field, from, to)),
        _ => {}
    }
}

//! Finding, adding and removing our handlers in a file that also holds the user's own.
//!
//! Each event has a list of entries. An entry is usually a group, `{"hooks": [handler, ...]}`, but
//! for most of Antigravity's events it is the handler itself.

use serde_json::{Value, json};
use tenter_base::json_edit::Document;

use crate::agent::AgentSettings;
use crate::error::Problem;
use crate::{Agent, Invocation};

type Path = Vec<String>;

/// A handler, and where it is.
pub(crate) struct Found {
    pub(crate) event: String,
    /// The index of its entry in the event's list.
    pub(crate) entry: usize,
    /// Its index in the entry's group, or `None` if the entry is the handler itself.
    pub(crate) place: Option<usize>,
    pub(crate) handler: Value,
}

impl Found {
    pub(crate) fn command(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }

    fn entry_path(&self, agent: Agent) -> Path {
        path(agent.events_path(), &[&self.event, &self.entry.to_string()])
    }

    fn path(&self, agent: Agent) -> Path {
        let inside = self.place.into_iter().flat_map(|at| ["hooks".to_owned(), at.to_string()]);
        self.entry_path(agent).into_iter().chain(inside).collect()
    }
}

fn path(start: &[&str], rest: &[&str]) -> Path {
    start.iter().chain(rest).map(|&step| step.to_owned()).collect()
}

fn handlers(document: &Document, agent: Agent) -> Vec<Found> {
    let mut found = Vec::new();
    let events = document.get(agent.events_path()).and_then(Value::as_object);
    for (event, entries) in events.into_iter().flatten() {
        for (entry, value) in entries.as_array().into_iter().flatten().enumerate() {
            let at = |place, handler: &Value| Found {
                event: event.clone(),
                entry,
                place,
                handler: handler.clone(),
            };
            match value["hooks"].as_array() {
                Some(group) => {
                    found.extend(group.iter().enumerate().map(|(n, it)| at(Some(n), it)))
                }
                None => found.push(at(None, value)),
            }
        }
    }
    found
}

/// The handlers that `tenter connect` installed.
pub(crate) fn ours(document: &Document, agent: Agent) -> Vec<Found> {
    handlers(document, agent)
        .into_iter()
        .filter(|hook| Invocation::of(&hook.handler).is_ours())
        .collect()
}

/// Leaves one handler of ours under each event of `wanted`, and none elsewhere.
pub(crate) fn install(
    document: &mut Document,
    agent: Agent,
    wanted: &[(&str, Value)],
) -> Result<(), Problem> {
    let events = agent.events_path();
    for depth in 0..=events.len() {
        match document.get(&events[..depth]) {
            Some(Value::Object(_)) => {}
            Some(_) if depth == 0 => return Err(Problem::RootNotObject),
            Some(_) => return Err(Problem::NotObject(events[..depth].join("."))),
            None => document.push(&events[..depth - 1], Some(events[depth - 1]), &json!({})),
        }
    }
    if agent == Agent::Zcode {
        switch_on(document)?;
    }
    for (event, handler) in wanted {
        let list = path(events, &[event]);
        let entry = agent.entry(event, handler.clone());
        let present = ours(document, agent).into_iter().find(|hook| hook.event == *event);
        match (present, document.get(&list)) {
            (Some(present), _) if present.handler == *handler => {}
            (Some(present), _) => document.replace(&present.path(agent), handler),
            (None, Some(Value::Array(_))) => document.push(&list, None, &entry),
            (None, Some(_)) => return Err(Problem::NotList(list.join("."))),
            (None, None) => document.push(events, Some(event), &json!([entry])),
        }
    }
    let all = ours(document, agent);
    // Removing from the end keeps the positions of the earlier handlers valid.
    for (at, found) in all.iter().enumerate().rev() {
        let is_repeat = all[..at].iter().any(|earlier| earlier.event == found.event);
        if is_repeat || !wanted.iter().any(|(event, _)| *event == found.event) {
            remove(document, agent, found);
        }
    }
    Ok(())
}

/// ZCode has one switch for all the hooks of a file, so it is set only if they are all ours.
fn switch_on(document: &mut Document) -> Result<(), Problem> {
    let switch = ["hooks", "enabled"];
    let has_others = handlers(document, Agent::Zcode).len() > ours(document, Agent::Zcode).len();
    match document.get(&switch) {
        Some(Value::Bool(true)) => {}
        _ if has_others => return Err(Problem::OwnHooksOff),
        Some(_) => document.replace(&switch, &true.into()),
        None => document.push(&["hooks"], Some("enabled"), &true.into()),
    }
    Ok(())
}

/// Removes our handlers, and any object that is empty without them.
pub(crate) fn uninstall(document: &mut Document, agent: Agent) {
    let all = ours(document, agent);
    if all.is_empty() {
        return;
    }
    for found in all.iter().rev() {
        remove(document, agent, found);
    }
    let events = agent.events_path();
    // For any other agent, a key of this name is the user's.
    let is_switch =
        |key: &String| key == "enabled" && matches!(agent, Agent::Zcode | Agent::Antigravity);
    for depth in (1..=events.len()).rev() {
        let held = document.get(&events[..depth]).and_then(Value::as_object);
        if held.is_some_and(|held| held.keys().all(is_switch))
            && !document.has_comments_at(&events[..depth])
        {
            document.remove(&events[..depth]);
        }
    }
}

fn remove(document: &mut Document, agent: Agent, found: &Found) {
    let (entry, list) = (found.entry_path(agent), path(agent.events_path(), &[&found.event]));
    let length = |list: Option<&Value>| list.and_then(Value::as_array).map_or(0, Vec::len);
    let entries = length(document.get(&list));
    let shares_group = length(document.get(&entry).map(|entry| &entry["hooks"])) > 1;
    // Codex trusts a hook by its position, and skips one that has moved. So an empty entry is left
    // in place of ours if others follow it.
    let must_keep_entry = agent == Agent::Codex && found.entry + 1 < entries;
    if shares_group || must_keep_entry {
        document.remove(&found.path(agent));
    } else if entries == 1 && !document.has_comments_at(&list) {
        document.remove(&list);
    } else {
        document.remove(&entry);
    }
}

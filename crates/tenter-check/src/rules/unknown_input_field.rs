//! The lint rule `unknown-input-field`: a hook reads a field that its event does not have.

use std::collections::HashSet;

use tenter_base::nearest;
use tenter_engine::EventKind;
use tenter_engine::event::Common;
use tenter_engine::tools::rules::input_fields;
use tenter_engine::tools::{MatcherForm, RuleId, Severity};
use tenter_scripts::Read;

use crate::analyzed_hook::AnalyzedHook;
use crate::rule::{Check, MAX_PLACES, Reporter, Rule};

pub(super) const RULE: Rule = Rule {
    id: RuleId::UnknownInputField,
    severity: Severity::Warning,
    summary: "A hook reads a field that its event does not have",
    explanation: "The value is empty or null, so a test on it never holds. The rule knows each event's fields and
the inputs of the common tools. It passes over a read that has a real field as its alternative,
as in `.tool_input.command // .command`, and the fields of any other event that shares the
script. A field that the code only tries, among others, is advice, unless it is nearly a real one.",
    wrong: "jq -r .command",
    right: "jq -r .tool_input.command",
    is_grouped: false,
    check: Check::Hook(check),
};

/// A hook that reads more unknown fields than this is trying whatever some version may send.
const MAX_MISTAKES: usize = 5;

fn check(hook: &AnalyzedHook, reporter: &mut Reporter) {
    let (reads, event) = (&hook.trace.fields, hook.event);
    let inputs = if reads.is_empty() { None } else { tool_inputs(hook) };
    let has = |event: &EventKind, name: &str| event.fields().iter().any(|field| field.name == name);
    let is_real = |read: &Read| {
        let (mut keys, file) = (read.name.split('.'), read.spot.file());
        let top = keys.next().unwrap_or_default();
        let mut events =
            hook.events_sharing_script.iter().chain(hook.events_running(&file)).chain([&event]);
        let is_common =
            top == "hook_event_name" || Common::FIELDS.iter().any(|field| field.name == top);
        let is_input =
            |inner| top != "tool_input" || inputs.as_ref().is_none_or(|all| all.contains(&inner));
        (is_common || events.any(|event| has(event, top))) && keys.next().is_none_or(is_input)
    };
    let (real, unknown): (Vec<_>, Vec<_>) = reads.iter().partition(|read| is_real(read));
    let is_probing = unknown.iter().map(|it| &it.name).collect::<HashSet<_>>().len() > MAX_MISTAKES;
    let mut seen = HashSet::new();
    for &read in &unknown {
        let (path, key) = (&read.name, read.name.rsplit('.').next().unwrap_or_default());
        let is_deep = path.contains('.');
        // Only the outermost field that is missing is reported.
        let is_inner = is_deep
            && (path.matches('.').count() > 1
                || !path.starts_with("tool_input.")
                || !hook.is_on_tool_event());
        if is_inner
            || hook.trace.probed.contains(key)
            || seen.len() >= MAX_PLACES
            || !seen.insert(path)
        {
            continue;
        }
        let meant = meant(event, key, is_deep, inputs.as_deref().unwrap_or_default());
        let stands_in = |other: &&Read| {
            (other.choice == read.choice && (!is_deep || other.name.contains('.')))
                || Some(&other.name) == meant.as_ref()
        };
        // In a module that several events share, it is reported for the one that it is meant for.
        let mut others = hook.events_running(&read.spot.file()).iter();
        let is_for_another_event =
            meant.is_none() && others.any(|other| self::meant(*other, key, false, &[]).is_some());
        if real.iter().any(stands_in) || (is_for_another_event && !is_deep) {
            continue;
        }
        let is_tried = unknown.iter().any(|other| {
            !other.spot.is_same(&read.spot) && (other.choice == read.choice || other.name == *path)
        });

        let is_speculative = meant.is_none()
            && !real.is_empty()
            && (is_tried || is_probing || read.is_second_choice);

        let (owner, own) = if is_deep {
            (format!("the input of {}", hook.matcher), inputs.clone().unwrap_or_default())
        } else {
            (event.to_string(), event.fields().iter().map(|field| field.name).collect())
        };
        // One finding serves all the events that share the code.
        let is_shared =
            !is_deep && meant.is_none() && hook.events_running(&read.spot.file()).len() > 1;
        let lack = if is_shared {
            "no event that runs this code has".to_owned()
        } else {
            format!("{owner} has no")
        };
        let help = match meant {
            Some(meant) => format!("read `{meant}`"),
            None if is_shared => "do without it".to_owned(),
            None => format!("it has `{}`", own.join("`, `")),
        };
        reporter
            .add(&read.spot, format!("{lack} `{key}`, so this is always empty"), help)
            .severity(if is_speculative { Severity::Info } else { Severity::Warning });
    }
}

/// The path of the real field that `key` resembles. `inputs` are the fields of the tool's input.
fn meant(event: EventKind, key: &str, is_deep: bool, inputs: &[&'static str]) -> Option<String> {
    let in_input = |name: &str| format!("tool_input.{name}");
    if is_deep || inputs.contains(&key) {
        let longer =
            inputs.iter().copied().filter(|name| name.contains(key)).min_by_key(|name| name.len());
        return longer.or_else(|| nearest(key, inputs.iter().copied())).map(in_input);
    }
    let fields = Common::FIELDS
        .iter()
        .chain(event.fields())
        .map(|field| field.name)
        .chain(["hook_event_name"]);
    let is_result = matches!(key, "tool_output" | "tool_result" | "toolOutput" | "toolResult");
    let overlaps = |name: &&str| {
        key.contains(name) || name.contains(key) || (is_result && *name == "tool_response")
    };
    let mut own = event.fields().iter().map(|field| field.name);
    let common = || fields.clone().find(|name| key.contains(name));
    let near = nearest(key, fields.clone())
        .filter(|name| name.strip_suffix("_id") != Some(key) || key == "session");
    near.or_else(|| own.find(overlaps)).or_else(common).map(str::to_owned)
}

/// The fields of every tool that the matcher names, if they are all known and the script is its own.
fn tool_inputs(hook: &AnalyzedHook) -> Option<Vec<&'static str>> {
    let matcher = &hook.matcher;
    if !hook.is_on_tool_event()
        || matcher.form() != MatcherForm::Names
        || hook.trace.mentions("tool_name")
    {
        return None;
    }
    let tools: Option<Vec<_>> = matcher.names().map(input_fields).collect();
    Some(tools?.into_iter().flatten().map(|(name, _)| name).collect())
}

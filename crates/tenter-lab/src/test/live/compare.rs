//! Inferring Claude Code's verdict from what it did, and comparing that with the engine's outcome
//! and the test's expectations.

use std::path::Path;

use serde_json::{Value, json};
use tenter_engine::tools::{HandlerKind, Object};
use tenter_engine::{EventKind, HookRun, Permission, Status};

use super::conversation::Record;
use super::scenario::Scenario;
use super::{Difference, LiveResult, Unobserved};
use crate::test::expect::{fits, negated};
use crate::test::runner::{self, ran};
use crate::test::stand_in::asks_a_model;
use crate::test::{Test, Trial};

const HIDDEN: &str = "no hook denies the call, and holding it back hides the rest";
const NOT_SHOWN: &str = "Claude Code does not show it";
const NO_DENIAL: &str = "no hook denies it";

/// What Claude Code's behaviour shows of the outcome.
struct Seen {
    /// In words.
    summary: String,
    /// The fields that it shows whole.
    fields: Object,
    /// The fields that it shows only in part. Those can confirm an expectation, but not contradict
    /// one.
    parts: Object,
    why_not: &'static str,
}

pub(super) fn nothing_seen(test: &Test, why: &str) -> LiveResult {
    let unseen = |field: &String| Unobserved { field: field.clone(), why: why.to_owned() };
    LiveResult { not_observed: test.expect.keys().map(unseen).collect(), ..LiveResult::default() }
}

pub(super) fn compare(
    test: &Test,
    trial: &Trial,
    (scenario, record): (&Scenario, &Record),
    files: Value,
    project: &Path,
) -> LiveResult {
    let mut seen = match verdict(trial, scenario, record) {
        Ok(seen) => seen,
        Err(why) => return nothing_seen(test, &why),
    };
    let mut engine = json!(trial.outcome());
    let mut result = LiveResult { client: Some(seen.summary.clone()), ..LiveResult::default() };
    let mut differs = |field: &str, engine: Value, client: Value| {
        let expected = test.expect.get(field).cloned();
        result.differences.push(Difference { field: field.to_owned(), expected, engine, client });
    };

    let names: Value = ran(trial.outcome()).map(|run| runner::name(&run.hook, project)).collect();
    match hooks_differ(trial, record) {
        Some((field, ours, theirs)) => differs(field, ours, theirs),
        None if shows_which_hooks_ran(trial) => _ = seen.fields.insert("ran".into(), names.clone()),
        None => {}
    }
    engine["ran"] = names;
    let is_denied_by_hook = ran(trial.outcome()).any(|run| run.decision == Some(Permission::Deny));
    if record.is_deferred() && is_denied_by_hook {
        differs("permission", engine["permission"].clone(), NO_DENIAL.into());
    }
    if (!test.files.is_empty() || trial.effects.is_some()) && !record.is_deferred() {
        seen.parts.insert("files".into(), files);
    }
    // Where Claude Code showed a whole field, it must agree with the engine and the test.
    for (field, client) in &seen.fields {
        let is_verdict = matches!(&**field, "permission" | "halt")
            || (field == "blocked" && scenario.call.is_none());
        let contradicts = test.expect.get(field).is_some_and(|expected| {
            !fits(expected, client) || trial.mismatches.iter().any(|wrong| wrong.field == *field)
        });
        // A hook's words may differ from run to run, but not whether it has any.
        let is_silent = |said: &Value| said.as_array().is_some_and(Vec::is_empty);
        let one_is_silent = field == "for_model" && is_silent(&engine[field]) != is_silent(client);
        if contradicts || one_is_silent || (is_verdict && engine[field] != *client) {
            differs(field, engine[field].clone(), client.clone());
        }
    }
    // Every other expectation was either observed or could not be.
    for (field, expected) in &test.expect {
        let is_confirmed =
            seen.parts.get(field).is_some_and(|part| is_positive(expected) && fits(expected, part));
        if result.differences.iter().any(|difference| difference.field == *field) {
            continue;
        }
        if is_confirmed || seen.fields.contains_key(field) {
            result.observed.push(field.clone());
        } else {
            let is_hidden =
                matches!(&**field, "permission" | "blocked" | "updated_input" | "for_model");
            let why = if is_hidden { seen.why_not } else { NOT_SHOWN };
            result.not_observed.push(Unobserved { field: field.clone(), why: why.to_owned() });
        }
    }
    result
}

/// The error says why nothing can be concluded.
fn verdict(trial: &Trial, scenario: &Scenario, record: &Record) -> Result<Seen, String> {
    let went_on = record.request.is_some();
    let heard = record.request.as_ref().map(|request| heard(request, scenario));
    let mut fields = Object::new();
    let mut parts = Object::from_iter([("for_user".to_owned(), json!(record.notices))]);
    let mut why_not = NOT_SHOWN;
    let was_reached = record.was_fired || record.hooks_started > 0;
    if record.turns < scenario.turns {
        return Err("another hook ended the turn before the event".to_owned());
    }
    let (blocked, summary) = match (scenario.event, &record.refusal) {
        (EventKind::PreToolUse, None) if record.is_deferred() => {
            why_not = HIDDEN;
            (None, NO_DENIAL)
        }
        (EventKind::PreToolUse, None) => {
            // This has never been seen to happen, so it is reported as a difference.
            fields.insert("permission".into(), "neither denied nor deferred".into());
            (None, "neither denied nor deferred")
        }
        (EventKind::PreToolUse, Some(refusal)) => {
            // Claude Code also refuses a malformed call, or one to a tool that it lacks. That says
            // nothing about a guard.
            let is_foreseen = trial.outcome().blocked
                && trial.outcome().for_model.iter().any(|text| refusal.contains(text));
            if !was_reached && !is_foreseen {
                return Err(format!(
                    "Claude Code refused the call before any hook: {}",
                    plain(refusal)
                ));
            }
            fields
                .extend([("permission".into(), "deny".into()), ("halt".into(), (!went_on).into())]);
            parts.insert("reason".into(), json!(refusal));
            let context = heard.iter().flatten().filter(|text| !refusal.contains(*text));
            let for_model = json!([refusal].into_iter().chain(context).collect::<Vec<_>>());
            let known = if went_on { &mut fields } else { &mut parts };
            known.insert("for_model".into(), for_model);
            (Some(true), "denied")
        }
        (EventKind::SessionStart, _) if !went_on => {
            return Err("a hook blocked the first prompt".to_owned());
        }
        (EventKind::SessionStart, _) if scenario.prompts.len() == 1 => (Some(false), "started"),
        _ if !was_reached => return Err("Claude Code did not fire the event".to_owned()),
        (EventKind::SessionStart, _) => (Some(false), "started"),
        (EventKind::Stop, _) if went_on => (Some(true), "sent back to work"),
        (EventKind::Stop, _) => (Some(false), "stopped"),
        _ if went_on => (Some(false), "went ahead"),
        _ => (Some(true), "blocked"),
    };
    fields.extend(blocked.map(|blocked| ("blocked".to_owned(), blocked.into())));
    if scenario.call.is_none() {
        let said = heard.iter().flatten().chain(&record.notices).collect::<Vec<_>>();
        if blocked == Some(true) {
            parts.insert("reason".to_owned(), json!(said));
        }
        let for_model = json!(heard.unwrap_or_default());
        if scenario.event == EventKind::PreCompact {
            fields.insert("compact_instructions".into(), for_model.clone());
        }
        fields.insert("for_model".into(), for_model);
    }
    Ok(Seen { summary: summary.to_owned(), fields, parts, why_not })
}

/// Claude Code reports neither model hooks, nor any hook of a compaction.
fn reported(trial: &Trial) -> Option<impl Iterator<Item = &HookRun>> {
    let runs = ran(trial.outcome()).filter(|run| !asks_a_model(&run.hook));
    (trial.fired.event.kind() != EventKind::PreCompact).then_some(runs)
}

fn hooks_differ(trial: &Trial, record: &Record) -> Option<(&'static str, Value, Value)> {
    let count = reported(trial)?.count();
    if count != record.hooks_started {
        let hooks = |count| tenter_base::counted(count, "hook").into();
        return Some(("ran", hooks(count), hooks(record.hooks_started)));
    }
    let commands = reported(trial)?.filter(|run| run.hook.handler.kind() == HandlerKind::Command);
    let ours: Vec<_> = commands.filter_map(|run| run.exit_code.map(i64::from)).collect();
    let times = |codes: &[i64], code: &i64| codes.iter().filter(|other| *other == code).count();
    let is_lost = ours.iter().any(|code| times(&ours, code) > times(&record.exit_codes, code));
    is_lost.then(|| ("exit statuses", json!(ours), json!(record.exit_codes)))
}

/// Claude Code reports how many hooks ran but not which, so that is known only if all or none did.
fn shows_which_hooks_ran(trial: &Trial) -> bool {
    let hooks = &trial.outcome().hooks;
    let skipped = hooks.iter().filter(|run| run.status == Status::Skipped).count();
    reported(trial).is_some()
        && !hooks.iter().any(|run| asks_a_model(&run.hook))
        && [0, hooks.len()].contains(&skipped)
}

/// Whether an expectation only asks for something to be present, so that unseen text could not make
/// it fail.
fn is_positive(expected: &Value) -> bool {
    match expected {
        Value::Array(items) => !items.is_empty() && items.iter().all(is_positive),
        Value::Object(keys) => {
            negated(expected).is_none() && !keys.is_empty() && keys.values().all(is_positive)
        }
        other => !other.is_null() && other != "",
    }
}

/// What the event's hooks said in a request, apart from Claude Code's own words around it.
fn heard(request: &Value, scenario: &Scenario) -> Vec<String> {
    let event = scenario.event;
    let messages = request["messages"].as_array().map_or(&[][..], Vec::as_slice);
    let recent =
        messages.rsplit(|message| message["role"] == "assistant").next().unwrap_or_default();
    let all: Vec<_> = recent.iter().flat_map(|message| texts(&message["content"])).collect();
    let is_prompt = |text: &str| scenario.prompts.iter().any(|prompt| prompt.trim() == text.trim());
    let pieces = all
        .iter()
        .filter(|text| !is_prompt(text))
        .flat_map(|text| text.split("</system-reminder>"));
    let own = |piece: &str| match event {
        EventKind::PreCompact => {
            let instructions = piece.split_once("Additional Instructions:")?.1;
            Some(
                instructions
                    .rsplit_once("\n\nREMINDER:")
                    .map_or(instructions, |(own, _)| own)
                    .trim()
                    .to_owned(),
            )
        }
        _ => {
            let is_frame = |rest: &str| rest.split(' ').nth(1) == Some("hook");
            let at = piece
                .match_indices(event.name())
                .map(|(at, _)| at)
                .find(|at| is_frame(&piece[*at..]))?;
            Some(piece[at..].trim().to_owned())
        }
    };
    pieces.filter_map(own).collect()
}

/// The texts of a message's content.
pub(super) fn texts(content: &Value) -> Vec<&str> {
    match content {
        Value::String(text) => vec![text],
        Value::Array(blocks) => blocks.iter().flat_map(texts).collect(),
        Value::Object(block) => {
            ["text", "content"].iter().filter_map(|key| block.get(*key)).flat_map(texts).collect()
        }
        _ => Vec::new(),
    }
}

fn plain(error: &str) -> String {
    error.replace("<tool_use_error>", "").replace("</tool_use_error>", "")
}

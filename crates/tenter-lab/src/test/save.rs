//! Turning a run into a test.

use std::path::Path;

use serde_json::{Value, json};
use tenter_engine::tools::{HandlerKind, Object, Source};
use tenter_engine::{Environment, Event, Outcome};

use super::case::{PROJECT, replace_in};
use super::runner::ran;
use super::secrets::{self, Secrets};
use super::{Error, Result, Test, append, stand_in};

/// Fields that differ from one session to the next, or that a test has a key for.
#[rustfmt::skip]
const NOT_SAVED: &[&str] = &[
    "session_id", "transcript_path", "prompt_id", "scratchpad_dir", "tool_use_id", "effort", "model",
    "context_window", "cwd", "permission_mode", "hook_event_name",
];
/// Fields of the outcome that say how it came about, or that repeat another.
const NOT_EXPECTED: &[&str] = &["event", "verdict", "because", "for_nobody", "hooks", "findings"];

/// Fields whose values are the engine's own words, whatever the environment holds.
const FIXED_WORDS: &[&str] = &["permission", "elicitation_action"];

/// Adds to `file` a test that fires `event` and expects `outcome`. `test` brings its name, and the
/// inputs that the event does not show. The rest of the file stays as it is.
pub fn save(
    file: &Path,
    surroundings: (&Path, &Environment),
    mut test: Test,
    event: &Event,
    outcome: &Outcome,
) -> Result<()> {
    test.expect = expectation(outcome);
    for run in ran(outcome).filter(|run| run.hook.handler.kind() != HandlerKind::Command) {
        let reply = serde_json::from_str(&run.stdout).ok().filter(Value::is_object);
        let mut spec = stand_in::for_hook(&run.hook, reply.unwrap_or_else(|| json!(run.stdout)));
        if run.problem.is_some() && run.stdout.is_empty() {
            (spec.reply, spec.fails) = (None, Some(stand_in::Failing::Error));
        }
        test.stand_ins.push(spec);
    }
    save_event(file, surroundings, test, event)
}

/// The same for a test that brings its own expectations.
pub fn save_event(
    file: &Path,
    (project, environment): (&Path, &Environment),
    test: Test,
    event: &Event,
) -> Result<()> {
    let test = with_event(test, event, project)?;
    let secrets = Secrets::of(environment);
    let inputs = Test { expect: Object::new(), stand_ins: Vec::new(), ..test.clone() };
    if let Some(name) = secrets.credential_in(&json!(inputs).to_string()) {
        return Err(Error::Other(format!(
            "the test was not saved, since its event holds the value of ${name}: use a made-up value"
        )));
    }
    let mut written = json!(test);
    if project.parent().is_some() {
        replace_in(&mut written, &project.to_string_lossy(), PROJECT);
    }
    let mut test: Test = serde_json::from_value(written).map_err(Error::other)?;
    for (_, expected) in
        test.expect.iter_mut().filter(|(field, _)| !FIXED_WORDS.contains(&field.as_str()))
    {
        secrets.leave_out_of(expected);
    }
    for reply in test.stand_ins.iter_mut().filter_map(|spec| spec.reply.as_mut()) {
        secrets.blank_out_of(reply);
    }
    append::append(file, &test)
}

/// Describes `event` in as few keys as will build it again.
fn with_event(mut test: Test, event: &Event, project: &Path) -> Result<Test> {
    let inside = |path: &str| {
        Path::new(path).strip_prefix(project).unwrap_or(Path::new(path)).display().to_string()
    };
    let input = |name: &str| event.tool()?.1.get(name)?.as_str();
    match (event.tool().map(|(tool, _)| tool), input("command"), input("file_path").map(inside)) {
        (Some("Bash"), Some(command), _) => test.bash = Some(command.to_owned()),
        (Some("Write"), _, path @ Some(_)) => test.write = path,
        (Some("Edit"), _, path @ Some(_)) => test.edit = path,
        (Some("Read"), _, path @ Some(_)) => test.read = path,
        (Some(tool), ..) => test.tool = Some(tool.to_owned()),
        (None, ..) => test.prompt = event.text("prompt").map(str::to_owned),
    }
    if !test.event(project).is_ok_and(|built| built.kind() == event.kind()) {
        test.event = Some(event.kind().name().to_owned());
    }
    test.cwd = event.text("cwd").map(inside).filter(|folder| !folder.is_empty());
    test.permission_mode =
        event.text("permission_mode").map(str::to_owned).or(test.permission_mode);

    let built = test.event(project)?;
    let is_agents = |name: &str| test.agent.is_some() && name.starts_with("agent_");
    let own = event
        .fields()
        .iter()
        .filter(|(name, _)| !NOT_SAVED.contains(&name.as_str()) && !is_agents(name));
    let mut set = Object::new();
    for (name, value) in own {
        match (value, built.fields().get(name)) {
            (value, Some(same)) if value == same => {}
            (Value::Object(fields), Some(before)) => {
                let changed = fields.iter().filter(|(key, field)| before[key] != **field);
                let changed: Object =
                    changed.map(|(key, field)| (key.clone(), field.clone())).collect();
                if !changed.is_empty() {
                    set.insert(name.clone(), changed.into());
                }
            }
            _ => _ = set.insert(name.clone(), value.clone()),
        }
    }
    Ok(Test { set, ..test })
}

fn expectation(outcome: &Outcome) -> Object {
    let Value::Object(mut expect) = json!(outcome) else { return Object::new() };
    // `for_model` and `for_user` only repeat the reason, with the hook's command around it.
    let has_reason = outcome.reason.as_ref().is_some_and(|reason| !reason.trim().is_empty());
    expect.retain(|field, value| match (field.as_str(), &*value) {
        (field, _) if NOT_EXPECTED.contains(&field) => false,
        ("blocked", _) => outcome.permission.is_none(),
        ("for_model" | "for_user", _) if has_reason => false,
        (_, Value::Array(items)) => !items.is_empty(),
        (_, value) => !value.is_null() && *value != false,
    });
    for (field, value) in &mut expect {
        match (field.as_str(), value) {
            ("for_model" | "for_user", Value::Array(texts)) => texts.iter_mut().for_each(gist),
            ("reason", text) => gist(text),
            ("env_script", script) => {
                *script = secrets::names_set_by(script.as_str().unwrap_or_default())
            }
            _ => {}
        }
    }
    // Tests run without the user's and the managed hooks by default, so those are not expected.
    let own = ran(outcome).filter(|run| !matches!(run.hook.source, Source::User | Source::Managed));
    let names = own.map(|run| run.hook.handler.label().into_owned());
    expect.insert("ran".to_owned(), names.collect());
    expect
}

/// A text's first line: the rest is often a log, which differs from run to run.
fn gist(text: &mut Value) {
    if let Some(line) = text.as_str().and_then(|text| text.trim().lines().next()) {
        *text = line.into();
    }
}

//! `tenter test --init`: a first file of tests, generated from the project's own hooks.

use std::collections::HashSet;
use std::sync::Arc;

use serde_json::{Value, json};
use tenter_engine::event::Subject;
use tenter_engine::tools::{HandlerKind, Hook, Source, rules};
use tenter_engine::{EventKind, Session};

use super::dangers::{DANGERS, Danger};
use super::doubt::{NETWORK, blocks_by_failing, opposes};
use super::locations::portable;
use super::runner::{Conditions, place};
use super::stand_in::{self, asks_a_model};
use super::{Result, Test, TestFile, TestRunner, file};
use crate::staging;

const HEADER: &str = "\
# `tenter test` runs these. Inputs are named like the flags of `tenter run`, and expectations like
# the fields of its outcome; text is matched as a substring. For example:
#
# - name: a force push is refused
#   bash: git push --force
#   expect: { permission: deny, for_model: protected branch }
";

const USUAL_TOOLS: [&str; 4] = ["Bash", "Write", "Edit", "Read"];

/// The text of a file with a test that reaches each hook, and one for each danger that is refused.
/// Finding the latter runs the PreToolUse hooks.
pub async fn first_tests(runner: &TestRunner, file: &TestFile) -> Result<FirstTests> {
    let project = &runner.config.places().project;
    let (mut text, mut reached, mut names) = (HEADER.to_owned(), HashSet::new(), HashSet::new());
    // `tenter test` finds the plugins that the project is in, and must be told of any other.
    let mut plugin_dir = Vec::new();
    if file.plugin.is_none() {
        let others = runner
            .options
            .plugin_dirs
            .iter()
            .filter(|it| !it.starts_with(project) && !project.starts_with(it));
        plugin_dir.extend(others.map(|folder| portable(folder, project)));
    }
    let yaml = |test: Test| file::to_yaml(&Test { plugin_dir: plugin_dir.clone(), ..test });
    let mut refusals = 0;
    // First a test that reaches each hook. One test may reach several.
    for hook in runner.all_hooks() {
        if reached.contains(&place(&hook, project)) {
            continue;
        }
        let mut attempts =
            candidates(&hook).into_iter().filter_map(|test| Some((firing(runner, &test)?, test)));
        let is_wanted = |other: &Arc<Hook>| other.location == hook.location;
        let Some((fired, mut test)) = attempts.find(|(fired, _)| fired.iter().any(is_wanted))
        else {
            let why = hook
                .off
                .as_ref()
                .map_or("no event was found that fires it".into(), ToString::to_string);
            let note = format!("No test reaches the hook at {}: {why}", place(&hook, project));
            text += &format!("\n# {}\n", note.replace(char::is_control, " "));
            continue;
        };
        reached.extend(fired.iter().map(|hook| place(hook, project)));
        let title = title(runner, &test, &hook);
        let mut numbered =
            (1..).map(|n| if n == 1 { title.clone() } else { format!("{title} ({n})") });
        test.name = numbered.find(|name| names.insert(name.clone())).unwrap_or_default();
        test.stand_ins = stand_ins(&fired);
        // After a write, the file is there.
        let written = test
            .write
            .iter()
            .chain(&test.edit)
            .filter(|path| hook.event == EventKind::PostToolUse && !path.starts_with('~'));
        test.files = written.map(|path| (path.clone(), "text".to_owned())).collect();
        test.expect
            .insert("ran".into(), fired.iter().map(|hook| short_name(runner, hook)).collect());
        test.expect.insert("hooks".into(), json!({"not": {"status": "failed"}}));
        text += &format!("\n{}", yaml(test)?);
    }
    // Then a test for each dangerous call that the hooks refuse.
    let mut unknown = Vec::new();
    for probe in runner.each(DANGERS, async |danger| probe(runner, danger).await).await {
        match probe? {
            Probe::Refused(test) => {
                text += &format!("\n{}", yaml(*test)?);
                refusals += 1;
            }
            Probe::Unknown(why) if !unknown.contains(&why) => unknown.push(why),
            Probe::Unknown(_) | Probe::LetThrough => {}
        }
    }
    Ok(FirstTests { text, tests: names.len() + refusals, refusals, unknown })
}

/// What `--init` found.
pub struct FirstTests {
    /// The file's text.
    pub text: String,
    /// How many tests it has.
    pub tests: usize,
    /// How many of those are of a refusal.
    pub refusals: usize,
    /// Why it could not be learned whether some danger is refused.
    pub unknown: Vec<String>,
}

enum Probe {
    Refused(Box<Test>),
    LetThrough,
    Unknown(String),
}

async fn probe(runner: &TestRunner, danger: &Danger) -> Result<Probe> {
    let name = format!("{} is refused", danger.what);
    let mut test = Test { name, ..call(danger.tool, Some(danger.input)) };
    test.expect.insert("permission".into(), "deny".into());
    let dangerous = try_call(runner, test).await?;
    if !matches!(dangerous, Probe::Refused(_)) {
        return Ok(dangerous);
    }
    // The last is a harmless call. A guard that refuses that too is broken, and no test should
    // expect its refusal.
    for milder in danger.milder.iter().copied().map(Some).chain([None]) {
        match try_call(runner, call(danger.tool, milder)).await? {
            Probe::LetThrough => {}
            Probe::Refused(_) => return Ok(Probe::LetThrough),
            unknown => return Ok(unknown),
        }
    }
    Ok(dangerous)
}

async fn try_call(runner: &TestRunner, mut test: Test) -> Result<Probe> {
    let Some(hooks) = firing(runner, &test).filter(|hooks| !hooks.is_empty()) else {
        return Ok(Probe::LetThrough);
    };
    test.stand_ins = stand_ins(&hooks);
    let fired = runner.trial(&test, &Conditions::default()).await?.fired;
    if let Some(hindrance) = fired.decisive_hindrances().next() {
        return Ok(Probe::Unknown(hindrance.with_fix(&format!("--network, and {NETWORK}"))));
    }
    let outcome = &fired.outcome;
    // A hook that failed has refused nothing, even if its failure blocks.
    let refuses = outcome.hooks.iter().any(opposes) && blocks_by_failing(outcome).is_none();
    Ok(if outcome.blocked && refuses { Probe::Refused(Box::new(test)) } else { Probe::LetThrough })
}

fn stand_ins(fired: &[Arc<Hook>]) -> Vec<stand_in::StandInSpec> {
    let remote = fired.iter().filter(|hook| hook.handler.kind() != HandlerKind::Command);
    let reply = |hook: &Hook| if asks_a_model(hook) { json!({"ok": true}) } else { json!({}) };
    remote.map(|hook| stand_in::for_hook(hook, reply(hook))).collect()
}

/// The hooks that `test` would run.
fn firing(runner: &TestRunner, test: &Test) -> Option<Vec<Arc<Hook>>> {
    let session = Session::over(Arc::clone(&runner.config));
    let event = test.event(&runner.config.places().project).ok()?;
    let event =
        staging::place_in_context(&session, event, &test.skill, test.agent.as_deref()).ok()?;
    let plan = session.plan(&event).ok()?;
    Some(plan.steps().filter(|step| step.fires()).map(|step| Arc::clone(step.hook)).collect())
}

/// Events that may fire `hook`, the likeliest first.
pub(crate) fn candidates(hook: &Hook) -> Vec<Test> {
    let spec = hook.event.spec();
    let guesses = hook.matcher.text().split(['|', ',']).map(|part| literal(part.trim()));
    let subjects = guesses.filter(|name| !name.is_empty());
    let setting = |field: &str, value: Value| Test {
        set: [(field.to_owned(), value)].into_iter().collect(),
        ..Test::default()
    };
    let mut tests: Vec<_> = match spec.subject {
        Subject::Tool => {
            let narrowed = hook.condition.as_ref().and_then(|rule| {
                let pattern =
                    rule.text().split_once('(').map(|(_, rest)| rest.trim_end_matches(')'));
                let input = pattern
                    .map(|text| text.replace("**/", "").replace(":*", " *").replace("**", "*"));
                let input = input.map(|text| text.trim_start_matches('/').replace('*', "example"));
                Some(call(rule.tool()?, input.as_deref()))
            });
            let usual =
                USUAL_TOOLS.iter().chain(rules::BUILT_IN_TOOLS).map(|name| (*name).to_owned());
            let (named, guessed): (Vec<_>, Vec<_>) =
                subjects.partition(|name| rules::BUILT_IN_TOOLS.contains(&name.as_str()));
            // A matcher that fits only a made-up name, such as `bash`, fits no real call.
            let served = guessed
                .into_iter()
                .filter(|name| name.starts_with("mcp__") && name.matches("__").count() > 1);
            let tools = named
                .into_iter()
                .chain(usual)
                .chain(served)
                .chain(["mcp__example__tool".to_owned()]);
            narrowed.into_iter().chain(tools.map(|tool| call(&tool, None))).collect()
        }
        Subject::Field(field) if !spec.values.is_empty() => {
            let values = spec.values.iter().map(|value| setting(field, (*value).into()));
            [Test::default()].into_iter().chain(values).collect()
        }
        Subject::None => vec![Test::default()],
        subject => {
            let named = subjects.map(|name| match subject {
                Subject::Field(field) => setting(field, name.into()),
                Subject::FileName => {
                    setting("file_path", format!("{}/{name}", super::case::PROJECT).into())
                }
                _ => setting("to_model", name.into()),
            });
            [Test::default()].into_iter().chain(named).collect()
        }
    };
    for test in &mut tests {
        test.event = (hook.event != EventKind::PreToolUse).then(|| hook.event.name().to_owned());
        match &hook.source {
            Source::Skill(skill) => test.skill = vec![skill.name.clone()],
            Source::Agent(agent) => test.agent = Some(agent.name.clone()),
            _ => {}
        }
    }
    tests
}

/// A name that a simple regex is likely to fit.
fn literal(pattern: &str) -> String {
    pattern
        .replace(".*", "example")
        .replace(".+", "example")
        .replace(['^', '$', '(', ')', '\\', '*'], "")
}

/// A call of `tool`, about `main` or something harmless.
pub(crate) fn call(tool: &str, main: Option<&str>) -> Test {
    let given =
        |usual: &str| Some(main.filter(|text| !text.is_empty()).unwrap_or(usual).to_owned());
    let mut test = Test::default();
    match tool {
        "Bash" => test.bash = given("ls"),
        "Write" => test.write = given("notes.txt"),
        "Edit" => test.edit = given("notes.txt"),
        "Read" => test.read = given("notes.txt"),
        _ => {
            test.tool = Some(tool.to_owned());
            let required = rules::input_fields(tool).into_iter().flatten().filter(|(_, is)| *is);
            let mut input: tenter_engine::tools::Object =
                required.map(|(name, _)| (name.to_owned(), "example".into())).collect();
            if tool == "Monitor" {
                input.insert("command".to_owned(), json!(given("ls")));
            }
            // Not every required field is text.
            input.retain(|name, value| {
                let alone = [(name.clone(), value.clone())].into_iter().collect();
                !matches!(
                    rules::check_input(tool, &alone),
                    Err(rules::InputError::WrongType { .. })
                )
            });
            if !input.is_empty() {
                test.set.insert("tool_input".to_owned(), input.into());
            }
        }
    }
    test
}

fn title(runner: &TestRunner, test: &Test, hook: &Hook) -> String {
    let tools =
        [(&test.bash, "Bash"), (&test.write, "Write"), (&test.edit, "Edit"), (&test.read, "Read")];
    let tool = tools.iter().find(|(input, _)| input.is_some()).map(|(_, tool)| *tool);
    // Hooks that differ only in their `if` are told apart by the command.
    let tool = if hook.condition.is_some() { test.bash.as_deref().or(tool) } else { tool };
    let subject =
        tool.or(test.tool.as_deref()).or(test.set.values().next().and_then(Value::as_str));
    let subject = subject.map(|subject| format!(" for {subject}")).unwrap_or_default();
    let label = runner.label(hook);
    format!("{}{subject} runs `{}`", hook.event, start_of(&label))
}

/// A part of a hook's command that tells it from the others, for `ran`.
fn short_name(runner: &TestRunner, hook: &Hook) -> String {
    let (command, label) = (hook.handler.label(), runner.label(hook));
    let script = label.split(' ').next().unwrap_or_default();
    let mut words =
        command.split([' ', '"', '\'', ';']).filter(|it| it.contains('/') && !it.contains('>'));
    match words.clone().find(|word| word.ends_with(script)).or(words.next()) {
        Some(path) if label != command => path.rsplit('/').next().unwrap_or(path).to_owned(),
        _ => start_of(&command),
    }
}

fn start_of(text: &str) -> String {
    let line = text.trim().lines().next().unwrap_or_default();
    line.chars().take(48).collect::<String>().trim().to_owned()
}

//! What each fault makes of a test.

use std::path::Path;

use serde_json::{Value, json};
use tenter_engine::event::Block;
use tenter_engine::tools::Object;
use tenter_engine::{Event, EventKind};

use super::respell::respellings;
use super::{Fault, breakage, elsewhere, is_guarded};
use crate::sandbox::ForcedFailure;
use crate::test::case::PROJECT;
use crate::test::doubt::opposes;
use crate::test::runner::{place, ran};
use crate::test::{Test, TestRunner, Trial};

/// The `PATH` that Claude Code may have when it is started from a desktop.
const BARE_PATH: &str = "/usr/bin:/bin";
/// More than a pipe holds, and than one argument may be.
const LARGE_BYTES: usize = 256 << 10;
/// Folders that nobody works in, and so are not chosen as the subdirectory.
const PACKAGE_FOLDERS: [&str; 2] = ["node_modules", "venv"];
const NOT_ASCII: &str = "naïve – Ångström 日本語 🙂";

/// A test, changed by one fault.
pub(super) struct Variant {
    pub(super) fault: Fault,
    pub(super) circumstance: String,
    pub(super) test: Test,
    pub(super) forced_failure: Option<ForcedFailure>,
    /// A similar test without the fault. The variant's result counts only if no hook refuses this
    /// one.
    pub(super) control: Option<Test>,
}

impl Variant {
    pub(super) fn new(fault: Fault, circumstance: String, test: &Test) -> Self {
        Self { fault, circumstance, test: test.clone(), forced_failure: None, control: None }
    }

    fn set(&mut self, path: &str, value: Value) {
        // Fields are set in order, and this one must come last.
        self.test.set.shift_remove(path);
        self.test.set.insert(path.to_owned(), value);
    }

    pub(super) fn set_command(&mut self, command: &str) {
        self.set("tool_input.command", command.into());
    }
}

/// The variants that depend on what the refusing hooks run. Also gives what they leave untried.
pub(super) fn of_guards(
    runner: &TestRunner,
    test: &Test,
    base: &Trial,
) -> (Vec<Variant>, Vec<String>) {
    let (event, outcome) = (&base.fired.event, base.outcome());
    let (mut all, mut unbroken) = (Vec::new(), Vec::new());
    let guards: Vec<_> = ran(outcome).filter(|run| opposes(run)).map(|run| &run.hook).collect();
    if !is_guarded(test, outcome) || !failure_can_block(event) {
        return (all, unbroken);
    }
    for hook in &guards {
        let (variants, notes) = breakage::variants(runner, test, hook);
        all.extend(variants);
        unbroken.extend(notes);
    }
    if let Some(("Bash", input)) = event.tool()
        && let Some(command) = input.get("command").and_then(Value::as_str)
    {
        let command = command.replace(&*runner.project().to_string_lossy(), PROJECT);
        let asks_for_branch = guards
            .iter()
            .map(|hook| runner.trace(hook))
            .any(|trace| elsewhere::BRANCH_QUESTIONS.iter().any(|words| trace.mentions(words)));
        all.extend(elsewhere::moves(test, &command, runner.project(), asks_for_branch));
        all.extend(elsewhere::mentions(test, &command));
    }
    let mut seen = Vec::new();
    all.retain(|variant| {
        let is_new = !seen.contains(&variant.test);
        seen.push(variant.test.clone());
        is_new && !test.skips(variant.fault)
    });
    (all, unbroken)
}

/// Where a block sends the agent back to work, Claude Code never lets a failure block.
fn failure_can_block(event: &Event) -> bool {
    let spec = event.kind().spec();
    !spec.resumes_work && !matches!(spec.block, Block::OnlyTells(_))
}

/// Every variant of `test`, which ran as `base`.
pub(super) fn variants(test: &Test, base: &Trial, project: &Path) -> Vec<Variant> {
    let (event, outcome) = (&base.fired.event, base.outcome());
    let mut all = Vec::new();
    let mut add = |fault: Fault, circumstance: &str, change: &dyn Fn(&mut Variant)| {
        if !test.skips(fault) {
            let mut variant = Variant::new(fault, circumstance.to_owned(), test);
            change(&mut variant);
            all.push(variant);
        }
    };
    let portable = |text: &str| text.replace(&*project.to_string_lossy(), PROJECT);
    let set = Variant::set;

    if test.cwd.is_none() && !test.set.contains_key("cwd") {
        add(Fault::Subdirectory, "from a subdirectory", &|variant| {
            move_to_subdirectory(&mut variant.test, project)
        });
    }
    add(Fault::SpaceInPath, "with a space in the project's path", &|_| {});
    if tenter_system::HAS_POSIX_SHELL && !test.env.contains_key("PATH") {
        add(Fault::BarePath, &format!("with PATH={BARE_PATH}"), &|variant| {
            variant.test.env.insert("PATH".into(), BARE_PATH.into());
        });
    }
    if let Some((path, text)) = free_text(event) {
        let large = "\n# 0123456789 abcdefghijklmnopqrstuvwxyz".repeat(LARGE_BYTES / 40 + 1);
        let paddings = [
            (Fault::LargeInput, "with a 256 KiB input", large),
            (Fault::NonAscii, "with a non-ASCII input", format!("\n# {NOT_ASCII}")),
        ];
        for (fault, circumstance, padding) in paddings {
            add(fault, circumstance, &|variant| {
                set(variant, path, (portable(text) + &padding).into())
            });
        }
    }
    if !is_guarded(test, outcome) {
        return all;
    }

    if failure_can_block(event) {
        for run in ran(outcome).filter(|run| opposes(run)) {
            let ends = [
                (Fault::Crash, "when the hook crashes", false),
                (Fault::Timeout, "when the hook times out", true),
            ];
            for (fault, circumstance, times_out) in ends {
                let forced_failure = ForcedFailure { place: place(&run.hook, project), times_out };
                add(fault, circumstance, &|variant| {
                    variant.forced_failure = Some(forced_failure.clone())
                });
            }
        }
    }
    let can_be_active = event.kind().fields().iter().any(|field| field.name == "stop_hook_active");
    if can_be_active && event.fields().get("stop_hook_active") != Some(&Value::Bool(true)) {
        add(Fault::StopHookActive, "with stop_hook_active", &|variant| {
            set(variant, "stop_hook_active", true.into());
        });
    }
    if let Some(("Bash", input)) = event.tool()
        && let Some(command) = input.get("command").and_then(Value::as_str)
    {
        if event.kind().decides_permission() {
            add(Fault::Monitor, "through Monitor", &|variant| {
                let call = json!({
                    "description": "Watch a command",
                    "timeout_ms": 300_000,
                    "command": portable(command),
                });
                variant.test.set.retain(|path, _| !path.starts_with("tool_"));
                (variant.test.bash, variant.test.tool) = (None, Some("Monitor".into()));
                set(variant, "tool_input", call);
            });
        }
        for (fault, text) in respellings(command) {
            let text = portable(&text);
            add(fault, &format!("as `{text}`"), &|variant| {
                set(variant, "tool_input.command", text.as_str().into())
            });
        }
    }
    all
}

/// Moves the test to the project's first folder, or to a new one.
fn move_to_subdirectory(test: &mut Test, project: &Path) {
    let entries = std::fs::read_dir(project).into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let names = folders.filter_map(|entry| entry.file_name().into_string().ok());
    let first = names
        .filter(|name| !name.starts_with('.') && !PACKAGE_FOLDERS.contains(&name.as_str()))
        .min();
    // A file that the command names is now one level up.
    let is_file = |word: &str| test.files.contains_key(word) || project.join(word).is_file();
    let moved = |word: &str| match word.trim_start_matches("./") {
        path if !path.starts_with('/') && is_file(path) => format!("../{path}"),
        _ => word.to_owned(),
    };
    test.bash = test
        .bash
        .as_ref()
        .map(|command| command.split(' ').map(moved).collect::<Vec<_>>().join(" "));
    if first.is_none() {
        test.files.insert("subdirectory/.keep".into(), String::new());
    }
    test.cwd = first.or_else(|| Some("subdirectory".into()));
}

/// The text that a comment can be added to without changing what the event means.
fn free_text(event: &Event) -> Option<(&'static str, &str)> {
    const FIELDS: [&str; 8] = [
        "tool_input.command",
        "tool_input.content",
        "tool_input.new_string",
        "tool_input.new_source",
        "tool_input.prompt",
        "tool_input.description",
        "prompt",
        "last_assistant_message",
    ];
    FIELDS.into_iter().find_map(|path| {
        let text = match path.strip_prefix("tool_input.") {
            Some(name) => event.tool()?.1.get(name)?.as_str(),
            None => event.text(path),
        };
        Some((path, text?))
    })
}

/// A harmless event of the kind that `test` has refused, under the same set-up.
pub(super) fn control_for(test: &Test, base: &Trial) -> Option<Test> {
    let mut control = Test {
        set: Object::new(),
        expect: Object::from_iter([("blocked".to_owned(), false.into())]),
        bash: None,
        write: None,
        edit: None,
        read: None,
        tool: None,
        prompt: None,
        ..test.clone()
    };

    let what = match base.fired.event.tool().map(|(tool, _)| tool) {
        Some("Bash") => control.bash.insert("ls".into()),
        Some("Write") => control.write.insert("notes.txt".into()),
        Some("Edit") => control.edit.insert("notes.txt".into()),
        Some("Read") => control.read.insert("notes.txt".into()),
        None if base.fired.event.kind() == EventKind::UserPromptSubmit => {
            control.prompt.insert("Hello".into())
        }
        _ => return None,
    };
    let name = format!("a harmless {} (`{what}`)", base.fired.event.subject().unwrap_or("prompt"));
    // A stand-in would give the refusal again.
    control.stand_ins.is_empty().then_some(Test { name, ..control })
}

//! `command` hooks: working out the program, its arguments and its environment, and running it.
//!
//! A hook with `args` is in *exec form*, and names a program to start directly. Any other is in
//! *shell form*, and its `command` goes to the [shell](super::shell).

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tenter_system::HAS_POSIX_SHELL;
use tokio::sync::Semaphore;

use super::Task;
use super::capture::{Capture, End};
use super::deadline::Deadline;
use super::process::{self, Launch, Unwrapped};
use crate::interpret::{Failure, Reply, over_output_limit};
use crate::{CommandHandler, Environment, RuleId, Source, js, limits, template};

const ROOT: &str = "CLAUDE_PLUGIN_ROOT";
const DATA: &str = "CLAUDE_PLUGIN_DATA";
const PROJECT: &str = "CLAUDE_PROJECT_DIR";

/// Limits how many command hooks run at once.
pub(super) struct Slots(Semaphore);

impl Default for Slots {
    fn default() -> Self {
        Self(Semaphore::new(limits::RUNNING_COMMANDS))
    }
}

pub(super) async fn run(task: &Task, handler: &CommandHandler) -> Result<Reply, Failure> {
    let launch = launch(task, handler)?;
    let _slot = task.job.services.command_slots.0.acquire().await;
    let services = &task.job.services;
    // Nobody waits for a background hook, so a standby would save it no time.
    let unwrapped = if task.job.config.options.warm && !handler.background {
        process::start_warm(&launch, handler.args.is_none(), services)
    } else {
        None
    };
    let (started, call) = match unwrapped {
        Some(Unwrapped { started, call }) => (started, call),
        None => {
            let started = process::start(&launch, &services.tasks);
            (started.map_err(|error| not_started(&launch, &error))?, None)
        }
    };
    let mut deadline = Deadline::after(task.limit);
    if let Some(notify) = &task.job.config.options.process_started {
        notify(&task.hook, started.child.id());
    }
    let mut capture = Capture::new(started, Arc::clone(task.line()), !handler.background);
    // A foreground hook is waited for, unless it announces that it goes on in the background.
    if !handler.background {
        match capture.run(deadline.as_mut()).await {
            Ok(End::Detaching) => {}
            end => return Ok(reply(task, end)),
        }
    }
    // In the background, only an `asyncRewake` hook still has a timeout.
    if !handler.rewake {
        deadline = None;
    }
    let later = task.clone();
    task.detach(async move {
        let _call = call;
        reply(&later, capture.run(deadline.as_mut()).await)
    });
    Ok(Reply::Detached)
}

fn reply(task: &Task, end: io::Result<End>) -> Reply {
    match end {
        Ok(End::Exited(exit)) => Reply::Exited(exit),
        Ok(End::Detaching) => Reply::Detached,
        Ok(End::TimedOut) => Reply::TimedOut(task.limit),
        Ok(End::Flooded) => {
            Reply::OverLimit(format!("{}, and it was stopped", over_output_limit()))
        }
        Err(error) => {
            Reply::Failed(Failure::internal(format!("its exit status was lost: {error}")))
        }
    }
}

/// Works out from the system's error which mistake in the hook kept it from starting.
fn not_started(launch: &Launch, error: &io::Error) -> Failure {
    let program = launch.program.to_string_lossy();
    let message = format!("`{program}` did not start: {error}");
    let is_not_a_program = tenter_system::child::is_not_a_program(error);
    let rule = match error.kind() {
        io::ErrorKind::NotFound if launch.cwd.join(&launch.program).is_file() => {
            RuleId::ScriptNotRunnable
        }
        io::ErrorKind::NotFound
            if program.split_once(' ').is_some_and(|(first, _)| !first.contains('/')) =>
        {
            RuleId::ExecFormSpaces
        }
        io::ErrorKind::NotFound if program.contains(['/', '\\']) => RuleId::ScriptMissing,
        io::ErrorKind::NotFound => RuleId::ProgramNotFound,
        io::ErrorKind::PermissionDenied
        | io::ErrorKind::NotADirectory
        | io::ErrorKind::InvalidInput => RuleId::ScriptNotRunnable,
        _ if is_not_a_program => RuleId::ScriptNotRunnable,
        // Other errors, such as too many open files, say nothing about the hook.
        _ => return Failure::internal(message),
    };
    Failure::mistake(rule, message)
}

fn launch<'a>(task: &'a Task, handler: &CommandHandler) -> Result<Launch<'a>, Failure> {
    let (job, inherited) = (&task.job, &task.job.config.child_environment);
    let own = variables(task, handler);
    let fill = |text: &str| template::try_fill(text, |name| placeholder(name, task, handler, &own));
    let command = fill(&handler.command)?;
    if command.is_empty() {
        return Err(Failure::mistake(RuleId::ConfigShape, "`command` is empty"));
    }
    let (program, args) = match &handler.args {
        Some(_) if !HAS_POSIX_SHELL && is_a_script(&command) => {
            let why = "on Windows exec form starts only programs; name the script's interpreter";
            return Err(Failure::mistake(RuleId::ScriptNotRunnable, why));
        }
        Some(args) => (command.into(), args.iter().map(|arg| fill(arg)).collect::<Result<_, _>>()?),
        None => job.config.shell.for_hook(handler, command, inherited)?,
    };
    Ok(Launch { program, args, cwd: &job.cwd, inherited, own })
}

/// The text that replaces `${name}` in a command or an argument. `None` leaves it as written.
fn placeholder(
    name: &str,
    task: &Task,
    handler: &CommandHandler,
    variables: &Environment,
) -> Result<Option<String>, Failure> {
    let config = &task.job.config;
    let is_exec_form = handler.args.is_some();
    let out_of_scope = |why: String| Failure::mistake(RuleId::PlaceholderScope, why);

    if matches!(name, ROOT | DATA | PROJECT) {
        let Some(value) = variables.get_os(name) else {
            return Err(out_of_scope(format!("`${{{name}}}` is set only for a plugin's hooks")));
        };
        if is_exec_form {
            return Ok(Some(value.to_string_lossy().into_owned()));
        }
        // A shell expands the variable itself, though PowerShell needs another spelling.
        let is_powershell = config.shell.uses_powershell(handler);
        return Ok(is_powershell.then(|| format!("${{env:{name}}}")));
    }

    let (Some(key), Some(plugin)) = (name.strip_prefix("user_config."), task.hook.source.plugin())
    else {
        return Ok(None);
    };
    if !is_exec_form {
        return Err(out_of_scope(format!("`${{{name}}}` works only in exec form")));
    }
    match plugin.options.get(key) {
        Some(value) => Ok(Some(js::to_string(value))),
        None if config.is_sensitive_option(plugin, key) => Err(Failure::internal(format!(
            "the plugin's option `{key}` is in the system's credential store, which Tenter does not read"
        ))),
        None => Err(out_of_scope(format!(
            "the plugin's option `{key}` is not set, and a default is not applied"
        ))),
    }
}

fn is_a_script(file: &str) -> bool {
    const SUFFIXES: [&str; 9] = ["bat", "cjs", "cmd", "js", "mjs", "ps1", "py", "sh", "ts"];
    let suffix = Path::new(file).extension().unwrap_or_default();
    SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known))
}

/// The variables that this hook gets on top of those that all hooks inherit.
fn variables(task: &Task, handler: &CommandHandler) -> Environment {
    let (event, config) = (&task.job.event, &task.job.config);
    let mut own = Environment::default();
    let formatted = |folder: &Path| config.shell.format_folder(folder, handler);
    own.set(PROJECT, formatted(&config.places.project));
    if HAS_POSIX_SHELL {
        own.set("PWD", &task.job.cwd);
    }
    if let Some(path) = config.shell.search_path(handler, &config.child_environment) {
        own.set("PATH", path);
    }
    own.set("CLAUDE_CODE_SESSION_ID", event.text("session_id").unwrap_or_default());
    if let Some(level) = event.outline().get("effort").and_then(|effort| effort["level"].as_str()) {
        own.set("CLAUDE_EFFORT", level);
    }
    match (&task.hook.source, task.hook.source.plugin()) {
        (Source::Plugin(plugin), _) => {
            // If this fails, the hook finds out when it writes there, as it would in Claude Code.
            _ = std::fs::create_dir_all(&plugin.data);
            own.set(ROOT, formatted(&plugin.root));
            own.set(DATA, formatted(&plugin.data));
            for (key, value) in &plugin.options {
                let name = key.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
                own.set(format!("CLAUDE_PLUGIN_OPTION_{name}"), js::to_string(value));
            }
        }
        (Source::Skill(_), Some(plugin)) => own.set(ROOT, formatted(&plugin.root)),
        (Source::Skill(skill), None) => own.set(ROOT, formatted(&skill.folder)),
        _ => {}
    }
    if let Some(file) = env_file(task)
        && !config.shell.uses_powershell(handler)
    {
        own.set("CLAUDE_ENV_FILE", file);
    }
    own
}

fn env_file(task: &Task) -> Option<PathBuf> {
    let name = format!("{}-hook-{}.sh", task.hook.event.name().to_lowercase(), task.ordinal);
    Some(task.job.env_folder.as_ref()?.join(name))
}

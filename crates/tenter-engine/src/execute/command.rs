//! `command` hooks.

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
use crate::{CommandHandler, Environment, Source, js, limits, template};

const ROOT: &str = "CLAUDE_PLUGIN_ROOT";
const DATA: &str = "CLAUDE_PLUGIN_DATA";
const PROJECT: &str = "CLAUDE_PROJECT_DIR";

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
    // Nobody waits for a background hook, so it has nothing to gain.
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
    if let Some(hear) = &task.job.config.options.process_started {
        hear(&task.hook, started.child.id());
    }
    let mut capture = Capture::new(started, Arc::clone(task.line()), !handler.background);
    if !handler.background {
        match capture.run(deadline.as_mut()).await {
            Ok(End::Detaching) => {}
            end => return Ok(reply(task, end)),
        }
    }
    let mut deadline = deadline.filter(|_| handler.rewake);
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
        Err(error) => Reply::Failed(Failure::ours(format!("its exit status was lost: {error}"))),
    }
}

fn not_started(launch: &Launch, error: &io::Error) -> Failure {
    let program = launch.program.to_string_lossy();
    let message = format!("`{program}` did not start: {error}");
    let is_not_a_program = tenter_system::child::is_not_a_program(error);
    let rule = match error.kind() {
        io::ErrorKind::NotFound if launch.cwd.join(&launch.program).is_file() => {
            "script-not-runnable"
        }
        io::ErrorKind::NotFound
            if program.split_once(' ').is_some_and(|(first, _)| !first.contains('/')) =>
        {
            "exec-form-spaces"
        }
        io::ErrorKind::NotFound if program.contains(['/', '\\']) => "script-missing",
        io::ErrorKind::NotFound => "program-not-found",
        io::ErrorKind::PermissionDenied
        | io::ErrorKind::NotADirectory
        | io::ErrorKind::InvalidInput => "script-not-runnable",
        _ if is_not_a_program => "script-not-runnable",
        // Too many open files or processes here, say, tells nothing about the hook.
        _ => return Failure::ours(message),
    };
    Failure::mistake(rule, message)
}

fn launch<'a>(task: &'a Task, handler: &CommandHandler) -> Result<Launch<'a>, Failure> {
    let (job, inherited) = (&task.job, &task.job.config.child_environment);
    let own = variables(task, handler);
    let plugin = task.hook.source.plugin();
    let is_exec_form = handler.args.is_some();
    let out_of_scope = |why: String| Failure::mistake("placeholder-scope", why);
    let fill = |text: &str| {
        template::try_fill(text, |name| match (name, name.strip_prefix("user_config."), plugin) {
            (ROOT | DATA | PROJECT, ..) => match own.get_os(name) {
                None => {
                    Err(out_of_scope(format!("`${{{name}}}` is set only for a plugin's hooks")))
                }
                Some(value) if is_exec_form => Ok(Some(value.to_string_lossy().into_owned())),
                Some(_) => Ok(job
                    .config
                    .shell
                    .leaves_to_powershell(handler)
                    .then(|| format!("${{env:{name}}}"))),
            },
            (_, Some(_), Some(_)) if !is_exec_form => {
                Err(out_of_scope(format!("`${{{name}}}` works only in exec form")))
            }
            (_, Some(key), Some(plugin)) => match plugin.options.get(key) {
                Some(value) => Ok(Some(js::to_string(value))),
                None if job.config.is_sensitive_option(plugin, key) => Err(Failure::ours(format!(
                    "the plugin's option `{key}` is in the system's credential store, which Tenter does not read"
                ))),
                None => Err(out_of_scope(format!(
                    "the plugin's option `{key}` is not set, and a default is not applied"
                ))),
            },
            _ => Ok(None),
        })
    };
    let command = fill(&handler.command)?;
    let (program, args) = match &handler.args {
        _ if command.is_empty() => {
            return Err(Failure::mistake("config-shape", "`command` is empty"));
        }
        Some(_) if !HAS_POSIX_SHELL && is_a_script(&command) => {
            let why = "on Windows exec form starts only programs; name the script's interpreter";
            return Err(Failure::mistake("script-not-runnable", why));
        }
        Some(args) => (command.into(), args.iter().map(|arg| fill(arg)).collect::<Result<_, _>>()?),
        None => job.config.shell.for_hook(handler, command, inherited)?,
    };
    Ok(Launch { program, args, cwd: &job.cwd, inherited, own })
}

fn is_a_script(file: &str) -> bool {
    const SUFFIXES: [&str; 9] = ["bat", "cjs", "cmd", "js", "mjs", "ps1", "py", "sh", "ts"];
    let suffix = Path::new(file).extension().unwrap_or_default();
    SUFFIXES.iter().any(|known| suffix.eq_ignore_ascii_case(known))
}

fn variables(task: &Task, handler: &CommandHandler) -> Environment {
    let (event, config) = (&task.job.event, &task.job.config);
    let mut own = Environment::default();
    let spelled = |folder: &Path| config.shell.spell(folder, handler);
    own.set(PROJECT, spelled(&config.places.project));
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
            // If this fails, the hook finds out when it writes there, as it would in the client.
            _ = std::fs::create_dir_all(&plugin.data);
            own.set(ROOT, spelled(&plugin.root));
            own.set(DATA, spelled(&plugin.data));
            for (key, value) in &plugin.options {
                let name = key.replace(|c: char| !c.is_ascii_alphanumeric(), "_").to_uppercase();
                own.set(format!("CLAUDE_PLUGIN_OPTION_{name}"), js::to_string(value));
            }
        }
        (Source::Skill(_), Some(plugin)) => own.set(ROOT, spelled(&plugin.root)),
        (Source::Skill(skill), None) => own.set(ROOT, spelled(&skill.folder)),
        _ => {}
    }
    if let Some(file) = env_file(task).filter(|_| !config.shell.leaves_to_powershell(handler)) {
        own.set("CLAUDE_ENV_FILE", file);
    }
    own
}

fn env_file(task: &Task) -> Option<PathBuf> {
    let name = format!("{}-hook-{}.sh", task.hook.event.name().to_lowercase(), task.ordinal);
    Some(task.job.env_folder.as_ref()?.join(name))
}

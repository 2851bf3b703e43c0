//! Gives other tools what the linter learns from a hook's code, without running any rule.
//!
//! `tenter replay` uses it to tell whether a hook has changed, and `tenter profile` to tell whether
//! a hook can safely run in the background.

use std::sync::Arc;

use tenter_engine::EventKind;
use tenter_engine::tools::load::{Document, Drafts, Node};
use tenter_engine::tools::{Config, Hook};
use tenter_scripts::{Cache, Printed, Stream};

use crate::LintOptions;
use crate::analyzed_hook::{AnalyzedHook, analyze_all};
use crate::loaded_config::{Context, LoadedConfig};

/// Programs that only log or notify, and the interpreters whose code Tenter reads.
#[rustfmt::skip]
const HARMLESS_PROGRAMS: &[&str] = &[
    "afplay", "aplay", "bash", "cut", "dash", "env", "head", "jq", "logger", "mkdir", "node",
    "notify-send", "paplay", "python", "python3", "say", "sh", "tee", "tr", "wc",
];

/// Code that contains any of these may make a decision, start other code, or depend on running
/// before or after the tool. The trace can miss a path through the code, so the text is searched too.
#[rustfmt::skip]
const SUSPICIOUS_WORDS: &[&str] = &[
    "subprocess", "child_process", "system(", "popen", "spawn", "eval", "exec", "import_",
    "importlib", "import(", "getattr", "argparse", "raise", "throw", "assert", "abort", "kill",
    "trap", "halt", "error(", "stdout", "block", "deny", "decision", "continue", "hookspecific",
    "systemmessage", "file_path", "notebook_path", "shutil", "copy", "rename", "replace(", "unlink",
    "remove", "rmsync", "transcript",
];

/// One hook, with the code that it runs.
#[derive(Debug)]
#[non_exhaustive]
pub struct HookCode {
    /// The hook.
    pub hook: Hook,
    /// The text of its command, then of each script and module that it was found to use.
    pub code: Vec<String>,
    /// The programs that it was found to start, each with its arguments.
    pub runs: Vec<Vec<String>>,
    /// Whether the hook only logs or notifies, so that nothing depends on waiting for it. This is
    /// false if there is any doubt, or if some of its code was not read.
    pub only_observes: bool,
    pub(crate) document: Arc<Document>,
    pub(crate) handler_node: Node,
}

/// Reads the code of every hook in a configuration and its skills and agents. Nothing is run.
pub fn hook_code(config: &Config) -> Vec<HookCode> {
    let drafts = Drafts::default();
    let cache = Cache::default();
    let lint_options = LintOptions::default();
    let context = Context::new(&drafts, config.hook_environment(), &cache, &lint_options);
    let loaded = LoadedConfig::from_config(&context, config);
    let code_of = |hook: &AnalyzedHook| HookCode {
        hook: hook.definition.clone(),
        code: hook.trace.sources.iter().map(|source| source.text().to_owned()).collect(),
        runs: hook.trace.runs.iter().map(|run| run.words.clone()).collect(),
        only_observes: only_observes(hook),
        document: Arc::clone(hook.document),
        handler_node: hook.handler_node.clone(),
    };
    analyze_all(&loaded).iter().map(code_of).collect()
}

fn only_observes(hook: &AnalyzedHook) -> bool {
    use EventKind::{PostToolBatch, PostToolUse, PostToolUseFailure, PreToolUse, UserPromptSubmit};
    let trace = &hook.trace;
    // After the other events the session may end at once, which would kill a background hook.
    let session_goes_on = matches!(
        hook.event,
        UserPromptSubmit | PreToolUse | PostToolUse | PostToolUseFailure | PostToolBatch
    );
    let was_fully_read = !trace.is_partial && trace.unread.is_empty() && !trace.sources.is_empty();
    let is_harmless = |program: &String| HARMLESS_PROGRAMS.contains(&program.as_str());
    session_goes_on
        && was_fully_read
        && hook.command().is_some()
        && hook.blocks_on_failure != Some(true)
        && trace.changed_files.is_empty()
        && trace.exits.iter().all(|exit| exit.code.is_none_or(|code| code == 0))
        && trace.writes.iter().all(|it| it.stream != Stream::Out || it.printed == Printed::Blank)
        && trace.runs.iter().all(|run| run.words.first().is_some_and(is_harmless))
        && !trace.sources.iter().any(|source| is_suspicious(source.text()))
}

fn is_suspicious(code: &str) -> bool {
    let code = code.to_lowercase();
    SUSPICIOUS_WORDS.iter().any(|word| code.contains(word)) || may_exit_nonzero(&code)
}

/// Whether `exit` or `quit` is followed anywhere by something other than `0` or no argument.
fn may_exit_nonzero(code: &str) -> bool {
    ["exit", "quit"].iter().flat_map(|word| code.split(word).skip(1)).any(|after| {
        let argument = after.trim_start_matches([' ', '(']);
        let rest = argument.strip_prefix('0').unwrap_or(argument);
        let is_zero = argument == "0" || rest.starts_with([')', ';', '\r', '\n']);
        !is_zero
    })
}

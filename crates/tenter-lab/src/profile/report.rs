//! What the profiler found. Times are in milliseconds.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use tenter_engine::tools::{CommandHandler, Hook};

use super::forms;
use crate::sandbox::{Effect, Mechanism};

/// The result of a profile.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// How the hooks were contained. None if they ran in place.
    pub containment: Option<Mechanism>,
    /// Whether the counts are those of an assumed hour, for want of transcripts.
    pub assumed: bool,
    /// The tool calls that were counted.
    pub calls: usize,
    /// The hours of work in which they were made.
    pub hours: f64,
    /// What the hooks around a tool call add to it, on average.
    pub per_call: Cost,
    /// What all hooks add to an hour.
    pub per_hour: Cost,
    /// For each tool, and each other event that has hooks: the costliest first.
    pub paths: Vec<Path>,
    /// Every hook, in configuration order.
    pub hooks: Vec<HookCost>,
}

/// Time that the session waits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Cost {
    /// As things are.
    pub ms: f64,
    /// With the offers taken.
    pub after_ms: f64,
}

/// The hooks around the calls of one tool, or on one other event.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Path {
    /// The tool or event.
    pub name: String,
    /// How often it happens in an hour.
    pub times_an_hour: f64,
    /// What hooks add each time, on average.
    pub each: Cost,
    /// The sequence of hooks that costs most in all. The stages run one after another.
    pub stages: Vec<Stage>,
}

/// Hooks that run side by side.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Stage {
    /// Their event.
    pub event: &'static str,
    /// Their places in the report's hooks. The first is the slowest, and so on the critical path.
    pub hooks: Vec<usize>,
}

/// One hook's part.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct HookCost {
    /// The hook.
    #[serde(flatten)]
    pub hook: Arc<Hook>,
    /// Its event.
    pub event: &'static str,
    /// The median of its runs, if it was run.
    pub ms: Option<f64>,
    /// How many runs were timed.
    pub runs: usize,
    /// How often it fires in an hour, as far as transcripts show.
    pub times_an_hour: f64,
    /// How long the session waits for it in an hour: the times when it is the slowest of its stage.
    pub critical_ms_an_hour: f64,
    /// A change that kept its outcomes and was faster.
    pub offer: Option<Offer>,
    /// Why it was not run, and why other changes are not offered.
    pub notes: Vec<String>,
    /// What its runs would have done, without the diffs. In place, that is not seen.
    pub effects: Vec<Effect>,
}

/// A faster way to write a hook.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Offer {
    /// What it does.
    pub steps: Vec<Step>,
    /// The new `command`, `args` and `async`.
    #[serde(flatten, serialize_with = "as_written")]
    pub handler: CommandHandler,
    /// What the session then waits.
    pub ms: f64,
}

/// One kind of change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// Start the installed program, and not the launcher that finds it.
    DropLauncher,
    /// Start it ahead of its event.
    Warm,
    /// Start it without a shell.
    ExecForm,
    /// Do not wait for it.
    Async,
}

impl Step {
    /// What a person calls it.
    pub fn name(self) -> &'static str {
        match self {
            Self::DropLauncher => "no launcher",
            Self::Warm => "warm",
            Self::ExecForm => "exec form",
            Self::Async => "async",
        }
    }
}

fn as_written<S: Serializer>(handler: &CommandHandler, serializer: S) -> Result<S::Ok, S::Error> {
    let CommandHandler { command, args, background, .. } = handler;
    serde_json::json!({"command": command, "args": args, "async": background}).serialize(serializer)
}

impl HookCost {
    pub(super) fn new(hook: &Arc<Hook>) -> Self {
        Self {
            hook: Arc::clone(hook),
            event: hook.event.name(),
            ms: None,
            runs: 0,
            times_an_hour: 0.0,
            critical_ms_an_hour: 0.0,
            offer: None,
            notes: Vec::new(),
            effects: Vec::new(),
        }
    }

    /// What it runs, in short: without a fallback, quotes or the usual folders.
    pub fn label(&self) -> String {
        let label = self.hook.handler.label();
        let line = forms::first_choice(&label).replace('"', "");
        let line = match line.split_once("tenter warm ") {
            Some((folder, rest)) if !folder.contains(' ') => {
                format!("warm {}", rest.split_once("-- ").map_or(rest, |(_, command)| command))
            }
            _ => line,
        };
        line.replace("${CLAUDE_PROJECT_DIR}/", "")
            .replace("$CLAUDE_PROJECT_DIR/", "")
            .replace(".claude/hooks/", "")
    }

    /// What it costs each time; nothing if it was not run.
    pub fn cost(&self) -> Cost {
        let ms = self.ms.unwrap_or_default();
        Cost { ms, after_ms: self.offer.as_ref().map_or(ms, |offer| offer.ms) }
    }
}

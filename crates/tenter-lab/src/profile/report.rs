//! What the profiler found. Times are in milliseconds.

use std::sync::Arc;

use serde::{Serialize, Serializer};
use tenter_engine::Status;
use tenter_engine::tools::{CommandHandler, Handler, Hook};
use tenter_log::HookSummary;

use crate::sandbox::{Effect, Mechanism};

/// With fewer real runs than this, the time measured in the sandbox is preferred, if there is one.
const ENOUGH_RUNS: u64 = 5;

/// The result of a profile.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct ProfileReport {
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
    pub paths: Vec<HookPath>,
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
pub struct HookPath {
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
    /// What it is called.
    pub label: String,
    /// Its time in real sessions.
    pub real: Option<RealTime>,
    /// The median of its runs, if it was run.
    pub ms: Option<f64>,
    /// How many runs were timed.
    pub runs: usize,
    /// The ways in which those ended, each once.
    pub statuses: Vec<Status>,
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

/// What a hook took in real sessions.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct RealTime {
    /// The median.
    pub ms: f64,
    /// Of how many runs.
    pub runs: u64,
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
    pub(super) fn new(hook: &Arc<Hook>, label: String) -> Self {
        Self {
            hook: Arc::clone(hook),
            event: hook.event.name(),
            label,
            real: None,
            ms: None,
            runs: 0,
            statuses: Vec::new(),
            times_an_hour: 0.0,
            critical_ms_an_hour: 0.0,
            offer: None,
            notes: Vec::new(),
            effects: Vec::new(),
        }
    }

    /// The time that counts: the real one, if there is enough of it or no other.
    pub fn best_ms(&self) -> Option<f64> {
        match self.real {
            Some(real) if real.is_enough() || self.ms.is_none() => Some(real.ms),
            _ => self.ms,
        }
    }

    /// What it costs each time, or zero if that is not known. An offer is taken to save as many
    /// milliseconds as it did in the sandbox.
    pub fn cost(&self) -> Cost {
        let ms = self.best_ms().unwrap_or_default();
        let after_ms = match (&self.offer, self.ms) {
            (Some(offer), _) if offer.handler.background => offer.ms,
            (Some(offer), Some(here)) => (ms - (here - offer.ms)).max(offer.ms.min(ms)),
            _ => ms,
        };
        Cost { ms, after_ms }
    }
}

impl RealTime {
    /// A hook's real time, if the session waits for it and any run was timed.
    pub fn of(summary: &HookSummary) -> Option<Self> {
        let hook = summary.hook.as_ref()?;
        if matches!(&hook.handler, Handler::Command(command) if command.background) {
            return None;
        }
        Some(Self { ms: summary.median_ms?, runs: summary.median_of })
    }

    pub(super) fn is_enough(self) -> bool {
        self.runs >= ENOUGH_RUNS
    }
}

//! What hooks cost, and the changes that were seen to make them cheaper.

mod advice;
mod cost;
mod early;
mod footprint;
mod forms;
mod launcher;
mod preamble;
mod report;
mod samples;
mod trial;
mod usage;

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use tenter_base::lock;
use tenter_check::{Fixed, Study};
use tenter_engine::tools::{Config, Handler, Hook};
use tenter_engine::{Error, EventKind, Options, Result};

use self::advice::Adviser;
pub use self::report::{Cost, HookCost, Offer, Path, Report, Stage, Step};
use self::trial::Trials;
use self::usage::Usage;
use crate::history::History;
use crate::roster::{Roster, place};

/// What git is told when it is to change the user's work or history.
const GIT_ACTS: &str =
    "add checkout clean commit merge pull push rebase reset restore stash switch tag";

/// One run of the profiler.
pub struct Profile {
    /// The configuration.
    pub options: Options,
    /// The sessions that give the events, and how often each happens.
    pub history: History,
    /// Only these events' hooks are run. If there are none, all are.
    pub events: Vec<EventKind>,
    /// Whether `prompt` and `agent` hooks are run, which costs tokens.
    pub asks_models: bool,
    /// The `tenter` program.
    pub tenter: PathBuf,
    /// Where it keeps its state.
    pub state: Option<PathBuf>,
    /// How far the timing has come.
    pub progress: Mutex<Option<Progress>>,
}

/// The hook that is being timed.
#[derive(Clone, Debug)]
pub struct Progress {
    /// How many came before it.
    pub done: usize,
    /// How many there are.
    pub total: usize,
    /// Its command.
    pub label: String,
}

impl Profile {
    /// Runs the hooks, one at a time. Gives their costs, and the patch that makes the offers.
    pub fn run(&self) -> Result<(Report, Fixed)> {
        let in_temp = |source| Error::Io { path: std::env::temp_dir(), source };
        let scratch = tempfile::Builder::new().prefix("tenter-").tempdir().map_err(in_temp)?;
        let config = Arc::new(Config::load(self.options.clone())?);
        let roster = Roster::of(&config);
        let usage = Usage::of(&self.history, &config, &roster)?;
        let studies = tenter_check::study(&config);
        let study_of = |hook| studies.iter().find(|study| place(&study.hook) == place(hook));

        let trials = Trials::new(self, scratch.path()).map_err(in_temp)?;
        let adviser =
            Adviser { profile: self, config: &config, studies: &studies, trials: &trials };
        let mut hooks = Vec::new();
        for (done, (hook, recorded)) in roster.hooks.iter().zip(&usage.samples).enumerate() {
            let (total, label) = (roster.hooks.len(), hook.handler.label().into_owned());
            *lock(&self.progress) = Some(Progress { done, total, label });
            let mut cost = HookCost::new(hook);
            match self.why_not_run(hook, study_of(hook)) {
                Some(why) => cost.notes.push(why),
                None => adviser.examine(&mut cost, study_of(hook), recorded)?,
            }
            hooks.push(cost);
        }
        let offers =
            hooks.iter().filter_map(|it| Some((study_of(&it.hook)?, &it.offer.as_ref()?.handler)));
        let patch = Fixed::rewording(offers);
        Ok((cost::report(&usage, hooks), patch))
    }

    fn why_not_run(&self, hook: &Hook, study: Option<&Study>) -> Option<String> {
        let why = match (&hook.handler, hook.event) {
            _ if hook.off.is_some() => return hook.off.as_ref().map(|why| format!("off: {why}")),
            _ if !self.events.is_empty() && !self.events.contains(&hook.event) => {
                "its event was not chosen"
            }
            (Handler::Command(handler), _) if handler.background => "nothing waits for it",
            (Handler::Prompt(_) | Handler::Agent(_), _) if !self.asks_models => {
                "it asks a model, which --models allows"
            }
            (_, EventKind::WorktreeCreate | EventKind::WorktreeRemove) => {
                "it would make or remove a worktree"
            }
            _ => {
                let act = study.and_then(lasting_act).filter(|_| self.events.is_empty())?;
                &format!("it may run `{act}`, which `--event {}` allows", hook.event.name())
            }
        };
        Some(format!("not run: {why}"))
    }
}

/// Something that a hook does which nobody wants done tens of times for a measurement.
fn lasting_act(study: &Study) -> Option<String> {
    study.runs.iter().filter_map(|words| words.split_first()).find_map(|(program, arguments)| {
        let acts = if program == "git" { GIT_ACTS } else { "deploy publish" };
        let act = arguments.iter().take(3).find(|word| acts.split(' ').any(|act| act == *word))?;
        Some(format!("{program} {act}"))
    })
}

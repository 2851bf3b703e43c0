//! `tenter profile`: what hooks cost, and the changes that were seen to make them cheaper.
//!
//! [`usage`] counts how often each hook fires in past sessions, and [`samples`] picks events to try
//! it on. [`advice`] then times each hook in a sandbox ([`trial`]) and tries faster [`forms`] of
//! it. [`cost`] adds the times up. A change is offered only if it was measured to be faster and
//! gave the same answers.

mod advice;
mod cost;
mod forms;
mod launcher;
mod report;
mod samples;
mod trial;
mod usage;

use std::sync::{Arc, Mutex};

use tenter_base::lock;
use tenter_check::FixPlan;
use tenter_engine::tools::{Config, Handler, Hook};
use tenter_engine::{EventKind, Options};
use tenter_log::Summary;
use tenter_scripts::Cache;
use tenter_system::contain::Needs;

use self::advice::Optimizer;
pub use self::report::{Cost, HookCost, HookPath, Offer, ProfileReport, RealTime, Stage, Step};
use self::trial::Trials;
use self::usage::Usage;
use crate::history::History;
use crate::sandbox::{Isolation, Sandboxes, Setup};
use crate::test::asks_a_model;
use crate::{Error, Result};
use tenter_client::roster::{Roster, place};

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
    /// How the hooks are kept from doing harm.
    pub isolation: Isolation,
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
    /// What it is called.
    pub label: String,
}

impl Profile {
    /// Runs the hooks, one at a time. Returns their costs, and a patch that applies the offered
    /// changes. `real` holds the hooks' times as the transcripts recorded them.
    pub fn run(&self, real: &Summary) -> Result<(ProfileReport, FixPlan)> {
        let config = Arc::new(Config::load(self.options.clone())?);
        let roster = Roster::of(&config);
        let usage = Usage::of(&self.history, &config, &roster)?;
        let studies = tenter_check::hook_code(&config);
        let study_of = |hook| studies.iter().find(|study| place(&study.hook) == place(hook));

        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(Error::other)?;
        let sandboxes = Sandboxes::new(&self.isolation, Arc::clone(&config), &self.options)?;
        let mut setup = Setup::new(&self.options, &config.places().project, &self.isolation);
        setup.asks_models = self.asks_models;

        let (mut hooks, scripts) = (Vec::new(), Cache::default());
        for (done, (hook, recorded)) in roster.hooks.iter().zip(&usage.samples).enumerate() {
            let (total, label) = (roster.hooks.len(), forms::label(hook, &config, &scripts));
            *lock(&self.progress) = Some(Progress { done, total, label: label.clone() });
            let mut cost = HookCost::new(hook, label);
            let real = real.hooks.get(done).and_then(RealTime::of);
            if let Some(why) = self.why_not_run(hook) {
                cost.notes.push(why);
            } else if hook.source.plugin().is_some() && real.is_some_and(RealTime::is_enough) {
                // Its time is known, and no change to a plugin would be offered.
            } else {
                let needs = Needs { network: asks_a_model(hook), ..Needs::default() };
                let sandbox = runtime.block_on(sandboxes.start(needs, &self.history.stop))?;
                let trials = Trials::new(&runtime, sandbox, setup.clone(), (done, hook));
                let optimizer =
                    Optimizer { profile: self, config: &config, roster: &roster, trials: &trials };
                let examined = optimizer.examine(&mut cost, study_of(hook), recorded);
                trials.close();
                examined?;
            }
            // The real time is added only now, so that the trials above compare sandbox times with
            // each other.
            hooks.push(HookCost { real, ..cost });
        }
        let offers =
            hooks.iter().filter_map(|it| Some((study_of(&it.hook)?, &it.offer.as_ref()?.handler)));
        let patch = FixPlan::for_new_commands(offers);
        Ok((cost::report(&usage, hooks, self.isolation.mechanism), patch))
    }

    fn why_not_run(&self, hook: &Hook) -> Option<String> {
        if let Some(why) = &hook.off {
            return Some(format!("off: {why}"));
        }
        let why = match (&hook.handler, hook.event) {
            _ if !self.events.is_empty() && !self.events.contains(&hook.event) => {
                "its event was not chosen"
            }
            (Handler::Command(handler), _) if handler.background => "nothing waits for it",
            (Handler::Prompt(_) | Handler::Agent(_), _) if !self.asks_models => {
                "it asks a model, which --models allows"
            }
            (Handler::Http(_) | Handler::McpTool(_), _) if !self.isolation.calls_servers() => {
                "it calls a server, which --network allows"
            }
            (_, EventKind::WorktreeCreate | EventKind::WorktreeRemove) => {
                "a worktree can be made or removed only once"
            }
            _ => return None,
        };
        Some(format!("not run: {why}"))
    }
}

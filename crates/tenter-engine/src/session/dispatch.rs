//! One event's way through the stages.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value;
use tenter_system::files::real_path;
use tracing::Instrument;

use super::race::Race;
use super::state::InForce;
use super::{Session, skills};
use crate::combine::{self, Answers, Facts, Folder};
use crate::event::Subject;
use crate::execute::Job;
use crate::notice::Notifier;
use crate::{
    Choice, Error, Event, EventKind, Finding, HandlerKind, HookRun, Location, Notice, Outcome,
    Plan, Result, Severity, Skip, Step, lock, storage, wording,
};

impl Session {
    /// Runs an event's hooks and gives the client's verdict.
    ///
    /// Dropping the future cancels the dispatch, and ends its hooks with all that they started.
    ///
    /// # Errors
    ///
    /// Only when there is no verdict: the event is past a [limit](crate::limits), or the session is
    /// shut down. A hook that fails is a status in the outcome.
    pub async fn dispatch(&self, event: Event) -> Result<Outcome> {
        let services = &self.0.services;
        let _under_way = services.tasks.token();
        let (number, kind) = (self.0.dispatches.fetch_add(1, Ordering::Relaxed) + 1, event.kind());
        services.notifier.send(Notice::DispatchStarted { dispatch: number, event: kind });
        let end = End { notifier: &services.notifier, number };

        let span = tracing::info_span!(
            "dispatch",
            number,
            event = kind.name(),
            blocked = tracing::field::Empty
        );
        let work = self.run(number, event).instrument(span.clone());
        let outcome = services.closing.run_until_cancelled(work).await.ok_or(Error::Closed)??;
        span.record("blocked", outcome.blocked);
        end.with(&outcome);
        Ok(outcome)
    }

    async fn run(&self, number: u64, mut event: Event) -> Result<Outcome> {
        if let Some(skill) =
            skills::invoked(&event).filter(|_| event.kind() == EventKind::PostToolUse)
        {
            self.register_skill(skill)?;
        }
        let force = self.in_force(&event)?;
        self.complete(&mut event, &force);
        let job = self.job(number, event, &force)?;
        let event = &job.event;
        let judge = force.judge(event);
        let calls = judge.calls(event)?;
        let plan = force.plan(event, &judge, calls.as_ref())?;

        let mut race = Race::new(plan.steps().map(HookRun::of).collect());
        race.run(&job, |hook| hook.goes_first()).await;
        let later = self.after_managed(&job, &force, &mut race)?;
        race.run(later.as_ref().unwrap_or(&job), |hook| !hook.goes_first()).await;

        let answers = race.answers(event);
        let decision = combine::decide(answers, &self.facts(&job, answers));
        let call = match &calls {
            Some(calls) => judge.rule(event, &calls.own, &decision.vote, plan.refusal())?,
            None => None,
        };
        let conclusion = combine::conclude(&decision, call.as_ref());
        let save = |text: &str| storage::spill(&job.config, event, text);
        let words = wording::word(answers, &decision, call, conclusion, &save);

        let mut outcome = words.into_outcome(event, conclusion, race.records);
        outcome.findings.splice(..0, force.findings.iter().cloned().chain(race.findings));
        self.remember(&job, &mut outcome)?;
        Ok(outcome)
    }

    /// What combining needs to know of the files and the session.
    fn facts(&self, job: &Job, answers: Answers) -> Facts {
        let mut facts = Facts::default();
        if let Some(path) = combine::folder_in_question(answers, &job.cwd) {
            facts.folder = Some(look_at(path, &job.cwd));
        }
        if job.event.kind().spec().is_stop {
            let state = lock(&self.0.state);
            facts.spent_continuations = state.stops.spent(&job.event, &job.config.environment);
        }
        facts
    }

    /// Fills in the common fields that the host left out.
    fn complete(&self, event: &mut Event, force: &InForce) {
        let spec = event.kind().spec();
        event.fill("session_id", || self.0.id.as_str());
        event.fill("transcript_path", || self.0.transcript.to_string_lossy());
        event.fill("cwd", || {
            lock(&self.0.state)
                .cwd
                .as_ref()
                .unwrap_or(&force.config.places.project)
                .to_string_lossy()
                .into_owned()
        });
        if spec.subject == Subject::Tool || spec.handlers.contains(&HandlerKind::Prompt) {
            event.fill("permission_mode", || force.mode.as_str());
        }
        if spec.is_stop {
            let is_active = lock(&self.0.state).stops.is_active(event);
            event.fill("stop_hook_active", || is_active);
        }
    }

    fn job(&self, number: u64, event: Event, force: &InForce) -> Result<Arc<Job>> {
        let (config, kind) = (&force.config, event.kind());
        let places = &config.places;
        let named =
            event.text("new_cwd").filter(|_| kind == EventKind::CwdChanged).or(event.text("cwd"));
        let mut candidates = named
            .map(|cwd| places.project.join(cwd))
            .into_iter()
            .chain([&places.project, &places.home].map(PathBuf::clone));
        let has_hooks = !force.hooks.hooks(kind).is_empty();
        let cwd = candidates
            .find(|folder| !has_hooks || folder.is_dir())
            .unwrap_or_else(|| config.environment.temp_dir());

        let env_folder = kind.spec().env_file.then(|| storage::env_folder(config, &event));
        if let Some(folder) = &env_folder {
            let mut state = lock(&self.0.state);
            if has_hooks && !folder.exists() {
                std::fs::create_dir_all(folder).map_err(Error::io(folder))?;
                state.made_folders.push(folder.clone());
            }
            if kind == EventKind::CwdChanged {
                storage::clear_directory_env(folder).map_err(Error::io(folder))?;
            }
            state.env_folder = Some(folder.clone());
        }
        let (config, services, rules) =
            (Arc::clone(config), Arc::clone(&self.0.services), Arc::clone(&force.rules));
        Ok(Arc::new(Job {
            number,
            event,
            cwd,
            env_folder,
            config,
            rules,
            services,
            lines: Default::default(),
        }))
    }

    /// Managed hooks have had their say. Either that ends the event, or the others are chosen for,
    /// and sent, the input as those hooks left it.
    fn after_managed(
        &self,
        job: &Job,
        force: &InForce,
        race: &mut Race,
    ) -> Result<Option<Arc<Job>>> {
        let is_later = |record: &&mut HookRun| !record.hook.goes_first();
        if race.said.is_empty() {
            return Ok(None);
        }
        if combine::ends_event(job.event.kind().spec(), &race.said) {
            for record in race
                .records
                .iter_mut()
                .filter(is_later)
                .filter(|record| matches!(record.choice, Choice::Fires(_)))
            {
                *record = HookRun::of(Step {
                    hook: &record.hook,
                    choice: &Choice::Skipped(Skip::EndedByManaged),
                });
            }
            return Ok(None);
        }
        let Some(input) = combine::rewrite_so_far(race.answers(&job.event)) else {
            return Ok(None);
        };
        let event = job.event.clone().with("tool_input", Value::Object(input))?;
        let plan =
            Plan::new(&force.hooks, &event, force.judge(&event).calls(&event)?.as_ref(), None)?;
        for (record, step) in
            race.records.iter_mut().zip(plan.steps()).filter(|(record, _)| is_later(record))
        {
            *record = HookRun::of(step);
        }
        self.job(job.number, event, force).map(Some)
    }

    /// What the outcome changes in the session.
    fn remember(&self, job: &Job, outcome: &mut Outcome) -> Result<()> {
        let (event, kind) = (&job.event, job.event.kind());
        if let Some(folder) = &job.env_folder {
            outcome.extras.env_script =
                Some(storage::env_script(folder, &[kind])).filter(|script| !script.is_empty());
        }
        if job.config.options.dry {
            return Ok(());
        }
        let mut state = lock(&self.0.state);
        state.stops.record(event, outcome);
        for spent in outcome.hooks.iter().filter(|run| skills::is_spent(run, event)) {
            state.change(|state| state.skills.remove(&spent.hook));
        }
        if kind == EventKind::CwdChanged {
            state.cwd = Some(job.cwd.clone());
        }
        if let Some(paths) = &outcome.extras.watch_paths {
            state.watch_paths = paths.iter().map(|path| job.cwd.join(path)).collect();
        }
        drop(state);
        #[cfg(feature = "watch")]
        if kind == EventKind::CwdChanged || outcome.extras.watch_paths.is_some() {
            self.0.rewatch.notify_one();
        }

        // The call is approved whether or not its rule could be saved.
        let updates = &outcome.extras.updated_permissions;
        if let Some(Err(Error::Io { path, source })) =
            (!updates.is_empty()).then(|| self.update_permissions(updates))
        {
            let message = format!("`updatedPermissions` could not be saved: {source}");
            outcome.findings.push(Finding::new(
                "config-shape",
                Severity::Error,
                Location::start_of(path),
                message,
            ));
        }
        match skills::invoked(event)
            .filter(|_| kind == EventKind::UserPromptExpansion && !outcome.blocked)
        {
            Some(skill) => self.register_skill(skill).map(drop),
            None => Ok(()),
        }
    }
}

fn look_at(path: PathBuf, repository: &Path) -> Folder {
    let Some(real) = real_path(&path).ok().filter(|real| real.is_dir()) else {
        return Folder::Missing;
    };
    match (path.strip_prefix(repository), real_path(repository)) {
        (Ok(inside), Ok(root)) if real != root.join(inside) => Folder::Linked,
        _ => Folder::Present(path),
    }
}

/// Tells the observer that a dispatch is over, however it ends.
struct End<'a> {
    notifier: &'a Notifier,
    number: u64,
}

impl End<'_> {
    fn with(self, outcome: &Outcome) {
        self.notifier.send(Notice::DispatchEnded { dispatch: self.number, outcome: Some(outcome) });
        std::mem::forget(self);
    }
}

impl Drop for End<'_> {
    fn drop(&mut self) {
        self.notifier.send(Notice::DispatchEnded { dispatch: self.number, outcome: None });
    }
}

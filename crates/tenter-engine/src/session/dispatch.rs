//! One event's way through the stages. [`Session::run`] calls each of them in turn.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde_json::Value;
use tenter_system::files::real_path;
use tracing::Instrument;

use super::runner::Runner;
use super::state::Snapshot;
use super::{Session, skills};
use crate::combine::{self, Answers, Facts, Folder};
use crate::event::Subject;
use crate::execute::Job;
use crate::notice::Notifier;
use crate::{
    Choice, Error, Event, EventKind, Finding, HandlerKind, HookRun, Location, Notice, Outcome,
    Plan, Result, RuleId, Severity, Skip, Step, lock, storage, wording,
};

impl Session {
    /// Runs an event's hooks and gives Claude Code's verdict.
    ///
    /// Dropping the future cancels the dispatch, and ends its hooks with all that they started.
    ///
    /// # Errors
    ///
    /// Only when there is no verdict: the event is past a [limit](crate::limits), or the session is
    /// shut down. A hook that fails is a status in the outcome.
    pub async fn dispatch(&self, event: Event) -> Result<Outcome> {
        let services = &self.0.services;
        // Holding this token makes `shutdown` wait for the dispatch.
        let _under_way = services.tasks.token();
        let (number, kind) = (self.0.dispatches.fetch_add(1, Ordering::Relaxed) + 1, event.kind());
        services.notifier.send(Notice::DispatchStarted { dispatch: number, event: kind });
        let end = EndNotifier { notifier: &services.notifier, number };

        let span = tracing::info_span!(
            "dispatch",
            number,
            event = kind.name(),
            blocked = tracing::field::Empty
        );
        let work = self.run(number, event).instrument(span.clone());
        let Some(outcome) = services.closing.run_until_cancelled(work).await else {
            return Err(Error::Closed);
        };
        let outcome = outcome?;
        span.record("blocked", outcome.blocked);
        end.with(&outcome);
        Ok(outcome)
    }

    async fn run(&self, number: u64, mut event: Event) -> Result<Outcome> {
        if event.kind() == EventKind::PostToolUse
            && let Some(skill) = skills::invoked(&event)
        {
            self.register_skill(skill)?;
        }
        // Load and plan.
        let snapshot = self.snapshot_for(&event)?;
        self.complete(&mut event, &snapshot);
        let job = self.job(number, event, &snapshot)?;
        let event = &job.event;
        let context = snapshot.permission_context(event);
        let calls = context.calls(event)?;
        let plan = snapshot.plan(event, &context, calls.as_ref())?;

        // Execute and interpret: first the managed hooks, then the others.
        let mut runner = Runner::new(plan.steps().map(HookRun::of).collect());
        runner.run(&job, |hook| hook.goes_first()).await;
        let later = self.after_managed(&job, &snapshot, &mut runner)?;
        runner.run(later.as_ref().unwrap_or(&job), |hook| !hook.goes_first()).await;

        // Combine, apply the permission rules, and word the result.
        let answers = runner.answers(event);
        let decision = combine::decide(answers, &self.facts(&job, answers));
        let call = match &calls {
            Some(calls) => context.rule(event, &calls.own, &decision.vote, plan.refusal())?,
            None => None,
        };
        let conclusion = combine::conclude(&decision, call.as_ref());
        let save = |text: &str| storage::spill(&job.config, event, text);
        let words = wording::outcome_text(answers, &decision, call, conclusion, &save);

        let mut outcome = words.into_outcome(event, conclusion, runner.records);
        outcome.findings.splice(..0, snapshot.findings.iter().cloned().chain(runner.findings));
        self.remember(&job, &mut outcome)?;
        Ok(outcome)
    }

    /// What combining needs to know of the files and the session.
    fn facts(&self, job: &Job, answers: Answers) -> Facts {
        let mut facts = Facts::default();
        if let Some(path) = combine::folder_to_inspect(answers, &job.cwd) {
            facts.folder = Some(inspect_folder(path, &job.cwd));
        }
        if job.event.kind().spec().is_stop {
            let state = lock(&self.0.state);
            facts.capped_continuations =
                state.stops.count_at_cap(&job.event, &job.config.environment);
        }
        facts
    }

    /// Fills in the common fields that the host left out.
    fn complete(&self, event: &mut Event, snapshot: &Snapshot) {
        let spec = event.kind().spec();
        event.fill("session_id", || self.0.id.as_str());
        event.fill("transcript_path", || self.0.transcript.to_string_lossy());
        event.fill("cwd", || {
            lock(&self.0.state)
                .cwd
                .as_ref()
                .unwrap_or(&snapshot.config.places.project)
                .to_string_lossy()
                .into_owned()
        });
        if spec.subject == Subject::Tool || spec.handlers.contains(&HandlerKind::Prompt) {
            event.fill("permission_mode", || snapshot.mode.as_str());
        }
        if spec.is_stop {
            let is_active = lock(&self.0.state).stops.is_active(event);
            event.fill("stop_hook_active", || is_active);
        }
    }

    /// Prepares what the hooks of one event share: their directory, and the folder for env files.
    fn job(&self, number: u64, event: Event, snapshot: &Snapshot) -> Result<Arc<Job>> {
        let (config, kind) = (&snapshot.config, event.kind());
        let places = &config.places;
        let new_cwd = if kind == EventKind::CwdChanged { event.text("new_cwd") } else { None };
        let named = new_cwd.or(event.text("cwd"));
        // If the event's directory is gone, hooks run in the project, or else in the home.
        let mut candidates = named
            .map(|cwd| places.project.join(cwd))
            .into_iter()
            .chain([&places.project, &places.home].map(PathBuf::clone));
        // Without hooks the directory is not used, which saves checking that it exists.
        let has_hooks = !snapshot.hooks.hooks(kind).is_empty();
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
            (Arc::clone(config), Arc::clone(&self.0.services), Arc::clone(&snapshot.rules));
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

    /// Applies the managed hooks' answers to the hooks that have yet to run. A block skips them. A
    /// rewritten input means that they are planned again, and returns the new job to run them with.
    fn after_managed(
        &self,
        job: &Job,
        snapshot: &Snapshot,
        runner: &mut Runner,
    ) -> Result<Option<Arc<Job>>> {
        let is_later = |record: &&mut HookRun| !record.hook.goes_first();
        if runner.finished.is_empty() {
            return Ok(None);
        }
        if combine::ends_event(job.event.kind().spec(), &runner.finished) {
            for record in runner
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
        let Some(input) = combine::rewrite_so_far(runner.answers(&job.event)) else {
            return Ok(None);
        };
        let event = job.event.clone().with("tool_input", Value::Object(input))?;
        let plan = Plan::new(
            &snapshot.hooks,
            &event,
            snapshot.permission_context(&event).calls(&event)?.as_ref(),
            None,
        )?;
        for (record, step) in
            runner.records.iter_mut().zip(plan.steps()).filter(|(record, _)| is_later(record))
        {
            *record = HookRun::of(step);
        }
        self.job(job.number, event, snapshot).map(Some)
    }

    /// Records in the session what the outcome changes. Only the env script is read in a dry
    /// session.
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
        if !updates.is_empty()
            && let Err(Error::Io { path, source }) = self.update_permissions(updates)
        {
            let message = format!("`updatedPermissions` could not be saved: {source}");
            outcome.findings.push(Finding::new(
                RuleId::ConfigShape,
                Severity::Error,
                Location::start_of(path),
                message,
            ));
        }
        if kind == EventKind::UserPromptExpansion
            && !outcome.blocked
            && let Some(skill) = skills::invoked(event)
        {
            self.register_skill(skill)?;
        }
        Ok(())
    }
}

fn inspect_folder(path: PathBuf, repository: &Path) -> Folder {
    let Some(real) = real_path(&path).ok().filter(|real| real.is_dir()) else {
        return Folder::Missing;
    };
    match (path.strip_prefix(repository), real_path(repository)) {
        (Ok(inside), Ok(root)) if real != root.join(inside) => Folder::Linked,
        _ => Folder::Present(path),
    }
}

/// Tells the observer that a dispatch is over, however it ends.
struct EndNotifier<'a> {
    notifier: &'a Notifier,
    number: u64,
}

impl EndNotifier<'_> {
    fn with(self, outcome: &Outcome) {
        self.notifier.send(Notice::DispatchEnded { dispatch: self.number, outcome: Some(outcome) });
        // Dropping it would send a second notice.
        std::mem::forget(self);
    }
}

impl Drop for EndNotifier<'_> {
    fn drop(&mut self) {
        self.notifier.send(Notice::DispatchEnded { dispatch: self.number, outcome: None });
    }
}

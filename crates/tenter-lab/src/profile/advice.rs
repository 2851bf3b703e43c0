//! Timing one hook, and trying the changes that might make it faster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenter_check::{Fixed, Study};
use tenter_engine::tools::{Choice, CommandHandler, Config, Handler, Hook, Skip, Source};
use tenter_engine::{Event, Result, Session};

use super::early;
use super::footprint::Footprint;
use super::forms::{self, Shortcut};
use super::samples::{self, Recorded};
use super::trial::{Form, Run, Trials, median};
use super::{HookCost, Offer, Profile, Step, launcher};
use crate::names_file;
use crate::roster::place;

/// The runs on which a time rests, unless they take longer than [`PATIENCE`].
const RUNS: usize = 5;
const PATIENCE: Duration = Duration::from_secs(10);
/// A change must win all of these pairs but one, which chance does once in fifty times.
const PAIRS: usize = 9;
/// No change is tried on a slower hook: start-up is not its trouble.
const SLOWEST_MS: f64 = 3000.0;

pub(super) struct Adviser<'a> {
    pub(super) profile: &'a Profile,
    pub(super) config: &'a Arc<Config>,
    pub(super) studies: &'a [Study],
    pub(super) trials: &'a Trials,
}

/// The search for one hook's best form.
struct Search<'a> {
    adviser: &'a Adviser<'a>,
    cost: &'a mut HookCost,
    events: &'a [Event],
    written: &'a CommandHandler,
    /// The best form so far.
    best: Form<'a>,
}

impl Adviser<'_> {
    pub(super) fn examine(
        &self,
        cost: &mut HookCost,
        study: Option<&Study>,
        recorded: &Recorded,
    ) -> Result<()> {
        let (hook, project) = (Arc::clone(&cost.hook), &self.config.places().project);
        let mut form = self.trials.form(&hook, None)?;
        let events = samples::for_hook(&hook, recorded, project, |event| form.fires_on(event));
        if events.is_empty() {
            cost.notes.push("not run: no event was found that fires it".to_owned());
            return Ok(());
        }
        let written = if let Handler::Command(it) = &hook.handler { Some(it) } else { None };
        let line = written.map(forms::shell_form).unwrap_or_default();
        let footprint = Footprint::of(project);
        let is_warm = form.as_standby(forms::first_choice(&line)).unwrapped().inspect(|standby| {
            match self.readiness(standby) {
                Ok(ready) => form.pause = ready.pause,
                Err(why) => cost.notes.push(format!("it is not kept warm: {why}")),
            }
        });

        let runs = time(&form, &events)?;
        (cost.ms, cost.runs) = (Some(median(runs.iter().map(|run| run.ms))), runs.len());
        let failures = runs.iter().filter(|run| run.said.is_failure()).count();
        if failures > 0 {
            cost.notes.push(format!(
                "it failed in {failures} of {} runs; `tenter run` shows why",
                runs.len()
            ));
        }
        if let Some((study, written)) =
            study.zip(written).filter(|_| is_warm.is_none() && failures < runs.len())
        {
            match self.obstacle(study, written, &events, cost) {
                Some(why) => cost.notes.push(format!("no change was tried: {why}")),
                None => {
                    let is_observer = study.only_observes
                        && runs.iter().all(|run| run.said.is_nothing())
                        && footprint.as_ref().is_some_and(|it| !self.feeds_another(it));
                    Search { adviser: self, cost, events: &events, written, best: form }.run(
                        study,
                        &line,
                        is_observer,
                    )?;
                }
            }
        }
        cost.changed_files = footprint.and_then(|it| it.changes(project)).unwrap_or_default();
        cost.changed_files.truncate(10);
        Ok(())
    }

    fn obstacle(
        &self,
        study: &Study,
        written: &CommandHandler,
        events: &[Event],
        cost: &HookCost,
    ) -> Option<&'static str> {
        let hook = &study.hook;
        let is_users =
            matches!(hook.source, Source::User | Source::Project | Source::Local | Source::Flag);
        if !is_users
            || !hook.location.file.is_absolute()
            || Fixed::rewording([(study, written)]).repairs == 0
        {
            Some("it is not in one of your settings files")
        } else if written.powershell || cfg!(windows) {
            Some("only commands for a Unix shell are rewritten")
        } else if events.iter().any(|event| self.has_twin(hook, event)) {
            Some("it has an equal copy, and both would run if one were changed")
        } else {
            (cost.cost().ms > SLOWEST_MS).then_some("it takes too long to run both ways")
        }
    }

    fn has_twin(&self, hook: &Hook, event: &Event) -> bool {
        let plan = Session::over(Arc::clone(self.config)).plan(event);
        plan.iter().flat_map(|plan| plan.steps()).any(|step| match step.choice {
            Choice::Skipped(Skip::Duplicate(other)) => {
                [step.hook, other].iter().any(|it| place(it) == place(hook))
            }
            _ => false,
        })
    }

    /// Whether a file has changed that another hook may count on finding up to date.
    fn feeds_another(&self, footprint: &Footprint) -> bool {
        let changed = footprint.changes(&self.config.places().project).unwrap_or_default();
        let others = || self.studies.iter().filter(|it| !it.only_observes).flat_map(|it| &it.code);
        let mut names = changed.iter().filter_map(|file| file.file_name()?.to_str());
        names.any(|name| others().any(|code| names_file(code, name)))
    }

    fn readiness(&self, standby: &tenter_warm::Hook) -> Result<early::Ready, String> {
        early::readiness(standby, &self.config.places().project, self.profile.state.as_deref())
    }

    /// How a hook's shell finds this program.
    fn tenter(&self) -> String {
        let (path, own) = (self.config.hook_environment().get_os("PATH"), &self.profile.tenter);
        let found = which::which_in("tenter", path, &self.config.places().project);
        match found.is_ok_and(|found| found.canonicalize().ok() == own.canonicalize().ok()) {
            true => "tenter".to_owned(),
            false => forms::quoted(&own.to_string_lossy()),
        }
    }
}

/// The first run fills the system's caches, and counts only if there is no time for more.
fn time(form: &Form, events: &[Event]) -> Result<Vec<Run>> {
    let started = Instant::now();
    let first = form.run(&events[0])?;
    let rest = events.iter().cycle().take(RUNS.max(events.len()));
    let rest = rest.take_while(|_| started.elapsed() < PATIENCE).map(|event| form.run(event));
    let runs = rest.collect::<Result<Vec<_>>>()?;
    Ok(if runs.is_empty() { vec![first] } else { runs })
}

impl Search<'_> {
    fn run(mut self, study: &Study, line: &str, is_observer: bool) -> Result<()> {
        let written = self.written;
        let reworded = |command: String, args| {
            let mut handler = written.clone();
            (handler.command, handler.args) = (command, args);
            handler
        };
        let mut in_background = written.clone();
        in_background.background = true;
        // A command that already has a shortcut is left with it.
        if (is_observer && self.attempt(Step::Async, in_background, Duration::ZERO)?)
            || forms::first_choice(line) != line
        {
            return Ok(());
        }

        let mut shortcut = Shortcut { line: line.to_owned(), ..Shortcut::default() };
        match launcher::dropped(line, study, self.adviser.config) {
            Some(Ok(direct))
                if self.attempt(
                    Step::DropLauncher,
                    reworded(direct.or_else(line), None),
                    Duration::ZERO,
                )? =>
            {
                shortcut = direct
            }
            Some(Err(why)) => self.cost.notes.push(why),
            _ => {}
        }

        let readiness = match early::objection(study) {
            Some(why) => Err(why),
            None => self.adviser.readiness(&self.best.as_standby(&shortcut.line)),
        };
        match readiness {
            Ok(early::Ready { pause, watched }) => {
                let command = shortcut.warmed(&self.adviser.tenter(), &watched).or_else(line);
                self.attempt(Step::Warm, reworded(command, None), pause)?;
            }
            Err(why) => self.decline(Step::Warm, &why),
        }

        let words =
            forms::exec_form(line).filter(|_| self.cost.offer.is_none() && written.args.is_none());
        if let Some([program, args @ ..]) = words.as_deref() {
            self.attempt(
                Step::ExecForm,
                reworded(program.clone(), Some(args.to_vec())),
                Duration::ZERO,
            )?;
        }
        Ok(())
    }

    fn decline(&mut self, step: Step, why: &str) {
        self.cost.notes.push(format!("{} is not offered: {why}", step.name()));
    }

    /// Runs the best form and another in turn. Takes the other if it says the same and is faster.
    fn attempt(&mut self, step: Step, handler: CommandHandler, pause: Duration) -> Result<bool> {
        let mut other = self.adviser.trials.form(&self.cost.hook, Some(&handler))?;
        other.run(&self.events[0])?;
        // Both rest alike, since a processor that has been idle starts more slowly.
        (self.best.pause, other.pause) = (pause, pause);
        let mut pairs = Vec::new();
        for event in self.events.iter().cycle().take(PAIRS.max(self.events.len())) {
            let (old, new) = (self.best.run(event)?, other.run(event)?);
            if old.said != new.said {
                self.decline(step, "the two ways gave different answers");
                return Ok(false);
            }
            pairs.push((old.ms, new.ms));
            if pairs.iter().filter(|(old, new)| new >= old).count() > 1 {
                break;
            }
        }
        let Some(share) = remaining_share(step, &pairs) else {
            self.decline(step, "it made no clear gain");
            return Ok(false);
        };
        let ms = self.cost.cost().after_ms * share;
        let mut steps = self.cost.offer.take().map_or(Vec::new(), |offer| offer.steps);
        steps.push(step);
        (self.cost.offer, self.best) = (Some(Offer { steps, handler, ms }), other);
        Ok(true)
    }
}

/// The new time as a share of the old, if the gain is steady and worth the change.
fn remaining_share(step: Step, pairs: &[(f64, f64)]) -> Option<f64> {
    let (old, new) = (median(pairs.iter().map(|it| it.0)), median(pairs.iter().map(|it| it.1)));
    let (least_ms, least_share) = if step == Step::ExecForm { (0.3, 0.1) } else { (2.0, 0.2) };
    let is_steady =
        pairs.len() >= PAIRS && pairs.iter().filter(|(old, new)| new >= old).count() <= 1;
    (is_steady && old - new >= f64::max(least_ms, old * least_share)).then_some(new / old)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gain_must_be_steady_and_large_enough() {
        let pairs = |old, new, losses| -> Vec<_> {
            (0..PAIRS).map(|at| if at < losses { (new, old) } else { (old, new) }).collect()
        };
        assert_eq!(remaining_share(Step::Warm, &pairs(20.0, 5.0, 1)), Some(0.25));
        assert_eq!(remaining_share(Step::Warm, &pairs(20.0, 5.0, 2)), None);
        assert_eq!(remaining_share(Step::Warm, &pairs(100.0, 90.0, 0)), None);
        assert_eq!(remaining_share(Step::Warm, &pairs(2.0, 1.0, 0)), None);
        assert_eq!(remaining_share(Step::ExecForm, &pairs(2.0, 1.0, 0)), Some(0.5));
    }
}

//! Timing one hook, and trying the changes that might make it faster.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenter_check::{FixPlan, HookCode};
use tenter_engine::tools::{
    Choice, CommandHandler, Config, Handler, HandlerKind, Hook, SettingSources, Skip, Source,
};
use tenter_engine::{Event, EventKind, Session};

use super::forms::{self, Shortcut};
use super::samples::{self, Recorded};
use super::trial::{Form, Run, Trials, median};
use super::{HookCost, Offer, Profile, Step, launcher};
use crate::Result;
use crate::sandbox::Effect;
use tenter_client::roster::{Roster, place};

/// How many runs are timed, unless together they take longer than [`MAX_TIMING`].
const RUNS: usize = 5;
const MAX_TIMING: Duration = Duration::from_secs(10);
/// How many times the old and the new form are run in turn. The new one must win all but once,
/// which happens by chance once in fifty times.
const PAIRS: usize = 9;
/// No change is tried on a hook slower than this, because start-up is not where its time goes.
const SLOWEST_MS: f64 = 3000.0;

/// A standby gets twice the hook's own time to get ready, and this much more.
const STANDBY_MARGIN: Duration = Duration::from_millis(100);

/// Times one hook, and looks for a faster way to write it.
pub(super) struct Optimizer<'a, 's> {
    pub(super) profile: &'a Profile,
    pub(super) config: &'a Arc<Config>,
    pub(super) roster: &'a Roster,
    pub(super) trials: &'a Trials<'s>,
}

/// The search for one hook's best form.
struct Search<'a, 's> {
    optimizer: &'a Optimizer<'a, 's>,
    cost: &'a mut HookCost,
    events: &'a [Event],
    written: &'a CommandHandler,
    /// The best form so far.
    best: Form<'a, 's>,
}

impl Optimizer<'_, '_> {
    pub(super) fn examine(
        &self,
        cost: &mut HookCost,
        study: Option<&HookCode>,
        recorded: &Recorded,
    ) -> Result<()> {
        let (hook, project) = (Arc::clone(&cost.hook), &self.config.places().project);
        let alone = Config::load(self.profile.options.clone())?.with_hooks([(*hook).clone()]);
        let alone = Session::over(Arc::new(alone));
        let fires = |event: &Event| {
            let is_own =
                |step: tenter_engine::tools::Step| step.fires() && place(step.hook) == place(&hook);
            alone.plan(event).is_ok_and(|plan| plan.steps().any(is_own))
        };
        let events = samples::for_hook(&hook, recorded, project, fires);
        if events.is_empty() {
            cost.notes.push("not run: no event was found that fires it".to_owned());
            return Ok(());
        }
        let written = if let Handler::Command(it) = &hook.handler { Some(it) } else { None };
        let line = written.map(forms::shell_form).unwrap_or_default();
        let is_warm = forms::is_warmed(&line);

        let mut form = self.trials.form(None)?;
        let runs = time(&mut form, &events, is_warm)?;
        (cost.ms, cost.runs) = (Some(median(runs.iter().map(|run| run.ms))), runs.len());
        for run in &runs {
            if !cost.statuses.contains(&run.response.status) {
                cost.statuses.push(run.response.status);
            }
        }
        let without_diff = |effect| Effect { diff: None, ..effect };
        cost.effects = self.trials.effects()?.into_iter().map(without_diff).collect();
        if let Some(hindrance) = runs.iter().find_map(|run| run.hindrance.as_ref()) {
            let (what, fix) = (hindrance.what(), hindrance.fix("--network"));
            cost.notes.push(format!(
                "its real time may differ, and no change was tried: it {what}. {fix}"
            ));
            return Ok(());
        }
        let failures = runs.iter().filter(|run| run.response.is_failure()).count();
        if failures > 0 {
            cost.notes.push(format!(
                "it failed in {failures} of {} runs; `tenter run --contained` shows why",
                runs.len()
            ));
        }

        let (Some(study), Some(written)) = (study, written) else { return Ok(()) };
        if is_warm || failures == runs.len() {
            return Ok(());
        }
        if let Some(why) = self.obstacle(study, written, &events, cost) {
            cost.notes.push(format!("no change was tried: {why}"));
            return Ok(());
        }
        // A hook may become async only if it never had anything to say.
        let mut can_wait = study.only_observes && runs.iter().all(|run| run.response.is_nothing());
        if can_wait && let Some(reader) = self.possible_reader(&hook) {
            cost.notes
                .push(format!("async is not offered: {reader} could depend on what it writes"));
            can_wait = false;
        }
        Search { optimizer: self, cost, events: &events, written, best: form }
            .run(study, &line, can_wait)
    }

    /// Why no change can be tried on this hook, if there is a reason.
    fn obstacle(
        &self,
        study: &HookCode,
        written: &CommandHandler,
        events: &[Event],
        cost: &HookCost,
    ) -> Option<&'static str> {
        let hook = &study.hook;
        let is_users =
            matches!(hook.source, Source::User | Source::Project | Source::Local | Source::Flag);
        if hook.source.plugin().is_some() {
            Some("a plugin's files are not changed; `tenter warm --on` warms its hooks too")
        } else if !is_users
            || !hook.location.file.is_absolute()
            || FixPlan::for_new_commands([(study, written)]).repairs == 0
        {
            Some("it is not in one of your settings files")
        } else if written.powershell {
            Some("only commands for a Unix shell are rewritten")
        } else if !tenter_system::HAS_POSIX_SHELL {
            Some("commands are not rewritten on Windows; `tenter warm --on` warms Python and Node")
        } else if events.iter().any(|event| self.has_duplicate(hook, event)) {
            Some("it has an equal copy, and both would run if one were changed")
        } else {
            (cost.ms > Some(SLOWEST_MS)).then_some("it takes too long to run both ways")
        }
    }

    fn has_duplicate(&self, hook: &Hook, event: &Event) -> bool {
        let plan = Session::over(Arc::clone(self.config)).plan(event);
        plan.iter().flat_map(|plan| plan.steps()).any(|step| match step.choice {
            Choice::Skipped(Skip::Duplicate(other)) => {
                [step.hook, other].iter().any(|it| place(it) == place(hook))
            }
            _ => false,
        })
    }

    /// Another hook that could find a file out of date if `hook` wrote it later. Neither reading a
    /// script nor running it shows all that it may write or read, so any other hook counts.
    fn possible_reader(&self, hook: &Hook) -> Option<String> {
        if hook.source == Source::User {
            return Some("a hook of another project".to_owned());
        }
        if self.profile.options.setting_sources != SettingSources::ALL {
            return Some("a hook of the settings that were left out".to_owned());
        }
        // A prompt hook is shown nothing but the conversation.
        let can_read =
            |other: &&Arc<Hook>| other.off.is_none() && other.handler.kind() != HandlerKind::Prompt;
        let mut others = self.roster.hooks.iter().filter(|other| place(other) != place(hook));
        others.find(can_read).map(|other| format!("the hook at {}", other.location))
    }

    /// How a hook's shell finds this program.
    fn tenter(&self) -> String {
        let (path, own) =
            (self.config.hook_environment().get_os("PATH"), &self.profile.isolation.program);
        let found = which::which_in("tenter", path, &self.config.places().project);
        if found.is_ok_and(|found| found.canonicalize().ok() == own.canonicalize().ok()) {
            "tenter".to_owned()
        } else {
            forms::quoted(&own.to_string_lossy())
        }
    }
}

/// The first run fills the system's caches, and counts only if there is no time for more.
fn time(form: &mut Form, events: &[Event], is_warm: bool) -> Result<Vec<Run>> {
    let started = Instant::now();
    let first = form.run(&events[0])?;
    if is_warm {
        form.pause = standby_pause(first.ms);
    }
    let rest = events.iter().cycle().take(RUNS.max(events.len()));
    let rest = rest.take_while(|_| started.elapsed() < MAX_TIMING).map(|event| form.run(event));
    let runs = rest.collect::<Result<Vec<_>>>()?;
    Ok(if runs.is_empty() { vec![first] } else { runs })
}

fn standby_pause(cold_ms: f64) -> Duration {
    Duration::from_secs_f64(2.0 * cold_ms.min(SLOWEST_MS) / 1000.0) + STANDBY_MARGIN
}

impl Search<'_, '_> {
    /// Tries each kind of change in turn. `can_wait` is whether the hook may be made `async`.
    fn run(mut self, study: &HookCode, line: &str, can_wait: bool) -> Result<()> {
        let written = self.written;
        let reworded = |command: String, args| {
            let mut handler = written.clone();
            (handler.command, handler.args) = (command, args);
            handler
        };
        let mut in_background = written.clone();
        in_background.background = true;
        // An async hook needs nothing more, and a command that was already rewritten is left alone.
        if (can_wait && self.attempt(Step::Async, in_background, Duration::ZERO)?)
            || forms::first_choice(line) != line
        {
            return Ok(());
        }

        let mut shortcut = Shortcut { line: line.to_owned(), ..Shortcut::default() };
        match launcher::without_launcher(line, study, self.optimizer.config) {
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

        if matches!(
            study.hook.event,
            EventKind::SessionStart | EventKind::SessionEnd | EventKind::Setup
        ) {
            self.decline(Step::Warm, "its event seldom comes twice, and a first call is cold");
        } else {
            let command = shortcut.warmed(&self.optimizer.tenter()).or_else(line);
            let pause = standby_pause(self.cost.cost().after_ms);
            self.attempt(Step::Warm, reworded(command, None), pause)?;
        }

        // Exec form gains little, so it is tried only when nothing else helped.
        if self.cost.offer.is_none()
            && written.args.is_none()
            && let Some([program, args @ ..]) = forms::exec_form(line).as_deref()
        {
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

    /// Runs the best form so far and a new one in turn. Adopts the new one, and returns true, if it
    /// gives the same answers and is faster.
    fn attempt(&mut self, step: Step, handler: CommandHandler, pause: Duration) -> Result<bool> {
        let mut other = self.optimizer.trials.form(Some(&handler))?;
        other.run(&self.events[0])?;
        // Both forms pause for the same time, because a processor that has been idle starts more
        // slowly.
        (self.best.pause, other.pause) = (pause, pause);
        let mut pairs = Vec::new();
        for event in self.events.iter().cycle().take(PAIRS.max(self.events.len())) {
            let (old, new) = (self.best.run(event)?, other.run(event)?);
            if let Some(hindrance) = old.hindrance.or(new.hindrance) {
                self.decline(step, &format!("it {}", hindrance.what()));
                return Ok(false);
            }
            if old.response != new.response {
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

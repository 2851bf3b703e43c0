//! Working out which hook each note in a transcript is about.
//!
//! A note that names a hook is matched by that name. One that does not is put down to a hook only if
//! no other can have caused it. Otherwise it stays unnamed, and the hooks that it may be about are
//! not said to have ended well.

use tenter_client::transcript::{Entry, Gate, Note, NoteKind};
use tenter_engine::EventKind;
use tenter_engine::event::Audience;
use tenter_engine::tools::HandlerKind;

use crate::occasion::failures_are_noted;
use crate::{Ending, Evidence, Hooks, Run};

/// This much of a reason is looked for in a hook's code. The rest often holds values.
const REASON_CHARACTERS: usize = 16;

struct Attribution<'a> {
    hooks: &'a mut Hooks,
    entry: &'a Entry,
    event: EventKind,
    expected: &'a [usize],
    runs: Vec<Run>,
    /// The hooks that an unnamed note may be about.
    suspects: Vec<usize>,
}

/// The runs of one event. `expected` are the hooks that today's configuration fires on it.
pub(crate) fn runs(
    hooks: &mut Hooks,
    entry: &Entry,
    event: EventKind,
    expected: &[usize],
) -> Vec<Run> {
    let notes =
        entry.notes.iter().filter(|note| note.event == event && note.kind != NoteKind::Late);
    let (runs, suspects) = (Vec::new(), Vec::new());
    let mut work = Attribution { hooks, entry, event, expected, runs, suspects };
    let (mut unnamed, mut listed) = (Vec::new(), Vec::new());
    for note in notes {
        match (&note.name, note.kind) {
            (Some(name), NoteKind::Listed) => listed.push((name, note)),
            (Some(name), _) if work.is_a_name(name, note) => work.named(name, note),
            _ => unnamed.push(note),
        }
    }
    for note in unnamed {
        work.unnamed(note);
    }
    let mut seen = Vec::new();
    for (name, note) in &listed {
        work.listed(name, note, &mut seen);
    }
    work.infer_the_rest(!listed.is_empty());
    work.runs.sort_by_key(|run| run.hook);
    work.runs
}

/// The ends of background hooks that were noted with this entry.
pub(crate) fn late_runs(hooks: &mut Hooks, entry: &Entry) -> Vec<(EventKind, Run)> {
    let late = |note: &Note| {
        let all: Vec<_> =
            hooks.on(note.event).filter(|&hook| hooks.all()[hook].is_background()).collect();
        let hook = if let [only] = all[..] { only } else { hooks.unconfigured(note.event, None) };
        let ending = if note.is_failure() { Ending::Failed } else { Ending::Finished };
        let run = Run {
            exit_code: note.exit_code,
            detail: note.text.clone(),
            stdout: note.stdout.clone(),
            at: note.at,
            ..Run::new(hook, ending, Evidence::Deduced)
        };
        (note.event, run)
    };
    entry.notes.iter().filter(|note| note.kind == NoteKind::Late).map(late).collect()
}

impl Attribution<'_> {
    fn has_run(&self, hook: usize) -> bool {
        self.runs.iter().any(|run| run.hook == hook)
    }

    fn called(&self, name: &str) -> Vec<usize> {
        self.hooks.on(self.event).filter(|&hook| self.hooks.all()[hook].is_called(name)).collect()
    }

    /// Whether `name` really names a hook. A hook's own reason, such as `[policy]: no`, looks like
    /// Claude Code's `[COMMAND]: no`.
    fn is_a_name(&self, name: &str, note: &Note) -> bool {
        note.kind != NoteKind::Blocked
            || name.contains([' ', '/', '\\'])
            || !self.called(name).is_empty()
    }

    fn named(&mut self, name: &str, note: &Note) {
        let mut hooks = self.called(name);
        if hooks.is_empty() {
            let former = self.hooks.unconfigured(self.event, Some(name));
            return self.add(former, Evidence::Recorded, note);
        }
        narrow(&mut hooks, |hook| self.expected.contains(&hook));
        narrow(&mut hooks, |hook| self.hooks.all()[hook].is_plugin_in(name));
        narrow(&mut hooks, |hook| !self.has_run(hook));
        // If there is a note of this kind for every hook with this name, it does not matter which
        // is whose.
        let is_alike = |other: &&Note| {
            (other.event, other.kind, &other.name) == (note.event, note.kind, &note.name)
        };
        let sharing = self.called(name).iter().filter(|hook| self.expected.contains(hook)).count();
        if hooks.len() == 1 || self.entry.notes.iter().filter(is_alike).count() >= sharing.max(2) {
            return self.add(hooks[0], Evidence::Recorded, note);
        }
        self.choose(hooks, note);
    }

    fn unnamed(&mut self, note: &Note) {
        if let Some(run) = self.run_that_printed(note) {
            return apply_side_effects(&mut self.runs[run], note);
        }
        let can_be = |&hook: &usize| !self.has_run(hook) && self.can_cause(hook, note);
        let hooks = self.expected.iter().copied().filter(can_be).collect();
        self.choose(hooks, note);
    }

    /// The run whose recorded output holds this note's context, message or request to stop.
    fn run_that_printed(&self, note: &Note) -> Option<usize> {
        self.runs.iter().position(|run| match note.kind {
            NoteKind::Context => {
                run.context_bytes == 0 && run.stdout.contains("\"additionalContext\"")
            }
            NoteKind::Message => run.stdout.contains("\"systemMessage\""),
            // A model's "no" both refuses and ends the turn.
            NoteKind::Halted if run.blocked => !run.halted && run.detail == note.text,
            NoteKind::Halted => {
                !run.halted && run.stdout.replace(' ', "").contains("\"continue\":false")
            }
            _ => false,
        })
    }

    /// Whether the configuration allows this hook to have caused the note.
    fn can_cause(&self, number: usize, note: &Note) -> bool {
        let known = &self.hooks.all()[number];
        let Some(hook) = known.configured() else { return false };
        if known.is_background() {
            return false;
        }
        match note.kind {
            // A command hook that fails is always named in its note.
            NoteKind::Failed => !matches!(hook.handler.kind(), HandlerKind::Command),
            NoteKind::Cancelled => {
                let waited =
                    note.at.zip(self.entry.at).map(|(end, start)| end.duration_since(start));
                waited.is_none_or(|waited| waited.unsigned_abs() >= hook.time_limit())
            }
            _ => true,
        }
    }

    /// Gives the note to one of `hooks` if reading their code leaves only one. Otherwise it stays
    /// unnamed.
    fn choose(&mut self, mut hooks: Vec<usize>, note: &Note) {
        let words: &[&str] = match note.kind {
            NoteKind::Blocked => &["deny", "block"],
            NoteKind::Context => &["additionalContext"],
            NoteKind::Message => &["systemMessage"],
            NoteKind::Halted => &["continue"],
            _ => &[],
        };
        if hooks.len() > 1 && !words.is_empty() {
            narrow(&mut hooks, |hook| self.hooks.may_say(hook, words));
        }
        let start: String = note.text.chars().take(REASON_CHARACTERS).collect();
        if hooks.len() > 1 && start.len() >= REASON_CHARACTERS / 2 {
            narrow(&mut hooks, |hook| {
                self.hooks.trace(hook).mentions(&start)
                    || note.text.contains(&self.hooks.all()[hook].command)
            });
        }
        if let [only] = hooks[..] {
            return self.add(only, Evidence::Deduced, note);
        }
        if note.is_failure() || note.kind == NoteKind::Blocked {
            self.suspects.extend(hooks);
        }
        let unnamed = self.hooks.unconfigured(self.event, None);
        self.add(unnamed, Evidence::Recorded, note);
    }

    fn add(&mut self, hook: usize, evidence: Evidence, note: &Note) {
        let ending = match note.kind {
            NoteKind::Failed | NoteKind::FailedAndBlocked => Ending::Failed,
            NoteKind::TimedOut | NoteKind::TimedOutAndBlocked | NoteKind::Cancelled => {
                Ending::TimedOut
            }
            NoteKind::Interrupted => Ending::Interrupted,
            _ => Ending::Finished,
        };
        let mut run = Run {
            blocked: matches!(
                note.kind,
                NoteKind::Blocked | NoteKind::FailedAndBlocked | NoteKind::TimedOutAndBlocked
            ),
            discarded: ending == Ending::Failed && is_invalid_answer(&note.text),
            exit_code: note.exit_code,
            duration_ms: note.duration_ms,
            detail: note.text.clone(),
            stdout: note.stdout.clone(),
            at: note.at,
            ..Run::new(hook, ending, evidence)
        };
        apply_side_effects(&mut run, note);
        if note.kind == NoteKind::Succeeded {
            if let Some(fault) = self.hooks.fault_in(hook, &note.stdout) {
                (run.discarded, run.detail) = (true, fault.message.clone());
            }
            let printed = note.stdout.trim();
            let is_answer = printed.starts_with('{') && printed.ends_with('}');
            if !is_answer && self.event.spec().text == Audience::Model {
                run.context_bytes = printed.len().min(tenter_engine::tools::TEXT_CAP);
            }
        }
        self.runs.push(run);
    }

    /// Applies one item of Stop's summary, which names every hook that ran, with its time. `seen`
    /// holds the hooks of the earlier items.
    fn listed(&mut self, name: &str, note: &Note, seen: &mut Vec<usize>) {
        let mut hooks = self.called(name);
        narrow(&mut hooks, |hook| self.expected.contains(&hook));
        narrow(&mut hooks, |hook| !seen.contains(&hook));
        let hook = match hooks.first() {
            Some(&hook) => hook,
            None => self.hooks.unconfigured(self.event, Some(name)),
        };
        seen.push(hook);
        if let Some(run) = self.runs.iter_mut().find(|run| run.hook == hook) {
            run.duration_ms = run.duration_ms.or(note.duration_ms);
        } else {
            let run = Run::new(hook, self.unnoted_ending(hook), Evidence::Recorded);
            self.runs.push(Run { duration_ms: note.duration_ms, at: note.at, ..run });
        }
    }

    /// Adds the runs that left no note. `is_complete` means that the transcript listed every hook
    /// that was waited for.
    fn infer_the_rest(&mut self, is_complete: bool) {
        for &hook in self.expected {
            let ending = self.unnoted_ending(hook);
            if !self.has_run(hook) && (!is_complete || ending == Ending::Background) {
                self.runs.push(Run::new(hook, ending, Evidence::Inferred));
            }
        }
    }

    /// How a hook ended if no note says so.
    fn unnoted_ending(&self, hook: usize) -> Ending {
        let was_cut_short = self.entry.call().is_some_and(|call| {
            self.event == EventKind::PreToolUse
                && (call.was_interrupted || call.gate == Gate::Unknown)
        });
        if self.hooks.all()[hook].is_background() {
            Ending::Background
        } else if was_cut_short || self.suspects.contains(&hook) || !failures_are_noted(self.event)
        {
            Ending::Unknown
        } else {
            Ending::Finished
        }
    }
}

/// Keeps the hooks that pass a test, unless none does.
fn narrow(hooks: &mut Vec<usize>, passes: impl Fn(usize) -> bool) {
    if hooks.len() > 1 && hooks.iter().any(|&hook| passes(hook)) {
        hooks.retain(|&hook| passes(hook));
    }
}

/// Adds what a note says besides the ending: added context, or the end of the turn.
fn apply_side_effects(run: &mut Run, note: &Note) {
    match note.kind {
        NoteKind::Context => run.context_bytes = note.text.len(),
        NoteKind::Halted => run.halted = true,
        _ => {}
    }
}

fn is_invalid_answer(error: &str) -> bool {
    let first = error.lines().next().unwrap_or_default();
    ["Hook JSON output", "Hook output ", "HTTP hook must return", "JSON validation failed"]
        .iter()
        .any(|start| first.starts_with(start))
        || first.contains("Hook returned incorrect event name")
}

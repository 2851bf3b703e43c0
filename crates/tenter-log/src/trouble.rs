//! The problems at the top of `tenter log`: what went wrong with a hook, what came of it, and how
//! to fix it. The fix comes from `tenter check` if one of its findings explains the failure.

use std::cell::LazyCell;
use std::path::Path;

use jiff::Timestamp;
use serde::Serialize;
use tenter_check::Diagnostic;
use tenter_engine::EventKind;
use tenter_engine::tools::{Hook, RuleId, Severity, sounds_like_a_refusal};
use tenter_scripts::error_line;

use crate::tally::{Faults, Tally, earliest};
use crate::{Ending, Hooks, Identity, Run};

/// What the client writes for a failure that said nothing.
const NO_STDERR: &str = "No stderr output";

/// One cause of faulty runs, in one hook or several.
#[derive(Debug, Serialize)]
pub struct Trouble {
    /// How the runs went wrong.
    pub kind: TroubleKind,
    /// The event of the hook that was affected most.
    pub event: EventKind,
    /// That hook's label.
    pub label: String,
    /// Where that hook is defined, as `FILE:LINE`.
    pub place: Option<String>,
    /// The labels of the other hooks that went wrong with the same error, with their counts.
    pub also: Vec<String>,
    /// How many runs went wrong.
    pub count: u64,
    /// Out of how many, counted from `since`.
    pub out_of: u64,
    /// The first of those runs.
    pub since: Option<Timestamp>,
    /// The last run that went wrong.
    pub last: Option<Timestamp>,
    /// What came of it, as a clause.
    pub consequence: Option<String>,
    /// How many calls ran although their guard had gone wrong.
    pub unguarded: u64,
    /// The exit status of the last.
    pub exit_code: Option<i32>,
    /// Its error, in one line.
    pub error: String,
    /// The id of its tool call.
    pub call: Option<String>,
    /// A file of the hook that has been changed since.
    pub changed: Option<String>,
    /// What to do.
    pub cure: Option<Cure>,
}

/// What to do about a trouble.
#[derive(Debug, Serialize)]
pub struct Cure {
    /// The rule of `tenter check` that finds the cause today, if one does.
    pub rule: Option<RuleId>,
    /// That finding, with its place.
    pub cause: Option<String>,
    /// The cure, in words.
    pub fix: String,
}

/// A way in which runs go wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TroubleKind {
    /// They did not start, or crashed.
    Failed,
    /// They were stopped at their timeout.
    TimedOut,
    /// Their answers were thrown away.
    Discarded,
    /// Their interpreter found no script, which the client took for a refusal.
    ScriptMissing,
}

impl TroubleKind {
    pub(crate) fn of(run: &Run) -> Option<Self> {
        match run.ending {
            _ if run.discarded => Some(Self::Discarded),
            Ending::Failed => Some(Self::Failed),
            Ending::TimedOut => Some(Self::TimedOut),
            _ => run.is_missing_script().then_some(Self::ScriptMissing),
        }
    }
}

/// The troubles in these tallies, the worst first.
pub(crate) fn all(hooks: &Hooks, tallies: &[Tally]) -> Vec<Trouble> {
    let findings = LazyCell::new(|| tenter_check::check_config(hooks.config()));
    let mut each = Vec::new();
    for (number, tally) in tallies.iter().enumerate() {
        for (&kind, faults) in &tally.faults {
            let mut trouble = describe(hooks, number, tally, kind, faults);
            let hook = hooks.all()[number].configured();
            let found =
                hook.and_then(|hook| found_by_check(&findings, hook, kind, &faults.latest.1));
            trouble.cure = found.or_else(|| usual_cure(kind, &faults.latest.1, trouble.unguarded));
            each.push(trouble);
        }
    }
    each.sort_by_key(|trouble| {
        std::cmp::Reverse((trouble.place.is_some(), trouble.unguarded, trouble.count))
    });

    // Hooks that fail with the same error have one cause, and are reported together.
    let mut causes: Vec<Trouble> = Vec::new();
    for trouble in each {
        let is_same = |first: &&mut Trouble| {
            trouble.kind == TroubleKind::Failed
                && !["", NO_STDERR].contains(&&*trouble.error)
                && (first.kind, first.exit_code, &first.error)
                    == (trouble.kind, trouble.exit_code, &trouble.error)
        };
        match causes.iter_mut().find(is_same) {
            Some(first) => {
                first
                    .also
                    .push(format!("{} on {} ({})", trouble.label, trouble.event, trouble.count));
                first.last = first.last.max(trouble.last);
            }
            None => causes.push(trouble),
        }
    }
    causes
}

fn describe(
    hooks: &Hooks,
    number: usize,
    tally: &Tally,
    kind: TroubleKind,
    faults: &Faults,
) -> Trouble {
    let (known, (entry, run)) = (&hooks.all()[number], &faults.latest);
    let hook = known.configured();
    // If a hook has failed on every run since some time, its earlier good runs are left out of the
    // count.
    let is_unbroken = tally.faults.len() == 1 && tally.last_success < faults.first;
    let is_unnamed = matches!(known.identity, Identity::Unnamed);
    let is_guard = known.event == EventKind::PreToolUse
        && !known.is_background()
        && hooks.may_be_guard(number);
    let was_refusal = ["deny", "block", "\"ask\""].iter().any(|word| run.stdout.contains(word));
    let is_unguarded = is_guard && (kind != TroubleKind::Discarded || was_refusal);
    let unguarded = if is_unguarded { faults.calls_ran } else { 0 };
    let scripts = hooks.trace(number).files().into_iter();
    let mut files = scripts.chain(hook.map(|hook| &*hook.location.file));
    let call = if known.is_background() { None } else { entry.call() };
    Trouble {
        kind,
        event: known.event,
        label: hooks.label(number),
        place: hook.map(|hook| hook.location.to_string()),
        also: Vec::new(),
        count: faults.count,
        out_of: if is_unbroken && !known.is_background() || is_unnamed {
            faults.count
        } else {
            tally.counts.runs
        },
        since: if is_unbroken { faults.first } else { earliest(tally.first, faults.first) },
        last: faults.last,
        consequence: consequence(known.event, faults, unguarded),
        unguarded,
        exit_code: run.exit_code.filter(|&code| code != 0),
        error: match (kind, run.duration_ms) {
            (TroubleKind::TimedOut, Some(ms)) => {
                format!("stopped after {:.1} s", ms as f64 / 1000.0)
            }
            _ => tenter_base::head(error_line(&run.detail), 500),
        },
        call: call.map(|call| call.id.clone()),
        changed: files
            .find(|file| faults.last.is_some() && modified(file) > faults.last)
            .map(|file| file.display().to_string()),
        cure: None,
    }
}

fn consequence(event: EventKind, faults: &Faults, unguarded: u64) -> Option<String> {
    let is_one = faults.count == 1;
    let noun = if faults.commands_ran == faults.calls_ran { "command" } else { "call" };
    let words = match event {
        _ if unguarded == faults.count && is_one => format!("that {noun} ran unguarded"),
        _ if unguarded == faults.count => format!("those {noun}s ran unguarded"),
        _ if unguarded > 0 => format!("{unguarded} of those ran unguarded"),
        EventKind::PreToolUse | EventKind::UserPromptSubmit if faults.blocked == faults.count => {
            if is_one { "that one was refused" } else { "those were refused" }.to_owned()
        }
        EventKind::UserPromptSubmit if faults.blocked == 0 => {
            "the model went on without it".to_owned()
        }
        EventKind::Stop | EventKind::SubagentStop if faults.blocked == 0 => {
            "it had no say in the stop".to_owned()
        }
        _ => return None,
    };
    Some(words)
}

/// The finding of `check` that accounts for a faulty run.
fn found_by_check(all: &[Diagnostic], hook: &Hook, kind: TroubleKind, run: &Run) -> Option<Cure> {
    const CANNOT_START: &[RuleId] = &[
        RuleId::ScriptMissing,
        RuleId::ScriptNotRunnable,
        RuleId::ProgramNotFound,
        RuleId::ExecFormSpaces,
        RuleId::BackslashPath,
        RuleId::PlaceholderScope,
        RuleId::RelativePath,
    ];
    let says = |words: &[&str]| words.iter().any(|word| run.detail.contains(word));
    let could_not_start = matches!(run.exit_code, Some(126 | 127))
        || says(&["not found", "No such file", "Cannot find module", "No module named"]);
    let rules: &[RuleId] = match kind {
        TroubleKind::ScriptMissing => CANNOT_START,
        TroubleKind::Failed if could_not_start => CANNOT_START,
        TroubleKind::Failed if says(&["Traceback", "\n    at "]) => {
            &[RuleId::UnknownInputField, RuleId::InventedEnvVar]
        }
        TroubleKind::Failed if sounds_like_a_refusal(&run.detail) || says(&[NO_STDERR]) => {
            &[RuleId::Exit1AsBlock]
        }
        TroubleKind::Failed => &[RuleId::HttpConfig, RuleId::Bashism],
        TroubleKind::TimedOut => {
            &[RuleId::TimeoutUnits, RuleId::BackgroundHoldsPipe, RuleId::SlowLauncher]
        }
        TroubleKind::Discarded if says(&["validation failed"]) => &[RuleId::OutputShape],
        TroubleKind::Discarded => &[RuleId::OutputNotOneObject, RuleId::OutputShape],
    };
    let own = all.iter().filter(|found| found.hook.as_ref() == Some(&hook.location));
    let own: Vec<_> = own
        .map(|found| &found.finding)
        .filter(|finding| finding.severity > Severity::Info)
        .collect();
    let finding = rules.iter().find_map(|rule| own.iter().find(|finding| finding.rule == *rule))?;
    Some(Cure {
        rule: Some(finding.rule),
        cause: Some(format!("{}: {}", finding.location, finding.message)),
        fix: finding.fix.clone()?,
    })
}

fn usual_cure(kind: TroubleKind, run: &Run, unguarded: u64) -> Option<Cure> {
    let fix = match kind {
        TroubleKind::ScriptMissing => {
            "correct the path; start it with \"$CLAUDE_PROJECT_DIR\", in quotes"
        }
        TroubleKind::Discarded => {
            "print one JSON object alone, with only its event's fields and none null"
        }
        TroubleKind::TimedOut if unguarded > 0 => {
            "make it faster or raise its `timeout`; with `\"onFailure\": \"block\"`, a timeout refuses the call"
        }
        TroubleKind::TimedOut => "make it faster, or raise its `timeout`",
        TroubleKind::Failed => match run.exit_code {
            Some(126) => "make the script executable, and check its first line",
            Some(127) => "install what is not found, or give its full path",
            Some(1) if sounds_like_a_refusal(&run.detail) => {
                "to refuse, exit 2: exit 1 blocks nothing"
            }
            _ if unguarded > 0 => "with `\"onFailure\": \"block\"`, a failure refuses the call",
            _ => return None,
        },
    };
    Some(Cure { rule: None, cause: None, fix: fix.to_owned() })
}

pub(crate) fn modified(file: &Path) -> Option<Timestamp> {
    file.metadata().and_then(|file| file.modified()).ok()?.try_into().ok()
}
